//! Zeroed memory for packed rows.

use std::ops::{Deref, DerefMut};

use bytemuck::Pod;
use memmap2::MmapMut;

/// A cache line, and the widest vector.
const ALIGNMENT: usize = 64;

const HUGE_PAGE: usize = 2 << 20;

/// Aligned values. Many get huge pages, since faulting in small ones takes longer than filling them.
#[derive(Debug)]
pub(super) enum Zeros<T> {
    Heap { values: Vec<T>, first: usize },
    Mapped { map: MmapMut, bytes: usize },
}

impl<T: Pod> Zeros<T> {
    pub fn new(count: usize) -> Self {
        let bytes = count * size_of::<T>();
        if cfg!(target_os = "linux")
            && bytes >= HUGE_PAGE
            && let Ok(map) = MmapMut::map_anon(bytes.next_multiple_of(HUGE_PAGE))
        {
            // A system without them gives small pages.
            #[cfg(target_os = "linux")]
            map.advise(memmap2::Advice::HugePage).ok();
            return Self::Mapped { map, bytes };
        }
        let spare = ALIGNMENT / size_of::<T>();
        let mut values = vec![T::zeroed(); count + spare];
        let first = values.as_ptr().align_offset(ALIGNMENT).min(spare);
        values.truncate(first + count);
        Self::Heap { values, first }
    }
}

impl<T: Pod> Deref for Zeros<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        match self {
            Self::Heap { values, first } => &values[*first..],
            Self::Mapped { map, bytes } => bytemuck::cast_slice(&map[..*bytes]),
        }
    }
}

impl<T: Pod> DerefMut for Zeros<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        match self {
            Self::Heap { values, first } => &mut values[*first..],
            Self::Mapped { map, bytes } => bytemuck::cast_slice_mut(&mut map[..*bytes]),
        }
    }
}

#[test]
fn small_and_large_ones_are_aligned_zeros() {
    for count in [0, 1, 1000, HUGE_PAGE / 4 + 3] {
        let mut values = Zeros::<f32>::new(count);
        assert!(values.len() == count && values.iter().all(|&value| value == 0.0));
        assert_eq!(values.as_mut_ptr().addr() % ALIGNMENT, 0);
    }
}
