//! What every part of an explanation needs to know of the tables, their rows and the level.

use std::sync::OnceLock;

use mmd_core::extension::normal_quantile;
use mmd_table::Comparison;

use super::halves::Halves;
use super::sampling::Sampling;
use super::size::{Ruler, Size, by_levels};
use super::tally::Tally;
use crate::dependence::{Dependence, Likeness};
use crate::statistics::standardiser::raised;

/// The most rows of each table that a vector is projected in. A slight move in many dimensions shows only in many.
const PROJECTED: usize = 50_000;

/// Besides the columns' intervals, so many more share α: those of the rules on all columns, and of a segment.
const FURTHER: usize = 4;

/// The share of α with which the true size of the whole may lie above its interval. The lower ends are far more
/// cautious than they need be, so they use little of theirs.
const ABOVE: f64 = 0.7;

pub(super) struct Frame<'c> {
    pub comparison: &'c Comparison<'c>,
    pub dependence: &'c Dependence,
    pub sampling: Sampling,
    pub alpha: f64,
    /// The [`Sampling::weighting`].
    pub weighting: f64,
    /// See [`Ruler::alone`].
    alone: f64,
    inflations: Vec<OnceLock<f64>>,
    halves: OnceLock<Option<Halves>>,
}

impl<'c> Frame<'c> {
    pub fn new(comparison: &'c Comparison<'c>, dependence: &'c Dependence, alpha: f64) -> Self {
        let sampling = Sampling::new(comparison, dependence);
        let inflations = vec![OnceLock::new(); comparison.parts().len()];
        Self {
            comparison,
            dependence,
            weighting: sampling.weighting(),
            sampling,
            alpha,
            alone: normal_quantile(ABOVE * alpha).max(0.0),
            inflations,
            halves: OnceLock::new(),
        }
    }

    /// The variance of a part's sums without drift, as a multiple of that on independent rows of equal weight.
    pub fn usual_inflation(&self, part: usize) -> f64 {
        self.dependence.of_column(part).inflation * self.weighting
    }

    /// The same for the samples as they are, where a change may come in a few runs or groups.
    pub fn inflation(&self, part: usize) -> f64 {
        if self.sampling.is_plain() {
            return 1.0;
        }
        let values = || self.comparison.cells(part, None).values;
        *self.inflations[part]
            .get_or_init(|| inflation(&self.sampling, &values(), self.dependence.of_column(part)))
    }

    /// The ruler for one of so many `traits` of a column, whose variance has this `inflation`.
    pub fn ruler(&self, traits: usize, inflation: f64) -> Ruler {
        Ruler {
            alpha: self.alpha,
            count: (self.comparison.names().len() + FURTHER) * traits,
            inflation,
            alone: self.alone,
        }
    }

    /// The size of the change in a part, whose `tally` this is, as one of so many `traits` of its column.
    pub fn size(&self, part: usize, tally: &Tally, traits: usize) -> Size {
        let ruler = self.ruler(traits, self.inflation(part));
        by_levels(tally, &self.sampling, || self.comparison.cells(part, None).values, ruler)
    }

    /// The rows on which vectors are projected.
    pub fn halves(&self) -> Option<&Halves> {
        self.halves.get_or_init(|| Halves::new(&self.sampling, None, PROJECTED)).as_ref()
    }
}

/// What is measured on the units, or what a series' memory implies if that is more, since neighbouring blocks are
/// alike too.
pub(super) fn inflation(sampling: &Sampling, values: &[f64], likeness: Likeness) -> f64 {
    let measured = sampling.inflation(values) * likeness.excess;
    likeness
        .memory
        .map_or(measured, |_| measured.max(raised(likeness.inflation) * sampling.weighting()))
}
