//! Endless tables of mixed types in which nothing changes, for checking a monitor's false alarms.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

use crate::data::Table;

/// The name of each column, and whether its numbers stand for the levels of a category.
pub const COLUMNS: [(&str, bool); 8] = [
    ("height", false),
    ("price", false),
    ("visits", false),
    ("rating", false),
    ("paid", true),
    ("country", true),
    ("product", true),
    ("score", false),
];

/// How neighbouring rows depend on each other, through the normal variables behind their cells.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Memory {
    /// Rows are independent.
    None,
    /// Each variable is an autoregression with this coefficient.
    Autoregression(f64),
    /// Runs of so many rows, such as days or users, share this part of each variable's variance.
    Runs(usize, f64),
}

/// Rows of the [`COLUMNS`]: a normal number, a log-normal one that is correlated with it, a count, a rating from 1 to 5 of which 5% are
/// missing, a flag that is set in 10%, 6 levels, some hundreds of ever rarer levels, and a uniform number.
///
/// ```
/// use mmd_testkit::streams::{COLUMNS, Memory, Stream};
///
/// let mut stream = Stream::new(Memory::Autoregression(0.9), 7);
/// assert_eq!(stream.draw(100).values.len(), 100 * COLUMNS.len());
/// ```
#[derive(Clone, Debug)]
pub struct Stream {
    memory: Memory,
    rng: ChaCha8Rng,
    shared: [f64; COLUMNS.len()],
    rows: usize,
}

impl Stream {
    /// The same `seed` gives the same rows, however many are drawn at a time.
    pub fn new(memory: Memory, seed: u64) -> Self {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        Self { memory, shared: std::array::from_fn(|_| rng.sample(StandardNormal)), rng, rows: 0 }
    }

    /// The next rows.
    pub fn draw(&mut self, rows: usize) -> Table {
        Table { values: (0..rows).flat_map(|_| self.row()).collect(), columns: COLUMNS.len() }
    }

    fn row(&mut self) -> [f64; COLUMNS.len()] {
        let mut normal = || self.rng.sample::<f64, _>(StandardNormal);
        let z = self.shared.each_mut().map(|shared| match self.memory {
            Memory::None => normal(),
            Memory::Autoregression(coefficient) => {
                *shared =
                    coefficient * *shared + (1.0 - coefficient * coefficient).sqrt() * normal();
                *shared
            }
            Memory::Runs(length, part) => {
                *shared = if self.rows.is_multiple_of(length) { normal() } else { *shared };
                part.sqrt() * *shared + (1.0 - part).sqrt() * normal()
            }
        });
        self.rows += 1;
        [
            170.0 + 10.0 * z[0],
            (3.0 + 0.6 * z[0] + 0.8 * z[1]).exp(),
            (0.7 + 0.8 * z[2]).exp().floor(),
            if z[3] > 1.645 { f64::NAN } else { (4.2 + z[3]).clamp(1.0, 5.0).floor() },
            f64::from(z[4] > 1.28),
            (0.8 * z[2] + 2.0 * z[5]).abs().min(5.0).floor(),
            (2.0 + 1.5 * z[6]).exp().floor(),
            mmd_core::extension::normal_tail(z[7]),
        ]
    }
}
