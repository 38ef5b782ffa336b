//! The level, as a property. The `xss` experiment measures it more finely.

use mmd_testkit::semi_supervised::{Link, Population};
use mmd_testkit::{Law, level, strategies};
use proptest::prelude::*;
use xssmmd::LeftOut;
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
        test.clone().seed(seed).test(&x, &v, &y, &w).unwrap().p_value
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
        rejections(&with_regressor(regressor), [first, second], 1000, seed)?;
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
    rejections(&XssMmd::default(), lopsided, 2000, 0).unwrap();
}

#[test]
fn shifted_unlabelled_rows_are_left_out() {
    let fair = Population::new(Link::Sum(0.95), 300, 1000);
    let selective = Population { selection: 0.5, ..fair };
    assert!(rejections(&XssMmd::paper(), [fair, selective], 300, 0).is_err());
    rejections(&XssMmd::default(), [fair, selective], 300, 0).unwrap();

    let ((x, v), (y, w)) = (fair.draw(0), selective.draw(1));
    let [first, second] = XssMmd::default().test(&x, &v, &y, &w).unwrap().details.samples;
    assert!(first.r_squared.is_ok() && first.weight > 0.0);
    assert!(
        matches!(second.r_squared, Err(LeftOut::CovariatesDiffer { .. })) && second.weight == 0.0
    );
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
            level::by_repetition(0.05, 2000, 0, p_value).unwrap();
        }
    }
}
