//! What every test returns, and the rule that turns null values into a p-value.

use mmd_kernels::engine::positive;

use crate::arithmetic::standard_deviation;
use crate::error::{Error, Result, check_probability};
use crate::normal::upper_tail;
use crate::table::NullTable;

/// Values this close, as a share of their standard deviation, count as tied. It is far above the
/// rounding of `f32` input, and moves a p-value by far less than its Monte Carlo error.
pub const TIE: f64 = 1e-5;

/// How close two of these values must be to count as tied, if `rounding` bounds their arithmetic error.
pub(crate) fn tie_tolerance(values: &[f64], rounding: f64) -> f64 {
    rounding.max(TIE * standard_deviation(values))
}

/// The result of a test.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Outcome<Details = ()> {
    /// The test's statistic on the samples as given.
    pub statistic: f64,
    /// (1 + the number of null values at least as large as the statistic) / (1 + their number).
    /// Values that differ only by rounding count as equal. A test with no null values takes it
    /// from the normal distribution.
    pub p_value: f64,
    /// The statistic under each of the other labelings.
    pub null_values: Vec<f64>,
    /// The lowest p-value that any labeling of these rows could have given. If it is above α, the
    /// samples are too small or too tied for the test to reject.
    pub smallest_p_value: f64,
    /// Whether every possible labeling was used, so that the p-value has no Monte Carlo error.
    pub exhaustive: bool,
    /// What is particular to this test.
    pub details: Details,
    /// B, if the p-value comes from permutations.
    requested: Option<usize>,
}

impl Outcome {
    /// The result of a test whose statistic is standard normal under the null hypothesis, and large
    /// under the alternative.
    pub fn from_normal(statistic: f64) -> Self {
        Self {
            statistic,
            p_value: upper_tail(statistic).max(f64::MIN_POSITIVE),
            null_values: Vec::new(),
            smallest_p_value: f64::MIN_POSITIVE,
            exhaustive: false,
            details: (),
            requested: None,
        }
    }

    /// Ranks the first of `statistics` among the others, which a bootstrap has drawn.
    pub fn from_draws(statistics: Vec<f64>) -> Self {
        Self::from_statistics(&NullTable::of_draws(statistics.len() - 1), statistics, 0.0, ())
    }
}

impl<Details> Outcome<Details> {
    /// Ranks the first of `statistics`, which holds one value for each labeling of `table`.
    /// `rounding` bounds their arithmetic error.
    pub fn from_statistics(
        table: &NullTable,
        statistics: Vec<f64>,
        rounding: f64,
        details: Details,
    ) -> Self {
        let tolerance = tie_tolerance(&statistics, rounding);
        let largest =
            (0..statistics.len()).max_by(|&a, &b| statistics[a].total_cmp(&statistics[b]));
        let reaching = |labeling: usize| {
            statistics.iter().filter(|&&other| other >= statistics[labeling] - tolerance).count()
        };
        let counts = [0, largest.unwrap_or(0)].map(reaching);
        Self::from_counts(table, statistics, counts, details)
    }

    /// Builds the outcome of a test that ranks the labelings in its own way. The counts are of the labelings that are
    /// at least as extreme as the observed one, and as the most extreme one.
    pub fn from_counts(
        table: &NullTable,
        mut statistics: Vec<f64>,
        [observed, most_extreme]: [usize; 2],
        details: Details,
    ) -> Self {
        let count = statistics.len() as f64;
        Self {
            p_value: observed as f64 / count,
            smallest_p_value: if table.exhaustive {
                most_extreme as f64 / count
            } else {
                1.0 / count
            },
            statistic: statistics.remove(0),
            null_values: statistics,
            exhaustive: table.exhaustive,
            details,
            requested: Some(table.requested),
        }
    }

    /// The same result with other details.
    pub fn with_details<Other>(self, details: Other) -> Outcome<Other> {
        let Self {
            statistic, p_value, null_values, smallest_p_value, exhaustive, requested, ..
        } = self;
        Outcome {
            statistic,
            p_value,
            null_values,
            smallest_p_value,
            exhaustive,
            details,
            requested,
        }
    }

    /// Whether the p-value is at most `alpha`, which [`check_alpha`] must accept.
    /// If both samples come from one distribution, that happens with probability at most `alpha`.
    pub fn rejects(&self, alpha: f64) -> Result<bool> {
        match self.requested {
            Some(permutations) => check_alpha(alpha, permutations)?,
            None => check_probability("alpha", alpha)?,
        }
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
    check_probability("alpha", alpha)?;
    positive("the number of permutations", permutations as f64)?;
    if alpha < 1e-7 {
        let range = "at least 1e-7, since 10000000 permutations are the most";
        Err(mmd_kernels::Error::Setting { name: "alpha", value: alpha, range }.into())
    } else if alpha < 1.0 / (permutations as f64 + 1.0) {
        Err(Error::AlphaTooSmall { alpha, permutations, needed: (1.0 / alpha).ceil() - 1.0 })
    } else {
        Ok(())
    }
}
