//! Public data sets: where they come from, and how they are read.

pub mod cifar;
pub mod htru2;
pub mod mnist;
pub mod series;
mod store;

pub use store::{Missing, Store};
