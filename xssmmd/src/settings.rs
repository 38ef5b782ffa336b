//! The settings that xMMD and xssMMD share.

use std::ops::ControlFlow;

use mmd_core::extension::ProgressCallback;
use mmd_core::kernels::{self, Family, Kernels, Pooled};
use mmd_core::{Progress, Settings};

use crate::{Calibration, Split};

/// Each half of a split needs two rows.
const FEWEST_ROWS: usize = 4;

/// Which statistic is computed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    /// xMMD pools its variance, and xssMMD splits no rows.
    Default,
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

    pub(crate) fn check(&self, pooled: &Pooled) -> kernels::Result<()> {
        let check = |name, count: usize, most: usize| {
            kernels::Error::check_limit(name, count as u128, most as u128)
        };
        pooled.require_rows(FEWEST_ROWS)?;
        check("pooled rows", pooled.rows(), Settings::MOST_ROWS)?;
        check("permutations", self.permutations, Settings::MOST_PERMUTATIONS)?;
        kernels::engine::positive("the number of permutations", self.permutations as f64)
    }
}

impl Default for CrossSettings {
    fn default() -> Self {
        Self {
            form: Form::Default,
            kernel: Family::GAUSSIAN.into(),
            split: Split::default(),
            seed: 0,
            calibration: Calibration::default(),
            permutations: Settings::DEFAULT_PERMUTATIONS,
            on_progress: None,
        }
    }
}

/// The settings of xMMD and xssMMD. The default xssMMD splits no rows, so `split` and `calibration` do not affect it.
///
/// | Setting | Default | Range |
/// |---|---|---|
/// | [`kernel`](Self::kernel) | Gaussian, at the median distance in the witness half. The default xssMMD has [a grid](crate::XssMmd::grid) | one kernel, or any number for the default xssMMD |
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

    /// The seed of any permutations or multipliers, and of any split with its regressors.
    fn seed(mut self, seed: u64) -> Self {
        self.settings_mut().seed = seed;
        self
    }

    /// How the statistic becomes a p-value. The papers' forms always use the normal distribution.
    fn calibration(mut self, calibration: Calibration) -> Self {
        self.settings_mut().calibration = calibration;
        self
    }

    /// Calls `callback` as the test goes on. If it
    /// returns `Break`, the test stops with [`mmd_core::Error::Cancelled`], which xssMMD wraps in
    /// [`Error::Test`](crate::Error::Test).
    fn on_progress(
        mut self,
        callback: impl Fn(Progress) -> ControlFlow<()> + Send + Sync + 'static,
    ) -> Self {
        self.settings_mut().on_progress = Some(ProgressCallback::new(callback));
        self
    }

    /// B, the number of permutations or of bootstrap draws, where the test has any.
    fn permutations(mut self, permutations: usize) -> Self {
        self.settings_mut().permutations = permutations;
        self
    }
}
