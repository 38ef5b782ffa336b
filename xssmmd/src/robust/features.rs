//! Features of the responses, whose inner products are nearly the kernels' values (Nyström's method).

use std::ops::Range;

use faer::{Mat, MatRef};
use mmd_core::kernels::engine::Draw;
use mmd_core::kernels::{Kernel, Pooled, Result, Sample, gram_matrix};
use rayon::prelude::*;

use crate::algebra::{bounds, dot, eigen, factor, mean, product, squares_of_rows};
use crate::streams;

/// Each row is compared with up to so many distinct ones.
const LANDMARKS: usize = 64;

/// A kernel's features stop once they give every landmark's squared length to within this share.
const TOLERANCE: f64 = 1e-3;

/// The regressors learn at most so many of the first kernel's principal components, each with at least
/// this share of the first one's variance.
const MOST_TARGETS: usize = 4;
const LEAST_TARGET: f64 = 0.05;

pub struct Features {
    /// A row for each labelled row of X and then of Y. Each column has the mean 0, and the columns of each
    /// kernel have a total variance of 1.
    pub values: Mat<f64>,
    /// Each kernel's columns, and the variance that they were divided by.
    pub kernels: Vec<(Range<usize>, f64)>,
}

impl Features {
    pub fn new(pooled: &Pooled, kernels: &[Kernel]) -> Result<Self> {
        let (samples, m) = (pooled.samples("the features of the responses")?, pooled.sizes().0);
        let row = |i: usize| {
            let (side, i) = if i < m { (0, i) } else { (1, i - m) };
            samples[side].row(i, &mut Vec::new()).to_vec()
        };
        let (mut places, mut landmarks) = (Vec::new(), Vec::new());
        for place in pooled.random_order(&mut Draw::new(0, streams::LANDMARKS)) {
            if places.len() == LANDMARKS {
                break;
            } else if let row = row(place)
                && !landmarks.contains(&row)
            {
                places.push(place);
                landmarks.push(row);
            }
        }
        let landmarks = Sample::from_rows(&landmarks)?;
        let of_kernel = |kernel: &Kernel| {
            let [x, y] = samples.map(|sample| gram_matrix(kernel, sample, &landmarks));
            let gram = [x?.into_values(), y?.into_values()].concat();
            Ok(of_gram(MatRef::from_row_major_slice(&gram, pooled.rows(), places.len()), &places))
        };
        let each = kernels.par_iter().map(of_kernel).collect::<Result<Vec<_>>>()?;

        let mut values = Mat::zeros(pooled.rows(), each.iter().map(|(own, _)| own.ncols()).sum());
        let mut kernels = Vec::<(Range<usize>, f64)>::new();
        for (own, variance) in each {
            let first = kernels.last().map_or(0, |(columns, _)| columns.end);
            values.subcols_mut(first, own.ncols()).copy_from(&own);
            kernels.push((first..first + own.ncols(), variance));
        }
        Ok(Self { values, kernels })
    }

    /// The mean fourth power of a row's length under the first kernel, whose mean square is 1. It is about 2 for
    /// normal responses, and far more if some are rare.
    pub fn kurtosis(&self) -> f64 {
        let squares = squares_of_rows(self.values.subcols(0, self.kernels[0].0.end));
        dot(&squares, &squares) / squares.len() as f64
    }

    /// The leading principal components of the first kernel, each scaled to lie between −1 and 1.
    pub fn targets(&self) -> Mat<f64> {
        let first = self.values.subcols(0, self.kernels[0].0.end);
        if first.ncols() == 0 {
            return Mat::zeros(first.nrows(), 1);
        }
        let (variances, axes) = eigen(product(first.transpose(), first).as_ref());
        let count =
            variances.iter().take(MOST_TARGETS).filter(|&&own| own > LEAST_TARGET * variances[0]);
        let mut targets = product(first, axes.subcols(0, count.count()));
        for k in 0..targets.ncols() {
            let target = targets.col_as_slice_mut(k);
            let (low, high) = bounds(&*target);
            // An axis has no sign of its own, so the longer tail is given the positive one.
            let reach = if high > -low { high } else { low };
            target.iter_mut().for_each(|value| *value /= reach);
        }
        targets
    }
}

/// One kernel's features and their variance, from its values on the landmarks at these `places`.
fn of_gram(gram: MatRef<f64>, places: &[usize]) -> (Mat<f64>, f64) {
    // The origin moves to the first landmark. That changes no MMD², and makes the energy kernel positive.
    let origin = gram.row(places[0]);
    let moved = Mat::from_fn(gram.nrows(), gram.ncols(), |i, k| {
        (gram[(i, k)] - gram[(i, 0)]) - (origin[k] - origin[0])
    });
    let (mut features, mut variance) = (factor(moved.as_ref(), places, TOLERANCE), 0.0);
    for k in 0..features.ncols() {
        let column = features.col_as_slice_mut(k);
        let centre = mean(column);
        column.iter_mut().for_each(|value| *value -= centre);
        variance += dot(column, column) / column.len() as f64;
    }
    features *= faer::Scale(1.0 / variance.sqrt());
    (features, variance)
}
