//! What the unlabelled rows did in xssMMD.

use mmd_table::Covariates;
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
    /// The covariates by which the labelled rows were weighted.
    pub selected_on: Vec<String>,
    /// The number of random labelled rows that the weighted ones are worth.
    pub effective_rows: f64,
    /// Why no regression was fitted, as a clause.
    pub left_out: Option<String>,
}

impl Report {
    /// Adds what the unlabelled rows did.
    pub fn assist(&mut self, regressor: &str, details: &XssDetails, covariates: &[Covariates; 2]) {
        let unlabelled = [0, 1].map(|side| {
            let (found, source) = (&details.samples[side], &self.run.sources[side]);
            let Covariates { names, coordinates, unlabelled: rows, .. } = &covariates[side];
            let mut selected_on = Vec::new();
            for name in found.selected_on.iter().map(|&k| &names[coordinates[k].column]) {
                selected_on.extend((!selected_on.contains(name)).then(|| name.clone()));
            }
            if !selected_on.is_empty() {
                let listed = Vec::from_iter(selected_on.iter().map(|name| format!("{name:?}"))).join(", ");
                self.notes.push(format!(
                    "The labelled rows of {source} differ from its others in {listed}. They were weighted to \
                     make up for that, and are then worth {:.0} random ones.",
                    found.effective_rows
                ));
            }
            let left_out = found.r_squared.err().map(|reason| explain(reason, *rows));
            let note = |reason| format!("No regression was fitted in {source}: {reason}.");
            self.notes.extend(left_out.as_ref().map(note));
            Unlabelled {
                rows: *rows,
                covariates: names.clone(),
                r_squared: found.r_squared.ok(),
                weight: found.weight,
                selected_on,
                effective_rows: found.effective_rows,
                left_out,
            }
        });
        if details.is_exact && details.samples.iter().any(|found| found.r_squared.is_ok()) {
            let note = "The covariates predict nothing and the labels look random, so this is the permutation \
                        test of the labelled rows.";
            self.notes.push(note.into());
        }
        let (regressor, variance_ratio) = (regressor.into(), details.variance_ratio);
        self.assistance = Some(Assistance { regressor, variance_ratio, unlabelled });
    }
}

fn explain(reason: LeftOut, unlabelled: usize) -> String {
    match reason {
        LeftOut::NothingGiven if unlabelled == 0 => "every row has its responses".into(),
        LeftOut::NothingGiven => "there are no covariates".into(),
        _ => {
            format!("one needs at least {} labelled rows", LeftOut::FEWEST_LABELLED)
        }
    }
}
