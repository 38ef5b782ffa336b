//! Kernel CUSUM (Wei and Xie, 2022): the largest standardised MMD² over the windows of up to 50 rows.

use std::collections::VecDeque;

const LONGEST: usize = 50;

/// The reference's rows that the bandwidth is learned from.
const PILOT: usize = 200;

fn squared_distance(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum()
}

pub struct Cusum<'r> {
    reference: Vec<&'r [f64]>,
    /// The median squared distance.
    scale: f64,
    /// The mean kernel value between two rows of the reference.
    mean: f64,
    /// The latest rows first. Each has its mean kernel value with the reference, and the sum of the centred kernel over the
    /// pairs of rows from it on.
    rows: VecDeque<(Vec<f64>, f64, f64)>,
}

impl<'r> Cusum<'r> {
    pub fn new(reference: &'r mmd_testkit::Table) -> Self {
        let reference = Vec::from_iter(reference.rows());
        let pairs = |count: usize| {
            let rows = &reference[..count.min(reference.len())];
            Vec::from_iter(
                (0..rows.len())
                    .flat_map(|i| (0..i).map(move |j| squared_distance(rows[i], rows[j]))),
            )
        };
        let (mut pilot, all) = (pairs(PILOT), pairs(usize::MAX));
        pilot.sort_unstable_by(f64::total_cmp);
        let scale = pilot[pilot.len() / 2];
        let mean = all.iter().map(|square| (-square / scale).exp()).sum::<f64>() / all.len() as f64;
        Self { reference, scale, mean, rows: VecDeque::new() }
    }

    /// Takes a row, and returns the statistic of each window of 2, 3, … rows, up to a common factor.
    pub fn add(&mut self, row: &[f64]) -> Vec<f64> {
        let kernel = |other: &[f64]| (-squared_distance(row, other) / self.scale).exp();
        let own = self.reference.iter().map(|other| kernel(other)).sum::<f64>()
            / self.reference.len() as f64;
        self.rows.truncate(LONGEST - 1);
        let (mut added, mut statistics) = (0.0, Vec::new());
        for (size, (other, theirs, sum)) in (2..).map(f64::from).zip(&mut self.rows) {
            added += kernel(other) - own - *theirs + self.mean;
            *sum += added;
            statistics.push(*sum / (size * (size - 1.0)).sqrt());
        }
        self.rows.push_front((row.into(), own, 0.0));
        statistics
    }

    pub fn restart(&mut self) {
        self.rows.clear();
    }
}

/// The threshold at which the `statistics` of unchanged rows give this `run_length`, if the windows start afresh after an alarm.
pub fn threshold(statistics: &[Vec<f64>], run_length: f64) -> f64 {
    let alarms = |threshold: f64| {
        let mut since = 0;
        let is_alarm = |windows: &&Vec<f64>| {
            let is_alarm = windows.iter().take(since).any(|&statistic| statistic > threshold);
            since = if is_alarm { 0 } else { since + 1 };
            is_alarm
        };
        statistics.iter().filter(is_alarm).count() as f64
    };
    let halve = |[low, high]: [f64; 2], _| match low.midpoint(high) {
        middle if alarms(middle) * run_length > statistics.len() as f64 => [middle, high],
        middle => [low, middle],
    };
    (0..24).fold([0.0, 4.0], halve)[1]
}
