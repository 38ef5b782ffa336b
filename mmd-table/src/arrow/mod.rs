//! Arrow tables. A field of a struct is a column, and so is each place of a list whose length never varies.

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
    mark_index(&mut part, pandas_note(schema).as_ref());
    part
}

impl Field<'static> {
    /// The columns that one Arrow column gives, with their names. Its `chunks` must have this `kind`.
    pub fn arrow(name: &str, kind: &DataType, chunks: &[ArrayRef]) -> Vec<(String, Self)> {
        Leaf::all(name, kind).iter().flat_map(|leaf| fields(leaf, chunks)).collect()
    }
}

/// What pandas and Dask note about a table that they write.
pub(crate) fn pandas_note(schema: &Schema) -> Option<serde_json::Value> {
    serde_json::from_str(schema.metadata().get("pandas")?).ok()
}

/// Labels the columns that the `note` lists as the table's index.
pub(crate) fn mark_index(part: &mut Part, note: Option<&serde_json::Value>) {
    let Some(index) = note.and_then(|note| note["index_columns"].as_array()) else { return };
    for (name, field) in part.names.iter().flatten().zip(&mut part.fields) {
        if index.iter().any(|listed| listed == name) {
            field.label = Some(RowLabel::Index);
        }
    }
}
