//! xMMD and the published xssMMD against plain loops.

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
        for (found, expected) in [
            (xmmd(XMmd::paper()).statistic, fits.each_ref().map(|fit| plain(fit, variance(&fit.f)))),
            (xmmd(XMmd::default()).statistic, fits.each_ref().map(|fit| plain(fit, spread))),
            (xss(XssMmd::paper()).statistic, fits.each_ref().map(Fit::paper)),
        ] {
            prop_assert!((found - statistic(expected)).abs() < 1e-7, "{found}, {}", statistic(expected));
        }
    }
}
