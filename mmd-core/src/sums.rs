//! Permutation tests of statistics that depend on the labels only through a sum over one sample.

use crate::{Divisions, Outcome, Result, Settings};

/// Ranks `observed` among the values that `statistic` takes under random labelings, in linear time.
///
/// `values` holds one number for each pooled row, and the first `m` are X. `statistic` is given their
/// sum over the rows that a labeling puts in X. If `observed` is that function of the first `m` rows,
/// the level is exact.
///
/// ```
/// use mmd_core::extension::permute_sums;
///
/// let outcome = permute_sums(&[5.0, 6.0, 7.0, 0.0, 1.0], 3, 18.0, |sum| sum, (999, 0))?;
/// assert_eq!(outcome.p_value, 0.1);
/// # Ok::<(), mmd_core::Error>(())
/// ```
pub fn permute_sums(
    values: &[f64],
    m: usize,
    observed: f64,
    statistic: impl Fn(f64) -> f64,
    (permutations, seed): (usize, u64),
) -> Result<Outcome> {
    let n = values.len().saturating_sub(m);
    let settings = Settings { permutations, seed, ..Settings::default() };
    let divisions = Divisions::new((m, n), &settings)?;
    let sums = divisions.project(0, faer::MatRef::from_column_major_slice(values, values.len(), 1));
    // The label bits mark the smaller sample.
    let total: f64 = values.iter().sum();
    let over_x = |b: usize| if m > n { total - sums[0][b] } else { sums[0][b] };
    let null_values = (1..divisions.labelings()).map(|labeling| statistic(over_x(labeling)));
    let statistics = std::iter::once(observed).chain(null_values).collect();
    Ok(Outcome::from_statistics(&divisions.empty_table(), statistics, 0.0, ()))
}
