//! The monitor's false alarms and delays.

mod alarms;
mod cusum;
mod delays;
mod weeks;

use anyhow::Result;
use mmd_monitor::{Every, Monitor, Settings};
use mmd_table::Source;

use crate::data::Store;
use crate::table::{Effort, Grid};

pub const TABLES: &[&str] = &[
    "monitor-delays",
    "monitor-independent",
    "monitor-dependent",
    "monitor-weeks",
    "monitor-faults",
];

pub fn grid(name: &str, store: &Store, effort: Effort) -> Result<Grid> {
    match name {
        "monitor-delays" => delays::grid(effort),
        "monitor-independent" => alarms::independent(effort),
        "monitor-dependent" => alarms::dependent(effort),
        "monitor-weeks" => weeks::false_alarms(store, effort),
        _ => weeks::faults(store, effort),
    }
}

/// A monitor that checks after so many `rows`, or else after each batch.
fn monitor(reference: Source, rows: Option<usize>, run_length: f64) -> Result<Monitor> {
    let mut settings = Settings::default();
    (settings.every, settings.run_length) =
        (rows.map(|rows| Every::Rows(rows as u64)), Some(run_length));
    Ok(Monitor::new(reference, settings)?)
}

/// The mean of some `values`, and its standard error.
fn mean(values: &[f64]) -> [f64; 2] {
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
    [mean, (squares / (count * (count - 1.0).max(1.0))).sqrt()]
}
