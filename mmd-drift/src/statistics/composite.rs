//! One score for a column that has a [makeup](mmd_table::Makeup), however many parts stand for it.
//!
//! Each way of looking at it is put on the scale of p-values, so that a thousand coordinates weigh no more than
//! one aspect, and the column no more than any other.

use mmd_core::{Divisions, Result};
use mmd_table::{Comparison, Content};
use rayon::prelude::*;

use super::{items, sketch};
use crate::coordinates::Coordinates;
use crate::covariance::Covariance;
use crate::dependence::Dependence;
use crate::evidence::Evidence;
use crate::soft_maximum::soft_maximum;
use crate::spaces::Space;
use crate::survey::Survey;

/// The prior weights of the ways. They are choices, which affect the power and never the level.
const OWN_PART: f64 = 1.0;
const ASPECTS: f64 = 1.0;
const DESCRIPTORS: f64 = 6.0;
const COORDINATES: f64 = 0.5;
const KERNELS: f64 = 1.5;
const ITEMS: f64 = 0.7;

/// With p from 0.001 to 0.05, a plain column's null score is about this line in log(1/p).
const SLOPE: f64 = 0.9;
const INTERCEPT: f64 = -2.4;

/// What the scores of all such columns are made from.
pub(crate) struct Composites<'c> {
    pub comparison: &'c Comparison<'c>,
    /// The scores of each part, unless it is constant.
    pub parts: &'c [Option<Vec<f32>>],
    pub coordinates: &'c Coordinates,
    pub divisions: &'c Divisions<'c>,
    pub dependence: &'c Dependence,
    pub survey: &'c Survey,
}

impl Composites<'_> {
    /// The score of the `column` under each labeling, unless it is constant.
    pub fn scores(&self, column: usize) -> Result<Option<Vec<f32>>> {
        let makeup =
            self.comparison.makeup(column).filter(|makeup| makeup.content != Content::Label);
        let Some(makeup) = makeup else { return Ok(self.parts[column].clone()) };
        let any_of = |parts: std::ops::Range<usize>| {
            let scores = Vec::from_iter(self.parts[parts].iter().flatten());
            (!scores.is_empty()).then(|| soft_maximum(&scores))
        };
        let (likeness, is_image) =
            (self.dependence.of_parts(makeup.parts()), makeup.content == Content::Image);
        let mut ways = vec![
            (OWN_PART, any_of(column..column + 1)),
            (
                if is_image { DESCRIPTORS } else { ASPECTS },
                any_of(makeup.parts().start..makeup.coordinates.start),
            ),
        ];
        ways.extend(
            items::scores(&makeup.items, self.divisions, likeness)
                .into_iter()
                .map(|scores| (ITEMS, Some(scores))),
        );
        if makeup.is_dense {
            ways.push((COORDINATES, any_of(makeup.coordinates.clone())));
        }
        // The joint views are the kernels of a column that is alone.
        if let Some(block) = self
            .coordinates
            .block_of(column)
            .filter(|_| makeup.is_dense && self.comparison.names().len() > 1)
        {
            let covariances = Covariance::of_range(self.coordinates, block.clone());
            let spaces =
                [Space::scaled(self.coordinates), Space::whitened(self.coordinates, &covariances)];
            let one = |space: Space| {
                let seen = sketch::on_landmarks(
                    &space.within(block.clone()),
                    &self.survey.random,
                    self.divisions,
                    likeness,
                )?;
                Ok((KERNELS, Some(seen.mmd2())))
            };
            ways.extend(spaces.into_par_iter().map(one).collect::<Result<Vec<_>>>()?);
        }

        let ways =
            Vec::from_iter(ways.into_iter().filter_map(|(weight, scores)| Some((weight, scores?))));
        let mean_weight = ways.iter().map(|(weight, _)| weight).sum::<f64>() / ways.len() as f64;
        let term = |(weight, scores): &(f64, Vec<f64>)| {
            let offset = (weight / mean_weight).ln();
            Vec::from_iter(
                Evidence::new(scores).surprises.into_iter().map(|surprise| surprise + offset),
            )
        };
        let terms: Vec<_> = ways.par_iter().map(term).collect();
        let score = |surprise: f64| (SLOPE * surprise + INTERCEPT) as f32;
        Ok((!terms.is_empty()).then(|| soft_maximum(&terms).into_iter().map(score).collect()))
    }
}
