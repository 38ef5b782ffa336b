//! What the views need of one column, learned from the pooled rows without their labels.

use std::f32::consts::SQRT_2;
use std::ops::Range;

use mmd_core::kernels::engine::{Draw, vectorised};

use crate::sorted::{Sorted, knots};
use mmd_table::Cells;

/// The ranks at which an ordered column is cut into bins: sixteenths, and finer in the tails.
const EDGES: [f64; 21] = [
    0.002, 0.01, 0.03, 0.0625, 0.125, 0.1875, 0.25, 0.3125, 0.375, 0.4375, 0.5, 0.5625, 0.625,
    0.6875, 0.75, 0.8125, 0.875, 0.9375, 0.97, 0.99, 0.998,
];

/// More edges for a column of over so many cells, in which a few dozen wild ones would be lost in 0.2%.
const FAR_EDGES: [f64; 6] = [0.00002, 0.0001, 0.0005, 0.9995, 0.9999, 0.99998];
const FAR_EDGES_FROM: usize = 20_000;

/// The commonest levels get a bin each, and the rest share a few in alphabetical order.
const OWN_BINS: usize = 1000;
const SHARED_BINS: usize = 4;

/// No bin of rare levels is closed with fewer than this.
const ENOUGH_TO_DIVIDE: usize = 8;

/// The commonest levels get a coordinate each.
const OWN_COORDINATES: usize = 12;

/// Scaled values are held to this many typical deviations, so that no row outweighs the others.
const FARTHEST: f64 = 10.0;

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

impl Sorted {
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
    /// If the runs are of rounded values, the `exact` ones are scaled.
    fn scaled(&self, exact: Option<&[f64]>) -> Vec<f32> {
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
        let scale = |value: &f64| {
            if value.is_nan() {
                0.0
            } else {
                ((value - median) / unit).clamp(-FARTHEST, FARTHEST) as f32
            }
        };
        match exact {
            None => self.spread(self.runs.iter().map(|(value, _)| scale(value).into())),
            Some(values) => vectorised(
                #[inline(always)]
                || values.iter().map(scale).collect(),
            ),
        }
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
    const MOST: usize = 20_000;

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

/// The column's bins and coordinates, unless all its cells are alike. With a generator, it takes linear
/// time: each number is ranked as the nearest of some random ones.
pub(crate) fn encode(
    cells: &Cells,
    normal: &NormalScores,
    draw: Option<Draw>,
) -> Option<(Encoded, Vec<Coordinate>)> {
    let (values, exact) = (&cells.values, draw.is_some().then_some(&cells.values[..]));
    let sorted = match (draw, &cells.levels) {
        (None, _) => Sorted::new(values),
        (_, Some(levels)) => {
            Sorted::rounded(values, &Vec::from_iter((0..levels.len()).map(|code| code as f64)))
        }
        (Some(draw), None) => Sorted::rounded(values, &knots(values, draw)),
    };
    let missing = sorted.present()..sorted.rows.len();
    if sorted.runs.len() + usize::from(!missing.is_empty()) < 2 {
        return None;
    }
    // Two levels are the numbers 0 and 1.
    let is_ordered = cells.levels.is_none() || sorted.runs.len() <= 2;
    let (rows, mut bins, mut coordinates) = match is_ordered {
        true => by_rank(&sorted, exact, normal),
        false => by_level(&sorted),
    };
    if !missing.is_empty() {
        coordinates.push(sorted.indicator(missing.clone()));
        bins.push(Bin { place: missing, means: None });
    }
    Some((Encoded { rows, bins, is_ordered }, coordinates))
}

fn by_rank(
    sorted: &Sorted,
    exact: Option<&[f64]>,
    normal: &NormalScores,
) -> (Vec<u32>, Vec<Bin>, Vec<Coordinate>) {
    let half_step = 0.5 / sorted.present() as f64;
    let rank = |run: &Range<usize>| (run.start + run.end) as f64 * half_step;
    let scores: Vec<f64> = sorted.runs.iter().map(|(_, run)| normal.at(rank(run))).collect();
    let (mut bins, mut first) = (Vec::new(), 0);
    while let Some((_, run)) = sorted.runs.get(first) {
        let edges = EDGES
            .into_iter()
            .chain(FAR_EDGES.into_iter().filter(|_| sorted.present() > FAR_EDGES_FROM));
        let edge = edges.filter(|&edge| edge > rank(run)).fold(1.0, f64::min);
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
        Coordinate { scaled: sorted.scaled(exact), scores: Some(scores) }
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
