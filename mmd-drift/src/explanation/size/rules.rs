//! The size of a change that is in no single column: many moving a little, or their correlations changing.
//!
//! Two rules are learned on each half of the rows and measured on the other. They are the linear and the quadratic
//! part of the log likelihood ratio of two normal distributions of the columns' scores.

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatRef, Par};
use rayon::prelude::*;

use super::{Size, of_rule};
use crate::explanation::frame::Frame;
use crate::explanation::halves::Halves;
use crate::explanation::projection::project;
use crate::segments::Grid;
use crate::spaces::inverse_root;

/// The rows of each table that are used, and the most that rows × dimensions² may be between those bounds.
const ROWS: (usize, usize) = (5000, 250_000);
const WORK: usize = 100_000_000;

/// So many rows a side, over the square of a tolerance, give an interval that is a fifth of it wide on each side.
const TO_RESOLVE: f64 = 200.0;

/// The rows that are multiplied at a time.
const BATCH: usize = 1024;

/// The least ridge. Without one, marks that sum to 1 and copies of a column could not be whitened.
const RIDGE: f64 = 0.003;

fn product(left: MatRef<f32>, right: MatRef<f32>) -> Mat<f32> {
    let mut out = Mat::zeros(left.nrows(), right.ncols());
    matmul(&mut out, Accum::Replace, left, right, 1.0, Par::Seq);
    out
}

/// The scores of some rows, with a column for each target.
fn points(grid: &Grid, halves: &Halves, places: &[usize]) -> Mat<f32> {
    let rows = Vec::from_iter(places.iter().map(|&place| halves.rows[place]));
    let mut points = Mat::zeros(rows.len(), grid.targets.len());
    (0..grid.targets.len()).for_each(|k| grid.read(k, &rows, points.col_as_slice_mut(k)));
    points
}

/// The weighted mean and covariance of one half of one sample.
fn moments(grid: &Grid, halves: &Halves, places: &[usize]) -> (Mat<f32>, Mat<f32>) {
    let width = grid.targets.len();
    let total: f64 = places.iter().map(|&place| halves.sampling.weight(place)).sum();
    let (mut mean, mut covariance) = (Mat::zeros(width, 1), Mat::zeros(width, width));
    for places in places.chunks(BATCH) {
        let roots = Mat::from_fn(places.len(), 1, |k, _| {
            (halves.sampling.weight(places[k]) / total).sqrt() as f32
        });
        let mut points = points(grid, halves, places);
        for k in 0..width {
            points
                .col_as_slice_mut(k)
                .iter_mut()
                .zip(roots.col_as_slice(0))
                .for_each(|(value, root)| *value *= root);
        }
        matmul(&mut mean, Accum::Add, points.transpose(), &roots, 1.0, Par::Seq);
        matmul(&mut covariance, Accum::Add, points.transpose(), &points, 1.0, Par::Seq);
    }
    matmul(&mut covariance, Accum::Add, &mean, mean.transpose(), -1.0, Par::Seq);
    (mean, covariance)
}

/// What one half shows: the rule is w·z + zᵀAz/2.
struct Rule {
    linear: Mat<f32>,
    quadratic: Mat<f32>,
}

impl Rule {
    /// `noise` is the variance of the difference between the samples' means of a score.
    fn new(
        [(before, spread), (after, spread_after)]: [&(Mat<f32>, Mat<f32>); 2],
        noise: f64,
    ) -> Self {
        let width = before.nrows();
        let pooled = Mat::from_fn(width, width, |i, j| {
            f64::from(spread[(i, j)].midpoint(spread_after[(i, j)]))
        });
        let largest = (0..width).map(|k| pooled[(k, k)]).fold(1.0, f64::max);
        let root = inverse_root(pooled, largest * RIDGE.max(width as f64 * noise / 4.0));
        let root = Mat::from_fn(width, width, |i, j| root[(i, j)] as f32);
        let whitened = |matrix: MatRef<f32>, root: MatRef<f32>| {
            product(product(root, matrix).as_ref(), root.transpose())
        };
        let mut change = whitened((spread_after - spread).as_ref(), root.as_ref());

        // An entry is kept as far as it stands out alone, or as all do together (James and Stein).
        let (noise, count) = (noise as f32, (width * width) as f32);
        let together =
            (1.0 - noise * count / change.squared_norm_l2().max(f32::MIN_POSITIVE)).max(0.02);
        let common = (0..width).map(|k| change[(k, k)]).sum::<f32>() / width as f32;
        for (i, j) in (0..width).flat_map(|i| (0..width).map(move |j| (i, j))) {
            let kept =
                if i == j && common * common * width as f32 > 8.0 * noise { common } else { 0.0 };
            let rest = change[(i, j)] - kept;
            let alone = 1.0
                - (2.0 + count.ln()) * noise * (1.0 + f32::from(i == j))
                    / (rest * rest).max(f32::MIN_POSITIVE);
            change[(i, j)] = kept + rest * alone.max(together);
        }
        let moved = product(root.as_ref(), (after - before).as_ref());
        Self {
            linear: product(root.transpose(), moved.as_ref()),
            quadratic: whitened(change.as_ref(), root.transpose()),
        }
    }

    /// The linear part and the whole rule, for each of the `points`.
    fn apply(&self, points: &Mat<f32>) -> Vec<[f64; 2]> {
        let (linear, turned) = (
            product(points.as_ref(), self.linear.as_ref()),
            product(points.as_ref(), self.quadratic.as_ref()),
        );
        let mut squares = vec![0.0_f32; points.nrows()];
        for k in 0..points.ncols() {
            for ((square, a), b) in
                squares.iter_mut().zip(points.col_as_slice(k)).zip(turned.col_as_slice(k))
            {
                *square += a * b;
            }
        }
        let both = |(&linear, square): (&f32, f32)| [linear, linear + square / 2.0].map(f64::from);
        linear.col_as_slice(0).iter().zip(squares).map(both).collect()
    }
}

/// The sizes that the rules show on the columns of the `grid`. A `tolerance` may ask for more rows than are usual.
pub(in crate::explanation) fn of_all_columns(
    frame: &Frame,
    grid: &Grid,
    tolerance: Option<f64>,
) -> Vec<Size> {
    let (comparison, width) = (frame.comparison, grid.targets.len());
    let needed = tolerance.map_or(0.0, |tolerance| TO_RESOLVE / (tolerance * tolerance)) as usize;
    let most = (WORK / (width * width).max(1)).clamp(ROWS.0, ROWS.1).max(needed);
    let halves = (comparison.names().len() > 1 && width > 1)
        .then(|| Halves::new(&frame.sampling, None, most));
    let Some(halves) = halves.flatten() else { return Vec::new() };
    let likeness = frame.dependence.of_parts(0..comparison.parts().len());

    let quarters = [[0, 0], [0, 1], [1, 0], [1, 1]].map(|quarter| halves.places(quarter));
    let moments: Vec<_> =
        quarters.par_iter().map(|places| moments(grid, &halves, places)).collect();
    let rule = |half: usize| {
        let plain: f64 =
            quarters[2 * half..][..2].iter().map(|places| 1.0 / places.len() as f64).sum();
        Rule::new(
            [&moments[2 * half], &moments[2 * half + 1]],
            plain * frame.weighting * likeness.inflation,
        )
    };
    let rules: [Rule; 2] = rayon::join(|| rule(0), || rule(1)).into();
    let judge = |(k, places): (usize, &Vec<usize>)| {
        Vec::from_iter(
            places
                .chunks(BATCH)
                .flat_map(|places| rules[1 - k / 2].apply(&points(grid, &halves, places))),
        )
    };
    let judged: Vec<_> = quarters.par_iter().enumerate().map(judge).collect();
    let size = |rule: usize| {
        let mut values = vec![0.0; halves.rows.len()];
        for (&place, both) in quarters.iter().flatten().zip(judged.iter().flatten()) {
            values[place] = both[rule];
        }
        halves.standardise(&mut values);
        of_rule(frame, &halves, &values, likeness, if rule == 0 { width } else { 0 })
    };
    let mut sizes = <[_; 2]>::from(rayon::join(|| size(0), || size(1))).to_vec();

    // Where the grid has no room for every column, a rule without correlations takes in all numbers.
    let is_number = |&k: &usize| {
        comparison.makeup(k).is_none() && comparison.columns()[k][0].levels().is_none()
    };
    let numbers = Vec::from_iter((0..comparison.names().len()).filter(is_number));
    if numbers.len() > grid.cuts.len() {
        let (values, _) = project(comparison, &halves, &numbers, None);
        sizes.push(of_rule(frame, &halves, &values, likeness, numbers.len()));
    }
    sizes
}
