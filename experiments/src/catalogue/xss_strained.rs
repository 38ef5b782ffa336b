//! Our own study of xssMMD where its assumptions are strained.

use anyhow::Result;
use mmd_testkit::Law;
use mmd_testkit::semi_supervised::{Labelling, Link, Population};
use rand::RngExt;

use crate::methods::{default_xss, default_xss_others, paper_xss, xss_line_up};
use crate::table::{Data, Setting, Table};

fn setting(label: String, [first, second]: [Population; 2]) -> Setting {
    Setting::new(label, move |draws| {
        let mut rng = draws.own();
        Data::with_covariates(first.draw(rng.random()), second.draw(rng.random()))
    })
}

pub fn tables() -> Result<Vec<Table>> {
    Ok(vec![level(), regressors(), selective(), noise()])
}

const FLAGS: Law = Law::Flags(0.1);

/// How the covariates of each sample go with its responses.
const LINKS: [(&str, [Link; 2]); 8] = [
    ("informative", [Link::Sum(0.95); 2]),
    ("useless", [Link::Noise; 2]),
    ("different laws", [Link::Sum(0.95), Link::Noise]),
    ("sorted", [Link::Noisy(Law::Gaussian, 0.3); 2]),
    ("ties", [Link::Noisy(Law::Ties(3), 0.03), Link::Mistaken(Law::Ties(3), 0.1)]),
    ("flags", [Link::Noisy(FLAGS, 0.25), Link::Mistaken(FLAGS, 0.2)]),
    ("Cauchy", [Link::Noisy(Law::Cauchy, 0.3); 2]),
    ("log-normal", [Link::Noisy(Law::LogNormal, 0.1), Link::Mistaken(Law::LogNormal, 0.3)]),
];

/// The links of this name, with m and n labelled rows.
pub fn null_setting(name: &str, (m, n): (usize, usize)) -> Setting {
    let (_, [first, second]) =
        LINKS.into_iter().find(|links| links.0 == name).expect("it is listed");
    let population =
        |link, rows| Population { sorted: name == "sorted", ..Population::new(link, rows, 300) };
    setting(format!("{name};{m}+{n}"), [population(first, m), population(second, n)]).null(true)
}

fn level() -> Table {
    let sizes = [(20, 20), (20, 100), (100, 100), (200, 200)];
    let rows = LINKS.into_iter().flat_map(|(name, _)| sizes.map(|sizes| null_setting(name, sizes)));
    Table::new("xss-level", "False alarms of xMMD and xssMMD", 3000)
        .protocol(
            "The responses have one law. Each setting gives the labelled rows of each sample, which also has 300 unlabelled \
             ones. With different laws, ties, flags (10% ones) and log-normal responses, the covariates have another law in each sample.",
        )
        .settings(rows)
        .methods(xss_line_up().into_iter().skip(1))
}

fn regressors() -> Table {
    Table::new("xss-regressors", "False alarms with the other regressors", 1500)
        .protocol("These are the hardest sizes of the table above.")
        .settings(LINKS.map(|(name, _)| null_setting(name, (20, 100))))
        .methods(default_xss_others())
}

fn selective() -> Table {
    use Labelling::{Random, Slope, Step};
    let labellings = [
        ("slope 0.1", [Random, Slope(0.1)]),
        ("slope 0.3", [Random, Slope(0.3)]),
        ("slope 0.8", [Random, Slope(0.8)]),
        ("slopes -0.4 and 0.8", [Slope(-0.4), Slope(0.8)]),
        ("step", [Random, Step(1.5)]),
    ];
    let mut settings = Vec::new();
    for (name, link) in [("strong", Link::Sum(0.95)), ("weak", Link::Noisy(Law::Gaussian, 1.5))] {
        for n in [30, 100, 300] {
            let population =
                |labelling| Population { labelling, ..Population::new(link, n, 10 * n) };
            let one = |(how, both): (&str, [Labelling; 2])| {
                setting(format!("{name};n={n};{how}"), both.map(population))
            };
            settings.extend(labellings.map(|labelling| one(labelling).null(true)));
        }
    }
    Table::new("xss-selective", "False alarms when the labelling is selective", 1000)
        .protocol(
            "Both whole samples have one law, and n of their 11n rows are labelled. In Y, or in both, the log odds of a label have \
             a slope on the first covariate, for each of its standard deviations, or step up by 1.5 where it is above 0.5 of them. \
             Strong covariates decide the response, and weak ones explain 31% of its variance. A refusal counts as no alarm.",
        )
        .settings(settings)
        .methods([paper_xss(), default_xss()])
}

fn noise() -> Table {
    let row = |n| {
        let first = Population::new(Link::Noise, n, 10 * n);
        setting(format!("n={n}"), [first, Population { shift: 1.5, ..first }]).at(n as f64)
    };
    Table::new("xss-noise", "Power with covariates of pure noise", 2000)
        .protocol("A normal response, shifted by half a standard deviation in Y, with ten unrelated covariates and 10n unlabelled rows.")
        .curves("n")
        .settings([20, 40, 70, 100].map(row))
        .methods(xss_line_up())
}
