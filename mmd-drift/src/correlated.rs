//! The pairs of single coordinates that are most correlated in the pooled rows.
//!
//! A correlation that breaks or appears shows in the pooled rows too, so these are the pairs worth testing.

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, Par};
use rayon::prelude::*;

use crate::coordinates::{Coordinates, Form};
use crate::covariance::Covariance;
use crate::dependence::threshold;

/// The number of pairs that are tested one by one, a choice that bounds the time.
const TESTED: usize = 48;

/// The most clear pairs that are kept, for each coordinate.
const CLEAR_EACH: usize = 4;

/// The chance that any pair of independent coordinates passes for clear.
const BY_CHANCE: f64 = 0.1;

/// Pairs are looked for within so many blocks of covariances, which keeps the time linear in their number.
const WINDOW: usize = 8;

/// Correlations are compared in steps of 1 over this, about 2⁻¹³, which is far above their rounding. It is
/// not a whole number, so that simple values such as ½ and 1 lie inside a step and not on its edge.
const STEPS: f64 = 8191.7;

/// Two coordinates with normal scores, and their correlation in the pooled rows.
#[derive(Clone, Copy)]
pub(crate) struct Pair {
    pub coordinates: [usize; 2],
    pub correlation: f64,
}

/// Lists of pairs, each with the most correlated first.
pub(crate) struct Correlated {
    pub tested: Vec<Pair>,
    /// Those whose correlation is no chance.
    pub clear: Vec<Pair>,
}

/// Keeps the `most` that are most correlated, in order.
fn keep(pairs: &mut Vec<Pair>, most: usize) {
    // Correlations that differ only by rounding are taken in the order of the coordinates.
    let key = |pair: &Pair| (-(pair.correlation.abs() * STEPS) as i32, pair.coordinates);
    if pairs.len() > most {
        pairs.select_nth_unstable_by_key(most, key);
    }
    pairs.truncate(most);
    pairs.sort_unstable_by_key(key);
}

/// The best pairs so far, and the correlation that another needs to be among them.
struct Best {
    pairs: Vec<Pair>,
    most: usize,
    least: f64,
}

impl Best {
    fn new(most: usize, least: f64) -> Self {
        Self { pairs: Vec::new(), most, least }
    }

    #[inline]
    fn offer(&mut self, coordinates: [usize; 2], correlation: f64) {
        if correlation.abs() >= self.least {
            self.pairs.push(Pair { coordinates, correlation });
            if self.pairs.len() > 2 * self.most {
                keep(&mut self.pairs, self.most);
                self.least =
                    self.least.max(self.pairs[self.most - 1].correlation.abs() - 1.0 / STEPS);
            }
        }
    }
}

impl Correlated {
    /// Pairs across the blocks of `covariances` are measured on these few `rows`, and count only if they are clear.
    pub fn new(all: &Coordinates, covariances: &[Covariance], rows: &[u32]) -> Self {
        let blocks = &covariances
            [..covariances.partition_point(|block| block.coordinates.start < all.singles())];
        let ordered = |block: &Covariance| {
            Vec::from_iter(block.coordinates.clone().filter(|&k| all.is_ordered(k)))
        };
        let lists = Vec::from_iter(blocks.iter().map(ordered));
        let count: usize = lists.iter().map(Vec::len).sum();
        let searched = count * (count * WINDOW / blocks.len().max(WINDOW)).saturating_sub(1);
        let clear_in = |rows: usize| (threshold(BY_CHANCE, searched) / (rows as f64).sqrt()).tanh();
        let (clear, most) =
            (clear_in(all.rows()), TESTED.max(CLEAR_EACH * count / blocks.len().max(1)));

        let within = |(block, list): (&Covariance, &Vec<usize>)| {
            let entry = |i: usize, j: usize| {
                block.matrix[(i - block.coordinates.start, j - block.coordinates.start)]
            };
            let scales = Vec::from_iter(list.iter().map(|&k| entry(k, k).sqrt().recip()));
            let (mut tested, mut beyond) = (Best::new(TESTED, 0.0), Best::new(most, clear));
            for (place, (&j, of_j)) in list.iter().zip(&scales).enumerate() {
                for (&i, of_i) in list[..place].iter().zip(&scales) {
                    let correlation = entry(i, j) * of_i * of_j;
                    if correlation.abs() < clear { &mut tested } else { &mut beyond }
                        .offer([i, j], correlation);
                }
            }
            [tested.pairs, beyond.pairs].concat()
        };
        let mut pairs: Vec<Pair> = blocks.par_iter().zip(&lists).flat_map_iter(within).collect();
        let windows = lists.par_chunks(WINDOW).filter(|lists| lists.len() > 1);
        pairs.par_extend(
            windows.flat_map(|lists| across(all, lists, rows, most, clear_in(rows.len()))),
        );
        keep(&mut pairs, TESTED.max(CLEAR_EACH * count));
        let tested = pairs[..TESTED.min(pairs.len())].into();
        pairs.retain(|pair| pair.correlation.abs() >= clear);
        Self { tested, clear: pairs }
    }
}

/// For each of the `lists`, the `most` pairs of its coordinates with earlier ones whose correlation is `least` or more.
fn across(
    all: &Coordinates,
    lists: &[Vec<usize>],
    rows: &[u32],
    most: usize,
    least: f64,
) -> Vec<Pair> {
    let unit_columns = |list: &Vec<usize>| {
        let mut values = Mat::<f32>::zeros(rows.len(), list.len());
        for (place, &k) in list.iter().enumerate() {
            let column = values.col_as_slice_mut(place);
            all.read(k, Form::Scores, rows, column.iter_mut());
            let mean = column.iter().sum::<f32>() / rows.len() as f32;
            let scale = (column.iter().map(|value| (value - mean).powi(2)).sum::<f32>() + 1e-3)
                .sqrt()
                .recip();
            column.iter_mut().for_each(|value| *value = (*value - mean) * scale);
        }
        values
    };
    let values: Vec<_> = lists.par_iter().map(unit_columns).collect();
    let with_earlier = |second: usize| {
        let mut best = Best::new(most, least);
        for first in 0..second {
            let mut product = Mat::zeros(lists[first].len(), lists[second].len());
            matmul(
                &mut product,
                Accum::Replace,
                values[first].transpose(),
                &values[second],
                1.0,
                Par::Seq,
            );
            for (place, &j) in lists[second].iter().enumerate() {
                let (column, least) = (product.col_as_slice(place), best.least as f32);
                // A sweep that cannot stop early vectorises.
                if column.iter().fold(false, |any, value| any | (value.abs() >= least)) {
                    lists[first]
                        .iter()
                        .zip(column)
                        .for_each(|(&i, &value)| best.offer([i, j], value.into()));
                }
            }
        }
        best.pairs
    };
    (1..lists.len()).into_par_iter().flat_map_iter(with_earlier).collect()
}

impl Pair {
    /// The correlation of the normal scores within `rows`. It is 0 if either is constant there.
    pub fn within(&self, coordinates: &Coordinates, rows: &[u32]) -> f64 {
        let mut cells = vec![[0.0_f32; 2]; rows.len()];
        for (place, k) in self.coordinates.into_iter().enumerate() {
            coordinates.read(k, Form::Scores, rows, cells.iter_mut().map(|cell| &mut cell[place]));
        }
        let cells = || cells.iter().map(|cell| cell.map(f64::from));
        let means = [0, 1].map(|k| cells().map(|cell| cell[k]).sum::<f64>() / rows.len() as f64);
        let product = |j: usize, k: usize| {
            cells().map(|cell| (cell[j] - means[j]) * (cell[k] - means[k])).sum::<f64>()
        };
        let norm = (product(0, 0) * product(1, 1)).sqrt();
        if norm > 1e-9 { product(0, 1) / norm } else { 0.0 }
    }
}
