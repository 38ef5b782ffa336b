//! A vector: its numbers, its length, and how much of it is sound.

use super::{Derived, presence, split};
use crate::column::Column;
use crate::entities::Entities;
use crate::makeup::{Aspect, Content};

pub const ASPECTS: [Aspect; 2] = [
    Aspect::new("norm", "norm", ["shorter vectors", "longer vectors"]),
    Aspect::new("gaps", "places missing or infinite", ["fewer gaps", "more gaps"]),
];

/// The aspects of one vector, which are missing if all its `values` are.
pub fn measure(values: &[f64]) -> [f32; ASPECTS.len()] {
    let finite = || values.iter().filter(|value| value.is_finite());
    let squares = finite().fold(0.0, |sum, value| sum + value * value);
    match values.iter().all(|value| value.is_nan()) {
        true => [f32::NAN; 2],
        false => [rounded(squares.sqrt()), (values.len() - finite().count()) as f32],
    }
}

pub fn derive<'a>(name: &str, places: Vec<[Column<'a>; 2]>) -> ([Column<'a>; 2], Derived<'a>) {
    let (mut measures, mut values) = (Vec::new(), Vec::new());
    // A whole number that is the same for equal vectors, and hardly ever for others.
    let marks = [0, 1].map(|side| {
        let mark = |row| {
            values.clear();
            values.extend(places.iter().map(|both| both[side].number(row)));
            let mix = |mark: u64, value: &f64| {
                (mark.rotate_left(23) ^ value.to_bits()).wrapping_mul(0x9e37_79b9_7f4a_7c15)
            };
            let (mark, found) = (values.iter().fold(0, mix), measure(&values));
            let is_missing = found[0].is_nan();
            measures.extend(found);
            if is_missing { f64::NAN } else { (mark >> 16) as f64 }
        };
        Column::numbers(Vec::from_iter((0..places[0][side].rows()).map(mark)))
    });
    let aspects = split(measures, ASPECTS.len(), marks[0].rows());
    let (cells, repeats) =
        (aspects[0].each_ref().map(presence), Entities::of_repeats(name, marks.each_ref()));
    let aspects = ASPECTS.into_iter().zip(aspects).collect();
    (cells, Derived { aspects, coordinates: places, repeats, ..Derived::new(Content::Vector) })
}

/// To 7 bits, since the norms of unit vectors differ only in how they were rounded.
fn rounded(norm: f64) -> f32 {
    f32::from_bits(((norm as f32).min(1e38).to_bits() + (1 << 15)) & !0xffff)
}
