//! The change in a score's mean within some cells of rows, in a form that adds up over cells.

use std::iter::Sum;
use std::ops::{Add, Sub};

use crate::segments::Sums;

/// The change in a score over some cells: the sums of h·d, h·v and h, with d the difference in means, v the
/// variance of the rows, and v/h that of d.
#[derive(Clone, Copy, Default)]
pub(super) struct Change {
    pub score: f64,
    pub variance: f64,
    pub rows: f64,
}

impl Change {
    pub fn of_cell([x, y]: [Sums; 2]) -> Self {
        if x.weights[0] <= 0.0 || y.weights[0] <= 0.0 {
            return Self::default();
        }
        let rows =
            1.0 / (x.weights[1] / x.weights[0].powi(2) + y.weights[1] / y.weights[0].powi(2));
        let total = x.weights[0] + y.weights[0];
        let [mean, square] = [0, 1].map(|k| (x.scores[k] + y.scores[k]) / total);
        // Less than this is the rounding of a constant.
        if square - mean * mean <= 1e-4 * square {
            return Self { rows, ..Self::default() };
        }
        let variance = (square - mean * mean)
            / (1.0 - (x.weights[1] + y.weights[1]) / (total * total)).max(1e-9);
        Self {
            score: rows * (y.scores[0] / y.weights[0] - x.scores[0] / x.weights[0]),
            variance: rows * variance,
            rows,
        }
    }

    /// The change in standard deviations.
    pub fn effect(self) -> f64 {
        if self.variance > 1e-9 && self.rows > 1e-9 {
            self.score / (self.variance * self.rows).sqrt()
        } else {
            0.0
        }
    }
}

impl Add for Change {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            score: self.score + other.score,
            variance: self.variance + other.variance,
            rows: self.rows + other.rows,
        }
    }
}

impl Sub for Change {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self {
            score: self.score - other.score,
            variance: self.variance - other.variance,
            rows: self.rows - other.rows,
        }
    }
}

impl Sum for Change {
    fn sum<I: Iterator<Item = Self>>(changes: I) -> Self {
        changes.fold(Self::default(), Add::add)
    }
}
