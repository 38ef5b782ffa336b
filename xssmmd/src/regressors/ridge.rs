//! Ridge regression.

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatMut, MatRef, Par};
use mmd_core::kernels::engine::positive;

use super::{Predictions, Regressor, Rows};
use crate::algebra::{eigen, product};

/// A linear model with an intercept, whose slopes β minimise ‖error‖² + penalty·‖β‖².
///
/// By default the penalty is chosen by generalised cross-validation. It suits many covariates and
/// few labelled rows.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Ridge {
    penalty: Option<f64>,
}

impl Ridge {
    /// A ridge regression with this positive penalty.
    pub fn new(penalty: f64) -> Self {
        Self { penalty: Some(penalty) }
    }
}

impl Regressor for Ridge {
    fn fit_predict(
        &self,
        training: Rows,
        targets: &[f64],
        queries: Rows,
        seed: u64,
    ) -> Predictions {
        self.fit_predict_each(training, targets.into(), queries, seed)
    }

    fn fit_predict_each(
        &self,
        training: Rows,
        targets: Rows,
        queries: Rows,
        _: u64,
    ) -> Predictions {
        self.penalty.map_or(Ok(()), |penalty| positive("the ridge penalty", penalty))?;
        let ((design, centres), (deviations, means)) =
            (centre(training.matrix()), centre(targets.matrix()));
        let (rows, design) = (training.count(), design.as_ref());
        // The smaller of XᵀX and XXᵀ has the squares of X's singular values.
        let is_tall = rows >= training.columns;
        let thin = if is_tall { design } else { design.transpose() };
        let (squares, axes) = eigen(product(thin.transpose(), thin).as_ref());
        let seen = if is_tall {
            product(design.transpose(), deviations.as_ref())
        } else {
            deviations.clone()
        };
        let mut along = product(axes.transpose(), seen.as_ref());

        for k in 0..targets.columns {
            let along = along.col_as_slice_mut(k);
            // The mean squared error, over the square of the share of degrees of freedom that is left.
            let score = |penalty: f64| {
                let (mut error, mut left) =
                    (deviations.col(k).squared_norm_l2(), rows as f64 - 1.0);
                for (along, &square) in along.iter().zip(&squares) {
                    let kept = square / (square + penalty);
                    error -=
                        along * along / if is_tall { square } else { 1.0 } * kept * (2.0 - kept);
                    left -= kept;
                }
                error / left.max(1.0).powi(2)
            };
            let candidates = squares
                .first()
                .into_iter()
                .flat_map(|top| (-12..=2).map(move |step| top * 3_f64.powi(step)));
            let best = || {
                candidates
                    .map(|penalty| (score(penalty), penalty))
                    .min_by(|a, b| a.0.total_cmp(&b.0))
            };
            let penalty = self.penalty.or_else(|| Some(best()?.1)).unwrap_or(1.0);
            along.iter_mut().zip(&squares).for_each(|(along, square)| *along /= square + penalty);
        }
        let solved = product(axes.as_ref(), along.as_ref());
        let slopes = if is_tall { solved } else { product(design.transpose(), solved.as_ref()) };

        let intercepts = means - product(centres.as_ref(), slopes.as_ref());
        let mut predictions =
            Vec::from_iter(intercepts.row(0).iter().copied()).repeat(queries.count());
        let all =
            MatMut::from_row_major_slice_mut(&mut predictions, queries.count(), targets.columns);
        matmul(all, Accum::Add, queries.matrix(), &slopes, 1.0, Par::Seq);
        Ok(predictions)
    }
}

/// A matrix less the mean of each column, and the row of those means.
fn centre(matrix: MatRef<f64>) -> (Mat<f64>, Mat<f64>) {
    let (rows, columns) = matrix.shape();
    let means = Mat::from_fn(1, columns, |_, k| matrix.col(k).iter().sum::<f64>() / rows as f64);
    (Mat::from_fn(rows, columns, |i, k| matrix[(i, k)] - means[(0, k)]), means)
}
