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
        positive("the width of the kernel regression", self.width)?;
        let nearest = |queries: Rows| Knn::new(1).fit_predict(training, targets, queries, seed);
        if targets.len() < 2 {
            return nearest(queries);
        }
        // Pooling the rows with themselves adds only zeros and repeats, which leave the median as it is.
        let median =
            median_heuristic(&Pooled::new(training.sample()?, training.sample()?)?, Metric::L2)?;
        let mut predictions = vec![None; queries.count()];
        let reduce =
            |rows: Sweep, predictions: &mut [Option<f64>]| average(rows, targets, predictions);
        let kernel = Kernel::gaussian(self.width * median);
        sweep(&kernel, training.sample()?, queries.sample()?, &mut predictions, reduce)?;
        queries.complete(predictions, nearest)
    }
}

fn average(rows: Sweep, targets: &[f64], predictions: &mut [Option<f64>]) {
    let [mut sums, mut totals] = [(); 2].map(|()| vec![0.0; predictions.len()]);
    let mut row = 0;
    rows.for_each(|weights| {
        let target = targets[row];
        vectorised(
            #[inline(always)]
            || {
                for ((sum, total), weight) in sums.iter_mut().zip(&mut totals).zip(weights) {
                    (*sum, *total) = (*sum + weight * target, *total + weight);
                }
            },
        );
        row += 1;
    });
    for ((prediction, sum), total) in predictions.iter_mut().zip(sums).zip(totals) {
        *prediction = (total >= 1e-10).then(|| sum / total);
    }
}
