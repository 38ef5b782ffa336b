//! The columns that are tested, as they are in both tables.

use mmd_core::kernels::{self, LARGEST_VALUE, Pooled, Sample, Side};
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
                let row = (cells.first_gap()?..cells.rows())
                    .find(|&row| cells.number(row).abs() > LARGEST_VALUE)?;
                Some(Error::Value { name: name.clone(), side, row, value: cells.number(row) })
            })
        };
        let error = comparison.names.par_iter().zip(&comparison.columns).find_map_first(refused);
        error.map_or(Ok(comparison), Err)
    }

    /// All columns of two arrays, named by their numbers from `first`.
    pub fn of_pooled(pooled: &'a Pooled, first: usize) -> mmd_core::Result<Self> {
        let [x, y] = pooled.samples("the default test")?.map(Column::each_of);
        let names = (first..).take(x.len()).map(|number| number.to_string()).collect();
        Ok(Self {
            names,
            columns: x.into_iter().zip(y).map(Into::into).collect(),
            left_out: Vec::new(),
        })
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

    /// Both tables as arrays, for a test that takes only complete numbers.
    pub fn samples(&self) -> Result<[Sample<'_>; 2]> {
        let side = |k: usize| {
            let unfit = |(name, both): (&String, &[Column; 2])| {
                let row = if both[k].levels().is_some() { 0 } else { both[k].first_gap()? };
                Some(Error::NotNumeric { name: name.clone(), side: SIDES[k], row })
            };
            let error = self.names.par_iter().zip(&self.columns).find_map_first(unfit);
            error.map_or_else(
                || Ok(Column::stack(&Vec::from_iter(self.columns.iter().map(|both| &both[k])))),
                Err,
            )
        };
        Ok([side(0)?, side(1)?])
    }

    /// Of all rows, or of these in each table.
    pub(crate) fn cells(&self, column: usize, rows: Option<&[Vec<usize>; 2]>) -> Cells<'_> {
        let both = &self.columns[column];
        let kind = &both.iter().find(|cells| cells.holds().is_some()).unwrap_or(&both[0]).kind;
        let sizes = [0, 1].map(|side| rows.map_or(both[side].rows(), |rows| rows[side].len()));
        let mut values = Vec::with_capacity(sizes[0] + sizes[1]);
        for (side, cells) in both.iter().enumerate() {
            match rows {
                Some(rows) => values.extend(rows[side].iter().map(|&row| cells.number(row))),
                None => cells.copy_to(&mut values),
            }
        }
        let Kind::Categories(_) = kind else {
            return Cells { values, levels: None, are_times: matches!(kind, Kind::Times) };
        };
        let own = both.each_ref().map(|cells| cells.levels().unwrap_or_default());
        let mut levels: Vec<&str> = own.into_iter().flatten().map(String::as_str).collect();
        levels.sort_unstable();
        levels.dedup();
        for (codes, own) in <[_; 2]>::from(values.split_at_mut(sizes[0])).into_iter().zip(own) {
            let places = Vec::from_iter(
                own.iter()
                    .map(|level| levels.partition_point(|other| *other < level.as_str()) as f64),
            );
            codes
                .iter_mut()
                .filter(|code| !code.is_nan())
                .for_each(|code| *code = places[*code as usize]);
        }
        Cells { values, levels: Some(levels), are_times: false }
    }
}
