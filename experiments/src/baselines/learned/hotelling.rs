//! Hotelling's statistic S = n·d̄ᵀC⁻¹d̄, on paired differences dᵢ with mean d̄ and covariance C.

use burn::tensor::Tensor;
use faer::linalg::solvers::Solve;
use faer::{Mat, MatRef, Side};
use mmd_core::kernels::engine::Draw;
use mmd_core::{Divisions, Outcome, Result, Settings};

use super::tensors::{Matrix, from_faer, to_faer};
use super::{PERMUTATIONS, failure};

/// What training adds to the diagonal of C.
const RIDGE: f64 = 1e-5;

/// Singular values below this share of the largest are lost to rounding in C.
const NEGLIGIBLE: f64 = 1e-8;

/// S with a ridge, for training.
///
/// S/n is the largest value of 2·wᵀd̄ − wᵀCw. With the best w held fixed, that has the gradient of S/n too,
/// so no solver needs to be differentiated.
pub fn objective(differences: Matrix) -> Result<Tensor<1>> {
    let [n, features] = differences.dims();
    let mean = differences.clone().mean_dim(0);
    let centred = (differences - mean.clone()) / (n as f64 - 1.0).sqrt();
    let deviations = to_faer(centred.clone())?;
    let covariance =
        deviations.transpose() * &deviations + Mat::<f64>::identity(features, features) * RIDGE;
    let best =
        covariance.llt(Side::Lower).map_err(failure)?.solve(to_faer(mean.clone())?.transpose());
    let w = from_faer(best.as_ref());
    let quadratic = centred.matmul(w.clone()).square().sum() + RIDGE * best.squared_norm_l2();
    Ok((mean.matmul(w).sum() * 2.0 - quadratic) * n as f64)
}

/// Ranks S among its values when each pair is swapped at random, which changes the sign of dᵢ.
pub fn test(differences: MatRef<f64>, seed: u64) -> Result<Outcome> {
    let (n, svd) = (differences.nrows(), differences.thin_svd().map_err(failure)?);
    let singular = svd.S().column_vector();
    let rank = singular.iter().filter(|&&value| value > NEGLIGIBLE * singular[0]).count();
    let mut draw = Draw::new(seed, 0);
    let sign = |_, flip| if flip > 0 && draw.bits() & 1 == 1 { -1.0 } else { 1.0 };
    let sums = svd.U().subcols(0, rank).transpose() * Mat::from_fn(n, PERMUTATIONS + 1, sign);
    // q = n·d̄ᵀM⁻¹d̄, for the second moments M, which signs do not change. S rises with it.
    let q = sums.col_iter().map(|sums| sums.squared_norm_l2()).collect();
    let labelings = Divisions::new((n, n), &Settings::default())?.empty_table();
    let mut outcome = Outcome::from_statistics(&labelings, q, NEGLIGIBLE * n as f64, ());
    for q in outcome.null_values.iter_mut().chain([&mut outcome.statistic]) {
        *q = (n as f64 - 1.0) * *q / (n as f64 - *q).max(NEGLIGIBLE);
    }
    Ok(outcome)
}

#[cfg(test)]
mod tests {
    use mmd_testkit::Law;

    use super::super::tensors::{tensor, values};
    use super::*;

    /// For two features, by the inverse of a 2 × 2 matrix.
    fn plain(d: &[f64], ridge: f64) -> f64 {
        let (rows, n) = (d.as_chunks::<2>().0, d.len() as f64 / 2.0);
        let mean = [0, 1].map(|u| rows.iter().map(|row| row[u]).sum::<f64>() / n);
        let c = |u: usize, v: usize| {
            rows.iter().map(|row| (row[u] - mean[u]) * (row[v] - mean[v])).sum::<f64>() / (n - 1.0)
        };
        let (a, b, c) = (c(0, 0) + ridge, c(0, 1), c(1, 1) + ridge);
        n * (c * mean[0].powi(2) - 2.0 * b * mean[0] * mean[1] + a * mean[1].powi(2))
            / (a * c - b * b)
    }

    #[test]
    fn the_statistic_and_its_gradient_are_those_of_plain_loops() {
        let d = Law::Gaussian.sample(20, 2, 0).map(|value| 0.01 * (value + 0.4)).values;
        let outcome = test(MatRef::from_row_major_slice(&d, 20, 2), 0).unwrap();
        assert!((outcome.statistic / plain(&d, 0.0) - 1.0).abs() < 1e-10);

        let differences = tensor(d.clone(), [20, 2]).require_grad();
        let found = objective(differences.clone()).unwrap();
        let gradient = values(differences.grad(&found.backward()).unwrap()).unwrap();
        assert!((found.into_scalar::<f64>() / plain(&d, RIDGE) - 1.0).abs() < 1e-10);
        for (k, slope) in gradient.into_iter().enumerate() {
            let moved = |step: f64| {
                let mut d = d.clone();
                d[k] += step;
                plain(&d, RIDGE)
            };
            assert!((slope - (moved(1e-7) - moved(-1e-7)) / 2e-7).abs() < 1e-4);
        }
    }
}
