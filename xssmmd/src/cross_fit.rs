//! Predicts the witness from the covariates, in two folds, each by a model that never saw its rows.

use std::ops::Range;

use mmd_core::kernels::LARGEST_VALUE;
use mmd_core::kernels::engine::Draw;

use crate::covariates::{Covariates, Scaling};
use crate::error::{Error, Result};
use crate::mean::bounds;
use crate::settings::Form;
use crate::split::Halves;
use crate::{Regressor, Rows, Split};

/// The predictions g for one fold.
pub(crate) struct Fold {
    /// The predictions for its evaluation rows, and then for its unlabelled rows.
    pub predictions: Vec<f64>,
    /// The number of the former.
    pub labelled: usize,
    /// The predictions for its witness rows, if the models were fitted on those.
    pub on_lessons: Vec<f64>,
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
    /// The paper fits on the other fold's evaluation rows. The guarded form fits on its witness rows,
    /// so that a model's quality has nothing to do with the error that it is to correct.
    pub form: Form,
}

/// The two folds of this many labelled rows.
fn parts(rows: usize) -> [Range<usize>; 2] {
    [0..rows / 2, rows / 2..rows]
}

impl CrossFit<'_> {
    pub fn folds(
        &self,
        covariates: &Covariates,
        halves: &Halves,
        mut draw: Draw,
    ) -> Result<[Fold; 2]> {
        let labelled = parts(halves.values.len());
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

        let (taught, targets) = match self.form {
            Form::Guarded => (&halves.witness_rows, &halves.lessons),
            Form::Paper => (&halves.evaluation_rows, &halves.values),
        };
        for (rows, fold) in rows.iter_mut().zip(parts(halves.lessons.len())) {
            rows.extend(&halves.witness_rows[fold]);
        }
        let seeds = [draw.bits(), draw.bits()];
        let fold = |fold: usize| {
            let other = parts(targets.len())[1 - fold].clone();
            let training = covariates.gather(&taught[other.clone()], self.scaling);
            let queries = covariates.gather(&rows[fold], self.scaling);
            let [training, queries] =
                [&training, &queries].map(|values| Rows { values, columns: covariates.columns() });
            let mut predictions = self.predict(training, &targets[other], queries, seeds[fold])?;
            let on_lessons =
                predictions.split_off(predictions.len() - parts(halves.lessons.len())[fold].len());
            Ok::<_, Error>(Fold { predictions, labelled: labelled[fold].len(), on_lessons })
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
            predictions.iter().find(|value| value.is_nan() || value.abs() > LARGEST_VALUE)
        {
            return Err(failure(format!("it predicted {value:e}")));
        }
        // No outlying covariate is then extrapolated far enough to move the mean.
        if self.form == Form::Guarded {
            let (low, high) = bounds(targets);
            predictions.iter_mut().for_each(|value| *value = value.clamp(low, high));
        }
        Ok(predictions)
    }
}
