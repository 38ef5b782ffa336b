//! The problems of Santoro, Waghmare and Panaretos (arXiv 2508.07982), and Blob as in DUAL (arXiv 2510.11140).

use anyhow::Result;
use mmd_testkit::Table as Rows;
use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

use super::drift::{Sampler, by, chain, shaped};
use crate::methods::{auto, defaults};
use crate::table::{Data, Setting, Table};

fn setting(label: &str, rows: usize, sampler: impl Sampler) -> Setting {
    Setting::new(label, move |draws| {
        let rng = &mut draws.own();
        Data::new(sampler(rows, false, rng), sampler(rows, true, rng))
    })
    .at(rows as f64)
}

fn problems() -> [Setting; 8] {
    let problem = |label, columns, shape: fn(&mut [f64], bool, &mut ChaCha8Rng)| {
        setting(label, 100, shaped(columns, shape))
    };
    [
        problem("chain 0.55;d=500", 500, |row, y, _| chain(row, 0.5 + by(0.05, y))),
        problem("chain 0.6;d=500", 500, |row, y, _| chain(row, 0.5 + by(0.1, y))),
        problem("factor;d=500", 500, |row, y, rng| {
            let (share, common) = (0.5 + by(0.025, y), rng.sample::<f64, _>(StandardNormal));
            row.iter_mut().for_each(|v| *v = share.sqrt() * common + (1.0 - share).sqrt() * *v);
        }),
        problem("block;d=1500", 1500, |row, y, _| {
            let common = 3_f64.sqrt() * row[1499];
            row[1495..].iter_mut().filter(|_| y).for_each(|v| *v = common);
        }),
        problem("mixture;d=1500", 1500, |row, y, rng| {
            row[0] += by(if rng.random() { 4.0 } else { -4.0 }, y)
        }),
        problem("cube;d=1000", 1000, |row, y, rng| {
            row.iter_mut().for_each(|v| *v = rng.random());
            row[..30].iter_mut().filter(|_| y).for_each(|v| *v = 0.1 + 0.8 * *v);
        }),
        problem("sphere;d=50", 50, |row, y, rng| {
            let factor = (1.0 + by(0.015, y)) / row.iter().map(|v| v * v).sum::<f64>().sqrt();
            row.iter_mut()
                .for_each(|v| *v = factor * *v + 0.02 * rng.sample::<f64, _>(StandardNormal));
        }),
        problem("means;d=1000", 1000, |row, y, _| {
            row[..2].iter_mut().for_each(|v| *v += by(1.0, y))
        }),
    ]
}

/// The authors' program draws with the covariance LᵀL, where LLᵀ is the one that it states.
fn blob(rows: usize, drifted: bool, rng: &mut ChaCha8Rng) -> Rows {
    const VARIANCE: f64 = 0.03;
    const COVARIANCES: [f64; 9] = [-0.02, -0.022, -0.024, -0.026, 0.0, 0.02, 0.022, 0.024, 0.026];
    let shape: fn(&mut [f64], bool, &mut ChaCha8Rng) = |row, y, rng| {
        let (blob, first) = (rng.random_range(0..9_u8), VARIANCE.sqrt());
        let across = by(COVARIANCES[usize::from(blob)], y) / first;
        row[0] = f64::from(blob / 3) + first * row[0] + across * row[1];
        row[1] = f64::from(blob % 3) + (VARIANCE - across * across).sqrt() * row[1];
    };
    shaped(2, shape)(rows, drifted, rng)
}

pub fn tables() -> Result<Vec<Table>> {
    let protocol = "There are 100 rows a side. The published rate is the best of all tests in the stored results of \
Santoro, Waghmare and Panaretos (arXiv 2508.07982).

| Problem | X | Y |
|---|---|---|
| chain | Normal, with correlations 0.5^abs(i − j) | 0.55 or 0.6 in place of 0.5 |
| factor | Normal, with all correlations 0.5 | All are 0.525 |
| block | N(0, I) | The last 5 × 5 block of the covariance is all 3s |
| mixture | N(0, I) | One column is half N(−4, 1) and half N(4, 1) |
| cube | Uniform on the unit cube | 30 columns shrink to [0.1, 0.9] |
| sphere | The unit sphere, with noise of σ = 0.02 | The radius is 1.015 |
| means | N(0, I) | Two means are 1 |";
    let wide = Table::new("covariance", "Eight problems in many columns", 500)
        .protocol(protocol)
        .published("covariance")
        .quoted(&["Best"]);
    let protocol = "X is N(centre, 0.03·I) on a 3 × 3 grid of unit spacing. In Y, eight of the nine blobs are stretched \
along a slant. The published rates are from Table 2 of DUAL (arXiv 2510.11140).";
    let blobs = Table::new("blob", "Blob", 500)
        .protocol(protocol)
        .published("blob")
        .quoted(&["MMDAgg", "DUAL"])
        .curves("rows a side");
    let sizes = [100, 200, 300, 400].map(|rows| setting(&format!("n={rows}"), rows, blob));
    Ok(vec![
        wide.settings(problems()).methods([auto()]),
        blobs.settings(sizes).methods(defaults()).methods([auto()]),
    ])
}
