//! The segments view, which sees that a column changed among some of the rows.

use super::definition::Definition;
use crate::statistics::Statistics;

pub(super) const VIEW: Definition = Definition {
    name: "segments",
    finding: "a column changed among some of the rows",
    weight,
    score,
};

/// A change within one level, such as a country or a device, is common and no other view is made for it. Within a
/// range of numbers it is rarer, and the correlations and kernels see some of it. A caller who gives a
/// column asks about each of its strata.
fn weight(statistics: &Statistics) -> f64 {
    match &statistics.segments {
        Some(found) if found.has_given => 6.0,
        Some(found) if found.has_levels => 1.5,
        _ => 0.3,
    }
}

/// The score is the log mean exp of 0.45z² over the [sums within segments](crate::statistics::segments).
fn score(statistics: &Statistics) -> Option<Vec<f64>> {
    statistics.segments.as_ref().map(|found| found.scores.clone())
}
