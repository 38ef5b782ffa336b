//! A few thousand pairs, chosen without regard to labels or row order, that bandwidths and bins are learned from.

use std::cmp::Ordering;

use rayon::prelude::*;

use crate::draw::Draw;
use crate::rows::Rows;

/// The streams that pick the pilot's pairs and that order tied rows. Their seed is fixed, not the caller's.
const PAIRS_STREAM: u64 = u64::MAX;
const TIES_STREAM: u64 = u64::MAX - 1;

/// Up to this many pooled rows, quantiles come from all pairs.
const ALL_PAIRS_UP_TO: usize = 100;

/// The number of cycles a-b-c-d-a drawn, each of which gives four pairs.
const CYCLES: usize = 1024;

/// Which rows and pairs to look at. They are chosen by their place in the sorted rows, so the
/// choice is the same for every order and every labeling of the same rows.
#[derive(Debug)]
pub(crate) struct PilotPlan {
    /// The pooled rows, sorted by content.
    order: Vec<usize>,
    /// For each row, the number of distinct rows that sort before it.
    pub ranks: Vec<u32>,
    cycles: Vec<[usize; 4]>,
}

impl PilotPlan {
    pub fn new(rows: usize, compare: impl Fn(usize, usize) -> Ordering) -> Self {
        let mut order: Vec<usize> = (0..rows).collect();
        // Rows of a precomputed matrix can tie without being identical. X must not then come first.
        Draw::new(0, TIES_STREAM).shuffle(&mut order);
        order.sort_by(|&i, &j| compare(i, j));
        let mut ranks = vec![0; rows];
        for &[row, next] in order.array_windows() {
            ranks[next] = ranks[row] + u32::from(compare(row, next).is_ne());
        }

        // Dealing from shuffled decks uses all rows equally often, which steadies the quantiles.
        let mut draw = Draw::new(0, PAIRS_STREAM);
        let mut deck = order.clone();
        let mut cycles = Vec::with_capacity(CYCLES);
        while rows >= 4 && cycles.len() < CYCLES.min(rows * rows / 4) {
            draw.shuffle(&mut deck);
            cycles.extend(deck.as_chunks::<4>().0.iter().take(CYCLES - cycles.len()));
        }
        Self { order, ranks, cycles }
    }

    /// The same design for rows that have been moved so that row k is the former row `order[k]`.
    pub fn reordered(&self, order: &[usize]) -> Self {
        let mut place = vec![0; order.len()];
        order.iter().enumerate().for_each(|(k, &i)| place[i] = k);
        Self {
            order: self.order.iter().map(|&i| place[i]).collect(),
            ranks: order.iter().map(|&i| self.ranks[i]).collect(),
            cycles: self.cycles.iter().map(|cycle| cycle.map(|i| place[i])).collect(),
        }
    }

    /// A uniformly random order. Starting from the sorted rows makes it ignore the labels and the
    /// order of a file under every seed, and not just on average.
    pub fn random_order(&self, draw: &mut Draw) -> Vec<usize> {
        let mut order = self.order.clone();
        let identical = order.chunk_by_mut(|&i, &j| self.ranks[i] == self.ranks[j]);
        identical.for_each(|rows| draw.shuffle(rows));
        draw.shuffle(&mut order);
        order
    }

    /// The row in the middle of the order. If most rows are identical, it is one of them.
    fn middle(&self) -> usize {
        self.order[self.order.len() / 2]
    }

    /// A central point that outliers do not move: each column's median over a few spread-out rows.
    pub fn centre(&self, rows: &Rows) -> Vec<f64> {
        const SPREAD: usize = 15;
        let chosen: [usize; SPREAD] =
            std::array::from_fn(|k| self.order[(2 * k + 1) * self.order.len() / (2 * SPREAD)]);
        let median = |column| {
            let mut values = chosen.map(|i| rows.get(i, column));
            *values.select_nth_unstable_by(SPREAD / 2, f64::total_cmp).1
        };
        (0..rows.columns()).into_par_iter().with_min_len(256).map(median).collect()
    }

    /// Whether all rows, or all but one, are identical.
    pub fn is_trivial(&self) -> bool {
        let common = self.ranks[self.middle()];
        self.ranks.iter().filter(|&&rank| rank != common).count() <= 1
    }
}

/// A number, such as the distance, measured on the pilot pairs.
#[derive(Debug)]
pub struct Pilot {
    cycles: Vec<[f64; 4]>,
    /// The positive values, ascending.
    positive: Vec<f64>,
}

impl Pilot {
    /// `measure` is given some scratch state and a pair of rows.
    pub(crate) fn new<S: Default>(
        design: &PilotPlan,
        measure: impl Fn(&mut S, usize, usize) -> f64 + Sync,
    ) -> Self {
        let around = |state: &mut S, rows: &[usize; 4]| {
            std::array::from_fn(|k| measure(state, rows[k], rows[(k + 1) % 4]))
        };
        let cycles = design.cycles.par_iter().with_min_len(CYCLES / 4).map_init(S::default, around);
        let cycles: Vec<[f64; 4]> = cycles.collect();

        let rows = design.order.len();
        let mut state = S::default();
        let mut positive = if rows <= ALL_PAIRS_UP_TO {
            let pairs = (0..rows).flat_map(|j| (0..j).map(move |i| (i, j)));
            pairs.map(|(i, j)| measure(&mut state, i, j)).collect()
        } else {
            cycles.as_flattened().to_vec()
        };
        positive.retain(|&value| value > 0.0);
        if rows > ALL_PAIRS_UP_TO && positive.len() < CYCLES / 8 {
            // Nearly all rows are identical, so nearly all positive distances are from one of those.
            let others = (0..rows).filter(|&j| j != design.middle());
            positive.extend(others.map(|j| measure(&mut state, design.middle(), j)));
            positive.retain(|&value| value > 0.0);
        }
        // Positive numbers sort as their bits do.
        positive.sort_unstable_by_key(|value| value.to_bits());
        Self { cycles, positive }
    }

    /// The values on the pairs ab, bc, cd and da of random distinct rows a, b, c and d.
    /// Their alternating sum cancels whatever belongs to single rows, as MMD² does.
    pub fn cycles(&self) -> &[[f64; 4]] {
        &self.cycles
    }

    /// The positive values, ascending.
    pub fn positive(&self) -> &[f64] {
        &self.positive
    }

    /// A quantile of the positive values, interpolated linearly, or 1 if there are none.
    pub fn quantile(&self, probability: f64) -> f64 {
        let Some(last) = self.positive.len().checked_sub(1) else { return 1.0 };
        let place = probability * last as f64;
        let (below, above) = (self.positive[place as usize], self.positive[place.ceil() as usize]);
        below + place.fract() * (above - below)
    }
}
