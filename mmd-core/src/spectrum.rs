//! The large-sample null distribution of MMD², from the eigenvalues of the centred Gram matrix.

use faer::diag::Diag;
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::evd::{ComputeEigenvectors, self_adjoint_evd, self_adjoint_evd_scratch};
use faer::{Mat, Par};
use mmd_kernels::engine::{Draw, Gram, Instructions, Tile};
use mmd_kernels::{Kernel, Pooled};

use crate::Result;
use crate::arithmetic::{row_effects, sum};
use crate::error::{check_probability, finite};
use crate::normal::{bisect, upper_tail};

/// Eigenvalues cost the cube of the rows, and this many give a quantile to a few percent.
const MOST_ROWS: usize = 2000;

/// The limit of the unbiased MMD² when both samples come from one distribution:
/// (1/m + 1/n)·Σₗ λₗ·(zₗ² − 1), for independent standard normal zₗ.
///
/// The λₗ are the eigenvalues of the pooled Gram matrix, centred without its diagonal and divided by
/// its size. Above 2,000 pooled rows, a fixed random 2,000 are used. Probabilities come from the
/// saddlepoint approximation (Kuonen, 1999), which stays within a few percent far into the tail.
///
/// The level of a test built on it is only approximate, and fails where a few rare values carry
/// all the variation. [`Mmd`](crate::Mmd) is exact, and quicker.
///
/// ```
/// use mmd_core::{Estimator, SpectralNull, mmd2, prelude::*};
///
/// let x: Vec<f64> = (0..100).map(|i| f64::from(i).sin()).collect();
/// let y: Vec<f64> = (0..100).map(|i| f64::from(i).cos() + 1.0).collect();
/// let (pooled, kernel) = (Pooled::new(&x, &y)?, Kernel::gaussian(1.0));
/// let null = SpectralNull::new(&pooled, &kernel)?;
/// let observed = mmd2(&pooled, &kernel, Estimator::Unbiased)?;
/// assert!(null.p_value(observed)? < 1e-6 && null.p_value(null.quantile(0.5)?)? > 0.49);
/// # Ok::<(), mmd_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct SpectralNull {
    eigenvalues: Vec<f64>,
    /// The factor on each zₗ² − 1, scaled so that the sum has variance 1. Empty if all are 0.
    weights: Vec<f64>,
    standard_deviation: f64,
}

impl SpectralNull {
    /// Finds the eigenvalues.
    pub fn new(pooled: &Pooled, kernel: &Kernel) -> Result<Self> {
        let mut matrix = centred_gram(pooled, kernel)?;
        let (rows, norm) = (matrix.nrows(), matrix.norm_l2());
        let mut weights = Vec::new();
        if norm > 0.0 {
            matrix /= std::f64::consts::SQRT_2 * norm;
            let failed = || mmd_kernels::Error::KernelValue { kernel: kernel.to_string() };
            weights = descending_eigenvalues(&matrix).ok_or_else(failed)?;
        }
        let (unit, (m, n)) = (std::f64::consts::SQRT_2 * norm / rows as f64, pooled.sizes());
        Ok(Self {
            eigenvalues: (0..rows).map(|l| weights.get(l).unwrap_or(&0.0) * unit).collect(),
            standard_deviation: unit * (1.0 / m as f64 + 1.0 / n as f64),
            weights,
        })
    }

    /// The λₗ, largest first. They sum to 0, so the last are slightly negative.
    pub fn eigenvalues(&self) -> &[f64] {
        &self.eigenvalues
    }

    /// The value that MMD² stays below with this probability.
    pub fn quantile(&self, probability: f64) -> Result<f64> {
        check_probability("the probability", probability)?;
        let tilt = self.solve(|tilt| self.tail(tilt) > 1.0 - probability);
        Ok(tilt.map_or(0.0, |tilt| self.standard_deviation * self.value(tilt)))
    }

    /// The probability that MMD² reaches `mmd2`.
    pub fn p_value(&self, mmd2: f64) -> Result<f64> {
        if !mmd2.is_finite() {
            return Err(mmd_kernels::Error::Setting {
                name: "MMD²", value: mmd2, range: "finite"
            }
            .into());
        }
        let tilt = self.solve(|tilt| self.standard_deviation * self.value(tilt) < mmd2);
        Ok(tilt.map_or(1.0, |tilt| self.tail(tilt).max(f64::MIN_POSITIVE)))
    }

    /// Searches the t at which K(t) = −½ Σ log(1 − 2wt) − t Σ w, the cumulant function, is finite.
    fn solve(&self, is_below: impl Fn(f64) -> bool) -> Option<f64> {
        let pole = |weight: &f64| 0.499_999_999 / weight;
        Some(bisect(pole(self.weights.last()?), pole(self.weights.first()?), is_below))
    }

    /// K′(t), the value whose saddlepoint is t.
    fn value(&self, tilt: f64) -> f64 {
        sum(&self.weights, |w| 2.0 * w * w * tilt / (1.0 - 2.0 * w * tilt))
    }

    /// The probability of exceeding K′(t), by the formula of Barndorff-Nielsen.
    fn tail(&self, tilt: f64) -> f64 {
        if tilt.abs() < 1e-5 {
            let skewness = sum(&self.weights, |w| 8.0 * w * w * w);
            return upper_tail(tilt + skewness / 6.0);
        }
        let cumulant = sum(&self.weights, |w| -0.5 * (-2.0 * w * tilt).ln_1p() - w * tilt);
        let curvature = sum(&self.weights, |w| 2.0 * (w / (1.0 - 2.0 * w * tilt)).powi(2));
        let root = (2.0 * (tilt * self.value(tilt) - cumulant)).sqrt().copysign(tilt);
        upper_tail(root + (tilt * curvature.sqrt() / root).ln() / root)
    }
}

/// The U-centred Gram matrix of up to [`MOST_ROWS`] rows. Its diagonal, which MMD² ignores, is 0.
fn centred_gram(pooled: &Pooled, kernel: &Kernel) -> Result<Mat<f64>> {
    let order = pooled.random_order(&mut Draw::new(0, 0));
    let (shuffled, rows) = (pooled.reordered(&order), order.len().min(MOST_ROWS));
    let mut tile = Tile::default();
    tile.place(0..rows, 0..rows);
    Gram::for_mmd(&shuffled, kernel, Instructions::default())?.fill(&mut tile);
    (0..rows).for_each(|i| tile.row_mut(i)[i] = 0.0);

    let row_sums: Vec<f64> = (0..rows).map(|i| sum(tile.row(i), |value| value)).collect();
    let squares = (0..rows).map(|i| sum(tile.row(i), |value| value * value)).sum();
    let size = finite(squares, kernel)?.sqrt();
    let effects = row_effects(&row_sums);
    let entry = |i, j| if i == j { 0.0 } else { tile.row(j)[i] - (effects[i] + effects[j]) };
    let matrix = Mat::from_fn(rows, rows, entry);
    // What is left of a matrix of pure row effects is rounding.
    Ok(if matrix.norm_l2() > 1e-13 * size { matrix } else { Mat::zeros(rows, rows) })
}

fn descending_eigenvalues(matrix: &Mat<f64>) -> Option<Vec<f64>> {
    let (rows, threads) = (matrix.nrows(), Par::Seq);
    let mut values = Diag::zeros(rows);
    let scratch =
        self_adjoint_evd_scratch::<f64>(rows, ComputeEigenvectors::No, threads, Default::default());
    let mut scratch = MemBuffer::new(scratch);
    let stack = MemStack::new(&mut scratch);
    self_adjoint_evd(matrix.as_ref(), values.as_mut(), None, threads, stack, Default::default())
        .ok()?;
    Some(values.column_vector().iter().rev().copied().collect())
}
