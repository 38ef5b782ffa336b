//! Makes statistics comparable between labelings that move units of rows, whose samples differ in size
//! and in how many neighbouring blocks they keep together.

use faer::Mat;
use mmd_kernels::Error;
use mmd_kernels::engine::{positive, vectorised};

use crate::engine::project_rows;
use crate::error::Result;
use crate::labelings::{Contact, LabelingBits, Units};
use crate::settings::Settings;

/// Neighbouring sums of a series can have a correlation near 1, but [`Resampled::contact_factors`] allows
/// only for next neighbours, and so for at most ½. This keeps every factor finite.
const MOST_CORRELATION: f64 = 0.45;

pub(crate) struct Resampled {
    pub balance: Balance,
    /// Each row's weight and the balance under those weights, if rows are weighted.
    pub weighted: Option<(Vec<f32>, Balance)>,
    /// The units and their own bits, where the labelings are stored row by row.
    pub units: Option<(Units, LabelingBits)>,
    contact: Option<Contact>,
    /// The mean number of rows in a unit.
    length: f64,
    excess: f64,
    has_strata: bool,
    /// Whether the weights are sampling weights, which every sum must use.
    pub is_bootstrap: bool,
}

/// How each labeling divides the rows' total weight.
pub(crate) struct Balance {
    /// The share p of the rows whose bit is set.
    shares: Vec<f64>,
    /// 1/√(p(1 − p)), over its value for the observed labeling. A centred sum's spread goes as the reciprocal.
    scales: Vec<f64>,
    /// Under a bootstrap, values are centred on the mean of the two samples' means, each weighted by its precision.
    /// This is the weight of the smaller sample's, less that of the other. Otherwise it is 0.
    pub lean: f64,
}

impl Balance {
    fn new(
        units: &Units,
        labels: &LabelingBits,
        weight: impl Fn(u32) -> f64,
        settings: &Settings,
    ) -> Self {
        let of_units = Mat::from_fn(units.len(), 1, |unit, _| {
            units.rows(unit).iter().map(|&row| weight(row)).sum()
        });
        let total: f64 = of_units.col_as_slice(0).iter().sum();
        let marked =
            project_rows(settings.tuning.instructions, labels, 0, of_units.as_ref(), false)
                .remove(0);
        let shares = Vec::from_iter(marked.into_iter().map(|marked| marked / total));
        let spread = |share: &f64| (share * (1.0 - share)).sqrt();
        Self {
            scales: shares.iter().map(|share| spread(&shares[0]) / spread(share)).collect(),
            shares,
            lean: 0.0,
        }
    }

    /// The total that the rows would have if all were at the centre, and half of what that exceeds their own by.
    fn leaning(&self, observed: f64, total: f64) -> (f64, f64) {
        let excess = 2.0 * self.lean * (observed - total / 2.0);
        (total + excess, excess / 2.0)
    }

    /// Takes from each labeling's sum its share of the `total`, and scales what is left.
    pub fn centre(&self, sums: &mut [f32], total: f64) {
        let (total, offset) = self.leaning(sums[0].into(), total);
        vectorised(
            #[inline(always)]
            || {
                for ((sum, share), scale) in sums.iter_mut().zip(&self.shares).zip(&self.scales) {
                    *sum = ((f64::from(*sum) - share * total + offset) * scale) as f32;
                }
            },
        );
    }

    /// As [`centre`](Self::centre), in double precision.
    pub fn centre_wide(&self, sums: &mut [f64], total: f64) {
        let (total, offset) = self.leaning(sums[0], total);
        for ((sum, share), scale) in sums.iter_mut().zip(&self.shares).zip(&self.scales) {
            *sum = (*sum - share * total + offset) * scale;
        }
    }
}

/// Scales sampling `weights` so that both samples have one total, and a centred sum of values that do not depend on
/// the weights has the variance that it would have under permutations.
pub(crate) fn scaled_weights(weights: &[f64], (m, n): (usize, usize)) -> Result<Vec<f32>> {
    if weights.len() != m + n {
        let (name, found, of) = ("weights", weights.len(), "pooled rows");
        return Err(Error::Count { name, found, expected: m + n, of }.into());
    }
    if let Some(&value) = weights.iter().find(|weight| !(0.0..f64::INFINITY).contains(*weight)) {
        let (name, range) = ("a weight", "finite and at least 0");
        return Err(Error::Setting { name, value, range }.into());
    }
    let mut shares = Vec::with_capacity(m + n);
    for weights in <[_; 2]>::from(weights.split_at(m)) {
        let total: f64 = weights.iter().sum();
        positive("the sum of each sample's weights", total)?;
        shares.extend(weights.iter().map(|weight| weight / total));
    }
    let squares: f64 = shares.iter().map(|share| share * share).sum();
    let total = 2.0 * (m as f64 * n as f64 / (m + n) as f64 / squares).sqrt();
    Ok(shares.into_iter().map(|share| (share * total) as f32).collect())
}

impl Resampled {
    /// `labels` has a row for each of the `units`.
    pub fn new(
        units: &Units,
        labels: &LabelingBits,
        weights: Option<Vec<f32>>,
        settings: &Settings,
    ) -> Self {
        let restriction = settings.restriction();
        let is_bootstrap = restriction.is_some_and(|resampling| resampling.weights.is_some());
        let weighted = weights.map(|weights| {
            let mut balance =
                Balance::new(units, labels, |row| weights[row as usize].into(), settings);
            // A sign changes no sum's spread, however many units have it.
            if is_bootstrap {
                balance.scales.fill(1.0);
                let mut variances = [0.0; 2];
                for unit in 0..units.len() {
                    let mass: f64 =
                        units.rows(unit).iter().map(|&row| f64::from(weights[row as usize])).sum();
                    variances[(labels.words(unit, 0)[0] & 1) as usize] += mass * mass;
                }
                balance.lean = (variances[0] - variances[1]) / (variances[0] + variances[1]);
            }
            (weights, balance)
        });
        Self {
            balance: Balance::new(units, labels, |_| 1.0, settings),
            weighted,
            excess: restriction.and_then(|resampling| resampling.excess).unwrap_or(1.0),
            has_strata: restriction.is_some_and(|resampling| resampling.strata.is_some()),
            is_bootstrap,
            units: None,
            contact: Contact::new(units, labels),
            length: units.of_row.len() as f64 / units.len() as f64,
        }
    }

    /// A sum over blocks whose neighbours have the correlation ρ has a variance in proportion to 1 + 2ρc, with
    /// c the labeling's contact. For blocks of L rows of a first-order autoregression whose integrated
    /// autocorrelation time is τ, ρ is nearly (τ − 1/τ)/(4L − 2τ).
    pub fn contact_factors(&self, memory: f64) -> Option<Vec<f32>> {
        let memory = memory.clamp(1.0, self.length.max(1.0));
        let correlation =
            ((memory - 1.0 / memory) / (4.0 * self.length - 2.0 * memory)).min(MOST_CORRELATION);
        let factor = |contact: &f64| {
            (1.0 + 2.0 * correlation * contact.clamp(-1.0, 1.0)).sqrt().recip() as f32
        };
        Some(self.contact.as_ref()?.0.iter().map(factor).collect())
    }

    /// Centres the sums of a value that has this `total`. Within strata, what the samples' mix adds to every labeling
    /// is taken out too.
    pub fn centre_sums(&self, sums: &mut [f64], total: f64) {
        let balance = self.weighted.as_ref().map_or(&self.balance, |(_, balance)| balance);
        balance.centre_wide(sums, total);
        if self.has_strata {
            let mean = sums.iter().sum::<f64>() / sums.len() as f64;
            sums.iter_mut().for_each(|sum| *sum -= mean);
        }
    }

    pub fn centre_quadratic(&self, values: &mut [f64]) {
        self.contact.iter().for_each(|contact| contact.remove_from(values));
        values[0] /= self.excess;
        let mean = values.iter().sum::<f64>() / values.len() as f64;
        values.iter_mut().for_each(|value| *value -= mean);
    }
}
