#![doc = include_str!("../README.md")]

mod arithmetic;
mod divisions;
mod effect;
mod engine;
mod error;
mod estimators;
mod labelings;
mod mmd;
mod normal;
mod outcome;
mod pairs;
mod progress;
mod ranks;
mod settings;
mod spectrum;
mod sums;
mod test;
mod triangle;
mod witness;

pub use divisions::Divisions;
pub use effect::Effect;
pub use engine::{KernelNull, NullTable, Request};
pub use error::{Error, Result};
pub use estimators::{Estimator, mmd2};
pub use labelings::Labelings;
pub use mmd::{Mmd, MmdDetails};
pub use mmd_kernels as kernels;
pub use normal::upper_tail as normal_tail;
pub use outcome::{Outcome, TIE, check_alpha};
pub use pairs::Pairs;
pub use progress::{Monitor, Progress, Tracker};
pub use ranks::Ranks;
pub use settings::{Engine, Settings, Tuning};
pub use spectrum::SpectralNull;
pub use sums::permute_sums;
pub use test::{PermutationTest, TwoSampleTest};
pub use witness::witness;

/// The counting engine's tiles as tasks for other machines. It holds no scheduler or transport.
///
/// A [`Cluster`](cluster::Cluster) serves radial kernels without per-coordinate scales, on all pairs of
/// two samples, under random labelings. Anything else, and any kernel that needs the exact engine,
/// runs where the test was called.
pub mod cluster {
    pub use crate::engine::{Cluster, Worker, add};
}

/// The traits that give tests their methods, and the types that their settings take.
pub mod prelude {
    pub use mmd_kernels::{Family, Grid, Kernel, Kernels, Metric, Pooled, Profile, Sample};

    pub use crate::{Engine, Labelings, Pairs, PermutationTest, TwoSampleTest};
}
