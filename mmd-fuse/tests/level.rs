//! The level of MMD-FUSE, as a property.

use mmd_fuse::prelude::*;
use mmd_testkit::{level, strategies};
use proptest::prelude::*;

/// The default test, or one with other kernels and perhaps another temperature.
fn fuse() -> impl Strategy<Value = Fuse> {
    let changed =
        (strategies::kernels(), prop::option::of(-2.0..6.0)).prop_map(|(kernels, digits)| {
            let test = Fuse::default().kernels(kernels);
            digits.into_iter().fold(test, |test, digits| test.temperature(10_f64.powf(digits)))
        });
    prop_oneof![1 => Just(Fuse::default()), 2 => changed]
}

proptest! {
    #![proptest_config(strategies::config(100))]

    #[test]
    fn it_is_exact_on_small_samples_with_each_engine(
        problem in strategies::problem(2..=5), test in fuse(), alpha in strategies::alpha(), seed: u64,
    ) {
        let (x, y) = problem.draw(seed);
        for engine in [Engine::Exact, Engine::Counting] {
            let test = test.clone().engine(engine);
            level::by_enumeration(&x.stack(&y), problem.m, alpha, |x, y| test.test(x, y).unwrap().p_value)?;
        }
    }
}

proptest! {
    #![proptest_config(strategies::config(16))]

    #[test]
    fn it_holds_on_larger_samples(
        problem in strategies::problem(6..=80),
        pairs in prop_oneof![Just(Pairs::All), strategies::pairs()],
        test in fuse(),
        alpha in strategies::alpha(),
        permutations in prop_oneof![3 => 50..300_usize, 1 => Just(1023)],
        seed: u64,
    ) {
        level::by_simulation(&problem, alpha, 1000, seed, |x, y, seed| {
            test.clone().pairs(pairs).permutations(permutations).seed(seed).test(x, y).unwrap().p_value
        })?;
    }
}
