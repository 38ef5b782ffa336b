//! C2ST-S and C2ST-L: tests on the output of a network that tells X from Y (Lopez-Paz and Oquab, 2017;
//! Cheng and Cloninger, 2019).

use burn::module::Module;
use burn::tensor::activation::{log_softmax, relu, softmax};
use mmd_core::kernels::Pooled;
use mmd_core::{Outcome, Result};

use super::network::{Linear, Network};
use super::tensors::{Matrix, halves, inputs, values};
use super::training::minimise;
use super::{Architecture, generator, mean_gap};
use crate::baselines::{Learner, Model};

/// What a row's output counts as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Score {
    /// C2ST-S: 1 if X is the likelier class, and otherwise 0.
    Class,
    /// C2ST-L: the probability of X.
    Probability,
}

/// Trains a network, followed by ReLU, a linear map to two classes and a softmax, on cross-entropy.
/// The statistic is the absolute gap between the samples' mean scores.
#[derive(Clone, Copy, Debug)]
pub struct Classifier {
    /// The network.
    pub architecture: Architecture,
    /// The passes over the training rows.
    pub epochs: usize,
    /// It does not affect training.
    pub score: Score,
}

/// The network that a [`Classifier`] has trained.
#[derive(Clone, Debug)]
pub struct TrainedClassifier {
    layers: Layers,
    /// Another score makes another test of the same network.
    pub score: Score,
}

#[derive(Module, Debug)]
struct Layers {
    network: Network,
    classes: Linear,
}

impl Layers {
    /// Those of X, and those of Y.
    fn probabilities(&self, rows: Matrix) -> Matrix {
        softmax(self.classes.apply(relu(self.network.apply(rows))), 1)
    }
}

impl Learner for Classifier {
    type Model = TrainedClassifier;

    fn train(&self, training: &Pooled, seed: u64) -> Result<TrainedClassifier> {
        let (rows, rng) = (inputs(training)?, &mut generator(seed));
        let network = Network::new(self.architecture, rows.dims()[1], rng)?;
        let start = Layers { classes: Linear::new(network.features(), 2, rng), network };
        let loss = |layers: &Layers, batch| {
            // The authors' loss applies a second softmax to the probabilities.
            let [x, y] = halves(log_softmax(layers.probabilities(batch), 1));
            (x.narrow(1, 0, 1) + y.narrow(1, 1, 1)).mean() / -2.0
        };
        let layers = minimise(start, loss, rows, (self.architecture, self.epochs), rng);
        Ok(TrainedClassifier { layers, score: self.score })
    }
}

impl Model for TrainedClassifier {
    fn test(&self, held_out: &Pooled, seed: u64) -> Result<Outcome> {
        let mut scores = values(self.layers.probabilities(inputs(held_out)?).narrow(1, 0, 1))?;
        if self.score == Score::Class {
            scores.iter_mut().for_each(|score| *score = f64::from(*score > 0.5));
        }
        mean_gap(&scores, held_out.sizes(), f64::abs, seed)
    }
}
