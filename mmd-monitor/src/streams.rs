//! This crate's streams of [`Draw`](mmd_core::kernels::engine::Draw), one for each use of the caller's seed.
//!
//! They lie from `u64::MAX - 30` to `u64::MAX - 39`, apart from those of `mmd-drift`, which fits the views with the
//! same seed. Changing one changes results.

/// The stream that picks the rows that the views learn from.
pub(crate) const LEARNING: u64 = u64::MAX - 30;
/// The stream that deals a category's levels into halves.
pub(crate) const HALVES: u64 = u64::MAX - 31;
/// The stream that picks the rows that show how the sets are correlated.
pub(crate) const SAMPLE: u64 = u64::MAX - 32;
/// The stream of the simulation that sets the threshold.
pub(crate) const THRESHOLD: u64 = u64::MAX - 33;
