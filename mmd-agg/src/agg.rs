//! The test's settings.

use mmd_core::extension::Ranks;
use mmd_core::kernels::{Family, Grid, Kernels, Pooled};
use mmd_core::{NullTable, Outcome, PermutationTest, Result, Settings, TwoSampleTest};

use crate::statistic::Evidence;
use crate::{AggDetails, Weights};

const FAMILIES: [Family; 2] = [Family::LAPLACE, Family::GAUSSIAN];

/// The aggregated MMD test. Its statistic is −log minₖ pₖ/wₖ.
///
/// | Setting | Default | Range |
/// |---|---|---|
/// | [`kernels`](Self::kernels) | Laplace and Gaussian, each on [`Grid::Adaptive`]`(10)` | 1 to 10,000 kernels |
/// | [`weights`](Self::weights) | [`Weights::Uniform`] | |
///
/// [`PermutationTest`] has the other settings, among them the wild bootstrap and the incomplete
/// designs of MMDAggInc. All are checked when the test runs.
///
/// ```
/// use mmd_agg::prelude::*;
///
/// let test = Agg::default()
///     .kernels(Kernels::grid([Family::GAUSSIAN], Grid::doublings(-4..=0)))
///     .weights(Weights::Increasing)
///     .labelings(Labelings::SignFlips);
/// let x: Vec<f64> = (0..30).map(f64::from).collect();
/// let y: Vec<f64> = (25..55).map(f64::from).collect();
/// assert!(test.test(&x, &y)?.rejects(0.01)?);
/// # Ok::<(), mmd_agg::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Agg {
    kernels: Option<Kernels>,
    weights: Weights,
    settings: Settings,
}

impl Agg {
    /// The test of the paper's optimality theorem: [`Grid::Minimax`] with [`Weights::InverseSquare`].
    /// Its bandwidths are in the units of the data, which should lie in the unit cube.
    pub fn minimax() -> Self {
        Self::default()
            .kernels(Kernels::grid(FAMILIES, Grid::Minimax))
            .weights(Weights::InverseSquare)
    }

    /// The kernels to aggregate. If Gram matrices are tested, the default is those matrices.
    pub fn kernels(self, kernels: impl Into<Kernels>) -> Self {
        Self { kernels: Some(kernels.into()), ..self }
    }

    /// How the level is shared among the kernels: a rule, or an array with a weight for each.
    pub fn weights(self, weights: impl Into<Weights>) -> Self {
        Self { weights: weights.into(), ..self }
    }
}

impl TwoSampleTest for Agg {
    type Details = AggDetails;

    fn test_pooled(&self, pooled: &Pooled) -> Result<Outcome<AggDetails>> {
        let chosen = self.kernels.clone().or_else(|| Kernels::precomputed(pooled));
        let kernels = chosen
            .unwrap_or_else(|| Kernels::grid(FAMILIES, Grid::Adaptive(10)))
            .resolve(pooled)?;
        let weights = self.weights.resolve(&kernels)?;

        let table = NullTable::new(pooled, &kernels, &self.settings)?;
        let ranks = Ranks::of_each(&table.kernels, table.kernels[0].mmd2.len());
        let evidence = Evidence::new(&table.kernels, &ranks, &weights);
        let statistics = evidence.levels.iter().map(|level| 0.0 - level.ln()).collect();
        let counts = [0, evidence.most_extreme()].map(|labeling| evidence.reaching(labeling));
        let outcome = Outcome::from_counts(&table, statistics, counts, ());
        let (levels, p_value) = (evidence.levels, outcome.p_value);
        Ok(outcome.with_details(AggDetails { kernels, weights, table, ranks, levels, p_value }))
    }
}

impl PermutationTest for Agg {
    fn settings_mut(&mut self) -> &mut Settings {
        &mut self.settings
    }
}
