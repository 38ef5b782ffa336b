//! The scores of targets within segments: the sum of a target over one sample's rows of a segment, less its share.

use mmd_core::Divisions;
use mmd_core::kernels::engine::vectorised;
use mmd_table::{Comparison, MANY_ROWS};
use rayon::prelude::*;

use super::standardiser::{Calibration, Standardiser};
use super::sums;
use crate::dependence::{Dependence, sum_of};
use crate::segments::{COLUMNS, Candidate, Grid, LARGEST_SHARE, TARGETS, choose};
use crate::soft_maximum::soft_maximum;
use crate::survey::Survey;

/// The prior weight of a segment of a given column, beside any other. It is a choice.
const GIVEN: f64 = 10.0;

pub(crate) struct Found {
    /// The soft maximum of the sums' scores, under each labeling.
    pub scores: Vec<f64>,
    /// Whether any of their segments is a level.
    pub has_levels: bool,
    /// Whether some columns are given.
    pub has_given: bool,
}

/// Returns nothing if no column has a segment.
pub(crate) fn scores(
    comparison: &Comparison,
    divisions: &Divisions,
    dependence: &Dependence,
    survey: &Survey,
    seed: u64,
) -> Option<Found> {
    let (m, n) = comparison.sizes();
    let mut parts = Grid::parts(comparison, COLUMNS, seed, |column| comparison.is_given(column));
    parts.retain(|&part| !dependence.of_column(part).is_group);
    (comparison.names().len() > 1 && LARGEST_SHARE * (m + n) as f64 >= MANY_ROWS as f64)
        .then_some(())?;
    let grid = Grid::new(comparison, &parts, TARGETS, seed);
    // The work counts each row of a segment once for each of its targets.
    let work = (m + n) * if survey.is_sketch { 24 } else { 24 + (m + n) / 200 };
    let chosen = choose(comparison, &grid, work, seed);
    let of_segment = |same: &[Candidate]| {
        let (cut, cells) = same[0].first;
        let all = grid.cuts[cut].rows(cells);
        let of_second = |own: &[Candidate]| {
            let meets = |&row: &u32| {
                own[0]
                    .second
                    .is_none_or(|(cut, cells)| cells >> grid.cuts[cut].cell(row as usize) & 1 == 1)
            };
            let rows = Vec::from_iter(all.iter().copied().filter(meets));
            let mut plain = Vec::new();
            let sums = divisions.centred_sums_among(&rows, own.len(), |k, values| {
                grid.read(own[k].target, &rows, &mut *values);
                plain.push(standardiser(values, divisions));
            });
            let score = |((one, sums), plain): ((&Candidate, Vec<f64>), Standardiser)| {
                let part = grid.cuts[grid.targets[one.target].cut].binned.part;
                sums::score(
                    &sums,
                    plain,
                    Calibration::new(divisions, dependence.of_column(part)).as_ref(),
                )
            };
            Vec::from_iter(own.iter().zip(sums).zip(plain).map(score))
        };
        let scores = Vec::from_iter(same.chunk_by(|a, b| a.second == b.second).flat_map(of_second));
        let is_given = comparison.is_given(grid.cuts[cut].binned.part);
        let offset = (same.len() as f64 * if is_given { GIVEN } else { 1.0 }).ln();
        Vec::from_iter(soft_maximum(&scores).into_iter().map(|score| score + offset))
    };
    let scores: Vec<_> = chosen.par_chunk_by(|a, b| a.first == b.first).map(of_segment).collect();
    (!scores.is_empty()).then(|| {
        let offset = (scores.len() as f64 / chosen.len() as f64).ln();
        let scores = soft_maximum(&scores).into_iter().map(|score| score + offset).collect();
        Found {
            scores,
            has_given: comparison.strata().is_some(),
            has_levels: chosen.iter().any(|one| one.is_level),
        }
    })
}

/// The standardiser of a sum of these `values`, which are 0 in all other rows once they are centred.
fn standardiser(values: &[f32], divisions: &Divisions) -> Standardiser {
    let [squares, cubes] = vectorised(
        #[inline(always)]
        || {
            let mean = sum_of(values, |value| value) / values.len() as f32;
            [
                sum_of(values, |value| (value - mean).powi(2)),
                sum_of(values, |value| (value - mean).powi(3)),
            ]
        },
    );
    // A target that is constant here leaves nothing but rounding.
    let varies = values.iter().any(|&value| value != values[0]);
    Standardiser::new(divisions.sizes(), f64::from(squares) * f64::from(varies), cubes.into())
}
