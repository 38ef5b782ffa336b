//! How the level is shared among the kernels.

use std::collections::HashMap;
use std::f64::consts::PI;

use mmd_core::Result;
use mmd_core::kernels::Kernel;
use mmd_core::kernels::engine::proportions;

/// The weight wₖ of each kernel.
///
/// A rule gives every family (the kernels with one profile and metric) an equal share. Within a
/// family it numbers the bandwidths i = 1 to L from the smallest.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Weights {
    /// Equal.
    #[default]
    Uniform,
    /// In proportion to 1/i, which favours fine differences.
    Decreasing,
    /// In proportion to 1/(L + 1 − i), which favours broad ones.
    Increasing,
    /// In proportion to 1/(|(L + 1)/2 − i| + c), with c = 1 for odd L and ½ for even L.
    Centred,
    /// 6/(π²ℓ²) for ℓ = L + 1 − i. These sum to less than 1, which only Bonferroni's rule notices.
    InverseSquare,
    /// One positive number for each kernel, in the kernels' order. They are scaled to sum to 1.
    Given(Vec<f64>),
}

impl Weights {
    pub(crate) fn resolve(&self, kernels: &[Kernel]) -> Result<Vec<f64>> {
        let rule: fn(f64, f64) -> f64 = match self {
            Self::Given(weights) => return Ok(proportions(weights, kernels.len())?),
            Self::Uniform => |_, _| 1.0,
            Self::Decreasing => |i, _| 1.0 / i,
            Self::Increasing => |i, last| 1.0 / (last + 1.0 - i),
            Self::Centred => |i, last| 1.0 / (((last + 1.0) / 2.0 - i).abs().floor() + 1.0),
            Self::InverseSquare => |i, last| (last + 1.0 - i).powi(-2),
        };
        let families = families(kernels);
        let mut weights = vec![0.0; kernels.len()];
        for family in &families {
            let terms = (1..=family.len()).map(|i| rule(i as f64, family.len() as f64));
            let total =
                if *self == Self::InverseSquare { PI * PI / 6.0 } else { terms.clone().sum() };
            for (&k, term) in family.iter().zip(terms) {
                weights[k] = term / total / families.len() as f64;
            }
        }
        Ok(weights)
    }
}

/// The positions of each family's kernels, by rising bandwidth.
fn families(kernels: &[Kernel]) -> Vec<Vec<usize>> {
    let bandwidth = |k: usize| kernels[k].bandwidth().unwrap_or(0.0);
    let mut order: Vec<usize> = (0..kernels.len()).collect();
    order.sort_by(|&a, &b| bandwidth(a).total_cmp(&bandwidth(b)));
    let mut families: HashMap<String, Vec<usize>> = HashMap::new();
    order.into_iter().for_each(|k| families.entry(kernels[k].to_string()).or_default().push(k));
    families.into_values().collect()
}

impl From<Vec<f64>> for Weights {
    fn from(weights: Vec<f64>) -> Self {
        Self::Given(weights)
    }
}

impl<const L: usize> From<[f64; L]> for Weights {
    fn from(weights: [f64; L]) -> Self {
        Self::Given(weights.into())
    }
}
