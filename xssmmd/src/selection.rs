//! Checks that the labelled rows look like a random subset of their sample.
//!
//! The correction assumes so. If the unlabelled covariates are shifted, it shifts the estimate with
//! them, and the test rejects a true null hypothesis.

use mmd_core::extension::normal_tail;

use crate::LeftOut;
use crate::covariates::{Covariates, Scaling};

/// The level for the witness half alone. A false alarm there costs some power and cannot disturb the
/// test's level, since the evaluation half plays no part in it.
const WITNESS_LEVEL: f64 = 0.03;

/// The level for all labelled rows. It is far lower because a chance difference there is also one in
/// the evaluation half, and dropping the correction just then would raise false alarms.
const ALL_LEVEL: f64 = 0.002;

/// Standardised values are held within this, so that outliers hide nothing.
const CLIP: f64 = 3.0;

/// For each column, the sums of z, |z|, z³, |z|³ and z² over some rows.
struct Sums {
    rows: f64,
    powers: [Vec<f64>; 5],
}

impl Sums {
    fn new(covariates: &Covariates, rows: &[usize]) -> Self {
        let mut powers = [(); 5].map(|()| vec![0.0; covariates.columns()]);
        let [a, b, c, d, e] = powers.each_mut().map(|sums| &mut sums[..covariates.columns()]);
        for rows in rows.chunks(256) {
            for row in covariates.gather(rows, Scaling::Standard).chunks_exact(a.len()) {
                for (u, value) in row.iter().enumerate() {
                    let z = value.clamp(-CLIP, CLIP);
                    (a[u], b[u], e[u]) = (a[u] + z, b[u] + z.abs(), e[u] + z * z);
                    (c[u], d[u]) = (c[u] + z * z * z, d[u] + z * z * z.abs());
                }
            }
        }
        Self { rows: rows.len() as f64, powers }
    }

    /// Compares each column's location and spread, and joins the p-values by Simes' rule.
    /// Returns the result and the column that differs most.
    fn compare(&self, other: &Self) -> (f64, usize) {
        let (rows, fewer) = (self.rows + other.rows, self.rows.min(other.rows));
        let p_value = |power: usize, column: usize| {
            let pooled =
                |power: usize| (self.powers[power][column] + other.powers[power][column]) / rows;
            let (mean, square, cube) = (pooled(power), pooled(4), pooled(power + 2));
            let variance = (square - mean * mean).max(1e-9);
            // What one row with a rare flag adds to a mean. It is near 0 for a symmetric column.
            let step = (cube - 3.0 * mean * square + 2.0 * mean.powi(3)).abs() / variance / fewer;
            let gap =
                self.powers[power][column] / self.rows - other.powers[power][column] / other.rows;
            // A continuity correction, and then the form of Bernstein's inequality.
            let gap = (gap.abs() - step / 2.0).max(0.0);
            2.0 * normal_tail(
                gap / (variance * (1.0 / self.rows + 1.0 / other.rows) + gap * step / 3.0).sqrt(),
            )
        };
        let columns = 0..self.powers[0].len();
        let mut tests: Vec<_> =
            columns.flat_map(|c| [0, 1].map(|power| (p_value(power, c), c))).collect();
        tests.sort_by(|a, b| a.0.total_cmp(&b.0));
        let adjusted =
            tests.iter().zip(1..).map(|(test, rank)| test.0 * tests.len() as f64 / f64::from(rank));
        (adjusted.fold(1.0, f64::min), tests[0].1)
    }
}

/// Why the unlabelled rows cannot be trusted, if they cannot.
pub(crate) fn check(covariates: &Covariates, witness_rows: &[usize]) -> Option<LeftOut> {
    let unlabelled = Sums::new(covariates, &covariates.unlabelled().collect::<Vec<_>>());
    let all: Vec<usize> = (0..covariates.labelled).collect();
    [(&all[..], ALL_LEVEL), (witness_rows, WITNESS_LEVEL)].into_iter().find_map(|(rows, level)| {
        let (p_value, column) = Sums::new(covariates, rows).compare(&unlabelled);
        (p_value <= level).then_some(LeftOut::CovariatesDiffer { column, p_value })
    })
}
