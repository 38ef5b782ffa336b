//! Models that predict the witness from the covariates.

#[cfg(feature = "forest")]
mod forest;
#[cfg(feature = "kd-tree")]
mod kd_tree;
mod kernel;
mod knn;
#[cfg(feature = "linfa")]
mod linfa;
mod ridge;

use mmd_core::kernels::{self, Sample};

#[cfg(feature = "linfa")]
pub use self::linfa::Linfa;
#[cfg(feature = "forest")]
pub use forest::Forest;
pub use kernel::KernelRegression;
pub use knn::Knn;
pub use ridge::Ridge;

/// One prediction for each row, or why the model could not be fitted.
pub type Predictions = Result<Vec<f64>, Box<dyn std::error::Error + Send + Sync>>;

/// A regression model. It need not be good: a poor one gets no weight.
///
/// ```
/// use xssmmd::{Predictions, Regressor, Rows};
///
/// struct FirstCovariate;
///
/// impl Regressor for FirstCovariate {
///     fn fit_predict(&self, _: Rows, _: &[f64], queries: Rows, _: u64) -> Predictions {
///         Ok(queries.iter().map(|row| row[0].tanh()).collect())
///     }
/// }
/// ```
pub trait Regressor: Send + Sync {
    /// Fits `targets` on the `training` rows, and predicts at each of `queries`.
    ///
    /// A test calls it once for each fold of each sample, perhaps at the same time, with at least one
    /// row and column, finite values, and targets between −1 and 1. Any randomness should come from `seed`.
    fn fit_predict(&self, training: Rows, targets: &[f64], queries: Rows, seed: u64)
    -> Predictions;
}

/// Rows of covariates.
#[derive(Clone, Copy, Debug)]
pub struct Rows<'a> {
    /// The values, row by row.
    pub values: &'a [f64],
    /// The length of a row.
    pub columns: usize,
}

impl<'a> Rows<'a> {
    /// The number of rows.
    pub fn count(self) -> usize {
        self.values.len() / self.columns
    }

    /// The rows in order.
    pub fn iter(self) -> impl ExactSizeIterator<Item = &'a [f64]> {
        self.values.chunks_exact(self.columns)
    }

    fn sample(self) -> kernels::Result<Sample<'a>> {
        Sample::new(self.values, self.columns)
    }

    /// Replaces each missing prediction by that of `fallback`.
    fn complete(
        self,
        partial: Vec<Option<f64>>,
        fallback: impl FnOnce(Rows) -> Predictions,
    ) -> Predictions {
        let missing = self.iter().zip(&partial).filter(|(_, prediction)| prediction.is_none());
        let values: Vec<f64> = missing.flat_map(|(row, _)| row).copied().collect();
        let rest = if values.is_empty() {
            Vec::new()
        } else {
            fallback(Rows { values: &values, ..self })?
        };
        let mut rest = rest.into_iter();
        Ok(partial
            .into_iter()
            .filter_map(|prediction| prediction.or_else(|| rest.next()))
            .collect())
    }
}
