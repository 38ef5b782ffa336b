//! Where the drift is: an [`Explanation`], with the cells that it points to.

use mmd_core::Scheme;
use mmd_drift::{
    Auto, Comparison, Distribution, Explanation, Fault, Feature, Segment, Typical, Verdict,
};
use rayon::prelude::*;
use serde::Serialize;

use crate::{Distance, FindingRow, Report};

/// The drifted columns that are drawn, and the others that are if none has drifted.
const DRAWN: usize = 200;
const CLOSEST: usize = 3;

/// Where the drift is.
#[derive(Clone, Debug, Serialize)]
pub struct Explained {
    /// The most drifted first.
    pub features: Vec<FeatureRow>,
    /// The size of the change as a whole.
    #[serde(flatten)]
    pub size: Distance,
    pub tolerance: Option<f64>,
    /// With a tolerance: `drift`, `within` or `undecided`.
    pub verdict: Option<&'static str>,
    pub segment: Option<SegmentRow>,
    /// The columns whose mix accounts for the others' drift.
    pub explained_by: Vec<String>,
    /// The view that saw the drift, if no column has drifted.
    pub view: Option<String>,
    pub correlation: Option<String>,
    pub typical: Option<TypicalRows>,
    #[serde(skip)]
    pub(crate) finding: Option<&'static str>,
    #[serde(skip)]
    pub(crate) judged: Option<Verdict>,
    /// See [`mmd_drift::Mix::explained`].
    #[serde(skip)]
    pub(crate) at_equal_mix: Vec<(String, [f64; 2])>,
}

/// See [`mmd_drift::Segment`].
#[derive(Clone, Debug, Serialize)]
pub struct SegmentRow {
    pub description: String,
    pub columns: Vec<String>,
    pub shares: [f64; 2],
    pub changed: String,
    pub effect: String,
    #[serde(flatten)]
    pub size: Distance,
    pub elsewhere: Distance,
    #[serde(skip)]
    pub(crate) distributions: [Distribution; 2],
}

impl SegmentRow {
    fn new(comparison: &Comparison, segment: &Segment) -> Self {
        let name = |&k: &usize| comparison.names()[k].clone();
        Self {
            description: segment.description.clone(),
            columns: segment.columns.iter().map(name).collect(),
            shares: segment.shares,
            changed: name(&segment.changed),
            effect: segment.effect.clone(),
            size: segment.size.into(),
            elsewhere: segment.elsewhere.into(),
            distributions: segment.distributions.clone(),
        }
    }
}

/// See [`mmd_drift::Feature`].
#[derive(Clone, Debug, Serialize)]
pub struct FeatureRow {
    pub name: String,
    pub p_value: f64,
    pub changed: bool,
    pub drifted: bool,
    pub distance: f64,
    pub distance_low: f64,
    pub distance_high: f64,
    pub fault: Option<&'static str>,
    pub effect: String,
    pub new_levels: Vec<String>,
    pub new_level_count: usize,
    #[serde(skip)]
    column: usize,
    #[serde(skip)]
    pub(crate) distribution: Option<Distribution>,
}

impl FeatureRow {
    fn new(feature: &Feature) -> Self {
        Self {
            name: feature.name.clone(),
            p_value: feature.p_value,
            changed: feature.changed,
            drifted: feature.drifted,
            distance: feature.distance,
            distance_low: feature.distance_low,
            distance_high: feature.distance_high,
            fault: feature.fault.map(Fault::name),
            effect: feature.effect.clone(),
            new_levels: feature.new_levels.clone(),
            new_level_count: feature.new_level_count,
            column: feature.column,
            distribution: feature.distribution.clone(),
        }
    }

    pub(crate) fn size(&self) -> Distance {
        let Self { distance, distance_low, distance_high, .. } = *self;
        Distance { distance, distance_low, distance_high }
    }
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
}

impl Explained {
    pub(crate) fn drifted(&self) -> &[FeatureRow] {
        &self.features[..self.features.partition_point(|feature| feature.drifted)]
    }

    /// The columns to show: those that drifted or may be beyond the tolerance, or else a few that came closest.
    pub(crate) fn shown(&self) -> &[FeatureRow] {
        let closest = &self.features[..self.features.len().min(CLOSEST)];
        let matters = |one: &FeatureRow| {
            one.drifted
                || one.changed
                    && self.tolerance.is_some_and(|tolerance| one.distance_high >= tolerance)
        };
        Some(&self.features[..self.features.partition_point(matters)])
            .filter(|all| !all.is_empty())
            .unwrap_or(closest)
    }
}

impl Report {
    /// Adds where the drift is. The `explanation` must be of this `comparison`. If it has a verdict, that
    /// decides whether the report rejects.
    pub fn explain(&mut self, comparison: &Comparison, explanation: &Explanation) {
        let quiet = explanation.features.iter().filter(|feature| {
            !feature.changed
                && feature.has_unexpected_levels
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
        if let Some(verdict) = explanation.verdict {
            self.reject = verdict == Verdict::Drift;
            self.inconclusive &= verdict == Verdict::Undecided;
        }
        let (name, mix) = (|k: usize| comparison.names()[k].clone(), explanation.mix.iter());
        self.explained = Some(Explained {
            features: explanation.features.iter().map(FeatureRow::new).collect(),
            size: explanation.size.into(),
            tolerance: explanation.tolerance,
            verdict: explanation.verdict.map(Verdict::name),
            judged: explanation.verdict,
            segment: explanation
                .segment
                .as_ref()
                .map(|segment| SegmentRow::new(comparison, segment)),
            explained_by: mix.clone().flat_map(|mix| &mix.columns).map(|&k| name(k)).collect(),
            at_equal_mix: mix
                .flat_map(|mix| &mix.explained)
                .map(|&(k, gaps)| (name(k), gaps))
                .collect(),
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
        self.explain(comparison, &test.explain_columns(comparison, self.run.alpha, self.reject)?);
        Ok(())
    }

    /// After [`explain`](Self::explain), adds what the [page](Self::html) draws: the first 200 drifted
    /// columns, or the 3 closest if there are none.
    pub fn add_distributions(&mut self, comparison: &Comparison) {
        let Some(explained) = &mut self.explained else { return };
        let count = explained.shown().len().min(DRAWN);
        explained.features.par_iter_mut().take(count).for_each(|feature| {
            let draw = if feature.changed { Distribution::new } else { Distribution::summary };
            feature.distribution.get_or_insert_with(|| draw(comparison, feature.column));
        });
    }
}
