//! The sizes past which a file is refused, so that a small packed one cannot fill the memory.

use anyhow::{Result, ensure};

/// This is far above any image or embedding, and low enough that each column's bookkeeping stays small.
const MOST_COLUMNS: usize = 2_000_000;

/// The cells that are decoded from one Parquet or xlsx file take up to 8 GiB.
const MOST_CELLS: u128 = 1 << 30;

/// The bytes that one gzip or xlsx file may unpack to.
pub const MOST_UNPACKED: u64 = 1 << 32;

/// What is said of a file that is empty but for blanks.
pub const NO_DATA: &str = "line 1: the file has no data";

pub fn check_size(rows: usize, columns: usize) -> Result<()> {
    ensure!(columns > 0, "there are 0 columns, but at least 1 is needed");
    ensure!(
        columns <= MOST_COLUMNS,
        "there are {columns} columns, but the limit is {MOST_COLUMNS}"
    );
    let cells = rows as u128 * columns as u128;
    ensure!(cells <= MOST_CELLS, "there are {cells} cells, but the limit is {MOST_CELLS}");
    Ok(())
}

pub fn check_unpacked(bytes: u64) -> Result<()> {
    ensure!(
        bytes <= MOST_UNPACKED,
        "it unpacks to more than the limit of {} GiB",
        MOST_UNPACKED >> 30
    );
    Ok(())
}
