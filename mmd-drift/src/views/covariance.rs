//! The covariance view, which sees that the columns vary together more or less closely.

use super::definition::{Definition, any_of};
use crate::statistics::Statistics;

pub(super) const VIEW: Definition = Definition {
    name: "covariance",
    finding: "the columns vary together more or less closely",
    weight,
    score,
};

/// Among hundreds of correlations, the few that are tested one by one are little of what could change.
fn weight(statistics: &Statistics) -> f64 {
    match statistics.clear_pairs {
        0 => 0.3,
        1..=512 => 0.7,
        _ => 2.0,
    }
}

/// The score is the log mean exp of 0.45z² over the sums of the whitened points' log lengths, and of
/// the terms of all clearly correlated pairs.
fn score(statistics: &Statistics) -> Option<Vec<f64>> {
    any_of(&statistics.sums.covariance)
}
