//! The whitened view, which sees that the columns moved in a way that their correlations do not explain.

use super::definition::Definition;
use crate::statistics::Statistics;

pub(super) const VIEW: Definition = Definition {
    name: "whitened",
    finding: "the columns moved in a way that their correlations do not explain",
    weight: |statistics| if statistics.clear_pairs > 0 { 2.5 } else { 0.4 },
    score,
};

/// The score is the log mean exp of the standardised MMD², over the kernels on the whitened points.
fn score(statistics: &Statistics) -> Option<Vec<f64>> {
    Some(statistics.whitened.mmd2())
}
