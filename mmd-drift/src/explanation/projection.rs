//! Many coordinates as one number a row: its place along the direction in which their mean moved.

use mmd_table::Comparison;
use rayon::prelude::*;

use super::halves::Halves;

/// The parts are shared among so many tasks, whose sums are added in order.
const TASKS: usize = 8;

/// Returns the place of each row of the `halves`, in standard deviations within the tables, and the gap between their
/// means. A row has none where the column that is the `owner` of the `parts` is missing.
///
/// Each half of the rows is projected on the direction that the other half shows. On its own direction, any
/// sample in many dimensions would seem to have moved.
pub(super) fn project(
    comparison: &Comparison,
    halves: &Halves,
    parts: &[usize],
    owner: Option<usize>,
) -> (Vec<f64>, f64) {
    let (rows, sampling) = (halves.in_tables(comparison.sizes().0), &halves.sampling);
    let mut places = vec![0.0; halves.rows.len()];
    if let Some(cells) = owner.map(|column| comparison.cells(column, Some(&rows))) {
        places
            .iter_mut()
            .zip(cells.values)
            .filter(|(_, cell)| cell.is_nan())
            .for_each(|(place, cell)| *place = cell);
    }
    // A row's factor in the difference between the means of each half.
    let mut totals = [[0.0; 2]; 2];
    let weight = |place: usize| if places[place].is_nan() { 0.0 } else { sampling.weight(place) };
    (0..places.len()).for_each(|place| {
        totals[halves.quarter(place)[0]][halves.quarter(place)[1]] += weight(place)
    });
    let factors = Vec::from_iter((0..places.len()).map(|place| {
        let [half, side] = halves.quarter(place);
        let factor = weight(place) / f64::max(totals[half][side], f64::MIN_POSITIVE)
            * (2.0 * side as f64 - 1.0);
        if half == 0 { [factor, 0.0] } else { [0.0, factor] }
    }));
    let of_parts = |parts: &[usize]| {
        let mut places = vec![0.0; factors.len()];
        for &part in parts {
            let mut values = comparison.cells(part, Some(&rows)).values;
            let present = values.iter().filter(|value| !value.is_nan());
            let (sum, count) =
                present.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
            let (centre, mut squares, mut gaps) = (sum / f64::max(count, 1.0), 0.0, [0.0; 2]);
            for (value, factors) in values.iter_mut().zip(&factors) {
                *value = if value.is_nan() { 0.0 } else { *value - centre };
                squares += *value * *value;
                gaps = [gaps[0] + factors[0] * *value, gaps[1] + factors[1] * *value];
            }
            let weights = gaps.map(|gap| gap * count / f64::max(squares, f64::MIN_POSITIVE));
            for ((place, value), &half) in places.iter_mut().zip(values).zip(&halves.halves) {
                *place += weights[usize::from(half == 0)] * value;
            }
        }
        places
    };
    let sums: Vec<_> = parts.par_chunks(parts.len().div_ceil(TASKS)).map(of_parts).collect();
    for sums in sums {
        places.iter_mut().zip(sums).for_each(|(place, sum)| *place += sum);
    }
    let gap = halves.standardise(&mut places);
    (places, gap)
}
