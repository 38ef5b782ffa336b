//! The tests that train a model. [`Split`](super::Split) makes a test of each.
//!
//! ```
//! use experiments::baselines::Split;
//! use experiments::baselines::learned::Features;
//! use mmd_core::TwoSampleTest;
//!
//! let x: Vec<f64> = (0..100).map(|i| f64::from(i).sin()).collect();
//! let y: Vec<f64> = (100..200).map(|i| f64::from(i).sin() + 1.0).collect();
//! let outcome = Split::new(Features::mean_embedding().most_steps(10), 0).test(&x, &y)?;
//! assert!(outcome.rejects(0.05)?);
//! # Ok::<(), mmd_core::Error>(())
//! ```

mod classifier;
mod deep_kernel;
mod ensemble;
mod features;
mod hotelling;
mod network;
mod tensors;
mod training;

pub use classifier::{Classifier, Score, TrainedClassifier};
pub use deep_kernel::{DeepKernel, TrainedKernel};
pub use ensemble::{TrainedTrees, TreeEnsemble};
pub use features::{Features, TrainedFeatures};
pub use network::Architecture;

use mmd_core::extension::permute_sums;
use mmd_core::{Error, Outcome, Result, Settings};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

/// The relabelings of every test here.
const PERMUTATIONS: usize = Settings::DEFAULT_PERMUTATIONS;

/// The stream of a seed that training uses. The tests use others.
const TRAINING_STREAM: u64 = u64::MAX;

fn failure(cause: impl std::fmt::Debug) -> Error {
    Error::Method { message: format!("the model failed: {cause:?}") }
}

fn generator(seed: u64) -> ChaCha8Rng {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    rng.set_stream(TRAINING_STREAM);
    rng
}

/// The permutation test of `statistic`(mean score of X − mean score of Y).
fn mean_gap(
    scores: &[f64],
    (m, n): (usize, usize),
    statistic: fn(f64) -> f64,
    seed: u64,
) -> Result<Outcome> {
    let total: f64 = scores.iter().sum();
    let of_sum = |over_x: f64| statistic(over_x / m as f64 - (total - over_x) / n as f64);
    permute_sums(scores, m, of_sum(scores[..m].iter().sum()), of_sum, (PERMUTATIONS, seed))
}
