//! MMD² for every kernel and labeling. Two engines do the quadratic work behind one interface.
//!
//! Centre a kernel so that its mean over all pairs is 0. A labeling's MMD² then follows from two
//! sums: `cross`, over the pairs with different labels, and `own`, over the smaller sample's rows of the
//! kernel's row sums. An engine's job is to compute those [`Sums`].

mod counting;
mod exact;
mod project;
mod row_sums;
mod run;
mod source;

use mmd_kernels::Pooled;
use rayon::prelude::*;

use counting::remote::Remote;
pub use counting::worker::{Worker, add};
pub(crate) use project::project_rows;
pub(crate) use row_sums::RowSums;

use crate::error::{Result, finite};
use crate::labelings::LabelingBits;
use crate::pairs::{Design, pairs_among};
use crate::progress::Tracker;
use crate::settings::{Engine, Settings};
use crate::table::{KernelNull, NullTable, Request};
use run::{Run, Sums};
use source::{Curve, Source};

/// [`Engine::Auto`] is exact up to this many pooled rows, where the exact engine is as quick.
const EXACT_UP_TO: usize = 32;

/// Up to this many pooled rows, one metric has too few tiles to keep all threads busy, so several metrics
/// run at once. The threshold is a tuning choice with no derivation. It changes speed and memory, never a result.
const SOURCES_IN_PARALLEL_UP_TO: usize = 3296;

/// A bound on the arithmetic error of an MMD², as a share of the kernel's typical value. The factor of 64
/// is a margin for long sums, not a proven bound.
const ROUNDING: f64 = 64.0 * f64::EPSILON;

/// Runs the engine for each request, on one design and with one count of progress.
pub(crate) fn null_tables(
    mut labels: LabelingBits,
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
    });
    let runs: Vec<Run> = runs.collect();
    let remotes = Vec::from_iter(
        requests.iter().map(|request| Remote::new(settings, request.pooled, design)),
    );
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
        let nulls = runs[*k].evaluate(remotes[*k].as_ref(), &source, &curves, counts)?;
        Ok(group.members.iter().map(|&index| (*k, index)).zip(nulls).collect::<Vec<_>>())
    };
    // On a cluster, one source's tasks fill the wait for the last of another's.
    let together =
        if rows <= SOURCES_IN_PARALLEL_UP_TO || settings.cluster.is_some() { 4 } else { 1 };
    let mut nulls = Vec::new();
    for groups in groups.chunks(together) {
        for [(k, group), _] in groups.array_windows().filter(|[first, next]| first.0 == next.0) {
            group.prepare(&runs[*k], counts);
        }
        let results: Vec<Result<_>> = groups.par_iter().map(evaluate).collect();
        for result in results {
            nulls.extend(result?);
        }
    }
    nulls.sort_by_key(|(place, _)| *place);
    let mut tables = vec![NullTable::empty(&labels, settings); requests.len()];
    for ((k, index), null) in nulls {
        finite(null.mean_square + null.mmd2[0], &requests[k].kernels[index])?;
        tables[k].kernels.push(null);
    }
    Ok(tables)
}

impl Run<'_> {
    fn evaluate(
        &self,
        remote: Option<&Remote>,
        source: &Source,
        curves: &[Curve],
        counts: bool,
    ) -> Result<Vec<KernelNull>> {
        let sums = if let Some(distance) = source.only_distance() {
            self.tracker.advance(self.pass_work(counts, curves.len()))?;
            curves.iter().map(|curve| self.sums_of_one_odd_row(curve, distance)).collect()
        } else if counts {
            counting::sums(self, remote, source, curves)?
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
        let (m, n) = self.labels.sizes_in(0);
        // Each pair of an incomplete design stands for this many.
        let factor = pairs_among(self.design.rows) as f64 / self.design.count as f64;
        let within = |size: f64| if size > 1.0 { factor / (size * (size - 1.0)) } else { 0.0 };
        // Over ordered pairs, the smaller sample sums to own − cross and the other to −own − cross. The
        // null values of MMD² go as 1/(mn), which the last term evens out between labelings.
        let weights = |(a, b): (f64, f64)| {
            [within(a) - within(b), within(a) + within(b) + 2.0 * factor / (a * b)]
                .map(|w| w * (a * b / (m * n)))
        };
        if partners.is_empty() || source.only_distance().is_some() {
            let (usual, varies) = (weights((m, n)), self.labels.marked.is_some());
            for (labeling, (value, own)) in
                mmd2.iter_mut().zip(own.unwrap_or_else(zeros)).enumerate()
            {
                let [of_own, across] =
                    if varies { weights(self.labels.sizes_in(labeling)) } else { usual };
                *value = own * of_own - *value * across;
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
