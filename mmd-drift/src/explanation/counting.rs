//! Counts the values or the levels of a column in each table, with any weights.

use super::sampling::Sampling;
use crate::sorted::{are_alike, sort_present};

/// A column with over twice so many values in one table is summed up in about so many.
pub(super) const MOST: usize = 10_000;

/// A value is a heap if so many rows of one table have it.
const HEAP: usize = 4;

/// A value, and its count in each table.
pub(super) type Entry = (f64, [f64; 2]);

/// The fields are those of a [`Tally`](super::tally::Tally).
#[derive(Default)]
pub(super) struct Counts {
    pub entries: Vec<Entry>,
    pub missing: [f64; 2],
    pub infinite: [Entry; 2],
    pub medians: [f64; 2],
    pub heaps: Option<Vec<Entry>>,
    pub holders: Vec<[usize; 2]>,
}

/// One table's numbers in ascending order, with the missing ones last.
struct Ordered {
    values: Vec<f64>,
    /// The weight of the rows before each place, if they have weights.
    before: Option<Vec<f64>>,
    /// The places of the finite values, and the end of those that are not missing.
    finite: std::ops::Range<usize>,
    present: usize,
}

impl Ordered {
    fn new(mut values: Vec<f64>, weights: Option<&[f64]>) -> Self {
        let before = weights.map(|weights| {
            let weighed = values.iter().zip(weights).filter(|(_, weight)| **weight > 0.0);
            let mut pairs = Vec::from_iter(weighed.map(|(&value, &weight)| {
                (if value.is_nan() { f64::NAN } else { value + 0.0 }, weight)
            }));
            pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
            values = pairs.iter().map(|pair| pair.0).collect();
            let sums = pairs.iter().scan(0.0, |sum, pair| {
                *sum += pair.1;
                Some(*sum)
            });
            Vec::from_iter([0.0].into_iter().chain(sums))
        });
        let present = sort_present(&mut values);
        let finite = present.partition_point(|&value| value == f64::NEG_INFINITY)
            ..present.partition_point(|&value| value < f64::INFINITY);
        Self { present: present.len(), values, before, finite }
    }

    fn mass(&self, places: std::ops::Range<usize>) -> f64 {
        self.before
            .as_ref()
            .map_or(places.len() as f64, |before| before[places.end] - before[places.start])
    }

    fn finite(&self) -> &[f64] {
        &self.values[self.finite.clone()]
    }

    fn has_many(&self) -> bool {
        self.finite().chunk_by(|a, b| a == b).nth(2 * MOST).is_some()
    }

    fn median(&self) -> f64 {
        let (values, Some(before)) = (self.finite(), &self.before) else {
            let values = self.finite();
            return values
                .get(values.len() / 2)
                .map_or(f64::NAN, |high| high.midpoint(values[(values.len() - 1) / 2]));
        };
        let middle = before[self.finite.start].midpoint(before[self.finite.end]);
        let place =
            before[self.finite.start + 1..=self.finite.end].partition_point(|&sum| sum < middle);
        values.get(place).copied().unwrap_or(f64::NAN)
    }

    /// The count of one finite value, however it was saved.
    fn count(&self, value: f64) -> f64 {
        let [start, end] = [false, true].map(|is_end| {
            self.finite.start
                + self.finite().partition_point(|&other| {
                    if are_alike(other, value) { is_end } else { other < value }
                })
        });
        self.mass(start..end.max(start))
    }

    /// Each distinct finite value with its count. If they are `merged`, a few neighbours count as their middle one,
    /// except in the tails.
    fn runs(&self, merged: bool) -> Vec<(f64, f64)> {
        let values = self.finite();
        let (step, tail) = (if merged { values.len() / MOST } else { 1 }, MOST / 10);
        let (mut runs, mut start) = (Vec::new(), 0);
        while start < values.len() {
            let width = if start >= tail && start + step + tail < values.len() { step } else { 1 };
            let middle = values[start + width / 2];
            let count = width
                + values[start + width..].iter().take_while(|&&value| value == middle).count();
            runs.push((
                middle,
                self.mass(self.finite.start + start..self.finite.start + start + count),
            ));
            start += count;
        }
        runs
    }
}

impl Counts {
    /// `fill` appends the cells of one table, which are positions among so many `levels` if there are any.
    pub fn new(
        fill: impl Fn(usize, &mut Vec<f64>),
        levels: Option<usize>,
        weights: Option<[&[f64]; 2]>,
    ) -> Self {
        let cells = |side: usize| {
            let mut values = Vec::new();
            fill(side, &mut values);
            (values, weights.map(|weights| weights[side]))
        };
        let Some(levels) = levels else {
            return Self::of_numbers(
                [0, 1].map(cells).map(|(values, weights)| Ordered::new(values, weights)),
            );
        };
        let entries = (0..levels).map(|code| (code as f64, [0.0; 2])).collect();
        let mut all = Self { entries, holders: vec![[0; 2]; levels], ..Self::default() };
        for (side, (codes, weights)) in [0, 1].map(|side| (side, cells(side))) {
            for (row, code) in codes.into_iter().enumerate() {
                let weight = weights.map_or(1.0, |weights| weights[row]);
                if code.is_nan() {
                    all.missing[side] += weight;
                } else {
                    all.entries[code as usize].1[side] += weight;
                    all.holders[code as usize][side] += 1;
                }
            }
        }
        all
    }

    /// Of the `values` of pooled rows that have this `sampling`.
    pub fn of_pooled(values: &[f64], levels: Option<usize>, sampling: &Sampling) -> Self {
        let (m, weights) = (sampling.sizes[0], sampling.weights.as_ref());
        let fill =
            |side: usize, out: &mut Vec<f64>| out.extend(<[_; 2]>::from(values.split_at(m))[side]);
        Self::new(fill, levels, weights.map(|weights| weights.split_at(m).into()))
    }

    fn of_numbers(both: [Ordered; 2]) -> Self {
        let of_both = |count: &dyn Fn(&Ordered) -> f64| both.each_ref().map(count);
        let are_merged = both.each_ref().map(Ordered::has_many);
        let heaps = are_merged.contains(&true).then(|| {
            let runs = both.iter().flat_map(|one| one.finite().chunk_by(|a, b| a == b));
            let values = runs.filter(|run| run.len() >= HEAP).map(|run| run[0]);
            values.map(|value| (value, of_both(&|one| one.count(value)))).collect()
        });
        let runs = [0, 1].map(|side| both[side].runs(are_merged[side]));
        let mut sides = runs.each_ref().map(Vec::as_slice);
        let mut entries: Vec<Entry> = Vec::with_capacity(runs[0].len() + runs[1].len());
        loop {
            let side = match sides.map(<[_]>::first) {
                [None, None] => break,
                [Some(a), Some(b)] => usize::from(b.0 < a.0),
                [first, _] => usize::from(first.is_none()),
            };
            let (value, count) = sides[side][0];
            sides[side] = &sides[side][1..];
            match entries.last_mut() {
                Some((first, counts)) if are_alike(*first, value) => counts[side] += count,
                _ => entries.push((value, if side == 0 { [count, 0.0] } else { [0.0, count] })),
            }
        }
        Self {
            entries,
            missing: of_both(&|one| one.mass(one.present..one.values.len())),
            infinite: [
                (f64::NEG_INFINITY, of_both(&|one| one.mass(0..one.finite.start))),
                (f64::INFINITY, of_both(&|one| one.mass(one.finite.end..one.present))),
            ],
            medians: of_both(&Ordered::median),
            heaps,
            holders: Vec::new(),
        }
    }
}
