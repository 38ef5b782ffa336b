//! The semi-supervised test.

use std::fmt;
use std::sync::Arc;

use mmd_core::Outcome;
use mmd_core::kernels::engine::Draw;
use mmd_core::kernels::{Pooled, Sample};

use crate::covariates::Covariates;
use crate::cross_fit::{CrossFit, Fold};
use crate::error::Result;
use crate::mean::{Mean, r_squared, weight};
use crate::settings::Form;
use crate::split::{Halves, Witness};
use crate::{
    Assistance, CrossSettings, CrossTest, Knn, LeftOut, Regressor, Scaling, XssDetails,
    calibration, salt, selection, streams,
};

/// One sample's predictions, or why none were made.
type Fit = std::result::Result<[Fold; 2], LeftOut>;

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
        let (form, [x, y]) = (self.settings.form, pooled.samples("a split of the rows")?);
        let salt = salt::of_ties(x, &v) ^ salt::of_ties(y, &w).rotate_left(1);
        let teaches = form == Form::Guarded && (v.rows() > x.rows() || w.rows() > y.rows());
        let covariates = || -> Result<_> {
            let v = Covariates::new(v, x.rows(), "the first sample's covariates (v)")?;
            Ok([v, Covariates::new(w, y.rows(), "the second sample's covariates (w)")?])
        };
        let (witness, covariates) =
            rayon::join(|| Witness::new(pooled, &self.settings, salt, teaches), covariates);
        let (witness, covariates) = (witness?, covariates?);

        let fit = |side: usize| self.fit(&covariates[side], &witness.halves[side], side);
        let (x, y) = rayon::join(|| fit(0), || fit(1));
        let fits = [x?, y?];
        let (plain, means) = estimates(&witness, &fits, form);
        let samples = [0, 1].map(|side| {
            let folds = fits[side].as_ref().map_err(|reason| *reason);
            Assistance {
                unlabelled: covariates[side].unlabelled().len(),
                r_squared: folds.map(|folds| r_squared(&witness.halves[side].values, folds)),
                weight: means[side].weight,
            }
        });
        let [plain, helped] = [plain, means].map(|[x, y]| x.variance + y.variance);
        let variance_ratio = if plain > 1e-24 { helped / plain } else { 1.0 };

        let outcome = calibration::test(&witness, &means, &self.settings)?;
        let (mmd2, kernel) = (witness.mmd2(&means), witness.kernel);
        Ok(outcome.with_details(XssDetails { kernel, mmd2, variance_ratio, samples }))
    }

    fn fit(&self, covariates: &Covariates, halves: &Halves, side: usize) -> Result<Fit> {
        let CrossSettings { form, split, seed, .. } = self.settings;
        let fit = CrossFit { regressor: &*self.regressor, scaling: self.scaling, split, form };
        match self.objection(covariates, halves) {
            Some(reason) => Ok(Err(reason)),
            None => fit.folds(covariates, halves, Draw::new(seed, streams::FOLDS[side])).map(Ok),
        }
    }

    fn objection(&self, covariates: &Covariates, halves: &Halves) -> Option<LeftOut> {
        if covariates.unlabelled().is_empty() || covariates.columns() == 0 {
            Some(LeftOut::NothingGiven)
        } else if self.settings.form == Form::Paper {
            None
        } else if covariates.labelled < LeftOut::FEWEST_LABELLED {
            Some(LeftOut::TooFewLabelled)
        } else {
            selection::check(covariates, &halves.witness_rows)
        }
    }
}

/// Each sample's estimate without its unlabelled rows, and with them.
fn estimates(witness: &Witness, fits: &[Fit; 2], form: Form) -> ([Mean; 2], [Mean; 2]) {
    let (halves, plain) = (&witness.halves, witness.plain_means(form));
    if form == Form::Paper {
        let helped = |side: usize| {
            fits[side]
                .as_ref()
                .map_or(plain[side], |folds| Mean::paper(&halves[side].values, folds))
        };
        return (plain, [0, 1].map(helped));
    }
    let weights = [0, 1]
        .map(|side| fits[side].as_ref().map_or(0.0, |folds| weight(&halves[side].lessons, folds)));
    if weights == [0.0; 2] {
        return (plain, plain);
    }
    let spread = witness.cautious_spread();
    let plain = halves.each_ref().map(|half| Mean::plain(&half.values, spread));
    let helped = |side: usize| match &fits[side] {
        Ok(folds) if weights[side] > 0.0 => {
            Mean::weighted(&halves[side], spread, folds, weights[side])
        }
        _ => plain[side],
    };
    (plain, [0, 1].map(helped))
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
