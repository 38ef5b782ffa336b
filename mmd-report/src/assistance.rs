//! What the unlabelled rows did in xssMMD.

use serde::Serialize;
use xssmmd::{LeftOut, XssDetails};

use crate::Report;

/// What the unlabelled rows did in xssMMD.
#[derive(Clone, Debug, Serialize)]
pub struct Assistance {
    pub regressor: String,
    pub variance_ratio: f64,
    /// For the reference and the current file.
    pub unlabelled: [Unlabelled; 2],
}

/// The unlabelled rows of one sample.
#[derive(Clone, Debug, Serialize)]
pub struct Unlabelled {
    pub rows: usize,
    pub covariates: Vec<String>,
    pub r_squared: Option<f64>,
    pub weight: f64,
    /// Why the rows were not used, as a clause.
    pub left_out: Option<String>,
}

impl Report {
    /// Adds what the unlabelled rows did. For each sample, `covariates` has their names and the number
    /// of unlabelled rows.
    pub fn assist(
        &mut self,
        regressor: &str,
        details: &XssDetails,
        covariates: [(&[String], usize); 2],
    ) {
        let unlabelled = [0, 1].map(|side| {
            let (found, (names, rows)) = (details.samples[side], covariates[side]);
            let left_out = found.r_squared.err().map(|reason| explain(reason, names, rows));
            let note = |reason| {
                format!("No unlabelled row of {} was used: {reason}.", self.run.sources[side])
            };
            self.notes.extend(left_out.as_ref().map(note));
            Unlabelled {
                rows,
                covariates: names.into(),
                r_squared: found.r_squared.ok(),
                weight: found.weight,
                left_out,
            }
        });
        let (regressor, variance_ratio) = (regressor.into(), details.variance_ratio);
        self.assistance = Some(Assistance { regressor, variance_ratio, unlabelled });
    }
}

fn explain(reason: LeftOut, names: &[String], unlabelled: usize) -> String {
    match reason {
        LeftOut::CovariatesDiffer { column, p_value } => format!(
            "{:?} differs between the labelled and unlabelled rows (p = {p_value:.1e}), so the labelled \
             rows may not be a random subset, and using the others could raise a false alarm",
            names[column]
        ),
        LeftOut::NothingGiven if unlabelled == 0 => "every row has its responses".into(),
        LeftOut::NothingGiven => "there are no covariates".into(),
        LeftOut::TooFewLabelled => {
            format!("a regression needs at least {} labelled rows", LeftOut::FEWEST_LABELLED)
        }
        other => format!("{other:?}"),
    }
}
