//! Cuts new rows into checks: by batch, by number or by time.

use std::ops::Range;

use mmd_table::{Batch, Misfit};

use crate::batches::Receiver;
use crate::error::Result;
use crate::history::{Check, Finding};
use crate::monitor::Monitor;
use crate::periods::{Calendar, in_seconds};
use crate::settings::Every;

/// The rows that are marked together.
const SLICE: usize = 16_384;

/// After so many late rows in a row, and more than the open period had, the time that opened it is taken for a stray one.
const LATE: u64 = 10;

impl Monitor {
    /// With checks by time, checks the period that is open, although more of its rows might come.
    pub fn flush(&mut self) -> Option<Check> {
        let is_by_time =
            matches!(self.state.settings.every, Some(Every::Seconds(_) | Every::Months(_)));
        let name = self.state.progress.calendar.map(|(calendar, period)| calendar.label(period));
        (is_by_time && self.rows().1 > 0).then(|| self.check(self.state.progress.rows(), name))
    }

    /// Takes those rows of a `batch` that are in this `order`.
    pub(crate) fn feed(
        &mut self,
        batch: &Batch,
        mut order: Vec<usize>,
        name: Option<&str>,
        receive: Receiver,
    ) -> Result<()> {
        self.state.history.begin_run();
        batch.notes.iter().for_each(|note| self.note(note.clone()));
        let every = self.state.settings.every;
        if let Some(Every::Seconds(_) | Every::Months(_)) = every {
            self.sort_by_time(batch, &mut order);
        }
        // Only an embedding can fail, and it must do so before anything has changed.
        let most = if self.state.settings.reading.embedder.is_some() { usize::MAX } else { SLICE };
        for rows in order.chunks(most) {
            let progress = &mut self.state.progress;
            let start = progress.recent.count();
            rows.iter().for_each(|&row| progress.recent.extend(&batch.rows, row..row + 1));
            let (state, places) = (&self.state, start..start + rows.len());
            let marked = self.model.mark(
                &state.schema,
                &state.progress.recent,
                places.clone(),
                state.settings.reading.embedder.as_ref(),
                &mut self.runs,
            );
            let recent = &mut self.state.progress.recent;
            let marked = marked.inspect_err(|_| *recent = recent.take(0..start))?;
            let mut place = start;
            while place < places.end {
                let end = self.next_cut(place..places.end, receive);
                self.state.progress.unmatched += self.add(&marked, start, place..end);
                self.add_misfits(&batch.misfits, &rows[place - start..end - start]);
                let seen = self.state.progress.before(end);
                if every == Some(Every::Rows(seen - self.state.progress.checked())) {
                    receive(self.check(seen, None));
                }
                place = end;
            }
            self.state.progress.tidy(false);
        }
        match (every, name) {
            (None, _) => receive(self.check_size(self.state.progress.rows(), name.map(Into::into))),
            (Some(_), Some(name)) if batch.rows.count() == 0 => {
                self.find_at_once(name, Finding::new("empty", None, "The batch is empty.".into()));
            }
            _ => {}
        }
        Ok(())
    }

    /// Puts the rows of a `batch` in the order of their times. One without a time stays behind the row before it.
    fn sort_by_time(&self, batch: &Batch, order: &mut [usize]) {
        let times = (0..batch.rows.count()).scan(f64::MIN, |last, row| {
            let time = self.state.schema.time(&batch.rows, row);
            *last = if time.is_finite() { time } else { *last };
            Some(*last)
        });
        let times = Vec::from_iter(times);
        order.sort_by(|&a, &b| times[a].total_cmp(&times[b]));
    }

    fn add_misfits(&mut self, misfits: &[Misfit], rows: &[usize]) {
        for misfit in misfits.iter().filter(|misfit| {
            rows.iter().any(|&row| misfit.rows.binary_search(&(row as u32)).is_ok())
        }) {
            let finding = Finding::new(misfit.kind, Some(&misfit.column), misfit.message.clone());
            // The check may not come in this run.
            self.state.history.has_failed = true;
            let known = &mut self.state.progress.findings;
            if !known.iter().any(|known| known.is_like(&finding)) {
                known.push(finding);
            }
        }
    }

    /// A check whose size may be a finding.
    fn check_size(&mut self, end: u64, name: Option<String>) -> Check {
        let progress = &mut self.state.progress;
        let rows = end - progress.checked();
        progress.findings.extend(progress.sizes.finding(rows));
        progress.sizes.add(rows);
        self.check(end, name)
    }

    /// The end of the recent rows at these `places` that go into one check. If they open a period, it checks the one before.
    fn next_cut(&mut self, places: Range<usize>, receive: Receiver) -> usize {
        let seen = self.state.progress.before(places.start);
        let waiting = seen - self.state.progress.checked();
        let every = match self.state.settings.every {
            None => return places.end,
            Some(Every::Rows(rows)) => {
                return places.start
                    + (rows.saturating_sub(waiting).max(1)).min(places.len() as u64) as usize;
            }
            Some(every) => every,
        };
        let time = |own: &Self, place: usize| {
            Some(in_seconds(own.state.schema.time(&own.state.progress.recent, place)))
                .filter(|time| time.is_finite())
        };
        let Some(first) = time(self, places.start) else { return places.start + 1 };
        let (calendar, open) =
            *self.state.progress.calendar.get_or_insert((Calendar::new(every, first), 0));
        let (period, progress) = (calendar.period(first), &mut self.state.progress);
        progress.late = if period < open { progress.late + 1 } else { 0 };
        if progress.late >= LATE && 2 * progress.late > waiting {
            let [stray, now] = [open, period].map(|period| calendar.label(period));
            let message =
                format!("Time went back from {stray} to {now}, and the checks go on from there.");
            progress.findings.retain(|finding| finding.kind != "empty");
            progress.findings.push(Finding::new("time", None, message));
            (progress.calendar, progress.late, self.state.history.has_failed) =
                (Some((calendar, period)), 0, true);
        } else if period < open {
            self.note("Some rows came after their period had been checked, and were counted in a later one.".into());
            return places.start + 1;
        }
        if period > open {
            // The first period may have begun before the stream did.
            let close = if open == 0 { Self::check } else { Self::check_size };
            (waiting > 0).then(|| receive(close(self, seen, Some(calendar.label(open)))));
            let progress = &mut self.state.progress;
            if let Some(usual) = progress.sizes.usual_beside(0).filter(|_| period > open + 1) {
                let message = format!(
                    "No rows came for {} period(s) from {}, where about {usual} are usual in each.",
                    period - open - 1,
                    calendar.label(open + 1)
                );
                progress.findings.push(Finding::new("empty", None, message));
            }
            progress.sizes.skip(period - open - 1);
            progress.calendar = Some((calendar, period));
        }
        places
            .clone()
            .find(|&place| time(self, place).is_some_and(|time| calendar.period(time) != period))
            .unwrap_or(places.end)
    }
}
