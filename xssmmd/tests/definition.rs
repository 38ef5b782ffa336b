//! Both forms against plain loops, and what the unlabelled rows are for.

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

/// One sample, split in order: the witness f at its evaluation rows, and the predictions g at those
/// and then at its unlabelled rows, with the fold of each.
struct Fit {
    f: Vec<f64>,
    g: Vec<f64>,
    folds: Vec<bool>,
}

impl Fit {
    fn new(kernel: &Kernel, [x, y]: [&Table; 2], own: &Table, covariates: &Table) -> Self {
        let embedding = |sample: &Table, point| {
            let witness_half = sample.rows().skip(sample.rows().len() / 2);
            mean(&witness_half.map(|row| naive::kernel(kernel, row, point)).collect::<Vec<_>>())
        };
        let (labelled, half) = (own.rows().len(), own.rows().len() / 2);
        let f: Vec<f64> =
            own.rows().take(half).map(|row| embedding(x, row) - embedding(y, row)).collect();
        let rows: Vec<&[f64]> = covariates.rows().collect();
        let middle = labelled + (rows.len() - labelled) / 2;
        let fold = |i: usize| i >= if i < half { half / 2 } else { middle };
        let predict = |i: usize| {
            let mut others: Vec<usize> = (0..half).filter(|&j| fold(j) != fold(i)).collect();
            let distance = |j: usize| naive::distance(Metric::L2, rows[i], rows[j]);
            others.sort_by(|&a, &b| distance(a).total_cmp(&distance(b)));
            mean(&others.iter().take(5).map(|&j| f[j]).collect::<Vec<_>>())
        };
        let used = (0..half).chain(labelled..rows.len());
        Self { g: used.clone().map(predict).collect(), folds: used.map(fold).collect(), f }
    }

    /// The estimate and its variance, as published.
    fn paper(&self) -> (f64, f64) {
        let residuals: Vec<f64> = self.f.iter().zip(&self.g).map(|(f, g)| f - g).collect();
        let squares: Vec<f64> = residuals.iter().map(|residual| residual * residual).collect();
        let of_predictions = variance(&self.g) / self.g.len() as f64;
        (mean(&residuals) + mean(&self.g), mean(&squares) / self.f.len() as f64 + of_predictions)
    }

    /// Each value less the mean of its fold.
    fn within_folds(&self, values: &[f64]) -> Vec<f64> {
        let rows = || values.iter().zip(&self.folds);
        let centre =
            |fold| mean(&rows().filter(|row| row.1 == fold).map(|row| *row.0).collect::<Vec<_>>());
        rows().map(|(value, fold)| value - centre(fold)).collect()
    }

    /// The estimate and its variance as the manual gives them, if the witness has variance `spread`.
    fn guarded(&self, spread: f64) -> (f64, f64) {
        let (half, n, all) = (self.f.len(), self.f.len() as f64, self.g.len() as f64);
        let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
        let (f, g) = (self.within_folds(&self.f), self.within_folds(&self.g[..half]));
        let r = dot(&f, &g) / (dot(&f, &f) * dot(&g, &g)).sqrt();
        let t = r * ((n - 3.0) / (1.0 - r * r)).sqrt();
        // With 5 or fewer rows in a fold, each prediction is the fold's mean.
        if variance(&g) < 1e-25 || t <= 2_f64.sqrt() {
            return (mean(&self.f), spread / n);
        }
        let shrinkage = 1.0 - 2.0 / (t * t);
        let weight = shrinkage * dot(&f, &g) / dot(&g, &g);
        let gaps = &self.within_folds(&self.g)[..half];
        let terms: Vec<f64> = self.f.iter().zip(gaps).map(|(f, gap)| f - weight * gap).collect();
        let unexplained = ((n - 1.0) * variance(&terms) / variance(&self.f) + 2.0) / n;
        let leverage = (shrinkage * mean(gaps)).powi(2) / dot(&g, &g);
        (mean(&terms), spread * (1.0 / all + unexplained * (1.0 / n - 1.0 / all + leverage)))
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
        let used = |side: usize| match guarded.details.samples[side].r_squared {
            Ok(_) => fits[side].guarded(spread),
            Err(_) => plain(&fits[side], spread),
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
