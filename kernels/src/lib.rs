#![doc = include_str!("../README.md")]

mod bandwidth;
mod distances;
mod draw;
mod error;
mod exponential;
mod gram;
mod instructions;
#[cfg(any(feature = "faer", feature = "nalgebra", feature = "ndarray"))]
mod interop;
mod kernel;
mod matrix;
mod pilot;
mod pooled;
mod precomputed;
mod profile;
mod rows;
mod sample;
mod tile;

pub use bandwidth::{Grid, Kernels, coordinate_medians, median_heuristic};
pub use error::{Error, Result, Side};
pub use kernel::{Family, Kernel, Metric, Polynomial};
pub use matrix::{Matrix, distance_matrix, gram_matrix, kernel_means};
pub use pooled::Pooled;
pub use profile::{Profile, Smoothness};
pub use rows::LARGEST_VALUE;
pub use sample::{Element, Sample};

/// The parts that an engine is built from. Running a test needs none of them.
pub mod engine {
    pub use crate::bandwidth::proportions;
    pub use crate::distances::{Distances, NarrowDistances, WideDistances};
    pub use crate::draw::Draw;
    pub use crate::error::positive;
    pub use crate::exponential::exponentiate;
    pub use crate::gram::Gram;
    pub use crate::instructions::{Instructions, vectorised};
    pub use crate::matrix::{Sweep, sweep};
    pub use crate::pilot::Pilot;
    pub use crate::profile::Form;
    pub use crate::tile::Tile;
}
