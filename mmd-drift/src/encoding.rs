//! What the views need of one column, learned from the pooled rows without their labels.

use std::f32::consts::SQRT_2;
use std::ops::Range;

use crate::comparison::Cells;

/// The ranks at which an ordered column is cut into bins: sixteenths, and finer in the tails.
const EDGES: [f64; 21] = [
    0.002, 0.01, 0.03, 0.0625, 0.125, 0.1875, 0.25, 0.3125, 0.375, 0.4375, 0.5, 0.5625, 0.625,
    0.6875, 0.75, 0.8125, 0.875, 0.9375, 0.97, 0.99, 0.998,
];

/// The commonest levels get a bin each, and the rest share a few in alphabetical order.
const OWN_BINS: usize = 1000;
const SHARED_BINS: usize = 4;

/// No bin of rare levels is closed with fewer than this.
const ENOUGH_TO_DIVIDE: usize = 8;

/// The commonest levels get a coordinate each.
const OWN_COORDINATES: usize = 12;

/// Scaled values are held to this many typical deviations, so that no row outweighs the others.
const FARTHEST: f64 = 10.0;

/// The rows in order of value, with the missing ones last, as runs of equal cells.
pub(crate) struct Sorted {
    pub rows: Vec<u32>,
    /// Each distinct value, and its rows' place in `rows`.
    pub runs: Vec<(f64, Range<usize>)>,
}

/// A column that is not constant.
pub(crate) struct Encoded {
    /// Bin by bin.
    pub rows: Vec<u32>,
    /// Missing cells, if there are any, have the last.
    pub bins: Vec<Bin>,
    pub is_ordered: bool,
}

pub(crate) struct Bin {
    pub place: Range<usize>,
    /// In a bin of ordered values, their mean rank from 0 to 1, mean normal score and mean squared score.
    pub means: Option<[f64; 3]>,
}

/// One coordinate of a space, for each row.
pub(crate) struct Coordinate {
    /// In units of the column's typical deviation.
    pub scaled: Vec<f32>,
    /// Of an ordered column, the normal scores with variance 1. Otherwise it marks a level, or missing cells.
    pub scores: Option<Vec<f32>>,
}

/// Whether two numbers are one value saved in two ways: with 15 digits or 17, in single precision or double.
fn are_alike(a: f64, b: f64) -> bool {
    let single = a as f32;
    if a == b || single != b as f32 || !single.is_normal() {
        return a == b;
    }
    let is_single =
        |value: f64| value == f64::from(single) || single.to_string().parse() == Ok(value);
    // Whole numbers are saved exactly, however long they are.
    (a.fract() != 0.0 || b.fract() != 0.0)
        && ((a - b).abs() <= 5e-15 * a.abs() || is_single(a) || is_single(b))
}

impl Sorted {
    pub fn new(values: &[f64]) -> Self {
        let key = |value: f64| {
            let bits = (value + 0.0).to_bits() as i64;
            if value.is_nan() { i64::MAX } else { bits ^ (bits >> 63 & i64::MAX) }
        };
        let mut keyed: Vec<(i64, u32)> = values.iter().map(|&value| key(value)).zip(0..).collect();
        keyed.sort_unstable_by_key(|&(key, _)| key);
        let mut runs: Vec<(f64, Range<usize>)> = Vec::with_capacity(values.len());
        for (place, &(key, _)) in
            keyed.iter().enumerate().take_while(|(_, (key, _))| *key < i64::MAX)
        {
            let value = f64::from_bits((key ^ (key >> 63 & i64::MAX)) as u64);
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

    /// For each row, the entry of `of_runs` for its value, or 0 if it is missing.
    fn spread(&self, of_runs: impl Iterator<Item = f64>) -> Vec<f32> {
        let mut of_rows = vec![0.0; self.rows.len()];
        for ((_, run), value) in self.runs.iter().zip(of_runs) {
            self.rows[run.clone()].iter().for_each(|&row| of_rows[row as usize] = value as f32);
        }
        of_rows
    }

    /// The mean and standard deviation over the rows, of an entry for each run.
    fn moments(&self, of_runs: impl Iterator<Item = f64> + Clone) -> (f64, f64) {
        let mean = |of: &dyn Fn(f64) -> f64| {
            let terms = self
                .runs
                .iter()
                .zip(of_runs.clone())
                .map(|((_, run), value)| run.len() as f64 * of(value));
            terms.sum::<f64>() / self.present() as f64
        };
        let centre = mean(&|value| value);
        (centre, mean(&|value| (value - centre) * (value - centre)).sqrt())
    }

    /// The typical deviation is that of the values held between their 5% and 95% quantiles. Where most
    /// are equal, it is at least half the median distance of the others from them.
    fn scaled(&self) -> Vec<f32> {
        let [low, median, high] = [0.05, 0.5, 0.95].map(|share| self.quantile(share));
        let mut unit = 0.0;
        if high > low {
            let held =
                self.runs.iter().map(|(value, _)| (value.clamp(low, high) - median) / (high - low));
            unit = self.moments(held).1 * (high - low);
        }
        let middle = self.runs.partition_point(|(value, _)| *value < median);
        if 2 * self.runs[middle].1.len() > self.present() {
            let others = self.runs.iter().filter(|(value, _)| *value != median);
            let mut gaps = Vec::from_iter(
                others.flat_map(|(value, run)| run.clone().map(move |_| (value - median).abs())),
            );
            let half = (gaps.len() - 1) / 2;
            unit = unit.max(*gaps.select_nth_unstable_by(half, f64::total_cmp).1 / 2.0);
        }
        let unit = unit.max(f64::MIN_POSITIVE);
        self.spread(
            self.runs.iter().map(|(value, _)| ((value - median) / unit).clamp(-FARTHEST, FARTHEST)),
        )
    }

    /// Marks these places, less the mean, so that two rows of different levels are as far apart as two
    /// typical numbers and a little more.
    fn indicator(&self, place: Range<usize>) -> Coordinate {
        let mean = place.len() as f32 / self.rows.len() as f32;
        let mut scaled = vec![-SQRT_2 * mean; self.rows.len()];
        self.rows[place].iter().for_each(|&row| scaled[row as usize] = SQRT_2 * (1.0 - mean));
        Coordinate { scaled, scores: None }
    }
}

/// Normal scores by rank, which all columns share.
pub(crate) struct NormalScores(Vec<f32>);

impl NormalScores {
    /// Beyond this many, ranks are rounded.
    const MOST: usize = 1 << 16;

    pub fn new(rows: usize) -> Self {
        // Tukey's approximation to the normal quantile, at every half rank.
        let steps = 2 * rows.min(Self::MOST);
        let powers =
            Vec::from_iter((0..=steps).map(|k| ((k as f32).max(0.5) / steps as f32).powf(0.14)));
        Self(powers.iter().zip(powers.iter().rev()).map(|(up, down)| 4.91 * (up - down)).collect())
    }

    fn at(&self, rank: f64) -> f64 {
        self.0[(rank * (self.0.len() - 1) as f64 + 0.5) as usize].into()
    }
}

/// The column's bins and coordinates, unless all its cells are alike.
pub(crate) fn encode(cells: &Cells, normal: &NormalScores) -> Option<(Encoded, Vec<Coordinate>)> {
    let sorted = Sorted::new(&cells.values);
    let missing = sorted.present()..sorted.rows.len();
    if sorted.runs.len() + usize::from(!missing.is_empty()) < 2 {
        return None;
    }
    // Two levels are the numbers 0 and 1.
    let is_ordered = cells.levels.is_none() || sorted.runs.len() <= 2;
    let (rows, mut bins, mut coordinates) = match is_ordered {
        true => by_rank(&sorted, normal),
        false => by_level(&sorted),
    };
    if !missing.is_empty() {
        coordinates.push(sorted.indicator(missing.clone()));
        bins.push(Bin { place: missing, means: None });
    }
    Some((Encoded { rows, bins, is_ordered }, coordinates))
}

fn by_rank(sorted: &Sorted, normal: &NormalScores) -> (Vec<u32>, Vec<Bin>, Vec<Coordinate>) {
    let half_step = 0.5 / sorted.present() as f64;
    let rank = |run: &Range<usize>| (run.start + run.end) as f64 * half_step;
    let scores: Vec<f64> = sorted.runs.iter().map(|(_, run)| normal.at(rank(run))).collect();
    let (mut bins, mut first) = (Vec::new(), 0);
    while let Some((_, run)) = sorted.runs.get(first) {
        let edge = EDGES.into_iter().find(|&edge| edge > rank(run)).unwrap_or(1.0);
        let together = match sorted.runs.len() > EDGES.len() {
            true => sorted.runs[first..].partition_point(|(_, run)| rank(run) < edge),
            false => 1,
        };
        let (runs, place) =
            (first..first + together, run.start..sorted.runs[first + together - 1].1.end);
        let mean = |power: i32| {
            let terms = runs.clone().map(|k| sorted.runs[k].1.len() as f64 * scores[k].powi(power));
            terms.sum::<f64>() / place.len() as f64
        };
        bins.push(Bin { means: Some([rank(&place), mean(1), mean(2)]), place });
        first += together;
    }
    let coordinate = (sorted.runs.len() > 1).then(|| {
        let (mean, deviation) = sorted.moments(scores.iter().copied());
        let scores = sorted.spread(scores.iter().map(|score| (score - mean) / deviation));
        Coordinate { scaled: sorted.scaled(), scores: Some(scores) }
    });
    (sorted.rows.clone(), bins, coordinate.into_iter().collect())
}

fn by_level(sorted: &Sorted) -> (Vec<u32>, Vec<Bin>, Vec<Coordinate>) {
    let mut levels: Vec<Range<usize>> = sorted.runs.iter().map(|(_, run)| run.clone()).collect();
    levels.sort_by_key(|run| std::cmp::Reverse(run.len()));
    // A level that occurs once is in one sample or the other under every labeling, which tells nothing.
    let repeated = levels.partition_point(|run| run.len() > 1);
    let mut rare = levels.split_off(repeated.min(OWN_BINS));
    rare.sort_by_key(|run| run.start);
    let shared = rare.chunks(rare.len().div_ceil(SHARED_BINS).max(ENOUGH_TO_DIVIDE));

    let (mut rows, mut bins) = (Vec::with_capacity(sorted.rows.len()), Vec::new());
    for runs in levels.chunks(1).chain(shared) {
        let start = rows.len();
        runs.iter().for_each(|run| rows.extend(&sorted.rows[run.clone()]));
        bins.push(Bin { place: start..rows.len(), means: None });
    }
    rows.extend(&sorted.rows[sorted.present()..]);
    let coordinates = levels.into_iter().take(OWN_COORDINATES).map(|run| sorted.indicator(run));
    (rows, bins, coordinates.collect())
}
