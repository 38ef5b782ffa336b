//! The covariance view, which sees that the columns vary together more or less closely.

use super::definition::{Definition, any_of};
use crate::statistics::Statistics;

pub(super) const VIEW: Definition = Definition {
    name: "covariance",
    finding: "the columns vary together more or less closely",
    weight: |statistics| if statistics.has_correlations { 0.7 } else { 0.3 },
    score,
};

/// The score is the log mean exp of 0.45z² over the sums of the whitened points' log lengths, and of
/// the terms of all clearly correlated pairs.
fn score(statistics: &Statistics) -> Option<Vec<f64>> {
    any_of(&statistics.sums.covariance)
}
