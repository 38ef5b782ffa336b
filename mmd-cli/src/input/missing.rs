//! The cells that `--missing` names.

use super::{Cell, Mark};

/// A mark that is a number stands for it in any spelling, such as -999 for -999.0.
#[derive(Default)]
pub struct Missing<'a> {
    texts: Vec<&'a str>,
    numbers: Vec<f64>,
}

impl<'a> Missing<'a> {
    pub fn new(marks: &'a [String]) -> Self {
        let texts = Vec::from_iter(marks.iter().map(|mark| mark.trim()));
        Self { numbers: texts.iter().filter_map(|text| text.parse().ok()).collect(), texts }
    }

    pub fn is_empty(&self) -> bool {
        self.texts.is_empty()
    }

    /// `text` is trimmed.
    pub fn has_text(&self, text: &str) -> bool {
        self.texts.contains(&text)
            || !self.numbers.is_empty()
                && matches!(Cell::parse(text), Cell::Number(value, mark) if mark != Mark::Truth && self.has_number(value))
    }

    /// The file may hold it in single precision.
    pub fn has_number(&self, value: f64) -> bool {
        self.numbers.iter().any(|&mark| value == mark || value == f64::from(mark as f32))
    }
}
