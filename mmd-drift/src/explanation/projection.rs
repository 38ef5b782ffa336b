//! Many coordinates as one number a row: its place along the direction in which their mean moved.

use std::ops::Range;

use mmd_table::{Column, Comparison};

/// The most rows of each table that are projected.
const ROWS: usize = 2000;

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
) -> ([Column<'static>; 2], f64) {
    let rows = comparison.columns()[column].each_ref().map(|cells| {
        let rows = (0..cells.rows()).step_by(cells.rows().div_ceil(ROWS));
        Vec::from_iter(rows.filter(|&row| !cells.number(row).is_nan()))
    });
    let halves = Vec::from_iter(rows.iter().enumerate().flat_map(|(side, rows)| {
        (0..rows.len()).map(move |k| [side, k * RUNS.min(rows.len()) / rows.len() % 2])
    }));
    let means = |values: &[f64], half: usize| {
        [0, 1].map(|side| {
            mean(
                values
                    .iter()
                    .zip(&halves)
                    .filter(|(_, own)| **own == [side, half])
                    .map(|(value, _)| *value),
            )
        })
    };
    let mut places = vec![0.0; halves.len()];
    for part in parts {
        let mut values = comparison.cells(part, Some(&rows)).values;
        let centre = mean(values.iter().copied().filter(|value| !value.is_nan()));
        values
            .iter_mut()
            .for_each(|value| *value = if value.is_nan() { 0.0 } else { *value - centre });
        let variance = mean(values.iter().map(|value| value * value)).max(f64::MIN_POSITIVE);
        let weights = [1, 0]
            .map(|other| means(&values, other))
            .map(|[before, after]| (after - before) / variance);
        for ((place, value), [_, half]) in places.iter_mut().zip(values).zip(&halves) {
            *place += weights[*half] * value;
        }
    }
    let mut gap = 0.0;
    for half in [0, 1] {
        let centres = means(&places, half);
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
