//! Numbers and times as people read them.

use chrono::{DateTime, NaiveTime};

/// How a value is written.
///
/// ```
/// use mmd_table::Format;
///
/// assert_eq!([0.012345, 2007.0, 3e-9].map(|v| Format::Number.write(v)), ["0.0123", "2007", "3.00e-9"]);
/// assert_eq!(Format::Number.write_to(0.99681, 0.0031), "0.9968");
/// assert_eq!(Format::Time.write(86_400.0), "1970-01-02");
/// assert_eq!([0.0, 0.0004, 0.38, 0.9996].map(|v| Format::Share.write(v)), ["0%", "0.04%", "38%", "99.96%"]);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Three significant digits, and all before the point.
    Number,
    /// Seconds since 1970, as a date with any time of day.
    Time,
    /// A percentage, which is 0 or 100 only if it is exactly that.
    Share,
}

impl Format {
    /// The value in this format.
    pub fn write(self, value: f64) -> String {
        self.write_to(value, 0.0)
    }

    /// With enough digits to show two of `step`, unless that is 0.
    pub fn write_to(self, value: f64, step: f64) -> String {
        let magnitude = |value: f64| value.abs().log10().floor() as i32;
        let trimmed = |value: f64, decimals: i32| match decimals {
            ..=0 => format!("{value:.0}"),
            _ => format!("{value:.*}", decimals as usize)
                .trim_end_matches('0')
                .trim_end_matches('.')
                .into(),
        };
        match self {
            Self::Time => match DateTime::from_timestamp_micros((value * 1e6).round() as i64) {
                Some(time) if time.time() == NaiveTime::MIN => time.date_naive().to_string(),
                Some(time) => time.naive_utc().to_string(),
                None => Self::Number.write(value),
            },
            Self::Share if value <= 0.0 || value >= 1.0 => format!("{:.0}%", 100.0 * value),
            Self::Share => {
                let from_end = 100.0 * value.min(1.0 - value);
                let for_step = if step == 0.0 { 0 } else { -magnitude(100.0 * step) };
                trimmed(
                    100.0 * value,
                    (-magnitude(from_end)).max(i32::from(value < 0.1)).max(for_step.min(3)),
                ) + "%"
            }
            Self::Number if value == 0.0 || !value.is_finite() => (value + 0.0).to_string(),
            Self::Number => {
                let for_step = if step == 0.0 {
                    0
                } else {
                    magnitude(value).saturating_sub(magnitude(step)) + 2
                };
                let digits = for_step.clamp(3, 15);
                match (1e-4..1e12).contains(&value.abs()) {
                    true => trimmed(value, digits - 1 - magnitude(value)),
                    false => format!("{value:.*e}", digits as usize - 1),
                }
            }
        }
    }

    /// A value before and after, as in "10.2 → 11.4".
    pub fn change(self, [before, after]: [f64; 2]) -> String {
        format!(
            "{} → {}",
            self.write_to(before, after - before),
            self.write_to(after, after - before)
        )
    }
}
