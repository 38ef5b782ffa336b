//! Between samples, faer's matrices and burn's tensors.

use burn::tensor::{Device, Element, Tensor, TensorData};
use faer::{Mat, MatRef};
use mmd_core::Result;
use mmd_core::kernels::Pooled;

use super::failure;

pub type Matrix = Tensor<2>;

/// From values in row-major order, with their precision. Gradients can flow through it.
pub fn tensor<T: Element, const D: usize>(values: Vec<T>, shape: [usize; D]) -> Tensor<D> {
    Tensor::from_data(TensorData::new(values, shape), (&Device::flex().autodiff(), T::dtype()))
}

/// X above Y, row by row, and the length of a row.
pub fn stacked<T>(pooled: &Pooled, convert: fn(f64) -> T) -> Result<(Vec<T>, usize)> {
    let (samples, mut buffer) = (pooled.samples("a learned test")?, Vec::new());
    let columns = samples[0].columns();
    let mut values = Vec::with_capacity(pooled.rows() * columns);
    for sample in samples {
        for row in 0..sample.rows() {
            values.extend(sample.row(row, &mut buffer).iter().copied().map(convert));
        }
    }
    Ok((values, columns))
}

/// X above Y, in the single precision that networks use.
pub fn inputs(pooled: &Pooled) -> Result<Matrix> {
    let (values, columns) = stacked(pooled, |value| value as f32)?;
    Ok(tensor(values, [pooled.rows(), columns]))
}

/// The first and the second half of the rows.
pub fn halves(rows: Matrix) -> [Matrix; 2] {
    let half = rows.dims()[0] / 2;
    [0, half].map(|first| rows.clone().narrow(0, first, half))
}

/// In row-major order. A model whose arithmetic has overflowed is an error.
pub fn values(matrix: Matrix) -> Result<Vec<f64>> {
    let values: Vec<f64> = matrix.try_into_vec_as().map_err(failure)?;
    match values.iter().all(|value| value.is_finite()) {
        true => Ok(values),
        false => Err(failure(format_args!("its values overflowed; scale the data to about 1"))),
    }
}

pub fn to_faer(matrix: Matrix) -> Result<Mat<f64>> {
    let [rows, columns] = matrix.dims();
    Ok(MatRef::from_row_major_slice(&values(matrix)?, rows, columns).to_owned())
}

pub fn from_faer(matrix: MatRef<f64>) -> Matrix {
    let values = matrix.row_iter().flat_map(|row| row.iter().copied()).collect();
    tensor(values, [matrix.nrows(), matrix.ncols()])
}
