//! Rows that change sides together, and what their likeness does to a sum.

use super::found::UNLIKE;

/// Rows that change sides together.
pub struct Grouping {
    pub of_rows: Vec<u32>,
    pub counts: Vec<[u32; 2]>,
    pub reason: String,
    /// For each column, the correlation within a group.
    pub correlations: Vec<f64>,
    /// The column that names the groups, unless they are copies.
    pub name: Option<String>,
    pub is_named: bool,
    /// Whether the groups' own levels add to the difference between the samples.
    pub is_lopsided: bool,
}

impl Grouping {
    /// Where one sample has far larger groups, the factor by which the observed difference varies more than that
    /// of a labeling, which mixes the sizes. The rows of a group have this `correlation`.
    pub fn excess(&self, correlation: f64) -> f64 {
        let [x, y] = [0, 1].map(|side| {
            let sizes =
                self.counts.iter().map(|counts| f64::from(counts[side])).filter(|&size| size > 0.0);
            sizes.fold([0.0; 3], |[groups, rows, variance], size| {
                [groups + 1.0, rows + size, variance + size * (1.0 + (size - 1.0) * correlation)]
            })
        });
        let observed = x[2] / (x[1] * x[1]) + y[2] / (y[1] * y[1]);
        let are_alike = (1.0 / UNLIKE..=UNLIKE).contains(&(x[1] / x[0] / (y[1] / y[0])));
        if are_alike { 1.0 } else { (observed * x[1] * y[1] / (x[2] + y[2])).max(1.0) }
    }

    /// For each column, the variance of a sum over what it would be on independent rows.
    pub fn inflations(&self) -> Vec<f64> {
        let sizes = || self.counts.as_flattened().iter().map(|&size| f64::from(size));
        let typical = sizes().map(|size| size * size).sum::<f64>() / self.of_rows.len() as f64;
        self.correlations.iter().map(|correlation| 1.0 + (typical - 1.0) * correlation).collect()
    }
}
