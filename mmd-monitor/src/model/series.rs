//! Measures the [variation](super::variation) of a model's sets and clouds along the reference.

use rayon::prelude::*;

use super::cloud::Cloud;
use super::order::Order;
use super::probe::LANES;
use super::variation::{self, Ladder};
use super::{Marked, Model};

/// The rows that show how the columns are correlated.
const SAMPLE: usize = 384;

impl Model {
    /// The masks of one probe in the rows that count for it, in this `order`.
    fn masks_of(
        &self,
        probe: usize,
        marked: &Marked,
        order: &[u32],
        are_fresh: &[bool],
    ) -> Vec<u16> {
        let rows = order
            .iter()
            .map(|&row| row as usize)
            .filter(|&row| are_fresh[row] || !self.probes[probe].is_learned);
        rows.map(|row| marked.masks[row * self.probes.len() + probe]).collect()
    }

    /// Whether the columns vary between long runs of rows. A dependence that is too weak to show between neighbours may
    /// still be far more than chance in a large batch.
    pub(super) fn varies(&self, marked: &Marked, order: &Order) -> bool {
        let in_order = |rows: &Vec<u32>| {
            let half = |probe: usize| {
                let masks = self.masks_of(probe, marked, rows, &order.are_fresh);
                let size =
                    |lane: usize| masks.iter().filter(|&&mask| mask >> lane & 1 == 1).count();
                let (gap, lane) =
                    (0..LANES).map(|lane| (size(lane).abs_diff(masks.len() / 2), lane)).min()?;
                let centred = || {
                    let share = size(lane) as f32 / masks.len() as f32;
                    Vec::from_iter(masks.iter().map(|&mask| {
                        (f32::from(mask >> lane & 1) - share) / (share * (1.0 - share)).sqrt()
                    }))
                };
                (5 * gap < 2 * masks.len()).then(centred)
            };
            let own =
                (0..self.probes.len()).into_par_iter().filter(|&k| !self.probes[k].is_learned);
            let halves: Vec<Vec<f32>> = own.filter_map(half).collect();
            let ladder = |half: &Vec<f32>| {
                Ladder::new(variation::climb(half.clone(), 1).into_iter().flatten(), half.len())
            };
            let ladders: Vec<Ladder> = halves.par_iter().map(ladder).collect();
            // Columns that are correlated are worth fewer, which a few rows and a few of the columns show.
            let rows = rows.len().min(SAMPLE);
            let correlation = |a: &[f32], b: &[f32]| {
                a.iter().zip(b).take(rows).map(|(a, b)| f64::from(a * b)).sum::<f64>() / rows as f64
            };
            let some = &halves[..halves.len().min(2 * LANES)];
            let squares: f64 =
                some.iter().flat_map(|a| halves.iter().map(|b| correlation(a, b).powi(2))).sum();
            variation::are_uneven(
                &Vec::from_iter(&ladders),
                (some.len() * halves.len()) as f64 / squares.max(1.0),
            )
        };
        order.orders.iter().any(in_order)
    }

    /// The ladders of the sets and of the clouds, each at its highest in any order.
    pub(super) fn climb(&self, marked: &Marked, order: &Order) -> (Vec<Vec<Ladder>>, Vec<Ladder>) {
        let of_probe = |probe: usize| {
            let mut ladders = vec![Ladder::default(); LANES];
            for rows in &order.orders {
                let found = Ladder::of_sets(&self.masks_of(probe, marked, rows, &order.are_fresh));
                ladders.iter_mut().zip(&found).for_each(|(ladder, found)| ladder.raise(found, 1.0));
            }
            ladders
        };
        let mut sets: Vec<_> = (0..self.probes.len()).into_par_iter().map(of_probe).collect();
        variation::share(&self.probes, &mut sets);
        let (mut first, width) = (0, self.cloud_width());
        let of_cloud = |cloud: &Cloud| {
            let (mut ladder, own) = (Ladder::default(), cloud.place.len());
            for rows in &order.orders {
                let rows = Vec::from_iter(
                    rows.iter().map(|&row| row as usize).filter(|&row| order.are_fresh[row]),
                );
                let numbers =
                    rows.iter().flat_map(|row| &marked.numbers[row * width + first..][..own]);
                let squares = variation::climb(numbers.copied().collect(), own);
                ladder.raise(
                    &Ladder::new(squares.iter().map(|all| all.iter().sum()), rows.len()),
                    1.0,
                );
            }
            first += cloud.width();
            ladder
        };
        (sets, self.clouds.iter().map(of_cloud).collect())
    }
}
