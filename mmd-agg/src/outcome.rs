//! What MMDAgg reports beside the common outcome.

use mmd_core::extension::Ranks;
use mmd_core::kernels::Kernel;
use mmd_core::{NullTable, Result, check_alpha};

use crate::Correction;

/// The evidence of each kernel. [`AggDetails::decide`] reads it at any level.
#[derive(Clone, Debug)]
pub struct AggDetails {
    /// The kernels, with the bandwidths that were used.
    pub(crate) kernels: Vec<Kernel>,
    pub(crate) weights: Vec<f64>,
    pub(crate) table: NullTable,
    pub(crate) ranks: Vec<Ranks>,
    /// minₖ pₖ/wₖ for each labeling.
    pub(crate) levels: Vec<f64>,
    pub(crate) p_value: f64,
}

/// The aggregated test at one level.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Decision {
    /// Whether any kernel rejects.
    pub reject: bool,
    /// The correction. Bonferroni's is α, and the others are usually several times that.
    pub u: f64,
    /// Each kernel, in the order given.
    pub kernels: Vec<KernelVerdict>,
}

/// One kernel's test.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct KernelVerdict {
    /// The kernel, with the bandwidth that was used.
    pub kernel: Kernel,
    /// wₖ.
    pub weight: f64,
    /// Its estimate of MMD².
    pub mmd2: f64,
    /// The null value that `mmd2` must exceed.
    pub quantile: f64,
    /// Its own p-value, not corrected for the other kernels.
    pub p_value: f64,
    /// u·wₖ, the most that `p_value` may be.
    pub threshold: f64,
    /// Whether `p_value` is within `threshold`, or equally, whether `mmd2` exceeds `quantile`.
    pub rejects: bool,
}

impl AggDetails {
    /// Each kernel's MMD², quantile, p-value and threshold at level `alpha`. No pair is visited again,
    /// so levels and corrections can be compared on one run.
    ///
    /// ```
    /// use mmd_agg::prelude::*;
    ///
    /// let x: Vec<f64> = (0..40).map(f64::from).collect();
    /// let y: Vec<f64> = (20..60).map(f64::from).collect();
    /// let details = Agg::default().permutations(4000).test(&x, &y)?.details;
    /// let paper = details.decide(0.05, Correction::TwoStage { b1: 2000, b2: 2000, b3: 50 })?;
    /// assert!(paper.reject && paper.u > details.decide(0.05, Correction::Bonferroni)?.u);
    /// # Ok::<(), mmd_agg::Error>(())
    /// ```
    pub fn decide(&self, alpha: f64, correction: Correction) -> Result<Decision> {
        check_alpha(alpha, self.table.requested())?;
        let (pools, u) = correction.solve(self, alpha)?;
        let verdict = |(k, pool): (usize, &Ranks)| {
            let (weight, mmd2) = (self.weights[k], self.table.kernels[k].mmd2[0]);
            let (p_value, rejects) = (pool.p_value(mmd2), |p_value: f64| p_value / weight <= u);
            KernelVerdict {
                kernel: self.kernels[k].clone(),
                weight,
                mmd2,
                quantile: pool.quantile(rejects),
                p_value,
                // The product may round to the other side of a p-value than the quotient does.
                threshold: match rejects(p_value) {
                    true => p_value.max(u * weight),
                    false => p_value.next_down().min(u * weight),
                },
                rejects: rejects(p_value),
            }
        };
        let kernels: Vec<_> = pools.iter().enumerate().map(verdict).collect();
        Ok(Decision { reject: kernels.iter().any(|kernel| kernel.rejects), u, kernels })
    }
}
