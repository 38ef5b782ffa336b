//! Takes batches and streams as they arrive, less the rows that were passed before.

use mmd_table::{Batch, Source, Stream};

use crate::error::Result;
use crate::history::{Check, Finding, Moment};
use crate::monitor::Monitor;

use crate::seen::{Kind, Print};

/// The most notes that are kept.
const NOTES: usize = 20;

/// Receives each check as it is made.
pub(crate) type Receiver<'r> = &'r mut dyn FnMut(Check);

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
                self.feed(&batch, (0..batch.rows.count()).collect(), None, receive)?;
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

    /// Ends a run, so that the next one's alarms and findings alone decide whether [it has failed](crate::History::has_failed).
    pub fn end_run(&mut self) {
        self.state.history.end_run();
    }

    pub(crate) fn note(&mut self, note: String) {
        if self.notes.len() < NOTES && !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    /// Records a finding on a batch that makes no check.
    pub(crate) fn find_at_once(&mut self, name: &str, finding: Finding) {
        let at = Moment {
            check: self.state.history.checks + 1,
            rows: self.state.progress.rows(),
            label: name.into(),
        };
        self.state.history.begin_run();
        self.state.history.add_finding(&Finding { first: at.clone(), last: at, ..finding });
    }

    fn take_new(
        &mut self,
        batch: Batch,
        name: Option<String>,
        is_stream: bool,
        receive: Receiver,
    ) -> Result<bool> {
        let (seen, count) = (&self.state.seen, batch.rows.count());
        let known = seen
            .known(name.as_deref(), &batch.rows)
            .map(|(rows, earlier)| (rows, earlier.map(String::from)));
        let (mut new, mut prints) =
            (Vec::from_iter(known.as_ref().map_or(0, |(rows, _)| *rows)..count), Vec::new());
        // A partition may have gained a file, which need not be its last.
        for (file, rows) in batch
            .files
            .iter()
            .filter(|(file, _)| !new.is_empty() && !is_stream && name != Some(plain(file)))
            .collect::<Vec<_>>()
        {
            let (file, own) = (plain(file), batch.rows.take(rows.clone()));
            let known = seen
                .known(Some(&file), &own)
                .filter(|(_, earlier)| *earlier == Some(&*file))
                .map_or(0, |(rows, _)| rows);
            let [from, to] =
                [rows.start, rows.start + known].map(|end| new.partition_point(|&row| row < end));
            new.drain(from..to);
            prints.extend((known < rows.len()).then(|| Print::new(Some(file), &own, Kind::Piece)));
        }
        let is_new = !new.is_empty() || count == 0 && known.is_none();
        let mut is_remembered = is_new || is_stream;
        let last_part = |path: &str| std::path::Path::new(path).file_name().map(ToOwned::to_owned);
        match (known.and_then(|(_, earlier)| earlier), &name) {
            (Some(earlier), Some(name)) if !is_new && last_part(&earlier) != last_part(name) => {
                let message =
                    format!("The batch has the very rows of {earlier}, and was not counted again.");
                self.find_at_once(name, Finding::new("repeated", None, message));
                is_remembered = true;
            }
            (_, Some(name)) if is_new && new.len() < count => {
                self.note(format!(
                    "{} rows of {name} were passed before, and were skipped.",
                    count - new.len()
                ));
            }
            _ => {}
        }
        if is_new {
            self.feed(&batch, new, name.as_deref(), receive)?;
        }
        prints.extend(is_remembered.then(|| {
            Print::new(name, &batch.rows, if is_stream { Kind::Stream } else { Kind::Batch })
        }));
        prints.into_iter().for_each(|print| self.state.seen.add(print));
        Ok(is_new)
    }
}
