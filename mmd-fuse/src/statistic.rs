//! The statistic: normalise each kernel's MMD², then take a soft maximum.

use mmd_core::KernelNull;
use mmd_core::kernels::engine::exponentiate;
use rayon::prelude::*;

/// T = (1/η)·log Σₖ wₖ·exp(η·tₖ), with tₖ = MMD²ₖ/√N̂ₖ.
pub(crate) struct SoftMaximum<'a> {
    kernels: &'a [KernelNull],
    weights: &'a [f64],
    temperature: f64,
    /// 1/√N̂ₖ, or 0 for a kernel that is zero on every pair.
    normalisers: Vec<f64>,
}

impl<'a> SoftMaximum<'a> {
    pub fn new(kernels: &'a [KernelNull], weights: &'a [f64], temperature: f64) -> Self {
        let normaliser = |kernel: &KernelNull| match kernel.mean_square.is_normal() {
            true => 1.0 / kernel.mean_square.sqrt(),
            false => 0.0,
        };
        Self {
            kernels,
            weights,
            temperature,
            normalisers: kernels.iter().map(normaliser).collect(),
        }
    }

    /// tₖ under a labeling.
    pub fn normalised(&self, k: usize, labeling: usize) -> f64 {
        self.kernels[k].mmd2[labeling] * self.normalisers[k]
    }

    /// Writes each η·(tₖ − max), whose exponential cannot overflow, and returns that maximum.
    fn exponents(&self, labeling: usize, out: &mut [f64]) -> f64 {
        out.iter_mut().enumerate().for_each(|(k, out)| *out = self.normalised(k, labeling));
        let largest = out.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        out.iter_mut().for_each(|out| *out = self.temperature * (*out - largest));
        largest
    }

    fn weighted<'s>(&'s self, values: &'s [f64]) -> impl Iterator<Item = f64> + 's {
        self.weights.iter().zip(values).map(|(weight, value)| weight * value)
    }

    fn statistic(&self, labeling: usize, terms: &mut [f64]) -> f64 {
        let largest = self.exponents(labeling, terms);
        exponentiate(terms);
        let sum: f64 = self.weighted(terms).sum();
        if sum < 0.9999 {
            return largest + sum.ln() / self.temperature;
        }
        // So near 1, the sum has rounded away the differences between the kernels.
        self.exponents(labeling, terms);
        terms.iter_mut().for_each(|term| *term = term.exp_m1());
        largest + self.weighted(terms).sum::<f64>().ln_1p() / self.temperature
    }

    /// T under every labeling.
    pub fn statistics(&self) -> Vec<f64> {
        let labelings = (0..self.kernels[0].mmd2.len()).into_par_iter().with_min_len(256);
        let scratch = || vec![0.0; self.kernels.len()];
        labelings.map_init(scratch, |terms, labeling| self.statistic(labeling, terms)).collect()
    }

    /// Each kernel's share of the sum, under the observed labeling.
    pub fn shares(&self) -> Vec<f64> {
        let mut terms = vec![0.0; self.kernels.len()];
        self.exponents(0, &mut terms);
        exponentiate(&mut terms);
        let sum: f64 = self.weighted(&terms).sum();
        self.weighted(&terms).map(|term| term / sum).collect()
    }

    /// T moves by no more than the tₖ that moves most.
    pub fn rounding(&self) -> f64 {
        let roundings = self.kernels.iter().zip(&self.normalisers);
        roundings.map(|(kernel, normaliser)| kernel.rounding * normaliser).fold(0.0, f64::max)
    }
}
