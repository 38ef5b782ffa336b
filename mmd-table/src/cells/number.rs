//! Numbers and missing values, as people and programs write them.

/// As pandas, R, spreadsheets and databases write them, in any letter case.
const MISSING: [&str; 10] = ["", "NA", "N/A", "#N/A", "<NA>", "NaT", "null", "None", "\\N", "?"];

const CURRENCIES: [char; 5] = ['$', '€', '£', '¥', '₹'];

/// Separators that can only mark thousands.
const SPACERS: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '’'];

/// How a number's fraction is marked.
#[derive(Clone, Copy, PartialEq)]
pub enum Mark {
    /// It has none.
    Whole,
    /// By a point, or commas mark its thousands.
    Point,
    /// As in 1.234, which in a file of decimal commas is more likely a thousand.
    PointOrGroup,
    /// By a comma, or points mark its thousands.
    Comma,
    /// As in 1,234.
    CommaOrGroup,
    /// It was written as true or false.
    Truth,
}

impl Mark {
    pub const COUNT: usize = Self::Truth as usize + 1;
}

#[derive(Clone, Copy, PartialEq)]
pub enum Cell {
    Number(f64, Mark),
    Missing,
    Text,
}

impl Cell {
    /// `text` must be trimmed.
    #[inline]
    pub fn parse(text: &str) -> Self {
        let is = |words: &[&str]| words.iter().any(|word| text.eq_ignore_ascii_case(word));
        if let Ok(value) = text.parse::<f64>() {
            let mark = match text.bytes().position(|byte| byte == b'.') {
                None => Mark::Whole,
                Some(at)
                    if at + 4 == text.len() && could_be_grouped(&text[..at], &text[at + 1..]) =>
                {
                    Mark::PointOrGroup
                }
                Some(_) => Mark::Point,
            };
            if value.is_nan() { Self::Missing } else { Self::Number(value, mark) }
        } else if is(&["true", "false"]) {
            Self::Number(is(&["true"]).into(), Mark::Truth)
        } else if is(&MISSING) {
            Self::Missing
        } else {
            formatted(text).map_or(Self::Text, |(value, mark)| Self::Number(value, mark))
        }
    }

    pub fn is_number(self) -> bool {
        matches!(self, Self::Number(..))
    }

    pub fn is_whole(self) -> bool {
        matches!(self, Self::Number(_, Mark::Whole | Mark::Truth))
    }
}

fn are_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

fn could_be_grouped(whole: &str, fraction: &str) -> bool {
    fraction.len() == 3 && {
        let digits = whole.trim_start_matches(['-', '+']);
        (1..=3).contains(&digits.len()) && !digits.starts_with('0') && are_digits(fraction)
    }
}

/// A number as a spreadsheet shows it: 1,5 or 1,234.50 or 1 234,5 or 12% or $3 or (4.50) or 4.50-.
fn formatted(text: &str) -> Option<(f64, Mark)> {
    if !text.contains(|c: char| c.is_ascii_digit())
        || text.contains(|c: char| c.is_alphabetic() && c != 'e' && c != 'E')
    {
        return None;
    }
    let text = text.replacen(CURRENCIES, "", 1).replace('−', "-");
    let (text, is_percentage) =
        text.trim().strip_suffix('%').map_or((text.trim(), false), |rest| (rest.trim(), true));
    let negated =
        text.strip_circumfix('(', ')').or(text.strip_prefix('-')).or(text.strip_suffix('-'));
    let text = negated.or(text.strip_prefix('+')).unwrap_or(text).trim();

    let last = text.rfind(['.', ',']).map(|at| (at, char::from(text.as_bytes()[at])));
    let decimal = last.filter(|&(at, mark)| !text[..at].contains(mark));
    let (whole, fraction) = decimal.map_or((text, ""), |(at, _)| (&text[..at], &text[at + 1..]));
    let groups: Vec<&str> = whole.split(|c| c == '.' || c == ',' || SPACERS.contains(&c)).collect();
    // In India, commas mark off pairs of digits above the thousands.
    let fits = |group: &&str| group.len() == 3 || group.len() == 2 && whole.contains(',');
    let is_grouped = |first: &str, middle: &[&str], last: &str| {
        could_be_grouped(first, last) && middle.iter().all(fits)
    };
    match &groups[..] {
        _ if !groups.iter().all(|group| are_digits(group)) => return None,
        [first, middle @ .., last] if !is_grouped(first, middle, last) => return None,
        _ => {}
    }
    let doubtful = groups.len() == 1 && !is_percentage && could_be_grouped(whole, fraction);
    let mark = match (decimal.map(|(_, mark)| mark), doubtful) {
        (Some('.'), true) => Mark::PointOrGroup,
        (Some(_), true) => Mark::CommaOrGroup,
        (Some('.'), false) => Mark::Point,
        (Some(_), false) => Mark::Comma,
        (None, _) if whole.contains(',') => Mark::Point,
        (None, _) if whole.contains('.') => Mark::Comma,
        (None, _) => Mark::Whole,
    };
    let (sign, hundredths) =
        (if negated.is_some() { "-" } else { "" }, if is_percentage { "e-2" } else { "" });
    Some((format!("{sign}{}.{fraction}{hundredths}", groups.concat()).parse().ok()?, mark))
}

#[test]
fn numbers_are_read_as_spreadsheets_show_them() {
    for (text, value) in [
        ("1,5", 1.5),
        ("−2,5e3", -2500.0),
        ("1,234.5", 1234.5),
        ("1.234.567", 1234567.0),
        ("12,34,567", 1234567.0),
        ("1\u{a0}234,5 €", 1234.5),
        ("-$3", -3.0),
        ("$ (4.50)", -4.5),
        ("12.3%", 0.123),
        ("2.84-", -2.84),
    ] {
        assert!(matches!(Cell::parse(text), Cell::Number(found, _) if found == value), "{text}");
    }
    for text in ["1,2,3", "12.10.2024", "1.10.100", "10-19", "3+", "12:30", "$", "e5", "1 2", "-2-"]
    {
        assert!(Cell::parse(text) == Cell::Text, "{text}");
    }
}
