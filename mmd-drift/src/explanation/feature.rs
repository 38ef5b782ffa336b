//! What happened to one column.

use std::ops::RangeInclusive;

use mmd_table::Comparison;

use super::distribution::Distribution;
use super::effect;
use super::faults::{self, Fault};
use super::frame::Frame;
use super::portrait::Portrait;
use super::size::Size;
use super::tally::Tally;
use crate::dependence::{Dependence, Likeness};

/// The most new levels that are named.
const NEW_LEVELS: usize = 20;

/// What happened to one column.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Feature {
    /// Its position among the columns tested.
    pub column: usize,
    /// Its name.
    pub name: String,
    /// Adjusted for the number of columns.
    pub p_value: f64,
    /// Whether the test rejects and this p-value is at most α. The chance that any unchanged column is
    /// marked is about α at most.
    pub changed: bool,
    /// Whether it has changed and, if there is a tolerance, has a fault or is clearly beyond that.
    pub drifted: bool,
    /// From 0 to 1, the largest difference between the distributions in the share of rows that are below some
    /// value or missing (Kolmogorov's distance), or in some set of levels (total variation). For text, lists, vectors
    /// and images, it is the largest over all that is measured of them. It is the estimate of a [`Size`].
    pub distance: f64,
    /// The least that the true distance can be.
    pub distance_low: f64,
    /// The most that it can be.
    pub distance_high: f64,
    /// If it has changed, any kind of cell that is new.
    pub fault: Option<Fault>,
    /// The clearest changes, such as "median 10.2 → 11.4", "missing 0% → 38%" or "new level: c (12%)".
    pub effect: String,
    /// If it has changed, up to 20 levels that only the current table has and many rows share, the commonest first.
    pub new_levels: Vec<String>,
    /// The number of all levels that only the current table has.
    pub new_level_count: usize,
    /// Whether those fill far more rows than the reference's own rare levels would lead one to expect.
    pub has_unexpected_levels: bool,
    /// Whether it changed with numbers that recur within each table, but hardly ever in both. If each belongs to one
    /// user or product, its rows should be grouped, and the drift may be none.
    pub recurs_apart: bool,
    /// Its picture, if it has changed and is not one of very many.
    pub distribution: Option<Distribution>,
    alone: f64,
    pub(super) gross: Option<RangeInclusive<f64>>,
}

impl Feature {
    /// Describes a column that some other procedure has found to have changed, with this `p_value`. The variance of its
    /// sums is `inflation` times that on independent rows.
    ///
    /// # Panics
    /// If the column is out of range.
    pub fn of_changed(
        comparison: &Comparison,
        column: usize,
        p_value: f64,
        alpha: f64,
        inflation: f64,
    ) -> Self {
        let columns = vec![Likeness { inflation, ..Likeness::default() }; comparison.parts().len()];
        let dependence = Dependence { columns, ..Dependence::default() };
        Self::new(&Frame::new(comparison, &dependence, alpha), column, p_value, Some(1), false)
    }

    /// Describes a column, which may be one of so many that have `changed`, and [draws](Self::distribution) it if asked to.
    pub(super) fn new(
        frame: &Frame,
        column: usize,
        p_value: f64,
        changed: Option<usize>,
        is_drawn: bool,
    ) -> Self {
        let (comparison, has_changed) = (frame.comparison, changed.is_some());
        let (tally, inflation) = (Tally::new(comparison, column), frame.usual_inflation(column));
        let own = frame.size(column, &tally, 1);
        let found = changed.and_then(|count| {
            faults::find(&tally, own.distance, inflation, frame.alpha / count as f64)
        });
        let mut feature = Self {
            column,
            name: comparison.names()[column].clone(),
            p_value,
            changed: has_changed,
            drifted: has_changed,
            distance: 0.0,
            distance_low: 0.0,
            distance_high: 0.0,
            fault: found.as_ref().map(|found| found.fault),
            effect: String::new(),
            new_levels: Vec::new(),
            new_level_count: 0,
            has_unexpected_levels: false,
            recurs_apart: false,
            distribution: None,
            alone: 0.0,
            gross: found.as_ref().and_then(|found| found.range.clone()),
        };
        let size = if let Some(makeup) = comparison.makeup(column) {
            let portrait = Portrait::new(frame, column, makeup, has_changed);
            let inflation = frame.dependence.of_parts(makeup.parts()).inflation * frame.weighting;
            let size;
            (feature.effect, size) = portrait.describe(inflation, has_changed);
            feature.distribution =
                is_drawn.then(|| Distribution::of_portrait(comparison, column, portrait));
            size
        } else {
            let new = tally.only_in(1);
            let named =
                new.iter().take(NEW_LEVELS).filter(|entry| has_changed && tally.may_name(entry));
            feature.new_levels = named.map(|entry| tally.name(entry.0)).collect();
            feature.new_level_count = new.len();
            feature.has_unexpected_levels = tally.has_unexpected_levels();
            feature.recurs_apart = has_changed
                && own.distance < 0.5
                && comparison.weights().is_none()
                && tally.recurs_apart();
            feature.effect =
                effect::describe(&tally, inflation, found.and_then(|found| found.words));
            feature.distribution = is_drawn.then(|| Distribution::of(tally));
            own
        };
        Size {
            distance: feature.distance,
            low: feature.distance_low,
            high: feature.distance_high,
            alone: feature.alone,
        } = size;
        feature
    }

    /// Its distance with the interval.
    pub fn size(&self) -> Size {
        Size {
            distance: self.distance,
            low: self.distance_low,
            high: self.distance_high,
            alone: self.alone,
        }
    }

    /// No column's distance is above that of the `whole`.
    pub(super) fn hold_below(&mut self, whole: Size) {
        self.distance_high = self.distance_high.min(whole.high).max(self.distance);
    }

    /// How soon a person would look at it. A fault in a few rows goes before a shift of half a standard deviation, and
    /// a new level, which may be a new product, before one of an eighth.
    pub(super) fn urgency(&self) -> f64 {
        self.distance
            + match self.fault {
                Some(Fault::NewLevels) => 0.05,
                Some(_) => 0.2,
                None => 0.0,
            }
    }
}
