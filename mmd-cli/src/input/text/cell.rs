//! What one cell holds.

/// How a number's fraction is marked.
#[derive(Clone, Copy, PartialEq)]
pub enum Mark {
    /// It has none.
    Whole,
    Point,
    /// As in 1.234, which in a file of decimal commas is more likely a thousand.
    PointOrGroup,
    Comma,
    /// As in 1,234, which is a fraction only if other numbers show that commas are decimal.
    CommaOrGroup,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Cell {
    Number(f64, Mark),
    Missing,
    Text,
}

impl Cell {
    /// `text` is trimmed.
    pub fn parse(text: &str) -> Self {
        let mark = |separator, plain, doubtful| match text.split_once(separator) {
            None => Mark::Whole,
            Some((whole, fraction)) if could_be_grouped(whole, fraction) => doubtful,
            Some(_) => plain,
        };
        let point = || mark('.', Mark::Point, Mark::PointOrGroup);
        let is = |words: &[&str]| words.iter().any(|word| text.eq_ignore_ascii_case(word));
        if let Ok(value) = text.parse::<f64>() {
            if value.is_nan() { Self::Missing } else { Self::Number(value, point()) }
        } else if let Ok(value) = text.replace(',', ".").replace('−', "-").parse() {
            let has_comma = text.contains(',');
            Self::Number(
                value,
                if has_comma { mark(',', Mark::Comma, Mark::CommaOrGroup) } else { point() },
            )
        } else if is(&["true", "false"]) {
            Self::Number(is(&["true"]).into(), Mark::Whole)
        } else if is(&["", "NA", "N/A", "#N/A", "null", "None", "?"]) {
            Self::Missing
        } else {
            Self::Text
        }
    }

    pub fn is_number(self) -> bool {
        matches!(self, Self::Number(..))
    }

    pub fn is_whole(self) -> bool {
        matches!(self, Self::Number(_, Mark::Whole))
    }
}

fn could_be_grouped(whole: &str, fraction: &str) -> bool {
    fraction.len() == 3 && {
        let digits = whole.trim_start_matches(['-', '+', '−']);
        (1..=3).contains(&digits.len())
            && !digits.starts_with('0')
            && fraction.bytes().all(|byte| byte.is_ascii_digit())
    }
}
