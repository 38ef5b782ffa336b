//! This crate's streams of [`Draw`](mmd_core::kernels::engine::Draw), one for each use of the caller's seed.
//!
//! They lie from `u64::MAX - 10` to `u64::MAX - 19`, apart from those of `mmd-core`, which draws the
//! labelings from the same seed. Changing one changes results.

/// The stream that splits each sample into halves.
pub(crate) const SPLIT: u64 = u64::MAX - 10;
/// The streams that deal the unlabelled rows of X and of Y into folds.
pub(crate) const FOLDS: [u64; 2] = [u64::MAX - 11, u64::MAX - 12];
