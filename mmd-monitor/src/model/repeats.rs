//! In a series, a column that is stuck repeats itself more than it used to. Its values alone may be usual ones.

use mmd_table::{Ingredient, Role};

use super::probe::{LANES, Probe, Rule, Set, Shape};

/// A row is in a set if so many rows before it have its value. Many columns repeat often, but few for so long.
pub(crate) const REPEATS: [u32; 2] = [1, 24];

/// The probes of all plain columns that are tested.
pub(crate) fn probes(ingredients: &[Ingredient]) -> Vec<Probe> {
    let is_plain = |one: &Ingredient| {
        matches!(one.role, Role::Value(_) | Role::Level(_)) && !one.is_given && !one.is_form
    };
    let plain = (0..ingredients.len()).filter(|&k| is_plain(&ingredients[k]));
    let sets =
        Vec::from_iter(plain.flat_map(|k| REPEATS.map(|rows| Set::new(k, Shape::Repeats(rows)))));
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
                    *mask |=
                        u16::from(matches!(set.shape, Shape::Repeats(rows) if *length >= rows))
                            << lane;
                }
            }
        }
    }
}
