//! Models that predict features of the responses from the covariates.

#[cfg(feature = "forest")]
mod forest;
#[cfg(feature = "kd-tree")]
mod kd_tree;
mod kernel;
mod knn;
#[cfg(feature = "linfa")]
mod linfa;
mod ridge;

use mmd_core::kernels::{self, LARGEST_VALUE, Sample};

#[cfg(feature = "linfa")]
pub use self::linfa::Linfa;
#[cfg(feature = "forest")]
pub use forest::Forest;
pub use kernel::KernelRegression;
pub use knn::Knn;
pub use ridge::Ridge;

use crate::error::{self, Error};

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
    /// A test calls it for each target and each fold of each sample, perhaps at the same time, with at least one
    /// row and column, finite values, and targets between −1 and 1. Any randomness should come from `seed`.
    fn fit_predict(&self, training: Rows, targets: &[f64], queries: Rows, seed: u64)
    -> Predictions;

    /// Does so for each column of `targets`, and gives the predictions row by row. Implement it if the
    /// targets can share their work.
    fn fit_predict_each(
        &self,
        training: Rows,
        targets: Rows,
        queries: Rows,
        seed: u64,
    ) -> Predictions {
        let one = |k: usize| self.fit_predict(training, &targets.column(k), queries, seed);
        interleave(&(0..targets.columns).map(one).collect::<Result<Vec<_>, _>>()?, queries.count())
    }
}

/// The `columns`, each of which must have so many `rows`, row by row.
fn interleave(columns: &[Vec<f64>], rows: usize) -> Predictions {
    match columns.iter().find(|column| column.len() != rows) {
        Some(wrong) => Err(format!("it gave {} predictions for {rows} rows", wrong.len()).into()),
        None => Ok((0..rows).flat_map(|i| columns.iter().map(move |column| column[i])).collect()),
    }
}

/// Runs a regressor, and checks what it gives.
pub(crate) fn predict(
    regressor: &dyn Regressor,
    training: Rows,
    targets: Rows,
    queries: Rows,
    seed: u64,
) -> error::Result<Vec<f64>> {
    let wanted = queries.count() * targets.columns;
    let message = match regressor.fit_predict_each(training, targets, queries, seed) {
        Err(error) => error.to_string(),
        Ok(found) if found.len() != wanted => {
            format!("it gave {} predictions where {wanted} were wanted", found.len())
        }
        Ok(found) => match found.iter().find(|value| value.is_nan() || value.abs() > LARGEST_VALUE)
        {
            Some(value) => format!("it predicted {value:e}"),
            None => return Ok(found),
        },
    };
    Err(Error::Regressor { message })
}

/// Rows of covariates, or of targets.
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

    fn column(self, k: usize) -> Vec<f64> {
        self.iter().map(|row| row[k]).collect()
    }

    fn matrix(self) -> faer::MatRef<'a, f64> {
        faer::MatRef::from_row_major_slice(self.values, self.count(), self.columns)
    }

    /// Where these queries' `partial` predictions are NaN, puts those of `fallback`.
    fn complete(
        self,
        mut partial: Vec<f64>,
        fallback: impl FnOnce(Rows) -> Predictions,
    ) -> Predictions {
        let width = partial.len() / self.count().max(1);
        let missing = self.iter().zip(partial.iter().step_by(width.max(1)));
        let values = Vec::from_iter(
            missing.filter(|(_, first)| first.is_nan()).flat_map(|(row, _)| row).copied(),
        );
        if !values.is_empty() {
            let rest = fallback(Rows { values: &values, ..self })?;
            partial
                .iter_mut()
                .filter(|value| value.is_nan())
                .zip(rest)
                .for_each(|(gap, value)| *gap = value);
        }
        Ok(partial)
    }
}

impl<'a> From<&'a [f64]> for Rows<'a> {
    /// One column.
    fn from(values: &'a [f64]) -> Self {
        Self { values, columns: 1 }
    }
}
