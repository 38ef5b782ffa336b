//! A vector: its numbers, its length, and how much of it is sound.

use super::{Derived, presence, split};
use crate::column::Column;
use crate::entities::Entities;
use crate::makeup::{Aspect, Content};

const ASPECTS: [Aspect; 2] = [
    Aspect::new("norm", "norm", ["shorter vectors", "longer vectors"]),
    Aspect::new("gaps", "places missing or infinite", ["fewer gaps", "more gaps"]),
];

pub fn derive<'a>(name: &str, places: Vec<[Column<'a>; 2]>) -> ([Column<'a>; 2], Derived<'a>) {
    let mut measures = Vec::new();
    // A whole number that is the same for equal vectors, and hardly ever for others.
    let marks = [0, 1].map(|side| {
        let mark = |row| {
            let (mut squares, mut gaps, mut missing, mut mark) = (0.0, 0, 0, 0_u64);
            for value in places.iter().map(|both| both[side].number(row)) {
                squares += if value.is_finite() { value * value } else { 0.0 };
                (gaps, missing) =
                    (gaps + usize::from(!value.is_finite()), missing + usize::from(value.is_nan()));
                mark = (mark.rotate_left(23) ^ value.to_bits()).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            }
            let is_missing = missing == places.len();
            measures.extend(if is_missing {
                [f32::NAN; 2]
            } else {
                [rounded(squares.sqrt()), gaps as f32]
            });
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
