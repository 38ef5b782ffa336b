//! The exact engine against plain loops, and the counting engine against the exact one.

use mmd_core::extension::Tuning;
use mmd_core::kernels::engine::Instructions;
use mmd_core::kernels::{Polynomial, Smoothness, coordinate_medians};
use mmd_core::prelude::*;
use mmd_core::{KernelNull, Mmd, NullTable};
use mmd_testkit::{Law, Problem, Table, naive, strategies};
use proptest::prelude::*;

fn table(pooled: &Pooled, kernels: &[Kernel], mut settings: Mmd) -> Vec<KernelNull> {
    NullTable::new(pooled, kernels, settings.settings_mut()).unwrap().kernels
}

fn on(engine: Engine, instructions: Instructions) -> Mmd {
    Mmd::default().engine(engine).tuning(Tuning { instructions, ..Tuning::default() })
}

fn root_mean_square(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    (values.map(|value| value * value).sum::<f64>() / count).sqrt()
}

/// The root-mean-square error of the null values, beyond rounding, over their standard deviation.
fn error(counted: &KernelNull, exact: &KernelNull) -> f64 {
    let errors = counted.mmd2.iter().zip(&exact.mmd2).map(|(counted, exact)| counted - exact);
    let error = root_mean_square(errors) - exact.rounding;
    if error <= 0.0 { 0.0 } else { error / root_mean_square(exact.mmd2.iter().copied()) }
}

/// The largest error over the kernels and the SIMD paths, and the share of kernels that were binned.
fn compare(pooled: &Pooled, kernels: &Kernels, settings: impl Fn(Mmd) -> Mmd) -> (f64, f64) {
    let kernels = kernels.resolve(pooled).unwrap();
    let exact = table(pooled, &kernels, settings(Mmd::default().engine(Engine::Exact)));
    let (mut worst, mut binned) = (0.0_f64, 1.0_f64);
    for instructions in Instructions::available() {
        let counted = table(pooled, &kernels, settings(on(Engine::Counting, instructions)));
        for (counted, exact) in counted.iter().zip(&exact) {
            worst = worst.max(error(counted, exact));
            assert!((counted.mean_square - exact.mean_square).abs() <= 0.02 * exact.mean_square);
        }
        let count = counted.iter().filter(|null| null.binning_error.is_some()).count();
        binned = binned.min(count as f64 / kernels.len() as f64);
    }
    (worst, binned)
}

fn fuse_kernels() -> Kernels {
    Kernels::grid([Family::LAPLACE, Family::GAUSSIAN], Grid::Linear(10))
}

/// Each puts in X the m rows with the lowest random keys.
fn random_labelings(m: usize, n: usize, count: usize) -> Vec<Vec<bool>> {
    let shuffled = |seed| Law::Uniform.sample(m + n, 1, seed as u64);
    let lowest =
        |keys: Table| keys.values.iter().map(|&key| key < keys.sorted().values[m]).collect();
    (0..count).map(shuffled).map(lowest).collect()
}

proptest! {
    #![proptest_config(strategies::config(150))]

    #[test]
    fn the_exact_engine_matches_plain_loops(
        problem in strategies::problem(2..=40), kernels in strategies::kernels(), seed: u64,
    ) {
        let (x, y) = problem.draw(seed);
        let pooled = Pooled::new(&x, &y).unwrap();
        let kernels = kernels.resolve(&pooled).unwrap();
        let labelings = random_labelings(problem.m, problem.n, 3);
        for instructions in Instructions::available() {
            let settings = on(Engine::Exact, instructions).labelings(Labelings::Given(labelings.clone()));
            for (kernel, null) in kernels.iter().zip(table(&pooled, &kernels, settings)) {
                let gram = naive::gram(kernel, &x.stack(&y));
                let mean_square = naive::mean(&gram.map(|value| value * value), |i, j| i != j);
                for (labeling, found) in labelings.iter().zip(&null.mmd2[1..]) {
                    let error = (found - naive::mmd2(&gram, labeling)).abs();
                    prop_assert!(error <= 1e-11 * mean_square.sqrt() + 1e-130, "{kernel:?}: {error}");
                }
                // The linear kernel is taken about the centre of the rows.
                if !matches!(kernel, Kernel::Linear) {
                    prop_assert!((null.mean_square - mean_square).abs() <= 1e-11 * mean_square + 1e-260);
                }
            }
        }
    }

    #[test]
    fn counting_errs_by_at_most_two_percent_on_any_data(
        problem in strategies::problem(20..=170), kernels in strategies::kernels(), seed: u64,
    ) {
        let (x, y) = problem.draw(seed);
        let (error, _) = compare(&Pooled::new(&x, &y).unwrap(), &kernels, |test| test.seed(seed));
        prop_assert!(error <= 0.02, "{error}");
    }
}

proptest! {
    #![proptest_config(strategies::config(40))]

    #[test]
    fn counting_errs_by_at_most_one_percent_on_ordinary_data_and_needs_no_help(
        problem in strategies::problem(40..=150),
        law in prop::sample::select(vec![
            Law::Gaussian, Law::Uniform, Law::Ties(4), Law::Flags(0.2), Law::Mixture(20.0),
        ]),
        seed: u64,
    ) {
        let (x, y) = Problem { law, ..problem }.draw(seed);
        let (error, binned) = compare(&Pooled::new(&x, &y).unwrap(), &fuse_kernels(), |test| test.seed(seed));
        prop_assert!(error <= 0.01 && binned == 1.0, "error {error}, binned {binned}");
    }
}

#[test]
fn counting_agrees_across_tiles_batches_and_deep_counts() {
    // 700 tied rows put more than 2¹⁶ pairs in a bin, and 4,200 labelings need two batches.
    let kernels = Kernels::grid([Family::LAPLACE], Grid::Linear(2));
    for problem in [Problem::new(Law::Ties(2), 350, 350, 2), Problem::new(Law::Cauchy, 129, 520, 2)]
    {
        let (x, y) = problem.draw(0);
        let (error, binned) =
            compare(&Pooled::new(&x, &y).unwrap(), &kernels, |t| t.permutations(4200));
        assert!(error <= 0.01 && binned == 1.0, "{problem:?}: error {error}, binned {binned}");
    }
}

#[test]
fn counting_agrees_on_long_rows_and_images() {
    let (x, y) = Problem::new(Law::Uniform, 45, 38, 1000).draw(0);
    let image = |table: &Table| table.map(|value| (value * value * 256.0).floor());
    for (x, y) in [(image(&x), image(&y)), (x, y)] {
        let (error, binned) = compare(&Pooled::new(&x, &y).unwrap(), &fuse_kernels(), |test| test);
        assert!(error <= 0.01 && binned == 1.0, "error {error}, binned {binned}");
    }
}

#[test]
fn counting_agrees_under_sign_flips() {
    let (x, y) = Problem::new(Law::Gaussian, 75, 75, 3).draw(0);
    let kernels = fuse_kernels().and(Kernel::Linear);
    let (error, binned) =
        compare(&Pooled::new(&x, &y).unwrap(), &kernels, |t| t.labelings(Labelings::SignFlips));
    assert!(error <= 0.01 && binned == 1.0, "error {error}, binned {binned}");
}

#[test]
fn counting_agrees_on_kernels_that_are_not_plain_radial() {
    let (x, y) = Problem::new(Law::Gaussian, 90, 61, 3).draw(0);
    let pooled = Pooled::new(&x, &y).unwrap();
    let scales = coordinate_medians(&pooled).unwrap();
    let kernels = vec![
        Kernel::product(Profile::Matern(Smoothness::ThreeHalves), scales.clone()),
        Kernel::product(Profile::Gaussian, scales),
        Kernel::Polynomial(Polynomial { degree: 2, scale: 1.0, offset: 1.0 }),
        Kernel::custom(|a, b| (a[0] - b[0]).cos()),
    ];
    let (error, binned) = compare(&pooled, &kernels.into(), |test| test);
    assert!(error <= 0.01 && binned == 1.0, "error {error}, binned {binned}");
}

#[test]
fn near_pairs_survive_clumps_that_are_far_apart() {
    // In single precision these rows would be rounded to multiples of 64.
    let (x, y) = Problem::new(Law::Mixture(1e9), 100, 100, 2).draw(0);
    let (error, binned) =
        compare(&Pooled::new(&x, &y).unwrap(), &Kernel::gaussian(1.0).into(), |t| t);
    assert!(error <= 0.01 && binned == 1.0, "error {error}, binned {binned}");
}

#[test]
fn a_kernel_that_bins_cannot_serve_goes_to_the_exact_engine_alone() {
    let (mut x, y) = Problem::new(Law::Gaussian, 100, 100, 2).draw(0);
    x.values[0] = 1e9;
    let kernels = vec![Kernel::gaussian(1.0), Kernel::energy()];
    let (error, binned) = compare(&Pooled::new(&x, &y).unwrap(), &kernels.into(), |test| test);
    assert!(error <= 0.01 && binned == 0.5, "error {error}, binned {binned}");
}

#[test]
fn precomputed_matrices_give_the_values_of_the_samples() {
    let (x, y) = Problem::new(Law::Gaussian, 50, 43, 4).draw(0);
    let (rows, samples) = (x.stack(&y), Pooled::new(&x, &y).unwrap());
    let kernels = [Kernel::laplace(3.0), Kernel::gaussian(2.0)];
    let expected = table(&samples, &kernels, Mmd::default().engine(Engine::Exact));

    let [l1, l2] =
        [Metric::L1, Metric::L2].map(|m| naive::matrix(&rows, |a, b| naive::distance(m, a, b)));
    let grams = kernels.each_ref().map(|kernel| naive::gram(kernel, &rows));
    let inputs = [
        (Pooled::from_l1_and_l2(&l1, &l2, 50), &kernels[..]),
        (Pooled::from_distances(&l1, 50), &kernels[..1]),
        (Pooled::from_grams(&grams, 50), &[Kernel::Precomputed(0), Kernel::Precomputed(1)]),
    ];
    for (pooled, kernels) in inputs {
        for (engine, allowed) in [(Engine::Exact, 1e-9), (Engine::Counting, 0.01)] {
            let found = table(pooled.as_ref().unwrap(), kernels, Mmd::default().engine(engine));
            for (found, expected) in found.iter().zip(&expected) {
                assert!(error(found, expected) <= allowed);
                assert!((found.mean_square / expected.mean_square - 1.0).abs() <= allowed);
                assert_eq!(found.binning_error.is_some(), engine == Engine::Counting);
            }
        }
    }
}
