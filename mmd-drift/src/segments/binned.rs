//! A column as one byte a row: one of up to 250 ranges or levels, learned from the pooled rows without their labels.

use std::cmp::Reverse;

use mmd_table::Comparison;

use crate::sorted::{Sorted, between, places};

const BINS: usize = 250;

/// The codes of the levels that have no bin of their own, and of a missing cell.
pub(crate) const OTHER: u8 = 254;
pub(crate) const MISSING: u8 = 255;

pub(crate) enum Bins {
    /// The highest value that was seen in each bin. The bins ascend.
    Ranges(Vec<f64>),
    /// The level of each bin, the commonest first.
    Levels(Vec<usize>),
}

pub(crate) struct Binned {
    /// Its position among the [parts](Comparison::parts).
    pub part: usize,
    /// The bin of each pooled row.
    pub codes: Vec<u8>,
    /// The number of rows that have each code.
    pub sizes: [usize; 256],
    pub bins: Bins,
}

impl Binned {
    /// Ranges are cut at the quantiles of the `learning` rows.
    pub fn new(comparison: &Comparison, part: usize, learning: &[u32]) -> Self {
        let cells = comparison.cells(part, None);
        let (codes, bins) = match cells.levels {
            Some(levels) => by_level(&cells.values, levels.len()),
            None => by_range(&cells.values, learning),
        };
        let mut sizes = [0; 256];
        codes.iter().for_each(|&code| sizes[usize::from(code)] += 1);
        Self { part, codes, sizes, bins }
    }

    /// The number of ranges or levels.
    pub fn count(&self) -> usize {
        match &self.bins {
            Bins::Ranges(values) => values.len(),
            Bins::Levels(levels) => levels.len(),
        }
    }

    pub fn has_levels(&self) -> bool {
        matches!(self.bins, Bins::Levels(_))
    }

    /// The number of cells that are not missing.
    pub fn present(&self) -> usize {
        self.codes.len() - self.sizes[usize::from(MISSING)]
    }

    /// Joins the bins into cells: ranges into at most `count` of about equal size, and levels beyond so many into one.
    /// Returns the cell of each code. Missing cells have the last, and the other levels the one before.
    pub fn cells(&self, count: usize) -> [u8; 256] {
        let (mut cells, mut next) = ([0; 256], 0);
        let (mut below, mut last) = (0, 0);
        for (bin, &size) in self.sizes[..self.count()].iter().enumerate() {
            let place = match self.has_levels() {
                true => bin.min(count),
                false if self.count() <= count => bin,
                false => (2 * below + size) * count / (2 * self.present() + 1),
            };
            next += u8::from(bin > 0 && place > last);
            (cells[bin], below, last) = (next, below + size, place);
        }
        let other = if self.has_levels() { self.count().min(count) as u8 } else { next + 1 };
        (cells[usize::from(OTHER)], cells[usize::from(MISSING)]) = (other, other + 1);
        cells
    }
}

fn by_level(values: &[f64], count: usize) -> (Vec<u8>, Bins) {
    let mut sizes = vec![0_usize; count];
    values.iter().filter(|code| !code.is_nan()).for_each(|&code| sizes[code as usize] += 1);
    let mut levels = Vec::from_iter((0..count).filter(|&level| sizes[level] > 1));
    levels.sort_by_key(|&level| Reverse(sizes[level]));
    levels.truncate(BINS);
    let mut bins = vec![OTHER; count];
    levels.iter().zip(0..).for_each(|(&level, bin)| bins[level] = bin);
    let code = |&level: &f64| if level.is_nan() { MISSING } else { bins[level as usize] };
    (values.iter().map(code).collect(), Bins::Levels(levels))
}

fn by_range(values: &[f64], learning: &[u32]) -> (Vec<u8>, Bins) {
    let sorted = Sorted::new(&Vec::from_iter(learning.iter().map(|&row| values[row as usize])));
    let (runs, mut tops, mut bounds) = (&sorted.runs, Vec::new(), Vec::new());
    let place = |k: usize| (runs[k].1.start + runs[k].1.end) * BINS / (2 * sorted.present());
    for k in 1..runs.len() {
        if runs.len() <= BINS || place(k) > place(k - 1) {
            tops.push(runs[k - 1].0);
            bounds.push(between(runs[k - 1].0, runs[k].0));
        }
    }
    tops.push(f64::INFINITY);
    let codes = places(values, &bounds, MISSING.into()).into_iter().map(|place| place as u8);
    (codes.collect(), Bins::Ranges(tops))
}
