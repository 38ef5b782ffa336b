//! How large a change is, and how large it could be.

mod levels;
mod ordered;
mod rules;

use mmd_core::extension::{normal_quantile, normal_tail};

use super::frame::{Frame, inflation};
use super::halves::Halves;
use super::tally::Tally;
use crate::dependence::{Likeness, threshold};
pub(super) use levels::by_levels;
pub(super) use rules::of_all_columns;

/// A distance between two distributions, from 0 to 1: the largest gap between their shares of some set of rows.
///
/// All the intervals of one [`Explanation`](crate::Explanation) hold together, with a chance of about 1 − α or more.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Size {
    /// The estimate, from which what chance adds in a small sample has been taken.
    pub distance: f64,
    /// The least that the true distance can be.
    pub low: f64,
    /// The most that it can be.
    pub high: f64,
    /// The upper end that it would have if no others had to hold with it.
    pub(super) alone: f64,
}

impl Size {
    /// Holds each between 0 and 1, and puts the estimate within the interval. The upper ends are those for the
    /// z-scores of [`Ruler::upper`].
    pub(super) fn new(distance: f64, low: f64, [high, alone]: [f64; 2]) -> Self {
        let [distance, low, high, alone] =
            [distance.max(low), low, high, alone].map(|value| value.clamp(0.0, 1.0) + 0.0);
        Self { distance, low, high: high.max(distance), alone: alone.max(distance) }
    }

    /// The largest of several distances. An estimate counts only if its interval is clear of 0, or the largest of
    /// many would be far from 0 by chance.
    pub(super) fn largest(sizes: impl IntoIterator<Item = Self>) -> Self {
        sizes.into_iter().fold(Self::default(), |all, one| Self {
            distance: if one.low > 0.0 { all.distance.max(one.distance) } else { all.distance },
            low: all.low.max(one.low),
            high: all.high.max(one.high),
            alone: all.alone.max(one.alone),
        })
    }

    /// The same with an estimate of at least this much.
    pub(super) fn at_least(self, distance: f64) -> Self {
        Self::new(self.distance.max(distance), self.low, [self.high, self.alone])
    }

    /// As the size of the whole. That is one of the true distances, so only that one's upper end has to hold.
    pub(super) fn as_whole(self) -> Self {
        Self { high: self.alone, ..self }
    }
}

/// How wide an interval must be.
#[derive(Clone, Copy)]
pub(super) struct Ruler {
    pub alpha: f64,
    /// The number of intervals that share α. Each end of each gets an equal part.
    pub count: usize,
    /// The variance of a share, as a multiple of that on independent rows of equal weight.
    pub inflation: f64,
    /// The standard errors to an upper end that holds alone.
    pub alone: f64,
}

impl Ruler {
    /// The standard errors to one end of an interval, if that is the best of so many `tries`.
    fn z(self, tries: usize) -> f64 {
        threshold(self.alpha / 2.0, self.count * tries)
    }

    /// The standard errors to an upper end that holds with all others, and to one that holds alone.
    fn upper(self) -> [f64; 2] {
        [self.z(1).max(self.alone), self.alone]
    }
}

/// The size that a rule shows, from the `values` that it gives to rows from which it was not learned.
///
/// The upper end is that of the rule as it was learned. If it is a direction in so many `dimensions`, the end is
/// widened to that of the best one. A direction that is learned with an error of variance v in each of d dimensions
/// shows a move of δ standard deviations as δ²/√(δ² + dv).
pub(super) fn of_rule(
    frame: &Frame,
    halves: &Halves,
    values: &[f64],
    likeness: Likeness,
    dimensions: usize,
) -> Size {
    let (sampling, inflation) = (&halves.sampling, inflation(&halves.sampling, values, likeness));
    let tally = Tally::of_values(values, sampling);
    // Each half judges the other, so without drift their errors are nearly the same.
    let Size { distance, low, .. } = frame.ruler(1, 2.0 * inflation).rise(&tally);
    let Size { high, alone, .. } = frame.ruler(1, inflation).rise(&tally);
    let noise = 2.0
        * inflation
        * sampling.sizes.iter().map(|&rows| dimensions as f64 / rows as f64).sum::<f64>();
    let widened = |high: f64| {
        let shown = 2.0 * normal_quantile((1.0 - high).max(1e-9) / 2.0);
        let moved = (shown * shown.midpoint((shown * shown + 4.0 * noise).sqrt())).abs().sqrt();
        high.max(1.0 - 2.0 * normal_tail(moved / 2.0))
    };
    Size::new(distance, low, [high, alone].map(widened))
}
