//! NumPy's NPY format: any real number type, byte order and layout, with one row per first index.

use anyhow::{Context, Result, bail, ensure};
use bytemuck::Pod;
use half::f16;
use mmd_core::kernels::{Element, Sample};
use mmd_drift::Column;
use npyz::{DType, Deserialize, Endianness, NpyFile, NpyHeader, Order, TypeChar};

use super::{Field, Flaw, Reading, Table, check_size};

pub fn read(mut bytes: &[u8], reading: &Reading) -> Result<Table> {
    let header = NpyHeader::from_reader(&mut bytes).context(
        "the NPY header is damaged, cut short, or in a form that NumPy no longer writes",
    )?;
    let DType::Plain(kind) = header.dtype() else {
        bail!("the array has named fields, but a plain array of numbers is needed");
    };
    let shape: Vec<usize> = header.shape().iter().map(|&length| length as usize).collect();
    let (&rows, row_shape) =
        shape.split_first().context("the array is a single value, with no rows")?;
    let width = row_shape.iter().fold(1_usize, |width, &length| width.saturating_mul(length));
    // The length of the file bounds the rows.
    check_size(0, width)?;

    let is_native = kind.size_field() == 1 || kind.endianness() == Endianness::of_machine();
    let array = Array { header, bytes, rows, width, is_native };
    let mut fields = match (kind.type_char(), kind.size_field()) {
        (TypeChar::Float, 8) => array.fields(|value: f64| value)?,
        (TypeChar::Float, 4) => array.fields(|value: f32| value)?,
        (TypeChar::Float, 2) => array.fields(f16::to_f32)?,
        (TypeChar::Bool, 1) => array.fields(|value: u8| u8::from(value != 0))?,
        (TypeChar::Uint, 1) => array.fields(|value: u8| value)?,
        (TypeChar::Uint, 2) => array.fields(|value: u16| f32::from(value))?,
        (TypeChar::Uint, 4) => array.fields(|value: u32| f64::from(value))?,
        (TypeChar::Uint, 8) => array.fields(|value: u64| value as f64)?,
        (TypeChar::Int, 1) => array.fields(|value: i8| f32::from(value))?,
        (TypeChar::Int, 2) => array.fields(|value: i16| f32::from(value))?,
        (TypeChar::Int, 4) => array.fields(|value: i32| f64::from(value))?,
        (TypeChar::Int, 8) => array.fields(|value: i64| value as f64)?,
        _ => bail!(
            "the array's type is {kind}, but floats of up to 64 bits, integers or booleans are needed"
        ),
    };
    let marks =
        reading.missing.numbers((kind.type_char(), kind.size_field()) == (TypeChar::Float, 4));
    if !marks.is_empty() && kind.type_char() != TypeChar::Bool {
        for Field { cells, .. } in &mut fields {
            let values = (0..rows).map(|row| cells.number(row));
            *cells = Column::numbers(Vec::from_iter(
                values.map(|value| if marks.contains(&value) { f64::NAN } else { value }),
            ));
        }
    }
    Ok(Table { rows, row_shape: Some(row_shape.to_vec()), fields, ..Table::default() })
}

struct Array<'a> {
    header: NpyHeader,
    bytes: &'a [u8],
    rows: usize,
    width: usize,
    /// Whether the bytes are in this machine's order.
    is_native: bool,
}

impl Array<'_> {
    fn fields<Stored: Deserialize + Pod, T: Element>(
        &self,
        convert: impl Fn(Stored) -> T,
    ) -> Result<Vec<Field>> {
        let columns = Column::each_of(Sample::from_vec(self.values(convert)?, self.width)?);
        Ok(columns
            .into_iter()
            .map(|cells| Field::new(cells).with_flaws(|row| Flaw::of_number(row, f64::NAN)))
            .collect())
    }

    /// The values in row-major order.
    fn values<Stored: Deserialize + Pod, T: Copy>(
        &self,
        convert: impl Fn(Stored) -> T,
    ) -> Result<Vec<T>> {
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
        if self.is_native {
            values.extend(
                self.bytes
                    .chunks_exact(size_of::<Stored>())
                    .map(bytemuck::pod_read_unaligned)
                    .map(convert),
            );
        } else {
            for value in NpyFile::with_header(self.header.clone(), self.bytes).data()? {
                values.push(convert(value?));
            }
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
