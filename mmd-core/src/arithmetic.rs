//! Sums over slices, in a fixed order that vectorises.

use mmd_kernels::engine::vectorised;

/// Adds each term to its total.
#[inline(always)]
pub(crate) fn add(totals: &mut [f64], terms: &[f64]) {
    totals.iter_mut().zip(terms).for_each(|(total, term)| *total += term);
}

/// Σ term(value).
#[inline(always)]
pub(crate) fn sum(values: &[f64], term: impl Fn(f64) -> f64) -> f64 {
    let (chunks, rest) = values.as_chunks::<8>();
    let mut strands = [0.0; 8];
    for chunk in chunks {
        strands.iter_mut().zip(chunk).for_each(|(strand, &value)| *strand += term(value));
    }
    strands.into_iter().chain(rest.iter().map(|&value| term(value))).sum()
}

/// The root mean square about the mean.
pub(crate) fn standard_deviation(values: &[f64]) -> f64 {
    let count = values.len() as f64;
    vectorised(
        #[inline(always)]
        || {
            let mean = sum(values, |value| value) / count;
            (sum(values, |value| (value - mean) * (value - mean)) / count).sqrt()
        },
    )
}

/// The aᵢ for which kᵢⱼ − aᵢ − aⱼ sums to 0 along every row, diagonal apart (U-centring), given
/// those sums of kᵢⱼ.
pub(crate) fn row_effects(row_sums: &[f64]) -> Vec<f64> {
    let rows = row_sums.len() as f64;
    let common = row_sums.iter().sum::<f64>() / 2.0 / (rows - 1.0);
    row_sums.iter().map(|sum| (sum - common) / (rows - 2.0)).collect()
}

/// Adds up `terms` in a fixed order that vectorises.
#[inline(always)]
pub(crate) fn total<T: Copy + Default + std::ops::Add<Output = T> + Into<f64>>(terms: &[T]) -> f64 {
    let mut strands = [T::default(); 16];
    let (chunks, rest) = terms.as_chunks::<16>();
    for chunk in chunks {
        strands = std::array::from_fn(|k| strands[k] + chunk[k]);
    }
    let eight: [T; 8] = std::array::from_fn(|k| strands[k] + strands[k + 8]);
    let four: [T; 4] = std::array::from_fn(|k| eight[k] + eight[k + 4]);
    rest.iter().fold((four[0] + four[2]) + (four[1] + four[3]), |sum, &term| sum + term).into()
}
