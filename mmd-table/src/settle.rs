//! Gives a column one type in all the files that hold it. Where their types differ, the values decide.

use foldhash::{HashMap, HashSet};

use crate::cells::{Cell, Mark, Order, compact_date, parse_clock, parse_time};
use crate::column::{Column, EXACT_BELOW, Kind};
use crate::field::{Cause, Field, Flaw};
use crate::names::denies_dates;

/// So few distinct numbers may be codes, and so many distinct words are no slip.
const FEW: usize = 10;

/// A word that occurs this often is no slip either.
const OFTEN: usize = 5;

/// `fields` are the column in every part of both samples. Afterwards each holds words alone or values
/// alone, and a word that stands among numbers has become a flaw.
pub(crate) fn settle(name: &str, fields: &mut [&mut Field], is_named_categorical: bool) {
    let has_words = |fields: &[&mut Field]| fields.iter().any(|field| !field.levels().is_empty());
    let has_values = |fields: &[&mut Field]| fields.iter().any(|field| field.has_values());
    let are_typed = fields.iter().all(|field| field.is_typed);
    let is_declared = fields.iter().any(|field| field.is_categorical);

    // A file of text cannot tell "1.10" from 1.1, or "None" from a missing cell, so the other must not.
    let are_believed = are_typed && !has_values(fields);
    if !are_believed {
        fields.iter_mut().for_each(|field| field.interpret());
    }
    if has_words(fields) && (has_values(fields) || !is_declared) {
        if !denies_dates(name) || fields.iter().any(|field| field.values.holds_times()) {
            read_as_times(fields);
        }
        if !is_named_categorical {
            read_as_numbers(fields, are_believed);
        }
    }
    if !has_words(fields) && !is_declared && !is_named_categorical {
        if are_rounded_together(fields) {
            fields.iter_mut().for_each(|field| field.make_words());
            fields[0].remark = Some("has codes of over 15 digits, and was tested as categories");
        } else {
            read_as_compact_dates(name, fields);
            check_units(fields);
        }
        return;
    }
    let is_text = |field: &&mut Field| !field.levels().is_empty() && !field.has_values();
    if !is_named_categorical && has_words(fields) && has_values(fields) {
        let is_number =
            |field: &&mut Field| field.has_values() && !matches!(field.values.kind, Kind::Truths);
        // Typed numbers beside typed words, and times beside words, are a change of type.
        if fields.iter().any(|field| field.values.holds_times()) {
            return flag_first(fields, "a time");
        } else if are_typed
            && fields.iter().all(|f| f.levels().is_empty() || is_text(f))
            && !is_declared_beside_words(fields)
        {
            return;
        } else if !is_declared && fields.iter().any(is_number) {
            if !are_codes(fields) {
                return flag_first(fields, "a number");
            }
            let worded = fields.iter().position(|field| !field.levels().is_empty()).unwrap_or(0);
            fields[worded].remark = Some("mixes numbers and words, and was tested as categories");
        }
    }
    fields.iter_mut().for_each(|field| field.make_words());
    match_spellings(fields);
}

/// Whether the numbers themselves were declared to be categories.
fn is_declared_beside_words(fields: &[&mut Field]) -> bool {
    fields.iter().any(|field| field.is_categorical && field.has_values())
}

/// Makes each field's first word that is not what the others are, `expected`, a flaw.
fn flag_first(fields: &mut [&mut Field], expected: &str) {
    let is_other = |word: &str| {
        [Order::DayFirst, Order::MonthFirst].iter().all(|&order| parse_time(word, order).is_none())
    };
    for field in fields {
        let flaw = match field.first_word(|word| expected == "a number" || is_other(word)) {
            Some((row, word)) => {
                let start = String::from_iter(word.chars().take(60));
                Flaw::new(row, Cause::Word(start.clone()), format!("{start:?} is not {expected}"))
            }
            None if let Some((row, word)) = field.first_word(|_| true) => {
                let advice = "write the dates as in 2024-01-31";
                Flaw::new(
                    row,
                    Cause::Value,
                    format!("{word:?} could have its day or its month first; {advice}"),
                )
            }
            None => continue,
        };
        field.flaw = Some(flaw.into());
        if field.has_values() || expected == "a number" {
            field.words = None;
        }
    }
}

/// Turns a file's words into times if they all are. Whether 01/02/2024 has its day first is told by the
/// file's other dates, or else by the other files'.
fn read_as_times(fields: &mut [&mut Field]) {
    let read = |field: &Field, order| -> Option<Vec<f64>> {
        field.levels().iter().map(|level| parse_time(level, order)).collect()
    };
    let both_ways = |field: &Field| {
        let starts_with_year = |level: &String| level.find('-') == Some(4);
        let day_first = read(field, Order::DayFirst);
        // Dates with points always have the day first.
        let is_plain = day_first.is_some()
            && field
                .levels()
                .iter()
                .all(|level| starts_with_year(level) || level.matches('.').count() > 1);
        [if is_plain { day_first.clone() } else { read(field, Order::MonthFirst) }, day_first]
    };
    let worded =
        fields.iter_mut().filter(|field| !field.levels().is_empty() && !field.has_values());
    let readings = Vec::from_iter(worded.map(|field| (both_ways(field), field)));
    let fits_all = [0, 1].map(|k| readings.iter().all(|(both, _)| both[k].is_some()));
    for ([month_first, day_first], field) in readings {
        let times = match fits_all {
            _ if day_first == month_first => day_first,
            _ if day_first.is_none() || month_first.is_none() => day_first.or(month_first),
            [true, false] => month_first,
            [false, true] => day_first,
            _ => None,
        };
        times.iter().for_each(|times| field.replace_words(times, Kind::Times));
    }
}

/// Turns numbers such as 20240316 into times, if all of them are dates. One number in 28 of that
/// size is, so a measurement would hardly ever pass.
fn read_as_compact_dates(name: &str, fields: &mut [&mut Field]) {
    let mut numbers = fields.iter().filter(|field| !field.values.holds_times());
    let are_dates = |field: &&mut Field| field.values.present().all(|v| compact_date(v).is_some());
    if numbers.all(are_dates) && !denies_dates(name) {
        for field in fields.iter_mut().filter(|f| f.has_values() && !f.values.holds_times()) {
            let times = field.values.values().map(|v| compact_date(v).unwrap_or(f64::NAN));
            field.values = Column::times(Vec::from_iter(times));
        }
    }
}

/// Turns the words into numbers if they are all durations, or numbers in one unit, or another way to
/// write the other file's true and false. Words that `are_believed` can only be durations.
fn read_as_numbers(fields: &mut [&mut Field], are_believed: bool) {
    let levels = || fields.iter().flat_map(|field| field.levels());
    let Some(first) = levels().next() else { return };
    let holds = |rule: fn(&Kind) -> bool| fields.iter().any(|field| rule(&field.values.kind));

    // "3 days" alone may be the name of a level, so something must show that these are durations.
    let are_clocks = levels().all(|level| parse_clock(level, false).is_some())
        && (holds(|kind| matches!(kind, Kind::Durations))
            || levels().any(|level| level.contains(':')));
    let is_in_minutes = are_clocks && are_minutes_first(fields);
    let clock = |level: &str| parse_clock(level, is_in_minutes);

    let is_digit = |c: char| c.is_ascii_digit();
    let prefix = first[..first.find(|c| is_digit(c) || c == '-').unwrap_or(0)].to_owned();
    let suffix = first[first.rfind(is_digit).map_or(0, |at| at + 1)..].to_owned();
    let in_unit = |level: &str| match Cell::parse(level.strip_circumfix(&*prefix, &*suffix)?) {
        Cell::Number(value, mark) if mark != Mark::CommaOrGroup && value.is_finite() => Some(value),
        _ => None,
    };
    // Codes such as A12 or 7B are whole numbers with letters too.
    let has_fraction = |level: &String| in_unit(level).is_some_and(|value| value.fract() != 0.0);
    let is_measured = !are_believed
        && levels().count() > FEW
        && (suffix.starts_with(' ') || levels().take(100).any(has_fraction));

    let truth = |level: &str| {
        let words = ["f", "t", "n", "y", "no", "yes"];
        words.iter().position(|word| level.eq_ignore_ascii_case(word)).map(|k| (k % 2) as f64)
    };
    let has_truths = holds(|kind| matches!(kind, Kind::Truths));

    type Rule<'r> = (bool, &'r dyn Fn(&str) -> Option<f64>, Kind, &'static str);
    let rules: [Rule; 3] = [
        (are_clocks, &clock, Kind::Durations, "holds lengths of time, which were read as seconds"),
        (is_measured, &in_unit, Kind::Numbers, "holds numbers with a unit, which was ignored"),
        (has_truths, &truth, Kind::Truths, "was read as true and false"),
    ];
    let fits =
        |(applies, number, ..): &Rule| *applies && levels().all(|level| number(level).is_some());
    let Some((_, number, kind, remark)) = rules.into_iter().find(fits) else { return };
    for field in fields.iter_mut().filter(|field| !field.levels().is_empty()) {
        let numbers = Vec::from_iter(field.levels().iter().filter_map(|level| number(level)));
        field.replace_words(&numbers, kind.clone());
        field.remark = Some(remark);
    }
}

/// Whether clocks of two parts are minutes and seconds, and not hours and minutes. They are if one has a
/// fraction, as 1:15.3 has, or if as hours they would reach far beyond the column's other durations.
fn are_minutes_first(fields: &[&mut Field]) -> bool {
    let levels = || fields.iter().flat_map(|field| field.levels());
    let is_short = |level: &&String| level.matches(':').count() == 1;
    let seconds = |level: &String| parse_clock(level, false);
    let typed = fields.iter().filter(|field| matches!(field.values.kind, Kind::Durations));
    let others = levels().filter(|level| !is_short(level)).filter_map(seconds);
    let others =
        others.chain(typed.flat_map(|field| field.values.present())).map(f64::abs).reduce(f64::max);
    let mut short = levels().filter(is_short);
    // The factor lies halfway between 1 and 60, on the scale of ratios.
    short.any(|level| {
        level.contains(['.', ','])
            || seconds(level).zip(others).is_some_and(|(own, others)| own > 8.0 * others)
    })
}

/// Plain numbers beside durations are taken for seconds, unless their size shows another unit.
fn check_units(fields: &mut [&mut Field]) {
    let is_duration = |field: &Field| matches!(field.values.kind, Kind::Durations);
    let largest = |field: &Field| field.values.present().map(f64::abs).fold(0.0, f64::max);
    let Some(longest) = fields
        .iter()
        .filter(|field| is_duration(field))
        .map(|field| largest(field))
        .reduce(f64::max)
    else {
        return;
    };
    for field in fields.iter_mut().filter(|field| field.has_values() && !is_duration(field)) {
        field.remark =
            Some("holds plain numbers beside lengths of time, and they were taken for seconds");
        // The nearest other units are 60 and 1,000 times as long or short.
        if !(1.0 / 30.0..=30.0).contains(&(largest(field) / longest))
            && longest * largest(field) > 0.0
        {
            let problem = "the other sample holds lengths of time, and these numbers do not look like seconds";
            field.flaw = Some(Flaw::new(0, Cause::Type, problem).into());
        }
    }
}

/// Whether doubles would merge whole numbers that differ. Among times in nanoseconds and other
/// measurements that are nearly all distinct even as doubles, that does no harm.
fn are_rounded_together(fields: &[&mut Field]) -> bool {
    let (mut exact, mut cells, mut are_merged) = (HashMap::default(), 0, false);
    for field in fields {
        let Kind::Integers(long) = &field.values.kind else { continue };
        for &(_, value) in long.iter() {
            are_merged |= *exact.entry((value as f64).to_bits()).or_insert(value) != value;
        }
        cells += long.len();
    }
    // If one file has rounded them already, the others must be rounded alike.
    let is_rounded = |field: &&mut Field| {
        matches!(field.values.kind, Kind::Numbers)
            && field.values.present().any(|value| value.abs() >= EXACT_BELOW)
    };
    are_merged && 10 * exact.len() < 9 * cells && !fields.iter().any(is_rounded)
}

/// Whether the numbers are levels among the words, as in "S, M, 32", "1, 2, 3+", "1 to 16, A to D" or
/// "A/5 217, 1138".
fn are_codes(fields: &[&mut Field]) -> bool {
    let numbers = || fields.iter().flat_map(|field| field.values.present());
    let mut words = HashMap::<&str, usize>::default();
    for field in fields {
        let levels = field.codes().iter().filter_map(|&code| field.levels().get(code as usize));
        levels.for_each(|level| *words.entry(level).or_default() += 1);
    }
    let (word_cells, number_cells) = (words.values().sum::<usize>(), numbers().count());
    let distinct = numbers().map(f64::to_bits).collect::<HashSet<_>>().len();
    let are_whole = numbers().all(|value| value.fract() == 0.0);

    let extend_the_numbers = distinct <= FEW
        && word_cells > 2 * words.len()
        && words.keys().all(|word| word.contains(|c: char| c.is_ascii_digit()));
    let are_many = words.len() >= FEW && 10 * word_cells >= number_cells;
    // One word that recurs is more likely a mark for a missing value.
    let recur_as_the_numbers_do = OFTEN * distinct <= number_cells
        && words.values().filter(|&&count| count >= OFTEN).count() >= 2;
    match word_cells >= number_cells {
        true if distinct <= words.len() || are_whole && distinct <= FEW => true,
        true => are_whole && recur_as_the_numbers_do,
        false => are_whole && (extend_the_numbers || are_many || recur_as_the_numbers_do),
    }
}

/// Mends or flags levels that differ only in how the files store them.
fn match_spellings(fields: &mut [&mut Field]) {
    if fields.iter().any(|field| field.holds_uuids) {
        for field in fields.iter_mut().filter(|field| !field.holds_uuids && field.words.is_some()) {
            let lowered = field.levels().iter().map(|level| Some(level.to_ascii_lowercase()));
            field.words = Some(Column::categories(lowered).take(field.codes()));
        }
    }
    // Undecodable letters all look alike, so levels that have them cannot be matched with decoded ones.
    let is_undecoded =
        |level: &str| !level.is_ascii() && level.contains(char::REPLACEMENT_CHARACTER);
    let mut levels = fields.iter().flat_map(|field| field.levels());
    let any_decoded = levels.any(|level| !level.is_ascii() && !is_undecoded(level));
    for field in fields.iter_mut().filter(|field| !field.is_typed) {
        let Some((row, _)) = field.first_word(is_undecoded) else { continue };
        field.remark = Some("is not UTF-8, so letters beyond A to Z were not told apart");
        let problem = "the text is not UTF-8; save both files as UTF-8";
        field.flaw = any_decoded.then(|| Flaw::new(row, Cause::Value, problem).into());
    }
}
