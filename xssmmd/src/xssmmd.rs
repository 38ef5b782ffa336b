//! The semi-supervised test.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use mmd_core::Outcome;
use mmd_core::kernels::{Family, Grid, Kernels, Pooled, Sample};

use crate::covariates::Covariates;
use crate::error::Result;
use crate::paper::Paper;
use crate::robust::Robust;
use crate::settings::Form;
use crate::{CrossSettings, CrossTest, Knn, Regressor, Ridge, Scaling, XssDetails, salt};

/// xssMMD: a test of the responses of two whole samples, of which only some rows are labelled.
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
    /// True if the regressor is a [`Ridge`], which the default test would otherwise add.
    is_linear: bool,
    scaling: Scaling,
    settings: CrossSettings,
}

impl Default for XssMmd {
    fn default() -> Self {
        let regressor = Arc::new(Knn::default());
        let kernel = Kernels::grid([Family::GAUSSIAN], Self::grid());
        let settings = CrossSettings { kernel, ..CrossSettings::default() };
        Self { regressor, is_linear: false, scaling: Scaling::default(), settings }
    }
}

impl XssMmd {
    /// The published test: [`XMmd`](crate::XMmd) with one kernel, corrected by a regression on unscaled
    /// covariates. It needs the labelled rows to be a random subset, and always has the normal p-value.
    pub fn paper() -> Self {
        Self { scaling: Scaling::None, settings: CrossSettings::paper(), ..Self::default() }
    }

    /// The bandwidths that the default test fuses: 3, 1 and ⅓ times the median distance. The regressors learn the features of the first.
    pub fn grid() -> Grid {
        Grid::MedianMultiples(vec![3.0, 1.0, 1.0 / 3.0])
    }

    /// What learns from the covariates. The default test blends its predictions with those of a [`Ridge`].
    pub fn regressor(self, regressor: impl Regressor + 'static) -> Self {
        let is_linear = (&regressor as &dyn Any).is::<Ridge>();
        Self { regressor: Arc::new(regressor), is_linear, ..self }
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
        self.settings.check(pooled)?;
        let (scaling, settings, [x, y]) = (self.scaling, &self.settings, pooled.samples("xssMMD")?);
        let salt = (settings.form == Form::Paper)
            .then(|| salt::of_ties(x, &v) ^ salt::of_ties(y, &w).rotate_left(1));
        let (v, w) = rayon::join(
            || Covariates::new(v, x.rows(), "the first sample's covariates (v)"),
            || Covariates::new(w, y.rows(), "the second sample's covariates (w)"),
        );
        let (covariates, regressor) = ([v?, w?], &*self.regressor);
        match salt {
            Some(salt) => Paper { regressor, scaling, settings }.test(pooled, &covariates, salt),
            None => {
                let both = [regressor, &Ridge::default()];
                let regressors = &both[..if self.is_linear { 1 } else { 2 }];
                Robust { regressors, scaling, settings }.test(pooled, &covariates)
            }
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
