//! The delays on the problems of Cobb, Van Looveren and Klaise (2022), and on that of Wei and Xie (2022).

use anyhow::Result;
use mmd_core::kernels::Sample;
use mmd_monitor::Monitor;
use mmd_testkit::Table;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;
use rayon::prelude::*;

use super::cusum::{Cusum, threshold};
use super::{mean, monitor};
use crate::table::{Effort, Grid};

const REFERENCE: usize = 1000;
const RUN_LENGTH: f64 = 1000.0;

/// For each reference: the unchanged rows that measure the run length, the changes, and the unchanged rows before each.
const UNCHANGED: usize = 20_000;
const CHANGES: usize = 10;
const BEFORE: usize = 150;

/// A delay is counted as this long at most.
const LONGEST: usize = 2000;

#[derive(Clone, Copy, PartialEq)]
enum Problem {
    Means,
    Variances,
    Turned,
    Hollow,
    Mixture,
}

/// Each problem with its name, and the mean delay of alibi-detect 0.13 with a window of 25.
const PROBLEMS: [(Problem, &str, f64); 5] = [
    (Problem::Means, "D1: every mean 0.3", 22.0),
    (Problem::Variances, "D2: variance 2 in ten columns", 26.0),
    (Problem::Turned, "D3: a square is turned by 45°", 570.0),
    (Problem::Hollow, "D4: a square loses its middle", 211.0),
    (Problem::Mixture, "Mixture: 70% of rows are doubled", 11.4),
];

const PROTOCOL: &str = "The reference has 1,000 rows: of 20 normal columns or, in D3 and D4, of a uniform square. There is a \
    check after each row. The monitor's run length is set so that its measured one, over all references, is about 1,000. \
    Kernel CUSUM has windows of up to 50 rows, and gets its threshold from unchanged rows, which a user would not have. \
    A cell holds the mean rows from a change to the alarm, with the standard error. alibi-detect's are for its \
    `MMDDriftOnline` with a window of 25, from 60 runs on one reference, and are not measured here.";

impl Problem {
    fn row(self, is_changed: bool, rng: &mut ChaCha8Rng) -> Vec<f64> {
        if matches!(self, Self::Turned | Self::Hollow) {
            let [x, y]: [f64; 2] = [(); 2].map(|()| rng.random_range(-1.0..1.0));
            return match self {
                Self::Turned if is_changed => {
                    vec![(x - y) * 0.5_f64.sqrt(), (x + y) * 0.5_f64.sqrt()]
                }
                _ if is_changed && x.abs().max(y.abs()) < 0.5 => self.row(is_changed, rng),
                _ => vec![x, y],
            };
        }
        let is_doubled = rng.random_bool(0.7);
        let cell = |k: usize| match (self, rng.sample::<f64, _>(StandardNormal)) {
            (Self::Means, z) if is_changed => z + 0.3,
            (Self::Variances, z) if is_changed && k < 10 => z * 2_f64.sqrt(),
            (Self::Mixture, z) if is_changed && is_doubled => 2.0 * z,
            (_, z) => z,
        };
        (0..20).map(cell).collect()
    }

    fn rows(self, count: usize, is_changed: bool, rng: &mut ChaCha8Rng) -> Table {
        let values = Vec::from_iter((0..count).flat_map(|_| self.row(is_changed, rng)));
        Table { columns: values.len() / count, values }
    }

    /// The mean delay of a detector. `alarms` is given some rows, and says whether they raised any.
    fn delay(
        self,
        rng: &mut ChaCha8Rng,
        effort: Effort,
        mut alarms: impl FnMut(&Table) -> Result<usize>,
    ) -> Result<f64> {
        let (mut sum, changes) = (0, effort.repetitions(CHANGES));
        for _ in 0..changes {
            alarms(&self.rows(BEFORE, false, rng))?;
            for _ in 0..effort.checks(LONGEST) {
                sum += 1;
                if alarms(&self.rows(1, true, rng))? > 0 {
                    break;
                }
            }
        }
        Ok(f64::from(sum) / changes as f64)
    }
}

fn alarms(monitor: &mut Monitor, rows: &Table) -> Result<usize> {
    let checks = monitor.update(Sample::new(&rows.values, rows.columns)?.into())?;
    Ok(checks.iter().filter(|check| check.alarm.is_some()).count())
}

/// For each reference, the monitor's alarms a check on unchanged rows and its delay, at this `setting`.
fn of_monitor(
    problem: Problem,
    seeds: &[u64],
    setting: f64,
    effort: Effort,
) -> Result<(Vec<f64>, Vec<f64>)> {
    let one = |&seed: &u64| {
        let (rng, unchanged) = (&mut ChaCha8Rng::seed_from_u64(seed), effort.checks(UNCHANGED));
        let reference = problem.rows(REFERENCE, false, rng);
        let mut monitor =
            monitor(Sample::new(&reference.values, reference.columns)?.into(), Some(1), setting)?;
        let rate =
            alarms(&mut monitor, &problem.rows(unchanged, false, rng))? as f64 / unchanged as f64;
        Ok((rate, problem.delay(rng, effort, |rows| alarms(&mut monitor, rows))?))
    };
    seeds.par_iter().map(one).collect()
}

fn of_cusum(problem: Problem, seed: u64, effort: Effort) -> Result<f64> {
    let rng = &mut ChaCha8Rng::seed_from_u64(seed);
    let reference = problem.rows(REFERENCE, false, rng);
    let mut cusum = Cusum::new(&reference);
    let unchanged = Vec::from_iter(
        problem.rows(effort.checks(UNCHANGED), false, rng).rows().map(|row| cusum.add(row)),
    );
    let threshold = threshold(&unchanged, RUN_LENGTH);
    problem.delay(rng, effort, |rows| {
        let mut is_alarm = |row: &&[f64]| {
            cusum.add(row).iter().any(|&found| found > threshold) && (cusum.restart(), true).1
        };
        Ok(rows.rows().filter(|row| is_alarm(row)).count())
    })
}

pub fn grid(effort: Effort) -> Result<Grid> {
    let (mut rows, mut logarithms, problems) = (Vec::new(), 0.0, effort.some(&PROBLEMS));
    for &(problem, name, theirs) in problems {
        let seeds = Vec::from_iter(
            (0..effort.repetitions(30)).map(|reference| effort.seed(name, reference)),
        );
        let first = mean(&of_monitor(problem, &seeds, RUN_LENGTH, effort)?.0)[0];
        let setting = (RUN_LENGTH * RUN_LENGTH * first).max(RUN_LENGTH / 4.0).round();
        let (rates, delays) = of_monitor(problem, &seeds, setting, effort)?;
        let cusum: Vec<f64> = seeds
            .par_iter()
            .step_by(2)
            .map(|&seed| of_cusum(problem, seed, effort))
            .collect::<Result<_>>()?;
        let ([ours, cusum], run_length) =
            ([mean(&delays), mean(&cusum)], mean(&rates)[0].recip().min(1e9));
        logarithms += (ours[0] / theirs).ln();
        let [ours_cell, cusum_cell] =
            [ours, cusum].map(|[delay, error]| format!("{delay:.1} ± {error:.1}"));
        rows.push(vec![
            name.into(),
            setting.to_string(),
            format!("{run_length:.0}"),
            ours_cell,
            cusum_cell,
            theirs.to_string(),
            format!("{:.2}", ours[0] / theirs),
        ]);
    }
    let header = [
        "problem",
        "setting",
        "measured run length",
        "monitor",
        "kernel CUSUM",
        "alibi-detect",
        "monitor over alibi-detect",
    ];
    let summary = format!(
        "The geometric mean of the last column is {:.2}.",
        (logarithms / problems.len() as f64).exp()
    );
    Ok(Grid { summary, ..Grid::new("Delays at a run length of 1,000", PROTOCOL, header, rows) })
}
