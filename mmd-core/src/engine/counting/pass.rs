//! One pass over all pairs, with each thread taking patches until none are left.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use fearless_simd::{Simd, dispatch, prelude::*};
use rayon::prelude::*;

use super::adders::{self, LONGEST_SIDE, MOST_ROUNDS, Window};
use super::bins::Bins;
use super::counters::Counters;
use super::degrees::Degrees;
use super::sort::Sorted;
use crate::Result;
use crate::engine::run::Run;
use crate::engine::source::Filler;
use crate::labelings::LabelingBits;
use crate::triangle::{Patch, Triangle};
use crate::vectors::vector_words;

pub(super) fn triangle(run: &Run) -> Triangle {
    Triangle::new(run.design, run.tile.clamp(16, LONGEST_SIDE))
}

/// Counts the pairs of these patches, of which there is at least one, for these labelings, and adds them to `degrees` if that is given.
pub(super) fn count(
    run: &Run,
    fill: &Filler<f32>,
    bins: &Bins,
    (patches, labelings): (Range<usize>, Range<usize>),
    degrees: Option<&Degrees>,
) -> Result<Counters> {
    let words = vector_words(run.instructions);
    let patches = Mutex::new(triangle(run).patches().take(patches.end).skip(patches.start));
    let next = || patches.lock().unwrap_or_else(PoisonError::into_inner).next();
    let work = |first: Patch| {
        let mut counters = Counters::new(bins.len(), labelings.clone(), words, run.design.count);
        let mut sorted = Sorted::new();
        let mut window = Box::new(Window([0; _]));
        for patch in std::iter::once(first).chain(std::iter::from_fn(next)) {
            sorted.assign(&patch, fill, bins, &mut counters.totals);
            degrees.inspect(|degrees| degrees.add(&patch, &sorted.bin_of));
            sorted.scatter(&patch, 8 * words);
            counters.make_room();
            dispatch!(run.instructions.level(), simd => {
                count_patch(simd, run.labels, &patch, &sorted, &mut window, &mut counters);
            });
            run.tracker.advance(patch.pairs())?;
        }
        Ok(counters)
    };
    let threads = (0..rayon::current_num_threads()).into_par_iter().with_max_len(1);
    let merged = threads.filter_map(|_| next().map(work)).try_reduce_with(|a, b| Ok(a.merge(b)));
    merged.expect("there is at least one patch")
}

/// Labelings are outside and bins inside, so that the window stays in the nearest cache.
#[inline(always)]
fn count_patch<S: Simd>(
    simd: S,
    labels: &LabelingBits,
    patch: &Patch,
    sorted: &Sorted,
    window: &mut Window,
    counters: &mut Counters,
) {
    let words = S::u64s::LEN;
    let columns = if patch.rows == patch.columns { 0..0 } else { patch.columns.clone() };
    for first in counters.vectors() {
        let rows = patch.rows.clone().chain(columns.clone());
        for (i, place) in rows.zip(window.0.chunks_exact_mut(8 * words)) {
            let vector = S::u64s::from_slice(simd, &labels.words(i, first)[..words]);
            vector.bitcast::<S::u8s>().store_slice(place);
        }
        let offset = counters.offset(first);
        for (bin, rounds) in sorted.runs() {
            for rounds in rounds.chunks(MOST_ROUNDS) {
                counters.add(simd, offset, bin, &adders::count(simd, window, rounds));
            }
        }
    }
}
