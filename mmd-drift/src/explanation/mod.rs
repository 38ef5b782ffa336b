//! Where the drift is and how large, in plain terms.

mod distribution;
mod effect;
mod portrait;
mod projection;
mod tally;
mod typical;

use mmd_core::{Outcome, Result};
use mmd_table::{Comparison, Format};
use rayon::prelude::*;

use crate::dependence::Dependence;
use crate::outcome::AutoDetails;
use crate::views::View;
pub use distribution::Distribution;
use portrait::Portrait;
use tally::Tally;
pub use typical::Typical;

/// The most new levels that are named.
const NEW_LEVELS: usize = 20;

/// Where the drift is and how large, in plain terms. The crate's first example shows its use.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Explanation {
    /// Every column, the most drifted first: by p-value, and then by distance.
    pub features: Vec<Feature>,
    /// If there is drift but no column has drifted, the view that saw most of it.
    pub view: Option<View>,
    /// If a correlation has changed, a clause such as "correlation of a and b went 0.81 → 0.35".
    pub correlation: Option<String>,
    /// If there is drift, the rows that show it best.
    pub typical: Option<Typical>,
}

/// What happened to one column.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Feature {
    /// Its position among the columns tested.
    pub column: usize,
    /// Its name.
    pub name: String,
    /// Adjusted for the number of columns.
    pub p_value: f64,
    /// Whether the test rejects and this p-value is at most α. The chance that any unchanged column is
    /// marked is about α at most.
    pub drifted: bool,
    /// From 0 to 1, the largest difference between the tables in the share of rows that are below some
    /// value or missing (Kolmogorov's distance), or in some set of levels (total variation).
    /// For text, lists, vectors and images, it is that of the clearest changes.
    pub distance: f64,
    /// The clearest changes, such as "median 10.2 → 11.4", "missing 0% → 38%" or "new level: c (12%)".
    pub effect: String,
    /// If it drifted, up to 20 levels that only the current table has and many rows share, the commonest first.
    pub new_levels: Vec<String>,
    /// The number of all levels that only the current table has.
    pub new_level_count: usize,
    /// Whether it drifted with numbers that recur within each table, but hardly ever in both. If each belongs to one
    /// user or product, its rows should be grouped, and the drift may be none.
    pub recurs_apart: bool,
}

impl Explanation {
    /// Explains the `outcome` that [`Auto`](crate::Auto) gave on `comparison`, at the level `alpha`.
    pub fn new(
        comparison: &Comparison,
        outcome: &Outcome<AutoDetails>,
        alpha: f64,
    ) -> Result<Self> {
        let (details, rejects) = (&outcome.details, outcome.rejects(alpha)?);
        let mut explanation = Self::of_dependent_columns(
            comparison,
            &details.dependence,
            &details.column_p_values,
            alpha,
            rejects,
        );
        if !rejects {
            return Ok(explanation);
        }
        let drifted = explanation.features.iter().filter(|feature| feature.drifted);
        let mut columns: Vec<usize> = drifted.map(|feature| feature.column).collect();
        // A shift in either column moves the pair's statistic too.
        let correlation = details.correlation.as_ref().filter(|pair| {
            let is_first = columns.is_empty() && details.views[0].view == View::Correlations;
            is_first || pair.p_value <= alpha && !pair.columns.iter().any(|k| columns.contains(k))
        });
        explanation.correlation = correlation.map(|pair| {
            let [first, second] = pair.columns.map(|k| &comparison.names()[k]);
            format!(
                "correlation of {first} and {second} went {}",
                Format::Number.change(pair.values.map(|r| (100.0 * r).round() / 100.0))
            )
        });
        let mut views = details.views.iter().map(|found| found.view);
        let view =
            views.find(|&view| view != View::Columns || !columns.is_empty()).unwrap_or(View::Joint);
        explanation.view = columns.is_empty().then_some(view);
        columns.extend(correlation.iter().flat_map(|pair| pair.columns));
        let changed = columns.clone();
        if !matches!(view, View::Columns | View::Correlations) || columns.is_empty() {
            columns = explanation.features.iter().map(|feature| feature.column).collect();
        }
        explanation.typical = Some(Typical::new(comparison, columns, &changed, view, details)?);
        Ok(explanation)
    }

    /// The features alone, from the p-values of [`Auto::compare_columns`](crate::Auto::compare_columns).
    /// None is marked as drifted unless some test `rejects`.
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

    fn of_dependent_columns(
        comparison: &Comparison,
        dependence: &Dependence,
        p_values: &[f64],
        alpha: f64,
        rejects: bool,
    ) -> Self {
        let feature = |(column, &p_value): (usize, &f64)| {
            let (name, drifted) = (comparison.names()[column].clone(), rejects && p_value <= alpha);
            let (mut new_levels, mut new_level_count, mut recurs_apart) = (Vec::new(), 0, false);
            let (effect, distance) = match comparison.makeup(column) {
                Some(makeup) => {
                    let inflation = dependence.of_parts(makeup.parts()).inflation;
                    Portrait::new(comparison, column, makeup, drifted).describe(inflation, drifted)
                }
                None => {
                    let tally = Tally::new(comparison, column);
                    recurs_apart = drifted && tally.recurs_apart();
                    let new = tally.only_in(1);
                    let named = new
                        .iter()
                        .take(NEW_LEVELS)
                        .filter(|entry| drifted && tally.may_name(entry));
                    (new_levels, new_level_count) =
                        (named.map(|entry| tally.name(entry.0)).collect(), new.len());
                    (
                        effect::describe(&tally, dependence.of_column(column).inflation),
                        tally.distance(),
                    )
                }
            };
            Feature {
                column,
                name,
                p_value,
                drifted,
                distance: distance.min(1.0),
                effect,
                new_levels,
                new_level_count,
                recurs_apart,
            }
        };
        let mut features: Vec<Feature> = p_values.par_iter().enumerate().map(feature).collect();
        features.sort_by(|a, b| {
            a.p_value.total_cmp(&b.p_value).then(b.distance.total_cmp(&a.distance))
        });
        Self { features, view: None, correlation: None, typical: None }
    }
}
