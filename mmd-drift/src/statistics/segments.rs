//! The scores of targets within segments: the sum of a target over one sample's rows of a segment, less its share.
//!
//! There are too many to sum under every labeling. A change within a segment also makes the pooled rows there stand
//! out, so those are kept whose pooled mean does. That choice does not look at the labels.

use mmd_core::Divisions;
use mmd_core::kernels::engine::vectorised;
use mmd_table::{Comparison, MANY_ROWS};
use rayon::prelude::*;

use super::standardiser::{Calibration, Standardiser};
use super::sums;
use crate::dependence::{Dependence, sum_of};
use crate::segments::{COLUMNS, Cells, Cut, Grid, Moments, TARGETS, each, some_rows};
use crate::soft_maximum::soft_maximum;
use crate::survey::Survey;

/// The most rows that choose among the candidates. Like the other bounds here, it holds the view's time to a part of
/// the test's.
const SCREENED: usize = 50_000;

/// A change in a larger share of the rows shows well enough in the whole column.
const LARGEST_SHARE: f64 = 0.35;

/// The ranges of a column of numbers, by the share of its cells that lies below each end.
const RANGES: [[f64; 2]; 7] =
    [[0.0, 0.04], [0.96, 1.0], [0.0, 0.2], [0.8, 1.0], [0.2, 0.4], [0.4, 0.6], [0.6, 0.8]];

pub(crate) struct Found {
    /// The soft maximum of the sums' scores, under each labeling.
    pub scores: Vec<f64>,
    /// Whether any of their segments is a level.
    pub has_levels: bool,
}

/// A target in a segment.
struct Candidate {
    cut: usize,
    cells: Cells,
    target: usize,
    is_level: bool,
    priority: f64,
}

/// The segments of one column, each with whether it is a level.
fn segments(cut: &Cut) -> Vec<(Cells, bool)> {
    let mut found = Vec::from_iter(cut.singles().map(|cells| (cells, true)));
    for [low, high] in RANGES.into_iter().filter(|_| !cut.is_discrete()) {
        let (mut cells, mut below) = (0, 0);
        for (cell, &size) in cut.sizes[..cut.plain()].iter().enumerate() {
            let middle = (below as f64 + size as f64 / 2.0) / cut.binned.present() as f64;
            cells |= Cells::from((low..high).contains(&middle)) << cell;
            below += size;
        }
        found.extend(Some((cells, false)).filter(|new| !found.contains(new)));
    }
    let most = (LARGEST_SHARE * cut.binned.codes.len() as f64) as usize;
    found.retain(|&(cells, _)| (MANY_ROWS..=most).contains(&cut.size(cells)));
    found
}

/// Every target in every segment, the most promising first.
fn candidates(comparison: &Comparison, grid: &Grid, seed: u64) -> Vec<Candidate> {
    /// A pooled mean that stands out further than this is more likely the columns' usual dependence than a change.
    const CLEAR: f64 = 3.0;
    let (m, n) = comparison.sizes();
    let [cuts, targets] =
        [grid.cuts.len(), grid.targets.len()].map(|count| Vec::from_iter(0..count));
    let moments =
        Moments::new(grid, (&cuts, &targets), &some_rows(m + n, SCREENED, seed), m + n, None);
    let mut all = Vec::new();
    for (cut, own) in grid.cuts.iter().enumerate() {
        let segments = segments(own);
        for &target in targets.iter().filter(|&&target| grid.may_pair(comparison, cut, target)) {
            for &(cells, is_level) in &segments {
                let (rows, sum) = each(cells)
                    .map(|cell| moments.get(cut, cell, target)[0])
                    .fold((0.0, 0.0), |(rows, sum), own| {
                        (rows + own.weights[0], sum + own.scores[0])
                    });
                let (z, share) = (
                    sum.abs() / f64::max(rows, 1.0).sqrt(),
                    own.size(cells) as f64 / (m + n) as f64,
                );
                // Levels go before ranges, numbers before marks, and small segments, which are cheap, before large.
                let kind =
                    1.5 * f64::from(is_level) - 0.5 * f64::from(grid.targets[target].is_mark);
                let priority = z.min(CLEAR) + 1e-3 * z.ln_1p() + kind - 2.0 * share;
                all.push(Candidate { cut, cells, target, is_level, priority });
            }
        }
    }
    all.sort_by(|a, b| b.priority.total_cmp(&a.priority));
    all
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
    let mut parts = Grid::parts(comparison, COLUMNS, |column| comparison.is_given(column));
    parts.retain(|&part| !dependence.of_column(part).is_group);
    (comparison.names().len() > 1 && LARGEST_SHARE * (m + n) as f64 >= MANY_ROWS as f64)
        .then_some(())?;
    let grid = Grid::new(comparison, &parts, TARGETS, seed);
    let mut chosen = candidates(comparison, &grid, seed);

    // The budget counts each row of a segment once for each of its targets.
    let mut work = (m + n) * if survey.is_sketch { 24 } else { 24 + (m + n) / 200 };
    let mut room = [((m + n) / 50).clamp(16, 128), ((m + n) / 4).clamp(64, 384)];
    chosen.retain(|one| {
        let (size, room) =
            (grid.cuts[one.cut].size(one.cells), &mut room[usize::from(one.is_level)]);
        let fits = *room > 0 && size <= work;
        if fits {
            (*room, work) = (*room - 1, work - size);
        }
        fits
    });
    chosen.sort_by_key(|one| (one.cut, one.cells, one.target));
    let of_segment = |own: &[Candidate]| {
        let rows = grid.cuts[own[0].cut].rows(own[0].cells);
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
        let scores = Vec::from_iter(own.iter().zip(sums).zip(plain).map(score));
        let offset = (own.len() as f64).ln();
        Vec::from_iter(soft_maximum(&scores).into_iter().map(|score| score + offset))
    };
    let scores: Vec<_> =
        chosen.par_chunk_by(|a, b| (a.cut, a.cells) == (b.cut, b.cells)).map(of_segment).collect();
    (!scores.is_empty()).then(|| {
        let offset = (scores.len() as f64 / chosen.len() as f64).ln();
        let scores = soft_maximum(&scores).into_iter().map(|score| score + offset).collect();
        Found { scores, has_levels: chosen.iter().any(|one| one.is_level) }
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
