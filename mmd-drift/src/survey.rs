//! The rows that the test learns from, where all of them would take too long. They never depend on the labels.

use mmd_core::kernels::engine::Draw;

use crate::streams;

/// So many random rows give the standard deviation of a normal variable to about 2%.
pub(crate) const LEARNING: usize = 1000;

/// So many rows show a correlation of 0.25 among a million that are 0.
const FEW: usize = 512;

pub(crate) struct Survey {
    /// Rows drawn with replacement, which give landmarks and a sketch's variances.
    pub random: Vec<u32>,
    /// All rows, or some of the random ones if there are many.
    pub few: Vec<u32>,
    pub is_sketch: bool,
}

impl Survey {
    pub fn new(rows: usize, seed: u64, is_sketch: bool) -> Self {
        let mut draw = Draw::new(seed, streams::LEARNING);
        let random = Vec::from_iter((0..LEARNING).map(|_| draw.below(rows) as u32));
        let few = if rows > FEW { random[..FEW].into() } else { (0..rows as u32).collect() };
        Self { random, few, is_sketch }
    }
}
