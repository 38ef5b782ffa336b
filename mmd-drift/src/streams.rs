//! This crate's streams of [`Draw`](mmd_core::kernels::engine::Draw), one for each use of the caller's seed.
//!
//! They lie from `u64::MAX - 20` to `u64::MAX - 29`, apart from those of `mmd-core`, which draws the
//! labelings from the same seed. Changing one changes results.

/// The stream that picks the rows that a sketch learns from.
pub(crate) const LEARNING: u64 = u64::MAX - 20;
/// The stream that picks the rows that segments are learned from.
pub(crate) const SEGMENTS: u64 = u64::MAX - 22;
/// The stream that picks the knots that a sketch ranks by.
pub(crate) const KNOTS: u64 = u64::MAX - 21;
