//! A sample: rows of numbers, borrowed where the layout allows.

use std::borrow::Cow;
use std::cmp::Ordering;

use crate::instructions::vectorised;
use crate::{Error, LARGEST_VALUE, Result};

/// Row-major values of one of the supported types.
#[derive(Clone, Debug)]
pub enum Values<'a> {
    F64(Cow<'a, [f64]>),
    F32(Cow<'a, [f32]>),
    U8(Cow<'a, [u8]>),
}

/// Evaluates `$body` with `$slice` bound to the values in their own type.
macro_rules! with_values {
    ($values:expr, $slice:ident => $body:expr) => {
        match $values {
            $crate::sample::Values::F64($slice) => $body,
            $crate::sample::Values::F32($slice) => $body,
            $crate::sample::Values::U8($slice) => $body,
        }
    };
}

/// A number type that a [`Sample`] can hold: `f64`, `f32` or `u8`.
pub trait Element: Copy + Into<f64> + Send + Sync + 'static {
    #[doc(hidden)]
    fn wrap(values: Cow<'_, [Self]>) -> Values<'_>;
}

impl Element for f64 {
    fn wrap(values: Cow<'_, [Self]>) -> Values<'_> {
        Values::F64(values)
    }
}

impl Element for f32 {
    fn wrap(values: Cow<'_, [Self]>) -> Values<'_> {
        Values::F32(values)
    }
}

impl Element for u8 {
    fn wrap(values: Cow<'_, [Self]>) -> Values<'_> {
        Values::U8(values)
    }
}

/// A row-major table with one observation a row.
///
/// Functions take `impl Into<Sample>`, so a slice, array or vector of numbers (one column) or of
/// fixed-size rows can be passed as it is. So can the matrices of `ndarray`, `nalgebra` and `faer`,
/// with the feature of that name. Row-major data is borrowed and other layouts are copied.
///
/// ```
/// use mmd_kernels::Sample;
///
/// let flat = Sample::new(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0], 2)?;
/// let nested = Sample::from(&[[1_u8, 2], [3, 4], [5, 6]]);
/// assert_eq!((flat.rows(), flat.columns()), (nested.rows(), nested.columns()));
/// # Ok::<(), mmd_kernels::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Sample<'a> {
    pub(crate) values: Values<'a>,
    rows: usize,
    columns: usize,
}

impl<'a> Sample<'a> {
    /// Borrows `values` as rows of `columns` numbers each.
    pub fn new<T: Element>(values: &'a [T], columns: usize) -> Result<Self> {
        Self::whole_rows(Cow::Borrowed(values), columns)
    }

    /// Takes `values` as rows of `columns` numbers each.
    pub fn from_vec<T: Element>(values: Vec<T>, columns: usize) -> Result<Self> {
        Self::whole_rows(Cow::Owned(values), columns)
    }

    /// Copies rows that are stored one by one, such as a `Vec<Vec<f64>>`.
    pub fn from_rows<T: Element>(rows: &[impl AsRef<[T]>]) -> Result<Self> {
        let expected = rows.first().map_or(0, |row| row.as_ref().len());
        let mut values = Vec::new();
        for (row, cells) in rows.iter().map(AsRef::as_ref).enumerate() {
            if cells.len() != expected {
                return Err(Error::Ragged { row, found: cells.len(), expected });
            }
            values.extend_from_slice(cells);
        }
        Ok(Self::shaped(Cow::Owned(values), rows.len(), expected))
    }

    fn whole_rows<T: Element>(values: Cow<'a, [T]>, columns: usize) -> Result<Self> {
        let rows = values.len().checked_div(columns).unwrap_or(0);
        if rows * columns != values.len() {
            return Err(Error::Shape { values: values.len(), columns });
        }
        Ok(Self::shaped(values, rows, columns))
    }

    pub(crate) fn shaped<T: Element>(values: Cow<'a, [T]>, rows: usize, columns: usize) -> Self {
        Self { values: T::wrap(values), rows, columns }
    }

    /// The number of observations.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of coordinates of each observation.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// Whether the values are stored as `f32`.
    pub fn is_single(&self) -> bool {
        matches!(self.values, Values::F32(_))
    }

    /// The value in a row and column.
    ///
    /// # Panics
    /// If either is out of range.
    #[inline]
    pub fn get(&self, row: usize, column: usize) -> f64 {
        assert!(column < self.columns, "column {column} of {}", self.columns);
        with_values!(&self.values, values => widen(values[row * self.columns + column]))
    }

    /// Appends one column's values to `out`.
    ///
    /// # Panics
    /// If the column is out of range.
    pub fn copy_column(&self, column: usize, out: &mut Vec<f64>) {
        self.copy_cells(column, 0..self.rows, out);
    }

    /// Appends one column's values in these `rows` to `out`.
    ///
    /// # Panics
    /// If the column or a row is out of range.
    pub fn copy_cells(&self, column: usize, rows: std::ops::Range<usize>, out: &mut Vec<f64>) {
        assert!(column < self.columns, "column {column} of {}", self.columns);
        let places = rows.start * self.columns..rows.end * self.columns;
        with_values!(&self.values, values => out.extend(values[places].chunks_exact(self.columns).map(|row| widen(row[column]))));
    }

    /// A copy of these rows, in this order.
    ///
    /// # Panics
    /// If a row is out of range.
    pub fn select(&self, rows: &[usize]) -> Sample<'static> {
        let width = self.columns;
        with_values!(&self.values, values => {
            let mut chosen = Vec::with_capacity(rows.len() * width);
            rows.iter().for_each(|row| chosen.extend_from_slice(&values[row * width..][..width]));
            Sample::shaped(Cow::Owned(chosen), rows.len(), width)
        })
    }

    /// A copy of the entries whose row and column are both among `places`.
    pub(crate) fn submatrix(&self, places: &[usize]) -> Sample<'static> {
        with_values!(&self.values, values => {
            let mut chosen = Vec::with_capacity(places.len().pow(2));
            for row in places.iter().map(|row| &values[row * self.columns..][..self.columns]) {
                chosen.extend(places.iter().map(|&column| row[column]));
            }
            Sample::shaped(Cow::Owned(chosen), places.len(), places.len())
        })
    }

    /// Checks that every value is finite and within [`LARGEST_VALUE`]. An error calls the sample `name`.
    pub fn check_values(&self, name: &'static str) -> Result<()> {
        let refused = |value: f64| value.is_nan() || value.abs() > LARGEST_VALUE;
        let found = with_values!(&self.values, values => {
            // A sweep that cannot stop early vectorises.
            let any = vectorised(
                #[inline(always)]
                || values.iter().fold(false, |any, &value| any | refused(widen(value))),
            );
            any.then(|| values.iter().position(|&value| refused(widen(value)))).flatten()
        });
        found.map_or(Ok(()), |at| {
            let (row, column) = (at / self.columns, at % self.columns);
            Err(Error::ValueIn { name, row, column, value: self.get(row, column) })
        })
    }

    /// The values of a row from column `first` on, as many as `out` holds.
    #[inline(always)]
    pub(crate) fn copy_row(&self, row: usize, first: usize, out: &mut [f64]) {
        with_values!(&self.values, values => {
            for (out, &value) in out.iter_mut().zip(&values[row * self.columns + first..]) {
                *out = widen(value);
            }
        });
    }

    /// A row as `f64`, borrowed if it is stored that way and otherwise converted into `buffer`.
    ///
    /// # Panics
    /// If the row is out of range.
    #[inline(always)]
    pub fn row<'s>(&'s self, row: usize, buffer: &'s mut Vec<f64>) -> &'s [f64] {
        if let Values::F64(values) = &self.values {
            return &values[row * self.columns..][..self.columns];
        }
        buffer.resize(self.columns, 0.0);
        self.copy_row(row, 0, buffer);
        buffer
    }

    /// Compares row `i` with row `j` of `other`, on each of `columns` in turn.
    pub(crate) fn compare(&self, i: usize, other: &Self, j: usize, columns: &[usize]) -> Ordering {
        let width = self.columns;
        with_values!(&self.values, ours => with_values!(&other.values, theirs => {
            let ours = columns.iter().map(|column| widen(ours[i * width + column]));
            let theirs = columns.iter().map(|column| widen(theirs[j * width + column]));
            ours.partial_cmp(theirs).unwrap_or(Ordering::Equal)
        }))
    }
}

#[inline(always)]
fn widen(value: impl Element) -> f64 {
    value.into()
}

impl<'a> From<&'a Sample<'_>> for Sample<'a> {
    fn from(sample: &'a Sample<'_>) -> Self {
        with_values!(&sample.values, values => {
            Self::shaped(Cow::Borrowed(&values[..]), sample.rows, sample.columns)
        })
    }
}

impl<'a, T: Element> From<&'a [T]> for Sample<'a> {
    fn from(column: &'a [T]) -> Self {
        Self::shaped(Cow::Borrowed(column), column.len(), 1)
    }
}

impl<'a, T: Element, const D: usize> From<&'a [[T; D]]> for Sample<'a> {
    fn from(rows: &'a [[T; D]]) -> Self {
        Self::shaped(Cow::Borrowed(rows.as_flattened()), rows.len(), D)
    }
}

impl<'a, R, const N: usize> From<&'a [R; N]> for Sample<'a>
where
    &'a [R]: Into<Self>,
{
    fn from(rows: &'a [R; N]) -> Self {
        rows.as_slice().into()
    }
}

impl<'a, R> From<&'a Vec<R>> for Sample<'a>
where
    &'a [R]: Into<Self>,
{
    fn from(rows: &'a Vec<R>) -> Self {
        rows.as_slice().into()
    }
}
