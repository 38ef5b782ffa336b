//! MMD² for every kernel and labeling. Two engines do the quadratic work behind one interface.
//!
//! Centre a kernel so that its mean over all pairs is 0. A labeling's MMD² then follows from two
//! sums: `cross`, over the pairs with different labels, and `own`, over the smaller sample's rows of the
//! kernel's row sums. An engine's job is to compute those [`Sums`].

mod counting;
mod exact;
mod project;
mod row_sums;
mod source;
mod table;

use std::ops::Range;

use mmd_kernels::engine::Instructions;
use mmd_kernels::{Kernel, Pooled};
use rayon::prelude::*;

pub use counting::remote::Cluster;
use counting::remote::Remote;
pub use counting::worker::{Worker, add};
pub(crate) use project::{project_rows, vector_words};
pub(crate) use row_sums::RowSums;
pub use table::{KernelNull, NullTable, Request};

use crate::labelings::{BLOCK, Labels};
use crate::pairs::{Design, pairs_among};
use crate::progress::Tracker;
use crate::{Engine, Result, Settings};
use source::{Curve, Source};

/// [`Engine::Auto`] is exact up to this many pooled rows.
const EXACT_UP_TO: usize = 32;

/// Up to this many pooled rows, one metric has too few tiles to keep all threads busy.
const SOURCES_IN_PARALLEL_UP_TO: usize = 3296;

/// One pass over the pairs serves at most this many labelings, which bounds each thread's memory.
const BATCH: usize = 8 * BLOCK;

/// A bound on the arithmetic error of an MMD², as a share of the kernel's typical value.
const ROUNDING: f64 = 64.0 * f64::EPSILON;

/// Runs the engine for each request, on one design and with one count of progress.
pub(crate) fn null_tables(
    mut labels: Labels,
    requests: &[Request],
    settings: &Settings,
    tracker: &Tracker,
) -> Result<Vec<NullTable>> {
    let (rows, unit) = (labels.rows(), if labels.partners.is_empty() { 1 } else { 2 });
    let design = Design::new(settings.pairs, rows, unit)?;
    let first = requests.first().filter(|_| !design.is_complete());
    let order = first.map(|first| labels.shuffle_rows(first.pooled, settings.seed));
    let reorder = |order| requests.iter().map(move |request| request.pooled.reordered(order));
    let shuffled: Vec<Pooled> = order.as_deref().into_iter().flat_map(reorder).collect();
    let runs = (0..requests.len()).map(|k| Run {
        pooled: shuffled.get(k).unwrap_or(requests[k].pooled),
        spread: requests[k].spread,
        design,
        labels: &labels,
        instructions: settings.tuning.instructions,
        tile: settings.tuning.tile,
        tracker,
        remote: Remote::new(settings, requests[k].pooled, design),
    });
    let runs: Vec<Run> = runs.collect();
    let counts = match settings.engine {
        Engine::Auto => rows > EXACT_UP_TO,
        engine => engine == Engine::Counting,
    };

    let mut groups = Vec::new();
    for (k, run) in runs.iter().enumerate() {
        for group in source::group(run.pooled, requests[k].kernels)? {
            tracker.plan(run.pass_work(counts, group.members.len()) + group.extra_work(run));
            groups.push((k, group));
        }
    }
    let evaluate = |(k, group): &(usize, _)| {
        let (source, curves) = source::Group::open(group, requests[*k].kernels, &runs[*k])?;
        let nulls = runs[*k].evaluate(&source, &curves, counts)?;
        Ok(group.members.iter().map(|&index| (*k, index)).zip(nulls).collect::<Vec<_>>())
    };
    // On a cluster, one source's tasks fill the wait for the last of another's.
    let together =
        if rows <= SOURCES_IN_PARALLEL_UP_TO || settings.cluster.is_some() { 4 } else { 1 };
    let mut nulls = Vec::new();
    for groups in groups.chunks(together) {
        for pair in groups.windows(2).filter(|pair| pair[0].0 == pair[1].0) {
            pair[0].1.prepare(&runs[pair[0].0], counts);
        }
        let results: Vec<Result<_>> = groups.par_iter().map(evaluate).collect();
        for result in results {
            nulls.extend(result?);
        }
    }
    nulls.sort_by_key(|(place, _)| *place);
    let (exhaustive, requested) = (labels.exhaustive, settings.requested());
    let mut tables = vec![NullTable { kernels: Vec::new(), exhaustive, requested }; requests.len()];
    for ((k, index), null) in nulls {
        finite(null.mean_square + null.mmd2[0], &requests[k].kernels[index])?;
        tables[k].kernels.push(null);
    }
    Ok(tables)
}

pub(crate) fn check_limits(
    rows: u128,
    permutations: u128,
    kernels: u128,
) -> mmd_kernels::Result<()> {
    let check = mmd_kernels::Error::check_limit;
    check("pooled rows", rows, Settings::MOST_ROWS as u128)?;
    check("permutations", permutations, Settings::MOST_PERMUTATIONS as u128)?;
    check("rows × permutations", rows * permutations, 1 << 35)?;
    check("kernels × (rows + permutations)", kernels * (rows + permutations), 1 << 28)
}

/// Passes on a value computed from `kernel`, unless it is infinite or NaN.
pub(crate) fn finite(value: f64, kernel: &Kernel) -> Result<f64> {
    let error = || mmd_kernels::Error::KernelValue { kernel: kernel.to_string() };
    if value.is_finite() { Ok(value) } else { Err(error().into()) }
}

/// What an engine finds for one curve.
struct Sums {
    /// For each labeling, the centred curve's sum over the pairs with different labels.
    cross: Vec<f64>,
    /// For each labeling, the sum over the smaller sample's rows of the centred curve's row sums.
    /// When m = n it cancels, and may be left out.
    own: Option<Vec<f64>>,
    /// The curve's mean over all pairs, which was subtracted.
    mean: f64,
    /// Its variance over all pairs.
    variance: f64,
    binning_error: Option<f64>,
}

/// What the engines share during one run.
struct Run<'r> {
    pooled: &'r Pooled<'r>,
    spread: bool,
    design: Design,
    labels: &'r Labels,
    instructions: Instructions,
    tile: usize,
    tracker: &'r Tracker,
    remote: Option<Remote<'r>>,
}

impl Run<'_> {
    fn needs_own(&self) -> bool {
        self.spread || self.labels.sizes.0 != self.labels.sizes.1
    }

    fn batches(&self) -> impl Iterator<Item = Range<usize>> {
        let count = self.labels.count;
        (0..count).step_by(BATCH).map(move |first| first..count.min(first + BATCH))
    }

    /// The progress that one engine's pass over all pairs and labelings makes.
    fn pass_work(&self, counts: bool, curves: usize) -> u64 {
        let per_pair = if counts { 1 } else { exact::COST * curves as u64 };
        self.design.count * self.batches().count() as u64 * per_pair
    }

    fn evaluate(&self, source: &Source, curves: &[Curve], counts: bool) -> Result<Vec<KernelNull>> {
        let sums = if let Some(distance) = source.only_distance() {
            self.tracker.advance(self.pass_work(counts, curves.len()))?;
            curves.iter().map(|curve| self.sums_of_one_odd_row(curve, distance)).collect()
        } else if counts {
            counting::sums(self, source, curves)?
        } else {
            exact::sums(self, source, curves)?
        };
        let partners = self.labels.partners.iter();
        let between_partners: Vec<f64> = partners.map(|&(i, j)| source.between(i, j)).collect();
        let finish = |(curve, sums)| self.finish(source, curve, sums, &between_partners);
        Ok(curves.iter().zip(sums).map(finish).collect())
    }

    /// When all rows but one are identical, every labeling has an MMD² of exactly 0.
    fn sums_of_one_odd_row(&self, curve: &Curve, distance: f64) -> Sums {
        let share = 2.0 / self.pooled.rows() as f64;
        let values = curve.on(&[0.0, distance]);
        let step = values[1] - values[0];
        Sums {
            cross: vec![0.0; self.labels.count],
            own: None,
            mean: values[0] + share * step,
            variance: share * (1.0 - share) * step * step,
            binning_error: None,
        }
    }

    fn finish(&self, source: &Source, curve: &Curve, sums: Sums, partners: &[f64]) -> KernelNull {
        let Sums { cross: mut mmd2, own, mean, variance, binning_error } = sums;
        let zeros = || vec![0.0; self.labels.count];
        let spread = self.spread.then(|| own.clone().unwrap_or_else(zeros));
        let (m, n) = self.labels.sizes;
        let (m, n) = (m.min(n) as f64, m.max(n) as f64);
        // Each pair of an incomplete design stands for this many.
        let factor = pairs_among(self.design.rows) as f64 / self.design.count as f64;
        let (within_m, within_n) = (factor / (m * (m - 1.0)), factor / (n * (n - 1.0)));
        let across = within_m + within_n + 2.0 * factor / (m * n);
        // Over ordered pairs, the smaller sample sums to own − cross and the other to −own − cross.
        if partners.is_empty() || source.only_distance().is_some() {
            for (value, own) in mmd2.iter_mut().zip(own.unwrap_or_else(zeros)) {
                *value = own * (within_m - within_n) - *value * across;
            }
        } else {
            let left_out: f64 = curve.on(partners).iter().map(|value| value - mean).sum();
            let per_term = 2.0 / (self.design.count as f64 - n);
            mmd2.iter_mut().for_each(|value| *value = (2.0 * left_out - 4.0 * *value) * per_term);
        }
        let mean_square = |mean: f64| source.mean_square().unwrap_or(variance + mean * mean);
        KernelNull {
            mmd2,
            spread,
            mean_square: mean_square(mean + curve.constant()),
            rounding: ROUNDING * mean_square(mean).sqrt(),
            binning_error,
        }
    }
}
