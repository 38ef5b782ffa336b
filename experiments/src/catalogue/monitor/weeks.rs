//! Two real series, with their whole weeks in random order so that nothing changes for good.

use anyhow::Result;
use mmd_monitor::Check;
use mmd_table::{Column, Source};
use mmd_testkit::Table;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use super::{mean, monitor};
use crate::data::{Store, series};
use crate::table::{Effort, Grid};

const REFERENCE: usize = 26;

struct Series {
    name: &'static str,
    columns: &'static [&'static str],
    /// The measured columns, in which faults are made.
    measured: &'static [&'static str],
    rows_a_day: usize,
    weeks: Vec<Table>,
}

#[derive(Clone, Copy)]
enum Fault {
    Stuck,
    Unit(f64, f64),
    Lost,
}

const FAULTS: [(Fault, &str); 6] = [
    (Fault::Stuck, "stuck"),
    (Fault::Lost, "30% lost"),
    (Fault::Unit(1000.0, 0.0), "× 1,000"),
    (Fault::Unit(0.01, 0.0), "÷ 100"),
    (Fault::Unit(10.0, 0.0), "× 10"),
    (Fault::Unit(1.8, 32.0), "× 1.8 + 32"),
];

fn load(store: &Store) -> Result<[Series; 2]> {
    #[rustfmt::skip]
    const BIKES: &[&str] = &[
        "season", "yr", "mnth", "hr", "holiday", "weekday", "workingday", "weathersit",
        "temp", "atemp", "hum", "windspeed", "casual", "registered", "cnt",
    ];
    const MARKET: &[&str] =
        &["period", "nswprice", "nswdemand", "vicprice", "vicdemand", "transfer", "class"];
    let weeks = series::days(store)?.as_chunks::<7>().0.iter().map(|days| join(days)).collect();
    Ok([
        Series { name: "hour.csv", columns: BIKES, measured: &BIKES[8..], rows_a_day: 24, weeks },
        Series {
            name: "elec.csv",
            columns: MARKET,
            measured: &MARKET[1..6],
            rows_a_day: 48,
            weeks: series::weeks(store)?,
        },
    ])
}

fn join(tables: &[Table]) -> Table {
    Table {
        values: tables.iter().flat_map(|table| table.values.clone()).collect(),
        columns: tables[0].columns,
    }
}

impl Series {
    fn source(&self, rows: &Table) -> Result<Source<'static>> {
        let column = |(k, name): (usize, &&'static str)| {
            (*name, Column::numbers(Vec::from_iter(rows.rows().map(|row| row[k]))))
        };
        Ok(mmd_table::Table::new(self.columns.iter().enumerate().map(column))?.into())
    }

    fn shuffled(&self, rng: &mut ChaCha8Rng) -> Vec<Table> {
        let mut weeks = self.weeks.clone();
        weeks.shuffle(rng);
        weeks
    }
}

pub fn false_alarms(store: &Store, effort: Effort) -> Result<Grid> {
    let mut rows = Vec::new();
    for series in &load(store)? {
        let sizes = [(None, "a week"), (Some(series.rows_a_day), "a day"), (Some(1), "a row")];
        for (reference, &(every, size)) in [REFERENCE, 8]
            .into_iter()
            .flat_map(|weeks| effort.some(&sizes).iter().map(move |size| (weeks, size)))
        {
            let cell = |run_length: f64| {
                let ratio = |order: usize| {
                    let weeks = series
                        .shuffled(&mut ChaCha8Rng::seed_from_u64(effort.seed(series.name, order)));
                    let mut monitor =
                        monitor(series.source(&join(&weeks[..reference]))?, every, run_length)?;
                    for week in &weeks[reference..] {
                        monitor.take(series.source(week)?, &mut drop)?;
                    }
                    Ok(monitor.history().alarm_count as f64 * run_length
                        / monitor.history().checks as f64)
                };
                let ratios: Vec<f64> = (0..effort.repetitions(100))
                    .into_par_iter()
                    .map(ratio)
                    .collect::<Result<_>>()?;
                let [ratio, error] = mean(&ratios);
                Ok(format!("{ratio:.2} ± {error:.2}"))
            };
            let labels = [series.name.into(), reference.to_string(), size.into()].map(Ok);
            rows.push(
                labels.into_iter().chain([20.0, 100.0, 1000.0].map(cell)).collect::<Result<_>>()?,
            );
        }
    }
    let protocol = "The first weeks of a random order are the reference, and the rest are checked. A cell holds the alarms \
        raised over those that the budget allows, averaged over 100 orders, with the standard error.";
    let header = ["file", "weeks in the reference", "a check", "run length 20", "100", "1,000"];
    Ok(Grid::new("False alarms on real weeks in random order", protocol, header, rows))
}

impl Fault {
    fn apply(self, week: &Table, column: usize, last: f64, rng: &mut ChaCha8Rng) -> Table {
        let mut week = week.clone();
        for cell in week.values.iter_mut().skip(column).step_by(week.columns) {
            *cell = match self {
                Self::Stuck => last,
                Self::Unit(factor, offset) => *cell * factor + offset,
                Self::Lost => {
                    if rng.random_bool(0.3) {
                        f64::NAN
                    } else {
                        *cell
                    }
                }
            };
        }
        week
    }
}

/// For each measured column and each fault, 1 if an alarm names that column within two checks.
fn found(series: &Series, seed: u64) -> Result<Vec<f64>> {
    let rng = &mut ChaCha8Rng::seed_from_u64(seed);
    let weeks = series.shuffled(rng);
    let reference = join(&weeks[..REFERENCE]);
    let cases = series.measured.iter().flat_map(|name| FAULTS.map(|(fault, _)| (name, fault)));
    let one = |(name, fault): (&&str, Fault)| {
        let (first, column) = (
            rng.random_range(REFERENCE..weeks.len() - 2),
            series.columns.iter().position(|own| own == name).unwrap_or(0),
        );
        let mut monitor = monitor(series.source(&reference)?, None, 1000.0)?;
        monitor.update(series.source(&weeks[first])?)?;
        let (last, mut is_found) =
            (weeks[first].rows().last().map_or(0.0, |row| row[column]), false);
        for week in &weeks[first + 1..first + 3] {
            let names = |check: &Check| {
                check
                    .alarm
                    .iter()
                    .flat_map(|alarm| &alarm.features)
                    .any(|one| one.drifted && one.name == *name)
            };
            is_found |= monitor
                .update(series.source(&fault.apply(week, column, last, rng))?)?
                .iter()
                .any(names);
        }
        Ok(f64::from(is_found))
    };
    cases.map(one).collect()
}

pub fn faults(store: &Store, effort: Effort) -> Result<Grid> {
    let mut rows = Vec::new();
    for series in &load(store)? {
        let orders = (0..effort.repetitions(20)).into_par_iter();
        let all: Vec<Vec<f64>> = orders
            .map(|order| found(series, effort.seed(series.name, order)))
            .collect::<Result<_>>()?;
        for (k, name) in series.measured.iter().enumerate() {
            let share = |fault: usize| {
                format!(
                    "{:.0}%",
                    100.0
                        * mean(&Vec::from_iter(
                            all.iter().map(|own| own[k * FAULTS.len() + fault])
                        ))[0]
                )
            };
            rows.push(
                [format!("{}: {name}", series.name)]
                    .into_iter()
                    .chain((0..FAULTS.len()).map(share))
                    .collect(),
            );
        }
    }
    let protocol = "The reference has 26 weeks, a check has one, and the run length is 1,000. A cell holds the share of 20 orders in which an \
        alarm names the column within two checks. A stuck column keeps its last value. In elec.csv, vicprice, vicdemand and \
        transfer are stuck in 38% of all weeks, which makes that normal for them.";
    Ok(Grid::new(
        "Faults found in real weeks",
        protocol,
        ["column"].into_iter().chain(FAULTS.map(|(_, name)| name)),
        rows,
    ))
}
