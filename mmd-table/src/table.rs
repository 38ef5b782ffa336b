//! Named columns of equal length.

use mmd_core::kernels::Sample;

use crate::column::Column;
use crate::error::{Error, Result};

/// Named columns of equal length, with one observation a row.
///
/// ```
/// use mmd_table::{Column, Table};
///
/// let table = Table::new([
///     ("weight", Column::numbers([61.5, f64::NAN, 70.0])),
///     ("site", Column::categories([Some("north"), Some("south"), None])),
/// ])?;
/// assert_eq!((table.rows(), &*table.names()[1]), (3, "site"));
/// assert_eq!(Table::from_sample(&[[1.0, 2.0], [3.0, 4.0]]).names(), ["1", "2"]);
/// # Ok::<(), mmd_table::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Table<'a> {
    names: Vec<String>,
    columns: Vec<Column<'a>>,
}

impl<'a> Table<'a> {
    /// Fails if the columns differ in length.
    pub fn new(columns: impl IntoIterator<Item = (impl Into<String>, Column<'a>)>) -> Result<Self> {
        let (names, columns) =
            columns.into_iter().map(|(name, cells)| (name.into(), cells)).unzip();
        let table = Self { names, columns };
        let expected = table.rows();
        match table.names.iter().zip(&table.columns).find(|(_, cells)| cells.rows() != expected) {
            Some((name, cells)) => {
                Err(Error::Length { name: name.clone(), found: cells.rows(), expected })
            }
            None => Ok(table),
        }
    }

    /// The columns of `sample`, named by their numbers from 1.
    pub fn from_sample(sample: impl Into<Sample<'a>>) -> Self {
        let columns = Column::each_of(sample);
        Self { names: (1..=columns.len()).map(|number| number.to_string()).collect(), columns }
    }

    /// The number of observations.
    pub fn rows(&self) -> usize {
        self.columns.first().map_or(0, Column::rows)
    }

    /// The name of each column.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The columns.
    pub fn columns(&self) -> &[Column<'a>] {
        &self.columns
    }
}
