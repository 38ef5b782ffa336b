//! One sample's estimate of the mean of the witness, with or without unlabelled rows.

use crate::cross_fit::Fold;

/// The weight is shrunk by 1 − EVIDENCE/t², for the slope's t-statistic. A regression that has found
/// nothing then seldom gets any weight, and one that has found much loses little.
const EVIDENCE: f64 = 2.0;

/// The residual variance is taken as if this many more rows had been predicted by the mean alone.
/// A few rows can be fitted perfectly, and still miss a rare kind of row that is not.
const UNSEEN_ROWS: f64 = 2.0;

pub(crate) struct Mean {
    pub estimate: f64,
    pub variance: f64,
    /// λ.
    pub weight: f64,
}

impl Mean {
    /// xMMD's estimate, if the witness has variance `spread`.
    pub fn plain(values: &[f64], spread: f64) -> Self {
        Self { estimate: mean(values), variance: spread / values.len() as f64, weight: 0.0 }
    }

    /// The paper's estimate, with λ = 1.
    pub fn paper(values: &[f64], folds: &[Fold; 2]) -> Self {
        let all: Vec<f64> = folds.iter().flat_map(|fold| &fold.predictions).copied().collect();
        let residuals: Vec<f64> = residuals(values, folds).collect();
        let variance = dot(&residuals, &residuals) / (values.len() as f64).powi(2)
            + scatter(&all) / (all.len() as f64).powi(2);
        Self { estimate: mean(&residuals) + mean(&all), variance, weight: 1.0 }
    }

    /// The regression estimate of two-phase sampling, with λ the slope of f on g.
    ///
    /// For n evaluation rows among N in all, its variance is Var f/N + (1/n − 1/N)·Var(f − λ·g).
    pub fn weighted(values: &[f64], spread: f64, folds: &[Fold; 2]) -> Self {
        let n = values.len() as f64;
        // Each fold has a model of its own, whose offset says nothing about single rows.
        let (first, second) = values.split_at(folds[0].labelled);
        let f = [centred(first), centred(second)].concat();
        let g = folds.each_ref().map(|fold| centred(fold.on_labelled())).concat();
        let (ff, fg, gg) = (dot(&f, &f), dot(&f, &g), dot(&g, &g));
        let shrinkage = 1.0 - EVIDENCE * (ff * gg - fg * fg) / (fg * fg * (n - 3.0));
        // Predictions that differ only by rounding have no slope.
        if !(fg > 0.0 && shrinkage > 0.0 && gg > 1e-20 * ff) {
            return Self::plain(values, spread);
        }
        let weight = shrinkage * fg / gg;

        let deviations = folds.iter().flat_map(|fold| {
            let centre = mean(&fold.predictions);
            fold.on_labelled().iter().map(move |g| g - centre)
        });
        let deviations: Vec<f64> = deviations.collect();
        let terms: Vec<f64> = values.iter().zip(&deviations).map(|(f, g)| f - weight * g).collect();
        let unexplained =
            (scatter(&terms) / scatter(values) * (n - 1.0) + UNSEEN_ROWS) / (n - 2.0 + UNSEEN_ROWS);
        let all = folds.iter().map(|fold| fold.predictions.len()).sum::<usize>() as f64;
        // The last term is the error of the slope, over the distance that it extrapolates.
        let leverage = (shrinkage * mean(&deviations)).powi(2) / gg;
        let variance = spread * (1.0 / all + unexplained * (1.0 / n - 1.0 / all + leverage));
        Self { estimate: mean(&terms), variance, weight }
    }
}

/// f − g on each evaluation row.
fn residuals<'a>(values: &'a [f64], folds: &'a [Fold; 2]) -> impl Iterator<Item = f64> + 'a {
    values.iter().zip(folds.iter().flat_map(Fold::on_labelled)).map(|(f, g)| f - g)
}

/// 1 − Σ(f − g)²/Σ(f − f̄)², or 0 if f is constant.
pub(crate) fn r_squared(values: &[f64], folds: &[Fold; 2]) -> f64 {
    let (errors, total) = (residuals(values, folds).map(|r| r * r).sum::<f64>(), scatter(values));
    if total > 1e-24 { 1.0 - errors / total } else { 0.0 }
}

pub(crate) fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

pub(crate) fn centred(values: &[f64]) -> Vec<f64> {
    let mean = mean(values);
    values.iter().map(|value| value - mean).collect()
}

/// The smallest value and the largest.
pub(crate) fn bounds<'v>(values: impl IntoIterator<Item = &'v f64>) -> (f64, f64) {
    let widen = |(low, high): (f64, f64), &value: &f64| (low.min(value), high.max(value));
    values.into_iter().fold((f64::INFINITY, f64::NEG_INFINITY), widen)
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// The sum of squares about the mean.
pub(crate) fn scatter(values: &[f64]) -> f64 {
    let centred = centred(values);
    dot(&centred, &centred)
}
