//! Where the drift is, how large it is and whether it matters, in plain terms.

mod change;
mod counting;
mod distribution;
mod effect;
mod faults;
mod feature;
mod frame;
mod halves;
mod mix;
mod portrait;
mod projection;
mod sampling;
mod search;
mod segment;
mod size;
mod tally;
mod typical;
mod verdict;

use std::cmp::Ordering;
use std::collections::HashSet;

use mmd_core::{Outcome, Result};
use mmd_table::{Comparison, Format};
use rayon::prelude::*;

use crate::dependence::Dependence;
use crate::outcome::{AutoDetails, Correlation};
use crate::segments::Grid;
use crate::views::View;
pub use distribution::Distribution;
pub use faults::Fault;
pub use feature::Feature;
use frame::Frame;
pub use mix::Mix;
use search::Search;
pub use segment::Segment;
pub use size::Size;
pub use typical::Typical;
pub use verdict::{Tolerance, Verdict};

/// The most columns, and the most scores of them, that are looked at together.
const TOGETHER: usize = 256;

/// If no more columns than this have changed, each is drawn.
const DRAWN: usize = 200;

/// Beside columns that changed, a correlation is told only at this share of α, and if it moved by this much. A shift in
/// one column is enough for the test to reject, so the pair would be told by chance in a whole α of such runs.
const BESIDE_COLUMNS: (f64, f64) = (0.05, 0.05);

/// Where the drift is and how large, in plain terms. The crate's first example shows its use.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Explanation {
    /// Every column but the given ones. Those that changed come first, in the order in which to look at them: by their
    /// distance, with faults moved up. The others follow by p-value.
    pub features: Vec<Feature>,
    /// The size of the change as a whole: the largest distance in any column, or along any rule on all of them.
    pub size: Size,
    /// The tolerance, if there is one.
    pub tolerance: Option<f64>,
    /// How the change stands to it.
    pub verdict: Option<Verdict>,
    /// If there is drift but no column has changed, the view that saw most of it.
    pub view: Option<View>,
    /// If a correlation has changed, a clause such as "correlation of a and b went 0.81 → 0.35".
    pub correlation: Option<String>,
    /// The rows in which the drift is concentrated, if it is.
    pub segment: Option<Segment>,
    /// The columns whose mix accounts for the others' drift, if any does.
    pub mix: Option<Mix>,
    /// If there is drift, the rows that show it best.
    pub typical: Option<Typical>,
}

/// What a test found, as far as an explanation needs it.
struct Findings<'f> {
    p_values: &'f [f64],
    rejects: bool,
    /// The default test's own evidence.
    details: Option<&'f AutoDetails>,
    smallest_p_value: f64,
}

impl Explanation {
    /// Explains the `outcome` that [`Auto`](crate::Auto) gave on `comparison`, at the level `alpha`.
    pub fn new(
        comparison: &Comparison,
        outcome: &Outcome<AutoDetails>,
        alpha: f64,
    ) -> Result<Self> {
        Self::with_tolerance(comparison, outcome, alpha, None)
    }

    /// As [`new`](Self::new), with a [`verdict`](Self::verdict) if there is a `tolerance`.
    pub fn with_tolerance(
        comparison: &Comparison,
        outcome: &Outcome<AutoDetails>,
        alpha: f64,
        tolerance: Option<Tolerance>,
    ) -> Result<Self> {
        let (details, rejects) = (&outcome.details, outcome.rejects(alpha)?);
        let (p_values, smallest_p_value) = (&details.column_p_values, outcome.smallest_p_value);
        let findings = Findings { p_values, rejects, details: Some(details), smallest_p_value };
        let frame = Frame::new(comparison, &details.dependence, alpha);
        let mut explanation = Self::of(&frame, &findings, tolerance);
        if rejects {
            explanation.add_joint_findings(&frame, details, &findings)?;
        }
        explanation.close(comparison);
        tolerance.into_iter().for_each(|tolerance| explanation.judge(tolerance, rejects));
        Ok(explanation)
    }

    /// All but what only the default test's views can say, from the p-values of
    /// [`Auto::compare_columns`](crate::Auto::compare_columns) on independent rows. No column is marked as drifted
    /// unless some test `rejects`.
    ///
    /// # Panics
    /// If there are more p-values than columns.
    pub fn of_columns(
        comparison: &Comparison,
        p_values: &[f64],
        alpha: f64,
        rejects: bool,
    ) -> Self {
        Self::of_dependent_columns(comparison, &Dependence::default(), p_values, alpha, rejects)
    }

    /// As [`of_columns`](Self::of_columns), for rows with this `dependence`.
    pub(crate) fn of_dependent_columns(
        comparison: &Comparison,
        dependence: &Dependence,
        p_values: &[f64],
        alpha: f64,
        rejects: bool,
    ) -> Self {
        let findings = Findings { p_values, rejects, details: None, smallest_p_value: 0.0 };
        let mut explanation = Self::of(&Frame::new(comparison, dependence, alpha), &findings, None);
        explanation.close(comparison);
        explanation
    }

    fn of(frame: &Frame, findings: &Findings, tolerance: Option<Tolerance>) -> Self {
        let (comparison, &Findings { p_values, rejects, .. }) = (frame.comparison, findings);
        let changed = HashSet::<_>::from_iter(
            (0..p_values.len()).filter(|&k| rejects && p_values[k] <= frame.alpha),
        );
        let pair =
            findings.details.and_then(|details| details.correlation.as_ref()).filter(|_| rejects);
        let is_preferred = |k: usize| {
            changed.contains(&k)
                || comparison.is_given(k)
                || pair.is_some_and(|pair| pair.columns.contains(&k))
        };
        let feature = |(column, &p_value): (usize, &f64)| {
            let count = changed.contains(&column).then_some(changed.len());
            let is_drawn = count.is_some_and(|count| count <= DRAWN);
            (!comparison.is_given(column))
                .then(|| Feature::new(frame, column, p_value, count, is_drawn))
        };
        let together = || {
            let mut parts = Grid::parts(comparison, TOGETHER, 0, is_preferred);
            parts.retain(|&part| !frame.dependence.of_column(part).is_group);
            let grid = Grid::new(comparison, &parts, TOGETHER, 0);
            let sizes = size::of_all_columns(frame, &grid, tolerance.map(Tolerance::distance));
            (grid, sizes)
        };
        let (mut features, (grid, rules)): (Vec<_>, _) =
            rayon::join(|| p_values.par_iter().enumerate().filter_map(feature).collect(), together);
        features.sort_by(|a, b| {
            let by_p_value =
                if a.changed { Ordering::Equal } else { a.p_value.total_cmp(&b.p_value) };
            b.changed.cmp(&a.changed).then(by_p_value).then(b.urgency().total_cmp(&a.urgency()))
        });

        let count = features.partition_point(|feature| feature.changed);
        let mix = Mix::new(frame, &grid, &features[..count]);
        if let Some(mix) = &mix {
            features[..count].sort_by_key(|feature| {
                feature.fault.is_none() && !mix.columns.contains(&feature.column)
            });
        }
        let settled = Vec::from_iter(
            features[..count].iter().map(|feature| feature.column).filter(|_| mix.is_some()),
        );
        let found = rejects.then(|| Search::new(frame, &grid, &features, &settled).run()).flatten();
        let segment =
            found.map(|found| Segment::new(frame, &grid, found)).filter(Segment::stands_out);

        // The column that names the groups has other levels in each sample by design.
        let tested =
            features.iter().filter(|feature| !frame.dependence.of_column(feature.column).is_group);
        let all = tested
            .map(Feature::size)
            .chain(rules.iter().copied())
            .chain(segment.as_ref().map(Segment::overall));
        let mut size = Size::largest(all).as_whole();
        let seen = features[..count].iter().map(|feature| feature.distance);
        size = match rejects {
            true => size.at_least(
                seen.chain(rules.iter().filter(|_| count == 0).map(|rule| rule.distance))
                    .fold(0.0, f64::max),
            ),
            false => Size::new(0.0, 0.0, [size.high; 2]),
        };
        Self {
            features,
            size,
            tolerance: None,
            verdict: None,
            view: None,
            correlation: None,
            segment,
            mix,
            typical: None,
        }
    }

    /// Settles the upper ends, once all that bears on the size of the whole is known.
    fn close(&mut self, comparison: &Comparison) {
        self.features.iter_mut().for_each(|feature| feature.hold_below(self.size));
        // Current rows whose stratum the reference lacks could differ in any way.
        let unmatched = comparison.strata().into_iter().flat_map(|strata| &strata.unmatched);
        let rows: usize = unmatched.filter(|one| one.sample == 1).map(|one| one.rows).sum();
        let high =
            self.size.high + (1.0 - self.size.high) * rows as f64 / comparison.sizes().1 as f64;
        self.size = Size::new(self.size.distance, self.size.low, [high; 2]);
    }

    /// Adds the view, the correlation and the typical rows, with what their witness shows of the size.
    fn add_joint_findings(
        &mut self,
        frame: &Frame,
        details: &AutoDetails,
        findings: &Findings,
    ) -> Result<()> {
        let comparison = frame.comparison;
        let changed = self.features.iter().filter(|feature| feature.changed);
        let mut columns: Vec<usize> = changed.map(|feature| feature.column).collect();
        let is_told = |pair: &&Correlation| match columns.is_empty() && self.segment.is_none() {
            true => pair.p_value <= frame.alpha || details.views[0].view == View::Correlations,
            // A shift in either column moves the pair's statistic too.
            false => {
                pair.p_value <= (BESIDE_COLUMNS.0 * frame.alpha).max(findings.smallest_p_value)
                    && (pair.values[1] - pair.values[0]).abs() >= BESIDE_COLUMNS.1
                    && !pair.columns.iter().any(|k| columns.contains(k))
            }
        };

        let correlation = details.correlation.as_ref().filter(is_told);
        self.correlation = correlation.map(|pair| {
            let [first, second] = pair.columns.map(|k| &comparison.names()[k]);
            let scale = if (pair.values[1] - pair.values[0]).abs() < 0.03 { 1e4 } else { 1e2 };
            let change = Format::Number.change(pair.values.map(|r| (scale * r).round() / scale));
            format!("correlation of {first} and {second} went {change}")
        });
        let mut views = details.views.iter().map(|found| found.view);
        let view =
            views.find(|&view| view != View::Columns || !columns.is_empty()).unwrap_or(View::Joint);
        self.view = columns.is_empty().then_some(view);
        columns.extend(correlation.iter().flat_map(|pair| pair.columns));

        // The rows come from the segment, unless another column matters more than the one that changed there.
        let first = self.features.first().filter(|feature| feature.changed);
        let segment = self
            .segment
            .as_ref()
            .filter(|segment| first.is_none_or(|first| first.column == segment.changed));
        let mut shown = columns.clone();
        if let Some(segment) = segment {
            columns = vec![segment.changed];
            shown.retain(|k| *k != segment.changed && !segment.columns.contains(k));
            shown.splice(..0, segment.columns.iter().copied().chain([segment.changed]));
        } else if !matches!(view, View::Columns | View::Correlations) || columns.is_empty() {
            columns = self.features.iter().map(|feature| feature.column).collect();
        }
        let among = segment.map(|segment| &segment.rows[..]);
        let Some((mut typical, witness)) = Typical::new(frame, among, columns, view, details)?
        else {
            return Ok(());
        };
        // On its few rows the witness has a wide interval, so it counts only where it sees what nothing else did.
        let is_beyond = witness.distance > self.size.high && (witness.low > 0.0 || first.is_none());
        if segment.is_none() && (witness.low > self.size.low || is_beyond) {
            self.size = Size::largest([self.size, witness])
                .as_whole()
                .at_least(self.size.distance.max(witness.distance));
        }
        typical.show(comparison, &shown, first.filter(|_| segment.is_none()));
        typical.auc = f64::max(
            if segment.is_some() { 0.5 } else { typical.auc },
            (1.0 + self.size.distance) / 2.0,
        );
        self.typical = Some(typical);
        Ok(())
    }
}
