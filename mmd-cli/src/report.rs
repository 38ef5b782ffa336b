//! Everything that a run found. `--json` prints it as it is.

use mmd_agg::KernelVerdict;
use mmd_core::kernels::Kernel;
use mmd_core::{Outcome, Result};
use serde::Serialize;

use crate::arguments::{Method, TestArguments};
use crate::assistance::Assistance;
use crate::columns::Samples;

#[derive(Serialize)]
pub struct Report {
    pub method: Method,
    #[serde(flatten)]
    pub finding: Finding,
    pub alpha: f64,
    pub m: usize,
    pub n: usize,
    pub dimensions: usize,
    pub seed: u64,
    pub seconds: Seconds,
    pub notes: Vec<String>,
}

/// The part that comes from the test.
#[derive(Serialize)]
pub struct Finding {
    pub statistic: f64,
    pub p_value: f64,
    pub reject: bool,
    pub smallest_p_value: f64,
    pub permutations: usize,
    pub exhaustive: bool,
    pub kernels: Vec<KernelRow>,
    #[serde(flatten)]
    pub assistance: Option<Assistance>,
}

#[derive(Serialize)]
pub struct KernelRow {
    pub kernel: String,
    pub bandwidth: Option<f64>,
    pub mmd2: f64,
    #[serde(flatten)]
    pub role: Role,
}

/// What a kernel contributed.
#[derive(Serialize)]
#[serde(untagged)]
pub enum Role {
    /// A part of one statistic.
    Term { share: f64 },
    /// A test of its own.
    Test { weight: f64, quantile: f64, p_value: f64, threshold: f64, reject: bool },
}

#[derive(Serialize)]
pub struct Seconds {
    pub read: f64,
    pub test: f64,
}

impl KernelRow {
    pub fn new(kernel: &Kernel, mmd2: f64, share: f64) -> Self {
        Self::with_role(kernel, mmd2, Role::Term { share })
    }

    fn with_role(kernel: &Kernel, mmd2: f64, role: Role) -> Self {
        Self { kernel: kernel.to_string(), bandwidth: kernel.bandwidth(), mmd2, role }
    }
}

impl From<&KernelVerdict> for KernelRow {
    fn from(verdict: &KernelVerdict) -> Self {
        let &KernelVerdict { weight, quantile, p_value, threshold, rejects: reject, .. } = verdict;
        let role = Role::Test { weight, quantile, p_value, threshold, reject };
        Self::with_role(&verdict.kernel, verdict.mmd2, role)
    }
}

impl Finding {
    pub fn new<D>(outcome: &Outcome<D>, alpha: f64, kernels: Vec<KernelRow>) -> Result<Self> {
        Ok(Self {
            statistic: outcome.statistic,
            p_value: outcome.p_value,
            reject: outcome.rejects(alpha)?,
            smallest_p_value: outcome.smallest_p_value,
            permutations: outcome.null_values.len(),
            exhaustive: outcome.exhaustive,
            kernels,
            assistance: None,
        })
    }
}

impl Report {
    pub fn new(
        arguments: &TestArguments,
        samples: Samples,
        finding: Finding,
        seconds: Seconds,
    ) -> Self {
        let mut notes = samples.notes;
        let unlabelled = finding.assistance.iter().flat_map(|assistance| &assistance.unlabelled);
        for (rows, file) in unlabelled.zip([&arguments.reference, &arguments.current]) {
            if let Some(reason) = &rows.left_out {
                notes.push(format!("No unlabelled row of {} was used: {reason}.", file.display()));
            }
        }
        if finding.smallest_p_value > arguments.alpha {
            notes.push(format!(
                "The test could not have rejected: with so few distinct rows, no p-value below {:.3} is possible.",
                finding.smallest_p_value
            ));
        }
        if arguments.method.always_permutes() && finding.kernels.iter().all(|row| row.mmd2 < 0.0) {
            notes.push(
                "MMD² is negative because its estimate is unbiased: it averages 0 without drift, and falls \
                 below 0 when the samples are more alike than two random draws, as when they share rows."
                    .into(),
            );
        }
        Self {
            method: arguments.method,
            finding,
            alpha: arguments.alpha,
            m: samples.reference.rows(),
            n: samples.current.rows(),
            dimensions: samples.reference.columns(),
            seed: arguments.seed,
            seconds,
            notes,
        }
    }
}
