//! The distance of a single pair, in double precision.

use crate::Metric;
use crate::instructions::vectorised;

const LANES: usize = 16;

/// The distance between two rows whose differences are multiplied by `factors`.
#[inline]
pub(super) fn distance(metric: Metric, pair: [&[f64]; 2], factors: &[f64]) -> f64 {
    match metric {
        Metric::L1 => sum(pair, factors, f64::abs),
        Metric::L2 => sum(pair, factors, |gap| gap * gap).sqrt(),
    }
}

#[inline(always)]
fn sum([a, b]: [&[f64]; 2], factors: &[f64], term: impl Fn(f64) -> f64) -> f64 {
    let (a, a_rest) = a.as_chunks::<LANES>();
    let (b, b_rest) = b.as_chunks::<LANES>();
    let (factors, factors_rest) = factors.as_chunks::<LANES>();
    let rest = a_rest.iter().zip(b_rest).zip(factors_rest);
    let rest: f64 = rest.map(|((a, b), factor)| term((a - b) * factor)).sum();
    if a.is_empty() {
        return rest;
    }
    vectorised(
        #[inline(always)]
        || {
            let mut sums = [0.0; LANES];
            for ((a, b), factors) in a.iter().zip(b).zip(factors) {
                for lane in 0..LANES {
                    sums[lane] += term((a[lane] - b[lane]) * factors[lane]);
                }
            }
            sums.iter().sum::<f64>() + rest
        },
    )
}
