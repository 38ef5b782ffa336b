//! The joint view, which sees that several columns changed a little, or their combinations did.

use super::definition::Definition;
use crate::statistics::Statistics;

pub(super) const VIEW: Definition = Definition {
    name: "joint",
    finding: "several columns changed a little, or their combinations did",
    weight,
    score,
};

/// Each block of a slow column fills bins of its own, so under any labeling that column's shape seems to change.
/// The wide kernels then see a shift better than the columns view does.
fn weight(statistics: &Statistics) -> f64 {
    if statistics.is_resampled { 3.0 } else { 0.35 }
}

/// The score is the log mean exp of the standardised MMD², over the kernels on the scaled points.
fn score(statistics: &Statistics) -> Option<Vec<f64>> {
    Some(statistics.scaled.mmd2())
}
