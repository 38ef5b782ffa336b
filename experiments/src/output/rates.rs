//! Rejection rates, their intervals, and their agreement with the published ones.

use anyhow::Result;
use serde::Serialize;

use super::{Rendered, csv, figures, published, spaced};
use crate::methods::ALPHA;
use crate::runner::Verdicts;
use crate::table::Table;

/// One cell, as a row of the CSV file.
#[derive(Serialize)]
pub struct Rate<'t> {
    setting: &'t str,
    method: &'t str,
    null: bool,
    repetitions: usize,
    pub power: f64,
    pub low: f64,
    pub high: f64,
    pub published: Option<f64>,
    /// Ours less the published value, in standard errors.
    z: Option<f64>,
}

/// Wilson's 95% interval.
fn interval(share: f64, count: usize) -> [f64; 2] {
    let added = 1.96_f64.powi(2) / count as f64;
    let radius = (added * (share * (1.0 - share) + added / 4.0)).sqrt();
    [-radius, radius].map(|offset| ((share + added / 2.0 + offset) / (1.0 + added)).clamp(0.0, 1.0))
}

/// The gap between two shares, over its standard error if both estimate one probability.
fn z_score((ours, m): (f64, usize), (theirs, n): (f64, usize)) -> f64 {
    let (m, n) = (m as f64, n as f64);
    let share = (ours * m + theirs * n) / (m + n);
    if ours == theirs {
        0.0
    } else {
        (ours - theirs) / (share * (1.0 - share) * (1.0 / m + 1.0 / n)).sqrt()
    }
}

impl Rate<'_> {
    fn cell(&self) -> String {
        let Self { power, low, high, .. } = self;
        let comparison = self.published.zip(self.z).map(|(published, z)| {
            let mark = ["✓", "~", "✗"][usize::from(z.abs() > 2.0) + usize::from(z.abs() > 3.0)];
            format!("<br>{published:.3} {mark}")
        });
        format!("{power:.3} <sub>{low:.3}–{high:.3}</sub>{}", comparison.unwrap_or_default())
    }
}

/// Setting by setting.
pub fn all<'t>(table: &'t Table, verdicts: &Verdicts) -> Result<Vec<Rate<'t>>> {
    let (mut rates, repetitions) = (Vec::new(), table.repetitions);
    let counterparts = published::all()?;
    for (setting, row) in table.settings.iter().zip(verdicts) {
        for (method, verdicts) in table.methods.iter().zip(row) {
            let (setting, null, method) = (&*setting.label, setting.null, &*method.name);
            let key = (table.published, setting, method);
            let theirs = counterparts
                .iter()
                .find(|p| (Some(&*p.experiment), &*p.setting, &*p.method) == key);
            let power = verdicts.iter().filter(|verdict| verdict.reject).count() as f64
                / repetitions as f64;
            let [low, high] = interval(power, repetitions);
            let z = theirs.and_then(|theirs| {
                Some(z_score((power, repetitions), (theirs.power, theirs.repetitions?)))
            });
            let published = theirs.map(|theirs| theirs.power);
            rates.push(Rate { setting, method, null, repetitions, power, low, high, published, z });
        }
    }
    Ok(rates)
}

pub fn render(table: &Table, verdicts: &Verdicts) -> Result<Rendered> {
    let rates = all(table, verdicts)?;
    let (cells, summary) = (grid(table, &rates)?, summary(table, &rates));
    Ok(Rendered { csv: csv(&rates)?, cells, summary, svg: figures::rates(table, &rates)? })
}

/// A table of one setting is turned on its side.
fn grid(table: &Table, rates: &[Rate]) -> Result<Vec<Vec<String>>> {
    let quoted = table.quoted.iter().map(|name| format!("{name} (published)"));
    let (names, known) =
        (table.methods.iter().map(|method| spaced(&method.name)).chain(quoted), published::all()?);
    let mut rows = vec![Vec::from_iter(std::iter::once(String::new()).chain(names))];
    for row in rates.chunks(table.methods.len()) {
        let label = spaced(row[0].setting)
            + if row[0].null && !rates.iter().all(|r| r.null) { " (null)" } else { "" };
        let quote = |&method: &&str| {
            let key = (table.published, row[0].setting, method);
            let found =
                known.iter().find(|p| (Some(&*p.experiment), &*p.setting, &*p.method) == key);
            found.map_or(String::new(), |found| found.power.to_string())
        };
        rows.push(
            std::iter::once(label)
                .chain(row.iter().map(Rate::cell))
                .chain(table.quoted.iter().map(quote))
                .collect(),
        );
    }
    if let [names, cells] = &rows[..] {
        rows =
            names.iter().zip(cells).map(|(name, cell)| vec![name.clone(), cell.clone()]).collect();
    }
    Ok(rows)
}

fn summary(table: &Table, rates: &[Rate]) -> String {
    let mut sentences = Vec::new();
    let gaps: Vec<f64> = rates.iter().filter_map(|rate| rate.z).collect();
    if !gaps.is_empty() {
        let close = gaps.iter().filter(|z| z.abs() <= 2.0).count();
        sentences.push(format!(
            "{close} of {} published values are within two standard errors.",
            gaps.len()
        ));
    }
    let promised = rates
        .iter()
        .zip(table.methods.iter().cycle())
        .filter(|(rate, method)| rate.null && method.is_default());
    if let Some(highest) = promised.map(|(rate, _)| rate.power).reduce(f64::max) {
        let error = (ALPHA * (1.0 - ALPHA) / table.repetitions as f64).sqrt();
        sentences.push(format!("Under the null, a default rejects at most {highest:.3}; the standard error at α is {error:.3}."));
    }
    if sentences.is_empty() { String::new() } else { format!("\n{}\n", sentences.join(" ")) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn intervals_and_scores_are_the_textbook_ones() {
        // scipy.stats.binomtest(k, n).proportion_ci(method="wilson")
        let found = [interval(81.0 / 263.0, 263), interval(0.0, 20)].concat();
        assert!(found.iter().zip([0.2553, 0.3662, 0.0, 0.1611]).all(|(a, b)| (a - b).abs() < 1e-4));
        assert!((z_score((0.55, 200), (0.45, 200)) - 2.0).abs() < 1e-12);
        assert_eq!(z_score((1.0, 10), (1.0, 500)), 0.0);
    }
}
