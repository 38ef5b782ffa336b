//! Sets of rows that change sides as a whole, and the strata within which they do.

use mmd_kernels::Error;
use mmd_kernels::engine::positive;
use rayon::prelude::*;

use crate::error::Result;
use crate::resampling::{Resampling, Scheme};

pub(crate) struct Units {
    /// The pooled rows, unit by unit.
    rows: Vec<u32>,
    /// Where each unit starts in `rows`, and where the last ends.
    starts: Vec<usize>,
    /// Each row's unit.
    pub of_row: Vec<u32>,
    /// For each stratum in turn, the number of its units in X and then in Y. The units are in that order.
    pub(super) strata: Vec<[usize; 2]>,
    /// The pairs of blocks that follow each other in time.
    pub neighbours: Vec<[usize; 2]>,
}

impl Units {
    /// There are no units yet, for so many pooled rows.
    pub(super) fn empty(rows: usize) -> Self {
        let (starts, of_row) = (vec![0], vec![0; rows]);
        Self {
            rows: Vec::with_capacity(rows),
            starts,
            of_row,
            strata: Vec::new(),
            neighbours: Vec::new(),
        }
    }

    /// A unit is the part of a group or block that lies in one sample. The two parts of one that is in both
    /// are a stratum of their own, so that they can only swap.
    pub fn new(resampling: &Resampling, sizes @ (m, n): (usize, usize)) -> Result<Self> {
        let Resampling { scheme, units, length, strata, correlation, excess, .. } = resampling;
        for (name, list) in [("numbers of groups or blocks", units), ("numbers of strata", strata)]
        {
            if let Some(found) =
                list.as_ref().map(|list| list.len()).filter(|&found| found != m + n)
            {
                return Err(Error::Count { name, found, expected: m + n, of: "pooled rows" }.into());
            }
        }
        if *scheme == Scheme::Blocks && units.is_none() {
            positive("the length of the blocks", *length as f64)?;
        }
        if !(0.0..=1.0).contains(correlation) {
            let (name, range) = ("the correlation within groups", "from 0 to 1");
            return Err(Error::Setting { name, value: *correlation, range }.into());
        }
        if let Some(value) = excess.filter(|excess| !(1.0..f64::INFINITY).contains(excess)) {
            return Err(Error::Setting {
                name: "the excess",
                value,
                range: "finite and at least 1",
            }
            .into());
        }
        let numbers = resampling.units(sizes);
        let mut sorted = Vec::from_iter(0..(m + n) as u32);
        sorted.par_sort_by_key(|&row| numbers[row as usize]);

        // Each part is listed with its stratum, its number if it has a partner, and its side.
        let mut parts = Vec::new();
        for rows in sorted.chunk_by(|&a, &b| numbers[a as usize] == numbers[b as usize]) {
            let (number, stratum) =
                (numbers[rows[0] as usize], strata.as_ref().map_or(0, |of| of[rows[0] as usize]));
            let (x, y) = rows.split_at(rows.partition_point(|&row| (row as usize) < m));
            let partner = (!x.is_empty() && !y.is_empty()).then_some(number);
            let sides = [x, y].into_iter().enumerate().filter(|(_, rows)| !rows.is_empty());
            parts.extend(sides.map(|(side, rows)| ((stratum, partner), side, rows)));
        }
        parts.par_sort_by_key(|&(stratum, side, _)| (stratum, side));
        let mut units = Self::empty(m + n);
        for stratum in parts.chunk_by(|a, b| a.0 == b.0) {
            let in_x = stratum.partition_point(|&(_, side, _)| side == 0);
            units.strata.push([in_x, stratum.len() - in_x]);
            stratum.iter().for_each(|(.., rows)| units.push(rows.iter().copied()));
        }
        if *scheme == Scheme::Blocks {
            let mut in_time = Vec::with_capacity(parts.len());
            for (unit, &((_, partner), side, rows)) in parts.iter().enumerate() {
                in_time.push((partner.map(|_| side), u64::from(numbers[rows[0] as usize]), unit));
            }
            in_time.sort_unstable();
            let next = in_time.array_windows().filter(|[a, b]| a.0 == b.0 && a.1 + 1 == b.1);
            units.neighbours = next.map(|[a, b]| [a.2, b.2]).collect();
        }
        Ok(units)
    }

    pub(super) fn push(&mut self, rows: impl IntoIterator<Item = u32>) {
        let (unit, start) = (self.len() as u32, self.rows.len());
        self.rows.extend(rows);
        self.rows[start..].iter().for_each(|&row| self.of_row[row as usize] = unit);
        self.starts.push(self.rows.len());
    }

    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn rows(&self, unit: usize) -> &[u32] {
        &self.rows[self.starts[unit]..self.starts[unit + 1]]
    }

    /// The sample that each unit is in, with 0 for X.
    pub fn sides(&self) -> impl Iterator<Item = usize> {
        self.strata.iter().flat_map(|&[x, y]| (0..x + y).map(move |k| usize::from(k >= x)))
    }

    /// Each row's weight, with a mean of 1, where the rows of a unit have this correlation.
    pub fn weights(&self, correlation: f64) -> Vec<f32> {
        let sizes = (0..self.len()).map(|unit| self.rows(unit).len() as f64);
        let weights =
            Vec::from_iter(sizes.clone().map(|size| 1.0 / (1.0 + (size - 1.0) * correlation)));
        let mean = sizes.zip(&weights).map(|(size, weight)| size * weight).sum::<f64>()
            / self.rows.len() as f64;
        self.of_row.iter().map(|&unit| (weights[unit as usize] / mean) as f32).collect()
    }
}
