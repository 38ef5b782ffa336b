//! The rows that show the change best, by the witness function.

use mmd_core::kernels::engine::Draw;
use mmd_core::kernels::{Kernel, Metric, median_heuristic};
use mmd_core::{Result, witness};
use rayon::prelude::*;

use crate::encoding::{NormalScores, encode};
use crate::spaces::Points;
use crate::{AutoDetails, Comparison, View};

/// The rows that are listed for each table.
const LISTED: usize = 5;

/// The witness is built on at most this many rows of each table, and evaluated on at most this many.
const ANCHORS: usize = 500;
const CANDIDATES: usize = 5000;

/// Of the drifted columns, the first this many are used.
const COLUMNS: usize = 64;

/// The rows where each table is densest beside the other: the extremes of the witness function.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Typical {
    /// Rows of the reference and of the current table, from 0, the most typical first. Each is a different
    /// point. In a table of more than 5,000 rows, they are the best of that many random ones.
    pub rows: [Vec<usize>; 2],
    /// The positions of the columns that were looked at: those that drifted, or else all.
    pub columns: Vec<usize>,
    /// How large the change is as a whole: the chance that the witness puts a current row above a
    /// reference row, from 0.5 for none to 1 for complete separation. Choosing the columns by the same
    /// rows makes it a little high.
    pub auc: f64,
}

impl Typical {
    pub(super) fn new(
        comparison: &Comparison,
        mut columns: Vec<usize>,
        view: Option<View>,
        details: &AutoDetails,
    ) -> Result<Self> {
        let are_all = columns.is_empty();
        columns.truncate(COLUMNS);
        if are_all {
            columns.extend(0..comparison.names().len());
        }
        let (m, n) = comparison.sizes();
        let normal = NormalScores::new(m + n);
        let coordinates = columns.par_iter().filter_map(|&k| encode(&comparison.cells(k), &normal));
        let coordinates: Vec<_> =
            coordinates.flat_map_iter(|(_, coordinates)| coordinates).collect();
        let space = if matches!(view, Some(View::Whitened | View::Correlations)) {
            View::Whitened
        } else {
            View::Joint
        };
        let points = match space {
            View::Whitened => Points::whitened(&coordinates, m + n).0,
            _ => Points::scaled(&coordinates, m + n),
        };
        let best = details
            .kernels
            .iter()
            .filter(|found| are_all && found.view == space)
            .max_by(|a, b| a.z.total_cmp(&b.z));

        let candidates = [0..m, m..m + n].map(|rows| {
            let mut rows = Vec::from_iter(rows);
            Draw::new(0, 0).shuffle(&mut rows);
            rows.truncate(CANDIDATES);
            rows
        });
        let sample = points.sample()?;
        let anchors =
            candidates.each_ref().map(|rows| sample.select(&rows[..ANCHORS.min(rows.len())]));
        let kernel = match best {
            Some(found) => found.kernel.clone(),
            None => {
                let pooled = mmd_core::kernels::Pooled::new(&anchors[0], &anchors[1])?;
                Kernel::gaussian(median_heuristic(&pooled, Metric::L2)? / 2.0)
            }
        };
        let mut values = Vec::new();
        for side in [0, 1] {
            let (own, points) = (&anchors[side], sample.select(&candidates[side]));
            let mut excess = witness(&kernel, own, &anchors[1 - side], &points)?;
            // A row is no evidence for itself.
            excess[..own.rows()].iter_mut().for_each(|value| *value -= 1.0 / own.rows() as f64);
            let mut ranked =
                Vec::from_iter(excess.into_iter().zip(candidates[side].iter().copied()));
            ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
            values.push(ranked);
        }

        let rows = [0, 1].map(|side| {
            let mut rows: Vec<usize> = Vec::new();
            let point =
                |row: usize| (0..sample.columns()).map(|k| sample.get(row, k)).collect::<Vec<_>>();
            for &(_, row) in values[side].iter().take_while(|(excess, _)| *excess > 0.0) {
                if rows.len() < LISTED && rows.iter().all(|&listed| point(listed) != point(row)) {
                    rows.push(row);
                }
            }
            rows.into_iter().map(|row| row - side * m).collect()
        });
        Ok(Self { rows, columns, auc: auc(&values[0], &values[1]) })
    }
}

/// Each list is descending in the witness of its own table, which is the negative of the other's.
fn auc(reference: &[(f64, usize)], current: &[(f64, usize)]) -> f64 {
    let wins = |&(value, _): &(f64, usize)| {
        reference.partition_point(|(other, _)| -other < value)
            + reference.partition_point(|(other, _)| -other <= value)
    };
    (current.iter().map(wins).sum::<usize>() as f64 / (2 * reference.len() * current.len()) as f64)
        .max(0.5)
}
