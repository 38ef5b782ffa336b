//! Predicts the responses' leading features from the covariates, for each row by models that never saw it.

use faer::MatRef;
use mmd_core::kernels::engine::Draw;
use rayon::prelude::*;

use crate::algebra::{bounds, centred, dot, mean, r_squared};
use crate::covariates::{Covariates, Scaling};
use crate::error::Result;
use crate::regressors::{Regressor, Rows, predict};
use crate::streams;

/// Each model learns from the other two thirds of the labelled rows.
const FOLDS: usize = 3;

/// The covariates are used if the best prediction has a t-statistic above `CLEAR`, which useless ones reach in about
/// one sample of twelve. The other predictions then need only `LIKELY`.
const CLEAR: f64 = 2.3;
const LIKELY: f64 = 1.5;

/// What the covariates say of the responses.
#[derive(Default)]
pub struct Indices {
    /// For each target that could be predicted, the best first, the prediction for every row of the sample.
    pub values: Vec<Vec<f64>>,
    /// How well the first target was predicted.
    pub r_squared: f64,
    /// The total weight of the regressors in the best index.
    pub weight: f64,
}

/// A sum of the regressors' predictions of one target.
struct Blend {
    target: usize,
    slopes: [f64; 2],
    t: f64,
}

impl Indices {
    /// There are one or two `regressors`, and `targets` has a row for each labelled row.
    pub fn new(
        regressors: &[&dyn Regressor],
        scaling: Scaling,
        covariates: &Covariates,
        targets: MatRef<f64>,
    ) -> Result<Self> {
        let (folds, (count, width)) = (deal(covariates, targets), targets.shape());
        let fit = |fold: usize| {
            let others = (1..FOLDS)
                .flat_map(|k| folds[(fold + k) % FOLDS].iter().take_while(|&&i| i < count));
            let others = Vec::from_iter(others.copied());
            let taught =
                Vec::from_iter(others.iter().flat_map(|&i| targets.row(i).iter().copied()));
            let both = [&others, &folds[fold]].map(|rows| covariates.gather(rows, scaling));
            let [training, queries] =
                both.each_ref().map(|values| Rows { values, columns: covariates.columns() });
            let taught = Rows { values: &taught, columns: width };
            let seed = Draw::new(fold as u64, streams::DEAL).bits();
            regressors
                .par_iter()
                .map(|&one| predict(one, training, taught, queries, seed))
                .collect()
        };
        let fitted: Vec<Vec<Vec<f64>>> =
            (0..FOLDS).into_par_iter().map(fit).collect::<Result<_>>()?;

        // Predictions are held to the targets' range, so that no outlying covariate moves a mean.
        let ranges = Vec::from_iter(targets.col_iter().map(|target| bounds(target.iter())));
        let sum = |target: usize, slopes: &[f64], rows: usize| {
            let (mut sums, (low, high)) = (vec![0.0; rows], ranges[target]);
            for (fold, fitted) in folds.iter().zip(&fitted) {
                let fold = &fold[..fold.partition_point(|&i| i < rows)];
                for (predictions, &slope) in
                    fitted.iter().zip(slopes).filter(|(_, slope)| **slope > 0.0)
                {
                    for (&i, row) in fold.iter().zip(predictions.chunks_exact(width)) {
                        sums[i] += slope * row[target].clamp(low, high);
                    }
                }
            }
            sums
        };
        let alone =
            |target: usize| [[1.0, 0.0], [0.0, 1.0]].map(|slopes| sum(target, &slopes, count));
        let truth = |target: usize| Vec::from_iter(targets.col(target).iter().copied());
        let mut blends = Vec::from_iter((0..width).map(|k| Blend::new(k, &truth(k), alone(k))));

        let first = sum(0, &blends[0].slopes, count);
        let offset = mean(&truth(0)) - mean(&first);
        let r_squared =
            r_squared(&truth(0), &Vec::from_iter(first.iter().map(|value| value + offset)));
        blends.sort_by(|a, b| b.t.total_cmp(&a.t));
        let least = if blends[0].t > CLEAR { LIKELY } else { f64::INFINITY };
        let weight = blends[0].slopes.iter().sum();
        blends.retain(|blend| blend.t > least);
        let index = |blend: &Blend| sum(blend.target, &blend.slopes, covariates.unlabelled().end);
        Ok(Self { values: blends.par_iter().map(index).collect(), r_squared, weight })
    }
}

/// Each fold's rows, in order. The labelled rows are dealt in the order of the first target, so that the
/// folds are alike. No seed is used, since p would then vary with it.
fn deal(covariates: &Covariates, targets: MatRef<f64>) -> [Vec<usize>; FOLDS] {
    let mut draw = Draw::new(FOLDS as u64, streams::DEAL);
    let mut order = Vec::from_iter(0..covariates.labelled);
    draw.shuffle(&mut order);
    order.sort_by(|&a, &b| targets[(a, 0)].total_cmp(&targets[(b, 0)]));
    let mut folds: [Vec<usize>; FOLDS] =
        std::array::from_fn(|fold| order.iter().skip(fold).step_by(FOLDS).copied().collect());
    folds.iter_mut().for_each(|fold| fold.sort_unstable());
    // Each three neighbours go to the three folds, starting at a random one.
    let mut first = 0;
    for (k, row) in covariates.unlabelled().enumerate() {
        first = if k % FOLDS == 0 { draw.below(FOLDS) } else { first };
        folds[(first + k) % FOLDS].push(row);
    }
    folds
}

impl Blend {
    /// The least-squares sum of two `predictions` of the `truth`, with no negative slope.
    fn new(target: usize, truth: &[f64], predictions: [Vec<f64>; 2]) -> Self {
        let (y, [a, b]) = (centred(truth), predictions.map(|values| centred(&values)));
        let [yy, ya, yb, aa, ab, bb] =
            [(&y, &y), (&y, &a), (&y, &b), (&a, &a), (&a, &b), (&b, &b)].map(|(u, v)| dot(u, v));
        // Values that differ only by rounding have no slope.
        let over = |top: f64, bottom: f64| if bottom.min(yy) > 1e-20 { top / bottom } else { 0.0 };
        let left = aa * bb - ab * ab;
        let both = [ya * bb - yb * ab, yb * aa - ya * ab];
        let both = both.map(|top| if left > 1e-9 * aa * bb { over(top, left) } else { 0.0 });
        let explained = |slopes: &[f64; 2]| slopes[0] * ya + slopes[1] * yb;
        let slopes = [[over(ya, aa), 0.0], [0.0, over(yb, bb)], both]
            .into_iter()
            .filter(|slopes| slopes.iter().all(|&slope| slope >= 0.0))
            .fold(
                [0.0; 2],
                |best, next| if explained(&next) > explained(&best) { next } else { best },
            );
        let share = over(explained(&slopes), yy).clamp(0.0, 1.0 - 1e-12);
        Self { target, slopes, t: (share / (1.0 - share) * (y.len() as f64 - 2.0)).sqrt() }
    }
}
