//! Statistics against the distribution that they should approach.

use anyhow::Result;
use serde::Serialize;

use super::{Rendered, csv, figures, spaced};
use crate::runner::Verdicts;
use crate::table::Table;

const BINS: usize = 40;
const QUANTILES: [f64; 3] = [0.05, 0.5, 0.95];

/// One bar, as a row of the CSV file.
#[derive(Serialize)]
pub struct Bin<'t> {
    setting: &'t str,
    method: &'t str,
    pub from: f64,
    pub to: f64,
    pub density: f64,
    pub limit: f64,
}

/// The value at which the distribution function reaches `probability`.
fn invert(limit: &dyn Fn(f64) -> f64, probability: f64) -> f64 {
    let (mut low, mut high) = (-1e3_f64, 1e3_f64);
    while high - low > 1e-6 {
        let middle = low.midpoint(high);
        *(if limit(middle) < probability { &mut low } else { &mut high }) = middle;
    }
    high
}

pub fn render(table: &Table, verdicts: &Verdicts, limit: &dyn Fn(f64) -> f64) -> Result<Rendered> {
    let line = |name: String, values: [f64; 3], gap: String| {
        [vec![name], values.map(|value| format!("{value:.3}")).into(), vec![gap]].concat()
    };
    let header =
        ["", "5% quantile", "Median", "95% quantile", "Largest gap between distribution functions"];
    let mut rows = vec![
        header.map(String::from).into(),
        line("Limit".into(), QUANTILES.map(|p| invert(limit, p)), String::new()),
    ];
    let (mut bins, mut names) = (Vec::new(), Vec::new());
    for (setting, row) in table.settings.iter().zip(verdicts) {
        for (method, verdicts) in table.methods.iter().zip(row) {
            let mut values: Vec<f64> = verdicts.iter().map(|verdict| verdict.statistic).collect();
            values.sort_by(f64::total_cmp);
            let count = values.len() as f64;
            let gaps = values
                .iter()
                .enumerate()
                .map(|(k, &value)| (limit(value) - (k as f64 + 0.5) / count).abs());
            let gap = gaps.fold(0.0, f64::max) + 0.5 / count;
            let name = format!("{}, {}", method.name, spaced(&setting.label));
            rows.push(line(
                name.clone(),
                QUANTILES.map(|p| values[(p * count) as usize]),
                format!("{gap:.3}"),
            ));
            names.push(name);

            let first = values[0].min(invert(limit, 0.001));
            let width =
                (values[values.len() - 1].max(invert(limit, 0.999)) - first) * 1.001 / BINS as f64;
            bins.extend((0..BINS).map(|bin| {
                let [from, to] = [bin, bin + 1].map(|edge| first + width * edge as f64);
                let inside = values.partition_point(|&value| value < to)
                    - values.partition_point(|&value| value < from);
                let (density, limit) =
                    (inside as f64 / count / width, (limit(to) - limit(from)) / width);
                Bin { setting: &setting.label, method: &method.name, from, to, density, limit }
            }));
        }
    }
    let panels: Vec<_> = names.iter().zip(bins.chunks(BINS)).collect();
    Ok(Rendered {
        csv: csv(&bins)?,
        cells: rows,
        summary: String::new(),
        svg: figures::histograms(&table.title, &panels)?,
    })
}
