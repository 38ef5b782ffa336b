//! Kernel regression.

use mmd_core::kernels::engine::{Sweep, positive, sweep, vectorised};
use mmd_core::kernels::{Kernel, Metric, Pooled, median_heuristic};

use super::{Knn, Predictions, Regressor, Rows};

/// The mean of the targets, weighted by exp(−r²/(2τ²)) for the L2 distance r (Nadaraya and Watson).
/// Where the weights sum to less than 10⁻¹⁰, it is the nearest row's target.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct KernelRegression {
    width: f64,
}

impl KernelRegression {
    /// τ, as a positive multiple of the median distance between the training rows. The default is 0.25.
    pub fn new(width: f64) -> Self {
        Self { width }
    }
}

impl Default for KernelRegression {
    fn default() -> Self {
        Self::new(0.25)
    }
}

impl Regressor for KernelRegression {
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
        seed: u64,
    ) -> Predictions {
        positive("the width of the kernel regression", self.width)?;
        let nearest =
            |queries: Rows| Knn::new(1).fit_predict_each(training, targets, queries, seed);
        if targets.count() < 2 {
            return nearest(queries);
        }
        // Pooling the rows with themselves adds only zeros and repeats, which leave the median as it is.
        let median =
            median_heuristic(&Pooled::new(training.sample()?, training.sample()?)?, Metric::L2)?;
        let mut predictions = vec![0.0; queries.count() * targets.columns];
        let reduce =
            |rows: Sweep, predictions: &mut [&mut [f64]]| average(rows, targets, predictions);
        let kernel = Kernel::gaussian(self.width * median);
        let mut each = Vec::from_iter(predictions.chunks_mut(targets.columns));
        sweep(&kernel, training.sample()?, queries.sample()?, &mut each, reduce)?;
        queries.complete(predictions, nearest)
    }
}

/// Gives NaN where no row is near.
fn average(rows: Sweep, targets: Rows, predictions: &mut [&mut [f64]]) {
    // The sums of the weights come first, and then those of each target.
    let (count, mut targets) = (predictions.len(), targets.iter());
    let mut sums = vec![0.0; (1 + predictions[0].len()) * count];
    rows.for_each(|weights| {
        let targets = [&1.0].into_iter().chain(targets.next().unwrap_or_default());
        vectorised(
            #[inline(always)]
            || {
                for (sums, &target) in sums.chunks_exact_mut(count).zip(targets) {
                    sums.iter_mut().zip(weights).for_each(|(sum, weight)| *sum += weight * target);
                }
            },
        );
    });
    for (i, prediction) in predictions.iter_mut().enumerate() {
        let total = if sums[i] >= 1e-10 { sums[i] } else { f64::NAN };
        (1..).zip(&mut **prediction).for_each(|(k, mean)| *mean = sums[k * count + i] / total);
    }
}
