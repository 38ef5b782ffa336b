//! Predicts the witness from the covariates, each fold by a model that was fitted on the other.

use mmd_core::kernels::engine::Draw;
use mmd_core::{Error, Result};

use crate::covariates::{Covariates, Scaling};
use crate::mean::bounds;
use crate::split::Halves;
use crate::{Regressor, Rows, Split};

/// The predictions g for one fold.
pub(crate) struct Fold {
    /// For its evaluation rows, and then for its unlabelled rows.
    pub predictions: Vec<f64>,
    /// The number of the former.
    pub labelled: usize,
}

impl Fold {
    pub fn on_labelled(&self) -> &[f64] {
        &self.predictions[..self.labelled]
    }
}

pub(crate) struct CrossFit<'a> {
    pub regressor: &'a dyn Regressor,
    pub scaling: Scaling,
    pub split: Split,
    /// Whether predictions are held within the range of the targets, so that no outlying covariate
    /// can be extrapolated far enough to move the mean.
    pub clip: bool,
}

impl CrossFit<'_> {
    pub fn folds(
        &self,
        covariates: &Covariates,
        halves: &Halves,
        mut draw: Draw,
    ) -> Result<[Fold; 2]> {
        let middle = halves.values.len() / 2;
        let labelled = [0..middle, middle..halves.values.len()];
        let mut rows = labelled.clone().map(|fold| halves.evaluation_rows[fold].to_vec());
        let (unlabelled, mut bits) = (covariates.unlabelled(), 0);
        for (k, row) in unlabelled.clone().enumerate() {
            bits = if k % 64 == 0 { draw.bits() } else { bits >> 1 };
            let second = if self.split == Split::InOrder {
                k >= unlabelled.len() / 2
            } else {
                bits & 1 == 1
            };
            rows[usize::from(second)].push(row);
        }

        let seeds = [draw.bits(), draw.bits()];
        let fold = |fold: usize| {
            let other = labelled[1 - fold].clone();
            let training = covariates.gather(&halves.evaluation_rows[other.clone()], self.scaling);
            let queries = covariates.gather(&rows[fold], self.scaling);
            let [training, queries] =
                [&training, &queries].map(|values| Rows { values, columns: covariates.columns() });
            let predictions =
                self.predict(training, &halves.values[other], queries, seeds[fold])?;
            Ok::<_, Error>(Fold { predictions, labelled: labelled[fold].len() })
        };
        let (first, second) = rayon::join(|| fold(0), || fold(1));
        Ok([first?, second?])
    }

    fn predict(
        &self,
        training: Rows,
        targets: &[f64],
        queries: Rows,
        seed: u64,
    ) -> Result<Vec<f64>> {
        let failure = |message: String| Error::Regressor { message };
        let predictions = self.regressor.fit_predict(training, targets, queries, seed);
        let mut predictions = predictions.map_err(|error| failure(error.to_string()))?;
        if predictions.len() != queries.count() {
            let (found, expected) = (predictions.len(), queries.count());
            return Err(failure(format!("it gave {found} predictions for {expected} rows")));
        } else if let Some(value) =
            predictions.iter().find(|value| value.is_nan() || value.abs() > 1e100)
        {
            return Err(failure(format!("it predicted {value:e}")));
        }
        if self.clip {
            let (low, high) = bounds(targets);
            predictions.iter_mut().for_each(|value| *value = value.clamp(low, high));
        }
        Ok(predictions)
    }
}
