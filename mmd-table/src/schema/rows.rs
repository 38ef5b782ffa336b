//! Rows that fit a schema, stored so that more can be added at one end and dropped at the other.

use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::column::Column;

/// Rows that fit a [`Schema`](super::Schema).
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Rows {
    count: usize,
    /// The numbers and the words in one row.
    widths: [usize; 2],
    /// Row after row, with NaN for a missing cell.
    numbers: Vec<f64>,
    words: Vec<Option<Arc<str>>>,
}

impl Rows {
    /// So many rows in which every cell is missing.
    pub(super) fn blank(count: usize, widths: [usize; 2]) -> Self {
        Self {
            count,
            widths,
            numbers: vec![f64::NAN; count * widths[0]],
            words: vec![None; count * widths[1]],
        }
    }

    /// The number of rows.
    pub fn count(&self) -> usize {
        self.count
    }

    /// Whether every row has so many numbers and words.
    pub(super) fn are_whole(&self, widths: [usize; 2]) -> bool {
        let lengths = widths.map(|width| width.checked_mul(self.count));
        self.widths == widths && lengths == [self.numbers.len(), self.words.len()].map(Some)
    }

    /// Adds rows of the same schema at the end.
    pub fn extend(&mut self, more: &Self, rows: Range<usize>) {
        let [numbers, words] = more.widths.map(|width| rows.start * width..rows.end * width);
        self.numbers.extend(&more.numbers[numbers]);
        self.words.extend_from_slice(&more.words[words]);
        self.count += rows.len();
    }

    /// Drops so many of the first rows.
    pub fn drop_first(&mut self, count: usize) {
        self.numbers.drain(..count * self.widths[0]);
        self.words.drain(..count * self.widths[1]);
        self.count -= count;
    }

    /// A copy of these rows.
    pub fn take(&self, rows: impl IntoIterator<Item = usize>) -> Self {
        let mut taken = Self::blank(0, self.widths);
        rows.into_iter().for_each(|row| taken.extend(self, row..row + 1));
        taken
    }

    pub(super) fn numbers(&self, row: usize) -> &[f64] {
        &self.numbers[row * self.widths[0]..][..self.widths[0]]
    }

    pub(super) fn word(&self, row: usize, slot: usize) -> Option<&str> {
        self.words[row * self.widths[1] + slot].as_deref()
    }

    /// Writes a column of numbers to its `slot`, from the row `first` on.
    pub(super) fn set_numbers(&mut self, slot: usize, first: usize, cells: &Column) {
        let places =
            self.numbers[first * self.widths[0]..].iter_mut().skip(slot).step_by(self.widths[0]);
        places.zip(cells.values()).for_each(|(place, value)| *place = value);
    }

    /// The same for a column of categories, whose levels are stored as `spell` has them.
    pub(super) fn set_words(
        &mut self,
        slot: usize,
        first: usize,
        cells: &Column,
        spell: impl Fn(&str) -> Arc<str>,
    ) {
        let levels =
            Vec::from_iter(cells.levels().unwrap_or_default().iter().map(|level| spell(level)));
        let places =
            self.words[first * self.widths[1]..].iter_mut().skip(slot).step_by(self.widths[1]);
        let codes = cells.codes().unwrap_or_default();
        places.zip(codes).for_each(|(place, &code)| *place = levels.get(code as usize).cloned());
    }

    /// A hash of one row's cells. It is written out because it is stored, and a library's may change between releases.
    pub fn hash(&self, row: usize) -> u64 {
        let mix = |hash: u64, bits: u64| {
            let product = u128::from(hash ^ bits) * 0x9e37_79b9_7f4a_7c15;
            (product as u64 ^ (product >> 64) as u64).wrapping_add(1)
        };
        let numbers =
            self.numbers(row).iter().map(|value| if value.is_nan() { 1 } else { value.to_bits() });
        let words = (0..self.widths[1]).map(|slot| self.word(row, slot));
        numbers
            .chain(
                words.map(|word| word.map_or(0, |word| word.bytes().map(u64::from).fold(1, mix))),
            )
            .fold(0, mix)
    }
}
