//! Ridge regression.

use faer::{Col, Mat};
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
    /// With this positive penalty.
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
        let svd = design.thin_svd().map_err(|_| "the singular values did not converge")?;
        let (singular, deviations) = (svd.S().column_vector(), Col::from_iter(centred(targets)));
        let along = svd.U().transpose() * &deviations;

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
            ((svd.V() * shrunk).iter().copied().collect(), mean(targets));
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
