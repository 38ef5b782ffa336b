//! What every test returns, and the rule that turns null values into a p-value.

use crate::arithmetic::standard_deviation;
use crate::{Error, NullTable, Result};

/// Values this close, as a share of their standard deviation, count as tied. It is far above the
/// rounding of `f32` input, and moves a p-value by far less than its Monte Carlo error.
const TIE: f64 = 1e-5;

/// The result of a test.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Outcome<Details = ()> {
    /// The test's statistic on the samples as given.
    pub statistic: f64,
    /// (1 + the number of null values at least as large as the statistic) / (1 + their number).
    /// Values that differ only by rounding count as equal.
    pub p_value: f64,
    /// The statistic under each of the other labelings.
    pub null_values: Vec<f64>,
    /// The lowest p-value that any division of these rows could have given. If it is above α, the
    /// samples are too small or too tied for the test to reject.
    pub smallest_p_value: f64,
    /// Whether every possible labeling was used, so that the p-value has no Monte Carlo error.
    pub exhaustive: bool,
    /// What is particular to this test.
    pub details: Details,
    requested: usize,
}

impl<Details> Outcome<Details> {
    /// Ranks the first of `statistics`, which holds one value for each labeling of `table`.
    /// `rounding` bounds their arithmetic error.
    pub fn from_statistics(
        table: &NullTable,
        mut statistics: Vec<f64>,
        rounding: f64,
        details: Details,
    ) -> Self {
        let count = statistics.len() as f64;
        let tolerance = rounding.max(TIE * standard_deviation(&statistics));
        let p_value_of = |value: f64| {
            statistics.iter().filter(|&&other| other >= value - tolerance).count() as f64 / count
        };
        let largest = statistics.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        Self {
            p_value: p_value_of(statistics[0]),
            smallest_p_value: if table.exhaustive { p_value_of(largest) } else { 1.0 / count },
            statistic: statistics.remove(0),
            null_values: statistics,
            exhaustive: table.exhaustive,
            details,
            requested: table.requested,
        }
    }

    /// Whether the p-value is at most `alpha`, which [`check_alpha`] must accept.
    /// If both samples come from one distribution, that happens with probability at most `alpha`.
    pub fn rejects(&self, alpha: f64) -> Result<bool> {
        check_alpha(alpha, self.requested)?;
        Ok(self.p_value <= alpha)
    }
}

/// Checks that `alpha` lies between 0 and 1 and that a test with this many permutations can reach it.
///
/// ```
/// assert!(mmd_core::check_alpha(0.01, 99).is_ok());
/// assert!(mmd_core::check_alpha(0.01, 98).is_err());
/// ```
pub fn check_alpha(alpha: f64, permutations: usize) -> Result<()> {
    if !(alpha > 0.0 && alpha < 1.0) {
        let range = "greater than 0 and less than 1";
        Err(mmd_kernels::Error::Setting { name: "alpha", value: alpha, range }.into())
    } else if alpha < 1.0 / (permutations as f64 + 1.0) {
        Err(Error::AlphaTooSmall { alpha, permutations, needed: (1.0 / alpha).ceil() - 1.0 })
    } else {
        Ok(())
    }
}
