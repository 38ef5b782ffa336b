//! The counting engine.
//!
//! Each pair's number is put in one of several hundred bins. For every labeling, the pairs in each
//! bin whose labels differ are counted, and any curve's `cross` sum is then a dot product of those
//! counts with its values at the bins. So the quadratic work is done once for all curves, on bits.
//!
//! A binned kernel is still a symmetric function that ignores the labels, so the level stays exact.
//! Counts are integers, so the results do not depend on threads or tiles.

mod adders;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod bins;
mod counters;
mod degrees;
mod design;
mod lookup;
mod pass;
pub(super) mod remote;
mod sort;
mod sparse;
mod words;
pub(super) mod worker;

use std::ops::Range;

use faer::Mat;
use mmd_kernels::Metric;

use super::exact;
use super::project::project;
use super::run::{Run, Sums};
use super::source::{Curve, Filler, Source};
use crate::Result;
use crate::arithmetic::standard_deviation;
use bins::{Bins, Occupied};
use counters::Counters;
use degrees::Degrees;
use design::Masses;
use remote::Remote;

/// The most binning error that is accepted, as a share of the null values' standard deviation.
///
/// The estimate takes the pairs in a bin to be spread evenly. No spread within a bin has more than
/// three times that variance, so the true error stays below √3 times this.
const ACCEPTED: f64 = 0.0095;

/// Sets of bins that are tried before the remaining curves go to the exact engine.
const ATTEMPTS: usize = 3;

/// From this many random labelings, the spread of a curve's null values is known to about 5%.
const ENOUGH_LABELINGS: usize = 1000;

pub(super) fn sums(
    run: &Run,
    remote: Option<&Remote>,
    source: &Source,
    curves: &[Curve],
) -> Result<Vec<Sums>> {
    let (fill, unit) = source.narrow(run);
    let metric =
        if let Source::Distances(distances) = source { distances.plain_metric() } else { None };
    let counter = Counter { run, fill, unit, remote: remote.zip(metric) };
    let mut finished: Vec<Option<Sums>> = curves.iter().map(|_| None).collect();
    let mut open: Vec<usize> = (0..curves.len()).collect();
    let chosen = |open: &[usize]| open.iter().map(|&k| curves[k]).collect::<Vec<_>>();

    let (mut masses, mut scales) = design::guess(source.pilot(), curves, unit);
    for attempt in 0..ATTEMPTS {
        let curves = chosen(&open);
        let (bins, promising) = design::bins(&masses, &curves, &scales, unit, counter.most_bins());
        if attempt > 0 && !promising {
            break;
        } else if attempt > 0 {
            run.tracker.plan(run.pass_work(true, curves.len()));
        }
        let (results, occupied) = counter.count(&bins, &curves)?;
        scales.clear();
        for (k, Counted { sums, scale }) in std::mem::take(&mut open).into_iter().zip(results) {
            if sums.binning_error.is_some_and(|error| error <= ACCEPTED) {
                finished[k] = Some(sums);
            } else {
                open.push(k);
                scales.push(scale);
            }
        }
        if open.is_empty() {
            break;
        }
        masses = Masses::observed(&occupied);
    }

    run.tracker.plan(run.pass_work(false, open.len()));
    for (&k, sums) in open.iter().zip(exact::sums(run, source, &chosen(&open))?) {
        finished[k] = Some(sums);
    }
    Ok(finished.into_iter().flatten().collect())
}

struct Counter<'c> {
    run: &'c Run<'c>,
    fill: Filler<'c, f32>,
    unit: f64,
    remote: Option<(&'c Remote<'c>, Metric)>,
}

struct Counted {
    sums: Sums,
    /// The root mean square of the curve's U-centred matrix. The standard deviation of its null
    /// values is proportional to this.
    scale: f64,
}

/// The curves at the occupied bins.
struct Table {
    /// Bins × curves, each centred over all pairs.
    values: Mat<f64>,
    means: Vec<f64>,
    variances: Vec<f64>,
    /// The estimated root-mean-square difference between each binned curve and the true one.
    errors: Vec<f64>,
}

impl Counter<'_> {
    /// Row sums give `own`, and each curve's scale where the labelings cannot.
    fn needs_row_sums(&self) -> bool {
        let labels = &self.run.labels;
        self.run.needs_own() || !labels.random || labels.count < ENOUGH_LABELINGS
    }

    /// Keeps the table of [`Degrees`] within 4 GiB.
    fn most_bins(&self) -> usize {
        let rows = if self.run.design.is_complete() { self.run.design.rows } else { 1 };
        bins::MOST_BINS.min((1 << 30) / rows)
    }

    fn pass(
        &self,
        bins: &Bins,
        labelings: Range<usize>,
        degrees: Option<&Degrees>,
    ) -> Result<Counters> {
        match self.remote {
            Some((remote, metric)) => remote.count(self.run, metric, bins, labelings),
            None => pass::count(self.run, &self.fill, bins, (0..usize::MAX, labelings), degrees),
        }
    }

    /// The result for each curve, and where the pairs fell.
    fn count(&self, bins: &Bins, curves: &[Curve]) -> Result<(Vec<Counted>, Vec<Occupied>)> {
        let run = self.run;
        let by_degrees = self.needs_row_sums() && run.design.is_complete() && self.remote.is_none();
        let degrees = by_degrees.then(|| Degrees::new(pass::triangle(run), bins.len()));
        let mut batches = run.batches();
        let first = batches.next().unwrap_or_default();
        let counters = self.pass(bins, first.clone(), degrees.as_ref())?;
        let occupied = bins.occupied(&counters.totals);
        let table = self.tabulate(&occupied, curves);
        let weights = table.values.as_ref();
        let mut cross = project(run.instructions, &counters.terms(&occupied), first, weights);
        drop(counters);
        for batch in batches {
            let counters = self.pass(bins, batch.clone(), None)?;
            let more = project(run.instructions, &counters.terms(&occupied), batch, weights);
            cross.iter_mut().zip(more).for_each(|(cross, more)| cross.extend(more));
        }

        let used = Vec::from_iter(occupied.iter().map(|occupied| occupied.bin));
        let row_sums = match (degrees, self.remote) {
            (Some(degrees), _) => Some(degrees.row_sums(&used, weights)),
            _ if !self.needs_row_sums() => None,
            (_, Some((remote, metric))) => {
                Some(remote.row_sums(run, metric, bins, &used, weights)?)
            }
            _ => Some(sparse::row_sums(run, &self.fill, bins, &occupied, weights)?),
        };
        let own = row_sums.as_ref().filter(|_| run.needs_own());
        let own = own
            .map(|sums| project(run.instructions, run.labels, 0..run.labels.count, sums.as_ref()));
        let mut own = own.into_iter().flatten();
        let finish = |(k, cross): (usize, Vec<f64>)| {
            let (mean, variance, error) = (table.means[k], table.variances[k], table.errors[k]);
            let scale = match &row_sums {
                Some(row_sums) => scale_from_row_sums(run, variance, row_sums.col_as_slice(k)),
                None => scale_from_labelings(&cross, run.design.count),
            };
            let binning_error = Some(if error == 0.0 { 0.0 } else { error / scale });
            Counted { sums: Sums { cross, own: own.next(), mean, variance, binning_error }, scale }
        };
        Ok((cross.into_iter().enumerate().map(finish).collect(), occupied))
    }

    fn tabulate(&self, occupied: &[Occupied], curves: &[Curve]) -> Table {
        let points = occupied.iter().map(|bin| bin.numbers().map(|number| number * self.unit));
        let points: Vec<f64> = points.flatten().collect();
        let pairs = self.run.design.count as f64;
        let shares: Vec<f64> = occupied.iter().map(|bin| bin.pairs as f64 / pairs).collect();
        let mut table = Table {
            values: Mat::zeros(occupied.len(), curves.len()),
            means: Vec::new(),
            variances: Vec::new(),
            errors: Vec::new(),
        };
        for (k, curve) in curves.iter().enumerate() {
            let values = curve.on(&points);
            let values = values.as_chunks::<3>().0;
            let average = |of: &dyn Fn([f64; 3]) -> f64| -> f64 {
                values.iter().zip(&shares).map(|(&values, share)| share * of(values)).sum()
            };
            let mean = average(&|[_, value, _]| value);
            table.means.push(mean);
            table.variances.push(average(&|[_, value, _]| (value - mean).powi(2)));
            table.errors.push(average(&|[low, _, high]| (high - low).powi(2) / 12.0).sqrt());
            for (centred, [_, value, _]) in table.values.col_as_slice_mut(k).iter_mut().zip(values)
            {
                *centred = value - mean;
            }
        }
        table
    }
}

/// The scale, from the centred curve's variance and row sums.
fn scale_from_row_sums(run: &Run, variance: f64, row_sums: &[f64]) -> f64 {
    let (rows, pairs) = (run.design.rows as f64, run.design.count as f64);
    // Sign flips cancel a row's effect on its own pairs. Permutations spread it over all pairs.
    let others = if run.labels.partners.is_empty() { rows - 1.0 } else { 2.0 * pairs / rows };
    let squares: f64 = row_sums.iter().map(|sum| sum * sum).sum();
    (variance - squares / (others - 1.0) / pairs).max(0.0).sqrt()
}

/// For m = n, `cross` has variance pairs × scale² / 4. The most extreme labeling is left out, since
/// it may be the observed one. No labeling is singled out by its place, which keeps the level exact.
fn scale_from_labelings(cross: &[f64], pairs: u64) -> f64 {
    let mut others = cross.to_vec();
    let (mut place, mut lowest) = (0, f64::INFINITY);
    for (labeling, &value) in cross.iter().enumerate() {
        if value < lowest {
            (place, lowest) = (labeling, value);
        }
    }
    others.swap_remove(place);
    2.0 * standard_deviation(&others) / (pairs as f64).sqrt()
}
