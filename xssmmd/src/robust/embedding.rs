//! One sample's mean embedding, as a weighted sum of its labelled rows' features.
//!
//! The features are regressed, with the selection's weights, on the selection's terms and on polynomials of
//! the indices. The estimate is that regression's mean over all rows. It is right if either the weights or the
//! regression is.

use faer::{Mat, MatRef};
use mmd_core::kernels::engine::vectorised;

use super::indices::Indices;
use super::selection::Selection;
use crate::algebra::{bounds, dot, product, squares_of_rows};

/// The highest degree of a polynomial in an index. The narrower kernels need the higher ones.
const DEGREES: usize = 7;

/// The regression has one term for every so many effective rows, at most.
const ROWS_A_TERM: f64 = 8.0;

pub struct Embedding {
    /// Each labelled row's share of the whole sample, from the selection alone.
    pub shares: Vec<f64>,
    /// Each labelled row's weight in the estimate. They sum to 1, and some may be negative.
    pub weights: Vec<f64>,
    /// See [`Selection::uncovered`].
    pub uncovered: f64,
    /// True if an index took part.
    pub is_regressed: bool,
    /// Rows whose outer products sum to the estimate's covariance: the weighted residuals, and what the fitted
    /// values add to a mean over all rows. There are none if the estimate is the plain mean.
    pub terms: Option<[Mat<f64>; 2]>,
}

/// A weighted least-squares fit that grows by one term at a time, by Gram and Schmidt's method.
struct Fit<'f> {
    shares: &'f [f64],
    /// Orthonormal terms: the values of each on the labelled rows, and its mean over all rows.
    basis: Vec<(Vec<f64>, f64)>,
    residuals: Mat<f64>,
    leverages: Vec<f64>,
    /// The weighted sum of squared errors when each row is left out of the fit in turn.
    error: f64,
}

impl Fit<'_> {
    /// Adds a term if it lowers the error or `is_forced`, and says whether it did.
    fn add(&mut self, mut values: Vec<f64>, mut mean: f64, is_forced: bool) -> bool {
        let weighted =
            |values: &[f64]| Vec::from_iter(values.iter().zip(self.shares).map(|(a, b)| a * b));
        let before = dot(&weighted(&values), &values);
        for (other, its_mean) in &self.basis {
            let along = dot(&weighted(&values), other);
            values.iter_mut().zip(other).for_each(|(value, other)| *value -= along * other);
            mean -= along * its_mean;
        }
        let after = dot(&weighted(&values), &values);
        if after <= 1e-8 * before {
            return false;
        }
        values.iter_mut().chain([&mut mean]).for_each(|value| *value /= after.sqrt());
        let weighted = weighted(&values);
        let row = MatRef::from_row_major_slice(&weighted, 1, values.len());
        let slopes = product(row, self.residuals.as_ref());
        let along = product(self.residuals.as_ref(), slopes.transpose());
        let leverages =
            Vec::from_iter((0..values.len()).map(|i| self.leverages[i] + weighted[i] * values[i]));
        let (mut squares, length) =
            (squares_of_rows(self.residuals.as_ref()), slopes.squared_norm_l2());
        for (i, square) in squares.iter_mut().enumerate() {
            *square += values[i] * (values[i] * length - 2.0 * along[(i, 0)]);
            *square /= (1.0 - leverages[i]).powi(2);
        }
        let error = dot(&squares, self.shares);
        // A row that alone decides a term leaves no residual by which to judge it.
        let is_sound = self.basis.is_empty() || bounds(&leverages).1 < 0.95;
        // Nor is a term of use if its mean lies far from the labelled rows, whose weights would then be huge.
        let is_better = error < self.error * (1.0 - 1e-9) - 1e-12 && mean.abs() < 1.0;
        if !is_sound || !is_forced && !is_better {
            return false;
        }
        for (k, slope) in slopes.row(0).iter().enumerate() {
            let column = self.residuals.col_as_slice_mut(k).iter_mut();
            column.zip(&values).for_each(|(residual, value)| *residual -= slope * value);
        }
        (self.leverages, self.error) = (leverages, error);
        self.basis.push((values, mean));
        true
    }
}

/// Chebyshev's polynomials of an index from degree 1: the values of each on the first `labelled` rows, and
/// its mean over all. The index is first held to its range among the labelled rows.
fn polynomials(index: &[f64], labelled: usize) -> [(Vec<f64>, f64); DEGREES] {
    const LANES: usize = 8;
    let (low, high) = bounds(&index[..labelled]);
    let (centre, scale) = (low.midpoint(high), 2.0 / (high - low));
    let (mut found, mut sums) = ([(); DEGREES].map(|()| Vec::new()), [[0.0; LANES]; DEGREES]);
    vectorised(
        #[inline(always)]
        || {
            for (first, values) in (0..).step_by(LANES).zip(index.chunks(LANES)) {
                let (mut x, mut before) = ([0.0; LANES], [0.0; LANES]);
                for ((x, before), value) in x.iter_mut().zip(&mut before).zip(values) {
                    (*x, *before) = (((value - centre) * scale).clamp(-1.0, 1.0), 1.0);
                }
                let mut now = x;
                for (found, sums) in found.iter_mut().zip(&mut sums) {
                    if first < labelled {
                        found.extend(&now[..LANES.min(labelled - first)]);
                    }
                    *sums = std::array::from_fn(|k| sums[k] + now[k]);
                    (before, now) = (now, std::array::from_fn(|k| 2.0 * x[k] * now[k] - before[k]));
                }
            }
        },
    );
    let mut means = sums.into_iter().map(|sums| sums.iter().sum::<f64>() / index.len() as f64);
    found.map(|values| (values, means.next().unwrap_or_default()))
}

impl Embedding {
    /// `features` are those of the labelled rows of a sample of so many `rows`.
    pub fn new(
        features: MatRef<f64>,
        selection: &Selection,
        indices: &Indices,
        rows: usize,
    ) -> Self {
        let (shares, count) = (&selection.weights, features.nrows());
        let (residuals, leverages) = (features.to_owned(), vec![0.0; count]);
        let mut fit = Fit { shares, basis: Vec::new(), residuals, leverages, error: 0.0 };
        fit.add(vec![1.0; count], 1.0, true);
        let centred = fit.residuals.clone();
        for term in &selection.terms {
            fit.add(term.values.clone(), term.values.iter().sum::<f64>() / rows as f64, true);
        }

        // Each index offers its degrees in turn, until two in a row were of no use. The best index has
        // passed its own test, and needs no other.
        let forced = fit.basis.len();
        let most = forced + (selection.effective_rows() / ROWS_A_TERM).ceil() as usize;
        let mut offers =
            Vec::from_iter(indices.values.iter().map(|index| (polynomials(index, count), 0)));
        for degree in 0..DEGREES {
            for (polynomials, failures) in offers.iter_mut().filter(|(_, failures)| *failures < 2) {
                let (values, mean) = std::mem::take(&mut polynomials[degree]);
                let is_forced = fit.basis.len() == forced && degree == 0;
                let is_added = fit.basis.len() < most && fit.add(values, mean, is_forced);
                *failures = if is_added { 0 } else { *failures + 1 };
            }
        }

        let Fit { basis, residuals, leverages, .. } = fit;
        let weight =
            |i: usize| shares[i] * basis.iter().map(|(values, mean)| values[i] * mean).sum::<f64>();
        let weights = Vec::from_iter((0..count).map(weight));
        let is_regressed = basis.len() > forced;
        let terms = (is_regressed || !selection.terms.is_empty()).then(|| {
            let own = Vec::from_iter((0..count).map(|i| weights[i] / (1.0 - leverages[i]).sqrt()));
            let all = Vec::from_iter(shares.iter().map(|share| (share / rows as f64).sqrt()));
            [
                Mat::from_fn(count, features.ncols(), |i, k| own[i] * residuals[(i, k)]),
                Mat::from_fn(count, features.ncols(), |i, k| {
                    all[i] * (centred[(i, k)] - residuals[(i, k)])
                }),
            ]
        });
        Self {
            shares: shares.clone(),
            weights,
            uncovered: selection.uncovered,
            is_regressed,
            terms,
        }
    }
}
