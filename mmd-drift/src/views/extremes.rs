//! The extremes view, which sees that one sample has more rows far from the centre.

use super::definition::{Definition, any_of};
use crate::statistics::Statistics;

pub(super) const VIEW: Definition = Definition {
    name: "extremes",
    finding: "one sample has more rows far from the centre",
    weight: |_| 0.7,
    score,
};

/// The score is the log mean exp of 0.45z² over the sums of the scaled points' squared lengths, and of
/// what those have beyond the bulk.
fn score(statistics: &Statistics) -> Option<Vec<f64>> {
    any_of(&statistics.sums.extremes)
}
