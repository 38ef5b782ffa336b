//! Finds the files of a sample: one file, all in a folder, or those that match a glob.

use std::io;
use std::path::{Component, Path, PathBuf};

use percent_encoding::percent_decode_str;

/// A folder that is nested deeper than this is taken for a loop of links.
const DEEPEST: usize = 32;

/// Hive, Spark and Arrow write this in the name of a folder whose key is null.
const NULL_KEY: &str = "__HIVE_DEFAULT_PARTITION__";

/// These mark a table whose folder also holds the files of its earlier versions.
const VERSIONED: [(&str, &str); 3] =
    [("_delta_log", "Delta Lake"), (".hoodie", "Hudi"), ("metadata/version-hint.text", "Iceberg")];

/// The parts of a folder or glob in natural order, with the folder that they are all below.
#[derive(Debug)]
pub struct Parts {
    pub root: PathBuf,
    pub files: Vec<PathBuf>,
}

impl Parts {
    /// `None` if the path is that of one file, or of nothing.
    pub fn find(path: &Path) -> io::Result<Option<Self>> {
        let is_pattern = |text: &str| text.contains(['*', '?', '[']);
        let (mut root, mut files) = (path.to_owned(), Vec::new());
        if path.is_dir() {
            walk(path, &mut files, 0)?;
        } else if let Some(pattern) =
            path.to_str().filter(|text| is_pattern(text) && !path.exists())
        {
            let is_plain = |part: &Component| !is_pattern(&part.as_os_str().to_string_lossy());
            root = path.components().take_while(is_plain).collect();
            for found in glob::glob(pattern).map_err(io::Error::other)? {
                let found = found?;
                if !found.components().skip(root.components().count()).any(is_hidden) {
                    walk(&found, &mut files, 0)?;
                }
            }
        } else {
            return Ok(None);
        }
        root.ancestors().try_for_each(check_unversioned)?;
        files.sort_by_cached_key(|file| (natural(&file.to_string_lossy()), file.clone()));
        files.dedup();
        if files.is_empty() {
            let problem =
                if path.is_dir() { "the folder has no files of data" } else { "no file matches" };
            return Err(io::Error::new(io::ErrorKind::NotFound, problem));
        }
        Ok(Some(Self { root, files }))
    }

    /// These files, in their own order.
    pub fn listed(files: Vec<PathBuf>) -> Self {
        let mut folders = files.first().into_iter().flat_map(|first| first.ancestors().skip(1));
        let root = folders.find(|folder| files.iter().all(|file| file.starts_with(folder)));
        Self { root: root.map(Into::into).unwrap_or_default(), files }
    }

    /// The key and value of each folder such as `month=3` between the root and this file.
    pub fn keys(&self, file: &Path) -> Vec<(String, Option<String>)> {
        let named = |path: &Path| {
            PathBuf::from_iter(path.components().filter(|part| *part != Component::CurDir))
        };
        let folders = named(file.parent().unwrap_or(file));
        let below = folders.components().skip(named(&self.root).components().count());
        let decoded = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let key = |folder: Component| {
            let (key, value) = folder.as_os_str().to_str()?.split_once('=')?;
            Some((decoded(key), (value != NULL_KEY).then(|| decoded(value))))
        };
        below.filter_map(key).collect()
    }
}

/// Writers keep their notes and unfinished work under names such as `_SUCCESS` and `.part-0.crc`.
fn is_hidden(name: Component) -> bool {
    let name = name.as_os_str().to_string_lossy();
    name.starts_with('.') || name.starts_with('_') && !name.contains('=') || name.starts_with("~$")
}

fn walk(path: &Path, files: &mut Vec<PathBuf>, depth: usize) -> io::Result<()> {
    if !path.is_dir() {
        files.push(path.into());
        return Ok(());
    } else if depth > DEEPEST {
        return Err(io::Error::other(format!("its folders are nested more than {DEEPEST} deep")));
    }
    check_unversioned(path)?;
    for entry in path.read_dir()? {
        let entry = entry?;
        if !is_hidden(Component::Normal(&entry.file_name())) {
            walk(&entry.path(), files, depth + 1)?;
        }
    }
    Ok(())
}

fn check_unversioned(folder: &Path) -> io::Result<()> {
    let Some((_, format)) = VERSIONED.iter().find(|(mark, _)| folder.join(mark).exists()) else {
        return Ok(());
    };
    let problem =
        "whose folder also holds rows that were since deleted; export the table as Parquet";
    Err(io::Error::other(format!("it is in a {format} table, {problem}")))
}

/// A key under which `part-2` comes before `part-10`.
fn natural(name: &str) -> Vec<(usize, Vec<u8>)> {
    let pieces = name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    let key = |piece: &[u8]| match piece[0].is_ascii_digit() {
        true => {
            let digits = Vec::from_iter(piece.iter().copied().skip_while(|&digit| digit == b'0'));
            (digits.len(), digits)
        }
        false => (usize::MAX, piece.into()),
    };
    pieces.map(key).collect()
}
