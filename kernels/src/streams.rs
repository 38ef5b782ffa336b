//! Each use of a seed has its own stream of [`Draw`](super::engine::Draw). Block k of the labelings has stream k.

/// The pilot's pairs. Its seed is fixed.
pub const PILOT: u64 = u64::MAX;
/// The partners under sign flips. The pilot's order of tied rows shares it.
pub const PAIRING: u64 = u64::MAX - 1;
/// The order of the rows in an incomplete design.
pub const ORDER: u64 = u64::MAX - 2;
/// The groups of X and of Y.
pub const GROUPS: [u64; 2] = [u64::MAX - 3, u64::MAX - 4];
/// The halves of xMMD.
pub const SPLIT: u64 = u64::MAX - 10;
/// The folds of X and of Y.
pub const FOLDS: [u64; 2] = [u64::MAX - 11, u64::MAX - 12];
/// The rows that a sketch learns from.
pub const LEARNING: u64 = u64::MAX - 20;
/// The values that a sketch ranks by.
pub const KNOTS: u64 = u64::MAX - 21;
