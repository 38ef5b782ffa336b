//! A column's rows in order of value.

use std::borrow::Cow;
use std::ops::Range;

use mmd_core::kernels::engine::Draw;

/// The rows in order of value, with the missing ones last, as runs of equal cells.
pub(crate) struct Sorted {
    pub rows: Vec<u32>,
    /// Each distinct value, and its rows' place in `rows`.
    pub runs: Vec<(f64, Range<usize>)>,
}

/// True if two numbers are one value saved in two ways: with 15 digits or 17, in single precision or double.
#[inline]
pub(crate) fn are_alike(a: f64, b: f64) -> bool {
    let single = a as f32;
    if a == b || single != b as f32 || !single.is_normal() {
        return a == b;
    }
    let is_single =
        |value: f64| value == f64::from(single) || single.to_string().parse() == Ok(value);
    // Whole numbers are saved exactly, however long they are. Rounding to 15 digits moves any other
    // number by at most 5 × 10⁻¹⁵ of itself.
    (a.fract() != 0.0 || b.fract() != 0.0)
        && ((a - b).abs() <= 5e-15 * a.abs() || is_single(a) || is_single(b))
}

/// Orders the bits of numbers as the numbers are ordered, and undoes itself.
fn flip(bits: i64) -> i64 {
    bits ^ (bits >> 63 & i64::MAX)
}

/// Whole numbers sort several times faster than floats. A missing value comes last.
fn key(value: f64) -> i64 {
    if value.is_nan() { i64::MAX } else { flip((value + 0.0).to_bits() as i64) }
}

/// Sorts the values, and returns those that are not missing.
pub(crate) fn sort_present(values: &mut [f64]) -> &[f64] {
    values.iter_mut().for_each(|value| *value = f64::from_bits(key(*value) as u64));
    values.sort_unstable_by_key(|key| key.to_bits() as i64);
    values.iter_mut().for_each(|key| *key = f64::from_bits(flip(key.to_bits() as i64) as u64));
    &values[..values.partition_point(|value| !value.is_nan())]
}

/// Picks about a thousand of the values, which show their shape: some of all, some of those that are not among
/// the commonest, and some from beyond those, with the lowest and the highest.
pub(crate) fn knots(values: &[f64], mut draw: Draw) -> Vec<f64> {
    // The sizes are choices: two draws of `BODY` and one of `TAILS` make a thousand knots. A value that
    // is drawn `HEAP` times, about 2% of the first draw, is among the commonest.
    const BODY: usize = 450;
    const TAILS: usize = 100;
    const HEAP: usize = 10;
    let mut sample = |from: &[f64], count: usize| {
        Vec::from_iter((0..count).filter_map(|_| from.get(draw.below(from.len())).copied()))
    };
    let bounds = |values: &[f64]| {
        values.iter().fold([f64::INFINITY, f64::NEG_INFINITY], |[low, high], &value| {
            [low.min(value), high.max(value)]
        })
    };
    let mut left = Cow::Borrowed(values);
    if values.iter().fold(false, |any, value| any | value.is_nan()) {
        left.to_mut().retain(|value| !value.is_nan());
    }
    let mut first = sample(&left, BODY);
    let heaps = Vec::from_iter(
        sort_present(&mut first)
            .chunk_by(|a, b| a == b)
            .filter(|run| run.len() >= HEAP)
            .map(|run| run[0]),
    );
    if !heaps.is_empty() {
        left.to_mut()
            .retain(|value| !heaps.iter().fold(false, |is_heap, heap| is_heap | (heap == value)));
    }
    let second = sample(&left, BODY);
    let [low, high] = bounds(&second);
    let beyond =
        Vec::from_iter(left.iter().copied().filter(|&value| (value < low) | (value > high)));
    let ends = Vec::from_iter(bounds(&beyond).into_iter().filter(|end| end.is_finite()));
    [first, second, sample(&beyond, TAILS), ends].concat()
}

/// A bound above `low`, and about halfway to `high`.
pub(crate) fn between(low: f64, high: f64) -> f64 {
    low.midpoint(high).max(low.next_up())
}

/// For each of the `values`, the number of ascending `bounds` that it reaches, or `missing` if it is.
pub(crate) fn places(values: &[f64], bounds: &[f64], missing: u32) -> Vec<u32> {
    // Searching for several values at once hides the time that each look-up takes.
    const TOGETHER: usize = 8;
    let mut bounds = bounds.to_vec();
    bounds.resize((bounds.len() + 1).next_power_of_two(), f64::INFINITY);
    let mut places = Vec::with_capacity(values.len() + TOGETHER);
    for chunk in values.chunks(TOGETHER) {
        let (mut found, mut step) = ([0; TOGETHER], bounds.len() / 2);
        let chunk: [f64; TOGETHER] = std::array::from_fn(|k| chunk.get(k).copied().unwrap_or(0.0));
        while step > 0 {
            for (found, value) in found.iter_mut().zip(chunk) {
                *found = std::hint::select_unpredictable(
                    bounds[(*found + step - 1) & (bounds.len() - 1)] <= value,
                    *found + step,
                    *found,
                );
            }
            step /= 2;
        }
        let place =
            |(found, value): (usize, f64)| if value.is_nan() { missing } else { found as u32 };
        places.extend(found.into_iter().zip(chunk).map(place));
    }
    places.truncate(values.len());
    places
}

impl Sorted {
    pub fn new(values: &[f64]) -> Self {
        let mut keyed: Vec<(i64, u32)> = values.iter().map(|&value| key(value)).zip(0..).collect();
        keyed.sort_unstable_by_key(|&(key, _)| key);
        let mut runs: Vec<(f64, Range<usize>)> = Vec::with_capacity(values.len());
        for (place, &(key, _)) in
            keyed.iter().enumerate().take_while(|(_, (key, _))| *key < i64::MAX)
        {
            let value = f64::from_bits(flip(key) as u64);
            match runs.last_mut() {
                Some((first, run)) if are_alike(*first, value) => run.end = place + 1,
                _ => runs.push((value, place..place + 1)),
            }
        }
        Self { rows: keyed.into_iter().map(|(_, row)| row).collect(), runs }
    }

    /// The number of cells that are not missing.
    pub fn present(&self) -> usize {
        self.runs.last().map_or(0, |(_, run)| run.end)
    }

    pub fn quantile(&self, share: f64) -> f64 {
        let place = (share * (self.present() - 1) as f64).round() as usize;
        self.runs[self.runs.partition_point(|(_, run)| run.end <= place)].0
    }

    /// Sorts in linear time, with each value counted as the nearest of the `knots`.
    pub fn rounded(values: &[f64], knots: &[f64]) -> Self {
        let knots = Vec::from_iter(Self::new(knots).runs.into_iter().map(|(value, _)| value));
        let bounds = Vec::from_iter(knots.array_windows().map(|&[low, high]| between(low, high)));
        let places = places(values, &bounds, knots.len() as u32);
        Self::counted(places.iter().copied(), knots)
    }

    /// Sorts positions among so many `levels`, in linear time.
    pub fn of_levels(values: &[f64], levels: usize) -> Self {
        let place = |value: &f64| if value.is_nan() { levels as u32 } else { *value as u32 };
        Self::counted(values.iter().map(place), (0..levels).map(|level| level as f64).collect())
    }

    /// A counting sort. `places` gives each row's position among the `knots`, or their number if it is missing.
    fn counted(places: impl ExactSizeIterator<Item = u32> + Clone, knots: Vec<f64>) -> Self {
        let mut ends = vec![0; knots.len() + 2];
        places.clone().for_each(|place| ends[place as usize + 1] += 1);
        (1..ends.len()).for_each(|k| ends[k] += ends[k - 1]);
        let runs = knots
            .into_iter()
            .zip(ends.array_windows().map(|&[start, end]| start..end))
            .filter(|(_, run)| !run.is_empty())
            .collect();
        let mut rows = vec![0; places.len()];
        for (row, place) in (0..).zip(places) {
            rows[ends[place as usize]] = row;
            ends[place as usize] += 1;
        }
        Self { rows, runs }
    }
}
