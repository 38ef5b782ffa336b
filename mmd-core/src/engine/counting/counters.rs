//! For each bin and labeling, the number of pairs with different labels, stored as bit planes.

use std::ops::Range;

use fearless_simd::{Simd, prelude::*};

use super::adders::{DIGITS, full_adder};
use super::bins::{Occupied, Total};
use super::words::{Words, malformed, write_list};
use crate::Result;
use crate::engine::project::BitSliced;

pub(super) struct Counters {
    /// How many pairs each bin holds, whatever their labels.
    pub totals: Vec<Total>,
    /// Plane p holds binary digit p of every count: vector by vector of labelings, then bin by bin.
    planes: Vec<u64>,
    /// The words before the first plane, which put it at the start of a cache line.
    padding: usize,
    /// The 64-bit words in a plane.
    plane: usize,
    labelings: Range<usize>,
    /// The 64-bit words in a vector.
    words: usize,
}

/// The binary digits that counts up to `pairs` need.
#[inline(always)]
fn depth(pairs: u64) -> usize {
    pairs.bit_width() as usize
}

impl Counters {
    /// Zeros, with memory set aside for counts of up to `pairs`.
    pub fn new(bins: usize, labelings: Range<usize>, words: usize, pairs: u64) -> Self {
        let plane = labelings.len().div_ceil(64 * words) * bins * words;
        let planes: Vec<u64> = Vec::with_capacity(depth(pairs) * plane + 8);
        let padding = planes.as_ptr().align_offset(64).min(8);
        Self { totals: vec![Total::default(); bins], planes, padding, plane, labelings, words }
    }

    /// The first labeling of each vector.
    pub fn vectors(&self) -> impl Iterator<Item = usize> + use<> {
        self.labelings.clone().step_by(64 * self.words)
    }

    /// Where, in the first plane, the vector that starts at labeling `first` begins.
    #[inline(always)]
    pub fn offset(&self, first: usize) -> usize {
        self.padding + (first - self.labelings.start) / 64 * self.totals.len()
    }

    /// Adds planes until every count up to its bin's total fits.
    pub fn make_room(&mut self) {
        let deepest = self.totals.iter().map(|total| depth(total.pairs)).max().unwrap_or(0);
        self.planes.resize(self.padding + deepest * self.plane, 0);
    }

    /// Adds a count to a bin, whose total must already include the pairs counted.
    #[inline(always)]
    pub fn add<S: Simd>(&mut self, simd: S, offset: usize, bin: usize, digits: &[S::u64s; DIGITS]) {
        let at = offset + bin * S::u64s::LEN;
        let zero = S::u64s::splat(simd, 0);
        let (mut carry, depth) = (zero, depth(self.totals[bin].pairs));
        for (digit, &added) in digits.iter().enumerate().take(depth) {
            carry = self.add_digit(simd, digit * self.plane + at, added, carry);
        }
        for digit in DIGITS..depth {
            carry = self.add_digit(simd, digit * self.plane + at, zero, carry);
            // On large samples this leaves most of the high planes out of the cache.
            if digit > DIGITS + 1 && carry.simd_eq(zero).all_true() {
                break;
            }
        }
    }

    /// Returns the carry.
    #[inline(always)]
    fn add_digit<S: Simd>(
        &mut self,
        simd: S,
        at: usize,
        added: S::u64s,
        carry: S::u64s,
    ) -> S::u64s {
        let stored = &mut self.planes[at..][..S::u64s::LEN];
        let (sum, carry) = full_adder(simd, S::u64s::from_slice(simd, stored), added, carry);
        sum.store_slice(stored);
        carry
    }

    fn planes(&self) -> impl Iterator<Item = &[u64]> {
        self.planes.get(self.padding..).unwrap_or_default().chunks(self.plane)
    }

    /// The counts of two threads together.
    pub fn merge(mut self, other: Self) -> Self {
        for (total, other) in self.totals.iter_mut().zip(&other.totals) {
            total.pairs += other.pairs;
            total.steps += other.steps;
        }
        self.make_room();
        let (zeros, mut carries) = (vec![0; self.plane], vec![0; self.plane]);
        let others = other.planes().chain(std::iter::repeat(&zeros[..]));
        for (plane, added) in self.planes[self.padding..].chunks_mut(self.plane).zip(others) {
            for ((stored, added), carry) in plane.iter_mut().zip(added).zip(&mut carries) {
                let either = *stored ^ added;
                (*stored, *carry) = (either ^ *carry, (*stored & added) | (either & *carry));
            }
        }
        self
    }

    /// Where each word of a plane is, in an order that does not depend on the width of a vector.
    fn places(&self) -> impl Iterator<Item = usize> + use<> {
        let (bins, words) = (self.totals.len(), self.words);
        let of_word =
            move |k: usize| (0..bins).map(move |bin| (k / words * bins + bin) * words + k % words);
        (0..self.labelings.len().div_ceil(64)).flat_map(of_word)
    }

    pub fn write(&self, words: &mut Vec<u64>) {
        words.extend([self.labelings.start, self.labelings.end].map(|bound| bound as u64));
        write_list(words, self.totals.iter().flat_map(|total| [total.pairs, total.steps]));
        write_list(words, self.planes().flat_map(|plane| self.places().map(|place| plane[place])));
    }

    /// Reads counters that were written for vectors of so many `words`.
    pub fn read(message: &mut Words, words: usize) -> Result<Self> {
        let ([start, end], totals, mut stored) =
            (message.sizes()?, message.list()?, message.list()?.iter());
        let totals = Vec::from_iter(
            totals.as_chunks().0.iter().map(|&[pairs, steps]| Total { pairs, steps }),
        );
        let mut counters = Self::new(totals.len(), start..end, words, 0);
        counters.totals = totals;
        counters.make_room();
        for first in (counters.padding..counters.planes.len()).step_by(counters.plane.max(1)) {
            for place in counters.places() {
                counters.planes[first + place] = *stored.next().ok_or_else(malformed)?;
            }
        }
        Ok(counters)
    }

    /// The counts of the occupied bins, as terms to project.
    pub fn terms<'c>(&'c self, occupied: &'c [Occupied]) -> impl BitSliced + 'c {
        Terms { counters: self, occupied }
    }
}

struct Terms<'c> {
    counters: &'c Counters,
    occupied: &'c [Occupied],
}

impl BitSliced for Terms<'_> {
    #[inline(always)]
    fn depth(&self, term: usize) -> usize {
        depth(self.occupied[term].pairs)
    }

    #[inline(always)]
    fn digit(&self, term: usize, digit: usize, first: usize) -> &[u64] {
        let at = self.counters.offset(first) + self.occupied[term].bin * self.counters.words;
        &self.counters.planes[digit * self.counters.plane + at..]
    }
}
