//! The pooled rows as points: with each column on its own scale, and with correlations removed.

use std::ops::Range;

use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::matmul::matmul;
use faer::linalg::triangular_inverse::invert_lower_triangular;
use faer::{Accum, Mat, MatMut, MatRef, Par};
use mmd_core::Result;
use mmd_core::kernels::{Pooled, Sample};
use rayon::prelude::*;

use crate::encoding::Coordinate;

/// Coordinates are whitened in blocks of at most this many, which keeps the time linear in their number.
const BLOCK: usize = 256;

/// The rows that are worked on together.
const BAND: usize = 128;

/// The least ridge, as a share of the mean variance. Without it, rounding would be blown up.
const LEAST_RIDGE: f64 = 1e-3;

/// Row-major coordinates of the pooled rows.
pub(crate) struct Points {
    values: Vec<f32>,
    width: usize,
}

/// The covariances within one block of coordinates.
pub(crate) struct Covariance {
    pub coordinates: Range<usize>,
    pub matrix: Mat<f64>,
}

impl Points {
    /// With no columns, every row is at 0.
    fn new(columns: &[&[f32]], rows: usize) -> Self {
        let width = columns.len().max(1);
        let mut values = vec![0.0; rows * width];
        values.par_chunks_mut(BAND * width).enumerate().for_each(|(band, values)| {
            for (k, column) in columns.iter().enumerate() {
                values
                    .chunks_exact_mut(width)
                    .zip(&column[band * BAND..])
                    .for_each(|(row, &value)| row[k] = value);
            }
        });
        Self { values, width }
    }

    pub fn scaled(coordinates: &[Coordinate], rows: usize) -> Self {
        Self::new(&Vec::from_iter(coordinates.iter().map(|one| &one.scaled[..])), rows)
    }

    /// The normal scores z, as L⁻¹z with LLᵀ their covariance plus a ridge of d/N times the mean variance.
    pub fn whitened(coordinates: &[Coordinate], rows: usize) -> (Self, Vec<Covariance>) {
        let columns = coordinates.iter().map(|one| &one.scores.as_ref().unwrap_or(&one.scaled)[..]);
        let mut points = Self::new(&Vec::from_iter(columns), rows);
        let (width, blocks) = (points.width, coordinates.len().div_ceil(BLOCK));
        let block = |k: usize| {
            let covariance = points.covariance(k * width / blocks..(k + 1) * width / blocks);
            (whitening(&covariance.matrix, rows), covariance)
        };
        let (whitenings, covariances): (Vec<_>, Vec<_>) =
            (0..blocks).into_par_iter().map(block).unzip();
        points.values.par_chunks_mut(BAND * width).for_each_init(
            Vec::new,
            |copy: &mut Vec<f32>, band| {
                copy.clear();
                copy.extend_from_slice(band);
                let height = band.len() / width;
                let before = MatRef::from_column_major_slice(copy, width, height);
                let mut after = MatMut::from_column_major_slice_mut(band, width, height);
                for (whitening, Covariance { coordinates, .. }) in
                    whitenings.iter().zip(&covariances)
                {
                    let (first, size) = (coordinates.start, coordinates.len());
                    matmul(
                        after.as_mut().subrows_mut(first, size),
                        Accum::Replace,
                        whitening,
                        before.subrows(first, size),
                        1.0,
                        Par::Seq,
                    );
                }
            },
        );
        (points, covariances)
    }

    /// The coordinates have mean 0. Bands are summed in double precision, in a fixed order.
    fn covariance(&self, coordinates: Range<usize>) -> Covariance {
        const TALL_BAND: usize = 4 * BAND;
        let (size, rows) = (coordinates.len(), self.values.len() / self.width);
        let product = |band: &[f32]| {
            let band = MatRef::from_column_major_slice(band, self.width, band.len() / self.width);
            let (band, mut product) =
                (band.subrows(coordinates.start, size), Mat::zeros(size, size));
            matmul(&mut product, Accum::Replace, band, band.transpose(), 1.0, Par::Seq);
            product
        };
        let mut matrix = Mat::zeros(size, size);
        for wave in self.values.chunks(32 * TALL_BAND * self.width) {
            for product in wave.par_chunks(TALL_BAND * self.width).map(product).collect::<Vec<_>>()
            {
                faer::zip!(&mut matrix, &product)
                    .for_each(|faer::unzip!(sum, term)| *sum += f64::from(*term) / rows as f64);
            }
        }
        Covariance { coordinates, matrix }
    }

    pub fn width(&self) -> usize {
        self.width
    }

    /// A copy of these rows, one after another.
    pub fn gather(&self, rows: &[u32]) -> Vec<f32> {
        let mut values = Vec::with_capacity(rows.len() * self.width);
        rows.iter().for_each(|&row| {
            values.extend_from_slice(&self.values[row as usize * self.width..][..self.width])
        });
        values
    }

    pub fn sample(&self) -> Result<Sample<'_>> {
        Ok(Sample::new(&self.values, self.width)?)
    }

    /// With the first `m` rows as X.
    pub fn pooled(&self, m: usize) -> Result<Pooled<'_>> {
        let (x, y) = self.values.split_at(m * self.width);
        Ok(Pooled::new(Sample::new(x, self.width)?, Sample::new(y, self.width)?)?)
    }
}

/// L⁻¹, for the ridge of [`Points::whitened`].
fn whitening(covariance: &Mat<f64>, rows: usize) -> Mat<f32> {
    let size = covariance.nrows();
    let variance = (0..size).map(|k| covariance[(k, k)]).sum::<f64>() / size as f64;
    let inverse =
        inverse_root(covariance.clone(), variance * LEAST_RIDGE.max(size as f64 / rows as f64));
    Mat::from_fn(size, size, |i, j| inverse[(i, j)] as f32)
}

/// L⁻¹, with LLᵀ a positive semi-definite matrix plus a ridge that is far above its rounding.
pub(crate) fn inverse_root(mut factor: Mat<f64>, ridge: f64) -> Mat<f64> {
    let size = factor.nrows();
    (0..size).for_each(|k| factor[(k, k)] += ridge);
    let mut memory = faer::dyn_stack::MemBuffer::new(cholesky_in_place_scratch::<f64>(
        size,
        Par::Seq,
        Default::default(),
    ));
    let scratch = faer::dyn_stack::MemStack::new(&mut memory);
    cholesky_in_place(factor.as_mut(), Default::default(), Par::Seq, scratch, Default::default())
        .expect("the ridge makes it positive definite");
    let mut inverse = Mat::zeros(size, size);
    invert_lower_triangular(inverse.as_mut(), factor.as_ref(), Par::Seq);
    inverse
}
