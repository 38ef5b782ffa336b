//! The level of MMDAgg, as a property.

use mmd_agg::prelude::*;
use mmd_testkit::inputs::Method;
use mmd_testkit::{Law, Problem, Table, level, strategies};
use proptest::prelude::*;
use proptest::sample::select;

/// The default test, the minimax one, or one with other kernels and weights.
fn agg() -> impl Strategy<Value = Agg> {
    use Weights::*;
    let weights = select(vec![Uniform, Decreasing, Increasing, Centred, InverseSquare]);
    let changed = (strategies::kernels(), weights)
        .prop_map(|(kernels, weights)| Agg::default().kernels(kernels).weights(weights));
    prop_oneof![2 => Just(Agg::default()), 1 => Just(Agg::minimax()), 4 => changed]
}

proptest! {
    #![proptest_config(strategies::config(100))]

    #[test]
    fn it_is_exact_on_small_samples_with_each_engine(
        problem in strategies::problem(2..=5), test in agg(), alpha in strategies::alpha(), seed: u64,
    ) {
        let (x, y) = problem.draw(seed);
        for engine in [Engine::Exact, Engine::Counting] {
            let test = test.clone().engine(engine);
            level::by_enumeration(&x.stack(&y), problem.m, alpha, |x, y| test.run(x, y).p_value)?;
        }
    }
}

proptest! {
    #![proptest_config(strategies::config(16))]

    #[test]
    fn it_holds_on_larger_samples(
        (problem, labelings) in strategies::calibrated(6..=80),
        pairs in prop_oneof![Just(Pairs::All), strategies::pairs()],
        test in agg(),
        alpha in strategies::alpha(),
        permutations in 50..300_usize,
        seed: u64,
    ) {
        let test = test.labelings(labelings).pairs(pairs).permutations(permutations);
        level::by_simulation(&problem, alpha, 1000, seed, |x, y, seed| test.clone().seed(seed).run(x, y).p_value)?;
    }
}

#[test]
fn the_wild_bootstrap_keeps_the_level_on_sorted_files_and_flags() {
    let test = Agg::default().labelings(Labelings::SignFlips);
    test.assert_level(Problem { sorted: true, ..Problem::new(Law::Gaussian, 60, 60, 1) });
    test.assert_level(Problem::new(Law::Flags(0.02), 60, 60, 1));
    assert_eq!(test.run(&[1.0; 50], &[1.0; 50]).p_value, 1.0);
}

#[test]
fn the_other_corrections_keep_their_stated_levels() {
    let two_stage = Correction::TwoStage { b1: 300, b2: 100, b3: 30 };
    for (correction, bound) in [(two_stage, 6.0 / 101.0), (Correction::Bonferroni, 0.05)] {
        let verdict = |x: &Table, y: &Table, seed| {
            let details = Agg::default().permutations(400).seed(seed).run(x, y).details;
            f64::from(!details.decide(0.05, correction).unwrap().reject)
        };
        for law in [Law::Gaussian, Law::Flags(0.02)] {
            level::by_simulation(&Problem::new(law, 20, 30, 1), bound, 1000, 0, verdict).unwrap();
        }
    }
}
