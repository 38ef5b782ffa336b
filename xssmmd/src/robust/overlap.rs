//! Finds values of a covariate that had no chance of a label. Nothing can be learned of their responses.

use std::ops::Range;

use super::histograms::{BINS, Binned, value_of};

/// The chance that randomly labelled rows leave so large a gap in some covariate.
const BY_CHANCE: f64 = 1e-4;

/// A gap is put down to a steep but smooth selection if that would leave it once in e⁷ ≈ 1,100 runs.
const EXPECTED: f64 = 7.0;

/// The steepest such selection, in log odds for a standard deviation.
const STEEPEST: f64 = 2.0;

/// The most unlabelled rows that lie in a range without labelled ones, if chance cannot explain that.
/// `labelled` and `unlabelled` count the rows in each bin of one of so many `columns`.
pub fn gap(labelled: &Binned, unlabelled: &Binned, columns: usize) -> Option<usize> {
    let all: Binned = std::array::from_fn(|bin| labelled[bin] + unlabelled[bin]);
    let [count, total] = [labelled, &all].map(|counts| counts.iter().sum::<f64>());
    let within = |counts: &Binned, bins: &Range<usize>| counts[bins.clone()].iter().sum::<f64>();
    let edges = Vec::from_iter((0..BINS).filter(|&bin| labelled[bin] > 0.0));
    let starts = std::iter::once(0).chain(edges.iter().map(|edge| edge + 1));
    let gaps = starts.zip(edges.iter().copied().chain([BINS])).map(|(start, end)| start..end);
    // Between the two values of a flag there is nothing to interpolate.
    let is_flag = all.iter().filter(|&&count| count > 0.0).count() <= 2;
    let unexplained = gaps
        .filter(|bins| within(&all, bins) * count / total > (columns as f64 / BY_CHANCE).ln())
        .filter(|bins| is_flag || within(&expected(labelled, &all), bins) > EXPECTED);
    unexplained.map(|bins| within(&all, &bins) as usize).max()
}

/// The labelled rows in each bin under the likeliest logistic model.
fn expected(labelled: &Binned, all: &Binned) -> Binned {
    let count: f64 = labelled.iter().sum();
    let fitted = |slope: f64, offset: f64| -> Binned {
        std::array::from_fn(|bin| all[bin] / (1.0 + (-offset - slope * value_of(bin)).exp()))
    };
    // At the maximum, the model has the labelled rows' number and their sum. Each rises with its parameter.
    let bisect = |reach: f64, is_high: &dyn Fn(f64) -> bool| {
        (1..12).fold(0.0, |at, step| at + reach / f64::from(1 << step) * if is_high(at) { -1.0 } else { 1.0 })
    };
    let balanced = |slope: f64| {
        fitted(slope, bisect(32.0, &|offset| fitted(slope, offset).iter().sum::<f64>() > count))
    };
    let centre = |counts: &Binned| {
        (0..BINS).map(|bin| counts[bin] * value_of(bin)).sum::<f64>() / counts.iter().sum::<f64>()
    };
    balanced(bisect(STEEPEST, &|slope| centre(&balanced(slope)) > centre(labelled)))
}
