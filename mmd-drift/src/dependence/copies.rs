//! Rows that are copies of each other, within a sample or across the two, where chance would not make them.
//!
//! Independent rows that are equal by chance fall into either sample as any others do. Copies that were made
//! within one sample do not, and nor do rows that were put into both.

use std::ops::Range;

use mmd_table::{Column, Dealing};
use rayon::prelude::*;

/// The rows are first compared in so many columns, which is enough to see that most tables have no copies.
const GLANCES: [usize; 2] = [1, 4];

/// Fewer repeated rows than this could always be chance.
const FEWEST_REPEATED: usize = 5;

/// About this many rows are looked at, chosen by their content so that copies stay together.
const LOOKED_AT: usize = 20_000;

/// Chance reaches this z-score in 1 of 2,000 runs.
const CLEAR: f64 = 3.3;

/// With fewer distinct rows in a sample, they are the levels of a category and no copies.
const FEWEST_DISTINCT: usize = 20;

/// A row that occurs this many times as often as the usual repeated one is a heap, such as a row of default
/// values. A heap that grows is drift, so its rows stay apart.
const HEAP: u32 = 10;

/// What was found among the tested columns.
#[derive(Default)]
pub struct Copies {
    /// Each pooled row's group and each group's rows in both samples, if copies were made within a sample.
    pub groups: Option<(Vec<u32>, Vec<[u32; 2]>)>,
    /// For each sample, its rows that repeat an earlier one, if that is beyond chance.
    pub repeated: [usize; 2],
    /// The current rows that are also in the reference, if that is beyond chance.
    pub overlap: usize,
}

/// A hash of each of these pooled rows. Two rows that differ have the same one with a chance of about 2⁻⁶⁴.
fn hashes(columns: &[&[Column; 2]], rows: Range<usize>) -> Vec<u64> {
    let (m, mut hashes, mut values) = (columns[0][0].rows(), vec![0_u64; rows.len()], Vec::new());
    for both in columns {
        values.clear();
        both[0].copy_rows(rows.start.min(m)..rows.end.min(m), &mut values);
        both[1].copy_rows(rows.start.saturating_sub(m)..rows.end.saturating_sub(m), &mut values);
        for (hash, value) in hashes.iter_mut().zip(&values) {
            let bits = if value.is_nan() { 1 } else { (value + 0.0).to_bits() };
            // The constants are the first digits of π and of the golden ratio. Any odd, irregular ones would do.
            let product =
                u128::from(hash.wrapping_add(0x243f_6a88_85a3_08d3) ^ bits) * 0x9e37_79b9_7f4a_7c15;
            *hash = (product >> 64) as u64 ^ product as u64;
        }
    }
    hashes
}

/// One in `stride` of the distinct rows, each of its copies with its hash, so that copies follow each other.
fn sorted(columns: &[&[Column; 2]], stride: usize) -> Vec<(u64, u32)> {
    const BAND: usize = 4096;
    let rows = columns[0][0].rows() + columns[0][1].rows();
    let highest = u64::MAX / stride as u64;
    let of_band = |band: Range<usize>| {
        let all = hashes(columns, band.clone()).into_iter().zip(band.start as u32..);
        all.filter(move |(hash, _)| hash.wrapping_mul(0x9e37_79b9_7f4a_7c15) <= highest)
    };
    let bands = (0..rows).into_par_iter().step_by(BAND);
    let mut found: Vec<_> =
        bands.flat_map_iter(|first| of_band(first..rows.min(first + BAND))).collect();
    found.par_sort_unstable();
    found
}

fn distinct(rows: &[(u64, u32)]) -> impl Iterator<Item = &[(u64, u32)]> {
    rows.chunk_by(|a, b| a.0 == b.0)
}

/// Whether a far larger share of the column is missing in one sample than in the other.
fn goes_missing(both: &[Column; 2]) -> bool {
    let [x, y] = both.each_ref().map(|cells| {
        let rows = (0..cells.rows()).step_by(cells.rows().div_ceil(LOOKED_AT));
        rows.clone().filter(|&row| cells.number(row).is_nan()).count() as f64 / rows.len() as f64
    });
    x.max(y) > 3.0 * x.min(y) + 0.05
}

impl Copies {
    pub fn new(columns: &[&[Column; 2]]) -> Self {
        let numeric =
            Vec::from_iter(columns.iter().copied().filter(|both| both[0].levels().is_none()));
        let (m, n) = (columns[0][0].rows(), columns[0][1].rows());
        let stride = (m + n).div_ceil(LOOKED_AT);
        let repeats = |count: usize| {
            let glance =
                Vec::from_iter(numeric.iter().copied().step_by(numeric.len().div_ceil(count)));
            distinct(&sorted(&glance, stride)).filter(|rows| rows.len() > 1).count()
                >= FEWEST_REPEATED
        };
        if numeric.is_empty() || !GLANCES.into_iter().all(repeats) {
            return Self::default();
        }
        let count = |rows: &[(u64, u32)]| {
            let x = rows.partition_point(|&(_, row)| (row as usize) < m);
            [x as u32, (rows.len() - x) as u32]
        };
        // Where a column goes missing in one sample, the others alone make its rows look like copies.
        let columns = &Vec::from_iter(columns.iter().copied().filter(|both| !goes_missing(both)));
        let numeric = Vec::from_iter(numeric.into_iter().filter(|both| !goes_missing(both)));
        if numeric.is_empty() {
            return Self::default();
        }
        let some = sorted(columns, stride);
        let counts = Vec::from_iter(distinct(&some).map(count));
        let shared = |counts: &[[u32; 2]]| Dealing::new(counts, m as f64 / (m + n) as f64).shared;
        // Rows that are in both samples can hide copies among all rows, but hardly among those that occur twice.
        let twice = Vec::from_iter(counts.iter().copied().filter(|[x, y]| x + y == 2));
        let tallies = [shared(&counts), shared(&twice)];
        let are_copied = tallies.iter().any(|shared| shared.z() < -CLEAR && shared.ratio() < 0.5);
        let overlaps = tallies[0].z() > CLEAR && !are_copied;
        if !are_copied && !overlaps
            || (0..2).any(|side| counts.iter().filter(|c| c[side] > 0).count() < FEWEST_DISTINCT)
        {
            return Self::default();
        }
        // If the numbers do not tell the distinct rows apart, a category has changed, and rows only look one-sided.
        let of_row =
            |rows: &[(u64, u32)]| hashes(&numeric, rows[0].1 as usize..rows[0].1 as usize + 1)[0];
        let mut of_numbers = Vec::from_iter(distinct(&some).map(of_row));
        of_numbers.sort_unstable();
        of_numbers.dedup();
        if 10 * of_numbers.len() < 9 * counts.len() {
            return Self::default();
        }

        let all = if stride > 1 { sorted(columns, 1) } else { some };
        let counts = Vec::from_iter(distinct(&all).map(count));
        let overlap = |most: usize| {
            let shared = counts.iter().filter(|&&[x, y]| x > 0 && (x + y) as usize <= most);
            shared.map(|&[_, y]| y as usize).sum()
        };
        if overlaps {
            return Self { overlap: overlap(usize::MAX), ..Self::default() };
        }
        let mut sizes = Vec::from_iter(counts.iter().map(|[x, y]| x + y).filter(|&size| size > 1));
        let middle = sizes.len() / 2;
        let heap = (HEAP * *sizes.select_nth_unstable(middle).1) as usize;
        // Groups are numbered by their first rows, so that the labelings do not depend on the cells' units.
        let mut groups = Vec::from_iter(
            distinct(&all).flat_map(|rows| rows.chunks(if rows.len() > heap { 1 } else { heap })),
        );
        groups.par_sort_unstable_by_key(|rows| rows[0].1);
        let mut of_rows = vec![0; m + n];
        (0..).zip(&groups).for_each(|(group, rows)| {
            rows.iter().for_each(|&(_, row)| of_rows[row as usize] = group)
        });
        Self {
            groups: Some((of_rows, groups.into_iter().map(count).collect())),
            repeated: [0, 1].map(|side| {
                counts.iter().map(|counts| counts[side].saturating_sub(1) as usize).sum()
            }),
            overlap: Some(overlap(heap)).filter(|rows| 10 * rows >= n).unwrap_or(0),
        }
    }
}
