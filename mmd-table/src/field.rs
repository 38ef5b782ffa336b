//! One column as its source gave it, before it is compared with the other table's.

use mmd_core::kernels::{LARGEST_VALUE, Sample};

use crate::cells::{Decimal, Decimals, Missing, Read, Reader};
use crate::column::{Column, Kind};
use crate::error::{Error, Result};
use crate::levels::MISSING;
use crate::names::places;
use crate::roles::RowLabel;

/// A cell that cannot be tested. It is an error only if its column is tested.
#[derive(Clone, Debug)]
pub(crate) struct Flaw {
    pub row: usize,
    pub problem: String,
    pub cause: Cause,
}

/// What is wrong with a cell, which decides the advice that its error gives.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Cause {
    Value,
    Type,
    DecimalMark,
    /// This word stands among numbers.
    Word(String),
    /// The cell is missing, infinite or a category, which the default test would take.
    Gap,
}

impl Flaw {
    pub fn new(row: usize, cause: Cause, problem: impl Into<String>) -> Self {
        Self { row, cause, problem: problem.into() }
    }

    pub fn of_number(row: usize, value: f64, cause: Cause) -> Self {
        let range = format!("values must be finite and within ±{LARGEST_VALUE:e}");
        Self::new(row, cause, format!("{value:e} cannot be tested: {range}"))
    }
}

/// One column as its source gave it, for a program that builds a [`Source`](crate::Source) from a
/// table of another library. A [`Column`] converts into one whose type is believed.
#[derive(Clone, Debug)]
pub struct Field<'a> {
    /// The cells that are not words.
    pub(crate) values: Column<'a>,
    /// The cells that are, as categories.
    pub(crate) words: Option<Column<'a>>,
    /// Whether the source has types, so that a word is text even if it looks like a number.
    pub(crate) is_typed: bool,
    /// Whether the source says that the cells are categories.
    pub(crate) is_categorical: bool,
    /// Whether the words are UUIDs that were stored as bytes, and so have no letter case.
    pub(crate) holds_uuids: bool,
    /// The decimal mark that the caller gave, for strings that have to be interpreted.
    pub(crate) decimal: Option<Decimal>,
    /// What the source says that the column is, if it is no measurement.
    pub(crate) label: Option<RowLabel>,
    pub(crate) flaw: Option<Box<Flaw>>,
    /// What was assumed, as a predicate.
    pub(crate) remark: Option<&'static str>,
}

impl<'a> From<Column<'a>> for Field<'a> {
    fn from(cells: Column<'a>) -> Self {
        let is_categorical = cells.levels().is_some();
        let (values, words) =
            if is_categorical { (Column::blank(cells.rows()), Some(cells)) } else { (cells, None) };
        let (label, flaw, remark) = (None, None, None);
        Self {
            values,
            words,
            is_typed: true,
            is_categorical,
            holds_uuids: false,
            decimal: None,
            label,
            flaw,
            remark,
        }
    }
}

impl From<Read> for Field<'_> {
    fn from(Read { numbers, words, doubt, remark }: Read) -> Self {
        let flaw = doubt.map(|(row, doubt)| Flaw::new(row, Cause::DecimalMark, doubt).into());
        Self { words, is_typed: false, flaw, remark, ..numbers.into() }
    }
}

impl<'a> Field<'a> {
    /// Cells of a string type, which are text even if they look like numbers.
    pub fn strings(cells: impl IntoIterator<Item = Option<impl AsRef<str>>>) -> Self {
        Self::of_strings(Column::categories(cells))
    }

    pub(crate) fn of_strings(words: Column<'a>) -> Self {
        Self { is_categorical: false, ..words.into() }
    }

    /// Cells of no one type, each spelt out as in a CSV file with decimal points.
    pub fn spelt(cells: impl IntoIterator<Item = Option<impl AsRef<str>>>) -> Self {
        Self::read(cells, None)
    }

    fn read(
        cells: impl IntoIterator<Item = Option<impl AsRef<str>>>,
        given: Option<Decimal>,
    ) -> Self {
        let (mut reader, mut rows) = (Reader::default(), 0);
        for cell in cells {
            reader.read(cell.as_ref().map_or("", |text| text.as_ref().trim()), rows);
            rows += 1;
        }
        reader.finish(rows, Decimals { given, ..Decimals::default() }).into()
    }

    /// A column that is an error if it is tested, for the reason given as a clause.
    pub fn unreadable(rows: usize, problem: impl Into<String>) -> Self {
        Self::flawed(rows, Flaw::new(0, Cause::Type, problem))
    }

    pub(crate) fn flawed(rows: usize, flaw: Flaw) -> Self {
        Self { flaw: Some(flaw.into()), ..Column::blank(rows).into() }
    }

    /// A column that was not read, since [`Reading::wants`](crate::Reading::wants) said so.
    pub fn unread(rows: usize) -> Self {
        Self::unreadable(rows, "it was not read, since the other sample has no names to choose by")
    }

    /// A column for each place of lists that all have this `shape`, with its name, such as `a[0]`.
    /// Each row of `lists` is one of them, flattened.
    pub fn lists(name: &str, shape: &[usize], lists: Sample<'a>) -> Vec<(String, Self)> {
        let fields = Column::each_of(lists).into_iter().map(Self::from);
        places(name, shape).into_iter().zip(fields).collect()
    }

    /// Says that the cells are categories, whatever their type.
    pub fn categorical(self) -> Self {
        Self { is_categorical: true, ..self }
    }

    /// The cells at these positions, as when a dictionary is looked up. `None` is a missing cell.
    pub fn at(&self, codes: impl IntoIterator<Item = Option<u32>>) -> Result<Field<'static>> {
        let levels = self.rows();
        let check = |code: Option<u32>| match code {
            Some(code) if code as usize >= levels => Err(Error::Code { code, levels }),
            code => Ok(code.unwrap_or(MISSING)),
        };
        Ok(self.take(&codes.into_iter().map(check).collect::<Result<Vec<_>>>()?))
    }

    pub(crate) fn take(&self, rows: &[u32]) -> Field<'static> {
        let moved = |flaw: &Flaw| {
            let row = rows.iter().position(|&row| row as usize == flaw.row);
            Box::new(Flaw { row: row.unwrap_or(0), ..flaw.clone() })
        };
        Field {
            values: self.values.take(rows),
            words: self.words.as_ref().map(|words| words.take(rows)),
            flaw: self.flaw.as_deref().map(moved),
            ..*self
        }
    }

    pub(crate) fn rows(&self) -> usize {
        self.values.rows()
    }

    /// The distinct words.
    pub(crate) fn levels(&self) -> &[String] {
        self.words.as_ref().and_then(Column::levels).unwrap_or_default()
    }

    /// For each row, the position of its word among the levels. It is empty if there are no words.
    pub(crate) fn codes(&self) -> &[u32] {
        self.words.as_ref().and_then(Column::codes).unwrap_or_default()
    }

    /// A cell as text, unless it is missing.
    pub(crate) fn text(&self, row: usize) -> Option<String> {
        self.words.as_ref().and_then(|words| words.text(row)).or_else(|| self.values.text(row))
    }

    pub(crate) fn has_values(&self) -> bool {
        self.values.holds().is_some()
    }

    /// The first row whose word follows the `rule`, with that word.
    pub(crate) fn first_word(&self, rule: impl Fn(&str) -> bool) -> Option<(usize, &str)> {
        let follows = Vec::from_iter(self.levels().iter().map(|level| rule(level)));
        let codes = follows.contains(&true).then_some(self.codes())?;
        let row = codes.iter().position(|&code| follows.get(code as usize) == Some(&true))?;
        Some((row, &self.levels()[codes[row] as usize]))
    }

    /// Makes each cell that is one of the `marks` missing.
    pub(crate) fn mark_missing(&mut self, marks: &Missing) {
        let kept = |cells: &Column, is_marked: &dyn Fn(f64) -> bool| {
            let rows =
                cells.values().zip(0..).map(|(v, row)| if is_marked(v) { MISSING } else { row });
            cells.values().any(is_marked).then(|| cells.take(&Vec::from_iter(rows)))
        };
        let numbers = marks.numbers(self.values.is_single());
        if !matches!(self.values.kind, Kind::Truths)
            && let Some(values) = kept(&self.values, &|value| numbers.contains(&value))
        {
            self.values = values;
        }
        let marked = Vec::from_iter(self.levels().iter().map(|level| marks.has_text(level)));
        let is_marked = |code: f64| !code.is_nan() && marked[code as usize];
        if let Some(words) = self.words.as_ref().and_then(|words| kept(words, &is_marked)) {
            self.words = Some(words);
        }
    }

    /// Reads the words of a typed source as if they stood in a CSV file.
    pub(crate) fn interpret(&mut self) {
        if self.is_typed && !self.levels().is_empty() {
            let read = Field::read(self.levels().iter().map(Some), self.decimal).take(self.codes());
            (self.values, self.words, self.remark) = (read.values, read.words, read.remark);
            self.flaw = self.flaw.take().or(read.flaw);
        }
    }

    /// Replaces each word by the number of its level, and gives all cells this `kind`.
    pub(crate) fn replace_words(&mut self, numbers: &[f64], kind: Kind) {
        let cell = |(row, &code): (usize, &u32)| {
            numbers.get(code as usize).copied().unwrap_or_else(|| self.values.number(row))
        };
        let cells = Vec::from_iter(self.codes().iter().enumerate().map(cell));
        (self.values, self.words) = (Column::numbers(cells).of_kind(kind), None);
    }

    /// Makes every cell a word. A number takes its shortest spelling, so that 1 and 1.0 are one level.
    pub(crate) fn make_words(&mut self) {
        if !self.has_values() {
            return;
        }
        let (rows, spelt) = (self.rows(), self.values.to_categories());
        self.words = Some(match self.words.take() {
            None => spelt,
            Some(words) => {
                let place = |row| (row + if words.number(row).is_nan() { rows } else { 0 }) as u32;
                let places = Vec::from_iter((0..rows).map(place));
                Column::concat(&[words, spelt]).take(&places)
            }
        });
        self.values = Column::blank(rows);
        self.flaw.take_if(|flaw| flaw.cause == Cause::DecimalMark);
    }
}
