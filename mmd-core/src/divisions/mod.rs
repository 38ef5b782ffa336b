//! One set of labelings, for a test that combines several kinds of statistic.

mod among;
mod tables;

use std::ops::{Add, Mul, Range};

use faer::{Mat, MatRef};
use mmd_kernels::Error;
use mmd_kernels::engine::{positive, vectorised};
use rayon::prelude::*;

use crate::arithmetic::{add, total};
use crate::engine::project_rows;
use crate::error::Result;
use crate::labelings::{LabelingBits, Units};
use crate::progress::Tracker;
use crate::resampled::{Resampled, scaled_weights};
use crate::settings::{Labelings, Settings, check_limits};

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
    /// The labelings, with a row of bits for each of the `units` if there are any, and else for each row.
    labels: LabelingBits,
    units: Option<Units>,
    /// What a resampling other than plain rows adds.
    resampled: Option<Resampled>,
    sizes: (usize, usize),
    settings: &'s Settings,
    tracker: Tracker,
}

impl<'s> Divisions<'s> {
    /// Draws the labelings for samples of m and n rows, within the limits of [`NullTable::new`](crate::NullTable::new).
    pub fn new(sizes @ (m, n): (usize, usize), settings: &'s Settings) -> Result<Self> {
        check_limits(m as u128 + n as u128, settings.requested() as u128, 1)?;
        Self::of(sizes, false, settings)
    }

    /// Draws labelings that move random bundles of rows, about a hundred in the smaller sample, if that has 768
    /// rows or more. Groups of a [resampling](crate::Resampling) are bundled whole. The level stays as it is,
    /// and sums cost the same for any number of labelings.
    ///
    /// # Limits
    /// 100,000,000 pooled rows, 10,000,000 permutations, and 2³⁵ for bundles × permutations.
    pub fn of_groups(sizes @ (m, n): (usize, usize), settings: &'s Settings) -> Result<Self> {
        Error::check_limit("pooled rows", m as u128 + n as u128, 100_000_000)?;
        check_limits(1, settings.requested() as u128, 1)?;
        Self::of(sizes, true, settings)
    }

    fn of(
        sizes @ (m, n): (usize, usize),
        is_bundled: bool,
        settings: &'s Settings,
    ) -> Result<Self> {
        positive("the size of each sample", m.min(n) as f64)?;
        positive("the number of permutations", settings.requested() as f64)?;
        let (mut weights, restriction) = (None, settings.restriction());
        let mut units = if let Some(resampling) = restriction {
            let units = Units::new(resampling, sizes)?;
            weights = match &resampling.weights {
                Some(_) if !is_bundled => return Err(crate::Error::Weights),
                Some(weights) => Some(scaled_weights(weights, sizes)?),
                None => {
                    (resampling.correlation > 0.0).then(|| units.weights(resampling.correlation))
                }
            };
            Some(if is_bundled { units.bundled(settings.seed) } else { units })
        } else {
            let may_bundle = is_bundled && settings.labelings == Labelings::Permutations;
            may_bundle.then(|| Units::bundles_of_rows(sizes, settings.seed)).flatten()
        };
        let count = units.as_ref().map_or(m + n, Units::len) as u128;
        Error::check_limit(
            "bundles of rows × permutations",
            count * settings.requested() as u128,
            1 << 35,
        )?;
        let mut labels = match &units {
            Some(units) => LabelingBits::of_units(units, sizes, settings)?,
            None => LabelingBits::new(sizes, settings)?,
        };
        let mut resampled = restriction
            .and(units.as_ref())
            .map(|units| Resampled::new(units, &labels, weights, settings));
        if let Some(resampled) = &mut resampled
            && let Some(units) = units.take_if(|_| !is_bundled)
        {
            let of_rows = labels.for_rows(&units, sizes);
            resampled.units = Some((units, std::mem::replace(&mut labels, of_rows)));
        }
        let tracker = Tracker::new(settings.on_progress.clone());
        Ok(Self { labels, units, resampled, sizes, settings, tracker })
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
        match &self.units {
            Some(units) => self.count_in_units((units, &self.labels), sets, |_| 1.0, counts),
            None => sets.iter().for_each(|rows| self.labels.tally(rows, counts)),
        }
    }

    fn count_in_units(
        &self,
        (units, labels): (&Units, &LabelingBits),
        sets: &[&[u32]],
        weight: impl Fn(usize) -> f64,
        counts: &mut Vec<f32>,
    ) {
        let mut in_units = Mat::zeros(units.len(), sets.len());
        for (k, rows) in sets.iter().enumerate() {
            let (in_units, rows) =
                (in_units.col_as_slice_mut(k), rows.iter().map(|&row| row as usize));
            rows.for_each(|row| in_units[units.of_row[row] as usize] += weight(row));
        }
        for sums in project_rows(
            self.settings.tuning.instructions,
            labels,
            0,
            in_units.as_ref(),
            self.is_sparse(),
        ) {
            counts.extend(sums.into_iter().map(|sum| sum as f32));
        }
    }

    /// As [`count`](Self::count), less the smaller sample's share of each set. Where the samples' sizes vary,
    /// each labeling is scaled to the observed sizes. If the counts `are_weighted`, rows have the weights that the
    /// [resampling's correlation](crate::Resampling::correlation) gives them.
    pub fn centred_counts(&self, sets: &[&[u32]], are_weighted: bool, counts: &mut Vec<f32>) {
        let (start, resampled) = (counts.len(), self.resampled.as_ref());
        let weighted = resampled
            .and_then(|resampled| resampled.weighted.as_ref())
            .filter(|_| are_weighted || self.is_bootstrap());
        let apart = resampled
            .and_then(|resampled| resampled.units.as_ref())
            .map(|(units, labels)| (units, labels));
        match (weighted, apart.or(self.units.as_ref().map(|units| (units, &self.labels)))) {
            (Some((weights, _)), Some(units)) => {
                self.count_in_units(units, sets, |row| weights[row].into(), counts)
            }
            _ => self.count(sets, counts),
        }
        let (m, n) = self.sizes;
        for (rows, counts) in sets.iter().zip(counts[start..].chunks_mut(self.labelings())) {
            match (weighted, resampled) {
                (Some((weights, balance)), _) => {
                    balance.centre(
                        counts,
                        rows.iter().map(|&row| f64::from(weights[row as usize])).sum(),
                    );
                }
                (None, Some(resampled)) => resampled.balance.centre(counts, rows.len() as f64),
                (None, None) => {
                    let expected = (rows.len() as f64 / (m + n) as f64 * m.min(n) as f64) as f32;
                    vectorised(
                        #[inline(always)]
                        || counts.iter_mut().for_each(|count| *count -= expected),
                    );
                }
            }
        }
    }

    /// Whether the labelings follow a [`Resampling`](crate::Resampling) other than plain rows. A statistic's
    /// mean and spread must then be learned from the labelings.
    pub fn is_resampled(&self) -> bool {
        self.resampled.is_some()
    }

    /// Whether the labelings are the signs of a bootstrap, for rows with [weights](crate::Resampling::weights).
    pub fn is_bootstrap(&self) -> bool {
        self.resampled.as_ref().is_some_and(|resampled| resampled.is_bootstrap)
    }

    /// The factor that turns an observed centred sum into the difference between the samples' means.
    pub fn mean_difference(&self) -> f64 {
        match self.resampled.as_ref().and_then(|resampled| resampled.weighted.as_ref()) {
            Some((weights, _)) if self.is_bootstrap() => {
                4.0 / weights.iter().copied().map(f64::from).sum::<f64>()
            }
            _ => 1.0 / self.sizes.0 as f64 + 1.0 / self.sizes.1 as f64,
        }
    }

    /// Under blocks, a factor for each labeling that evens out the variance of a centred sum, whose terms have
    /// this integrated autocorrelation time. A labeling that keeps neighbours together has more.
    pub fn contact_factors(&self, memory: f64) -> Option<Vec<f32>> {
        self.resampled.as_ref()?.contact_factors(memory)
    }

    /// Under a resampling, centres a statistic that is quadratic in the labels on its mean over the
    /// labelings, and takes out what the contact of neighbouring blocks adds. A [`NullTable`](crate::NullTable) has had this done.
    pub fn centre_quadratic(&self, values: &mut [f64]) {
        self.resampled.iter().for_each(|resampled| resampled.centre_quadratic(values));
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
        T: Copy + Default + Add<Output = T> + Mul<Output = T> + From<f32> + Into<f64> + Send,
    {
        let weighted = self.resampled.as_ref().and_then(|resampled| resampled.weighted.as_ref());
        let fill = |rows: &[u32], values: &mut [T]| {
            fill(rows, values);
            let Some((weights, _)) = weighted else { return };
            let weights = Vec::from_iter(rows.iter().map(|&row| T::from(weights[row as usize])));
            for values in values.chunks_mut(rows.len()) {
                values
                    .iter_mut()
                    .zip(&weights)
                    .for_each(|(value, &weight)| *value = *value * weight);
            }
        };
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
            let together = if self.units.is_some() { 1 } else { BATCH };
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
            if let Some(resampled) = &self.resampled {
                resampled.centre_sums(sums, total);
                continue;
            }
            let expected = total * m.min(n) as f64 / (m + n) as f64;
            sums.iter_mut().for_each(|sum| *sum -= expected);
        }
        Ok(sums)
    }

    /// Writes the values of one unit or of some single rows, one after another. Returns the rows read.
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
        let Some(bundles) = &self.units else {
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
        let rows = bundles.rows(units.start);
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

    /// The sums of each column of `values`, whose rows are the units or rows from `first` on.
    pub(crate) fn project(&self, first: usize, values: MatRef<f64>) -> Vec<Vec<f64>> {
        project_rows(
            self.settings.tuning.instructions,
            &self.labels,
            first,
            values,
            self.is_sparse(),
        )
    }

    fn is_sparse(&self) -> bool {
        let (m, n) = self.sizes;
        16 * m.min(n) < m + n
    }
}
