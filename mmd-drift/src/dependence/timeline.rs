//! The order of the rows in time, and how the two samples lie beside each other in it.

use mmd_table::Column;
use rayon::prelude::*;

use super::probes::{Probe, centre, scramble, threshold};

/// The chance that a random split of one series is taken for two series.
const CHANCE: f64 = 0.003;

/// So many rows in the middle of the timeline show whether it was split at random.
const LOOKED_AT: usize = 20_000;

/// Samples that take turns have at least this many runs, and runs have at least this many rows.
const FEWEST_RUNS: usize = 8;
const SHORTEST_RUN: usize = 4;

pub struct Timeline {
    /// Each sample's rows in time order, with ties in the order of the file, unless that is the file's order.
    pub orders: [Option<Vec<u32>>; 2],
    /// Each sample's times. A missing one is that of the row before it.
    times: [Vec<f64>; 2],
}

/// How the samples lie beside each other in time.
pub enum Layout {
    /// One after the other, or side by side as two series.
    Apart,
    /// They take turns, as when whole weeks were dealt to them. These are their runs of pooled rows in time
    /// order, and the length of one piece that was dealt.
    InTurns(Vec<Vec<u32>>, usize),
    /// They take turns, and each piece is the rows of one time, such as one date. These are the pieces.
    Dealt(Vec<Vec<u32>>),
    /// The rows of one series were dealt to them one by one, so that single rows are exchangeable.
    Split,
}

impl Timeline {
    pub fn new(both: &[Column; 2]) -> Self {
        let times = both.each_ref().map(|cells| {
            let (mut times, mut last) = (Vec::new(), f64::MIN);
            cells.copy_to(&mut times);
            for time in &mut times {
                last = if time.is_nan() { last } else { *time };
                *time = last;
            }
            times
        });
        let orders = times.each_ref().map(|times| {
            (!times.is_sorted()).then(|| {
                let mut order = Vec::from_iter(0..times.len() as u32);
                order.par_sort_by(|&a, &b| times[a as usize].total_cmp(&times[b as usize]));
                order
            })
        });
        Self { orders, times }
    }

    /// Whether the file's own order is much like the order in time, or its reverse.
    pub fn follows_the_files(&self) -> bool {
        self.times.iter().all(|times| {
            let [rises, falls] = [1.0, -1.0]
                .map(|sign| times.array_windows().filter(|[a, b]| sign * (b - a) > 0.0).count());
            4 * rises.min(falls) <= rises.max(falls)
        })
    }

    /// The sample's rows in time order, as pooled rows.
    pub fn rows(&self, side: usize) -> Vec<u32> {
        let first = (side * self.times[0].len()) as u32;
        let own = self.orders[side]
            .clone()
            .unwrap_or_else(|| (0..self.times[side].len() as u32).collect());
        own.into_iter().map(|row| first + row).collect()
    }

    pub fn layout(&self, columns: &[&[Column; 2]]) -> Layout {
        let [m, n] = self.times.each_ref().map(Vec::len);
        let bounds = |times: &Vec<f64>| {
            times.iter().fold([f64::MAX, f64::MIN], |[low, high], &t| [low.min(t), high.max(t)])
        };
        let [x, y] = self.times.each_ref().map(bounds);
        if x[1] <= y[0] || y[1] <= x[0] {
            return Layout::Apart;
        }
        let is_current = |row: &u32| *row as usize >= m;
        let time = |row: u32| {
            self.times[usize::from(is_current(&row))]
                [row as usize - m * usize::from(is_current(&row))]
        };
        let mut pooled = Vec::from_iter(0..(m + n) as u32);
        pooled.par_sort_unstable_by(|&a, &b| {
            time(a).total_cmp(&time(b)).then(scramble(a).cmp(&scramble(b)))
        });
        let runs = || pooled.chunk_by(|a, b| is_current(a) == is_current(b));

        // Chance would give 2mn/N runs.
        if runs().count() as f64 > 1.5 * m as f64 * n as f64 / (m + n) as f64 {
            let start = (m + n).saturating_sub(LOOKED_AT) / 2;
            let middle = &pooled[start..(start + LOOKED_AT).min(m + n)];
            return if are_two_series(columns, middle, m) { Layout::Apart } else { Layout::Split };
        }
        let mut lengths =
            Vec::from_iter(runs().filter(|run| is_current(&run[0]) == (n < m)).map(<[_]>::len));
        lengths.sort_unstable();
        let mut sums = lengths.iter().scan(0, |sum, length| Some((*sum += length, *sum).1));
        let shortest = lengths[sums.position(|sum| 20 * sum >= m.min(n)).unwrap_or(0)];
        if 2 * lengths.len() < FEWEST_RUNS || shortest < SHORTEST_RUN {
            return Layout::Apart;
        }
        // The runs of about the shortest usual length are the pieces that were dealt.
        lengths.retain(|&length| (shortest..=shortest * 3 / 2).contains(&length));
        let (piece, mut runs) =
            (lengths[lengths.len() / 2], Vec::from_iter(runs().map(<[_]>::to_vec)));
        runs.iter_mut()
            .for_each(|run| run.sort_by(|&a, &b| time(a).total_cmp(&time(b)).then(a.cmp(&b))));
        let moments = || runs.iter().flat_map(|run| run.chunk_by(|&a, &b| time(a) == time(b)));
        if 3 * (m + n) >= piece * moments().count() {
            return Layout::Dealt(moments().map(<[_]>::to_vec).collect());
        }
        Layout::InTurns(runs, piece)
    }
}

/// Whether neighbours in time are more alike when they are of one sample. `rows` are pooled rows in time order.
fn are_two_series(columns: &[&[Column; 2]], rows: &[u32], m: usize) -> bool {
    let side = |row: u32| usize::from(row as usize >= m);
    let are_same =
        Vec::from_iter(rows.array_windows().map(|&[a, b]| f64::from(side(a) == side(b))));
    let share = are_same.iter().sum::<f64>() / are_same.len() as f64;
    let scores = |both: &&[Column; 2]| {
        let probe = Probe::new(&both[0]);
        let own = [0, 1].map(|k| {
            probe.read(
                &both[k],
                rows.iter().filter(|&&row| side(row) == k).map(|&row| row as usize - k * m),
            )
        });
        [0, 1].map(|which| {
            let mut own = own.each_ref().map(|both| both[which].clone());
            own.iter_mut().for_each(|values| centre(values));
            let mut own = own.map(Vec::into_iter);
            let values = Vec::from_iter(rows.iter().filter_map(|&row| own[side(row)].next()));
            let gaps =
                Vec::from_iter(values.array_windows().map(|[a, b]| f64::from(a - b).powi(2)));
            let mean = gaps.iter().sum::<f64>() / gaps.len() as f64;
            let terms =
                gaps.iter().zip(&are_same).map(|(gap, is_same)| (mean - gap) * (is_same - share));
            let (sum, squares) =
                terms.fold((0.0, 0.0), |(sum, squares), term| (sum + term, squares + term * term));
            sum / f64::sqrt(squares + 1e-30)
        })
    };
    let clear = threshold(CHANCE, 2 * columns.len());
    columns.par_iter().flat_map_iter(scores).any(|z| z > clear)
}
