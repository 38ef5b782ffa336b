//! What a caller can choose.

use std::fmt;
use std::str::FromStr;

use mmd_drift::Tolerance;
use mmd_table::{Reading, Schema};
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result, require};

const RUN_LENGTHS: std::ops::RangeInclusive<f64> = 2.0..=1e9;
const ALPHA: f64 = 0.05;

/// The seconds in each unit of time, with its spellings.
const UNITS: [(u64, &[&str]); 5] = [
    (604_800, &["w", "week", "weeks"]),
    (86_400, &["d", "day", "days"]),
    (3600, &["h", "hour", "hours"]),
    (60, &["min", "m", "minute", "minutes"]),
    (1, &["s", "second", "seconds"]),
];

/// How often a check is made. It parses from a number of rows, or from a length of time such as `15min`, `6h`, `1d`, `2w`
/// or `1mo`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Every {
    /// After so many rows.
    Rows(u64),
    /// After so many seconds, by the column of times.
    Seconds(u64),
    /// After so many calendar months, by the column of times.
    Months(u64),
}

impl FromStr for Every {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim();
        let (digits, unit) =
            text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
        let count = if digits.is_empty() && !unit.is_empty() {
            Some(1)
        } else {
            digits.parse::<u32>().ok()
        };
        // pandas writes a month as M, and others a minute as m.
        let every =
            count.filter(|&count| count > 0 && unit != "M").map(u64::from).and_then(|count| {
                match &*unit.trim().to_lowercase() {
                    "" | "row" | "rows" => Some(Self::Rows(count)),
                    "mo" | "month" | "months" => Some(Self::Months(count)),
                    unit => UNITS
                        .iter()
                        .find(|(_, names)| names.contains(&unit))
                        .map(|(seconds, _)| Self::Seconds(count * seconds)),
                }
            });
        every.ok_or_else(|| {
            Error::Setting(format!("{text:?} is neither a number of rows from 1 nor a length of time such as 15min, 6h, 1d, 2w or 1mo"))
        })
    }
}

impl fmt::Display for Every {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Rows(rows) => write!(f, "{rows}"),
            Self::Months(months) => write!(f, "{months}mo"),
            Self::Seconds(all) => {
                let (seconds, names) =
                    UNITS.iter().find(|(seconds, _)| all % seconds == 0).unwrap_or(&UNITS[4]);
                write!(f, "{}{}", all / seconds, names[0])
            }
        }
    }
}

/// The settings of a [`Monitor`](crate::Monitor).
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Settings {
    /// The mean number of checks between false alarms, from 2 to 10⁹. By default it is 1,000.
    pub run_length: Option<f64>,
    /// How often a check is made. By default there is one for each batch.
    pub every: Option<Every>,
    /// A distance, above 0 and below 1, up to which a change does not matter.
    pub tolerance: Option<f64>,
    /// The most that the chance may be of an alarm naming an unchanged column beside a changed one. By default it is 0.05.
    pub alpha: Option<f64>,
    /// The seed of the rows that the views learn from, and of the simulation that sets the threshold.
    pub seed: u64,
    /// Whether rows count as independent, even if those of the reference look dependent.
    pub independent: bool,
    /// How files are read, and which columns are tested. Where an option has two values, the second is for the batches.
    pub reading: Reading,
}

impl Settings {
    /// The run length, or its default.
    pub fn chosen_run_length(&self) -> f64 {
        self.run_length.unwrap_or(1000.0)
    }

    pub(crate) fn chosen_alpha(&self) -> f64 {
        self.alpha.unwrap_or(ALPHA)
    }

    pub(crate) fn option(&self, name: &str) -> String {
        self.reading.interface.option(name)
    }

    pub(crate) fn check(&self) -> Result<()> {
        let (run_length, alpha) = (self.chosen_run_length(), self.chosen_alpha());
        require!(
            RUN_LENGTHS.contains(&run_length),
            "{} is {run_length}, but it must be from 2 to 10⁹ checks",
            self.option("run_length")
        );
        require!(
            alpha > 0.0 && alpha < 1.0,
            "{} is {alpha}, but it must be above 0 and below 1",
            self.option("alpha")
        );
        require!(
            !matches!(self.every, Some(Every::Rows(0) | Every::Seconds(0) | Every::Months(0))),
            "{} must be above 0",
            self.option("every")
        );
        self.tolerance.map(Tolerance::new).transpose()?;
        Ok(())
    }

    /// Takes what may change from one run to the next from the settings that are `given` now. Any other that is given must be
    /// as it was.
    pub(crate) fn resume(&mut self, given: &Self, schema: &Schema) -> Result<()> {
        let (stored, now) = (&mut self.reading, &given.reading);
        (stored.interface, stored.embedder) = (now.interface, now.embedder.clone());
        // A column that has appeared can be ignored from now on.
        let new = Vec::from_iter(
            now.ignore.iter().filter(|name| !schema.has(name) && !stored.ignore.contains(name)),
        );
        stored.ignore.extend(new.into_iter().cloned());
        macro_rules! renew {
            ($($name:ident),+) => { $(if !now.$name.is_empty() { stored.$name.clone_from(&now.$name) })+ };
        }
        renew!(sheet, delimiter, decimal, header);

        let stored = &self.reading;
        let differ =
            |now: &[String], stored: &[String]| now.iter().any(|name| !stored.contains(name));
        let others = [
            ("run_length", given.run_length.is_some_and(|now| now != self.chosen_run_length())),
            ("every", given.every.is_some() && given.every != self.every),
            ("tolerance", given.tolerance.is_some() && given.tolerance != self.tolerance),
            ("alpha", given.alpha.is_some_and(|now| now != self.chosen_alpha())),
            ("seed", given.seed != 0 && given.seed != self.seed),
            ("independent", given.independent && !self.independent),
            ("columns", differ(&now.columns, &stored.columns)),
            ("include", differ(&now.include, &stored.include)),
            ("ignore", differ(&now.ignore, &stored.ignore)),
            ("categorical", differ(&now.categorical, &stored.categorical)),
            ("text", differ(&now.text, &stored.text)),
            ("given", differ(&now.given, &stored.given)),
            ("missing", differ(&now.missing, &stored.missing)),
            ("group", differ(now.group.as_slice(), stored.group.as_slice())),
            ("time", differ(now.time.as_slice(), stored.time.as_slice())),
            ("counts", differ(now.counts.as_slice(), stored.counts.as_slice())),
            (
                "sample_weight",
                differ(now.sample_weight.as_slice(), stored.sample_weight.as_slice()),
            ),
        ];
        let other = others.iter().find(|(_, differs)| *differs).map(|(name, _)| self.option(name));
        require!(
            other.is_none(),
            "{} is not what the state was started with; leave it out, or start another state",
            other.unwrap_or_default()
        );
        Ok(())
    }
}
