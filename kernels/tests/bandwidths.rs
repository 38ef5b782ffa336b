//! Bandwidths learned from the pooled rows.

use mmd_kernels::{Family, Grid, Kernels, Metric, Pooled, coordinate_medians, median_heuristic};
use mmd_testkit::{Law, Problem, Table, naive, strategies};
use proptest::prelude::*;

proptest! {
    #![proptest_config(strategies::config(100))]

    #[test]
    fn the_median_is_central_and_ignores_labels_and_order(problem in strategies::problem(2..=200), seed: u64) {
        let (x, y) = problem.draw(seed);
        let median = median_heuristic(&Pooled::new(&x, &y).unwrap(), Metric::L1).unwrap();
        let sorted = x.stack(&y).sorted();
        let (low, high) = (sorted.select(|i| i < 2), sorted.select(|i| i >= 2));
        prop_assert_eq!(median_heuristic(&Pooled::new(&high, &low).unwrap(), Metric::L1).unwrap(), median);

        let mut distances = naive::matrix(&sorted, |a, b| naive::distance(Metric::L1, a, b)).values;
        distances.retain(|&distance| distance > 0.0);
        let limit = if pooled_is_small(&problem) { 0.5 } else { 0.55 } * distances.len() as f64;
        prop_assert!(distances.iter().filter(|&&r| r < median * (1.0 - 1e-12)).count() as f64 <= limit);
        prop_assert!(distances.iter().filter(|&&r| r > median * (1.0 + 1e-12)).count() as f64 <= limit);
    }
}

fn pooled_is_small(problem: &Problem) -> bool {
    problem.m + problem.n <= 100
}

#[test]
fn grids_follow_their_rules() {
    // The distances are 1, 2, 3, 4, 6 and 7, so the 5%, 50% and 95% quantiles are 1.25, 3.5 and 6.75.
    let pooled = Pooled::new(&[0.0, 1.0], &[3.0, 7.0]).unwrap();
    for (grid, expected) in [
        (Grid::Median, vec![3.5]),
        (Grid::MedianMultiples(vec![0.5, 4.0]), vec![1.75, 14.0]),
        (Grid::Linear(3), vec![0.625, 7.0625, 13.5]),
        (Grid::Geometric(3), vec![0.625, f64::sqrt(0.625 * 13.5), 13.5]),
        (Grid::Given(vec![9.0, 2.0]), vec![9.0, 2.0]),
    ] {
        let kernels = Kernels::grid([Family::GAUSSIAN], grid).resolve(&pooled).unwrap();
        assert_eq!(kernels.len(), expected.len());
        for (kernel, expected) in kernels.iter().zip(expected) {
            assert!((kernel.bandwidth().unwrap() - expected).abs() < 1e-12);
        }
    }
}

#[test]
fn coordinate_medians_follow_each_column() {
    let (x, y) = Problem::new(Law::Gaussian, 300, 300, 1).draw(0);
    let widen = |values: &[f64]| values.iter().map(|&v| [v, 1e5 * v, 3.0]).collect::<Vec<_>>();
    let (x, y) = (widen(&x.values), widen(&y.values));
    let medians = coordinate_medians(&Pooled::new(&x, &y).unwrap()).unwrap();
    // The difference of two standard normals has a median magnitude of 0.954.
    assert!((medians[0] - 0.954).abs() < 0.1 && (medians[1] / medians[0] - 1e5).abs() < 1e-3);
    assert_eq!(medians[2], 1.0);
}

#[test]
fn the_order_of_the_columns_does_not_move_the_median() {
    let (x, y) = Problem::new(Law::Gaussian, 200, 150, 4).draw(0);
    let reversed = |table: &Table| {
        let values = table.rows().flat_map(|row| row.iter().rev().copied()).collect();
        Table { values, columns: 4 }
    };
    let median = |x, y| median_heuristic(&Pooled::new(x, y).unwrap(), Metric::L2).unwrap();
    assert!((median(&x, &y) - median(&reversed(&x), &reversed(&y))).abs() < 1e-14);
}

#[test]
fn the_adaptive_grid_reaches_lower_with_more_rows() {
    // Evenly spaced points on a unit interval have the distance quantiles 1 − √(1 − p).
    for (rows, near) in [(100, 0.05_f64), (4000, 0.0125)] {
        let values: Vec<f64> = (0..rows).map(|i| i as f64 / rows as f64).collect();
        let pooled = Pooled::new(&values[..rows / 2], &values[rows / 2..]).unwrap();
        let kernels = Kernels::grid([Family::LAPLACE], Grid::Adaptive(3)).resolve(&pooled).unwrap();
        let [low, middle, high] = [0, 1, 2].map(|k| kernels[k].bandwidth().unwrap());
        assert!((low / ((1.0 - (1.0 - 4.0 * near).sqrt()) / 5.0) - 1.0).abs() < 0.15, "{low}");
        assert!(
            (middle * middle / (low * high) - 1.0).abs() < 1e-12 && (high - 1.553).abs() < 0.05
        );
    }
}

/// Few long rows, and rows of bytes, each have their own way to the median.
#[test]
fn the_median_of_long_rows_is_that_of_plain_loops() {
    use mmd_testkit::{Law, Problem, naive};
    let (x, y) = Problem::new(Law::Uniform, 21, 30, 300).draw(0);
    for change in [|value| value, |value: f64| (256.0 * value).floor()] {
        let (x, y) = (x.map(change), y.map(change));
        for metric in [Metric::L1, Metric::L2] {
            let all = naive::matrix(&x.stack(&y), |a, b| naive::distance(metric, a, b)).values;
            let mut positive = Vec::from_iter(all.into_iter().filter(|&distance| distance > 0.0));
            positive.sort_by(f64::total_cmp);
            let found =
                mmd_kernels::median_heuristic(&Pooled::new(&x, &y).unwrap(), metric).unwrap();
            assert!((found / positive[positive.len() / 2] - 1.0).abs() < 1e-13);
        }
    }
}
