//! Each learned test keeps its level, and gains power from its training.
#![cfg(feature = "learned")]

use experiments::baselines::learned::Architecture::{Convolutional, Perceptron};
use experiments::baselines::learned::*;
use experiments::baselines::{Learner, Model, Split};
use mmd_core::prelude::*;
use mmd_testkit::{Law, Problem, Table, level, strategies};
use proptest::prelude::*;
use rayon::prelude::*;

/// Three planes of 16 × 16.
const IMAGE: usize = 768;

fn keeps_its_level(learner: impl Learner + Copy, problem: &Problem, seed: u64) -> level::Verdict {
    // At this α, a few runs can tell a wrong level from chance.
    level::by_simulation(problem, 0.2, 150, seed, |x, y, seed| {
        Split::new(learner, seed).test(x, y).unwrap().p_value
    })
}

proptest! {
    #![proptest_config(strategies::config(1))]

    #[test]
    fn the_networks_keep_their_level(rows in 16..30_usize, seed: u64) {
        let (problem, architecture, epochs) = (Problem::new(Law::Gaussian, rows, rows + 3, 2), Perceptron, 2);
        keeps_its_level(DeepKernel { architecture, epochs }, &problem, seed)?;
        for score in [Score::Class, Score::Probability] {
            keeps_its_level(Classifier { architecture, epochs, score }, &problem, seed)?;
        }
    }

    #[test]
    fn the_convolutional_networks_keep_their_level(seed: u64) {
        let (problem, architecture) = (Problem::new(Law::Uniform, 6, 6, IMAGE), Convolutional);
        let training = pooled(problem.draw(seed));
        let kernel = DeepKernel { architecture, epochs: 1 }.train(&training, seed).unwrap();
        let classifier = Classifier { architecture, epochs: 1, score: Score::Probability }.train(&training, seed).unwrap();
        for model in [&kernel as &dyn Model, &classifier] {
            level::by_simulation(&problem, 0.2, 100, seed, |x, y, seed| {
                model.test(&Pooled::new(x, y).unwrap(), seed).unwrap().p_value
            })?;
        }
    }

    #[test]
    fn features_and_trees_keep_their_level(law in strategies::law(), rows in 30..60_usize, seed: u64) {
        let problem = Problem::new(law, rows, rows, 2);
        keeps_its_level(Features::mean_embedding().most_steps(3), &problem, seed)?;
        keeps_its_level(Features::smooth_characteristic().most_steps(3), &problem, seed)?;
        keeps_its_level(TreeEnsemble { groups: 1 }, &problem, seed)?;
    }
}

fn pooled((x, y): (Table, Table)) -> Pooled<'static> {
    let sample = |table: Table| Sample::from_vec(table.values, table.columns).unwrap();
    Pooled::new(sample(x), sample(y)).unwrap()
}

/// Standard normal rows times `scale`. In Y, `change` is first applied to the first `moved` columns.
#[derive(Clone, Copy)]
struct Drift {
    columns: usize,
    moved: usize,
    change: fn(f64) -> f64,
    scale: f64,
}

impl Drift {
    fn draw(self, rows: usize, seed: u64) -> Pooled<'static> {
        let (x, mut y) = Problem::new(Law::Gaussian, rows, rows, self.columns).draw(seed);
        let moved = y.values.chunks_mut(self.columns).flat_map(|row| &mut row[..self.moved]);
        moved.for_each(|value| *value = (self.change)(*value));
        pooled((x.map(|value| self.scale * value), y.map(|value| self.scale * value)))
    }

    /// The share of 40 tests that reject: 10 on new rows for each of 4 trainings.
    fn power(self, learner: impl Learner, [training, held_out]: [usize; 2]) -> f64 {
        let rejections = |seed: u64| {
            let model = learner.train(&self.draw(training, 1000 + seed), seed).unwrap();
            let rejects =
                |&seed: &u64| model.test(&self.draw(held_out, seed), seed).unwrap().p_value <= 0.05;
            (10 * seed..10 * seed + 10).filter(rejects).count()
        };
        (0..4).into_par_iter().map(rejections).sum::<usize>() as f64 / 40.0
    }

    /// A gain of 0.3 is over two and a half standard errors.
    fn gains<L: Learner>(self, learner: impl Fn(usize) -> L, steps: usize, rows: [usize; 2]) {
        let [before, after] = [0, steps].map(|steps| self.power(learner(steps), rows));
        assert!(after >= before + 0.3, "{before} before training, and {after} after");
    }
}

const ONE_OF_TEN: Drift = Drift { columns: 10, moved: 1, change: |value| value + 1.5, scale: 0.3 };

/// The kernel starts so wide that it sees little but the mean.
#[test]
fn training_helps_the_deep_kernel() {
    let wider = Drift { columns: 1, moved: 1, change: |value| 4.0 * value, scale: 0.01 };
    wider.gains(|epochs| DeepKernel { architecture: Perceptron, epochs }, 100, [40, 30]);
}

#[test]
fn training_helps_the_classifiers() {
    for score in [Score::Class, Score::Probability] {
        ONE_OF_TEN.gains(
            |epochs| Classifier { architecture: Perceptron, epochs, score },
            60,
            [30, 25],
        );
    }
}

#[test]
fn training_helps_the_convolutional_networks() {
    let brighter_top =
        Drift { columns: IMAGE, moved: 128, change: |value| value + 1.0, scale: 0.3 };
    let (architecture, score) = (Convolutional, Score::Probability);
    brighter_top.gains(|epochs| Classifier { architecture, epochs, score }, 8, [12, 8]);
    brighter_top.gains(|epochs| DeepKernel { architecture, epochs }, 15, [16, 5]);
}

#[test]
fn training_helps_the_features() {
    let among = |columns| Drift { columns, scale: 1.0, ..ONE_OF_TEN };
    among(100).gains(
        |steps| Features::mean_embedding().for_images().most_steps(steps),
        30,
        [100, 30],
    );
    among(20).gains(
        |steps| Features::smooth_characteristic().for_images().most_steps(steps),
        300,
        [150, 25],
    );
}

#[test]
fn training_helps_the_trees() {
    ONE_OF_TEN.gains(|groups| TreeEnsemble { groups }, 2, [50, 25]);
}

/// Batch normalisation looks at all held-out rows. If it saw their labels, exchanging a row of X with one
/// of Y would change the values under all 70 labelings, and not only their order.
#[test]
fn batch_normalisation_ignores_the_labels() {
    let (architecture, all) =
        (Convolutional, pooled(Problem::new(Law::Uniform, 4, 4, IMAGE).draw(0)));
    let kernel = DeepKernel { architecture, epochs: 1 }.train(&all, 0).unwrap();
    let classifier =
        Classifier { architecture, epochs: 1, score: Score::Probability }.train(&all, 0).unwrap();
    for model in [&kernel as &dyn Model, &classifier] {
        let [one, other] = [[0, 1, 2, 3, 4, 5, 6, 7], [0, 1, 2, 7, 4, 5, 6, 3]].map(|rows| {
            let outcome = model.test(&all.select(&rows[..4], &rows[4..]).unwrap(), 0).unwrap();
            let mut values = [outcome.null_values, vec![outcome.statistic]].concat();
            values.sort_by(f64::total_cmp);
            values
        });
        assert!(one.iter().zip(other).all(|(a, b)| (a - b).abs() < 1e-3 * (one[69] - one[0])));
    }
}

#[test]
fn bad_input_is_explained() {
    let (x, y) = Problem::new(Law::Gaussian, 20, 24, 5).draw(0);
    let images = Split::new(DeepKernel { architecture: Convolutional, epochs: 1 }, 0).test(&x, &y);
    assert!(images.unwrap_err().to_string().contains("3 × side²"));
    let unpaired = Split::new(Features::mean_embedding().most_steps(1), 0).test(&x, &y);
    assert!(unpaired.unwrap_err().to_string().contains("equal size"));
    let huge = Split::new(DeepKernel { architecture: Perceptron, epochs: 1 }, 0)
        .test(&x.map(|v| 1e60 * v), &y);
    assert!(huge.unwrap_err().to_string().contains("overflowed"));
}
