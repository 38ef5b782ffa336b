//! Reads the files of a sample. Their content tells their format, whatever their names.

mod folder;
mod guard;
mod gzip;
#[cfg(feature = "image")]
mod images;
mod limits;
#[cfg(feature = "npy")]
mod npy;
#[cfg(feature = "parquet")]
mod parquet;
mod partitions;
#[cfg(feature = "csv")]
mod text;
#[cfg(feature = "xlsx")]
mod xlsx;

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};

use anyhow::bail;
use rayon::prelude::*;

use crate::error::{Error, Result};
use crate::part::Part;
use crate::reading::Hints;
pub use folder::Parts;
use guard::without_panics;
pub use limits::NO_DATA;
pub use partitions::batches;

/// How files start that are not read, and what to do with them.
const OTHER_FORMATS: [(&[u8], &str); 11] = [
    (b"\x89PNG", "one image, but a sample of images is a folder of them"),
    (b"\xff\xd8\xff", "one image, but a sample of images is a folder of them"),
    (
        b"\xd0\xcf\x11\xe0",
        "an xls workbook or an encrypted one; save it as xlsx, without a password",
    ),
    (b"\x28\xb5\x2f\xfd", "packed with zstd; unpack it"),
    (b"\xfd7zXZ", "packed with xz; unpack it"),
    (b"BZh91AY", "packed with bzip2; unpack it"),
    (b"ARROW1", "an Arrow or Feather file; save it as Parquet"),
    (b"{\"", "JSON; save it as CSV or Parquet"),
    (b"[{", "JSON; save it as CSV or Parquet"),
    (b"<!", "a web page, not a table"),
    (b"<?xml", "XML; save it as CSV or Parquet"),
];

/// The format is told from this many bytes.
const START: usize = 64;

/// The files that a path stands for.
pub fn paths(path: &Path) -> Vec<PathBuf> {
    Parts::find(path).ok().flatten().map_or_else(|| vec![path.into()], |parts| parts.files)
}

/// Each part of a file, a folder or a glob.
pub fn read(path: &Path, hints: &Hints) -> Result<Vec<Part<'static>>> {
    match Parts::find(path).map_err(|error| failed(path.display(), &error))? {
        Some(found) => read_parts(path, &found, hints),
        None => Ok(vec![read_file(path, hints)?]),
    }
}

pub fn read_list(files: Vec<PathBuf>, hints: &Hints) -> Result<Vec<Part<'static>>> {
    let found = Parts::listed(files);
    read_parts(&found.root, &found, hints)
}

/// Parts with no rows are left out.
pub fn read_parts(name: &Path, found: &Parts, hints: &Hints) -> Result<Vec<Part<'static>>> {
    #[cfg(feature = "image")]
    if let Some(images) = images::read(name, &found.files)? {
        return Ok(vec![images]);
    }
    let read = |file: &PathBuf| match read_file(file, hints) {
        Err(Error::File { message, .. }) if message == NO_DATA => None,
        Ok(part) => (part.rows > 0).then(|| Ok(Part { keys: found.keys(file), ..part })),
        error => Some(error),
    };
    found.files.par_iter().filter_map(read).collect::<Vec<_>>().into_iter().collect()
}

pub fn read_standard_input(name: String, hints: &Hints) -> Result<Part<'static>> {
    let mut bytes = Vec::new();
    io::stdin().read_to_end(&mut bytes).map_err(|error| failed(&name, &error))?;
    read_bytes(name, bytes, hints)
}

pub fn read_bytes(name: String, bytes: Vec<u8>, hints: &Hints) -> Result<Part<'static>> {
    finish(name, parse(bytes, hints))
}

/// Parquet and NPY are read in pieces, so that the file is never held beside its cells.
fn read_file(path: &Path, hints: &Hints) -> Result<Part<'static>> {
    let (name, mut bytes) = (path.display().to_string(), Vec::new());
    let failed = |error: io::Error| failed(&name, &error);
    let mut file = File::open(path).map_err(failed)?;
    let about = file.metadata().map_err(failed)?;
    (&file).take(START as u64).read_to_end(&mut bytes).map_err(failed)?;
    let part = match bytes.first_chunk() {
        #[cfg(feature = "parquet")]
        Some(b"PAR1") if about.is_file() && is_binary(&bytes) => without_panics(|| {
            parquet::read(&parquet::Content::File(path.into(), about.len()), hints)
        }),
        #[cfg(feature = "npy")]
        Some(b"\x93NUM") if about.is_file() => {
            file.rewind().map_err(failed)?;
            without_panics(|| npy::read(&mut io::BufReader::new(file), about.len()))
        }
        _ => {
            file.read_to_end(&mut bytes).map_err(failed)?;
            parse(bytes, hints)
        }
    };
    finish(name, part)
}

/// A file of text may start with the letters of Parquet's mark.
pub fn is_binary(bytes: &[u8]) -> bool {
    bytes.iter().take(START).any(|&byte| byte < 8 || byte == 0x15)
}

fn parse(mut bytes: Vec<u8>, hints: &Hints) -> anyhow::Result<Part<'static>> {
    if bytes.starts_with(b"\x1f\x8b") {
        bytes = gzip::unpack(&bytes)?;
    }
    let start = Vec::from_iter(
        bytes.iter().take(START).copied().filter(|byte| !byte.is_ascii_whitespace()),
    );
    if let Some((_, what)) = OTHER_FORMATS.iter().find(|(magic, _)| start.starts_with(magic)) {
        bail!("line 1: this is {what}");
    }
    macro_rules! with_feature {
        ($feature:literal, $read:expr) => {
            cfg_select! {
                feature = $feature => $read,
                _ => bail!("reading this file needs the feature {}", $feature),
            }
        };
    }
    match bytes.first_chunk() {
        Some(b"\x93NUM") => {
            with_feature!("npy", without_panics(|| npy::read(&mut &bytes[..], bytes.len() as u64)))
        }
        Some(b"PAR1") if is_binary(&bytes) => {
            with_feature!(
                "parquet",
                without_panics(|| parquet::read(&parquet::Content::Bytes(bytes.into()), hints))
            )
        }
        Some(b"PK\x03\x04") => with_feature!("xlsx", without_panics(|| xlsx::read(&bytes, hints))),
        _ => with_feature!("csv", text::read(&bytes, hints)),
    }
}

fn finish(file: String, part: anyhow::Result<Part<'static>>) -> Result<Part<'static>> {
    match part {
        Ok(mut part) => {
            part.notes.iter_mut().for_each(|note| *note = format!("{file}: {note}"));
            Ok(Part { file: Some(file), ..part })
        }
        Err(error) => Err(Error::File { file, message: format!("{error:#}") }),
    }
}

pub fn failed(file: impl ToString, error: &io::Error) -> Error {
    Error::Io { file: file.to_string(), kind: error.kind(), message: error.to_string() }
}
