//! How labelings are packed into vectors.

/// The 64-bit words of a row that are stored together: one 512-bit vector.
pub(super) const WORDS: usize = 8;

/// The labelings in one such vector.
pub(crate) const BLOCK: usize = 64 * WORDS;
