//! Decides whether a column with words in it holds categories, or numbers and a mistake.

use std::collections::HashSet;

use mmd_drift::Match;

use crate::input::{Cell, Field, Flaw, Mark, Table, parse_clock};

/// So few distinct numbers may be codes, and so many distinct words are no slip.
const FEW: usize = 10;

/// Makes the column categories in both files, or in neither. Where it stays numbers, its words are flaws.
pub fn settle(column: &Match, tables: &mut [Table; 2], is_categorical: bool) {
    let places = tables.iter_mut().zip(column.places);
    let mut fields =
        Vec::from_iter(places.filter_map(|(table, place)| Some(&mut table.fields[place?])));
    if !is_categorical {
        read_as_numbers(&mut fields);
    }
    let has_numbers =
        || fields.iter().any(|field| !field.is_truth && field.numbers().next().is_some());
    if !is_categorical && fields.iter().all(|field| field.words.is_none()) {
        return;
    } else if !is_categorical
        && has_numbers()
        && fields.iter().all(|field| !field.cells.holds_times())
    {
        if !are_codes(&fields) {
            return;
        }
        let worded = fields.iter().position(|field| field.words.is_some()).unwrap_or(0);
        fields[worded].remark = Some("mixes numbers and words, and was tested as categories");
    }
    fields.iter_mut().for_each(|field| field.make_categories());

    // Undecodable letters all look alike, so levels that have them cannot be matched with decoded ones.
    let has = |field: &Field, rule: fn(&str) -> bool| {
        field.cells.levels().unwrap_or_default().iter().position(|level| rule(level))
    };
    let is_decoded =
        |level: &str| !level.is_ascii() && !level.contains(char::REPLACEMENT_CHARACTER);
    let any_decoded = fields.iter().any(|field| has(field, is_decoded).is_some());
    for field in fields {
        let Some(level) = has(field, |level| level.contains(char::REPLACEMENT_CHARACTER)) else {
            continue;
        };
        let row = (0..field.cells.rows())
            .find(|&row| field.cells.number(row) == level as f64)
            .unwrap_or(0);
        field.remark = Some("is not UTF-8, so letters beyond A to Z were not told apart");
        field.fault = any_decoded
            .then(|| Flaw::new(row, "the text is not UTF-8; save both files as UTF-8".into()));
    }
}

/// Turns the words into numbers if they are all clock times, or numbers in one unit, or another way to
/// write the other file's true and false.
fn read_as_numbers(fields: &mut [&mut Field]) {
    let levels = Vec::from_iter(
        fields.iter().flat_map(|field| &field.words).flat_map(|words| &words.levels),
    );
    let Some(first) = levels.first() else { return };
    let is_digit = |c: char| c.is_ascii_digit();
    let prefix = first[..first.find(|c| is_digit(c) || c == '-').unwrap_or(0)].to_owned();
    let suffix = first[first.rfind(is_digit).map_or(0, |at| at + 1)..].to_owned();
    let in_unit =
        |level: &str| match Cell::parse(level.strip_prefix(&prefix)?.strip_suffix(&suffix)?) {
            Cell::Number(value, mark) if mark != Mark::CommaOrGroup && value.is_finite() => {
                Some(value)
            }
            _ => None,
        };
    // Codes such as A12 or 7B are whole numbers with letters too.
    let is_measured = levels.len() > FEW
        && (suffix.starts_with(' ')
            || levels
                .iter()
                .take(100)
                .any(|level| in_unit(level).is_some_and(|value| value.fract() != 0.0)));
    let has_truth = fields.iter().any(|field| field.is_truth);
    let truth = |level: &str| {
        ["f", "t", "n", "y", "no", "yes"]
            .iter()
            .position(|word| level.eq_ignore_ascii_case(word))
            .map(|k| (k % 2) as f64)
    };

    type Rule<'r> = (bool, &'r dyn Fn(&str) -> Option<f64>, &'static str);
    let rules: [Rule; 3] = [
        (true, &parse_clock, "holds hours and minutes, which were read as seconds"),
        (is_measured, &in_unit, "holds numbers with a unit, which was ignored"),
        (has_truth, &truth, "was read as true and false"),
    ];
    let fits = |(applies, number, _): &Rule| {
        *applies && levels.iter().all(|level| number(level).is_some())
    };
    let Some((_, number, remark)) = rules.into_iter().find(fits) else { return };
    for field in fields.iter_mut().filter(|field| field.words.is_some()) {
        field.make_numbers(|level| number(level).unwrap_or(f64::NAN));
        field.remark = Some(remark);
    }
}

/// Whether the numbers are levels among the words, as in "S, M, 32", "1, 2, 3+" or "A/5 217, 1138".
fn are_codes(fields: &[&mut Field]) -> bool {
    let numbers = || fields.iter().flat_map(|field| field.numbers());
    let words = || fields.iter().filter_map(|field| field.words.as_deref());
    let levels: HashSet<&String> = words().flat_map(|words| &words.levels).collect();
    let word_cells: usize = words().map(|words| words.codes.iter().flatten().count()).sum();
    let (number_cells, distinct) =
        (numbers().count(), numbers().map(f64::to_bits).collect::<HashSet<_>>().len());
    let are_whole = numbers().all(|value| value.fract() == 0.0);

    let extend_the_numbers = word_cells > 2 * levels.len()
        && levels.iter().all(|level| level.contains(|c: char| c.is_ascii_digit()));
    match word_cells >= number_cells {
        true => distinct <= levels.len() || (are_whole && distinct <= FEW),
        false => {
            are_whole
                && (distinct <= FEW && extend_the_numbers
                    || levels.len() >= FEW && 10 * word_cells >= number_cells)
        }
    }
}
