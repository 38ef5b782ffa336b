//! The bins of sixteen numbers at once. Most pairs lie within four octaves, whose lines fit in AVX-512's registers.

use std::arch::x86_64::*;

use fearless_simd::{kernel, prelude::*, u16x16, u32x16};

use super::bins::{Bins, CROWDED, DROPPED_BITS, FRACTION_BITS, STEPS_PER_SEGMENT, step_of};

kernel!(
    /// Does whole runs of sixteen, and returns how many numbers that was.
    pub(super) fn of_each(
        avx512: Avx512,
        bins: &Bins,
        numbers: &[f32],
        bin_of: &mut [u16],
    ) -> usize {
        let (first, tables) = &bins.crowded;
        let load = |words: &[u32]| __m512i::from(u32x16::from_slice(avx512, words));
        let [bases, slopes] =
            tables.each_ref().map(|table| [0, 16, 32, 48].map(|at| load(&table[at..at + 16])));
        for (numbers, bin_of) in
            numbers.as_chunks::<16>().0.iter().zip(bin_of.as_chunks_mut::<16>().0)
        {
            let bits = _mm512_add_epi32(
                load(bytemuck::cast_slice(numbers)),
                _mm512_set1_epi32(1 << (DROPPED_BITS - 1)),
            );
            let steps = _mm512_srli_epi32::<DROPPED_BITS>(bits);
            let segments = _mm512_srli_epi32::<{ STEPS_PER_SEGMENT.ilog2() }>(steps);
            let places = _mm512_sub_epi32(segments, _mm512_set1_epi32(*first as i32));
            let is_upper = _mm512_test_epi32_mask(places, _mm512_set1_epi32(32));
            let pick = |[a, b, c, d]: [__m512i; 4]| {
                _mm512_mask_blend_epi32(
                    is_upper,
                    _mm512_permutex2var_epi32(a, places, b),
                    _mm512_permutex2var_epi32(c, places, d),
                )
            };
            let positions = _mm512_add_epi32(pick(bases), _mm512_mullo_epi32(steps, pick(slopes)));
            *bin_of = *u16x16::simd_from(
                avx512,
                _mm512_cvtepi32_epi16(_mm512_srli_epi32::<FRACTION_BITS>(positions)),
            );

            let mut outside = _mm512_cmpge_epu32_mask(places, _mm512_set1_epi32(CROWDED as i32));
            while outside != 0 {
                let lane = outside.trailing_zeros() as usize;
                bin_of[lane] = bins.of(step_of(numbers[lane])) as u16;
                outside &= outside - 1;
            }
        }
        numbers.len() / 16 * 16
    }
);
