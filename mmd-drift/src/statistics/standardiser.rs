//! Sums as squared z-scores, in loops that vectorise.

use mmd_core::Divisions;

use crate::dependence::Likeness;

/// Turns a sum over the smaller sample, of values whose pooled sum is 0, into a squared z-score.
#[derive(Clone, Copy)]
pub(super) struct Standardiser {
    /// The reciprocal of the sum's standard deviation.
    scale: f32,
    /// Two thirds of the sum's skewness. With that factor, [`square`](Self::square) agrees to first order
    /// with the Cornish-Fisher term, skewness × z²/6.
    skew: f32,
    /// A factor on the observed sum alone, which [`apply`](Self::apply) uses and [`square`](Self::square) does not.
    pub observed: f32,
}

impl Standardiser {
    /// `squares` and `cubes` are the pooled sums of those powers.
    pub fn new((m, n): (usize, usize), squares: f64, cubes: f64) -> Self {
        let rows = (m + n) as f64;
        let share = m.min(n) as f64 / rows;
        let variance = share * (1.0 - share) * squares * rows / (rows - 1.0);
        if variance < 1e-9 {
            return Self { scale: 0.0, skew: 0.0, observed: 1.0 };
        }
        let skewness =
            share * (1.0 - share) * (1.0 - 2.0 * share) * cubes / (variance * variance.sqrt());
        Self::of_moments(variance, skewness)
    }

    fn of_moments(variance: f64, skewness: f64) -> Self {
        // A smaller skewness moves a z-score of 3 by under 1%.
        let skew = if skewness.abs() < 0.02 { 0.0 } else { 2.0 / 3.0 * skewness as f32 };
        Self { scale: (1.0 / variance.sqrt()) as f32, skew, observed: 1.0 }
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
        sums[0] *= self.observed;
        self.specialise(
            #[inline(always)]
            |this| sums.iter_mut().for_each(|sum| *sum = this.square(*sum)),
        );
    }
}

/// An autocorrelation time that is measured in a short series comes out too low, and it is measured on two
/// functions of a column only. It is raised by this factor, which `experiments dependence` bears out.
const MARGIN: f64 = 1.5;

/// An autocorrelation time with its [`MARGIN`].
pub(crate) fn raised(time: f64) -> f64 {
    if time > 1.0 { MARGIN * time } else { 1.0 }
}

/// How the centred sums of some values are standardised under a resampling other than plain rows.
pub(super) struct Calibration {
    /// These even out the sums' variance between the labelings.
    factors: Option<Vec<f32>>,
    /// The most that their variance can be, as a multiple of what it is on independent rows.
    bound: Option<f64>,
    /// Under a bootstrap, the least that it can be, as such a multiple.
    floor: Option<f64>,
}

/// The means of the values' first three powers, in a fixed order that vectorises.
#[inline(always)]
fn moments(values: &[f32]) -> [f64; 3] {
    let (mut strands, (chunks, rest)) = ([[0.0; 8]; 3], values.as_chunks::<8>());
    let last = std::array::from_fn(|k| rest.get(k).copied().unwrap_or(0.0));
    for chunk in chunks.iter().chain([&last]) {
        for (k, &value) in chunk.iter().enumerate() {
            strands[0][k] += value;
            strands[1][k] += value * value;
            strands[2][k] += value * value * value;
        }
    }
    strands.map(|strands| strands.into_iter().map(f64::from).sum::<f64>() / values.len() as f64)
}

impl Calibration {
    /// There is none for plain rows, whose moments are known.
    pub fn new(divisions: &Divisions, likeness: Likeness) -> Option<Self> {
        divisions.is_resampled().then(|| {
            let mut factors = likeness
                .memory
                .filter(|&time| time > 1.0)
                .and_then(|time| divisions.contact_factors(raised(time)));
            if likeness.excess > 1.0 {
                factors.get_or_insert_with(|| vec![1.0; divisions.labelings()])[0] /=
                    likeness.excess.sqrt() as f32;
            }
            Self {
                factors,
                bound: likeness.memory.map(|_| raised(likeness.inflation)),
                floor: divisions.is_bootstrap().then_some(likeness.inflation),
            }
        })
    }

    pub fn even_out(&self, sums: &mut [f64]) {
        sums.iter_mut()
            .zip(self.factors.iter().flatten())
            .for_each(|(sum, &factor)| *sum *= f64::from(factor));
    }

    /// Evens out the sums, and centres them on their mean over the labelings.
    #[inline(always)]
    pub fn centre(&self, sums: &mut [f32]) {
        if let Some(factors) = &self.factors {
            sums.iter_mut().zip(factors).for_each(|(sum, factor)| *sum *= factor);
        }
        let mean = moments(sums)[0] as f32;
        sums.iter_mut().for_each(|sum| *sum -= mean);
    }

    /// The standardiser of centred `sums` that on independent rows would have the one called `plain`.
    ///
    /// A spread that is learned from a few blocks is noisy, and drift adds to it. So a column whose rows are
    /// not alike keeps its own, and no other gets more than its memory allows.
    #[inline(always)]
    pub fn fit(&self, plain: Standardiser, sums: &[f32]) -> Standardiser {
        if plain.scale == 0.0 || self.bound == Some(1.0) && self.floor.is_none() {
            return plain;
        }
        let ([_, variance, cubes], usual) = (moments(sums), f64::from(plain.scale).powi(-2));
        // A sum that hardly varies, as that of an entity's own column does not, holds only rounding.
        if variance < 1e-4 * usual {
            return Standardiser { scale: 0.0, skew: 0.0, observed: 1.0 };
        }
        // Signs cannot show the spread of rare values that one sample happens to lack, so the observed sum is
        // allowed at least its usual one.
        if let Some(floor) = self.floor {
            let observed = (variance / (floor * usual)).min(1.0).sqrt() as f32;
            return Standardiser { observed, ..Standardiser::of_moments(variance, 0.0) };
        }
        let held = self.bound.map_or(variance, |bound| variance.min(bound * usual));
        Standardiser::of_moments(held, cubes / (variance * variance.sqrt()))
    }
}
