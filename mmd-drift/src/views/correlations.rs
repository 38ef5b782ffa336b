//! The correlations view, which sees that a correlation between columns changed.

use super::definition::{Definition, any_of};
use crate::statistics::Statistics;

pub(super) const VIEW: Definition = Definition {
    name: "correlations",
    finding: "a correlation between columns changed",
    weight: |statistics| if statistics.clear_pairs > 0 { 1.6 } else { 0.1 },
    score,
};

/// The score is the log mean exp of 0.45z² over the most correlated pairs of columns.
fn score(statistics: &Statistics) -> Option<Vec<f64>> {
    any_of(&statistics.sums.pairs)
}
