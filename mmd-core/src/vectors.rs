//! The width of the processor's vectors.

use fearless_simd::{Simd, dispatch, prelude::*};
use mmd_kernels::engine::Instructions;

/// The 64-bit words in one vector.
pub(crate) fn vector_words(instructions: Instructions) -> usize {
    fn words<S: Simd>(_: S) -> usize {
        S::u64s::LEN
    }
    dispatch!(instructions.level(), simd => words(simd))
}
