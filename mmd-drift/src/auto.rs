//! The test: encode the columns, score every labeling in each view, and add up the evidence.

use mmd_core::kernels::{Error, Pooled};
use mmd_core::{
    Divisions, NullTable, Outcome, PermutationTest, Request, Result, Settings, TwoSampleTest,
};
use rayon::prelude::*;

use crate::encoding::{Coordinate, NormalScores, encode};
use crate::evidence::Evidence;
use crate::spaces::{Covariance, Points};
use crate::views::joint::{self, Standard};
use crate::views::{ROUNDING, columns, soft_maximum, sums};
use crate::{AutoDetails, Comparison, Correlation, KernelEvidence, View, ViewEvidence};

/// Every column's score under every labeling is kept, in 4 GiB at most.
const MOST_SCORES: u128 = 1 << 30;

/// Each view that applies, with its score for every labeling.
type Scores = Vec<(View, Vec<f64>)>;

/// The default test, which looks at the pooled rows in several [`View`]s under one set of labelings.
///
/// Its statistic is log Σ w/p over the views, with p the rank of a view's score among the labelings and
/// the weights w summing to 1. It has no settings but those of [`PermutationTest`]. The units of a
/// column do not matter. Columns × (permutations + 1) may be up to 2³⁰.
///
/// [`compare`](Self::compare) takes tables, and [`test`](TwoSampleTest::test) takes arrays:
///
/// ```
/// use mmd_drift::prelude::*;
///
/// let x: Vec<[f64; 2]> = (0..60).map(f64::from).map(|i| [1e6 * i.sin(), (3.0 * i).cos()]).collect();
/// let y: Vec<[f64; 2]> = x.iter().map(|[large, small]| [*large, small + 1.0]).collect();
/// let outcome = Auto::default().test(&x, &y)?;
/// assert!(outcome.rejects(0.05)?);
/// assert!(matches!(outcome.details.column_p_values[..], [0.9.., ..0.01]));
/// # Ok::<(), mmd_drift::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Auto {
    settings: Settings,
}

/// The column view, and what the other views need.
struct ByColumn {
    p_values: Vec<f64>,
    scores: Option<Vec<f64>>,
    coordinates: Vec<Coordinate>,
    /// The column that each coordinate comes from.
    origins: Vec<usize>,
}

impl Auto {
    /// Tests two tables.
    pub fn compare(&self, comparison: &Comparison) -> Result<Outcome<AutoDetails>> {
        // Entering the pool once is quicker than waking it for each parallel step.
        rayon::scope(|_| self.run(comparison))
    }

    /// The [column view](View::Columns) alone, in near-linear time: each column's p-value, adjusted for
    /// the number of columns. It can say where to look after another test.
    pub fn compare_columns(&self, comparison: &Comparison) -> Result<Vec<f64>> {
        Ok(by_column(comparison, &self.divisions(comparison)?).p_values)
    }

    fn divisions(&self, comparison: &Comparison) -> Result<Divisions<'_>> {
        let divisions = Divisions::new(comparison.sizes(), &self.settings)?;
        let scores = comparison.names().len() as u128 * divisions.labelings() as u128;
        Error::check_limit("columns × labelings", scores, MOST_SCORES)?;
        Ok(divisions)
    }

    fn run(&self, comparison: &Comparison) -> Result<Outcome<AutoDetails>> {
        let (divisions, (m, n)) = (self.divisions(comparison)?, comparison.sizes());
        let columns = by_column(comparison, &divisions);
        let (scaled, (whitened, covariances)) = rayon::join(
            || Points::scaled(&columns.coordinates, m + n),
            || Points::whitened(&columns.coordinates, m + n),
        );
        let (mut scores, correlation) = by_sums(comparison, &columns, &covariances, &divisions);
        drop(columns.coordinates);
        scores.extend(columns.scores.map(|scores| (View::Columns, scores)));
        let (joint, kernels, table) = by_kernels([&scaled, &whitened], divisions)?;
        scores.extend(joint);

        let (statistics, views) = combine(&scores);
        let details =
            AutoDetails { views, column_p_values: columns.p_values, kernels, correlation };
        Ok(Outcome::from_statistics(&table, statistics, ROUNDING, details))
    }
}

fn by_column(comparison: &Comparison, divisions: &Divisions) -> ByColumn {
    let (width, (m, n)) = (comparison.names().len(), comparison.sizes());
    let normal = NormalScores::new(m + n);
    let one = |scratch: &mut _, column: usize| {
        let (encoded, coordinates) = encode(&comparison.cells(column), &normal)?;
        Some(((column, coordinates), columns::scores(&encoded, divisions, scratch)))
    };
    let found = (0..width).into_par_iter().map_init(columns::Scratch::default, one).flatten_iter();
    let (varying, scores): (Vec<_>, Vec<_>) = found.unzip();
    let overall = || (!scores.is_empty()).then(|| soft_maximum(&scores));
    let (adjusted, scores) = rayon::join(|| columns::adjusted(&scores), overall);

    let mut found = ByColumn {
        p_values: vec![1.0; width],
        scores,
        coordinates: Vec::new(),
        origins: Vec::new(),
    };
    for ((column, coordinates), p_value) in varying.into_iter().zip(adjusted) {
        found.p_values[column] = p_value;
        found.coordinates.extend(coordinates);
        found.origins.resize(found.coordinates.len(), column);
    }
    found
}

fn by_sums(
    comparison: &Comparison,
    columns: &ByColumn,
    covariances: &[Covariance],
    divisions: &Divisions,
) -> (Scores, Option<Correlation>) {
    let pairs = sums::Pair::most_correlated(&columns.coordinates, covariances);
    let (of_pairs, row_means) = rayon::join(
        || sums::of_pairs(&pairs, divisions),
        || sums::of_row_means(&columns.coordinates, divisions),
    );
    let mut scores = Scores::from_iter(
        row_means.map(|scores| (View::RowMeans, scores.into_iter().map(f64::from).collect())),
    );
    let Some(clearest) =
        (0..pairs.len()).max_by(|&a, &b| of_pairs[a][0].total_cmp(&of_pairs[b][0]))
    else {
        return (scores, None);
    };
    scores.push((View::Correlations, soft_maximum(&of_pairs)));

    let (places, (m, n)) =
        (pairs[clearest].coordinates.map(|k| columns.origins[k]), comparison.sizes());
    let values = [(0, 0..m), (1, m..m + n)].map(|(side, rows)| {
        let is_present = |row| {
            places.iter().all(|&k| !comparison.columns()[k][side].number(row - rows.start).is_nan())
        };
        pairs[clearest].within(rows.clone(), is_present)
    });
    (
        scores,
        Some(Correlation {
            columns: places,
            values,
            p_value: columns::adjusted(&of_pairs)[clearest],
        }),
    )
}

fn by_kernels(
    spaces: [&Points; 2],
    divisions: Divisions,
) -> Result<(Scores, Vec<KernelEvidence>, NullTable)> {
    let (m, n) = divisions.sizes();
    let prepare =
        |k: usize| spaces[k].pooled(m).and_then(|pooled| Ok((joint::kernels(&pooled)?, pooled)));
    let (scaled, whitened) = rayon::join(|| prepare(0), || prepare(1));
    let spaces = [scaled?, whitened?];
    let requests =
        [0, 1].map(|k| Request { pooled: &spaces[k].1, kernels: &spaces[k].0, spread: k == 0 });
    let mut tables = divisions.into_null_tables(&requests)?;

    let standard = |k: usize| {
        tables[k].kernels.par_iter().map(|null| Standard::new(null, m + n)).collect::<Vec<_>>()
    };
    let standards = [0, 1].map(standard);
    let mut kernels = Vec::new();
    for (k, view) in [View::Joint, View::Whitened].into_iter().enumerate() {
        for ((kernel, null), standard) in
            spaces[k].0.iter().zip(&tables[k].kernels).zip(&standards[k])
        {
            kernels.push(KernelEvidence {
                view,
                kernel: kernel.clone(),
                mmd2: null.mmd2[0],
                z: standard.mmd2[0],
            });
        }
    }
    let [scaled, whitened] = &standards;
    let score = |view| match view {
        View::Whitened => (view, joint::by_mmd(whitened)),
        View::Spread => (view, joint::by_spread(scaled)),
        View::Local => (view, joint::by_both(&scaled[0])),
        _ => (view, joint::by_mmd(scaled)),
    };
    let scores = [View::Joint, View::Whitened, View::Spread, View::Local]
        .into_par_iter()
        .map(score)
        .collect();
    Ok((scores, kernels, tables.swap_remove(0)))
}

/// log Σ w/p for each labeling, and each view's part in the first.
fn combine(scores: &Scores) -> (Vec<f64>, Vec<ViewEvidence>) {
    let mean_weight =
        scores.iter().map(|(view, _)| view.weight()).sum::<f64>() / scores.len() as f64;
    let weigh = |(view, scores): &(View, Vec<f64>)| {
        let (Evidence { mut surprises, p_value }, weight) =
            (Evidence::new(scores), (view.weight() / mean_weight).ln());
        surprises.iter_mut().for_each(|surprise| *surprise += weight);
        (surprises, p_value)
    };
    let (terms, p_values): (Vec<_>, Vec<_>) = scores.par_iter().map(weigh).unzip();
    let statistics = soft_maximum(&terms);
    let part = |k: usize| {
        let share = (terms[k][0] - statistics[0]).exp() / scores.len() as f64;
        ViewEvidence { view: scores[k].0, p_value: p_values[k], share }
    };
    let mut order: Vec<usize> = (0..scores.len()).collect();
    order.sort_by(|&a, &b| terms[b][0].total_cmp(&terms[a][0]));
    let views = order.into_iter().map(part).collect();
    (statistics, views)
}

impl TwoSampleTest for Auto {
    type Details = AutoDetails;

    fn test_pooled(&self, pooled: &Pooled) -> Result<Outcome<AutoDetails>> {
        self.run(&Comparison::of_samples(pooled.samples("the default test")?))
    }
}

impl PermutationTest for Auto {
    fn settings_mut(&mut self) -> &mut Settings {
        &mut self.settings
    }
}
