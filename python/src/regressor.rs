//! A Python function as the regressor of xssMMD.

use std::sync::Arc;

use numpy::{PyArray1, PyArrayMethods, PyReadonlyArray1};
use pyo3::prelude::*;
use xssmmd::{Predictions, Regressor, Rows};

use crate::runner::Caller;

/// It takes the training rows, their targets, the queries and a seed.
pub struct Function(pub Arc<Py<PyAny>>, pub Caller);

impl Regressor for Function {
    fn fit_predict(
        &self,
        training: Rows,
        targets: &[f64],
        queries: Rows,
        seed: u64,
    ) -> Predictions {
        let (function, targets) = (Arc::clone(&self.0), targets.to_vec());
        let [training, queries] =
            [training, queries].map(|rows| (rows.values.to_vec(), [rows.count(), rows.columns]));
        Ok(self.1.call(move |py| {
            let matrix = |(values, shape)| PyArray1::from_vec(py, values).reshape(shape);
            let arguments =
                (matrix(training)?, PyArray1::from_vec(py, targets), matrix(queries)?, seed);
            Ok(function.bind(py).call1(arguments)?.extract::<PyReadonlyArray1<f64>>()?.to_vec()?)
        })?)
    }
}
