//! The studentised statistic and its p-value.

use mmd_core::extension::permute_sums;
use mmd_core::{Outcome, Result};

use crate::CrossSettings;
use crate::algebra::centred;
use crate::settings::Form;
use crate::split::{Mean, Witness};

/// The normal approximation is trusted from this many evaluation rows in each sample,
const NORMAL_ROWS: usize = 100;
/// if the kurtosis is at most this share of their number, so that no few rows decide the result,
const NORMAL_KURTOSIS: f64 = 0.05;
/// and if the difference of the means has at most this skewness, which moves a level of 5% by 0.3%.
const NORMAL_SKEWNESS: f64 = 0.03;

/// How xMMD's statistic becomes a p-value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Calibration {
    /// `Normal` where it is accurate, and `Permutations` for fewer than 200 labelled rows in a
    /// sample, or a witness with rare or skewed values.
    #[default]
    Auto,
    /// The upper tail of the standard normal distribution, as in the papers.
    Normal,
    /// The distribution of xMMD's statistic when the evaluation rows are relabeled. That makes its level exact.
    Permutations,
}

/// T = (μ_X − μ_Y)/√(σ²_X + σ²_Y), and its p-value.
pub(crate) fn test(
    witness: &Witness,
    [x, y]: &[Mean; 2],
    settings: &CrossSettings,
) -> Result<Outcome> {
    // The values span −1 to 1, so a smaller variance than this is rounding.
    let studentise = |gap: f64, variance: f64| gap / variance.max(1e-24).sqrt();
    let statistic = studentise(x.estimate - y.estimate, x.variance + y.variance);

    let values = centred(&witness.pooled_values());
    let [m, n] = witness.halves.each_ref().map(|half| half.values.len() as f64);
    let is_normal = match settings.calibration {
        Calibration::Auto => is_nearly_normal(&values, m, n),
        calibration => calibration == Calibration::Normal,
    };
    if is_normal || settings.form == Form::Paper {
        return Ok(Outcome::from_normal(statistic));
    }
    let variance = witness.plain_means(settings.form).iter().map(|mean| mean.variance).sum();
    let relabeled = |sum: f64| studentise(sum / m + sum / n, variance);
    let draws = (settings.permutations, settings.seed);
    permute_sums(&values, m as usize, statistic, relabeled, draws)
}

/// It looks at the pooled values alone, so that choosing by it keeps the permutations exact.
fn is_nearly_normal(centred: &[f64], m: f64, n: f64) -> bool {
    let moment = |power| centred.iter().map(|value| value.powi(power)).sum::<f64>() / (m + n);
    let (skewness, kurtosis) = (moment(3) / moment(2).powf(1.5), moment(4) / moment(2).powi(2));
    let imbalance = (m.powi(-2) - n.powi(-2)) / (1.0 / m + 1.0 / n).powf(1.5);
    m.min(n) >= NORMAL_ROWS as f64
        && kurtosis <= NORMAL_KURTOSIS * m.min(n)
        && (skewness * imbalance).abs() <= NORMAL_SKEWNESS
}
