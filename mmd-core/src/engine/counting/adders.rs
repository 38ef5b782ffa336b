//! The hot loop: for a vector of labelings at once, count the pairs whose labels differ.
//!
//! Each pair yields one bit per labeling. A tree of carry-save adders (Harley and Seal) sums those
//! bits into binary digits, each digit a vector, at about one adder a pair.

use fearless_simd::{Simd, prelude::*};

/// The pairs that go through the tree together.
pub(super) const ROUND: usize = 16;

/// The binary digits of the count that [`count`] returns.
pub(super) const DIGITS: usize = 9;

/// The most rounds whose count fits in those digits.
pub(super) const MOST_ROUNDS: usize = 30;

/// The longest side of a patch whose rows and columns fit in a [`Window`] at 64 bytes each.
pub(super) const LONGEST_SIDE: usize = 512;

/// One vector of label bits for each row of a patch. Any 16-bit place is within it, so no look-up
/// needs a check.
#[repr(align(64))]
pub(super) struct Window(pub [u8; (1 << 16) + 64]);

/// The places of two rows in the window, one in each half.
pub(super) type Pair = u32;

/// Padding: a row paired with itself, whose labels never differ.
pub(super) const NO_PAIR: Pair = 0;

pub(super) fn pair(first: usize, second: usize) -> Pair {
    (first | second << 16) as Pair
}

/// The digits, lowest first, of each labeling's count over at most [`MOST_ROUNDS`] rounds.
#[inline(always)]
pub(super) fn count<S: Simd>(
    simd: S,
    window: &Window,
    rounds: &[[Pair; ROUND]],
) -> [S::u64s; DIGITS] {
    let mut tree = Tree { simd, window, digits: [S::u64s::splat(simd, 0); DIGITS] };
    let (doubles, single) = rounds.as_chunks::<2>();
    if let [round] = single {
        tree.digits[4] = tree.sixteen(round);
    }
    for [first, second] in doubles {
        let (first, second) = (tree.sixteen(first), tree.sixteen(second));
        let mut carry = tree.add(4, first, second);
        for digit in &mut tree.digits[5..] {
            (*digit, carry) = (*digit ^ carry, *digit & carry);
        }
    }
    tree.digits
}

/// Each method adds that many pairs to the low digits and returns the carry out of them.
struct Tree<'w, S: Simd> {
    simd: S,
    window: &'w Window,
    digits: [S::u64s; DIGITS],
}

impl<S: Simd> Tree<'_, S> {
    #[inline(always)]
    fn labels(&self, place: u16) -> S::u64s {
        let bytes = &self.window.0[usize::from(place)..][..S::u8s::LEN];
        S::u8s::from_slice(self.simd, bytes).bitcast()
    }

    #[inline(always)]
    fn two(&mut self, pairs: &[Pair]) -> S::u64s {
        // Loads limit this loop, and one for all four places makes it a fifth quicker.
        let places: u64 = bytemuck::pod_read_unaligned(bytemuck::cast_slice(&pairs[..2]));
        let first = self.labels(places as u16) ^ self.labels((places >> 16) as u16);
        let second = self.labels((places >> 32) as u16) ^ self.labels((places >> 48) as u16);
        self.add(0, first, second)
    }

    #[inline(always)]
    fn four(&mut self, pairs: &[Pair]) -> S::u64s {
        let (first, second) = (self.two(pairs), self.two(&pairs[2..]));
        self.add(1, first, second)
    }

    #[inline(always)]
    fn eight(&mut self, pairs: &[Pair]) -> S::u64s {
        let (first, second) = (self.four(pairs), self.four(&pairs[4..]));
        self.add(2, first, second)
    }

    #[inline(always)]
    fn sixteen(&mut self, pairs: &[Pair; ROUND]) -> S::u64s {
        let (first, second) = (self.eight(pairs), self.eight(&pairs[8..]));
        self.add(3, first, second)
    }

    #[inline(always)]
    fn add(&mut self, digit: usize, first: S::u64s, second: S::u64s) -> S::u64s {
        let (sum, carry) = full_adder(self.simd, first, second, self.digits[digit]);
        self.digits[digit] = sum;
        carry
    }
}

/// The sum and the carry of three bits, in every position.
#[inline(always)]
pub(super) fn full_adder<S: Simd>(
    simd: S,
    a: S::u64s,
    b: S::u64s,
    c: S::u64s,
) -> (S::u64s, S::u64s) {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx512) = simd.level().as_avx512() {
        let [sum, carry] = ternary_adder(avx512, a.as_slice(), b.as_slice(), c.as_slice());
        return (S::u64s::from_slice(simd, &sum), S::u64s::from_slice(simd, &carry));
    }
    let _ = simd;
    let either = a ^ b;
    (either ^ c, (a & b) | (either & c))
}

// AVX-512 computes any function of three bits in one instruction, which the compiler does not find.
#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    #[inline(always)]
    fn ternary_adder(avx512: Avx512, a: &[u64], b: &[u64], c: &[u64]) -> [[u64; 8]; 2] {
        use std::arch::x86_64::_mm512_ternarylogic_epi64 as ternary;

        use fearless_simd::u64x8;
        // These are the truth tables of a ⊕ b ⊕ c and of the majority of a, b and c.
        const PARITY: i32 = 0x96;
        const MAJORITY: i32 = 0xe8;
        let a = u64x8::from_slice(avx512, a).into();
        let b = u64x8::from_slice(avx512, b).into();
        let c = u64x8::from_slice(avx512, c).into();
        [
            *u64x8::simd_from(avx512, ternary::<PARITY>(a, b, c)),
            *u64x8::simd_from(avx512, ternary::<MAJORITY>(a, b, c)),
        ]
    }
);
