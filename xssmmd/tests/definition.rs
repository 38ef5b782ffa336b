//! Both forms against plain loops, and what the unlabelled rows are for.

use std::ops::Range;

use mmd_testkit::semi_supervised::{Link, Population};
use mmd_testkit::{Table, naive, strategies};
use proptest::prelude::*;
use xssmmd::kernels::Metric;
use xssmmd::prelude::*;

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn variance(values: &[f64]) -> f64 {
    mean(&values.iter().map(|value| (value - mean(values)).powi(2)).collect::<Vec<_>>())
}

fn sum_of_squares(values: &[f64]) -> f64 {
    variance(values) * values.len() as f64
}

/// One sample, split in order.
struct Fit<'a> {
    /// The witness at each labelled row.
    all: Vec<f64>,
    /// The same at the evaluation rows alone.
    f: Vec<f64>,
    covariates: Vec<&'a [f64]>,
}

impl<'a> Fit<'a> {
    fn new(kernel: &Kernel, [x, y]: [&Table; 2], own: &Table, covariates: &'a Table) -> Self {
        let embedding = |sample: &Table, point| {
            let witness_half = sample.rows().skip(sample.rows().len() / 2);
            mean(&witness_half.map(|row| naive::kernel(kernel, row, point)).collect::<Vec<_>>())
        };
        let all: Vec<f64> = own.rows().map(|row| embedding(x, row) - embedding(y, row)).collect();
        Self { f: all[..all.len() / 2].to_vec(), all, covariates: covariates.rows().collect() }
    }

    /// The evaluation rows, the witness rows and the unlabelled rows.
    fn parts(&self) -> [Range<usize>; 3] {
        [0..self.f.len(), self.f.len()..self.all.len(), self.all.len()..self.covariates.len()]
    }

    fn fold(&self, i: usize) -> bool {
        let part = self.parts().into_iter().find(|part| part.contains(&i)).unwrap();
        i >= part.start + part.len() / 2
    }

    /// For every row, the mean over its 5 nearest among those `training` rows that are in the other fold.
    fn predictions(&self, training: Range<usize>) -> Vec<f64> {
        let predict = |i: usize| {
            let mut others: Vec<usize> =
                training.clone().filter(|&j| self.fold(j) != self.fold(i)).collect();
            let distance =
                |j: usize| naive::distance(Metric::L2, self.covariates[i], self.covariates[j]);
            others.sort_by(|&a, &b| distance(a).total_cmp(&distance(b)));
            mean(&others.iter().take(5).map(|&j| self.all[j]).collect::<Vec<_>>())
        };
        (0..self.covariates.len()).map(predict).collect()
    }

    /// The estimate and its variance, as published.
    fn paper(&self) -> (f64, f64) {
        let [evaluation, _, unlabelled] = self.parts();
        let g = self.predictions(evaluation.clone());
        let g = [&g[evaluation], &g[unlabelled]].concat();
        let residuals: Vec<f64> = self.f.iter().zip(&g).map(|(f, g)| f - g).collect();
        let squares: Vec<f64> = residuals.iter().map(|residual| residual * residual).collect();
        (
            mean(&residuals) + mean(&g),
            mean(&squares) / self.f.len() as f64 + variance(&g) / g.len() as f64,
        )
    }

    /// The value of each of `rows`, less the mean over those of `among` that are in its fold.
    fn gaps(&self, values: &[f64], rows: Range<usize>, among: &[usize]) -> Vec<f64> {
        let fellows = |i| {
            among
                .iter()
                .filter(|&&j| self.fold(j) == self.fold(i))
                .map(|&j| values[j])
                .collect::<Vec<_>>()
        };
        rows.map(|i| values[i] - mean(&fellows(i))).collect()
    }

    /// λ, as the manual gives it.
    fn weight(&self) -> f64 {
        let [_, rows, _] = self.parts();
        let [f, g] = [&self.all, &self.predictions(rows.clone())]
            .map(|v| self.gaps(v, rows.clone(), &Vec::from_iter(rows.clone())));
        let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
        let r = dot(&f, &g) / (dot(&f, &f) * dot(&g, &g)).sqrt();
        let t = r * ((f.len() as f64 - 3.0) / (1.0 - r * r)).sqrt();
        // With 5 or fewer rows in a fold, each prediction is the fold's mean.
        match variance(&g) > 1e-25 && t > 2_f64.sqrt() {
            true => f64::min(2.0, (1.0 - 2.0 / (t * t)) * dot(&f, &g) / dot(&g, &g)),
            false => 0.0,
        }
    }

    /// The estimate and its variance as the manual gives them, if the witness has variance `spread`.
    fn guarded(&self, spread: f64) -> (f64, f64) {
        let [evaluation, witness, unlabelled] = self.parts();
        let (among, weight) = (Vec::from_iter(evaluation.chain(unlabelled)), self.weight());
        let gaps = self.gaps(&self.predictions(witness), 0..self.all.len(), &among);
        let terms: Vec<f64> = self.all.iter().zip(gaps).map(|(f, gap)| f - weight * gap).collect();
        let (own, taught) = terms.split_at(self.f.len());
        let (n, all) = (own.len() as f64, among.len() as f64);
        let both = (sum_of_squares(own) + sum_of_squares(taught) + 2.0 * spread)
            / (terms.len() - 1) as f64;
        (
            mean(own),
            spread / all + both.max(sum_of_squares(own) / (n - 1.0)) * (1.0 / n - 1.0 / all),
        )
    }
}

fn statistic([(mean_x, variance_x), (mean_y, variance_y)]: [(f64, f64); 2]) -> f64 {
    (mean_x - mean_y) / (variance_x + variance_y).sqrt()
}

proptest! {
    #![proptest_config(strategies::config(60))]

    #[test]
    fn the_statistics_are_those_of_plain_loops(
        labelled in [16..90_usize, 16..90],
        unlabelled in [1..150_usize, 1..150],
        shift in 0.0..1.0,
        bandwidth in 0.5..5.0,
        seed: u64,
    ) {
        let (x, v) = Population::new(Link::Sum(0.9), labelled[0], unlabelled[0]).draw(seed);
        let link = Link::Noisy(mmd_testkit::Law::Gaussian, 0.5);
        let (y, w) = Population { shift, ..Population::new(link, labelled[1], unlabelled[1]) }.draw(!seed);
        let kernel = Kernel::gaussian(bandwidth);
        let fits = [(&x, &v), (&y, &w)].map(|(own, covariates)| Fit::new(&kernel, [&x, &y], own, covariates));
        let pooled = [&fits[0].f[..], &fits[1].f].concat();
        let spread = variance(&pooled) * pooled.len() as f64 / (pooled.len() - 1) as f64;
        let plain = |fit: &Fit, spread: f64| (mean(&fit.f), spread / fit.f.len() as f64);

        let xmmd = |test: XMmd| test.kernel(kernel.clone()).split(Split::InOrder).test(&x, &y).unwrap();
        let xss = |test: XssMmd| {
            test.kernel(kernel.clone()).split(Split::InOrder).scaling(Scaling::None).test(&x, &v, &y, &w).unwrap()
        };
        let guarded = xss(XssMmd::default());
        let is_used = [0, 1].map(|side| guarded.details.samples[side].r_squared.is_ok() && fits[side].weight() > 0.0);
        let taught: f64 = fits.iter().map(|fit| sum_of_squares(&fit.all[fit.f.len()..])).sum();
        let cautious = spread.max((sum_of_squares(&pooled) + taught) / (labelled[0] + labelled[1] - 3) as f64);
        let used = |side: usize| match (is_used[side], is_used[1 - side]) {
            (true, _) => fits[side].guarded(cautious),
            (false, other) => plain(&fits[side], if other { cautious } else { spread }),
        };
        for (found, expected) in [
            (xmmd(XMmd::paper()).statistic, fits.each_ref().map(|fit| plain(fit, variance(&fit.f)))),
            (xmmd(XMmd::default()).statistic, fits.each_ref().map(|fit| plain(fit, spread))),
            (xss(XssMmd::paper()).statistic, fits.each_ref().map(Fit::paper)),
            (guarded.statistic, [0, 1].map(used)),
        ] {
            prop_assert!((found - statistic(expected)).abs() < 1e-7, "{found}, {}", statistic(expected));
        }
    }
}

/// The power of xMMD and of xssMMD, on the same data and splits.
fn powers(link: Link, labelled: usize, unlabelled: usize, shift: f64) -> [f64; 2] {
    let first = Population::new(link, labelled, unlabelled);
    let mut powers = [0.0; 2];
    for seed in 0..400 {
        let ((x, v), (y, w)) =
            (first.draw(2 * seed), Population { shift, ..first }.draw(2 * seed + 1));
        let plain = XMmd::default().seed(seed).test(&x, &y).unwrap().p_value;
        let helped = XssMmd::default().seed(seed).test(&x, &v, &y, &w).unwrap().p_value;
        for (power, p_value) in powers.iter_mut().zip([plain, helped]) {
            *power += f64::from(p_value <= 0.05) / 400.0;
        }
    }
    powers
}

#[test]
fn power_grows_with_informative_rows() {
    let [[plain, few], [_, many]] = [300, 3000].map(|rows| powers(Link::Sum(0.95), 300, rows, 0.3));
    assert!(plain < few && few + 0.1 < many, "{plain}, {few}, {many}");
}

#[test]
fn useless_covariates_cost_no_power() {
    let [plain, helped] = powers(Link::Noise, 100, 500, 1.5);
    assert!(plain > 0.3 && (plain - helped).abs() <= 0.02, "{plain}, {helped}");
}
