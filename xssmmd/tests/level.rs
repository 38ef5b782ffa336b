//! The level, as a property. The `xss` experiment measures it more finely.

use mmd_testkit::semi_supervised::{Labelling, Link, Population};
use mmd_testkit::{Law, Table, level, strategies};
use proptest::prelude::*;
use xssmmd::Error::{NoOverlap, TooSelective};
use xssmmd::prelude::*;

fn population() -> impl Strategy<Value = Population> {
    let link = prop_oneof![
        (0.0..0.99).prop_map(Link::Sum),
        (strategies::law(), 0.0..1.0).prop_map(|(law, size)| Link::Noisy(law, size)),
        (strategies::law(), 0.0..0.5).prop_map(|(law, share)| Link::Mistaken(law, share)),
    ];
    (link, 20..120_usize, 0..400_usize, any::<bool>()).prop_map(
        |(link, labelled, unlabelled, sorted)| Population {
            sorted,
            ..Population::new(link, labelled, unlabelled)
        },
    )
}

/// Responses of the same law, with covariates of another.
fn other_link(link: Link) -> Link {
    match link {
        Link::Noisy(law, _) => Link::Mistaken(law, 0.3),
        Link::Mistaken(law, _) => Link::Noisy(law, 0.1),
        link => link,
    }
}

fn with_regressor(which: usize) -> XssMmd {
    let test = XssMmd::default().permutations(199);
    match which {
        0 => test.regressor(KernelRegression::default()),
        1 => test.regressor(Ridge::default()),
        #[cfg(feature = "forest")]
        2 => test.regressor(Forest::new(5)),
        _ => test,
    }
}

fn rejections(
    test: &XssMmd,
    populations: [Population; 2],
    runs: usize,
    seed: u64,
) -> level::Verdict {
    level::by_repetition(0.05, runs, seed, |seed| {
        let ((x, v), (y, w)) =
            (populations[0].draw(seed), populations[1].draw(seed.wrapping_add(1)));
        match test.clone().seed(seed).test(&x, &v, &y, &w) {
            Err(NoOverlap { .. } | TooSelective { .. }) => 1.0,
            outcome => outcome.unwrap().p_value,
        }
    })
}

proptest! {
    #![proptest_config(strategies::config(24))]

    #[test]
    fn xmmd_holds_its_level(
        problem in strategies::problem(4..=250),
        kernel in strategies::kernel(),
        alpha in strategies::alpha(),
        seed: u64,
    ) {
        let test = XMmd::default().kernel(kernel).permutations(199);
        level::by_simulation(&problem, alpha, 1000, seed, |x, y, seed| {
            test.clone().seed(seed).test(x, y).unwrap().p_value
        })?;
    }

    #[test]
    fn xssmmd_holds_its_level(
        first in population(),
        labelled in 20..120_usize,
        regressor in 0..4_usize,
        seed: u64,
    ) {
        let second = Population { link: other_link(first.link), labelled, ..first };
        rejections(&with_regressor(regressor), [first, second], 400, seed)?;
    }

    /// Given the witness half, every division of the evaluation rows is equally likely.
    #[test]
    fn xmmd_is_exact_on_small_samples(law in strategies::law(), alpha in strategies::alpha(), seed: u64) {
        let [evaluation, x_witness, y_witness] =
            [(9, 0), (4, 1), (5, 2)].map(|(rows, part)| law.sample(rows, 2, seed ^ part));
        let test = XMmd::default().split(Split::InOrder);
        level::by_enumeration(&evaluation, 4, alpha, |x, y| {
            test.test(&x.stack(&x_witness), &y.stack(&y_witness)).unwrap().p_value
        })?;
    }
}

#[test]
fn the_papers_form_fails_on_small_samples_where_the_default_holds() {
    let small = [Population::new(Link::Mistaken(Law::Flags(0.1), 0.0), 20, 400); 2];
    let lopsided = [small[0], Population { labelled: 200, ..small[0] }];
    assert!(rejections(&XssMmd::paper(), lopsided, 2000, 0).is_err());
    rejections(&with_regressor(3), lopsided, 2000, 0).unwrap();
}

#[test]
fn the_level_holds_when_the_labelling_follows_a_covariate() {
    use Labelling::{Random, Slope, Step};
    for link in [Link::Sum(0.95), Link::Noisy(Law::Gaussian, 1.0)] {
        for labellings in [[Random, Slope(0.3)], [Random, Slope(0.8)], [Slope(-0.5), Step(1.5)]] {
            let both = labellings
                .map(|labelling| Population { labelling, ..Population::new(link, 100, 700) });
            rejections(&with_regressor(3), both, 400, 0).unwrap();
            assert!(
                labellings[1] == Slope(0.3) || rejections(&XssMmd::paper(), both, 400, 0).is_err()
            );
        }
    }
}

#[test]
fn the_level_holds_when_the_labelling_follows_many_covariates_or_a_skewed_one() {
    for (columns, write) in [(30, (|z| z) as fn(f64) -> f64), (1, |z| (2.5 * z).exp())] {
        let draw = |slope: f64, seed: u64| {
            let (all, noise) =
                (Law::Gaussian.sample(800, columns, seed), Law::Uniform.sample(800, 1, !seed));
            let sum = |row: &[f64]| row.iter().sum::<f64>() / (columns as f64).sqrt();
            let key = |(row, uniform): (&[f64], &f64)| {
                slope * sum(row) + (uniform / (1.0 - uniform)).ln()
            };
            let mut keyed = Vec::from_iter(all.rows().zip(&noise.values).map(key).zip(all.rows()));
            keyed.sort_by(|a, b| b.0.total_cmp(&a.0));
            let errors = Law::Gaussian.sample(100, 1, seed ^ 1 << 40).values;
            let responses = Vec::from_iter(
                keyed.iter().zip(errors).map(|((_, row), error)| sum(row) + 0.5 * error),
            );
            (
                responses,
                Table {
                    values: keyed.iter().flat_map(|(_, row)| *row).map(|&z| write(z)).collect(),
                    columns,
                },
            )
        };
        let p_value = |seed: u64| {
            let ((x, v), (y, w)) = (draw(0.0, seed), draw(0.8, seed.wrapping_add(1)));
            with_regressor(3).seed(seed).test(&x, &v, &y, &w).map_or(1.0, |outcome| outcome.p_value)
        };
        level::by_repetition(0.05, 500, 0, p_value).unwrap();
    }
}

/// A 0/1 response and a score for it. Users keep one seed, so the level must hold without averaging over seeds.
#[test]
fn one_seed_keeps_the_level_on_rare_responses() {
    for (labelled, sorted) in [(100, false), (140, false), (100, true), (140, true)] {
        let rare = Population {
            sorted,
            ..Population::new(Link::Noisy(Law::Flags(0.1), 0.25), labelled, 300)
        };
        for fixed in [0, 1] {
            let test = XssMmd::default().permutations(199).seed(fixed);
            let p_value = |seed: u64| {
                let ((x, v), (y, w)) = (rare.draw(seed), rare.draw(seed + 1));
                test.test(&x, &v, &y, &w).unwrap().p_value
            };
            level::by_repetition(0.05, 1000, 0, p_value).unwrap();
        }
    }
}
