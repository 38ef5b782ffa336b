//! The settings that all permutation tests share.

use std::sync::Arc;

use mmd_kernels::engine::Instructions;

use crate::pairs::Pairs;
use crate::progress::ProgressCallback;
use crate::resampling::Resampling;
use crate::scheduler::Cluster;
use crate::vectors::vector_words;

/// The labelings that the observed one is compared with. The observed one is always counted too.
///
/// A *labeling* assigns each pooled row to X or to Y. A *permutation* is a labeling drawn at random with
/// the sizes m and n kept, and [`permutations`](crate::PermutationTest::permutations) sets how many
/// labelings of any kind are drawn. [`Divisions`](crate::Divisions) holds those of one run.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Labelings {
    /// Uniformly random labelings with m rows in X, or all of them if that is fewer.
    #[default]
    Permutations,
    /// The wild bootstrap, for m = n. Rows of X and Y are paired at random, each pair is swapped
    /// with probability ½, and MMD² is the [paired](crate::Estimator::Paired) estimate.
    /// All 2ⁿ patterns are used if that is fewer.
    SignFlips,
    /// The caller's, each with one entry per pooled row and `true` for the m rows in X.
    /// The level holds if they and the observed labeling are exchangeable.
    Given(Vec<Vec<bool>>),
}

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
        // The label vectors of a tile's rows and columns should fit in the nearest cache: at 64
        // bytes each, 2 × 352 take 44 KiB, and at 32 bytes each, 2 × 512 take 32 KiB.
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
    pub(crate) resampling: Option<Resampling>,
    pub(crate) pairs: Pairs,
    pub(crate) engine: Engine,
    pub(crate) tuning: Tuning,
    pub(crate) on_progress: Option<ProgressCallback>,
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

    /// The resampling that was chosen, if any. Labelings other than permutations count as a choice of rows.
    pub fn resampling(&self) -> Option<Resampling> {
        let is_chosen = self.labelings != Labelings::Permutations;
        self.resampling.clone().or(is_chosen.then(Resampling::rows))
    }

    /// The resampling, unless any row may take the place of any other.
    pub(crate) fn restriction(&self) -> Option<&Resampling> {
        self.resampling.as_ref().filter(|resampling| !resampling.is_plain())
    }

    /// True if a setting needs the complete design: an engine, labelings, pairs or a cluster was chosen.
    pub fn need_complete_design(&self) -> bool {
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
            resampling: None,
            pairs: Pairs::default(),
            engine: Engine::default(),
            tuning: Tuning::default(),
            on_progress: None,
            cluster: None,
        }
    }
}

/// Refuses a request that is too large. The two products bound memory: the labelings' bits take at most
/// 4 GiB, and the kernels' null values and row sums at most 2 GiB.
pub(crate) fn check_limits(
    rows: u128,
    permutations: u128,
    kernels: u128,
) -> mmd_kernels::Result<()> {
    let check = mmd_kernels::Error::check_limit;
    check("pooled rows", rows, Settings::MOST_ROWS as u128)?;
    check("permutations", permutations, Settings::MOST_PERMUTATIONS as u128)?;
    check("rows × permutations", rows * permutations, 1 << 35)?;
    check("kernels × (rows + permutations)", kernels * (rows + permutations), 1 << 28)
}
