//! Bits from the data that join the seed of the split.
//!
//! Under a fixed seed alone, all sorted files of one size would have the same ranks in their evaluation
//! half, which would then not be a random subset. Only comparisons go in, so that units change nothing.

use mmd_core::kernels::engine::Draw;
use mmd_core::kernels::{Pooled, Sample};

/// A step of FNV-1a on whole words, with a rotation so that high bits reach the low ones.
fn mix(salt: u64, value: usize) -> u64 {
    (salt.rotate_left(23) ^ value as u64).wrapping_mul(0x0100_0000_01b3)
}

/// A salt made from the ranks of the responses.
pub(crate) fn of_responses(pooled: &Pooled) -> u64 {
    pooled.random_order(&mut Draw::new(0, 0)).into_iter().fold(0, mix)
}

/// Tied responses have few ranks to give, so each of their rows is compared with some other in its
/// covariates. Without ties it is 0, and xssMMD splits as xMMD does.
pub(crate) fn of_ties(responses: &Sample, covariates: &Sample) -> u64 {
    let repeats = |&i: &usize| {
        (0..responses.columns()).all(|u| responses.get(i, u) == responses.get(i - 1, u))
    };
    let (mut draw, rows) = (Draw::new(0, 0), covariates.rows());
    (1..responses.rows().min(rows)).filter(repeats).fold(0, |salt, i| {
        let other = draw.below(rows);
        let lower =
            (0..covariates.columns()).filter(|&u| covariates.get(i, u) < covariates.get(other, u));
        mix(salt, lower.count())
    })
}
