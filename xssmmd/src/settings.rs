//! The settings that xMMD and xssMMD share.

use std::ops::ControlFlow;

use mmd_core::extension::ProgressCallback;
use mmd_core::kernels::{Family, Kernels};
use mmd_core::{Progress, Settings};

use crate::{Calibration, Split};

/// Which statistic is computed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    /// The test has a pooled variance, a weighted correction and a check of the labelling.
    Guarded,
    /// The test is as published.
    Paper,
}

/// The settings that the methods of [`CrossTest`] set.
#[derive(Clone, Debug)]
pub struct CrossSettings {
    pub(crate) form: Form,
    pub(crate) kernel: Kernels,
    pub(crate) split: Split,
    pub(crate) seed: u64,
    pub(crate) calibration: Calibration,
    pub(crate) permutations: usize,
    pub(crate) on_progress: Option<ProgressCallback>,
}

impl CrossSettings {
    pub(crate) fn paper() -> Self {
        Self { form: Form::Paper, ..Self::default() }
    }
}

impl Default for CrossSettings {
    fn default() -> Self {
        Self {
            form: Form::Guarded,
            kernel: Family::GAUSSIAN.into(),
            split: Split::default(),
            seed: 0,
            calibration: Calibration::default(),
            permutations: Settings::DEFAULT_PERMUTATIONS,
            on_progress: None,
        }
    }
}

/// A test that learns a witness on one half of the rows and evaluates it on the other.
///
/// | Setting | Default | Range |
/// |---|---|---|
/// | [`kernel`](Self::kernel) | Gaussian, at the median distance in the witness half | one kernel |
/// | [`split`](Self::split) | [`Split::Shuffled`] | |
/// | [`seed`](Self::seed) | 0 | any |
/// | [`calibration`](Self::calibration) | [`Calibration::Auto`] | |
/// | [`permutations`](Self::permutations) | 2,000 | 1 to 10,000,000 |
///
/// Settings are checked when the test runs.
pub trait CrossTest: Sized {
    /// Where the test keeps these settings.
    fn settings_mut(&mut self) -> &mut CrossSettings;

    /// A [`Kernel`](crate::kernels::Kernel), or a [`Family`] to use with the median distance.
    fn kernel(mut self, kernel: impl Into<Kernels>) -> Self {
        self.settings_mut().kernel = kernel.into();
        self
    }

    /// How the rows are divided into halves and folds.
    fn split(mut self, split: Split) -> Self {
        self.settings_mut().split = split;
        self
    }

    /// The seed of the split, the regressor and any permutations.
    fn seed(mut self, seed: u64) -> Self {
        self.settings_mut().seed = seed;
        self
    }

    /// How the statistic becomes a p-value. The papers' forms always use the normal distribution.
    fn calibration(mut self, calibration: Calibration) -> Self {
        self.settings_mut().calibration = calibration;
        self
    }

    /// Calls `callback` as the witness is evaluated, which is the part that takes quadratic time. If it
    /// returns `Break`, the test stops with [`mmd_core::Error::Cancelled`], which xssMMD wraps in
    /// [`Error::Test`](crate::Error::Test).
    fn on_progress(
        mut self,
        callback: impl Fn(Progress) -> ControlFlow<()> + Send + Sync + 'static,
    ) -> Self {
        self.settings_mut().on_progress = Some(ProgressCallback::new(callback));
        self
    }

    /// B, where the calibration is by permutations.
    fn permutations(mut self, permutations: usize) -> Self {
        self.settings_mut().permutations = permutations;
        self
    }
}
