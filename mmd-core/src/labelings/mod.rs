//! Draws and stores the labelings: the ways to assign the pooled rows to X and Y.

mod bits;
mod block;
mod bundles;
mod contact;
mod sampler;
mod tally;
#[cfg(test)]
mod tests;
mod units;

pub(crate) use bits::LabelingBits;
pub(crate) use block::BLOCK;
pub(crate) use contact::Contact;
pub(crate) use units::Units;
