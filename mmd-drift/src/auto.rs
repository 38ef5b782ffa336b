//! The test: encode the columns, score every labeling in each view, and add up the evidence.

use mmd_core::kernels::engine::Draw;
use mmd_core::kernels::{Error, Pooled};
use mmd_core::{Divisions, Outcome, PermutationTest, Result, Settings, TwoSampleTest};
use mmd_table::Comparison;
use rayon::prelude::*;

use crate::coordinates::{Coordinate, Coordinates};
use crate::dependence::Dependence;
use crate::encoding::{NormalScores, Sketch, encode};
use crate::evidence::combine;
use crate::outcome::{AutoDetails, Correlation, Design, KernelEvidence};
use crate::scores::ROUNDING;
use crate::soft_maximum::soft_maximum;
use crate::spaces::{Covariance, Space};
use crate::statistics::kernels::{self, Standard};
use crate::statistics::{Statistics, columns, sketch, sums};
use crate::streams;
use crate::views::View;

/// The sketch learns its landmarks and variances from this many random rows, which gives the standard
/// deviation of a normal variable to about 2%.
const LEARNING: usize = 1000;

/// Every column's score under every labeling is kept, in 4 GiB at most.
const MOST_SCORES: u128 = 1 << 30;

/// The default test, which looks at the pooled rows in several [`View`]s under one set of labelings.
///
/// Its statistic is log Σ w/p over the views, with p the rank of a view's score among the labelings and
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

/// What one pass over the columns finds: their scores, and what the other views need.
struct ByColumn {
    p_values: Vec<f64>,
    scores: Option<Vec<f64>>,
    /// The position and the coordinates of each column that is not constant.
    varying: Vec<(usize, Vec<Coordinate>)>,
    /// In a sketch, the codes of one column after another. They are one allocation, which goes back to the
    /// system as a whole when they have been packed.
    codes: Vec<u16>,
}

impl Auto {
    /// The default is [`Design::Complete`] up to this many pooled rows.
    pub const COMPLETE_UP_TO: usize = 20_000;

    /// Fixes the design. Otherwise it is the [sketch](Design::Sketch) above [`Auto::COMPLETE_UP_TO`] pooled
    /// rows, unless an engine, labelings, pairs or a cluster were chosen.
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
        let (divisions, learning) = test.draw(comparison)?;
        Ok(test.by_column(comparison, &divisions, &dependence, learning.is_some())?.p_values)
    }

    /// Draws the labelings and, for a sketch, the rows that it learns from.
    fn draw(&self, comparison: &Comparison) -> Result<(Divisions<'_>, Option<Vec<u32>>)> {
        let (settings, (m, n)) = (&self.settings, comparison.sizes());
        let is_large = m + n > Self::COMPLETE_UP_TO && !settings.need_complete_design();
        let is_sketch = self.design.map_or(is_large, |design| design == Design::Sketch);
        let divisions = if is_sketch {
            Divisions::of_groups((m, n), settings)
        } else {
            Divisions::new((m, n), settings)
        }?;
        let scores = comparison.names().len().max(sketch::FEATURES * usize::from(is_sketch))
            as u128
            * divisions.labelings() as u128;
        Error::check_limit("columns × labelings", scores, MOST_SCORES)?;
        let mut draw = Draw::new(settings.seed(), streams::LEARNING);
        Ok((
            divisions,
            is_sketch.then(|| (0..LEARNING).map(|_| draw.below(m + n) as u32).collect()),
        ))
    }

    fn run(&self, comparison: &Comparison) -> Result<Outcome<AutoDetails>> {
        let (dependence, test) = self.resolved(comparison);
        let ((divisions, learning), (m, n)) = (test.draw(comparison)?, comparison.sizes());
        let likeness = dependence.of_all();
        let (learning, table) = (learning.as_deref(), divisions.empty_table());
        let columns = test.by_column(comparison, &divisions, &dependence, learning.is_some())?;
        let mut coordinates = Coordinates::new(comparison, columns.varying, columns.codes, m + n);
        coordinates.damp(|column| dependence.of_column(column).inflation);
        let covariances = Covariance::of_blocks(&coordinates);
        let (scaled, whitened) =
            (Space::scaled(&coordinates), Space::whitened(&coordinates, &covariances));
        let pairs = sums::Pair::most_correlated(&coordinates, &covariances);
        drop(covariances);
        let sums = sums::scores(&pairs, &coordinates, &divisions, likeness, learning)?;
        let correlation =
            sums.as_ref().map(|sums| clearest_pair(comparison, &coordinates, &pairs, &sums.pairs));

        let (design, [mut scaled, whitened]) = match learning {
            None => {
                let points = rayon::join(move || scaled.points(), move || whitened.points());
                drop(coordinates);
                (Design::Complete, kernels::on_pairs([&points.0, &points.1], divisions, likeness)?)
            }
            Some(rows) => {
                let one = |space| sketch::on_landmarks(space, rows, &divisions, likeness);
                let (scaled, whitened) = rayon::join(|| one(&scaled), || one(&whitened));
                (Design::Sketch, [scaled?, whitened?])
            }
        };
        let kernels = [(View::Joint, &scaled), (View::Whitened, &whitened)]
            .into_iter()
            .flat_map(|(view, kernels)| kernels.iter().map(move |one| kernel_evidence(view, one)))
            .collect();

        if dependence.has_uneven_groups {
            scaled.iter_mut().for_each(|kernel| kernel.spread.fill(0.0));
        }
        let (statistics, views) = combine(&Statistics {
            columns: columns.scores,
            has_short_blocks: dependence.for_quick.is_some(),
            sums,
            scaled,
            whitened,
        });
        let details = AutoDetails {
            design,
            dependence,
            views,
            column_p_values: columns.p_values,
            kernels,
            correlation,
        };
        Ok(Outcome::from_statistics(&table, statistics, ROUNDING, details))
    }

    /// Encodes and scores each column. A sketch ranks against random knots.
    fn by_column(
        &self,
        comparison: &Comparison,
        divisions: &Divisions,
        dependence: &Dependence,
        is_sketch: bool,
    ) -> Result<ByColumn> {
        let seed = is_sketch.then(|| self.settings.seed());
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
        let (width, (m, n)) = (comparison.names().len(), comparison.sizes());
        let normal = NormalScores::new(if seed.is_some() { LEARNING } else { m + n });
        // Progress counts a cell as the work of four pairs, which is a rough guess.
        let work = 4 * (m + n) as u64;
        divisions.tracker().plan(work * width as u64);
        let mut codes = vec![0; if seed.is_some() { width * (m + n) } else { 0 }];
        let mut of_columns = codes.chunks_mut(m + n);
        let sketches = Vec::from_iter((0..width).map(|_| {
            Some(Sketch { draw: Draw::new(seed?, streams::KNOTS), codes: of_columns.next()? })
        }));
        let one = |scratch: &mut _, (column, sketch)| {
            let likeness = dependence.of_column(column);
            let encoded = encode(comparison.cells(column, None), &normal, sketch)
                .filter(|_| !likeness.is_group);
            let own = quick.filter(|_| likeness.is_quick).unwrap_or(divisions);
            let found = encoded.map(|(encoded, coordinates)| {
                ((column, coordinates), columns::scores(&encoded, own, likeness, scratch))
            });
            divisions.tracker().advance(work).map(|()| found)
        };
        let found: Result<Vec<_>> =
            sketches.into_par_iter().enumerate().map_init(columns::Scratch::default, one).collect();
        let (varying, scores): (Vec<_>, Vec<_>) = found?.into_iter().flatten().unzip();
        let overall = || (!scores.is_empty()).then(|| soft_maximum(&scores));
        let (adjusted, scores) = rayon::join(|| columns::adjusted(&scores), overall);

        let mut p_values = vec![1.0; width];
        varying.iter().zip(adjusted).for_each(|(&(column, _), p_value)| p_values[column] = p_value);
        Ok(ByColumn { p_values, scores, varying, codes })
    }
}

/// Describes the pair whose correlation has most clearly changed. `scores` has a list for each of `pairs`.
fn clearest_pair(
    comparison: &Comparison,
    coordinates: &Coordinates,
    pairs: &[sums::Pair],
    scores: &[Vec<f32>],
) -> Correlation {
    let clearest =
        (0..pairs.len()).max_by(|&a, &b| scores[a][0].total_cmp(&scores[b][0])).unwrap_or(0);
    let (pair, (m, n)) = (&pairs[clearest], comparison.sizes());
    let places = pair.coordinates.map(|k| coordinates.column(k));
    let within = |side: usize, rows: std::ops::Range<usize>| {
        let cells = places.map(|k| &comparison.columns()[k][side]);
        let is_present =
            |row: &usize| cells.iter().all(|cells| !cells.number(row - rows.start).is_nan());
        let present = rows.clone().filter(is_present).map(|row| row as u32);
        pair.within(coordinates, &Vec::from_iter(present))
    };
    let values = rayon::join(|| within(0, 0..m), || within(1, m..m + n)).into();
    Correlation { columns: places, values, p_value: columns::adjusted(scores)[clearest] }
}

fn kernel_evidence(view: View, one: &Standard) -> KernelEvidence {
    KernelEvidence { view, kernel: one.kernel.clone(), mmd2: one.estimate, z: one.mmd2[0] }
}

impl TwoSampleTest for Auto {
    type Details = AutoDetails;

    fn test_pooled(&self, pooled: &Pooled) -> Result<Outcome<AutoDetails>> {
        self.run(&Comparison::of_pooled(pooled, 1)?)
    }
}

impl PermutationTest for Auto {
    fn settings_mut(&mut self) -> &mut Settings {
        &mut self.settings
    }
}
