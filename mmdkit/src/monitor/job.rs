//! One run over some files, which may continue the runs before it.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{RecvTimeoutError, sync_channel};
use std::time::{Duration, Instant};

use mmd_monitor::{Check, Follower, StateFile};
use mmd_report::Monitored;
use mmd_table::Source;

use super::{Monitor, Schedule};
use crate::error::{Error, Result};
use crate::options::Options;
use crate::run::in_pool;

/// A long run saves its state after this long, or after the second number of times as long as that took.
const SAVING: (Duration, u32) = (Duration::from_secs(1), 10);

/// The most bytes of a stream that are taken at a time.
const PIECE: usize = 1 << 20;

/// What a [`Job`] tells as it goes.
#[derive(Debug)]
#[non_exhaustive]
pub enum Event<'e> {
    /// Another run holds the state, and this one waits for it to end.
    Waiting,
    /// A stream on standard input has completed this check.
    Live(&'e Check),
}

/// What `mmd monitor` does.
#[derive(Clone, Debug, Default)]
pub struct Job {
    /// The reference and then the batches: files, folders, globs, or `-` for standard input. With a state that exists, one
    /// batch may also stand alone.
    pub paths: Vec<PathBuf>,
    /// The file that keeps the reference and the history. It is made if it does not exist.
    pub state: Option<PathBuf>,
    /// Files that the caller writes, which are no batches even if they lie among them.
    pub outputs: Vec<PathBuf>,
}

/// Keeps the state up to date in a long run.
struct Keeper {
    file: Option<StateFile>,
    due: Instant,
    saved_rows: u64,
}

impl Keeper {
    fn save(&mut self, monitor: &mut mmd_monitor::Monitor) -> Result<()> {
        let start = Instant::now();
        self.file.iter().try_for_each(|file| monitor.save(file))?;
        (self.due, self.saved_rows) =
            (Instant::now() + SAVING.0.max(SAVING.1 * start.elapsed()), monitor.rows().0);
        Ok(())
    }

    fn save_if_due(&mut self, monitor: &mut mmd_monitor::Monitor) -> Result<()> {
        if monitor.rows().0 > self.saved_rows && Instant::now() >= self.due {
            self.save(monitor)
        } else {
            Ok(())
        }
    }
}

fn is_one_file(first: impl AsRef<Path>, second: impl AsRef<Path>) -> bool {
    let both = [first.as_ref(), second.as_ref()];
    matches!(both.map(|path| path.canonicalize().or_else(|_| std::path::absolute(path))), [Ok(first), Ok(second)] if first == second)
}

impl Job {
    /// Checks the batches, saves any state, and returns all that has been found in this run and before it.
    pub fn run(
        &self,
        options: &Options,
        schedule: &Schedule,
        tell: &mut (dyn FnMut(Event) + Send),
    ) -> Result<Monitored> {
        schedule.settings(options)?;
        if self.paths.iter().filter(|&path| Source::from(path).is_piped()).count() > 1 {
            return Err(Error::Options("standard input can be read only once".into()));
        }
        let file = self
            .state
            .as_ref()
            .map(|path| StateFile::lock(path, || tell(Event::Waiting)))
            .transpose()?;
        let (mut monitor, batches) =
            self.open(file.as_ref().is_some_and(StateFile::exists), options, schedule)?;
        let (inner, mut notes) = (&mut monitor.inner, Vec::new());
        let mut keeper =
            Keeper { file, due: Instant::now() + SAVING.0, saved_rows: inner.rows().0 };
        let checked = in_pool(options.threads, || self.check(inner, batches, &mut keeper, tell));
        if let Ok(skipped) = checked {
            notes.extend((skipped > 0).then(|| {
                format!("{skipped} batch(es) had been checked before, and were skipped.")
            }));
            // Without a state, no later run could complete the last period.
            self.state.is_none().then(|| inner.flush());
            inner.end_run();
        }
        // What was checked before an error is kept too.
        let saved = keeper.save(inner);
        checked.and(saved)?;
        let mut report = monitor.report();
        report.notes.extend(notes);
        Ok(report)
    }

    /// The monitor, and the paths that are batches.
    fn open(
        &self,
        has_state: bool,
        options: &Options,
        schedule: &Schedule,
    ) -> Result<(Monitor, &[PathBuf])> {
        let (state, Some((first, rest))) =
            (self.state.as_ref().filter(|_| has_state), self.paths.split_first())
        else {
            return match self.state.as_ref().filter(|_| has_state) {
                Some(state) => Ok((Monitor::load(state, options, schedule)?, &[])),
                None => Err(Error::Options("a reference is needed, or a state that exists".into())),
            };
        };
        let Some(state) = state else {
            if rest.is_empty() && self.state.is_none() {
                return Err(Error::Options("there is nothing to check: name batches after the reference, or - for standard input".into()));
            }
            return Ok((Monitor::new(first, options, schedule)?, rest));
        };
        let monitor = Monitor::load(state, options, schedule)?;
        let (stored, is_piped) = (
            monitor.inner.reference().0.unwrap_or("a table in memory"),
            Source::from(first).is_piped(),
        );
        let is_named = is_one_file(first, stored);
        if rest.is_empty() && (is_piped || !is_named) {
            return Ok((monitor, &self.paths));
        }
        let batches = match in_pool(options.threads, || {
            Ok(monitor.inner.recognises(first.into())?)
        })? {
            mmd_monitor::Known::Reference => rest,
            mmd_monitor::Known::Batch if !is_named => &self.paths,
            _ => {
                let (first, state) = (first.display(), state.display());
                let advice = if is_named {
                    String::new()
                } else {
                    format!(" To pass several batches, name {stored} before them.")
                };
                return Err(Error::Options(format!(
                    "{first} is not the reference that {state} was started with. To change the reference, start another state.{advice}"
                )));
            }
        };
        Ok((monitor, batches))
    }

    /// Whether a batch that was found in a folder is the reference, or a file of this job's own.
    fn is_own(&self, batch: &Source, reference: Option<&str>) -> bool {
        let Some(name) = batch.name().map(PathBuf::from) else { return false };
        let states = self.state.iter().flat_map(|state| {
            [state.clone(), state.with_added_extension("lock"), state.with_added_extension("new")]
        });
        let is_within = |reference: &str| {
            name.ancestors().any(|folder| is_one_file(folder, reference))
                || Source::from(reference).includes(&name)
        };
        states.chain(self.outputs.iter().cloned()).any(|own| is_one_file(&name, own))
            || reference.is_some_and(is_within)
    }

    /// Returns the number of batches that had been checked before.
    fn check(
        &self,
        monitor: &mut mmd_monitor::Monitor,
        paths: &[PathBuf],
        keeper: &mut Keeper,
        tell: &mut (dyn FnMut(Event) + Send),
    ) -> Result<usize> {
        let (mut skipped, reference) = (0, monitor.reference().0.map(String::from));
        for path in paths {
            let source = Source::from(path);
            if source.is_piped() && monitor.settings().every.is_some() {
                follow(monitor, keeper, tell)?;
                continue;
            }
            let batches = source.into_batches()?;
            let reference = reference
                .as_deref()
                .filter(|reference| batches.len() > 1 && !is_one_file(path, reference));
            for batch in batches.into_iter().filter(|batch| !self.is_own(batch, reference)) {
                skipped += usize::from(!monitor.take(batch, &mut drop)?);
                keeper.save_if_due(monitor)?;
            }
        }
        Ok(skipped)
    }
}

/// Checks the rows of standard input as they arrive, until it ends.
fn follow(
    monitor: &mut mmd_monitor::Monitor,
    keeper: &mut Keeper,
    tell: &mut (dyn FnMut(Event) + Send),
) -> Result<()> {
    const NAME: &str = "standard input";
    // Another thread waits for the bytes, so that the state is saved while none come.
    let (sender, pieces) = sync_channel(256);
    std::thread::spawn(move || {
        let mut buffer = vec![0; PIECE / 16];
        loop {
            match std::io::stdin().read(&mut buffer) {
                Err(error) if error.kind() == std::io::ErrorKind::Interrupted => {}
                Ok(0) => return,
                read if sender
                    .send(
                        read.as_ref()
                            .map(|&count| buffer[..count].to_vec())
                            .map_err(|error| (error.kind(), error.to_string())),
                    )
                    .is_err()
                    || read.is_err() =>
                {
                    return;
                }
                _ => {}
            }
        }
    });
    let mut follower = Follower::new(NAME);
    let mut take = |monitor: &mut mmd_monitor::Monitor, bytes: &[u8]| {
        monitor.follow(&mut follower, bytes, &mut |check| tell(Event::Live(&check)))
    };
    loop {
        match pieces.recv_timeout(SAVING.0) {
            Ok(first) => {
                let all = std::iter::once(first)
                    .chain(pieces.try_iter().take(15))
                    .collect::<std::result::Result<Vec<_>, _>>();
                take(
                    monitor,
                    &all.map_err(|(kind, message)| mmd_table::Error::Io {
                        file: NAME.into(),
                        kind,
                        message,
                    })?
                    .concat(),
                )?;
            }
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return Ok(take(monitor, &[])?),
        }
        keeper.save_if_due(monitor)?;
    }
}
