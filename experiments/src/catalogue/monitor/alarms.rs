//! False alarms on mixed types, as a multiple of the budget.

use anyhow::Result;
use mmd_table::{Column, Source, Table};
use mmd_testkit::streams::{COLUMNS, Memory, Stream};
use rayon::prelude::*;

use super::{mean, monitor};
use crate::table::{Effort, Grid};

/// The rows of the reference and of a check, the run length, the references, and the checks against each.
type Case = (usize, usize, usize, usize, usize);

const INDEPENDENT: [Case; 14] = [
    (200, 1, 20, 100, 2000),
    (200, 1, 1000, 150, 10_000),
    (200, 1, 10_000, 150, 40_000),
    (200, 10, 100, 200, 1000),
    (200, 100, 100, 500, 50),
    (200, 10_000, 20, 900, 2),
    (1000, 1, 1000, 100, 10_000),
    (1000, 10, 10_000, 80, 15_000),
    (1000, 1000, 20, 300, 20),
    (10_000, 100, 1000, 50, 3000),
    (10_000, 1000, 100, 100, 150),
    (100_000, 1, 10_000, 16, 200_000),
    (100_000, 1000, 100, 20, 600),
    (100_000, 10_000, 20, 24, 80),
];

const DEPENDENT: [(Memory, &str, Case); 11] = [
    (Memory::Autoregression(0.2), "autoregression 0.2", (200, 10, 100, 100, 500)),
    (Memory::Autoregression(0.5), "autoregression 0.5", (200, 1, 1000, 60, 10_000)),
    (Memory::Autoregression(0.5), "autoregression 0.5", (1000, 100, 20, 60, 200)),
    (Memory::Autoregression(0.9), "autoregression 0.9", (200, 1, 100, 100, 2000)),
    (Memory::Autoregression(0.9), "autoregression 0.9", (1000, 1, 10_000, 60, 40_000)),
    (Memory::Autoregression(0.9), "autoregression 0.9", (1000, 1000, 20, 100, 20)),
    (Memory::Autoregression(0.99), "autoregression 0.99", (10_000, 100, 1000, 30, 2000)),
    (Memory::Runs(10, 0.5), "runs of 10 share 50%", (2000, 50, 100, 60, 500)),
    (Memory::Runs(500, 0.02), "runs of 500 share 2%", (10_000, 500, 100, 40, 200)),
    (Memory::Runs(500, 0.3), "runs of 500 share 30%", (10_000, 1, 1000, 30, 50_000)),
    (Memory::Runs(10_000, 0.001), "runs of 10,000 share 0.1%", (100_000, 10_000, 20, 16, 40)),
];

/// The most rows that are drawn at a time.
const BATCH: usize = 20_000;

const PROTOCOL: &str = "Nothing changes. A row has a normal number, a log-normal one that is correlated with it, a count, \
    a rating with missing cells, a uniform number, and categories of 2, 6 and some hundreds of levels. *Alarms* are those \
    raised over those that the budget allows, averaged over the references, with the standard error. The next column gives \
    that ratio for the references at 10%, 50% and 90%, which includes the noise of counting.";

fn typed(rows: mmd_testkit::Table) -> Result<Source<'static>> {
    let column = |(k, (name, is_category)): (usize, (&'static str, bool))| {
        let cells = Column::numbers(Vec::from_iter(rows.rows().map(|row| row[k])));
        (name, if is_category { cells.to_categories() } else { cells })
    };
    Ok(Table::new(COLUMNS.into_iter().enumerate().map(column))?.into())
}

fn row(memory: Memory, case: Case, effort: Effort) -> Result<Vec<String>> {
    let (m, n, run_length, references, checks) = case;
    let (references, checks) = (effort.repetitions(references), effort.checks(checks));
    let ratio = |reference: usize| {
        let mut stream =
            Stream::new(memory, effort.seed(&format!("{memory:?} {case:?}"), reference));
        let mut monitor = monitor(typed(stream.draw(m))?, Some(n), run_length as f64)?;
        for first in (0..n * checks).step_by(BATCH) {
            monitor.take(typed(stream.draw(BATCH.min(n * checks - first)))?, &mut drop)?;
        }
        Ok((
            monitor.history().alarm_count as f64 * run_length as f64 / checks as f64,
            f64::from(monitor.is_dependent()),
        ))
    };
    let (mut ratios, dependent): (Vec<f64>, Vec<f64>) =
        (0..references).into_par_iter().with_max_len(1).map(ratio).collect::<Result<_>>()?;
    ratios.sort_unstable_by(f64::total_cmp);
    let ([ratio, error], spread) =
        (mean(&ratios), [1, 5, 9].map(|tenths| format!("{:.1}", ratios[references * tenths / 10])));
    let sizes = [m, n, run_length].map(|size| size.to_string());
    let found = [
        format!("{references} × {checks}"),
        format!("{ratio:.2} ± {error:.2}"),
        spread.join(", "),
        format!("{:.0}%", 100.0 * mean(&dependent)[0]),
    ];
    Ok(sizes.into_iter().chain(found).collect())
}

const HEADER: [&str; 7] = [
    "reference",
    "rows a check",
    "run length",
    "references × checks",
    "alarms",
    "from one reference to another",
    "taken for dependent",
];

pub fn independent(effort: Effort) -> Result<Grid> {
    let rows = effort.some(&INDEPENDENT).iter().map(|&case| row(Memory::None, case, effort));
    Ok(Grid::new(
        "False alarms on independent rows",
        PROTOCOL,
        HEADER,
        rows.collect::<Result<_>>()?,
    ))
}

pub fn dependent(effort: Effort) -> Result<Grid> {
    let named = |&(memory, name, case): &(Memory, &str, Case)| {
        Ok([vec![name.into()], row(memory, case, effort)?].concat())
    };
    let rows = effort.some(&DEPENDENT).iter().map(named).collect::<Result<_>>()?;
    let protocol =
        "The same columns, made from normal variables that depend on those of the rows before.";
    Ok(Grid::new(
        "False alarms on dependent rows",
        protocol,
        ["rows"].into_iter().chain(HEADER),
        rows,
    ))
}
