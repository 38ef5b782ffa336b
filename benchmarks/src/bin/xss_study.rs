//! The level and the power of xMMD and xssMMD, as Markdown tables.
//!
//! `cargo run --release -p benchmarks --bin xss_study -- level|selective|power [repetitions]`

use anyhow::{Result, bail};
use mmd_core::{Mmd, PermutationTest};
use mmd_testkit::semi_supervised::{Link, Population};
use mmd_testkit::{Law, Table};
use rayon::prelude::*;
use xssmmd::prelude::*;

/// A p-value from X, V, Y, W and a seed.
type Test = Box<dyn Fn([&Table; 4], u64) -> mmd_core::Result<f64> + Sync>;

fn plain(test: XMmd) -> Test {
    Box::new(move |[x, _, y, _], seed| Ok(test.clone().seed(seed).test(x, y)?.p_value))
}

fn helped(test: XssMmd) -> Test {
    Box::new(move |[x, v, y, w], seed| Ok(test.clone().seed(seed).test(x, v, y, w)?.p_value))
}

fn regressors() -> [(&'static str, Test); 4] {
    [
        ("k-NN", helped(XssMmd::default())),
        ("Forest", helped(XssMmd::default().regressor(Forest::default()))),
        ("Kernel", helped(XssMmd::default().regressor(KernelRegression::default()))),
        ("Ridge", helped(XssMmd::default().regressor(Ridge::default()))),
    ]
}

/// Prints the percentage of the repetitions in which each test rejects at α = 0.05.
fn table(
    tests: &[(&str, Test)],
    settings: &[(String, [Population; 2])],
    repetitions: u64,
) -> Result<()> {
    let names: Vec<&str> = tests.iter().map(|(name, _)| *name).collect();
    println!("| Setting | {} |\n|---{}|", names.join(" | "), "|---".repeat(names.len()));
    for (row, (name, [first, second])) in (0_u64..).zip(settings) {
        let run = |repetition: u64| {
            let seed = row << 32 | (2 * repetition);
            let ((x, v), (y, w)) = (first.draw(seed), second.draw(seed + 1));
            tests.iter().map(|(_, test)| test([&x, &v, &y, &w], seed)).collect()
        };
        let runs: Vec<Vec<f64>> =
            (0..repetitions).into_par_iter().map(run).collect::<Result<_, _>>()?;
        let rate =
            |k: usize| runs.iter().filter(|run| run[k] <= 0.05).count() as f64 / runs.len() as f64;
        let rates: Vec<String> =
            (0..tests.len()).map(|k| format!("{:.1}", 100.0 * rate(k))).collect();
        println!("| {name} | {} |", rates.join(" | "));
    }
    Ok(())
}

fn null_settings() -> Vec<(String, [Population; 2])> {
    let (flags, log_normal) = (Law::Flags(0.1), Law::LogNormal);
    let links = [
        ("Informative", [Link::Sum(0.95); 2]),
        ("Useless", [Link::Noise; 2]),
        ("Different laws", [Link::Sum(0.95), Link::Noise]),
        ("Sorted", [Link::Noisy(Law::Gaussian, 0.3); 2]),
        ("Ties", [Link::Noisy(Law::Ties(3), 0.03), Link::Mistaken(Law::Ties(3), 0.1)]),
        ("Flags", [Link::Mistaken(flags, 0.0), Link::Mistaken(flags, 0.2)]),
        ("Cauchy", [Link::Noisy(Law::Cauchy, 0.3); 2]),
        ("Log-normal", [Link::Noisy(log_normal, 0.1), Link::Mistaken(log_normal, 0.3)]),
    ];
    let mut settings = Vec::new();
    for (name, [first, second]) in links {
        for (m, n) in [(20, 20), (60, 60), (20, 200), (200, 200)] {
            let population = |link, rows| Population {
                sorted: name == "Sorted",
                ..Population::new(link, rows, 400)
            };
            settings.push((
                format!("{name}, {m} + {n}"),
                [population(first, m), population(second, n)],
            ));
        }
    }
    settings
}

fn main() -> Result<()> {
    let mut arguments = std::env::args().skip(1);
    let study = arguments.next().unwrap_or_default();
    let repetitions = arguments.next().map_or(Ok(5000), |text| text.parse())?;
    let (xmmd, paper) =
        (("xMMD", plain(XMmd::default())), ("Paper's, k-NN", helped(XssMmd::paper())));
    let [knn, forest, kernel, ridge] = regressors();
    let pair = |link, n, unlabelled, change: &dyn Fn(Population) -> Population| {
        let first = Population::new(link, n, unlabelled);
        [first, change(first)]
    };
    match &*study {
        "level" => {
            let tests =
                [xmmd, knn, forest, kernel, ridge, ("Paper's xMMD", plain(XMmd::paper())), paper];
            table(&tests, &null_settings(), repetitions)
        }
        "selective" => {
            let cases = [30, 100, 300]
                .into_iter()
                .flat_map(|n| [0.1, 0.25, 0.5, 1.0].map(|shift| (n, shift)));
            let setting = |(n, selection)| {
                let change = |first| Population { selection, ..first };
                (format!("n = {n}, shift {selection}"), pair(Link::Sum(0.95), n, 10 * n, &change))
            };
            table(&[knn, paper], &cases.map(setting).collect::<Vec<_>>(), repetitions)
        }
        "power" => {
            let permutation: Test =
                Box::new(|[x, _, y, _], seed| Ok(Mmd::default().seed(seed).test(x, y)?.p_value));
            let informative =
                [(60, 600), (150, 1500), (300, 0), (300, 300), (300, 1000), (300, 3000)];
            let cases = informative.map(|sizes| ("Informative", Link::Sum(0.95), 0.3, sizes));
            let noise =
                [(30, 300), (100, 1000)].map(|sizes| ("Noise, shift 1.5", Link::Noise, 1.5, sizes));
            let setting = |(name, link, shift, (n, unlabelled))| {
                let change = |first| Population { shift, ..first };
                (
                    format!("{name}, {n} + {unlabelled} unlabelled"),
                    pair(link, n, unlabelled, &change),
                )
            };
            let settings: Vec<_> = cases.into_iter().chain(noise).map(setting).collect();
            table(
                &[("Permutation", permutation), xmmd, knn, forest, kernel, ridge, paper],
                &settings,
                repetitions,
            )
        }
        _ => bail!("name a study: level, selective or power"),
    }
}
