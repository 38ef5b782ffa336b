//! Sets of rows that have equal values in the given columns, or nearly equal numbers.
//!
//! They are cut from the pooled rows without their labels.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use crate::column::Column;
use crate::comparison::Comparison;
use crate::entities::Entities;
use crate::error::{Result, require};
use crate::format::Format;
use crate::makeup::MANY_ROWS;
use crate::weights::normalise;

/// A column of numbers is matched exactly if it has at most so many values, with [`MANY_ROWS`] each on average.
const FEW_VALUES: usize = 64;

/// In more columns of numbers than this, neighbouring rows lie too far apart to count as equal.
const MOST_NUMBERS: usize = 2;

/// The strata of a comparison whose other columns are tested at equal values of some.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Strata {
    /// The positions of the given columns.
    pub columns: Vec<usize>,
    /// The stratum of each pooled row, from 0.
    pub of_rows: Arc<[u32]>,
    /// The number of strata that both samples have rows in.
    pub shared: usize,
    /// Whether all rows of a stratum have the very same values.
    pub is_exact: bool,
    /// The values that only one sample has, the commonest first. Nothing is known of drift among their rows.
    pub unmatched: Vec<Unmatched>,
}

/// Values of the given columns that only one sample has.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Unmatched {
    /// Such as "country is BR" or "age above 71".
    pub description: String,
    /// 0 for the reference, and 1 for the current sample.
    pub sample: usize,
    /// The number of rows that have them.
    pub rows: usize,
}

/// The most rows in a stratum of numbers. Strata of s rows lose 1/s of the rows' worth. They must narrow as rows are
/// added, or what a number still differs by within them would show as drift.
fn most_rows(rows: usize, numbers: usize) -> usize {
    if numbers > 1 { 5 } else { ((rows as f64).cbrt() as usize).clamp(5, 32) }
}

/// Halves the `rows` at the median of each of the `numbers` in turn, as long as the set `is_wide`, and lists the
/// sizes of the parts. Equal numbers stay together.
fn halve(
    rows: &mut [u32],
    numbers: &[&[f64]],
    is_wide: &(dyn Fn(&[u32]) -> bool + Sync),
    turn: usize,
) -> Vec<usize> {
    let turns = if is_wide(rows) { turn..turn + numbers.len() } else { 0..0 };
    for turn in turns {
        let value = |row: u32| numbers[turn % numbers.len()][row as usize];
        rows.sort_unstable_by(|&a, &b| value(a).total_cmp(&value(b)));
        let (median, half) = (value(rows[rows.len() / 2]), rows.len() / 2);
        let cuts = [
            rows.partition_point(|&row| value(row) < median),
            rows.partition_point(|&row| value(row) <= median),
        ];
        let inner = cuts.into_iter().filter(|cut| (1..rows.len()).contains(cut));
        if let Some(cut) = inner.min_by_key(|cut| cut.abs_diff(half)) {
            let (low, high) = rows.split_at_mut(cut);
            let (low, high) = rayon::join(
                || halve(low, numbers, is_wide, turn + 1),
                || halve(high, numbers, is_wide, turn + 1),
            );
            return [low, high].concat();
        }
    }
    vec![rows.len()]
}

impl Comparison<'_> {
    /// Cuts the strata of these `columns`, for the `option` that named them, and weighs the rows so that each stratum
    /// has one share of both samples.
    pub(crate) fn stratify(&mut self, columns: Vec<usize>, option: &str) -> Result<()> {
        let (m, n) = self.sizes();
        let values = Vec::from_iter(columns.iter().map(|&k| self.cells(k, None).values));
        // A user's rows may share their values, so users are counted where there are any.
        let users =
            self.entities.iter().find(|found| found.is_named || found.dealing().is_lopsided());
        let units = users.map_or(m + n, |users| users.counts.len());
        let has_few = |values: &[f64]| {
            let (mut seen, most) = (HashSet::default(), FEW_VALUES.min(units / MANY_ROWS).max(2));
            values.iter().all(|value| !seen.insert((value + 0.0).to_bits()) || seen.len() <= most)
        };
        let (exact, narrow): (Vec<_>, Vec<_>) = (0..columns.len()).partition(|&k| {
            self.columns()[columns[k]][0].levels().is_some() || has_few(&values[k])
        });
        require!(
            narrow.len() <= MOST_NUMBERS,
            "{option} names {} columns of numbers with many values, but rows can be matched closely in at most \
             {MOST_NUMBERS}; give fewer, or round some to a few values",
            narrow.len()
        );

        // A cell has one value of each exact column, and each of the other numbers either missing or present.
        let mut cells = vec![0_u32; m + n];
        for (k, values) in values.iter().enumerate() {
            let (mut known, is_exact) = (HashMap::default(), exact.contains(&k));
            for (cell, value) in cells.iter_mut().zip(values) {
                let key =
                    (!value.is_nan()).then(|| if is_exact { (value + 0.0).to_bits() } else { 0 });
                let next = known.len() as u32;
                *cell = *known.entry((*cell, key)).or_insert(next);
            }
        }
        let mut rows = Vec::from_iter(0..(m + n) as u32);
        rows.par_sort_by_key(|&row| cells[row as usize]);
        let (mut unmatched, mut sizes) = (Vec::new(), Vec::new());
        let numbers = Vec::from_iter(narrow.iter().map(|&k| &values[k][..]));
        let most = most_rows(units, numbers.len());
        let is_wide = |rows: &[u32]| {
            let mut seen = HashSet::default();
            let is_one_more = |users: &Entities, row: u32, seen: &mut HashSet<u32>| {
                seen.insert(users.of_rows[row as usize]) && seen.len() > most
            };
            rows.len() > most
                && users
                    .is_none_or(|users| rows.iter().any(|&row| is_one_more(users, row, &mut seen)))
        };
        for rows in rows.chunk_by_mut(|&a, &b| cells[a as usize] == cells[b as usize]) {
            let sample = usize::from(rows[0] as usize >= m);
            if sample == 1 || (rows[rows.len() - 1] as usize) < m {
                let named = (0..columns.len())
                    .filter(|k| exact.contains(k) || values[*k][rows[0] as usize].is_nan());
                let description = self.describe_cell(named.map(|k| columns[k]), rows);
                unmatched.push(Unmatched { description, sample, rows: rows.len() });
            }
            sizes.extend(halve(rows, &numbers, &is_wide, 0));
        }
        unmatched.extend(narrow.iter().flat_map(|&k| self.unmatched_ends(columns[k], &values[k])));
        merge_unnamed(&mut unmatched);

        let (mut of_rows, mut rest) = (vec![0; m + n], &rows[..]);
        let mut floors = vec![vec![f64::NAN; m + n]; numbers.len()];
        for (stratum, &size) in (0..).zip(&sizes) {
            let rows = rest.split_off(..size).unwrap_or_default();
            rows.iter().for_each(|&row| of_rows[row as usize] = stratum);
            for (floors, numbers) in floors.iter_mut().zip(&numbers) {
                let own = rows.iter().map(|&row| numbers[row as usize]);
                let lowest = own.fold(f64::NAN, f64::min);
                rows.iter().for_each(|&row| floors[row as usize] = lowest);
            }
        }
        let shared = self.balance(&of_rows, sizes.len());
        require!(
            shared > 0,
            "the samples share no values of the columns in {option}, so no rows can be compared"
        );
        // Each number becomes the lowest of its stratum, or what it differs by within one would pass for drift.
        for (&k, mut floors) in narrow.iter().zip(floors) {
            let (current, kind) = (floors.split_off(m), self.parts[columns[k]][0].holds_times());
            self.parts[columns[k]] =
                [floors, current].map(if kind { Column::times } else { Column::numbers });
        }
        let is_exact = narrow.is_empty();
        self.strata =
            Some(Strata { columns, of_rows: of_rows.into(), shared, is_exact, unmatched });
        Ok(())
    }

    /// Gives a stratum with the weights x and y in the two samples the weight xy/(x + y) in both, which is the mix
    /// that compares them most precisely. Returns the number of strata that keep any.
    fn balance(&mut self, of_rows: &[u32], count: usize) -> usize {
        let m = self.sizes().0;
        let mut weights =
            self.weights.as_deref().map_or_else(|| vec![1.0; of_rows.len()], <[_]>::to_vec);
        let mut masses = vec![[0.0; 2]; count];
        for (row, &stratum) in of_rows.iter().enumerate() {
            masses[stratum as usize][usize::from(row >= m)] += weights[row];
        }
        for (row, &stratum) in of_rows.iter().enumerate() {
            let masses = masses[stratum as usize];
            weights[row] *=
                masses[usize::from(row < m)] / f64::max(masses[0] + masses[1], f64::MIN_POSITIVE);
        }
        <[_; 2]>::from(weights.split_at_mut(m)).into_iter().for_each(normalise);
        self.weights = Some(weights.into());
        masses.iter().filter(|masses| !masses.contains(&0.0)).count()
    }

    /// The values of these `columns` that the pooled `rows` share. It is empty if they might tell whose the rows are.
    fn describe_cell(&self, columns: impl Iterator<Item = usize> + Clone, rows: &[u32]) -> String {
        if rows.len() < MANY_ROWS || columns.clone().any(|k| self.is_private(k)) {
            return String::new();
        }
        let (row, m) = (rows[0] as usize, self.sizes().0);
        let one = |k: usize| {
            let [reference, current] = &self.columns()[k];
            let text = if row < m { reference.text(row) } else { current.text(row - m) };
            format!("{} is {:.60}", self.names()[k], text.as_deref().unwrap_or("missing"))
        };
        Vec::from_iter(columns.map(one)).join(" and ")
    }

    /// The ends of one sample's numbers that clearly reach beyond the other's.
    fn unmatched_ends(&self, column: usize, values: &[f64]) -> Vec<Unmatched> {
        /// Chance would put so many of the outermost rows in one sample less often than this.
        const CHANCE: f64 = 1e-3;
        let sides = <[_; 2]>::from(values.split_at(self.sizes().0));
        let format =
            if self.columns()[column][0].holds_times() { Format::Time } else { Format::Number };
        let words = if format == Format::Time { ["before", "after"] } else { ["below", "above"] };
        let end = |(sample, sign, word): (usize, f64, &str)| {
            let bound = sides[1 - sample].iter().map(|value| sign * value).fold(f64::NAN, f64::max);
            let rows = sides[sample].iter().filter(|&value| sign * value > bound).count();
            let chance = (sides[sample].len() as f64 / values.len() as f64).powf(rows as f64);
            let description = match self.is_private(column) {
                true => String::new(),
                false => format!("{} {word} {}", self.names()[column], format.write(sign * bound)),
            };
            (rows >= MANY_ROWS && chance < CHANCE).then_some(Unmatched {
                description,
                sample,
                rows,
            })
        };
        [0, 1]
            .into_iter()
            .flat_map(|k| [(k, -1.0, words[0]), (k, 1.0, words[1])])
            .filter_map(end)
            .collect()
    }
}

/// Sorts them, and makes one entry for each sample of those that have no description.
fn merge_unnamed(unmatched: &mut Vec<Unmatched>) {
    let mut rows = [0; 2];
    unmatched
        .extract_if(.., |one| one.description.is_empty())
        .for_each(|one| rows[one.sample] += one.rows);
    unmatched.sort_by(|a, b| b.rows.cmp(&a.rows).then(a.description.cmp(&b.description)));
    let others = |sample: usize| Unmatched {
        description: "values too rare or too personal to name".into(),
        sample,
        rows: rows[sample],
    };
    unmatched.extend((0..2).map(others).filter(|one| one.rows > 0));
}
