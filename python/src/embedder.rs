//! A Python function as the model that embeds texts or images.

use std::sync::Arc;

use mmdkit::{Embeddable, Sample};
use numpy::{PyArray1, PyArrayMethods, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

use crate::runner::Caller;

type Inputs = Box<dyn FnOnce(Python) -> PyResult<Py<PyAny>> + Send>;

/// The `function` takes the name of a text column, or `None` for images, and a list of texts, a list of paths or
/// an array. It returns a matrix or `None`.
pub fn embedder(
    function: Arc<Py<PyAny>>,
    caller: Caller,
) -> impl Fn(Embeddable) -> mmd_core::Result<Option<Sample<'static>>> + Send + Sync + 'static {
    move |input| {
        let (column, inputs): (_, Inputs) = match input {
            Embeddable::Texts { column, texts } => {
                let texts = Vec::from_iter(texts.iter().map(|&text| text.to_owned()));
                (Some(column.to_owned()), Box::new(|py| texts.into_py_any(py)))
            }
            Embeddable::Files(files) => {
                let files = files.to_vec();
                (None, Box::new(|py| files.into_py_any(py)))
            }
            Embeddable::Pixels { values, shape } => {
                let count = values.len() / shape.iter().product::<usize>();
                let (values, shape) = (values.to_vec(), [&[count], shape].concat());
                (
                    None,
                    Box::new(|py| PyArray1::from_vec(py, values).reshape(shape)?.into_py_any(py)),
                )
            }
        };
        let function = Arc::clone(&function);
        let found = caller.call(move |py| {
            let found: Option<PyReadonlyArray2<f32>> =
                function.bind(py).call1((column, inputs(py)?))?.extract()?;
            found.map(|found| Ok((found.to_vec()?, found.shape()[1]))).transpose()
        })?;
        Ok(found.map(|(values, width)| Sample::from_vec(values, width)).transpose()?)
    }
}
