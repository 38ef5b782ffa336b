//! A caller's model, which turns texts or images into vectors.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use mmd_core::kernels::Sample;

use crate::error::{Result, require};

/// What a model is asked to embed. It gives a row of numbers for each text, file or image.
#[derive(Clone, Copy, Debug)]
pub enum Embeddable<'e> {
    /// The distinct cells of a column of text.
    Texts {
        /// The column's name.
        column: &'e str,
        /// Its cells, in alphabetical order.
        texts: &'e [&'e str],
    },
    /// Some files of a folder of images.
    Files(&'e [PathBuf]),
    /// Some images of an array.
    Pixels {
        /// The images, one after another.
        values: &'e [f32],
        /// The dimensions of one.
        shape: &'e [usize],
    },
}

type Model = dyn Fn(Embeddable) -> mmd_core::Result<Option<Sample<'static>>> + Send + Sync;

/// A model that turns texts or images into vectors, or returns `None` for those that it is not meant for.
#[derive(Clone)]
pub struct Embedder(pub Arc<Model>);

impl fmt::Debug for Embedder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Embedder")
    }
}

/// Vectors of one length, one after another.
#[derive(Default)]
pub(crate) struct Vectors {
    pub values: Vec<f32>,
    pub width: usize,
}

impl Embedder {
    /// Appends the vectors of `count` inputs, and says whether the model gave any.
    pub(crate) fn add(&self, input: Embeddable, count: usize, all: &mut Vectors) -> Result<bool> {
        let Some(found) = (self.0)(input)? else { return Ok(false) };
        let (rows, width) = (found.rows(), found.columns());
        require!(rows == count, "the embedding gave {rows} vector(s) for {count} input(s)");
        require!(
            all.width == 0 || all.width == width,
            "the embedding gave vectors of {} numbers, and then of {width}",
            all.width
        );
        let (start, mut buffer) = (all.values.len(), Vec::new());
        (0..rows)
            .for_each(|k| all.values.extend(found.row(k, &mut buffer).iter().map(|&v| v as f32)));
        require!(
            all.values[start..].iter().all(|value| value.is_finite()),
            "the embedding gave a vector with NaN or an infinity in it"
        );
        all.width = width;
        Ok(true)
    }
}
