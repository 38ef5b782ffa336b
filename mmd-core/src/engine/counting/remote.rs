//! A pass over the pairs as tasks for other machines. Counts are integers, so their sum has the bits
//! of a pass on one machine.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use faer::{Mat, MatRef};
use mmd_kernels::{Metric, Pooled, Sample};

use super::bins::Bins;
use super::counters::Counters;
use super::degrees::ROWS;
use super::pass;
use super::words::{Words, malformed, write_list};
use crate::engine::run::Run;
use crate::pairs::Design;
use crate::scheduler::Cluster;
use crate::vectors::vector_words;
use crate::{Labelings, Result, Settings};

/// A task has about this many pairs, about 0.15 s of work, if that gives each core [`TASKS`].
const PAIRS: u64 = 1 << 25;

/// Each core gets at least two tasks, so that a slow one is made up for, and at most 32.
const TASKS: Range<usize> = 2..32;

/// What a task and its result start with.
pub(super) const COUNTS: u64 = 0;
pub(super) const ROW_SUMS: u64 = 1;

/// Both ends must bin and count alike.
pub(super) fn version() -> impl Iterator<Item = u64> {
    env!("CARGO_PKG_VERSION").bytes().map(u64::from)
}

/// The side of a cluster that calls the test, and hands out the tasks.
pub(crate) struct Remote<'r> {
    cluster: &'r dyn Cluster,
    settings: &'r Settings,
    samples: [&'r Sample<'r>; 2],
    data: OnceLock<Arc<[u64]>>,
}

impl<'r> Remote<'r> {
    pub fn new(settings: &'r Settings, pooled: &'r Pooled<'r>, design: Design) -> Option<Self> {
        let is_served = design.is_complete() && !matches!(settings.labelings, Labelings::Given(_));
        let cluster = settings.cluster.as_deref().filter(|_| is_served)?;
        Some(Self { cluster, settings, samples: pooled.samples("").ok()?, data: OnceLock::new() })
    }

    /// The rows, in single precision if that holds them, and what the labelings are drawn from.
    fn data(&self) -> Arc<[u64]> {
        let (Settings { permutations, seed, labelings, tuning, .. }, mut words) =
            (self.settings, Vec::new());
        write_list(&mut words, version());
        words.extend([
            *seed,
            *permutations as u64,
            (*labelings == Labelings::SignFlips).into(),
            tuning.tile as u64,
        ]);
        let resampling = self.settings.resampling.clone().unwrap_or_default();
        words.extend([resampling.scheme as u64, resampling.length as u64]);
        for list in [&resampling.units, &resampling.strata] {
            write_list(
                &mut words,
                list.iter().flat_map(|list| list.iter()).map(|&number| number.into()),
            );
        }
        for sample in self.samples {
            let values = Vec::from_iter(
                (0..sample.rows())
                    .flat_map(|i| (0..sample.columns()).map(move |k| sample.get(i, k))),
            );
            let is_single = values.iter().all(|&value| f64::from(value as f32) == value);
            words.extend([sample.columns() as u64, values.len() as u64, is_single.into()]);
            let packed = |pair: &[f64]| {
                pair.iter()
                    .rfold(0, |word, &value| word << 32 | u64::from((value as f32).to_bits()))
            };
            match is_single {
                true => write_list(&mut words, values.chunks(2).map(packed)),
                false => write_list(&mut words, values.into_iter().map(f64::to_bits)),
            }
        }
        words.into()
    }

    /// Divides `parts` of a pass among tasks, each of which ends in `rest`.
    fn run(
        &self,
        run: &Run,
        (kind, metric, bins): (u64, Metric, &Bins),
        parts: usize,
        rest: &[u64],
    ) -> Result<Vec<u64>> {
        let (pairs, cores) = (run.design.count, self.cluster.cores().max(1));
        let count = ((pairs / PAIRS) as usize)
            .clamp(TASKS.start * cores, TASKS.end * cores)
            .next_multiple_of(cores)
            .min(parts);
        let task = |k: usize| {
            let mut words = vec![
                kind,
                metric as u64,
                (k * parts / count) as u64,
                ((k + 1) * parts / count) as u64,
            ];
            bins.write(&mut words);
            [&words, rest].concat()
        };
        let done = || run.tracker.advance(pairs / count as u64);
        let result = self.cluster.run(
            self.data.get_or_init(|| self.data()),
            (0..count).map(task).collect(),
            &done,
        )?;
        run.tracker.advance(pairs % count as u64)?;
        result.strip_prefix(&[kind]).map(Vec::from).ok_or_else(malformed)
    }

    pub(super) fn count(
        &self,
        run: &Run,
        metric: Metric,
        bins: &Bins,
        labelings: Range<usize>,
    ) -> Result<Counters> {
        let patches = pass::triangle(run).patches().count();
        let result = self.run(
            run,
            (COUNTS, metric, bins),
            patches,
            &[labelings.start as u64, labelings.end as u64],
        )?;
        let counters = Counters::read(&mut Words(&result), vector_words(run.instructions))?;
        let is_whole =
            counters.totals.iter().map(|total| total.pairs).sum::<u64>() == run.design.count;
        if is_whole { Ok(counters) } else { Err(malformed()) }
    }

    /// Returns a matrix of rows × curves. Each row's count of pairs in each bin would be too much to send, so a second pass
    /// takes whole rows, once the curves' `values` at the `used` bins are known.
    pub(super) fn row_sums(
        &self,
        run: &Run,
        metric: Metric,
        bins: &Bins,
        used: &[usize],
        values: MatRef<f64>,
    ) -> Result<Mat<f64>> {
        let (rows, curves, mut rest) = (run.design.rows, values.ncols(), Vec::new());
        write_list(&mut rest, used.iter().map(|&bin| bin as u64));
        write_list(
            &mut rest,
            values.col_iter().flat_map(|curve| curve.iter().map(|value| value.to_bits())),
        );
        run.tracker.plan(run.design.count);
        let result = self.run(run, (ROW_SUMS, metric, bins), rows.div_ceil(ROWS), &rest)?;
        let mut found = Vec::from_iter(result.chunks(1 + curves));
        found.sort_unstable_by_key(|row| row[0]);
        let is_whole =
            result.len() == rows * (1 + curves) && (0..).zip(&found).all(|(i, row)| row[0] == i);
        is_whole
            .then(|| Mat::from_fn(rows, curves, |i, k| f64::from_bits(found[i][1 + k])))
            .ok_or_else(malformed)
    }
}
