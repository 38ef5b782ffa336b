//! Recognises free text, and a counter, an identifier or a timestamp, which differs between any two batches.
//!
//! The rules look at the [pooled cells](crate::both), so that no role depends on how the rows are divided.

use std::fmt;

use foldhash::HashSet;

use crate::aspects::has_words;
use crate::both::Both;
use crate::cells::{is_date, list_items};
use crate::column::Column;
use crate::names::{Owner, TIME_WORDS, denies_dates, names_personal_data, words};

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
#[cfg_attr(feature = "schema", derive(serde::Serialize, serde::Deserialize))]
pub enum RowLabel {
    /// An unnamed first column, or consecutive whole numbers in any order.
    Counter,
    /// Email addresses, codes that differ in nearly every row, or mostly distinct cells under a name such as `user_id`.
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
    /// Whether its form and its missing cells are tested. Those of an index or a folder's name are the writer's own.
    pub(crate) fn has_a_form(self) -> bool {
        !matches!(self, Self::Index | Self::Partition)
    }

    /// `is_first` says that it is the first column of each table. If each row `is_counted`, a value that
    /// fills one row may still be common.
    pub(crate) fn of(name: &str, cells: Both, is_first: bool, is_counted: bool) -> Option<Self> {
        let is_compound = |word: &str| {
            ["id", "key"]
                .iter()
                .any(|end| word.strip_suffix(end).is_some_and(|what| NUMBERED.contains(&what)))
        };
        let is_key = || {
            cells.is_whole()
                && if is_counted {
                    cells.are_distinct(0.75)
                } else {
                    identifies(cells) || cells.are_disjoint()
                }
        };
        let words = words(name);
        let words: Vec<&str> = words.iter().map(String::as_str).collect();
        let by_name = match words[..] {
            // pandas and R write their row index first, without a name.
            [] if is_first => Some(Self::Counter),
            ["unnamed:", "0", ..] | ["index", "level", _] => Some(Self::Counter),
            ["timestamp"] => Some(Self::Timestamp),
            _ if cells.is_empty() => return None,
            ["t" | "time"] if cells.each().all(ticks) => Some(Self::Timestamp),
            // An index may be a measurement, whose values recur.
            ["index" | "idx"] if cells.is_whole() && cells.are_unique() => Some(Self::Identifier),
            ["id", ..] | [.., "id" | "uuid" | "guid" | "key"] if is_key() => Some(Self::Identifier),
            [.., word] if is_compound(word) && is_key() => Some(Self::Identifier),
            [.., what, "number" | "no" | "nr" | "num"]
                if NUMBERED.contains(&what) && cells.is_whole() && cells.are_distinct(0.125) =>
            {
                Some(Self::Identifier)
            }
            _ if words.iter().any(|word| TIME_WORDS.contains(word))
                && stands_for_time(cells, &words) =>
            {
                Some(Self::Timestamp)
            }
            _ => None,
        };
        // One file may hold times where the other has text that could be read in two ways.
        let others = Both(cells.0.map(|side| side.filter(|one| !one.holds_times())));
        let is_dated = || others.is_empty() || others.mostly(0.9, is_date) && !denies_dates(name);
        let is_unique_text = || {
            !is_counted
                && cells.are_words()
                && cells.count() >= 2 * ENOUGH_ROWS
                && cells.are_unique()
        };
        by_name
            .or_else(|| is_dated().then_some(Self::Timestamp))
            .or_else(|| (!is_counted && counts(cells)).then_some(Self::Counter))
            .or_else(|| {
                (cells.mostly(0.9, is_email) || is_unique_text()).then_some(Self::Identifier)
            })
    }
}

/// Whether the cells are free text: several words each, and too varied to be levels, unless each row `is_counted`.
pub(crate) fn is_text(cells: Both, is_counted: bool) -> bool {
    /// No name of a level has so many words.
    const SENTENCE: usize = 7;
    const MANY_LEVELS: usize = 50;
    let has_levels = |levels: usize| cells.are_distinct(levels as f64 / cells.count() as f64);
    cells.mostly(0.5, |text| has_words(text, 2))
        && has_levels(ENOUGH_ROWS)
        && (!is_counted
            && (cells.are_unique() || has_levels(MANY_LEVELS) && cells.are_distinct(0.25))
            || cells.mostly(0.5, |text| has_words(text, SENTENCE)))
}

/// Whether the column is about persons, so that no value of it should be shown however many rows share it.
pub(crate) fn is_personal(name: &str, cells: Both) -> bool {
    /// A column such as `device` may hold a few kinds, and not the things themselves.
    const FEW_KINDS: f64 = 20.0;
    (names_personal_data(name) || Owner::of(name) == Some(Owner::Surely))
        && cells.is_whole()
        && cells.are_distinct(FEW_KINDS / cells.count() as f64)
}

/// Whether any of these lists holds an email address.
pub(crate) fn lists_addresses(cells: Both) -> bool {
    let mut lists = cells.each().flat_map(|cells| cells.levels().unwrap_or_default());
    lists.any(|list| list.contains('@') && list_items(list).iter().any(|item| is_email(item)))
}

fn is_email(text: &str) -> bool {
    text.split_once('@').is_some_and(|(user, host)| !user.is_empty() && host.contains('.'))
        && !text.contains(' ')
}

/// Whether each table's numbers are consecutive, in any order. One of them may have lost some.
fn counts(cells: Both) -> bool {
    let runs = |cells: &Column| {
        let (rows, first) = (cells.rows() as f64, cells.present().next().unwrap_or(0.0));
        let range =
            || cells.present().fold(first, f64::max) - cells.present().fold(first, f64::min);
        // Most columns fail within a few rows.
        let mut seen = HashSet::default();
        let is_new = |value: f64| {
            value.fract() == 0.0
                && (value - first).abs() < rows
                && seen.insert((value - first) as i64)
        };
        cells.levels().is_none()
            && cells.rows() >= ENOUGH_ROWS
            && cells.present().all(is_new)
            && range() < rows
    };
    cells.each().all(runs) && cells.each().any(|cells| cells.first_gap().is_none())
}

/// Whether the numbers rise by equal steps.
fn ticks(cells: &Column) -> bool {
    let steps = cells.values().zip(cells.values().skip(1)).map(|(before, after)| after - before);
    let first = steps.clone().next().unwrap_or(0.0);
    cells.levels().is_none()
        && cells.rows() >= ENOUGH_ROWS
        && steps.into_iter().all(|step| (step - first).abs() < 1e-3 * first)
}

/// Whether a value has under 2½ rows on average, or is so long that it can only be a key.
fn identifies(cells: Both) -> bool {
    cells.each().flat_map(Column::present).any(|value| value > 1e16) || cells.are_distinct(0.4)
}

/// Whether the cells are text with a moment in it, or Unix times from 2001 to 2096 in the unit that the name has, if any.
/// A date may also be a number such as 20240131, or the day number of a spreadsheet.
fn stands_for_time(cells: Both, words: &[&str]) -> bool {
    if cells.are_words() {
        let has_clock =
            |text: &str| text.contains(':') && text.contains(|c: char| c.is_ascii_digit());
        let has_year =
            |text: &str| text.split(|c: char| !c.is_ascii_digit()).any(|run| run.len() == 4);
        // A few slots such as 09:00-12:00 are levels.
        return cells.mostly(0.9, has_clock)
            && (cells.mostly(0.9, has_year) || cells.are_distinct(0.25));
    }
    let within = |low: f64, high: f64| {
        cells.each().flat_map(Column::present).all(|value| (low..high).contains(&value))
    };
    let units = [("s", 1.0), ("ms", 1e3), ("us", 1e6), ("ns", 1e9)];
    let named = units.into_iter().find(|(name, _)| words.contains(name));
    let is_date = words.contains(&"date") && !words.contains(&"to") && cells.is_whole();
    units
        .into_iter()
        .any(|unit| named.is_none_or(|named| named == unit) && within(1e9 * unit.1, 4e9 * unit.1))
        || is_date && (within(1.9e7, 2.1e7) || within(3e4, 6e4))
}
