//! MMD-D: the MMD test with a learned kernel (Liu et al., 2020).

use burn::module::{Module, Param};
use burn::tensor::Tensor;
use burn::tensor::activation::{relu, sigmoid};
use mmd_core::prelude::*;
use mmd_core::{Mmd, Outcome, Result};
use rand::RngExt;
use rand_distr::OpenClosed01;

use super::network::Network;
use super::tensors::{Matrix, halves, inputs, tensor, values};
use super::training::minimise;
use super::{Architecture, PERMUTATIONS, generator};
use crate::baselines::{Learner, Model};

/// Larger squared distances count as this.
const FARTHEST: f32 = 60.0;

/// Learns k(x, y) = ((1 − ε)·exp(−‖φ(x) − φ(y)‖²/s_φ) + ε)·exp(−‖x − y‖²/s_q), by raising the power criterion.
#[derive(Clone, Copy, Debug)]
pub struct DeepKernel {
    /// The network φ. It also sets where ε, s_φ and s_q start.
    pub architecture: Architecture,
    /// The passes over the training rows.
    pub epochs: usize,
}

/// The kernel that [`DeepKernel`] has learned.
#[derive(Module, Debug)]
pub struct TrainedKernel {
    network: Network,
    /// logit ε, √s_φ and √s_q.
    scalars: [Param<Tensor<2>>; 3],
}

impl Learner for DeepKernel {
    type Model = TrainedKernel;

    fn train(&self, training: &Pooled, seed: u64) -> Result<TrainedKernel> {
        let (rows, rng) = (inputs(training)?, &mut generator(seed));
        let [u, v]: [f32; 2] = std::array::from_fn(|_| rng.sample(OpenClosed01));
        let scalars = match self.architecture {
            Architecture::Perceptron => [0.0, (0.002 * u).sqrt(), (0.3 * v).sqrt()],
            Architecture::Convolutional => [(1e-10 * u).ln(), 0.005_f32.sqrt(), 2048_f32.sqrt()],
        };
        let start = TrainedKernel {
            network: Network::new(self.architecture, rows.dims()[1], rng)?,
            scalars: scalars.map(|value| Param::from_tensor(tensor(vec![value], [1, 1]))),
        };
        let loss = |kernel: &TrainedKernel, batch| -kernel.criterion(batch);
        Ok(minimise(start, loss, rows, (self.architecture, self.epochs), rng))
    }
}

impl TrainedKernel {
    /// The kernel is a mixture of two Gaussians exp(−‖u − u′‖²). These are their weights, and each row's u.
    fn mixture(&self, rows: Matrix) -> [(Matrix, Matrix); 2] {
        let [logit, deep_width, plain_width] = self.scalars.each_ref().map(Param::val);
        // Centring keeps the distances precise.
        let centred = |points: Matrix| points.clone() - points.detach().mean_dim(0);
        let deep = centred(self.network.apply(rows.clone())) / deep_width;
        let (plain, epsilon) = (centred(rows) / plain_width, sigmoid(logit));
        [(1.0 - epsilon.clone(), Tensor::cat(vec![deep, plain.clone()], 1)), (epsilon, plain)]
    }

    /// J = MMD²/√(v + 10⁻⁸), for the paired MMD² = Σ_{i≠j} Hᵢⱼ/(n(n − 1)) and v = 4·Var(Σⱼ Hᵢⱼ/n).
    fn criterion(&self, batch: Matrix) -> Tensor<1> {
        let n = batch.dims()[0] as f64 / 2.0;
        let [deep, plain] = self.mixture(batch).map(|(weight, points)| {
            let [x, y] = halves(points);
            let across = gaussians(&x, &y);
            let row_sums = gaussians(&x, &x).sum_dim(1) + gaussians(&y, &y).sum_dim(1)
                - across.clone().sum_dim(1)
                - across.sum_dim(0).transpose();
            let diagonal = 2.0 - 2.0 * (-(x - y).square().sum_dim(1)).exp();
            (row_sums * weight.clone(), diagonal * weight)
        });
        let (row_sums, diagonal): (Matrix, Matrix) = (deep.0 + plain.0, deep.1 + plain.1);
        let mmd2 = (row_sums.clone() - diagonal).sum() / (n * (n - 1.0));
        let variance = (row_sums / n).var_bias(0).sum() * 4.0;
        mmd2 / (variance + 1e-8).sqrt()
    }

    /// Row by row.
    fn gram(&self, rows: Matrix) -> Matrix {
        let [deep, plain] =
            self.mixture(rows).map(|(weight, points)| gaussians(&points, &points) * weight);
        let gram = deep + plain;
        // Rounding leaves it slightly asymmetric.
        (gram.clone() + gram.transpose()) / 2.0
    }
}

/// exp(−‖aᵢ − bⱼ‖²). Two more columns let one product give all the distances.
fn gaussians(a: &Matrix, b: &Matrix) -> Matrix {
    let [a_norms, b_norms] = [a, b].map(|points| points.clone().square().sum_dim(1));
    let left = Tensor::cat(vec![a.clone() * -2.0, a_norms.ones_like(), a_norms], 1);
    let right = Tensor::cat(vec![b.clone(), b_norms.clone(), b_norms.ones_like()], 1);
    // Rounding can make a distance negative, and `exp` is slow where it underflows. `clamp` is slower than this.
    (relu(FARTHEST - relu(left.matmul(right.transpose()))) - FARTHEST).exp()
}

impl Model for TrainedKernel {
    fn test(&self, held_out: &Pooled, seed: u64) -> Result<Outcome> {
        let gram = Sample::from_vec(values(self.gram(inputs(held_out)?))?, held_out.rows())?;
        let pooled = Pooled::from_grams([gram], held_out.sizes().0)?;
        Model::test(&Mmd::default().permutations(PERMUTATIONS), &pooled, seed)
    }
}

#[cfg(test)]
mod tests {
    use mmd_testkit::{Law, Problem, Table, naive};

    use super::*;

    #[test]
    fn the_kernel_and_its_criterion_are_those_of_plain_loops() {
        let (x, y) = Problem::new(Law::Uniform, 9, 9, 2).draw(0);
        let (y, n) = (y.map(|value| value + 0.3), 9);
        let pooled = Pooled::new(&x, &y).unwrap();
        let kernel = DeepKernel { architecture: Architecture::Perceptron, epochs: 20 }
            .train(&pooled, 0)
            .unwrap();
        let rows = inputs(&pooled).unwrap();
        let features =
            Table { values: values(kernel.network.apply(rows.clone())).unwrap(), columns: 50 };
        let [logit, deep, plain] =
            kernel.scalars.each_ref().map(|scalar| scalar.val().into_scalar::<f64>());
        let gaussian = |table: &Table, width: f64| {
            naive::matrix(table, |a, b| {
                (-(naive::distance(Metric::L2, a, b) / width).powi(2)).exp()
            })
            .values
        };
        let (deep, plain) = (gaussian(&features, deep), gaussian(&x.stack(&y), plain));
        let epsilon = 1.0 / (1.0 + (-logit).exp());
        let k =
            |i: usize, j: usize| ((1.0 - epsilon) * deep[18 * i + j] + epsilon) * plain[18 * i + j];
        for (at, found) in values(kernel.gram(rows.clone())).unwrap().into_iter().enumerate() {
            assert!((found - k(at / 18, at % 18)).abs() < 1e-4);
        }

        let h = |i, j| k(i, j) + k(n + i, n + j) - k(i, n + j) - k(j, n + i);
        let sums: Vec<f64> = (0..n).map(|i| (0..n).map(|j| h(i, j)).sum()).collect();
        let (total, squares) =
            (sums.iter().sum::<f64>(), sums.iter().map(|sum| sum * sum).sum::<f64>());
        let mmd2 = (total - (0..n).map(|i| h(i, i)).sum::<f64>()) / 72.0;
        let variance = 4.0 * squares / 729.0 - 4.0 * total * total / 6561.0;
        let found = kernel.criterion(rows).into_scalar::<f64>();
        assert!((found - mmd2 / (variance + 1e-8).sqrt()).abs() < 1e-3, "{found}");
    }
}
