//! The pooled rows as points: with each column on its own scale, and with correlations removed.

use std::ops::Range;
use std::sync::Arc;

use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::matmul::matmul;
use faer::linalg::triangular_inverse::invert_lower_triangular;
use faer::{Accum, Mat, MatMut, MatRef, Par};
use mmd_core::Result;
use mmd_core::kernels::{Pooled, Sample};
use rayon::prelude::*;

use crate::coordinates::{BAND, Coordinates, Form, listed};
use crate::covariance::Covariance;

/// The least ridge, as a share of the mean variance. Without it, rounding would be blown up.
const LEAST_RIDGE: f64 = 1e-3;

/// Each block's first coordinate and its L⁻¹.
pub(crate) type Whitenings = Arc<Vec<(usize, Mat<f32>)>>;

/// A map from the pooled rows to points, which it computes when they are asked for.
pub(crate) struct Space<'c> {
    pub coordinates: &'c Coordinates,
    /// Only the whitened space has them.
    pub whitenings: Option<Whitenings>,
    /// The coordinates that it uses.
    used: Range<usize>,
    /// The points of all rows, if they are kept.
    kept: Option<Points>,
}

impl<'c> Space<'c> {
    /// The space in which each column is on its own scale.
    pub fn scaled(coordinates: &'c Coordinates) -> Self {
        Self { coordinates, whitenings: None, used: 0..coordinates.len(), kept: None }
    }

    /// The normal scores z, as L⁻¹z with LLᵀ their covariance plus a ridge of d/N times the mean variance.
    pub fn whitened(coordinates: &'c Coordinates, covariances: &[Covariance]) -> Self {
        let one = |block: &Covariance| {
            (block.coordinates.start, whitening(&block.matrix, coordinates.rows()))
        };
        Self {
            whitenings: Some(Arc::new(covariances.par_iter().map(one).collect())),
            ..Self::scaled(coordinates)
        }
    }

    /// The space of a few rows, with the `whitenings` of another. Their points are computed now, on this thread.
    pub fn of_few(coordinates: &'c Coordinates, whitenings: Option<Whitenings>) -> Self {
        let space = Self { whitenings, ..Self::scaled(coordinates) };
        let (rows, width) = (listed(0..coordinates.rows()), space.width());
        let mut values = vec![0.0; rows.len() * width];
        space.write(&rows, &mut values);
        Self { kept: Some(Points { values, width }), ..space }
    }

    /// The space of one group of coordinates. If it is whitened, that must be by the covariances of this group.
    pub fn within(self, used: Range<usize>) -> Self {
        Self { used, ..self }
    }

    /// Computes the points of all rows now, for a design that will ask for each more than once.
    pub fn keep(&mut self) {
        self.kept = Some(self.points());
    }

    /// Up to `most` of the single ordered coordinates that the others in their block predict best, if they predict
    /// enough. Each comes with the row of a matrix that turns a whitened point into a multiple of its residual.
    pub fn residuals(&self, covariances: &[Covariance], most: usize) -> (Vec<usize>, Mat<f32>) {
        /// The least ratio of a coordinate's variance to that of its residual.
        const PREDICTED: f32 = 1.3;
        let (all, mut found) = (self.coordinates, Vec::new());
        let blocks = self.whitenings.iter().flat_map(|all| all.iter()).zip(covariances);
        for ((first, whitening), covariance) in
            blocks.take_while(|((first, _), _)| *first < all.singles())
        {
            let ridge = ridge(&covariance.matrix, all.rows());
            for k in (0..whitening.ncols()).filter(|k| all.is_ordered(first + k)) {
                // Chance explains some of a coordinate too, but less than the ridge adds to its residual.
                let (column, variance) = (
                    whitening.col_as_slice(k),
                    covariance.matrix[(k, k)] + ridge * (1.0 - ridge).max(0.0),
                );
                let ratio = column.iter().map(|value| value * value).sum::<f32>() * variance as f32;
                found.extend((ratio > PREDICTED).then_some((ratio, *first, column, first + k)));
            }
        }
        found.sort_by(|a, b| b.0.total_cmp(&a.0));
        found.truncate(most);
        let entry = |row: usize, k: usize| {
            let (_, first, column, _) = found[row];
            let value = k.checked_sub(first).and_then(|k| column.get(k)).copied().unwrap_or(0.0);
            value / all.damping.get(k).unwrap_or(&1.0)
        };
        (found.iter().map(|one| one.3).collect(), Mat::from_fn(found.len(), self.width(), entry))
    }

    /// The number of a point's coordinates. With no columns, every row is at 0 on one axis.
    pub fn width(&self) -> usize {
        self.used.len().max(1)
    }

    /// Writes the points of `rows` to the start of `out`, which holds zeros. The whitening is one product
    /// with as many points as `out` has room for.
    fn write(&self, rows: &[u32], out: &mut [f32]) {
        self.write_undamped(rows, out);
        let damping = self.coordinates.damping.get(self.used.clone()).unwrap_or_default();
        for point in out.chunks_exact_mut(self.width()).take_while(|_| !damping.is_empty()) {
            point.iter_mut().zip(damping).for_each(|(value, factor)| *value *= factor);
        }
    }

    fn write_undamped(&self, rows: &[u32], out: &mut [f32]) {
        let (all, width) = (self.used.clone(), self.width());
        let Some(whitenings) = &self.whitenings else {
            return self.coordinates.read_points(all, Form::Scaled, rows, out);
        };
        let (height, mut scores) = (out.len() / width, vec![0.0; out.len()]);
        self.coordinates.read_points(all, Form::Scores, rows, &mut scores);
        let before = MatRef::from_column_major_slice(&scores, width, height);
        let mut after = MatMut::from_column_major_slice_mut(out, width, height);
        for (first, whitening) in whitenings.iter() {
            let (first, size) = (first - self.used.start, whitening.nrows());
            let after = after.as_mut().subrows_mut(first, size);
            matmul(after, Accum::Replace, whitening, before.subrows(first, size), 1.0, Par::Seq);
        }
    }

    /// The points of all rows.
    pub fn into_points(mut self) -> Points {
        self.kept.take().unwrap_or_else(|| self.points())
    }

    fn points(&self) -> Points {
        let (rows, width) = (listed(0..self.coordinates.rows()), self.width());
        let mut values = vec![0.0; rows.len() * width];
        let bands = rows.par_chunks(BAND).zip(values.par_chunks_mut(BAND * width));
        bands.for_each(|(rows, values)| self.write(rows, values));
        Points { values, width }
    }

    /// The points of `rows`, one after another, with the bits that [`Space::into_points`] gives them.
    ///
    /// A product's rounding depends on its shape. Each row is therefore whitened in a product as tall as
    /// its own band: a whole one, or the shorter last one.
    pub fn gather(&self, rows: &[u32]) -> Vec<f32> {
        let (width, all) = (self.width(), self.coordinates.rows());
        if let Some(Points { values, .. }) = &self.kept {
            return Vec::from_iter(
                rows.iter().map(|&row| &values[row as usize * width..][..width]),
            )
            .concat();
        }
        let mut values = vec![0.0; rows.len().next_multiple_of(BAND) * width];
        for (rows, values) in rows.chunks(BAND).zip(values.chunks_mut(BAND * width)) {
            self.write(rows, values);
        }
        values.truncate(rows.len() * width);
        let (last, mut of_last) = (all - all % BAND..all, Vec::new());
        for (&row, point) in rows.iter().zip(values.chunks_exact_mut(width)) {
            if let Some(place) = (row as usize).checked_sub(last.start) {
                if of_last.is_empty() {
                    of_last.resize(last.len() * width, 0.0);
                    self.write(&listed(last.clone()), &mut of_last);
                }
                point.copy_from_slice(&of_last[place * width..][..width]);
            }
        }
        values
    }
}

/// The points of all pooled rows, one after another.
pub(crate) struct Points {
    pub values: Vec<f32>,
    width: usize,
}

impl Points {
    pub fn sample(&self) -> Result<Sample<'_>> {
        Ok(Sample::new(&self.values, self.width)?)
    }

    /// Pools the points, with the first `m` as X.
    pub fn pooled(&self, m: usize) -> Result<Pooled<'_>> {
        let (x, y) = self.values.split_at(m * self.width);
        Ok(Pooled::new(Sample::new(x, self.width)?, Sample::new(y, self.width)?)?)
    }
}

/// The ridge of [`Space::whitened`].
fn ridge(covariance: &Mat<f64>, rows: usize) -> f64 {
    let size = covariance.nrows();
    let variance = (0..size).map(|k| covariance[(k, k)]).sum::<f64>() / size as f64;
    variance * LEAST_RIDGE.max(size as f64 / rows as f64)
}

/// L⁻¹, for that ridge.
fn whitening(covariance: &Mat<f64>, rows: usize) -> Mat<f32> {
    let (size, inverse) =
        (covariance.nrows(), inverse_root(covariance.clone(), ridge(covariance, rows)));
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

#[cfg(test)]
mod tests {
    use mmd_core::kernels::engine::Draw;

    use super::*;
    use crate::encoding::{NormalScores, Sketch, encode};
    use crate::{Column, Selection, Table};
    use mmd_table::Comparison;

    /// The numbers have so few values that a sketch's knots include them all.
    fn table(rows: usize, numbers: usize, draw: &mut Draw) -> Table<'static> {
        let mut cells = |values: usize| {
            Vec::from_iter((0..rows).map(|_| draw.below(values + 1).checked_sub(1)))
        };
        let mut columns = Vec::from_iter((0..numbers).map(|_| {
            let number = |cell: Option<usize>| cell.map_or(f64::NAN, |k| (k as f64).exp());
            Column::numbers(Vec::from_iter(cells(6).into_iter().map(number)))
        }));
        columns.extend([1, 2, 30].map(|levels| {
            Column::categories(cells(levels).into_iter().map(|cell| cell.map(|k| format!("l{k}"))))
        }));
        Table::new(columns.into_iter().enumerate().map(|(k, cells)| (format!("c{k}"), cells)))
            .unwrap()
    }

    fn coordinates(comparison: &Comparison, is_sketch: bool) -> Coordinates {
        let (width, (m, n)) = (comparison.names().len(), comparison.sizes());
        let mut codes = vec![0; if is_sketch { width * (m + n) } else { 0 }];
        let (normal, mut of_columns) = (NormalScores::new(m + n), codes.chunks_mut(m + n));
        let columns = Vec::from_iter((0..width).filter_map(|k| {
            let sketch = of_columns.next().map(|codes| Sketch { draw: Draw::new(0, 0), codes });
            Some((k, encode(comparison.cells(k, None), &normal, sketch)?.1))
        }));
        Coordinates::new(comparison, columns, codes, m + n)
    }

    #[test]
    fn points_made_from_codes_in_any_order_are_those_that_are_kept_for_each_row() {
        let mut draw = Draw::new(1, 0);
        for (n, numbers) in [(156, 0), (157, 1), (230, 5), (157, 140)] {
            let [x, y] = [100, n].map(|rows| table(rows, numbers, &mut draw));
            let comparison = Comparison::new(&x, &y, &Selection::default()).unwrap();
            let both = [false, true].map(|is_sketch| coordinates(&comparison, is_sketch));
            let mut rows = listed(0..100 + n);
            draw.shuffle(&mut rows);
            let scaled = both.each_ref().map(Space::scaled);
            let whitened =
                both.each_ref().map(|one| Space::whitened(one, &Covariance::of_blocks(one)));
            for [kept, coded] in [scaled, whitened] {
                let Points { values, width } = kept.into_points();
                let point = |&row: &u32| values[row as usize * width..][..width].iter().copied();
                for rows in [&rows[..], &rows[..1], &rows[1..8]] {
                    assert_eq!(coded.gather(rows), Vec::from_iter(rows.iter().flat_map(point)));
                }
            }
        }
    }
}
