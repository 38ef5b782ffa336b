//! The scores of statistics that sum one [term](super::terms) a row.

use mmd_core::kernels::engine::vectorised;
use mmd_core::{Divisions, Result};
use rayon::prelude::*;

use super::standardiser::{Calibration, Standardiser};
use super::terms::{Kinds, Spaces, Terms};
use crate::coordinates::{BAND, listed};
use crate::dependence::Likeness;
use crate::scores::SLOPE;
use crate::survey::Survey;

/// For each kind of term, the score of each of its sums under every labeling.
pub(crate) type Scores = Kinds<Vec<Vec<f32>>>;

/// A sketch takes each sum's variance from the survey's random rows alone.
pub(crate) fn scores(
    terms: &Terms,
    spaces: Spaces,
    divisions: &Divisions,
    likeness: Likeness,
    survey: &Survey,
) -> Result<Scores> {
    let (width, (m, n)) = (terms.width(), divisions.sizes());
    if width == 0 {
        return Ok(Scores::default());
    }
    let rows = if survey.is_sketch { survey.random.clone() } else { listed(0..m + n) };
    let mut known = vec![0.0; width * rows.len()];
    known
        .par_chunks_mut(width * BAND)
        .zip(rows.par_chunks(BAND))
        .for_each(|(values, rows)| terms.fill(spaces, rows, values));
    // Where a row's first term is in its band, and the step to its next.
    let place = |row: usize| {
        (row / BAND * BAND * width + row % BAND, BAND.min(rows.len() - row / BAND * BAND))
    };
    let fill = |rows: &[u32], values: &mut [f64]| {
        if survey.is_sketch {
            return terms.fill(spaces, rows, values);
        }
        for (i, (first, step)) in rows.iter().map(|&row| place(row as usize)).enumerate() {
            (0..width).for_each(|term| values[term * rows.len() + i] = known[first + term * step]);
        }
    };
    let calibration = Calibration::new(divisions, likeness);
    let of_term = |(term, sums): (usize, Vec<f64>)| {
        let bands = known
            .chunks(width * BAND)
            .map(|band| &band[term * band.len() / width..][..band.len() / width]);
        score(&sums, standardiser(&Vec::from_iter(bands).concat(), divisions), calibration.as_ref())
    };
    let all: Vec<_> =
        divisions.centred_sums(width, fill)?.into_par_iter().enumerate().map(of_term).collect();
    let (mut all, Kinds { pairs, row_means, extremes, covariance, residuals }) =
        (all.into_iter(), terms.counts);
    let [pairs, row_means, extremes, covariance, residuals] =
        [pairs, row_means, extremes, covariance, residuals]
            .map(|count| all.by_ref().take(count).collect());
    Ok(Kinds { pairs, row_means, extremes, covariance, residuals })
}

/// The score of each labeling's centred sum. `plain` standardises it on independent rows.
pub(super) fn score(
    sums: &[f64],
    mut plain: Standardiser,
    calibration: Option<&Calibration>,
) -> Vec<f32> {
    vectorised(
        #[inline(always)]
        || {
            let mut scores: Vec<f32> = sums.iter().map(|&sum| sum as f32).collect();
            if let Some(calibration) = calibration {
                calibration.centre(&mut scores);
                plain = calibration.fit(plain, &scores);
            }
            plain.apply(&mut scores);
            scores.iter_mut().for_each(|square| *square *= SLOPE as f32);
            scores
        },
    )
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
