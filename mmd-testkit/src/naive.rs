//! The definitions as plain loops, sharing no code with the product, to check it against.

use mmd_core::kernels::{Kernel, Metric, Polynomial, Profile, Smoothness};

use crate::Table;

/// The distance between two rows.
pub fn distance(metric: Metric, a: &[f64], b: &[f64]) -> f64 {
    let gaps = a.iter().zip(b).map(|(a, b)| (a - b).abs());
    match metric {
        Metric::L1 => gaps.sum(),
        Metric::L2 => gaps.map(|gap| gap * gap).sum::<f64>().sqrt(),
    }
}

/// A profile at t = r/h.
pub fn profile(profile: &Profile, t: f64) -> f64 {
    let matern = |nu: f64, polynomial: fn(f64) -> f64| {
        let s = (2.0 * nu).sqrt() * t;
        polynomial(s) * (-s).exp()
    };
    match profile {
        Profile::Gaussian => (-t * t / 2.0).exp(),
        Profile::Laplace | Profile::Matern(Smoothness::Half) => (-t).exp(),
        Profile::Matern(Smoothness::ThreeHalves) => matern(1.5, |s| 1.0 + s),
        Profile::Matern(Smoothness::FiveHalves) => matern(2.5, |s| 1.0 + s + s * s / 3.0),
        Profile::Matern(Smoothness::SevenHalves) => {
            matern(3.5, |s| 1.0 + s + 2.0 * s * s / 5.0 + s.powi(3) / 15.0)
        }
        Profile::Matern(Smoothness::NineHalves) => matern(4.5, |s| {
            1.0 + s + 3.0 * s * s / 7.0 + 2.0 * s.powi(3) / 21.0 + s.powi(4) / 105.0
        }),
        Profile::InverseMultiquadric => (1.0 + t * t).powf(-0.5),
        Profile::RationalQuadratic { shape } => (1.0 + t * t / (2.0 * shape)).powf(-shape),
        Profile::Energy => -t,
        Profile::Custom(function) => function(t),
        other => panic!("there is no naive form of {other}"),
    }
}

/// A kernel on two rows.
pub fn kernel(kernel: &Kernel, a: &[f64], b: &[f64]) -> f64 {
    let dot = || a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    match kernel {
        Kernel::Radial { family, bandwidth } => {
            let scale = |u: usize| family.scales.as_ref().map_or(1.0, |scales| scales[u]);
            let gaps: Vec<f64> = (0..a.len()).map(|u| (a[u] - b[u]) / scale(u)).collect();
            profile(
                &family.profile,
                distance(family.metric, &gaps, &vec![0.0; a.len()]) / bandwidth,
            )
        }
        Kernel::Product { profile: factor, bandwidths } => {
            (0..a.len()).map(|u| profile(factor, (a[u] - b[u]).abs() / bandwidths[u])).product()
        }
        Kernel::Linear => dot(),
        Kernel::Polynomial(Polynomial { degree, scale, offset }) => {
            (scale * dot() + offset).powi(i32::from(*degree))
        }
        Kernel::Custom(function) => function(a, b),
        other => panic!("there is no naive form of {other}"),
    }
}

/// `function` on every two rows.
pub fn matrix(rows: &Table, function: impl Fn(&[f64], &[f64]) -> f64) -> Table {
    let values = rows.rows().flat_map(|a| rows.rows().map(|b| function(a, b)).collect::<Vec<_>>());
    Table { values: values.collect(), columns: rows.rows().len() }
}

/// The Gram matrix of the rows.
pub fn gram(of: &Kernel, rows: &Table) -> Table {
    matrix(rows, |a, b| kernel(of, a, b))
}

/// The mean of the entries (i, j) that `keep` accepts.
pub fn mean(matrix: &Table, keep: impl Fn(usize, usize) -> bool) -> f64 {
    let (mut sum, mut count) = (0.0, 0.0);
    for (i, row) in matrix.rows().enumerate() {
        for (_, value) in row.iter().enumerate().filter(|&(j, _)| keep(i, j)) {
            sum += value;
            count += 1.0;
        }
    }
    sum / count
}

/// The unbiased MMD² when the rows marked `true` are X.
pub fn mmd2(gram: &Table, in_x: &[bool]) -> f64 {
    mean(gram, |i, j| i != j && in_x[i] && in_x[j])
        + mean(gram, |i, j| i != j && !in_x[i] && !in_x[j])
        - 2.0 * mean(gram, |i, j| in_x[i] && !in_x[j])
}

/// Every way to mark `m` of `rows` rows, starting with the first `m`.
pub fn labelings(rows: usize, m: usize) -> Vec<Vec<bool>> {
    let subsets = (0..1_u32 << rows).filter(|subset| subset.count_ones() as usize == m);
    subsets.map(|subset| (0..rows).map(|i| subset >> i & 1 == 1).collect()).collect()
}

/// The share of `statistics` that reach the first, where values within 10⁻¹² are tied.
pub fn p_value(statistics: &[f64]) -> f64 {
    let reaching = statistics.iter().filter(|&&value| value >= statistics[0] - 1e-12);
    reaching.count() as f64 / statistics.len() as f64
}
