//! Uniformly random subsets of the rows, sixteen at a time.
//!
//! Selection sampling takes each row with probability still-needed / still-left. Run across
//! labelings, it yields each row's bits directly. Each probability is right to within 2⁻³².

use fearless_simd::{Simd, dispatch, prelude::*, u32x16};
use mmd_kernels::engine::{Draw, Instructions};

use super::block::WORDS;

/// The labelings that are drawn together: the 32-bit lanes of a 512-bit vector.
const LANES: usize = 16;

/// Sets `chosen` of the rows' bits in each of the first `labelings` positions.
pub(super) fn select(
    instructions: Instructions,
    draw: &mut Draw,
    chosen: usize,
    rows: &mut [[u64; WORDS]],
    labelings: usize,
) {
    for first in (0..labelings).step_by(LANES) {
        let seeds = [(); 4].map(|()| [(); LANES].map(|()| draw.bits() as u32));
        dispatch!(instructions.level(), simd => select_lanes(simd, seeds, chosen, rows, first));
    }
}

#[inline(always)]
fn select_lanes<S: Simd>(
    simd: S,
    seeds: [[u32; LANES]; 4],
    chosen: usize,
    rows: &mut [[u64; WORDS]],
    first: usize,
) {
    let mut generator = Xoshiro::new(simd, seeds);
    let mut needed = u32x16::splat(simd, chosen as u32);
    for (left, words) in (1..=rows.len() as u32).rev().zip(rows) {
        let mut place = *generator.next();
        for place in &mut place {
            *place = ((u64::from(*place) * u64::from(left)) >> 32) as u32;
        }
        let taken = u32x16::simd_from(simd, place).cast_signed().simd_lt(needed.cast_signed());
        needed += taken.to_vector().cast_unsigned();
        words[first / 64] |= taken.to_bitmask() << (first % 64);
    }
}

/// Sixteen xoshiro128++ generators (Blackman and Vigna). ChaCha, which seeds them, would take
/// longer than the counting on small samples.
pub(super) struct Xoshiro<S: Simd>([u32x16<S>; 4]);

impl<S: Simd> Xoshiro<S> {
    #[inline(always)]
    pub fn new(simd: S, [a, b, c, d]: [[u32; LANES]; 4]) -> Self {
        Self([a.simd_into(simd), b.simd_into(simd), c.simd_into(simd), d.simd_into(simd)])
    }

    #[inline(always)]
    pub fn next(&mut self) -> u32x16<S> {
        let [a, b, c, d] = self.0;
        let (c, d_mixed) = (c ^ a, d ^ b);
        self.0 = [a ^ d_mixed, b ^ c, c ^ (b << 9), rotate_left(d_mixed, 11)];
        rotate_left(a + d, 7) + a
    }
}

#[inline(always)]
fn rotate_left<S: Simd>(value: u32x16<S>, bits: u32) -> u32x16<S> {
    (value << bits) | (value >> (32 - bits))
}
