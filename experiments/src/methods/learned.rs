//! The line-ups of the tests that train a model.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};

use mmd_core::Result;

use super::{Method, Verdict};
use crate::baselines::learned::{
    Architecture, Classifier, DeepKernel, Features, Score, TrainedClassifier, TreeEnsemble,
};
use crate::baselines::{Learner, Split};
use crate::table::{Training, Trial};

/// It takes the place of AutoML, but is another test.
const TREES: &str = "Tree ensemble";

/// Those of the MMD-FUSE paper's synthetic tables. Each trains on half of the rows.
pub fn on_rows(Training { epochs, most_steps, .. }: Training) -> [Method; 4] {
    fn halved(name: &str, learner: impl Learner + Copy + 'static) -> Method {
        Method::test(name, move |trial| Split::new(learner, trial.seed))
    }
    [
        halved("MMD-D", DeepKernel { architecture: Architecture::Perceptron, epochs }),
        halved("ME", Features::mean_embedding().most_steps(most_steps)),
        halved("SCF", Features::smooth_characteristic().most_steps(most_steps)),
        halved(TREES, TreeEnsemble::default()),
    ]
}

/// Those of the CIFAR table. Each trains on `rows` images a side.
pub fn on_images(rows: usize, Training { epochs, most_steps, .. }: Training) -> [Method; 6] {
    let architecture = Architecture::Convolutional;
    let classifier =
        Arc::new(Models::new(Classifier { architecture, epochs, score: Score::Class }, rows));
    let scored = |name, score| {
        let models = Arc::clone(&classifier);
        Method::new(name, move |trial| {
            let mut model = TrainedClassifier::clone(&*models.get(trial)?);
            model.score = score;
            models.test(&model, trial)
        })
    };
    [
        Models::new(DeepKernel { architecture, epochs }, rows).method("MMD-D"),
        Models::new(Features::mean_embedding().for_images().most_steps(most_steps), rows)
            .method("ME"),
        Models::new(Features::smooth_characteristic().for_images().most_steps(most_steps), rows)
            .method("SCF"),
        Models::new(TreeEnsemble::default(), rows).method(TREES),
        scored("C2ST-L", Score::Probability),
        scored("C2ST-S", Score::Class),
    ]
}

type Slot<M> = Arc<OnceLock<Result<Arc<M>>>>;

/// One model for all the repetitions that have the same training rows.
struct Models<L: Learner> {
    learner: L,
    rows: usize,
    by_seed: Mutex<HashMap<u64, Slot<L::Model>>>,
}

impl<L: Learner + Copy + 'static> Models<L> {
    fn new(learner: L, rows: usize) -> Self {
        Self { learner, rows, by_seed: Mutex::default() }
    }

    fn split(&self, seed: u64) -> Split<L> {
        Split::new(self.learner, seed).training(Some(self.rows))
    }

    fn get(&self, trial: &Trial) -> Result<Arc<L::Model>> {
        let seed = trial.data.training_seed.unwrap_or(trial.seed);
        let slot = Arc::clone(
            self.by_seed.lock().expect("a worker has panicked").entry(seed).or_default(),
        );
        slot.get_or_init(|| self.split(seed).train(trial.data.coordinates()?).map(Arc::new)).clone()
    }

    fn test(&self, model: &L::Model, trial: &Trial) -> Result<Verdict> {
        Ok(self.split(trial.seed).test_with(model, trial.data.coordinates()?)?.into())
    }

    fn method(self, name: &str) -> Method {
        Method::new(name, move |trial| self.test(&*self.get(trial)?, trial))
    }
}
