//! Whether one column's mix accounts for the drift in the others.
//!
//! It does if, at equal values of that column, each of the others has clearly less drift, and nothing that matters
//! is left of it.

use rayon::prelude::*;

use super::change::Change;
use super::feature::Feature;
use super::frame::Frame;

use crate::dependence::threshold;
use crate::segments::{Cells, Cut, Grid, Sums, each};

/// So many of the most drifted columns are tried.
const CANDIDATES: usize = 8;

/// A candidate of numbers is cut into strata of about so many rows, if its bins allow it.
const ROWS_A_STRATUM: usize = 40;

/// The strata that both samples have must hold this share of each.
const MATCHED: f64 = 0.5;

/// What is left of a gap must be surely below the first share of it. Below the second it does not matter, however
/// significant it is.
const LEFT: [f64; 2] = [0.75, 0.15];

/// A change within one stratum matters from this many standard deviations on.
const WITHIN: f64 = 0.3;

/// Columns whose mix accounts for the drift in all others.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Mix {
    /// Their positions. Each does so by itself.
    pub columns: Vec<usize>,
    /// Each other column that changed, with the clearest gap between its shares of rows: as it is, and at equal values
    /// of the first of those columns.
    pub explained: Vec<(usize, [f64; 2])>,
}

/// The weight of each sample's rows in each cell of a column, within each stratum of another.
struct Crossed {
    /// For each stratum, sample and cell.
    masses: Vec<[Vec<f64>; 2]>,
    /// For each stratum and sample, the sum of the squared weights.
    squares: Vec<[f64; 2]>,
}

impl Crossed {
    fn new(frame: &Frame, given: &Cut, other: &Cut) -> Self {
        let sampling = &frame.sampling;
        let count = if given.binned.has_levels() {
            250
        } else {
            (sampling.rows() / ROWS_A_STRATUM).clamp(8, 250)
        };
        let strata = given.binned.cells(count);
        let count = usize::from(strata[255]) + 1;
        let mut all = Self {
            masses: vec![[(); 2].map(|()| vec![0.0; other.sizes.len()]); count],
            squares: vec![[0.0; 2]; count],
        };
        for (row, &code) in given.binned.codes.iter().enumerate() {
            let (stratum, side, weight) =
                (usize::from(strata[usize::from(code)]), sampling.side(row), sampling.weight(row));
            all.masses[stratum][side][other.cell(row)] += weight;
            all.squares[stratum][side] += weight * weight;
        }
        all
    }

    /// For each stratum, both samples' sums of a score of the cells.
    fn sums(&self, score: impl Fn(usize) -> f64) -> impl Iterator<Item = [Sums; 2]> {
        self.masses.iter().zip(&self.squares).map(move |(masses, squares)| {
            [0, 1].map(|side| {
                let sum = |power: i32| {
                    masses[side]
                        .iter()
                        .enumerate()
                        .map(|(cell, mass)| mass * score(cell).powi(power))
                        .sum()
                };
                Sums { weights: [sum(0), squares[side]], scores: [sum(1), sum(2)] }
            })
        })
    }

    /// The change in the share of some `cells`: in all rows, and within the strata.
    fn changes(&self, cells: Cells) -> [Change; 2] {
        let (mut all, mut within) = ([Sums::default(); 2], Change::default());
        for (masses, squares) in self.masses.iter().zip(&self.squares) {
            let own = [0, 1].map(|side| {
                let marked = each(cells).map(|cell| masses[side][cell]).sum();
                Sums { weights: [masses[side].iter().sum(), squares[side]], scores: [marked; 2] }
            });
            within = within + Change::of_cell(own);
            for (all, own) in all.iter_mut().zip(own) {
                *all = Sums {
                    weights: [0, 1].map(|k| all.weights[k] + own.weights[k]),
                    scores: [all.scores[0] + own.scores[0]; 2],
                };
            }
        }
        [Change::of_cell(all), within]
    }

    /// The smaller of the two samples' shares in strata that both have.
    fn matched(&self, sizes: [usize; 2]) -> f64 {
        let shared =
            self.sums(|_| 0.0).filter(|sums| sums.iter().all(|sums| sums.weights[0] > 0.0));
        let masses =
            shared.fold([0.0; 2], |all, sums| [0, 1].map(|side| all[side] + sums[side].weights[0]));
        (masses[0] / sizes[0] as f64).min(masses[1] / sizes[1] as f64)
    }
}

/// The clearest gap of the `other` part, as it is and at equal values of the `given` one, with the standard error of
/// the second. There is none if some change is left, in this as one of so many `parts`.
fn gaps(frame: &Frame, given: &Cut, other: &Cut, parts: usize) -> Option<([f64; 2], f64)> {
    let crossed = Crossed::new(frame, given, other);
    (crossed.matched(frame.sampling.sizes) >= MATCHED).then_some(())?;
    let inflation = (frame.inflation(other.binned.part) / frame.weighting).max(1.0);
    let z = |change: Change| {
        if change.variance > 0.0 {
            change.score.abs() / (change.variance * inflation).sqrt()
        } else {
            0.0
        }
    };
    let gap = |change: Change| change.score.abs() / change.rows;
    let is_ordered = !other.binned.has_levels();
    let set =
        |cell: usize| if is_ordered && cell < other.plain() { (2 << cell) - 1 } else { 1 << cell };
    let sets =
        Vec::from_iter((0..other.sizes.len()).map(|cell| (set(cell), crossed.changes(set(cell)))));
    let &(cells, [all, within]) = sets.iter().max_by(|a, b| z(a.1[0]).total_cmp(&z(b.1[0])))?;

    // A fifth of α goes to each way of finding something left, so that a true account is seldom lost.
    let clear = |count: usize| threshold(frame.alpha / 10.0, count * parts);
    let is_left = sets
        .iter()
        .any(|&(_, [_, left])| z(left) > clear(sets.len()) && gap(left) > LEFT[1] * gap(all));
    let score =
        |cell: usize| if is_ordered { cell as f64 } else { f64::from(cells >> cell & 1 == 1) };
    let mut strata = crossed.sums(score).map(Change::of_cell);
    let is_local =
        strata.any(|own| z(own) > clear(crossed.masses.len()) && own.effect().abs() > WITHIN);
    (!is_left && !is_local)
        .then(|| ([gap(all), gap(within)], (within.variance * inflation).sqrt() / within.rows))
}

impl Mix {
    /// Tries the most drifted of the `features`, all of which have changed. Categories go before numbers.
    pub(super) fn new(frame: &Frame, grid: &Grid, features: &[Feature]) -> Option<Self> {
        let comparison = frame.comparison;
        let cuts_of = |column: usize| {
            grid.cuts.iter().filter(move |cut| comparison.owner(cut.binned.part) == column)
        };
        // The grid has no coordinates of vectors, so it could not tell what is left of their move.
        let is_known = |feature: &Feature| {
            cuts_of(feature.column).next().is_some()
                && comparison.makeup(feature.column).is_none_or(|makeup| !makeup.is_dense)
        };
        (features.len() > 1 && features.iter().all(is_known)).then_some(())?;
        let has_fault =
            |except: usize| features.iter().any(|one| one.column != except && one.fault.is_some());
        let parts = features.iter().map(|feature| cuts_of(feature.column).count()).sum();
        let account = |candidate: &Feature| {
            let given = cuts_of(candidate.column).next().filter(|_| {
                comparison.makeup(candidate.column).is_none() && !has_fault(candidate.column)
            })?;
            let explained =
                features.iter().filter(|other| other.column != candidate.column).map(|other| {
                    let all = cuts_of(other.column)
                        .map(|cut| gaps(frame, given, cut, parts))
                        .collect::<Option<Vec<_>>>()?;
                    let ([before, after], error) =
                        all.into_iter().max_by(|a, b| a.0[0].total_cmp(&b.0[0]))?;
                    (after + threshold(frame.alpha, 1) * error < LEFT[0] * before)
                        .then_some((other.column, [before, after]))
                });
            Some((!given.is_discrete(), candidate.column, explained.collect::<Option<Vec<_>>>()?))
        };
        let mut found: Vec<_> = features.par_iter().take(CANDIDATES).filter_map(account).collect();
        let are_numbers = found.iter().all(|(is_number, ..)| *is_number);
        found.retain(|(is_number, ..)| *is_number == are_numbers);
        let columns = Vec::from_iter(found.iter().map(|&(_, column, _)| column));
        let (.., mut explained) = found.into_iter().next()?;
        explained.retain(|(column, _)| !columns.contains(column));
        // Columns that only account for each other, as copies do, say nothing of where a change began.
        (!explained.is_empty()).then_some(Self { columns, explained })
    }
}
