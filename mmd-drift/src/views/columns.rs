//! The columns view, which sees that single columns changed.

use super::definition::Definition;
use crate::statistics::Statistics;

pub(super) const VIEW: Definition =
    Definition { name: "columns", finding: "single columns changed", weight, score };

/// Where quick columns are scored on short blocks and the other views have only a few long ones, this view is far
/// the strongest, and gets about half of the weight.
fn weight(statistics: &Statistics) -> f64 {
    if statistics.has_short_blocks { 10.0 } else { 2.0 }
}

/// The score is the log mean exp of the [columns' own scores](crate::statistics::columns).
fn score(statistics: &Statistics) -> Option<Vec<f64>> {
    statistics.columns.clone()
}
