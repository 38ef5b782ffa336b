//! The networks of MMD-D and the classifier tests (Liu et al., 2020).

use burn::module::{Module, Param};
use burn::tensor::Tensor;
use burn::tensor::activation::{leaky_relu, softplus};
use burn::tensor::module::{batch_norm_train, conv2d};
use burn::tensor::ops::ConvOptions;
use mmd_core::Result;
use mmd_core::kernels::Error;
use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use super::tensors::{Matrix, tensor};

/// The map φ from a row to its features, and how it is trained.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Architecture {
    /// d → 50 → 50 → 50 → 50, with softplus between layers. An epoch is one step on all rows, at rate 5·10⁻⁴.
    Perceptron,
    /// For three square planes, whose side is a multiple of 16. Four 3 × 3 convolutions of stride 2 give 16, 32,
    /// 64 and 128 planes, and a linear map then gives 300 features. A step takes 100 + 100 rows, at rate 2·10⁻⁴.
    Convolutional,
}

/// Uniform on ±1/√`inputs`, as PyTorch starts its layers. burn's own generator is shared by all threads.
fn random<const D: usize>(
    shape: [usize; D],
    inputs: usize,
    rng: &mut ChaCha8Rng,
) -> Param<Tensor<D>> {
    let bound = (inputs as f32).sqrt().recip();
    let values = (0..shape.iter().product()).map(|_| rng.random_range(-bound..bound));
    Param::from_tensor(tensor(values.collect(), shape))
}

#[derive(Module, Debug)]
pub struct Linear {
    weights: Param<Tensor<2>>,
    biases: Param<Tensor<2>>,
}

impl Linear {
    pub fn new(inputs: usize, outputs: usize, rng: &mut ChaCha8Rng) -> Self {
        Self {
            weights: random([inputs, outputs], inputs, rng),
            biases: random([1, outputs], inputs, rng),
        }
    }

    pub fn apply(&self, rows: Matrix) -> Matrix {
        rows.matmul(self.weights.val()) + self.biases.val()
    }
}

#[derive(Module, Debug)]
struct Convolution {
    filters: Param<Tensor<4>>,
    biases: Param<Tensor<1>>,
    /// The scales and shifts of batch normalisation, which the first layer lacks.
    normalisation: Option<[Param<Tensor<1>>; 2]>,
}

impl Convolution {
    fn new(inputs: usize, outputs: usize, rng: &mut ChaCha8Rng) -> Self {
        let constant = |value: f32| Param::from_tensor(tensor(vec![value; outputs], [outputs]));
        Self {
            filters: random([outputs, inputs, 3, 3], 9 * inputs, rng),
            biases: random([outputs], 9 * inputs, rng),
            normalisation: (inputs > 3).then(|| [1.0, 0.0].map(constant)),
        }
    }

    /// Normalises by the batch at test time too. That batch is the pooled rows, so no label enters.
    fn apply(&self, images: Tensor<4>) -> Tensor<4> {
        let options = ConvOptions::new([2, 2], [1, 1], [1, 1], 1);
        let planes = conv2d(images, self.filters.val(), Some(self.biases.val()), options);
        let planes = leaky_relu(planes, 0.2);
        match &self.normalisation {
            Some([scales, shifts]) => {
                batch_norm_train(planes, scales.val(), shifts.val(), 0.8).output
            }
            None => planes,
        }
    }
}

#[derive(Module, Debug)]
pub struct Network {
    convolutions: Vec<Convolution>,
    layers: Vec<Linear>,
}

impl Network {
    pub fn new(architecture: Architecture, columns: usize, rng: &mut ChaCha8Rng) -> Result<Self> {
        if architecture == Architecture::Perceptron {
            let layers = [columns, 50, 50, 50].map(|inputs| Linear::new(inputs, 50, rng));
            return Ok(Self { convolutions: Vec::new(), layers: layers.into() });
        }
        let side = (columns / 3).isqrt() / 16;
        if 3 * (16 * side).pow(2) != columns {
            let range = "3 × side², for a side that is a multiple of 16";
            return Err(Error::Setting {
                name: "the length of an image",
                value: columns as f64,
                range,
            }
            .into());
        }
        let planes = [(3, 16), (16, 32), (32, 64), (64, 128)];
        Ok(Self {
            convolutions: planes
                .map(|(inputs, outputs)| Convolution::new(inputs, outputs, rng))
                .into(),
            layers: vec![Linear::new(128 * side * side, 300, rng)],
        })
    }

    pub fn features(&self) -> usize {
        self.layers[self.layers.len() - 1].biases.dims()[1]
    }

    pub fn apply(&self, mut rows: Matrix) -> Matrix {
        if !self.convolutions.is_empty() {
            let [count, columns] = rows.dims();
            let side = (columns / 3).isqrt();
            let images = rows.reshape([count, 3, side, side]);
            rows = self
                .convolutions
                .iter()
                .fold(images, |images, layer| layer.apply(images))
                .flatten(1, 3);
        }
        let first = self.layers[0].apply(rows);
        self.layers[1..].iter().fold(first, |hidden, layer| layer.apply(softplus(hidden, 1.0)))
    }
}
