//! Reads one column from the text of its cells.

use super::number::{Cell, Mark};
use crate::column::{Column, EXACT_BELOW, Kind, Long};
use crate::levels::{Levels, MISSING};

/// The mark before the fraction of a number. The other one may mark thousands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "schema", derive(serde::Serialize, serde::Deserialize))]
pub enum Decimal {
    /// As in 1,234.5.
    Point,
    /// As in 1.234,5.
    Comma,
}

/// What is known of a file's decimal mark.
#[derive(Clone, Copy, Default)]
pub struct Decimals {
    /// The mark that the caller named, which settles it.
    pub given: Option<Decimal>,
    /// Whether some number shows that points mark decimals, and whether one shows that commas do.
    pub points: bool,
    pub commas: bool,
    /// Whether 1.234 is in doubt without such a sign. Otherwise it is a fraction.
    pub points_may_group: bool,
}

/// What a column of text turned out to hold.
pub struct Read {
    /// These have NaN for any word.
    pub numbers: Column<'static>,
    /// These are missing for any number.
    pub words: Option<Column<'static>>,
    /// The row of a number whose decimal mark is in doubt, and the doubt.
    pub doubt: Option<(usize, String)>,
    /// What was assumed, as a predicate.
    pub remark: Option<&'static str>,
}

/// What has been seen so far in a column of text cells.
#[derive(Clone, Default)]
pub struct Reader {
    /// The number of missing cells.
    pub blanks: usize,
    /// There is a value for each row up to the last number, and a code for each up to the last word.
    values: Vec<f64>,
    codes: Vec<u32>,
    long: Long,
    levels: Levels,
    /// For each [`Mark`], the row and text of the first number written with it.
    first: [Option<(usize, String)>; Mark::COUNT],
    /// The rows of numbers such as 1.234, and of those such as 1,234.
    doubtful: [Vec<u32>; 2],
    /// Whether a whole number of four digits or more has no separator.
    ungrouped: bool,
}

impl Reader {
    /// Reads the cells of the rows from `first` on. Most are plain numbers or words that came before, and
    /// are taken as their bytes stand. For any other, `text` gives the trimmed cell at that place.
    #[inline]
    pub fn read_all<'t>(
        &mut self,
        cells: impl Iterator<Item = &'t [u8]>,
        first: usize,
        text: impl Fn(usize) -> &'t str,
    ) {
        for (row, bytes) in (first..).zip(cells) {
            if let Some(value) = self.plain_number(bytes) {
                put(&mut self.values, row, value, f64::NAN);
            } else if let Some(code) = self.levels.find(bytes) {
                put(&mut self.codes, row, code, MISSING);
            } else {
                self.read(text(row - first), row);
            }
        }
    }

    /// The number in the cell, if it is written in a way that the column has already shown.
    #[inline(always)]
    fn plain_number(&self, bytes: &[u8]) -> Option<f64> {
        // Half of a column may be negative, so a branch on the sign would often be mispredicted.
        let is_negative = *bytes.first()? == b'-';
        let digits = &bytes[usize::from(is_negative)..];
        let size: f64 = if !digits.first()?.is_ascii_digit() {
            return None;
        } else if self.uses(Mark::Point) {
            fast_float2::parse(digits).ok()?
        } else if self.uses(Mark::Whole) && digits.len() <= 15 {
            let add = |sum: i64, digit: &u8| {
                digit.is_ascii_digit().then(|| 10 * sum + i64::from(digit - b'0'))
            };
            digits.iter().try_fold(0, add)? as f64
        } else {
            return None;
        };
        let value = f64::from_bits(size.to_bits() | u64::from(is_negative) << 63);
        // The first long whole number shows that the column does not mark its thousands.
        let is_news = !self.ungrouped && value.abs() >= 1000.0 && value == value as i64 as f64;
        (value.abs() < EXACT_BELOW && !is_news).then_some(value)
    }

    /// Makes room for so many rows, in whichever list is in use.
    pub fn reserve(&mut self, rows: usize) {
        if self.values.len() > self.codes.len() {
            self.values.reserve_exact(rows.saturating_sub(self.values.len()));
        } else if !self.codes.is_empty() {
            self.codes.reserve_exact(rows.saturating_sub(self.codes.len()));
        }
    }

    /// `text` must be trimmed, and rows must come in order.
    pub fn read(&mut self, text: &str, row: usize) {
        let known = self.levels.find(text.as_bytes());
        match if known.is_some() { Cell::Text } else { Cell::parse(text) } {
            Cell::Number(value, mark) => {
                self.first[mark as usize].get_or_insert_with(|| (row, text.into()));
                match mark {
                    Mark::PointOrGroup => self.doubtful[0].push(row as u32),
                    Mark::CommaOrGroup => self.doubtful[1].push(row as u32),
                    _ => self.ungrouped |= mark == Mark::Whole && value.abs() >= 1000.0,
                }
                if value.abs() >= EXACT_BELOW {
                    self.long.extend(text.parse().ok().map(|exact| (row, exact)));
                }
                put(&mut self.values, row, value, f64::NAN);
            }
            Cell::Missing => self.blanks += 1,
            Cell::Text => {
                put(&mut self.codes, row, known.unwrap_or_else(|| self.levels.add(text)), MISSING);
            }
        }
    }

    fn uses(&self, mark: Mark) -> bool {
        self.first[mark as usize].is_some()
    }

    /// Adds what this column shows of its file's decimal mark. A column of words shows nothing.
    pub fn add_signs(&self, file: &mut Decimals) {
        file.points |= self.levels.is_empty() && self.uses(Mark::Point);
        file.commas |= self.levels.is_empty() && self.uses(Mark::Comma);
    }

    /// Whether it has a number such as 1,234, and none that shows how to read it.
    pub fn needs_signs(&self) -> bool {
        self.doubtful.iter().any(|rows| !rows.is_empty())
            && !(self.uses(Mark::Point) || self.uses(Mark::Comma))
    }

    pub fn finish(mut self, rows: usize, file: Decimals) -> Read {
        let (remark, doubt) = match self.settle_separators(file) {
            Ok(remark) => (remark, None),
            Err(doubt) => (None, Some(doubt)),
        };
        let are_truths = self.first.iter().flatten().count() == 1 && self.uses(Mark::Truth);
        let numbers = if self.values.is_empty() {
            Column::blank(rows)
        } else {
            self.values.resize(rows, f64::NAN);
            let kind = if are_truths { Kind::Truths } else { Kind::Numbers };
            Column::numbers(self.values).of_kind(kind).with_long(self.long)
        };
        let words = (!self.levels.is_empty()).then(|| {
            self.codes.resize(rows, MISSING);
            Column::of_codes(self.levels.into_vec(), self.codes)
        });
        Read { numbers, words, doubt, remark }
    }

    /// Reads 1,234 and 1.234 as the column's other numbers suggest, or else as the file's do.
    fn settle_separators(
        &mut self,
        file: Decimals,
    ) -> Result<Option<&'static str>, (usize, String)> {
        let own = (self.uses(Mark::Point), self.uses(Mark::Comma));
        let (points, commas) = match file.given {
            Some(given) => (given == Decimal::Point, given == Decimal::Comma),
            None if own.0 || own.1 => own,
            None => (file.points, file.commas),
        };
        for (mark, is_against, problem) in [
            (
                Mark::Comma,
                own.0,
                "has a comma, but other numbers in the column have a decimal point",
            ),
            (Mark::Comma, !commas, "has a decimal comma, but the point was given as the mark"),
            (Mark::Point, !points, "has a decimal point, but the comma was given as the mark"),
        ] {
            if let Some((row, text)) = self.first[mark as usize].as_ref().filter(|_| is_against) {
                return Err((*row, format!("{text:?} {problem}")));
            }
        }
        let are_fractions = [!commas && (points || !file.points_may_group), commas && !points];
        let are_thousands = [commas && !points, points && !commas]
            .map(|shown| shown && (!self.ungrouped || file.given.is_some()));
        let mut remark = None;
        for (k, mark) in [Mark::PointOrGroup, Mark::CommaOrGroup].into_iter().enumerate() {
            let Some((row, text)) =
                self.first[mark as usize].as_ref().filter(|_| !are_fractions[k])
            else {
                continue;
            };
            if !are_thousands[k] {
                let doubt = format!("the separator in {text:?} could mark decimals or thousands");
                return Err((*row, doubt));
            }
            for &row in &self.doubtful[k] {
                self.values[row as usize] = (1000.0 * self.values[row as usize]).round();
            }
            remark = Some(match k {
                0 => "has numbers such as 1.234, which were read as thousands",
                _ => "has numbers such as 1,234, which were read as thousands",
            });
        }
        Ok(remark)
    }
}

/// Sets the entry of a `row` past the end, and fills any before it with `gap`.
#[inline]
fn put<T: Copy>(entries: &mut Vec<T>, row: usize, entry: T, gap: T) {
    if entries.len() < row {
        entries.resize(row, gap);
    }
    entries.push(entry);
}
