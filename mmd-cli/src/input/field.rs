//! One column of a file, and the reading of it from the text of its cells.

use foldhash::HashMap;
use mmd_core::kernels::LARGEST_VALUE;
use mmd_drift::Column;
use unicode_normalization::UnicodeNormalization;

use super::cell::{Cell, Mark, parse_time};

/// A cell that some method cannot test.
#[derive(Clone, Default)]
pub struct Flaw {
    pub row: usize,
    pub problem: String,
}

impl Flaw {
    pub fn new(row: usize, problem: String) -> Self {
        Self { row, problem }
    }

    /// If the number cannot be tested.
    pub fn of_number(row: usize, value: f64) -> Option<Self> {
        let problem = || {
            format!(
                "{value:e} cannot be tested: values must be finite and within ±{LARGEST_VALUE:e}"
            )
        };
        (value.is_nan() || value.abs() > LARGEST_VALUE).then(|| Self::new(row, problem()))
    }
}

pub struct Field {
    /// Until it is made categories, the numbers, with NaN for any word.
    pub cells: Column<'static>,
    /// The words, until then.
    pub words: Option<Box<Words>>,
    /// Whether its numbers were all written as true and false.
    pub is_truth: bool,
    /// The first missing cell, which in a response marks an unlabelled row, and the first word.
    pub missing: Option<Flaw>,
    pub word: Option<Flaw>,
    /// The first cell that no method can test.
    pub fault: Option<Flaw>,
    /// What was assumed, as a predicate.
    pub remark: Option<&'static str>,
}

#[derive(Clone, Default)]
pub struct Words {
    pub levels: Vec<String>,
    /// For each row up to the last word.
    pub codes: Vec<Option<u32>>,
}

impl Field {
    pub fn new(cells: Column<'static>) -> Self {
        Self {
            cells,
            words: None,
            is_truth: false,
            missing: None,
            word: None,
            fault: None,
            remark: None,
        }
    }

    /// Adds the first number that cannot be tested, and the first missing cell, which `missing` describes.
    pub fn with_flaws(mut self, missing: impl Fn(usize) -> Option<Flaw>) -> Self {
        let is_word = |row: usize| {
            self.words
                .as_ref()
                .is_some_and(|words| words.codes.get(row).is_some_and(Option::is_some))
        };
        let rows = self.cells.first_gap().unwrap_or(self.cells.rows())..self.cells.rows();
        let cells = rows.map(|row| (row, self.cells.number(row)));
        let null = cells.clone().find(|&(row, value)| value.is_nan() && !is_word(row));
        let infinite = cells
            .filter(|(_, value)| !value.is_nan())
            .find_map(|(row, value)| Flaw::of_number(row, value));
        self.missing = null.and_then(|(row, _)| missing(row));
        self.fault = self.fault.or(infinite);
        self
    }

    pub fn numbers(&self) -> impl Iterator<Item = f64> {
        (0..self.cells.rows()).map(|row| self.cells.number(row)).filter(|value| !value.is_nan())
    }

    /// The first cell that is neither a number nor missing.
    pub fn not_a_number(&self) -> Option<&Flaw> {
        self.word.as_ref().or(self.fault.as_ref())
    }

    /// Replaces each word by the number that it stands for.
    pub fn make_numbers(&mut self, number: impl Fn(&str) -> f64) {
        let Some(words) = self.words.take() else { return };
        let numbers = Vec::from_iter(words.levels.iter().map(|level| number(level)));
        let cell = |row: usize| {
            words
                .codes
                .get(row)
                .copied()
                .flatten()
                .map_or(self.cells.number(row), |code| numbers[code as usize])
        };
        self.cells = Column::numbers(Vec::from_iter((0..self.cells.rows()).map(cell)));
        self.word = None;
    }

    /// A number becomes the level of its shortest spelling, so that 1 and 1.0 are the same.
    pub fn make_categories(&mut self) {
        let Words { mut levels, mut codes } = *self.words.take().unwrap_or_default();
        if self.numbers().next().is_none() {
            codes.resize(self.cells.rows(), None);
            self.cells = Column::coded(levels, codes).expect("every code has a level");
            return;
        }
        if self.numbers().any(|value| value.abs() > 2_f64.powi(53)) {
            self.remark = Some(
                "has codes of over 15 digits, so codes that differ only in their last digits count as one",
            );
        }
        let numbers = self.cells.to_categories();
        let first = levels.len() as u32;
        let spelt =
            |level: &String| if self.is_truth { (level == "1").to_string() } else { level.clone() };
        levels.extend(numbers.levels().unwrap_or_default().iter().map(spelt));
        codes.resize(numbers.rows(), None);
        for (row, code) in
            codes.iter_mut().enumerate().filter(|(row, _)| !numbers.number(*row).is_nan())
        {
            *code = Some(first + numbers.number(row) as u32);
            self.fault = None;
            self.word.get_or_insert_with(|| Flaw::new(row, "the column holds categories".into()));
        }
        self.cells = Column::coded(levels, codes).expect("every code has a level");
    }
}

/// Whether numbers show that points mark decimals, and that commas do.
#[derive(Clone, Copy, Default)]
pub struct Decimals {
    pub points: bool,
    pub commas: bool,
}

/// What has been seen in a column of text cells.
#[derive(Clone, Default)]
pub struct Reader {
    /// The number of missing cells.
    pub blanks: usize,
    missing: Option<Flaw>,
    word: Option<Flaw>,
    fault: Option<Flaw>,
    words: Words,
    known: HashMap<String, u32>,
    /// For each [`Mark`], the row and text of the first number written with it.
    first: [Option<(usize, String)>; Mark::COUNT],
    /// The rows of numbers such as 1.234, and of those such as 1,234.
    doubtful: [Vec<u32>; 2],
    /// Whether a whole number of four digits or more has no separator.
    ungrouped: bool,
}

impl Reader {
    /// The number in the cell, or NaN.
    pub fn read(&mut self, text: &str, row: usize) -> f64 {
        let known = if self.known.is_empty() { None } else { self.known.get(text).copied() };
        let cell = if known.is_some() { Cell::Text } else { Cell::parse(text) };
        match cell {
            Cell::Number(value, mark) => {
                self.first[mark as usize].get_or_insert_with(|| (row, text.into()));
                match mark {
                    Mark::PointOrGroup => self.doubtful[0].push(row as u32),
                    Mark::CommaOrGroup => self.doubtful[1].push(row as u32),
                    _ => self.ungrouped |= mark == Mark::Whole && value.abs() >= 1000.0,
                }
                if value.abs() > LARGEST_VALUE && self.fault.is_none() {
                    self.fault = Flaw::of_number(row, value);
                }
                return value;
            }
            Cell::Missing => {
                self.blanks += 1;
                self.missing.get_or_insert_with(|| {
                    Flaw::new(row, format!("the value is missing ({text:?})"))
                });
            }
            Cell::Text => {
                let start = || text.chars().take(60).collect::<String>();
                self.word.get_or_insert_with(|| {
                    Flaw::new(row, format!("{:?} is not a number", start()))
                });
                let code = known.unwrap_or_else(|| {
                    self.words.levels.push(if text.is_ascii() {
                        text.into()
                    } else {
                        text.nfc().collect()
                    });
                    *self.known.entry(text.into()).or_insert(self.words.levels.len() as u32 - 1)
                });
                self.words.codes.resize(row, None);
                self.words.codes.push(Some(code));
            }
        }
        f64::NAN
    }

    fn uses(&self, mark: Mark) -> bool {
        self.first[mark as usize].is_some()
    }

    /// A column of words says nothing of how its file writes numbers.
    pub fn decimals(&self) -> Decimals {
        let uses = |mark| self.word.is_none() && self.uses(mark);
        Decimals { points: uses(Mark::Point), commas: uses(Mark::Comma) }
    }

    /// `cells` holds what [`Reader::read`] returned, and `file` what all columns of the file show. With no
    /// other sign, 1.234 is a fraction unless `points_may_group`.
    pub fn finish(
        mut self,
        cells: Column<'static>,
        file: Decimals,
        points_may_group: bool,
    ) -> Field {
        let mut field = Field::new(cells);
        self.settle_separators(&mut field, file, points_may_group);
        let marks = self.first.iter().flatten().count();
        field.is_truth = marks == 1 && self.uses(Mark::Truth);
        let times =
            self.words.levels.iter().map(|level| parse_time(level)).collect::<Option<Vec<f64>>>();
        match times {
            _ if self.word.is_none() => {}
            Some(times) if marks == 0 => {
                self.words.codes.resize(field.cells.rows(), None);
                let cells = self
                    .words
                    .codes
                    .iter()
                    .map(|code| code.map_or(f64::NAN, |code| times[code as usize]));
                field.cells = Column::times(Vec::from_iter(cells));
            }
            _ => (field.words, field.word) = (Some(Box::new(self.words)), self.word),
        }
        Field { missing: self.missing, fault: self.fault.or(field.fault), ..field }
    }

    /// Reads 1,234 and 1.234 as the column's other numbers suggest, or else as the file's do.
    fn settle_separators(&self, field: &mut Field, file: Decimals, points_may_group: bool) {
        let flaw = |mark: Mark, problem: &dyn Fn(&str) -> String| {
            self.first[mark as usize].as_ref().map(|(row, text)| Flaw::new(*row, problem(text)))
        };
        let own = Decimals { points: self.uses(Mark::Point), commas: self.uses(Mark::Comma) };
        if own.points && own.commas {
            field.fault = flaw(Mark::Comma, &|text| {
                format!(
                    "{text:?} has a comma, but other numbers in the column have a decimal point"
                )
            });
            return;
        }
        let Decimals { points, commas } = if own.points || own.commas { own } else { file };
        let are_fractions = [!commas && (points || !points_may_group), commas && !points];
        let are_thousands =
            [commas && !points, points && !commas].map(|shown| shown && !self.ungrouped);
        for (k, mark) in [Mark::PointOrGroup, Mark::CommaOrGroup].into_iter().enumerate() {
            if self.doubtful[k].is_empty() || are_fractions[k] {
                continue;
            } else if are_thousands[k] {
                let mut values =
                    Vec::from_iter((0..field.cells.rows()).map(|row| field.cells.number(row)));
                self.doubtful[k].iter().for_each(|&row| {
                    values[row as usize] = (1000.0 * values[row as usize]).round()
                });
                field.cells = Column::numbers(values);
                field.remark = Some(
                    [
                        "has numbers such as 1.234, which were read as thousands",
                        "has numbers such as 1,234, which were read as thousands",
                    ][k],
                );
            } else {
                let advice = "save the file with commas between cells, decimal points and no thousands separators";
                field.fault = flaw(mark, &|text| {
                    format!("the separator in {text:?} could mark decimals or thousands; {advice}")
                });
            }
        }
    }
}
