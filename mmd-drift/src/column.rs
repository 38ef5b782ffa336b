//! One column of a table: numbers, times or categories, any of which may be missing.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use mmd_core::kernels::{LARGEST_VALUE, Sample};

use crate::{Error, Format, Result};

/// Numbers, times or categories, any of which may be missing. A clone shares the cells.
///
/// ```
/// use mmd_drift::Column;
///
/// let weight = Column::numbers([61.5, f64::NAN, 70.0]);
/// let site = Column::categories([Some("north"), Some("south"), None]);
/// assert_eq!((weight.text(0).as_deref(), site.text(2)), (Some("61.5"), None));
/// ```
#[derive(Clone, Debug)]
pub struct Column<'a> {
    /// The cells are one column of this, with NaN where they are missing.
    sample: Arc<Shared<'a>>,
    place: usize,
    pub(crate) kind: Kind,
}

/// The cells of one or more columns.
#[derive(Debug)]
struct Shared<'a> {
    cells: Sample<'a>,
    is_complete: OnceLock<bool>,
}

#[derive(Clone, Debug)]
pub(crate) enum Kind {
    Numbers,
    /// Seconds since 1970.
    Times,
    /// Each cell is a position among these levels.
    Categories(Arc<[String]>),
}

impl<'a> Column<'a> {
    /// Numbers, with NaN for a missing one.
    pub fn numbers(values: impl Into<Vec<f64>>) -> Self {
        let sample = Sample::from_vec(values.into(), 1).expect("any values fill rows of one");
        let sample = Arc::new(Shared { cells: sample, is_complete: OnceLock::new() });
        Self { sample, place: 0, kind: Kind::Numbers }
    }

    /// Seconds since 1970, with NaN for a missing time.
    pub fn times(seconds: impl Into<Vec<f64>>) -> Self {
        Self { kind: Kind::Times, ..Self::numbers(seconds) }
    }

    /// Categories, which are equal if their text is.
    pub fn categories(cells: impl IntoIterator<Item = Option<impl AsRef<str>>>) -> Self {
        let (mut levels, mut codes) = (Vec::new(), HashMap::<String, f64>::new());
        let mut code = |text: &str| match codes.get(text) {
            Some(&code) => code,
            None => {
                levels.push(text.to_owned());
                *codes.entry(text.into()).or_insert(levels.len() as f64 - 1.0)
            }
        };
        let cells = cells.into_iter().map(|cell| cell.map_or(f64::NAN, |text| code(text.as_ref())));
        let column = Self::numbers(Vec::from_iter(cells));
        Self { kind: Kind::Categories(levels.into()), ..column }
    }

    /// Categories as positions in a list of `levels`, as dictionaries and factors store them.
    pub fn coded(
        levels: Vec<String>,
        codes: impl IntoIterator<Item = Option<u32>>,
    ) -> Result<Self> {
        let cell = |code: Option<u32>| match code {
            Some(code) if code as usize >= levels.len() => {
                Err(Error::Code { code, levels: levels.len() })
            }
            code => Ok(code.map_or(f64::NAN, f64::from)),
        };
        let column = Self::numbers(codes.into_iter().map(cell).collect::<Result<Vec<_>>>()?);
        Ok(Self { kind: Kind::Categories(levels.into()), ..column })
    }

    /// Each column of `sample`, without a copy. NaN is a missing number.
    pub fn each_of(sample: impl Into<Sample<'a>>) -> Vec<Self> {
        let sample = Arc::new(Shared { cells: sample.into(), is_complete: OnceLock::new() });
        let column = |place| Self { sample: Arc::clone(&sample), place, kind: Kind::Numbers };
        (0..sample.cells.columns()).map(column).collect()
    }

    /// The numbers of these columns. If they are all of one sample, it is borrowed.
    pub(crate) fn stack<'s>(columns: &[&'s Self]) -> Sample<'s> {
        let is_whole = |first: &&&Self| {
            let in_place = |(k, other): (usize, &&Self)| {
                Arc::ptr_eq(&other.sample, &first.sample) && other.place == k
            };
            first.sample.cells.columns() == columns.len()
                && columns.iter().enumerate().all(in_place)
        };
        if let Some(first) = columns.first().filter(is_whole) {
            return (&first.sample.cells).into();
        }
        let rows = 0..columns.first().map_or(0, |first| first.rows());
        let cells = rows.flat_map(|row| columns.iter().map(move |column| column.number(row)));
        Sample::from_vec(cells.collect(), columns.len()).expect("the rows are whole")
    }

    /// The same cells as categories, for numbers that are codes.
    pub fn to_categories(&self) -> Self {
        match self.kind {
            Kind::Categories(_) => self.clone(),
            _ => Self::categories((0..self.rows()).map(|row| self.text(row))),
        }
    }

    /// The number of cells.
    pub fn rows(&self) -> usize {
        self.sample.cells.rows()
    }

    /// The levels, if it holds categories.
    pub fn levels(&self) -> Option<&[String]> {
        if let Kind::Categories(levels) = &self.kind { Some(levels) } else { None }
    }

    /// Whether it holds times.
    pub fn holds_times(&self) -> bool {
        matches!(self.kind, Kind::Times)
    }

    /// A cell's number, seconds or position among the levels, or NaN if it is missing.
    ///
    /// # Panics
    /// If the row is out of range.
    pub fn number(&self, row: usize) -> f64 {
        self.sample.cells.get(row, self.place)
    }

    /// A cell as text, unless it is missing. A fraction that fits single precision is written as briefly as that allows.
    ///
    /// # Panics
    /// If the row is out of range.
    pub fn text(&self, row: usize) -> Option<String> {
        let value = self.number(row);
        (!value.is_nan()).then(|| match &self.kind {
            Kind::Numbers if value.fract() != 0.0 && f64::from(value as f32) == value => {
                (value as f32).to_string()
            }
            Kind::Numbers => (value + 0.0).to_string(),
            Kind::Times => Format::Time.write(value),
            Kind::Categories(levels) => levels[value as usize].clone(),
        })
    }

    /// The first row that is missing, or whose number is too large to test.
    pub fn first_gap(&self) -> Option<usize> {
        // One sweep of a whole array is far quicker than a walk down each column.
        let Shared { cells, is_complete } = &*self.sample;
        match is_complete.get_or_init(|| cells.check_values("").is_ok()) {
            true => None,
            false => self.values().position(|value| value.is_nan() || value.abs() > LARGEST_VALUE),
        }
    }

    pub(crate) fn copy_to(&self, out: &mut Vec<f64>) {
        self.sample.cells.copy_column(self.place, out);
    }

    pub(crate) fn values(&self) -> impl Iterator<Item = f64> + Clone {
        (0..self.rows()).map(|row| self.number(row))
    }

    /// What it holds, in a word, unless every cell is missing.
    pub(crate) fn holds(&self) -> Option<&'static str> {
        self.values().any(|value| !value.is_nan()).then_some(match self.kind {
            Kind::Numbers => "numbers",
            Kind::Times => "times",
            Kind::Categories(_) => "categories",
        })
    }
}
