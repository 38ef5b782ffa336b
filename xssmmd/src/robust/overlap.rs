//! Finds values of a covariate that had no chance of a label. Nothing can be learned of their responses.

use std::ops::Range;

use super::histograms::{BINS, Binned, value_of};

/// The chance that a gap in some covariate is refused although its rows could have been labelled.
const BY_CHANCE: f64 = 1e-4;

/// A gap that holds this share of the rows is too wide to bridge, even if a steep selection could have left it.
const WIDEST: f64 = 0.38;

/// The steepest smooth selection that may explain a gap, in log odds for a standard deviation.
const STEEPEST: f64 = 2.0;

/// The runs of bins that hold no labelled row.
fn gaps(labelled: &Binned) -> impl Iterator<Item = Range<usize>> {
    let filled = || (0..BINS).filter(|&bin| labelled[bin] > 0.0);
    let starts = std::iter::once(0).chain(filled().map(|bin| bin + 1));
    starts.zip(filled().chain([BINS])).map(|(start, end)| start..end)
}

fn within(counts: &Binned, bins: &Range<usize>) -> f64 {
    counts[bins.clone()].iter().sum()
}

/// The most rows that lie in one range of a covariate without labelled ones. `labelled` and `unlabelled` count
/// the rows in each of its bins.
pub fn widest_gap(labelled: &Binned, unlabelled: &Binned) -> f64 {
    gaps(labelled).map(|bins| within(unlabelled, &bins)).fold(0.0, f64::max)
}

/// The same among the gaps that chance cannot explain, in one of so many `columns`.
pub fn unexplained_gap(labelled: &Binned, unlabelled: &Binned, columns: usize) -> Option<usize> {
    let all: Binned = std::array::from_fn(|bin| labelled[bin] + unlabelled[bin]);
    let [count, total] = [labelled, &all].map(|counts| counts.iter().sum::<f64>());
    // A range in which this many labelled rows are expected is empty with the chance BY_CHANCE/columns.
    let least = (columns as f64 / BY_CHANCE).ln();
    // Between the two values of a flag there is nothing to interpolate.
    let is_flag = all.iter().filter(|&&count| count > 0.0).count() <= 2;
    let is_unexplained = |bins: &Range<usize>| {
        let share = within(&all, bins) / total;
        share * count > least
            && (is_flag || share > WIDEST || within(&expected(labelled, &all), bins) > least)
    };
    gaps(labelled).filter(is_unexplained).map(|bins| within(&all, &bins) as usize).max()
}

/// The labelled rows in each bin under the likeliest logistic model.
fn expected(labelled: &Binned, all: &Binned) -> Binned {
    let count: f64 = labelled.iter().sum();
    let fitted = |slope: f64, offset: f64| -> Binned {
        std::array::from_fn(|bin| all[bin] / (1.0 + (-offset - slope * value_of(bin)).exp()))
    };
    // At the maximum, the model has the labelled rows' number and their sum. Each rises with its parameter.
    let bisect = |reach: f64, is_high: &dyn Fn(f64) -> bool| {
        (1..12).fold(0.0, |at, step| {
            at + reach / f64::from(1 << step) * if is_high(at) { -1.0 } else { 1.0 }
        })
    };
    let balanced = |slope: f64| {
        fitted(slope, bisect(32.0, &|offset| fitted(slope, offset).iter().sum::<f64>() > count))
    };
    let centre = |counts: &Binned| {
        (0..BINS).map(|bin| counts[bin] * value_of(bin)).sum::<f64>() / counts.iter().sum::<f64>()
    };
    balanced(bisect(STEEPEST, &|slope| centre(&balanced(slope)) > centre(labelled)))
}
