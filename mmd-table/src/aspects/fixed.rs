//! The aspects in two steps: fitted to the cells of one column, and then applied to any others.

use super::bag::{self, COORDINATES};
use super::label::Forms;
use super::list::Listing;
use super::{Derived, text, vector};
use crate::column::Column;
use crate::embedding::Embedder;
use crate::error::{Result, require};
use crate::makeup::{Aspect, Content};
use crate::roles::RowLabel;

/// So many of the commonest words or items are followed.
const ITEMS: usize = 32;

/// How the cells of a column of text or of lists become numbers.
pub(crate) struct Bags {
    name: String,
    /// Text has none.
    listing: Option<Listing>,
    is_embedded: bool,
    /// The number of coordinates.
    pub width: usize,
    pub items: Vec<String>,
}

impl Bags {
    pub fn fit(
        name: &str,
        content: Content,
        cells: &Column,
        embedder: Option<&Embedder>,
    ) -> Result<Self> {
        let (levels, codes) =
            (cells.levels().unwrap_or_default(), cells.codes().unwrap_or_default());
        let listing = (content == Content::List).then(|| {
            Listing::fit(
                &Vec::from_iter(levels.iter().map(|level| super::list::measure(level))),
                codes,
            )
        });
        let asked = embedder.filter(|_| listing.is_none() && !levels.is_empty());
        let embedded =
            asked.map(|embedder| text::embed(name, &levels[..1], embedder)).transpose()?.flatten();
        let width =
            embedded.as_ref().map(|found| found.width).or(listing.and_then(|found| found.places));
        let mut bags = Self {
            name: name.into(),
            listing,
            is_embedded: embedded.is_some(),
            width: width.unwrap_or(COORDINATES),
            items: Vec::new(),
        };
        let divide = |cell: &str, visit: &mut dyn FnMut(&str)| bags.divide(cell, visit);
        let hashes = Vec::from_iter(levels.iter().map(|level| bag::hashes(level, &divide)));
        let common = bag::commonest(levels, &hashes, codes, &divide);
        bags.items = common.into_iter().take(ITEMS).map(|item| item.name).collect();
        Ok(bags)
    }

    pub fn is_embedded(&self) -> bool {
        self.is_embedded
    }

    pub fn aspects(&self) -> &'static [Aspect] {
        if self.listing.is_some() { &super::list::ASPECTS } else { &text::ASPECTS }
    }

    fn divide(&self, cell: &str, visit: &mut dyn FnMut(&str)) {
        match self.listing {
            Some(listing) => listing.each_item(cell, visit),
            None => text::each_item(cell, visit),
        }
    }

    /// A row of numbers for each of these distinct `cells`: its aspects, its coordinates, and 0 or 1 for each item.
    pub fn apply(&self, cells: &[String], embedder: Option<&Embedder>) -> Result<Vec<f32>> {
        let asked = embedder.filter(|_| self.is_embedded && !cells.is_empty());
        let embedded =
            asked.map(|embedder| text::embed(&self.name, cells, embedder)).transpose()?.flatten();
        require!(
            !self.is_embedded
                || cells.is_empty()
                || embedded.as_ref().is_some_and(|found| found.width == self.width),
            "the embedding must give {:?} vectors of {} numbers, as it did for the reference",
            self.name,
            self.width
        );
        let (mut rows, items) =
            (Vec::new(), Vec::from_iter(self.items.iter().map(|item| bag::hash(item))));
        for (k, cell) in cells.iter().enumerate() {
            let bag = bag::hashes(cell, &|cell: &str, visit: &mut dyn FnMut(&str)| {
                self.divide(cell, visit)
            });
            match self.listing {
                Some(_) => rows.extend(super::list::measure(cell)),
                None => rows.extend(text::measure(cell)),
            }
            match (&embedded, self.listing.and_then(|listing| listing.places_of(cell))) {
                (Some(found), _) => rows.extend(&found.values[k * self.width..][..self.width]),
                (_, Some(places)) => rows.extend(places),
                _ => rows.extend(bag::point(&bag)),
            }
            rows.extend(items.iter().map(|item| f32::from(bag.binary_search(item).is_ok())));
        }
        Ok(rows)
    }
}

/// What stands for one column, however its cells are stored.
pub(crate) enum Fixed {
    Plain,
    Label(Forms),
    Bags(Bags),
    /// A vector of so many places.
    Vector(usize),
    /// Images, whose descriptors are followed by so many coordinates.
    Image(usize),
}

impl Fixed {
    pub fn of_label(label: RowLabel, cells: &Column) -> Self {
        Self::Label(Forms::fit(label, crate::both::Both([Some(cells), None])))
    }

    /// Its content, its aspects and the number of its coordinates, unless it is plain.
    pub fn makeup(&self) -> Option<(Content, Vec<Aspect>, usize)> {
        Some(match self {
            Self::Plain => return None,
            Self::Label(_) => (Content::Label, Vec::new(), 0),
            Self::Bags(bags) if bags.listing.is_some() => {
                (Content::List, bags.aspects().into(), bags.width)
            }
            Self::Bags(bags) => (Content::Text, bags.aspects().into(), bags.width),
            Self::Vector(width) => (Content::Vector, vector::ASPECTS.into(), *width),
            Self::Image(width) => (Content::Image, super::Described::aspects().collect(), *width),
        })
    }
}

impl<'a> Derived<'a> {
    /// From its `parts`: one for each of the `aspects`, and then the coordinates.
    pub fn of_parts(
        content: Content,
        aspects: Vec<Aspect>,
        mut parts: impl Iterator<Item = [Column<'a>; 2]>,
    ) -> Self {
        let aspects = aspects.into_iter().zip(&mut parts).collect();
        Self { aspects, coordinates: parts.collect(), ..Self::new(content) }
    }
}
