//! A column's change in a few words.
//!
//! Each way to describe it gets a rough z-score, and the clearest are told.

use std::ops::RangeInclusive;

use mmd_table::{Format, plain_spelling};

use super::counting::Entry;
use super::faults::is_new;
use super::tally::{Tally, shortened};
use crate::dependence::threshold;
use crate::wild::wild_ends;

/// At most this many changes are told. All but the first must reach [`CLEAR`], and this share of the first.
const TOLD: usize = 2;
pub(super) const CLEAR: f64 = 3.0;
pub(super) const COMPARABLE: f64 = 0.3;

/// A change in wild values is told from this z-score, which 5 of them in one of two equal samples have.
pub(super) const WILD: f64 = 2.2;

/// The levels that are named in a list, and the most letters shown of one.
const LISTED: usize = 3;
pub(super) const LETTERS: usize = 30;

pub(super) type Change = (f64, String);

/// Where rows depend on each other, the variance of the column's sums is `inflation` times as large. The words of
/// any `fault` go first.
pub(super) fn describe(tally: &Tally, inflation: f64, fault: Option<String>) -> String {
    let mut changes = Vec::from_iter(share(tally, "missing", tally.missing));
    let infinite = tally.infinite.iter();
    changes
        .extend(infinite.filter_map(|&(value, counts)| share(tally, &value.to_string(), counts)));
    changes.retain(|(_, words)| Some(words) != fault.as_ref());
    let is_gross = fault.as_ref().is_some_and(|words| words.starts_with("share"));
    let mut told = Vec::from_iter(fault);
    if tally.levels.is_some() {
        told.extend(by_level(tally, inflation, &mut changes));
    } else if tally.is_private {
        let values = by_value(tally).into_iter().map(|(z, _)| z).reduce(f64::max);
        changes.extend(values.map(|z| (z, "other values".into())));
    } else {
        let wild = wild(tally).filter(|wild| !is_gross && wild.z >= WILD * inflation.sqrt());
        told.extend(
            wild.as_ref()
                .and_then(|wild| share(tally, &wild.what, wild.counts))
                .map(|change| change.1),
        );
        // They would pass for a change of spread, so only a shift of the others is told beside them.
        match is_gross || wild.is_some() {
            true => changes.extend(location(tally, shift(tally))),
            false => changes.extend(by_value(tally)),
        }
    }
    changes.sort_by(|a, b| b.0.total_cmp(&a.0));
    let least =
        changes.first().map_or(0.0, |(z, _)| (CLEAR * inflation.sqrt()).max(COMPARABLE * z));
    for (z, change) in changes.into_iter().take(TOLD.saturating_sub(told.len()).max(1)) {
        if told.is_empty() || z >= least {
            told.push(change);
        }
    }
    if told.is_empty() { "no change".into() } else { told.join("; ") }
}

pub(super) fn z_of_shares(counts: [f64; 2], totals: [f64; 2]) -> f64 {
    let pooled = (counts[0] + counts[1]) / (totals[0] + totals[1]);
    let error = (pooled * (1.0 - pooled) * (1.0 / totals[0] + 1.0 / totals[1])).sqrt();
    if error > 0.0 { (counts[1] / totals[1] - counts[0] / totals[0]).abs() / error } else { 0.0 }
}

pub(super) fn share(tally: &Tally, what: &str, counts: [f64; 2]) -> Option<Change> {
    let z = z_of_shares(counts, tally.rows);
    (z > 0.0).then(|| (z, format!("{what} {}", Format::Share.change(tally.shares(counts)))))
}

fn short(tally: &Tally, entry: &Entry) -> Option<String> {
    tally.may_name(entry).then(|| shortened(&tally.name(entry.0), LETTERS))
}

/// Adds the changes in the levels' shares, and returns what must be said of new levels.
fn by_level(tally: &Tally, inflation: f64, changes: &mut Vec<Change>) -> Option<String> {
    let (gone, mut new) = (tally.only_in(0), tally.only_in(1));
    // Among many rare levels, some are new in any sample. Only those that chance would not bring are then told.
    if !tally.has_unexpected_levels() {
        new.retain(|entry| is_new(tally, entry.1, inflation, 0.01 / tally.entries.len() as f64));
    }
    let plain = |value| plain_spelling(&tally.name(value));
    let commonest = new.first().map(|new| plain(new.0));
    let respelt = commonest.and_then(|new| gone.iter().find(|gone| plain(gone.0) == new));
    let is_told = |&(level, counts): &Entry| {
        tally.holders[level as usize][0] == 0 || respelt.is_some() && counts[1] == 0.0
    };
    // Missing cells push every level's share down, which is no news.
    let z = |entry: &Entry| {
        if tally.present.contains(&0.0) { 0.0 } else { z_of_shares(entry.1, tally.present) }
    };
    let mut clearest: Vec<(f64, &Entry)> = Vec::new();
    let shifted =
        tally.entries.iter().filter(|entry| !is_told(entry)).map(|entry| (z(entry), entry));
    for (z, entry) in shifted.filter(|(z, _)| *z > 0.0) {
        clearest.insert(clearest.partition_point(|(other, _)| *other >= z), (z, entry));
        clearest.truncate(if tally.entries.len() == 2 { 1 } else { TOLD });
    }
    let told = |(z, entry): (f64, &Entry)| {
        Some((z, share(tally, &short(tally, entry).unwrap_or("one level".into()), entry.1)?.1))
    };
    // The second clearest of many levels is clear by chance.
    let by_chance = threshold(0.025, tally.entries.len()) * inflation.sqrt();
    clearest.truncate(1.max(clearest.partition_point(|(z, _)| *z >= by_chance)));
    changes.extend(clearest.into_iter().filter_map(told));

    let names = Vec::from_iter(new.iter().take(LISTED).filter_map(|entry| short(tally, entry)));
    let plural = if new.len() > 1 { "s" } else { "" };
    let levels = match (names.join(", "), new.len() - names.len()) {
        (_, count) if names.is_empty() => format!("{count} new level{plural}"),
        (names, 0) => format!("new level{plural}: {names}"),
        (names, more) => format!("new levels: {names} and {more} more"),
    };
    let rows = Format::Share.write(new.iter().map(|entry| entry.1[1]).sum::<f64>() / tally.rows[1]);
    let old = respelt.map(|old| short(tally, old).unwrap_or("old ones".into()));
    let spelling = old.map(|old| format!(", perhaps {old} respelt")).unwrap_or_default();
    (!new.is_empty()).then(|| format!("{levels} ({rows} of rows{spelling})"))
}

/// Each table's mean of `of(side, position, value)`.
fn mean(tally: &Tally, of: impl Fn(usize, usize, f64) -> f64) -> [f64; 2] {
    let add = |sums: [f64; 2], (k, &(value, counts)): (usize, &Entry)| {
        [0, 1].map(|side| sums[side] + counts[side] * of(side, k, value))
    };
    let sums = tally.entries.iter().enumerate().fold([0.0; 2], add);
    [0, 1].map(|side| sums[side] / tally.present[side])
}

/// Those means, and the z-score of their difference.
fn compare(tally: &Tally, of: impl Fn(usize, usize, f64) -> f64) -> ([f64; 2], f64) {
    let (means, [m, n]) = (mean(tally, &of), tally.present);
    let centre = (means[0] * m + means[1] * n) / (m + n);
    let squares = mean(tally, |side, k, value| (of(side, k, value) - centre).powi(2));
    let error = (squares[0] / n + squares[1] / m).sqrt();
    (means, if error > 0.0 { (means[1] - means[0]).abs() / error } else { 0.0 })
}

/// The wild values at one end of a column.
pub(super) struct Wild {
    /// The z-score of the change in their share.
    pub z: f64,
    /// Such as "share of 999 or more:".
    pub what: String,
    pub counts: [f64; 2],
    pub range: RangeInclusive<f64>,
}

/// Of the two ends, the one whose share of wild values changed more clearly.
pub(super) fn wild(tally: &Tally) -> Option<Wild> {
    let (entries, count) = (&tally.entries, tally.entries.len());
    (count > 2 && !tally.present.contains(&0.0)).then_some(())?;
    let rows = tally.present[0] + tally.present[1];
    let (median, _) =
        tally.cumulative().find(|(_, [before, after])| 2.0 * (before + after) >= rows)?;
    let [low, high] =
        wild_ends(count, rows, median, |k| (entries[k].0, entries[k].1[0] + entries[k].1[1]));
    let ends = [(&entries[..low], "or less"), (&entries[count - high..], "or more")];
    let change = |(wild, beyond): (&[Entry], &str)| {
        let inner = if beyond == "or less" { wild.last() } else { wild.first() }?.0;
        let counts = [0, 1].map(|side| wild.iter().map(|(_, counts)| counts[side]).sum());
        let what = if wild.len() > 1 {
            format!("{} {beyond}", tally.format.write(inner))
        } else {
            tally.name(inner)
        };
        let (z, range) = (z_of_shares(counts, tally.rows), wild[0].0..=wild[wild.len() - 1].0);
        Some(Wild { z, what: format!("share of {what}:"), counts, range })
    };
    ends.into_iter().filter_map(change).max_by(|a, b| a.z.total_cmp(&b.z))
}

/// The z-score of the change in the values' mean rank, and whether that rose.
pub(super) fn shift(tally: &Tally) -> (f64, bool) {
    let ranks = tally
        .cumulative()
        .zip(&tally.entries)
        .map(|((_, up_to), (_, own))| up_to[0] + up_to[1] - (own[0] + own[1]) / 2.0);
    let ranks: Vec<f64> = ranks.collect();
    let ([before, after], z) = compare(tally, |_, k, _| ranks[k]);
    (z, after > before)
}

/// That shift in words, if there are any for it.
fn location(tally: &Tally, (z, has_risen): (f64, bool)) -> Option<Change> {
    (!tally.present.contains(&0.0)).then_some(())?;
    // With ties or skew, the medians may not show the direction in which the values moved.
    let follows = |[before, after]: [f64; 2]| before != after && (after > before) == has_risen;
    let (name, values) = [("median", tally.medians), ("mean", mean(tally, |_, _, value| value))]
        .into_iter()
        .find(|(_, values)| follows(*values))?;
    Some((z, format!("{name} {}", tally.format.change(values))))
}

/// The changes of a column of numbers. There are none unless both tables have values.
pub(super) fn by_value(tally: &Tally) -> Vec<Change> {
    let z = |entry: &Entry| z_of_shares(entry.1, tally.present);
    let of_present = |what: String, entry: &Entry| {
        let shares = [0, 1].map(|side| entry.1[side] / tally.present[side]);
        (z(entry), format!("share {what} {}", Format::Share.change(shares)))
    };
    match tally.entries[..] {
        _ if tally.present.contains(&0.0) => return Vec::new(),
        [_] => return Vec::new(),
        [(low, [_, 0.0]), (high, [0.0, _])] | [(high, [0.0, _]), (low, [_, 0.0])] => {
            return vec![(
                z(&tally.entries[0]),
                format!("always {} → always {}", tally.name(low), tally.name(high)),
            )];
        }
        [_, high] if z(&high) > 0.0 => {
            return vec![of_present(format!("of {}:", tally.name(high.0)), &high)];
        }
        _ => {}
    }

    let (medians, averages) = (tally.medians, mean(tally, |_, _, value| value));
    let (moved, has_risen) = shift(tally);
    let mut changes = Vec::from_iter(location(tally, (moved, has_risen)));

    let range = tally.entries[tally.entries.len() - 1].0 - tally.entries[0].0;
    let (gaps, stretched) = compare(tally, |side, _, value| (value - medians[side]).abs() / range);
    let squares = mean(tally, |side, _, value| ((value - averages[side]) / range).powi(2));
    if tally.format == Format::Number
        && (squares[1] > squares[0]) == (gaps[1] > gaps[0])
        && stretched > 0.0
    {
        // A shift in skewed or tied values changes their spread too, so the shift is told first.
        changes.push((
            0.7 * stretched,
            format!(
                "std. dev. {}",
                Format::Number.change(squares.map(|square| square.sqrt() * range))
            ),
        ));
    }

    // The best of many cuts has a large z-score by chance, so a change of shape must beat the others well.
    let plain = moved.max(stretched);
    let heaps = tally.heaps.as_ref().unwrap_or(&tally.entries);
    let by_chance = CLEAR.max(threshold(0.025, heaps.len()));
    let heaps = heaps.iter().filter(|(_, [before, after])| before + after > CLEAR);
    let one_value = heaps
        .max_by(|a, b| z(a).total_cmp(&z(b)))
        .filter(|entry| z(entry) > by_chance.max(1.2 * plain));
    let one_value =
        one_value.map(|entry| of_present(format!("of {}:", tally.name(entry.0)), entry));
    let cut = tally.cumulative().map(|entry| (z(&entry), entry)).max_by(|a, b| a.0.total_cmp(&b.0));
    let cut =
        cut.filter(|(z, _)| *z > if changes.is_empty() { 0.0 } else { CLEAR.max(1.5 * plain) });
    changes.extend(one_value.or_else(|| {
        let (value, below) = cut?.1;
        let above = (value, [0, 1].map(|side| tally.present[side] - below[side]));
        let bound = tally.format.write_to(value, range / 10.0);
        Some(match below[0] < above.1[0] {
            true => of_present(format!("up to {bound}:"), &(value, below)),
            false => of_present(format!("above {bound}:"), &above),
        })
    }));
    changes
}
