//! Recognises a counter, an identifier or a timestamp, which differs between any two batches.

use std::fmt;

use foldhash::HashSet;

use crate::cells::is_date;
use crate::column::Column;
use crate::names::{TIME_WORDS, denies_dates, words};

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
    /// The index of a pandas or Dask table, by the word of the file that holds it.
    Index,
    /// The key of folders such as `month=3`, which is a period or tells the samples apart.
    Partition,
    /// The column that the caller named as the group, or one such as `user_id` whose values come and go.
    Group,
}

impl fmt::Display for RowLabel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Counter => "row counter",
            Self::Identifier => "identifier",
            Self::Timestamp => "timestamp",
            Self::Index => "index",
            Self::Partition => "folder name",
            Self::Group => "group",
        })
    }
}

impl RowLabel {
    /// A rule must hold in each table that has the column, and none does on cells that are all missing.
    /// `is_first` says that it is the first column of each.
    pub(crate) fn of(name: &str, both: [Option<&Column>; 2], is_first: bool) -> Option<Self> {
        let each = |rule: &dyn Fn(&Column) -> bool| {
            both.iter().flatten().all(|cells| cells.holds().is_some() && rule(cells))
        };
        let is_key = || each(&is_whole) && (each(&identifies) || are_disjoint(both));
        let is_compound = |word: &str| {
            ["id", "key"]
                .iter()
                .any(|end| word.strip_suffix(end).is_some_and(|what| NUMBERED.contains(&what)))
        };
        let words = words(name);
        let words: Vec<&str> = words.iter().map(String::as_str).collect();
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
        by_name
            .or_else(|| {
                (each(&is_dated) && (each(&|cells| cells.holds_times()) || !denies_dates(name)))
                    .then_some(Self::Timestamp)
            })
            .or_else(|| each(&counts).then_some(Self::Counter))
            .or_else(|| each(&is_unique_text).then_some(Self::Identifier))
    }
}

fn distinct(cells: &Column) -> usize {
    match cells.levels() {
        Some(levels) => levels.len(),
        None => cells.present().map(f64::to_bits).collect::<HashSet<_>>().len(),
    }
}

/// Categories are stored as whole numbers.
fn is_whole(cells: &Column) -> bool {
    cells.present().all(|value| value.fract() == 0.0)
}

fn counts(cells: &Column) -> bool {
    let (rows, first) = (cells.rows(), cells.number(0));
    let range = || cells.values().fold(first, f64::max) - cells.values().fold(first, f64::min);
    // Most columns fail within a few rows.
    let mut seen = HashSet::default();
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

/// Whether the numbers rise by equal steps.
fn ticks(cells: &Column) -> bool {
    let steps = cells.values().zip(cells.values().skip(1)).map(|(before, after)| after - before);
    let first = steps.clone().next().unwrap_or(0.0);
    cells.levels().is_none()
        && cells.rows() >= ENOUGH_ROWS
        && steps.into_iter().all(|step| (step - first).abs() < 1e-3 * first)
}

/// Whether the cells are mostly distinct, or so long that they can only be keys.
fn identifies(cells: &Column) -> bool {
    cells.present().any(|value| value > 1e16) || 2 * distinct(cells) > cells.rows()
}

/// Whether each table has many values, and hardly any of the other's, as with an order that has several rows.
fn are_disjoint(both: [Option<&Column>; 2]) -> bool {
    let [Some(first), Some(second)] = both.map(|cells| cells.map(Column::to_categories)) else {
        return false;
    };
    let [first, second] =
        [&first, &second].map(|cells| HashSet::from_iter(cells.levels().unwrap_or_default()));
    let fewer = first.len().min(second.len());
    fewer >= 2 * ENOUGH_ROWS && 10 * first.intersection(&second).count() < fewer
}

fn is_unique_text(cells: &Column) -> bool {
    let filled = || cells.present().count();
    cells.levels().is_some_and(|levels| 10 * levels.len() > 9 * (cells.rows() / 2))
        && filled() >= ENOUGH_ROWS.max(cells.rows() / 2)
        && 10 * distinct(cells) > 9 * filled()
}

/// Whether the cells are text with a time of day in it, or Unix times from 2001 to 2096 in the unit that the name has, if any.
/// A date may also be a number such as 20240131, or the day number of a spreadsheet.
fn stands_for_time(cells: &Column, words: &[&str]) -> bool {
    if let Some(levels) = cells.levels() {
        return mostly(levels, |level| {
            level.contains(':') && level.contains(|c: char| c.is_ascii_digit())
        });
    }
    let within = |low: f64, high: f64| cells.present().all(|value| (low..high).contains(&value));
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
