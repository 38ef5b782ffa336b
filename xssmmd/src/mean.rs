//! One sample's estimate of the mean of the witness, with or without unlabelled rows.

use crate::cross_fit::Fold;
use crate::split::Halves;

/// The weight is shrunk by 1 − EVIDENCE/t², for the slope's t-statistic. A regression that has found
/// nothing then seldom gets any weight, and one that has found much loses little.
const EVIDENCE: f64 = 2.0;

/// Averaging regressors shrink their predictions, so λ may exceed 1. Far more than that is chance.
const LARGEST_WEIGHT: f64 = 2.0;

/// The residual variance is taken as if this many more rows had been predicted by the mean alone.
/// A few rows can be fitted perfectly, and still miss a rare kind of row that is not.
const UNSEEN_ROWS: f64 = 2.0;

#[derive(Clone, Copy)]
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

    /// The difference estimate of two-phase sampling, for a `weight` λ that was learned elsewhere.
    ///
    /// For n evaluation rows among N in all, its variance is Var f/N + (1/n − 1/N)·Var(f − λ·g).
    pub fn weighted(halves: &Halves, spread: f64, folds: &[Fold; 2], weight: f64) -> Self {
        let centres = folds.each_ref().map(|fold| mean(&fold.predictions));
        let terms = |values: &[f64], on: fn(&Fold) -> &[f64]| -> Vec<f64> {
            let gaps = folds
                .iter()
                .zip(centres)
                .flat_map(|(fold, centre)| on(fold).iter().map(move |g| g - centre));
            values.iter().zip(gaps).map(|(f, gap)| f - weight * gap).collect()
        };
        let (terms, taught) = (
            terms(&halves.values, Fold::on_labelled),
            terms(&halves.lessons, |fold| &fold.on_lessons),
        );
        let (n, rows) = (terms.len() as f64, (terms.len() + taught.len()) as f64);
        let own = scatter(&terms) / (n - 1.0);
        let both = (scatter(&terms) + scatter(&taught) + UNSEEN_ROWS * spread)
            / (rows - 3.0 + UNSEEN_ROWS);
        let all = folds.iter().map(|fold| fold.predictions.len()).sum::<usize>() as f64;
        Self {
            estimate: mean(&terms),
            variance: spread / all + own.max(both) * (1.0 / n - 1.0 / all),
            weight,
        }
    }
}

/// λ: the slope of f on g over the witness rows, shrunk towards 0.
pub(crate) fn weight(lessons: &[f64], folds: &[Fold; 2]) -> f64 {
    // Each fold has a model of its own, whose offset says nothing about single rows.
    let (first, second) = lessons.split_at(folds[0].on_lessons.len());
    let f = [centred(first), centred(second)].concat();
    let g = folds.each_ref().map(|fold| centred(&fold.on_lessons)).concat();
    let (ff, fg, gg) = (dot(&f, &f), dot(&f, &g), dot(&g, &g));
    let shrinkage = 1.0 - EVIDENCE * (ff * gg - fg * fg) / (fg * fg * (f.len() as f64 - 3.0));
    // Values that differ only by rounding have no slope.
    match fg > 0.0 && shrinkage > 0.0 && ff.min(gg) > 1e-20 {
        true => (shrinkage * fg / gg).min(LARGEST_WEIGHT),
        false => 0.0,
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
