//! One pass over the columns, which gives their scores and the coordinates that the other views need.

use mmd_core::kernels::engine::Draw;
use mmd_core::{Divisions, Result};
use mmd_table::Comparison;
use rayon::prelude::*;

use crate::coordinates::Coordinates;
use crate::dependence::Dependence;
use crate::encoding::{NormalScores, Sketch, encode};
use crate::soft_maximum::soft_maximum;
use crate::statistics::columns;
use crate::statistics::composite::Composites;
use crate::streams;
use crate::survey::{LEARNING, Survey};

pub(crate) struct ByColumn {
    /// Each column's p-value, adjusted for their number.
    pub p_values: Vec<f64>,
    /// The soft maximum of the columns' scores, unless every column is constant.
    pub scores: Option<Vec<f64>>,
    pub coordinates: Coordinates,
}

impl ByColumn {
    /// Encodes and scores each column, the quick ones under labelings of their own if there are such.
    /// A sketch ranks against knots that are drawn from the `seed`.
    pub fn new(
        comparison: &Comparison,
        (divisions, quick): (&Divisions, Option<&Divisions>),
        dependence: &Dependence,
        survey: &Survey,
        seed: u64,
    ) -> Result<Self> {
        let (width, (m, n)) = (comparison.parts().len(), comparison.sizes());
        let normal = NormalScores::new(if survey.is_sketch { LEARNING } else { m + n });
        // Progress counts a cell as the work of four pairs, which is a rough guess.
        let work = 4 * (m + n) as u64;
        divisions.tracker().plan(work * width as u64);
        // The codes are one allocation, which goes back to the system as a whole when they have been packed.
        let mut codes = vec![0; if survey.is_sketch { width * (m + n) } else { 0 }];
        let mut of_parts = codes.chunks_mut(m + n);
        let sketches = Vec::from_iter((0..width).map(|_| {
            of_parts.next().map(|codes| Sketch { draw: Draw::new(seed, streams::KNOTS), codes })
        }));
        let one = |scratch: &mut _, (part, sketch)| {
            let likeness = dependence.of_column(part);
            let encoded = encode(comparison.cells(part, None), &normal, sketch)
                .filter(|_| !likeness.is_group);
            let own = quick.filter(|_| likeness.is_quick).unwrap_or(divisions);
            let found = encoded.map(|(encoded, coordinates)| {
                let is_tested = !comparison.is_given(part);
                (
                    (part, coordinates),
                    is_tested.then(|| columns::scores(&encoded, own, likeness, scratch)),
                )
            });
            let (coordinates, scores) = found.unzip();
            divisions.tracker().advance(work).map(|()| (coordinates, scores.flatten()))
        };
        let found: Result<(Vec<_>, Vec<_>)> =
            sketches.into_par_iter().enumerate().map_init(columns::Scratch::default, one).collect();
        let (varying, mut scores) = found?;
        let mut coordinates =
            Coordinates::new(comparison, varying.into_iter().flatten().collect(), codes, m + n);
        coordinates.arrange(comparison, &survey.few, |part| dependence.of_column(part).inflation);

        let composites = Composites {
            comparison,
            parts: &scores,
            coordinates: &coordinates,
            divisions,
            dependence,
            survey,
        };
        let folded = comparison
            .makeups()
            .par_iter()
            .map(|&(column, _)| Ok((column, composites.scores(column)?)));
        for (column, folded) in folded.collect::<Result<Vec<_>>>()? {
            scores[column] = folded;
        }
        scores.truncate(comparison.names().len());
        let mut p_values = vec![1.0; scores.len()];
        let (varying, scores): (Vec<_>, Vec<_>) = scores
            .into_iter()
            .enumerate()
            .filter_map(|(column, scores)| Some((column, scores?)))
            .unzip();
        let overall = || (!scores.is_empty()).then(|| soft_maximum(&scores));
        let (adjusted, scores) = rayon::join(|| columns::adjusted(&scores), overall);
        varying.into_iter().zip(adjusted).for_each(|(column, p_value)| p_values[column] = p_value);
        Ok(Self { p_values, scores, coordinates })
    }
}
