//! The CIFAR table of the MMD-FUSE paper, and a stand-in that needs no CIFAR-10.1.

use std::sync::Arc;

use anyhow::Result;
use mmd_core::kernels::Pooled;

use crate::data::Store;
use crate::data::cifar::{self, Image};
use crate::methods::{defaults, fuse_paper, mmd_o};
use crate::samplers::deal;
use crate::table::{Setting, Table};

/// The size of CIFAR-10.1.
const NEW_IMAGES: usize = 2021;

/// The stand-in's images keep this share of their contrast.
const CONTRAST: f64 = 0.97;

const PROTOCOL: &str = "Images are enlarged to 64 × 64. Y is always the same images, and each 100 repetitions share \
     1,000 rows of X, so the intervals are too narrow.";

pub fn real(store: &Store) -> Result<Vec<Table>> {
    let new = cifar::new_set(store)?;
    Ok(vec![against_new(&cifar::test_set(store)?, &new)?])
}

fn against_new(old: &[Image], new: &[Image]) -> Result<Table> {
    let all = Arc::new(cifar::distances(&[old, new].concat())?);
    let table = table("cifar", "CIFAR-10 against CIFAR-10.1", new.len())
        .protocol(PROTOCOL)
        .published("fuse_cifar");
    Ok(table.settings([nested(format!("n={}", new.len()), all, old.len(), new.len())]))
}

pub fn stand_in(store: &Store) -> Result<Vec<Table>> {
    against_altered(&cifar::test_set(store)?, NEW_IMAGES)
}

/// The last `count` images are held out and altered.
fn against_altered(old: &[Image], count: usize) -> Result<Vec<Table>> {
    let (total, kept) = (old.len(), old.len() - count);
    let fade = |image: &Image| {
        image.map(|value| (127.5 + CONTRAST * (f64::from(value) - 127.5)).round() as u8)
    };
    let images: Vec<Image> = old.iter().copied().chain(old[kept..].iter().map(fade)).collect();
    let all = Arc::new(cifar::distances(&images)?);
    let altered = nested(format!("stand-in;n={count}"), Arc::clone(&all), kept, count);
    let unaltered = Setting::new(format!("stand-in;unaltered;n={count}"), move |draws| {
        let drawn = deal(Vec::from_iter(0..total), 2 * count, &mut draws.own()).0;
        Ok(all.select(&drawn[..count], &drawn[count..])?.into())
    });
    Ok(vec![
        table("cifar-stand-in-power", "Stand-in: power", count)
            .protocol(format!(
                "This is not CIFAR-10.1, and says nothing about the published table. Y is {count} held-out CIFAR-10 test \
                 images with {CONTRAST} of their contrast. {PROTOCOL}"
            ))
            .settings([altered]),
        table("cifar-stand-in-level", "Stand-in: level", count)
            .protocol("Both samples are drawn afresh from the unaltered CIFAR-10 test images in every repetition.")
            .settings([unaltered.null(true)]),
    ])
}

/// 1,000 of 2,021.
fn training_rows(rows: usize) -> usize {
    rows * 1000 / NEW_IMAGES
}

fn table(name: &str, title: &str, rows: usize) -> Table {
    let training = Some(training_rows(rows));
    Table::new(name, title, 1000)
        .methods(fuse_paper(training))
        .methods([mmd_o(training)])
        .methods(defaults())
}

/// X is `count` of the first `old` images of `all`, and Y is its last `count`. The training rows come
/// first, and are drawn once in 100 repetitions.
fn nested(label: String, all: Arc<Pooled<'static>>, old: usize, count: usize) -> Setting {
    Setting::new(label, move |draws| {
        let (outer, training) = (&mut draws.shared_by(100), training_rows(count));
        let (first, others) = deal(Vec::from_iter(0..old), training, outer);
        let x = [first, deal(others, count - training, &mut draws.own()).0].concat();
        let y = deal(Vec::from_iter(all.rows() - count..all.rows()), count, outer).0;
        Ok(all.select(&x, &y)?.into())
    })
}

#[cfg(test)]
mod tests {
    use mmd_core::kernels::Family;
    use mmd_core::kernels::engine::Distances;
    use mmd_testkit::Law;
    use npyz::WriterBuilder;

    use super::*;

    fn noise(count: usize, brightest: f64, seed: u64) -> Vec<Image> {
        let values = Law::Uniform.sample(count, 3072, seed).values;
        values
            .iter()
            .map(|value| (value * brightest) as u8)
            .collect::<Vec<_>>()
            .as_chunks()
            .0
            .to_vec()
    }

    /// As CIFAR-10.1 is stored.
    fn npy(images: &[Image]) -> Vec<u8> {
        let (mut bytes, shape) = (Vec::new(), [images.len() as u64, 32, 32, 3]);
        let mut file = npyz::WriteOptions::new()
            .default_dtype()
            .shape(&shape)
            .writer(&mut bytes)
            .begin_nd()
            .unwrap();
        for (image, pixel) in
            images.iter().flat_map(|image| (0..1024).map(move |pixel| (image, pixel)))
        {
            file.extend([0, 1024, 2048].map(|plane| image[plane + pixel])).unwrap();
        }
        file.finish().unwrap();
        bytes
    }

    #[test]
    fn the_real_protocol_runs_on_a_generated_file() {
        let darker = noise(70, 200.0, 1);
        let read = cifar::from_npy(&npy(&darker)).unwrap();
        assert!(read == darker && cifar::from_npy(&npy(&darker)[..5000]).is_err());

        let table = against_new(&noise(200, 256.0, 0), &read).unwrap();
        let trials =
            [0, 99, 100].map(|repetition| table.trial(&table.settings[0], 0, repetition).unwrap());
        for method in &table.methods {
            assert!((method.run)(&trials[0]).unwrap().reject, "{}", method.name);
        }
        let agrees = |(i, j)| {
            let [first, second, third] = trials
                .each_ref()
                .map(|t| Distances::new(&t.data.pooled, &Family::GAUSSIAN).unwrap().between(i, j));
            [first == second, first == third]
        };
        // Training rows of X, test rows of X, and Y.
        assert_eq!(
            [(0, 33), (34, 69), (70, 139)].map(agrees),
            [[true, false], [false; 2], [true, false]]
        );
    }

    #[test]
    fn the_stand_in_is_named_so_and_has_no_published_counterpart() {
        for table in against_altered(&noise(100, 256.0, 0), 40).unwrap() {
            assert!(table.published.is_none() && table.title.starts_with("Stand-in"));
            assert_eq!(
                table.trial(&table.settings[0], 0, 0).unwrap().data.pooled.sizes(),
                (40, 40)
            );
        }
    }
}
