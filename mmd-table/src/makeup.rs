//! What stands for a column whose cells are no single numbers or levels.

use std::ops::Range;

use crate::format::Format;

/// A level or a word is named in a result only if so many rows have it, so that no one row can be recognised.
pub const MANY_ROWS: usize = 10;

/// What such a column holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[cfg_attr(feature = "schema", derive(serde::Serialize, serde::Deserialize))]
pub enum Content {
    /// Identifiers, counters or times, of which only the form is tested.
    Label,
    /// Free text.
    Text,
    /// Lists of any length.
    List,
    /// Lists of numbers that all have one length, such as embeddings.
    Vector,
    /// Pictures.
    Image,
}

/// The [parts](crate::Comparison::parts) that stand for one such column, besides the one at its own position,
/// which shows where it is missing and any form or whole cell that many rows share.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Makeup {
    /// What the column holds.
    pub content: Content,
    /// The parts that each measure something with a name, the most telling first.
    pub aspects: Vec<(usize, Aspect)>,
    /// The parts that place each row in a space, and mean little one by one.
    pub coordinates: Range<usize>,
    /// Whether the coordinates are a vector, pixels or an embedding, and not just a digest of the items.
    pub is_dense: bool,
    /// The commonest words or items, the commonest first.
    pub items: Vec<Item>,
}

impl Makeup {
    /// The positions of the aspects and of the coordinates.
    pub fn parts(&self) -> Range<usize> {
        self.coordinates.start - self.aspects.len()..self.coordinates.end
    }
}

/// A number that is measured on each cell.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Aspect {
    /// What it measures, such as "brightness".
    pub name: &'static str,
    /// What a fall and a rise mean, such as "darker" and "brighter". One that is empty means nothing by itself.
    pub directions: [&'static str; 2],
    /// Aspects of one family move together, so that one of them says it all.
    pub family: &'static str,
    /// How its values are written.
    pub format: Format,
}

impl Aspect {
    pub(crate) const fn new(
        family: &'static str,
        name: &'static str,
        directions: [&'static str; 2],
    ) -> Self {
        Self { name, directions, family, format: Format::Number }
    }

    pub(crate) const fn as_share(self) -> Self {
        Self { format: Format::Share, ..self }
    }
}

/// A word of a text, or an item of a list.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Item {
    /// How it is written.
    pub name: String,
    /// The pooled rows that hold it, in order.
    pub rows: Vec<u32>,
}
