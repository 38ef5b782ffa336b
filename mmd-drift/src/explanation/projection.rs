//! Many coordinates as one number a row: its place along the direction in which their mean moved.

use std::ops::Range;

use mmd_table::{Column, Comparison};
use rayon::prelude::*;

/// The most rows of each table that are projected, for a column that drifted and for another. A slight move in many
/// dimensions shows only in many rows.
const ROWS: [usize; 2] = [50_000, 2000];

/// The parts are shared among so many tasks, whose sums are added in order.
const TASKS: usize = 8;

/// The rows are cut into so many runs, which take turns in two halves. Rows that are alike because they are
/// neighbours then mostly share a half, and each half still spans a file that is sorted.
const RUNS: usize = 8;

fn mean(values: impl Iterator<Item = f64>) -> f64 {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / f64::max(count, 1.0)
}

/// Returns the places in standard deviations within the tables, and the gap between their means.
///
/// Each half of the rows is projected on the direction that the other half shows. On its own direction, any
/// sample in many dimensions would seem to have moved.
pub(super) fn project(
    comparison: &Comparison,
    column: usize,
    parts: Range<usize>,
    has_drifted: bool,
) -> ([Column<'static>; 2], f64) {
    let rows = comparison.columns()[column].each_ref().map(|cells| {
        let rows =
            (0..cells.rows()).step_by(cells.rows().div_ceil(ROWS[usize::from(!has_drifted)]));
        Vec::from_iter(rows.filter(|&row| !cells.number(row).is_nan()))
    });
    let halves = Vec::from_iter(rows.iter().enumerate().flat_map(|(side, rows)| {
        (0..rows.len()).map(move |k| [side, k * RUNS.min(rows.len()) / rows.len() % 2])
    }));
    let mut counts = [[0.0_f64; 2]; 2];
    halves.iter().for_each(|&[side, half]| counts[half][side] += 1.0);
    // For each half, each table's mean.
    let means = |values: &[f64]| {
        let mut sums = [[0.0; 2]; 2];
        values.iter().zip(&halves).for_each(|(value, &[side, half])| sums[half][side] += value);
        [0, 1].map(|half| [0, 1].map(|side| sums[half][side] / counts[half][side].max(1.0)))
    };
    let of_parts = |parts: &[usize]| {
        let mut places = vec![0.0; halves.len()];
        for &part in parts {
            let mut values = comparison.cells(part, Some(&rows)).values;
            let centre = mean(values.iter().copied().filter(|value| !value.is_nan()));
            values
                .iter_mut()
                .for_each(|value| *value = if value.is_nan() { 0.0 } else { *value - centre });
            let variance = mean(values.iter().map(|value| value * value)).max(f64::MIN_POSITIVE);
            let weights = means(&values).map(|[before, after]| (after - before) / variance);
            for ((place, value), [_, half]) in places.iter_mut().zip(values).zip(&halves) {
                *place += weights[1 - half] * value;
            }
        }
        places
    };
    let parts = Vec::from_iter(parts);
    let sums: Vec<_> = parts.par_chunks(parts.len().div_ceil(TASKS)).map(of_parts).collect();
    let mut places =
        Vec::from_iter((0..halves.len()).map(|row| sums.iter().map(|sums| sums[row]).sum::<f64>()));
    let mut gap = 0.0;
    for half in [0, 1] {
        let centres = means(&places)[half];
        let own = places.iter().zip(&halves).filter(|(_, [_, own])| *own == half);
        let variance = mean(own.map(|(place, [side, _])| (place - centres[*side]).powi(2)));
        // Without any spread within the tables, the gap is called 1000.
        let deviation =
            variance.sqrt().max(1e-3 * (centres[1] - centres[0]).abs()).max(f64::MIN_POSITIVE);
        for (place, _) in places.iter_mut().zip(&halves).filter(|(_, [_, own])| *own == half) {
            *place = (*place - centres[0].midpoint(centres[1])) / deviation;
        }
        gap += (centres[1] - centres[0]) / deviation / 2.0;
    }
    let current = places.split_off(rows[0].len());
    ([places, current].map(Column::numbers), gap)
}
