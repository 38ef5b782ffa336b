//! The reference's rows at each value of the given columns, so that a window is compared with a reference of its own mix.

use std::collections::HashMap;

use mmd_table::{Ingredient, Role};

use super::probe::{LANES, count};

/// A number is cut into ranges of about so many rows of the reference, and all numbers together into at most so many.
const ROWS_A_RANGE: usize = 25;
const MOST_RANGES: f64 = 256.0;

/// The most strata that a reference may have.
pub(crate) const MOST_STRATA: usize = 10_000;

/// However well the strata predict a set, its variance is taken to be this share of the binomial one at least.
const LEAST_VARIANCE: f64 = 0.25;

pub(crate) struct Strata {
    /// The position of each given number, with its bounds. A category has none.
    inputs: Vec<(usize, Option<Vec<f64>>)>,
    known: HashMap<Vec<u32>, u32>,
    /// The weight of each stratum's rows: of all, and of those that nothing was learned from.
    rows: Vec<[f64; 2]>,
    /// The weight of each stratum's rows in each set.
    counts: Vec<Vec<[f64; LANES]>>,
}

/// What the reference says of the sets, at the mix of one window.
pub(crate) struct Mix {
    /// The rows of one stratum that would tell as much: for all rows, and for those that nothing was learned from.
    pub rows: [f64; 2],
    /// For each set, its share, and its variance as a multiple of the binomial one.
    pub sets: Vec<[f64; 2]>,
}

impl Strata {
    /// `values` has the `ingredients` of each row of the reference. There are no strata unless some column is given.
    pub fn new(ingredients: &[Ingredient], values: &[f64]) -> Option<Self> {
        let rows = values.chunks_exact(ingredients.len());
        let given = Vec::from_iter((0..ingredients.len()).filter(|&k| ingredients[k].is_given));
        let (mut cells, mut numbers) = (1.0, 0);
        for &k in &given {
            match &ingredients[k].role {
                Role::Level(levels) => cells *= levels.len().max(1) as f64,
                _ => numbers += 1,
            }
        }
        let ranges = ((rows.len() / ROWS_A_RANGE) as f64 / cells)
            .clamp(2.0, MOST_RANGES)
            .powf(1.0 / f64::from(numbers.max(1)))
            .ceil() as usize;
        let bounds = |k: usize| {
            let mut sorted =
                Vec::from_iter(rows.clone().map(|row| row[k]).filter(|value| !value.is_nan()));
            sorted.sort_unstable_by(f64::total_cmp);
            let mut distinct = sorted.clone();
            distinct.dedup();
            // Each of a few values is a stratum of its own. The first and the last bound enclose the reference.
            let cut = if distinct.len() <= ranges.max(ROWS_A_RANGE) { &distinct } else { &sorted };
            let inner = cut.iter().copied().step_by(
                if cut.len() == distinct.len() && cut.len() <= ranges.max(ROWS_A_RANGE) {
                    1
                } else {
                    cut.len().div_ceil(ranges)
                },
            );
            let mut bounds = Vec::from_iter(inner.chain(sorted.last().map(|last| last.next_up())));
            bounds.dedup();
            bounds
        };
        let inputs = given
            .iter()
            .map(|&k| (k, matches!(ingredients[k].role, Role::Value(_)).then(|| bounds(k))))
            .collect();
        let mut strata =
            Self { inputs, known: HashMap::new(), rows: Vec::new(), counts: Vec::new() };
        for row in rows.take_while(|_| !given.is_empty()) {
            let next = strata.known.len() as u32;
            strata.known.entry(strata.key(row)).or_insert(next);
        }
        (!given.is_empty()).then_some(strata)
    }

    fn key(&self, row: &[f64]) -> Vec<u32> {
        let code = |(k, bounds): &(usize, Option<Vec<f64>>)| match bounds {
            _ if row[*k].is_nan() => u32::MAX,
            Some(bounds) => bounds.partition_point(|&bound| bound <= row[*k]) as u32,
            None => row[*k] as u32,
        };
        self.inputs.iter().map(code).collect()
    }

    pub fn len(&self) -> usize {
        self.known.len()
    }

    /// The stratum of a row with these ingredients, unless the reference has none like it.
    pub fn of(&self, row: &[f64]) -> Option<u32> {
        self.known.get(&self.key(row)).copied()
    }

    /// Adds a row of the reference. Unless it `is_fresh`, the probes that `are_learned` leave it out.
    pub fn add(
        &mut self,
        stratum: u32,
        masks: &[u16],
        weight: f64,
        is_fresh: bool,
        are_learned: &[bool],
    ) {
        self.rows.resize(self.known.len(), [0.0; 2]);
        self.counts.resize_with(self.known.len(), || vec![[0.0; LANES]; masks.len()]);
        let weights = [weight, if is_fresh { weight } else { 0.0 }];
        let rows = &mut self.rows[stratum as usize];
        *rows = [rows[0] + weights[0], rows[1] + weights[1]];
        for ((counts, &mask), &is_learned) in
            self.counts[stratum as usize].iter_mut().zip(masks).zip(are_learned)
        {
            count(counts, mask, weights[usize::from(is_learned)]);
        }
    }

    /// For a window whose rows have these `weights` in the strata.
    pub fn mix(&self, weights: &[f64], are_learned: &[bool]) -> Mix {
        let all: f64 = weights.iter().sum();
        let (mut sets, mut errors) = (vec![[0.0; 2]; are_learned.len() * LANES], [0.0; 2]);
        for ((weight, rows), counts) in weights
            .iter()
            .zip(&self.rows)
            .zip(&self.counts)
            .filter(|((weight, _), _)| **weight > 1e-9)
        {
            let part = weight / all;
            errors = [0, 1].map(|k| errors[k] + part * part / rows[k]);
            for ((sets, counts), &is_learned) in sets.chunks_mut(LANES).zip(counts).zip(are_learned)
            {
                let rows = rows[usize::from(is_learned)].max(1e-9);
                for ([mean, variance], count) in sets.iter_mut().zip(counts) {
                    *mean += part * count / rows;
                    *variance +=
                        part * (count + 0.5) * (rows - count + 0.5) / ((rows + 1.0) * (rows + 1.0));
                }
            }
        }
        for [mean, variance] in &mut sets {
            *variance = (*variance / (*mean * (1.0 - *mean)).max(1e-12)).clamp(LEAST_VARIANCE, 1.0);
        }
        Mix { rows: errors.map(f64::recip), sets }
    }
}
