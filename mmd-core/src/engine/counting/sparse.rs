//! Row sums of the binned curves over an incomplete design, from a second pass over its pairs.
//! A table of counts for each row and bin would be larger than the design itself.

use faer::{Mat, MatRef};
use mmd_kernels::engine::{Tile, vectorised};

use super::bins::{Bins, Occupied};
use crate::Result;
use crate::arithmetic::add;
use crate::engine::row_sums::SIDE;
use crate::engine::run::Run;
use crate::engine::source::Filler;
use crate::triangle::{Patch, Triangle};

/// The curves that share a pass.
const CURVES: usize = 16;

type Values = [f64; CURVES];

/// Rows × curves, given the curves' `values` at the occupied bins.
pub(super) fn row_sums(
    run: &Run,
    fill: &Filler<f32>,
    bins: &Bins,
    occupied: &[Occupied],
    values: MatRef<f64>,
) -> Result<Mat<f64>> {
    let mut sums = Mat::zeros(run.design.rows, values.ncols());
    run.tracker.plan(run.design.count * values.ncols().div_ceil(CURVES) as u64);
    for first in (0..values.ncols()).step_by(CURVES) {
        let curves = first..values.ncols().min(first + CURVES);
        let mut table = vec![[0.0; CURVES]; bins.len()];
        for (term, Occupied { bin, .. }) in occupied.iter().enumerate() {
            curves.clone().for_each(|k| table[*bin][k - first] = values[(term, k)]);
        }
        let compute = |patch: &Patch| {
            run.tracker.advance(patch.pairs()).map(|()| patch_sums(patch, fill, bins, &table))
        };
        Triangle::new(run.design, SIDE).fold_in_order(compute, |patch, part| {
            for k in curves.clone() {
                let (sums, rows) = (sums.col_as_slice_mut(k), patch.rows.clone());
                rows.chain(patch.columns.clone())
                    .zip(&part)
                    .for_each(|(i, part)| sums[i] += part[k - first]);
            }
        })?;
    }
    Ok(sums)
}

/// The sums within a patch, for its rows and then for its columns.
fn patch_sums(patch: &Patch, fill: &Filler<f32>, bins: &Bins, table: &[Values]) -> Vec<Values> {
    let mut sums = vec![[0.0; CURVES]; patch.rows.len() + patch.columns.len()];
    let (of_rows, of_columns) = sums.split_at_mut(patch.rows.len());
    let mut bin_of = vec![0; patch.columns.len()];
    patch.for_each_row(&mut Tile::default(), fill, |i, numbers| {
        of_rows[i - patch.rows.start] = vectorised(
            #[inline(always)]
            || {
                bins.of_each(numbers, &mut bin_of);
                let mut total = [0.0; CURVES];
                for (sums, &bin) in of_columns[patch.paired(i)].iter_mut().zip(&bin_of) {
                    let values = table[usize::from(bin)];
                    add(&mut total, &values);
                    add(sums, &values);
                }
                total
            },
        );
    });
    sums
}
