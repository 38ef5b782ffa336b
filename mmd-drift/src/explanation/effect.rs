//! A column's change in a few words.
//!
//! Each way to describe it gets a rough z-score, and the clearest are told.

use mmd_table::Format;

use super::tally::{Entry, Tally};

/// At most this many changes are told. All but the first must reach [`CLEAR`], and this share of the first.
const TOLD: usize = 2;
const CLEAR: f64 = 3.0;
const COMPARABLE: f64 = 0.3;

/// The levels that are named in a list, and the most letters shown of one.
const LISTED: usize = 3;
const LETTERS: usize = 30;

type Change = (f64, String);

/// Where rows depend on each other, the variance of the column's sums is `inflation` times as large.
pub(super) fn describe(tally: &Tally, inflation: f64) -> String {
    let mut changes = Vec::from_iter(share(tally, "missing", tally.missing()));
    let infinite = tally.infinite.iter();
    changes
        .extend(infinite.filter_map(|&(value, counts)| share(tally, &value.to_string(), counts)));
    let mut told = Vec::new();
    if tally.levels.is_some() {
        told.extend(by_level(tally, &mut changes));
    } else if !tally.present.contains(&0.0) {
        changes.extend(by_value(tally));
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

fn z_of_shares(counts: [f64; 2], totals: [f64; 2]) -> f64 {
    let pooled = (counts[0] + counts[1]) / (totals[0] + totals[1]);
    let error = (pooled * (1.0 - pooled) * (1.0 / totals[0] + 1.0 / totals[1])).sqrt();
    if error > 0.0 { (counts[1] / totals[1] - counts[0] / totals[0]).abs() / error } else { 0.0 }
}

fn share(tally: &Tally, what: &str, counts: [f64; 2]) -> Option<Change> {
    let z = z_of_shares(counts, tally.rows);
    (z > 0.0).then(|| (z, format!("{what} {}", Format::Share.change(tally.shares(counts)))))
}

fn short(tally: &Tally, value: f64) -> String {
    let name = tally.name(value);
    if name.chars().count() > LETTERS {
        name.chars().take(LETTERS - 1).chain(['…']).collect()
    } else {
        name
    }
}

/// Adds the changes in the levels' shares, and returns what must be said of new levels.
fn by_level(tally: &Tally, changes: &mut Vec<Change>) -> Option<String> {
    let (gone, new) = (tally.only_in(0), tally.only_in(1));
    let plain = |value| {
        String::from_iter(
            tally.name(value).to_lowercase().chars().filter(|c| !" .,_-'\"".contains(*c)),
        )
    };
    let commonest = new.first().map(|new| plain(new.0));
    let respelt = commonest.and_then(|new| gone.iter().find(|gone| plain(gone.0) == new));
    let is_told = |&(_, counts): &Entry| counts[0] == 0.0 || respelt.is_some() && counts[1] == 0.0;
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
    let told =
        |(z, entry): (f64, &Entry)| Some((z, share(tally, &short(tally, entry.0), entry.1)?.1));
    changes.extend(clearest.into_iter().filter_map(told));

    let mut names =
        Vec::from_iter(new.iter().take(LISTED).map(|entry| short(tally, entry.0))).join(", ");
    if new.len() > LISTED {
        names += &format!(" and {} more", new.len() - LISTED);
    }
    let rows = Format::Share.write(new.iter().map(|entry| entry.1[1]).sum::<f64>() / tally.rows[1]);
    let spelling =
        respelt.map(|old| format!(", perhaps {} respelt", short(tally, old.0))).unwrap_or_default();
    let plural = if new.len() > 1 { "s" } else { "" };
    (!new.is_empty()).then(|| format!("new level{plural}: {names} ({rows} of rows{spelling})"))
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

/// Both tables have values.
fn by_value(tally: &Tally) -> Vec<Change> {
    let z = |entry: &Entry| z_of_shares(entry.1, tally.present);
    let of_present = |what: String, entry: &Entry| {
        let shares = [0, 1].map(|side| entry.1[side] / tally.present[side]);
        (z(entry), format!("share {what} {}", Format::Share.change(shares)))
    };
    match tally.entries[..] {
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

    let medians = [0, 1].map(|side| tally.quantile(side, 0.5));
    let ranks = tally
        .cumulative()
        .zip(&tally.entries)
        .map(|((_, up_to), (_, own))| up_to[0] + up_to[1] - (own[0] + own[1]) / 2.0);
    let ranks: Vec<f64> = ranks.collect();
    let ((by_rank, moved), averages) =
        (compare(tally, |_, k, _| ranks[k]), mean(tally, |_, _, value| value));
    // With ties or skew, the medians may not show the direction in which the values moved.
    let follows = |[before, after]: [f64; 2]| {
        before != after && (after > before) == (by_rank[1] > by_rank[0])
    };
    let location =
        [("median", medians), ("mean", averages)].into_iter().find(|(_, values)| follows(*values));
    let mut changes = Vec::from_iter(
        location.map(|(name, values)| (moved, format!("{name} {}", tally.format.change(values)))),
    );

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
    let heaps = tally.entries.iter().filter(|(_, [before, after])| before + after > CLEAR);
    let one_value = heaps
        .max_by(|a, b| z(a).total_cmp(&z(b)))
        .filter(|entry| z(entry) > CLEAR.max(1.2 * plain));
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
