//! Estimates of MMD² in double precision.

use mmd_kernels::engine::{Gram, Instructions};
use mmd_kernels::{Kernel, Pooled};

use crate::engine::RowSums;
use crate::error::{Error, Result, finite};
use crate::pairs::Design;
use crate::progress::Tracker;

/// An estimator of MMD² = E k(X, X′) + E k(Y, Y′) − 2 E k(X, Y), from m rows of X and n of Y.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Estimator {
    /// Σ_{i≠j} k(xᵢ, xⱼ)/(m(m−1)) + Σ_{i≠j} k(yᵢ, yⱼ)/(n(n−1)) − 2 Σ k(xᵢ, yⱼ)/(mn).
    ///
    /// Its mean is 0 when the distributions are equal, so it is then often negative. It is negative
    /// for two copies of one sample too: only the last sum pairs each row with its own copy.
    #[default]
    Unbiased,
    /// Σ k(xᵢ, xⱼ)/m² + Σ k(yᵢ, yⱼ)/n² − 2 Σ k(xᵢ, yⱼ)/(mn): the squared distance between the
    /// samples' mean embeddings.
    Biased,
    /// Σ_{i≠j} [k(xᵢ, xⱼ) + k(yᵢ, yⱼ) − k(xᵢ, yⱼ) − k(xⱼ, yᵢ)]/(n(n−1)), for m = n.
    /// Row i of X is paired with row i of Y, so it is unbiased only if the rows are in random order.
    Paired,
}

/// Estimates MMD² in O(N²) time and O(N) memory.
///
/// ```
/// use mmd_core::{Estimator, mmd2, prelude::*};
///
/// let pooled = Pooled::new(&[0.0, 2.0], &[4.0, 5.0, 6.0])?;
/// // The means are 1 and 5.
/// assert!((mmd2(&pooled, &Kernel::Linear, Estimator::Biased)? - 16.0).abs() < 1e-12);
/// # Ok::<(), mmd_core::Error>(())
/// ```
pub fn mmd2(pooled: &Pooled, kernel: &Kernel, estimator: Estimator) -> Result<f64> {
    let (rows_x, rows_y) = pooled.sizes();
    if estimator == Estimator::Paired && rows_x != rows_y {
        return Err(Error::Unpaired { m: rows_x, n: rows_y });
    }
    let (in_x, in_y) = (0..rows_x, rows_x..pooled.rows());
    let (gram, sums) = pass(pooled, kernel)?;
    let xx: f64 = sums.to_x[in_x.clone()].iter().sum();
    let yy: f64 = sums.to_y[in_y.clone()].iter().sum();
    let xy: f64 = sums.to_y[in_x.clone()].iter().sum();

    let (m, n) = (rows_x as f64, rows_y as f64);
    let estimate = match estimator {
        Estimator::Unbiased => xx / (m * (m - 1.0)) + yy / (n * (n - 1.0)) - 2.0 * xy / (m * n),
        Estimator::Biased => {
            let xx = xx + in_x.map(|i| gram.between(i, i)).sum::<f64>();
            let yy = yy + in_y.map(|i| gram.between(i, i)).sum::<f64>();
            xx / (m * m) + yy / (n * n) - 2.0 * xy / (m * n)
        }
        Estimator::Paired => {
            let partners: f64 = in_x.zip(in_y).map(|(i, j)| gram.between(i, j)).sum();
            (xx + yy - 2.0 * (xy - partners)) / (n * (n - 1.0))
        }
    };
    finite(estimate, kernel)
}

/// The kernel on the pooled rows, and its sums over all pairs.
pub(crate) fn pass<'p>(pooled: &'p Pooled, kernel: &'p Kernel) -> Result<(Gram<'p>, RowSums)> {
    let gram = Gram::for_mmd(pooled, kernel, Instructions::default())?;
    let design = Design::complete(pooled.rows());
    let sums = RowSums::of_gram(&gram, design, pooled.sizes().0, &Tracker::default())?;
    Ok((gram, sums))
}
