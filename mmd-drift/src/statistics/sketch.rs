//! The kernel statistics in linear time: each row is compared with a few landmark rows, and not with all.
//!
//! With Δ the difference between the samples' mean kernel values at the landmarks, and K the landmarks'
//! Gram matrix, ΔᵀK⁻¹Δ is the MMD² of the kernel's projection on them (Nyström's approximation).

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatMut, MatRef, Par};
use mmd_core::kernels::engine::vectorised;
use mmd_core::kernels::{Family, Kernel, Metric, Pooled, Profile, Sample};
use mmd_core::{Divisions, Result};
use rayon::prelude::*;

use super::kernels::{Seen, Standard, bandwidths, standardised};
use super::standardiser::Calibration;
use crate::dependence::Likeness;
use crate::spaces::{Space, inverse_root};

/// The number of landmarks is a trade of time for power. With 64, the sketch needs about 4% more rows than
/// the complete design on the power suite.
pub(crate) const LANDMARKS: usize = 64;

/// This many of the joint views' bandwidths are used. The linear kernel stands for the wider ones.
const USED: usize = 4;

/// In memory, the kernels' sums count as this many columns of the column view: two spaces, and
/// 8 bytes where a column's score has 4.
pub(crate) const FEATURES: usize = 4 * USED * LANDMARKS;

/// The bandwidths are learned from this many rows.
const PILOT: usize = 256;

/// K is inverted with this ridge, which is far above the rounding of single precision.
const RIDGE: f64 = 1e-4;

/// (1 + r²/(16h²))⁻⁸ is nearly Gaussian, and needs no exponential.
const PROFILE: Profile = Profile::RationalQuadratic { shape: 8.0 };

#[inline(always)]
fn profile(squared_distance: f32, factor: f32) -> f32 {
    // The bound keeps the eighth power clear of numbers too small for the processor to be quick on.
    let base = 1.0 + squared_distance * factor;
    let root = 1.0 / if base < 1e3 { base } else { 1e3 };
    let fourth = (root * root) * (root * root);
    fourth * fourth
}

pub(crate) struct Landmarks {
    /// The landmarks' points, one after another.
    values: Vec<f32>,
    norms: Vec<f32>,
    bandwidths: [f64; USED],
    width: usize,
    is_clumpy: bool,
}

impl Landmarks {
    pub fn new(space: &Space, learning: &[u32]) -> Result<Self> {
        let (pilot, width) = (space.gather(&learning[..PILOT]), space.width());
        let (first, rest) = pilot.split_at(2 * width);
        let (all, is_clumpy) =
            bandwidths(&Pooled::new(Sample::new(first, width)?, Sample::new(rest, width)?)?)?;
        let values = pilot[..LANDMARKS * width].to_vec();
        let norms = Vec::from_iter(
            values.chunks(width).map(|row| row.iter().map(|value| value * value).sum::<f32>()),
        );
        // Distances come from dot products, which in single precision cannot resolve less than about
        // √ε = 3.5 × 10⁻⁴ of the points' norm. The floor is six times that.
        let finest = 2e-3 * f64::from(norms.iter().sum::<f32>() / norms.len() as f32).sqrt();
        Ok(Self {
            values,
            norms,
            bandwidths: std::array::from_fn(|k| all[k].max(finest)),
            width,
            is_clumpy,
        })
    }

    /// The number of values that each row has: one for each bandwidth and landmark, its coordinates, and its squared norm.
    pub fn features(&self) -> usize {
        USED * LANDMARKS + self.width + 1
    }

    /// `rows` holds one after another, and `features` gets all their first values, then their second.
    pub fn fill(&self, rows: &[f32], features: &mut [f32]) {
        let (width, count, landmarks) = (self.width, rows.len() / self.width, LANDMARKS);
        let (of_kernels, rest) = features.split_at_mut(USED * landmarks * count);
        let (coordinates, norms) = rest.split_at_mut(width * count);
        for (k, coordinates) in coordinates.chunks_mut(count).enumerate() {
            coordinates
                .iter_mut()
                .zip(rows.chunks_exact(width))
                .for_each(|(out, row)| *out = row[k]);
        }
        let (distances, others) = of_kernels.split_at_mut(landmarks * count);
        matmul(
            MatMut::from_column_major_slice_mut(distances, count, landmarks),
            Accum::Replace,
            MatRef::from_column_major_slice(coordinates, count, width),
            MatRef::from_column_major_slice(&self.values, width, landmarks),
            -2.0,
            Par::Seq,
        );
        let factors = self
            .bandwidths
            .map(|bandwidth| (1.0 / (16.0 * bandwidth * bandwidth)).min(1e30) as f32);
        vectorised(
            #[inline(always)]
            || {
                norms.fill(0.0);
                for values in coordinates.chunks(count) {
                    norms.iter_mut().zip(values).for_each(|(norm, value)| *norm += value * value);
                }
                for (distances, landmark) in distances.chunks_mut(count).zip(&self.norms) {
                    for (distance, norm) in distances.iter_mut().zip(&*norms) {
                        let squared = *distance + norm + landmark;
                        *distance = if squared > 0.0 { squared } else { 0.0 };
                    }
                }
                for (values, &factor) in others.chunks_mut(landmarks * count).zip(&factors[1..]) {
                    for (value, &distance) in values.iter_mut().zip(&*distances) {
                        *value = profile(distance, factor);
                    }
                }
                for value in distances {
                    *value = profile(*value, factors[0]);
                }
            },
        );
    }

    /// Returns the lower triangle of the squared distances between landmarks.
    fn squared_distances(&self) -> Mat<f64> {
        let row = |i: usize| self.values[i * self.width..][..self.width].iter();
        let between = |i, j| {
            if i > j {
                row(i).zip(row(j)).map(|(a, b)| f64::from(a - b).powi(2)).sum()
            } else {
                0.0
            }
        };
        Mat::from_fn(LANDMARKS, LANDMARKS, between)
    }
}

/// Returns the kernels from the narrowest to the linear one. `learning` holds random rows.
pub(crate) fn on_landmarks(
    space: &Space,
    learning: &[u32],
    divisions: &Divisions,
    likeness: Likeness,
) -> Result<Seen> {
    let landmarks = Landmarks::new(space, learning)?;
    let (count, labelings, factor) =
        (LANDMARKS, divisions.labelings(), divisions.mean_difference());
    let sums = divisions.centred_sums(landmarks.features(), |rows, features| {
        landmarks.fill(&space.gather(rows), features)
    })?;

    // Δ is the centred sum times a factor. Its square is above MMD² by its mean over the labelings.
    let calibration = Calibration::new(divisions, likeness);
    let standard = |kernel: Kernel, mut squares: Vec<f64>, spread: &[f64]| {
        let mut spread = spread.to_vec();
        divisions.centre_quadratic(&mut squares);
        calibration.iter().for_each(|calibration| calibration.even_out(&mut spread));
        let bias = squares[1..].iter().sum::<f64>() / (labelings - 1) as f64;
        let estimate = (squares[0] - bias) * factor * factor;
        Standard {
            kernel,
            estimate,
            mmd2: standardised(&squares, 1e-6),
            spread: standardised(&spread, 1e-6),
        }
    };
    let squares = |columns: &mut dyn Iterator<Item = &[f64]>| {
        let mut squares = vec![0.0; labelings];
        columns.for_each(|values| {
            squares.iter_mut().zip(values).for_each(|(sum, value)| *sum += value * value)
        });
        squares
    };
    let distances = landmarks.squared_distances();
    let radial = |(sums, &bandwidth): (&[Vec<f64>], &f64)| {
        let factor = 1.0 / (16.0 * bandwidth * bandwidth);
        let root = inverse_root(
            Mat::from_fn(count, count, |i, j| (1.0 + factor * distances[(i, j)]).powi(-8)),
            RIDGE,
        );
        let (mut stacked, mut whitened) =
            (Mat::zeros(labelings, count), Mat::zeros(labelings, count));
        let mut spread = vec![0.0; labelings];
        for (k, sums) in sums.iter().enumerate() {
            stacked.col_as_slice_mut(k).copy_from_slice(sums);
            // The landmarks are a random sample, so this estimates the sum of the kernel's row sums.
            spread.iter_mut().zip(sums).for_each(|(total, sum)| *total += sum);
        }
        matmul(&mut whitened, Accum::Replace, &stacked, root.transpose(), 1.0, Par::Seq);
        let squares = squares(&mut (0..count).map(|k| whitened.col_as_slice(k)));
        standard(Family::new(PROFILE, Metric::L2).with_bandwidth(bandwidth), squares, &spread)
    };
    let (of_kernels, rest) = sums.split_at(USED * count);
    let mut standards: Vec<Standard> =
        of_kernels.par_chunks(count).zip(&landmarks.bandwidths).map(radial).collect();
    let (coordinates, norms) = rest.split_at(landmarks.width);
    standards.push(standard(
        Kernel::Linear,
        squares(&mut coordinates.iter().map(Vec::as_slice)),
        &norms[0],
    ));
    Ok(Seen { kernels: standards, is_clumpy: landmarks.is_clumpy })
}
