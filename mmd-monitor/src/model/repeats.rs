//! In a series, a column that is stuck repeats itself more than it used to. Its values alone may be usual ones.
//! Values that are far beyond gross are looked for here too, since no burst of the series explains them.

use mmd_table::{Ingredient, Role};

use super::choice;
use super::probe::{LANES, Probe, Rule, Set, Shape};

/// Many columns repeat often, but few for long. A run is long from 3 times the reference's longest on, within these bounds.
pub(crate) const LONG_RUNS: [u32; 2] = [12, 96];

/// A column that has this share of its rows in runs as long as the first bound stays put by nature.
const STEADY: f64 = 0.1;

/// The probes of all plain columns that are tested. `values` has the `ingredients` of each row of the reference.
pub(crate) fn probes(ingredients: &[Ingredient], values: &[f64]) -> Vec<Probe> {
    let long = |k: usize| {
        let cells = Vec::from_iter(values[k..].iter().step_by(ingredients.len()));
        let runs = || cells.chunk_by(|a, b| a == b).map(|run| run.len() as u32);
        let steady: u32 = runs().filter(|&length| length >= LONG_RUNS[0]).sum();
        let long = runs().max()?.saturating_mul(3).clamp(LONG_RUNS[0], LONG_RUNS[1]);
        (f64::from(steady) < STEADY * cells.len() as f64).then_some(long)
    };
    let is_plain = |one: &Ingredient| {
        matches!(one.role, Role::Value(_) | Role::Level(_)) && !one.is_given && !one.is_form
    };
    let plain = (0..ingredients.len()).filter(|&k| is_plain(&ingredients[k]));
    let numbers = plain.clone().filter(|&k| matches!(ingredients[k].role, Role::Value(_)));
    let absurd = numbers.filter_map(|k| {
        Some(Set::new(k, choice::absurd(values[k..].iter().step_by(ingredients.len()).copied())?))
    });
    let sets = Vec::from_iter(
        plain
            .flat_map(|k| {
                [1].into_iter().chain(long(k)).map(move |rows| Set::new(k, Shape::Repeats(rows)))
            })
            .chain(absurd),
    );
    sets.chunks(LANES)
        .map(|sets| Probe { rule: Rule::Repeats, sets: sets.into(), is_learned: false })
        .collect()
}

/// For each of those sets, the latest value and the rows before it that had it too.
#[derive(Default)]
pub(crate) struct Runs(Vec<(f64, u32)>);

impl Runs {
    /// Fills in those `probes`' `masks` for the next rows, whose ingredients are each `width` of the `values`.
    pub fn mark(&mut self, probes: &[Probe], values: &[f64], width: usize, masks: &mut [u16]) {
        let first = probes.partition_point(|probe| !matches!(probe.rule, Rule::Repeats));
        self.0.resize((probes.len() - first) * LANES, (f64::NAN, 0));
        for (row, masks) in values.chunks_exact(width).zip(masks.chunks_exact_mut(probes.len())) {
            for ((probe, mask), runs) in
                probes.iter().zip(masks).skip(first).zip(self.0.chunks_mut(LANES))
            {
                for (lane, (set, (value, length))) in probe.sets.iter().zip(runs).enumerate() {
                    (*length, *value) = (
                        if *value == row[set.input] { length.saturating_add(1) } else { 0 },
                        row[set.input],
                    );
                    let is_in = match set.shape {
                        Shape::Gross([low, high], _) => *value <= low || *value > high,
                        shape => matches!(shape, Shape::Repeats(rows) if *length >= rows),
                    };
                    *mask |= u16::from(is_in) << lane;
                }
            }
        }
    }
}
