//! Writes the README's example files: `cargo run -p mmd-cli --example example_data -- examples`.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use mmd_testkit::Law;

fn main() -> anyhow::Result<()> {
    let folder = PathBuf::from(std::env::args().nth(1).unwrap_or_else(|| ".".into()));
    orders(&folder)?;
    complete(&folder)?;
    partly_labelled(&folder)
}

/// In April the amounts have risen, a channel is new, and many ratings are missing. May starts as March was. Its ratings
/// are missing from the 8th to the 11th, and its amounts have risen from the 20th on.
fn orders(folder: &Path) -> anyhow::Result<()> {
    for (month, name, rows) in
        [(3, "orders-march", 600), (4, "orders-april", 450), (5, "orders-may", 1200)]
    {
        let mut text = String::from("order_id,date,amount,items,channel,region,rating\n");
        for (k, row) in Law::Gaussian.sample(rows, 6, 10 + month).rows().enumerate() {
            let (id, day, is_april) =
                (10_000 * month + 7 * k as u64, 1 + 30 * k / rows, month == 4);
            let [is_dearer, is_unrated] =
                [20..31, 8..12].map(|days| is_april || month == 5 && days.contains(&day));
            let amount = (3.7 + 0.5 * row[0] + if is_dearer { 0.2 } else { 0.0 }).exp();
            let items = (2.5 + 0.6 * row[0] + row[1]).round().max(1.0);
            let channel = match row[2] {
                1.2.. if is_april => "app",
                ..0.3 => "web",
                _ => "store",
            };
            let region =
                ["north", "east", "south", "west"][(1.5 + row[3]).round().clamp(0.0, 3.0) as usize];
            let rating = (4.0 + row[4]).round().clamp(1.0, 5.0).to_string();
            let rating = if row[5] > if is_unrated { 0.4 } else { 2.0 } { "" } else { &rating };
            writeln!(
                text,
                "{id},2026-0{month}-{day:02},{amount:.2},{items},{channel},{region},{rating}"
            )?;
        }
        std::fs::write(folder.join(name).with_extension("csv"), text)?;
    }
    Ok(())
}

/// A cheap `sensor` reading for every row, and a costly `assay` for one in ten. Both have risen in June.
fn partly_labelled(folder: &Path) -> anyhow::Result<()> {
    for (seed, (name, shift)) in (3..).zip([("assays-may", 0.0), ("assays-june", 0.5)]) {
        let mut text = String::from("sensor,temperature,assay\n");
        for (k, row) in Law::Gaussian.sample(1500, 3, seed).rows().enumerate() {
            let sensor = row[0] + shift;
            let assay = if k % 10 == 0 {
                format!("{:.2}", 8.0 + sensor + 0.2 * row[2])
            } else {
                String::new()
            };
            writeln!(text, "{sensor:.2},{:.1},{assay}", 20.0 + 3.0 * row[1])?;
        }
        std::fs::write(folder.join(name).with_extension("csv"), text)?;
    }
    Ok(())
}

/// Four standardised features. In `current`, the means and variances stay the same, but `load`
/// and `latency` have come apart.
fn complete(folder: &Path) -> anyhow::Result<()> {
    let files = [("reference", 500, 0.8), ("current", 400, 0.2), ("holdout", 400, 0.8)];
    for (seed, (name, rows, correlation)) in (0..).zip(files) {
        let mut text = String::from("load,latency,size,score\n");
        for row in Law::Gaussian.sample(rows, 4, seed).rows() {
            let latency =
                correlation * row[0] + f64::sqrt(1.0 - correlation * correlation) * row[1];
            writeln!(text, "{:.3},{latency:.3},{:.3},{:.3}", row[0], row[2], row[3])?;
        }
        std::fs::write(folder.join(name).with_extension("csv"), text)?;
    }
    Ok(())
}
