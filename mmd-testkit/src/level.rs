//! Checks that a test rejects a true null hypothesis with probability at most α.

use rayon::prelude::*;

use crate::{Problem, Table};

/// How unlikely a count of rejections must be, under a correct level, to fail [`by_simulation`].
const FALSE_ALARM: f64 = 1e-6;

/// A test rejected too often.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[error("{rejections} of {runs} runs rejected at α = {alpha}, but at most {allowed} may")]
pub struct TooManyRejections {
    /// The runs with p ≤ α.
    pub rejections: usize,
    /// All runs.
    pub runs: usize,
    /// The level claimed.
    pub alpha: f64,
    /// The most rejections that would have passed.
    pub allowed: usize,
}

/// The rate of rejections, if it passes.
pub type Verdict = Result<f64, TooManyRejections>;

fn judge(p_values: &[f64], alpha: f64, allowed: usize) -> Verdict {
    assert!(p_values.iter().all(|p| (0.0..=1.0).contains(p)), "a p-value is not a probability");
    let (rejections, runs) = (p_values.iter().filter(|&&p| p <= alpha).count(), p_values.len());
    match rejections <= allowed {
        true => Ok(rejections as f64 / runs as f64),
        false => Err(TooManyRejections { rejections, runs, alpha, allowed }),
    }
}

/// Checks P(p ≤ α) ≤ α with no sampling error, for a test that enumerates all labelings.
///
/// Under the null hypothesis, every way to call `m` of the `pooled` rows X is equally likely. This
/// runs `p_value(x, y)` on each, and checks `alpha` and every p-value that occurs, so it covers all
/// levels. Keep to about 12 rows.
pub fn by_enumeration(
    pooled: &Table,
    m: usize,
    alpha: f64,
    p_value: impl Fn(&Table, &Table) -> f64 + Sync,
) -> Verdict {
    let subsets = (0..1_u32 << pooled.rows().len()).into_par_iter();
    let run = |subset: u32| {
        p_value(&pooled.select(|i| subset >> i & 1 == 1), &pooled.select(|i| subset >> i & 1 == 0))
    };
    let p_values: Vec<f64> = subsets.filter(|s| s.count_ones() as usize == m).map(run).collect();
    judge_all(&p_values, alpha)
}

/// As [`by_enumeration`], for a test that moves whole groups of rows.
///
/// Every way to give X `in_x` of the groups that are `apart`, and one part of each group that is `shared`, is
/// equally likely. `p_value(x, y, groups)` is also given the group of each pooled row.
pub fn by_enumeration_of_groups(
    apart: &[Table],
    in_x: usize,
    shared: &[[Table; 2]],
    alpha: f64,
    p_value: impl Fn(&Table, &Table, &[u32]) -> f64 + Sync,
) -> Verdict {
    let run = |choice: u32| {
        let (mut groups, side_of) = (Vec::new(), |group: usize| (choice >> group & 1) as usize);
        let [x, y] = [1, 0].map(|side| {
            let own = apart.iter().enumerate().filter(|&(k, _)| side_of(k) == side);
            let parts = own.chain(
                (apart.len()..).zip(shared).map(|(k, parts)| (k, &parts[side_of(k) ^ side])),
            );
            let parts =
                parts.inspect(|(k, rows)| groups.extend(vec![*k as u32; rows.rows().len()]));
            parts
                .map(|(_, rows)| rows.clone())
                .reduce(|a, b| a.stack(&b))
                .expect("each sample has a group")
        });
        p_value(&x, &y, &groups)
    };
    let choices = (0..1_u32 << (apart.len() + shared.len())).into_par_iter();
    let is_possible = |choice: &u32| (choice % (1 << apart.len())).count_ones() as usize == in_x;
    judge_all(&choices.filter(is_possible).map(run).collect::<Vec<_>>(), alpha)
}

/// Checks `alpha` and every p-value that occurs, among `p_values` that are all equally likely.
fn judge_all(p_values: &[f64], alpha: f64) -> Verdict {
    // The small term undoes the rounding of a p-value such as 1/3.
    let check =
        |alpha: f64| judge(p_values, alpha, (alpha * p_values.len() as f64 + 1e-9) as usize);
    p_values.iter().try_for_each(|&p| check(p).map(drop))?;
    check(alpha)
}

/// Checks the level statistically, on `runs` independent draws of `problem`.
///
/// Each call of `p_value(x, y, seed)` gets new data and a new seed, all derived from `seed`. A test
/// whose level is right fails with probability under 10⁻⁶.
pub fn by_simulation(
    problem: &Problem,
    alpha: f64,
    runs: usize,
    seed: u64,
    p_value: impl Fn(&Table, &Table, u64) -> f64 + Sync,
) -> Verdict {
    by_repetition(alpha, runs, seed, |seed| {
        let (x, y) = problem.draw(seed);
        p_value(&x, &y, seed.wrapping_add(1))
    })
}

/// As [`by_simulation`], for a `p_value(seed)` that draws its own data. The seeds are 2 apart.
pub fn by_repetition(
    alpha: f64,
    runs: usize,
    seed: u64,
    p_value: impl Fn(u64) -> f64 + Sync,
) -> Verdict {
    let run =
        |run: usize| p_value(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(2 * run as u64));
    let p_values: Vec<f64> = (0..runs).into_par_iter().map(run).collect();
    judge(&p_values, alpha, most_rejections(runs, alpha))
}

/// The smallest count that a Binomial(`runs`, `alpha`) exceeds with probability under [`FALSE_ALARM`].
fn most_rejections(runs: usize, alpha: f64) -> usize {
    let mut log_probability = runs as f64 * (-alpha).ln_1p();
    let mut below = 0.0;
    for count in 0..runs {
        below += log_probability.exp();
        if below > 1.0 - FALSE_ALARM {
            return count;
        }
        log_probability +=
            ((runs - count) as f64 / (count + 1) as f64 * alpha / (1.0 - alpha)).ln();
    }
    runs
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_allowance_is_the_binomial_quantile() {
        // scipy.stats.binom.isf(1e-6, runs, alpha)
        assert_eq!(super::most_rejections(1000, 0.05), 86);
        assert_eq!(super::most_rejections(20_000, 0.2), 4271);
    }
}
