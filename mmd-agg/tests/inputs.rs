//! Awkward inputs and settings, and the definition as plain loops.

use mmd_agg::prelude::*;
use mmd_agg::{AggDetails, Decision, Outcome};
use mmd_testkit::inputs::Method;
use mmd_testkit::{Law, Problem, Table, naive, strategies};
use proptest::prelude::*;

mmd_testkit::awkward_inputs!(Agg::default());

fn pooled(outcome: &Outcome<AggDetails>) -> Decision {
    outcome.details.decide(0.05, Correction::Pooled).unwrap()
}

fn mmd2s(outcome: &Outcome<AggDetails>) -> Vec<f64> {
    pooled(outcome).kernels.iter().map(|row| row.mmd2).collect()
}

/// The statistic and the p-value over all labelings, with the kernels that `decision` used.
fn by_definition(decision: &Decision, x: &Table, y: &Table) -> (f64, f64) {
    let labelings = naive::labelings(x.rows().len() + y.rows().len(), x.rows().len());
    let count = labelings.len() as f64;
    let mut evidence = vec![(f64::MAX, f64::MIN); labelings.len()];
    for row in &decision.kernels {
        let gram = naive::gram(&row.kernel, &x.stack(y));
        let values: Vec<f64> =
            labelings.iter().map(|labeling| naive::mmd2(&gram, labeling)).collect();
        assert!((values[0] - row.mmd2).abs() < 1e-3 * (1.0 + values[0].abs()));
        // Over all labelings, the unbiased MMD² has mean 0.
        let deviation = (values.iter().map(|value| value * value).sum::<f64>() / count).sqrt();
        let tie = 1e-14 + 1e-5 * deviation;
        for ((level, score), value) in evidence.iter_mut().zip(&values) {
            let reaching = values.iter().filter(|&&other| other >= value - tie).count();
            *level = level.min(reaching as f64 / count / row.weight);
            *score = score.max(if deviation > 1e-14 { value / deviation } else { f64::MIN });
        }
    }
    let (level, score) = evidence[0];
    let reaching = evidence
        .iter()
        .filter(|other| other.0 < level || (other.0 == level && other.1 >= score - 1e-5));
    (-level.ln(), reaching.count() as f64 / count)
}

#[test]
fn it_follows_the_definition_with_and_without_ties() {
    let problems = [Problem::new(Law::Gaussian, 3, 4, 2), Problem::new(Law::Ties(3), 4, 4, 1)];
    for (problem, seed) in (0..60).flat_map(|seed| problems.map(|problem| (problem, seed))) {
        let (x, y) = problem.draw(seed);
        for weights in [Weights::Uniform, Weights::Decreasing] {
            let outcome = Agg::default().weights(weights).run(&x, &y);
            let (statistic, p_value) = by_definition(&pooled(&outcome), &x, &y);
            assert!((outcome.statistic - statistic).abs() < 1e-12);
            assert_eq!(outcome.p_value, p_value, "{x:?} {y:?}");
        }
    }
}

proptest! {
    #![proptest_config(strategies::config(300))]

    #[test]
    fn the_table_agrees_with_the_p_value(
        problem in strategies::problem(2..=30), shift in 0.0..1.0, alpha in strategies::alpha(), seed: u64,
    ) {
        let (x, y) = problem.draw(seed);
        let test = Agg::default().weights(Weights::Centred).permutations(59);
        let outcome = test.run(&x, &y.map(|value| value + shift));
        let decision = outcome.details.decide(alpha, Correction::Pooled).unwrap();
        prop_assert_eq!(decision.reject, outcome.p_value <= alpha);
        for row in &decision.kernels {
            prop_assert_eq!(row.rejects, row.p_value <= row.threshold);
            prop_assert!(!row.rejects || row.mmd2 > row.quantile);
        }
        let bonferroni = outcome.details.decide(alpha, Correction::Bonferroni).unwrap();
        prop_assert!(decision.reject || !bonferroni.reject);
    }
}

#[test]
fn the_quantile_leaves_the_threshold_above_it() {
    let (x, y) = Problem::new(Law::Gaussian, 40, 50, 2).draw(0);
    let test = Agg::default().kernels(Kernel::gaussian(1.0)).permutations(999);
    let row = &pooled(&test.run(&x, &y)).kernels[0];
    let single =
        mmd_core::Mmd::default().kernel(Kernel::gaussian(1.0)).permutations(999).run(&x, &y);
    let values = single.null_values.iter().chain([&single.statistic]);
    assert_eq!(values.filter(|&&value| value > row.quantile).count(), 50);
    assert_eq!((row.threshold, row.p_value), (0.05, single.p_value));
}

#[test]
fn weights_follow_the_bandwidths_within_each_family() {
    let kernels = vec![
        Kernel::gaussian(4.0),
        Kernel::laplace(1.0),
        Kernel::gaussian(1.0),
        Kernel::gaussian(2.0),
    ];
    let basel = 3.0 / std::f64::consts::PI.powi(2);
    for (weights, expected) in [
        (Weights::Uniform, [1.0 / 6.0, 0.5, 1.0 / 6.0, 1.0 / 6.0]),
        (Weights::Decreasing, [1.0 / 11.0, 0.5, 3.0 / 11.0, 1.5 / 11.0]),
        (Weights::Increasing, [3.0 / 11.0, 0.5, 1.0 / 11.0, 1.5 / 11.0]),
        (Weights::Centred, [0.125, 0.5, 0.125, 0.25]),
        (Weights::InverseSquare, [basel, basel, basel / 9.0, basel / 4.0]),
        ([1.0, 2.0, 3.0, 4.0].into(), [0.1, 0.2, 0.3, 0.4]),
    ] {
        let test = Agg::default().kernels(kernels.clone()).weights(weights);
        let rows = pooled(&test.run(&[0.0, 1.0], &[2.0, 4.0])).kernels;
        assert!(
            rows.iter().zip(expected).all(|(row, weight)| (row.weight - weight).abs() < 1e-15),
            "{rows:?}"
        );
    }
}

#[test]
fn the_minimax_grid_halves_down_to_its_limit() {
    // (2/2)·log₂(200 / ln ln 200) = 6.9
    let (x, y) = Problem::new(Law::Uniform, 100, 100, 2).draw(0);
    let rows = pooled(&Agg::minimax().run(&x, &y)).kernels;
    let bandwidths: Vec<f64> = rows.iter().filter_map(|row| row.kernel.bandwidth()).collect();
    assert_eq!(bandwidths, [1, 2, 3, 4, 5, 6, 7].map(|l| 0.5_f64.powi(l)).repeat(2));
}

#[test]
fn a_copy_has_negative_mmd2_and_swapping_keeps_it() {
    let (x, y) = Problem::new(Law::Gaussian, 5, 500, 3).draw(0);
    let mmd2 = |x, y| mmd2s(&Agg::default().run(x, y)).into_iter();
    assert!(mmd2(&y, &y).all(|mmd2| mmd2 < 0.0));
    assert!(mmd2(&x, &y).zip(mmd2(&y, &x)).all(|(one, other)| (one - other).abs() < 1e-12));
}

#[test]
fn a_gram_matrix_is_the_default_kernel_whatever_its_diagonal() {
    let (x, y) = Problem::new(Law::Gaussian, 30, 35, 2).draw(0);
    let mut gram = naive::gram(&Kernel::laplace(3.0), &x.stack(&y));
    gram.values.iter_mut().step_by(66).for_each(|value| *value += 5.0);
    let test = Agg::default().engine(Engine::Exact);
    let found = test.test_pooled(&Pooled::from_grams([&gram], 30).unwrap()).unwrap();
    let expected = test.kernels(Kernel::laplace(3.0)).run(&x, &y);
    assert!((mmd2s(&found)[0] - mmd2s(&expected)[0]).abs() < 1e-13);
    assert_eq!(found.p_value, expected.p_value);
}

#[test]
fn bandwidths_from_tiny_to_huge_keep_the_level_and_the_power() {
    let grid = Grid::MedianMultiples((-10..=10).map(|k| 2_f64.powi(5 * k)).collect());
    let test = Agg::default().kernels(Kernels::grid([Family::LAPLACE, Family::GAUSSIAN], grid));
    for (size, labelings) in [(12, Labelings::SignFlips), (40, Labelings::Permutations)] {
        let (test, problem) =
            (test.clone().labelings(labelings), Problem::new(Law::Gaussian, size, size, 3));
        test.assert_level(problem);
        let (x, y) = problem.draw(0);
        let decision = pooled(&test.run(&x, &y.map(|value| value + 10.0)));
        // The narrowest kernel is zero on every pair.
        assert!(decision.reject && decision.kernels[0].p_value == 1.0);
    }
}

#[test]
fn bad_settings_are_explained() {
    let says = |error: mmd_agg::Error, expected: &str| {
        assert!(error.to_string().contains(expected), "{error}")
    };
    let (x, y) = Problem::new(Law::Gaussian, 10, 12, 1).draw(0);
    let two = || Agg::default().kernels(vec![Kernel::gaussian(1.0), Kernel::energy()]);
    for bad in [f64::NAN, 0.0, -1.0, f64::INFINITY] {
        says(
            two().weights([1.0, bad]).refusal(&x, &y),
            &format!("a weight is {bad}, but it must be positive"),
        );
        says(two().kernels(Kernel::laplace(bad)).refusal(&x, &y), &format!("a bandwidth is {bad}"));
    }
    says(two().weights([1.0]).refusal(&x, &y), "1 weights were given for 2 kernels");
    says(two().labelings(Labelings::SignFlips).refusal(&x, &y), "equal size");

    let details = two().permutations(99).run(&x, &y).details;
    let two_stage = |b1, b2| details.decide(0.05, Correction::TwoStage { b1, b2, b3: 10 });
    assert!(two_stage(50, 49).is_ok());
    says(two_stage(50, 50).unwrap_err(), "b1 + b2 is 100, but it must be at most");
    says(two_stage(usize::MAX, 1).unwrap_err(), "b1 + b2");
    says(two_stage(50, 0).unwrap_err(), "b2 is 0");
    says(details.decide(0.001, Correction::Pooled).unwrap_err(), "at least 1/100");
}
