//! What a run leaves behind: CSV, Markdown and SVG.

mod figures;
mod histograms;
mod published;
mod rates;

use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result};
use serde::Serialize;

use crate::catalogue::Experiment;
use crate::runner::Verdicts;
use crate::table::{Table, View};

/// One table in each format.
struct Rendered {
    csv: Vec<u8>,
    markdown: String,
    svg: String,
}

/// Writes the table's CSV and SVG files, and returns its section of the experiment's page.
pub fn write_table(table: &Table, verdicts: &Verdicts, folder: &Path) -> Result<String> {
    let Rendered { csv, markdown, svg } = match &table.view {
        View::Histograms(limit) => histograms::render(table, verdicts, limit)?,
        View::Curves(_) | View::Dots => rates::render(table, verdicts)?,
    };
    let Table { name, title, protocol, repetitions, .. } = table;
    write_whole(&folder.join(format!("{name}.csv")), &csv)?;
    write_whole(&folder.join(format!("{name}.svg")), svg.replace('\n', "").as_bytes())?;
    Ok(format!(
        "## {title}\n\n`{name}`, {repetitions} repetitions. {protocol}\n\n{markdown}\n![{title}]({name}.svg)\n\n"
    ))
}

pub fn write_page(
    experiment: &Experiment,
    command: &str,
    sections: &[String],
    folder: &Path,
) -> Result<()> {
    let key = "A cell holds the share of repetitions that reject at α = 0.05, and its 95% interval. Below it stands any \
               published value: ✓ within two standard errors of ours, ~ within three, and ✗ beyond. `default` marks mmdkit's \
               tests as users get them. The others are the papers' forms.";
    let page = format!(
        "# {}\n\n```sh\n{command}\n```\n\n{key}\n\n{}",
        experiment.title,
        sections.concat()
    );
    write_whole(
        &folder.join(format!("{}.md", experiment.name)),
        (page.trim_end().to_owned() + "\n").as_bytes(),
    )
}

/// The file appears complete or not at all.
pub fn write_whole(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || -> Result<()> {
        let folder = path.parent().context("it has no folder")?;
        std::fs::create_dir_all(folder)?;
        let mut file =
            tempfile::Builder::new().make_in(folder, |path| std::fs::File::create_new(path))?;
        file.write_all(bytes)?;
        Ok(file.persist(path).map(drop)?)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// A reader that has gone away does not stop the work, whose results are in files.
pub fn print(text: &str) {
    let _ = std::io::stdout().write_all(text.as_bytes());
}

fn csv(rows: &[impl Serialize]) -> Result<Vec<u8>> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    rows.iter().try_for_each(|row| writer.serialize(row))?;
    Ok(writer.into_inner()?)
}

/// The first row is the header.
fn markdown(rows: &[Vec<String>]) -> String {
    let line = |cells: &Vec<String>| format!("| {} |\n", cells.join(" | "));
    let rule = "|---".repeat(rows[0].len()) + "|\n";
    [line(&rows[0]), rule].into_iter().chain(rows[1..].iter().map(line)).collect()
}

/// A name from `published.csv`, with room to breathe.
fn spaced(name: &str) -> String {
    name.replace(';', ", ")
}
