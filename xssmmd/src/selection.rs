//! Checks that the labelled rows look like a random subset of their sample.
//!
//! The correction assumes so. If the unlabelled covariates are shifted, it shifts the estimate with
//! them, and the test rejects a true null hypothesis.

use mmd_core::normal_tail;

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

/// For each column, the sums of z, |z| and z² over some rows.
struct Sums {
    rows: f64,
    powers: [Vec<f64>; 3],
}

impl Sums {
    fn new(covariates: &Covariates, rows: &[usize]) -> Self {
        let [mut first, mut absolute, mut second] =
            [(); 3].map(|()| vec![0.0; covariates.columns()]);
        for rows in rows.chunks(256) {
            for row in covariates.gather(rows, Scaling::Standard).chunks(covariates.columns()) {
                let sums = first.iter_mut().zip(&mut absolute).zip(&mut second);
                for (((first, absolute), second), value) in sums.zip(row) {
                    let z = value.clamp(-CLIP, CLIP);
                    (*first, *absolute, *second) =
                        (*first + z, *absolute + z.abs(), *second + z * z);
                }
            }
        }
        Self { rows: rows.len() as f64, powers: [first, absolute, second] }
    }

    /// Compares each column's location and spread, and joins the p-values by Simes' rule.
    /// Returns the result and the column that differs most.
    fn compare(&self, other: &Self) -> (f64, usize) {
        let rows = self.rows + other.rows;
        let p_value = |power: usize, column: usize| {
            let pooled =
                |power: usize| (self.powers[power][column] + other.powers[power][column]) / rows;
            let variance = (pooled(2) - pooled(power).powi(2)).max(1e-9);
            let gap =
                self.powers[power][column] / self.rows - other.powers[power][column] / other.rows;
            2.0 * normal_tail(gap.abs() / (variance * (1.0 / self.rows + 1.0 / other.rows)).sqrt())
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
