//! Gram matrices against plain loops, and the precision of wide kernels.

use mmd_kernels::engine::Form;
use mmd_kernels::{Kernel, Metric, Polynomial, Profile, Smoothness, distance_matrix, gram_matrix};
use mmd_testkit::{Law, Problem, naive, strategies};
use proptest::prelude::*;

fn kernel() -> impl Strategy<Value = Kernel> {
    let bandwidths = || prop::collection::vec(0.1..10.0, 3);
    prop_oneof![
        4 => (strategies::family(), 0.1..10.0).prop_map(|(family, h)| family.with_bandwidth(h)),
        2 => (strategies::family(), bandwidths())
            .prop_map(|(family, scales)| family.per_coordinate(scales).with_bandwidth(2.0)),
        2 => (strategies::profile(), bandwidths()).prop_map(|(profile, h)| Kernel::product(profile, h)),
        1 => Just(Kernel::Linear),
        1 => (1..5_u8, 0.1..2.0, 0.0..2.0)
            .prop_map(|(degree, scale, offset)| Kernel::Polynomial(Polynomial { degree, scale, offset })),
        1 => Just(Kernel::custom(|a, b| a[0] * b[2] + a[2] * b[0])),
    ]
}

proptest! {
    #![proptest_config(strategies::config(200))]

    #[test]
    fn gram_matrices_match_the_formulas(kernel in kernel(), m in 1..70_usize, n in 1..600_usize, seed: u64) {
        let (x, y) = Problem::new(Law::Gaussian, m, n, 3).draw(seed);
        let gram = gram_matrix(&kernel, &x, &y).unwrap();
        prop_assert_eq!(gram.shape(), (m, n));
        for (i, a) in x.rows().enumerate() {
            for (j, b) in y.rows().enumerate() {
                let expected = naive::kernel(&kernel, a, b);
                prop_assert!((gram[(i, j)] - expected).abs() <= 1e-12 * expected.abs().max(1.0));
            }
        }
    }

    #[test]
    fn the_lowered_form_is_the_kernel_less_its_value_at_zero(profile in strategies::profile(), t in 0.0..4.0) {
        let mut lowered = [t, 1e6 * t];
        profile.apply(&mut lowered, 1.0, Form::Lowered);
        for (lowered, t) in lowered.into_iter().zip([t, 1e6 * t]) {
            prop_assert!((lowered - (naive::profile(&profile, t) - profile.at(0.0))).abs() < 1e-14);
        }
    }
}

#[test]
fn products_of_gaussian_and_laplace_factors_are_products() {
    let (a, b, bandwidths) = ([[0.0, 1.0]], [[2.0, 4.0]], [4.0, 2.0]);
    for profile in [Profile::Gaussian, Profile::Laplace] {
        let expected = naive::profile(&profile, 0.5) * naive::profile(&profile, 1.5);
        let gram = gram_matrix(&Kernel::product(profile, bandwidths), &a, &b).unwrap();
        assert!((gram[(0, 0)] - expected).abs() < 1e-15);
    }
}

#[test]
fn the_lowered_form_keeps_its_precision_on_very_wide_kernels() {
    let t = 1e-20;
    // The first terms of the series. For Matérn kernels with ν > 1 it is −ν·t²/(2(ν − 1)).
    for (profile, expected) in [
        (Profile::Gaussian, -t * t / 2.0),
        (Profile::Laplace, -t),
        (Profile::InverseMultiquadric, -t * t / 2.0),
        (Profile::RationalQuadratic { shape: 3.0 }, -t * t / 2.0),
        (Profile::Matern(Smoothness::Half), -t),
        (Profile::Matern(Smoothness::ThreeHalves), -1.5 * t * t),
        (Profile::Matern(Smoothness::NineHalves), -4.5 * t * t / 7.0),
    ] {
        assert_eq!(profile.best_form(t), Form::Lowered);
        let mut lowered = [t];
        profile.apply(&mut lowered, 1.0, Form::Lowered);
        assert!((lowered[0] / expected - 1.0).abs() < 1e-14, "{profile}");
        assert_eq!(profile.at(f64::INFINITY), 0.0, "{profile}");
    }
}

#[test]
fn a_matrix_too_large_for_memory_is_refused() {
    let many = vec![0_u8; 100_000];
    let message = distance_matrix(Metric::L1, &many, &many).unwrap_err().to_string();
    assert!(message.contains("the limit is 1073741824"), "{message}");
}
