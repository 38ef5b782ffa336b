//! This crate's streams of [`Draw`](mmd_core::kernels::engine::Draw), one for each use of the caller's seed.
//!
//! They lie from `u64::MAX - 10` to `u64::MAX - 19`, apart from those of `mmd-core`, which draws the
//! labelings from the same seed. Changing one changes results.

/// The stream that splits each sample into halves.
pub(crate) const SPLIT: u64 = u64::MAX - 10;
/// The streams that deal the unlabelled rows of X and of Y into folds.
pub(crate) const FOLDS: [u64; 2] = [u64::MAX - 11, u64::MAX - 12];
/// The stream of the bootstrap's multipliers.
pub(crate) const MULTIPLIERS: u64 = u64::MAX - 13;
/// The streams that choose the landmarks and deal the default test's folds. They never get the caller's seed.
pub(crate) const LANDMARKS: u64 = u64::MAX - 14;
pub(crate) const DEAL: u64 = u64::MAX - 15;
