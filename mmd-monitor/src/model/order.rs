//! Whether the reference's rows depend on each other, and which of them are learned from.

use mmd_core::Scheme;
use mmd_core::kernels::engine::Draw;
use mmd_drift::Dependence;
use mmd_table::{Rows, Schema};

use crate::error::Result;
use crate::settings::Settings;
use crate::streams;

/// One row in so many is set aside to learn from. They lie in the second number of stretches, so that few of the others are their neighbours.
const LEARNING: [usize; 2] = [4, 3];

/// The most rows that are learned from.
const MOST_LEARNING: usize = 2048;

pub(crate) struct Order {
    /// The orders in which neighbouring rows may be alike: by group, by time and as in the file. There are none if the rows
    /// are known to be independent.
    pub orders: Vec<Vec<u32>>,
    /// Whether a test of the reference's halves would move groups or blocks.
    pub is_dependent: bool,
    pub learning: Vec<usize>,
    /// For each row, whether it lies apart from those.
    pub are_fresh: Vec<bool>,
}

impl Order {
    pub fn new(schema: &Schema, rows: &Rows, settings: &Settings) -> Result<Self> {
        let count = rows.count();

        let dependence = (!settings.independent).then(|| {
            let halves = [0..count / 2, count / 2..count].map(|half| rows.take(half));
            let mut reading = settings.reading.clone();
            reading.given.clear();
            schema
                .compare(halves.each_ref(), |_| true, &reading)
                .map(|halves| Dependence::of(&halves))
        });
        let dependence = dependence.transpose()?;
        let is_dependent =
            dependence.as_ref().is_some_and(|found| found.resampling.scheme() != Scheme::Rows);
        let in_file = Vec::from_iter(0..count as u32);
        let sorted_by = |keys: Vec<f64>| {
            let mut order = in_file.clone();
            order.sort_by(|&a, &b| keys[a as usize].total_cmp(&keys[b as usize]));
            order
        };
        let mut orders = Vec::new();
        if let Some(dependence) = dependence {
            orders.extend(schema.group_name().map(|_| sorted_by(schema.groups(rows))));
            orders.extend(
                schema
                    .time_name()
                    .map(|_| sorted_by((0..count).map(|row| schema.time(rows, row)).collect())),
            );
            // Counted rows are spelt out side by side, as those of a sorted file lie.
            let is_arranged = dependence.is_sorted || settings.reading.counts.is_some();
            orders.extend((!is_arranged).then(|| in_file.clone()));
            orders.retain(|order| !is_arranged || *order != in_file || is_dependent);
            orders.dedup();
        }

        let mut first = orders.first().cloned().unwrap_or(in_file);
        if !is_dependent {
            Draw::new(settings.seed, streams::LEARNING).shuffle(&mut first);
        }
        let aside = if is_dependent {
            count / LEARNING[0]
        } else {
            (count / LEARNING[0]).min(MOST_LEARNING)
        };
        let stretches = (0..LEARNING[1])
            .flat_map(|k| &first[k * count / LEARNING[1]..][..aside.div_ceil(LEARNING[1])]);
        let (mut learning, mut are_fresh) =
            (Vec::from_iter(stretches.map(|&row| row as usize)), vec![true; count]);
        learning.iter().for_each(|&row| are_fresh[row] = false);
        learning =
            Draw::new(settings.seed, streams::LEARNING).choose(&mut learning, MOST_LEARNING).into();
        Ok(Self { orders, is_dependent, learning, are_fresh })
    }
}
