//! Sums as squared z-scores, in loops that vectorise.

/// Turns a sum over the smaller sample, of values whose pooled sum is 0, into a squared z-score.
#[derive(Clone, Copy)]
pub(super) struct Standardiser {
    /// The reciprocal of the sum's standard deviation.
    scale: f32,
    /// Two thirds of the sum's skewness. With that factor, [`square`](Self::square) agrees to first order
    /// with the Cornish-Fisher term, skewness × z²/6.
    skew: f32,
}

impl Standardiser {
    /// `squares` and `cubes` are the pooled sums of those powers.
    pub fn new((m, n): (usize, usize), squares: f64, cubes: f64) -> Self {
        let rows = (m + n) as f64;
        let share = m.min(n) as f64 / rows;
        let variance = share * (1.0 - share) * squares * rows / (rows - 1.0);
        if variance < 1e-9 {
            return Self { scale: 0.0, skew: 0.0 };
        }
        let skewness =
            share * (1.0 - share) * (1.0 - 2.0 * share) * cubes / (variance * variance.sqrt());
        // A smaller skewness moves a z-score of 3 by under 1%.
        let skew = if skewness.abs() < 0.02 { 0.0 } else { 2.0 / 3.0 * skewness as f32 };
        Self { scale: (1.0 / variance.sqrt()) as f32, skew }
    }

    /// The long tail is drawn in as a square root does for counts. Otherwise a rare value in a small
    /// sample would reach z = 10 by chance, and drown the other columns.
    #[inline(always)]
    pub fn square(self, sum: f32) -> f32 {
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
    pub fn specialise(self, work: impl FnOnce(Self)) {
        if self.skew == 0.0 { work(Self { skew: 0.0, ..self }) } else { work(self) }
    }

    #[inline(always)]
    pub fn apply(self, sums: &mut [f32]) {
        self.specialise(
            #[inline(always)]
            |this| sums.iter_mut().for_each(|sum| *sum = this.square(*sum)),
        );
    }
}
