//! The distinct texts of a column, each with an integer code.

use std::borrow::Cow;
use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use unicode_normalization::{UnicodeNormalization, is_nfc};

/// The code of a missing cell.
pub(crate) const MISSING: u32 = u32::MAX;

/// Texts that differ only in their padding or their Unicode form are one level.
#[derive(Clone, Default)]
pub(crate) struct Levels {
    /// The levels one after another, and where each starts and ends. One allocation for all of them keeps
    /// a column of a million levels within the processor's caches for longer.
    text: String,
    places: Vec<Range<usize>>,
    /// The code of each level, with its [`sign`], by which most levels are told apart.
    codes: HashTable<(u64, u32)>,
    hasher: RandomState,
}

/// For a text of under 8 bytes, a number that no other text has. A longer one shares it with others
/// whose last bytes are the same.
#[inline]
fn sign(bytes: &[u8]) -> u64 {
    match bytes.last_chunk() {
        Some(&last) => u64::from_le_bytes(last) | 1 << 63,
        None => bytes.iter().fold(1, |sign, &byte| sign << 8 | u64::from(byte)),
    }
}

impl Levels {
    /// The code of a level that is already known, and is spelt exactly so.
    #[inline]
    pub fn find(&self, bytes: &[u8]) -> Option<u32> {
        if self.is_empty() {
            return None;
        }
        let sign = sign(bytes);
        let is_it = |&(other, code): &(u64, u32)| {
            other == sign
                && (bytes.len() < 8
                    || self.text.as_bytes()[self.places[code as usize].clone()] == *bytes)
        };
        self.codes.find(self.hasher.hash_one(bytes), is_it).map(|&(_, code)| code)
    }

    /// Levels are numbered in the order in which they first come.
    #[inline]
    pub fn code(&mut self, text: &str) -> u32 {
        self.find(text.as_bytes()).unwrap_or_else(|| self.add(text))
    }

    /// As `code`, for a text that `find` did not know.
    pub fn add(&mut self, text: &str) -> u32 {
        let level = normalised(text);
        if let Some(code) = (level != text).then(|| self.find(level.as_bytes())).flatten() {
            return code;
        }
        let Self { text, places, codes, hasher } = self;
        let code = places.len() as u32;
        places.push(text.len()..text.len() + level.len());
        text.push_str(&level);
        let hash = |&(_, code): &(u64, u32)| {
            hasher.hash_one(&text.as_bytes()[places[code as usize].clone()])
        };
        let entry = (sign(level.as_bytes()), code);
        codes.insert_unique(hash(&entry), entry, hash);
        code
    }

    pub fn is_empty(&self) -> bool {
        self.places.is_empty()
    }

    pub fn into_vec(self) -> Vec<String> {
        self.places.into_iter().map(|place| self.text[place].into()).collect()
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
