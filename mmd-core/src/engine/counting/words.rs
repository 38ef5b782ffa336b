//! The messages of a cluster: lists of 64-bit words, read in the order in which they were written.

use crate::{Error, Result};

/// The words that have not been read.
pub(super) struct Words<'w>(pub &'w [u64]);

pub(super) fn malformed() -> Error {
    Error::Cluster {
        message: "a message is cut short, or is from another version of mmdkit".into(),
    }
}

/// Appends a list, after its length.
pub(super) fn write_list(words: &mut Vec<u64>, list: impl IntoIterator<Item = u64>) {
    let start = words.len();
    words.push(0);
    words.extend(list);
    words[start] = (words.len() - start - 1) as u64;
}

impl<'w> Words<'w> {
    pub fn numbers<const N: usize>(&mut self) -> Result<[u64; N]> {
        let (first, rest) = self.0.split_first_chunk().ok_or_else(malformed)?;
        self.0 = rest;
        Ok(*first)
    }

    pub fn sizes<const N: usize>(&mut self) -> Result<[usize; N]> {
        Ok(self.numbers()?.map(|word| word as usize))
    }

    pub fn list(&mut self) -> Result<&'w [u64]> {
        let [length] = self.sizes()?;
        self.0.split_off(..length).ok_or_else(malformed)
    }
}
