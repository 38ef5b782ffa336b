#![doc = include_str!("../README.md")]

mod agg;
mod correction;
mod outcome;
mod statistic;
mod weights;

pub use agg::Agg;
pub use correction::Correction;
pub use mmd_core::{Error, Outcome, Progress, Result, kernels};
pub use outcome::{AggDetails, Decision, KernelVerdict};
pub use weights::Weights;

/// [`Agg`], the traits that give it its methods, and the types that its settings take.
pub mod prelude {
    pub use mmd_core::prelude::*;

    pub use crate::{Agg, Correction, Weights};
}
