//! Conversions from other crates' matrices. Each matrix row is one observation.

use std::borrow::Cow;

use crate::{Element, Sample};

fn copied<T: Element>(
    (rows, columns): (usize, usize),
    at: impl Fn(usize, usize) -> T,
) -> Sample<'static> {
    let cells = (0..rows).flat_map(|row| (0..columns).map(move |column| (row, column)));
    let values = cells.map(|(row, column)| at(row, column)).collect();
    Sample::shaped(Cow::Owned(values), rows, columns)
}

#[cfg(feature = "ndarray")]
impl<'a, T: Element> From<ndarray::ArrayView2<'a, T>> for Sample<'a> {
    fn from(view: ndarray::ArrayView2<'a, T>) -> Self {
        match view.to_slice() {
            Some(values) => Self::shaped(Cow::Borrowed(values), view.nrows(), view.ncols()),
            None => copied(view.dim(), |row, column| view[(row, column)]),
        }
    }
}

#[cfg(feature = "ndarray")]
impl<'a, T: Element, S: ndarray::Data<Elem = T>> From<&'a ndarray::ArrayBase<S, ndarray::Ix2, T>>
    for Sample<'a>
{
    fn from(array: &'a ndarray::ArrayBase<S, ndarray::Ix2, T>) -> Self {
        array.view().into()
    }
}

#[cfg(feature = "nalgebra")]
impl<T, R, C, S> From<&nalgebra::Matrix<T, R, C, S>> for Sample<'_>
where
    T: Element,
    R: nalgebra::Dim,
    C: nalgebra::Dim,
    S: nalgebra::RawStorage<T, R, C>,
{
    fn from(matrix: &nalgebra::Matrix<T, R, C, S>) -> Self {
        copied(matrix.shape(), |row, column| matrix[(row, column)])
    }
}

#[cfg(feature = "faer")]
impl<T: Element> From<faer::MatRef<'_, T>> for Sample<'_> {
    fn from(matrix: faer::MatRef<'_, T>) -> Self {
        copied(matrix.shape(), |row, column| matrix[(row, column)])
    }
}

#[cfg(feature = "faer")]
impl<T: Element> From<&faer::Mat<T>> for Sample<'_> {
    fn from(matrix: &faer::Mat<T>) -> Self {
        matrix.as_ref().into()
    }
}
