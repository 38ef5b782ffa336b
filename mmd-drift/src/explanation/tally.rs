//! How often each value of a column occurs in each table.

use mmd_table::{Column, Comparison, Content, Dealing, Format, MANY_ROWS};

use super::counting::{Counts, Entry, MOST};
use super::sampling::Sampling;

/// The most letters that are shown of a level or a word.
const LETTERS: usize = 60;

pub(super) fn shortened(name: &str, letters: usize) -> String {
    match name.chars().nth(letters) {
        Some(_) => name.chars().take(letters - 1).chain(['…']).collect(),
        None => name.into(),
    }
}

/// New levels are unexpected if they have this many times the share that the reference's rare levels foretell.
const UNEXPECTED: f64 = 2.0;

/// Where rows have weights, each count is a sum of weights.
pub(super) struct Tally<'c> {
    /// The finite values or the levels, in ascending order.
    pub entries: Vec<Entry>,
    pub rows: [f64; 2],
    /// The cells that are neither missing nor infinite.
    pub present: [f64; 2],
    pub missing: [f64; 2],
    /// The counts of −∞ and of +∞.
    pub infinite: [Entry; 2],
    pub medians: [f64; 2],
    /// If neighbouring values share an entry, the values that several rows have, each counted exactly.
    pub heaps: Option<Vec<Entry>>,
    pub levels: Option<&'c [String]>,
    /// The number of rows that have each level, whatever their weights.
    pub holders: Vec<[usize; 2]>,
    pub format: Format,
    /// Whether no value may be shown, however many rows have it.
    pub is_private: bool,
}

impl<'c> Tally<'c> {
    /// Of a column or a part, in all rows.
    pub fn new(comparison: &'c Comparison, part: usize) -> Self {
        let (both, weights) = (&comparison.parts()[part], comparison.weights());
        let fill = |side: usize, values: &mut Vec<f64>| both[side].copy_to(values);
        let weights = weights.map(|weights| weights.split_at(both[0].rows()).into());
        Self::of_part(
            comparison,
            part,
            Counts::new(fill, both[0].levels().map(<[_]>::len), weights),
        )
    }

    /// The cells of a part in these pooled `rows`.
    pub fn values(comparison: &Comparison, part: usize, rows: &[u32]) -> Vec<f64> {
        let ([x, y], m) = (&comparison.parts()[part], comparison.sizes().0);
        rows.iter()
            .map(|&row| row as usize)
            .map(|row| if row < m { x.number(row) } else { y.number(row - m) })
            .collect()
    }

    /// Of those `values`, whose rows have this `sampling`.
    pub fn among(
        comparison: &'c Comparison,
        part: usize,
        values: &[f64],
        sampling: &Sampling,
    ) -> Self {
        let levels = comparison.parts()[part][0].levels().map(<[_]>::len);
        Self::of_part(comparison, part, Counts::of_pooled(values, levels, sampling))
    }

    /// Of numbers that are in no column.
    pub fn of_values(values: &[f64], sampling: &Sampling) -> Self {
        Self::of(Counts::of_pooled(values, None, sampling))
    }

    fn of_part(comparison: &'c Comparison, part: usize, counts: Counts) -> Self {
        let both = &comparison.parts()[part];
        let is_text = comparison.makeup(part).is_some_and(|makeup| makeup.content == Content::Text);
        let format =
            if both.iter().any(Column::holds_times) { Format::Time } else { Format::Number };
        Self {
            levels: both[0].levels(),
            format,
            is_private: is_text || comparison.is_private(part),
            ..Self::of(counts)
        }
    }

    fn of(Counts { entries, missing, infinite, medians, heaps, holders }: Counts) -> Self {
        let present: [f64; 2] =
            [0, 1].map(|side| entries.iter().map(|(_, counts)| counts[side]).sum());
        let rows = [0, 1]
            .map(|side| present[side] + missing[side] + infinite[0].1[side] + infinite[1].1[side]);
        Self {
            entries,
            rows,
            present,
            missing,
            infinite,
            medians,
            heaps,
            levels: None,
            holders,
            format: Format::Number,
            is_private: false,
        }
    }

    /// Whether its name may be shown. A level that few rows have might tell whose they are.
    pub fn may_name(&self, (value, _): &Entry) -> bool {
        !self.is_private
            && (self.levels.is_none()
                || self.holders[*value as usize].iter().sum::<usize>() >= MANY_ROWS)
    }

    /// A level, which may be cut short, or a value in full.
    pub fn name(&self, value: f64) -> String {
        match &self.levels {
            Some(levels) if levels[value as usize].is_empty() => "\"\"".into(),
            Some(levels) => shortened(&levels[value as usize], LETTERS),
            None => self.format.write_to(value, value * 1e-5),
        }
    }

    /// Counts as shares of each table's rows.
    pub fn shares(&self, counts: [f64; 2]) -> [f64; 2] {
        [0, 1].map(|side| (counts[side] / self.rows[side].max(f64::MIN_POSITIVE)).min(1.0))
    }

    /// The most by which a share of rows below some value may be off, since neighbours share an entry.
    pub fn resolution(&self) -> f64 {
        if self.heaps.is_some() { 1.0 / MOST as f64 } else { 0.0 }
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
            && are_apart(dealing())
    }

    fn is_only_in(&self, side: usize, (level, counts): &Entry) -> bool {
        self.holders[*level as usize][1 - side] == 0 && counts[side] > 0.0
    }

    /// The reference's rows whose level it has only once, and the current rows whose level it lacks. Without drift,
    /// their shares are about equal (Good and Turing).
    pub fn novelty(&self) -> [f64; 2] {
        let of_level = |(entry, holders): (&Entry, &[usize; 2])| {
            [entry.1[0] * f64::from(holders[0] == 1), entry.1[1] * f64::from(holders[0] == 0)]
        };
        self.entries
            .iter()
            .zip(&self.holders)
            .map(of_level)
            .fold([0.0; 2], |all, one| [all[0] + one[0], all[1] + one[1]])
    }

    /// Whether new levels fill far more rows than that.
    pub fn has_unexpected_levels(&self) -> bool {
        let [foretold, found] = self.shares(self.novelty());
        found > UNEXPECTED * foretold
    }

    /// The levels that the other table lacks, the commonest first.
    pub fn only_in(&self, side: usize) -> Vec<Entry> {
        let entries = self.entries.iter().take_while(|_| self.levels.is_some());
        let mut found =
            Vec::from_iter(entries.filter(|entry| self.is_only_in(side, entry)).copied());
        found.sort_by(|a, b| b.1[side].total_cmp(&a.1[side]));
        found
    }
}
