//! Incomplete designs: their definition, level, power and cost.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use mmd_core::extension::Tuning;
use mmd_core::prelude::*;
use mmd_core::{Estimator, Mmd, mmd2};
use mmd_testkit::inputs::Method;
use mmd_testkit::{Law, Problem, Table, level, naive, strategies};
use proptest::prelude::*;

fn all_values(test: &Mmd, pooled: &Pooled) -> Vec<f64> {
    let outcome = test.test_pooled(pooled).unwrap();
    [&[outcome.statistic][..], &outcome.null_values].concat()
}

/// The root-mean-square difference, as a share of the root mean square of `expected`.
fn error(found: &[f64], expected: &[f64]) -> f64 {
    let squares: f64 = found.iter().zip(expected).map(|(a, b)| (a - b).powi(2)).sum();
    (squares / expected.iter().map(|value| value * value).sum::<f64>()).sqrt()
}

/// The pairs that a test uses. A kernel that is 1 on one pair and 0 elsewhere has a statistic of 0
/// unless that pair is among them.
fn design(test: &Mmd, x: &Table, y: &Table) -> Vec<(usize, usize)> {
    let rows = x.stack(y).values;
    let uses = |&(i, j): &(usize, usize)| {
        let (a, b) = (rows[i], rows[j]);
        let indicator =
            Kernel::custom(move |s, t| f64::from([s[0], t[0]] == [a, b] || [t[0], s[0]] == [a, b]));
        test.clone().kernel(indicator).run(x, y).null_values.iter().any(|&value| value != 0.0)
    };
    (0..rows.len()).flat_map(|j| (0..j).map(move |i| (i, j))).filter(uses).collect()
}

#[test]
fn the_statistic_is_the_centred_sum_over_the_design() {
    let (x, y) = Problem::new(Law::Gaussian, 6, 11, 1).draw(0);
    let kernel = Kernel::gaussian(1.0);
    let gram = naive::gram(&kernel, &x.stack(&y));
    // A band has 16 + 15 + 14 pairs, and the blocks have 5, 6 and 6 rows.
    for (pairs, count) in [(Pairs::Band(3), 45), (Pairs::Blocks(5), 40)] {
        let test = Mmd::default().pairs(pairs).permutations(50).seed(4);
        let design = design(&test, &x, &y);
        assert_eq!(design.len(), count);
        let value = |&(i, j): &(usize, usize)| gram.values[17 * i + j];
        let mean = design.iter().map(value).sum::<f64>() / count as f64;
        let mut kept = gram.map(|_| 0.0);
        for pair @ &(i, j) in &design {
            let centred = (value(pair) - mean) * 136.0 / count as f64;
            (kept.values[17 * i + j], kept.values[17 * j + i]) = (centred, centred);
        }
        let expected = naive::mmd2(&kept, &(0..17).map(|i| i < 6).collect::<Vec<_>>());
        assert!((test.kernel(kernel.clone()).run(&x, &y).statistic - expected).abs() < 1e-13);
    }
}

#[test]
fn under_sign_flips_the_statistic_is_the_mean_of_the_paired_terms() {
    // With every row of Y the same, the term for two pairs does not depend on the pairing.
    let (x, y) = (Law::Gaussian.sample(9, 1, 0), Table { values: vec![0.25; 9], columns: 1 });
    let test = Mmd::default().pairs(Pairs::Band(2)).labelings(Labelings::SignFlips);
    let design = design(&test, &x, &y);
    let within_x: Vec<_> = design.iter().filter(|&&(_, j)| j < 9).collect();
    assert_eq!(within_x.len(), 8 + 7);
    let k = |a: f64, b: f64| naive::kernel(&Kernel::laplace(1.0), &[a], &[b]);
    let term = |&&(i, j): &&(usize, usize)| {
        k(x.values[i], x.values[j]) + 1.0 - k(x.values[i], 0.25) - k(x.values[j], 0.25)
    };
    let expected = within_x.iter().map(term).sum::<f64>() / 15.0;
    assert!((test.kernel(Kernel::laplace(1.0)).run(&x, &y).statistic - expected).abs() < 1e-13);
}

proptest! {
    #![proptest_config(strategies::config(100))]

    #[test]
    fn the_level_is_exact_on_small_samples_with_each_engine(
        problem in strategies::problem(2..=5),
        law in prop::sample::select(vec![Law::Gaussian, Law::Cauchy, Law::Outliers]),
        pairs in strategies::pairs(),
        kernel in strategies::kernel(),
        seed: u64,
    ) {
        // Identical rows are put in order by the seed, so with ties the level holds over seeds.
        let (x, y) = Problem { law, ..problem }.draw(seed);
        for test in Mmd::default().kernel(kernel).pairs(pairs).seed(seed).on_each_engine() {
            level::by_enumeration(&x.stack(&y), problem.m, 0.1, |x, y| test.run(x, y).p_value)?;
        }
    }

    #[test]
    fn counting_agrees_with_the_exact_engine_on_any_tiles(
        (problem, labelings) in strategies::calibrated(30..=400),
        pairs in prop_oneof![strategies::pairs(), (30..300_usize).prop_map(Pairs::Band), (30..300_usize).prop_map(Pairs::Blocks)],
        kernel in strategies::kernel(),
        permutations in prop::sample::select(vec![300, 1100]),
        tile in 16..512_usize,
        seed: u64,
    ) {
        let (x, y) = problem.draw(seed);
        let pooled = Pooled::new(&x, &y).unwrap();
        let kernel = kernel.resolve(&pooled).unwrap();
        let mut test = Mmd::default().kernel(kernel.clone()).pairs(pairs).labelings(labelings).permutations(permutations);
        let counted = all_values(&test, &pooled);
        prop_assert_eq!(&counted, &all_values(&test.clone().tuning(Tuning { tile, ..Tuning::default() }), &pooled));
        test = test.engine(Engine::Exact);
        let exact = mmd_core::NullTable::new(&pooled, &kernel, test.settings_mut()).unwrap().kernels.remove(0);
        if exact.moments().1 > 1e3 * exact.rounding {
            prop_assert!(error(&counted, &exact.mmd2) <= 0.02, "{}", error(&counted, &exact.mmd2));
        }
    }
}

proptest! {
    #![proptest_config(strategies::config(24))]

    #[test]
    fn the_level_holds_on_larger_samples(
        (problem, labelings) in strategies::calibrated(6..=80),
        pairs in strategies::pairs(),
        kernel in strategies::kernel(),
        alpha in strategies::alpha(),
        seed: u64,
    ) {
        let test = Mmd::default().kernel(kernel).labelings(labelings).pairs(pairs).permutations(99);
        level::by_simulation(&problem, alpha, 1000, seed, |x, y, seed| test.clone().seed(seed).run(x, y).p_value)?;
    }
}

#[test]
fn a_constant_added_to_the_kernel_changes_nothing() {
    let (x, y) = Problem::new(Law::Gaussian, 70, 120, 2).draw(0);
    let pooled = Pooled::new(&x, &y).unwrap();
    let radial = |c: f64| {
        Family::new(Profile::custom(move |t| (-t).exp() + c), Metric::L1).with_bandwidth(2.0)
    };
    let custom =
        |c: f64| Kernel::custom(move |a, b| naive::kernel(&Kernel::laplace(2.0), a, b) + c);
    for pairs in [Pairs::Band(7), Pairs::Blocks(12)] {
        for (engine, allowed) in [(Engine::Exact, 1e-9), (Engine::Counting, 0.01)] {
            let values = |kernel, engine| {
                all_values(&Mmd::default().pairs(pairs).kernel(kernel).engine(engine), &pooled)
            };
            let expected = values(Kernel::laplace(2.0), Engine::Exact);
            for kernel in [radial(100.0), radial(-3.0), custom(100.0)] {
                assert!(error(&values(kernel, engine), &expected) < allowed);
            }
        }
    }
}

#[test]
fn it_estimates_the_complete_mmd2_also_from_a_matrix() {
    let (x, y) = Problem::new(Law::Gaussian, 200, 300, 2).draw(0);
    let (y, kernel) = (y.map(|value| value + 1.0), Kernel::gaussian(1.5));
    let (rows, gram) = (Pooled::new(&x, &y).unwrap(), naive::gram(&kernel, &x.stack(&y)));
    let complete = mmd2(&rows, &kernel, Estimator::Unbiased).unwrap();
    let matrix = Pooled::from_grams([&gram], 200).unwrap();
    for (pooled, test) in [(rows, Mmd::default().kernel(kernel)), (matrix, Mmd::default())] {
        let statistic = |seed| {
            all_values(&test.clone().pairs(Pairs::Band(20)).permutations(9).seed(seed), &pooled)[0]
        };
        // One estimate has a standard deviation of about 0.015.
        assert!(((0..50).map(statistic).sum::<f64>() / 50.0 - complete).abs() < 0.01);
    }
}

#[test]
fn the_work_is_linear_in_the_rows() {
    for pairs in [Pairs::Band(10), Pairs::Blocks(20)] {
        let work = |rows: usize| {
            let (calls, last) = (Arc::new(AtomicU64::new(0)), Arc::new(Mutex::new(None)));
            let (counter, reports) = (calls.clone(), last.clone());
            let kernel = Kernel::custom(move |a, b| {
                counter.fetch_add(1, Ordering::Relaxed);
                -(a[0] - b[0]).abs()
            });
            let (x, y) = Problem::new(Law::Uniform, rows, 2 * rows, 1).draw(0);
            let test = Mmd::default().kernel(kernel).pairs(pairs).permutations(99).on_progress(
                move |progress| {
                    *reports.lock().unwrap() = Some(progress);
                    std::ops::ControlFlow::Continue(())
                },
            );
            test.run(&x, &y);
            assert!(last.lock().unwrap().is_some_and(|last| last.done == last.total));
            calls.load(Ordering::Relaxed)
        };
        assert!(work(20_000) <= 11 * work(2000));
    }
}

#[test]
fn empty_designs_are_refused_and_wide_ones_are_complete() {
    let (x, y) = Problem::new(Law::Gaussian, 30, 20, 1).draw(0);
    let test = |pairs| Mmd::default().pairs(pairs);
    assert!(test(Pairs::Band(0)).refusal(&x, &y).to_string().contains("band is 0"));
    assert!(test(Pairs::Blocks(1)).refusal(&x, &y).to_string().contains("at least 2"));
    for pairs in [Pairs::Band(49), Pairs::Band(usize::MAX), Pairs::Blocks(usize::MAX)] {
        assert_eq!(test(pairs).bits(&x, &y), Mmd::default().bits(&x, &y));
    }
}

#[test]
fn one_seed_keeps_the_level_on_all_sorted_files() {
    let problem = Problem { sorted: true, ..Problem::new(Law::Gaussian, 100, 100, 1) };
    for labelings in [Labelings::SignFlips, Labelings::Permutations] {
        for seed in 0..20 {
            let test = Mmd::default().labelings(labelings.clone()).pairs(Pairs::Blocks(5));
            let test = test.permutations(299).seed(seed);
            level::by_simulation(&problem, 0.05, 200, seed, |x, y, _| test.run(x, y).p_value)
                .unwrap();
        }
    }
}
