//! The columns view, which sees that single columns changed.

use super::definition::Definition;
use crate::statistics::Statistics;

pub(super) const VIEW: Definition =
    Definition { name: "columns", finding: "single columns changed", weight: 1.0, score };

/// The score is the log mean exp of the [columns' own scores](crate::statistics::columns).
fn score(statistics: &Statistics) -> Option<Vec<f64>> {
    statistics.columns.clone()
}
