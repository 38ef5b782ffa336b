//! The far end of a cluster, which runs the tasks of `remote`.

use std::sync::Arc;

use faer::Mat;
use mmd_kernels::engine::Distances;
use mmd_kernels::{Metric, Pooled, Sample};

use super::bins::Bins;
use super::counters::Counters;
use super::degrees::{Degrees, ROWS};
use super::pass;
use super::remote::{COUNTS, ROW_SUMS, version};
use super::words::{Words, malformed};
use crate::engine::run::Run;
use crate::engine::source::Source;
use crate::labelings::LabelingBits;
use crate::pairs::Design;
use crate::progress::Tracker;
use crate::resampling::{Resampling, Scheme};
use crate::{Labelings, Result, Settings};

/// The pooled rows and their labelings, on another machine.
pub struct Worker {
    pooled: Pooled<'static>,
    labels: LabelingBits,
    settings: Settings,
}

impl Worker {
    /// Builds a worker from the `data` that a [`Cluster`](crate::cluster::Cluster) was given.
    pub fn new(data: &[u64]) -> Result<Self> {
        let mut words = Words(data);
        if !words.list()?.iter().copied().eq(version()) {
            return Err(malformed());
        }
        let ([seed], [permutations, flips, tile]) = (words.numbers()?, words.sizes()?);
        let labelings = if flips == 1 { Labelings::SignFlips } else { Labelings::Permutations };
        let mut settings = Settings { seed, permutations, labelings, ..Settings::default() };
        settings.tuning.tile = tile;
        let [scheme, length] = words.sizes()?;
        let scheme =
            *[Scheme::Rows, Scheme::Groups, Scheme::Blocks].get(scheme).ok_or_else(malformed)?;
        let mut list = || -> Result<Option<Arc<[u32]>>> {
            let list = words.list()?;
            Ok((!list.is_empty()).then(|| list.iter().map(|&number| number as u32).collect()))
        };
        let (units, strata) = (list()?, list()?);
        settings.resampling =
            Some(Resampling { scheme, units, length, strata, ..Resampling::rows() });
        let mut sample = || -> Result<Sample<'static>> {
            let ([columns, count, is_single], stored) = (words.sizes()?, words.list()?.iter());
            let halves = |word: &u64| [*word as u32, (word >> 32) as u32].map(f32::from_bits);
            Ok(match is_single {
                1 => Sample::from_vec(stored.flat_map(halves).take(count).collect(), columns),
                _ => Sample::from_vec(stored.map(|&word| f64::from_bits(word)).collect(), columns),
            }?)
        };
        let pooled = Pooled::new(sample()?, sample()?)?;
        Ok(Self { labels: LabelingBits::new(pooled.sizes(), &settings)?, pooled, settings })
    }

    /// Runs one task in the caller's rayon pool.
    pub fn run(&self, task: &[u64]) -> Result<Vec<u64>> {
        let mut words = Words(task);
        let ([kind, metric], [start, end], bins) =
            (words.numbers()?, words.sizes()?, Bins::read(&mut words)?);
        let (rows, tuning) = (self.pooled.rows(), self.settings.tuning);
        let run = Run {
            pooled: &self.pooled,
            spread: false,
            design: Design::complete(rows),
            labels: &self.labels,
            instructions: tuning.instructions,
            tile: tuning.tile,
            tracker: &Tracker::default(),
        };
        let metric = if metric == Metric::L1 as u64 { Metric::L1 } else { Metric::L2 };
        let source = Source::Distances(Distances::of_metric(&self.pooled, metric)?);
        let (fill, mut result) = (source.narrow(&run).0, vec![kind]);
        if kind == COUNTS {
            let [first, last] = words.sizes()?;
            pass::count(&run, &fill, &bins, (start..end, first..last), None)?.write(&mut result);
            return Ok(result);
        }
        let (used, stored) =
            (Vec::from_iter(words.list()?.iter().map(|&bin| bin as usize)), words.list()?);
        let values = Mat::from_fn(used.len(), stored.len() / used.len().max(1), |i, k| {
            f64::from_bits(stored[k * used.len() + i])
        });
        for band in (start..end).map(|k| k * ROWS..rows.min((k + 1) * ROWS)) {
            let sums =
                Degrees::of_rows(band.clone(), rows, &fill, &bins).row_sums(&used, values.as_ref());
            for (i, sums) in band.zip(sums.row_iter()) {
                result
                    .extend(std::iter::once(i as u64).chain(sums.iter().map(|sum| sum.to_bits())));
            }
        }
        Ok(result)
    }
}

/// The sum of some results of one call to [`Cluster::run`](crate::cluster::Cluster::run), in any order. Sums can be added again.
pub fn add(results: &[impl AsRef<[u64]>]) -> Result<Vec<u64>> {
    let (mut counters, mut sum) = (None, vec![ROW_SUMS]);
    for result in results {
        let mut words = Words(result.as_ref());
        if words.numbers()? == [COUNTS] {
            counters = counters
                .into_iter()
                .chain([Counters::read(&mut words, 1)?])
                .reduce(Counters::merge);
        }
        sum.extend(words.0);
    }
    if let Some(counters) = counters {
        sum = vec![COUNTS];
        counters.write(&mut sum);
    }
    Ok(sum)
}
