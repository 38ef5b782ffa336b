//! Lists of any length: their lengths, their items and, if those are numbers, their sizes.

use rayon::prelude::*;

use super::{Derived, bag, by_level, presence};
use crate::cells::{list_items, list_number};
use crate::column::Column;
use crate::levels::{MISSING, normalised};
use crate::makeup::{Aspect, Content};

const ASPECTS: [Aspect; 4] = [
    Aspect::new("length", "length", ["shorter", "longer"]),
    Aspect::new("size", "mean item", ["smaller items", "larger items"]),
    Aspect::new("size", "largest item", ["smaller items", "larger items"]),
    Aspect::new("size", "smallest item", ["smaller items", "larger items"]),
];

fn measure(list: &str) -> [f32; ASPECTS.len()] {
    let items = list_items(list);
    let numbers =
        items.iter().filter_map(|item| list_number(item)).filter(|value| value.is_finite());
    let numbers = Vec::from_iter(numbers.map(|value| value.clamp(-1e38, 1e38) as f32));
    let mean = numbers.iter().map(|&value| f64::from(value)).sum::<f64>() / numbers.len() as f64;
    let [largest, smallest] =
        [f32::max, f32::min].map(|end| numbers.iter().copied().fold(f32::NAN, end));
    [items.len() as f32, mean as f32, largest, smallest]
}

/// Gives `visit` each item in one spelling. Fractions are measurements, and no items.
fn each_item(list: &str, visit: &mut dyn FnMut(&str)) {
    for item in list_items(list) {
        match list_number(&item) {
            Some(value) if value.is_nan() => visit("null"),
            Some(value) if value.abs() < 1e15 => {
                (value.fract() == 0.0).then(|| visit(&(value + 0.0).to_string())).unwrap_or(())
            }
            _ => visit(&normalised(&item)),
        }
    }
}

/// Also returns a column that shows where a list is missing or empty.
pub fn derive(both: &[Column; 2]) -> ([Column<'static>; 2], Derived<'static>) {
    let (pooled, m) = (Column::concat(both), both[0].rows());
    let levels = pooled.levels().unwrap_or_default();
    let measures: Vec<_> = levels.par_iter().map(|level| measure(level)).collect();
    let unless_empty = |&code: &u32| {
        if measures.get(code as usize).is_some_and(|found| found[0] > 0.0) { code } else { MISSING }
    };
    let codes = Vec::from_iter(pooled.codes().unwrap_or_default().iter().map(unless_empty));
    let aspects = by_level(measures.as_flattened(), ASPECTS.len(), &codes, m);
    let (cells, (items, coordinates)) =
        (aspects[0].each_ref().map(presence), bag::gather(levels, &codes, m, each_item));
    let aspects = ASPECTS.into_iter().zip(aspects).collect();
    (cells, Derived { aspects, coordinates, items, ..Derived::new(Content::List) })
}
