//! Turns labels, text, lists, vectors and images into the numbers and levels that stand for them in a test.
//!
//! Each number depends on its own cell and on the pooled cells alone, so that the level stays exact.

mod bag;
mod descriptors;
#[cfg(feature = "schema")]
mod fixed;
mod image;
mod label;
mod list;
mod text;
mod vector;
mod words;

use mmd_core::kernels::Sample;

use crate::column::Column;
use crate::embedding::Embedder;
use crate::entities::Entities;
use crate::error::Result;
use crate::makeup::{Aspect, Content, Item};
use crate::matching::Pair;
use crate::names::{key, stem};
#[cfg(feature = "schema")]
pub(crate) use bag::hash;
pub(crate) use descriptors::{Described, Picture, THUMBNAIL};
#[cfg(feature = "schema")]
pub(crate) use fixed::{Bags, Fixed};
pub use image::is_image_shape;
pub(crate) use image::of_images;
#[cfg(feature = "schema")]
pub(crate) use vector::measure as measure_vector;
pub(crate) use words::has_words;

/// A column as it is tested, in both samples.
pub(crate) struct Tested<'a> {
    pub name: String,
    pub cells: [Column<'a>; 2],
    pub is_private: bool,
    pub derived: Option<Box<Derived<'a>>>,
}

/// The cells behind a [`Makeup`](crate::Makeup).
pub(crate) struct Derived<'a> {
    pub content: Content,
    pub aspects: Vec<(Aspect, [Column<'a>; 2])>,
    pub coordinates: Vec<[Column<'a>; 2]>,
    pub items: Vec<Item>,
    /// Whether the coordinates are from the caller's model.
    pub is_embedded: bool,
    pub is_dense: bool,
    /// What was found of the precision of a list's numbers, as a predicate.
    pub rounding: Option<String>,
    /// The rows that hold one text or vector, if they may belong together.
    pub repeats: Option<Entities>,
}

impl<'a> Derived<'a> {
    fn new(content: Content) -> Self {
        Self {
            content,
            aspects: Vec::new(),
            coordinates: Vec::new(),
            items: Vec::new(),
            is_embedded: false,
            is_dense: matches!(content, Content::Vector | Content::Image),
            rounding: None,
            repeats: None,
        }
    }
}

impl<'a> Tested<'a> {
    pub fn plain(name: String, cells: [Column<'a>; 2]) -> Self {
        Self { name, cells, is_private: false, derived: None }
    }

    pub fn with(self, derived: Derived<'a>) -> Self {
        Self { derived: Some(derived.into()), ..self }
    }

    /// The form and the missing cells of a row label, unless they are alike in nearly all rows.
    pub fn of_label(pair: &Pair<'a>) -> Option<Self> {
        let forms = label::forms(pair.label?, pair.sound()?)?;
        Some(Self::plain(pair.name.clone(), forms).with(Derived::new(Content::Label)))
    }

    /// Adds what stands for its cells, if they have this `content`.
    pub fn derive(self, content: Option<Content>, embedder: Option<&Embedder>) -> Result<Self> {
        let (cells, derived) = match content {
            Some(Content::Text) => text::derive(&self.name, &self.cells, embedder)?,
            Some(Content::List) => list::derive(&self.cells),
            _ => return Ok(self),
        };
        Ok(Self { cells, ..self }.with(derived))
    }

    /// Makes one column of the places of each list of numbers, which follow each other.
    pub fn join_vectors(columns: Vec<Self>) -> Vec<Self> {
        let list_of = |column: &Self| {
            let are_numbers = column.cells.iter().all(|cells| cells.levels().is_none());
            (stem(&column.name) != column.name && column.derived.is_none() && are_numbers)
                .then(|| key(stem(&column.name)))
        };
        let (mut joined, mut columns) = (Vec::new(), columns.into_iter().peekable());
        while let Some(first) = columns.next() {
            let (list, mut places) = (list_of(&first), Vec::new());
            while let Some(next) = columns.next_if(|next| list.is_some() && list_of(next) == list) {
                places.push(next.cells);
            }
            if places.is_empty() {
                joined.push(first);
                continue;
            }
            places.insert(0, first.cells);
            let (cells, derived) = vector::derive(stem(&first.name), places);
            joined.push(Self::plain(stem(&first.name).into(), cells).with(derived));
        }
        joined
    }
}

/// The columns of a table of the pooled rows, of which the first `m` are the reference.
fn split(mut values: Vec<f32>, width: usize, m: usize) -> Vec<[Column<'static>; 2]> {
    let current = values.split_off(m * width);
    let [x, y] = [values, current].map(|values| {
        Column::each_of(Sample::from_vec(values, width).expect("the rows are whole"))
    });
    x.into_iter().zip(y).map(Into::into).collect()
}

/// As [`split`], for a table with a row for each level. `codes` gives each pooled row's level.
fn by_level(of_levels: &[f32], width: usize, codes: &[u32], m: usize) -> Vec<[Column<'static>; 2]> {
    let mut values = vec![f32::NAN; codes.len() * width];
    for (row, &code) in values.chunks_exact_mut(width).zip(codes) {
        if let Some(found) = of_levels.get(code as usize * width..(code as usize + 1) * width) {
            row.copy_from_slice(found);
        }
    }
    split(values, width, m)
}

/// A column that shows only where these `cells` are missing.
fn presence(cells: &Column) -> Column<'static> {
    Column::numbers(Vec::from_iter(
        cells.values().map(|value| if value.is_nan() { value } else { 0.0 }),
    ))
}
