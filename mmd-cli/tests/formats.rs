//! One table, saved as gzip, Parquet and xlsx, or piped in.

mod common;

use std::io::Write;
use std::process::{Command, Stdio};
use std::sync::Arc;

use common::{assert_error, json, mmd, result};
use parquet::basic::{Compression, ZstdLevel};
use parquet::data_type::{
    BoolType, ByteArrayType, DataType, DoubleType, FloatType, Int32Type, Int64Type,
};
use parquet::file::properties::WriterProperties;
use parquet::file::writer::{SerializedFileWriter, SerializedRowGroupWriter};
use parquet::schema::parser::parse_message_type;
use rust_xlsxwriter::{ExcelDateTime, Format, Workbook};

const HEADER: [&str; 5] = ["size", "price", "site", "paid", "day"];
const ALL: [&str; 2] = ["--columns", "size,price,site,paid,day"];

struct Row {
    size: Option<f64>,
    cents: i64,
    site: Option<&'static str>,
    paid: bool,
    /// Of January 1970.
    day: u8,
}

fn rows(step: usize) -> Vec<Row> {
    let row = |k: usize| Row {
        size: (k % 7 != 3).then_some((k * step % 23) as f64 / 8.0),
        cents: (k * k * step % 997) as i64 - 100,
        site: [Some("north, upper"), Some("süd"), None, Some("east")][k * step % 11 % 4],
        paid: k * step % 5 < 2,
        day: (1 + k % 28) as u8,
    };
    (0..60).map(row).collect()
}

fn csv(rows: &[Row]) -> String {
    let line = |Row { size, cents, site, paid, day }: &Row| {
        let (size, site) =
            (size.map(|size| size.to_string()).unwrap_or_default(), site.unwrap_or_default());
        format!("{size},{},\"{site}\",{paid},1970-01-{day:02}\n", *cents as f64 / 100.0)
    };
    HEADER.join(",") + "\n" + &String::from_iter(rows.iter().map(line))
}

type Group<'g> = SerializedRowGroupWriter<'g, Vec<u8>>;

fn write<T: DataType>(group: &mut Group, values: impl Iterator<Item = Option<T::T>>) {
    let values = Vec::from_iter(values);
    let levels = Vec::from_iter(values.iter().map(|value| i16::from(value.is_some())));
    let mut column = group.next_column().unwrap().unwrap();
    column
        .typed::<T>()
        .write_batch(&Vec::from_iter(values.into_iter().flatten()), Some(&levels), None)
        .unwrap();
    column.close().unwrap();
}

fn parquet_of<P>(
    schema: &str,
    compression: Compression,
    parts: impl Iterator<Item = P>,
    fill: impl Fn(&mut Group, P),
) -> Vec<u8> {
    let properties = Arc::new(WriterProperties::builder().set_compression(compression).build());
    let mut writer = SerializedFileWriter::new(
        Vec::new(),
        Arc::new(parse_message_type(schema).unwrap()),
        properties,
    )
    .unwrap();
    for part in parts {
        let mut group = writer.next_row_group().unwrap();
        fill(&mut group, part);
        group.close().unwrap();
    }
    writer.into_inner().unwrap()
}

fn parquet(rows: &[Row], compression: Compression) -> Vec<u8> {
    let schema = "message m { optional float size; optional int64 price (DECIMAL(10, 2)); optional binary site (UTF8);
                  optional boolean paid; optional int32 day (DATE); }";
    parquet_of(schema, compression, rows.chunks(25), |group, rows| {
        write::<FloatType>(group, rows.iter().map(|row| row.size.map(|size| size as f32)));
        write::<Int64Type>(group, rows.iter().map(|row| Some(row.cents)));
        write::<ByteArrayType>(group, rows.iter().map(|row| row.site.map(Into::into)));
        write::<BoolType>(group, rows.iter().map(|row| Some(row.paid)));
        write::<Int32Type>(group, rows.iter().map(|row| Some(i32::from(row.day) - 1)));
    })
}

/// Each table starts at B3, below a title.
fn xlsx(sheets: &[(&str, &[Row])]) -> Vec<u8> {
    let mut workbook = Workbook::new();
    for (name, rows) in sheets {
        let sheet = workbook.add_worksheet().set_name(*name).unwrap();
        sheet.write(0, 1, "Monthly export").unwrap().write_row(2, 1, HEADER).unwrap();
        for (k, row) in (3..).zip(*rows) {
            sheet.write(k, 1, row.size).unwrap().write(k, 2, row.cents as f64 / 100.0).unwrap();
            sheet.write(k, 3, row.site).unwrap().write(k, 4, row.paid).unwrap();
            let day = ExcelDateTime::from_ymd(1970, 1, row.day).unwrap();
            sheet.write_with_format(k, 5, day, &Format::new().set_num_format("d/m/yy")).unwrap();
        }
    }
    workbook.add_worksheet();
    workbook.save_to_buffer().unwrap()
}

fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn every_format_gives_the_result_of_csv() {
    let (reference, rows) = (csv(&rows(3)), rows(4));
    let text = csv(&rows);
    let codecs = [
        Compression::UNCOMPRESSED,
        Compression::SNAPPY,
        Compression::ZSTD(ZstdLevel::default()),
        Compression::LZ4_RAW,
    ];
    let others =
        [gzip(&text), [gzip(&text[..90]), gzip(&text[90..])].concat(), xlsx(&[("May", &rows)])];
    for (k, file) in codecs.map(|codec| parquet(&rows, codec)).into_iter().chain(others).enumerate()
    {
        for options in [&ALL[..], &[]] {
            assert_eq!(
                result(&reference, &file, options),
                result(&reference, &text, options),
                "file {k}"
            );
        }
    }
}

#[test]
fn either_file_can_be_standard_input() {
    let (folder, reference, current) =
        (tempfile::tempdir().unwrap(), csv(&rows(3)), gzip(csv(&rows(4))));
    std::fs::write(folder.path().join("a"), &reference).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_mmd"));
    command
        .current_dir(&folder)
        .args(["test", "a", "-", "--json"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped());
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(&current).unwrap();
    let found: serde_json::Value =
        serde_json::from_slice(&child.wait_with_output().unwrap().stdout).unwrap();
    assert_eq!(found["statistic"], json(reference, current, &[])["statistic"]);
    assert_error(
        Command::new(env!("CARGO_BIN_EXE_mmd")).args(["test", "-", "-"]).output().unwrap(),
        &["only one"],
    );
}

#[test]
fn sheets_must_be_chosen_when_there_are_several() {
    let book = xlsx(&[("May", &rows(3)), ("June", &rows(4))]);
    assert_error(mmd(&book, &book, &[]), &["\"May\", \"June\"", "--sheet"]);
    assert_error(mmd(&book, &book, &["--sheet", "July"]), &["--sheet names \"July\""]);
    assert_eq!(
        result(&book, &book, &["--sheet", "may", "--sheet", "June"]),
        result(csv(&rows(3)), csv(&rows(4)), &[])
    );
}

#[test]
fn lists_give_the_result_of_their_text() {
    let schema = "message m { required group v (LIST) { repeated group list { required double element; } } }";
    let lists = |repeated: &[i16]| {
        parquet_of(schema, Compression::SNAPPY, [()].into_iter(), |group, ()| {
            let mut column = group.next_column().unwrap().unwrap();
            column
                .typed::<DoubleType>()
                .write_batch(&[0.5, 7.0, 1.5, 9.0, 2.5, 8.0], Some(&[1; 6]), Some(repeated))
                .unwrap();
            column.close().unwrap();
        })
    };
    let (text, other) = ("v[0],v[1]\n0.5,7\n1.5,9\n2.5,8\n", "v[0],v[1]\n0.1,3\n4.5,9\n2.2,1\n");
    assert_eq!(result(other, lists(&[0, 1, 0, 1, 0, 1]), &[]), result(other, text, &[]));
    let ragged = lists(&[0, 1, 0, 1, 1, 0]);
    let text = "v\n\"[0.5, 7]\"\n\"[1.5, 9, 2.5]\"\n[8]\n";
    assert_eq!(result(other, ragged, &[]), result(other, text, &[]));
}

#[test]
fn damaged_files_never_crash_the_reader() {
    let (reference, rows) = (csv(&rows(3)), rows(4));
    for file in
        [gzip(csv(&rows)), parquet(&rows, Compression::UNCOMPRESSED), xlsx(&[("May", &rows)])]
    {
        assert_error(mmd(&reference, &file[..file.len() * 2 / 3], &[]), &["error: b: "]);
        for place in (4..file.len()).step_by(file.len() / 40) {
            let mut file = file.clone();
            file[place] ^= 0xff;
            let output = mmd(&reference, file, &["--permutations", "19"]);
            let message = String::from_utf8_lossy(&output.stderr);
            assert!(
                matches!(output.status.code(), Some(0 | 2)) && !message.contains("panic"),
                "{message}"
            );
        }
    }
}

#[test]
fn blank_rows_at_the_end_of_a_sheet_are_noted() {
    let mut workbook = Workbook::new();
    let sheet = workbook
        .add_worksheet()
        .write(0, 0, "x")
        .unwrap()
        .write_column(1, 0, [1.5, 2.5, 4.5])
        .unwrap();
    sheet.write_blank(5, 0, &Format::new().set_bold()).unwrap();
    let book = workbook.save_to_buffer().unwrap();
    assert!(json(&book, &book, &[])["notes"].to_string().contains("2 row(s) with nothing"));
}

/// Each leaf holds these repetition levels in each of 20 rows, or the last ones in the last.
fn nested(schema: &str, depth: i16, [usual, last]: [&[i16]; 2]) -> Vec<u8> {
    let repeats = [usual.repeat(19), last.to_vec()].concat();
    let values = Vec::from_iter((0..repeats.len()).map(|k| (k * k % 11) as f64 + 0.5));
    parquet_of(schema, Compression::UNCOMPRESSED, [()].into_iter(), |group, ()| {
        while let Some(mut column) = group.next_column().unwrap() {
            column
                .typed::<DoubleType>()
                .write_batch(&values, Some(&vec![depth; values.len()]), Some(&repeats))
                .unwrap();
            column.close().unwrap();
        }
    })
}

#[test]
fn fields_in_lists_keep_their_names_and_maps_are_refused() {
    let list = |name, of: &str| {
        format!("required group {name} (LIST) {{ repeated group list {{ {of} }} }}")
    };
    let pair = "required double item; required double bag;";
    let schema =
        format!("message m {{ {} }}", list("v", &format!("required group element {{ {pair} }}")));
    let file = nested(&schema, 1, [&[0]; 2]);
    assert_eq!(json(&file, &file, &["--columns", "v.item,v.bag"])["dimensions"], 2);

    let schema = "message m { required group v (MAP) { repeated group key_value { required double key; required double value; } } }";
    let file = nested(schema, 1, [&[0, 1]; 2]);
    assert_error(mmd(&file, &file, &[]), &["a map cannot be tested", "--ignore \"v\""]);

    let schema =
        format!("message m {{ {} }}", list("v", &list("element", "required double element;")));
    let (even, uneven) = (
        nested(&schema, 2, [&[0, 2, 1, 2]; 2]),
        nested(&schema, 2, [&[0, 2, 1, 2], &[0, 1, 2, 2]]),
    );
    assert_eq!(json(&even, &even, &[])["dimensions"], 1);
    assert_eq!(json(&even, uneven, &[])["features"][0]["name"], "v");
}

#[test]
fn a_mark_of_missing_values_is_found_in_single_precision() {
    let file = |mark: Option<f32>| {
        let values = move || (0..20).map(move |k| if k % 2 == 0 { mark } else { Some(k as f32) });
        let schema = "message m { optional float size; }";
        parquet_of(schema, Compression::UNCOMPRESSED, [()].into_iter(), |group, ()| {
            write::<FloatType>(group, values())
        })
    };
    assert_eq!(
        result(file(None), file(Some(-999.9)), &["--missing=-999.9"]),
        result(file(None), file(None), &[])
    );
}
