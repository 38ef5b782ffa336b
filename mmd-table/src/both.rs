//! Questions about the pooled cells of one column, whose answers do not depend on which sample a row is in.
//!
//! The few that do look at the samples need evidence that chance would give less than once in 10,000 times.

use foldhash::HashSet;

use crate::column::Column;
use crate::entities::Entities;
use crate::origin::Settled;

/// So many values that all lean one way are no chance.
const CLEARLY_MANY: usize = 20;

/// One column, in each sample that has it.
#[derive(Clone, Copy)]
pub(crate) struct Both<'p, 'a>(pub [Option<&'p Column<'a>>; 2]);

/// A level without its letter case and its punctuation.
pub fn plain_spelling(level: &str) -> String {
    level.chars().filter(|c| !" .,_-'\"".contains(*c)).flat_map(char::to_lowercase).collect()
}

fn distinct<'p, 'a: 'p>(columns: impl Iterator<Item = &'p Column<'a>> + Clone) -> usize {
    let levels = columns.clone().flat_map(|cells| cells.levels().unwrap_or_default());
    let numbers = columns.filter(|cells| cells.levels().is_none()).flat_map(Column::present);
    HashSet::from_iter(levels).len() + HashSet::from_iter(numbers.map(f64::to_bits)).len()
}

impl<'p, 'a> Both<'p, 'a> {
    pub fn of(sides: &'p [Option<Settled<'a>>; 2]) -> Self {
        Self(sides.each_ref().map(|side| side.as_ref().map(|side| &side.cells)))
    }

    pub fn each(self) -> impl Iterator<Item = &'p Column<'a>> + Clone {
        self.0.into_iter().flatten()
    }

    /// The samples in which some cell is not missing.
    pub fn filled(self) -> impl Iterator<Item = &'p Column<'a>> + Clone {
        self.each().filter(|cells| cells.holds().is_some())
    }

    pub fn is_empty(self) -> bool {
        self.filled().next().is_none()
    }

    pub fn are_words(self) -> bool {
        !self.is_empty() && self.filled().all(|cells| cells.levels().is_some())
    }

    /// The number of cells that are not missing.
    pub fn count(self) -> usize {
        self.each().map(|cells| cells.present().count()).sum()
    }

    /// Categories are stored as whole numbers.
    pub fn is_whole(self) -> bool {
        self.each().all(|cells| {
            cells.levels().is_some() || cells.present().all(|value| value.fract() == 0.0)
        })
    }

    /// Whether the distinct values are more than this `share` of the cells.
    pub fn are_distinct(self, share: f64) -> bool {
        let least = (share * self.count() as f64) as usize;
        let own = self
            .each()
            .map(|cells| cells.levels().map_or_else(|| distinct([cells].into_iter()), <[_]>::len));
        // The samples' own counts often settle it.
        let (largest, sum) = own.fold((0, 0), |(largest, sum), own| (own.max(largest), sum + own));
        largest > least || sum > least && distinct(self.each()) > least
    }

    /// Whether nearly every value has one row, or else one row in each sample, which chance would not arrange.
    pub fn are_unique(self) -> bool {
        if !self.are_distinct(0.45) || self.are_distinct(0.9) {
            return self.are_distinct(0.9);
        }
        let apart: usize = self.each().map(|cells| distinct([cells].into_iter())).sum();
        let shared = apart - distinct(self.each());
        shared >= CLEARLY_MANY && shared > 10 * (self.count() - apart)
    }

    /// Whether more than this `share` of the cells are words that follow the `rule`.
    pub fn mostly(self, share: f64, rule: impl Fn(&str) -> bool) -> bool {
        /// If none of so many evenly spaced cells follows it, hardly half of all can.
        const TRIED: usize = 32;
        let shows_it = |cells: &Column| {
            let (levels, step) = (cells.levels().unwrap_or_default(), cells.rows().div_ceil(TRIED));
            let tried = cells
                .values()
                .step_by(step)
                .filter(|code| !code.is_nan())
                .map(|code| &levels[code as usize]);
            tried.chain(levels.iter().take(TRIED)).any(|level| rule(level))
        };
        let following = |cells: &Column| {
            let follows =
                Vec::from_iter(cells.levels().unwrap_or_default().iter().map(|level| rule(level)));
            cells.present().filter(|&code| follows[code as usize]).count()
        };
        self.are_words()
            && self.filled().any(shows_it)
            && self.filled().map(following).sum::<usize>() as f64 > share * self.count() as f64
    }

    /// Whether there are many values with several rows each, and hardly any is in both samples, as with orders
    /// that have several lines.
    pub fn are_disjoint(self) -> bool {
        let [Some(x), Some(y)] = self.0 else { return false };
        Entities::new("", [x, y], false).is_some_and(|found| {
            let (dealing, in_sample) = (found.dealing(), |k: usize| {
                found.counts.iter().filter(|rows| rows[k] > 0).count()
            });
            in_sample(0).min(in_sample(1)) >= CLEARLY_MANY
                && dealing.is_lopsided()
                && dealing.shared.ratio() < 0.1
        }) && !self.are_respelt()
    }

    /// Whether most levels that only the current sample has are those of the reference in another spelling.
    pub fn are_respelt(self) -> bool {
        /// A column with more levels is left to the test of its form.
        const MOST_LEVELS: usize = 1000;
        let [Some(x), Some(y)] =
            self.0.map(|cells| cells?.levels().filter(|levels| levels.len() <= MOST_LEVELS))
        else {
            return false;
        };
        let [known, now] = [x, y].map(HashSet::from_iter);
        let gone = HashSet::from_iter(known.difference(&now).map(|level| plain_spelling(level)));
        let twins =
            now.difference(&known).filter(|level| gone.contains(&plain_spelling(level))).count();
        twins >= CLEARLY_MANY / 4 && 2 * twins > y.len()
    }
}
