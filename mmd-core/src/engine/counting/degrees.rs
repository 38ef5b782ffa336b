//! For each row and bin, the number of that row's pairs in the bin. Every curve's row sums follow.
//! It serves the complete design, where a row has far more pairs than there are bins.

use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatRef, Par};
use mmd_kernels::engine::Tile;
use rayon::prelude::*;

use super::bins::Bins;
use crate::engine::source::Filler;
use crate::triangle::{Patch, Triangle};

/// The columns of a patch whose counts are updated together, few enough to stay in the nearest cache.
const COLUMNS: usize = 8;

/// The rows in one product.
pub(super) const ROWS: usize = 32;

pub(super) struct Degrees {
    /// Rows × bins, in bands of one patch's height so that threads can work on different bands.
    bands: Vec<Mutex<Vec<u32>>>,
    side: usize,
    bins: usize,
}

impl Degrees {
    pub fn new(Triangle { design, side }: Triangle, bins: usize) -> Self {
        let rows = design.rows;
        let band = |first: usize| Mutex::new(vec![0; side.min(rows - first) * bins]);
        Self { bands: (0..rows).step_by(side).map(band).collect(), side, bins }
    }

    /// Counts the degrees of a few rows alone, from their pairs with all `others` rows.
    pub fn of_rows(rows: Range<usize>, others: usize, fill: &Filler<f32>, bins: &Bins) -> Self {
        /// The columns whose distances are held at a time.
        const WIDTH: usize = 1024;
        let (mut band, mut tile, mut bin_of) =
            (vec![0; rows.len() * bins.len()], Tile::default(), [0; WIDTH]);
        for left in (0..others).step_by(WIDTH) {
            let columns = left..others.min(left + WIDTH);
            tile.place(rows.clone(), columns.clone());
            fill(&mut tile);
            for (i, degrees) in rows.clone().zip(band.chunks_mut(bins.len())) {
                bins.of_each(tile.row(i), &mut bin_of);
                bin_of[..columns.len()].iter().for_each(|&bin| degrees[usize::from(bin)] += 1);
                if columns.contains(&i) {
                    degrees[usize::from(bin_of[i - left])] -= 1;
                }
            }
        }
        Self { bands: vec![Mutex::new(band)], side: rows.len(), bins: bins.len() }
    }

    fn band(&self, first: usize) -> MutexGuard<'_, Vec<u32>> {
        self.bands[first / self.side].lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Counts each pair of the patch for both of its rows. `bin_of` is row-major.
    pub fn add(&self, patch: &Patch, bin_of: &[u16]) {
        let width = patch.columns.len();
        let bin_rows = || patch.rows.clone().zip(bin_of.chunks(width));
        for ((i, bin_of), degrees) in
            bin_rows().zip(self.band(patch.rows.start).chunks_mut(self.bins))
        {
            bin_of[patch.skipped(i)..].iter().for_each(|&bin| degrees[usize::from(bin)] += 1);
        }

        let mut band = self.band(patch.columns.start);
        for (left, degrees) in (0..width).step_by(COLUMNS).zip(band.chunks_mut(COLUMNS * self.bins))
        {
            let right = width.min(left + COLUMNS);
            for (i, bin_of) in bin_rows() {
                let mut count = |column: usize, bin: u16| {
                    degrees[column * self.bins + usize::from(bin)] += 1;
                };
                match (patch.skipped(i), bin_of[left..right].first_chunk::<COLUMNS>()) {
                    (skipped, Some(whole)) if skipped <= left => {
                        whole.iter().enumerate().for_each(|(column, &bin)| count(column, bin));
                    }
                    (skipped, _) if skipped >= right => break,
                    (skipped, _) => {
                        (left.max(skipped)..right).for_each(|j| count(j - left, bin_of[j]))
                    }
                }
            }
        }
    }

    /// Rows × curves, given the curves' `values` at these `bins`.
    pub fn row_sums(self, bins: &[usize], values: MatRef<f64>) -> Mat<f64> {
        let bands = self.bands.into_iter().map(Mutex::into_inner);
        let bands: Vec<_> =
            bands.map(|band| band.unwrap_or_else(PoisonError::into_inner)).collect();
        let rows: Vec<&[u32]> = bands.iter().flat_map(|band| band.chunks(self.bins)).collect();
        let product = |degrees: &mut Vec<f64>, rows: &[&[u32]]| {
            degrees.clear();
            for row in rows {
                degrees.extend(bins.iter().map(|&bin| f64::from(row[bin])));
            }
            let degrees = MatRef::from_row_major_slice(degrees, rows.len(), bins.len());
            let mut sums = Mat::zeros(rows.len(), values.ncols());
            matmul(&mut sums, Accum::Replace, degrees, values, 1.0, Par::Seq);
            sums
        };
        let parts: Vec<Mat<f64>> = rows.par_chunks(ROWS).map_init(Vec::new, product).collect();
        Mat::from_fn(rows.len(), values.ncols(), |i, k| parts[i / ROWS][(i % ROWS, k)])
    }
}
