//! Learns a model from the reference.
//!
//! A view fits the rows that it was learned from better than any others. It is therefore learned from a few rows, and
//! its sets are counted in the rest, which it treats as it will treat new ones.

use std::collections::HashMap;

use mmd_core::kernels::engine::Draw;
use mmd_drift::{View, Views};
use mmd_table::{Recipe, Role, Rows, Schema};
use rayon::prelude::*;

use super::cloud::Cloud;
use super::order::Order;
use super::probe::{LANES, Probe, Rule, Set, Shape, count};
use super::strata::{MOST_STRATA, Strata};
use super::{Marked, Model, Runs, TASK, choice, repeats};
use crate::error::{Result, require};
use crate::settings::Settings;
use crate::streams;

/// The fewest rows of a reference.
const FEWEST_ROWS: usize = 20;

/// The rows from which the sets' correlations are learned.
const SAMPLE: usize = 384;

/// The most pairs of a category and a number that the segments view follows.
const SEGMENTED: usize = 12;

/// The views of whole rows together get this much of the budget that the single columns get. It and the next two are
/// choices. They affect the delays, and never the false alarms.
const JOINT: f64 = 0.8;

/// A set that the reference never reaches needs little of the budget, since any rows in it are strong evidence. On dependent
/// rows, a fault or a stuck column needs more, since little else can show in one period.
const UNREACHED: f64 = 0.2;
const TELLING: f64 = 6.0;

/// The ingredients of the reference's rows, and the views' numbers and points of the fresh ones.
struct Inputs {
    values: Vec<f64>,
    width: usize,
    measures: Vec<Vec<f64>>,
    points: Vec<Vec<f32>>,
}

impl Inputs {
    fn of(&self, input: usize) -> impl Iterator<Item = f64> {
        self.values[input..].iter().step_by(self.width).copied()
    }

    fn among(&self, input: usize, rows: &[usize]) -> impl Iterator<Item = f64> {
        rows.iter().map(move |row| self.values[row * self.width + input])
    }
}

impl Model {
    pub fn new(schema: &Schema, reference: &Rows, settings: &Settings) -> Result<Self> {
        let (reading, spelt) =
            (&settings.reading, schema.spelt_out(reference, settings.reading.counts.is_some()));
        let own = (!spelt.iter().copied().eq(0..reference.count())).then(|| reference.take(spelt));
        let (rows, embedder) = (own.as_ref().unwrap_or(reference), reading.embedder.as_ref());
        require!(
            rows.count() >= FEWEST_ROWS,
            "the reference has {} rows, but a monitor needs at least {FEWEST_ROWS}",
            rows.count()
        );
        let order = Order::new(schema, rows, settings)?;
        let recipe =
            Recipe::new(schema, rows, &rows.take(order.learning.iter().copied()), embedder)?;
        let (values, width) =
            (recipe.apply(schema, rows, 0..rows.count(), embedder)?, recipe.ingredients().len());
        let of_rows = |rows: &[usize]| {
            Vec::from_iter(rows.iter().flat_map(|row| &values[row * width..][..width]).copied())
        };
        let is_joint = recipe.ingredients().iter().filter(|one| !one.is_form).count() > 1;
        let views = is_joint.then(|| {
            Views::fit(&recipe.comparison(schema, &of_rows(&order.learning)), settings.seed)
        });
        let strata = Strata::new(recipe.ingredients(), &values);
        let count = strata.as_ref().map_or(0, Strata::len);
        require!(
            count <= MOST_STRATA,
            "the columns in {} have {count} combinations of values, but a monitor takes at most {MOST_STRATA}",
            settings.option("given")
        );

        let weights = Vec::from_iter(
            (0..rows.count())
                .map(|row| if reading.counts.is_some() { 1.0 } else { schema.weight(rows, row) }),
        );
        let usual = weights.iter().map(|weight| weight / weights.len() as f64).sum::<f64>();
        let weights = Vec::from_iter(weights.into_iter().map(|weight| weight / usual));
        let usual_weight = reading.sample_weight.is_some().then_some(usual);
        let (probes, clouds, sample, views) =
            (Vec::new(), Vec::new(), Vec::new(), views.transpose()?);
        let mut model = Self {
            recipe,
            views,
            probes,
            clouds,
            strata,
            ladders: None,
            rows: [0.0; 2],
            usual_weight,
            sample,
        };

        let mut fresh = Vec::from_iter((0..rows.count()).filter(|&row| order.are_fresh[row]));
        Draw::new(settings.seed, streams::SAMPLE).shuffle(&mut fresh);
        let view = |rows: &[usize]| {
            let mut found = Vec::new();
            model.view(&of_rows(rows), |inputs, points| {
                found.push((inputs[width..].to_vec(), points.to_vec()))
            });
            found
        };
        let (measures, points) = fresh.par_chunks(TASK).flat_map_iter(view).unzip();
        let inputs = Inputs { values, width, measures, points };
        model.probes = model.choose(&inputs, &order.learning, settings.seed);
        // A cloud's statistic is for rows of one weight and one mix, and has no distance.
        if model.is_plain() && settings.tolerance.is_none() && reading.counts.is_none() {
            model.clouds = model.gather(&inputs.points);
        }
        let mut marked = model.mark_all(&inputs.values, &mut Runs::default());
        if order.is_dependent || model.varies(&marked, &order) {
            model.probes.extend(repeats::probes(model.recipe.ingredients(), &inputs.values));
            // Slow columns would drown the others in a cloud of them all.
            model.clouds.retain(|cloud| !cloud.measure.columns.is_empty());
            model.ladders = Some(Default::default());
            marked = model.mark_all(&inputs.values, &mut Runs::default());
        }
        model.count(&marked, &weights, &order, &inputs);
        model.ladders = model.is_dependent().then(|| model.climb(&marked, &order));
        model.weigh();
        let probes = model.probes.len();
        model.sample = fresh
            .iter()
            .take(SAMPLE)
            .flat_map(|row| &marked.masks[row * probes..][..probes])
            .copied()
            .collect();
        Ok(model)
    }

    fn choose(&self, inputs: &Inputs, learning: &[usize], seed: u64) -> Vec<Probe> {
        let ingredients = self.recipe.ingredients();
        let tested = || (0..inputs.width).filter(|&k| !ingredients[k].is_given);
        let of_ingredient = |k: usize| match &ingredients[k].role {
            Role::Value(_) => vec![choice::of_number(k, inputs.of(k), true, false)],
            Role::Aspect(_) => vec![choice::of_number(k, inputs.of(k), false, false)],
            Role::Presence => vec![choice::of_presence(k)],
            Role::Level(levels) => {
                let counts = [
                    choice::tally(inputs.of(k), levels.len()),
                    choice::tally(inputs.among(k, learning), levels.len()),
                ];
                choice::of_levels(k, &counts[0], &counts[1], &mut Draw::new(seed, streams::HALVES))
            }
            Role::Coordinate | Role::Item(_) => Vec::new(),
        };
        let mut probes: Vec<Probe> =
            Vec::from_iter(tested()).into_par_iter().flat_map_iter(of_ingredient).collect();
        let items = Vec::from_iter(
            tested()
                .filter(|&k| matches!(ingredients[k].role, Role::Item(_)))
                .map(|k| Set::new(k, Shape::Level(1))),
        );
        probes.extend(items.chunks(LANES).map(|sets| Probe {
            rule: Rule::Items,
            sets: sets.into(),
            is_learned: true,
        }));

        let measures = self.views.as_ref().map_or(&[][..], Views::measures);
        probes.par_extend(measures.par_iter().enumerate().map(
            |(k, measure)| match measure.codes {
                Some(codes) => {
                    choice::of_codes(inputs.width + k, &Vec::from_iter(0..codes), codes, true)
                }
                None => choice::of_number(
                    inputs.width + k,
                    inputs.measures.iter().map(|row| row[k]),
                    false,
                    true,
                ),
            },
        ));
        let numbers = tested().filter(|&k| matches!(ingredients[k].role, Role::Value(_)));
        let numbers = numbers.filter_map(|k| Some((k, choice::median(inputs.among(k, learning))?)));
        let categories = Vec::from_iter(tested().filter_map(|k| match &ingredients[k].role {
            Role::Level(levels) if levels.len() > 1 && !ingredients[k].is_form => Some((
                k,
                choice::commonest(&choice::tally(inputs.among(k, learning), levels.len())),
                levels.len(),
            )),
            _ => None,
        }));
        let pairs = numbers
            .take(if categories.is_empty() { 0 } else { SEGMENTED })
            .flat_map(|number| categories.iter().map(move |category| (category, number)));
        probes.extend(pairs.take(SEGMENTED).map(|((k, common, levels), (number, median))| {
            choice::of_segments(*k, common, *levels, number, median)
        }));
        probes.retain(|probe| !probe.sets.is_empty());
        probes
    }

    fn gather(&self, points: &[Vec<f32>]) -> Vec<Cloud> {
        let points = Vec::from_iter(points.iter().map(Vec::as_slice));
        let kinds = self.views.iter().flat_map(Views::clouds).scan(0, |first, (measure, width)| {
            *first += width;
            Some((measure.clone(), *first - width..*first))
        });
        Vec::from_iter(kinds)
            .into_par_iter()
            .filter_map(|(measure, place)| Cloud::new(measure, place, &points))
            .collect()
    }

    /// Finds each set's share of the reference.
    fn count(&mut self, marked: &Marked, weights: &[f64], order: &Order, inputs: &Inputs) {
        let (probes, are_learned) = (self.probes.len(), self.are_learned());
        let weight = |row: usize, is_learned: bool| {
            if is_learned && !order.are_fresh[row] { 0.0 } else { weights[row] }
        };
        let totals = [false, true].map(|is_learned| {
            [1, 2].map(|power| {
                (0..weights.len()).map(|row| weight(row, is_learned).powi(power)).sum::<f64>()
            })
        });
        self.rows = totals.map(|[sum, squares]| sum * sum / squares);
        let is_weighted = self.usual_weight.is_some();
        self.probes.par_iter_mut().enumerate().for_each(|(k, probe)| {
            let ([mut sums, mut squares], [all, all_squares]) =
                ([[0.0; LANES]; 2], totals[usize::from(probe.is_learned)]);
            for row in 0..weights.len() {
                let (mask, weight) =
                    (marked.masks[row * probes + k], weight(row, probe.is_learned));
                count(&mut sums, mask, weight);
                count(&mut squares, mask, weight * weight);
            }
            for ((set, sum), squares) in probe.sets.iter_mut().zip(sums).zip(squares) {
                let share = (sum / all).min(1.0);
                let variance =
                    squares * (1.0 - share).powi(2) + (all_squares - squares) * share * share;
                set.share = share;
                if is_weighted {
                    (set.prior, set.excess) =
                        (0.5, (variance / (all_squares * share * (1.0 - share))).max(1.0).min(all));
                }
                // As many new rows have a new level as rows of the reference have a level of their own (Good and Turing).
                // That estimate has up to twice the variance of a count.
                if let (Shape::NewLevels, Role::Level(levels)) = (
                    set.shape,
                    &self
                        .recipe
                        .ingredients()
                        .get(set.input)
                        .map_or(Role::Presence, |one| one.role.clone()),
                ) {
                    let single = choice::tally(inputs.of(set.input), levels.len())
                        .into_iter()
                        .filter(|&rows| rows == 1)
                        .count();
                    (set.share, set.excess) =
                        (single as f64 / weights.len() as f64, if single > 0 { 2.0 } else { 1.0 });
                }
            }
        });
        if let Some(strata) = &mut self.strata {
            for (row, masks) in marked.masks.chunks_exact(probes).enumerate() {
                marked.strata[row].into_iter().for_each(|stratum| {
                    strata.add(stratum, masks, weights[row], order.are_fresh[row], &are_learned)
                });
            }
        }
    }

    /// Divides the budget: equally among the columns, equally among the views, and then among the sets of each.
    fn weigh(&mut self) {
        let (ingredients, is_dependent) = (self.recipe.ingredients(), self.is_dependent());
        let measures = self.views.as_ref().map_or(&[][..], Views::measures);
        let owner = |set: &Set| match (set.shape, ingredients.get(set.input)) {
            (Shape::Within { .. }, _) => Err(View::Segments as usize),
            (_, Some(ingredient)) => Ok(ingredient.column),
            (_, None) => Err(measures[set.input - ingredients.len()].view as usize),
        };
        let mut totals = HashMap::new();
        for (lane, set) in self.probes.iter_mut().flat_map(|probe| &mut probe.sets).enumerate() {
            // Sets of one size would all reach the threshold together. Uneven weights let the false alarms vary smoothly with it.
            let uneven = (0.7 * (lane as f64 * 0.618_033_988_75).fract()).exp();
            set.weight = uneven
                * match set.shape {
                    shape
                        if is_dependent
                            && (shape.is_fault() || matches!(shape, Shape::Repeats(_))) =>
                    {
                        TELLING
                    }
                    _ if set.share == 0.0 => UNREACHED,
                    _ => 1.0,
                };
            *totals.entry(owner(set)).or_insert(0.0) +=
                set.weight * if set.shape.has_two_sides() { 2.0 } else { 1.0 };
        }
        let views = totals.keys().filter(|owner| owner.is_err()).count() as f64;
        let (columns, joint) = (totals.len() as f64 - views, if views > 0.0 { JOINT } else { 0.0 });
        for set in self.probes.iter_mut().flat_map(|probe| &mut probe.sets) {
            let part = if owner(set).is_ok() { 1.0 / columns } else { joint / views };
            // A column with a few sets gives each no more than one with many would.
            set.weight =
                (set.weight / totals[&owner(set)].max(LANES as f64) * part / (1.0 + joint)).ln();
        }
    }
}
