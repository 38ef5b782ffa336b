//! A sample that is still to be read.

use std::path::{Path, PathBuf};

use mmd_core::kernels::Sample;
use rayon::prelude::*;

use crate::column::Column;
use crate::error::{Error, Result};
use crate::field::{Cause, Field, Flaw};
use crate::part::Part;
use crate::reading::Hints;
use crate::table::Table;

/// A sample that is still to be read.
///
/// | From | What it is |
/// |---|---|
/// | `&str`, `&Path`, `PathBuf` | A file, a folder of parts, a glob, or `-` for standard input |
/// | `Vec<PathBuf>` | The parts of one sample |
/// | [`Table`] | Typed columns, matched by name |
/// | [`Sample`] | An array, whose columns are numbered and in which NaN is an error |
/// | `RecordBatch` | An Arrow table, with the feature `arrow` |
#[derive(Debug)]
pub struct Source<'a>(Kind<'a>);

#[derive(Debug)]
enum Kind<'a> {
    Path(PathBuf),
    /// The files of one sample.
    Paths(Vec<PathBuf>),
    /// One batch of a folder: its name, and its files.
    #[cfg(feature = "files")]
    Batch(String, crate::files::Parts),
    /// The name and the content of a file.
    Bytes(String, Vec<u8>),
    /// The values, and the dimensions of one row.
    Array(Sample<'a>, Vec<usize>),
    Fields(Option<Vec<String>>, Vec<Field<'a>>),
    #[cfg(feature = "arrow")]
    Arrow(arrow_schema::SchemaRef, Vec<arrow_array::RecordBatch>),
}

impl<'a> Source<'a> {
    /// The content of a file, which messages call `name`.
    pub fn bytes(name: impl Into<String>, content: impl Into<Vec<u8>>) -> Self {
        Self(Kind::Bytes(name.into(), content.into()))
    }

    /// An array whose rows had this `shape` before they were flattened. Both samples must agree on it.
    pub fn shaped(rows: Sample<'a>, shape: &[usize]) -> Self {
        Self(Kind::Array(rows, shape.into()))
    }

    /// Columns of equal length from another library. Unless they `are_named`, they are matched by position.
    pub fn fields(columns: Vec<(String, Field<'a>)>, are_named: bool) -> Result<Self> {
        let expected = columns.first().map_or(0, |(_, field)| field.rows());
        if let Some((name, field)) = columns.iter().find(|(_, field)| field.rows() != expected) {
            return Err(Error::Length { name: name.clone(), found: field.rows(), expected });
        }
        let (names, fields) = columns.into_iter().unzip();
        Ok(Self(Kind::Fields(are_named.then_some(names), fields)))
    }

    /// An Arrow table, whose `batches` all have this `schema`.
    #[cfg(feature = "arrow")]
    pub fn batches(
        schema: arrow_schema::SchemaRef,
        batches: Vec<arrow_array::RecordBatch>,
    ) -> Self {
        Self(Kind::Arrow(schema, batches))
    }

    /// The values and the shape of a row, if it is an array in memory.
    pub fn as_array(&self) -> Option<(&Sample<'a>, &[usize])> {
        if let Kind::Array(rows, shape) = &self.0 { Some((rows, shape)) } else { None }
    }

    /// Whether reading it would read this file.
    pub fn includes(&self, file: &Path) -> bool {
        let Kind::Path(path) = &self.0 else { return false };
        let paths = cfg_select! {
            feature = "files" => crate::files::paths(path),
            _ => [path],
        };
        file.canonicalize().is_ok_and(|file| {
            paths.iter().any(|path| path.canonicalize().is_ok_and(|path| path == file))
        })
    }

    /// The batches that it holds, in order. A folder or a glob has one for each partition, or else for each file. Anything
    /// else is one batch.
    pub fn into_batches(self) -> Result<Vec<Self>> {
        #[cfg(feature = "files")]
        if let Kind::Path(path) = &self.0
            && let Some(batches) = crate::files::batches(path)?
        {
            return Ok(batches
                .into_iter()
                .map(|(name, parts)| Self(Kind::Batch(name, parts)))
                .collect());
        }
        Ok(vec![self])
    }

    /// Whether it is standard input.
    pub fn is_piped(&self) -> bool {
        matches!(&self.0, Kind::Path(path) if path == Path::new("-"))
    }

    /// What messages call it, unless it is in memory.
    pub fn name(&self) -> Option<String> {
        match &self.0 {
            _ if self.is_piped() => Some("standard input".into()),
            Kind::Path(path) => Some(path.display().to_string()),
            Kind::Paths(paths) => {
                Some(format!("{} and {} more", paths.first()?.display(), paths.len() - 1))
            }
            Kind::Bytes(name, _) => Some(name.clone()),
            #[cfg(feature = "files")]
            Kind::Batch(name, _) => Some(name.clone()),
            _ => None,
        }
    }

    pub(crate) fn load(self, hints: &Hints) -> Result<Vec<Part<'a>>> {
        let (file, is_piped) = (self.name().unwrap_or_default(), self.is_piped());
        let mut parts = match self.0 {
            #[cfg(feature = "files")]
            Kind::Path(_) if is_piped => vec![crate::files::read_standard_input(file, hints)?],
            #[cfg(feature = "files")]
            Kind::Path(path) => crate::files::read(&path, hints)?,
            #[cfg(feature = "files")]
            Kind::Paths(paths) => crate::files::read_list(paths, hints)?,
            #[cfg(feature = "files")]
            Kind::Batch(name, parts) => crate::files::read_parts(name.as_ref(), &parts, hints)?,
            #[cfg(feature = "files")]
            Kind::Bytes(_, bytes) => vec![crate::files::read_bytes(file, bytes, hints)?],
            #[cfg(not(feature = "files"))]
            Kind::Path(_) | Kind::Paths(_) | Kind::Bytes(..) => {
                let what = if is_piped { "input" } else { "a file" };
                let message = format!("reading {what} needs the feature csv, npy, parquet or xlsx");
                return Err(Error::File { file, message });
            }
            #[cfg(feature = "arrow")]
            Kind::Arrow(schema, batches) => {
                vec![crate::arrow::read(&schema, &batches, &hints.wanted)]
            }
            Kind::Array(sample, shape) => {
                let rows = sample.rows();
                let fields = Column::each_of(sample).into_iter().map(Field::from).collect();
                vec![Part { rows, fields, row_shape: Some(shape), ..Part::default() }]
            }
            Kind::Fields(names, fields) => {
                vec![Part {
                    rows: fields.first().map_or(0, Field::rows),
                    names,
                    fields,
                    ..Part::default()
                }]
            }
        };
        for part in &mut parts {
            part.fields.iter_mut().for_each(|field| field.decimal = hints.decimal);
            if part.row_shape.is_some() {
                part.fields.iter_mut().for_each(flag_failed_computation);
            }
            if !hints.missing.is_empty() {
                let typed = part.fields.par_iter_mut().filter(|field| field.is_typed);
                typed.for_each(|field| field.mark_missing(&hints.missing));
            }
        }
        Ok(parts)
    }
}

/// In an array, NaN or an infinity is the mark of a failed computation, and not a missing cell.
fn flag_failed_computation(field: &mut Field) {
    let flaw = |row| Flaw::of_number(row, field.values.number(row), Cause::Gap).into();
    field.flaw = field.values.first_gap().map(flaw);
}

impl From<PathBuf> for Source<'_> {
    fn from(path: PathBuf) -> Self {
        Self(Kind::Path(path))
    }
}

impl From<Vec<PathBuf>> for Source<'_> {
    fn from(parts: Vec<PathBuf>) -> Self {
        Self(Kind::Paths(parts))
    }
}

impl From<&PathBuf> for Source<'_> {
    fn from(path: &PathBuf) -> Self {
        path.clone().into()
    }
}

impl From<&Path> for Source<'_> {
    fn from(path: &Path) -> Self {
        path.to_owned().into()
    }
}

impl From<&str> for Source<'_> {
    fn from(path: &str) -> Self {
        PathBuf::from(path).into()
    }
}

impl<'a> From<&Table<'a>> for Source<'a> {
    fn from(table: &Table<'a>) -> Self {
        let fields = table.columns().iter().cloned().map(Field::from).collect();
        Self(Kind::Fields(Some(table.names().into()), fields))
    }
}

impl<'a> From<Table<'a>> for Source<'a> {
    fn from(table: Table<'a>) -> Self {
        (&table).into()
    }
}

impl<'a> From<Sample<'a>> for Source<'a> {
    fn from(rows: Sample<'a>) -> Self {
        let shape = [rows.columns()];
        Self::shaped(rows, &shape)
    }
}

#[cfg(feature = "arrow")]
impl From<arrow_array::RecordBatch> for Source<'_> {
    fn from(batch: arrow_array::RecordBatch) -> Self {
        Self::batches(batch.schema(), vec![batch])
    }
}
