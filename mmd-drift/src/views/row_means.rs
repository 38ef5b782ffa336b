//! The row means view, which sees that the columns rose or fell together.

use super::definition::{Definition, any_of};
use crate::statistics::Statistics;

pub(super) const VIEW: Definition = Definition {
    name: "row means",
    finding: "the columns rose or fell together",
    weight: |_| 0.4,
    score,
};

/// The score is 0.45z², for the sum of all normal scores over the smaller sample.
fn score(statistics: &Statistics) -> Option<Vec<f64>> {
    any_of(&statistics.sums.row_means)
}
