//! One set of labelings, for a test that combines several kinds of statistic.

use std::ops::{Add, Range};

use faer::{Mat, MatRef};
use mmd_kernels::engine::{positive, vectorised};
use mmd_kernels::{Error, Kernel, Pooled};
use rayon::prelude::*;

use crate::arithmetic::add;
use crate::engine::{null_tables, project_rows};
use crate::error::Result;
use crate::labelings::{Groups, LabelingBits};
use crate::progress::Tracker;
use crate::settings::{Labelings, Settings, check_limits};
use crate::table::{NullTable, Request};

/// The rows whose values are asked for at a time.
const BATCH: usize = 128;

/// The most values that are held at a time: 32 MiB. Changing it or [`BATCH`] changes the last bits of sums.
const WAVE: usize = 1 << 22;

/// The labelings of one run, drawn as the [`Settings`] ask. The first is the observed one.
///
/// Each divides the pooled rows between X and Y. [`Labelings`] says which kind is drawn.
///
/// Counts and sums are over the smaller sample, or over X if m = n. They take linear time.
///
/// ```
/// use mmd_core::{Divisions, Settings};
///
/// // There are 6 ways to choose 2 rows of 4.
/// let settings = Settings::default();
/// let divisions = Divisions::new((2, 2), &settings)?;
/// let mut counts = Vec::new();
/// divisions.count(&[&[0, 1]], &mut counts);
/// assert_eq!(counts, [2.0, 1.0, 1.0, 1.0, 1.0, 0.0]);
///
/// let values = [-4.0, 0.0, 1.0, 3.0];
/// let sums = divisions.centred_sums(1, |rows, out: &mut [f64]| {
///     rows.iter().zip(out).for_each(|(&row, out)| *out = values[row as usize]);
/// })?;
/// assert_eq!(sums, [[-4.0, -3.0, -1.0, 1.0, 3.0, 4.0]]);
/// # Ok::<(), mmd_core::Error>(())
/// ```
pub struct Divisions<'s> {
    /// The labelings, with a row of bits for each group if there are groups.
    labels: LabelingBits,
    groups: Option<Groups>,
    sizes: (usize, usize),
    settings: &'s Settings,
    tracker: Tracker,
}

impl<'s> Divisions<'s> {
    /// Draws the labelings for samples of m and n rows, within the limits of [`NullTable::new`].
    pub fn new(sizes @ (m, n): (usize, usize), settings: &'s Settings) -> Result<Self> {
        check_limits(m as u128 + n as u128, settings.requested() as u128, 1)?;
        Self::of(sizes, None, settings)
    }

    /// Draws labelings that move random groups of rows, about a hundred in the smaller sample, if that has 768
    /// rows or more. The level stays exact, and sums cost the same for any number of labelings.
    ///
    /// # Limits
    /// 100,000,000 pooled rows, 10,000,000 permutations, and 2³⁵ for groups × permutations.
    pub fn of_groups(sizes @ (m, n): (usize, usize), settings: &'s Settings) -> Result<Self> {
        let permutations = settings.requested() as u128;
        Error::check_limit("pooled rows", m as u128 + n as u128, 100_000_000)?;
        check_limits(1, permutations, 1)?;
        let is_plain = settings.labelings == Labelings::Permutations;
        let groups = is_plain.then(|| Groups::new(sizes, settings.seed)).flatten();
        let units = groups.as_ref().map_or(m + n, Groups::len);
        Error::check_limit("groups of rows × permutations", units as u128 * permutations, 1 << 35)?;
        Self::of(sizes, groups, settings)
    }

    fn of(
        sizes @ (m, n): (usize, usize),
        groups: Option<Groups>,
        settings: &'s Settings,
    ) -> Result<Self> {
        positive("the size of each sample", m.min(n) as f64)?;
        positive("the number of permutations", settings.requested() as f64)?;
        let labels = match &groups {
            Some(groups) => groups.labels(usize::from(m > n), settings),
            None => LabelingBits::new(sizes, settings)?,
        };
        Ok(Self {
            labels,
            groups,
            sizes,
            settings,
            tracker: Tracker::new(settings.on_progress.clone()),
        })
    }

    /// The number of labelings, with the observed one.
    pub fn labelings(&self) -> usize {
        self.labels.count
    }

    /// The sizes m and n of the two samples.
    pub fn sizes(&self) -> (usize, usize) {
        self.sizes
    }

    /// The progress of the whole test, for reporting work done outside these methods.
    pub fn tracker(&self) -> &Tracker {
        &self.tracker
    }

    /// For each set of pooled rows in turn, and each labeling, appends to `counts` how many of them
    /// are in the smaller sample.
    ///
    /// # Panics
    /// If a row is out of range.
    pub fn count(&self, sets: &[&[u32]], counts: &mut Vec<f32>) {
        let Some(groups) = &self.groups else {
            return sets.iter().for_each(|rows| self.labels.tally(rows, counts));
        };
        let mut in_groups = Mat::zeros(groups.len(), sets.len());
        for (k, rows) in sets.iter().enumerate() {
            let in_groups = in_groups.col_as_slice_mut(k);
            rows.iter().for_each(|&row| in_groups[groups.of_row[row as usize] as usize] += 1.0);
        }
        for sums in self.project(0, in_groups.as_ref()) {
            counts.extend(sums.into_iter().map(|sum| sum as f32));
        }
    }

    /// For each of `width` values that every row has, and each labeling: its sum over the smaller sample,
    /// less that sample's share of its total. `fill` is given some rows, and writes their first values,
    /// then their second ones, and so on.
    pub fn centred_sums<T>(
        &self,
        width: usize,
        fill: impl Fn(&[u32], &mut [T]) + Sync,
    ) -> Result<Vec<Vec<f64>>>
    where
        T: Copy + Default + Add<Output = T> + Into<f64> + Send,
    {
        let (units, (m, n)) = (self.labels.rows(), self.sizes);
        let (mut sums, mut totals, mut values) =
            (Vec::<Vec<f64>>::new(), vec![0.0; width], Vec::new());
        // Progress counts 16 values as the work of one pair, which is a rough guess.
        let per_row = width.div_ceil(16) as u64;
        self.tracker.plan(per_row * (m + n) as u64);
        let wave = (WAVE / width.max(1)).next_multiple_of(BATCH).max(BATCH);
        for first in (0..if width == 0 { 0 } else { units }).step_by(wave) {
            let count = wave.min(units - first);
            values.clear();
            values.resize(count * width, 0.0);
            let together = if self.groups.is_some() { 1 } else { BATCH };
            let parts = values.par_chunks_mut(together * width).enumerate();
            parts.try_for_each_init(Vec::new, |scratch, (k, values)| {
                let start = first + k * together;
                let rows =
                    self.fill_units(start..start + values.len() / width, &fill, scratch, values);
                self.tracker.advance(per_row * rows as u64)
            })?;
            values.chunks(width).for_each(|values| add(&mut totals, values));
            let part = self.project(first, MatRef::from_row_major_slice(&values, count, width));
            match first {
                0 => sums = part,
                _ => sums.iter_mut().zip(part).for_each(|(sums, part)| add(sums, &part)),
            }
        }
        for (sums, total) in sums.iter_mut().zip(totals) {
            let expected = total * m.min(n) as f64 / (m + n) as f64;
            sums.iter_mut().for_each(|sum| *sum -= expected);
        }
        Ok(sums)
    }

    /// Writes the values of one group or of some single rows, one after another. Returns the rows read.
    fn fill_units<T>(
        &self,
        units: Range<usize>,
        fill: &impl Fn(&[u32], &mut [T]),
        scratch: &mut Vec<T>,
        values: &mut [f64],
    ) -> usize
    where
        T: Copy + Default + Add<Output = T> + Into<f64>,
    {
        let width = values.len() / units.len();
        scratch.resize(BATCH * width, T::default());
        let Some(groups) = &self.groups else {
            let (count, rows) = (units.len(), Vec::from_iter(units.map(|row| row as u32)));
            fill(&rows, &mut scratch[..count * width]);
            for (i, values) in values.chunks_mut(width).enumerate() {
                values
                    .iter_mut()
                    .zip(scratch[i..].iter().step_by(count))
                    .for_each(|(out, &value)| *out = value.into());
            }
            return count;
        };
        let rows = groups.rows(units.start);
        for rows in rows.chunks(BATCH) {
            fill(rows, &mut scratch[..rows.len() * width]);
            vectorised(
                #[inline(always)]
                || {
                    for (sum, terms) in values.iter_mut().zip(scratch.chunks_exact(rows.len())) {
                        *sum += total(terms);
                    }
                },
            );
        }
        rows.len()
    }

    /// The sums of each column of `values`, whose rows are the groups or rows from `first` on.
    pub(crate) fn project(&self, first: usize, values: MatRef<f64>) -> Vec<Vec<f64>> {
        let (m, n) = self.sizes;
        let is_sparse = 16 * m.min(n) < m + n;
        project_rows(self.settings.tuning.instructions, &self.labels, first, values, is_sparse)
    }

    /// Computes a table for each request. They share these labelings, and any incomplete design.
    /// The labelings must not be [of groups](Self::of_groups).
    pub fn into_null_tables(self, requests: &[Request]) -> Result<Vec<NullTable>> {
        let (expected, permutations) = (self.labels.rows(), self.settings.requested() as u128);
        for Request { pooled, kernels, .. } in requests {
            check_limits(expected as u128, permutations, kernels.len() as u128)?;
            if pooled.rows() != expected {
                let (name, found, of) = ("pooled rows", pooled.rows(), "labels");
                return Err(Error::Count { name, found, expected, of }.into());
            }
        }
        null_tables(self.labels, requests, self.settings, &self.tracker)
    }

    /// A table of no kernels, which tells an [`Outcome`](crate::Outcome) what the labelings were.
    pub fn empty_table(&self) -> NullTable {
        let (exhaustive, requested) = (self.labels.exhaustive, self.settings.requested());
        NullTable { kernels: Vec::new(), exhaustive, requested }
    }
}

impl NullTable {
    /// Draws the labelings and runs the engine.
    ///
    /// # Limits
    /// 1,000,000 pooled rows and 10,000,000 permutations; 2³⁵ for rows × permutations, and 2²⁸ for
    /// kernels × (rows + permutations). A larger request is refused before any work is done.
    pub fn new(pooled: &Pooled, kernels: &[Kernel], settings: &Settings) -> Result<Self> {
        check_limits(pooled.rows() as u128, settings.requested() as u128, kernels.len() as u128)?;
        let request = Request { pooled, kernels, spread: false };
        Ok(Divisions::new(pooled.sizes(), settings)?.into_null_tables(&[request])?.remove(0))
    }
}

/// Adds up `terms` in a fixed order that vectorises.
#[inline(always)]
fn total<T: Copy + Default + Add<Output = T> + Into<f64>>(terms: &[T]) -> f64 {
    let mut strands = [T::default(); 16];
    let (chunks, rest) = terms.as_chunks::<16>();
    for chunk in chunks {
        strands = std::array::from_fn(|k| strands[k] + chunk[k]);
    }
    let eight: [T; 8] = std::array::from_fn(|k| strands[k] + strands[k + 8]);
    let four: [T; 4] = std::array::from_fn(|k| eight[k] + eight[k + 4]);
    rest.iter().fold((four[0] + four[2]) + (four[1] + four[3]), |sum, &term| sum + term).into()
}
