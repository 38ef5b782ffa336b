//! The cells that the option `missing` names.

use super::number::{Cell, Mark};

/// A mark that is a number stands for it in any spelling, such as -999 for -999.0.
#[derive(Clone, Default)]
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

    /// `text` must be trimmed.
    pub fn has_text(&self, text: &str) -> bool {
        self.texts.contains(&text)
            || !self.numbers.is_empty()
                && matches!(Cell::parse(text), Cell::Number(value, mark) if mark != Mark::Truth && self.numbers.contains(&value))
    }

    /// The marks as a column stores them, in single precision or not.
    pub fn numbers(&self, is_single: bool) -> Vec<f64> {
        self.numbers
            .iter()
            .map(|&mark| if is_single { f64::from(mark as f32) } else { mark })
            .collect()
    }
}
