//! Awkward inputs and settings, for the single-kernel test.

use std::ops::ControlFlow;
use std::sync::{Arc, Mutex};

use mmd_core::kernels::{Polynomial, gram_matrix};
use mmd_core::prelude::*;
use mmd_core::{Error, Estimator, Mmd, Progress, mmd2};
use mmd_testkit::inputs::Method;
use mmd_testkit::{Law, Problem, naive};

mmd_testkit::awkward_inputs!(Mmd::default());

#[test]
fn tied_values_give_the_p_value_of_full_enumeration() {
    for seed in 0..100 {
        let (x, y) = Problem::new(Law::Ties(3), 4, 4, 1).draw(seed);
        for test in Mmd::default().on_each_engine() {
            let outcome = test.run(&x, &y);
            let gram = naive::gram(&outcome.details.kernel, &x.stack(&y));
            let all: Vec<f64> =
                naive::labelings(8, 4).iter().map(|l| naive::mmd2(&gram, l)).collect();
            assert!(outcome.exhaustive);
            assert_eq!(outcome.p_value, naive::p_value(&all), "{x:?} {y:?}");
            assert_eq!(test.run(&x.map(|v| v + 1e9), &y.map(|v| v + 1e9)).p_value, outcome.p_value);
        }
    }
}

#[test]
fn three_against_four_points_give_the_value_of_a_double_loop() {
    let (x, y) = Problem::new(Law::Gaussian, 3, 4, 2).draw(0);
    let outcome = Mmd::default().run(&x, &y);
    let gram = naive::gram(&outcome.details.kernel, &x.stack(&y));
    assert!((outcome.statistic - naive::mmd2(&gram, &naive::labelings(7, 3)[0])).abs() < 1e-14);
}

#[test]
fn a_copy_has_a_negative_mmd2() {
    let x = Law::Gaussian.sample(50, 2, 0);
    assert!(Mmd::default().run(&x, &x).statistic < 0.0);
}

#[test]
fn swapping_the_samples_or_sorting_their_rows_keeps_mmd2() {
    for (m, n) in [(2, 2), (5, 500), (300, 300)] {
        let (x, y) = Problem::new(Law::Gaussian, m, n, 3).draw(0);
        for test in Mmd::default().permutations(99).on_each_engine() {
            let expected = test.run(&x, &y).statistic;
            assert!((test.run(&y, &x).statistic - expected).abs() < 1e-12);
            assert!((test.run(&x.sorted(), &y.sorted()).statistic - expected).abs() < 1e-12);
        }
    }
}

#[test]
fn the_diagonal_of_a_gram_matrix_does_not_matter() {
    let rows = Law::Gaussian.sample(70, 2, 0);
    let plain = gram_matrix(&Kernel::gaussian(1.0), &rows, &rows).unwrap();
    let mut raised = plain.values().to_vec();
    raised.iter_mut().step_by(71).for_each(|value| *value += 5.0);
    let plain = Pooled::from_grams([&plain], 30).unwrap();
    let raised = Pooled::from_grams([Sample::new(&raised, 70).unwrap()], 30).unwrap();
    let estimate = |pooled| mmd2(pooled, &Kernel::Precomputed(0), Estimator::Unbiased).unwrap();
    assert_eq!(estimate(&plain), estimate(&raised));
    for test in Mmd::default().on_each_engine() {
        let (plain, raised) =
            (test.test_pooled(&plain).unwrap(), test.test_pooled(&raised).unwrap());
        assert_eq!((plain.statistic, plain.p_value), (raised.statistic, raised.p_value));
    }
}

#[test]
fn extreme_bandwidths_keep_the_level() {
    for octaves in [-50, -20, -6, 20, 50] {
        let grid = Grid::MedianMultiples(vec![2_f64.powi(octaves)]);
        let test = Mmd::default().kernel(Kernels::grid([Family::GAUSSIAN], grid));
        for size in [12, 40] {
            test.assert_level(Problem::new(Law::Gaussian, size, size, 3));
        }
    }
}

#[test]
fn a_rare_value_among_many_rows_still_sets_the_bandwidth() {
    let zeros = vec![0.0; 3000];
    let some = [&[1e-9; 4], &zeros[..6]].concat();
    let outcome = Mmd::default().permutations(99).run(&zeros, &some);
    assert_eq!((outcome.details.kernel.bandwidth(), outcome.p_value), (Some(1e-9), 0.01));
}

#[test]
fn bad_kernels_and_labelings_are_explained() {
    let (x, y) = Problem::new(Law::Gaussian, 30, 20, 2).draw(0);
    let says = |test: Mmd, expected: &str| {
        for test in test.on_each_engine() {
            let message = test.refusal(&x, &y).to_string();
            assert!(message.contains(expected), "{message}");
        }
    };
    let with = |kernel: Kernel| Mmd::default().kernel(kernel);
    for bad in [f64::NAN, 0.0, -1.0, f64::INFINITY] {
        says(with(Kernel::gaussian(bad)), &format!("bandwidth is {bad}, but it must be positive"));
        says(with(Kernel::product(Profile::Laplace, [1.0, bad])), "per-coordinate bandwidth is");
    }
    says(
        with(Kernel::product(Profile::Energy, [1.0])),
        "1 per-coordinate bandwidths were given for 2",
    );
    says(with(Kernel::custom(|_, _| f64::NAN)), "not a number");
    says(
        Mmd::default().kernel(Family::new(Profile::custom(|t| (1.0 - t).ln()), Metric::L1)),
        "not a number",
    );
    says(
        with(Kernel::Polynomial(Polynomial { degree: 200, scale: 1e9, offset: 0.0 })),
        "overflows",
    );
    says(with(Kernel::Precomputed(0)), "cannot be computed from samples");
    says(Mmd::default().kernel(Kernels::grid([Family::GAUSSIAN], Grid::Linear(3))), "one kernel");
    says(Mmd::default().labelings(Labelings::SignFlips), "30 and 20 rows");
    says(Mmd::default().labelings(Labelings::Given(vec![vec![true; 50]])), "must put 30 of 50");
}

#[test]
fn progress_rises_to_its_total_and_can_cancel() {
    let (mut x, y) = Problem::new(Law::Gaussian, 600, 500, 2).draw(0);
    x.values[0] = 1e9;
    for kernel in [Kernel::gaussian(1.0), Kernel::energy(), Kernel::Linear] {
        for test in Mmd::default().kernel(kernel).permutations(99).on_each_engine() {
            let run = |stop_after: usize| {
                let reports = Arc::new(Mutex::new(Vec::<Progress>::new()));
                let log = Arc::clone(&reports);
                let test = test.clone().on_progress(move |progress| {
                    let mut log = log.lock().unwrap();
                    log.push(progress);
                    if log.len() < stop_after {
                        ControlFlow::Continue(())
                    } else {
                        ControlFlow::Break(())
                    }
                });
                (test.test(&x, &y).err(), reports.lock().unwrap().clone())
            };
            let (error, reports) = run(usize::MAX);
            assert!(error.is_none() && reports.len() > 2 && reports.is_sorted_by_key(|p| p.done));
            assert!(reports.last().is_some_and(|last| last.done == last.total));
            let (error, reports) = run(2);
            assert_eq!((error, reports.len()), (Some(Error::Cancelled), 2));
        }
    }
}
