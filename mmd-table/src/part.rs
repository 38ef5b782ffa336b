//! One file of a sample, or a whole table in memory.

use std::path::PathBuf;

use crate::aspects::Described;
use crate::cells::Missing;
use crate::field::Field;
use crate::names::key;
use crate::roles::RowLabel;

#[derive(Default)]
pub(crate) struct Part<'a> {
    /// The name of its file, if it is one.
    pub file: Option<String>,
    pub rows: usize,
    /// The header, if there is one.
    pub names: Option<Vec<String>>,
    pub fields: Vec<Field<'a>>,
    /// For an array, the dimensions of one row.
    pub row_shape: Option<Vec<usize>>,
    /// For a folder of images, what is known of them besides the small copies that are its fields.
    pub images: Option<Images>,
    /// In text or a sheet, the line on which each row starts.
    pub lines: Vec<u64>,
    /// The key and value of each folder such as `month=3` on the way to the file.
    pub keys: Vec<(String, Option<String>)>,
    /// What was skipped or assumed.
    pub notes: Vec<String>,
}

pub(crate) struct Images {
    pub files: Vec<PathBuf>,
    pub described: Vec<Described>,
}

impl<'a> Part<'a> {
    /// Adds a column for each key of its folders. It must have names.
    pub fn add_keys(&mut self, missing: &Missing) {
        let names = self.names.get_or_insert_default();
        for (name, value) in std::mem::take(&mut self.keys) {
            if !names.iter().any(|other| key(other) == key(&name)) {
                let mut field = Field::strings([value]);
                field.mark_missing(missing);
                let field = field.take(&vec![0; self.rows]);
                self.fields.push(Field { label: Some(RowLabel::Partition), ..field });
                names.push(name);
            }
        }
    }

    pub fn named(rows: usize, columns: impl IntoIterator<Item = (String, Field<'a>)>) -> Self {
        let (names, fields) = columns.into_iter().unzip();
        Self { rows, names: Some(names), fields, ..Self::default() }
    }
}
