//! The correlations view, which sees that a correlation between columns changed.

use super::definition::Definition;
use crate::soft_maximum::soft_maximum;
use crate::statistics::Statistics;

pub(super) const VIEW: Definition = Definition {
    name: "correlations",
    finding: "a correlation between columns changed",
    weight: 0.5,
    score,
};

/// The score is the log mean exp of 0.45z² over the most correlated pairs of columns.
fn score(statistics: &Statistics) -> Option<Vec<f64>> {
    Some(soft_maximum(&statistics.sums.as_ref()?.pairs))
}
