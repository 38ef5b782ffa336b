//! Seeded random numbers whose stream stays the same between releases and platforms.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

/// ChaCha8, with the few draws that the tests need written out so that no dependency can change them.
#[derive(Clone, Debug)]
pub struct Draw(ChaCha8Rng);

impl Draw {
    /// A generator for `seed`. Different values of `stream` give independent numbers.
    /// Each crate lists the streams that it uses with the caller's seed, in its module `streams`.
    pub fn new(seed: u64, stream: u64) -> Self {
        let mut generator = ChaCha8Rng::seed_from_u64(seed);
        generator.set_stream(stream);
        Self(generator)
    }

    /// 64 random bits.
    pub fn bits(&mut self) -> u64 {
        self.0.next_u64()
    }

    /// A number in `0..bound`, uniform to within `bound / 2⁶⁴`.
    pub fn below(&mut self, bound: usize) -> usize {
        ((u128::from(self.bits()) * bound as u128) >> 64) as usize
    }

    /// Puts `items` in uniformly random order (Fisher-Yates).
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        self.choose(items, items.len());
    }

    /// Moves `count` random items, or all if there are fewer, to the end in random order, and returns them.
    pub fn choose<'i, T>(&mut self, items: &'i mut [T], count: usize) -> &'i [T] {
        let first = items.len().saturating_sub(count);
        for last in (first.max(1)..items.len()).rev() {
            items.swap(last, self.below(last + 1));
        }
        &items[first..]
    }
}
