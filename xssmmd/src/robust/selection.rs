//! A model of which rows were labelled, and the weights that make those stand for the whole sample.
//!
//! The log odds of a label are a sum of a few terms, each a function of one covariate or a weighted sum of all. Terms are added for as
//! long as one differs clearly between the weighted labelled rows and the others. The model is fitted so that
//! each of its terms has the same mean in both (inverse probability tilting; Graham, Pinto and Egel, 2012).

use faer::{Mat, MatRef};
use mmd_core::extension::normal_tail;

use super::histograms::{BINS, Binned, Histograms, value_of};
use super::overlap;
use crate::algebra::{bounds, dot, eigen, product, scatter};
use crate::covariates::Covariates;
use crate::error::{Error, Result};

/// The chances that randomly labelled rows get a term of one covariate, and one of all. That costs a little power,
/// and the exact level.
const CHANCE: f64 = 0.04;
const DIFFUSE_CHANCE: f64 = 0.02;

/// So many labelled rows show how the covariates go together.
const COMPARED: usize = 64;

/// The model has at most `MOST_TERMS` terms. Each after the first needs `ROWS_A_TERM` labelled rows.
const MOST_TERMS: usize = 12;
const ROWS_A_TERM: usize = 15;

/// A step needs so many labelled rows on each side.
const BESIDE_A_STEP: f64 = 3.0;

/// Below this effective number of labelled rows, their spread cannot be estimated.
const FEWEST_EFFECTIVE: f64 = 5.0;

/// A function of the covariates.
pub struct Term {
    /// The covariate that matters most in it.
    column: usize,
    /// Its value on each labelled row, less its mean over the unlabelled ones, in standard deviations.
    pub values: Vec<f64>,
}

pub struct Selection {
    pub terms: Vec<Term>,
    /// Each labelled row's share of the whole sample.
    pub weights: Vec<f64>,
    /// The largest share of the rows that has no labelled one near it, in a covariate of the terms.
    pub uncovered: f64,
}

/// The functions of a bin that may be terms, each with its share of [`CHANCE`]: the value, its distance from
/// the median, and steps from −2 to 2.
fn shapes() -> Vec<(Binned, f64)> {
    let shape = |of: &dyn Fn(f64) -> f64| std::array::from_fn(|bin| of(value_of(bin)));
    let step = |k: i32| (shape(&|value| f64::from(value > 0.5 * f64::from(k))), 0.15 / 9.0);
    [(shape(&|value| value), 0.7), (shape(&f64::abs), 0.15)]
        .into_iter()
        .chain((-4..=4).map(step))
        .collect()
}

impl Selection {
    /// Fails if some rows of the sample on this `side` had no chance of a label.
    pub fn new(covariates: &Covariates, side: usize) -> Result<Self> {
        let (count, columns) = (covariates.labelled, covariates.columns());
        let even = vec![1.0 / count as f64; count];
        let mut found = Self { terms: Vec::new(), weights: even.clone(), uncovered: 0.0 };
        if !covariates.can_help() {
            return Ok(found);
        }
        let histograms = Histograms::new(covariates);
        let labelled =
            Vec::from_iter((0..columns).map(|k| histograms.weighted(k, std::iter::repeat(1.0))));
        let gap = |k: usize| {
            Some((overlap::unexplained_gap(&labelled[k], &histograms.unlabelled[k], columns)?, k))
        };
        if let Some((rows, column)) = (0..columns).filter_map(gap).max() {
            return Err(Error::NoOverlap { side, column, rows });
        }

        let (shapes, mut tilted) = (shapes(), even);
        while found.terms.len() < MOST_TERMS.min(1 + count / ROWS_A_TERM)
            && let Some(term) = clearest(&histograms, &labelled, &shapes, &tilted, &found.terms)
                .or_else(|| diffuse(&histograms, &tilted))
        {
            found.terms.push(term);
            tilted = tilt(&found.terms);
        }
        // A labelled row stands for itself, and for its share of the others.
        let others = covariates.unlabelled().len() as f64;
        found.weights =
            tilted.iter().map(|share| (1.0 + others * share) / (count as f64 + others)).collect();
        let gap = |term: &Term| {
            overlap::widest_gap(&labelled[term.column], &histograms.unlabelled[term.column])
        };
        found.uncovered = found.terms.iter().map(gap).fold(0.0, f64::max) / (count as f64 + others);
        match (found.terms.first(), found.effective_rows()) {
            (Some(term), effective) if effective < FEWEST_EFFECTIVE => {
                Err(Error::TooSelective { side, column: term.column, effective })
            }
            _ => Ok(found),
        }
    }

    /// The covariates that the labelling depends on, the clearest first.
    pub fn columns(&self) -> Vec<usize> {
        let mut seen = std::collections::HashSet::new();
        self.terms.iter().map(|term| term.column).filter(|&column| seen.insert(column)).collect()
    }

    /// The number of equally weighted rows whose mean would be as precise (Kish).
    pub fn effective_rows(&self) -> f64 {
        if self.terms.is_empty() {
            self.weights.len() as f64
        } else {
            1.0 / dot(&self.weights, &self.weights)
        }
    }
}

/// The term that differs most between the labelled rows with these `weights` and the others, if that is clear.
fn clearest(
    histograms: &Histograms,
    labelled: &[Binned],
    shapes: &[(Binned, f64)],
    weights: &[f64],
    chosen: &[Term],
) -> Option<Term> {
    let others: f64 = histograms.unlabelled[0].iter().sum();
    let (rows, noise) = (weights.len() as f64 + others, dot(weights, weights) + 1.0 / others);
    let heaviest = bounds(weights).1.max(1.0 / others);
    let (mut best, mut least) = (None, CHANCE / labelled.len() as f64);
    for (column, (labelled, unlabelled)) in labelled.iter().zip(&histograms.unlabelled).enumerate()
    {
        let weighted = histograms.weighted(column, weights.iter().copied());
        for (k, (shape, prior)) in shapes.iter().enumerate() {
            let (own, theirs) = (dot(shape, labelled), dot(shape, unlabelled));
            let (gap, centre) =
                ((dot(shape, &weighted) - theirs / others).abs(), (own + theirs) / rows);
            let moment = |power: i32| {
                let term = |bin: usize| {
                    (labelled[bin] + unlabelled[bin]) * (shape[bin] - centre).powi(power)
                };
                (0..BINS).map(term).sum::<f64>() / rows
            };
            let variance = moment(2);
            let is_thin = k >= 2 && own.min(weights.len() as f64 - own) < BESIDE_A_STEP;
            if is_thin || variance < 1e-12 || gap * gap < variance * noise {
                continue;
            }
            // What one row with a rare value adds to a mean. It is near 0 for a symmetric covariate.
            let step = moment(3).abs() / variance * heaviest;
            // A continuity correction, and then the form of Bernstein's inequality.
            let gap = (gap - step / 2.0).max(0.0);
            let z = gap / (variance * noise + gap * step / 3.0).sqrt();
            // Beyond 30 the tail is near underflow, and the larger z still has to win.
            let score = 2.0 * normal_tail(z.min(30.0)) / (prior * z.max(30.0) / 30.0);
            if score < least {
                let value = |bin: usize| (shape[bin] - theirs / others) / variance.sqrt();
                let term =
                    Term { column, values: histograms.of_labelled(column).map(value).collect() };
                if chosen.iter().all(|other| other.values != term.values) {
                    (best, least) = (Some(term), score);
                }
            }
        }
    }
    best
}

/// A labelling may depend a little on each of many covariates. This is the direction in which the labelled rows
/// with these `weights` then differ from the others, if the length of that difference is beyond chance.
fn diffuse(histograms: &Histograms, weights: &[f64]) -> Option<Term> {
    let (rows, columns) = (weights.len(), histograms.unlabelled.len());
    let (others, linear): (f64, Binned) =
        (histograms.unlabelled[0].iter().sum(), std::array::from_fn(value_of));
    let mut values = Mat::zeros(rows, columns);
    for (k, counts) in histograms.unlabelled.iter().enumerate() {
        let centre = dot(&linear, counts) / others;
        let own = values.col_as_slice_mut(k).iter_mut().zip(histograms.of_labelled(k));
        own.for_each(|(value, bin)| *value = linear[bin] - centre);
    }
    let gaps = Vec::from_iter((0..columns).map(|k| dot(values.col_as_slice(k), weights)));

    // By chance, the squared length is nearly a multiple of a χ² variable with tr(C)²/tr(C²) degrees of freedom,
    // for the covariance C. Products of different rows estimate tr(C²) without bias.
    let count = rows.min(COMPARED);
    let some = Mat::from_fn(count, columns, |i, k| values[(i * rows / count, k)] - gaps[k]);
    let gram = product(some.as_ref(), some.transpose());
    let own: f64 = (0..count).map(|i| gram[(i, i)].powi(2)).sum();
    let square = (gram.squared_norm_l2() - own) / (count * (count - 1)) as f64;
    let trace = (values.squared_norm_l2() - rows as f64 * dot(&gaps, &gaps)) / (rows - 1) as f64;
    let ratio = dot(&gaps, &gaps) / (trace * (dot(weights, weights) + 1.0 / others));
    // Wilson and Hilferty's cube root makes that normal. Under three degrees, single covariates show as much.
    let (degrees, spread) = (trace * trace / square, 2.0 * square / (9.0 * trace * trace));
    let z = (ratio.cbrt() - 1.0 + spread) / spread.sqrt();
    (degrees > 3.0 && normal_tail(z) < DIFFUSE_CHANCE).then(|| {
        let along = product(values.as_ref(), MatRef::from_column_major_slice(&gaps, columns, 1));
        let deviation = (scatter(along.col_as_slice(0)) / rows as f64).sqrt().max(1e-9);
        let column =
            (0..columns).max_by(|&a, &b| gaps[a].abs().total_cmp(&gaps[b].abs())).unwrap_or(0);
        Term { column, values: along.col(0).iter().map(|value| value / deviation).collect() }
    })
}

/// Weights proportional to exp(θ·terms) under which each term has the mean 0. They minimise the convex
/// log Σ exp(θ·terms), with a slight penalty on θ that keeps it finite where no weights would do.
fn tilt(terms: &[Term]) -> Vec<f64> {
    let (rows, count) = (terms[0].values.len(), terms.len());
    let design = Mat::from_fn(rows, count, |i, k| terms[k].values[i]);
    let penalty = 1.0 / rows as f64;
    let at = |theta: &Mat<f64>| {
        let exponents = product(design.as_ref(), theta.as_ref());
        let largest = bounds(exponents.col_as_slice(0)).1;
        let weights = Vec::from_iter(exponents.col(0).iter().map(|value| (value - largest).exp()));
        let sum: f64 = weights.iter().sum();
        let loss = largest + sum.ln() + penalty / 2.0 * theta.squared_norm_l2();
        (loss, Vec::from_iter(weights.into_iter().map(|weight| weight / sum)))
    };
    let mut theta = Mat::zeros(count, 1);
    let (mut loss, mut weights) = at(&theta);
    for _ in 0..30 {
        let means = Vec::from_iter(terms.iter().map(|term| dot(&term.values, &weights)));
        let spread =
            Mat::from_fn(rows, count, |i, k| (design[(i, k)] - means[k]) * weights[i].sqrt());
        let mut curvature = product(spread.transpose(), spread.as_ref());
        (0..count).for_each(|k| curvature[(k, k)] += penalty);
        let (values, axes) = eigen(curvature.as_ref());
        let slope = Mat::from_fn(count, 1, |k, _| means[k] + penalty * theta[(k, 0)]);
        let mut along = product(axes.transpose(), slope.as_ref());
        values.iter().enumerate().for_each(|(k, value)| along[(k, 0)] /= value);
        let newton = product(axes.as_ref(), along.as_ref());
        let tried = (0..12).map(|halvings| &theta - &newton * faer::Scale(0.5_f64.powi(halvings)));
        let mut tried = tried.map(|theta| (at(&theta), theta));
        let Some(better) = tried.find(|((lower, _), _)| *lower < loss - 1e-10) else { break };
        ((loss, weights), theta) = better;
    }
    weights
}
