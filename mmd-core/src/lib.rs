#![doc = include_str!("../README.md")]

mod arithmetic;
mod engine;
mod error;
mod estimators;
mod labelings;
mod mmd;
mod outcome;
mod progress;
mod settings;
mod test;
mod triangle;

pub use engine::{KernelNull, NullTable};
pub use error::{Error, Result};
pub use estimators::{Estimator, mmd2};
pub use labelings::Labelings;
pub use mmd::{Mmd, MmdDetails};
pub use mmd_kernels as kernels;
pub use outcome::{Outcome, check_alpha};
pub use progress::Progress;
pub use settings::{Engine, Settings, Tuning};
pub use test::{PermutationTest, TwoSampleTest};

/// The traits that give tests their methods, and the types that their settings take.
pub mod prelude {
    pub use mmd_kernels::{Family, Grid, Kernel, Kernels, Metric, Pooled, Profile, Sample};

    pub use crate::{Engine, Labelings, PermutationTest, TwoSampleTest};
}
