//! An adapter for linfa's regressors.

use std::marker::PhantomData;

use linfa::DatasetBase;
use linfa::traits::{Fit, PredictInplace};
use linfa_ndarray::{Array1, Array2};

use super::{Predictions, Regressor, Rows};

/// Any regressor of linfa 0.8 with a single target, given as its parameters.
///
/// ```
/// use linfa_linear::LinearRegression;
/// use xssmmd::{Linfa, XssMmd};
///
/// let test = XssMmd::default().regressor(Linfa::new(LinearRegression::default()));
/// ```
#[derive(Clone, Debug)]
pub struct Linfa<Parameters, Failure> {
    parameters: Parameters,
    failure: PhantomData<fn() -> Failure>,
}

impl<Parameters, Failure> Linfa<Parameters, Failure> {
    /// Wraps what `fit` would be called on.
    pub fn new(parameters: Parameters) -> Self {
        Self { parameters, failure: PhantomData }
    }
}

impl<Parameters, Failure> Regressor for Linfa<Parameters, Failure>
where
    Parameters: Fit<Array2<f64>, Array1<f64>, Failure> + Send + Sync,
    Parameters::Object: PredictInplace<Array2<f64>, Array1<f64>>,
    Failure: std::error::Error + From<linfa::Error>,
{
    fn fit_predict(&self, training: Rows, targets: &[f64], queries: Rows, _: u64) -> Predictions {
        let array =
            |rows: Rows| Array2::from_shape_vec((rows.count(), rows.columns), rows.values.to_vec());
        let data = DatasetBase::new(array(training)?, Array1::from(targets.to_vec()));
        let model = self.parameters.fit(&data).map_err(|failure| failure.to_string())?;
        let queries = array(queries)?;
        let mut predictions = model.default_target(&queries);
        model.predict_inplace(&queries, &mut predictions);
        Ok(predictions.to_vec())
    }
}
