//! The level of the default test and of its verdicts on columns, as properties.

mod common;

use common::{comparison, mixed};
use mmd_drift::prelude::*;
use mmd_testkit::{Law, Problem, Table as Rows, level, strategies};
use proptest::prelude::*;

fn p_value(test: &Auto, x: &Rows, y: &Rows, is_mixed: bool) -> f64 {
    let outcome =
        if is_mixed { test.compare(&comparison(&mixed(x), &mixed(y))) } else { test.test(x, y) };
    outcome.unwrap().p_value
}

proptest! {
    #![proptest_config(strategies::config(60))]

    #[test]
    fn it_is_exact_on_small_samples(
        problem in strategies::problem(2..=5), columns in 1..7_usize, is_mixed: bool, alpha in strategies::alpha(), seed: u64,
    ) {
        let (x, y) = Problem { columns, ..problem }.draw(seed);
        level::by_enumeration(&x.stack(&y), problem.m, alpha, |x, y| p_value(&Auto::default(), x, y, is_mixed))?;
    }
}

proptest! {
    #![proptest_config(strategies::config(12))]

    #[test]
    fn it_holds_on_larger_samples(
        problem in strategies::problem(6..=80),
        columns in 1..10_usize,
        is_mixed in prop::bool::weighted(0.75),
        pairs in prop_oneof![Just(Pairs::All), strategies::pairs()],
        alpha in strategies::alpha(),
        permutations in 50..300_usize,
        seed: u64,
    ) {
        level::by_simulation(&Problem { columns, ..problem }, alpha, 1000, seed, |x, y, seed| {
            p_value(&Auto::default().pairs(pairs).permutations(permutations).seed(seed), x, y, is_mixed)
        })?;
    }
}

#[test]
fn unchanged_columns_are_seldom_named_beside_drifted_ones() {
    for (law, m, n) in
        [(Law::Gaussian, 80, 80), (Law::Mixture(3.0), 25, 150), (Law::Flags(0.1), 120, 30)]
    {
        let smallest_unchanged = |x: &Rows, y: &Rows, seed| {
            let mut y = y.clone();
            y.values
                .chunks_mut(12)
                .for_each(|row| row[..3].iter_mut().for_each(|value| *value = 2.0 * *value + 8.0));
            let test = Auto::default().permutations(199).seed(seed);
            let p_values = test.compare_columns(&comparison(&mixed(x), &mixed(&y))).unwrap();
            assert!(p_values[..2].iter().all(|&p| p <= 0.05), "{law:?}: {p_values:?}");
            p_values[3..].iter().copied().fold(1.0, f64::min)
        };
        let rate =
            level::by_simulation(&Problem::new(law, m, n, 12), 0.05, 4000, 0, smallest_unchanged)
                .unwrap();
        println!("{law:?}, {m} + {n} rows: an unchanged column is named in {rate} of runs");
    }
}
