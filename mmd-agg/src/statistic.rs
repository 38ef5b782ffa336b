//! The statistic: rank each kernel over one pool of all labelings, then take minₖ pₖ/wₖ.

use mmd_core::KernelNull;
use mmd_core::extension::{Ranks, TIE};
use rayon::prelude::*;

/// How extreme each labeling is. All labelings are treated alike, which makes the level exact.
pub(crate) struct Evidence {
    /// minₖ pₖ/wₖ: the smallest correction u at which some kernel rejects.
    pub levels: Vec<f64>,
    /// The largest standardised MMD². Every kernel has a labeling in first place, so without this to
    /// break ties even the plainest difference could not reach the smallest p-value.
    scores: Vec<f64>,
}

impl Evidence {
    pub fn new(kernels: &[KernelNull], ranks: &[Ranks], weights: &[f64]) -> Self {
        let count = kernels[0].mmd2.len();
        let none = || Self { levels: vec![f64::MAX; count], scores: vec![f64::MIN; count] };
        let each = kernels.par_iter().zip(ranks).zip(weights);
        each.fold(none, |evidence, ((null, ranks), &weight)| {
            evidence.and_kernel(null, ranks, weight)
        })
        .reduce_with(Self::and)
        .expect("there is at least one kernel")
    }

    fn and_kernel(mut self, null: &KernelNull, ranks: &Ranks, weight: f64) -> Self {
        for (labeling, p_value) in ranks.p_values() {
            self.levels[labeling] = self.levels[labeling].min(p_value / weight);
        }
        let (mean, deviation) = null.moments();
        // A kernel whose values are largely rounding breaks no tie.
        if null.rounding < TIE * deviation {
            for (score, value) in self.scores.iter_mut().zip(&null.mmd2) {
                *score = score.max((value - mean) / deviation);
            }
        }
        self
    }

    fn and(mut self, other: Self) -> Self {
        self.levels
            .iter_mut()
            .zip(other.levels)
            .for_each(|(level, other)| *level = level.min(other));
        self.scores
            .iter_mut()
            .zip(other.scores)
            .for_each(|(score, other)| *score = score.max(other));
        self
    }

    /// The number of labelings that are at least as extreme as this one.
    pub fn reaching(&self, labeling: usize) -> usize {
        let (level, score) = (self.levels[labeling], self.scores[labeling] - TIE);
        let others = self.levels.iter().zip(&self.scores);
        others.filter(|&(&other, &its)| other < level || (other == level && its >= score)).count()
    }

    pub fn most_extreme(&self) -> usize {
        let order = |&a: &usize, &b: &usize| {
            self.levels[a]
                .total_cmp(&self.levels[b])
                .then(self.scores[b].total_cmp(&self.scores[a]))
        };
        (0..self.levels.len()).min_by(order).unwrap_or(0)
    }
}
