//! A vector: its numbers, and its length.

use super::{Derived, presence, split};
use crate::column::Column;
use crate::makeup::{Aspect, Content};

const NORM: Aspect = Aspect::new("norm", "norm", ["shorter vectors", "longer vectors"]);

pub fn derive(places: Vec<[Column<'_>; 2]>) -> ([Column<'_>; 2], Derived<'_>) {
    let norms = [0, 1].map(|side| {
        let rows = 0..places[0][side].rows();
        let norm = |row| {
            let present =
                places.iter().map(|both| both[side].number(row)).filter(|value| !value.is_nan());
            present
                .map(|value| value * value)
                .reduce(|a, b| a + b)
                .map_or(f32::NAN, |sum| rounded(sum.sqrt()))
        };
        Vec::from_iter(rows.map(norm))
    });
    let norms = split(norms.concat(), 1, norms[0].len()).remove(0);
    let cells = norms.each_ref().map(presence);
    (
        cells,
        Derived {
            aspects: vec![(NORM, norms)],
            coordinates: places,
            ..Derived::new(Content::Vector)
        },
    )
}

/// To 7 bits, since the norms of unit vectors differ only in how they were rounded.
fn rounded(norm: f64) -> f32 {
    f32::from_bits(((norm as f32).min(1e38).to_bits() + (1 << 15)) & !0xffff)
}
