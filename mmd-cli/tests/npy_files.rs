//! NPY files, written here byte by byte from the format's description.

mod common;

use common::{assert_error, mmd, result};

/// 5 rows of 6 values.
fn values() -> Vec<u8> {
    (0..30_u16).map(|k| (k * k % 23) as u8).collect()
}

const OTHER: &str = "1,0,3,0,5,1\n0,7,1,2,2,2\n9,9,0,1,4,4\n";

fn npy(kind: &str, fortran: bool, shape: &str, data: impl IntoIterator<Item = u8>) -> Vec<u8> {
    let order = if fortran { "True" } else { "False" };
    let header = format!("{{'descr': '{kind}', 'fortran_order': {order}, 'shape': {shape}, }}");
    let header = format!("{header:<117}\n").into_bytes();
    b"\x93NUMPY\x01\x00\x76\x00".iter().copied().chain(header).chain(data).collect()
}

fn csv(values: &[u8], width: usize) -> String {
    let line = |row: &[u8]| row.iter().map(u8::to_string).collect::<Vec<_>>().join(",") + "\n";
    values.chunks(width).map(line).collect()
}

#[test]
fn every_type_and_byte_order_gives_the_result_of_the_same_numbers() {
    type Encode = fn(u8) -> Vec<u8>;
    let kinds: [(&str, Encode); 12] = [
        ("<f8", |v| f64::from(v).to_le_bytes().into()),
        (">f8", |v| f64::from(v).to_be_bytes().into()),
        ("<f4", |v| f32::from(v).to_le_bytes().into()),
        ("<f2", |v| half::f16::from(v).to_le_bytes().into()),
        ("|u1", |v| vec![v]),
        ("|i1", |v| vec![v]),
        (">u2", |v| u16::from(v).to_be_bytes().into()),
        ("<i2", |v| i16::from(v).to_le_bytes().into()),
        ("<u4", |v| u32::from(v).to_le_bytes().into()),
        (">i4", |v| i32::from(v).to_be_bytes().into()),
        ("<u8", |v| u64::from(v).to_le_bytes().into()),
        ("<i8", |v| i64::from(v).to_le_bytes().into()),
    ];
    let expected = result(csv(&values(), 6), OTHER, &[]);
    for (kind, encode) in kinds {
        let file = npy(kind, false, "(5, 6)", values().into_iter().flat_map(encode));
        assert_eq!(result(file, OTHER, &[]), expected, "{kind}");
    }
    let flags: Vec<u8> = values().iter().map(|value| value % 2).collect();
    assert_eq!(
        result(npy("|b1", false, "(5, 6)", flags.clone()), OTHER, &[]),
        result(csv(&flags, 6), OTHER, &[])
    );
}

#[test]
fn every_layout_has_one_row_per_first_index() {
    let values = values();
    let expected = result(csv(&values, 6), OTHER, &[]);
    let matrix = (0..30).map(|k| values[k % 5 * 6 + k / 5]);
    let images = (0..30).map(|k| values[k % 5 * 6 + k / 5 % 2 * 3 + k / 10]);
    assert_eq!(result(npy("|u1", true, "(5, 6)", matrix), OTHER, &[]), expected);
    assert_eq!(result(npy("|u1", true, "(5, 2, 3)", images), OTHER, &[]), expected);
    assert_eq!(result(npy("|u1", false, "(5, 2, 3)", values.clone()), OTHER, &[]), expected);
    let other = "3.5\n1\n2\n";
    assert_eq!(
        result(npy("|u1", false, "(30,)", values.clone()), other, &[]),
        result(csv(&values, 1), other, &[])
    );
}

#[test]
fn faults_are_errors_that_name_them() {
    let with_nan = (0..30).flat_map(|k| if k == 20 { f32::NAN } else { 1.0 }.to_le_bytes());
    for (file, expected) in [
        (npy("<f4", false, "(5, 6)", with_nan), "a: row 4, column \"3\": NaN cannot be tested"),
        (npy("<f8", false, "(5, 6)", values()), "cut short: it has 30 of 240 bytes"),
        (npy("<f8", false, "(1000000000000, 6)", values()), "cut short"),
        (npy("|u1", false, "(4, 6)", values()), "more data follows"),
        (npy("|u1", false, "(1, 30)", values()), "a has 1 row(s)"),
        (npy("|u1", false, "(5, 0)", []), "0 columns"),
        (npy("|u1", false, "()", [1]), "a single value"),
        (npy("|S6", false, "(5,)", values()), "the array's type is |S6"),
        (npy("|u1", false, "(5, 6)", [])[..40].to_vec(), "header is damaged"),
    ] {
        assert_error(mmd(file, OTHER, &[]), &[expected]);
    }
    let [last, first] = ["(5, 2, 3)", "(5, 3, 2)"].map(|shape| npy("|u1", false, shape, values()));
    assert_error(mmd(last, first, &[]), &["shape [2, 3] in a but [3, 2] in b"]);
}

#[test]
fn marked_numbers_are_missing_cells() {
    let (array, options) = (npy("|u1", false, "(5, 6)", values()), ["--missing", "4"]);
    assert_eq!(result(&array, OTHER, &options), result(csv(&values(), 6), OTHER, &options));
    assert_ne!(result(&array, OTHER, &options), result(&array, OTHER, &[]));
}
