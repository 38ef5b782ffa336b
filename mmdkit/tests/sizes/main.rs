//! How large a change is, where it is, and whether it matters.

mod adjusted;
mod distances;
mod places;

use mmd_core::kernels::engine::Draw;
use mmd_report::{Explained, FeatureRow};
use mmdkit::{Column, Options, Report, Table};

fn uniform(draw: &mut Draw) -> f64 {
    ((draw.bits() >> 11) as f64 + 0.5) / (1_u64 << 53) as f64
}

fn normal(draw: &mut Draw) -> f64 {
    (-2.0 * uniform(draw).ln()).sqrt() * (std::f64::consts::TAU * uniform(draw)).cos()
}

/// Two tables with these `names`, of which those in capitals hold levels. `row` is given the sample's number.
fn tables(
    names: &[&str],
    sizes: [usize; 2],
    seed: u64,
    row: impl Fn(f64, &mut Draw) -> Vec<f64>,
) -> [Table<'static>; 2] {
    let draw = &mut Draw::new(seed, 0);
    [0, 1].map(|side| {
        let rows = Vec::from_iter((0..sizes[side]).map(|_| row(side as f64, draw)));
        let column = |(k, name): (usize, &&str)| {
            let cells = rows.iter().map(|row| row[k]);
            let cells = match name.starts_with(char::is_uppercase) {
                true => Column::categories(cells.map(|level| Some(format!("L{level}")))),
                false => Column::numbers(Vec::from_iter(cells)),
            };
            (name.to_lowercase(), cells)
        };
        Table::new(names.iter().enumerate().map(column)).unwrap()
    })
}

fn quick() -> Options {
    Options::default().permutations(199)
}

fn test([x, y]: &[Table; 2], options: &Options) -> Report {
    mmdkit::test(x, y, options).unwrap()
}

fn found(report: &Report) -> &Explained {
    report.explained.as_ref().unwrap()
}

fn first(report: &Report) -> &FeatureRow {
    &found(report).features[0]
}

fn case(name: &str, options: &Options) -> Report {
    let path = |sample: &str| format!("tests/cases/{name}/{sample}.csv");
    mmdkit::test(&*path("reference"), &*path("current"), options).unwrap()
}

const ORDERS: [&str; 4] = ["Country", "amount", "age", "weight"];

/// An order from the first of four countries with this `share`, in which amounts and ages are higher.
fn order(share: f64, draw: &mut Draw) -> Vec<f64> {
    let country = if uniform(draw) < share { 0.0 } else { 1.0 + draw.below(3) as f64 };
    let high = f64::from(country == 0.0);
    let weight = if country == 0.0 { 0.2 / share } else { 0.8 / (1.0 - share) };
    vec![country, (high + 0.7 * normal(draw)).exp(), 40.0 + 10.0 * (high + normal(draw)), weight]
}
