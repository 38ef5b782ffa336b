//! Reads a file into a table, remembering what was wrong with each column.
//!
//! A flaw in a column is an error only if the column is tested.

mod cell;
mod field;
mod missing;
mod npy;
mod parquet;
mod table;
mod text;
mod xlsx;

use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};

pub use cell::{Cell, Mark, parse_clock};
pub use field::{Field, Flaw};
pub use missing::Missing;
pub use table::{Place, Table};

/// The name that stands for it.
pub const STANDARD_INPUT: &str = "-";

/// Far above any image or embedding, and low enough that the bookkeeping for each column stays small.
const MOST_COLUMNS: usize = 2_000_000;

/// A small packed file must not fill the memory.
const MOST_CELLS: u128 = 1 << 30;
const MOST_UNPACKED: u64 = 1 << 32;

/// How files start that are not read, and what to do with them.
const OTHER_FORMATS: [(&[u8], &str); 9] = [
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

/// The options that bear on one file.
pub struct Reading<'a> {
    pub sheet: Option<&'a str>,
    /// Cells that are missing, besides the usual ones.
    pub missing: Missing<'a>,
}

/// The format is told by the content, whatever the name.
pub fn read(path: &Path, reading: &Reading) -> Result<Table> {
    let is_piped = path == Path::new(STANDARD_INPUT);
    let file = if is_piped { "standard input".into() } else { path.display().to_string() };
    let mut bytes = Vec::new();
    let found = match is_piped {
        true => std::io::stdin().read_to_end(&mut bytes).map(drop),
        false => std::fs::read(path).map(|read| bytes = read),
    };
    found.with_context(|| format!("cannot read {file}"))?;
    of_bytes(file, bytes, reading)
}

/// `file` is what messages call it.
pub fn of_bytes(file: String, bytes: Vec<u8>, reading: &Reading) -> Result<Table> {
    let mut table = parse(bytes, reading).with_context(|| file.clone())?;
    ensure!(table.rows >= 2, "{file} has {} row(s) of data, but at least 2 are needed", table.rows);
    table.notes.iter_mut().for_each(|note| *note = format!("{file}: {note}"));
    Ok(Table { file, ..table })
}

fn parse(mut bytes: Vec<u8>, reading: &Reading) -> Result<Table> {
    if bytes.starts_with(b"\x1f\x8b") {
        bytes = unpack(&bytes)?;
    }
    let start =
        Vec::from_iter(bytes.iter().take(64).copied().filter(|byte| !byte.is_ascii_whitespace()));
    if let Some((_, what)) = OTHER_FORMATS.iter().find(|(magic, _)| start.starts_with(magic)) {
        bail!("line 1: this is {what}");
    }
    match bytes.first_chunk() {
        Some(b"\x93NUM") => without_panics(|| npy::read(&bytes, reading)),
        Some(b"PAR1") if bytes.contains(&0) => without_panics(|| parquet::read(bytes, reading)),
        Some(b"PK\x03\x04") => without_panics(|| xlsx::read(&bytes, reading)),
        _ => text::read(&bytes, reading),
    }
}

/// A large file is measured first, so that it takes no more memory than it needs, and none if it is refused.
fn unpack(gzip: &[u8]) -> Result<Vec<u8>> {
    const DAMAGED: &str = "the gzip file is damaged or cut short";
    let up_to = |size: u64| flate2::read::MultiGzDecoder::new(gzip).take(size);
    let (mut bytes, mut small) = (Vec::new(), up_to(1 << 28));
    small.read_to_end(&mut bytes).context(DAMAGED)?;
    if small.limit() == 0 {
        let size =
            std::io::copy(&mut up_to(MOST_UNPACKED + 1), &mut std::io::sink()).context(DAMAGED)?;
        ensure!(
            size <= MOST_UNPACKED,
            "it unpacks to more than the limit of {} GiB",
            MOST_UNPACKED >> 30
        );
        bytes = Vec::new();
        bytes
            .try_reserve_exact(usize::try_from(size)?)
            .context("there is no memory to unpack it")?;
        up_to(size).read_to_end(&mut bytes).context(DAMAGED)?;
    }
    Ok(bytes)
}

/// The libraries for Parquet, xlsx and NPY panic on some damaged files.
fn without_panics(read: impl FnOnce() -> Result<Table> + std::panic::UnwindSafe) -> Result<Table> {
    thread_local!(static IS_READING: std::cell::Cell<bool> = const { std::cell::Cell::new(false) });
    static QUIET: std::sync::Once = std::sync::Once::new();
    QUIET.call_once(|| {
        let usual = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            if !IS_READING.get() {
                usual(panic);
            }
        }));
    });
    IS_READING.set(true);
    let table = std::panic::catch_unwind(read);
    IS_READING.set(false);
    table.unwrap_or_else(|_| Err(anyhow!("the file is damaged")))
}

fn check_size(rows: usize, columns: usize) -> Result<()> {
    ensure!(columns > 0, "there are 0 columns, but at least 1 is needed");
    ensure!(
        columns <= MOST_COLUMNS,
        "there are {columns} columns, but the limit is {MOST_COLUMNS}"
    );
    let cells = rows as u128 * columns as u128;
    ensure!(cells <= MOST_CELLS, "there are {cells} cells, but the limit is {MOST_CELLS}");
    Ok(())
}
