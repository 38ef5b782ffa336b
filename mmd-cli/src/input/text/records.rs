//! Splits text into records, each with the number of its line.

use std::borrow::Cow;
use std::io::Cursor;

use anyhow::{Result, ensure};

use crate::input::{Cell, Missing};

#[derive(Clone, Default)]
pub struct Record {
    pub line: u64,
    pub starts_with_quote: bool,
    fields: csv::StringRecord,
}

/// A quote after ", " is not seen as one by the CSV reader.
#[inline]
fn clean(field: &str) -> &str {
    let is_plain = |byte: &u8| (b'#'..=b'~').contains(byte);
    if field.as_bytes().first().is_some_and(is_plain)
        && field.as_bytes().last().is_some_and(is_plain)
    {
        return field;
    }
    let field = field.trim();
    field.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).map_or(field, str::trim)
}

impl Record {
    pub fn cells(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.fields.iter().map(clean)
    }

    /// The cells with their padding.
    pub fn raw_cells(&self) -> impl Iterator<Item = &str> {
        self.fields.iter()
    }

    pub fn len(&self) -> usize {
        self.fields.len()
    }

    /// The number of cells up to the last that is not empty.
    pub fn filled(&self) -> usize {
        self.len() - self.cells().rev().take_while(|cell| cell.is_empty()).count()
    }
}

pub struct Records<'t> {
    reader: csv::Reader<Cursor<Cow<'t, [u8]>>>,
    delimiter: u8,
    /// Cells that are read as NA.
    missing: &'t Missing<'t>,
}

impl<'t> Records<'t> {
    /// Lines must end in `\n`. If the delimiter is a space, any run of blanks counts as one.
    pub fn new(text: &'t str, delimiter: u8, missing: &'t Missing<'t>) -> Self {
        let bytes = if delimiter == b' ' {
            let squeeze =
                |line: &str| line.split_ascii_whitespace().collect::<Vec<_>>().join(" ") + "\n";
            Cow::Owned(text.lines().map(squeeze).collect::<String>().into_bytes())
        } else {
            Cow::Borrowed(text.as_bytes())
        };
        let mut builder = csv::ReaderBuilder::new();
        builder.delimiter(delimiter).has_headers(false).flexible(true);
        Self { reader: builder.from_reader(Cursor::new(bytes)), delimiter, missing }
    }

    /// Reads the next record that is not a blank line, and tells whether there was one.
    pub fn read(&mut self, record: &mut Record) -> Result<bool> {
        loop {
            let start = self.reader.position().clone();
            if !self.reader.read_record(&mut record.fields)? {
                return Ok(false);
            }
            let bytes = self.reader.get_ref().get_ref();
            let raw = &bytes[start.byte() as usize..self.reader.position().byte() as usize];
            record.line =
                start.line() + raw.iter().take_while(|&&byte| byte == b'\n').count() as u64;
            record.starts_with_quote = raw.trim_ascii_start().starts_with(b"\"");
            if record.fields.as_slice().contains('\n') {
                check_quotes(raw, self.delimiter, record)?;
            }
            let is_missing = |field: &str| self.missing.has_text(clean(field));
            if !self.missing.is_empty() && record.fields.iter().any(is_missing) {
                record.fields = record
                    .fields
                    .iter()
                    .map(|field| if is_missing(field) { "NA" } else { field })
                    .collect();
            }
            if record.len() > 1 || !raw.trim_ascii().is_empty() {
                return Ok(true);
            }
        }
    }
}

/// Refuses a record of several lines in which a stray quote may have swallowed rows.
fn check_quotes(raw: &[u8], delimiter: u8, record: &Record) -> Result<()> {
    let (line, quotes) = (record.line, raw.iter().filter(|&&byte| byte == b'"').count());
    ensure!(quotes % 2 == 0, "line {line}: a quotation mark is never closed");
    let is_row = |line: &&str| {
        let mut cells = line.split(char::from(delimiter));
        cells.clone().count() >= record.len()
            && cells.any(|cell| Cell::parse(cell.trim()).is_number())
    };
    let text = String::from_utf8_lossy(raw);
    ensure!(
        2 * text.lines().filter(is_row).count() <= text.trim().lines().count(),
        "line {line}: a quotation mark joins several lines that each look like a row; remove it, \
         or save the file with every text cell quoted and no line breaks in cells"
    );
    Ok(())
}
