//! The scale that all scores share.
//!
//! A score is roughly the logarithm of a Bayes factor, so that scores of different columns or kernels
//! can be averaged. Only their order over the labelings matters for the level.

/// Scores that are this close may differ by rounding alone. They are computed in single precision, whose
/// step at a score of 100 is 8 × 10⁻⁶, and the rest is a margin.
pub(crate) const ROUNDING: f64 = 1e-4;

/// The score of one z-score is this times its square. It is `chi_squared(1).0` = 0.446, rounded.
pub(crate) const SLOPE: f64 = 0.45;

/// Returns the slope and the intercept of the log Bayes factor of a χ² statistic with d degrees of freedom.
///
/// If each of its d terms has a normal effect of variance v, that is v/(1 + v) · χ²/2 − d/2 · log(1 + v).
/// The effects are taken to be of a size that the statistic can just detect: they raise its mean by
/// d·v = 3√(2d) + 4, which is three of its null standard deviations and 4 more. The 3 and the 4 are
/// choices, not derived. They affect the power, and never the level.
pub(crate) fn chi_squared(degrees: usize) -> (f64, f64) {
    let degrees = degrees as f64;
    let variance = (3.0 * (2.0 * degrees).sqrt() + 4.0) / degrees;
    (variance / (1.0 + variance) / 2.0, -degrees / 2.0 * variance.ln_1p())
}
