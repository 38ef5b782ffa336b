//! What both engines are given, and what they return.

use std::ops::Range;

use mmd_kernels::Pooled;
use mmd_kernels::engine::Instructions;

use crate::labelings::{BLOCK, LabelingBits};
use crate::pairs::Design;
use crate::progress::Tracker;

/// One pass over the pairs serves at most this many labelings, which bounds each thread's memory.
const BATCH: usize = 8 * BLOCK;

/// The exact engine's time for one pair and curve, in units of the counting engine's time for one pair.
/// It is a rough figure, which only weighs the reports of progress.
pub(super) const EXACT_COST: u64 = 12;

/// What an engine finds for one curve.
pub(super) struct Sums {
    /// For each labeling, the centred curve's sum over the pairs with different labels.
    pub cross: Vec<f64>,
    /// For each labeling, the sum over the smaller sample's rows of the centred curve's row sums.
    /// When m = n it cancels, and may be left out.
    pub own: Option<Vec<f64>>,
    /// The curve's mean over all pairs, which was subtracted.
    pub mean: f64,
    /// The curve's variance over all pairs.
    pub variance: f64,
    pub binning_error: Option<f64>,
}

/// What the engines share during one run.
pub(super) struct Run<'r> {
    pub pooled: &'r Pooled<'r>,
    pub spread: bool,
    pub design: Design,
    pub labels: &'r LabelingBits,
    pub instructions: Instructions,
    pub tile: usize,
    pub tracker: &'r Tracker,
}

impl Run<'_> {
    pub fn needs_own(&self) -> bool {
        // Where the samples are equal and stay within 2% of that, the term is slight. Leaving it out
        // under every labeling keeps the level.
        let (half, marked) = (self.labels.rows() as f64 / 2.0, self.labels.marked.iter().flatten());
        let varies = || marked.clone().any(|size| (size - half).abs() > 0.02 * half);
        self.spread || self.labels.sizes.0 != self.labels.sizes.1 || varies()
    }

    pub fn batches(&self) -> impl Iterator<Item = Range<usize>> {
        let count = self.labels.count;
        (0..count).step_by(BATCH).map(move |first| first..count.min(first + BATCH))
    }

    /// The progress that one engine's pass over all pairs and labelings makes.
    pub fn pass_work(&self, counts: bool, curves: usize) -> u64 {
        let per_pair = if counts { 1 } else { EXACT_COST * curves as u64 };
        self.design.count * self.batches().count() as u64 * per_pair
    }
}
