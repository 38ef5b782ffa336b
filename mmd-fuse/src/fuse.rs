//! The test's settings and their checks.

use mmd_core::kernels::engine::{positive, proportions};
use mmd_core::kernels::{Family, Grid, Kernels, Pooled};
use mmd_core::{NullTable, Outcome, PermutationTest, Result, Settings, TwoSampleTest};

use crate::statistic::SoftMaximum;
use crate::{FuseDetails, KernelScore};

/// The MMD-FUSE test.
///
/// | Setting | Default | Range |
/// |---|---|---|
/// | [`kernels`](Self::kernels) | Laplace and Gaussian, each on [`Grid::Linear`]`(10)` | 1 to 10,000 kernels |
/// | [`weights`](Self::weights) | equal | positive and finite, one for each kernel |
/// | [`temperature`](Self::temperature) | m + n | positive and finite |
///
/// [`PermutationTest`] has the other settings. All are checked when the test runs.
///
/// ```
/// use mmd_fuse::prelude::*;
///
/// let test = Fuse::default()
///     .kernels(Kernels::grid([Family::GAUSSIAN], Grid::Geometric(3)).and(Kernel::energy()))
///     .weights([1.0, 1.0, 1.0, 3.0])
///     .temperature(50.0);
/// let outcome = test.test(&[0.0, 0.1, 0.2, 0.4, 0.5], &[3.0, 3.1, 3.3, 3.4, 3.8])?;
/// assert_eq!(outcome.details.kernels[3].weight, 0.5);
/// assert!(outcome.rejects(0.05)?);
/// # Ok::<(), mmd_fuse::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Fuse {
    kernels: Option<Kernels>,
    weights: Option<Vec<f64>>,
    temperature: Option<f64>,
    settings: Settings,
}

impl Fuse {
    /// The kernels to fuse. If Gram matrices are tested, the default is those matrices.
    pub fn kernels(self, kernels: impl Into<Kernels>) -> Self {
        Self { kernels: Some(kernels.into()), ..self }
    }

    /// The prior weight of each kernel, in the kernels' order. They are scaled to sum to 1.
    pub fn weights(self, weights: impl Into<Vec<f64>>) -> Self {
        Self { weights: Some(weights.into()), ..self }
    }

    /// η. Large values give the maximum over the kernels, and small ones their weighted mean.
    pub fn temperature(self, temperature: f64) -> Self {
        Self { temperature: Some(temperature), ..self }
    }
}

impl TwoSampleTest for Fuse {
    type Details = FuseDetails;

    fn test_pooled(&self, pooled: &Pooled) -> Result<Outcome<FuseDetails>> {
        let temperature = self.temperature.unwrap_or(pooled.rows() as f64);
        positive("the temperature", temperature)?;
        let default = || Kernels::grid([Family::LAPLACE, Family::GAUSSIAN], Grid::Linear(10));
        let chosen = self.kernels.clone().or_else(|| Kernels::precomputed(pooled));
        let kernels = chosen.unwrap_or_else(default).resolve(pooled)?;
        let equal = vec![1.0; kernels.len()];
        let weights = proportions(self.weights.as_ref().unwrap_or(&equal), kernels.len())?;

        let table = NullTable::new(pooled, &kernels, &self.settings)?;
        let fused = SoftMaximum::new(&table, &weights, temperature);
        let statistics = fused.statistics();
        let score = |(k, (kernel, share)): (usize, _)| KernelScore {
            kernel,
            weight: weights[k],
            mmd2: table.kernels[k].mmd2[0],
            normalised: fused.normalised(k, 0),
            share,
        };
        let kernels = kernels.into_iter().zip(fused.shares()).enumerate().map(score).collect();
        let details = FuseDetails { kernels, temperature };
        Ok(Outcome::from_statistics(&table, statistics, fused.rounding(), details))
    }
}

impl PermutationTest for Fuse {
    fn settings_mut(&mut self) -> &mut Settings {
        &mut self.settings
    }
}
