//! Cuts time into periods, and tells when one has far fewer rows than usual.

use std::collections::VecDeque;

use chrono::{DateTime, Datelike, NaiveDate, NaiveTime};
use mmd_table::Format;
use serde::{Deserialize, Serialize};

use crate::history::Finding;
use crate::settings::Every;

const DAY: f64 = 86_400.0;

/// No Unix time in seconds is so large, so a larger number is in milliseconds or less.
const LATEST: f64 = 1e11;

/// The usual size of a check is that of so many before it.
const RECENT: usize = 28;

/// A check is short below this share of the usual rows, and below the second share of what a few recent ones had. Weekends are then usual.
const SHORT: [f64; 2] = [0.25, 0.5];

/// Where fewer rows than this are usual, chance alone could bring almost none.
const MANY: u64 = 30;

/// Periods of one length. The first starts with the day, or the shorter period, of the first row.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Calendar {
    every: Every,
    /// The start of the period 0, in seconds or in months.
    origin: f64,
}

pub(crate) fn in_seconds(time: f64) -> f64 {
    (0..3).fold(time, |time, _| if time.abs() > LATEST { time / 1000.0 } else { time })
}

fn months(time: f64) -> f64 {
    DateTime::from_timestamp(time.floor() as i64, 0)
        .map_or(0.0, |date| f64::from(date.year()) * 12.0 + f64::from(date.month0()))
}

impl Calendar {
    /// For rows of which the first has this `time`.
    pub fn new(every: Every, time: f64) -> Self {
        let origin = match every {
            Every::Seconds(length) => time - time.rem_euclid((length as f64).min(DAY)),
            _ => months(time),
        };
        Self { every, origin }
    }

    pub fn period(self, time: f64) -> i64 {
        let periods = match self.every {
            Every::Months(length) => (months(time) - self.origin) / length as f64,
            Every::Seconds(length) | Every::Rows(length) => (time - self.origin) / length as f64,
        };
        periods.floor().clamp(-1e15, 1e15) as i64
    }

    /// The time at which a period starts.
    pub fn label(self, period: i64) -> String {
        Format::Time.write(match self.every {
            Every::Months(length) => {
                let months = (self.origin + period as f64 * length as f64) as i32;
                let date = NaiveDate::from_ymd_opt(
                    months.div_euclid(12),
                    months.rem_euclid(12) as u32 + 1,
                    1,
                );
                date.unwrap_or_default().and_time(NaiveTime::MIN).and_utc().timestamp() as f64
            }
            Every::Seconds(length) | Every::Rows(length) => {
                self.origin + period as f64 * length as f64
            }
        })
    }
}

/// The rows of the last few checks.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Sizes(VecDeque<u64>);

impl Sizes {
    /// Those of the periods in which the reference has these `times`, but for the first and the last, which may not be whole.
    pub fn of_reference(every: Every, mut times: Vec<f64>) -> Self {
        times.retain(|time| time.is_finite());
        times.sort_unstable_by(f64::total_cmp);
        let (mut sizes, Some(&first)) = (Self::default(), times.first()) else {
            return Self::default();
        };
        let calendar = Calendar::new(every, first);
        let periods = Vec::from_iter(times.into_iter().map(|time| calendar.period(time)));
        for [before, own, _] in Vec::from_iter(periods.chunk_by(|a, b| a == b)).array_windows() {
            sizes.skip(own[0] - before[0] - 1);
            sizes.add(own.len() as u64);
        }
        sizes
    }

    pub fn add(&mut self, rows: u64) {
        self.0.drain(..(self.0.len() + 1).saturating_sub(RECENT));
        self.0.push_back(rows);
    }

    /// Adds so many periods without rows. A long gap counts as a short one, or the next would be usual.
    pub fn skip(&mut self, periods: i64) {
        (0..periods.min(2)).for_each(|_| self.add(0));
    }

    /// The usual rows, if these are far fewer.
    pub fn usual_beside(&self, rows: u64) -> Option<u64> {
        let is_below = |&&other: &&u64| rows as f64 >= SHORT[0] * other as f64;
        (2 * self.0.iter().filter(is_below).count() < self.0.len()).then_some(())?;
        let mut sorted = Vec::from_iter(self.0.iter().copied());
        sorted.sort_unstable();
        let usual = sorted[sorted.len() / 2];
        (usual >= MANY
            && (rows as f64)
                < SHORT[1] * sorted[(1 + sorted.len() / 20).min(sorted.len() / 2)] as f64)
            .then_some(usual)
    }

    /// The finding on a check of so many `rows`, if they are too few.
    pub fn finding(&self, rows: u64) -> Option<Finding> {
        if rows == 0 {
            return Some(Finding::new("empty", None, "The batch is empty.".into()));
        }
        let message =
            |usual| format!("The batch has {rows} row(s), where about {usual} are usual.");
        self.usual_beside(rows).map(|usual| Finding::new("short", None, message(usual)))
    }
}
