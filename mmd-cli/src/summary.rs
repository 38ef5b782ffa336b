//! The result as text for a terminal.

use std::fmt::{self, Display, Formatter};

use crate::arguments::{Method, TestArguments};
use crate::report::{KernelRow, Report};

/// The kernels that are listed. `--json` has them all.
const KERNELS: usize = 3;

pub struct Summary<'a> {
    pub report: &'a Report,
    pub arguments: &'a TestArguments,
}

impl Display for Summary<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Report { finding, alpha, m, n, dimensions, seed, .. } = self.report;
        let (verdict, relation) = match finding.reject {
            true => ("Drift detected", "≤"),
            false => ("No drift detected", ">"),
        };
        writeln!(f, "{verdict}: p = {} {relation} alpha = {alpha}\n", short(finding.p_value))?;

        let method = match self.report.method {
            Method::Fuse => "MMD-FUSE",
            Method::Median => "MMD with the median bandwidth",
        };
        let labelings = match finding.exhaustive {
            true => format!("all {} labelings", finding.permutations + 1),
            false => format!("{} permutations, seed {seed}", finding.permutations),
        };
        writeln!(f, "  reference  {} ({m} rows)", self.arguments.reference.display())?;
        writeln!(f, "  current    {} ({n} rows)", self.arguments.current.display())?;
        writeln!(f, "  columns    {dimensions}")?;
        writeln!(f, "  test       {method}, {labelings}")?;
        writeln!(f, "  statistic  {}\n", short(finding.statistic))?;
        kernels(f, &finding.kernels)?;

        if !self.report.notes.is_empty() {
            writeln!(f)?;
        }
        self.report.notes.iter().try_for_each(|note| writeln!(f, "Note: {note}"))
    }
}

fn kernels(f: &mut Formatter<'_>, rows: &[KernelRow]) -> fmt::Result {
    let mut rows: Vec<&KernelRow> = rows.iter().collect();
    rows.sort_by(|a, b| b.share.total_cmp(&a.share));
    let title = match rows.len() {
        count if count > KERNELS => format!("top {KERNELS} of {count} kernels"),
        _ => "kernel".into(),
    };
    writeln!(f, "  {title:<20} {:>10} {:>10} {:>6}", "bandwidth", "MMD²", "share")?;
    for KernelRow { kernel, bandwidth, mmd2, share } in rows.into_iter().take(KERNELS) {
        let bandwidth = bandwidth.map_or_else(String::new, short);
        writeln!(f, "  {kernel:<20} {bandwidth:>10} {:>10} {:>5.0}%", short(*mmd2), 100.0 * share)?;
    }
    Ok(())
}

/// Three significant digits.
fn short(value: f64) -> String {
    let scientific = format!("{value:.2e}");
    match scientific.parse::<f64>() {
        Ok(0.0) => "0".into(),
        Ok(rounded) if (1e-4..1e6).contains(&rounded.abs()) => rounded.to_string(),
        _ => scientific,
    }
}
