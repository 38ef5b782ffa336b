//! The default xssMMD against plain loops, and what the unlabelled rows are for.

use mmd_core::{Mmd, PermutationTest};
use mmd_testkit::semi_supervised::{Labelling, Link, Population};
use mmd_testkit::{Law, Table, naive};
use xssmmd::Error;
use xssmmd::prelude::*;

/// A sample of two strata, whose flag is its one covariate. The rows with the flag have a response that is
/// larger by 2, and far more of the labels.
struct Strata {
    responses: Table,
    flags: Table,
}

impl Strata {
    fn draw(labelled: [usize; 2], unlabelled: [usize; 2], shift: f64, seed: u64) -> Self {
        let counts = labelled.into_iter().chain(unlabelled).zip([0.0, 1.0, 0.0, 1.0]);
        let flags = Vec::from_iter(counts.flat_map(|(count, flag)| vec![flag; count]));
        let mut responses = Law::Gaussian.sample(labelled[0] + labelled[1], 1, seed);
        responses
            .values
            .iter_mut()
            .zip(&flags)
            .for_each(|(value, flag)| *value += 2.0 * flag + shift);
        Self { responses, flags: Table { values: flags, columns: 1 } }
    }

    /// The labelled rows of a stratum, and its share of all rows.
    fn stratum(&self, flag: f64) -> (Vec<usize>, f64) {
        let rows = || (0..self.flags.values.len()).filter(|&i| self.flags.values[i] == flag);
        let share = rows().count() as f64 / self.flags.values.len() as f64;
        (rows().filter(|&i| i < self.responses.values.len()).collect(), share)
    }

    /// The weights of the stratified mean, and what it is moved by under one draw of multipliers.
    fn weights(&self, seed: u64) -> [Vec<f64>; 2] {
        let (count, rows) = (self.responses.values.len(), self.flags.values.len() as f64);
        let multipliers = Law::Gaussian.sample(count + 1, 1, seed).values;
        let [mut weights, mut errors] = [vec![0.0; count], vec![0.0; count]];
        for (flag, sign) in [(0.0, -1.0), (1.0, 1.0)] {
            let (own, share) = self.stratum(flag);
            let size = own.len() as f64;
            let mean = own.iter().map(|&i| multipliers[i]).sum::<f64>() / size;
            // The stratum's share of the population is an estimate too.
            let of_share = sign * multipliers[count] * (share * (1.0 - share) / rows).sqrt();
            for &i in &own {
                weights[i] = share / size;
                errors[i] = (share * (multipliers[i] - mean) + of_share) / size;
            }
        }
        [weights, errors]
    }
}

#[test]
fn on_two_strata_it_is_the_stratified_test_of_plain_loops() {
    let kernel = Kernel::gaussian(1.5);
    for (seed, shift) in [(0, 0.0), (1, 0.1), (2, 0.2), (3, 0.3), (4, 0.8)] {
        let x = Strata::draw([120, 60], [300, 400], 0.0, 2 * seed);
        let y = Strata::draw([70, 130], [350, 330], shift, 2 * seed + 1);
        let gram = naive::gram(&kernel, &x.responses.stack(&y.responses));
        let square = |seed: u64, which: usize| {
            let (a, b) = (&x.weights(2 * seed)[which], &y.weights(2 * seed + 1)[which]);
            let signed = Vec::from_iter(a.iter().copied().chain(b.iter().map(|weight| -weight)));
            let times = |row: &[f64]| row.iter().zip(&signed).map(|(k, b)| k * b).sum::<f64>();
            gram.rows().zip(&signed).map(|(row, a)| a * times(row)).sum::<f64>()
        };
        let (observed, null) =
            (square(0, 0), Vec::from_iter((100..1100).map(|seed| square(seed, 1))));
        let noise = null.iter().sum::<f64>() / 1000.0;
        let p_value = null.iter().filter(|&&value| value >= observed).count() as f64 / 1000.0;

        let test = XssMmd::default().kernel(kernel.clone());
        let found = test.test(&x.responses, &x.flags, &y.responses, &y.flags).unwrap();
        assert!(found.details.samples.iter().all(|sample| sample.selected_on == [0]));
        let error = (found.details.mmd2 - (observed - noise)).abs();
        assert!(error < 0.15 * noise + 0.02 * observed, "{:?}, {observed}, {noise}", found.details);
        assert!((found.p_value - p_value).abs() < 0.06, "{}, {p_value}", found.p_value);
    }
}

#[test]
fn with_useless_covariates_it_is_mostly_the_permutation_test() {
    let (population, kernel) = (Population::new(Link::Noise, 60, 300), Kernel::gaussian(3.0));
    let is_exact = |&seed: &u64| {
        let ((x, v), (y, w)) = (population.draw(2 * seed), population.draw(2 * seed + 1));
        let found = XssMmd::default().kernel(kernel.clone()).test(&x, &v, &y, &w).unwrap();
        if found.details.is_exact {
            let plain = Mmd::default().kernel(kernel.clone()).test(&x, &y).unwrap();
            assert_eq!((found.details.mmd2, found.p_value), (plain.statistic, plain.p_value));
        }
        found.details.is_exact
    };
    let exact = (0..1000).filter(is_exact).count();
    println!("{exact} of 1000 were exact");
    assert!(exact >= 650, "{exact}");
}

/// The power of the permutation test, of the published form and of the default, on the same data.
fn powers(link: Link, labelled: usize, unlabelled: usize, shift: f64) -> [f64; 3] {
    let first = Population::new(link, labelled, unlabelled);
    let mut powers = [0.0; 3];
    for seed in 0..300 {
        let ((x, v), (y, w)) =
            (first.draw(2 * seed), Population { shift, ..first }.draw(2 * seed + 1));
        let plain = Mmd::default().permutations(199).seed(seed).test(&x, &y).unwrap().p_value;
        let [paper, default] = [XssMmd::paper(), XssMmd::default()]
            .map(|test| test.permutations(199).seed(seed).test(&x, &v, &y, &w).unwrap().p_value);
        for (power, p_value) in powers.iter_mut().zip([plain, paper, default]) {
            *power += f64::from(p_value <= 0.05) / 300.0;
        }
    }
    powers
}

#[test]
fn power_grows_with_informative_rows() {
    let [[plain, _, few], [_, paper, many]] =
        [150, 1500].map(|rows| powers(Link::Sum(0.95), 150, rows, 0.3));
    assert!(
        plain < few && few + 0.2 < many && paper + 0.2 < many,
        "{plain}, {few}, {paper}, {many}"
    );
}

#[test]
fn useless_covariates_cost_no_power() {
    let [plain, _, default] = powers(Link::Noise, 50, 500, 1.5);
    assert!(plain > 0.3 && default >= plain - 0.03, "{plain}, {default}");
}

#[test]
fn the_seed_moves_p_only_by_the_error_of_the_draws() {
    let population = Population::new(Link::Sum(0.5), 80, 500);
    let range = |data: u64| {
        let ((x, v), (y, w)) = (population.draw(2 * data), population.draw(2 * data + 1));
        let each =
            (0..8).map(|seed| XssMmd::default().seed(seed).test(&x, &v, &y, &w).unwrap().p_value);
        let each = Vec::from_iter(each);
        each.iter().copied().fold(0.0, f64::max) - each.iter().copied().fold(1.0, f64::min)
    };
    let mut ranges = Vec::from_iter((0..15).map(range));
    ranges.sort_by(f64::total_cmp);
    println!("the median range is {:.3}, and the largest {:.3}", ranges[7], ranges[14]);
    assert!(0.0 < ranges[7] && ranges[14] <= 0.08, "{ranges:?}");
}

#[test]
fn a_stratum_with_few_labels_is_not_refused() {
    let fair = Population::new(Link::Noisy(Law::Gaussian, 0.5), 400, 1600);
    for seed in 0..20 {
        let (y, w) = Population { labelling: Labelling::Step(4.0), ..fair }.draw(seed);
        assert!(XssMmd::default().permutations(19).test(&y, &w, &y, &w).is_ok(), "{seed}");
    }
}

#[test]
fn rows_that_had_no_chance_of_a_label_are_refused() {
    let fair = Population::new(Link::Noisy(Law::Gaussian, 0.5), 100, 1000);
    let ((x, v), (y, w)) =
        (fair.draw(0), Population { labelling: Labelling::Above(0.0), ..fair }.draw(1));
    let error = XssMmd::default().test(&x, &v, &y, &w).unwrap_err();
    std::assert_matches!(error, Error::NoOverlap { side: 1, column: 0, rows: 450..=600 });
    assert!(error.to_string().contains("the second sample have values of covariate 0"), "{error}");

    let unseen = Strata::draw([80, 0], [300, 100], 0.0, 0);
    let error = XssMmd::default().test(&unseen.responses, &unseen.flags, &x, &v).unwrap_err();
    assert_eq!(error, Error::NoOverlap { side: 0, column: 0, rows: 100 });
    // Most values are 0, and no other is labelled.
    let mut amounts = Law::LogNormal.sample(1100, 1, 0);
    amounts.values[..880].fill(0.0);
    amounts.values[1099] = 1e4;
    let error = XssMmd::default().test(&x, &amounts, &x, &v).unwrap_err();
    std::assert_matches!(error, Error::NoOverlap { side: 0, column: 0, .. });
    let thin = Strata::draw([80, 2], [100, 900], 0.0, 0);
    let error = XssMmd::default().test(&thin.responses, &thin.flags, &x, &v).unwrap_err();
    std::assert_matches!(error, Error::TooSelective { side: 0, column: 0, .. });
}
