//! Labelings that move whole groups of rows, so that their cost does not grow with the rows.
//!
//! Each sample is shuffled and cut into groups. Under the null hypothesis, groups of one size are
//! exchangeable between the samples, so permuting each size among itself keeps the level exact
//! (Domingo-Enrich, Dwivedi and Mackey, "Cheap permutation testing"). The rows that are left over form
//! smaller and smaller groups, so that every row takes part.

use mmd_kernels::engine::Draw;

use super::bits::LabelingBits;
use super::sampler;
use crate::settings::Settings;
use crate::streams;

/// The smaller sample is cut into about this many groups. More would add no power.
const GROUPS: usize = 96;

/// Each size of group is this many times the next. If the largest were smaller than this, grouping
/// would save too little.
const STEP: usize = 8;

pub(crate) struct Groups {
    /// The pooled rows, group by group.
    rows: Vec<u32>,
    /// Where each group starts in `rows`, and where the last ends.
    starts: Vec<usize>,
    /// Each row's group.
    pub of_row: Vec<u32>,
    /// For each size in turn, the number of its groups in X and then in Y.
    strata: Vec<[usize; 2]>,
}

impl Groups {
    /// Returns `None` if the smaller sample has too few rows.
    pub fn new((m, n): (usize, usize), seed: u64) -> Option<Self> {
        let mut size = Some(m.min(n) / GROUPS).filter(|&size| size >= STEP)?;
        let shuffled = |side: usize, rows: std::ops::Range<usize>| {
            let mut rows = Vec::from_iter(rows.map(|row| row as u32));
            Draw::new(seed, streams::GROUPS[side]).shuffle(&mut rows);
            rows
        };
        let (x, y) = rayon::join(|| shuffled(0, 0..m), || shuffled(1, m..m + n));
        let mut left = [&x[..], &y[..]];
        let mut groups = Self {
            rows: Vec::with_capacity(m + n),
            starts: vec![0],
            of_row: vec![0; m + n],
            strata: Vec::new(),
        };
        while !left[0].is_empty() {
            // Both samples keep rows for the next size, so that those can change sides too.
            let kept = usize::from(left.iter().any(|rows| rows.len() % size > 0));
            let counts = left.map(|rows| rows.len() / size - kept);
            for (rows, count) in left.iter_mut().zip(counts) {
                let (taken, rest) = rows.split_at(count * size);
                taken.chunks(size).for_each(|group| groups.push(group));
                *rows = rest;
            }
            groups.strata.push(counts);
            size = (size / STEP).max(1);
        }
        Some(groups)
    }

    fn push(&mut self, group: &[u32]) {
        group.iter().for_each(|&row| self.of_row[row as usize] = self.starts.len() as u32 - 1);
        self.rows.extend(group);
        self.starts.push(self.rows.len());
    }

    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn rows(&self, group: usize) -> &[u32] {
        &self.rows[self.starts[group]..self.starts[group + 1]]
    }

    /// One bit for each group and labeling, set if the group is in sample `marked`.
    pub fn labels(&self, marked: usize, settings: &Settings) -> LabelingBits {
        let sizes = (self.len(), 0);
        let mut labels = LabelingBits::drawn(
            sizes,
            settings.requested() + 1,
            settings.seed,
            |mut draw, mut groups, lanes| {
                for counts in &self.strata {
                    let stratum = groups.split_off_mut(..counts[0] + counts[1]).unwrap_or_default();
                    sampler::select(
                        settings.tuning.instructions,
                        &mut draw,
                        counts[marked],
                        stratum,
                        lanes,
                    );
                }
            },
        );
        let sides = self
            .strata
            .iter()
            .flat_map(|counts| (0..counts[0] + counts[1]).map(|k| usize::from(k >= counts[0])));
        for (words, side) in labels.bits.iter_mut().zip(sides) {
            words[0] = words[0] & !1 | u64::from(side == marked);
        }
        labels
    }
}
