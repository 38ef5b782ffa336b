//! Cells of the current sample that are like none in the reference: newly missing, or far out of its range.
//!
//! Such cells often come in one run or from a few entities. They then fill too few blocks or groups for those
//! to show them, although nothing in the reference suggests that such runs are normal.

use mmd_table::{Column, Format};

use super::found::Finding;

/// An outage has at least this share of the current rows, and this many.
const LEAST_SHARE: f64 = 0.05;
const FEWEST_ROWS: usize = 10;

/// A value is far out if it misses the reference's range by this many of that range's widths. A slow series
/// often leaves the range, but hardly ever so far.
const FAR: f64 = 2.0;

/// A column with fewer distinct values among so many of its cells may hold codes or seasons, which have no range.
const FEWEST_VALUES: usize = 20;
const SURVEYED: usize = 256;

pub struct Outage {
    pub rows: usize,
    /// What those rows are, as a predicate.
    predicate: String,
}

impl Outage {
    pub fn find(both: &[Column; 2]) -> Option<Self> {
        let [x, y] = both.each_ref().map(|cells| {
            let mut values = Vec::new();
            cells.copy_to(&mut values);
            values
        });
        let count = |is_odd: &dyn Fn(f64) -> bool| y.iter().filter(|&&value| is_odd(value)).count();
        let found = |rows: usize, predicate: String| {
            (rows >= FEWEST_ROWS && rows as f64 >= LEAST_SHARE * y.len() as f64)
                .then_some(Self { rows, predicate })
        };
        if !x.iter().any(|value| value.is_nan())
            && let Some(missing) = found(count(&f64::is_nan), "missing".into())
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
        let margin = FAR * (high - low);
        let far = count(&|value| value < low - margin || value > high + margin);
        let rows = stuck.map(|end| count(&|value| value == end)).fold(far, usize::max);
        let mut some = Vec::from_iter(
            x.iter().step_by(x.len().div_ceil(SURVEYED)).map(|value| value.to_bits()),
        );
        some.sort_unstable();
        some.dedup();
        let [low, high] = [low, high].map(|end| Format::Number.write(end));
        found(rows, format!("far outside the range from {low} to {high}"))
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
