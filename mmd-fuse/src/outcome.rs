//! What MMD-FUSE reports beside the common outcome.

use mmd_core::kernels::Kernel;

/// The evidence behind the fused statistic.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FuseDetails {
    /// Each kernel, in the order given.
    pub kernels: Vec<KernelScore>,
    /// The η that was used.
    pub temperature: f64,
}

/// One kernel's part in the observed statistic.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct KernelScore {
    /// The kernel, with the bandwidth that was used.
    pub kernel: Kernel,
    /// Its prior weight. The weights sum to 1.
    pub weight: f64,
    /// Its unbiased MMD², which is negative if the samples are more alike than chance would make them.
    pub mmd2: f64,
    /// MMD²/√N̂.
    pub normalised: f64,
    /// Its term's share of the sum in the soft maximum. The shares sum to 1.
    pub share: f64,
}
