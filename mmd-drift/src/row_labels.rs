//! Recognises a counter, an identifier or a timestamp, which differs between any two batches.

use std::collections::HashSet;
use std::fmt;

use crate::{Column, Match, Table};

/// In fewer rows than this, cells may be consecutive or all different by chance.
const ENOUGH_ROWS: usize = 10;

/// What is counted in a name such as `Sample Number`, `row_no` or `customerid`.
const NUMBERED: [&str; 16] = [
    "row",
    "sample",
    "serial",
    "record",
    "order",
    "invoice",
    "case",
    "account",
    "customer",
    "ticket",
    "user",
    "item",
    "session",
    "event",
    "transaction",
    "patient",
];

const TIME_WORDS: [&str; 10] =
    ["timestamp", "time", "datetime", "date", "ts", "at", "epoch", "created", "updated", "dt"];

const MONTHS: [&str; 12] =
    ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];

/// Why a column says which row this is, and not what was measured.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RowLabel {
    /// An unnamed first column, or consecutive whole numbers in any order.
    Counter,
    /// Text that is different in nearly every row, or mostly distinct cells under a name such as `user_id`.
    Identifier,
    /// Dates or times, or numbers that stand for them under a name such as `created_at`.
    Timestamp,
}

impl fmt::Display for RowLabel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Counter => "row counter",
            Self::Identifier => "identifier",
            Self::Timestamp => "timestamp",
        })
    }
}

impl RowLabel {
    /// A rule must hold in each table that has the column, and none does on cells that are all missing.
    pub(crate) fn of(column: &Match, tables: [&Table; 2]) -> Option<Self> {
        let both = column.cells(tables);
        let each = |rule: &dyn Fn(&Column) -> bool| {
            both.iter().flatten().all(|cells| cells.holds().is_some() && rule(cells))
        };
        let is_key = || each(&is_whole) && (each(&identifies) || are_disjoint(both));
        let is_compound = |word: &str| {
            ["id", "key"]
                .iter()
                .any(|end| word.strip_suffix(end).is_some_and(|what| NUMBERED.contains(&what)))
        };
        let words = words(&column.name);
        let words: Vec<&str> = words.iter().map(String::as_str).collect();
        let is_first = column.places.iter().flatten().all(|&place| place == 0);
        let by_name = match words[..] {
            // pandas and R write their row index first, without a name.
            [] if is_first => Some(Self::Counter),
            ["unnamed:", "0", ..] | ["index", "level", _] => Some(Self::Counter),
            ["timestamp"] => Some(Self::Timestamp),
            ["t" | "time"] if each(&ticks) => Some(Self::Timestamp),
            ["index" | "idx"] | ["id", ..] | [.., "id" | "uuid" | "guid" | "key"] if is_key() => {
                Some(Self::Identifier)
            }
            [.., word] if is_compound(word) && is_key() => Some(Self::Identifier),
            [.., what, "number" | "no" | "nr" | "num"]
                if NUMBERED.contains(&what)
                    && each(&|cells| is_whole(cells) && 4 * distinct(cells) > cells.rows()) =>
            {
                Some(Self::Identifier)
            }
            _ if words.iter().any(|word| TIME_WORDS.contains(word))
                && each(&|cells| stands_for_time(cells, &words)) =>
            {
                Some(Self::Timestamp)
            }
            _ => None,
        };
        let is_version = words.iter().any(|word| ["version", "release", "build"].contains(word))
            && !words.contains(&"date");
        by_name
            .or_else(|| (!is_version && each(&is_dated)).then_some(Self::Timestamp))
            .or_else(|| each(&counts).then_some(Self::Counter))
            .or_else(|| each(&is_unique_text).then_some(Self::Identifier))
    }
}

/// In lower case, from `user_id`, `User ID` or `userId`.
fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for letter in name.chars() {
        if letter.is_uppercase() && spaced.ends_with(char::is_lowercase) {
            spaced.push(' ');
        }
        spaced.push(letter);
    }
    spaced
        .split([' ', '_', '-', '.'])
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
        .collect()
}

fn present(cells: &Column) -> impl Iterator<Item = f64> + Clone {
    cells.values().filter(|value| !value.is_nan())
}

fn distinct(cells: &Column) -> usize {
    present(cells).map(f64::to_bits).collect::<HashSet<_>>().len()
}

/// Categories are stored as whole numbers.
fn is_whole(cells: &Column) -> bool {
    present(cells).all(|value| value.fract() == 0.0)
}

fn counts(cells: &Column) -> bool {
    let (rows, first) = (cells.rows(), cells.number(0));
    let range = || cells.values().fold(first, f64::max) - cells.values().fold(first, f64::min);
    // Most columns fail within a few rows.
    let mut seen = HashSet::new();
    let is_new = |value: f64| {
        value.fract() == 0.0
            && (value - first).abs() < rows as f64
            && seen.insert((value - first) as i64)
    };
    cells.levels().is_none()
        && rows >= ENOUGH_ROWS
        && cells.values().all(is_new)
        && range() == (rows - 1) as f64
}

/// Rises by equal steps.
fn ticks(cells: &Column) -> bool {
    let steps = cells.values().zip(cells.values().skip(1)).map(|(before, after)| after - before);
    let first = steps.clone().next().unwrap_or(0.0);
    cells.levels().is_none()
        && cells.rows() >= ENOUGH_ROWS
        && steps.into_iter().all(|step| (step - first).abs() < 1e-3 * first)
}

/// Mostly distinct, or so long that reading the numbers has rounded them together.
fn identifies(cells: &Column) -> bool {
    present(cells).any(|value| value > 1e16) || 2 * distinct(cells) > cells.rows()
}

/// Each table has many values, and hardly any of the other's, as with an order that has several rows.
fn are_disjoint(both: [Option<&Column>; 2]) -> bool {
    let values = |cells: &Column| {
        HashSet::<String>::from_iter((0..cells.rows()).filter_map(|row| cells.text(row)))
    };
    let [Some(first), Some(second)] = both.map(|cells| cells.map(values)) else { return false };
    let fewer = first.len().min(second.len());
    fewer >= 2 * ENOUGH_ROWS && 10 * first.intersection(&second).count() < fewer
}

fn is_unique_text(cells: &Column) -> bool {
    let filled = || present(cells).count();
    cells.levels().is_some_and(|levels| 10 * levels.len() > 9 * (cells.rows() / 2))
        && filled() >= ENOUGH_ROWS.max(cells.rows() / 2)
        && 10 * distinct(cells) > 9 * filled()
}

/// Text with a time of day in it, or Unix times from 2001 to 2096 in the unit that the name has, if any.
/// For a date, also numbers such as 20240131 and the day numbers of spreadsheets.
fn stands_for_time(cells: &Column, words: &[&str]) -> bool {
    if let Some(levels) = cells.levels() {
        return mostly(levels, |level| {
            level.contains(':') && level.contains(|c: char| c.is_ascii_digit())
        });
    }
    let within = |low: f64, high: f64| present(cells).all(|value| (low..high).contains(&value));
    let units = [("s", 1.0), ("ms", 1e3), ("us", 1e6), ("ns", 1e9)];
    let named = units.into_iter().find(|(name, _)| words.contains(name));
    let is_date = words.contains(&"date") && !words.contains(&"to") && is_whole(cells);
    units
        .into_iter()
        .any(|unit| named.is_none_or(|named| named == unit) && within(1e9 * unit.1, 4e9 * unit.1))
        || is_date && (within(1.9e7, 2.1e7) || within(3e4, 6e4))
}

fn is_dated(cells: &Column) -> bool {
    cells.holds_times() || cells.levels().is_some_and(|levels| mostly(levels, is_date))
}

fn mostly(levels: &[String], rule: impl Fn(&str) -> bool) -> bool {
    let tried = levels.iter().take(1000);
    10 * tried.clone().filter(|level| rule(level)).count() > 9 * tried.len()
}

/// As in 2024-01-31, 2024-01, 1/31/24, 31.01.2024, 31-Jan-24 or Jan 31, 2024, with anything after it.
fn is_date(text: &str) -> bool {
    let day = text.split_once('T').filter(|(day, _)| day.len() == 10).map_or(text, |(day, _)| day);
    let parts = day.split(|c: char| !c.is_alphanumeric()).filter(|part| !part.is_empty());
    let parts: Vec<&str> = parts.take(4).collect();
    let number =
        |part: &str, digits: usize| part.parse::<u16>().ok().filter(|_| part.len() <= digits);
    let is_year = |part: &str| number(part, 4).is_some_and(|year| (1800..2200).contains(&year));
    let up_to =
        |part: &str, most: u16| number(part, 2).is_some_and(|value| (1..=most).contains(&value));
    let is_month = |part: &str| {
        MONTHS.iter().any(|month| part.to_lowercase().starts_with(month)) && part.len() <= 9
    };
    // Points also divide the parts of a version number.
    let is_short = |day: &str, month: &str, year: &str| {
        year.len() == 2
            && number(year, 2).is_some()
            && (!text.contains('.') || day.len() + month.len() >= 4)
    };
    let starts_date = |parts: &[&str]| match *parts {
        [year, month] => {
            is_year(year) && month.len() == 2 && up_to(month, 12) && !text.contains('.')
        }
        [year, month, day, ..] if is_year(year) => {
            (up_to(month, 12) || is_month(month)) && up_to(day, 31)
        }
        [first, second, year, ..] => {
            let fits =
                |day: &str, month: &str| up_to(day, 31) && (up_to(month, 12) || is_month(month));
            (fits(first, second) || fits(second, first))
                && (is_year(year) || is_short(first, second, year))
        }
        _ => false,
    };
    // A day of the week may come first.
    starts_date(&parts)
        || (parts.len() == 4
            && parts[0].chars().all(char::is_alphabetic)
            && is_year(parts[3])
            && starts_date(&parts[1..]))
}

#[test]
fn dates_are_told_from_versions_and_ranges() {
    for date in [
        "2024-01-31T10:00",
        "2024-01",
        "1/31/24 9:05",
        "31.01.2024",
        "05.01.24",
        "31-OCT-24",
        "Jan 31, 2024",
        "Tue, 30 Jan 2024",
    ] {
        assert!(is_date(date), "{date}");
    }
    for other in ["1.2.10", "10-19", "2024", "May", "192.168.1.10", "555-12-34", "2024.01"] {
        assert!(!is_date(other), "{other}");
    }
}
