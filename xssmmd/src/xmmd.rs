//! The cross MMD test.

use mmd_core::kernels::Pooled;
use mmd_core::{Outcome, Result, TwoSampleTest};

use crate::split::Witness;
use crate::{CrossSettings, CrossTest, XMmdDetails, calibration};

/// xMMD: a t-test on the witness of one half of the rows, evaluated on the other half.
///
/// Each sample needs at least 4 rows. [`CrossTest`] has the settings.
///
/// ```
/// use xssmmd::prelude::*;
///
/// let x: Vec<f64> = (0..300).map(|i| f64::from(i).sin()).collect();
/// let y: Vec<f64> = (0..250).map(|i| f64::from(i).cos() + 0.5).collect();
/// assert!(XMmd::default().seed(7).test(&x, &y)?.rejects(0.01)?);
/// # Ok::<(), xssmmd::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct XMmd {
    settings: CrossSettings,
}

impl XMmd {
    /// The published test: a variance for each sample, and always the normal p-value.
    /// It rejects too often on small samples.
    pub fn paper() -> Self {
        Self { settings: CrossSettings::paper() }
    }
}

impl TwoSampleTest for XMmd {
    type Details = XMmdDetails;

    fn test_pooled(&self, pooled: &Pooled) -> Result<Outcome<XMmdDetails>> {
        let witness = Witness::new(pooled, &self.settings, 0)?;
        let means = witness.plain_means(self.settings.form);
        let outcome = calibration::test(&witness, &means, &self.settings)?;
        Ok(outcome.with_details(XMmdDetails { mmd2: witness.mmd2(&means), kernel: witness.kernel }))
    }
}

impl CrossTest for XMmd {
    fn settings_mut(&mut self) -> &mut CrossSettings {
        &mut self.settings
    }
}
