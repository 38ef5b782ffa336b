//! NumPy's NPY format: any real number type, byte order and layout, with one row per first index.

use std::io::Read;

use anyhow::{Context, Result, bail, ensure};
use bytemuck::Pod;
use half::f16;
use mmd_core::kernels::{Element, Sample};
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar};

use super::limits::check_size;
use crate::column::Column;
use crate::field::Field;
use crate::part::Part;

/// The bytes that are read at a time, which fit a processor's cache.
const BLOCK: usize = 1 << 17;

/// `length` is that of the whole file.
pub fn read(file: &mut dyn Read, length: u64) -> Result<Part<'static>> {
    let mut data = file.take(length);
    let header = NpyHeader::from_reader(&mut data).context(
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
    let array = Array { header, bytes: data.limit(), data: &mut data, rows, width, is_native };
    let columns = match (kind.type_char(), kind.size_field()) {
        (TypeChar::Float, 8) => array.columns(|value: f64| value)?,
        (TypeChar::Float, 4) => array.columns(|value: f32| value)?,
        (TypeChar::Float, 2) => array.columns(f16::to_f32)?,
        (TypeChar::Bool, 1) => array.columns(|value: u8| u8::from(value != 0))?,
        (TypeChar::Uint, 1) => array.columns(|value: u8| value)?,
        (TypeChar::Uint, 2) => array.columns(|value: u16| f32::from(value))?,
        (TypeChar::Uint, 4) => array.columns(|value: u32| f64::from(value))?,
        (TypeChar::Uint, 8) => array.columns(|value: u64| value as f64)?,
        (TypeChar::Int, 1) => array.columns(|value: i8| f32::from(value))?,
        (TypeChar::Int, 2) => array.columns(|value: i16| f32::from(value))?,
        (TypeChar::Int, 4) => array.columns(|value: i32| f64::from(value))?,
        (TypeChar::Int, 8) => array.columns(|value: i64| value as f64)?,
        _ => bail!(
            "the array's type is {kind}, but floats of up to 64 bits, integers or booleans are needed"
        ),
    };
    let fields = columns.into_iter().map(Field::from).collect();
    Ok(Part { rows, row_shape: Some(row_shape.to_vec()), fields, ..Part::default() })
}

struct Array<'f> {
    header: NpyHeader,
    /// What follows the header, and its length.
    data: &'f mut dyn Read,
    bytes: u64,
    rows: usize,
    width: usize,
    /// Whether the bytes are in this machine's order.
    is_native: bool,
}

impl Array<'_> {
    /// The values go from the file to their place, and are never held twice.
    fn columns<Stored: Pod, T: Element>(
        mut self,
        convert: impl Fn(Stored) -> T,
    ) -> Result<Vec<Column<'static>>> {
        let (found, expected) =
            (self.bytes, self.rows as u128 * (self.width * size_of::<Stored>()) as u128);
        ensure!(
            u128::from(found) >= expected,
            "the file is cut short: it has {found} of {expected} bytes of data"
        );
        ensure!(
            u128::from(found) == expected,
            "more data follows the first array, but the file must hold only one"
        );
        if self.header.order() == Order::C {
            let values = self.values(self.rows * self.width, &convert)?;
            return Ok(Column::each_of(Sample::from_vec(values, self.width)?));
        }
        // In Fortran's order each column is stored whole, with the first index varying fastest.
        let mut stored = Vec::new();
        for _ in 0..self.width {
            stored.extend(Column::each_of(Sample::from_vec(self.values(self.rows, &convert)?, 1)?));
        }
        let (mut places, mut stride) = (vec![0], 1);
        for &length in &self.header.shape()[1..] {
            places = places
                .iter()
                .flat_map(|place| (0..length).map(move |k| place + k * stride))
                .collect();
            stride *= length;
        }
        Ok(places.into_iter().map(|place| stored[place as usize].clone()).collect())
    }

    /// Reads the next `count` values.
    fn values<Stored: Pod, T>(
        &mut self,
        count: usize,
        convert: &impl Fn(Stored) -> T,
    ) -> Result<Vec<T>> {
        let mut values = Vec::with_capacity(count);
        let mut block = vec![Stored::zeroed(); count.min(BLOCK / size_of::<Stored>())];
        while values.len() < count {
            block.truncate(count - values.len());
            let bytes = bytemuck::cast_slice_mut(&mut block);
            self.data.read_exact(bytes)?;
            if !self.is_native {
                bytes.chunks_exact_mut(size_of::<Stored>()).for_each(<[u8]>::reverse);
            }
            values.extend(block.iter().copied().map(convert));
        }
        Ok(values)
    }
}
