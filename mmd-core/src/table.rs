//! What the engine is asked for, and what it returns.

use mmd_kernels::{Kernel, Pooled};

use crate::arithmetic::standard_deviation;
use crate::labelings::LabelingBits;
use crate::settings::Settings;

/// The MMD² of several kernels under one set of labelings: what every permutation test is made from.
///
/// ```
/// use mmd_core::{NullTable, Settings, prelude::*};
///
/// let pooled = Pooled::new(&[0.0, 1.0, 2.0], &[5.0, 7.0])?;
/// let kernels = [Kernel::gaussian(1.0), Kernel::laplace(3.0)];
/// let table = NullTable::new(&pooled, &kernels, &Settings::default())?;
/// // There are 10 ways to choose 3 rows of 5.
/// assert_eq!((table.kernels.len(), table.kernels[0].mmd2.len()), (2, 10));
/// # Ok::<(), mmd_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct NullTable {
    /// One entry for each kernel, in the order given.
    pub kernels: Vec<KernelNull>,
    pub(crate) exhaustive: bool,
    pub(crate) requested: usize,
    is_resampled: bool,
}

/// One kernel's part of a [`NullTable`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct KernelNull {
    /// The unbiased MMD², or the paired one under sign flips, for each labeling.
    /// The first is the observed one.
    pub mmd2: Vec<f64>,
    /// If the [`Request`] asked for it, for each labeling: the sum over the smaller sample's rows (X's if
    /// m = n) of the centred kernel's row sums. It is far from 0 if one sample lies where the pooled
    /// rows are denser. MMD² cancels this term.
    pub spread: Option<Vec<f64>>,
    /// The mean of k² over the pairs of different rows.
    pub mean_square: f64,
    /// Values of `mmd2` that are closer than this may differ by rounding alone.
    pub rounding: f64,
    /// If the counting engine produced the values, its estimate of their root-mean-square error as
    /// a share of their standard deviation.
    pub binning_error: Option<f64>,
}

/// One of the tables that [`Divisions::into_null_tables`](crate::Divisions::into_null_tables) computes.
#[derive(Clone, Copy, Debug)]
pub struct Request<'r> {
    /// The rows. Row i must stand for the same observation in every request.
    pub pooled: &'r Pooled<'r>,
    /// The kernels on them.
    pub kernels: &'r [Kernel],
    /// True asks for [`KernelNull::spread`], which takes up to half as long again.
    pub spread: bool,
}

impl KernelNull {
    /// The mean and the standard deviation of `mmd2`.
    pub fn moments(&self) -> (f64, f64) {
        (self.mmd2.iter().sum::<f64>() / self.mmd2.len() as f64, standard_deviation(&self.mmd2))
    }
}

impl NullTable {
    /// A table of no kernels, for these labelings.
    pub(crate) fn empty(labels: &LabelingBits, settings: &Settings) -> Self {
        let (exhaustive, is_resampled) = (labels.exhaustive, settings.restriction().is_some());
        Self { kernels: Vec::new(), exhaustive, requested: settings.requested(), is_resampled }
    }

    /// A table of no kernels, for so many random draws.
    pub(crate) fn of_draws(requested: usize) -> Self {
        Self { kernels: Vec::new(), exhaustive: false, requested, is_resampled: false }
    }

    /// Whether the labelings follow a [`Resampling`](crate::Resampling) other than plain rows. The kernels'
    /// null values then have spreads that only the labelings can tell.
    pub fn is_resampled(&self) -> bool {
        self.is_resampled
    }

    /// B, the number of labelings that was asked for besides the observed one.
    pub fn requested(&self) -> usize {
        self.requested
    }

    /// True if every possible labeling was used, and false if they were drawn at random.
    pub fn is_exhaustive(&self) -> bool {
        self.exhaustive
    }
}
