//! One column of a table, and the types that its cells may have.

use std::sync::{Arc, OnceLock};

use mmd_core::kernels::{LARGEST_VALUE, Sample};
use rayon::prelude::*;

use crate::error::{Error, Result};
use crate::format::Format;
use crate::levels::{Levels, MISSING, recoded};

/// A double holds every whole number below this exactly.
pub(crate) const EXACT_BELOW: f64 = (1_u64 << 53) as f64;

/// The row and the exact value of each whole number that a double may round, in order of row.
pub(crate) type Long = Vec<(usize, i128)>;

/// Numbers, integers, truth values, times, durations or categories, any of which may be missing.
/// A clone shares the cells.
///
/// ```
/// use mmd_table::Column;
///
/// let weight = Column::numbers([61.5, f64::NAN, 70.0]);
/// let site = Column::categories([Some("north"), Some("south"), None]);
/// assert_eq!((weight.text(0).as_deref(), site.text(2)), (Some("61.5"), None));
/// ```
#[derive(Clone, Debug)]
pub struct Column<'a> {
    storage: Storage<'a>,
    pub(crate) kind: Kind,
}

#[derive(Clone, Debug)]
enum Storage<'a> {
    /// The cells are one column of a sample, with NaN where they are missing.
    Numbers(Arc<Shared<'a>>, usize),
    /// Each cell is a position among the levels, or [`MISSING`].
    Codes(Arc<Vec<u32>>),
    /// There are so many rows, and all are missing.
    Blank(usize),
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
    Integers(Arc<Long>),
    /// 0 is false and 1 is true.
    Truths,
    /// The numbers are seconds since 1970.
    Times,
    /// The numbers are seconds.
    Durations,
    Categories(Arc<Vec<String>>),
}

impl<'a> Column<'a> {
    /// Numbers, with NaN for a missing one.
    pub fn numbers(values: impl Into<Vec<f64>>) -> Self {
        let sample = Sample::from_vec(values.into(), 1).expect("any values fill rows of one");
        Self::each_of(sample).remove(0)
    }

    /// Whole numbers, which stay distinct however long they are.
    pub fn integers(cells: impl IntoIterator<Item = Option<impl Into<i128>>>) -> Self {
        let mut long = Long::new();
        let values = Vec::from_iter(cells.into_iter().enumerate().map(|(row, cell)| {
            let Some(exact) = cell.map(Into::into) else { return f64::NAN };
            long.extend(((exact as f64).abs() >= EXACT_BELOW).then_some((row, exact)));
            exact as f64
        }));
        Self::numbers(values).with_long(long)
    }

    /// True and false, which are tested as 1 and 0.
    pub fn truths(cells: impl IntoIterator<Item = Option<bool>>) -> Self {
        let values = cells.into_iter().map(|cell| cell.map_or(f64::NAN, f64::from));
        Self::numbers(Vec::from_iter(values)).of_kind(Kind::Truths)
    }

    /// Seconds since 1970, with NaN for a missing time.
    pub fn times(seconds: impl Into<Vec<f64>>) -> Self {
        Self::numbers(seconds).of_kind(Kind::Times)
    }

    /// Lengths of time or times of day, in seconds, with NaN for a missing one.
    pub fn durations(seconds: impl Into<Vec<f64>>) -> Self {
        Self::numbers(seconds).of_kind(Kind::Durations)
    }

    /// Categories, which are equal if their text is, apart from its padding and its Unicode form.
    pub fn categories(cells: impl IntoIterator<Item = Option<impl AsRef<str>>>) -> Self {
        let mut levels = Levels::default();
        let code = |cell: Option<_>| cell.map_or(MISSING, |text| levels.code(AsRef::as_ref(&text)));
        let codes = cells.into_iter().map(code).collect();
        Self::of_codes(levels.into_vec(), codes)
    }

    /// Categories as positions in a list of `levels`, as dictionaries and factors store them.
    pub fn coded(
        levels: Vec<String>,
        codes: impl IntoIterator<Item = Option<u32>>,
    ) -> Result<Self> {
        let check = |code: Option<u32>| match code {
            Some(code) if code as usize >= levels.len() => {
                Err(Error::Code { code, levels: levels.len() })
            }
            code => Ok(code.unwrap_or(MISSING)),
        };
        let codes = codes.into_iter().map(check).collect::<Result<Vec<_>>>()?;
        Ok(Self::categories(levels.iter().map(Some)).take(&codes))
    }

    /// Each column of `sample`, without a copy. NaN is a missing number.
    pub fn each_of(sample: impl Into<Sample<'a>>) -> Vec<Self> {
        let shared = Arc::new(Shared { cells: sample.into(), is_complete: OnceLock::new() });
        let storage = (0..shared.cells.columns()).map(|k| Storage::Numbers(Arc::clone(&shared), k));
        storage.map(|storage| Self { storage, kind: Kind::Numbers }).collect()
    }

    /// The `levels` must be distinct, and each must occur.
    pub(crate) fn of_codes(levels: impl Into<Arc<Vec<String>>>, codes: Vec<u32>) -> Self {
        Self { storage: Storage::Codes(codes.into()), kind: Kind::Categories(levels.into()) }
    }

    /// As `of_codes`, but levels that do not occur are dropped.
    pub(crate) fn of_used_codes(mut levels: Vec<String>, mut codes: Vec<u32>) -> Self {
        let mut new = vec![MISSING; levels.len()];
        codes.iter().filter(|&&code| code != MISSING).for_each(|&code| new[code as usize] = 0);
        if new.contains(&MISSING) {
            new.iter_mut().filter(|code| **code == 0).zip(0..).for_each(|(code, k)| *code = k);
            codes = recoded(&codes, &new).collect();
            let mut is_used = new.iter().map(|&code| code != MISSING);
            levels.retain(|_| is_used.next() == Some(true));
        }
        Self::of_codes(levels, codes)
    }

    /// A column in which every cell is missing, and which takes no memory.
    pub(crate) fn blank(rows: usize) -> Self {
        Self { storage: Storage::Blank(rows), kind: Kind::Numbers }
    }

    pub(crate) fn of_kind(self, kind: Kind) -> Self {
        Self { kind, ..self }
    }

    pub(crate) fn with_long(self, long: Long) -> Self {
        if long.is_empty() { self } else { self.of_kind(Kind::Integers(long.into())) }
    }

    /// The cells of these rows, and a missing cell for [`MISSING`].
    pub(crate) fn take(&self, rows: &[u32]) -> Column<'static> {
        if let (Some(levels), Some(codes)) = (self.levels(), self.codes()) {
            return Column::of_used_codes(levels.into(), recoded(rows, codes).collect());
        } else if let Storage::Blank(_) = self.storage {
            return Column::blank(rows.len());
        }
        let number = |&row: &u32| if row == MISSING { f64::NAN } else { self.number(row as usize) };
        let taken = Column::numbers(Vec::from_iter(rows.iter().map(number)));
        let Kind::Integers(_) = self.kind else { return taken.of_kind(self.kind.clone()) };
        let long = |(place, &row): (usize, &u32)| Some((place, self.long(row as usize)?));
        taken.with_long(rows.iter().enumerate().filter_map(long).collect())
    }

    /// The rows of all `parts`, which must hold one type of cell, one after another.
    pub(crate) fn concat(parts: &[Self]) -> Self {
        let rows = parts.iter().map(Self::rows).sum();
        let Some(first) = parts.iter().find(|part| part.holds().is_some()) else {
            return Self::blank(rows);
        };
        if first.levels().is_some() {
            let (mut levels, mut codes) = (Levels::default(), Vec::with_capacity(rows));
            for part in parts {
                let (own, end) = (part.levels().unwrap_or_default(), codes.len() + part.rows());
                let new = Vec::from_iter(own.iter().map(|level| levels.code(level)));
                codes.extend(recoded(part.codes().unwrap_or_default(), &new));
                codes.resize(end, MISSING);
            }
            return Self::of_codes(levels.into_vec(), codes);
        }
        let (mut values, mut long) = (Vec::with_capacity(rows), Long::new());
        for part in parts {
            if let Kind::Integers(own) = &part.kind {
                long.extend(own.iter().map(|&(row, exact)| (values.len() + row, exact)));
            }
            part.copy_to(&mut values);
        }
        Self::numbers(values).of_kind(first.kind.clone()).with_long(long)
    }

    /// The numbers of these columns, row by row. If they are all of one sample, it is borrowed.
    pub(crate) fn stack<'s>(columns: &[&'s Self]) -> Sample<'s> {
        /// The rows that are filled together, so that each column is read in runs.
        const BAND: usize = 64;
        let width = columns.len();
        if let Some(Storage::Numbers(first, _)) = columns.first().map(|first| &first.storage) {
            let in_place = |(k, other): (usize, &&Self)| matches!(&other.storage, Storage::Numbers(shared, place) if Arc::ptr_eq(shared, first) && *place == k);
            if first.cells.columns() == width && columns.iter().enumerate().all(in_place) {
                return (&first.cells).into();
            }
        }
        let mut cells = vec![0.0; columns.first().map_or(0, |first| first.rows()) * width];
        cells.par_chunks_mut(BAND * width.max(1)).enumerate().for_each(|(band, cells)| {
            for (k, column) in columns.iter().enumerate() {
                let rows = cells.chunks_exact_mut(width).zip(band * BAND..);
                rows.for_each(|(cells, row)| cells[k] = column.number(row));
            }
        });
        Sample::from_vec(cells, width).expect("the rows are whole")
    }

    /// The same cells as categories, for numbers that are codes.
    pub fn to_categories(&self) -> Self {
        if self.levels().is_some() {
            return self.clone();
        }
        // Each distinct value is spelt once.
        let (mut levels, mut known) = (Levels::default(), foldhash::HashMap::default());
        let code = |row: usize| {
            let spell = || self.text(row).map_or(MISSING, |text| levels.code(&text));
            *known.entry((self.number(row).to_bits(), self.long(row))).or_insert_with(spell)
        };
        let codes = (0..self.rows()).map(code).collect();
        Self::of_codes(levels.into_vec(), codes)
    }

    /// The number of cells.
    pub fn rows(&self) -> usize {
        match &self.storage {
            Storage::Numbers(shared, _) => shared.cells.rows(),
            Storage::Codes(codes) => codes.len(),
            Storage::Blank(rows) => *rows,
        }
    }

    /// The levels, if it holds categories.
    pub fn levels(&self) -> Option<&[String]> {
        if let Kind::Categories(levels) = &self.kind { Some(levels) } else { None }
    }

    pub(crate) fn codes(&self) -> Option<&[u32]> {
        if let Storage::Codes(codes) = &self.storage { Some(codes) } else { None }
    }

    /// Whether it holds times.
    pub fn holds_times(&self) -> bool {
        matches!(self.kind, Kind::Times)
    }

    /// A cell's number, seconds or position among the levels, or NaN if it is missing.
    ///
    /// # Panics
    /// If the row is out of range.
    #[inline]
    pub fn number(&self, row: usize) -> f64 {
        match &self.storage {
            Storage::Numbers(shared, place) => shared.cells.get(row, *place),
            Storage::Codes(codes) => widen(codes[row]),
            Storage::Blank(rows) => {
                assert!(row < *rows, "row {row} of {rows}");
                f64::NAN
            }
        }
    }

    /// A cell's exact value, if it is a whole number that a double may round.
    pub(crate) fn long(&self, row: usize) -> Option<i128> {
        let Kind::Integers(long) = &self.kind else { return None };
        long.binary_search_by_key(&row, |&(row, _)| row).ok().map(|place| long[place].1)
    }

    /// A cell as text, unless it is missing. A fraction that fits single precision is written as
    /// briefly as that allows.
    ///
    /// # Panics
    /// If the row is out of range.
    pub fn text(&self, row: usize) -> Option<String> {
        let value = self.number(row);
        (!value.is_nan()).then(|| match &self.kind {
            Kind::Categories(levels) => levels[value as usize].clone(),
            Kind::Times => Format::Time.write(value),
            Kind::Truths => (value == 1.0).to_string(),
            _ if let Some(exact) = self.long(row) => exact.to_string(),
            _ if value.fract() != 0.0 && f64::from(value as f32) == value => {
                (value as f32).to_string()
            }
            _ => (value + 0.0).to_string(),
        })
    }

    /// The first row that is missing, or whose number is infinite or too large to test.
    pub fn first_gap(&self) -> Option<usize> {
        // One sweep of a whole array is far quicker than a walk down each column.
        if let Storage::Numbers(shared, _) = &self.storage
            && *shared.is_complete.get_or_init(|| shared.cells.check_values("").is_ok())
        {
            return None;
        }
        self.values().position(|value| value.is_nan() || value.abs() > LARGEST_VALUE)
    }

    /// Whether the numbers are stored in single precision.
    pub(crate) fn is_single(&self) -> bool {
        matches!(&self.storage, Storage::Numbers(shared, _) if shared.cells.is_single())
    }

    /// Appends each cell's [number](Self::number) to `out`.
    pub fn copy_to(&self, out: &mut Vec<f64>) {
        self.copy_rows(0..self.rows(), out);
    }

    /// Appends the [number](Self::number) of each of these `rows` to `out`.
    ///
    /// # Panics
    /// If a row is out of range.
    pub fn copy_rows(&self, rows: std::ops::Range<usize>, out: &mut Vec<f64>) {
        match &self.storage {
            Storage::Numbers(shared, place) => shared.cells.copy_cells(*place, rows, out),
            Storage::Codes(codes) => out.extend(codes[rows].iter().copied().map(widen)),
            Storage::Blank(_) => out.extend(rows.map(|row| self.number(row))),
        }
    }

    pub(crate) fn values(&self) -> impl Iterator<Item = f64> + Clone {
        (0..self.rows()).map(|row| self.number(row))
    }

    /// The values that are not missing.
    pub(crate) fn present(&self) -> impl Iterator<Item = f64> + Clone {
        let rows = if let Storage::Blank(_) = self.storage { 0 } else { self.rows() };
        self.values().take(rows).filter(|value| !value.is_nan())
    }

    /// What it holds, in a word, unless every cell is missing. Cells of one word can be compared.
    pub(crate) fn holds(&self) -> Option<&'static str> {
        self.present().next().map(|_| match self.kind {
            Kind::Times => "times",
            Kind::Categories(_) => "categories",
            _ => "numbers",
        })
    }
}

#[inline]
fn widen(code: u32) -> f64 {
    if code == MISSING { f64::NAN } else { code.into() }
}
