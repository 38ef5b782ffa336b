//! Statistics that sum one number a row: how two columns move together, and how high the row is as a whole.

use mmd_core::kernels::engine::vectorised;
use mmd_core::{Divisions, Result};

use super::standardiser::{Calibration, Standardiser};
use crate::coordinates::{Coordinates, Form};
use crate::dependence::Likeness;
use crate::scores::SLOPE;
use crate::spaces::Covariance;

/// The number of pairs that are tested, a choice that bounds the time. A correlation that breaks or appears
/// shows in the pooled rows too, so they are the most correlated ones.
const PAIRS: usize = 48;

/// Correlations are compared in steps of 1 over this, about 2⁻¹³, which is far above their rounding. It is
/// not a whole number, so that simple values such as ½ and 1 lie inside a step and not on its edge.
const STEPS: f64 = 8191.7;

/// The scores of the sums, each under every labeling.
pub(crate) struct Scores {
    /// The score of each [`Pair`].
    pub pairs: Vec<Vec<f32>>,
    pub row_means: Vec<f32>,
}

/// Two coordinates with normal scores, and their correlation in the pooled rows.
pub(crate) struct Pair {
    pub coordinates: [usize; 2],
    correlation: f64,
}

impl Pair {
    pub fn most_correlated(coordinates: &Coordinates, covariances: &[Covariance]) -> Vec<Self> {
        let mut found: Vec<(f64, [usize; 2])> = Vec::new();
        for Covariance { coordinates: block, matrix } in covariances {
            let ordered = block.clone().filter(|&k| coordinates.is_ordered(k));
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
                (-(correlation.abs() * STEPS) as i32, places)
            };
            if found.len() > PAIRS {
                found.select_nth_unstable_by_key(PAIRS, key);
            }
            found.truncate(PAIRS);
            found.sort_unstable_by_key(key);
        }
        Vec::from_iter(
            found.into_iter().map(|(correlation, coordinates)| Self { coordinates, correlation }),
        )
    }

    /// The correlation of the normal scores within `rows`. It is 0 if either is constant there.
    pub fn within(&self, coordinates: &Coordinates, rows: &[u32]) -> f64 {
        let mut cells = vec![[0.0_f32; 2]; rows.len()];
        for (place, k) in self.coordinates.into_iter().enumerate() {
            coordinates.read(k, Form::Scores, rows, cells.iter_mut().map(|cell| &mut cell[place]));
        }
        let cells = || cells.iter().map(|cell| cell.map(f64::from));
        let means = [0, 1].map(|k| cells().map(|cell| cell[k]).sum::<f64>() / rows.len() as f64);
        let product = |j: usize, k: usize| {
            cells().map(|cell| (cell[j] - means[j]) * (cell[k] - means[k])).sum::<f64>()
        };
        let norm = (product(0, 0) * product(1, 1)).sqrt();
        if norm > 1e-9 { product(0, 1) / norm } else { 0.0 }
    }
}

/// Scores the `pairs` and the row means, unless there are no pairs.
///
/// `learning` is set for a sketch, which takes each sum's variance from those rows alone.
pub(crate) fn scores(
    pairs: &[Pair],
    coordinates: &Coordinates,
    divisions: &Divisions,
    likeness: Likeness,
    learning: Option<&[u32]>,
) -> Result<Option<Scores>> {
    let ordered = Vec::from_iter((0..coordinates.len()).filter(|&k| coordinates.is_ordered(k)));
    let (width, rows) = (
        if pairs.is_empty() { 0 } else { pairs.len() + 1 },
        divisions.sizes().0 + divisions.sizes().1,
    );
    let places = Vec::from_iter(
        pairs
            .iter()
            .map(|pair| pair.coordinates.map(|k| ordered.partition_point(|&other| other < k))),
    );
    let fill = |rows: &[u32], values: &mut [f64]| {
        let mut gathered = vec![0.0_f64; ordered.len() * rows.len()];
        for (&k, scores) in ordered.iter().zip(gathered.chunks_mut(rows.len())) {
            coordinates.read(k, Form::Scores, rows, scores.iter_mut());
        }
        let (of_pairs, totals) = values.split_at_mut(pairs.len() * rows.len());
        vectorised(
            #[inline(always)]
            || {
                for ((pair, places), values) in
                    pairs.iter().zip(&places).zip(of_pairs.chunks_mut(rows.len()))
                {
                    // The derivative of a bivariate normal's log density by its correlation, up to constants.
                    let weight = pair.correlation / (1.0 + pair.correlation * pair.correlation);
                    for ((value, a), b) in values
                        .iter_mut()
                        .zip(&gathered[places[0] * rows.len()..])
                        .zip(&gathered[places[1] * rows.len()..])
                    {
                        *value = a * b - weight * (a * a + b * b);
                    }
                }
                totals.fill(0.0);
                for (scores, &k) in gathered.chunks(rows.len()).zip(&ordered) {
                    let factor =
                        coordinates.damping.get(k).map_or(1.0, |&factor| f64::from(factor));
                    totals
                        .iter_mut()
                        .zip(scores)
                        .for_each(|(total, score)| *total += factor * score);
                }
            },
        );
    };

    let learning = learning.map_or_else(|| Vec::from_iter(0..rows as u32), Vec::from);
    let standardisers = || {
        let mut values = vec![0.0; width * learning.len()];
        if width > 0 {
            fill(&learning, &mut values);
        }
        Vec::from_iter(values.chunks(learning.len()).map(|values| standardiser(values, divisions)))
    };
    let (sums, standardisers) = rayon::join(|| divisions.centred_sums(width, fill), standardisers);
    let calibration = Calibration::new(divisions, likeness);
    let score = |(sums, mut standardiser): (Vec<f64>, Standardiser)| {
        vectorised(
            #[inline(always)]
            || {
                let mut scores: Vec<f32> = sums.iter().map(|&sum| sum as f32).collect();
                if let Some(calibration) = &calibration {
                    calibration.centre(&mut scores);
                    standardiser = calibration.fit(standardiser, &scores);
                }
                standardiser.apply(&mut scores);
                scores.iter_mut().for_each(|square| *square *= SLOPE as f32);
                scores
            },
        )
    };
    let mut pairs = Vec::from_iter(sums?.into_iter().zip(standardisers).map(score));
    Ok(pairs.pop().map(|row_means| Scores { pairs, row_means }))
}

/// Learns the moments of a sum from the `values` of all rows, or of a random few.
fn standardiser(values: &[f64], divisions: &Divisions) -> Standardiser {
    let (count, (m, n)) = (values.len() as f64, divisions.sizes());
    let mean = values.iter().sum::<f64>() / count;
    let (squares, cubes) = values
        .iter()
        .map(|value| value - mean)
        .fold((0.0, 0.0), |(s, c), v| (s + v * v, c + v * v * v));
    // Two copies of one column leave nothing but rounding.
    let factor = if squares > 1e-8 * count { (m + n) as f64 / count } else { 0.0 };
    Standardiser::new((m, n), factor * squares, factor * cubes)
}
