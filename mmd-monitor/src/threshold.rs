//! The evidence at which a check raises an alarm, so that false ones keep to the budget.
//!
//! The chance that one set passes its limit in one window is known. The sum of those chances counts an alarm several
//! times, since sets overlap and so do windows. By how much is found by simulation: one set is made to pass its limit, in
//! a stream whose other counts are correlated with it as in the reference. This importance sampling (Naiman and Priebe,
//! 2001) takes as long for a rare alarm as for a common one.

use faer::linalg::matmul::matmul;
use faer::{Accum, ColRef, Mat, Par};
use mmd_core::extension::normal_quantile;
use mmd_core::kernels::engine::{Draw, vectorised};
use rayon::prelude::*;

use crate::model::{LANES, Model, Window};
use crate::scan::FLOOR;
use crate::streams;
use crate::windows::{due, lengths, stride};

/// The share of the budget that is aimed at, which leaves room for the errors of the simulation.
const AIM: f64 = 0.84;

/// The share that the clouds would use if their windows did not overlap, and about what they do use.
const CLOUDS: [f64; 2] = [0.2, 0.08];

/// The simulation knows nothing of weights or of another mix of the given columns, so with those it aims this much lower.
const ADJUSTED: f64 = 0.7;

/// On dependent rows, an alarm may recur at once, so only the overlap of the sets is allowed for, by this factor.
const DEPENDENT_OVERLAP: f64 = 0.2;

/// The factor that the search starts from.
const USUAL_OVERLAP: f64 = 0.35;

/// Longer windows are looked at so seldom that they add about 1% of the alarms.
const LONGEST: u64 = 128;

/// The simulated streams give the overlap to about 4%. They are made of this many different checks.
const STREAMS: usize = 768;
const POOL: usize = 384;

/// The streams of one task.
const TASK: usize = 48;

/// The evidence that raises an alarm.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Thresholds {
    pub sets: f64,
    pub clouds: f64,
}

/// One side of one set passing its limit in one window.
struct Event {
    lane: usize,
    is_upper: bool,
    /// The window's length is 2 to this power.
    power: usize,
    chance: f64,
}

impl Event {
    /// How often it happens in a check.
    fn rate(&self) -> f64 {
        self.chance / stride(1 << self.power) as f64
    }
}

fn events(model: &Model, rows: f64, powers: usize, evidence: f64) -> Vec<Event> {
    let of_lane = |lane: usize| {
        let all = (0..powers).flat_map(|power| [(power, false), (power, true)]);
        // Nothing is known to fall in a set that no row of the reference is in.
        all.filter(move |_| model.set(lane).is_some_and(|set| set.share > 0.0)).filter_map(
            move |(power, is_upper)| {
                let expected = model.expected(
                    lane,
                    is_upper,
                    &Window::of_rows(rows * f64::from(1 << power)),
                    0.0,
                )?;
                let chance = expected
                    .law
                    .log_tail(expected.limit(evidence)? / expected.inflation, 1.0)
                    .exp();
                Some(Event { lane, is_upper, power, chance })
            },
        )
    };
    (0..model.lanes()).into_par_iter().with_min_len(LANES).flat_map_iter(of_lane).collect()
}

/// A normal variable, by the method of Box and Muller.
fn normal(draw: &mut Draw) -> f32 {
    ((-2.0 * uniform(draw).ln()).sqrt() * (std::f64::consts::TAU * uniform(draw)).cos()) as f32
}

fn uniform(draw: &mut Draw) -> f64 {
    ((draw.bits() >> 11) as f64 + 0.5) / (1_u64 << 53) as f64
}

/// Normal stand-ins for the standardised counts of a stream's checks.
struct Simulation {
    /// A column for each of some checks, with the sets' correlations and a mean square of 1 in each row.
    pool: Mat<f32>,
    /// For each lane, the reference's standard error over that of one check.
    errors: Vec<f32>,
    /// For each length of window, the lower and the upper limit of each lane's sum.
    limits: Vec<[Vec<f32>; 2]>,
}

impl Simulation {
    fn new(model: &Model, rows: f64, powers: usize, events: &[Event], draw: &mut Draw) -> Self {
        let (lanes, probes) = (model.lanes(), model.probes.len());
        let count = model.sample.len() / probes;
        let mut marks = Mat::from_fn(lanes, count, |lane, row| {
            f32::from(model.sample[row * probes + lane / LANES] >> (lane % LANES) & 1)
        });
        let mut signs = Mat::from_fn(count, POOL, |_, _| normal(draw));
        // Centring the factors is as good as centring the marks.
        for column in signs.col_iter_mut() {
            let mean = column.as_ref().sum() / count as f32;
            column.iter_mut().for_each(|value| *value -= mean);
        }
        let mut pool = Mat::zeros(lanes, POOL);
        matmul(&mut pool, Accum::Replace, marks.as_mut(), &signs, 1.0, Par::Seq);
        for mut row in pool.row_iter_mut() {
            // A set that has none of the sample's rows goes its own way.
            if row.as_ref().squared_norm_l2() < 1e-3 {
                row.as_mut().iter_mut().for_each(|value| *value = normal(draw));
            }
            row *= faer::Scale((POOL as f32 / row.as_ref().squared_norm_l2()).sqrt());
        }
        let errors =
            Vec::from_iter((0..lanes).map(|lane| (rows / model.rows_behind(lane)).sqrt() as f32));
        let limits = vec![[f32::MIN, f32::MAX].map(|limit| vec![limit; lanes]); powers];
        let mut simulation = Self { pool, errors, limits };
        for event in events {
            let limit = normal_quantile(event.chance.min(0.4)) as f32 * simulation.deviation(event);
            simulation.limits[event.power][usize::from(event.is_upper)][event.lane] =
                if event.is_upper { limit } else { -limit };
        }
        simulation
    }

    /// That of the event's sum, to which each check adds its own noise and the reference's error.
    fn deviation(&self, event: &Event) -> f32 {
        let length = (1 << event.power) as f32;
        (length + (length * self.errors[event.lane]).powi(2)).sqrt()
    }

    /// Draws a stream in whose last check the `event` happens. Returns 1 over the number of events in that check if it
    /// raises an alarm, and else 0. `sums` is scratch memory.
    #[inline(always)]
    fn stream(&self, event: &Event, draw: &mut Draw, sums: &mut Vec<f32>) -> f64 {
        let (lanes, length) = (self.errors.len(), 1_usize << event.power);
        let longest = 1 << (self.limits.len() - 1);
        let checks = (3 * length).max(2 * longest.min(12)) + draw.below(length.max(4));
        let last = (LONGEST + draw.below(LONGEST as usize) as u64) * 8 * stride(length as u64)
            + draw.below(8) as u64 * stride(length as u64);
        let mut pick = || {
            (
                self.pool.col_as_slice(draw.below(POOL)),
                if draw.bits() & 1 == 0 { 1.0_f32 } else { -1.0 },
            )
        };
        let (error, picked) = (pick(), Vec::from_iter((0..checks).map(|_| pick())));

        // Moving every count in proportion to its covariance with the event's sum conditions the stream on that sum.
        let (own, deviation) = (event.lane, self.deviation(event));
        let in_window = picked[checks - length..].iter().map(|(check, sign)| sign * check[own]);
        let found =
            in_window.sum::<f32>() + length as f32 * self.errors[own] * error.1 * error.0[own];
        let limit = self.limits[event.power][usize::from(event.is_upper)][own];
        let z = f64::from(limit.abs() / deviation);
        let wanted = normal_quantile(event.chance.min(0.4) * uniform(draw)).max(z + 1e-3) as f32
            * deviation
            * limit.signum();
        let shifts =
            &self.pool * ColRef::from_slice(&Vec::from_iter(self.pool.row(own).iter().copied()));
        let shifts = Vec::from_iter(
            shifts.iter().map(|sum| sum / POOL as f32 * (wanted - found) / (deviation * deviation)),
        );
        let shared = length as f32 * self.errors[own];
        let errors = Vec::from_iter(
            (0..lanes)
                .map(|lane| self.errors[lane] * (error.1 * error.0[lane] + shared * shifts[lane])),
        );

        sums.clear();
        sums.resize((checks + 1) * lanes, 0.0);
        let mut last_alarm = 0;
        for (check, (noise, sign)) in (1..).zip(&picked) {
            let (earlier, now) = sums[..(check + 1) * lanes].split_at_mut(check * lanes);
            let moved = f32::from(check > checks - length);
            for (now, (((before, noise), error), shift)) in now
                .iter_mut()
                .zip(earlier[(check - 1) * lanes..].iter().zip(*noise).zip(&errors).zip(&shifts))
            {
                *now = before + sign * noise + error + moved * shift;
            }
            let (mut events, mut is_alarm) = (0, false);
            for (length, [lower, upper]) in due(last - (checks - check) as u64).zip(&self.limits) {
                let Some(start) = check
                    .checked_sub(length as usize)
                    .filter(|&start| start >= last_alarm || check == checks)
                else {
                    break;
                };
                let mut passed = 0_u32;
                for (((now, before), lower), upper) in
                    now.iter().zip(&earlier[start * lanes..]).zip(lower).zip(upper)
                {
                    passed += u32::from((now - before <= *lower) | (now - before >= *upper));
                }
                (events, is_alarm) =
                    (events + passed, is_alarm || passed > 0 && start >= last_alarm);
            }
            match is_alarm {
                true if check == checks => return 1.0 / f64::from(events),
                true => last_alarm = check,
                false => {}
            }
        }
        0.0
    }

    /// The alarms for each event that happens.
    fn overlap(&self, events: &[Event], seed: u64) -> f64 {
        let sums = Vec::from_iter(
            events.iter().scan(0.0, |sum, event| Some((*sum += event.rate(), *sum).1)),
        );
        let task = |task: usize| {
            let (mut draw, mut scratch, mut found) =
                (Draw::new(seed.wrapping_add(task as u64), streams::THRESHOLD), Vec::new(), 0.0);
            for stream in (task..STREAMS).step_by(STREAMS / TASK) {
                let place =
                    (stream as f64 + uniform(&mut draw)) / STREAMS as f64 * sums[sums.len() - 1];
                let event = &events[sums.partition_point(|&sum| sum < place).min(events.len() - 1)];
                found += vectorised(
                    #[inline(always)]
                    || self.stream(event, &mut draw, &mut scratch),
                );
            }
            found
        };
        let found: Vec<f64> = (0..STREAMS / TASK).into_par_iter().map(task).collect();
        found.into_iter().sum::<f64>().max(1.0) / STREAMS as f64
    }
}

/// The factor by which the simulation gives too many alarms for checks of a few `rows`. One odd row then takes several sets past
/// their limits together, which normal stand-ins do less often. The formula is fitted to streams of 1 to 20 normal, mixed and
/// binary columns, where the factor fell from 1.6 for single rows at a run length of 20.
fn coarseness(rows: f64, run_length: f64) -> f64 {
    1.0 + 0.6 * (20.0 / run_length).min(1.0).powf(0.3) / rows.sqrt()
}

impl Thresholds {
    /// For checks of so many `rows`.
    pub fn new(model: &Model, rows: f64, run_length: f64, seed: u64) -> Self {
        let lengths = lengths(rows, model.rows[0]);
        let looks: f64 = lengths.iter().map(|&length| 1.0 / stride(length) as f64).sum();
        let clouds = (run_length * looks * model.clouds.len() as f64 / CLOUDS[0]).ln();
        let least = (run_length.ln() - 3.0).max(FLOOR + 0.1);
        if model.is_dependent() {
            return Self { sets: (run_length * looks * DEPENDENT_OVERLAP).ln().max(least), clouds };
        }
        let aim = (AIM - if model.clouds.is_empty() { 0.0 } else { CLOUDS[1] })
            * coarseness(rows, run_length);
        let aim = if model.is_plain() { aim } else { ADJUSTED * aim };
        let powers = lengths.partition_point(|&length| length <= LONGEST);
        // The logarithm of the alarms over the budget falls about as fast as the threshold rises.
        let excess = |events: &[Event], overlap: f64| {
            (events.iter().map(Event::rate).sum::<f64>() * overlap * run_length / aim).ln()
        };
        let step = |evidence: f64, events: &[Event], overlap: f64| {
            (evidence + excess(events, overlap).max(-1.0)).max(least)
        };
        let first = (run_length * looks * USUAL_OVERLAP).ln().max(least);
        let mut sets = step(first, &events(model, rows, powers, first), USUAL_OVERLAP);
        let mut found = events(model, rows, powers, sets);
        if found.is_empty() {
            return Self { sets: first, clouds };
        }
        let mut draw = Draw::new(seed, streams::THRESHOLD);
        let overlap =
            Simulation::new(model, rows, powers, &found, &mut draw).overlap(&found, draw.bits());
        for round in 0..12 {
            // Counts are whole, so the alarms fall in steps, and may never come near the budget.
            match excess(&found, overlap) {
                excess if excess < 0.05 && (excess > -0.05 || round > 3) => break,
                _ => sets = step(sets, &found, overlap),
            }
            found = events(model, rows, powers, sets);
        }
        Self { sets, clouds }
    }
}
