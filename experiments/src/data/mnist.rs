//! MNIST (LeCun, Cortes and Burges).

use std::io::Read;

use anyhow::{Result, ensure};

use super::store::{Checksum, Source, Store};

pub const PIXELS: usize = 28 * 28;

/// The first this many images are the training set.
pub const TRAINING: usize = 60_000;

const ADDRESS: &str = "https://ossci-datasets.s3.amazonaws.com/mnist";

/// Each file, the length of its header, and its SHA-256.
const FILES: [(&str, usize, &str); 4] = [
    (
        "train-images-idx3-ubyte.gz",
        16,
        "440fcabf73cc546fa21475e81ea370265605f56be210a4024d2ca8f203523609",
    ),
    (
        "t10k-images-idx3-ubyte.gz",
        16,
        "8d422c7b0a1c1c79245a5bcf07fe86e33eeafee792b84584aec276f5a2dbc4e6",
    ),
    (
        "train-labels-idx1-ubyte.gz",
        8,
        "3552534a0a558bbed6aed32b30c495cca23d567ec52cac8be1a0730e8010255c",
    ),
    (
        "t10k-labels-idx1-ubyte.gz",
        8,
        "f7ae60f92e00ec6debd23a6088c31dbd2371eca3ffa0defaefb259924204aec6",
    ),
];

/// All 70,000 images, and the digit of each.
pub struct Mnist {
    pub images: Vec<[u8; PIXELS]>,
    pub digits: Vec<u8>,
}

impl Mnist {
    pub fn load(store: &Store) -> Result<Self> {
        let mut parts = Vec::new();
        for (name, header, sha256) in FILES {
            let (path, url) = (format!("mnist/{name}"), format!("{ADDRESS}/{name}"));
            let packed = store.read(&Source {
                path: &path,
                url: &url,
                checksum: Checksum::Sha256(sha256),
            })?;
            let mut bytes = Vec::new();
            flate2::read::GzDecoder::new(&packed[..]).read_to_end(&mut bytes)?;
            parts.push(bytes.split_off(header));
        }
        let (images, digits) = (parts[..2].concat().as_chunks().0.to_vec(), parts[2..].concat());
        ensure!(images.len() == digits.len(), "MNIST's images and digits differ in number");
        Ok(Self { images, digits })
    }

    /// The positions of the images of these digits.
    pub fn of_digits(&self, digits: &[u8]) -> Vec<usize> {
        (0..self.digits.len()).filter(|&image| digits.contains(&self.digits[image])).collect()
    }

    /// An image averaged down to 7 × 7, from 0 to 1.
    pub fn small(&self, image: usize) -> [f64; 49] {
        let mut sums = [0_u16; 49];
        for (at, &pixel) in self.images[image].iter().enumerate() {
            sums[at / 112 * 7 + at % 28 / 4] += u16::from(pixel);
        }
        sums.map(|sum| f64::from(sum) / (16.0 * 255.0))
    }
}
