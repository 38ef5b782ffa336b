//! The problems of the MMD-FUSE and MMDAgg papers.

use std::f64::consts::E;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result};
use mmd_testkit::Table;
use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

/// Four Gaussians at (±20, ±20), the first with standard deviation `sigma` and the others 1.
pub fn mixture(rows: usize, sigma: f64, rng: &mut ChaCha8Rng) -> Table {
    let mut values = Vec::new();
    for _ in 0..rows {
        let corner: [bool; 2] = rng.random();
        let scale = if corner == [false; 2] { sigma } else { 1.0 };
        let centre = corner.map(|high| if high { 20.0 } else { -20.0 });
        values.extend(centre.map(|centre| centre + scale * rng.sample::<f64, _>(StandardNormal)));
    }
    Table { values, columns: 2 }
}

/// The uniform density on the unit cube, with `bumps` perturbations of random sign along each axis.
pub fn perturbed(
    rows: usize,
    columns: usize,
    bumps: usize,
    amplitude: f64,
    rng: &mut ChaCha8Rng,
) -> Table {
    let bump = |t: f64| if t.abs() < 1.0 { E * (-1.0 / (1.0 - t * t)).exp() } else { 0.0 };
    let signs: Vec<bool> = (0..bumps.pow(columns as u32)).map(|_| rng.random()).collect();
    let mut values = Vec::new();
    while values.len() < rows * columns {
        let point: Vec<f64> = (0..columns).map(|_| rng.random()).collect();
        let places = point.iter().map(|x| x * bumps as f64);
        let cell = places.clone().fold(0, |cell, place| cell * bumps + place as usize);
        let waves =
            places.map(|place| bump(4.0 * place.fract() - 1.0) - bump(4.0 * place.fract() - 3.0));
        let height = waves.product::<f64>() * if signs[cell] { amplitude } else { -amplitude };
        if rng.random::<f64>() * (1.0 + amplitude) < 1.0 + height {
            values.extend(point);
        }
    }
    Table { values, columns }
}

/// All 70,000 images, averaged down to 7 × 7, with their digits.
pub struct Mnist(Vec<(u8, [f64; 49])>);

impl Mnist {
    pub fn read(folder: &Path) -> Result<Self> {
        let unpack = |name: String| -> Result<Vec<u8>> {
            let (path, mut bytes) = (folder.join(name), Vec::new());
            let file = std::fs::File::open(&path).with_context(|| path.display().to_string())?;
            flate2::read::GzDecoder::new(file).read_to_end(&mut bytes)?;
            Ok(bytes)
        };
        let mut images = Vec::new();
        for part in ["train", "t10k"] {
            let digits = unpack(format!("{part}-labels-idx1-ubyte.gz"))?;
            let pixels = unpack(format!("{part}-images-idx3-ubyte.gz"))?;
            for (&digit, pixels) in digits[8..].iter().zip(pixels[16..].chunks(784)) {
                let mut small = [0.0; 49];
                for (at, &pixel) in pixels.iter().enumerate() {
                    small[at / 112 * 7 + at % 28 / 4] += f64::from(pixel) / (16.0 * 255.0);
                }
                images.push((digit, small));
            }
        }
        Ok(Self(images))
    }

    /// Draws with replacement from the images of all digits but those `missing`.
    pub fn sample(&self, rows: usize, missing: &[u8], rng: &mut ChaCha8Rng) -> Table {
        let draws = std::iter::repeat_with(|| &self.0[rng.random_range(0..self.0.len())]);
        let kept = draws.filter(|(digit, _)| !missing.contains(digit)).take(rows);
        Table { values: kept.flat_map(|(_, image)| *image).collect(), columns: 49 }
    }
}
