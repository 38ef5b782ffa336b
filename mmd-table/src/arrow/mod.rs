//! Arrow tables. A field of a struct is a column, and so is each place of a list of numbers whose length never varies.
//! Any other list is written in one cell.

mod nested;
mod values;

use arrow_array::{ArrayRef, RecordBatch};
use arrow_schema::{DataType, Schema};
use rayon::prelude::*;

use crate::field::Field;
use crate::part::Part;
use crate::reading::Wanted;
use crate::roles::RowLabel;
pub(crate) use nested::{Leaf, fields};
pub(crate) use values::Values;

pub(crate) fn read(schema: &Schema, batches: &[RecordBatch], wanted: &Wanted) -> Part<'static> {
    let rows = batches.iter().map(RecordBatch::num_rows).sum();
    let columns = schema.fields().par_iter().enumerate().flat_map_iter(|(k, column)| {
        let chunks = Vec::from_iter(batches.iter().map(|batch| batch.column(k).clone()));
        Leaf::all(column.name(), column.data_type()).into_iter().flat_map(move |leaf| {
            if wanted.has(&leaf.name) {
                fields(&leaf, &chunks)
            } else {
                vec![(leaf.name, Field::unread(rows))]
            }
        })
    });
    let mut part = Part::named(rows, columns.collect::<Vec<_>>());
    mark_labels(&mut part, schema);
    part
}

impl Field<'static> {
    /// The columns that one Arrow column gives, with their names. Its `chunks` must have this `kind`.
    pub fn arrow(name: &str, kind: &DataType, chunks: &[ArrayRef]) -> Vec<(String, Self)> {
        Leaf::all(name, kind).iter().flat_map(|leaf| fields(leaf, chunks)).collect()
    }
}

/// Labels the columns that pandas or Dask wrote as the table's index, or as periods such as months.
pub(crate) fn mark_labels(part: &mut Part, schema: &Schema) {
    let note = schema.metadata().get("pandas").and_then(|note| serde_json::from_str(note).ok());
    let Some::<serde_json::Value>(note) = note else { return };
    let listed = |list: &str| note[list].as_array().into_iter().flatten();
    let periods = listed("columns").filter(|column| {
        column["numpy_type"].as_str().is_some_and(|kind| kind.starts_with("period"))
    });
    let index = listed("index_columns").map(|name| (name, RowLabel::Index));
    for (name, label) in
        periods.map(|column| (&column["field_name"], RowLabel::Timestamp)).chain(index)
    {
        if let Some(place) = part.names.iter().flatten().position(|other| name == other) {
            part.fields[place].label = Some(label);
        }
    }
}
