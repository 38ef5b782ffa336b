//! This crate's streams of [`Draw`](mmd_kernels::engine::Draw), one for each use of the caller's seed.
//!
//! Block k of the labelings has stream k. The others count down from the top, where this crate has
//! `u64::MAX - 1` to `u64::MAX - 9`. Changing one changes results.

/// The stream that picks the partners under sign flips.
pub(crate) const PAIRING: u64 = u64::MAX - 1;
/// The stream that orders the rows of an incomplete design.
pub(crate) const ORDER: u64 = u64::MAX - 2;
/// The streams that cut X and Y into bundles.
pub(crate) const BUNDLES: [u64; 2] = [u64::MAX - 3, u64::MAX - 4];
