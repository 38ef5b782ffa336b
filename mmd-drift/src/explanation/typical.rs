//! The rows that show the change best, by the witness function.

use std::collections::HashMap;

use mmd_core::kernels::engine::Draw;
use mmd_core::kernels::{Kernel, Metric, kernel_means, median_heuristic};
use mmd_core::{Resampling, Result, Scheme};
use mmd_table::{Column, Comparison};
use rayon::prelude::*;

use super::effect::{WILD, wild};
use super::tally::Tally;
use crate::coordinates::{Coordinates, listed};
use crate::covariance::Covariance;
use crate::encoding::{NormalScores, encode};
use crate::outcome::AutoDetails;
use crate::spaces::Space;
use crate::views::View;

/// The rows that are listed for each table.
const LISTED: usize = 5;

/// Below this AUC the witness has seen next to nothing, as when only a few values are wild.
const FAINT: f64 = 0.56;

/// The most columns whose cells are given.
const SHOWN: usize = 8;

/// The witness is built on at most this many rows of each table, and evaluated on at most this many.
const ANCHORS: usize = 500;
const CANDIDATES: usize = 5000;

/// The rows where each table is densest beside the other: the extremes of the witness function.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Typical {
    /// Rows of the reference and of the current table, from 0, the most typical first. Each is a different
    /// point. In a table of more than 5,000 rows, they are the best of that many random ones.
    pub rows: [Vec<usize>; 2],
    /// The positions of the columns that were looked at, the most drifted first.
    pub columns: Vec<usize>,
    /// Up to 8 of them, each with its cells in those rows of each table, of which a missing one is `None`. They are
    /// columns of plain numbers or levels that changed, and that do not tell whose a row is.
    pub cells: Vec<(usize, [Vec<Option<String>>; 2])>,
    /// How large the change is as a whole: the chance that the witness of half of the rows puts another
    /// current row above another reference row, from 0.5 for no change to 1 for no overlap.
    pub auc: f64,
}

/// The half, 0 or 1, of each of the `chosen` rows of both samples. Rows that depend on each other stay in one
/// half, or the witness would know them again and the change would look too large.
fn folds(chosen: &[Vec<usize>; 2], resampling: &Resampling, sizes: (usize, usize)) -> Vec<usize> {
    let alternating = || chosen.iter().flat_map(|rows| (0..rows.len()).map(|k| k % 2)).collect();
    if resampling.scheme() == Scheme::Rows {
        return alternating();
    }
    let (units, mut known) = (resampling.units(sizes), HashMap::new());
    let folds = [0, 1].map(|side| {
        let mut rows = [0; 2];
        Vec::from_iter(chosen[side].iter().map(|row| {
            let fold =
                *known.entry(units[side * sizes.0 + row]).or_insert(usize::from(rows[1] < rows[0]));
            rows[fold] += 1;
            fold
        }))
    });
    if folds.iter().all(|folds| folds.contains(&0) && folds.contains(&1)) {
        folds.concat()
    } else {
        alternating()
    }
}

impl Typical {
    /// Finds the typical rows in these `columns`, of which some have `changed`. `view` is the view that saw the most drift.
    pub(super) fn new(
        comparison: &Comparison,
        columns: Vec<usize>,
        changed: &[usize],
        view: View,
        details: &AutoDetails,
    ) -> Result<Self> {
        let (m, n) = comparison.sizes();
        let chosen = [m, n]
            .map(|rows| Draw::new(0, 0).choose(&mut Vec::from_iter(0..rows), CANDIDATES).to_vec());
        let (m, n) = (chosen[0].len(), chosen[1].len());
        let normal = NormalScores::new(m + n);
        let further =
            columns.iter().filter_map(|&k| comparison.makeup(k)).flat_map(|makeup| makeup.parts());
        let parts = Vec::from_iter(columns.iter().copied().chain(further));
        let encoded = parts.par_iter().filter_map(|&k| {
            Some((k, encode(comparison.cells(k, Some(&chosen)), &normal, None)?.1))
        });
        let mut coordinates = Coordinates::new(comparison, encoded.collect(), Vec::new(), m + n);
        coordinates.arrange(comparison, &listed(0..ANCHORS.min(m + n)), |_| 1.0);
        let (space, points) = match view {
            View::Whitened | View::Correlations | View::Covariance | View::Residuals => {
                let covariances = Covariance::of_blocks(&coordinates);
                (View::Whitened, Space::whitened(&coordinates, &covariances).into_points())
            }
            _ => (View::Joint, Space::scaled(&coordinates).into_points()),
        };
        let are_all = columns.len() == comparison.names().len();
        let best = details
            .kernels
            .iter()
            .filter(|found| are_all && found.view == space && found.kernel.bandwidth().is_some())
            .max_by(|a, b| a.z.total_cmp(&b.z));
        let kernel = Kernel::gaussian(match best.and_then(|found| found.kernel.bandwidth()) {
            Some(bandwidth) => bandwidth,
            None => median_heuristic(&points.pooled(m)?, Metric::L2)? / 2.0,
        });

        // Each half of the rows is judged by the witness of the other.
        let (sample, mut auc) = (points.sample()?, 0.0);
        let folds = folds(&chosen, &details.dependence.resampling, comparison.sizes());
        let half = |side: usize, fold: usize| {
            Vec::from_iter([0..m, m..m + n][side].clone().filter(|&row| folds[row] == fold))
        };
        let mut ranked = [Vec::new(), Vec::new()];
        for fold in [0, 1] {
            let judged = [0, 1].map(|side| half(side, fold));
            let points = sample.select(&judged.concat());
            let means = |side: usize| {
                let anchors = half(side, 1 - fold);
                kernel_means(
                    &kernel,
                    sample.select(&anchors[..ANCHORS.min(anchors.len())]),
                    &points,
                )
            };
            let (of_reference, of_current) = rayon::join(|| means(0), || means(1));
            let witness =
                Vec::from_iter(of_current?.into_iter().zip(of_reference?).map(|(a, b)| a - b));
            let (reference, current) = witness.split_at(judged[0].len());
            auc += area_under_curve(reference, current) / 2.0;
            ranked[0].extend(reference.iter().map(|value| -value).zip(judged[0].iter().copied()));
            ranked[1].extend(current.iter().copied().zip(judged[1].iter().copied()));
        }

        let are_equal = |i: usize, j: usize| {
            (0..sample.columns()).all(|k| sample.get(i, k) == sample.get(j, k))
        };
        let mut rows = [0, 1].map(|side| {
            ranked[side].sort_by(|a, b| b.0.total_cmp(&a.0));
            let mut rows: Vec<usize> = Vec::new();
            for &(_, row) in ranked[side].iter().take_while(|(excess, _)| *excess > 0.0) {
                if rows.len() < LISTED && !rows.iter().any(|&listed| are_equal(listed, row)) {
                    rows.push(row);
                }
            }
            rows.into_iter().map(|row| chosen[side][row - side * m]).collect()
        });
        if auc < FAINT
            && let Some(wild) = changed.first().and_then(|&k| wild_rows(comparison, k))
        {
            rows = wild;
        }
        let may_show = |&&k: &&usize| comparison.makeup(k).is_none() && !comparison.is_private(k);
        let cells = changed
            .iter()
            .filter(may_show)
            .take(SHOWN)
            .map(|&k| (k, cells(comparison, k, &rows)))
            .collect();
        Ok(Self { rows, columns, cells, auc: auc.max(0.5) })
    }
}

/// The first rows of each table that have wild values in this column, if the share of those has clearly changed.
fn wild_rows(comparison: &Comparison, column: usize) -> Option<[Vec<usize>; 2]> {
    let tally = Some(Tally::new(comparison, column)).filter(|tally| tally.levels.is_none())?;
    let (_, range) = wild(&tally).filter(|((z, _), _)| *z >= WILD)?;
    let rows = |cells: &Column| {
        (0..cells.rows()).filter(|&row| range.contains(&cells.number(row))).take(LISTED).collect()
    };
    Some(comparison.columns()[column].each_ref().map(rows))
}

/// The cells of a column in these `rows` of each table, as far as they may be shown.
fn cells(
    comparison: &Comparison,
    column: usize,
    rows: &[Vec<usize>; 2],
) -> [Vec<Option<String>>; 2] {
    let both = &comparison.columns()[column];
    let tally = both[0].levels().map(|_| Tally::new(comparison, column));
    [0, 1].map(|side| {
        let cell = |&row: &usize| {
            let (text, code) = (both[side].text(row)?, both[side].number(row));
            let level = |tally: &Tally| match tally.may_name(&tally.entries[code as usize]) {
                true => tally.name(code),
                false => "(a rare level)".into(),
            };
            Some(tally.as_ref().map_or(text, level))
        };
        rows[side].iter().map(cell).collect()
    })
}

/// The share of pairs in which the current value is the larger. A tie counts half.
fn area_under_curve(reference: &[f64], current: &[f64]) -> f64 {
    let mut reference = reference.to_vec();
    reference.sort_by(f64::total_cmp);
    let wins = |value: &f64| {
        reference.partition_point(|other| other < value)
            + reference.partition_point(|other| other <= value)
    };
    current.iter().map(wins).sum::<usize>() as f64 / (2 * reference.len() * current.len()) as f64
}
