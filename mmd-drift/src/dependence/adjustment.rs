//! Adds a comparison's strata and weights to the resampling that its dependence needs.

use mmd_core::{Resampling, Scheme};
use mmd_table::{Comparison, Weighing};

use super::Dependence;

/// Whether each group or block lies within one stratum.
fn are_nested(resampling: &Resampling, strata: &[u32], sizes: (usize, usize)) -> bool {
    if resampling.scheme() == Scheme::Rows {
        return true;
    }
    let mut pairs =
        Vec::from_iter(resampling.units(sizes).iter().zip(strata).map(|(&unit, &of)| [unit, of]));
    pairs.dedup();
    pairs.sort_unstable();
    pairs.array_windows().all(|[a, b]| a[0] != b[0] || a[1] == b[1])
}

impl Dependence {
    /// Units are moved within the strata. If they reach across strata, or rows have sampling weights, no such move
    /// keeps the distribution, and a bootstrap of the weighted rows takes its place.
    pub(crate) fn within(mut self, comparison: &Comparison) -> Self {
        let Some(weights) = comparison.weights() else { return self };
        let nested = comparison.strata().filter(|strata| {
            comparison.weighing() != Weighing::Sampling
                && self.resampling.scheme() != Scheme::Blocks
                && are_nested(&self.resampling, &strata.of_rows, comparison.sizes())
        });
        if let Some(strata) = nested {
            self.resampling = self.resampling.within(strata.of_rows.clone());
            self.description =
                self.description.replacen("were moved", "were moved within each stratum", 1);
            self.is_exact &= strata.is_exact;
        } else {
            self.resampling = self.resampling.weights(weights.clone());
            self.for_quick = self.for_quick.map(|blocks| blocks.weights(weights.clone()));
            self.description =
                self.description.replacen("were moved", "were weighted and given random signs", 1);
            (self.is_exact, self.is_bootstrap) = (false, true);
        }
        self
    }
}
