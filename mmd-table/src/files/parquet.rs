//! Parquet, decoded through Arrow one column at a time.

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use arrow_array::{ArrayRef, RecordBatch};
use arrow_schema::{DataType, FieldRef, IntervalUnit, Schema, TimeUnit};
use bytes::Bytes;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReaderBuilder,
};
use parquet::basic::Type;
use parquet::file::metadata::ParquetMetaData;
use parquet::file::reader::{ChunkReader, Length};
use rayon::prelude::*;

use super::guard::without_panics;
use super::limits::check_size;
use crate::arrow::{Leaf, Values, fields, mark_labels};
use crate::column::Column;
use crate::field::Field;
use crate::part::Part;
use crate::reading::Hints;

/// The rows that are decoded at a time, which fit a processor's cache.
const BATCH: usize = 1 << 14;

/// Each reader takes time in proportion to all the file's columns, so a wide file shares this many.
const READERS: usize = 64;

/// A file that several threads can read.
pub enum Content {
    /// Its path and its length.
    File(PathBuf, u64),
    Bytes(Bytes),
}

/// One thread's hold on the [`Content`]. Handles of one open file would share their position.
enum Handle {
    File(File, u64),
    Bytes(Bytes),
}

impl Content {
    fn open(&self) -> Result<Handle> {
        Ok(match self {
            Self::File(path, length) => Handle::File(File::open(path)?, *length),
            Self::Bytes(bytes) => Handle::Bytes(bytes.clone()),
        })
    }
}

impl Length for Handle {
    fn len(&self) -> u64 {
        match self {
            Self::File(_, length) => *length,
            Self::Bytes(bytes) => bytes.len() as u64,
        }
    }
}

impl ChunkReader for Handle {
    type T = Box<dyn Read>;

    fn get_read(&self, start: u64) -> parquet::errors::Result<Self::T> {
        Ok(match self {
            Self::File(file, _) => Box::<BufReader<File>>::new(file.get_read(start)?),
            Self::Bytes(bytes) => Box::new(bytes.get_read(start)?),
        })
    }

    fn get_bytes(&self, start: u64, length: usize) -> parquet::errors::Result<Bytes> {
        match self {
            // A damaged length must not be taken for the memory to set aside.
            Self::File(file, size) if start.saturating_add(length as u64) <= *size => {
                file.get_bytes(start, length)
            }
            Self::File(..) => Bytes::new().get_bytes(start, length),
            Self::Bytes(bytes) => bytes.get_bytes(start, length),
        }
    }
}

/// A leaf of the schema, and the position of its first stored column.
struct Stored {
    leaf: Leaf,
    index: usize,
}

type Columns = Vec<(String, Field<'static>)>;

pub fn read(content: &Content, hints: &Hints) -> Result<Part<'static>> {
    const DAMAGED: &str = "the Parquet file is damaged or cut short";
    let declared =
        ArrowReaderMetadata::load(&content.open()?, Default::default()).context(DAMAGED)?;
    let metadata = declared.metadata();
    let rows = usize::try_from(metadata.file_metadata().num_rows()).context(DAMAGED)?;
    check_size(0, declared.parquet_schema().num_columns())?;
    let in_groups = metadata.row_groups().iter().map(|group| i128::from(group.num_rows()));
    ensure!(
        in_groups.sum::<i128>() == rows as i128,
        "{DAMAGED}: its groups do not have its {rows} rows"
    );

    let (mut all, mut index) = (Vec::new(), 0);
    for leaf in declared
        .schema()
        .fields()
        .iter()
        .flat_map(|column| Leaf::all(column.name(), column.data_type()))
    {
        let width = stored_columns(&leaf.kind);
        all.push(Stored { leaf, index });
        index += width;
    }
    let is_decoded = |stored: &Stored| {
        hints.wanted.has(&stored.leaf.name) && !matches!(stored.leaf.kind, DataType::Map(..))
    };
    let decoded = Vec::from_iter(all.iter().filter(|stored| is_decoded(stored)));
    let chunks = metadata
        .row_groups()
        .iter()
        .flat_map(|group| decoded.iter().map(|stored| group.column(stored.index)));
    let cells = chunks.map(|chunk| chunk.num_values() as usize).fold(0, usize::saturating_add);
    check_size(cells.max(rows.saturating_mul(decoded.len())), 1)?;

    let file = Decoder {
        content,
        declared: &declared,
        plan: plan(&declared, IntervalUnit::DayTime)?,
        rows,
    };
    let groups = decoded.par_chunks(decoded.len().div_ceil(READERS).max(1)).with_max_len(1);
    let groups = groups.map(|group| without_panics(|| file.decode(group))).collect::<Vec<_>>();
    let mut found = groups.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten();
    let columns = all.iter().flat_map(|stored| match &stored.leaf {
        _ if is_decoded(stored) => found.next().unwrap_or_default(),
        Leaf { name, kind: kind @ DataType::Map(..), .. } => {
            vec![(name.clone(), Values::new(kind, 0).finish().take(&vec![u32::MAX; rows]))]
        }
        Leaf { name, .. } => vec![(name.clone(), Field::unread(rows))],
    });
    let mut part = Part::named(rows, columns);
    check_size(0, part.fields.len())?;
    mark_labels(&mut part, declared.schema());
    Ok(part)
}

/// The number of Parquet's columns that a type takes.
fn stored_columns(kind: &DataType) -> usize {
    let DataType::Map(entries, _) = kind else { return 1 };
    Leaf::all("", entries.data_type()).iter().map(|leaf| stored_columns(&leaf.kind)).sum()
}

/// Says which Arrow type each column is decoded to, with intervals in this `unit`.
fn plan(declared: &ArrowReaderMetadata, unit: IntervalUnit) -> Result<ArrowReaderMetadata> {
    let mut index = 0;
    let metadata = declared.metadata();
    let columns =
        declared.schema().fields().iter().map(|column| retyped(column, metadata, unit, &mut index));
    let options =
        ArrowReaderOptions::new().with_schema(Schema::new(Vec::from_iter(columns)).into());
    Ok(ArrowReaderMetadata::try_new(Arc::clone(metadata), options)?)
}

/// `index` counts the stored columns so far.
fn retyped(
    field: &FieldRef,
    metadata: &ParquetMetaData,
    unit: IntervalUnit,
    index: &mut usize,
) -> FieldRef {
    use DataType::*;
    let mut below = |field| retyped(field, metadata, unit, index);
    let kind = match field.data_type() {
        Struct(fields) => Struct(fields.iter().map(below).collect()),
        List(item) => List(below(item)),
        LargeList(item) => LargeList(below(item)),
        FixedSizeList(item, length) => FixedSizeList(below(item), *length),
        kind => {
            let stored = std::mem::replace(index, *index + stored_columns(kind));
            let chunks = || metadata.row_groups().iter().map(|group| group.column(stored));
            let physical = metadata.file_metadata().schema_descr().column(stored).physical_type();
            match if let Dictionary(_, entries) = kind { entries } else { kind } {
                // Text of under 4 bytes a cell can only be stored as a dictionary, which is quicker kept as one.
                Utf8 | LargeUtf8 | Utf8View
                    if chunks().all(|chunk| chunk.uncompressed_size() / 4 < chunk.num_values()) =>
                {
                    Dictionary(Int32.into(), Utf8.into())
                }
                Utf8 | LargeUtf8 => Utf8View,
                // Nanoseconds would overflow on a date such as 9999-12-31.
                Timestamp(..) if physical == Type::INT96 => Timestamp(TimeUnit::Microsecond, None),
                Interval(_) => Interval(unit),
                kind => kind.clone(),
            }
        }
    };
    Arc::new((**field).clone().with_data_type(kind))
}

struct Decoder<'f> {
    content: &'f Content,
    declared: &'f ArrowReaderMetadata,
    plan: ArrowReaderMetadata,
    rows: usize,
}

impl Decoder<'_> {
    /// The columns that each leaf gives. Those that are not nested share a reader, and are never held twice.
    fn decode(&self, group: &[&Stored]) -> Result<Vec<Columns>> {
        let is_plain = |stored: &Stored| {
            stored.leaf.path.is_empty() && !matches!(stored.leaf.kind, DataType::Interval(_))
        };
        let plain = Vec::from_iter(group.iter().copied().filter(|stored| is_plain(stored)));
        let mut values =
            Vec::from_iter(plain.iter().map(|stored| Values::new(&stored.leaf.kind, self.rows)));
        self.for_each_batch(&self.plan, &plain, &mut |batch| {
            values.iter_mut().zip(batch.columns()).for_each(|(values, array)| values.push(array));
        })?;
        let mut values = values.into_iter();
        let columns = |stored: &&Stored| match is_plain(stored).then(|| values.next()).flatten() {
            Some(values) => Ok(vec![(stored.leaf.name.clone(), values.finish())]),
            None => self.decode_whole(stored),
        };
        group.iter().map(columns).collect()
    }

    fn decode_whole(&self, stored: &Stored) -> Result<Columns> {
        // The reader gives each struct only the field that was asked for.
        let path = stored.leaf.path.iter().map(|step| step.map(|_| 0)).collect();
        let leaf = Leaf { path, ..stored.leaf.clone() };
        let decode = |plan: &ArrowReaderMetadata| {
            let mut chunks = Vec::<ArrayRef>::new();
            self.for_each_batch(plan, &[stored], &mut |batch| {
                chunks.push(batch.column(0).clone())
            })?;
            anyhow::Ok(fields(&leaf, &chunks))
        };
        let mut columns = decode(&self.plan)?;
        // The reader gives an interval's months or the rest of it, but not both.
        if let DataType::Interval(_) = leaf.kind {
            for ((_, field), (_, months)) in
                columns.iter_mut().zip(decode(&plan(self.declared, IntervalUnit::YearMonth)?)?)
            {
                let sums = field
                    .values
                    .values()
                    .zip(months.values.values())
                    .map(|(rest, months)| rest + months);
                field.values = Column::durations(Vec::from_iter(sums));
            }
        }
        Ok(columns)
    }

    fn for_each_batch(
        &self,
        plan: &ArrowReaderMetadata,
        leaves: &[&Stored],
        take: &mut dyn FnMut(RecordBatch),
    ) -> Result<()> {
        let Some(first) = leaves.first() else { return Ok(()) };
        let mut read = || {
            let mask = ProjectionMask::leaves(
                plan.parquet_schema(),
                leaves.iter().map(|stored| stored.index),
            );
            let builder = ParquetRecordBatchReaderBuilder::new_with_metadata(
                self.content.open()?,
                plan.clone(),
            );
            let mut rows = 0;
            for batch in builder.with_projection(mask).with_batch_size(BATCH).build()? {
                let batch = batch?;
                rows += batch.num_rows();
                ensure!(rows <= self.rows, "it has more rows than the file");
                take(batch);
            }
            ensure!(rows == self.rows, "it does not have the file's {} rows", self.rows);
            Ok(())
        };
        let others = if leaves.len() > 1 { ", or one of the next," } else { "" };
        read().with_context(|| format!("column {:?}{others} cannot be read", first.leaf.name))
    }
}
