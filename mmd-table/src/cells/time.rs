//! Dates, times of day and durations, as people and programs write them.

use chrono::{NaiveDate, NaiveTime};

#[rustfmt::skip]
const MONTHS: [&str; 12] = [
    "january", "february", "march", "april", "may", "june", "july", "august", "september", "october", "november", "december",
];

const WEEKDAYS: [&str; 7] =
    ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

/// The nanoseconds in a second.
const SECOND: i128 = 1_000_000_000;

/// Which comes first in a date such as 01/02/2024.
#[derive(Clone, Copy, PartialEq)]
pub enum Order {
    DayFirst,
    MonthFirst,
}

/// Takes the start of `text` for as long as its bytes follow the `rule`, which no byte beyond ASCII may.
fn take<'t>(text: &mut &'t str, rule: impl Fn(&u8) -> bool) -> &'t str {
    let (taken, rest) = text.split_at(text.bytes().take_while(rule).count());
    *text = rest;
    taken
}

/// Takes a run of digits, or else of letters.
fn piece<'t>(text: &mut &'t str) -> &'t str {
    match take(text, u8::is_ascii_digit) {
        "" => take(text, u8::is_ascii_alphabetic),
        digits => digits,
    }
}

fn gap<'t>(text: &mut &'t str) -> &'t str {
    take(text, |byte| b" ,-/.".contains(byte))
}

/// The position, from 1, of the name that `word` is, or is the first three or more letters of.
fn named(word: &str, names: &[&str]) -> Option<u32> {
    let fits = |name: &&str| name.get(..word.len()).is_some_and(|s| s.eq_ignore_ascii_case(word));
    names.iter().position(fits).filter(|_| word.len() >= 3).map(|place| place as u32 + 1)
}

/// Takes a date such as 2024-01-31, 2024-01, 1/31/24, 31.01.2024, 31-Jan-24, Jan 31, 2024 or Jan-24.
fn date(text: &mut &str, order: Order) -> Option<NaiveDate> {
    let mut first = piece(text);
    if named(first, &WEEKDAYS).is_some() {
        gap(text);
        first = piece(text);
    }
    let (mark, second) = (gap(text), piece(text));
    let (next_mark, third) = (gap(text), piece(text));
    let small = |piece: &str| piece.parse::<u32>().ok().filter(|_| piece.len() <= 2);
    // Two digits stand for 1969 to 2068, as in POSIX.
    let year = |piece: &str| match (piece.len(), piece.parse::<i32>().ok()?) {
        (2, year) => Some(year + if year < 69 { 2000 } else { 1900 }),
        (4, year) => Some(year).filter(|year| (1800..2200).contains(year)),
        _ => None,
    };
    let is_last = next_mark.is_empty() && third.is_empty() && text.is_empty();
    let is_even = mark == next_mark && ["-", "/", "."].contains(&mark);
    let (year, month, day) = match (named(first, &MONTHS), named(second, &MONTHS)) {
        _ if mark.is_empty() => return None,
        (Some(month), _) if is_last => (year(second)?, month, 1),
        (Some(month), _) => (year(third)?, month, small(second)?),
        (_, Some(month)) if first.len() == 4 => {
            (year(first)?, month, if is_last { 1 } else { small(third)? })
        }
        (_, Some(month)) => (year(third)?, month, small(first)?),
        _ if first.len() == 4 && is_last && second.len() == 2 && ["-", "/"].contains(&mark) => {
            (year(first)?, small(second)?, 1)
        }
        _ if !is_even => return None,
        // ISO 8601 may have any year, such as the 9999 that stands for "never".
        _ if first.len() == 4 && mark == "-" => {
            (first.parse().ok()?, small(second)?, small(third)?)
        }
        _ if first.len() == 4 => (year(first)?, small(second)?, small(third)?),
        // Points also divide the parts of a version number, such as 1.2.10.
        _ if mark == "." && third.len() == 2 && first.len() + second.len() < 4 => return None,
        _ if order == Order::DayFirst => (year(third)?, small(second)?, small(first)?),
        _ => (year(third)?, small(first)?, small(second)?),
    };
    NaiveDate::from_ymd_opt(year, month, day)
}

/// Takes a clock such as 13:05, 1:02:03.5 or 1:05 PM, and returns its nanoseconds. With two parts it
/// is hours and minutes, unless it `is_in_minutes` and seconds.
fn clock(text: &mut &str, is_in_minutes: bool) -> Option<i128> {
    let (first, mut parts) = (take(text, u8::is_ascii_digit).parse::<u32>().ok()?, 1);
    let mut count = i128::from(first);
    while let Some(rest) = text.strip_prefix(':').filter(|_| parts < 3) {
        *text = rest;
        let pair = Some(take(text, u8::is_ascii_digit)).filter(|pair| pair.len() == 2)?;
        (count, parts) = (60 * count + i128::from(pair.parse::<u8>().ok()?), parts + 1);
    }
    let mut nanoseconds = count * SECOND;
    if let Some(rest) = text.strip_prefix(['.', ',']) {
        *text = rest;
        let digits = take(text, u8::is_ascii_digit).bytes().chain([b'0'; 9]).take(9);
        nanoseconds += digits.fold(0, |sum, digit| 10 * sum + i128::from(digit - b'0'));
    }
    nanoseconds *= if parts == 2 && !is_in_minutes { 60 } else { 1 };
    let rest = text.trim_start();
    let is = |half: &str| rest.get(..2).is_some_and(|word| word.eq_ignore_ascii_case(half));
    if is("am") || is("pm") {
        nanoseconds += 12 * 3600 * SECOND * (i128::from(is("pm")) - i128::from(first == 12));
        *text = (first <= 12).then_some(&rest[2..])?;
    }
    (parts > 1).then_some(nanoseconds)
}

/// The seconds by which a zone such as Z, +01 or -05:30 is ahead of UTC.
fn offset(zone: &str) -> Option<i64> {
    let zone = zone.trim_start_matches("UTC").trim_start_matches("GMT");
    if zone.is_empty() || zone.eq_ignore_ascii_case("z") {
        return Some(0);
    }
    let digits = zone.strip_prefix(['+', '-'])?.replacen(':', "", 1);
    let (hours, minutes) = digits.split_at_checked(2)?;
    let minutes = if minutes.is_empty() { 0 } else { minutes.parse::<u8>().ok()? };
    let seconds = 3600 * i64::from(hours.parse::<u8>().ok()?) + 60 * i64::from(minutes);
    Some(if zone.starts_with('-') { -seconds } else { seconds })
}

fn midnight(date: NaiveDate) -> i64 {
    date.and_time(NaiveTime::MIN).and_utc().timestamp()
}

/// Seconds since 1970, to the microsecond, from a date with any time of day. Without an offset, it is UTC.
pub fn parse_time(mut text: &str, order: Order) -> Option<f64> {
    let mut microseconds = 1_000_000 * midnight(date(&mut text, order)?);
    if !text.is_empty() {
        text = text.strip_prefix(['T', ' ', ','])?.trim_start();
        let within_day = clock(&mut text, false).filter(|&time| time <= 86_400 * SECOND)?;
        microseconds += (within_day / 1000) as i64 - 1_000_000 * offset(text.trim_start())?;
    }
    Some(microseconds as f64 / 1e6)
}

/// Whether the text starts with a date, in either order.
pub fn is_date(text: &str) -> bool {
    [Order::DayFirst, Order::MonthFirst]
        .into_iter()
        .any(|order| date(&mut { text }, order).is_some())
}

/// Seconds since 1970, from a number such as 20240316 that is a date from 1900 to 2099.
pub fn compact_date(number: f64) -> Option<f64> {
    let digits =
        ((19e6..21e6).contains(&number) && number.fract() == 0.0).then_some(number as u32)?;
    let date = NaiveDate::from_ymd_opt(digits as i32 / 10_000, digits / 100 % 100, digits % 100)?;
    Some(midnight(date) as f64)
}

/// Seconds, from a time of day or a duration such as 13:05, -00:00:19, "29 days" or "-1 days +23:59:41".
/// A month is 30 days and a year is 12 months, as in SQL's intervals.
pub fn parse_clock(mut text: &str, is_in_minutes: bool) -> Option<f64> {
    const UNITS: [(&str, i128); 4] = [("day", 1), ("mon", 30), ("month", 30), ("year", 360)];
    let mut total = None;
    while let Some((count, mut rest)) = text.split_once(' ')
        && let Ok(count) = count.parse::<i32>()
    {
        let unit = take(&mut rest, u8::is_ascii_alphabetic).trim_end_matches('s');
        let (_, days) = UNITS.iter().find(|(name, _)| *name == unit)?;
        *total.get_or_insert(0) += i128::from(count) * days * 86_400 * SECOND;
        text = rest.trim_start_matches([',', ' ']);
    }
    if !text.is_empty() {
        let sign = if text.starts_with(['-', '−']) { -1 } else { 1 };
        text = text.strip_prefix(['+', '-', '−']).unwrap_or(text);
        *total.get_or_insert(0) += sign * clock(&mut text, is_in_minutes)?;
    }
    total.filter(|_| text.is_empty()).map(|nanoseconds| nanoseconds as f64 / 1e9)
}

#[test]
fn times_are_read_in_any_spelling_and_with_any_offset() {
    for text in [
        "1970-01-02 01:30:00+01",
        "1970-01-02T00:30:00Z",
        "1970-01-02T00:30",
        "1970-01-01 23:30:00.0-01:00",
        "1970/01/02 00:30:00 UTC",
        "02.01.1970 0:30",
        "2/1/70 12:30 AM",
        "Fri, 2 Jan 1970 06:00:00 +0530",
        "January 2, 1970, 0:30",
    ] {
        assert_eq!(parse_time(text, Order::DayFirst), Some(88_200.0), "{text}");
    }
    for text in ["Feb-70", "February 1970", "1970-02", "2/1/1970"] {
        assert_eq!(parse_time(text, Order::MonthFirst), compact_date(19_700_201.0), "{text}");
    }
    assert_eq!(compact_date(19_700_201.0), Some(31.0 * 86_400.0));
}

#[test]
fn durations_are_read_with_their_sign() {
    for (text, seconds) in [
        ("1 days 00:30:00", 88_200.0),
        ("24:30", 88_200.0),
        ("29 days", 2_505_600.0),
        ("1 mon -1 days", 2_505_600.0),
        ("-00:00:19", -19.0),
        ("-1 days +23:59:41", -19.0),
        ("-1 day, 23:59:41", -19.0),
        ("1:05 PM", 47_100.0),
    ] {
        assert_eq!(parse_clock(text, false), Some(seconds), "{text}");
    }
    assert_eq!(parse_clock("1:15.5", true), Some(75.5));
    assert_eq!(
        ["1:2", "", "5", "5 kg", "1:00:00:00"].map(|text| parse_clock(text, false)),
        [None; 5]
    );
}

#[test]
fn dates_are_told_from_versions_and_ranges() {
    for date in ["2024-01", "1/31/24 9:05", "05.01.24", "31-OCT-24", "Tue, 30 Jan 2024 noon"] {
        assert!(is_date(date), "{date}");
    }
    for other in
        ["1.2.10", "10-19", "2024", "May", "192.168.1.10", "555-12-34", "2024.01", "Mark 24"]
    {
        assert!(!is_date(other), "{other}");
    }
}
