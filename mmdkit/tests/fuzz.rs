//! Random files go from bytes to a page, and must give a result or an error. `PROPTEST_CASES` sets how many.

use mmd_testkit::strategies::config;
use mmdkit::{Method, Options, Source};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};

#[rustfmt::skip]
const CELLS: &[&str] = &[
    "1", "2", "-3", "0", "1.5", "1,5", "1.234", "1,234", "1 234,5", "12,34,567", "1e99", "1e400", "-1e-320", "inf", "NaN", "12%",
    "$3", "(4.50)", "−2", "€", "()", "-", "+", ".", ",", "e", "5 kg", "7.5 kg", "-é1", "1é", "true", "t", "no", "", " ", "NA", "?",
    "2024-01-31", "2024-02-30", "0000-01-01T00:00", "2024-01-31 10:00:00+01", "9999-12-31T23:59:60Z", "31.01.2024", "13:05",
    "2 days 00:13:19", "1:00.e999", "99999999999999999999", "a", "b", "id", "user_id", "time", "date", "Total", "#", "# x", "a[0]",
    "Unnamed: 0", "Mar-24", "20240316", "1/2/24", "-00:00:19", "29 days", "sep=;", "-inf", "9007199254740993", "9007199254740992",
    "\"", "\"\"", "\"a,b\"", "\"1\n2\"", "é", "e\u{301}", "İ", "\u{feff}", "\u{a0}", "<script>", "=1+1",
];

fn options() -> impl Strategy<Value = Options> {
    let plain = || Options::default().permutations(19).explain(true);
    select(vec![
        plain(),
        plain(),
        plain().method(Method::Fuse),
        plain().method(Method::Xmmd),
        plain().responses(["1"]),
        plain().responses(["a"]),
        plain().categorical(["1"]),
        plain().columns(["1"]),
        plain().include(["date"]),
        plain().ignore(["a"]),
        plain().missing(["1", "a"]),
        plain().decimal([","]).header([true]),
        plain().delimiter([";"]).header([false]),
    ])
}

/// Each column draws from a few cells, so that many files are valid.
fn text() -> impl Strategy<Value = [Vec<u8>; 2]> {
    let column = (select(CELLS), vec(select(&CELLS[..5]), 0..4), vec(select(CELLS), 1..3));
    let (delimiter, ending) =
        (select(&[",", ";", "\t", " ", "|", ", "]), select(&["\n", "\r\n", "\r", "\n\n"]));
    (
        vec(column, 1..4),
        delimiter,
        ending,
        any::<bool>(),
        [vec(any::<[Index; 3]>(), 0..24), vec(any::<[Index; 3]>(), 0..24)],
    )
        .prop_map(|(columns, delimiter, ending, has_header, files)| {
            let pools = Vec::from_iter(
                columns.iter().map(|(_, numbers, others)| [&numbers[..], others].concat()),
            );
            let header = has_header.then(|| Vec::from_iter(columns.iter().map(|column| column.0)));
            files.map(|rows| {
                let rows = rows.iter().map(|row| {
                    Vec::from_iter(pools.iter().zip(row).map(|(pool, at)| *at.get(pool)))
                });
                String::from_iter(
                    header.clone().into_iter().chain(rows).map(|row| row.join(delimiter) + ending),
                )
                .into()
            })
        })
}

fn npy() -> impl Strategy<Value = [Vec<u8>; 2]> {
    let kind = select(&[
        "<f8", ">f8", "<f4", "<f2", "|u1", "|b1", ">i2", "<u8", "<c8", "<U1", "|O", "<M8[s]",
    ]);
    let length = prop_oneof![9 => 0..6_u64, 1 => select(&[1 << 31, 1 << 32, 1 << 62, u64::MAX])];
    (kind, vec(length, 0..4), select(&["True", "False"]), vec(any::<u8>(), 1000)).prop_map(
        |(kind, shape, order, data)| {
            let size: u64 = kind.get(2..).and_then(|size| size.parse().ok()).unwrap_or(8);
            let bytes =
                shape.iter().fold(size, |bytes, &length| bytes.saturating_mul(length)).min(1000)
                    as usize;
            let shape = String::from_iter(shape.iter().map(|length| format!("{length},")));
            let header =
                format!("{{'descr': '{kind}', 'fortran_order': {order}, 'shape': ({shape})}}\n");
            let start =
                [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes()]
                    .concat();
            [&data[..bytes], &data[1000 - bytes..]].map(|data| [&start, data].concat())
        },
    )
}

/// Replaces a few bytes of the second file by cells, or by any byte.
fn damaged(files: impl Strategy<Value = [Vec<u8>; 2]>) -> impl Strategy<Value = [Vec<u8>; 2]> {
    let patch = prop_oneof![
        select(CELLS).prop_map(|cell| cell.as_bytes().to_vec()),
        vec(any::<u8>(), 0..2)
    ];
    (files, vec((any::<Index>(), 0..3_usize, patch), 0..3)).prop_map(
        |([first, mut second], edits)| {
            for (at, length, patch) in edits {
                let at = at.index(second.len() + 1);
                second.splice(at..second.len().min(at + length), patch);
            }
            [first, second]
        },
    )
}

fn run(files: [Vec<u8>; 2], options: &Options) -> mmdkit::Result<()> {
    let [reference, current] = files.map(|bytes| Source::bytes("file", bytes));
    let report = mmdkit::test(reference, current, options)?;
    assert!(report.statistic.is_finite() && report.p_value > 0.0 && report.p_value <= 1.0);
    assert!(!report.html().contains("<script") && !report.to_string().is_empty());
    let mut columns = report.explained.iter().flat_map(|explained| &explained.features);
    assert!(columns.all(|column| (0.0..=1.0 + 1e-9).contains(&column.distance)));
    Ok(())
}

proptest! {
    #![proptest_config(config(1000))]

    #[test]
    fn no_text_panics(files in damaged(text()), options in options()) {
        drop(run(files, &options));
    }

    #[test]
    fn no_array_panics(files in damaged(npy()), options in options()) {
        drop(run(files, &options));
    }
}

/// Otherwise the search would never get past the reader.
#[test]
fn many_random_files_are_tested() {
    use proptest::strategy::ValueTree;
    let runner = &mut proptest::test_runner::TestRunner::deterministic();
    for files in [text().boxed(), npy().boxed()] {
        let tested = (0..200).filter(|_| {
            run(files.new_tree(runner).unwrap().current(), &Options::default().permutations(19))
                .is_ok()
        });
        assert!(tested.count() >= 10);
    }
}
