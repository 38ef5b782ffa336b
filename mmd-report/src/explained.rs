//! Where the drift is: an [`Explanation`], with the cells that it points to.

use mmd_core::Scheme;
use mmd_drift::{Auto, Comparison, Distribution, Explanation, Typical};
use rayon::prelude::*;
use serde::Serialize;

use crate::{FindingRow, Report};

/// The drifted columns that are drawn, and the others that are if none has drifted.
const DRAWN: usize = 200;
const CLOSEST: usize = 3;

/// Where the drift is.
#[derive(Clone, Debug, Serialize)]
pub struct Explained {
    /// The most drifted first.
    pub features: Vec<FeatureRow>,
    /// The view that saw the drift, if no column has drifted.
    pub view: Option<String>,
    pub correlation: Option<String>,
    pub typical: Option<TypicalRows>,
    #[serde(skip)]
    pub(crate) finding: Option<&'static str>,
}

/// See [`mmd_drift::Feature`].
#[derive(Clone, Debug, Serialize)]
pub struct FeatureRow {
    pub name: String,
    pub p_value: f64,
    pub drifted: bool,
    pub distance: f64,
    pub effect: String,
    pub new_levels: Vec<String>,
    pub new_level_count: usize,
    #[serde(skip)]
    column: usize,
    #[serde(skip)]
    pub(crate) distribution: Option<Distribution>,
}

/// See [`mmd_drift::Typical`].
#[derive(Clone, Debug, Serialize)]
pub struct TypicalRows {
    pub auc: f64,
    /// The names of the cells that are given.
    pub columns: Vec<String>,
    pub reference: Vec<TypicalRow>,
    pub current: Vec<TypicalRow>,
}

/// One row that shows the change.
#[derive(Clone, Debug, Serialize)]
pub struct TypicalRow {
    /// From 1, without any header.
    pub row: usize,
    /// In a file of lines, the one on which it starts.
    pub line: Option<u64>,
    /// In a folder of images, its file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    pub cells: Vec<Option<String>>,
}

impl TypicalRows {
    fn new(comparison: &Comparison, Typical { rows, cells, auc, .. }: &Typical) -> Self {
        let [reference, current] = [0, 1].map(|side| {
            let row = |(k, row): (usize, &usize)| {
                let cells = cells.iter().map(|(_, cells)| cells[side][k].clone()).collect();
                TypicalRow { row: row + 1, line: None, file: None, cells }
            };
            rows[side].iter().enumerate().map(row).collect()
        });
        let columns = cells.iter().map(|&(k, _)| comparison.names()[k].clone()).collect();
        Self { auc: *auc, columns, reference, current }
    }

    /// The bounds are those of shifts by 0.5, 1 and 2 standard deviations.
    pub(crate) fn size(&self) -> String {
        let word = match self.auc {
            ..0.64 => "small",
            ..0.76 => "moderate",
            ..0.92 => "large",
            _ => "very large",
        };
        format!("{word}: AUC {:.2}, where 0.5 is no change and 1 is no overlap", self.auc)
    }
}

impl Explained {
    pub(crate) fn drifted(&self) -> &[FeatureRow] {
        &self.features[..self.features.partition_point(|feature| feature.drifted)]
    }

    /// Sentences on where the drift is.
    pub(crate) fn findings(&self, reject: bool) -> Vec<String> {
        let (drifted, all) = (self.drifted().len(), self.features.len());
        let first = match (drifted, self.view.as_ref().zip(self.finding)) {
            (0, Some((view, finding))) => {
                format!("No single column drifted, but {finding} (the {view} view).")
            }
            (0, None) if reject => "No single column drifted.".into(),
            (0, None) => return Vec::new(),
            _ => format!("{drifted} of {all} column{} drifted.", if all == 1 { "" } else { "s" }),
        };
        let lead = if drifted == 0 { "The" } else { "Also, the" };
        std::iter::once(first)
            .chain(self.correlation.iter().map(|change| format!("{lead} {change}.")))
            .collect()
    }
}

impl Report {
    /// Adds where the drift is. The `explanation` must be of this `comparison`.
    pub fn explain(&mut self, comparison: &Comparison, explanation: &Explanation) {
        let row = |feature: &mmd_drift::Feature| {
            let mmd_drift::Feature {
                column,
                name,
                p_value,
                drifted,
                distance,
                effect,
                new_levels,
                new_level_count,
                ..
            } = feature.clone();
            FeatureRow {
                name,
                p_value,
                drifted,
                distance,
                effect,
                new_levels,
                new_level_count,
                column,
                distribution: None,
            }
        };
        let features: Vec<FeatureRow> = explanation.features.iter().map(row).collect();
        let quiet = features.iter().filter(|feature| {
            !feature.drifted
                && feature.new_level_count > 0
                && !comparison.is_private(feature.column)
        });
        let mut told = Vec::from_iter(
            quiet.map(|feature| format!("{} in {:?}", feature.new_level_count, feature.name)),
        );
        if told.len() > CLOSEST {
            told.splice(CLOSEST.., [format!("others in {} more column(s)", told.len() - CLOSEST)]);
        }
        if !told.is_empty() {
            self.notes
                .push(format!("New levels in columns that did not drift: {}.", told.join("; ")));
        }
        let suspect = explanation.features.iter().find(|feature| feature.recurs_apart);
        if let Some(name) = suspect
            .map(|feature| &feature.name)
            .filter(|_| self.resampling.scheme == Scheme::Rows.name())
        {
            let message = format!(
                "The values of {name:?} recur within each sample, but hardly any is in both. If each belongs to one user or \
                 product, this may be no drift: name the column that identifies them, or this one, as the group."
            );
            self.resampling.exact = false;
            self.findings.push(FindingRow {
                kind: "dependence",
                column: Some(name.clone()),
                message,
            });
        }
        self.explained = Some(Explained {
            features,
            view: explanation.view.map(|view| view.to_string()),
            finding: explanation.view.map(|view| view.finding()),
            correlation: explanation.correlation.clone(),
            typical: explanation
                .typical
                .as_ref()
                .map(|typical| TypicalRows::new(comparison, typical)),
        });
    }

    /// For a test that names no columns, lets the column view of `test` name them.
    pub fn explain_by_columns(
        &mut self,
        comparison: &Comparison,
        test: &Auto,
    ) -> mmd_core::Result<()> {
        let p_values = test.compare_columns(comparison)?;
        self.explain(
            comparison,
            &Explanation::of_columns(comparison, &p_values, self.run.alpha, self.reject),
        );
        Ok(())
    }

    /// After [`explain`](Self::explain), adds what the [page](Self::html) draws: the first 200 drifted
    /// columns, or the 3 closest if there are none.
    pub fn add_distributions(&mut self, comparison: &Comparison) {
        let Some(explained) = &mut self.explained else { return };
        let count = if explained.drifted().is_empty() {
            CLOSEST
        } else {
            explained.drifted().len().min(DRAWN)
        };
        explained.features.par_iter_mut().take(count).for_each(|feature| {
            let draw = if feature.drifted { Distribution::new } else { Distribution::summary };
            feature.distribution = Some(draw(comparison, feature.column));
        });
    }
}
