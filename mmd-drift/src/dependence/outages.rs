//! Cells of the current sample that are like none in the reference: newly missing, or far out of its range.
//!
//! Such cells often come in one run or from a few entities. They then fill too few blocks or groups for those
//! to show them, although nothing in the reference suggests that such runs are normal.

use mmd_table::{Comparison, Format};

use super::found::Finding;

/// An outage has at least this share of the current rows, and this many.
const LEAST_SHARE: f64 = 0.05;
const FEWEST_ROWS: usize = 10;

/// A value is far out if it misses the reference's range by this many of that range's widths. A slow series
/// often leaves the range, but hardly ever so far.
const FAR: f64 = 2.0;

/// Values that miss it by this many widths are an outage in any share of the rows.
const VERY_FAR: f64 = 8.0;

/// A column with fewer distinct values among so many of its cells may hold codes or seasons, which have no range.
const FEWEST_VALUES: usize = 20;
const SURVEYED: usize = 256;

pub struct Outage {
    pub rows: usize,
    /// What those rows are, as a predicate.
    predicate: String,
}

impl Outage {
    pub fn find(comparison: &Comparison, part: usize) -> Option<Self> {
        let both = &comparison.parts()[part];
        let [x, y] = both.each_ref().map(|cells| {
            let mut values = Vec::new();
            cells.copy_to(&mut values);
            values
        });
        let count = |is_odd: &dyn Fn(f64) -> bool| y.iter().filter(|&&value| is_odd(value)).count();
        let are_many = |rows: &usize| *rows as f64 >= LEAST_SHARE * y.len() as f64;
        let found = |rows: Option<usize>, predicate: String| {
            Some(Self { rows: rows.filter(|&rows| rows >= FEWEST_ROWS)?, predicate })
        };
        if !x.iter().any(|value| value.is_nan())
            && let Some(missing) =
                found(Some(count(&f64::is_nan)).filter(are_many), "missing".into())
        {
            return Some(missing);
        }
        // A reference that is far the shorter sample has shown little of its range.
        if both[0].levels().is_some() || 4 * x.len() < y.len() {
            return None;
        }
        let range = |values: &[f64]| {
            values
                .iter()
                .fold([f64::MAX, f64::MIN], |[low, high], &value| [low.min(value), high.max(value)])
        };
        let ([low, high], ends) = (range(&x), range(&y));
        if ends[0] >= low && ends[1] <= high {
            return None;
        }
        // A sensor that sticks at a new extreme need not be far out.
        let stuck = ends.into_iter().filter(|end| !(low..=high).contains(end));
        let stuck = stuck.filter(|end| (end - end.clamp(low, high)).abs() > 0.25 * (high - low));
        let beyond = |widths: f64| {
            count(&|value| (value - value.clamp(low, high)).abs() > widths * (high - low))
        };
        let rows = stuck.map(|end| count(&|value| value == end)).fold(beyond(FAR), usize::max);
        // A counter or a total that only rises through both samples is no slow swing.
        let only_rises = x.iter().chain(&y).is_sorted();
        let rows = Some(rows)
            .filter(are_many)
            .or_else(|| Some(beyond(if only_rises { 0.0 } else { VERY_FAR })));
        let mut some = Vec::from_iter(
            x.iter().step_by(x.len().div_ceil(SURVEYED)).map(|value| value.to_bits()),
        );
        some.sort_unstable();
        some.dedup();
        let [low, high] = [low, high].map(|end| Format::Number.write(end));
        let range = if comparison.is_private(part) {
            "of the reference".into()
        } else {
            format!("from {low} to {high}")
        };
        found(rows, format!("{}outside the range {range}", if only_rises { "" } else { "far " }))
            .filter(|_| some.len() >= FEWEST_VALUES)
    }

    /// The finding for the column of this `name`, in a current sample of so many `rows`.
    pub fn finding(&self, name: &str, rows: usize) -> Finding {
        let share = Format::Share.write(self.rows as f64 / rows as f64);
        let message = format!(
            "{name:?} is {} in {} current rows ({share}), and in none of the reference.",
            self.predicate, self.rows
        );
        Finding { kind: "outage", column: Some(name.into()), message }
    }
}
