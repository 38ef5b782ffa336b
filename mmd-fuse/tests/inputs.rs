//! Awkward inputs and settings, and the definition as plain loops.

use mmd_fuse::prelude::*;
use mmd_fuse::{FuseDetails, Outcome};
use mmd_testkit::inputs::Method;
use mmd_testkit::{Law, Problem, Table, naive};

mmd_testkit::awkward_inputs!(Fuse::default());

/// The statistic under every labeling, from the definition, with the kernels that `outcome` used.
fn by_definition(outcome: &Outcome<FuseDetails>, x: &Table, y: &Table) -> Vec<f64> {
    let (rows, eta) = (x.stack(y), outcome.details.temperature);
    let grams = outcome
        .details
        .kernels
        .iter()
        .map(|score| (score.weight, naive::gram(&score.kernel, &rows)));
    let grams: Vec<_> = grams.collect();
    let fused = |labeling: &Vec<bool>| {
        let term = |(weight, gram): &(f64, Table)| {
            let normaliser = naive::mean(&gram.map(|k| k * k), |i, j| i != j).sqrt();
            weight * (eta * naive::mmd2(gram, labeling) / normaliser).exp()
        };
        grams.iter().map(term).sum::<f64>().ln() / eta
    };
    naive::labelings(rows.rows().len(), x.rows().len()).iter().map(fused).collect()
}

#[test]
fn the_defaults_are_those_of_the_definition() {
    let (x, y) = Problem::new(Law::Gaussian, 3, 4, 2).draw(0);
    let outcome = Fuse::default().run(&x, &y);
    assert_eq!((outcome.details.temperature, outcome.details.kernels.len()), (7.0, 20));
    let families = [(Metric::L1, "Laplace on L1"), (Metric::L2, "Gaussian on L2")];
    for (scores, (metric, name)) in outcome.details.kernels.chunks(10).zip(families) {
        let mut sorted = naive::matrix(&x.stack(&y), |a, b| naive::distance(metric, a, b)).values;
        sorted.sort_by(f64::total_cmp);
        sorted.dedup();
        // After the zero come 21 distances, so the 5% and 95% quantiles are the 2nd and the 20th.
        let (low, high) = (sorted[2] / 2.0, sorted[20] * 2.0);
        for (k, score) in scores.iter().enumerate() {
            assert_eq!((score.kernel.to_string().as_str(), score.weight), (name, 0.05));
            let expected = low + (high - low) * k as f64 / 9.0;
            assert!((score.kernel.bandwidth().unwrap() - expected).abs() < 1e-12);
        }
    }
    assert!((outcome.statistic - by_definition(&outcome, &x, &y)[0]).abs() < 1e-13);
    assert_eq!(Fuse::default().run(&Law::Gaussian.sample(30, 2, 1), &y).null_values.len(), 2000);
}

#[test]
fn weights_temperature_and_shares_follow_the_definition() {
    let (x, y) = Problem::new(Law::Gaussian, 5, 4, 2).draw(0);
    let kernels = vec![Kernel::gaussian(0.5), Kernel::laplace(2.0), Kernel::energy()];
    let test = Fuse::default().kernels(kernels).weights([1.0, 2.0, 5.0]);
    let outcome = test.clone().temperature(30.0).run(&x, &y);
    let expected = by_definition(&outcome, &x, &y);
    assert!((outcome.statistic - expected[0]).abs() < 1e-13);
    assert_eq!(outcome.p_value, naive::p_value(&expected));
    for (score, weight) in outcome.details.kernels.iter().zip([0.125, 0.25, 0.625]) {
        let share = weight * (30.0 * (score.normalised - outcome.statistic)).exp();
        assert!((score.weight - weight).abs() < 1e-15 && (score.share - share).abs() < 1e-12);
        let gram = naive::gram(&score.kernel, &x.stack(&y));
        assert!((score.mmd2 - naive::mmd2(&gram, &naive::labelings(9, 5)[0])).abs() < 1e-13);
    }

    let scores = outcome.details.kernels.iter();
    let mean: f64 = scores.clone().map(|score| score.weight * score.normalised).sum();
    let largest = scores.map(|score| score.normalised).fold(f64::MIN, f64::max);
    assert!((test.clone().temperature(1e-20).run(&x, &y).statistic - mean).abs() < 1e-13);
    assert!((test.temperature(1e300).run(&x, &y).statistic - largest).abs() < 1e-13);
}

#[test]
fn tied_values_give_the_p_value_of_full_enumeration() {
    for seed in 0..100 {
        let (x, y) = Problem::new(Law::Ties(3), 4, 4, 1).draw(seed);
        for test in Fuse::default().on_each_engine() {
            let outcome = test.run(&x, &y);
            assert_eq!(
                outcome.p_value,
                naive::p_value(&by_definition(&outcome, &x, &y)),
                "{x:?} {y:?}"
            );
        }
    }
}

#[test]
fn a_copy_has_negative_mmd2_and_swapping_keeps_it() {
    let (x, y) = Problem::new(Law::Gaussian, 5, 500, 3).draw(0);
    let mmd2 = |x, y| Fuse::default().run(x, y).details.kernels.into_iter().map(|score| score.mmd2);
    assert!(mmd2(&y, &y).all(|mmd2| mmd2 < 0.0));
    assert!(mmd2(&x, &y).zip(mmd2(&y, &x)).all(|(one, other)| (one - other).abs() < 1e-12));
}

#[test]
fn gram_matrices_are_the_default_kernels_whatever_their_diagonals() {
    let (x, y) = Problem::new(Law::Gaussian, 30, 35, 2).draw(0);
    let kernels = vec![Kernel::gaussian(1.0), Kernel::laplace(3.0)];
    let mut grams: Vec<Table> =
        kernels.iter().map(|kernel| naive::gram(kernel, &x.stack(&y))).collect();
    grams[0].values.iter_mut().step_by(66).for_each(|value| *value += 5.0);
    let test = Fuse::default().engine(Engine::Exact);
    let found = test.test_pooled(&Pooled::from_grams(&grams, 30).unwrap()).unwrap();
    let expected = test.kernels(kernels).run(&x, &y);
    assert!((found.statistic - expected.statistic).abs() < 1e-13);
    assert_eq!(found.p_value, expected.p_value);
}

#[test]
fn bandwidths_from_tiny_to_huge_keep_the_level_and_the_power() {
    let grid = Grid::MedianMultiples((-10..=10).map(|k| 2_f64.powi(5 * k)).collect());
    let test = Fuse::default().kernels(Kernels::grid([Family::LAPLACE, Family::GAUSSIAN], grid));
    for size in [12, 40] {
        let problem = Problem::new(Law::Gaussian, size, size, 3);
        test.assert_level(problem);
        let (x, y) = problem.draw(0);
        let outcome = test.run(&x, &y.map(|value| value + 10.0));
        assert!(outcome.p_value <= 0.05);
        // The narrowest kernel is zero on every pair.
        assert_eq!(outcome.details.kernels[0].normalised, 0.0);
    }
}

#[test]
fn bad_settings_are_explained() {
    let says = |test: Fuse, expected: &str| {
        let message = test.refusal(&[0.0, 1.0], &[2.0, 4.0]).to_string();
        assert!(message.contains(expected), "{message}");
    };
    let two = || Fuse::default().kernels(vec![Kernel::gaussian(1.0), Kernel::energy()]);
    let grid = |grid| Fuse::default().kernels(Kernels::grid([Family::LAPLACE], grid));
    for bad in [f64::NAN, 0.0, -1.0, f64::INFINITY] {
        says(two().weights([1.0, bad]), &format!("a weight is {bad}, but it must be positive"));
        says(two().temperature(bad), &format!("temperature is {bad}, but it must be positive"));
        says(
            grid(Grid::Given(vec![bad])),
            &format!("a bandwidth is {bad}, but it must be positive"),
        );
    }
    says(two().weights([1.0]), "1 weights were given for 2 kernels");
    says(grid(Grid::Linear(0)), "the number of kernels is 0");
    says(grid(Grid::Linear(usize::MAX)), "the limit is 10000");
}
