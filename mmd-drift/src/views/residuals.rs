//! The residuals view, which sees that a column follows the others more or less closely.

use super::definition::{Definition, any_of};
use crate::statistics::Statistics;

pub(super) const VIEW: Definition = Definition {
    name: "residuals",
    finding: "a column follows the others more or less closely",
    weight: |_| 2.2,
    score,
};

/// The score is the log mean exp of 0.45z² over the sums of the squared residuals of the columns that
/// the others predict best.
fn score(statistics: &Statistics) -> Option<Vec<f64>> {
    any_of(&statistics.sums.residuals)
}
