//! The level of the single-kernel test, as a property, and proof that the checks can fail.

use mmd_core::prelude::*;
use mmd_core::{Mmd, MmdDetails, Outcome};
use mmd_testkit::{Law, Problem, Table, level, strategies};
use proptest::prelude::*;

proptest! {
    #![proptest_config(strategies::config(150))]

    #[test]
    fn it_is_exact_on_small_samples_with_each_engine(
        problem in strategies::problem(2..=5),
        kernel in strategies::kernel(),
        alpha in strategies::alpha(),
        seed: u64,
    ) {
        let (x, y) = problem.draw(seed);
        for engine in [Engine::Exact, Engine::Counting] {
            let test = Mmd::default().kernel(kernel.clone()).engine(engine);
            level::by_enumeration(&x.stack(&y), problem.m, alpha, |x, y| test.test(x, y).unwrap().p_value)?;
        }
    }
}

proptest! {
    #![proptest_config(strategies::config(24))]

    #[test]
    fn it_holds_on_larger_samples(
        (problem, labelings) in strategies::calibrated(6..=80),
        kernel in strategies::kernel(),
        alpha in strategies::alpha(),
        permutations in 50..300_usize,
        seed: u64,
    ) {
        let test = Mmd::default().kernel(kernel).labelings(labelings).permutations(permutations);
        level::by_simulation(&problem, alpha, 1000, seed, |x, y, seed| {
            test.clone().seed(seed).test(x, y).unwrap().p_value
        })?;
    }
}

/// The classic mistake: the observed statistic is not counted among the labelings.
fn without_the_observed_statistic(outcome: &Outcome<MmdDetails>) -> f64 {
    let reaching = outcome.null_values.iter().filter(|&&value| value >= outcome.statistic);
    reaching.count() as f64 / outcome.null_values.len() as f64
}

#[test]
fn enumeration_catches_a_test_that_leaves_out_the_observed_statistic() {
    let pooled = Law::Gaussian.sample(9, 2, 0);
    let outcome = |x: &Table, y: &Table| Mmd::default().test(x, y).unwrap();
    // 6 of the 126 divisions is the most that 5% allows, so the test is not needlessly cautious.
    assert_eq!(
        level::by_enumeration(&pooled, 4, 0.05, |x, y| outcome(x, y).p_value),
        Ok(6.0 / 126.0)
    );
    let broken = |x: &Table, y: &Table| without_the_observed_statistic(&outcome(x, y));
    assert!(level::by_enumeration(&pooled, 4, 0.05, broken).is_err());
}

#[test]
fn simulation_catches_a_test_that_leaves_out_the_observed_statistic() {
    let problem = Problem::new(Law::Gaussian, 30, 25, 2);
    let outcome =
        |x: &Table, y: &Table, seed| Mmd::default().permutations(20).seed(seed).test(x, y).unwrap();
    let rate =
        level::by_simulation(&problem, 0.05, 3000, 0, |x, y, seed| outcome(x, y, seed).p_value);
    assert!(rate.unwrap() > 0.03);
    let broken = |x: &Table, y: &Table, seed| without_the_observed_statistic(&outcome(x, y, seed));
    assert!(level::by_simulation(&problem, 0.05, 3000, 0, broken).is_err());
}
