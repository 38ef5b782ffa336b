//! Random bundles of rows or of units, so that the cost of the labelings does not grow with their number.
//!
//! Each sample is shuffled and cut into bundles. Under the null hypothesis, bundles of one size are
//! exchangeable between the samples, so permuting each size among itself keeps the level exact
//! (Domingo-Enrich, Dwivedi and Mackey, "Cheap permutation testing"). What is left over forms
//! smaller and smaller bundles, so that every row takes part.

use std::ops::Range;

use mmd_kernels::engine::Draw;

use super::units::Units;
use crate::streams;

/// The smaller sample is cut into about this many bundles. More would add no power.
const BUNDLES: usize = 96;

/// A stratum has at least this many bundles in each sample, where it has the units for them.
const FEWEST: usize = 4;

/// Each size is this many times the next. Below it, bundling rows would save too little.
const STEP: usize = 8;

impl Units {
    /// Bundles of single rows, unless the smaller sample has too few.
    pub fn bundles_of_rows((m, n): (usize, usize), seed: u64) -> Option<Self> {
        let size = Some(m.min(n) / BUNDLES).filter(|&size| size >= STEP)?;
        let [mut x, mut y] = streams::BUNDLES.map(|stream| Draw::new(seed, stream));
        let (x, y) = rayon::join(|| shuffled(0..m, &mut x), || shuffled(m..m + n, &mut y));
        let mut bundles = Self::empty(m + n);
        bundles.deal([&x, &y], size, |bundles, rows| bundles.push(rows.iter().copied()));
        Some(bundles)
    }

    /// Bundles of these units within each stratum. Units that can only swap with a partner are bundled
    /// with others that can. Blocks stay as they are, since their neighbours matter.
    pub fn bundled(self, seed: u64) -> Self {
        if !self.neighbours.is_empty() {
            return self;
        }
        let (mut bundles, mut draw) =
            (Self::empty(self.of_row.len()), Draw::new(seed, streams::BUNDLES[0]));
        let push = |bundles: &mut Self, units: &[u32]| {
            bundles.push(units.iter().flat_map(|&unit| self.rows(unit as usize)).copied());
        };
        let (mut first, mut pairs) = (0, Vec::new());
        let free = self.strata.iter().filter(|&&counts| counts != [1, 1]);
        let (count, movable) = (free.clone().count(), free.map(|&[x, y]| x.min(y)).sum::<usize>());
        for &[x, y] in &self.strata {
            if [x, y] == [1, 1] {
                pairs.push(first as u32);
            } else {
                let sides = [first..first + x, first + x..first + x + y]
                    .map(|units| shuffled(units, &mut draw));
                // Units that have nothing to change places with may as well be one.
                let size = match x.min(y) {
                    0 => x + y,
                    fewer => (movable / BUNDLES).min(fewer / FEWEST).max(1),
                };
                bundles.deal([&sides[0], &sides[1]], size, push);
            }
            first += x + y;
        }
        draw.shuffle(&mut pairs);
        for in_x in pairs.chunks((pairs.len() / BUNDLES).max(1)) {
            push(&mut bundles, in_x);
            push(&mut bundles, &Vec::from_iter(in_x.iter().map(|unit| unit + 1)));
            bundles.strata.push([1, 1]);
        }
        if count > 1 { bundles.stacked(&mut draw) } else { bundles }
    }

    /// Joins strata that have the same numbers of units, first unit with first unit and so on, so that they are all
    /// permuted alike. The level stays exact, and many narrow strata cost no more than a few.
    fn stacked(self, draw: &mut Draw) -> Self {
        let (mut strata, mut first) = (Vec::new(), 0);
        for &[x, y] in &self.strata {
            strata.push(([x, y], first));
            first += x + y;
        }
        draw.shuffle(&mut strata);
        strata.sort_by_key(|&(counts, _)| counts);
        let mut stacked = Self::empty(self.of_row.len());
        // Each joined stratum holds at most about this many rows for each of its units in the smaller sample.
        let smaller = self.sides().enumerate().fold([0; 2], |mut rows, (unit, side)| {
            rows[side] += self.rows(unit).len();
            rows
        });
        let size = smaller[0].min(smaller[1]) / (2 * BUNDLES);
        for mut alike in strata.chunk_by(|a, b| a.0 == b.0) {
            let [x, y] = alike[0].0;
            while !alike.is_empty() && x + y > 0 {
                let mut rows = 0;
                let fits = |&&(_, first): &&(_, usize)| {
                    rows += self.rows(first).len();
                    rows <= size || x.min(y) == 0
                };
                let count = alike.iter().take_while(fits).count().max(1);
                let joined = alike.split_off(..count).unwrap_or_default();
                for k in 0..x + y {
                    stacked
                        .push(joined.iter().flat_map(|&(_, first)| self.rows(first + k)).copied());
                }
                stacked.strata.push([x, y]);
            }
        }
        stacked
    }

    /// Cuts the items of each sample into bundles of this `size`, and what is left into smaller ones.
    fn deal(&mut self, mut left: [&[u32]; 2], mut size: usize, push: impl Fn(&mut Self, &[u32])) {
        while left.iter().any(|items| !items.is_empty()) {
            // Both samples keep items for the next size, so that those can change sides too.
            let kept = usize::from(left.iter().any(|items| items.len() % size > 0));
            let counts = left.map(|items| items.len() / size - kept);
            for (items, count) in left.iter_mut().zip(counts) {
                let (taken, rest) = items.split_at(count * size);
                taken.chunks(size).for_each(|bundle| push(self, bundle));
                *items = rest;
            }
            self.strata.push(counts);
            size = (size / STEP).max(1);
        }
    }
}

fn shuffled(items: Range<usize>, draw: &mut Draw) -> Vec<u32> {
    let mut items = Vec::from_iter(items.map(|item| item as u32));
    draw.shuffle(&mut items);
    items
}
