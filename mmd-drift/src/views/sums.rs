//! Views that sum one number a row: how two columns move together, and how high the row is as a whole.

use mmd_core::Divisions;
use mmd_core::kernels::engine::vectorised;
use rayon::prelude::*;

use super::{SLOPE, Standardiser};
use crate::encoding::Coordinate;
use crate::spaces::Covariance;

/// The pairs that are tested. A correlation that breaks or appears shows in the pooled rows too, so
/// they are the most correlated ones.
const PAIRS: usize = 48;

/// Values are summed this many at a time, which bounds the memory.
const VALUES: usize = 1 << 23;

/// Two coordinates with normal scores, and their correlation in the pooled rows.
pub(crate) struct Pair<'c> {
    pub coordinates: [usize; 2],
    scores: [&'c [f32]; 2],
    correlation: f64,
}

impl<'c> Pair<'c> {
    pub fn most_correlated(coordinates: &'c [Coordinate], covariances: &[Covariance]) -> Vec<Self> {
        let mut found: Vec<(f64, [usize; 2])> = Vec::new();
        for Covariance { coordinates: block, matrix } in covariances {
            let ordered = block.clone().filter(|&k| coordinates[k].scores.is_some());
            let ordered = Vec::from_iter(ordered.map(|k| {
                (k - block.start, matrix[(k - block.start, k - block.start)].sqrt().recip())
            }));
            let least = found.get(PAIRS - 1).map_or(0.0, |(correlation, _)| correlation.abs());
            for (place, &(j, of_j)) in ordered.iter().enumerate() {
                let pairs = ordered[..place].iter().map(|&(i, of_i)| {
                    (matrix[(i, j)] * of_i * of_j, [i, j].map(|k| block.start + k))
                });
                found.extend(pairs.filter(|(correlation, _)| correlation.abs() >= least));
            }
            // Correlations that differ only by rounding are taken in the order of the columns.
            let key = |&(correlation, places): &(f64, [usize; 2])| {
                (-(correlation.abs() * 8191.7) as i32, places)
            };
            if found.len() > PAIRS {
                found.select_nth_unstable_by_key(PAIRS, key);
            }
            found.truncate(PAIRS);
            found.sort_unstable_by_key(key);
        }
        let pair = |(correlation, places): (f64, [usize; 2])| {
            let scores = places.map(|k| coordinates[k].scores.as_deref().unwrap_or_default());
            Self { coordinates: places, scores, correlation }
        };
        found.into_iter().map(pair).collect()
    }

    /// The derivative of a bivariate normal's log density by its correlation, up to constants.
    fn fill(&self, values: &mut [f64]) {
        let weight = self.correlation / (1.0 + self.correlation * self.correlation);
        for ((value, &a), &b) in values.iter_mut().zip(self.scores[0]).zip(self.scores[1]) {
            let (a, b) = (f64::from(a), f64::from(b));
            *value = a * b - weight * (a * a + b * b);
        }
    }

    /// The correlation within these rows, of the cells that are not missing. It is 0 if one is constant.
    pub fn within(&self, rows: std::ops::Range<usize>, is_present: impl Fn(usize) -> bool) -> f64 {
        let cells = Vec::from_iter(
            rows.filter(|&row| is_present(row))
                .map(|row| self.scores.map(|scores| f64::from(scores[row]))),
        );
        let means =
            [0, 1].map(|k| cells.iter().map(|cell| cell[k]).sum::<f64>() / cells.len() as f64);
        let product = |j: usize, k: usize| {
            cells.iter().map(|cell| (cell[j] - means[j]) * (cell[k] - means[k])).sum::<f64>()
        };
        let norm = (product(0, 0) * product(1, 1)).sqrt();
        if norm > 1e-9 { product(0, 1) / norm } else { 0.0 }
    }
}

/// Each pair's score under each labeling.
pub(crate) fn of_pairs(pairs: &[Pair], divisions: &Divisions) -> Vec<Vec<f32>> {
    let rows = divisions.sizes().0 + divisions.sizes().1;
    let (mut scores, mut values) = (Vec::new(), Vec::new());
    for pairs in pairs.chunks((VALUES / rows).max(8)) {
        values.resize(pairs.len() * rows, 0.0);
        values.par_chunks_mut(rows).zip(pairs).for_each(|(values, pair)| pair.fill(values));
        scores.extend(of_values(&mut values, divisions));
    }
    scores
}

/// The score of the sum of each row's normal scores, if it has several.
pub(crate) fn of_row_means(coordinates: &[Coordinate], divisions: &Divisions) -> Option<Vec<f32>> {
    let ordered = Vec::from_iter(coordinates.iter().filter_map(|one| one.scores.as_ref()));
    let mut totals = vec![0.0; ordered.get(1)?.len()];
    for scores in ordered {
        totals.iter_mut().zip(scores).for_each(|(total, &score)| *total += f64::from(score));
    }
    of_values(&mut totals, divisions).pop()
}

/// `columns` holds one value for each row, column after column.
fn of_values(columns: &mut [f64], divisions: &Divisions) -> Vec<Vec<f32>> {
    let rows = divisions.sizes().0 + divisions.sizes().1;
    let centre = |values: &mut [f64]| {
        let mean = values.iter().sum::<f64>() / rows as f64;
        values.iter_mut().for_each(|value| *value -= mean);
        let (squares, cubes) =
            values.iter().fold((0.0, 0.0), |(s, c), v| (s + v * v, c + v * v * v));
        // Two copies of one column leave nothing but rounding.
        Standardiser::new(
            divisions.sizes(),
            if squares > 1e-8 * rows as f64 { squares } else { 0.0 },
            cubes,
        )
    };
    let standardisers: Vec<Standardiser> = columns.par_chunks_mut(rows).map(centre).collect();
    let score = |(sums, standardiser): (Vec<f64>, Standardiser)| {
        vectorised(
            #[inline(always)]
            || {
                let mut scores: Vec<f32> = sums.iter().map(|&sum| sum as f32).collect();
                standardiser.apply(&mut scores);
                scores.iter_mut().for_each(|square| *square *= SLOPE as f32);
                scores
            },
        )
    };
    divisions.sums(columns).into_iter().zip(standardisers).map(score).collect()
}
