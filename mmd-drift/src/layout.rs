//! The order of the coordinates, which does not depend on that of the columns, and their weights.

use std::collections::HashMap;
use std::ops::Range;

use mmd_table::{Comparison, Content};
use rayon::prelude::*;

use crate::coordinates::{Coordinates, Form};

/// Inflations are measured roughly, so those within this factor of the least count as equal to it.
const ALIKE: f64 = 3.0;

/// The coordinates that one task reads.
const TOGETHER: usize = 64;

/// The most that a column's aspects and its coordinates weigh together, in plain columns. These are choices.
fn allowance(content: Content) -> [f64; 2] {
    match content {
        Content::Image => [6.0, 1.5],
        Content::Vector => [0.25, 2.0],
        _ => [2.0, 1.5],
    }
}

pub(crate) struct Layout {
    /// The coordinates in their new order, to which the other fields refer.
    pub order: Vec<usize>,
    /// Each column that has a block of coordinates, and their place.
    pub blocks: Vec<(usize, Range<usize>)>,
    /// The factor on each coordinate. It is empty if every one is 1.
    pub damping: Vec<f32>,
}

impl Layout {
    /// The single coordinates come first, in an order that is learned from these `rows`. The blocks follow by name.
    ///
    /// A column's many parts are shrunk, or they would drown the other columns. So are parts whose sums vary most
    /// through dependence: `inflation` gives that variance, as a multiple of what it is on independent rows.
    pub fn new(
        all: &Coordinates,
        comparison: &Comparison,
        rows: &[u32],
        inflation: impl Fn(usize) -> f64,
    ) -> Self {
        // For a coordinate that is not of a column's own part: that column, and whether it is in its block.
        let kind = |k: usize| {
            let (part, owner) = (all.part(k), comparison.owner(all.part(k)));
            comparison
                .makeup(owner)
                .filter(|_| part != owner)
                .map(|makeup| (owner, makeup.coordinates.contains(&part)))
        };
        let block = |k: usize| kind(k).filter(|kind| kind.1).map(|kind| kind.0);
        let (singles, mut in_blocks): (Vec<_>, Vec<_>) =
            (0..all.len()).partition(|&k| block(k).is_none());
        let mut keyed = Vec::from_iter(keys(all, &singles, rows).into_iter().zip(singles));
        keyed.sort_unstable();
        let mut order = Vec::from_iter(keyed.into_iter().map(|(_, k)| k));
        in_blocks.sort_by_key(|&k| block(k).map(|owner| (&comparison.names()[owner], owner)));
        let mut blocks = Vec::new();
        for own in in_blocks.chunk_by(|&a, &b| block(a) == block(b)) {
            blocks.extend(block(own[0]).map(|owner| (owner, order.len()..order.len() + own.len())));
            order.extend(own);
        }

        let mut counts = HashMap::<_, f64>::new();
        order
            .iter()
            .filter_map(|&k| kind(k))
            .for_each(|kind| *counts.entry(kind).or_default() += 1.0);
        let least = order.iter().map(|&k| inflation(all.part(k))).fold(f64::INFINITY, f64::min);
        let factor = |&k: &usize| {
            let allowed = |kind: (usize, bool)| {
                Some(
                    allowance(comparison.makeup(kind.0)?.content)[usize::from(kind.1)]
                        / counts[&kind],
                )
            };
            let (share, inflation) =
                (kind(k).and_then(allowed).unwrap_or(1.0).min(1.0), inflation(all.part(k)));
            (share * if inflation > ALIKE * least { least / inflation } else { 1.0 }).sqrt() as f32
        };
        let damping = Some(Vec::from_iter(order.iter().map(factor)))
            .filter(|all| all.iter().any(|&factor| factor < 1.0));
        Self { order, blocks, damping: damping.unwrap_or_default() }
    }
}

/// Each coordinate's covariance with the sum of all. It is in whole numbers, so that no order of adding changes it.
fn keys(all: &Coordinates, singles: &[usize], rows: &[u32]) -> Vec<i64> {
    let read = |k: usize, values: &mut Vec<f32>| {
        values.resize(rows.len(), 0.0);
        all.read(k, Form::Scores, rows, values.iter_mut());
    };
    let whole = |value: &f32| i64::from((value * 1024.0) as i32);
    let sum_of = |some: &[usize]| {
        let (mut sums, mut values) = (vec![0; rows.len()], Vec::new());
        for &k in some {
            read(k, &mut values);
            sums.iter_mut().zip(&values).for_each(|(sum, value)| *sum += whole(value));
        }
        sums
    };
    let add = |a: Vec<i64>, b: Vec<i64>| a.into_iter().zip(b).map(|(a, b)| a + b).collect();
    let sums = singles.par_chunks(TOGETHER).map(sum_of).reduce_with(add).unwrap_or_default();
    let key = |values: &mut Vec<f32>, &k: &usize| {
        read(k, values);
        values.iter().zip(&sums).map(|(value, sum)| whole(value) * sum).sum()
    };
    singles.par_iter().with_min_len(TOGETHER).map_init(Vec::new, key).collect()
}
