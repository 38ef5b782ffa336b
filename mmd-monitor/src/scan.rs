//! The evidence of drift in one window.

use std::collections::HashMap;

use mmd_core::kernels::engine::vectorised;

use crate::model::{LANES, Model, Window};
use crate::witness::Witness;

/// Evidence below this is what nearly every check has, and is not looked into.
pub(crate) const FLOOR: f64 = 0.5;

/// Windows of one size get limits once so many have come, for at most so many sizes.
const RECURRING: u32 = 4;
const MOST_SIZES: usize = 256;

/// The sums at the end and at the start of a window.
pub(crate) struct Span<'s> {
    pub end: &'s [f64],
    pub start: &'s [f64],
    pub window: Window,
}

impl<'s> Span<'s> {
    /// Unless the window has no rows.
    pub fn new(model: &Model, end: &'s [f64], start: &'s [f64]) -> Option<Self> {
        Some(Self { end, start, window: model.window(end, start)? })
    }

    /// The rows in a lane's set.
    pub fn count(&self, lane: usize) -> f64 {
        ((self.end[lane] - self.start[lane]) * self.window.scale).clamp(0.0, self.window.rows)
    }

    /// For a set, the logarithm of its weight over its p-value. For a cloud, that of 1 over its p-value.
    pub fn evidence(&self, model: &Model, witness: Witness, tolerance: f64) -> f64 {
        match witness {
            Witness::Cloud(k) => {
                model.surprises(self.end, self.start, &self.window).nth(k).unwrap_or(0.0)
            }
            Witness::Set { lane, is_upper } => {
                let count =
                    if is_upper { self.count(lane) } else { self.window.rows - self.count(lane) };
                let expected = model.expected(lane, is_upper, &self.window, tolerance);
                expected.map_or(f64::MIN, |expected| expected.evidence(count))
            }
        }
    }
}

/// For each lane, the counts up to which and from which it has more evidence than the floor.
type Limits = [Vec<f64>; 2];

/// Finds the few sets that have evidence in a window, without a look at most of the others.
#[derive(Default)]
pub(crate) struct Scanner {
    /// For each size of window, how often it has come, and then its limits.
    sizes: HashMap<u64, (u32, Option<Limits>)>,
}

fn limits(model: &Model, window: &Window, tolerance: f64) -> Limits {
    [false, true].map(|is_upper| {
        let limit = |lane: usize| {
            let found = model
                .expected(lane, is_upper, window, tolerance)
                .and_then(|expected| expected.limit(FLOOR));
            let found = found.unwrap_or(f64::INFINITY);
            if is_upper { found } else { window.rows - found }
        };
        (0..model.lanes()).map(limit).collect()
    })
}

impl Scanner {
    /// Gives `found` each witness whose evidence is above the floor, with that evidence.
    pub fn scan(
        &mut self,
        model: &Model,
        span: &Span,
        tolerance: f64,
        mut found: impl FnMut(Witness, f64),
    ) {
        let mut look = |lane: usize, is_upper: bool| {
            let witness = Witness::Set { lane, is_upper };
            let evidence = span.evidence(model, witness, tolerance);
            (evidence >= FLOOR).then(|| found(witness, evidence));
        };
        if self.sizes.len() > MOST_SIZES {
            self.sizes.clear();
        }
        let known = model
            .is_plain()
            .then(|| self.sizes.entry(span.window.rows as u64).or_default())
            .and_then(|(count, known)| {
                *count = count.saturating_add(1);
                (*count > RECURRING)
                    .then(|| known.get_or_insert_with(|| limits(model, &span.window, tolerance)))
            });
        match known {
            None => model.sets().for_each(|(lane, _)| {
                [false, true].into_iter().for_each(|is_upper| look(lane, is_upper))
            }),
            Some([lower, upper]) => vectorised(
                #[inline(always)]
                || {
                    let [lower, upper, end, start] =
                        [lower, upper, span.end, span.start].map(|all| all.as_chunks::<LANES>().0);
                    for (probe, (((lower, upper), end), start)) in
                        lower.iter().zip(upper).zip(end).zip(start).enumerate()
                    {
                        // A sweep that cannot stop early vectorises.
                        let mut passed = 0_u64;
                        for k in 0..LANES {
                            let count = end[k] - start[k];
                            passed += u64::from((count <= lower[k]) | (count >= upper[k]));
                        }
                        for k in (0..LANES).take_while(|_| passed > 0) {
                            let count = end[k] - start[k];
                            if count <= lower[k] || count >= upper[k] {
                                look(probe * LANES + k, count >= upper[k]);
                            }
                        }
                    }
                },
            ),
        }
        for (k, surprise) in model.surprises(span.end, span.start, &span.window).enumerate() {
            (surprise >= FLOOR).then(|| found(Witness::Cloud(k), surprise));
        }
    }
}
