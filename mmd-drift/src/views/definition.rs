//! What a view must say about itself.

use crate::statistics::Statistics;

/// All that the default test knows of one view.
pub(crate) struct Definition {
    /// The name in reports, in lower case.
    pub name: &'static str,
    /// What has changed if the view sees drift, as a clause.
    pub finding: &'static str,
    /// The view's prior weight. Only the ratios between views matter, and only for the power.
    ///
    /// The weights are not derived. They were chosen with the power suite's first twelve kinds of
    /// drift in sight: 1 for an ordinary view, and less for one that sees a narrow kind of change.
    pub weight: f64,
    /// Scores every labeling, or returns `None` if the view does not apply to these columns.
    pub score: fn(&Statistics) -> Option<Vec<f64>>,
}
