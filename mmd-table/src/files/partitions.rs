//! Divides a folder into the batches that were written one after another.

use std::path::Path;

use super::failed;
use super::folder::Parts;
use crate::cells::{compact_date, is_date};
use crate::error::Result;
use crate::names::{names_period, words};

/// How the names of files start that Spark, Hive, Dask, Arrow and DuckDB write as pieces of one table.
const PIECES: [&str; 4] = ["part-", "part.", "data_", "00000"];

/// Periods that may well hold a file for each day.
const LONG_PERIODS: [&str; 3] = ["year", "quarter", "month"];

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// Whether the file holds only some of its batch's rows. A name such as `data_2026-01-05` is that of a whole batch.
fn is_piece(file: &Path) -> bool {
    #[cfg(feature = "image")]
    if super::images::is_image(file) {
        return true;
    }
    let name = name_of(file);
    let number =
        |start: &str| name.strip_prefix(start)?.split(|c: char| !c.is_ascii_digit()).next();
    PIECES
        .into_iter()
        .filter_map(number)
        .any(|digits| !digits.is_empty() && (digits.len() < 4 || digits.starts_with('0')))
}

/// If the folder is that of a period, whether it is a long one.
fn period(folder: &Path) -> Option<bool> {
    let name = name_of(folder);
    let (key, value) = name.split_once('=').unwrap_or(("", &name));
    let is_day =
        is_date(value) && value.len() >= 10 || value.parse().ok().and_then(compact_date).is_some();
    (is_day || names_period(key))
        .then(|| words(key).last().is_some_and(|word| LONG_PERIODS.contains(&&**word)))
}

/// The file or folder that names a file's batch.
fn batch_of<'f>(file: &'f Path, root: &Path) -> &'f Path {
    let mut folders = file.ancestors().skip(1).take_while(|folder| folder.starts_with(root));
    let is_key = |folder: &&Path| *folder != root && name_of(folder).contains('=');
    match folders.clone().find_map(|folder| Some((folder, period(folder)?))) {
        Some((folder, is_long)) if !is_long || is_piece(file) => folder,
        // Keys such as `country=BR` divide one batch.
        _ if is_piece(file) => folders.find(|folder| !is_key(folder)).unwrap_or(file),
        _ => file,
    }
}

/// The name and the files of each batch in a folder or glob, in order. `None` if the path is that of one file, or of nothing.
pub fn batches(path: &Path) -> Result<Option<Vec<(String, Parts)>>> {
    let Some(Parts { root, files }) =
        Parts::find(path).map_err(|error| failed(path.display(), &error))?
    else {
        return Ok(None);
    };
    let names = Vec::from_iter(files.iter().map(|file| (batch_of(file, &root), file)));
    let batch = |own: &[(&Path, &std::path::PathBuf)]| {
        let files = own.iter().map(|(_, file)| (*file).clone()).collect();
        (own[0].0.display().to_string(), Parts { root: root.clone(), files })
    };
    Ok(Some(names.chunk_by(|a, b| a.0 == b.0).map(batch).collect()))
}

#[test]
fn a_file_belongs_to_its_period_or_else_stands_alone() {
    for (file, batch) in [
        ("in/2026-01-05.csv", "in/2026-01-05.csv"),
        ("in/data_2026-01-05.csv", "in/data_2026-01-05.csv"),
        ("in/part-0003.parquet", "in"),
        ("in/date=2026-01-05/country=BR/a.parquet", "in/date=2026-01-05"),
        ("in/year=2026/month=1/day=5/a.parquet", "in/year=2026/month=1/day=5"),
        ("in/year=2026/month=1/05.csv", "in/year=2026/month=1/05.csv"),
        ("in/month=1/data_0.parquet", "in/month=1"),
        ("in/20260105/a.csv", "in/20260105"),
        ("in/run7/country=BR/part-0.parquet", "in/run7"),
    ] {
        assert_eq!(batch_of(file.as_ref(), "in".as_ref()), Path::new(batch));
    }
}
