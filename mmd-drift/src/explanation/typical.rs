//! The rows that show the change best, by the witness function.

use mmd_core::Result;
use mmd_core::kernels::{Kernel, Metric, kernel_means, median_heuristic};
use mmd_table::{Column, Comparison};
use rayon::prelude::*;

use super::effect::{WILD, wild};
use super::feature::Feature;
use super::frame::Frame;
use super::halves::Halves;
use super::size::{Size, of_rule};
use super::tally::Tally;
use crate::coordinates::Coordinates;
use crate::covariance::Covariance;
use crate::encoding::{NormalScores, encode};
use crate::outcome::AutoDetails;
use crate::segments::some_rows;
use crate::spaces::{Points, Space};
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
    /// point. In a table of more than 5,000 rows, they are the best of that many random ones. Where the drift
    /// is concentrated in a [segment](crate::Segment), they come from there.
    pub rows: [Vec<usize>; 2],
    /// The positions of the columns that were looked at, the most drifted first.
    pub columns: Vec<usize>,
    /// Up to 8 of them, each with its cells in those rows of each table, of which a missing one is `None`. They are
    /// columns of plain numbers or levels that changed, and that do not tell whose a row is.
    pub cells: Vec<(usize, [Vec<Option<String>>; 2])>,
    /// How large the change is as a whole: the chance that the witness of half of the rows puts another
    /// current row above another reference row, from 0.5 for no change to 1 for no overlap. It is at least
    /// (1 + d)/2, which the set of rows behind the overall [distance](crate::Explanation::size) d achieves.
    pub auc: f64,
}

/// The chosen rows as points in these `columns`, in the space that suits the `view`, with a kernel for them.
fn points(
    comparison: &Comparison,
    halves: &Halves,
    columns: &[usize],
    view: View,
    details: &AutoDetails,
) -> Result<(Points, Kernel)> {
    let (chosen, rows) = (halves.in_tables(comparison.sizes().0), halves.rows.len());
    let normal = NormalScores::new(rows);
    let further =
        columns.iter().filter_map(|&k| comparison.makeup(k)).flat_map(|makeup| makeup.parts());
    let parts = Vec::from_iter(columns.iter().copied().chain(further));
    let encoded = parts
        .par_iter()
        .filter_map(|&k| Some((k, encode(comparison.cells(k, Some(&chosen)), &normal, None)?.1)));
    let mut coordinates = Coordinates::new(comparison, encoded.collect(), Vec::new(), rows);
    coordinates.arrange(comparison, &some_rows(rows, ANCHORS, 0), |_| 1.0);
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
        None => median_heuristic(&points.pooled(chosen[0].len())?, Metric::L2)? / 2.0,
    });
    Ok((points, kernel))
}

/// Up to [`ANCHORS`] of these `places`, evenly spaced by their weights.
fn anchors(halves: &Halves, places: &[usize]) -> Vec<usize> {
    let weight = |place: &usize| halves.sampling.weight(*place);
    let step = places.iter().map(weight).sum::<f64>() / ANCHORS.min(places.len()) as f64;
    let (mut anchors, mut sum) = (Vec::new(), 0.0);
    for place in places {
        sum += weight(place);
        anchors.resize((sum / step + 0.5) as usize, *place);
    }
    anchors
}

impl Typical {
    /// Finds the typical rows in these `columns`, from all or from those `among` which to look, with the size that
    /// their witness shows. `view` is the view that saw the most drift. There are none if too few rows have weight.
    pub(super) fn new(
        frame: &Frame,
        among: Option<&[u32]>,
        columns: Vec<usize>,
        view: View,
        details: &AutoDetails,
    ) -> Result<Option<(Self, Size)>> {
        let comparison = frame.comparison;
        let Some(halves) = Halves::new(&frame.sampling, among, CANDIDATES) else { return Ok(None) };
        let (points, kernel) = points(comparison, &halves, &columns, view, details)?;

        // Each half of the rows is judged by the witness of the other.
        let (sample, mut auc, mut witness) = (points.sample()?, 0.0, vec![0.0; halves.rows.len()]);
        for half in [0, 1] {
            let judged = [0, 1].map(|side| halves.places([half, side]));
            let points = sample.select(&judged.concat());
            let means = |side: usize| {
                kernel_means(
                    &kernel,
                    sample.select(&anchors(&halves, &halves.places([1 - half, side]))),
                    &points,
                )
            };
            let (of_reference, of_current) = rayon::join(|| means(0), || means(1));
            for ((&place, before), after) in
                judged.iter().flatten().zip(of_reference?).zip(of_current?)
            {
                witness[place] = after - before;
            }
            let weighed = |places: &Vec<usize>| {
                Vec::from_iter(
                    places.iter().map(|&place| (witness[place], halves.sampling.weight(place))),
                )
            };
            auc += area_under_curve(judged.each_ref().map(weighed)) / 2.0;
        }

        let are_equal = |i: usize, j: usize| {
            (0..sample.columns()).all(|k| sample.get(i, k) == sample.get(j, k))
        };
        let (m, count) = (halves.sampling.sizes[0], halves.rows.len());
        let rows = [(0..m, -1.0, 0), (m..count, 1.0, comparison.sizes().0)].map(
            |(places, sign, first)| {
                let mut ranked =
                    Vec::from_iter(places.filter(|&place| sign * witness[place] > 0.0));
                ranked.sort_by(|&a, &b| (sign * witness[b]).total_cmp(&(sign * witness[a])));
                let mut places: Vec<usize> = Vec::new();
                for place in ranked {
                    if places.len() < LISTED
                        && !places.iter().any(|&listed| are_equal(listed, place))
                    {
                        places.push(place);
                    }
                }
                places.into_iter().map(|place| halves.rows[place] as usize - first).collect()
            },
        );
        halves.standardise(&mut witness);
        let size = of_rule(
            frame,
            &halves,
            &witness,
            frame.dependence.of_parts(0..comparison.parts().len()),
            0,
        );
        Ok(Some((Self { rows, columns, cells: Vec::new(), auc: auc.max(0.5) }, size)))
    }

    /// Adds the cells of the `shown` columns. If the `first` column has gross values, or wild ones where the witness
    /// saw next to nothing, the rows that hold them take the place of the witness's.
    pub(super) fn show(
        &mut self,
        comparison: &Comparison,
        shown: &[usize],
        first: Option<&Feature>,
    ) {
        let wild = |first: &Feature| {
            let tally = Some(Tally::new(comparison, first.column))
                .filter(|tally| tally.levels.is_none())?;
            wild(&tally).filter(|wild| wild.z >= WILD).map(|wild| wild.range)
        };
        if let Some(first) = first
            && let Some(range) =
                first.gross.clone().or_else(|| (self.auc < FAINT).then(|| wild(first))?)
        {
            let rows = |cells: &Column| {
                (0..cells.rows())
                    .filter(|&row| range.contains(&cells.number(row)))
                    .take(LISTED)
                    .collect()
            };
            self.rows = comparison.columns()[first.column].each_ref().map(rows);
        }
        let may_show = |&&k: &&usize| comparison.makeup(k).is_none() && !comparison.is_private(k);
        self.cells = shown
            .iter()
            .filter(may_show)
            .take(SHOWN)
            .map(|&k| (k, cells(comparison, k, &self.rows)))
            .collect();
    }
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

/// The weighted share of pairs in which the current value is the larger. A tie counts half.
fn area_under_curve([mut reference, current]: [Vec<(f64, f64)>; 2]) -> f64 {
    reference.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut below = vec![0.0];
    reference.iter().for_each(|(_, weight)| below.push(below[below.len() - 1] + weight));
    let wins = |(value, weight): &(f64, f64)| {
        let ends = [
            reference.partition_point(|other| other.0 < *value),
            reference.partition_point(|other| other.0 <= *value),
        ];
        weight * below[ends[0]].midpoint(below[ends[1]])
    };
    let total: f64 = current.iter().map(|(_, weight)| weight).sum();
    current.iter().map(wins).sum::<f64>() / (below[reference.len()] * total)
}
