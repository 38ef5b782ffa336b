//! The line-ups of the tests that train a model.

use std::collections::VecDeque;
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

/// Repetitions run in order, so older models are not needed again.
const KEPT: usize = 16;

type Slot<M> = Arc<OnceLock<Result<Arc<M>>>>;

/// One model for all the repetitions that have the same training rows.
struct Models<L: Learner> {
    learner: L,
    rows: usize,
    /// The latest, each with its seed.
    kept: Mutex<VecDeque<(u64, Slot<L::Model>)>>,
}

impl<L: Learner + Copy + 'static> Models<L> {
    fn new(learner: L, rows: usize) -> Self {
        Self { learner, rows, kept: Mutex::default() }
    }

    fn split(&self, seed: u64) -> Split<L> {
        Split::new(self.learner, seed).training(Some(self.rows))
    }

    fn get(&self, trial: &Trial) -> Result<Arc<L::Model>> {
        let seed = trial.data.training_seed.unwrap_or(trial.seed);
        let mut kept = self.kept.lock().expect("a worker has panicked");
        let slot = kept
            .iter()
            .find(|entry| entry.0 == seed)
            .map(|entry| Arc::clone(&entry.1))
            .unwrap_or_else(|| {
                kept.truncate(KEPT - 1);
                kept.push_front((seed, Slot::default()));
                Arc::clone(&kept[0].1)
            });
        drop(kept);
        slot.get_or_init(|| self.split(seed).train(trial.data.coordinates()?).map(Arc::new)).clone()
    }

    fn test(&self, model: &L::Model, trial: &Trial) -> Result<Verdict> {
        Ok(self.split(trial.seed).test_with(model, trial.data.coordinates()?)?.into())
    }

    fn method(self, name: &str) -> Method {
        Method::new(name, move |trial| self.test(&*self.get(trial)?, trial))
    }
}

#[test]
fn only_repetitions_with_one_training_seed_share_a_model() {
    let trial = |seed: u64, training_seed| {
        let (x, y) = mmd_testkit::Problem::new(mmd_testkit::Law::Gaussian, 8, 8, 1).draw(seed);
        Trial {
            data: crate::table::Data::new(x, y).unwrap().with_training_seed(training_seed),
            parameter: 0.0,
            seed,
        }
    };
    let models = Models::new(TreeEnsemble { groups: 1 }, 4);
    let [first, second, third] =
        [(0, 7), (1, 7), (2, 8)].map(|(seed, shared)| models.get(&trial(seed, shared)).unwrap());
    assert!(Arc::ptr_eq(&first, &second) && !Arc::ptr_eq(&first, &third));
}
