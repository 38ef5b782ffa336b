//! Columns that say how much a row counts: a number of equal rows, or a sampling weight.

use mmd_core::kernels::engine::Draw;

use crate::error::{Error, Result, SIDES, require};
use crate::field::{Cause, Flaw};
use crate::matching::Pair;
use crate::origin::Origin;

/// Counts are spelt out to this many rows of a sample, or to twice the rows of its table if that is more. So many
/// rows give any share to within 0.001.
const MOST_ROWS: usize = 2_000_000;

/// A sum of counts stays below this, so that it is exact.
const LARGEST_TOTAL: f64 = 1e15;

/// Whether a number can be a sampling weight or, if they `are_counts`, a count.
pub(crate) fn is_sound(value: f64, are_counts: bool) -> bool {
    (0.0..f64::INFINITY).contains(&value) && (!are_counts || value.fract() == 0.0)
}

/// That rule, as a clause on the `option` that named the column.
pub(crate) fn demand(option: &str, are_counts: bool) -> String {
    let kind = if are_counts { "whole number" } else { "finite number" };
    format!("{option} needs a {kind} of at least 0 in every row")
}

/// The numbers of one sample, for the `option` that named this column. They are all [sound](is_sound).
pub(crate) fn of_side(
    pair: &Pair,
    side: usize,
    option: &str,
    are_counts: bool,
    origin: &Origin,
) -> Result<Vec<f64>> {
    let (name, column) = (&pair.name, pair.sides[side].as_ref());
    let column =
        column.ok_or_else(|| Error::OneSided { name: name.clone(), lacking: SIDES[side] })?;
    let advice = format!(", but {}", demand(option, are_counts));
    if let Some(flaw) = column.flaw.as_deref() {
        return Err(origin.error(name, flaw, &advice));
    }
    let (is_numeric, values) =
        (column.cells.holds() == Some("numbers"), Vec::from_iter(column.cells.values()));
    if let Some(row) = values.iter().position(|&value| !is_numeric || !is_sound(value, are_counts))
    {
        let cell = column.cells.text(row).map_or("missing".into(), |text| format!("{text:.60}"));
        return Err(origin.error(
            name,
            &Flaw::new(row, Cause::Value, format!("the cell is {cell}")),
            &advice,
        ));
    }
    let (total, sample) = (values.iter().sum::<f64>(), origin.name());
    require!(
        !are_counts || (2.0..LARGEST_TOTAL).contains(&total),
        "the counts in {name:?} of {sample} sum to {total}, but they must sum to between 2 and 10¹⁵"
    );
    require!(
        are_counts || values.iter().filter(|&&value| value > 0.0).count() >= 2,
        "fewer than 2 rows of {sample} have a weight above 0 in {name:?}"
    );
    Ok(values)
}

/// Those of both samples.
pub(crate) fn read(
    pair: &Pair,
    option: &str,
    are_counts: bool,
    origins: &[Origin; 2],
) -> Result<[Vec<f64>; 2]> {
    let [x, y] = [0, 1].map(|side| of_side(pair, side, option, are_counts, &origins[side]));
    Ok([x?, y?])
}

/// Lists each row as often as it is counted. If that would be too long, it lists a random part of the counted rows,
/// which is a sample of the same distribution.
pub(crate) fn chosen(counts: &[f64], side: usize) -> Vec<u32> {
    let (total, most) = (counts.iter().sum::<f64>() as usize, MOST_ROWS.max(2 * counts.len()));
    let mut draw = Draw::new(0, side as u64);
    let mut places = match total {
        _ if total <= most => Vec::from_iter(0..total),
        _ if total <= 4 * most => draw.choose(&mut Vec::from_iter(0..total), most).to_vec(),
        _ => Vec::from_iter((0..most).map(|_| draw.below(total))),
    };
    places.sort_unstable();
    places.dedup();
    let (mut row, mut end) = (0, counts.first().map_or(0, |&count| count as usize));
    Vec::from_iter(places.into_iter().map(|place| {
        while place >= end {
            row += 1;
            end += counts[row] as usize;
        }
        row as u32
    }))
}

/// As [`chosen`], and says in the `notes` if that is only a part.
pub(crate) fn spell_out(
    counts: &[f64],
    (origin, side): (&Origin, usize),
    notes: &mut Vec<String>,
) -> Vec<u32> {
    let (rows, total) = (chosen(counts, side), counts.iter().sum::<f64>() as usize);
    if rows.len() < total {
        let (name, tested) = (origin.name(), rows.len());
        notes.push(format!(
            "The counts of {name} sum to {total}. A random {tested} of those rows were tested."
        ));
    }
    rows
}

/// Removes any weights of 0, which stand for no rows, and says so in the `notes`. Returns the rows that are left.
pub(crate) fn without_zeros(
    weights: &mut [Vec<f64>; 2],
    origins: &[Origin; 2],
    notes: &mut Vec<String>,
) -> Option<[Vec<u32>; 2]> {
    weights.iter().any(|weights| weights.contains(&0.0)).then(|| {
        [0, 1].map(|side| {
            let rows = Vec::from_iter(
                (0..weights[side].len() as u32).filter(|&row| weights[side][row as usize] > 0.0),
            );
            let (zeros, name) = (weights[side].len() - rows.len(), origins[side].name());
            notes.extend((zeros > 0).then(|| {
                format!("{zeros} row(s) of {name} have a weight of 0, and take no part.")
            }));
            weights[side].retain(|&weight| weight > 0.0);
            rows
        })
    })
}

/// Scales the weights of one sample to a mean of 1.
pub(crate) fn normalise(weights: &mut [f64]) {
    let largest = weights.iter().copied().fold(0.0, f64::max);
    let mean = weights.iter().map(|weight| weight / largest).sum::<f64>() / weights.len() as f64;
    weights.iter_mut().for_each(|weight| *weight = *weight / largest / mean);
}
