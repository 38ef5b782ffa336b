//! The settings that all permutation tests share.

use std::sync::Arc;

use mmd_kernels::engine::Instructions;

use crate::cluster::Cluster;
use crate::engine::vector_words;
use crate::progress::Monitor;
use crate::{Labelings, Pairs};

/// How null values are computed. The level of a test is exact with each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Engine {
    /// `Exact` up to 32 pooled rows, where it is as quick, and `Counting` above.
    #[default]
    Auto,
    /// Puts the distances in bins and counts pairs, for all kernels on a metric at once.
    ///
    /// The root-mean-square error of a kernel's null values is held to 1% of their standard
    /// deviation on ordinary data and 2% on any. Kernels for which bins cannot achieve that are
    /// passed to the exact engine.
    Counting,
    /// Multiplies each kernel's Gram matrix by the labels, in double precision.
    Exact,
}

/// Choices that change speed, for tests and benchmarks of the engines.
#[derive(Clone, Copy, Debug)]
pub struct Tuning {
    /// The vector instructions. Paths may differ in the last bits of a distance.
    pub instructions: Instructions,
    /// The most rows on a side of the counting engine's tiles, held to between 16 and 512.
    /// It never changes a result.
    pub tile: usize,
}

impl Default for Tuning {
    fn default() -> Self {
        let instructions = Instructions::default();
        // The label vectors of a tile's rows and columns should fit in the nearest cache.
        Self { instructions, tile: if vector_words(instructions) == 8 { 352 } else { 512 } }
    }
}

/// The settings that all permutation tests share.
/// The methods of [`PermutationTest`](crate::PermutationTest) set them and list their defaults.
#[derive(Clone, Debug)]
pub struct Settings {
    pub(crate) permutations: usize,
    pub(crate) seed: u64,
    pub(crate) labelings: Labelings,
    pub(crate) pairs: Pairs,
    pub(crate) engine: Engine,
    pub(crate) tuning: Tuning,
    pub(crate) monitor: Option<Monitor>,
    pub(crate) cluster: Option<Arc<dyn Cluster>>,
}

impl Settings {
    /// The number of permutations unless another is asked for.
    pub const DEFAULT_PERMUTATIONS: usize = 2000;

    /// The most permutations that a test takes.
    pub const MOST_PERMUTATIONS: usize = 10_000_000;

    /// The most pooled rows of a test on all pairs.
    pub const MOST_ROWS: usize = 1_000_000;

    /// The seed of everything random.
    pub fn seed(&self) -> u64 {
        self.seed
    }

    /// Whether they say how pairs are chosen, labelled or counted, so that a test may not take another way.
    pub fn bind_to_pairs(&self) -> bool {
        (self.pairs, self.engine, &self.labelings)
            != (Pairs::All, Engine::Auto, &Labelings::Permutations)
            || self.cluster.is_some()
    }

    /// B: the number of labelings asked for besides the observed one.
    pub fn requested(&self) -> usize {
        match &self.labelings {
            Labelings::Given(labelings) => labelings.len(),
            Labelings::Permutations | Labelings::SignFlips => self.permutations,
        }
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            permutations: Self::DEFAULT_PERMUTATIONS,
            seed: 0,
            labelings: Labelings::default(),
            pairs: Pairs::default(),
            engine: Engine::default(),
            tuning: Tuning::default(),
            monitor: None,
            cluster: None,
        }
    }
}
