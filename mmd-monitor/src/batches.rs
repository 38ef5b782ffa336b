//! Takes rows as they arrive, and cuts them into checks.

use std::ops::Range;

use mmd_table::{Batch, Misfit, Source, Stream};

use crate::error::Result;
use crate::history::{Check, Finding, Moment};
use crate::monitor::Monitor;
use crate::periods::{Calendar, in_seconds};
use crate::seen::Print;
use crate::settings::Every;

/// The rows that are marked together.
const SLICE: usize = 16_384;

/// The most notes that are kept.
const NOTES: usize = 20;

/// Receives each check as it is made.
type Receiver<'r> = &'r mut dyn FnMut(Check);

/// What a monitor knows of some rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Known {
    /// They are its reference.
    Reference,
    /// They are a batch that it was passed before.
    Batch,
    /// They are new.
    Nothing,
}

/// A table of text that arrives in pieces, for [`Monitor::follow`].
#[derive(Debug)]
pub struct Follower {
    name: String,
    stream: Stream,
    /// Its first rows, while they may be those of an earlier stream.
    held: Option<Batch>,
    has_begun: bool,
}

impl Follower {
    /// Messages call it `name`.
    pub fn new(name: &str) -> Self {
        Self { name: name.into(), stream: Stream::new(name), held: None, has_begun: false }
    }
}

/// A path without a leading `./`, so that one file has one name.
fn plain(name: &str) -> String {
    name.trim_start_matches("./").trim_end_matches('/').into()
}

impl Monitor {
    /// Takes more rows, and returns the checks that they complete. A folder or a glob is a batch for each of its
    /// partitions or files. Rows that were passed before are skipped.
    pub fn update(&mut self, rows: Source) -> Result<Vec<Check>> {
        let mut checks = Vec::new();
        for batch in rows.into_batches()? {
            self.take(batch, &mut |check| checks.push(check))?;
        }
        Ok(checks)
    }

    /// Takes one batch, and gives `receive` each check that it completes. Returns false if all of it was passed before.
    pub fn take(&mut self, source: Source, receive: Receiver) -> Result<bool> {
        let name = source.name().as_deref().map(plain);
        let batch = self.state.schema.read(source, &self.state.settings.reading)?;
        self.take_new(batch, name, false, receive)
    }

    /// What it knows of these rows. A file that has the reference's name but is gone is taken for the reference.
    pub fn recognises(&self, source: Source) -> Result<Known> {
        let (name, schema) = (source.name().as_deref().map(plain), &self.state.schema);
        let is_named = name.is_some() && name == self.reference().0.map(plain);
        Ok(match schema.read_as_reference(source, &self.state.settings.reading) {
            Err(mmd_table::Error::Io { .. }) if is_named => Known::Reference,
            Err(error) => return Err(error.into()),
            Ok(batch) if schema.print(&batch.rows) == schema.print(&self.state.reference) => {
                Known::Reference
            }
            Ok(batch) if self.state.seen.known(name.as_deref(), &batch.rows).is_some() => {
                Known::Batch
            }
            Ok(_) => Known::Nothing,
        })
    }

    /// Takes more `bytes` of a stream, or none at its end. Its checks need [`every`](crate::Settings::every).
    pub fn follow(
        &mut self,
        follower: &mut Follower,
        bytes: &[u8],
        receive: Receiver,
    ) -> Result<()> {
        let more = follower.stream.read(bytes, &self.state.schema, &self.state.settings.reading)?;
        match (more, &mut follower.held) {
            (Some(batch), _) if follower.has_begun => {
                self.feed(&batch, 0, None, receive)?;
                self.state.seen.extend(&batch.rows);
            }
            (Some(batch), Some(held)) => held.append(batch),
            (Some(batch), held) => *held = Some(batch),
            (None, _) => {}
        }
        if let Some(batch) =
            follower.held.take_if(|held| bytes.is_empty() || !self.state.seen.may_go_on(&held.rows))
        {
            follower.has_begun = true;
            self.take_new(batch, Some(follower.name.clone()), true, receive)?;
        } else if bytes.is_empty() && !follower.has_begun {
            self.take(Source::bytes(&follower.name, []), receive)?;
        }
        Ok(())
    }

    /// With checks by time, checks the period that is open, although more of its rows might come.
    pub fn flush(&mut self) -> Option<Check> {
        let (calendar, period) = self.state.progress.calendar.filter(|_| self.rows().1 > 0)?;
        Some(self.check(self.state.progress.rows(), Some(calendar.label(period))))
    }

    /// Ends a run, so that the next one's alarms and findings alone decide whether [it has failed](crate::History::has_failed).
    pub fn end_run(&mut self) {
        self.state.history.end_run();
    }

    fn note(&mut self, note: String) {
        if self.notes.len() < NOTES && !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    fn take_new(
        &mut self,
        batch: Batch,
        name: Option<String>,
        is_stream: bool,
        receive: Receiver,
    ) -> Result<bool> {
        let known = self
            .state
            .seen
            .known(name.as_deref(), &batch.rows)
            .map(|(rows, earlier)| (rows, earlier.map(String::from)));
        let is_new = known.as_ref().is_none_or(|(rows, _)| *rows < batch.rows.count());
        match (&known, &name) {
            (Some((_, Some(earlier))), Some(name)) if earlier != name => {
                self.note(format!("{name} has the very rows of {earlier}, and was skipped."))
            }
            (Some((rows, _)), Some(name)) if is_new => self.note(format!(
                "The first {rows} rows of {name} were passed before, and were skipped."
            )),
            _ => {}
        }
        if is_new {
            self.feed(&batch, known.map_or(0, |(rows, _)| rows), name.as_deref(), receive)?;
        }
        if is_new || is_stream {
            self.state.seen.add(Print::new(name, &batch.rows, is_stream));
        }
        Ok(is_new)
    }

    /// Takes the rows of a `batch` from the `first` on.
    fn feed(
        &mut self,
        batch: &Batch,
        first: usize,
        name: Option<&str>,
        receive: Receiver,
    ) -> Result<()> {
        self.state.history.begin_run();
        batch.notes.iter().for_each(|note| self.note(note.clone()));
        let (every, mut order) =
            (self.state.settings.every, Vec::from_iter(first..batch.rows.count()));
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
                self.state.left_out += self.add(&marked, start, place..end);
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
                let at = Moment {
                    check: self.state.history.checks + 1,
                    rows: self.state.progress.rows(),
                    label: name.into(),
                };
                let finding = Finding::new("empty", None, "The batch is empty.".into());
                self.state.history.add_finding(&Finding { first: at.clone(), last: at, ..finding });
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
        let period = calendar.period(first).max(open);
        if calendar.period(first) < open {
            self.note("Some rows came after their period had been checked, and were counted in a later one.".into());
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
            .find(|&place| time(self, place).is_some_and(|time| calendar.period(time) > period))
            .unwrap_or(places.end)
    }
}
