//! Each regressor against its definition.

use mmd_testkit::{Law, Table, naive, strategies};
use proptest::prelude::*;
use xssmmd::kernels::Metric;
use xssmmd::prelude::*;
use xssmmd::{Regressor, Rows};

fn predict(
    regressor: impl Regressor,
    training: &Table,
    targets: &[f64],
    queries: &Table,
) -> Vec<f64> {
    let [training, queries] =
        [training, queries].map(|table| Rows { values: &table.values, columns: table.columns });
    regressor.fit_predict(training, targets, queries, 0).unwrap()
}

#[track_caller]
fn assert_close(found: &[f64], expected: impl Iterator<Item = f64>, tolerance: f64) {
    let expected: Vec<f64> = expected.collect();
    assert_eq!(found.len(), expected.len());
    for (found, expected) in found.iter().zip(expected) {
        assert!((found - expected).abs() <= tolerance, "{found} is not {expected}");
    }
}

fn nearest_mean(training: &Table, targets: &[f64], query: &[f64], k: usize) -> f64 {
    let distances = training.rows().map(|row| naive::distance(Metric::L2, row, query));
    let mut rows: Vec<(f64, &f64)> = distances.zip(targets).collect();
    rows.sort_by(|a, b| a.0.total_cmp(&b.0));
    rows.truncate(k);
    rows.iter().map(|row| row.1).sum::<f64>() / rows.len() as f64
}

/// Training rows, targets and queries. Whole numbers make tied distances exactly equal.
fn data(tied: bool, rows: usize, columns: usize, seed: u64) -> (Table, Vec<f64>, Table) {
    let draw = |rows, seed| {
        Law::Gaussian
            .sample(rows, columns, seed)
            .map(|value| if tied { value.round() } else { value })
    };
    (draw(rows, seed), Law::Uniform.sample(rows, 1, seed ^ 1).values, draw(150, seed ^ 2))
}

proptest! {
    #![proptest_config(strategies::config(100))]

    #[test]
    fn knn_takes_the_nearest_rows_and_the_earliest_among_ties(
        tied: bool, rows in 1..90_usize, columns in 1..40_usize, k in 1..12_usize, seed: u64,
    ) {
        let (training, targets, queries) = data(tied, rows, columns, seed);
        let expected = queries.rows().map(|query| nearest_mean(&training, &targets, query, k));
        assert_close(&predict(Knn::new(k), &training, &targets, &queries), expected, 1e-12);
    }

    #[test]
    fn kernel_regression_is_a_weighted_mean_or_the_nearest_target(
        rows in 2..40_usize, columns in 1..8_usize, width in 0.02..2.0, seed: u64,
    ) {
        let (training, targets, queries) = data(false, rows, columns, seed);
        let mut distances = naive::matrix(&training, |a, b| naive::distance(Metric::L2, a, b)).values;
        distances.retain(|&distance| distance > 0.0);
        distances.sort_by(f64::total_cmp);
        let middle = distances.len() / 2;
        let kernel = Kernel::gaussian(width * f64::midpoint(distances[middle - 1], distances[middle]));
        let expected = queries.rows().map(|query| {
            let weights = training.rows().map(|row| naive::kernel(&kernel, row, query));
            match weights.clone().sum::<f64>() {
                ..1e-10 => nearest_mean(&training, &targets, query, 1),
                total => weights.zip(&targets).map(|(weight, target)| weight * target / total).sum(),
            }
        });
        assert_close(&predict(KernelRegression::new(width), &training, &targets, &queries), expected, 1e-6);
    }

    /// At the minimum, the residuals sum to 0 and their product with each column is penalty × slope.
    #[test]
    fn ridge_solves_the_normal_equations(
        rows in 1..30_usize, columns in 1..40_usize, penalty in 0.01..10.0, seed: u64,
    ) {
        let (training, targets, _) = data(false, rows, columns, seed);
        let at = |queries: &Table| predict(Ridge::new(penalty), &training, &targets, queries);
        let residuals: Vec<f64> = targets.iter().zip(at(&training)).map(|(y, fit)| y - fit).collect();
        let units = (0..(columns + 1) * columns).map(|k| f64::from(k / columns == k % columns));
        let corners = at(&Table { values: units.collect(), columns });
        let slopes = corners[..columns].iter().map(|corner| penalty * (corner - corners[columns]));
        let product = |u: usize| training.rows().zip(&residuals).map(|(row, r)| row[u] * r).sum();
        assert_close(&(0..columns).map(product).collect::<Vec<f64>>(), slopes, 1e-9);
        prop_assert!(residuals.iter().sum::<f64>().abs() < 1e-9);
    }
}

/// With the `kd-tree` feature these shapes go through the tree.
#[test]
fn knn_gives_the_same_on_many_rows_of_few_columns() {
    for (tied, rows, columns) in
        [(false, 4000, 1), (true, 4000, 1), (false, 16_000, 3), (true, 8000, 2)]
    {
        let (training, targets, queries) = data(tied, rows, columns, 0);
        let expected = queries.rows().map(|query| nearest_mean(&training, &targets, query, 5));
        assert_close(&predict(Knn::default(), &training, &targets, &queries), expected, 1e-12);
    }
}

/// R² on new rows, for a target that depends on the first of 12 columns.
fn score(regressor: impl Regressor, target: fn(f64) -> f64) -> f64 {
    let (training, _, queries) = data(false, 200, 12, 0);
    let truth = |table: &Table| table.rows().map(|row| target(row[0])).collect::<Vec<_>>();
    let (found, truth) =
        (predict(regressor, &training, &truth(&training), &queries), truth(&queries));
    let errors: f64 = found.iter().zip(&truth).map(|(a, b)| (a - b).powi(2)).sum();
    1.0 - errors / truth.iter().map(|value| value * value).sum::<f64>()
}

#[test]
fn ridge_chooses_a_penalty_that_fits_a_line() {
    assert!(score(Ridge::default(), |value| value / 4.0) > 0.999);
}

#[cfg(feature = "forest")]
#[test]
fn the_forest_finds_the_column_that_matters() {
    let wave = |value: f64| (3.0 * value).sin();
    assert!(score(Forest::default(), wave) > 0.8 && score(Knn::default(), wave) < 0.3);
}

#[cfg(feature = "linfa")]
#[test]
fn a_linfa_model_predicts_as_our_own_does() {
    let (training, targets, queries) = data(false, 50, 4, 0);
    let theirs = xssmmd::Linfa::new(linfa_linear::LinearRegression::default());
    let ours = predict(Ridge::new(1e-12), &training, &targets, &queries);
    assert_close(&predict(theirs, &training, &targets, &queries), ours.into_iter(), 1e-9);
}
