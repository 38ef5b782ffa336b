//! The views. Each gives every labeling a score, which is large if the labeling looks like drift.
//!
//! A score is roughly the logarithm of a Bayes factor, so that scores of different columns or kernels
//! can be averaged. Only their order over the labelings matters for the level.

pub(crate) mod columns;
pub(crate) mod joint;
pub(crate) mod sketch;
pub(crate) mod sums;

use mmd_core::kernels::engine::{exponentiate, vectorised};

/// Scores that are this close may differ by rounding alone.
pub(crate) const ROUNDING: f64 = 1e-4;

/// The score of one z-score is this times its square: `chi_squared(1).0`, nearly.
const SLOPE: f64 = 0.45;

/// For a χ² statistic with so many degrees of freedom, the slope and intercept of the log Bayes factor
/// against normal effects of a size that it can just detect.
fn chi_squared(degrees: usize) -> (f64, f64) {
    let degrees = degrees as f64;
    let variance = (3.0 * (2.0 * degrees).sqrt() + 4.0) / degrees;
    (variance / (1.0 + variance) / 2.0, -degrees / 2.0 * variance.ln_1p())
}

/// For each labeling, log mean exp over the `scores`, of which there is at least one.
pub(crate) fn soft_maximum<T: Copy + Into<f64>>(scores: &[impl AsRef<[T]>]) -> Vec<f64> {
    let mut largest = vec![f64::NEG_INFINITY; scores[0].as_ref().len()];
    let (mut sums, mut terms) = (vec![0.0; largest.len()], vec![0.0; largest.len()]);
    vectorised(
        #[inline(always)]
        || {
            for scores in scores {
                for (largest, &score) in largest.iter_mut().zip(scores.as_ref()) {
                    *largest = if score.into() > *largest { score.into() } else { *largest };
                }
            }
            for scores in scores {
                for ((term, largest), &score) in terms.iter_mut().zip(&largest).zip(scores.as_ref())
                {
                    *term = score.into() - largest;
                }
                exponentiate(&mut terms);
                sums.iter_mut().zip(&terms).for_each(|(sum, term)| *sum += term);
            }
        },
    );
    largest
        .iter()
        .zip(sums)
        .map(|(largest, sum)| largest + (sum / scores.len() as f64).ln())
        .collect()
}

/// Turns a sum over the smaller sample, of values whose pooled sum is 0, into a squared z-score.
#[derive(Clone, Copy)]
struct Standardiser {
    /// 1 over the standard deviation.
    scale: f32,
    /// Two thirds of the skewness.
    skew: f32,
}

impl Standardiser {
    /// `squares` and `cubes` are the pooled sums of those powers.
    fn new((m, n): (usize, usize), squares: f64, cubes: f64) -> Self {
        let rows = (m + n) as f64;
        let share = m.min(n) as f64 / rows;
        let variance = share * (1.0 - share) * squares * rows / (rows - 1.0);
        if variance < 1e-9 {
            return Self { scale: 0.0, skew: 0.0 };
        }
        let skewness =
            share * (1.0 - share) * (1.0 - 2.0 * share) * cubes / (variance * variance.sqrt());
        // Less than this moves a z-score of 3 by under 1%.
        let skew = if skewness.abs() < 0.02 { 0.0 } else { 2.0 / 3.0 * skewness as f32 };
        Self { scale: (1.0 / variance.sqrt()) as f32, skew }
    }

    /// The long tail is drawn in as a square root does for counts. Otherwise a rare value in a small
    /// sample would reach z = 10 by chance, and drown the other columns.
    #[inline(always)]
    fn square(self, sum: f32) -> f32 {
        let z = sum * self.scale;
        if self.skew == 0.0 {
            return z * z;
        }
        let stretch = if self.skew * z > 0.0 { self.skew * z } else { 0.0 };
        let drawn_in = 2.0 * z / (1.0 + (1.0 + stretch).sqrt());
        drawn_in * drawn_in
    }

    /// Runs a loop that calls [`square`](Self::square), compiled a second time for when there is no skew.
    #[inline(always)]
    fn specialise(self, work: impl FnOnce(Self)) {
        if self.skew == 0.0 { work(Self { skew: 0.0, ..self }) } else { work(self) }
    }

    #[inline(always)]
    fn apply(self, sums: &mut [f32]) {
        self.specialise(
            #[inline(always)]
            |this| sums.iter_mut().for_each(|sum| *sum = this.square(*sum)),
        );
    }
}
