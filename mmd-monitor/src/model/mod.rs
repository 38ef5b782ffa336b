//! What is learned from the reference: how a row is turned into counts, and what those should add up to.

mod choice;
mod cloud;
mod fitting;
mod order;
mod probe;
mod repeats;
mod series;
mod strata;
mod tail;
mod variation;

use std::ops::Range;

use mmd_core::kernels::engine::vectorised;
use mmd_drift::{Viewed, Views};
use mmd_table::{Embedder, Recipe, Rows, Schema};
use rayon::prelude::*;

use crate::error::Result;
use cloud::Cloud;
pub(crate) use probe::{LANES, Set, Shape};
use probe::{Probe, count};
pub(crate) use repeats::{LONG_RUNS, Runs};
pub(crate) use strata::Mix;
use strata::Strata;
pub(crate) use tail::Expected;
use tail::Law;
use variation::Ladder;

/// The rows of one task.
const TASK: usize = 32 * Views::BAND;

/// The inflations on independent rows, and their degrees of freedom.
const INDEPENDENT: ([f64; 2], f64) = ([1.0; 2], f64::INFINITY);

/// A kind of cell that becomes so many times as common is a fault, as in a test.
const GROWTH: f64 = 5.0;

/// The sums that a window keeps are the sets' counts, the clouds' numbers, the strata's weights, and then these two.
const WEIGHT: usize = 2;
const SQUARED_WEIGHT: usize = 1;

pub(crate) struct Model {
    pub recipe: Recipe,
    pub views: Option<Views>,
    pub probes: Vec<Probe>,
    pub clouds: Vec<Cloud>,
    strata: Option<Strata>,
    /// On dependent rows, the ladder of each probe's sets, and then one for each cloud.
    ladders: Option<(Vec<Vec<Ladder>>, Vec<Ladder>)>,
    /// The rows of equal weight that the reference is worth: all, and those that nothing was learned from.
    pub rows: [f64; 2],
    /// What a sampling weight is divided by. Counts have none.
    usual_weight: Option<f64>,
    /// The masks of some random rows that nothing was learned from, one row after another.
    pub sample: Vec<u16>,
}

/// What some rows add to the sums. Each list has one row after another.
#[derive(Default)]
pub(crate) struct Marked {
    masks: Vec<u16>,
    numbers: Vec<f32>,
    /// If columns are given, each row's stratum, unless the reference has none like it.
    strata: Vec<Option<u32>>,
}

/// The size of a window, and what its mix makes of the reference.
pub(crate) struct Window {
    /// The rows of equal weight that it is worth.
    pub rows: f64,
    /// The factor from a sum of weights to such rows.
    pub scale: f64,
    pub mix: Option<Mix>,
}

impl Window {
    pub fn of_rows(rows: f64) -> Self {
        Self { rows, scale: 1.0, mix: None }
    }
}

impl Model {
    /// The number of lanes, some of which have no set.
    pub fn lanes(&self) -> usize {
        self.probes.len() * LANES
    }

    pub fn set(&self, lane: usize) -> Option<&Set> {
        self.probes[lane / LANES].sets.get(lane % LANES)
    }

    pub fn sets(&self) -> impl Iterator<Item = (usize, &Set)> {
        (0..self.lanes()).filter_map(|lane| Some((lane, self.set(lane)?)))
    }

    /// The rows of the reference that a lane's share is from.
    pub fn rows_behind(&self, lane: usize) -> f64 {
        self.rows[usize::from(self.probes[lane / LANES].is_learned)]
    }

    fn cloud_width(&self) -> usize {
        self.clouds.iter().map(Cloud::width).sum()
    }

    /// The number of sums that a window keeps.
    pub fn width(&self) -> usize {
        self.lanes() + self.cloud_width() + self.strata.as_ref().map_or(0, Strata::len) + WEIGHT
    }

    pub fn is_dependent(&self) -> bool {
        self.ladders.is_some()
    }

    fn are_learned(&self) -> Vec<bool> {
        self.probes.iter().map(|probe| probe.is_learned).collect()
    }

    /// Gives `visit` each row's inputs and its points. `values` has the ingredients of one row after another.
    #[inline(always)]
    fn view(&self, values: &[f64], mut visit: impl FnMut(&[f64], &[f32])) {
        let (width, mut viewed, mut inputs) =
            (self.recipe.ingredients().len(), Viewed::default(), Vec::new());
        for band in values.chunks(Views::BAND * width) {
            let cell =
                |part: usize, row: usize| band.get(row * width + part).copied().unwrap_or(f64::NAN);
            self.views.iter().for_each(|views| views.apply(cell, &mut viewed));
            let coordinates = viewed.points.len() / Views::BAND;
            for (row, own) in band.chunks_exact(width).enumerate() {
                own.clone_into(&mut inputs);
                inputs.extend(
                    viewed
                        .measures
                        .as_chunks::<{ Views::BAND }>()
                        .0
                        .iter()
                        .map(|measure| measure[row]),
                );
                visit(&inputs, &viewed.points[row * coordinates..][..coordinates]);
            }
        }
    }

    /// Marks the rows that have these `values`, each by itself.
    fn mark_values(&self, values: &[f64]) -> Marked {
        let (width, mut marked) = (self.recipe.ingredients().len(), Marked::default());
        marked.masks.reserve(values.len() / width * self.probes.len());
        marked.numbers.resize(values.len() / width * self.cloud_width(), 0.0);
        let mut numbers = &mut marked.numbers[..];
        self.view(values, |inputs, points| {
            vectorised(
                #[inline(always)]
                || {
                    for probe in &self.probes {
                        marked.masks.push(probe.mask(inputs));
                    }
                    for cloud in &self.clouds {
                        cloud.write(
                            points,
                            numbers.split_off_mut(..cloud.width()).unwrap_or_default(),
                        );
                    }
                },
            );
            marked.strata.extend(self.strata.as_ref().map(|strata| strata.of(inputs)));
        });
        marked
    }

    /// The same on several threads, and with the repeats, which continue these `runs`.
    fn mark_all(&self, values: &[f64], runs: &mut Runs) -> Marked {
        let width = self.recipe.ingredients().len();
        let (first, rest) = values.split_at(values.len().min(TASK * width));
        let mut whole = self.mark_values(first);
        // A few rows need no other thread.
        if !rest.is_empty() {
            let more: Vec<_> =
                rest.par_chunks(TASK * width).map(|own| self.mark_values(own)).collect();
            for Marked { masks, numbers, strata } in more {
                whole.masks.extend(masks);
                whole.numbers.extend(numbers);
                whole.strata.extend(strata);
            }
        }
        self.is_dependent().then(|| runs.mark(&self.probes, values, width, &mut whole.masks));
        whole
    }

    /// Marks these `rows` of `all`, which follow those that the `runs` have seen.
    pub fn mark(
        &self,
        schema: &Schema,
        all: &Rows,
        rows: Range<usize>,
        embedder: Option<&Embedder>,
        runs: &mut Runs,
    ) -> Result<Marked> {
        Ok(self.mark_all(&self.recipe.apply(schema, all, rows, embedder)?, runs))
    }

    /// Adds one of the `marked` rows to the `sums`, unless the reference has no stratum like its own. Says whether it did.
    #[inline(always)]
    pub fn add(&self, marked: &Marked, row: usize, weight: f64, sums: &mut [f64]) -> bool {
        let (probes, width, weight) =
            (self.probes.len(), self.cloud_width(), weight / self.usual_weight.unwrap_or(1.0));
        let (counts, rest) = sums.split_at_mut(self.lanes());
        let (numbers, rest) = rest.split_at_mut(width);
        match marked.strata.get(row) {
            Some(None) => return false,
            Some(Some(stratum)) => rest[*stratum as usize] += weight,
            None => {}
        }
        for (counts, &mask) in
            counts.as_chunks_mut().0.iter_mut().zip(&marked.masks[row * probes..])
        {
            count(counts, mask, weight);
        }
        for (sum, &number) in numbers.iter_mut().zip(&marked.numbers[row * width..]) {
            *sum += weight * f64::from(number);
        }
        let end = rest.len();
        rest[end - WEIGHT] += weight;
        rest[end - SQUARED_WEIGHT] += weight * weight;
        true
    }

    /// The window between the sums at its `end` and at its `start`, unless it has no rows.
    pub fn window(&self, end: &[f64], start: &[f64]) -> Option<Window> {
        let [weight, squares] =
            [WEIGHT, SQUARED_WEIGHT].map(|k| end[end.len() - k] - start[end.len() - k]);
        (weight > 0.0 && squares > 0.0).then_some(())?;
        // Kish's effective number of rows.
        let scale = if self.usual_weight.is_some() { weight / squares } else { 1.0 };
        let mix = self.strata.as_ref().map(|strata| {
            let places = end.len() - WEIGHT - strata.len()..end.len() - WEIGHT;
            strata.mix(&Vec::from_iter(places.map(|k| end[k] - start[k])), &self.are_learned())
        });
        Some(Window { rows: weight * scale, scale, mix })
    }

    /// Whether windows of one size all expect the same counts.
    pub fn is_plain(&self) -> bool {
        self.strata.is_none() && self.usual_weight.is_none()
    }

    /// A set's share of the reference, at the mix of a `window`.
    pub fn share(&self, lane: usize, set: &Set, window: &Window) -> f64 {
        window
            .mix
            .as_ref()
            .filter(|_| set.shape != Shape::NewLevels)
            .map_or(set.share, |mix| mix.sets[lane][0])
    }

    /// The inflation of a lane's count in so many `rows` and in the reference, and the degrees of freedom of the first.
    pub fn inflations(&self, lane: usize, rows: f64) -> ([f64; 2], f64) {
        let at = |(sets, _): &(Vec<Vec<Ladder>>, _)| {
            sets[lane / LANES][lane % LANES].at(rows, self.rows_behind(lane))
        };
        self.ladders.as_ref().map_or(INDEPENDENT, at)
    }

    /// What is expected of a lane's count in a `window`, if that side of it is tested. A gap up to the `tolerance` is allowed for.
    pub fn expected(
        &self,
        lane: usize,
        is_upper: bool,
        window: &Window,
        tolerance: f64,
    ) -> Option<Expected> {
        let set = self.set(lane).filter(|set| is_upper || set.shape.has_two_sides())?;
        let (all, share) = (self.rows_behind(lane), self.share(lane, set, window));
        let allowed = match set.shape {
            shape if shape.is_fault() && is_upper => tolerance.min((GROWTH - 1.0) * share),
            // A distance is the gap at one bound.
            Shape::Between(..) | Shape::Outside(..) => 2.0 * tolerance,
            _ => tolerance,
        };
        let share = allowed + if is_upper { share } else { 1.0 - share };
        let (rows, variance) = window.mix.as_ref().map_or((all, 1.0), |mix| {
            (mix.rows[usize::from(self.probes[lane / LANES].is_learned)], mix.sets[lane][1])
        });
        let (inflations, degrees) = self.inflations(lane, window.rows);
        let [inflation, of_reference] =
            inflations.map(|inflation| inflation * set.excess * variance);
        let prior = if self.is_dependent() || window.mix.is_some() { 0.5 } else { set.prior };
        let masses = [share, 1.0 - share].map(|share| share * rows / of_reference + prior);
        let law = Law { rows: window.rows / inflation, masses };
        (share < 1.0 && rows > 0.0).then_some(Expected {
            law,
            inflation,
            degrees,
            weight: set.weight,
        })
    }

    /// The surprise of each cloud in the `window` between these sums.
    pub fn surprises<'m>(
        &'m self,
        end: &'m [f64],
        start: &'m [f64],
        window: &'m Window,
    ) -> impl Iterator<Item = f64> {
        self.clouds.iter().enumerate().scan(self.lanes(), move |first, (k, cloud)| {
            let places = *first..*first + cloud.width();
            *first = places.end;
            let (inflations, degrees) = self
                .ladders
                .as_ref()
                .map_or(INDEPENDENT, |(_, clouds)| clouds[k].at(window.rows, self.rows[1]));
            let sums = [&end[places.clone()], &start[places]];
            Some(cloud.surprise(sums, window.rows, inflations, degrees))
        })
    }
}
