//! Lists of any length: their lengths, their items and, if those are numbers, their sizes.

use rayon::prelude::*;

use super::{Derived, bag, by_level, presence};
use crate::cells::{list_items, list_number};
use crate::column::Column;
use crate::levels::{MISSING, normalised};
use crate::makeup::{Aspect, Content};
use crate::precision::level_out;

const NEARLY_ALL: f64 = 0.7;

pub const ASPECTS: [Aspect; 4] = [
    Aspect::new("length", "length", ["shorter", "longer"]),
    Aspect::new("size", "mean item", ["smaller items", "larger items"]),
    Aspect::new("size", "largest item", ["smaller items", "larger items"]),
    Aspect::new("size", "smallest item", ["smaller items", "larger items"]),
];

pub fn measure(list: &str) -> [f32; ASPECTS.len()] {
    let items = list_items(list);
    let numbers =
        items.iter().filter_map(|item| list_number(item)).filter(|value| value.is_finite());
    let numbers = Vec::from_iter(numbers.map(|value| value.clamp(-1e38, 1e38) as f32));
    let mean = numbers.iter().map(|&value| f64::from(value)).sum::<f64>() / numbers.len() as f64;
    let [largest, smallest] =
        [f32::max, f32::min].map(|end| numbers.iter().copied().fold(f32::NAN, end));
    [items.len() as f32, mean as f32, largest, smallest]
}

/// What the lists of one column are like.
#[derive(Clone, Copy)]
pub struct Listing {
    /// If any list has them, numbers are measurements and no items.
    has_fractions: bool,
    /// The usual length, if nearly all lists have it and hold fractions. They are then vectors of which a few are damaged.
    pub places: Option<usize>,
}

impl Listing {
    /// `codes` gives each row's position among the lists that have these `measures`.
    pub fn fit(measures: &[[f32; ASPECTS.len()]], codes: &[u32]) -> Self {
        let has_fractions =
            measures.iter().flat_map(|found| &found[2..]).any(|end| end.fract().abs() > 0.0);
        let lengths =
            codes.iter().filter_map(|&code| Some(measures.get(code as usize)?[0] as usize));
        let mut lengths = Vec::from_iter(lengths.filter(|&length| has_fractions && length > 0));
        lengths.sort_unstable();
        let is_usual = |&usual: &usize| {
            let count = lengths.iter().filter(|&&length| length == usual).count();
            usual > 1 && count as f64 > NEARLY_ALL * lengths.len() as f64
        };
        Self { has_fractions, places: lengths.get(lengths.len() / 2).copied().filter(is_usual) }
    }

    /// Gives `visit` each item in one spelling.
    pub fn each_item(self, list: &str, visit: &mut dyn FnMut(&str)) {
        for item in list_items(list) {
            match list_number(&item) {
                Some(value) if value.is_nan() => visit("null"),
                Some(_) if self.has_fractions => {}
                Some(value) if value.abs() < 1e15 => visit(&(value + 0.0).to_string()),
                _ => visit(&normalised(&item)),
            }
        }
    }

    /// If the lists are vectors, the numbers of this one. They are all missing if it has another length.
    pub fn places_of(self, list: &str) -> Option<Vec<f32>> {
        let (usual, items) = (self.places?, list_items(list));
        let number = |k: usize| list_number(items.get(k).filter(|_| items.len() == usual)?);
        Some((0..usual).map(|k| number(k).map_or(f32::NAN, |value| value as f32)).collect())
    }
}

/// Also returns a column that shows where a list is missing or empty.
pub fn derive(both: &[Column; 2]) -> ([Column<'static>; 2], Derived<'static>) {
    let (pooled, m) = (Column::concat(both), both[0].rows());
    let levels = pooled.levels().unwrap_or_default();
    let measures: Vec<_> = levels.par_iter().map(|level| measure(level)).collect();
    let lengths = Vec::from_iter(measures.iter().map(|found| found[0]));
    let unless_empty =
        |&code: &u32| if lengths.get(code as usize) > Some(&0.0) { code } else { MISSING };
    let codes = Vec::from_iter(pooled.codes().unwrap_or_default().iter().map(unless_empty));
    let mut aspects = by_level(measures.as_flattened(), ASPECTS.len(), &codes, m);
    let rounding = Vec::from_iter(aspects[2..].iter_mut().filter_map(level_out)).pop();
    let listing = Listing::fit(&measures, &codes);
    let divide = |list: &str, visit: &mut dyn FnMut(&str)| listing.each_item(list, visit);
    let (cells, (items, hashed)) =
        (aspects[0].each_ref().map(presence), bag::gather(levels, &codes, m, divide));
    let places = listing.places.map(|width| {
        let values = levels.par_iter().filter_map(|level| listing.places_of(level)).flatten_iter();
        by_level(&values.collect::<Vec<f32>>(), width, &codes, m)
    });
    let (aspects, is_dense) = (ASPECTS.into_iter().zip(aspects).collect(), places.is_some());
    (
        cells,
        Derived {
            aspects,
            coordinates: places.unwrap_or(hashed),
            is_dense,
            items,
            rounding,
            ..Derived::new(Content::List)
        },
    )
}
