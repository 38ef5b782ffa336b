//! Identifiers, text, lists, vectors, wild values and precision, from raw cells and with default options.

mod changes;
mod false_alarms;
mod output;

use mmd_core::kernels::engine::Draw;
use mmd_testkit::{Law, level};
use mmdkit::{Options, Report, Sample, Source};

/// A cell of a row, from the row's number and a generator.
type Cell<'c> = &'c (dyn Fn(usize, &mut Draw) -> String + Sync);

/// The same, with the sample's number first.
type CellOfSample<'c> = &'c (dyn Fn(u64, usize, &mut Draw) -> String + Sync);

fn csv(rows: usize, columns: &[(&str, Cell)], draw: &mut Draw) -> Source<'static> {
    let mut text = Vec::from_iter(columns.iter().map(|(name, _)| *name)).join(",");
    for row in 0..rows {
        let cells = columns.iter().map(|(_, cell)| format!("\"{}\"", cell(row, draw)));
        text += &format!("\n{}", Vec::from_iter(cells).join(","));
    }
    Source::bytes("sample.csv", text)
}

/// Tests a column of `before` against one of `after`, each beside a number that does not change.
fn change(rows: usize, name: &str, before: Cell, after: Cell, seed: u64) -> Report {
    let draw = &mut Draw::new(seed, 0);
    let [x, y] = [before, after].map(|cell| csv(rows, &[("x", &number), (name, cell)], draw));
    mmdkit::test(x, y, &Options::default()).unwrap()
}

fn normal(draw: &mut Draw) -> f64 {
    (0..12).map(|_| draw.below(1 << 20) as f64 / f64::from(1 << 20)).sum::<f64>() - 6.0
}

fn number(_: usize, draw: &mut Draw) -> String {
    format!("{:.4}", normal(draw))
}

fn letters(count: usize, draw: &mut Draw) -> String {
    (0..count).map(|_| char::from(b'a' + draw.below(26) as u8)).collect()
}

fn phrase(words: &[&str], count: usize, between: &str, draw: &mut Draw) -> String {
    Vec::from_iter((0..count).map(|_| words[draw.below(words.len())])).join(between)
}

fn vector(width: usize, shift: f64, draw: &mut Draw) -> String {
    format!(
        "[{}]",
        Vec::from_iter((0..width).map(|_| format!("{:.3}", normal(draw) + shift))).join(", ")
    )
}

fn unless_blank(percent: usize, cell: String, draw: &mut Draw) -> String {
    if draw.below(100) < percent { String::new() } else { cell }
}

const WORDS: [&str; 9] = ["good", "fast", "price", "works", "box", "nice", "well", "fine", "size"];

/// The change in the column that drifted most, which must have this `name`.
#[track_caller]
fn effect(report: &Report, name: &str) -> String {
    let first = &report.explained.as_ref().unwrap().features[0];
    assert!(first.drifted && first.name == name, "{report}");
    first.effect.clone()
}

fn outputs(report: &Report) -> String {
    format!("{report}{}{}", report.json(), report.html())
}

fn quick(seed: u64) -> Options {
    Options::default().permutations(99).seed(seed).explain(false)
}
