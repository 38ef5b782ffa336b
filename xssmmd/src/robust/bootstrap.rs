//! The null distribution of each kernel's squared distance between the two embeddings.
//!
//! A draw multiplies each row's term by a standard normal number, and sums them. That sum is normal with the
//! terms' covariance, so it is drawn from a factor of the covariance, in a time that does not grow with the rows.

use std::f64::consts::TAU;

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatRef, Par};
use mmd_core::extension::Tracker;
use mmd_core::kernels::engine::Draw;
use rayon::prelude::*;

use super::embedding::Embedding;
use super::features::Features;
use crate::algebra::{dot, factor, product, scatter, squares_of_rows};
use crate::error::Result;
use crate::settings::CrossSettings;
use crate::streams;

/// A few rows can be fitted perfectly, and still miss a rare kind of row that is not. So a sample of n rows is
/// taken to have (a + b/n) more that only the mean predicts, for each unit of the responses' kurtosis. These a and b,
/// and the next factor, were the least that held the level on heavy-tailed responses with 20 to 100 rows.
const UNSEEN_ROWS: [f64; 2] = [0.3, 16.0];

/// Where the terms are skewed, too small a covariance comes just with a large error. The variance of the
/// covariance's own error is therefore taken this many times.
const CAUTION: f64 = 2.5;

/// Directions with under this share of the largest variance are left out of the draws.
const TOLERANCE: f64 = 1e-4;

/// The draws of one task.
const TOGETHER: usize = 256;

pub struct Null {
    /// For each kernel, the observed squared distance and then the drawn ones.
    pub statistics: Vec<Vec<f64>>,
    /// For each kernel, the observed one less its mean under the null, in the kernel's own units.
    pub mmd2: Vec<f64>,
    /// The first kernel's variance, as a share of what plain means would have.
    pub variance_ratio: f64,
}

/// The covariance of the difference of the embeddings, and the variance of its trace over that trace's square.
fn covariance(features: &Features, embeddings: &[Embedding; 2]) -> (Mat<f64>, f64) {
    let (kurtosis, features) = (features.kurtosis(), features.values.as_ref());
    let (mut sum, mut trace, mut noise) =
        (Mat::zeros(features.ncols(), features.ncols()), 0.0, 0.0);
    let mut add = |terms: &Mat<f64>, share: f64, is_own: bool| {
        matmul(sum.as_mut(), Accum::Add, terms.transpose(), terms, share, Par::Seq);
        let squares = squares_of_rows(terms.as_ref());
        trace += share * squares.iter().sum::<f64>();
        noise += if is_own { share * share * scatter(&squares) } else { 0.0 };
    };
    // Under the null both samples have the pooled covariance. A plain mean takes only that, which guards
    // against a sample that happens to lack a rare value.
    let effective = embeddings.each_ref().map(|own| 1.0 / dot(&own.shares, &own.shares));
    let mut of_pooled = 0.0;
    for (own, effective) in embeddings.iter().zip(effective) {
        let unseen = (UNSEEN_ROWS[0] + UNSEEN_ROWS[1] / effective) * kurtosis;
        let borrowed = if own.terms.is_some() { unseen / (effective + unseen) } else { 1.0 };
        own.terms.iter().flatten().for_each(|terms| add(terms, 1.0 - borrowed, true));
        // The rows that no labelled one covers are predicted from afar, with an error of half a deviation.
        of_pooled += borrowed * dot(&own.weights, &own.weights) + (own.uncovered / 2.0).powi(2);
    }
    let total = effective[0] + effective[1];
    let shares = embeddings
        .iter()
        .zip(effective)
        .flat_map(|(own, effective)| own.shares.iter().map(move |share| share * effective / total));
    let shares = Vec::from_iter(shares);
    let centre = product(MatRef::from_row_major_slice(&shares, 1, shares.len()), features);
    let roots = Vec::from_iter(shares.iter().map(|share| share.sqrt()));
    let pooled = Mat::from_fn(features.nrows(), features.ncols(), |i, k| {
        roots[i] * (features[(i, k)] - centre[(0, k)])
    });
    add(&pooled, of_pooled * total / (total - 1.0), false);
    (sum, if trace > 0.0 { CAUTION * noise / (trace * trace) } else { 0.0 })
}

/// Two independent standard normal numbers, by Box and Muller's method.
fn normals(draw: &mut Draw) -> [f64; 2] {
    let bits = draw.bits();
    let [u, v] = [bits >> 32, bits & 0xffff_ffff].map(|half| (half as f64 + 0.5) / 2_f64.powi(32));
    let (radius, (sine, cosine)) = ((-2.0 * u.ln()).sqrt(), (TAU * v).sin_cos());
    [radius * sine, radius * cosine]
}

pub fn draw(
    features: &Features,
    embeddings @ [x, y]: &[Embedding; 2],
    settings: &CrossSettings,
    tracker: &Tracker,
) -> Result<Null> {
    let (values, kernels) = (features.values.as_ref(), &features.kernels);
    let (covariance, noise) = covariance(features, embeddings);
    let root = factor(covariance.as_ref(), &Vec::from_iter(0..values.ncols()), TOLERANCE);
    let length = |vectors: &Mat<f64>, kernel: usize, k: usize| {
        let own = &vectors.col_as_slice(k)[kernels[kernel].0.clone()];
        dot(own, own)
    };
    let signed =
        Vec::from_iter(x.weights.iter().copied().chain(y.weights.iter().map(|weight| -weight)));
    let gap =
        product(values.transpose(), MatRef::from_column_major_slice(&signed, signed.len(), 1));

    let task = |first: usize| {
        tracker.advance(0)?;
        let mut draw =
            Draw::new(settings.seed ^ (first as u64).rotate_right(32), streams::MULTIPLIERS);
        let (rank, count) = (root.ncols(), TOGETHER.min(settings.permutations - first));
        let pairs =
            Vec::from_iter((0..((rank + 1) * count).div_ceil(2)).map(|_| normals(&mut draw)));
        let (multipliers, errors) = pairs.as_flattened().split_at(rank * count);
        let sums =
            product(root.as_ref(), MatRef::from_column_major_slice(multipliers, rank, count));
        // The covariance is itself an estimate. As in Student's t, each draw is scaled by an error of its size.
        let scales =
            Vec::from_iter(errors.iter().map(|error| (noise.sqrt() * error + noise / 2.0).exp()));
        let of_kernel =
            |kernel| Vec::from_iter((0..count).map(|k| scales[k] * length(&sums, kernel, k)));
        Ok(Vec::from_iter((0..kernels.len()).map(of_kernel)))
    };
    let tasks = (0..settings.permutations).into_par_iter().step_by(TOGETHER);
    let tasks = tasks.map(task).collect::<Result<Vec<_>>>()?;
    tracker.advance(1)?;

    let trace = |kernel: usize| kernels[kernel].0.clone().map(|k| covariance[(k, k)]).sum::<f64>();
    let statistics = |kernel: usize| {
        let drawn = tasks.iter().flat_map(|task| &task[kernel]).copied();
        std::iter::once(length(&gap, kernel, 0)).chain(drawn).collect()
    };
    let plain = 1.0 / x.weights.len() as f64 + 1.0 / y.weights.len() as f64;
    Ok(Null {
        statistics: (0..kernels.len()).map(statistics).collect(),
        mmd2: (0..kernels.len()).map(|k| (length(&gap, k, 0) - trace(k)) * kernels[k].1).collect(),
        variance_ratio: if trace(0) > 0.0 { trace(0) / plain } else { 1.0 },
    })
}
