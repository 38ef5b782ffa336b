//! The bins of many numbers, by the quickest way that the processor has.

use super::bins::{Bins, step_of};

impl Bins {
    /// Writes the bin of each of `numbers`.
    #[inline(always)]
    pub fn of_each(&self, numbers: &[f32], bin_of: &mut [u16]) {
        let done = cfg_select! {
            target_arch = "x86_64" => fearless_simd::Level::new()
                .as_avx512()
                .map_or(0, |simd| super::avx512::of_each(simd, self, numbers, bin_of)),
            _ => 0,
        };
        for (&number, bin_of) in numbers[done..].iter().zip(&mut bin_of[done..]) {
            *bin_of = self.of(step_of(number)) as u16;
        }
    }
}
