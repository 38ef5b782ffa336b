//! The distinct texts of a column, each with an integer code.

use std::borrow::Cow;

use indexmap::IndexSet;
use unicode_normalization::{UnicodeNormalization, is_nfc};

/// The code of a missing cell.
pub(crate) const MISSING: u32 = u32::MAX;

/// Texts that differ only in their padding or their Unicode form are one level.
#[derive(Clone, Default)]
pub(crate) struct Levels(IndexSet<String, foldhash::fast::RandomState>);

impl Levels {
    /// The code of a level that is already known, and is spelt exactly so.
    #[inline]
    pub fn find(&self, text: &str) -> Option<u32> {
        self.0.get_index_of(text).map(|code| code as u32)
    }

    /// Levels are numbered in the order in which they first come.
    #[inline]
    pub fn code(&mut self, text: &str) -> u32 {
        self.find(text).unwrap_or_else(|| self.add(text))
    }

    /// As `code`, for a text that is probably new.
    pub fn add(&mut self, text: &str) -> u32 {
        self.0.insert_full(normalised(text).into_owned()).0 as u32
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn into_vec(self) -> Vec<String> {
        self.0.into_iter().collect()
    }
}

/// The text without padding, in Unicode's composed form.
pub(crate) fn normalised(text: &str) -> Cow<'_, str> {
    let text = text.trim();
    if text.is_ascii() || is_nfc(text) { text.into() } else { text.nfc().collect() }
}

/// Looks up each of the `codes` in a table of `new` ones. A missing cell stays missing.
pub(crate) fn recoded(codes: &[u32], new: &[u32]) -> impl Iterator<Item = u32> {
    codes.iter().map(|&code| new.get(code as usize).copied().unwrap_or(MISSING))
}
