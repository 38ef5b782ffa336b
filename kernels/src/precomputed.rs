//! Square matrices of distances or kernel values that the caller computed.

use crate::instructions::vectorised;
use crate::tile::Tile;
use crate::{Error, LARGEST_VALUE, Result, Sample};

/// Two mirror entries may differ by this share of the largest entry, which allows for `f32` rounding.
const ASYMMETRY: f64 = 1e-5;

/// What a matrix holds.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Entries {
    Distances,
    KernelValues,
}

/// A checked symmetric matrix over the pooled rows.
#[derive(Debug)]
pub(crate) struct Precomputed<'a> {
    matrix: Sample<'a>,
    /// If the rows have been reordered, the original place of each.
    order: Option<&'a [usize]>,
    /// The largest magnitude off the diagonal.
    pub largest: f64,
    /// For each row, a number that does not depend on the order of its entries.
    pub fingerprints: Vec<u128>,
}

impl<'a> Precomputed<'a> {
    pub fn new(matrix: Sample<'a>, size: usize, entries: Entries) -> Result<Self> {
        let (rows, columns) = (matrix.rows(), matrix.columns());
        if (rows, columns) != (size, size) {
            return Err(Error::MatrixShape { rows, columns, size });
        }
        let mut buffer = Vec::new();
        for row in 0..size {
            for (column, &value) in matrix.row(row, &mut buffer).iter().enumerate() {
                let broken = |rule| Err(Error::MatrixValue { row, column, value, rule });
                if value.is_nan() || value.abs() > LARGEST_VALUE {
                    return broken("entries must be finite and within ±1e100");
                } else if entries == Entries::Distances && value < 0.0 {
                    return broken("a distance cannot be negative");
                }
            }
        }
        let checked = Self::summarise(matrix);
        checked.check_symmetry()?;
        if entries == Entries::Distances {
            checked.check_zero_diagonal()?;
        }
        Ok(checked)
    }

    fn summarise(matrix: Sample<'a>) -> Self {
        let (mut largest, mut buffer) = (0, Vec::new());
        let fingerprint = |i: usize| {
            let row = matrix.row(i, &mut buffer);
            // Magnitudes are ordered as their bits are, and half words can be summed in vectors.
            let (low, high, top) = vectorised(
                #[inline(always)]
                || {
                    let bits =
                        row[..i].iter().chain(&row[i + 1..]).map(|value| value.abs().to_bits());
                    bits.fold((0, 0, 0), |(low, high, top), bits| {
                        (low + (bits & 0xffff_ffff), high + (bits >> 32), bits.max(top))
                    })
                },
            );
            largest = top.max(largest);
            u128::from(low) + (u128::from(high) << 32)
        };
        let fingerprints = (0..matrix.rows()).map(fingerprint).collect();
        Self { matrix, order: None, largest: f64::from_bits(largest), fingerprints }
    }

    /// The matrix of these rows alone.
    pub fn select(&self, rows: &[usize]) -> Precomputed<'static> {
        let places: Vec<usize> =
            rows.iter().map(|&i| self.order.map_or(i, |order| order[i])).collect();
        Precomputed::summarise(self.matrix.submatrix(&places))
    }

    fn check_symmetry(&self) -> Result<()> {
        // Bands of rows keep the mirror entries in cache.
        const BAND: usize = 16;
        let size = self.matrix.rows();
        for band in (0..size).step_by(BAND) {
            for column in band..size {
                for row in band..column.min(band + BAND) {
                    let value = self.get(row, column);
                    if (value - self.get(column, row)).abs() > ASYMMETRY * self.largest {
                        let rule = "its mirror entry differs, and the matrix must be symmetric";
                        return Err(Error::MatrixValue { row, column, value, rule });
                    }
                }
            }
        }
        Ok(())
    }

    /// Catches a similarity matrix passed as distances, and allows for the dot-product form of L2.
    fn check_zero_diagonal(&self) -> Result<()> {
        match (0..self.matrix.rows()).find(|&i| self.get(i, i) > 0.01 * self.largest) {
            None => Ok(()),
            Some(row) => Err(Error::MatrixValue {
                row,
                column: row,
                value: self.get(row, row),
                rule: "the distance from a row to itself must be 0",
            }),
        }
    }

    pub fn reordered<'r>(&'r self, order: &'r [usize]) -> Precomputed<'r> {
        Precomputed {
            matrix: (&self.matrix).into(),
            order: Some(order),
            largest: self.largest,
            fingerprints: order.iter().map(|&i| self.fingerprints[i]).collect(),
        }
    }

    pub fn get(&self, i: usize, j: usize) -> f64 {
        let (i, j) = self.order.map_or((i, j), |order| (order[i], order[j]));
        self.matrix.get(i, j)
    }

    /// The entries of row `i` from column `first` on, as many as `out` holds.
    #[inline(always)]
    pub fn copy_row(&self, i: usize, first: usize, out: &mut [f64]) {
        match self.order {
            None => self.matrix.copy_row(i, first, out),
            Some(_) => (first..).zip(out).for_each(|(j, value)| *value = self.get(i, j)),
        }
    }

    pub fn fill(&self, tile: &mut Tile<f64>) {
        let first = tile.columns().start;
        tile.rows().for_each(|i| self.copy_row(i, first, tile.row_mut(i)));
    }
}
