//! The correction u: kernel k rejects if its p-value is at most u·wₖ.

use std::borrow::Cow;

use mmd_core::Result;
use mmd_core::extension::Ranks;
use mmd_core::kernels::Error;
use mmd_core::kernels::engine::positive;

use crate::AggDetails;

/// How u is found.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Correction {
    /// The correction comes from one pool of all labelings. The level is exact, and the decision is that of the p-value.
    #[default]
    Pooled,
    /// The paper's rule, for a test that was run with at least `b1 + b2` permutations.
    ///
    /// Its level can reach (⌊α·b2⌋ + 1)/(b2 + 1), slightly above α. If the test enumerated all
    /// labelings, both stages use them all.
    TwoStage {
        /// B1: the labelings that, with the observed one, give each kernel's quantiles.
        b1: usize,
        /// B2: the further labelings on which the chance that any kernel rejects is estimated.
        b2: usize,
        /// B3: the steps of the bisection for u. The paper uses 50.
        b3: usize,
    },
    /// u = α. It ignores that kernels agree, so it loses power as they grow many, and kernel k
    /// cannot reject at all unless B + 1 ≥ 1/(α·wₖ).
    Bonferroni,
}

impl Correction {
    /// Each kernel's pool of values, and u.
    pub(crate) fn solve(self, test: &AggDetails, alpha: f64) -> Result<(Cow<'_, [Ranks]>, f64)> {
        let count = test.levels.len();
        match self {
            Self::Pooled => Ok((Cow::from(&test.ranks), pooled(test, alpha))),
            Self::Bonferroni => Ok((Cow::from(&test.ranks), alpha)),
            Self::TwoStage { b1, b2, b3 } => {
                for (name, value) in [("b1", b1), ("b2", b2), ("b3", b3)] {
                    positive(name, value as f64)?;
                }
                let (first, second) = if test.table.is_exhaustive() {
                    (count, 0..count)
                } else if b1.saturating_add(b2) < count {
                    (1 + b1, 1 + b1..1 + b1 + b2)
                } else {
                    let (value, range) =
                        (b1 as f64 + b2 as f64, "at most the number of permutations");
                    return Err(Error::Setting { name: "b1 + b2", value, range }.into());
                };
                let pools = Ranks::of_each(&test.table.kernels, first);
                let levels: Vec<f64> = second.map(|b| level(test, &pools, b)).collect();
                let highest = 1.0 / test.weights.iter().copied().fold(0.0, f64::max);
                Ok((pools.into(), bisect(&levels, alpha, highest, b3)))
            }
        }
    }
}

/// The largest u at which at most a share α of the labelings reject. If the observed labeling wins a
/// tie just beyond it, u is that labeling's level, so that the kernels' verdicts match the p-value.
fn pooled(test: &AggDetails, alpha: f64) -> f64 {
    let mut levels = test.levels.clone();
    let allowed =
        (1..levels.len()).take_while(|&k| k as f64 / levels.len() as f64 <= alpha).count();
    let (lower, &mut too_high, _) = levels.select_nth_unstable_by(allowed, f64::total_cmp);
    let u = lower.iter().copied().filter(|&level| level < too_high).fold(0.0, f64::max);
    if test.p_value <= alpha { u.max(test.levels[0]) } else { u }
}

/// The smallest u at which some kernel's MMD² under `labeling` exceeds its quantile in `pools`.
fn level(test: &AggDetails, pools: &[Ranks], labeling: usize) -> f64 {
    let kernels = test.table.kernels.iter().zip(pools).zip(&test.weights);
    let levels = kernels.map(|((null, pool), weight)| pool.p_value(null.mmd2[labeling]) / weight);
    levels.fold(f64::INFINITY, f64::min)
}

/// The lower end after `steps` halvings of 0 to `high`, in search of the u at which a share α of `levels` reject.
fn bisect(levels: &[f64], alpha: f64, mut high: f64, steps: usize) -> f64 {
    let mut low = 0.0_f64;
    // No interval of doubles can be halved more often.
    for _ in 0..steps.min(2100) {
        let u = low.midpoint(high);
        let rejecting = levels.iter().filter(|&&level| level <= u).count();
        *(if rejecting as f64 / levels.len() as f64 <= alpha { &mut low } else { &mut high }) = u;
    }
    low
}
