//! Puts the views on one scale, and adds them up.

use mmd_core::extension::Ranks;
use rayon::prelude::*;

use crate::outcome::ViewEvidence;
use crate::scores::ROUNDING;
use crate::soft_maximum::soft_maximum;
use crate::statistics::Statistics;
use crate::views::View;

/// Beyond this many of the largest scores, p-values follow an exponential tail and not the ranks.
const EXTRAPOLATED: usize = 10;

/// The tail's scale is the mean excess of about this many scores, and at least [`LEAST_SCALE`].
/// These two and [`EXTRAPOLATED`] are choices, not derived. They affect the power, and never the level.
const FITTED: usize = 60;
const LEAST_SCALE: f64 = 0.25;

/// The power of 1/p that is added up. Below 1, several views that each see a little count for more against
/// one that sees much by chance. It was chosen with the weights.
const POWER: f64 = 0.7;

/// One view's scores as log(1/p), for each labeling.
///
/// By ranks alone, the best that a view could say would be 1/(B + 1), which every other view says of
/// some labeling by chance. The tail lets strong evidence in one view stand out. It treats all
/// labelings alike, so the level does not depend on how well it fits.
pub(crate) struct Evidence {
    pub surprises: Vec<f64>,
    /// The observed labeling's p-value, by rank.
    p_value: f64,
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

/// Returns log Σ w/p^0.7 for each labeling, over the views that apply, and each view's part in the first.
pub(crate) fn combine(found: &Statistics) -> (Vec<f64>, Vec<ViewEvidence>) {
    let score = |&view: &View| Some((view, (view.definition().score)(found)?));
    let scores: Vec<_> = View::ALL.par_iter().filter_map(score).collect();
    let weight = |view: View| (view.definition().weight)(found);
    let mean_weight =
        scores.iter().map(|(view, _)| weight(*view)).sum::<f64>() / scores.len() as f64;
    let weigh = |(view, scores): &(View, Vec<f64>)| {
        let (Evidence { mut surprises, p_value }, weight) =
            (Evidence::new(scores), (weight(*view) / mean_weight).ln());
        surprises.iter_mut().for_each(|surprise| *surprise = POWER * *surprise + weight);
        (surprises, p_value)
    };
    let (terms, p_values): (Vec<_>, Vec<_>) = scores.par_iter().map(weigh).unzip();
    let statistics = soft_maximum(&terms);
    let part = |k: usize| {
        let share = (terms[k][0] - statistics[0]).exp() / scores.len() as f64;
        ViewEvidence { view: scores[k].0, p_value: p_values[k], share }
    };
    let mut order: Vec<usize> = (0..scores.len()).collect();
    order.sort_by(|&a, &b| terms[b][0].total_cmp(&terms[a][0]));
    let views = order.into_iter().map(part).collect();
    (statistics, views)
}
