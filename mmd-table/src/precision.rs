//! Compares numbers at the precision of the coarser sample, since how a file was saved is no drift.
//!
//! These rules look at the samples' labels, so each needs evidence that chance would hardly ever give.

use foldhash::HashMap;
use rayon::prelude::*;

use crate::column::{Column, Kind};
use crate::names::stem;

/// The most that the chance may be of all finer cells falling into one sample.
const BY_CHANCE: f64 = 1e-6;

/// So many cells of each sample show, in two rounds, whether a closer look is needed.
const SURVEYED: [usize; 2] = [24, 1000];

/// The decimals that are tried, and the most significant digits. A negative number stands for tens or hundreds.
const DECIMALS: std::ops::RangeInclusive<i32> = -6..=12;
const MOST_DIGITS: i32 = 10;

/// Of the other sample's cells that are not 0, the first share must be finer for a finding, and the second for
/// rounding. Fewer are more likely new values, such as a mean that was filled in.
const FINER: [f64; 2] = [0.1, 0.5];

/// The coarser sample must span this many of its steps, or else rounding could hide a real change, as that of
/// flags to probabilities. A constant must have this many digits.
const FEWEST_STEPS: f64 = 6.0;
const DIGITS_OF_A_CONSTANT: i32 = 4;

/// What arithmetic leaves of 0 is below this share of the column's largest number, and none is in the next
/// factor above it.
const RESIDUE: f64 = 1e-13;
const GAP: f64 = 1e4;

fn magnitude(value: f64) -> i32 {
    value.abs().log10().floor() as i32
}

/// The fewest decimals that write the value, to the accuracy of single precision if it is stored so.
fn decimals(value: f64) -> i32 {
    let tolerance =
        if value.fract() != 0.0 && f64::from(value as f32) == value { 1.2e-7 } else { 1e-14 };
    let is_exact = |steps: f64| (steps - steps.round()).abs() <= tolerance * steps.abs();
    let first = (-magnitude(value) - 1).max(*DECIMALS.start());
    let all = (first..=*DECIMALS.end()).scan(value * 10_f64.powi(first - 1), |steps, k| {
        *steps *= 10.0;
        Some((k, *steps))
    });
    let mut all = all.take_while(|(_, steps)| tolerance * steps.abs() < 0.05);
    all.find(|&(_, steps)| is_exact(steps)).map_or(i32::MAX / 2, |(k, _)| k)
}

/// The most decimals and significant digits of some numbers.
#[derive(Clone, Copy, PartialEq)]
struct Precision {
    decimals: i32,
    digits: i32,
}

impl Precision {
    const FULL: Self = Self { decimals: i32::MAX / 2, digits: i32::MAX / 2 };

    fn of(values: impl Iterator<Item = f64>) -> Self {
        let mut found = Self { decimals: *DECIMALS.start(), digits: 0 };
        for value in values {
            let decimals = decimals(value);
            if decimals > *DECIMALS.end() {
                return Self::FULL;
            }
            found.decimals = found.decimals.max(decimals);
            found.digits = found.digits.max(decimals + magnitude(value) + 1);
        }
        found
    }

    /// The decimals that a value of this size keeps.
    fn at(self, value: f64) -> i32 {
        self.decimals.min(self.digits - 1 - magnitude(value))
    }

    fn words(self) -> String {
        match self.decimals {
            _ if self.digits <= MOST_DIGITS => format!("{} significant digits", self.digits),
            ..0 => format!("multiples of {}", 10_f64.powi(-self.decimals)),
            0 => "whole numbers".into(),
            1 => "1 decimal".into(),
            count => format!("{count} decimals"),
        }
    }
}

fn is_telling(value: &f64) -> bool {
    value.is_finite() && *value != 0.0
}

fn survey<'c>(cells: &'c Column, count: usize) -> impl Iterator<Item = f64> + Clone + 'c {
    (0..cells.rows()).step_by(cells.rows().div_ceil(count)).map(|row| cells.number(row))
}

/// Levels each of these named `columns`. Returns what was found, as a column's name and a predicate.
pub(crate) fn level_all<'c, 'a: 'c>(
    columns: impl IndexedParallelIterator<Item = (&'c String, &'c mut [Column<'a>; 2])>,
) -> Vec<(String, String)> {
    let mut found: Vec<_> = columns
        .filter_map(|(name, both)| Some((stem(name).to_owned(), level_out(both)?)))
        .collect();
    found.dedup_by(|a, b| a.0 == b.0);
    found
}

/// Rounds the finer sample where that is safe. Returns what was found, as a predicate.
pub(crate) fn level_out(both: &mut [Column; 2]) -> Option<String> {
    both.iter().all(|cells| matches!(cells.kind, Kind::Numbers | Kind::Durations)).then_some(())?;
    let residue = clear_residue(both);
    let looks_coarser = |side: usize, count: usize| {
        let some = |side: usize| survey(&both[side], 8 * count).filter(is_telling).take(count);
        let precision = Precision::of(some(side));
        let finer =
            || some(1 - side).filter(|&value| decimals(value) > precision.at(value)).count();
        precision != Precision::FULL
            && finer() as f64 > FINER[0] / 2.0 * some(1 - side).count() as f64
    };
    let coarse = Vec::from_iter(
        (0..2).filter(|&side| SURVEYED.into_iter().all(|count| looks_coarser(side, count))),
    );
    coarse.into_iter().find_map(|coarse| round_to(both, coarse)).or(residue)
}

const SAMPLES: [&str; 2] = ["the reference", "the current sample"];

fn round_to(both: &mut [Column; 2], coarse: usize) -> Option<String> {
    let telling = |side: usize| both[side].values().filter(is_telling);
    let (mut precision, own) = (Precision::of(telling(coarse)), telling(coarse).count());
    (precision != Precision::FULL).then_some(())?;
    // The digits are a limit of their own only if they, and not the decimals, hold many cells back.
    let held = telling(coarse).filter(|&value| precision.at(value) < precision.decimals).count();
    let digits = precision.digits;
    if 5 * held < own || !(2..=MOST_DIGITS).contains(&digits) {
        precision.digits = Precision::FULL.digits;
    }
    let others = telling(1 - coarse).count();
    let finer = telling(1 - coarse).filter(|&value| decimals(value) > precision.at(value)).count();
    let chance = (others as f64 / (own + others) as f64).powf(finer as f64);
    let rest = (1.0 - finer as f64 / (own + others) as f64).powf(own as f64);
    (chance.min(rest) < BY_CHANCE && finer as f64 >= FINER[0] * others as f64).then_some(())?;

    let finite = || both[coarse].values().filter(|value| value.is_finite());
    let [low, high] = [f64::min, f64::max].map(|end| finite().reduce(end).unwrap_or(0.0));
    let steps = ((high - low) * 10_f64.powi(precision.decimals)).round();
    let is_safe = steps >= FEWEST_STEPS || low == high && digits >= DIGITS_OF_A_CONSTANT;
    (is_safe || steps > 1.0).then_some(())?;
    let [few, many] = [coarse, 1 - coarse].map(|side| SAMPLES[side]);
    let found = format!("is rounded to {} in {few}, but not in {many}", precision.words());
    if !is_safe || (finer as f64) < FINER[1] * others as f64 {
        return Some(found);
    }
    // Single precision keeps 7 to 9 digits, and the last of those need not be the rounded ones.
    let singles =
        (digits >= 7).then(|| telling(coarse).map(|value| ((value as f32).to_bits(), value)));
    let singles = HashMap::from_iter(
        singles
            .into_iter()
            .flatten()
            .filter(|&(bits, value)| f32::from_bits(bits).to_string().parse() == Ok(value)),
    );
    let rounded = |(row, value): (usize, f64)| {
        if let Some(&same) =
            singles.get(&(value as f32).to_bits()).or((!is_telling(&value)).then_some(&value))
        {
            return same;
        }
        // Ties go up and down in an irregular order, since nobody knows on which side the full value lay.
        let nudge = if (row as u32).wrapping_mul(0x9e37_79b9) >> 31 == 0 { 1e-4 } else { -1e-4 };
        let (decimals, power) = (precision.at(value), 10_f64.powi(precision.at(value).abs()));
        if decimals < 0 {
            (value / power + nudge).round() * power
        } else {
            (value * power + nudge).round() / power
        }
    };
    let cells = &mut both[1 - coarse];
    *cells = Column::numbers(Vec::from_iter(cells.values().enumerate().map(rounded)))
        .of_kind(cells.kind.clone());
    Some(found + ", so both were compared at that precision")
}

/// Where one sample has 0 and the other has what arithmetic left of it, makes that 0 as well.
fn clear_residue(both: &mut [Column; 2]) -> Option<String> {
    let sizes = |side: usize| {
        survey(&both[side], 2 * SURVEYED[0]).map(f64::abs).filter(|size| size.is_finite())
    };
    let side = (0..2).find(|&side| {
        sizes(1 - side).any(|size| size == 0.0) && sizes(side).any(|size| size > 0.0 && size < 1e-6)
    })?;
    let largest = sizes(0).chain(sizes(1)).fold(0.0, f64::max);
    // A column of nothing else shows no scale, so it is taken to be about 1.
    let bound = RESIDUE
        * if largest < RESIDUE && sizes(1 - side).all(|size| size == 0.0) { 1.0 } else { largest };
    let count = |side: usize, most: f64| {
        both[side].present().filter(|v| *v != 0.0 && v.abs() < most).count()
    };
    let (residues, share) =
        (count(side, bound), both[side].rows() as f64 / (both[0].rows() + both[1].rows()) as f64);
    let zeros = both[1 - side].present().filter(|&value| value == 0.0).count();
    let chance = share.powf(residues as f64) * (1.0 - share).powf(zeros.min(residues) as f64);
    (chance < BY_CHANCE
        && count(side, GAP * bound) == residues
        && count(1 - side, GAP * bound) == 0)
        .then_some(())?;
    let cleared = both[side].values().map(|value| if value.abs() < bound { 0.0 } else { value });
    both[side] = Column::numbers(Vec::from_iter(cleared)).of_kind(both[side].kind.clone());
    Some(format!("has rounding errors around 0 in {}, which were taken for 0", SAMPLES[side]))
}
