//! Seeded samples whose rows depend on each other: series in time, and entities with several rows.

use std::f64::consts::TAU;

use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::{Distribution, StandardNormal};

use crate::data::Table;

fn normal(rng: &mut ChaCha8Rng) -> f64 {
    StandardNormal.sample(rng)
}

/// A stationary series. Its columns are independent of each other, and have a variance of about 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Series {
    /// Each value is this multiple of the one before, plus normal noise.
    Autoregressive(f64),
    /// Each value is the scaled sum of this many consecutive normal ones.
    MovingAverage(usize),
    /// GARCH(1, 1) with the weights 0.15 and 0.8: values are uncorrelated, and their sizes are not.
    Volatile,
    /// A cycle of 24 rows from a random phase, plus an autoregression at 0.5 of the same variance.
    DailyCycle,
    /// Whole numbers from 0 to 3, each of which is drawn anew only with 1 minus this probability.
    Sticky(f64),
    /// The first column is an autoregression at this multiple, and the others are independent.
    OneSlow(f64),
}

impl Series {
    /// Draws so many consecutive rows.
    pub fn sample(self, rows: usize, columns: usize, seed: u64) -> Table {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let each = Vec::from_iter((0..columns).map(|column| self.column(column, rows, &mut rng)));
        Table {
            values: (0..rows).flat_map(|row| each.iter().map(move |values| values[row])).collect(),
            columns,
        }
    }

    /// X and then Y, as consecutive parts of one series.
    pub fn draw(self, (m, n): (usize, usize), columns: usize, seed: u64) -> (Table, Table) {
        let pooled = self.sample(m + n, columns, seed);
        (pooled.select(|row| row < m), pooled.select(|row| row >= m))
    }

    fn column(self, place: usize, rows: usize, rng: &mut ChaCha8Rng) -> Vec<f64> {
        /// The rows after which a series has forgotten how it started.
        const START: usize = 200;
        let mut last = normal(rng);
        match self {
            Self::Autoregressive(multiple) => {
                let next = |_| {
                    last = multiple * last + (1.0 - multiple * multiple).sqrt() * normal(rng);
                    last
                };
                (0..rows).map(next).collect()
            }
            Self::MovingAverage(length) => {
                let noise = Vec::from_iter((1..rows + length).map(|_| normal(rng)));
                noise
                    .windows(length)
                    .map(|window| window.iter().sum::<f64>() / (length as f64).sqrt())
                    .collect()
            }
            Self::Volatile => {
                let mut variance = 1.0;
                let next = |_| {
                    variance = 0.05 + 0.15 * last * last + 0.8 * variance;
                    last = variance.sqrt() * normal(rng);
                    last
                };
                Vec::from_iter((0..START + rows).map(next)).split_off(START)
            }
            Self::DailyCycle => {
                let (phase, noise) =
                    (rng.random::<f64>(), Self::Autoregressive(0.5).column(place, rows, rng));
                let cycle = |row: usize| (TAU * (phase + row as f64 / 24.0)).sin();
                noise
                    .into_iter()
                    .enumerate()
                    .map(|(row, noise)| cycle(row) + noise / 2_f64.sqrt())
                    .collect()
            }
            Self::Sticky(stays) => {
                let next = |row| {
                    last = if row > 0 && rng.random_bool(stays) {
                        last
                    } else {
                        rng.random_range(0..4).into()
                    };
                    last
                };
                (0..rows).map(next).collect()
            }
            Self::OneSlow(multiple) => {
                Self::Autoregressive(if place == 0 { multiple } else { 0.0 })
                    .column(place, rows, rng)
            }
        }
    }
}

/// How many rows an entity has in one sample.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sizes {
    /// Always this many.
    Equal(usize),
    /// A geometric number from 1 with this mean.
    Geometric(f64),
    /// A Pareto number with the index 1.2, from 2 to 500, so that a few entities hold many of the rows.
    HeavyTailed,
}

/// Entities, such as users, whose rows are normal about a mean of their own.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Entities {
    /// The entities in each sample.
    pub count: usize,
    /// The share of those that are in both samples.
    pub shared: f64,
    /// Their rows.
    pub sizes: Sizes,
    /// The correlation of two rows of one entity and sample. A shared entity keeps half of it between the samples.
    pub correlation: f64,
}

impl Entities {
    /// Draws X and Y, with their rows in random order. The entity is in a last column, after so many `columns`.
    pub fn draw(self, columns: usize, seed: u64) -> (Table, Table) {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let apart = self.count - (self.shared * self.count as f64).round() as usize;
        let lasting = Vec::from_iter((0..(self.count + apart) * columns).map(|_| normal(&mut rng)));
        let [x, y] = [0, apart].map(|first| {
            let mut rows = Vec::new();
            for entity in first..first + self.count {
                let uniform = 1.0 - rng.random::<f64>();
                let size = match self.sizes {
                    Sizes::Equal(size) => size,
                    Sizes::Geometric(mean) => 1 + (uniform.ln() / (-1.0 / mean).ln_1p()) as usize,
                    Sizes::HeavyTailed => (2.0 * uniform.powf(-1.0 / 1.2)).min(500.0) as usize,
                };
                let mean =
                    |lasting: &f64| (self.correlation / 2.0).sqrt() * (lasting + normal(&mut rng));
                let means = Vec::from_iter(lasting[entity * columns..][..columns].iter().map(mean));
                for _ in 0..size {
                    let cells = means
                        .iter()
                        .map(|mean| mean + (1.0 - self.correlation).sqrt() * normal(&mut rng));
                    rows.push(Vec::from_iter(cells.chain([entity as f64])));
                }
            }
            rows.shuffle(&mut rng);
            Table { values: rows.concat(), columns: columns + 1 }
        });
        (x, y)
    }
}

/// As many rows as the table has, drawn from it with replacement.
pub fn resampled(table: &Table, seed: u64) -> Table {
    let (mut rng, rows) = (ChaCha8Rng::seed_from_u64(seed), Vec::from_iter(table.rows()));
    let values =
        (0..rows.len()).flat_map(|_| rows[rng.random_range(0..rows.len())]).copied().collect();
    Table { values, columns: table.columns }
}
