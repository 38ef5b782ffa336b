//! Lists of any length: their lengths, their items and, if those are numbers, their sizes.

use rayon::prelude::*;

use super::{Derived, bag, by_level, presence};
use crate::cells::{list_items, list_number};
use crate::column::Column;
use crate::levels::{MISSING, normalised};
use crate::makeup::{Aspect, Content};
use crate::precision::level_out;

const NEARLY_ALL: f64 = 0.7;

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

/// Gives `visit` each item in one spelling. If any list `has_fractions`, numbers are measurements and no items.
fn each_item(list: &str, has_fractions: bool, visit: &mut dyn FnMut(&str)) {
    for item in list_items(list) {
        match list_number(&item) {
            Some(value) if value.is_nan() => visit("null"),
            Some(_) if has_fractions => {}
            Some(value) if value.abs() < 1e15 => visit(&(value + 0.0).to_string()),
            _ => visit(&normalised(&item)),
        }
    }
}

/// The places of the lists that have the usual length, if nearly all have one length and hold fractions. They are
/// then vectors of which a few are damaged.
fn places(
    levels: &[String],
    lengths: &[f32],
    codes: &[u32],
    m: usize,
) -> Option<Vec<[Column<'static>; 2]>> {
    let mut own =
        Vec::from_iter(codes.iter().filter_map(|&code| lengths.get(code as usize).copied()));
    own.sort_unstable_by(f32::total_cmp);
    let usual = *own.get(own.len() / 2)?;
    let count = own.iter().filter(|&&length| length == usual).count();
    (usual > 1.0 && count as f64 > NEARLY_ALL * own.len() as f64).then_some(())?;
    let numbers = |(level, &length): (&String, &f32)| match length == usual {
        true => Vec::from_iter(
            list_items(level)
                .iter()
                .map(|item| list_number(item).map_or(f32::NAN, |value| value as f32)),
        ),
        false => vec![f32::NAN; usual as usize],
    };
    let values: Vec<f32> = levels.par_iter().zip(lengths).flat_map_iter(numbers).collect();
    Some(by_level(&values, usual as usize, codes, m))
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
    let has_fractions =
        measures.iter().flat_map(|found| &found[2..]).any(|end| end.fract().abs() > 0.0);
    let divide = |list: &str, visit: &mut dyn FnMut(&str)| each_item(list, has_fractions, visit);
    let (cells, (items, hashed)) =
        (aspects[0].each_ref().map(presence), bag::gather(levels, &codes, m, divide));
    let places = has_fractions.then(|| places(levels, &lengths, &codes, m)).flatten();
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
