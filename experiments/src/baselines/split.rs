//! Tests that choose a bandwidth on some rows and test on the others.

use mmd_core::prelude::*;
use mmd_core::{Mmd, MmdDetails, Outcome, Result};

use super::bandwidths::{block, learned, quantile};
use super::criterion::power_criteria;

#[derive(Clone, Copy, Debug)]
enum Search {
    Grid,
    NearMedian,
}

/// The Gaussian kernel with the largest power criterion on the first rows of each sample, tested on the rest.
#[derive(Clone, Debug)]
pub struct MmdSplit {
    search: Search,
    training: Option<usize>,
    seed: u64,
}

impl MmdSplit {
    /// MMD-Split: the best of 100 bandwidths on the grid of MMD-FUSE, then 2,000 permutations.
    pub fn over_grid(seed: u64) -> Self {
        Self { search: Search::Grid, training: None, seed }
    }

    /// MMD-O: exp(−r²/s), then 100 permutations. Its optimiser starts s at the median squared distance
    /// between the samples and can move it by 0.5, so the best of 21 values in that reach is taken.
    pub fn near_median(seed: u64) -> Self {
        Self { search: Search::NearMedian, training: None, seed }
    }

    /// The rows of each sample that choose the bandwidth. The default is half of the smaller sample.
    pub fn training(self, training: Option<usize>) -> Self {
        Self { training, ..self }
    }
}

fn near_median(training: &Pooled) -> Result<Vec<f64>> {
    let rows = training.sizes().0;
    let across = block(training, &Family::GAUSSIAN, 0..rows, rows..2 * rows)?;
    let mut distances: Vec<f64> = across.rows().flat_map(|i| across.row(i)).copied().collect();
    let start = quantile(&mut distances, 0.5).powi(2);
    let reached = (-10..=10).map(|step| start + 0.05 * f64::from(step));
    Ok(reached.filter(|&s| s > 0.0).map(|s| (s / 2.0).sqrt()).collect())
}

impl TwoSampleTest for MmdSplit {
    type Details = MmdDetails;

    fn test_pooled(&self, pooled: &Pooled) -> Result<Outcome<MmdDetails>> {
        let (m, n) = pooled.sizes();
        let used = self.training.unwrap_or(m.min(n) / 2);
        let held_out = pooled.select(&Vec::from_iter(used..m), &Vec::from_iter(m + used..m + n))?;
        let training = pooled.select(&Vec::from_iter(0..used), &Vec::from_iter(m..m + used))?;
        let (bandwidths, permutations) = match self.search {
            Search::Grid => (learned(&training, Family::GAUSSIAN, Grid::Linear(100))?, 2000),
            Search::NearMedian => (near_median(&training)?, 100),
        };
        let criteria = power_criteria(&training, &bandwidths)?;
        let best = (0..criteria.len()).max_by(|&a, &b| criteria[a].total_cmp(&criteria[b]));
        let test = Mmd::default().kernel(Kernel::gaussian(bandwidths[best.unwrap_or(0)]));
        test.permutations(permutations).seed(self.seed).test_pooled(&held_out)
    }
}
