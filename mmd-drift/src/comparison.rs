//! The columns that are tested, as they are in both tables.

use mmd_core::kernels::{self, LARGEST_VALUE, Sample, Side};
use rayon::prelude::*;

use crate::column::Kind;
use crate::{Column, Error, Matching, Result, RowLabel, Selection, Table};

/// Two tables with their columns matched and checked: the input of [`Auto`](crate::Auto).
///
/// ```
/// use mmd_drift::{RowLabel, prelude::*};
///
/// let (ids, weights) = (Column::numbers([7.0, 9.0]), Column::numbers([61.5, 70.0]));
/// let reference = Table::new([("user_id", ids.clone()), ("weight", weights.clone())])?;
/// let current = Table::new([("Weight ", weights), ("user_id", ids)])?;
/// let comparison = Comparison::new(&reference, &current, &Selection::default())?;
/// assert_eq!(comparison.names(), ["weight"]);
/// assert_eq!(comparison.left_out(), [("user_id".into(), RowLabel::Identifier)]);
/// # Ok::<(), mmd_drift::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Comparison<'a> {
    names: Vec<String>,
    columns: Vec<[Column<'a>; 2]>,
    left_out: Vec<(String, RowLabel)>,
}

/// One column of the pooled rows.
pub(crate) struct Cells<'c> {
    /// NaN where missing. Categories are positions in `levels`.
    pub values: Vec<f64>,
    /// Those of both tables, in alphabetical order.
    pub levels: Option<Vec<&'c str>>,
    pub are_times: bool,
}

impl Cells<'_> {
    /// These rows of each table, of which the first has `m`.
    pub fn select(self, [x, y]: &[Vec<usize>; 2], m: usize) -> Self {
        let rows = x.iter().copied().chain(y.iter().map(|row| m + row));
        Self { values: rows.map(|row| self.values[row]).collect(), ..self }
    }
}

const SIDES: [Side; 2] = [Side::X, Side::Y];

impl<'a> Comparison<'a> {
    /// Matches columns by name, and keeps those of the `selection`. Each must be in both tables, hold one
    /// kind of cell, and have no infinite number. Each table needs at least 2 rows.
    pub fn new(reference: &Table<'a>, current: &Table<'a>, selection: &Selection) -> Result<Self> {
        let mut matching = Matching::new([reference, current])?;
        matching.select([reference, current], selection)?;
        Self::of_matching(matching, [reference, current])
    }

    /// The columns of a `matching` that was made from these `tables`.
    pub fn of_matching(matching: Matching, tables: [&Table<'a>; 2]) -> Result<Self> {
        let mut comparison =
            Self { names: Vec::new(), columns: Vec::new(), left_out: matching.left_out };
        for column in matching.columns {
            column.check()?;
            let (cells, name) = (column.cells(tables), column.name);
            let [reference, current] = cells.map(|cells| cells.expect("both tables have it"));
            if let (Some(first), Some(second)) = (reference.holds(), current.holds())
                && first != second
            {
                return Err(Error::Kinds { name, kinds: [first, second] });
            }
            comparison.names.push(name);
            comparison.columns.push([reference.clone(), current.clone()]);
        }
        let first = comparison.columns.first().ok_or(Error::NothingLeft)?;
        if let Some((cells, side)) = first.iter().zip(SIDES).find(|(cells, _)| cells.rows() < 2) {
            return Err(kernels::Error::TooFewRows { side, rows: cells.rows(), needed: 2 }.into());
        }
        let refused = |(name, both): (&String, &[Column; 2])| {
            both.iter().zip(SIDES).find_map(|(cells, side)| {
                let row = cells.values().position(|value| value.abs() > LARGEST_VALUE)?;
                Some(Error::Value { name: name.clone(), side, row, value: cells.number(row) })
            })
        };
        let error = comparison.names.par_iter().zip(&comparison.columns).find_map_first(refused);
        error.map_or(Ok(comparison), Err)
    }

    /// All columns of two samples that [`Pooled`](kernels::Pooled) has checked.
    pub(crate) fn of_samples([x, y]: [&'a Sample; 2]) -> Self {
        let (x, y) = (Table::from_sample(x), Column::each_of(y));
        let columns = x.columns().iter().cloned().zip(y).map(Into::into).collect();
        Self { names: x.names().into(), columns, left_out: Vec::new() }
    }

    /// The names of the columns that are tested.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// Each of them, in the reference and in the current table.
    pub fn columns(&self) -> &[[Column<'a>; 2]] {
        &self.columns
    }

    /// The columns that were taken for row labels.
    pub fn left_out(&self) -> &[(String, RowLabel)] {
        &self.left_out
    }

    /// The rows of the reference and of the current table.
    pub fn sizes(&self) -> (usize, usize) {
        (self.columns[0][0].rows(), self.columns[0][1].rows())
    }

    pub(crate) fn cells(&self, column: usize) -> Cells<'_> {
        let both = &self.columns[column];
        let kind = &both.iter().find(|cells| cells.holds().is_some()).unwrap_or(&both[0]).kind;
        let mut values = Vec::with_capacity(both[0].rows() + both[1].rows());
        let Kind::Categories(_) = kind else {
            both.iter().for_each(|cells| values.extend(cells.values()));
            return Cells { values, levels: None, are_times: matches!(kind, Kind::Times) };
        };
        let own = both.each_ref().map(|cells| cells.levels().unwrap_or_default());
        let mut levels: Vec<&str> = own.into_iter().flatten().map(String::as_str).collect();
        levels.sort_unstable();
        levels.dedup();
        for (cells, own) in both.iter().zip(own) {
            let place =
                |level: &String| levels.partition_point(|other| *other < level.as_str()) as f64;
            let places: Vec<f64> = own.iter().map(place).collect();
            values.extend(
                cells.values().map(|code| if code.is_nan() { code } else { places[code as usize] }),
            );
        }
        Cells { values, levels: Some(levels), are_times: false }
    }
}
