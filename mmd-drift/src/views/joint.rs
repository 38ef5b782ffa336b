//! The joint view, which sees that several columns changed a little, or their combinations did.

use super::definition::Definition;
use crate::soft_maximum::soft_maximum;
use crate::statistics::Statistics;

pub(super) const VIEW: Definition = Definition {
    name: "joint",
    finding: "several columns changed a little, or their combinations did",
    weight: 1.5,
    score,
};

/// The score is the log mean exp of the standardised MMD², over the kernels on the scaled points.
fn score(statistics: &Statistics) -> Option<Vec<f64>> {
    Some(soft_maximum(&Vec::from_iter(statistics.scaled.iter().map(|kernel| &kernel.mmd2))))
}
