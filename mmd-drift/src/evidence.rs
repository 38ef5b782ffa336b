//! Puts the views on one scale, and adds them up.

use mmd_core::Ranks;

use crate::views::ROUNDING;

/// Beyond this many of the largest scores, p-values follow an exponential tail and not the ranks.
const EXTRAPOLATED: usize = 10;

/// The tail's scale is the mean excess of about this many scores, and at least [`LEAST_SCALE`].
const FITTED: usize = 60;
const LEAST_SCALE: f64 = 0.25;

/// One view's scores as log(1/p), for each labeling.
///
/// By ranks alone, the best that a view could say would be 1/(B + 1), which every other view says of
/// some labeling by chance. The tail lets strong evidence in one view stand out. It treats all
/// labelings alike, so the level does not depend on how well it fits.
pub(crate) struct Evidence {
    pub surprises: Vec<f64>,
    /// The observed labeling's, by rank.
    pub p_value: f64,
}

impl Evidence {
    pub fn new(scores: &[f64]) -> Self {
        let (ranks, count) = (Ranks::new(scores, ROUNDING), scores.len());
        let threshold = ranks.largest((count / 10).clamp(1, EXTRAPOLATED));
        // The largest score is left out of the fit, since it may be drift.
        let fitted = (count / 5).clamp(1, FITTED);
        let excess: f64 = (1..fitted).map(|k| ranks.largest(k) - ranks.largest(fitted)).sum();
        let scale = (excess / (fitted - 1).max(1) as f64).max(LEAST_SCALE);
        let at_threshold = -ranks.p_value(threshold).ln();

        let mut surprises = vec![0.0; count];
        for (labeling, p_value) in ranks.p_values() {
            let beyond = scores[labeling] - threshold;
            surprises[labeling] =
                if beyond > ROUNDING { at_threshold + beyond / scale } else { -p_value.ln() };
        }
        Self { surprises, p_value: ranks.p_value(scores[0]) }
    }
}
