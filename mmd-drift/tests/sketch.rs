//! The design for large samples.

mod common;

use common::{comparison, mixed};
use mmd_drift::View;
use mmd_drift::prelude::*;
use mmd_testkit::{Law, Problem, level, naive, strategies};
use proptest::prelude::*;

fn sketch() -> Auto {
    Auto::default().design(Design::Sketch)
}

proptest! {
    #![proptest_config(strategies::config(6))]

    /// From 768 rows in the smaller sample, the labelings move groups.
    #[test]
    fn the_level_holds(
        problem in prop_oneof![1 => strategies::problem(2..=200), 2 => strategies::problem(768..=1100)],
        columns in 1..5_usize,
        alpha in strategies::alpha(),
        seed: u64,
    ) {
        level::by_simulation(&Problem { columns, ..problem }, alpha, 600, seed, |x, y, seed| {
            sketch().permutations(99).seed(seed).compare(&comparison(&mixed(x), &mixed(y))).unwrap().p_value
        })?;
    }
}

#[test]
fn sorted_files_keep_the_level_under_the_default_seed() {
    let problem = Problem { sorted: true, ..Problem::new(Law::Mixture(5.0), 800, 800, 2) };
    level::by_simulation(&problem, 0.05, 1000, 0, |x, y, _| {
        sketch().permutations(99).test(x, y).unwrap().p_value
    })
    .unwrap();
}

#[test]
fn it_takes_over_above_the_stated_size_unless_the_pairs_are_asked_for() {
    let design = |test: Auto, n: usize| {
        let (x, y) = Problem::new(Law::Flags(0.5), 19_990, n, 1).draw(0);
        test.permutations(19).test(&x, &y).unwrap().details.design
    };
    assert_eq!(design(Auto::default(), 11), Design::Sketch);
    assert_eq!(design(Auto::default(), 10), Design::Complete);
    assert_eq!(design(Auto::default().pairs(Pairs::Band(5)), 11), Design::Complete);
}

#[test]
fn its_mmd2_is_that_of_plain_loops() {
    // Values of ±1 in equal numbers are their own scaled coordinates, and 64 landmarks span their 8 points.
    let corner = |k: usize| [1, 2, 4].map(|bit| if k & bit == 0 { -1.0 } else { 1.0 });
    let rows = |own: [usize; 2]| {
        Vec::from_iter((0..1000).flat_map(|k| corner(if k < 800 { k } else { own[k % 2] })))
    };
    let [x, y] = [[0, 7], [1, 6]].map(|own| mmd_testkit::Table { values: rows(own), columns: 3 });
    let outcome = sketch().resampling(mmd_core::Resampling::rows()).test(&x, &y).unwrap();
    let in_x = Vec::from_iter((0..2000).map(|i| i < 1000));
    for found in outcome.details.kernels.iter().filter(|found| found.view == View::Joint) {
        let expected = naive::mmd2(&naive::gram(&found.kernel, &x.stack(&y)), &in_x);
        // The sketch takes off the mean over 2,000 labelings of groups, where the loops leave out the diagonal.
        assert!(
            (found.mmd2 - expected).abs() < 0.03 * expected.abs() + 1e-3,
            "{:?}: {}, {expected}",
            found.kernel,
            found.mmd2
        );
    }
}

#[test]
fn each_kind_of_drift_is_found_and_told_on_any_number_of_threads() {
    type Change = fn(&mut [f64]);
    let cases: [(usize, Change, &str); 5] = [
        (30_000, |row| row[1] += 0.06, "median"),
        (200, |row| row[1] += 0.5, "median"),
        (30_000, |row| row[1] = if row[2] > 2.8 { f64::NAN } else { row[1] }, "missing 0% → 0."),
        (30_000, |row| row[1] = 0.06 * row[2] + 0.998 * row[1], "correlation of 2 and 3"),
        (30_000, |row| row[1] *= if row[1] * row[2] * row[3] > 1.5 { -1.0 } else { 1.0 }, "joint"),
    ];
    for (n, change, expected) in cases {
        let (x, mut y) = Problem::new(Law::Gaussian, 40_000, n, 4).draw(0);
        y.values.chunks_mut(4).for_each(change);
        let [x, y] =
            [x, y].map(|rows| Table::from_sample(Sample::from_vec(rows.values, 4).unwrap()));
        let comparison = comparison(&x, &y);
        let [outcome, other] = [1, 3].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| Auto::default().compare(&comparison).unwrap())
        });
        assert!(outcome.p_value <= 0.005 && outcome.null_values == other.null_values, "{expected}");
        let Explanation { features, correlation, view, .. } =
            Explanation::new(&comparison, &outcome, 0.01).unwrap();
        let told =
            correlation.or(view.map(|_| "joint".into())).unwrap_or(features[0].effect.clone());
        assert!(told.starts_with(expected), "{told}");
    }
}

#[test]
fn odd_columns_give_no_false_alarm_and_no_nan() {
    let (x, y) = Problem::new(Law::Gaussian, 900, 1000, 2).draw(0);
    let changes: [fn(f64) -> f64; 5] = [
        |_| 3.0,
        |v| v * 1e-280,
        |v| v + 1e9,
        |v| if v > 3.0 { 1e100 } else { v },
        |v| f64::from(v > 3.2),
    ];
    for change in changes {
        let outcome = sketch().test(&x.map(change), &y.map(change)).unwrap();
        assert!(
            outcome.p_value > 0.01 && outcome.null_values.iter().all(|value| value.is_finite())
        );
    }
}

#[test]
fn one_huge_row_hides_no_rare_values() {
    for law in [Law::Flags(0.0), Law::Gaussian] {
        let (mut x, mut y) = Problem::new(law, 100_000, 100_000, 1).draw(0);
        x.values[0] = 1e12;
        (0..).zip(&mut y.values[..60]).for_each(|(k, value)| *value = 8.0 + f64::from(k) / 60.0);
        for seed in 0..5 {
            let outcome = Auto::default().seed(seed).test(&x, &y).unwrap();
            assert!(
                outcome.p_value.max(outcome.details.column_p_values[0]) <= 0.005,
                "{law:?}, seed {seed}"
            );
        }
    }
}
