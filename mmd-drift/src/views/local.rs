//! The local view, which sees that the rows cluster differently at a fine scale.

use super::definition::Definition;
use crate::scores::SLOPE;
use crate::statistics::Statistics;

pub(super) const VIEW: Definition = Definition {
    name: "local",
    finding: "the rows cluster differently at a fine scale",
    weight,
    score,
};

/// The clumps of dependent rows are their groups or blocks, and tell nothing.
fn weight(statistics: &Statistics) -> f64 {
    if statistics.scaled.is_clumpy && !statistics.is_resampled { 10.0 } else { 0.1 }
}

/// The score is the sum of 0.45z² for the narrowest kernel's MMD² and for its spread. A negative MMD² is
/// no sign of drift, and counts as 0.
fn score(statistics: &Statistics) -> Option<Vec<f64>> {
    let kernel = statistics.scaled.kernels.first()?;
    let both = kernel.mmd2.iter().zip(&kernel.spread);
    Some(both.map(|(mmd2, spread)| SLOPE * (mmd2.max(0.0).powi(2) + spread * spread)).collect())
}
