//! The spread view, which sees that the rows are more or less spread out.

use super::definition::Definition;
use crate::scores::SLOPE;
use crate::soft_maximum::soft_maximum;
use crate::statistics::Statistics;

pub(super) const VIEW: Definition = Definition {
    name: "spread",
    finding: "the rows are more or less spread out",
    weight: |_| 0.5,
    score,
};

/// The score is the log mean exp of 0.45z² over the kernels on the scaled points, with z their
/// standardised [spread](mmd_core::KernelNull::spread).
fn score(statistics: &Statistics) -> Option<Vec<f64>> {
    let spreads = statistics.scaled.kernels.iter().map(|kernel| kernel.spread.iter());
    let scores = spreads.map(|spread| Vec::from_iter(spread.map(|z| SLOPE * z * z)));
    Some(soft_maximum(&Vec::from_iter(scores)))
}
