//! The result as text for a terminal.

use std::fmt::{self, Display, Formatter};

use crate::arguments::{Method, TestArguments};
use crate::assistance::Assistance;
use crate::report::{KernelRow, Report, Role};

/// The terms of a fused statistic that are listed. `--json` has them all.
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
            Method::Agg => "MMDAgg",
            Method::Median => "MMD with the median bandwidth",
            Method::Xmmd => "xMMD",
            Method::Xss => "xssMMD",
        };
        let labelings = match finding.exhaustive {
            true => format!("all {} labelings", finding.permutations + 1),
            false if finding.permutations == 0 => format!("normal approximation, seed {seed}"),
            false => format!("{} permutations, seed {seed}", finding.permutations),
        };
        let rows = if finding.assistance.is_some() { "labelled rows" } else { "rows" };
        writeln!(f, "  reference  {} ({m} {rows})", self.arguments.reference.display())?;
        writeln!(f, "  current    {} ({n} {rows})", self.arguments.current.display())?;
        match &self.arguments.responses[..] {
            [] => writeln!(f, "  columns    {dimensions}")?,
            names => writeln!(f, "  responses  {}", names.join(","))?,
        }
        writeln!(f, "  test       {method}, {labelings}")?;
        writeln!(f, "  statistic  {}\n", short(finding.statistic))?;
        kernels(f, &finding.kernels)?;
        finding.assistance.iter().try_for_each(|assistance| unlabelled(f, assistance))?;

        if !self.report.notes.is_empty() {
            writeln!(f)?;
        }
        self.report.notes.iter().try_for_each(|note| writeln!(f, "Note: {note}"))
    }
}

fn kernels(f: &mut Formatter<'_>, rows: &[KernelRow]) -> fmt::Result {
    let mut listed: Vec<&KernelRow> = rows.iter().collect();
    let titles = if let Role::Term { .. } = rows[0].role {
        let share = |row: &KernelRow| if let Role::Term { share } = row.role { share } else { 0.0 };
        listed.sort_by(|a, b| share(b).total_cmp(&share(a)));
        listed.truncate(KERNELS);
        format!("{:>6}", "share")
    } else {
        format!("{:>10} {:>8} {:>9}", "quantile", "p", "threshold")
    };
    let title = match rows.len() {
        count if count > listed.len() => format!("top {KERNELS} of {count} kernels"),
        _ => "kernel".into(),
    };
    writeln!(f, "  {title:<20} {:>10} {:>10} {titles}", "bandwidth", "MMD²")?;
    for KernelRow { kernel, bandwidth, mmd2, role } in listed {
        let bandwidth = bandwidth.map_or_else(String::new, short);
        write!(f, "  {kernel:<20} {bandwidth:>10} {:>10} ", short(*mmd2))?;
        match *role {
            Role::Term { share } => writeln!(f, "{:>5.0}%", 100.0 * share)?,
            Role::Test { quantile, p_value, threshold, reject, .. } => {
                let [quantile, p_value, threshold] = [quantile, p_value, threshold].map(short);
                let mark = if reject { "  drift" } else { "" };
                writeln!(f, "{quantile:>10} {p_value:>8} {threshold:>9}{mark}")?;
            }
        }
    }
    Ok(())
}

fn unlabelled(f: &mut Formatter<'_>, assistance: &Assistance) -> fmt::Result {
    writeln!(
        f,
        "\n  {:<9} {:>10} {:>10} {:>10} {:>6}",
        "", "unlabelled", "covariates", "R²", "weight"
    )?;
    for (file, found) in ["reference", "current"].into_iter().zip(&assistance.unlabelled) {
        let r_squared = found.r_squared.map_or("not used".into(), |value| format!("{value:.2}"));
        let (rows, covariates, weight) = (found.rows, found.covariates.len(), found.weight);
        writeln!(f, "  {file:<9} {rows:>10} {covariates:>10} {r_squared:>10} {weight:>6.2}")?;
    }
    let percent = 100.0 * assistance.variance_ratio;
    writeln!(f, "\n  The variance is {percent:.0}% of what the labelled rows alone give.")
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
