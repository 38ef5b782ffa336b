//! Writes the README's example files: `cargo run -p mmd-cli --example example_data -- examples`.

use std::fmt::Write;
use std::path::PathBuf;

use mmd_testkit::Law;

/// Four standardised features. In `current`, the means and variances stay the same, but `load`
/// and `latency` have come apart.
fn main() -> anyhow::Result<()> {
    let folder = PathBuf::from(std::env::args().nth(1).unwrap_or_else(|| ".".into()));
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
