#![doc = include_str!("../README.md")]

mod fuse;
mod outcome;
mod statistic;

pub use fuse::Fuse;
pub use mmd_core::{Error, Outcome, Progress, Result, kernels};
pub use outcome::{FuseDetails, KernelScore};

/// [`Fuse`], the traits that give it its methods, and the types that its settings take.
pub mod prelude {
    pub use mmd_core::prelude::*;

    pub use crate::Fuse;
}
