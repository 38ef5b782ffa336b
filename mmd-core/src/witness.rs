//! The witness function, which shows where two samples differ.

use mmd_kernels::{Kernel, Pooled, Sample, kernel_means};

use crate::Result;

/// f(t) = Σ k(xᵢ, t)/m − Σ k(yⱼ, t)/n at each row t of `points`.
///
/// It is positive where X is denser than Y, and negative where Y is. Its mean over X less its mean
/// over Y is the [biased](crate::Estimator::Biased) MMD². Time is O((m + n) × points), and memory linear.
///
/// ```
/// use mmd_core::{prelude::*, witness};
///
/// let f = witness(&Kernel::gaussian(1.0), &[-1.1, -0.9], &[0.9, 1.1], &[-1.0, 0.0, 1.0])?;
/// assert!(f[0] > 0.8 && f[1].abs() < 1e-15 && f[2] < -0.8);
/// # Ok::<(), mmd_core::Error>(())
/// ```
pub fn witness<'a>(
    kernel: &Kernel,
    x: impl Into<Sample<'a>>,
    y: impl Into<Sample<'a>>,
    points: impl Into<Sample<'a>>,
) -> Result<Vec<f64>> {
    let (x, y, points) = (x.into(), y.into(), points.into());
    Pooled::new(&x, &y)?;
    points.check_values("the points")?;
    if points.rows() == 0 {
        return Ok(Vec::new());
    } else if points.columns() != x.columns() {
        let (name, of) = ("coordinates of a point", "columns");
        let (found, expected) = (points.columns(), x.columns());
        return Err(mmd_kernels::Error::Count { name, found, expected, of }.into());
    }
    let (of_x, of_y) =
        rayon::join(|| kernel_means(kernel, &x, &points), || kernel_means(kernel, &y, &points));
    Ok(of_x?.into_iter().zip(of_y?).map(|(of_x, of_y)| of_x - of_y).collect())
}
