//! The semi-supervised test.

use std::fmt;
use std::sync::Arc;

use mmd_core::kernels::engine::Draw;
use mmd_core::kernels::{Pooled, Sample};
use mmd_core::{Outcome, Result};

use crate::covariates::Covariates;
use crate::cross_fit::CrossFit;
use crate::mean::{Mean, r_squared};
use crate::settings::Form;
use crate::split::{FOLD_STREAMS, Halves, Witness};
use crate::{
    Assistance, CrossSettings, CrossTest, Knn, LeftOut, Regressor, Scaling, XssDetails,
    calibration, selection,
};

/// This many labelled rows give folds of 4.
const FEWEST_LABELLED: usize = 16;

/// xssMMD: [`XMmd`](crate::XMmd), with its variance reduced by unlabelled covariates.
///
/// | Setting | Default |
/// |---|---|
/// | [`regressor`](Self::regressor) | [`Knn`], with 5 neighbours |
/// | [`scaling`](Self::scaling) | [`Scaling::Standard`] |
///
/// [`CrossTest`] has the other settings. The [crate's page](crate) has an example.
#[derive(Clone)]
pub struct XssMmd {
    regressor: Arc<dyn Regressor>,
    scaling: Scaling,
    settings: CrossSettings,
}

impl Default for XssMmd {
    fn default() -> Self {
        let regressor = Arc::new(Knn::default());
        Self { regressor, scaling: Scaling::default(), settings: CrossSettings::default() }
    }
}

impl XssMmd {
    /// The published test: λ = 1, unscaled covariates, no check of the labelling, and always the
    /// normal p-value. A poor regressor makes it weaker than xMMD.
    pub fn paper() -> Self {
        Self { scaling: Scaling::None, settings: CrossSettings::paper(), ..Self::default() }
    }

    /// What predicts the witness from the covariates.
    pub fn regressor(self, regressor: impl Regressor + 'static) -> Self {
        Self { regressor: Arc::new(regressor), ..self }
    }

    /// What is done to the covariates first.
    pub fn scaling(self, scaling: Scaling) -> Self {
        Self { scaling, ..self }
    }

    /// Tests whether the responses `x` and `y` come from the same distribution.
    ///
    /// `v` holds the covariates of the rows of `x`, in the same order, followed by any number of
    /// unlabelled rows. `w` does so for `y`. The covariates of the two samples may differ in number
    /// and in distribution. Each sample needs at least 4 labelled rows.
    pub fn test<'a>(
        &self,
        x: impl Into<Sample<'a>>,
        v: impl Into<Sample<'a>>,
        y: impl Into<Sample<'a>>,
        w: impl Into<Sample<'a>>,
    ) -> Result<Outcome<XssDetails>> {
        let (pooled, v, w) = (Pooled::new(x, y)?, v.into(), w.into());
        // Entering the pool once is quicker than waking it for each parallel step.
        rayon::scope(|_| self.run(&pooled, v, w))
    }

    fn run(&self, pooled: &Pooled, v: Sample, w: Sample) -> Result<Outcome<XssDetails>> {
        let (m, n) = pooled.sizes();
        let covariates = || -> Result<_> {
            let v = Covariates::new(v, m, "the first sample's covariates (v)")?;
            Ok([v, Covariates::new(w, n, "the second sample's covariates (w)")?])
        };
        let (witness, covariates) =
            rayon::join(|| Witness::new(pooled, &self.settings), covariates);
        let (witness, covariates) = (witness?, covariates?);

        let estimate = |side: usize| self.estimate(&covariates[side], &witness, side);
        let (x, y) = rayon::join(|| estimate(0), || estimate(1));
        let ((mean_x, x), (mean_y, y)) = (x?, y?);
        let plain: f64 =
            witness.plain_means(self.settings.form).iter().map(|mean| mean.variance).sum();
        let variance_ratio =
            if plain > 1e-24 { (mean_x.variance + mean_y.variance) / plain } else { 1.0 };

        let means = [mean_x, mean_y];
        let outcome = calibration::test(&witness, &means, &self.settings)?;
        let (mmd2, kernel) = (witness.mmd2(&means), witness.kernel);
        let details = XssDetails { kernel, mmd2, variance_ratio, samples: [x, y] };
        Ok(outcome.with_details(details))
    }

    fn estimate(
        &self,
        covariates: &Covariates,
        witness: &Witness,
        side: usize,
    ) -> Result<(Mean, Assistance)> {
        let CrossSettings { form, split, seed, .. } = self.settings;
        let (halves, spread) = (&witness.halves[side], witness.spreads(form)[side]);
        let (unlabelled, values) = (covariates.unlabelled().len(), &halves.values);
        if let Some(reason) = self.objection(covariates, halves) {
            let assistance = Assistance { unlabelled, r_squared: Err(reason), weight: 0.0 };
            return Ok((Mean::plain(values, spread), assistance));
        }
        let (regressor, clip) = (&*self.regressor, form == Form::Guarded);
        let fit = CrossFit { regressor, scaling: self.scaling, split, clip };
        let folds = fit.folds(covariates, halves, Draw::new(seed, FOLD_STREAMS[side]))?;
        let mean = match form {
            Form::Guarded => Mean::weighted(values, spread, &folds),
            Form::Paper => Mean::paper(values, &folds),
        };
        let (r_squared, weight) = (Ok(r_squared(values, &folds)), mean.weight);
        Ok((mean, Assistance { unlabelled, r_squared, weight }))
    }

    fn objection(&self, covariates: &Covariates, halves: &Halves) -> Option<LeftOut> {
        if covariates.unlabelled().is_empty() || covariates.columns() == 0 {
            Some(LeftOut::NothingGiven)
        } else if self.settings.form == Form::Paper {
            None
        } else if covariates.labelled < FEWEST_LABELLED {
            Some(LeftOut::TooFewLabelled)
        } else {
            selection::check(covariates, &halves.witness_rows)
        }
    }
}

impl CrossTest for XssMmd {
    fn settings_mut(&mut self) -> &mut CrossSettings {
        &mut self.settings
    }
}

impl fmt::Debug for XssMmd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("XssMmd");
        fields
            .field("scaling", &self.scaling)
            .field("settings", &self.settings)
            .finish_non_exhaustive()
    }
}
