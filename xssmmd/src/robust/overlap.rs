//! Finds values of a covariate that had no chance of a label. Nothing can be learned of their responses.

use std::ops::Range;

use super::histograms::{BINS, Binned};

/// The chance that a gap in some covariate is refused although its rows could have been labelled.
const BY_CHANCE: f64 = 1e-4;

/// A gap that holds this share of the rows is too wide to bridge, even if a steep selection could have left it.
const WIDEST: f64 = 0.38;

/// The chance of a label beside a gap is read from the nearest bins that hold so many labelled rows.
const BESIDE: f64 = 10.0;

/// Under a smooth selection, that chance may be this many times the one within the gap.
const FALL: f64 = 1.6;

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
    let rate_beside = |bins: &mut dyn Iterator<Item = usize>| {
        let (mut found, mut rows) = (0.0, 0.0);
        while let Some(bin) = bins.next().filter(|_| found < BESIDE) {
            (found, rows) = (found + labelled[bin], rows + all[bin]);
        }
        if found > 0.0 { found / rows } else { 1.0 }
    };
    // Between the two values of a flag there is nothing to interpolate.
    let is_flag = all.iter().filter(|&&count| count > 0.0).count() <= 2;
    let is_unexplained = |bins: &Range<usize>| {
        let rows = within(&all, bins);
        let rate =
            || rate_beside(&mut (0..bins.start).rev()).min(rate_beside(&mut (bins.end..BINS)));
        rows / total * count > least
            && (is_flag || rows / total > WIDEST || rows * rate() > FALL * least)
    };
    gaps(labelled).filter(is_unexplained).map(|bins| within(&all, &bins) as usize).max()
}
