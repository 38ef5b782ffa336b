//! Draws and stores the labelings: the ways to assign the pooled rows to X and Y.

mod bits;
mod block;
mod groups;
mod sampler;
mod tally;
#[cfg(test)]
mod tests;

pub(crate) use bits::LabelingBits;
pub(crate) use block::BLOCK;
pub(crate) use groups::Groups;
