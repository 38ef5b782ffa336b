//! The rows that a window can still reach, from which the windows are rebuilt when a state is opened.

use std::collections::VecDeque;
use std::ops::Range;

use mmd_table::Rows;
use serde::{Deserialize, Serialize};

use crate::history::{Finding, Moment};
use crate::model::LONG_RUNS;
use crate::periods::{Calendar, Sizes};
use crate::windows::REACH;

/// One of the checks that a window can still reach.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Kept {
    /// All rows seen up to its end.
    end: u64,
    /// Its rows, or the sum of their counts if that is more.
    size: u64,
    name: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Progress {
    /// The latest rows, and the number of all before them.
    pub recent: Rows,
    dropped: u64,
    kept: VecDeque<Kept>,
    /// The rows and the checks before the kept ones.
    start: u64,
    pub forgotten: u64,
    /// The sum of the kept checks' sizes.
    size: u64,
    /// The findings on the rows that wait for the next check.
    pub findings: Vec<Finding>,
    /// With checks by time, the periods and the one that is open.
    pub calendar: Option<(Calendar, i64)>,
    pub sizes: Sizes,
    /// The latest rows in a row that came after their period had been checked.
    #[serde(default)]
    pub late: u64,
    /// The waiting rows whose values in the given columns the reference lacks.
    #[serde(default)]
    pub unmatched: u64,
}

impl Progress {
    /// `none` has the columns of the stream, and no rows.
    pub fn new(none: Rows, sizes: Sizes) -> Self {
        let (kept, findings) = Default::default();
        Self {
            recent: none,
            dropped: 0,
            kept,
            start: 0,
            forgotten: 0,
            size: 0,
            findings,
            calendar: None,
            sizes,
            late: 0,
            unmatched: 0,
        }
    }

    /// The number of all rows seen.
    pub fn rows(&self) -> u64 {
        self.dropped + self.recent.count() as u64
    }

    /// The number of rows that have been checked.
    pub fn checked(&self) -> u64 {
        self.kept.back().map_or(self.start, |last| last.end)
    }

    /// The number of all rows before the one at this `place` among the recent ones.
    pub fn before(&self, place: usize) -> u64 {
        self.dropped + place as u64
    }

    /// The rows before the kept check with this `number`.
    fn start_of(&self, number: u64) -> u64 {
        (number - self.forgotten).checked_sub(2).map_or(self.start, |k| self.kept[k as usize].end)
    }

    /// The places among the recent rows from the start of a kept check to the end of another.
    pub fn places(&self, checks: std::ops::RangeInclusive<u64>) -> Range<usize> {
        (self.start_of(*checks.start()) - self.dropped) as usize
            ..(self.start_of(checks.end() + 1) - self.dropped) as usize
    }

    /// The kept check with this `number`.
    pub fn moment(&self, number: u64) -> Moment {
        let (Kept { end, name, .. }, first) =
            (&self.kept[(number - self.forgotten - 1) as usize], self.start_of(number) + 1);
        let label = name.clone().unwrap_or_else(|| match *end {
            end if end == first => format!("row {end}"),
            end if end < first => format!("the batch after row {end}"),
            end => format!("rows {first}–{end}"),
        });
        Moment { check: number, rows: *end, label }
    }

    /// Adds a check that ends after so many rows, and forgets those that no window on so many rows of a `reference` can reach.
    pub fn add(&mut self, end: u64, size: u64, name: Option<String>, reference: f64) {
        let size = size.max(end - self.checked()).max(1);
        self.kept.push_back(Kept { end, size, name });
        self.size = self.size.saturating_add(size);
        while self.kept.len() > 2
            && self.size as f64 > REACH * reference
            && let Some(oldest) = self.kept.pop_front()
        {
            (self.start, self.forgotten, self.size) =
                (oldest.end, self.forgotten + 1, self.size.saturating_sub(oldest.size));
        }
    }

    /// Drops the rows that no window can reach, but for a few that the next may repeat. Unless it is to be `thorough`, it waits
    /// until they are many.
    pub fn tidy(&mut self, thorough: bool) {
        let count = (self.start - self.dropped).saturating_sub(LONG_RUNS[1].into()) as usize;
        if thorough || 2 * count > self.recent.count() {
            self.recent.drop_first(count);
            self.dropped += count as u64;
        }
    }

    /// Whether it is consistent in itself and with so many `checks`. One that was read from a file may not be.
    pub fn is_sound(&self, checks: u64) -> bool {
        const LARGEST: u64 = 1 << 60;
        let ends =
            [self.dropped, self.start].into_iter().chain(self.kept.iter().map(|kept| kept.end));
        self.dropped < LARGEST
            && checks < LARGEST
            && ends.chain([self.rows()]).is_sorted()
            && self.forgotten.checked_add(self.kept.len() as u64) == Some(checks)
    }
}
