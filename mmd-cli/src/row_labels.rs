//! Recognises an index, an identifier or a timestamp, which differs between any two batches.

use std::collections::HashSet;

use crate::input::Table;

/// A run of consecutive numbers this long in both files is taken for a row counter.
const COUNTER_ROWS: usize = 10;

/// Whether the column called `name`, at these `places` in the two files, only labels the rows.
pub fn labels_rows(name: &str, places: [Option<usize>; 2], tables: &[Table; 2]) -> bool {
    let in_each_file = |holds: fn(&Table, usize) -> bool| {
        tables.iter().zip(places).all(|(table, place)| place.is_none_or(|at| holds(table, at)))
    };
    let by_name = match (&*name.trim().to_lowercase(), &*last_word(name)) {
        // pandas and R write their row index first, without a name.
        ("" | "unnamed: 0", _) => in_each_file(|_, at| at == 0),
        ("timestamp", _) => true,
        ("index", _) | (_, "id") => in_each_file(identifies),
        (_, "timestamp" | "time" | "datetime" | "date" | "ts" | "at") => in_each_file(is_time),
        _ => false,
    };
    by_name || in_each_file(counts)
}

/// In lower case, from `user_id`, `User ID` or `userId`.
fn last_word(name: &str) -> String {
    let word = name.trim().rsplit([' ', '_', '-', '.']).next().unwrap_or_default();
    let is_hump = |&at: &usize| {
        word[..at].ends_with(char::is_lowercase) && word[at..].starts_with(char::is_uppercase)
    };
    word[word.char_indices().map(|(at, _)| at).rfind(is_hump).unwrap_or(0)..].to_lowercase()
}

fn values(table: &Table, at: usize) -> impl Iterator<Item = f64> + Clone {
    (0..table.rows).map(move |row| table.get(row, at))
}

fn counts(table: &Table, at: usize) -> bool {
    let values = values(table, at);
    table.rows >= COUNTER_ROWS && values.clone().zip(values.skip(1)).all(|(a, b)| b - a == 1.0)
}

/// Whole numbers that are mostly distinct, or so long that reading them has rounded them together.
fn identifies(table: &Table, at: usize) -> bool {
    let distinct = || values(table, at).map(f64::to_bits).collect::<HashSet<_>>().len();
    values(table, at).all(|value| value.fract() == 0.0)
        && (values(table, at).any(|value| value > 1e16) || 2 * distinct() > table.rows)
}

/// Text, or Unix times from 2001 to 2096, in seconds or in milli-, micro- or nanoseconds.
fn is_time(table: &Table, at: usize) -> bool {
    let in_unit = |unit: f64| values(table, at).all(|value| (1e9..4e9).contains(&(value / unit)));
    values(table, at).all(f64::is_nan) || [1.0, 1e3, 1e6, 1e9].into_iter().any(in_unit)
}
