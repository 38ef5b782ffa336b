//! Kinds of cell that the reference all but lacks and the current sample clearly has. However few they are, they
//! are more likely a fault in the data than a change in the world.

use std::ops::RangeInclusive;

use mmd_table::Format;

use super::effect::wild;
use super::tally::Tally;

/// A kind of cell is new if its share has grown at least so many times.
const GROWTH: f64 = 5.0;

/// A value is gross if it lies so many times as far from the reference's median as the reference's 99% quantile
/// does, or its 1% quantile. Among positive values, so is one that is so many times smaller than the 1% quantile.
const FAR: [f64; 3] = [3.0, 10.0, 30.0];

/// More values than this are the column's new shape, unless they lie very far out.
const LARGEST_SHARE: f64 = 0.2;

/// A column has changed broadly from this distance on.
const BROAD: f64 = 0.1;

/// The kinds of cell that are tried in one column.
const TRIED: usize = 10;

/// A kind of cell that is new in the current sample: at least five times as common as in the reference, and beyond
/// chance. No tolerance covers it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fault {
    /// Numbers far beyond those of the reference, such as prices in the wrong unit, −999 or infinity.
    GrossValues,
    /// Missing cells.
    MissingCells,
    /// Levels that the reference does not have.
    NewLevels,
}

impl Fault {
    /// The bounds beyond which a number is [gross](Self::GrossValues), in a column whose reference has these `quantiles` at
    /// 1%, 50% and 99%. Among positive numbers, there may also be a bound below which one is gross for being small.
    pub fn gross_bounds(quantiles: [f64; 3]) -> ([f64; 2], Option<f64>) {
        gross_bounds(quantiles, FAR[0])
    }

    /// Its name in a report: `gross values`, `missing cells` or `new levels`.
    pub fn name(self) -> &'static str {
        match self {
            Self::GrossValues => "gross values",
            Self::MissingCells => "missing cells",
            Self::NewLevels => "new levels",
        }
    }
}

pub(super) struct Found {
    pub fault: Fault,
    /// The change in words, unless the column's levels tell it.
    pub words: Option<String>,
    /// The values that are gross.
    pub range: Option<RangeInclusive<f64>>,
}

/// Whether chance would put so many of these rows in the current sample less often than this `chance`, by Chernoff's
/// bound, and their share has grown much. Their `counts` vary `inflation` times as much as those of independent rows.
pub(super) fn is_new(tally: &Tally, counts: [f64; 2], inflation: f64, chance: f64) -> bool {
    let ([before, after], total) = (tally.shares(counts), counts[0] + counts[1]);
    let term = |side: usize| {
        let expected = total * tally.rows[side] / (tally.rows[0] + tally.rows[1]);
        if counts[side] > 0.0 { counts[side] * (counts[side] / expected).ln() } else { 0.0 }
    };
    after > GROWTH * before && (term(0) + term(1)) / inflation >= -chance.ln()
}

/// The bounds beyond which a value is so `far` out, and among positive values any bound below which it is so small.
fn gross_bounds([low, median, high]: [f64; 3], far: f64) -> ([f64; 2], Option<f64>) {
    // An end at which the reference has no spread takes its scale from the size of the values.
    let spare = 10.0 * median.abs().max(high - low).max(1.0);
    let [down, up] =
        [median - low, high - median].map(|spread| if spread > 0.0 { spread } else { spare });
    let below = median - far * down;
    (
        [below, median + far * up],
        (low > 0.0 && low < median && below < low / far).then_some(low / far),
    )
}

/// The first fault of a column that has moved by this `distance`, if it has one. Chance shows one with at most this `chance`.
pub(super) fn find(tally: &Tally, distance: f64, inflation: f64, chance: f64) -> Option<Found> {
    let is_new = |counts: [f64; 2]| is_new(tally, counts, inflation, chance / TRIED as f64);
    let words =
        |what: &str, counts| Some(format!("{what} {}", Format::Share.change(tally.shares(counts))));
    let gross = |what: String, counts, range| {
        let words = words(if tally.is_private { "gross values" } else { &what }, counts);
        Found { fault: Fault::GrossValues, words, range: Some(range) }
    };
    if let Some(&(value, counts)) = tally.infinite.iter().find(|(_, counts)| is_new(*counts)) {
        return Some(gross(value.to_string(), counts, value..=value));
    }
    if is_new(tally.missing) {
        return Some(Found {
            fault: Fault::MissingCells,
            words: words("missing", tally.missing),
            range: None,
        });
    }
    if tally.levels.is_some() {
        return is_new(tally.novelty()).then_some(Found {
            fault: Fault::NewLevels,
            words: None,
            range: None,
        });
    }
    (!tally.present.contains(&0.0) && tally.entries.len() > 1).then_some(())?;
    if let Some(wild) = wild(tally).filter(|wild| is_new(wild.counts)) {
        return Some(gross(wild.what, wild.counts, wild.range));
    }
    let (median, [low, high]) =
        (tally.medians[0], [0.01, 0.99].map(|share| tally.quantile(0, share)));
    let (entries, last) = (&tally.entries, tally.entries.len() - 1);
    let ends = FAR.into_iter().flat_map(|far| {
        let ([below, above], small) = gross_bounds([low, median, high], far);
        [
            Some((above, true, far > FAR[0])),
            Some((below, false, far > FAR[0])),
            small.map(|bound| (bound, false, false)),
        ]
    });
    ends.flatten().find_map(|(bound, is_high, is_far)| {
        let beyond = match is_high {
            true => &entries[entries.partition_point(|entry| entry.0 <= bound)..],
            false => &entries[..entries.partition_point(|entry| entry.0 < bound)],
        };
        let counts = [0, 1].map(|side| beyond.iter().map(|entry| entry.1[side]).sum());
        let (word, range) = if is_high {
            ("above", bound..=entries[last].0)
        } else {
            ("below", entries[0].0..=bound)
        };
        let what = || format!("share {word} {}:", tally.format.write(bound));
        // The edge of a broad change is no fault of its own.
        let share = tally.shares(counts)[1];
        let stands_apart = is_far || share <= LARGEST_SHARE && distance < BROAD.max(2.0 * share);
        // Where most values have moved, the medians tell it better.
        let found = (is_new(counts) && stands_apart).then(|| gross(what(), counts, range))?;
        Some(Found { words: found.words.filter(|_| share < 0.5), ..found })
    })
}
