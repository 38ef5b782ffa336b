//! The default xssMMD: each sample's mean embedding, estimated doubly robustly from all its rows.
//!
//! | Step | Module |
//! |---|---|
//! | Give each response a few dozen features for each kernel | [`features`] |
//! | Find how the chance of a label depends on the covariates, and weight the labelled rows | [`selection`] |
//! | Predict the leading features from the covariates | [`indices`] |
//! | Correct the weighted mean of all features by a regression on those predictions | [`embedding`] |
//! | Draw the null distribution, and fuse the kernels | [`bootstrap`], [`fusion`] |

mod bootstrap;
mod embedding;
mod features;
mod fusion;
mod histograms;
mod indices;
mod overlap;
mod selection;

use mmd_core::extension::Tracker;
use mmd_core::kernels::{Kernel, Pooled};
use mmd_core::{Mmd, NullTable, Outcome, PermutationTest};

use crate::covariates::{Covariates, Scaling};
use crate::error::Result;
use crate::outcome::{Assistance, FusedKernel, LeftOut, XssDetails};
use crate::regressors::Regressor;
use crate::settings::CrossSettings;
use embedding::Embedding;
use features::Features;
use fusion::Fusion;
use indices::Indices;
use selection::Selection;

pub(crate) struct Robust<'t> {
    /// The regressors whose predictions are combined.
    pub regressors: &'t [&'t dyn Regressor],
    pub scaling: Scaling,
    pub settings: &'t CrossSettings,
}

impl Robust<'_> {
    pub fn test(
        &self,
        pooled: &Pooled,
        covariates: &[Covariates; 2],
    ) -> Result<Outcome<XssDetails>> {
        let kernels = self.settings.kernel.resolve(pooled)?;
        let mut samples = covariates.each_ref().map(|own| {
            Assistance::left_out(LeftOut::NothingGiven, own.labelled, own.unlabelled().len())
        });
        if !covariates.iter().any(Covariates::can_help) {
            return self.permute(pooled, &kernels, samples);
        }
        let tracker = Tracker::new(self.settings.on_progress.clone());
        tracker.plan(4);
        let select = |side: usize| Selection::new(&covariates[side], side);
        let (features, (x, y)) = rayon::join(
            || Features::new(pooled, &kernels),
            || rayon::join(|| select(0), || select(1)),
        );
        let (features, selections) = (features?, [x?, y?]);
        tracker.advance(1)?;

        let targets = features.targets();
        let embed = |side: usize, assistance: &mut Assistance| -> Result<_> {
            let (covariates, selection) = (&covariates[side], &selections[side]);
            let rows = side * pooled.sizes().0..;
            let mut indices = Indices::default();
            if covariates.can_help() && covariates.labelled < LeftOut::FEWEST_LABELLED {
                assistance.r_squared = Err(LeftOut::TooFewLabelled);
            } else if covariates.can_help() {
                let targets = targets.subrows(rows.start, covariates.labelled);
                indices = Indices::new(self.regressors, self.scaling, covariates, targets)?;
                assistance.r_squared = Ok(indices.r_squared);
            }
            let own = features.values.subrows(rows.start, covariates.labelled);
            let embedding = Embedding::new(own, selection, &indices, covariates.unlabelled().end);
            assistance.weight = if embedding.is_regressed { indices.weight } else { 0.0 };
            assistance.selected_on = selection.columns();
            assistance.effective_rows = selection.effective_rows();
            tracker.advance(1)?;
            Ok(embedding)
        };
        let [of_x, of_y] = &mut samples;
        let (x, y) = rayon::join(|| embed(0, of_x), || embed(1, of_y));
        let embeddings = [x?, y?];
        if embeddings.iter().all(|embedding| embedding.terms.is_none()) {
            return self.permute(pooled, &kernels, samples);
        }

        let null = bootstrap::draw(&features, &embeddings, self.settings, &tracker)?;
        let fusion = Fusion::new(null.statistics.iter().map(|values| (&values[..], 0.0)));
        let details = details(&kernels, null.mmd2, &fusion, Some(null.variance_ratio), samples);
        Ok(Outcome::from_draws(fusion.statistics).with_details(details))
    }

    /// The exact test of the labelled rows, with the same kernels and the same statistic.
    fn permute(
        &self,
        pooled: &Pooled,
        kernels: &[Kernel],
        samples: [Assistance; 2],
    ) -> Result<Outcome<XssDetails>> {
        let CrossSettings { permutations, seed, on_progress, .. } = self.settings.clone();
        let mut test = Mmd::default().permutations(permutations).seed(seed);
        if let Some(callback) = on_progress {
            test = test.on_progress(move |progress| callback.report(progress));
        }
        let table = NullTable::new(pooled, kernels, test.settings_mut())?;
        let fusion = Fusion::new(table.kernels.iter().map(|null| (&null.mmd2[..], null.rounding)));
        let mmd2 = table.kernels.iter().map(|null| null.mmd2[0]).collect();
        let details = details(kernels, mmd2, &fusion, None, samples);
        Ok(Outcome::from_statistics(&table, fusion.statistics, fusion.rounding, details))
    }
}

/// There is no `variance_ratio` if the labelled rows were permuted.
fn details(
    kernels: &[Kernel],
    mmd2: Vec<f64>,
    fusion: &Fusion,
    variance_ratio: Option<f64>,
    samples: [Assistance; 2],
) -> XssDetails {
    let kernels = Vec::from_iter(
        (kernels.iter().cloned().zip(mmd2).zip(&fusion.shares))
            .map(|((kernel, mmd2), &share)| FusedKernel { kernel, mmd2, share }),
    );
    let best = kernels.iter().fold(&kernels[0], |a, b| if b.share > a.share { b } else { a });
    XssDetails {
        kernel: best.kernel.clone(),
        mmd2: best.mmd2,
        is_exact: variance_ratio.is_none(),
        variance_ratio: variance_ratio.unwrap_or(1.0),
        samples,
        kernels,
    }
}
