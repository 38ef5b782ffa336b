//! ME and SCF: tests on a few learned features (Chwialkowski et al., 2015; Jitkrittum et al., 2016).

use burn::tensor::Tensor;
use faer::{Mat, MatRef};
use mmd_core::kernels::{Metric, Pooled, median_heuristic};
use mmd_core::{Error, Outcome, Result};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

use super::tensors::{Matrix, from_faer, halves, stacked, tensor, to_faer};
use super::{failure, generator, hotelling};
use crate::baselines::{Learner, Model};

#[derive(Clone, Copy, Debug)]
enum Kind {
    MeanEmbedding,
    SmoothCharacteristic,
}

/// Raises Hotelling's statistic on the differences ψ(xᵢ) − ψ(yᵢ), over the points tⱼ and the width γ of the
/// features ψ. The held-out samples must have one size.
#[derive(Clone, Copy, Debug)]
pub struct Features {
    kind: Kind,
    points: usize,
    steps: usize,
    /// For the points, and for √γ.
    step_sizes: [f64; 2],
    /// A step that changes the statistic by no more is the last.
    tolerance: f64,
}

impl Features {
    /// ME: ψⱼ(x) = exp(−‖x − tⱼ‖²/(2γ)), with 10 points and up to 200 steps.
    pub fn mean_embedding() -> Self {
        Self {
            kind: Kind::MeanEmbedding,
            points: 10,
            steps: 200,
            step_sizes: [0.1; 2],
            tolerance: 1e-3,
        }
    }

    /// SCF: exp(−‖u‖²/2) times sin(u·tⱼ) and cos(u·tⱼ), for u = x/γ, with 10 points and up to 200 steps.
    pub fn smooth_characteristic() -> Self {
        Self { kind: Kind::SmoothCharacteristic, ..Self::mean_embedding() }
    }

    /// The settings of the CIFAR table: 5 points, up to 300 steps, and other step sizes.
    pub fn for_images(self) -> Self {
        let step_sizes = match self.kind {
            Kind::MeanEmbedding => [1.0, 0.1],
            Kind::SmoothCharacteristic => [0.1, 0.01],
        };
        Self { points: 5, steps: 300, step_sizes, tolerance: 1e-4, ..self }
    }

    /// Stops the ascent after this many steps, if that is sooner.
    pub fn most_steps(self, steps: usize) -> Self {
        Self { steps: steps.min(self.steps), ..self }
    }

    /// The first points, and the widths to choose the first from.
    fn start(
        &self,
        training: &Pooled,
        rows: MatRef<f64>,
        rng: &mut ChaCha8Rng,
    ) -> Result<(Mat<f64>, Vec<f64>)> {
        let powers = |base: f64, low: f64, high: f64, count: u8| {
            (0..count).map(move |k| {
                base * (low + (high - low) * f64::from(k) / f64::from(count - 1)).exp2()
            })
        };
        Ok(match self.kind {
            Kind::MeanEmbedding => {
                let ((x, y), first) = (rows.split_at_row(training.sizes().0), self.points / 2);
                let points =
                    faer::concat![[near(x, first, rng)?], [near(y, self.points - first, rng)?]];
                (
                    points,
                    powers(median_heuristic(training, Metric::L2)?.powi(2), -3.0, 4.0, 30)
                        .collect(),
                )
            }
            Kind::SmoothCharacteristic => {
                let deviations = centre(rows).1;
                let norms: f64 = deviations.col_iter().map(|column| column.norm_l2()).sum();
                let spread = norms / ((rows.nrows() * rows.ncols()) as f64).sqrt();
                let widths = powers(spread, -4.0, 3.0, 20).chain(powers(1.0, -4.0, 4.0, 20));
                (
                    normal(self.points, rows.ncols(), rng),
                    widths.filter(|&width| width > 0.0).collect(),
                )
            }
        })
    }
}

fn normal(rows: usize, columns: usize, rng: &mut ChaCha8Rng) -> Mat<f64> {
    Mat::from_fn(rows, columns, |_, _| rng.sample(StandardNormal))
}

/// The columns' means, and the deviations from them.
fn centre(rows: MatRef<f64>) -> (Vec<f64>, Mat<f64>) {
    let means: Vec<f64> =
        rows.col_iter().map(|column| column.sum() / rows.nrows() as f64).collect();
    let deviations = Mat::from_fn(rows.nrows(), rows.ncols(), |i, u| rows[(i, u)] - means[u]);
    (means, deviations)
}

/// Draws from a Gaussian fitted to `rows`, with its eigenvalues raised to the power 0.9 and a ridge of 10⁻³.
fn near(rows: MatRef<f64>, count: usize, rng: &mut ChaCha8Rng) -> Result<Mat<f64>> {
    let (means, deviations) = centre(rows);
    let svd = deviations.thin_svd().map_err(failure)?;
    let spread = |axis: usize| (svd.S()[axis].powi(2) / (rows.nrows() - 1) as f64).powf(0.45);
    let (along, noise) = (normal(count, svd.V().ncols(), rng), normal(count, rows.ncols(), rng));
    let offsets = Mat::from_fn(count, along.ncols(), |j, axis| along[(j, axis)] * spread(axis))
        * svd.V().transpose();
    Ok(Mat::from_fn(count, rows.ncols(), |j, u| {
        means[u] + offsets[(j, u)] + 1e-3_f64.sqrt() * noise[(j, u)]
    }))
}

/// X above Y, and their squared norms.
struct Rows {
    values: Matrix,
    norms: Matrix,
}

impl Rows {
    fn new(values: Vec<f64>, columns: usize) -> Self {
        let norms: Vec<f64> =
            values.chunks(columns).map(|row| row.iter().map(|v| v * v).sum()).collect();
        let count = norms.len();
        Self { values: tensor(values, [count, columns]), norms: tensor(norms, [count, 1]) }
    }
}

/// The points and the width that [`Features`] has learned.
#[derive(Clone, Debug)]
pub struct TrainedFeatures {
    kind: Kind,
    points: Matrix,
    /// √γ.
    root: Matrix,
}

impl TrainedFeatures {
    /// ψ(xᵢ) − ψ(yᵢ).
    fn differences(&self, rows: &Rows) -> Matrix {
        let (points, width) = (self.points.clone().transpose(), self.root.clone().square());
        let products = rows.values.clone().matmul(points.clone());
        let features = match self.kind {
            Kind::MeanEmbedding => {
                let squares = rows.norms.clone() + points.square().sum_dim(0) - products * 2.0;
                (squares / (width * -2.0)).exp()
            }
            Kind::SmoothCharacteristic => {
                let angles = products / width.clone();
                let envelope = (rows.norms.clone() / (width.square() * -2.0)).exp();
                Tensor::cat(vec![angles.clone().sin(), angles.cos()], 1) * envelope
            }
        };
        let [x, y] = halves(features);
        x - y
    }

    /// The statistic here, and the model one step on. The points move by their step size, and √γ by no more than its own.
    fn ascend(&self, rows: &Rows, [for_points, for_root]: [f64; 2]) -> Result<(f64, Self)> {
        let [points, root] =
            [&self.points, &self.root].map(|value| value.clone().detach().require_grad());
        let tracked = Self { kind: self.kind, points, root };
        let statistic = hotelling::objective(tracked.differences(rows))?;
        let gradients = statistic.backward();
        let slope =
            |of: &Matrix| to_faer(of.grad(&gradients).expect("the statistic depends on it"));
        let (direction, change) = (slope(&tracked.points)?, slope(&tracked.root)?[(0, 0)]);
        let stride = for_points / direction.norm_l2().max(f64::MIN_POSITIVE);
        let points = self.points.clone() + from_faer((direction * stride).as_ref());
        let root = self.root.clone() + for_root * change.clamp(-1.0, 1.0);
        Ok((statistic.into_scalar(), Self { kind: self.kind, points, root }))
    }
}

impl Learner for Features {
    type Model = TrainedFeatures;

    fn train(&self, training: &Pooled, seed: u64) -> Result<TrainedFeatures> {
        let (values, columns) = stacked(training, |value| value)?;
        let matrix = MatRef::from_row_major_slice(&values, training.rows(), columns);
        let (points, widths) = self.start(training, matrix, &mut generator(seed))?;
        let (points, rows) = (from_faer(points.as_ref()), Rows::new(values, columns));
        let mut candidates = Vec::new();
        for width in widths {
            let root = tensor(vec![width.sqrt()], [1, 1]);
            let model = TrainedFeatures { kind: self.kind, points: points.clone(), root };
            candidates.push((
                hotelling::objective(model.differences(&rows))?.into_scalar::<f64>(),
                model,
            ));
        }
        let best = candidates.into_iter().max_by(|a, b| a.0.total_cmp(&b.0));
        let (mut model, mut last) = (best.expect("there are widths").1, f64::NEG_INFINITY);
        for step in 1..=self.steps {
            let (statistic, next) =
                model.ascend(&rows, self.step_sizes.map(|size| size / (step as f64).sqrt()))?;
            if (statistic - last).abs() <= self.tolerance {
                break;
            }
            (last, model) = (statistic, next);
        }
        Ok(model)
    }
}

impl Model for TrainedFeatures {
    fn test(&self, held_out: &Pooled, seed: u64) -> Result<Outcome> {
        let (m, n) = held_out.sizes();
        if m != n {
            return Err(Error::Unpaired { m, n });
        }
        let (values, columns) = stacked(held_out, |value| value)?;
        hotelling::test(to_faer(self.differences(&Rows::new(values, columns)))?.as_ref(), seed)
    }
}

#[cfg(test)]
mod tests {
    use super::super::tensors::values;
    use super::*;

    #[test]
    fn the_features_are_their_formulas() {
        let (x, y, t, width) = ([0.3, -1.0], [1.5, 0.2], [0.7, 0.4], 1.44_f64);
        let dot = |a: [f64; 2], b: [f64; 2]| a[0] * b[0] + a[1] * b[1];
        let bump =
            |x: [f64; 2]| (-((x[0] - t[0]).powi(2) + (x[1] - t[1]).powi(2)) / (2.0 * width)).exp();
        let wave = |x: [f64; 2], f: fn(f64) -> f64| {
            let u = x.map(|value| value / width);
            (-dot(u, u) / 2.0).exp() * f(dot(u, t))
        };
        for (kind, expected) in [
            (Kind::MeanEmbedding, vec![bump(x) - bump(y)]),
            (
                Kind::SmoothCharacteristic,
                [f64::sin, f64::cos].map(|f| wave(x, f) - wave(y, f)).into(),
            ),
        ] {
            let model = TrainedFeatures {
                kind,
                points: tensor(t.into(), [1, 2]),
                root: tensor(vec![1.2], [1, 1]),
            };
            let found = values(model.differences(&Rows::new([x, y].concat(), 2))).unwrap();
            assert_eq!(found.len(), expected.len());
            assert!(
                found
                    .iter()
                    .zip(expected)
                    .all(|(found, expected)| (found - expected).abs() < 1e-12)
            );
        }
    }
}
