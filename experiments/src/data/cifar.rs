//! The CIFAR-10 test set (Krizhevsky, Nair and Hinton), and CIFAR-10.1 (Recht, Roelofs, Schmidt and Shankar, 2018).

use anyhow::{Result, ensure};
use mmd_core::kernels::engine::{Distances, Instructions, Tile};
use mmd_core::kernels::{Family, Pooled, Sample};
use npyz::{NpyFile, Order};
use rayon::prelude::*;

use super::store::{Checksum, Source, Store};

/// Three planes of 32 × 32.
pub type Image = [u8; 3 * PLANE];

const PLANE: usize = 32 * 32;
const ENLARGED: usize = 3 * 64 * 64;

const TEST_SET: Source = Source {
    path: "cifar10/test_batch.bin",
    url: "https://www.cs.toronto.edu/~kriz/cifar-10-binary.tar.gz",
    checksum: Checksum::Sha256("8e2eb146ae340b09e24670f29cabc6326dba54da8789dab6768acf480273f65b"),
};

const NEW_SET: Source = Source {
    path: "cifar10.1/cifar10.1_v4_data.npy",
    url: "https://github.com/modestyachts/CIFAR-10.1/raw/master/datasets/cifar10.1_v4_data.npy",
    checksum: Checksum::GitBlob(&[
        "1094f59a54cf768f7b1ca5029eb4a94b8c635ebe",
        "ba980b46773fa2f36b4a331dcb37608996fcad0b",
    ]),
};

pub fn test_set(store: &Store) -> Result<Vec<Image>> {
    Ok(labelled_test_set(store)?.1)
}

/// The class of each image, and the images.
pub fn labelled_test_set(store: &Store) -> Result<(Vec<u8>, Vec<Image>)> {
    let bytes = store.read(&TEST_SET)?;
    Ok(bytes
        .as_chunks::<{ 1 + 3 * PLANE }>()
        .0
        .iter()
        .map(|[class, image @ ..]| (*class, *image))
        .unzip())
}

/// CIFAR-10.1, version 4.
pub fn new_set(store: &Store) -> Result<Vec<Image>> {
    from_npy(&store.read(&NEW_SET)?)
}

/// From an array of bytes with the channel last.
pub fn from_npy(bytes: &[u8]) -> Result<Vec<Image>> {
    let file = NpyFile::new(bytes)?;
    let (shape, order) = (file.shape().to_vec(), file.order());
    ensure!(
        shape.get(1..) == Some(&[32, 32, 3]) && order == Order::C,
        "the array has the shape {shape:?}, in {order:?} order"
    );
    let planar = |image: &Image| std::array::from_fn(|at| image[at % PLANE * 3 + at / PLANE]);
    Ok(file.into_vec::<u8>()?.as_chunks().0.iter().map(planar).collect())
}

/// Bilinear interpolation to 64 × 64, as Pillow does it: across and then down, rounding each time.
fn enlarge(image: &Image) -> impl Iterator<Item = u8> {
    fn between(place: usize, value: impl Fn(usize) -> u8) -> u8 {
        let (near, far) = (place / 2, (place / 2 + place % 2 * 2).clamp(1, 32) - 1);
        ((3 * u16::from(value(near)) + u16::from(value(far)) + 2) / 4) as u8
    }
    (0..ENLARGED).map(|at| {
        let (plane, row, column) = (&image[at / 4096 * PLANE..], at / 64 % 64, at % 64);
        between(row, |row| between(column, |column| plane[32 * row + column]))
    })
}

/// Enlarged images, with each value v taken as 2v/255 − 1.
pub struct Collection {
    enlarged: Vec<u8>,
    /// L1 and L2, between all of them.
    pub distances: Pooled<'static>,
}

impl Collection {
    pub fn new(images: &[Image]) -> Result<Self> {
        let enlarged: Vec<u8> = images.par_iter().flat_map_iter(enlarge).collect();
        Ok(Self { distances: distances(&enlarged)?, enlarged })
    }

    /// The images with these numbers, as two samples.
    pub fn pixels(&self, x: &[usize], y: &[usize]) -> mmd_core::Result<Pooled<'static>> {
        let sample = |chosen: &[usize]| {
            let mut values = Vec::with_capacity(chosen.len() * ENLARGED);
            for image in chosen.iter().map(|k| &self.enlarged[k * ENLARGED..][..ENLARGED]) {
                values.extend(image.iter().map(|&value| f32::from(value) / 127.5 - 1.0));
            }
            Sample::from_vec(values, ENLARGED)
        };
        Ok(Pooled::new(sample(x)?, sample(y)?)?)
    }
}

fn distances(pixels: &[u8]) -> Result<Pooled<'static>> {
    // A tile's rows stay in cache.
    const TILE: usize = 64;
    let count = pixels.len() / ENLARGED;
    let (first, second) = pixels.split_at(count / 2 * ENLARGED);
    let pooled = Pooled::new(Sample::new(first, ENLARGED)?, Sample::new(second, ENLARGED)?)?;
    let matrix = |family| -> Result<Sample<'static>> {
        let distances = Distances::new(&pooled, &family)?;
        let (distances, mut values) =
            (distances.wide(Instructions::default()), vec![0.0_f32; count * count]);
        let from = |start: usize| start..count.min(start + TILE);
        values.par_chunks_mut(TILE * count).enumerate().for_each_init(
            Tile::default,
            |tile, (band, values)| {
                for column in (band * TILE..count).step_by(TILE) {
                    tile.place(from(band * TILE), from(column));
                    distances.fill(tile);
                    for (i, row) in tile.rows().zip(values.chunks_mut(count)) {
                        row[column..]
                            .iter_mut()
                            .zip(tile.row(i))
                            .for_each(|(out, value)| *out = (value * 2.0 / 255.0) as f32);
                    }
                }
            },
        );
        for band in (0..count).step_by(TILE) {
            (0..band).for_each(|j| {
                from(band).for_each(|i| values[i * count + j] = values[j * count + i])
            });
        }
        Ok(Sample::from_vec(values, count)?)
    };
    Ok(Pooled::from_l1_and_l2(matrix(Family::LAPLACE)?, matrix(Family::GAUSSIAN)?, count / 2)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn image(factor: usize) -> Image {
        std::array::from_fn(|at| (at * at * factor % 251) as u8)
    }

    #[test]
    fn enlarging_gives_the_bytes_of_pillow() {
        // The SHA-256 of `Image.fromarray(plane).resize((64, 64), Image.BILINEAR)` for the three planes.
        use sha2::Digest;
        let digest = sha2::Sha256::digest(enlarge(&image(7)).collect::<Vec<_>>());
        assert_eq!(
            hex::encode(digest),
            "e8f85fe392b90c73af1ad144e79123b8fbf269babc693ac58fb867cda2cc078a"
        );
    }

    #[test]
    fn distances_are_those_of_the_scaled_pixels() {
        let images: Vec<Image> = (0..140).map(image).collect();
        let collection = Collection::new(&images).unwrap();
        let all = Vec::from_iter(0..140);
        let pixels = collection.pixels(&all[..70], &all[70..]).unwrap();
        let scaled = |k: usize| {
            enlarge(&images[k]).map(|v| 2.0 * f64::from(v) / 255.0 - 1.0).collect::<Vec<_>>()
        };
        for family in [Family::LAPLACE, Family::GAUSSIAN] {
            for (i, j) in [(3, 20), (20, 3), (135, 7), (7, 135), (139, 70)] {
                let expected = mmd_testkit::naive::distance(family.metric, &scaled(i), &scaled(j));
                for pooled in [&collection.distances, &pixels] {
                    let found = Distances::new(pooled, &family).unwrap().between(i, j);
                    assert!((found / expected - 1.0).abs() < 1e-6, "{found}, {expected}");
                }
            }
        }
    }
}
