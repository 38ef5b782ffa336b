//! What the search for segments stands on: each column cut into cells, and turned into a few scores.
//!
//! A *segment* is the rows in some cells of one column or two. A *target* is a score of another column, whose mean
//! may have changed there.

mod binned;
mod moments;
mod screen;

use std::cmp::Reverse;

use mmd_core::kernels::engine::Draw;
use mmd_table::{Comparison, MANY_ROWS};
use rayon::prelude::*;

use crate::encoding::NormalScores;
use crate::streams;
pub(crate) use binned::{Binned, Bins, MISSING, OTHER};
pub(crate) use moments::{Moments, Sums};
pub(crate) use screen::{Candidate, LARGEST_SHARE, choose};

/// Numbers are cut into so many cells, and so many levels get one each.
const RANGES: usize = 25;
const LEVELS: usize = 62;

/// The most columns and targets among which segments are sought.
pub(crate) const COLUMNS: usize = 48;
pub(crate) const TARGETS: usize = 63;

/// So many of a column's commonest levels are targets.
const TARGET_LEVELS: usize = 8;

/// The quantiles are learned from so many rows, which gives each bin about sixteen.
const LEARNING: usize = 4096;

/// So many rows put the columns in order.
const RANKING: usize = 256;

/// A set of one column's cells, with a bit for each.
pub(crate) type Cells = u64;

/// One column in cells.
pub(crate) struct Cut {
    pub binned: Binned,
    /// The cell of each code.
    pub cell_of: [u8; 256],
    /// The number of pooled rows in each cell.
    pub sizes: Vec<usize>,
}

impl Cut {
    fn new(binned: Binned) -> Self {
        let cell_of = binned.cells(if binned.has_levels() { LEVELS } else { RANGES });
        let mut sizes = vec![0; usize::from(cell_of[usize::from(MISSING)]) + 1];
        cell_of.iter().zip(binned.sizes).for_each(|(&cell, size)| sizes[usize::from(cell)] += size);
        Self { binned, cell_of, sizes }
    }

    #[inline(always)]
    pub fn cell(&self, row: usize) -> usize {
        self.cell_of[usize::from(self.binned.codes[row])].into()
    }

    /// The number of cells that hold a range or one level. They come first.
    pub fn plain(&self) -> usize {
        self.sizes.len() - 2
    }

    /// Whether each of those cells holds one value, as with levels, flags and small counts.
    pub fn is_discrete(&self) -> bool {
        self.binned.has_levels() || self.binned.count() <= RANGES
    }

    /// Each cell that could be a segment by itself: a level, a value of a discrete column, or the missing cells.
    pub fn singles(&self) -> impl Iterator<Item = Cells> {
        let plain = 0..if self.is_discrete() { self.plain() } else { 0 };
        let cells = plain.chain([self.sizes.len() - 1]);
        cells.filter(|&cell| self.sizes[cell] >= MANY_ROWS).map(|cell| 1 << cell)
    }

    pub fn size(&self, cells: Cells) -> usize {
        each(cells).map(|cell| self.sizes[cell]).sum()
    }

    /// The pooled rows that are in these `cells`.
    pub fn rows(&self, cells: Cells) -> Vec<u32> {
        let is_in = self.cell_of.map(|cell| usize::from(cells >> cell & 1 == 1));
        // Every row is written, and kept if it belongs, which spares a branch that cannot be foreseen.
        let (mut rows, mut count) = (vec![0; self.size(cells) + 1], 0);
        for (&code, row) in self.binned.codes.iter().zip(0..) {
            rows[count] = row;
            count += is_in[usize::from(code)];
        }
        rows.truncate(count);
        rows
    }
}

/// The numbers of these `cells`, in ascending order.
pub(crate) fn each(mut cells: Cells) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let cell = (cells != 0).then(|| cells.trailing_zeros() as usize)?;
        cells &= cells - 1;
        Some(cell)
    })
}

/// A number for each row, with a mean of 0 and a variance of 1: a normal score, or the mark of a level or of the
/// missing cells.
pub(crate) struct Target {
    /// The position of its column in the [`Grid`].
    pub cut: usize,
    /// Its value for each code.
    pub scores: [f32; 256],
    pub is_mark: bool,
    /// The size of its third moment.
    pub skewness: f64,
}

impl Target {
    /// The targets of one column, the most telling first. Each must vary in a few rows.
    pub fn all_of(binned: &Binned, cut: usize, normal: &NormalScores) -> Vec<Self> {
        let (rows, mut found) = (binned.codes.len(), Vec::new());
        if !binned.has_levels() {
            let (mut scores, mut below) = ([0.0; 256], 0);
            for (score, size) in scores.iter_mut().zip(&binned.sizes[..binned.count()]) {
                *score =
                    normal.at((2 * below + size) as f64 / (2 * binned.present()).max(1) as f64);
                below += size;
            }
            found.push((scores, false));
        }
        let levels = match binned.count() {
            _ if !binned.has_levels() => 0,
            2 if binned.sizes[usize::from(OTHER)] == 0 => 1,
            count => count.min(TARGET_LEVELS),
        };
        let marked = (0..levels).chain([MISSING.into()]).filter(|&code| binned.sizes[code] > 1);
        found.extend(marked.map(|code| (std::array::from_fn(|k| f64::from(k == code)), true)));
        let standardised = |(scores, is_mark): ([f64; 256], bool)| {
            let mean_of = |power: i32| {
                let terms = scores
                    .iter()
                    .zip(binned.sizes)
                    .map(|(score, size)| score.powi(power) * size as f64);
                terms.sum::<f64>() / rows as f64
            };
            let (mean, variance) = (mean_of(1), mean_of(2) - mean_of(1).powi(2));
            let skewness =
                (mean_of(3) - 3.0 * mean * variance - mean.powi(3)).abs() / variance.powf(1.5);
            let scores = scores.map(|score| ((score - mean) / variance.sqrt()) as f32);
            (variance > 1e-9).then_some(Self { cut, scores, is_mark, skewness })
        };
        found.into_iter().filter_map(standardised).collect()
    }
}

/// Some columns of a comparison, as cells and as targets.
pub(crate) struct Grid {
    pub cuts: Vec<Cut>,
    /// Every column's first target, then every second one, and so on.
    pub targets: Vec<Target>,
}

/// All of so many `rows`, or else `most` random ones, in ascending order.
pub(crate) fn some_rows(rows: usize, most: usize, seed: u64) -> Vec<u32> {
    if rows <= most {
        return (0..rows as u32).collect();
    }
    let mut draw = Draw::new(seed, streams::SEGMENTS);
    let mut chosen = Vec::from_iter((0..most).map(|_| draw.below(rows) as u32));
    chosen.sort_unstable();
    chosen.dedup();
    chosen
}

/// The size of the skewness of the finite `values`, in single precision, so that their order hardly matters.
fn skewness(values: impl Iterator<Item = f64>) -> f32 {
    let values = Vec::from_iter(values.filter(|value| value.is_finite()));
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    let [squares, cubes] = [2, 3]
        .map(|power| values.iter().map(|value| (value - mean).powi(power)).sum::<f64>() / count);
    Some((cubes / squares / squares.sqrt()).abs() as f32).filter(|skew| *skew > 1e-6).unwrap_or(0.0)
}

impl Grid {
    /// The parts that hold plain values or aspects, of which at most so many are kept: first those that are
    /// `preferred`, then categories by name, and then the most skewed numbers, as a change in a few rows makes them.
    /// The order of the columns does not matter. The `seed` picks the rows that are looked at.
    pub fn parts(
        comparison: &Comparison,
        most: usize,
        seed: u64,
        preferred: impl Fn(usize) -> bool + Sync,
    ) -> Vec<usize> {
        let ((m, n), aspects) = (
            comparison.sizes(),
            comparison.makeups().iter().flat_map(|(_, makeup)| &makeup.aspects),
        );
        let all =
            Vec::from_iter((0..comparison.names().len()).chain(aspects.map(|&(part, _)| part)));
        let rows = some_rows(m + n, RANKING, seed);
        let key = |&part: &usize| {
            let (owner, [x, y]) = (comparison.owner(part), &comparison.parts()[part]);
            let cell = |&row: &u32| {
                if (row as usize) < m { x.number(row as usize) } else { y.number(row as usize - m) }
            };
            let skew =
                x.levels().is_none().then(|| Reverse(skewness(rows.iter().map(cell)).to_bits()));
            (!preferred(owner), part != owner, skew, &comparison.names()[owner], part)
        };
        let mut keyed: Vec<_> = all.par_iter().with_min_len(64).map(key).collect();
        if keyed.len() > most {
            keyed.select_nth_unstable(most);
            keyed.truncate(most);
        }
        keyed.sort_unstable();
        keyed.into_iter().map(|(.., part)| part).collect()
    }

    /// Cuts these `parts`, and keeps at most so many targets. The `seed` picks the rows that are learned from.
    pub fn new(comparison: &Comparison, parts: &[usize], most_targets: usize, seed: u64) -> Self {
        let (m, n) = comparison.sizes();
        let (learning, normal) = (some_rows(m + n, LEARNING, seed), NormalScores::new(250));
        let one = |(k, &part): (usize, &usize)| {
            let binned = Binned::new(comparison, part, &learning);
            let targets = Target::all_of(&binned, k, &normal);
            (Cut::new(binned), targets)
        };
        let (cuts, targets): (Vec<_>, Vec<_>) = parts.par_iter().enumerate().map(one).unzip();
        let mut ranked =
            Vec::from_iter(targets.into_iter().flat_map(|own| own.into_iter().enumerate()));
        ranked.sort_by_cached_key(|(rank, _)| *rank);
        Self {
            cuts,
            targets: ranked.into_iter().take(most_targets).map(|(_, target)| target).collect(),
        }
    }

    /// Writes a target's value in each of these `rows`.
    #[inline(always)]
    pub fn read<'o>(
        &self,
        target: usize,
        rows: &[u32],
        out: impl IntoIterator<Item = &'o mut f32>,
    ) {
        let Target { cut, scores, .. } = &self.targets[target];
        let codes = &self.cuts[*cut].binned.codes;
        rows.iter()
            .zip(out)
            .for_each(|(&row, out)| *out = scores[usize::from(codes[row as usize])]);
    }

    /// Whether a change of this target could be sought within the cells of this cut.
    pub fn may_pair(&self, comparison: &Comparison, cut: usize, target: usize) -> bool {
        let [condition, changed] =
            [cut, self.targets[target].cut].map(|k| comparison.owner(self.cuts[k].binned.part));
        condition != changed && !comparison.is_given(changed)
    }
}
