//! The result as text for a terminal.

use std::fmt::{self, Display, Formatter};

use mmd_drift::Format;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::steering::printable;
use crate::{Assistance, Explained, KernelRow, Report, Role, TypicalRows};

/// The terms of a fused statistic, and the drifted columns, that are listed.
const KERNELS: usize = 3;
const COLUMNS: usize = 10;

/// The most room that a column's name gets.
pub(crate) const NAME_WIDTH: usize = 28;

impl Display for Report {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}\n", printable(&self.headline().join(": ")))?;
        let answers = self.answers();
        answers.iter().try_for_each(|answer| writeln!(f, "{}", printable(answer)))?;
        if !answers.is_empty() {
            writeln!(f)?;
        }
        if let Some(explained) = self.explained.as_ref().filter(|_| self.has_changed()) {
            columns(f, explained)?;
            writeln!(f, "  size       {}", wrapped(&printable(&explained.size_clause())))?;
            explained.typical.iter().try_for_each(|rows| typical(f, rows, &self.run.sources[1]))?;
        }
        for (heading, fact) in self.facts() {
            // A path must stay in one piece, so that it can be copied.
            let fact = printable(&fact);
            writeln!(
                f,
                "  {heading:<10} {}",
                if heading == "resampling" { wrapped(&fact) } else { fact }
            )?;
        }
        if self.views.is_empty() {
            writeln!(f, "  statistic  {}\n", short(self.statistic))?;
            kernels(f, &self.kernels)?;
        }
        self.assistance.iter().try_for_each(|assistance| unlabelled(f, assistance))?;

        if !self.notes.is_empty() || !self.findings.is_empty() {
            writeln!(f)?;
        }
        self.findings
            .iter()
            .try_for_each(|finding| writeln!(f, "Finding: {}", printable(&finding.message)))?;
        self.notes.iter().try_for_each(|note| writeln!(f, "Note: {}", printable(note)))
    }
}

/// Breaks a fact into lines that fit beside its heading.
pub(crate) fn wrapped(fact: &str) -> String {
    const INDENT: usize = 13;
    const WIDTH: usize = 100;
    let mut lines = vec![String::new()];
    for word in fact.split(' ') {
        match lines.last_mut() {
            Some(line) if line.is_empty() => line.push_str(word),
            Some(line) if INDENT + line.width() + word.width() < WIDTH => line.extend([" ", word]),
            _ => lines.push(word.into()),
        }
    }
    lines.join(&format!("\n{:INDENT$}", ""))
}

/// Cut or padded to `width` places on a terminal.
pub(crate) fn fitted(text: &str, width: usize) -> String {
    let mut text = text.to_owned();
    if text.width() > width {
        let mut used = 1;
        let fits = |letter: &char| {
            used += letter.width().unwrap_or(0);
            used <= width
        };
        text = text.chars().take_while(fits).chain(['…']).collect();
    }
    format!("{text}{}", " ".repeat(width.saturating_sub(text.width())))
}

fn columns(f: &mut Formatter<'_>, explained: &Explained) -> fmt::Result {
    let shown = explained.shown();
    let (title, listed) = match shown.partition_point(|feature| feature.changed) {
        0 if explained.correlation.is_some() || explained.segment.is_some() => return Ok(()),
        0 => ("closest", &shown[..1]),
        count => ("column", &shown[..count.min(COLUMNS)]),
    };
    let names = Vec::from_iter(listed.iter().map(|feature| printable(&feature.name)));
    let width = names.iter().map(|name| name.width()).fold(title.len(), usize::max).min(NAME_WIDTH);
    let sizes = Vec::from_iter(listed.iter().map(|feature| feature.size().text()));
    let room = sizes.iter().map(|size| size.width()).max().unwrap_or(0);
    writeln!(f, "  {title:<width$}  {:>6}  {:<room$}  change", "p", "distance")?;
    for ((name, size), feature) in names.iter().zip(&sizes).zip(listed) {
        let (name, p_value, effect) =
            (fitted(name, width), short(feature.p_value), printable(&feature.effect));
        writeln!(f, "  {name}  {p_value:>6}  {size:<room$}  {effect}")?;
    }
    if shown.len() > COLUMNS {
        writeln!(
            f,
            "  … and {} more, which the JSON and the HTML report list",
            shown.len() - COLUMNS
        )?;
    }
    writeln!(f)
}

fn typical(f: &mut Formatter<'_>, rows: &TypicalRows, source: &str) -> fmt::Result {
    let Some(first) = rows.current.first() else { return Ok(()) };
    if first.file.is_some() {
        let files = Vec::from_iter(
            rows.current.iter().filter_map(|row| row.file.as_deref()).map(printable),
        );
        return writeln!(f, "  typical    {}", files.join("\n             "));
    }
    let places = Vec::from_iter(
        rows.current.iter().map(|row| row.line.unwrap_or(row.row as u64).to_string()),
    );
    let (unit, plural) = (
        if first.line.is_some() { "line" } else { "row" },
        if places.len() > 1 { "s" } else { "" },
    );
    writeln!(f, "  typical    {unit}{plural} {} of {}", places.join(", "), printable(source))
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
            Role::InView { z, .. } => writeln!(f, "{z:>6.1}")?,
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
    if assistance.variance_ratio == 1.0 {
        return Ok(());
    }
    writeln!(f, "\n  The variance is {percent:.0}% of what the labelled rows alone give.")
}

fn short(value: f64) -> String {
    Format::Number.write(value)
}
