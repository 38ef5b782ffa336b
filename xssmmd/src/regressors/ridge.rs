//! Ridge regression.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::matmul::matmul;
use faer::linalg::svd::{ComputeSvdVectors, svd, svd_scratch};
use faer::{Accum, Col, Mat, MatRef, Par};
use mmd_core::kernels::engine::positive;

use super::{Predictions, Regressor, Rows};
use crate::mean::{centred, mean};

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
    fn fit_predict(&self, training: Rows, targets: &[f64], queries: Rows, _: u64) -> Predictions {
        self.penalty.map_or(Ok(()), |penalty| positive("the ridge penalty", penalty))?;
        let (rows, columns) = (training.count(), training.columns);
        let centre = |u: usize| training.iter().map(|row| row[u]).sum::<f64>() / rows as f64;
        let centres: Vec<f64> = (0..columns).map(centre).collect();
        let design =
            Mat::from_fn(rows, columns, |i, u| training.values[i * columns + u] - centres[u]);
        let (left, singular, right) =
            thin_svd(&design).ok_or("the singular values did not converge")?;
        let deviations = Col::from_iter(centred(targets));
        let along = product(left.transpose(), &deviations);

        // The mean squared error, over the square of the share of degrees of freedom that is left.
        let score = |penalty: f64| {
            let kept = |l: usize| singular[l].powi(2) / (singular[l].powi(2) + penalty);
            let explained: f64 =
                (0..along.nrows()).map(|l| along[l].powi(2) * kept(l) * (2.0 - kept(l))).sum();
            let left = rows as f64 - 1.0 - (0..along.nrows()).map(kept).sum::<f64>();
            (deviations.squared_norm_l2() - explained) / left.max(1.0).powi(2)
        };
        let candidates =
            (-12..=2).map(|step| (singular[0].powi(2) * 3_f64.powi(step)).max(f64::MIN_POSITIVE));
        let best = || candidates.min_by(|&a, &b| score(a).total_cmp(&score(b)));
        let penalty = self.penalty.or_else(best).unwrap_or(1.0);

        let shrunk = Col::from_fn(along.nrows(), |l| {
            along[l] * singular[l] / (singular[l].powi(2) + penalty)
        });
        let (slopes, intercept): (Vec<f64>, _) =
            (product(right.as_ref(), &shrunk).iter().copied().collect(), mean(targets));
        let predict = |row: &[f64]| {
            let terms = row
                .iter()
                .zip(&centres)
                .zip(&slopes)
                .map(|((value, centre), slope)| (value - centre) * slope);
            intercept + terms.sum::<f64>()
        };
        Ok(queries.iter().map(predict).collect())
    }
}

/// U, the singular values and V. faer's short forms use its global threads, which would change the bits.
fn thin_svd(matrix: &Mat<f64>) -> Option<(Mat<f64>, Col<f64>, Mat<f64>)> {
    let ((rows, columns), thin) = (matrix.shape(), ComputeSvdVectors::Thin);
    let size = rows.min(columns);
    let (mut left, mut singular, mut right) =
        (Mat::zeros(rows, size), Col::zeros(size), Mat::zeros(columns, size));
    let mut scratch =
        MemBuffer::new(svd_scratch::<f64>(rows, columns, thin, thin, Par::Seq, Default::default()));
    let (values, stack) = (singular.as_mut().as_diagonal_mut(), MemStack::new(&mut scratch));
    svd(
        matrix.as_ref(),
        values,
        Some(left.as_mut()),
        Some(right.as_mut()),
        Par::Seq,
        stack,
        Default::default(),
    )
    .ok()?;
    Some((left, singular, right))
}

fn product(matrix: MatRef<f64>, vector: &Col<f64>) -> Col<f64> {
    let mut result = Col::zeros(matrix.nrows());
    matmul(result.as_mut().as_mat_mut(), Accum::Replace, matrix, vector.as_mat(), 1.0, Par::Seq);
    result
}
