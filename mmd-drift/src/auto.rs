//! The test: encode the columns, score every labeling in each view, and add up the evidence.

use mmd_core::kernels::{Error, Pooled};
use mmd_core::{Divisions, Outcome, PermutationTest, Result, Settings, TwoSampleTest};
use mmd_table::Comparison;

use crate::by_column::ByColumn;
use crate::coordinates::Coordinates;
use crate::correlated::{Correlated, Pair};
use crate::covariance::Covariance;
use crate::dependence::Dependence;
use crate::evidence::combine;
use crate::explanation::Explanation;
use crate::outcome::{AutoDetails, Correlation, Design, KernelEvidence};
use crate::scores::ROUNDING;
use crate::spaces::Space;
use crate::statistics::kernels::{self, Standard};
use crate::statistics::terms::Terms;
use crate::statistics::{Statistics, columns, segments, sketch, sums};
use crate::survey::Survey;
use crate::views::View;

/// Every column's score under every labeling is kept, in 4 GiB at most.
const MOST_SCORES: u128 = 1 << 30;

/// The default test, which looks at the pooled rows in several [`View`]s under one set of labelings.
///
/// Its statistic is log Σ w/p^0.7 over the views, with p the rank of a view's score among the labelings and
/// the weights w summing to 1. Its settings are those of [`PermutationTest`], and its [`design`](Self::design). The units of a
/// column do not matter. Columns × (permutations + 1) may be up to 2³⁰.
///
/// Where rows [depend on each other](Dependence), it moves whole groups or blocks of them.
///
/// [`compare`](Self::compare) takes tables, and [`test`](TwoSampleTest::test) takes arrays:
///
/// ```
/// use mmd_drift::prelude::*;
///
/// let x: Vec<[f64; 2]> = (0..60).map(f64::from).map(|i| [1e6 * (i * i).sin(), (i * i * i).cos()]).collect();
/// let y: Vec<[f64; 2]> = x.iter().map(|[large, small]| [*large, small + 1.0]).collect();
/// let outcome = Auto::default().test(&x, &y)?;
/// assert!(outcome.rejects(0.05)?);
/// assert!(matches!(outcome.details.column_p_values[..], [large, small] if large > 0.9 && small < 0.01));
/// # Ok::<(), mmd_drift::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Auto {
    design: Option<Design>,
    dependence: Option<Dependence>,
    settings: Settings,
}

impl Auto {
    /// The default is [`Design::Complete`] up to this many pooled rows.
    pub const COMPLETE_UP_TO: usize = 20_000;

    /// Fixes the design. Otherwise it is the [sketch](Design::Sketch) above [`Auto::COMPLETE_UP_TO`] pooled
    /// rows, unless an engine, labelings, pairs or a cluster were chosen. It is also the sketch with sampling
    /// weights or given columns.
    pub fn design(self, design: Design) -> Self {
        Self { design: Some(design), ..self }
    }

    /// Gives it what [`Dependence::of`] found in the tables that it will compare. Without this or a
    /// [resampling](PermutationTest::resampling), it looks for itself.
    pub fn dependence(self, dependence: Dependence) -> Self {
        Self { dependence: Some(dependence), ..self }
    }

    /// The dependence of these tables' rows, and the test that allows for it.
    fn resolved(&self, comparison: &Comparison) -> (Dependence, Self) {
        let given = self
            .settings
            .resampling()
            .map(|resampling| Dependence::given(resampling, comparison.sizes()));
        let dependence =
            given.or_else(|| self.dependence.clone()).unwrap_or_else(|| Dependence::of(comparison));
        let dependence = dependence.within(comparison);
        let test = Self { design: self.design, dependence: None, settings: self.settings.clone() };
        let test = test.resampling(dependence.resampling.clone());
        (dependence, test)
    }

    /// Tests two tables.
    pub fn compare(&self, comparison: &Comparison) -> Result<Outcome<AutoDetails>> {
        // Entering the pool once is quicker than waking it for each parallel step.
        rayon::scope(|_| self.run(comparison))
    }

    /// The [column view](View::Columns) alone, in near-linear time: each column's p-value, adjusted for
    /// the number of columns. It can say where to look after another test.
    pub fn compare_columns(&self, comparison: &Comparison) -> Result<Vec<f64>> {
        let (dependence, test) = self.resolved(comparison);
        let (divisions, survey) = test.draw(comparison)?;
        Ok(test.by_column(comparison, &divisions, &dependence, &survey)?.p_values)
    }

    /// Explains another test's result by that view. No column is marked as drifted unless that test `rejects` at the
    /// level `alpha`.
    pub fn explain_columns(
        &self,
        comparison: &Comparison,
        alpha: f64,
        rejects: bool,
    ) -> Result<Explanation> {
        let (dependence, test) = self.resolved(comparison);
        let (divisions, survey) = test.draw(comparison)?;
        let p_values = test.by_column(comparison, &divisions, &dependence, &survey)?.p_values;
        Ok(Explanation::of_dependent_columns(comparison, &dependence, &p_values, alpha, rejects))
    }

    /// Draws the labelings, and the rows that the test learns from.
    fn draw(&self, comparison: &Comparison) -> Result<(Divisions<'_>, Survey)> {
        let (settings, (m, n)) = (&self.settings, comparison.sizes());
        let is_large = m + n > Self::COMPLETE_UP_TO && !settings.need_complete_design();
        // Only sums can be weighted, or centred within strata before they are squared.
        let needs_sums = comparison.weights().is_some();
        let is_sketch =
            self.design.map_or(is_large || needs_sums, |design| design == Design::Sketch);
        let divisions = if is_sketch {
            Divisions::of_groups((m, n), settings)
        } else {
            Divisions::new((m, n), settings)
        }?;
        let scores = comparison.parts().len().max(sketch::FEATURES * usize::from(is_sketch))
            as u128
            * divisions.labelings() as u128;
        Error::check_limit("columns × labelings", scores, MOST_SCORES)?;
        Ok((divisions, Survey::new(m + n, settings.seed(), is_sketch)))
    }

    fn run(&self, comparison: &Comparison) -> Result<Outcome<AutoDetails>> {
        let (dependence, test) = self.resolved(comparison);
        let (divisions, survey) = test.draw(comparison)?;
        let (likeness, table) =
            (dependence.of_parts(0..comparison.parts().len()), divisions.empty_table());
        let (by_column, segments) = rayon::join(
            || test.by_column(comparison, &divisions, &dependence, &survey),
            || segments::scores(comparison, &divisions, &dependence, &survey, test.settings.seed()),
        );
        let ByColumn { p_values, scores, coordinates } = by_column?;
        let covariances = Covariance::of_blocks(&coordinates);
        let (correlated, mut whitened) = rayon::join(
            || Correlated::new(&coordinates, &covariances, &survey.few),
            || Space::whitened(&coordinates, &covariances),
        );
        let mut scaled = Space::scaled(&coordinates);
        if !survey.is_sketch {
            rayon::join(|| scaled.keep(), || whitened.keep());
        }
        let terms = Terms::new(
            [&scaled, &whitened],
            (&covariances, correlated),
            &survey.few,
            dependence.has_uneven_groups,
        );
        drop(covariances);
        let sums = sums::scores(&terms, [&scaled, &whitened], &divisions, likeness, &survey)?;
        let correlation =
            clearest_pair(comparison, &coordinates, &terms.correlated.tested, &sums.pairs);
        let is_resampled = divisions.is_resampled();

        let (design, [mut scaled, whitened]) = if survey.is_sketch {
            let one = |space| sketch::on_landmarks(space, &survey.random, &divisions, likeness);
            let (scaled, whitened) = rayon::join(|| one(&scaled), || one(&whitened));
            (Design::Sketch, [scaled?, whitened?])
        } else {
            let points = [scaled, whitened].map(Space::into_points);
            drop(coordinates);
            (Design::Complete, kernels::on_pairs(points.each_ref(), divisions, likeness)?)
        };
        let kernels = [(View::Joint, &scaled), (View::Whitened, &whitened)]
            .into_iter()
            .flat_map(|(view, seen)| seen.kernels.iter().map(move |one| kernel_evidence(view, one)))
            .collect();

        // The spreads are skewed sums whose usual variance is not known, so signs would misjudge them.
        if dependence.has_uneven_groups || dependence.is_bootstrap {
            scaled.kernels.iter_mut().for_each(|kernel| kernel.spread.fill(0.0));
        }
        let (statistics, views) = combine(&Statistics {
            columns: scores,
            has_short_blocks: dependence.for_quick.is_some(),
            is_resampled,
            sums,
            segments,
            clear_pairs: terms.correlated.clear.len(),
            scaled,
            whitened,
        });
        let details = AutoDetails {
            design,
            dependence,
            views,
            column_p_values: p_values,
            kernels,
            correlation,
        };
        let mut outcome = Outcome::from_statistics(&table, statistics, ROUNDING, details);
        // All views are of a column that is alone.
        if let [p_value] = &mut outcome.details.column_p_values[..]
            && comparison.makeup(0).is_some()
        {
            *p_value = outcome.p_value;
        }
        Ok(outcome)
    }

    fn by_column(
        &self,
        comparison: &Comparison,
        divisions: &Divisions,
        dependence: &Dependence,
        survey: &Survey,
    ) -> Result<ByColumn> {
        // The quick columns' labelings are drawn apart from the others', as if they were independent of them.
        // Where they are not, the test errs on the side of fewer alarms.
        let with_short_blocks =
            |blocks| self.clone().resampling(blocks).permutations(divisions.labelings().max(2) - 1);
        let quick = dependence.for_quick.clone().map(with_short_blocks);
        let quick = quick.as_ref().map(|test| test.draw(comparison)).transpose()?;
        let quick = quick
            .as_ref()
            .map(|(quick, _)| quick)
            .filter(|quick| quick.labelings() == divisions.labelings());
        ByColumn::new(comparison, (divisions, quick), dependence, survey, self.settings.seed())
    }
}

/// Describes the pair whose correlation has most clearly changed, unless it is of two aspects of one column.
/// `scores` has a list for each of `pairs`.
fn clearest_pair(
    comparison: &Comparison,
    coordinates: &Coordinates,
    pairs: &[Pair],
    scores: &[Vec<f32>],
) -> Option<Correlation> {
    let clearest = (0..pairs.len()).max_by(|&a, &b| scores[a][0].total_cmp(&scores[b][0]))?;
    let (pair, (m, n)) = (&pairs[clearest], comparison.sizes());
    let parts = pair.coordinates.map(|k| coordinates.part(k));
    let mut owners = parts.map(|part| comparison.owner(part));
    owners.sort_unstable();
    (owners[0] != owners[1]).then_some(())?;
    let within = |side: usize, rows: std::ops::Range<usize>| {
        let cells = parts.map(|k| &comparison.parts()[k][side]);
        let is_present =
            |row: &usize| cells.iter().all(|cells| !cells.number(row - rows.start).is_nan());
        let present = rows.clone().filter(is_present).map(|row| row as u32);
        let Some(weights) = comparison.weights() else {
            return pair.within(coordinates, &Vec::from_iter(present));
        };
        // Each row is listed about as often as its weight says.
        let (mut listed, mut sum) = (Vec::new(), 0.5);
        for row in present {
            sum += weights[row as usize];
            listed.resize(sum as usize, row);
        }
        pair.within(coordinates, &listed)
    };
    let values = rayon::join(|| within(0, 0..m), || within(1, m..m + n)).into();
    Some(Correlation { columns: owners, values, p_value: columns::adjusted(scores)[clearest] })
}

fn kernel_evidence(view: View, one: &Standard) -> KernelEvidence {
    KernelEvidence { view, kernel: one.kernel.clone(), mmd2: one.estimate, z: one.mmd2[0] }
}

impl TwoSampleTest for Auto {
    type Details = AutoDetails;

    fn test_pooled(&self, pooled: &Pooled) -> Result<Outcome<AutoDetails>> {
        self.run(&Comparison::of_pooled(pooled, 1)?.at_one_precision())
    }
}

impl PermutationTest for Auto {
    fn settings_mut(&mut self) -> &mut Settings {
        &mut self.settings
    }
}
