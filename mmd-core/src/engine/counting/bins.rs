//! The map from a single-precision number to its bin.
//!
//! The bits of an `f32` are cut into segments, 16 to an octave, and each segment into 4,096 steps.
//! Within a segment the bin is a linear function of the step, so finding it takes one look-up and
//! one product, and no number is ever clamped. Negative numbers follow the positive ones.

use super::words::{Words, malformed, write_list};
use crate::Result;

/// The bin is the top 12 bits of a 32-bit position.
pub(super) const MOST_BINS: usize = 1 << 12;
pub(super) const FRACTION_BITS: u32 = 20;
const ONE_BIN: u32 = 1 << FRACTION_BITS;

/// A segment is the top 13 bits of an `f32`: its sign, its exponent, and 4 bits that cut each octave in 16.
pub(super) const SEGMENTS: usize = 1 << 13;
pub(super) const SEGMENTS_PER_OCTAVE: usize = 16;
/// The first segment of negative numbers.
pub(super) const NEGATIVE: usize = SEGMENTS / 2;
/// The segments of each sign that hold finite numbers.
pub(super) const FINITE: usize = NEGATIVE - SEGMENTS_PER_OCTAVE;
/// A step is the next 12 bits.
pub(super) const STEPS_PER_SEGMENT: u32 = 1 << 12;

/// The length of the run of segments that is looked up most quickly.
pub(super) const CROWDED: usize = 64;

/// The low bits of a number that its step leaves out.
pub(super) const DROPPED_BITS: u32 = 7;

/// The nearest step. Rounding, unlike truncating, keeps numbers around a round value together.
#[inline(always)]
pub(super) fn step_of(number: f32) -> u32 {
    number.to_bits().wrapping_add(1 << (DROPPED_BITS - 1)) >> DROPPED_BITS
}

#[inline(always)]
pub(super) fn segment_of(step: u32) -> usize {
    (step / STEPS_PER_SEGMENT) as usize % SEGMENTS
}

/// The number at a position counted in steps, held to the finite range.
pub(super) fn number_at(steps: f64) -> f64 {
    let bits = (steps * f64::from(1 << DROPPED_BITS)).min(f64::from(u32::MAX)) as u32;
    let sign = bits & 1 << 31;
    f64::from(f32::from_bits(sign | (bits ^ sign).min(f32::MAX.to_bits())))
}

/// Position = base + step × slope, modulo 2³².
#[derive(Clone, Copy, Default)]
struct Line {
    base: u32,
    slope: u32,
}

pub(super) struct Bins {
    lines: Box<[Line; SEGMENTS]>,
    /// The first step of each bin, and then the end of the last.
    edges: Vec<u32>,
    /// The run of segments that has the most bins: its first, and the bases and slopes of its lines.
    pub crowded: (usize, [[u32; CROWDED]; 2]),
}

/// The pairs that fell in one bin.
#[derive(Clone, Copy, Default)]
pub(super) struct Total {
    pub pairs: u64,
    /// The sum of their steps. It fits, because pairs < 2³⁹ and steps < 2²⁵.
    pub steps: u64,
}

/// A bin that is not empty.
pub(super) struct Occupied {
    pub bin: usize,
    pub pairs: u64,
    pub steps: std::ops::Range<u32>,
    mean_step: f64,
}

impl Occupied {
    /// The numbers at the bin's start, at the mean of its pairs, and at its end.
    pub fn numbers(&self) -> [f64; 3] {
        if self.bin == 0 {
            return [0.0; 3];
        }
        let (start, end) = (f64::from(self.steps.start), f64::from(self.steps.end));
        // The end stays just inside the bin, which may be the last of its sign.
        let [start, mean, end] = [start, self.mean_step, end - 0.001].map(number_at);
        // Distances too small for single precision were raised to the least that it holds.
        let holds_least = self.steps.contains(&step_of(f32::MIN_POSITIVE));
        [if holds_least { 0.0 } else { start }, mean, end]
    }
}

impl Bins {
    /// Gives each listed segment its share of bins, which may be a fraction. The list is ascending.
    /// Zero gets bin 0 to itself, and each run of unlisted segments gets one bin.
    /// Returns nothing if that makes more than `most` bins.
    pub fn new(shares: impl Iterator<Item = (usize, f64)>, most: usize) -> Option<Self> {
        let lines = vec![Line::default(); SEGMENTS].try_into().ok()?;
        let mut bins = Self { lines, edges: vec![0], crowded: (0, [[0; CROWDED]; 2]) };
        let (mut next, mut position, mut last_slope) = (1, 0, 0);
        for (segment, share) in shares {
            // Room for the rounding of this share and for the bins of two gaps.
            if bins.edges.len() as f64 + share + 6.0 > most as f64 {
                return None;
            }
            let first = segment as u32 * STEPS_PER_SEGMENT;
            let slope = (share * f64::from(ONE_BIN / STEPS_PER_SEGMENT)).ceil().max(1.0) as u32;
            // A bin that reached from a crowded segment into a sparse one would be far too wide.
            if segment > next || slope.max(last_slope) > 2 * slope.min(last_slope) {
                position = bins.catch_all(next..segment);
            }
            let base = position.wrapping_sub(first.wrapping_mul(slope));
            bins.lines[segment] = Line { base, slope };
            let last = position + (STEPS_PER_SEGMENT - 1) * slope;
            while bins.next_position() <= last {
                let steps = bins.next_position().saturating_sub(position).div_ceil(slope);
                bins.edges.push(first + steps);
            }
            (next, position, last_slope) = (segment + 1, last + slope, slope);
        }
        bins.catch_all(next..SEGMENTS);
        bins.edges.push(SEGMENTS as u32 * STEPS_PER_SEGMENT);
        Some(Self::of_lines(bins.lines, bins.edges))
    }

    fn of_lines(lines: Box<[Line; SEGMENTS]>, edges: Vec<u32>) -> Self {
        let span = CROWDED as u32 * STEPS_PER_SEGMENT;
        let within = |&bin: &usize| {
            edges[bin..].partition_point(|edge| edge.wrapping_sub(edges[bin]) < span)
        };
        let lowest =
            (0..edges.len()).step_by(8).max_by_key(within).map_or(0, |bin| segment_of(edges[bin]));
        let first = lowest.min(SEGMENTS - CROWDED);
        let table = |of: fn(Line) -> u32| std::array::from_fn(|k| of(lines[first + k]));
        Self { crowded: (first, [table(|line| line.base), table(|line| line.slope)]), lines, edges }
    }

    /// The position at which the next new bin starts.
    fn next_position(&self) -> u32 {
        self.edges.len() as u32 * ONE_BIN
    }

    /// Ends the current bin, adds one for the segments of each sign, and returns the position after.
    fn catch_all(&mut self, segments: std::ops::Range<usize>) -> u32 {
        let split = NEGATIVE.clamp(segments.start, segments.end);
        for run in [segments.start..split, split..segments.end] {
            if !run.is_empty() {
                let line = Line { base: self.next_position(), slope: 0 };
                self.edges.push(run.start as u32 * STEPS_PER_SEGMENT);
                self.lines[run].fill(line);
            }
        }
        self.next_position()
    }

    pub fn write(&self, words: &mut Vec<u64>) {
        write_list(
            words,
            self.lines.iter().map(|line| u64::from(line.base) << 32 | u64::from(line.slope)),
        );
        write_list(words, self.edges.iter().map(|&edge| edge.into()));
    }

    pub fn read(words: &mut Words) -> Result<Self> {
        let lines = Vec::from_iter(
            words
                .list()?
                .iter()
                .map(|&word| Line { base: (word >> 32) as u32, slope: word as u32 }),
        );
        let edges = words.list()?.iter().map(|&edge| edge as u32).collect();
        Ok(Self::of_lines(lines.try_into().map_err(|_| malformed())?, edges))
    }

    pub fn len(&self) -> usize {
        self.edges.len() - 1
    }

    #[inline(always)]
    pub fn of(&self, step: u32) -> usize {
        let line = self.lines[segment_of(step)];
        (line.base.wrapping_add(step.wrapping_mul(line.slope)) >> FRACTION_BITS) as usize
    }

    pub fn occupied(&self, totals: &[Total]) -> Vec<Occupied> {
        let describe = |(bin, total): (usize, &Total)| Occupied {
            bin,
            pairs: total.pairs,
            steps: self.edges[bin]..self.edges[bin + 1],
            mean_step: total.steps as f64 / total.pairs as f64,
        };
        totals.iter().enumerate().filter(|(_, total)| total.pairs > 0).map(describe).collect()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn edges_bound_exactly_the_steps_of_their_bins(
            runs in prop::collection::vec((0..300_usize, prop::collection::vec(0.0..6.0, 1..20)), 0..20),
        ) {
            let mut segment = 1;
            let mut shares = Vec::new();
            for (gap, run) in runs {
                segment += gap;
                shares.extend((segment..).zip(run.iter().map(|share: &f64| share.powi(3) / 8.0)));
                segment += run.len();
            }
            let Some(bins) = Bins::new(shares.into_iter(), MOST_BINS) else { return Ok(()) };
            prop_assert!(bins.len() <= MOST_BINS);
            prop_assert_eq!((bins.of(0), bins.edges[1]), (0, STEPS_PER_SEGMENT));
            for (bin, edges) in bins.edges.windows(2).enumerate() {
                prop_assert!(edges[0] < edges[1]);
                prop_assert_eq!((bins.of(edges[0]), bins.of(edges[1] - 1)), (bin, bin));
            }
            let steps = bins.edges[1..].iter().flat_map(|&edge| [edge - 1, edge]);
            let numbers = Vec::from_iter(steps.map(|step| f32::from_bits(step << DROPPED_BITS)));
            let mut found = vec![0; numbers.len()];
            bins.of_each(&numbers, &mut found);
            prop_assert!(numbers.iter().zip(found).all(|(&number, bin)| bins.of(step_of(number)) == bin.into()));
        }
    }
}
