//! How often each value of a column occurs in each table.

use mmd_table::{Column, Comparison, Content, Dealing, Format, MANY_ROWS};

use crate::sorted::{are_alike, sort_present};

/// The most letters that are shown of a level or a word.
const LETTERS: usize = 60;

pub(super) fn shortened(name: &str, letters: usize) -> String {
    match name.chars().nth(letters) {
        Some(_) => name.chars().take(letters - 1).chain(['…']).collect(),
        None => name.into(),
    }
}

/// A column with over twice so many values in one table is summed up in about so many.
const MOST: usize = 10_000;

/// A value, and its count in each table.
pub(super) type Entry = (f64, [f64; 2]);

pub(super) struct Tally<'c> {
    /// The finite values or the levels, in ascending order.
    pub entries: Vec<Entry>,
    pub rows: [f64; 2],
    /// The cells that are neither missing nor infinite.
    pub present: [f64; 2],
    /// The counts of −∞ and of +∞.
    pub infinite: [Entry; 2],
    pub levels: Option<&'c [String]>,
    pub format: Format,
    /// Whether no value may be shown, however many rows have it.
    pub is_private: bool,
}

/// Each distinct one of the sorted `values`, with its count. If there are very many, a few neighbours
/// count as their middle one, except in the tails.
fn runs(values: &[f64]) -> Vec<(f64, f64)> {
    let has_many = values.chunk_by(|a, b| a == b).nth(2 * MOST).is_some();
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

/// Each level that occurs, with its count in each table.
fn count_levels(both: &[Column; 2], levels: usize) -> Vec<Entry> {
    let mut entries = Vec::from_iter((0..levels).map(|code| (code as f64, [0.0; 2])));
    for (side, cells) in both.iter().enumerate() {
        let codes = (0..cells.rows()).map(|row| cells.number(row)).filter(|code| !code.is_nan());
        codes.for_each(|code| entries[code as usize].1[side] += 1.0);
    }
    entries
}

/// Each finite value with its count in each table, and the counts of the infinite ones.
fn count_values(both: &[Column; 2]) -> (Vec<Entry>, [Entry; 2]) {
    let mut infinite = [f64::NEG_INFINITY, f64::INFINITY].map(|value| (value, [0.0; 2]));
    let mut values = Vec::new();
    let runs = [0, 1].map(|side| {
        values.clear();
        both[side].copy_to(&mut values);
        let sorted = sort_present(&mut values);
        let low = sorted.partition_point(|&value| value == f64::NEG_INFINITY);
        let high = sorted.partition_point(|&value| value < f64::INFINITY);
        (infinite[0].1[side], infinite[1].1[side]) = (low as f64, (sorted.len() - high) as f64);
        runs(&sorted[low..high])
    });
    let mut sides = runs.each_ref().map(Vec::as_slice);
    let mut entries: Vec<Entry> = Vec::with_capacity(runs[0].len() + runs[1].len());
    loop {
        let side = match sides.map(<[_]>::first) {
            [None, None] => return (entries, infinite),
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
}

impl<'c> Tally<'c> {
    pub fn new(comparison: &'c Comparison, column: usize) -> Self {
        let is_text =
            comparison.makeup(column).is_some_and(|makeup| makeup.content == Content::Text);
        Self {
            is_private: is_text || comparison.is_private(column),
            ..Self::of(&comparison.columns()[column])
        }
    }

    pub fn of(both: &'c [Column; 2]) -> Self {
        let levels = both[0].levels();
        let (entries, infinite) = match levels {
            Some(levels) => (count_levels(both, levels.len()), Default::default()),
            None => count_values(both),
        };
        let present = [0, 1].map(|side| entries.iter().map(|(_, counts)| counts[side]).sum());
        let format =
            if both.iter().any(Column::holds_times) { Format::Time } else { Format::Number };
        let rows = both.each_ref().map(|cells| cells.rows() as f64);
        Self { entries, rows, present, infinite, levels, format, is_private: false }
    }

    /// Whether its name may be shown. A level that few rows have might tell whose they are.
    pub fn may_name(&self, (_, [before, after]): &Entry) -> bool {
        !self.is_private && (self.levels.is_none() || before + after >= MANY_ROWS as f64)
    }

    /// A level, which may be cut short, or a value in full.
    pub fn name(&self, value: f64) -> String {
        match &self.levels {
            Some(levels) if levels[value as usize].is_empty() => "\"\"".into(),
            Some(levels) => shortened(&levels[value as usize], LETTERS),
            None => self.format.write_to(value, value * 1e-5),
        }
    }

    pub fn missing(&self) -> [f64; 2] {
        [0, 1].map(|side| {
            self.rows[side]
                - self.present[side]
                - self.infinite.iter().map(|(_, counts)| counts[side]).sum::<f64>()
        })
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
                let lowest = gap(self.infinite[0].1);
                let finite = self.cumulative().map(|(_, counts)| lowest + gap(counts));
                let all = lowest + gap(self.present) + gap(self.infinite[1].1);
                let has_infinities = self.infinite.iter().any(|(_, counts)| *counts != [0.0; 2]);
                finite
                    .chain([lowest, all].into_iter().filter(|_| has_infinities))
                    .fold(0.0, |largest: f64, gap| {
                        largest.max(gap.abs()).max((gap + missing).abs())
                    })
            }
        }
    }

    /// Whether numbers recur within each table but hardly ever in both, although they lie among each other. That is
    /// so for a property of users who come and go, and also for a list of prices that all changed a little.
    pub fn recurs_apart(&self) -> bool {
        const FEWEST: usize = 5;
        let own = |side: usize| {
            self.entries
                .iter()
                .filter(|(_, counts)| counts[side] > 1.0 && counts[1 - side] == 0.0)
                .count()
        };
        let dealing = || {
            let counts = Vec::from_iter(
                self.entries.iter().map(|(_, counts)| counts.map(|count| count as u32)),
            );
            Dealing::new(&counts, self.present[0] / (self.present[0] + self.present[1]))
        };
        let are_apart = |dealing: Dealing| dealing.is_lopsided() && dealing.shared.ratio() < 0.1;
        self.levels.is_none()
            && self.entries.len() < MOST
            && own(0).min(own(1)) >= FEWEST
            && self.distance() < 0.5
            && are_apart(dealing())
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
