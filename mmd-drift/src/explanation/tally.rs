//! How often each value of a column occurs in each table.

use crate::comparison::Cells;
use crate::sorted::{are_alike, sort_present};
use crate::{Comparison, Format};

/// A value, and its count in each table.
pub(super) type Entry = (f64, [f64; 2]);

pub(super) struct Tally<'c> {
    /// Ascending.
    pub entries: Vec<Entry>,
    pub rows: [f64; 2],
    /// The cells that are not missing.
    pub present: [f64; 2],
    pub levels: Option<Vec<&'c str>>,
    pub format: Format,
}

/// Each distinct one of the sorted `values`, with its count. If there are very many and they `may_merge`,
/// a few neighbours count as their middle one, except in the tails.
fn runs(values: &[f64], may_merge: bool) -> Vec<(f64, f64)> {
    const MOST: usize = 10_000;
    let has_many = may_merge && values.chunk_by(|a, b| a == b).nth(2 * MOST).is_some();
    let (step, tail) = (if has_many { values.len() / MOST } else { 1 }, MOST / 10);
    let (mut runs, mut start) = (Vec::new(), 0);
    while start < values.len() {
        let width = if start >= tail && start + step + tail < values.len() { step } else { 1 };
        let middle = values[start + width / 2];
        let count =
            width + values[start + width..].iter().take_while(|&&value| value == middle).count();
        runs.push((middle, count as f64));
        start += count;
    }
    runs
}

impl<'c> Tally<'c> {
    pub fn new(comparison: &'c Comparison, column: usize) -> Self {
        let (Cells { mut values, levels, are_times }, (m, n)) =
            (comparison.cells(column, None), comparison.sizes());
        let (x, y) = values.split_at_mut(m);
        let sides = [x, y].map(sort_present);
        let present = sides.map(|values| values.len() as f64);
        let runs = sides.map(|values| runs(values, levels.is_none()));
        let mut sides = runs.each_ref().map(Vec::as_slice);
        let mut entries: Vec<Entry> = Vec::with_capacity(runs[0].len() + runs[1].len());
        loop {
            let side = match sides.map(<[_]>::first) {
                [None, None] => break,
                [Some(a), Some(b)] => usize::from(b.0 < a.0),
                [first, _] => usize::from(first.is_none()),
            };
            let (value, count) = sides[side][0];
            sides[side] = &sides[side][1..];
            match entries.last_mut() {
                Some((first, counts)) if are_alike(*first, value) => counts[side] += count,
                _ => entries.push((value, if side == 0 { [count, 0.0] } else { [0.0, count] })),
            }
        }
        let format = if are_times { Format::Time } else { Format::Number };
        Self { entries, rows: [m as f64, n as f64], present, levels, format }
    }

    /// A level, or a value in full.
    pub fn name(&self, value: f64) -> String {
        match &self.levels {
            Some(levels) => levels[value as usize].into(),
            None => self.format.write_to(value, value * 1e-5),
        }
    }

    pub fn missing(&self) -> [f64; 2] {
        [0, 1].map(|side| self.rows[side] - self.present[side])
    }

    /// Counts as shares of each table's rows.
    pub fn shares(&self, counts: [f64; 2]) -> [f64; 2] {
        [0, 1].map(|side| counts[side] / self.rows[side])
    }

    /// Each value, with the counts of it and all below.
    pub fn cumulative(&self) -> impl Iterator<Item = Entry> {
        self.entries.iter().scan([0.0; 2], |sums, &(value, counts)| {
            *sums = [sums[0] + counts[0], sums[1] + counts[1]];
            Some((value, *sums))
        })
    }

    /// Of one table's cells, of which there must be some. Halfway between two values, it is their mean.
    pub fn quantile(&self, side: usize, share: f64) -> f64 {
        let wanted = share * self.present[side];
        let mut reaching = self.cumulative().skip_while(|(_, counts)| counts[side] < wanted);
        let Some((low, counts)) = reaching.next() else { return f64::NAN };
        let above =
            (counts[side] == wanted).then(|| reaching.find(|(_, more)| more[side] > wanted));
        above.flatten().map_or(low, |(high, _)| (low + high) / 2.0)
    }

    pub fn distance(&self) -> f64 {
        let gap = |counts| {
            let [before, after] = self.shares(counts);
            after - before
        };
        let missing = gap(self.missing());
        match self.levels {
            Some(_) => {
                (self.entries.iter().map(|&(_, counts)| gap(counts).abs()).sum::<f64>()
                    + missing.abs())
                    / 2.0
            }
            None => {
                let below = self.cumulative().map(|(_, counts)| gap(counts));
                below.fold(0.0, |largest: f64, gap| {
                    largest.max(gap.abs()).max((gap + missing).abs())
                })
            }
        }
    }

    /// The levels that the other table lacks, the commonest first.
    pub fn only_in(&self, side: usize) -> Vec<Entry> {
        let entries = self.entries.iter().take_while(|_| self.levels.is_some());
        let mut found =
            Vec::from_iter(entries.filter(|(_, counts)| counts[1 - side] == 0.0).copied());
        found.sort_by(|a, b| b.1[side].total_cmp(&a.1[side]));
        found
    }
}
