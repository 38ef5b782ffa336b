//! The variance, the confidence interval, the spectral null and the witness.

use mmd_core::prelude::*;
use mmd_core::{Effect, Estimator, Mmd, SpectralNull, mmd2, witness};
use mmd_testkit::{Law, Problem, Table, naive};
use rayon::prelude::*;

/// The effect on each of `runs` draws of N(0, I) against N(shift·e₁, I), and its true MMD².
fn effects(problem: Problem, shift: f64, h: f64, runs: u64) -> (Vec<Effect>, f64) {
    let effect = |seed| {
        let (x, mut y) = problem.draw(seed);
        y.values.iter_mut().step_by(y.columns).for_each(|value| *value += shift);
        Effect::new(&Pooled::new(&x, &y).unwrap(), &Kernel::gaussian(h)).unwrap()
    };
    let within = (h * h / (h * h + 2.0)).powf(problem.columns as f64 / 2.0);
    let truth = 2.0 * within * (1.0 - (-shift * shift / (2.0 * (h * h + 2.0))).exp());
    ((0..runs).into_par_iter().map(effect).collect(), truth)
}

fn coverage(columns: usize, h: f64, shift: f64, runs: u64) -> f64 {
    let (effects, truth) = effects(Problem::new(Law::Gaussian, 500, 500, columns), shift, h, runs);
    let covering = effects.iter().filter(|effect| effect.interval(0.95).unwrap().contains(&truth));
    covering.count() as f64 / runs as f64
}

fn check_coverage(settings: &[(usize, f64)], shifts: &[f64], runs: u64) {
    let mut misses = Vec::new();
    for &(columns, h) in settings {
        let rates: Vec<f64> =
            shifts.iter().map(|&shift| coverage(columns, h, shift, runs)).collect();
        println!("d = {columns}, h = {h}: {rates:.3?}");
        let off = |&(&shift, &rate): &(&f64, &f64)| rate < 0.93 || (shift >= 0.5 && rate > 0.97);
        misses.extend(shifts.iter().zip(&rates).filter(off).map(|(&shift, _)| (columns, h, shift)));
    }
    assert_eq!(misses, []);
}

#[test]
fn the_interval_covers_near_the_null_and_far_from_it() {
    check_coverage(&[(1, 1.0)], &[0.0, 0.1, 0.2, 1.0], 2000);
}

#[test]
#[ignore = "takes minutes"]
fn the_interval_covers_in_every_setting() {
    let settings = [(1, 0.3), (1, 1.0), (1, 4.0), (2, 1.5), (10, 4.0)];
    check_coverage(&settings, &[0.0, 0.05, 0.1, 0.15, 0.2, 0.3, 0.5, 0.75, 1.0], 4000);
}

#[test]
fn the_variance_is_that_of_the_estimate() {
    for (m, n, shift) in [(100, 100, 1.0), (40, 160, 1.5), (60, 90, 0.0)] {
        let (effects, truth) = effects(Problem::new(Law::Gaussian, m, n, 3), shift, 1.5, 4000);
        let mean = |of: &dyn Fn(&Effect) -> f64| effects.iter().map(of).sum::<f64>() / 4000.0;
        let estimated =
            mean(&|effect| if shift == 0.0 { effect.null_variance } else { effect.variance });
        let ratio = estimated / mean(&|effect| (effect.mmd2 - truth).powi(2));
        assert!((ratio - 1.0).abs() < 0.1, "{m} + {n}: {ratio}");
    }
}

#[test]
fn the_effect_follows_plain_loops() {
    let (x, y) = Problem::new(Law::Gaussian, 5, 5, 1).draw(0);
    let y = y.map(|value| 2.0 * value + 3.0);
    let pooled = Pooled::new(&x, &y).unwrap();
    let effect = Effect::new(&pooled, &Kernel::Linear).unwrap();
    assert!(
        (effect.mmd2 - mmd2(&pooled, &Kernel::Linear, Estimator::Unbiased).unwrap()).abs() < 1e-12
    );

    // With the linear kernel, C is the variance, and (a − b)²(c − d)²/4 is unbiased for its square.
    let squared_variance = |values: &[f64]| {
        let tuples = (0..625).map(|k| [k % 5, k / 5 % 5, k / 25 % 5, k / 125]);
        let distinct = tuples.filter(|t| (0..4).all(|i| !t[..i].contains(&t[i])));
        let term = |[a, b, c, d]: [f64; 4]| ((a - b) * (c - d)).powi(2) / 4.0;
        distinct.map(|tuple| term(tuple.map(|i| values[i]))).sum::<f64>() / 120.0
    };
    let variance = |table: &Table| {
        naive::mean(&naive::matrix(table, |a, b| (a[0] - b[0]).powi(2) / 2.0), |i, j| i != j)
    };
    let expected = (squared_variance(&x.values) + squared_variance(&y.values)) / 10.0
        + 4.0 * variance(&x) * variance(&y) / 25.0;
    assert!((effect.null_variance / expected - 1.0).abs() < 1e-12);
    assert!(
        (effect.power_criterion() - effect.mmd2 / (5.0 * effect.variance).sqrt()).abs() < 1e-12
    );
}

#[test]
fn the_power_criterion_prefers_the_scale_of_the_difference() {
    // Y is X's distribution moved to a grid of tenths, which only a narrow kernel can see.
    let (x, y) = Problem::new(Law::Uniform, 300, 300, 1).draw(0);
    let y = y.map(|value| ((value * 10.0).floor() + 0.5) / 10.0);
    let pooled = Pooled::new(&x, &y).unwrap();
    let criterion = |h| Effect::new(&pooled, &Kernel::gaussian(h)).unwrap().power_criterion();
    assert!(criterion(0.01) > 3.0 * criterion(0.5).abs());
}

#[test]
fn the_spectral_quantile_is_within_a_tenth_of_the_permutation_quantile() {
    for (law, m, n, columns, h) in [
        (Law::Gaussian, 200, 200, 1, 1.0),
        (Law::Gaussian, 200, 200, 1, 30.0),
        (Law::Gaussian, 100, 400, 10, 4.0),
        (Law::Gaussian, 250, 250, 10, 1.5),
        (Law::Cauchy, 300, 200, 2, 2.0),
        (Law::Ties(3), 150, 250, 2, 0.1),
        (Law::Uniform, 1500, 1500, 3, 0.5),
    ] {
        let (x, y) = Problem::new(law, m, n, columns).draw(0);
        let (pooled, kernel) = (Pooled::new(&x, &y).unwrap(), Kernel::gaussian(h));
        let null = SpectralNull::new(&pooled, &kernel).unwrap();
        let mut values = Mmd::default()
            .kernel(kernel)
            .permutations(20_000)
            .test_pooled(&pooled)
            .unwrap()
            .null_values;
        values.sort_by(f64::total_cmp);
        let quantile = null.quantile(0.95).unwrap();
        println!("{law:?}, {m} + {n} × {columns}, h = {h}: {:.3}", quantile / values[19_000]);
        assert!((quantile / values[19_000] - 1.0).abs() < 0.1);
        assert!((null.p_value(quantile).unwrap() - 0.05).abs() < 1e-9);
    }
}

#[test]
fn the_linear_kernel_has_one_eigenvalue_and_a_chi_squared_null() {
    let signs: Vec<f64> = (0..200).map(|i| if i % 2 == 0 { 3.0 } else { -3.0 }).collect();
    let null = SpectralNull::new(&Pooled::new(&signs, &signs).unwrap(), &Kernel::Linear).unwrap();
    assert!((null.eigenvalues()[0] / 9.0 - 1.0).abs() < 0.01 && null.eigenvalues()[1].abs() < 0.03);
    for (chi_squared, tail) in [(0.4549, 0.5), (1.0, 0.3173), (3.8415, 0.05), (23.928, 1e-6)] {
        let found = null.p_value(0.09 * (chi_squared - 1.0)).unwrap();
        assert!((found / tail - 1.0).abs() < 0.1, "{found} against {tail}");
    }
}

#[test]
fn the_witness_follows_plain_loops_and_gives_the_biased_mmd2() {
    let (x, y) = Problem::new(Law::Gaussian, 70, 45, 3).draw(0);
    let points = Law::Cauchy.sample(300, 3, 1);
    for kernel in [Kernel::gaussian(1.0), Kernel::energy(), Kernel::Linear] {
        let mean = |sample: &Table, t| {
            sample.rows().map(|row| naive::kernel(&kernel, row, t)).sum::<f64>()
                / sample.rows().len() as f64
        };
        for (found, t) in witness(&kernel, &x, &y, &points).unwrap().iter().zip(points.rows()) {
            assert!((found - (mean(&x, t) - mean(&y, t))).abs() < 1e-11);
        }
        let mean_at = |at: &Table| {
            witness(&kernel, &x, &y, at).unwrap().iter().sum::<f64>() / at.rows().len() as f64
        };
        let biased = mmd2(&Pooled::new(&x, &y).unwrap(), &kernel, Estimator::Biased).unwrap();
        assert!((mean_at(&x) - mean_at(&y) - biased).abs() < 1e-12);
    }
}

#[test]
fn identical_rows_and_bad_input_give_no_nan() {
    let (same, kernel) = (Pooled::new(&[1.0; 9], &[1.0; 7]).unwrap(), Kernel::gaussian(1.0));
    let (effect, null) =
        (Effect::new(&same, &kernel).unwrap(), SpectralNull::new(&same, &kernel).unwrap());
    assert_eq!((effect.power_criterion(), effect.interval(0.95)), (0.0, Ok(0.0..=0.0)));
    assert_eq!((null.quantile(0.95), null.p_value(0.0)), (Ok(0.0), Ok(1.0)));

    let three = Pooled::new(&[0.0, 1.0, 2.0], &[1.0; 7]).unwrap();
    let at = |points: Sample| witness(&kernel, &[0.0, 1.0], &[2.0, 3.0], points).unwrap_err();
    for (error, expected) in [
        (effect.interval(95.0).unwrap_err(), "the confidence is 95"),
        (null.quantile(f64::NAN).unwrap_err(), "the probability is NaN"),
        (null.p_value(f64::NAN).unwrap_err(), "MMD² is NaN"),
        (Effect::new(&three, &kernel).unwrap_err(), "at least 4 are needed"),
        (at((&[0.0, f64::NAN]).into()), "the points hold NaN at row 1, column 0"),
        (at((&[[0.0, 1.0]]).into()), "2 coordinates of a point were given for 1 columns"),
    ] {
        assert!(error.to_string().contains(expected), "{error}");
    }
}

#[test]
fn rare_flags_give_a_modest_interval() {
    for seed in 0..300 {
        let (x, y) = Problem::new(Law::Flags(0.02), 30, 120, 1).draw(seed);
        let effect = Effect::new(&Pooled::new(&x, &y).unwrap(), &Kernel::gaussian(1.0)).unwrap();
        assert!(*effect.interval(0.95).unwrap().end() < 0.5, "{effect:?}");
    }
}

#[test]
fn an_effect_whose_variance_would_underflow_is_an_error() {
    let (x, y) = mmd_testkit::Problem::new(mmd_testkit::Law::Gaussian, 20, 20, 2).draw(0);
    let effect = |factor: f64| {
        let (x, y) = (x.map(|value| factor * value), y.map(|value| factor * value));
        mmd_core::Effect::new(&Pooled::new(&x, &y).unwrap(), &Kernel::Linear)
    };
    assert!(
        (effect(1e-60).unwrap().power_criterion() / effect(1.0).unwrap().power_criterion() - 1.0)
            .abs()
            < 1e-9
    );
    assert!(effect(1e-90).unwrap_err().to_string().contains("scale the data up"));
}
