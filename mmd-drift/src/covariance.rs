//! The covariances of the normal scores in the pooled rows.

use std::ops::Range;

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatRef, Par};
use rayon::prelude::*;

use crate::coordinates::{BAND, Coordinates, Form, listed};

/// Coordinates are whitened in blocks of at most this many, which keeps the time linear in their number.
const BLOCK: usize = 256;

/// The covariances within one block of coordinates.
pub(crate) struct Covariance {
    pub coordinates: Range<usize>,
    pub matrix: Mat<f64>,
}

impl Covariance {
    /// The covariances of the normal scores, block by block.
    pub fn of_blocks(all: &Coordinates) -> Vec<Self> {
        Vec::from_iter(all.groups())
            .into_par_iter()
            .flat_map(|group| Self::of_range(all, group))
            .collect()
    }

    /// Those within one of the [groups](Coordinates::groups).
    pub fn of_range(all: &Coordinates, group: Range<usize>) -> Vec<Self> {
        let blocks = group.len().div_ceil(BLOCK);
        let edge = |k: usize| group.start + k * group.len() / blocks;
        (0..blocks).into_par_iter().map(|k| Self::new(all, edge(k)..edge(k + 1))).collect()
    }

    /// The coordinates have mean 0. Bands of rows are summed in double precision, in a fixed order.
    fn new(all: &Coordinates, coordinates: Range<usize>) -> Self {
        /// The rows in one product, and the rows whose products are held at a time.
        const TALL_BAND: usize = 4 * BAND;
        const WAVE: usize = 32 * TALL_BAND;
        let (size, rows) = (coordinates.len(), all.rows());
        let product = |band: &[u32]| {
            let mut values = vec![0.0; band.len() * size];
            for (rows, values) in band.chunks(BAND).zip(values.chunks_mut(BAND * size)) {
                all.read_points(coordinates.clone(), Form::Scores, rows, values);
            }
            let band = MatRef::from_column_major_slice(&values, size, band.len());
            let mut product = Mat::zeros(size, size);
            matmul(&mut product, Accum::Replace, band, band.transpose(), 1.0, Par::Seq);
            product
        };
        let mut matrix = Mat::zeros(size, size);
        for first in (0..rows).step_by(WAVE) {
            let wave = listed(first..rows.min(first + WAVE));
            for product in wave.par_chunks(TALL_BAND).map(product).collect::<Vec<_>>() {
                faer::zip!(&mut matrix, &product)
                    .for_each(|faer::unzip!(sum, term)| *sum += f64::from(*term) / rows as f64);
            }
        }
        Self { coordinates, matrix }
    }
}
