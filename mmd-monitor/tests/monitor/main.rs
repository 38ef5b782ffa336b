//! The monitor through its public interface.

mod alarms;
mod arrival;
mod budget;
mod state;

use mmd_monitor::{Check, Every, Monitor, Settings};
use mmd_table::{Column, Source, Table};
use mmd_testkit::streams::COLUMNS;

type Rows = mmd_testkit::Table;

fn columns(rows: &Rows) -> Vec<(&'static str, Column<'static>)> {
    let column = |(k, (name, is_category)): (usize, (&'static str, bool))| {
        let cells = Column::numbers(Vec::from_iter(rows.rows().map(|row| row[k])));
        (name, if is_category { cells.to_categories() } else { cells })
    };
    COLUMNS.into_iter().enumerate().map(column).collect()
}

fn source(columns: Vec<(&str, Column<'static>)>) -> Source<'static> {
    Table::new(columns).unwrap().into()
}

fn typed(rows: &Rows) -> Source<'static> {
    source(columns(rows))
}

/// The `rows`, with a `change` to each cell of the column with this `name`.
fn changed(mut rows: Rows, name: &str, mut change: impl FnMut(f64) -> f64) -> Rows {
    let column = COLUMNS.iter().position(|(own, _)| *own == name).unwrap();
    rows.values
        .iter_mut()
        .skip(column)
        .step_by(COLUMNS.len())
        .for_each(|cell| *cell = change(*cell));
    rows
}

fn part(rows: &Rows, range: std::ops::Range<usize>) -> Rows {
    rows.select(|row| range.contains(&row))
}

fn settings(every: Option<u64>, run_length: f64) -> Settings {
    let mut settings = Settings::default();
    (settings.every, settings.run_length) = (every.map(Every::Rows), Some(run_length));
    settings
}

fn monitor(reference: &Rows, every: Option<u64>, run_length: f64) -> Monitor {
    Monitor::new(typed(reference), settings(every, run_length)).unwrap()
}

/// The columns that a check's alarm names.
fn named(check: &Check) -> Vec<&str> {
    check.alarm.iter().flat_map(|alarm| &alarm.features).map(|feature| &*feature.name).collect()
}
