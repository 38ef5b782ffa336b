//! What the unlabelled rows did in xssMMD.

use serde::Serialize;
use xssmmd::{LeftOut, XssDetails};

use crate::arguments::Regressor;
use crate::labelled::Covariates;

#[derive(Serialize)]
pub struct Assistance {
    pub regressor: Regressor,
    pub variance_ratio: f64,
    /// For the reference and the current file.
    pub unlabelled: [Unlabelled; 2],
}

#[derive(Serialize)]
pub struct Unlabelled {
    pub rows: usize,
    pub covariates: Vec<String>,
    pub r_squared: Option<f64>,
    pub weight: f64,
    /// Why the rows were not used, as a clause.
    pub left_out: Option<String>,
}

impl Assistance {
    pub fn new(regressor: Regressor, details: &XssDetails, covariates: &[Covariates; 2]) -> Self {
        let unlabelled = [0, 1].map(|side| {
            let (found, covariates) = (details.samples[side], &covariates[side]);
            Unlabelled {
                rows: covariates.unlabelled,
                covariates: covariates.names.clone(),
                r_squared: found.r_squared.ok(),
                weight: found.weight,
                left_out: found.r_squared.err().map(|reason| explain(reason, covariates)),
            }
        });
        Self { regressor, variance_ratio: details.variance_ratio, unlabelled }
    }
}

fn explain(reason: LeftOut, Covariates { names, unlabelled, .. }: &Covariates) -> String {
    match reason {
        LeftOut::CovariatesDiffer { column, p_value } => format!(
            "{:?} differs between the labelled and unlabelled rows (p = {p_value:.1e}), so the labelled \
             rows may not be a random subset, and using the others could raise a false alarm",
            names[column]
        ),
        _ if *unlabelled == 0 => "every row has its responses".into(),
        _ if names.is_empty() => "there are no covariates".into(),
        _ => "a regression needs at least 16 labelled rows".into(),
    }
}
