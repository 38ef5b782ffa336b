//! NumPy's NPY format: any real number type, byte order and layout, with one row per first index.

use anyhow::{Context, Result, bail, ensure};
use mmd_core::kernels::Element;
use npyz::half::f16;
use npyz::{DType, Deserialize, NpyFile, NpyHeader, Order, TypeChar};

use super::{Flaw, Flaws, Table, Values, check_width, out_of_range};

pub const MAGIC: &[u8] = b"\x93NUMPY";

pub fn read(file: &str, mut bytes: &[u8]) -> Result<Table> {
    let header =
        NpyHeader::from_reader(&mut bytes).context("the NPY header is damaged or cut short")?;
    let DType::Plain(kind) = header.dtype() else {
        bail!("the array has named fields, but a plain array of numbers is needed");
    };
    let shape: Vec<usize> = header.shape().iter().map(|&length| length as usize).collect();
    let (&rows, row_shape) =
        shape.split_first().context("the array is a single value, with no rows")?;
    let width = row_shape.iter().fold(1_usize, |width, &length| width.saturating_mul(length));
    check_width(width)?;

    let array = Array { header, bytes, rows, width };
    let values = match (kind.type_char(), kind.size_field()) {
        (TypeChar::Float, 8) => Values::F64(array.values(|value: f64| value)?),
        (TypeChar::Float, 4) => Values::F32(array.values(|value: f32| value)?),
        (TypeChar::Float, 2) => Values::F32(array.values(f16::to_f32)?),
        (TypeChar::Bool, 1) => Values::U8(array.values(|value: bool| value.into())?),
        (TypeChar::Uint, 1) => Values::U8(array.values(|value: u8| value)?),
        (TypeChar::Uint, 2) => Values::F32(array.values(|value: u16| value.into())?),
        (TypeChar::Uint, 4) => Values::F64(array.values(|value: u32| value.into())?),
        (TypeChar::Uint, 8) => Values::F64(array.values(|value: u64| value as f64)?),
        (TypeChar::Int, 1) => Values::F32(array.values(|value: i8| value.into())?),
        (TypeChar::Int, 2) => Values::F32(array.values(|value: i16| value.into())?),
        (TypeChar::Int, 4) => Values::F64(array.values(|value: i32| value.into())?),
        (TypeChar::Int, 8) => Values::F64(array.values(|value: i64| value as f64)?),
        _ => bail!(
            "the array's type is {kind}, but floats of up to 64 bits, integers or booleans are needed"
        ),
    };
    let flaws = match &values {
        Values::F64(values) => flaws(values, width),
        Values::F32(values) => flaws(values, width),
        Values::U8(_) => vec![Flaws::default(); width],
    };
    let (file, row_shape) = (file.into(), row_shape.to_vec());
    Ok(Table {
        file,
        rows,
        names: None,
        row_shape,
        notes: Vec::new(),
        values,
        flaws,
        lines: Vec::new(),
    })
}

struct Array<'a> {
    header: NpyHeader,
    bytes: &'a [u8],
    rows: usize,
    width: usize,
}

impl Array<'_> {
    /// The values in row-major order.
    fn values<Stored: Deserialize, T: Copy>(&self, convert: fn(Stored) -> T) -> Result<Vec<T>> {
        let (found, expected) =
            (self.bytes.len(), self.rows as u128 * (self.width * size_of::<Stored>()) as u128);
        ensure!(
            found as u128 >= expected,
            "the file is cut short: it has {found} of {expected} bytes of data"
        );
        ensure!(
            found as u128 == expected,
            "more data follows the first array, but the file must hold only one"
        );

        let mut values = Vec::with_capacity(self.rows * self.width);
        for value in NpyFile::with_header(self.header.clone(), self.bytes).data()? {
            values.push(convert(value?));
        }
        if self.header.order() == Order::C {
            return Ok(values);
        }
        // Where each value of the first row is stored, with the last index varying fastest.
        let axes = self.header.shape().iter().zip(self.header.strides()).skip(1);
        let starts = axes.fold(vec![0], |starts, (&length, &stride)| {
            starts.iter().flat_map(|start| (0..length).map(move |k| start + k * stride)).collect()
        });
        let cells =
            (0..self.rows).flat_map(|row| starts.iter().map(move |&start| start as usize + row));
        Ok(cells.map(|at| values[at]).collect())
    }
}

fn flaws<T: Element>(values: &[T], width: usize) -> Vec<Flaws> {
    let mut flaws = vec![Flaws::default(); width];
    for (row, values) in values.chunks(width).enumerate() {
        for (flaws, &value) in flaws.iter_mut().zip(values) {
            let value: f64 = value.into();
            let first = if value.is_nan() { &mut flaws.missing } else { &mut flaws.other };
            if first.is_none() {
                *first = out_of_range(value).map(|problem| Flaw { row, problem });
            }
        }
    }
    flaws
}
