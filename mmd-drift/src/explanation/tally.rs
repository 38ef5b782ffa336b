//! How often each value of a column occurs in each table.

use crate::encoding::Sorted;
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

impl<'c> Tally<'c> {
    pub fn new(comparison: &'c Comparison, column: usize) -> Self {
        let (cells, (m, n)) = (comparison.cells(column), comparison.sizes());
        let sorted = Sorted::new(&cells.values);
        let counts = |rows: &[u32]| {
            let first = rows.iter().filter(|&&row| (row as usize) < m).count();
            [first as f64, (rows.len() - first) as f64]
        };
        Self {
            entries: sorted
                .runs
                .iter()
                .map(|(value, run)| (*value, counts(&sorted.rows[run.clone()])))
                .collect(),
            rows: [m as f64, n as f64],
            present: counts(&sorted.rows[..sorted.present()]),
            levels: cells.levels,
            format: if cells.are_times { Format::Time } else { Format::Number },
        }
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
