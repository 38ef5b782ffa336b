//! The file that keeps a monitor from one run to the next.
//!
//! It starts with [`MARK`], its version and the CRC-32 of the rest, each number as 4 bytes with the lowest first. The rest is a [`State`] as
//! MessagePack, with the names of its fields.

use std::fs::{File, OpenOptions};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use mmd_table::{Rows, Schema};
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result, require};
use crate::history::History;
use crate::monitor::Monitor;
use crate::progress::Progress;
use crate::seen::Seen;
use crate::settings::Settings;

const MARK: &[u8; 12] = b"mmd-monitor\0";
const VERSION: u32 = 1;
const HEAD: usize = MARK.len() + 8;

/// All that is stored. It holds rows and results, and nothing that was learned from them.
#[derive(Serialize, Deserialize)]
pub(crate) struct State {
    pub settings: Settings,
    /// Whether the caller gave a model for text or images, which cannot be stored.
    pub is_embedded: bool,
    pub schema: Schema,
    pub reference: Rows,
    /// The name of the reference's file.
    pub name: Option<String>,
    pub progress: Progress,
    pub seen: Seen,
    pub history: History,
    /// The rows whose values in the given columns the reference lacks.
    pub left_out: u64,
}

impl State {
    fn is_sound(&self) -> bool {
        let Self { schema, reference, progress, history, settings, .. } = self;
        let has_passed = |check: u64| check <= history.checks;
        schema.fits(reference, &settings.reading)
            && schema.fits(&progress.recent, &settings.reading)
            && progress.is_sound(history.checks)
            && history.alarms.iter().all(|alarm| has_passed(alarm.at.check))
            && history.episodes.iter().all(|episode| has_passed(episode.last.check))
            && settings.check().is_ok()
    }
}

/// Where a monitor's state is, and how that file starts.
pub(crate) type Origin = (PathBuf, Vec<u8>);

fn failed(action: &'static str, path: &Path) -> impl Fn(io::Error) -> Error {
    move |error| Error::Io {
        action,
        file: path.display().to_string(),
        kind: error.kind(),
        message: error.to_string(),
    }
}

fn refused(path: &Path, problem: impl Into<String>) -> Error {
    Error::State { file: path.display().to_string(), problem: problem.into() }
}

/// The one name of a file, whichever links lead to it.
fn resolved(path: &Path) -> io::Result<PathBuf> {
    let whole = std::path::absolute(path)?;
    match (whole.canonicalize(), whole.parent(), whole.file_name()) {
        (Err(_), Some(folder), Some(name)) => Ok(folder.canonicalize()?.join(name)),
        (found, ..) => found,
    }
}

/// The sole right to write a state, which lasts until it is dropped or its process ends.
#[derive(Debug)]
pub struct StateFile {
    name: PathBuf,
    path: PathBuf,
    _lock: File,
}

impl StateFile {
    /// Waits for any other run that holds the state, after a call of `on_wait`. The lock is an empty file beside it.
    pub fn lock(path: impl AsRef<Path>, on_wait: impl FnOnce()) -> Result<Self> {
        let name = path.as_ref();
        let path = resolved(name).map_err(failed("write", name))?;
        if path.exists() && !path.is_file() {
            return Err(refused(name, "is no file, so it cannot keep a state"));
        }
        let lock = OpenOptions::new()
            .append(true)
            .create(true)
            .open(path.with_added_extension("lock"))
            .map_err(failed("write", name))?;
        if lock.try_lock().is_err() {
            on_wait();
            lock.lock().map_err(failed("lock", name))?;
        }
        Ok(Self { name: name.into(), path, _lock: lock })
    }

    /// Whether there is a state yet.
    pub fn exists(&self) -> bool {
        self.path.exists()
    }

    /// How the file starts. It is empty if there is none.
    fn head(&self) -> io::Result<Vec<u8>> {
        let mut head = Vec::new();
        if self.exists() {
            File::open(&self.path)?.take(HEAD as u64).read_to_end(&mut head)?;
        }
        Ok(head)
    }

    /// Writes a new file beside the old one, which it replaces only once it is whole on the disk.
    fn replace(&self, head: &[u8], body: &[u8]) -> io::Result<()> {
        let (new, mut options) = (self.path.with_added_extension("new"), OpenOptions::new());
        // It holds the users' rows, so only its owner may read it until they say otherwise.
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let mut write = || {
            drop(std::fs::remove_file(&new));
            let mut file = options.write(true).create_new(true).open(&new)?;
            if let Ok(old) = self.path.metadata() {
                file.set_permissions(old.permissions())?;
            }
            file.write_all(head)?;
            file.write_all(body)?;
            file.sync_all()?;
            std::fs::rename(&new, &self.path)
        };
        write().inspect_err(|_| drop(std::fs::remove_file(&new)))
    }
}

impl Monitor {
    /// Opens a state. The settings are the stored ones: those that are `given` must agree with them, but for how files are
    /// read and the ignoring of a column that has appeared. An embedding must be given again.
    pub fn load(path: impl AsRef<Path>, given: &Settings) -> Result<Self> {
        let path = path.as_ref();
        let bytes = std::fs::read(path).map_err(failed("read", path))?;
        let damaged = || {
            refused(path, "is damaged; restore it, or delete it to start again from a reference")
        };
        let Some((head, body)) = bytes.split_at_checked(HEAD).filter(|_| bytes.starts_with(MARK))
        else {
            let is_cut = bytes.iter().zip(MARK).all(|(own, mark)| own == mark);
            return Err(if is_cut {
                damaged()
            } else {
                refused(path, "is not the state of a monitor, or its start is damaged")
            });
        };
        let [version, sum] =
            [0, 1].map(|k| u32::from_le_bytes(head[MARK.len()..].as_chunks().0[k]));
        if version > VERSION {
            let problem = format!(
                "is a state of version {version}, from a later release of mmdkit; this one reads up to version {VERSION}"
            );
            return Err(refused(path, problem));
        }
        let state = (version == VERSION && crc32fast::hash(body) == sum)
            .then(|| rmp_serde::from_slice::<State>(body).ok());
        let mut state = state.flatten().filter(State::is_sound).ok_or_else(damaged)?;
        state.settings.resume(given, &state.schema)?;
        require!(
            state.is_embedded == given.reading.embedder.is_some(),
            "the state was started {} {}, and must be opened so",
            if state.is_embedded { "with" } else { "without" },
            given.option("embed")
        );
        let origin = Some((resolved(path).map_err(failed("read", path))?, head.into()));
        let mut monitor = Self::of_state(state)?;
        monitor.origin = origin;
        Ok(monitor)
    }

    /// Writes its state, whole or not at all. It overwrites no other kind of file, nor what another run has saved there
    /// since this monitor opened or saved it.
    pub fn save(&mut self, file: &StateFile) -> Result<()> {
        let found = file.head().map_err(failed("read", &file.name))?;
        if !found.is_empty() && !found.starts_with(MARK) {
            return Err(refused(
                &file.name,
                "is not the state of a monitor, and was not overwritten",
            ));
        } else if self
            .origin
            .as_ref()
            .is_some_and(|(path, head)| *path == file.path && !found.is_empty() && *head != found)
        {
            return Err(refused(
                &file.name,
                "was saved by another run in the meantime; open it again, and pass the new rows to that",
            ));
        }
        self.state.progress.tidy(true);
        let body = rmp_serde::to_vec_named(&self.state)
            .map_err(io::Error::other)
            .map_err(failed("write", &file.name))?;
        let head =
            [&MARK[..], &VERSION.to_le_bytes(), &crc32fast::hash(&body).to_le_bytes()].concat();
        file.replace(&head, &body).map_err(failed("write", &file.name))?;
        self.origin = Some((file.path.clone(), head));
        Ok(())
    }
}
