//! Sorts the pairs of a patch by bin, with a counting sort.

use mmd_kernels::engine::Tile;

use super::adders::{LONGEST_SIDE, NO_PAIR, Pair, ROUND, pair};
use super::bins::{Bins, MOST_BINS, Total, step_of};
use crate::engine::source::Filler;
use crate::triangle::Patch;

/// A tally holds a count in its low bits and a sum of steps above, so that one addition updates both.
const COUNT_BITS: u32 = (LONGEST_SIDE * LONGEST_SIDE).ilog2() + 1;

/// A patch's pairs in order of bin. It is reused from patch to patch.
pub(super) struct Sorted {
    strip: Tile<f32>,
    /// The bin of each pair, row-major. Only the entries of pairs i < j are meaningful.
    pub bin_of: Vec<u16>,
    tallies: Box<[u64; MOST_BINS]>,
    pairs: Vec<Pair>,
    /// For each bin that has pairs here: the bin, and its pairs' place in `pairs`.
    runs: Vec<(usize, std::ops::Range<usize>)>,
}

impl Sorted {
    pub fn new() -> Self {
        let (strip, tallies) = (Tile::default(), Box::new([0; MOST_BINS]));
        Self { strip, bin_of: Vec::new(), tallies, pairs: Vec::new(), runs: Vec::new() }
    }

    /// Finds the bin of each pair, and adds the pairs to `totals`.
    pub fn assign(&mut self, patch: &Patch, fill: &Filler<f32>, bins: &Bins, totals: &mut [Total]) {
        let width = patch.columns.len();
        self.bin_of.resize(self.bin_of.len().max(patch.rows.len() * width), 0);
        self.tallies[..bins.len()].fill(0);
        patch.for_each_row(&mut self.strip, fill, |i, numbers| {
            let bin_of = &mut self.bin_of[(i - patch.rows.start) * width..][patch.paired(i)];
            tally(numbers, bins, bin_of, &mut self.tallies);
        });

        self.runs.clear();
        let mut end = 0;
        for (bin, (total, tally)) in totals.iter_mut().zip(&*self.tallies).enumerate() {
            let count = tally % (1 << COUNT_BITS);
            if count > 0 {
                total.pairs += count;
                total.steps += tally >> COUNT_BITS;
                self.runs.push((bin, end..end + count as usize));
                end += (count as usize).next_multiple_of(ROUND);
            }
        }
        self.pairs.resize(self.pairs.len().max(end), NO_PAIR);
    }

    /// Lists the pairs by bin. A row's place is `stride` times its position among the patch's rows
    /// followed by its columns.
    pub fn scatter(&mut self, patch: &Patch, stride: usize) {
        let mut cursors = [0_u32; MOST_BINS];
        for (bin, run) in &mut self.runs {
            cursors[*bin] = run.start as u32;
            run.end = run.end.next_multiple_of(ROUND);
            self.pairs[run.end - ROUND..run.end].fill(NO_PAIR);
        }
        let first_column = if patch.rows == patch.columns { 0 } else { patch.rows.len() };
        let bin_rows = self.bin_of.chunks(patch.columns.len());
        for (row, (i, bin_of)) in patch.rows.clone().zip(bin_rows).enumerate() {
            let paired = patch.paired(i);
            let first = pair(row * stride, (first_column + paired.start) * stride);
            place(&bin_of[paired], first, pair(0, stride), &mut cursors, &mut self.pairs);
        }
    }

    /// Each bin that has pairs here, with those pairs padded to whole rounds.
    pub fn runs(&self) -> impl Iterator<Item = (usize, &[[Pair; ROUND]])> {
        self.runs.iter().map(|(bin, run)| (*bin, self.pairs[run.clone()].as_chunks().0))
    }
}

#[inline(never)]
fn tally(numbers: &[f32], bins: &Bins, bin_of: &mut [u16], tallies: &mut [u64; MOST_BINS]) {
    // Two loops are faster than one: an update whose address comes late holds up later loads.
    bins.of_each(numbers, bin_of);
    for (&number, &bin) in numbers.iter().zip(&*bin_of) {
        tallies[usize::from(bin) % MOST_BINS] += u64::from(step_of(number)) << COUNT_BITS | 1;
    }
}

#[inline(never)]
fn place(
    bin_of: &[u16],
    mut pair: Pair,
    stride: Pair,
    cursors: &mut [u32; MOST_BINS],
    pairs: &mut [Pair],
) {
    for &bin in bin_of {
        let cursor = &mut cursors[usize::from(bin) % MOST_BINS];
        let at = *cursor as usize;
        *cursor += 1;
        pairs[at] = pair;
        pair = pair.wrapping_add(stride);
    }
}
