//! Whether the rows of both samples are a series, in the order of their times or of their files.

use std::ops::Range;

use mmd_table::{Column, Format, Time};

use super::blocks;
use super::series::{Memory, Series};
use super::sorting::{Sorting, sorting};
use super::timeline::{Layout, Timeline};

/// The z-score of neighbouring rows, over both samples and all columns, that chance reaches in 0.13% of runs.
const CLEAR: f64 = 3.0;

/// Clusters of volatility last far longer than their weak correlation shows. They are given at least this
/// reach and autocorrelation time, which are about those of daily returns.
const VOLATILE: [f64; 2] = [12.0, 3.0];

/// A memory that only the current sample shows may be a change that starts in it. It may then ask for blocks
/// no longer than this share of that sample, so that such a change still fills many.
const CURRENT_REACH: f64 = 1.0 / 48.0;

/// Why single rows may be moved although their neighbours are alike.
pub const SORTED: &str = "rows are sorted, but look independent";

/// Rows that are alike over time.
pub struct Serial {
    /// The runs of pooled rows that are cut into blocks.
    pub runs: Vec<Vec<u32>>,
    /// True if the samples take turns, so that each run follows the one before in time.
    pub in_turns: bool,
    pub length: f64,
    pub memory: Memory,
    pub reason: String,
}

/// The columns of both samples in which a series is looked for.
pub struct Search<'s> {
    pub columns: &'s [&'s [Column<'s>; 2]],
    pub time: Option<&'s Time<'s>>,
    pub sizes: (usize, usize),
}

impl Search<'_> {
    /// How both samples' rows are alike in these orders, or else why single rows may be moved.
    fn memory(&self, orders: [Option<&[u32]>; 2]) -> Result<Memory, &'static str> {
        let sides = [0, 1].map(|side| Vec::from_iter(self.columns.iter().map(|both| &both[side])));
        let series = |side: usize| Series {
            columns: &sides[side],
            order: orders[side],
            restarts: None,
            may_change: side == 1,
        };
        let overall =
            |[x, y]: &[Memory; 2]| [0, 1].map(|k| (x.overall[k] + y.overall[k]) / 2_f64.sqrt());
        let is_clear = |both @ [x, y]: &[Memory; 2]| {
            x.is_clear || y.is_clear || overall(both).into_iter().any(|z| z > CLEAR)
        };
        let both: [Memory; 2] = rayon::join(|| series(0).memory(), || series(1).memory()).into();
        is_clear(&both).ok_or("rows look independent")?;
        let beyond_sorting = |side: usize| match sorting(&sides[side], orders[side]) {
            Sorting::None => both[side].clone(),
            Sorting::Runs(restarts) => {
                Series { restarts: Some(&restarts), ..series(side) }.memory()
            }
            Sorting::Whole => Memory::default(),
        };
        is_clear(&rayon::join(|| beyond_sorting(0), || beyond_sorting(1)).into()).ok_or(SORTED)?;

        let [signed, sizes] = overall(&both);
        let [least_reach, least_time] =
            if sizes > 2.0 && signed < CLEAR { VOLATILE } else { [1.0; 2] };
        let ([reference, current], (m, n)) = (both, self.sizes);
        let reach =
            reference.reach.max(current.reach.min(CURRENT_REACH * n as f64)).max(least_reach);
        // A reference that is far the shorter sample shows little of the memory.
        let times = reference
            .times
            .iter()
            .zip(current.times)
            .map(|(&x, y)| if 4 * m < n { x.max(y) } else { x }.max(least_time));
        Ok(Memory { reach, times: times.collect(), ..reference })
    }

    /// The dependence in time order or else in the files' order, or why single rows may be moved.
    pub fn serial(&self) -> Result<Serial, &'static str> {
        let (m, n) = self.sizes;
        let serial = |memory: Memory, runs, piece: Option<f64>, order: &str| {
            let reach = Format::Number.write(two_digits(memory.reach));
            let reason = match memory.reach >= 1.5 {
                _ if piece.is_some() => format!("the samples take turns{order}"),
                _ if 2.0 * memory.reach > m.max(n) as f64 => {
                    format!("rows stay alike through most of a sample{order}")
                }
                true => format!("rows are alike over about {reach} lines{order}"),
                false => format!("neighbouring rows may be alike{order}"),
            };
            Serial {
                runs,
                in_turns: piece.is_some(),
                length: piece.unwrap_or_else(|| blocks::length(self.sizes, memory.reach)),
                memory,
                reason,
            }
        };
        let in_files = || {
            let runs =
                [0..m, m..m + n].map(|rows: Range<usize>| rows.map(|row| row as u32).collect());
            self.memory([None; 2]).map(|memory| serial(memory, runs.into(), None, ""))
        };
        let Some(time) = self.time else { return in_files() };
        let timeline = Timeline::new(&time.cells);
        let assumed =
            || Memory { reach: 1.0, times: vec![1.0; self.columns.len()], ..Memory::default() };
        let memory = self.memory(timeline.orders.each_ref().map(Option::as_deref));
        let order = format!(" in the order of {:?}", time.name);
        let in_time =
            memory.or_else(|reason| time.is_named.then(assumed).ok_or(reason)).and_then(|memory| {
                match timeline.layout(self.columns) {
                    Layout::Split if !time.is_named => {
                        Err("the samples are a random split of one series")
                    }
                    Layout::InTurns(runs, length) => {
                        Ok(serial(memory, runs, Some(length as f64), &order))
                    }
                    Layout::Dealt(pieces) => Ok(serial(memory, pieces, Some(f64::MAX), &order)),
                    _ => Ok(serial(memory, vec![timeline.rows(0), timeline.rows(1)], None, &order)),
                }
            });
        in_time
            .or_else(|reason| if timeline.follows_the_files() { Err(reason) } else { in_files() })
    }
}

/// Rounds to a whole number of at most two significant digits.
fn two_digits(value: f64) -> f64 {
    let unit = 10_f64.powf((value.log10().floor() - 1.0).max(0.0));
    (value / unit).round() * unit
}
