//! The estimators against plain loops.

use mmd_core::prelude::*;
use mmd_core::{Error, Estimator, Mmd, mmd2};
use mmd_testkit::{Law, Problem, naive, strategies};
use proptest::prelude::*;

proptest! {
    #![proptest_config(strategies::config(100))]

    #[test]
    fn each_matches_its_formula(
        problem in strategies::problem(2..=200), kernel in strategies::kernel(), seed: u64,
    ) {
        let (x, y) = problem.draw(seed);
        let (m, pooled) = (problem.m, Pooled::new(&x, &y).unwrap());
        let kernel = &kernel.resolve(&pooled).unwrap()[0];
        let gram = naive::gram(kernel, &x.stack(&y));
        let size = naive::mean(&gram.map(f64::abs), |_, _| true);
        let close = |estimator, expected: f64| {
            (mmd2(&pooled, kernel, estimator).unwrap() - expected).abs() <= 1e-11 * size
        };

        let in_x: Vec<bool> = (0..pooled.rows()).map(|i| i < m).collect();
        prop_assert!(close(Estimator::Unbiased, naive::mmd2(&gram, &in_x)));

        let block = |rows: bool, columns: bool, keep: &dyn Fn(usize, usize) -> bool| {
            naive::mean(&gram, |i, j| in_x[i] == rows && in_x[j] == columns && keep(i, j))
        };
        let estimate = |keep| block(true, true, keep) + block(false, false, keep) - 2.0 * block(true, false, keep);
        prop_assert!(close(Estimator::Biased, estimate(&|_, _| true)));
        let unpaired = |i, j| i % m != j % m;
        if m == problem.n {
            prop_assert!(close(Estimator::Paired, estimate(&unpaired)));
        } else {
            prop_assert_eq!(mmd2(&pooled, kernel, Estimator::Paired), Err(Error::Unpaired { m, n: problem.n }));
        }
    }
}

#[test]
fn sign_flips_give_the_paired_estimate_of_some_pairing_under_every_pattern() {
    let (x, y) = ([0.0, 1.0, 3.5], [0.2, 2.0, 7.0]);
    let kernel = Kernel::laplace(2.0);
    let test = Mmd::default().kernel(kernel.clone()).labelings(Labelings::SignFlips);
    let outcome = test.test(&x, &y).unwrap();
    let found: Vec<f64> = [outcome.statistic].into_iter().chain(outcome.null_values).collect();
    assert_eq!(found.len(), 8);

    let explains = |order: [usize; 3]| {
        found.iter().enumerate().all(|(pattern, found)| {
            let pick = |i: usize, swap| if pattern >> i & 1 == swap { x[i] } else { y[order[i]] };
            let (x, y) = ([0, 1, 2].map(|i| pick(i, 0)), [0, 1, 2].map(|i| pick(i, 1)));
            let paired = mmd2(&Pooled::new(&x, &y).unwrap(), &kernel, Estimator::Paired).unwrap();
            (paired - found).abs() < 1e-14
        })
    };
    assert!(
        [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]]
            .into_iter()
            .any(explains)
    );
}

#[test]
fn very_wide_kernels_and_large_offsets_keep_their_precision() {
    let (x, y) = Problem::new(Law::Gaussian, 30, 25, 2).draw(0);
    let estimate = |kernel, offset: f64| {
        let (x, y) = (x.map(|value| value + offset), y.map(|value| value + 1.0 + offset));
        mmd2(&Pooled::new(&x, &y).unwrap(), &kernel, Estimator::Unbiased).unwrap()
    };
    // As h grows, h² times the Gaussian's MMD² tends to the linear kernel's.
    let linear = estimate(Kernel::Linear, 0.0);
    assert!((estimate(Kernel::gaussian(1e15), 0.0) * 1e30 / linear - 1.0).abs() < 1e-12);
    assert!((estimate(Kernel::Linear, 1e9) / linear - 1.0).abs() < 1e-6);
}
