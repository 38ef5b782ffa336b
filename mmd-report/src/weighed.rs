//! The given columns and the weights of a comparison, as a report tells them.

use mmd_drift::{Comparison, Format, Weighing};
use serde::Serialize;

use crate::answers::listed;
use crate::{FindingRow, Report};

/// The most unmatched strata of each sample that a finding names, and the most that the JSON lists.
const NAMED: usize = 5;
const LISTED: usize = 1000;

/// The columns at equal values of which the others were tested.
#[derive(Clone, Debug, Serialize)]
pub struct Given {
    pub columns: Vec<String>,
    /// The number of strata that both samples have.
    pub strata: usize,
    pub unmatched: Vec<UnmatchedRow>,
}

/// Values of the given columns that only one sample has.
#[derive(Clone, Debug, Serialize)]
pub struct UnmatchedRow {
    pub description: String,
    /// `reference` or `current`.
    pub sample: &'static str,
    pub rows: usize,
}

impl Given {
    pub(crate) fn clause(&self) -> String {
        let unit = if self.strata == 1 { "stratum" } else { "strata" };
        format!("{}, in {} {unit}", listed(&self.columns), self.strata)
    }
}

impl Report {
    /// Adds any given columns, with a finding on the strata that only one sample has, and the effective rows.
    pub fn add_weights(&mut self, comparison: &Comparison) {
        const SAMPLES: [&str; 2] = ["reference", "current"];
        self.run.are_counted = comparison.weighing() == Weighing::Counts;
        self.effective_rows = comparison.weights().map(|_| comparison.effective_rows());
        let Some(strata) = comparison.strata() else { return };
        for (side, rows) in [self.run.m, self.run.n].into_iter().enumerate() {
            let own = Vec::from_iter(strata.unmatched.iter().filter(|one| one.sample == side));
            let share = |count: usize| Format::Share.write(count as f64 / rows as f64);
            let mut told = Vec::from_iter(
                own.iter()
                    .take(NAMED)
                    .map(|one| format!("{} ({} of its rows)", one.description, share(one.rows))),
            );
            if let Some(rest) = own.get(NAMED..).filter(|rest| !rest.is_empty()) {
                told.push(format!(
                    "{} more ({})",
                    rest.len(),
                    share(rest.iter().map(|one| one.rows).sum())
                ));
            }
            let message = format!(
                "These strata are in the {} sample only, so their rows could not be compared: {}.",
                SAMPLES[side],
                told.join("; ")
            );
            self.findings.extend((!own.is_empty()).then_some(FindingRow {
                kind: "strata",
                column: None,
                message,
            }));
        }
        let unmatched = strata.unmatched.iter().take(LISTED).map(|one| UnmatchedRow {
            description: one.description.clone(),
            sample: SAMPLES[one.sample],
            rows: one.rows,
        });
        let columns = Vec::from_iter(strata.columns.iter().map(|&k| comparison.names()[k].clone()));
        self.run.dimensions = comparison.names().len() - columns.len();
        self.given = Some(Given { columns, strata: strata.shared, unmatched: unmatched.collect() });
    }
}
