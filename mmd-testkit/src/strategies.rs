//! `proptest` strategies for problems, kernels and levels.

use std::ops::RangeInclusive;

use mmd_core::kernels::{Family, Grid, Kernel, Kernels, Metric, Polynomial, Profile, Smoothness};
use mmd_core::{Labelings, Pairs};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::{Law, Problem};

/// Runs `cases` cases from a fixed seed. `PROPTEST_CASES` and `PROPTEST_RNG_SEED` override both.
pub fn config(cases: u32) -> ProptestConfig {
    let mut config = ProptestConfig { failure_persistence: None, ..Default::default() };
    if std::env::var_os("PROPTEST_CASES").is_none() {
        config.cases = cases;
    }
    if config.rng_seed == RngSeed::Random {
        config.rng_seed = RngSeed::Fixed(0);
    }
    ProptestConfig { max_shrink_iters: 50, ..config }
}

/// Any distribution, with its parameters.
pub fn law() -> impl Strategy<Value = Law> {
    prop_oneof![
        Just(Law::Gaussian),
        Just(Law::Uniform),
        Just(Law::Cauchy),
        Just(Law::LogNormal),
        (1..8_u8).prop_map(Law::Ties),
        (0.01..0.5).prop_map(Law::Flags),
        (0.5..9.0).prop_map(|digits| Law::Mixture(10_f64.powf(digits))),
        Just(Law::Outliers),
    ]
}

/// A problem whose samples each have a size among `rows`. A third of them have m = n.
pub fn problem(rows: RangeInclusive<usize>) -> impl Strategy<Value = Problem> {
    let columns = prop_oneof![3 => 1..4_usize, 1 => 4..40_usize];
    (law(), rows.clone(), rows, 0..3, columns, any::<bool>()).prop_map(
        |(law, m, n, kind, columns, sorted)| Problem {
            law,
            m,
            n: if kind == 0 { m } else { n },
            columns,
            sorted,
        },
    )
}

/// A [`problem`] with permutations, or one of equal sizes with sign flips.
pub fn calibrated(rows: RangeInclusive<usize>) -> impl Strategy<Value = (Problem, Labelings)> {
    (problem(rows), any::<bool>()).prop_map(|(problem, flip_signs)| match flip_signs {
        true => (Problem { n: problem.m, ..problem }, Labelings::SignFlips),
        false => (problem, Labelings::Permutations),
    })
}

/// A design of pairs, which on all but the smallest samples is incomplete.
pub fn pairs() -> impl Strategy<Value = Pairs> {
    let size = || prop_oneof![2 => 2..6_usize, 1 => 6..30_usize];
    prop_oneof![size().prop_map(|size| Pairs::Band(size - 1)), size().prop_map(Pairs::Blocks)]
}

/// Any built-in profile.
pub fn profile() -> impl Strategy<Value = Profile> {
    use Smoothness::*;
    prop_oneof![
        Just(Profile::Gaussian),
        Just(Profile::Laplace),
        select(vec![Half, ThreeHalves, FiveHalves, SevenHalves, NineHalves])
            .prop_map(Profile::Matern),
        Just(Profile::InverseMultiquadric),
        (0.1..10.0).prop_map(|shape| Profile::RationalQuadratic { shape }),
        Just(Profile::Energy),
    ]
}

/// Any built-in profile on either metric.
pub fn family() -> impl Strategy<Value = Family> {
    let metric = select(vec![Metric::L1, Metric::L2]);
    (profile(), metric).prop_map(|(profile, metric)| Family::new(profile, metric))
}

/// One kernel: mostly radial, with a bandwidth from 2⁻⁸ to 2⁸ medians, and sometimes a dot product.
pub fn kernel() -> impl Strategy<Value = Kernels> {
    let radial = (family(), -8.0..8.0).prop_map(|(family, octaves): (_, f64)| {
        Kernels::grid([family], Grid::MedianMultiples(vec![octaves.exp2()]))
    });
    let polynomial = (2..4_u8).prop_map(|degree| Polynomial { degree, scale: 0.5, offset: 1.0 });
    prop_oneof![
        6 => radial,
        1 => Just(Kernel::Linear.into()),
        1 => polynomial.prop_map(|polynomial| Kernel::Polynomial(polynomial).into()),
    ]
}

/// A grid of one or two families, and one more kernel.
pub fn kernels() -> impl Strategy<Value = Kernels> {
    let grid =
        prop_oneof![(1..6_usize).prop_map(Grid::Linear), (2..6_usize).prop_map(Grid::Geometric)];
    (prop::collection::vec(family(), 1..3), grid, kernel())
        .prop_map(|(families, grid, more)| Kernels::grid(families, grid).and(more))
}

/// A level, often a customary one.
pub fn alpha() -> impl Strategy<Value = f64> {
    prop_oneof![Just(0.05), Just(0.1), 0.02..0.5]
}
