//! What a view must say about itself.

use crate::soft_maximum::soft_maximum;
use crate::statistics::Statistics;

/// All that the default test knows of one view.
pub(crate) struct Definition {
    /// The name in reports, in lower case.
    pub name: &'static str,
    /// What has changed if the view sees drift, as a clause.
    pub finding: &'static str,
    /// The view's prior weight. Only the ratios between views matter, and only for the power.
    ///
    /// The weights are not derived. They were chosen with the kinds of drift in the first two tables of
    /// `experiments drift` in sight. They may depend on the pooled rows, but never on the labels.
    pub weight: fn(&Statistics) -> f64,
    /// Scores every labeling, or returns `None` if the view does not apply to these columns.
    pub score: fn(&Statistics) -> Option<Vec<f64>>,
}

/// The log mean exp of some sums' scores, unless there are none.
pub(super) fn any_of(sums: &[Vec<f32>]) -> Option<Vec<f64>> {
    (!sums.is_empty()).then(|| soft_maximum(sums))
}
