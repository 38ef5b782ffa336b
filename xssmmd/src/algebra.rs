//! The few matrix operations that the crate needs, all on one thread so that their bits never vary.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::evd::{ComputeEigenvectors, self_adjoint_evd, self_adjoint_evd_scratch};
use faer::linalg::matmul::matmul;
use faer::{Accum, Col, Mat, MatRef, Par};

pub(crate) fn product(left: MatRef<f64>, right: MatRef<f64>) -> Mat<f64> {
    let mut result = Mat::zeros(left.nrows(), right.ncols());
    matmul(result.as_mut(), Accum::Replace, left, right, 1.0, Par::Seq);
    result
}

/// The eigenvalues of a symmetric matrix from the largest down, and their vectors as columns. Values that
/// are zero but for rounding are left out, and all are if the iteration fails.
pub(crate) fn eigen(matrix: MatRef<f64>) -> (Vec<f64>, Mat<f64>) {
    let size = matrix.nrows();
    let (mut values, mut vectors) = (Col::zeros(size), Mat::zeros(size, size));
    let scratch = self_adjoint_evd_scratch::<f64>(
        size,
        ComputeEigenvectors::Yes,
        Par::Seq,
        Default::default(),
    );
    let found = self_adjoint_evd(
        matrix,
        values.as_mut().as_diagonal_mut(),
        Some(vectors.as_mut()),
        Par::Seq,
        MemStack::new(&mut MemBuffer::new(scratch)),
        Default::default(),
    );
    let is_kept = |&value: &f64| found.is_ok() && value > 1e-13 * values[size - 1];
    let kept = Vec::from_iter(values.iter().rev().copied().take_while(is_kept));
    let vectors = vectors.reverse_cols().subcols(0, kept.len()).to_owned();
    (kept, vectors)
}

/// A matrix F with few columns, such that FFᵀ is nearly a positive semidefinite matrix A. This is Cholesky's
/// method with pivots, which stops once the diagonal that is left is under `tolerance` of its largest entry.
///
/// Only some columns of A need be known: column k of `known` is column `places[k]` of A.
pub(crate) fn factor(known: MatRef<f64>, places: &[usize], tolerance: f64) -> Mat<f64> {
    let mut left = Vec::from_iter(places.iter().enumerate().map(|(k, &row)| known[(row, k)]));
    let least = tolerance * left.iter().copied().fold(0.0, f64::max);
    let (mut result, mut rank) = (Mat::zeros(known.nrows(), places.len()), 0);
    while let Some(pivot) = (0..left.len()).max_by(|&a, &b| left[a].total_cmp(&left[b]))
        && left[pivot] > least
    {
        let (done, rest) = result.as_mut().split_at_col_mut(rank);
        let (done, mut next) = (done.as_ref(), rest.subcols_mut(0, 1));
        let scale = 1.0 / left[pivot].sqrt();
        next.copy_from(known.subcols(pivot, 1));
        let row = done.subrows(places[pivot], 1).transpose();
        matmul(next, Accum::Add, done, row, -1.0, Par::Seq);
        let next = result.col_as_slice_mut(rank);
        next.iter_mut().for_each(|value| *value *= scale);
        left.iter_mut().zip(places).for_each(|(left, &row)| *left -= next[row].powi(2));
        (left[pivot], rank) = (0.0, rank + 1);
    }
    result.truncate(known.nrows(), rank);
    result
}

/// Each row's squared length, for a matrix that is stored column by column.
pub(crate) fn squares_of_rows(matrix: MatRef<f64>) -> Vec<f64> {
    let mut squares = vec![0.0; matrix.nrows()];
    for column in matrix.col_iter() {
        let column = column.try_as_col_major().expect("its columns are slices").as_slice();
        squares.iter_mut().zip(column).for_each(|(sum, value)| *sum += value * value);
    }
    squares
}

pub(crate) fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

pub(crate) fn centred(values: &[f64]) -> Vec<f64> {
    let mean = mean(values);
    values.iter().map(|value| value - mean).collect()
}

/// The smallest value and the largest.
pub(crate) fn bounds<'v>(values: impl IntoIterator<Item = &'v f64>) -> (f64, f64) {
    let widen = |(low, high): (f64, f64), &value: &f64| (low.min(value), high.max(value));
    values.into_iter().fold((f64::INFINITY, f64::NEG_INFINITY), widen)
}

pub(crate) fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// The sum of squares about the mean.
pub(crate) fn scatter(values: &[f64]) -> f64 {
    let centred = centred(values);
    dot(&centred, &centred)
}

/// 1 − Σ(value − prediction)²/Σ(value − mean)², or 0 if the values are constant.
pub(crate) fn r_squared(values: &[f64], predictions: &[f64]) -> f64 {
    let errors: f64 = values.iter().zip(predictions).map(|(f, g)| (f - g).powi(2)).sum();
    let total = scatter(values);
    if total > 1e-24 { 1.0 - errors / total } else { 0.0 }
}
