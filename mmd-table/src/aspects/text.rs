//! Free text: its length, its kinds of character and its words.

use rayon::prelude::*;

use super::words::each_word;
use super::{Derived, bag, by_level};
use crate::column::Column;
use crate::embedding::{Embeddable, Embedder, Vectors};
use crate::entities::Entities;
use crate::error::Result;
use crate::makeup::{Aspect, Content, MANY_ROWS};

pub const ASPECTS: [Aspect; 5] = [
    Aspect::new("length", "length", ["shorter", "longer"]),
    Aspect::new("script", "letters beyond A to Z", ["plainer letters", "other letters"]).as_share(),
    Aspect::new("case", "capitals", ["fewer capitals", "more capitals"]).as_share(),
    Aspect::new("digits", "digits", ["fewer digits", "more digits"]).as_share(),
    Aspect::new("signs", "punctuation", ["fewer signs", "more signs"]).as_share(),
];

/// The number of characters, and the share of them that are of each kind.
pub fn measure(text: &str) -> [f32; ASPECTS.len()] {
    let mut counts = [0_u32; ASPECTS.len()];
    for letter in text.chars() {
        let is_sign = !letter.is_alphanumeric() && !letter.is_whitespace();
        let kinds = [
            true,
            !letter.is_ascii() && letter.is_alphabetic(),
            letter.is_uppercase(),
            letter.is_ascii_digit(),
            is_sign,
        ];
        counts = std::array::from_fn(|k| counts[k] + u32::from(kinds[k]));
    }
    std::array::from_fn(|k| counts[k] as f32 / if k == 0 { 1.0 } else { counts[0].max(1) as f32 })
}

/// Gives `visit` each word in lower case.
pub fn each_item(text: &str, visit: &mut dyn FnMut(&str)) {
    each_word(&text.to_lowercase(), visit);
}

/// Also returns the cells as a category, in which all texts that few rows share are one level.
pub fn derive(
    name: &str,
    both: &[Column; 2],
    embedder: Option<&Embedder>,
) -> Result<([Column<'static>; 2], Derived<'static>)> {
    let (pooled, m) = (Column::concat(both), both[0].rows());
    let (Some(levels), Some(codes)) = (pooled.levels(), pooled.codes()) else {
        return Ok((both.each_ref().map(super::presence), Derived::new(Content::Text)));
    };
    let measures: Vec<_> = levels.par_iter().map(|level| measure(level)).collect();
    let aspects = ASPECTS
        .into_iter()
        .zip(by_level(measures.as_flattened(), ASPECTS.len(), codes, m))
        .collect();

    let (items, hashed) = bag::gather(levels, codes, m, each_item);
    let embedded = embedder.map(|embedder| embed(name, levels, embedder)).transpose()?.flatten();
    let is_embedded = embedded.is_some();
    let coordinates =
        embedded.map_or(hashed, |found| by_level(&found.values, found.width, codes, m));

    let mut counts = vec![0; levels.len()];
    pooled.present().for_each(|code| counts[code as usize] += 1);
    let shared = |&code: &u32| {
        counts
            .get(code as usize)
            .map(|&count| if count < MANY_ROWS { "" } else { &levels[code as usize] })
    };
    let cells =
        <[_; 2]>::from(codes.split_at(m)).map(|codes| Column::categories(codes.iter().map(shared)));
    Ok((
        cells,
        Derived {
            aspects,
            coordinates,
            items,
            is_embedded,
            is_dense: is_embedded,
            repeats: Entities::of_repeats(name, both.each_ref()),
            ..Derived::new(Content::Text)
        },
    ))
}

/// A vector for each level. The model gets them in alphabetical order, so that its batches mix the samples.
pub fn embed(column: &str, levels: &[String], embedder: &Embedder) -> Result<Option<Vectors>> {
    let mut order = Vec::from_iter(0..levels.len());
    order.sort_unstable_by_key(|&code| &levels[code]);
    let (texts, mut sorted) =
        (Vec::from_iter(order.iter().map(|&code| &*levels[code])), Vectors::default());
    if !embedder.add(Embeddable::Texts { column, texts: &texts }, texts.len(), &mut sorted)? {
        return Ok(None);
    }
    let (mut values, width) = (vec![0.0; sorted.values.len()], sorted.width);
    for (code, vector) in order.into_iter().zip(sorted.values.chunks_exact(width)) {
        values[code * width..][..width].copy_from_slice(vector);
    }
    Ok(Some(Vectors { values, width }))
}
