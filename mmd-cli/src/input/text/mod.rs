//! Delimited text, as spreadsheets, pandas, R and NumPy write it.

mod layout;
mod records;

use anyhow::{Result, bail, ensure};
use mmd_core::kernels::Sample;
use mmd_drift::Column;

use super::field::{Decimals, Reader, Words};
use super::{Reading, Table, check_size};
use layout::{DELIMITERS, Layout};
use records::{Record, Records};

/// How a last row that adds up the others starts.
const TOTALS: [&str; 5] = ["total", "totals", "total:", "grand total", "sum"];

pub fn read(bytes: &[u8], reading: &Reading) -> Result<Table> {
    let (mut text, ..) = encoding_rs::UTF_8.decode(bytes);
    if text.contains('\r') {
        text = text.replace("\r\n", "\n").replace('\r', "\n").into();
    }
    // A sweep that cannot stop early vectorises.
    if text.bytes().fold(u8::MAX, u8::min) < 8
        && let Some(at) = text.bytes().position(|byte| byte < 8)
    {
        bail!(
            "line {}: this is not CSV text, Parquet, xlsx or NPY; if it is text, save it as UTF-8",
            text[..at].matches('\n').count() + 1
        );
    }
    parse(&text, &DELIMITERS, reading)
}

/// Lines end in `\n`, and cells are divided by one of the `delimiters`.
pub fn parse(text: &str, delimiters: &[u8], reading: &Reading) -> Result<Table> {
    let Layout { delimiter, width, names, first_line, mut notes } =
        Layout::detect(text, delimiters, &reading.missing)?;
    check_size(0, width)?;

    let mut readers = vec![Reader::default(); width];
    let (mut values, mut lines) = (Vec::new(), Vec::new());
    // The lines of rows with delimiters and nothing else: those since the last row, and those kept.
    let (mut empty_rows, mut kept) = (Vec::new(), Vec::new());
    let (mut records, mut record) =
        (Records::new(text, delimiter, &reading.missing), Record::default());
    let mut gaps = Gaps::default();
    while records.read(&mut record)? {
        let (line, filled) = (record.line, record.filled());
        if line < first_line {
            continue;
        } else if filled == 0 && width > 1 {
            empty_rows.extend((record.len() > 1).then_some(line));
            continue;
        }
        for empty in empty_rows.drain(..) {
            values.extend(readers.iter_mut().map(|reader| reader.read("", lines.len())));
            lines.push(empty);
            kept.push(empty);
        }
        gaps.row_at(line);
        ensure!(
            record.len() >= width && filled <= width,
            "line {line} has {} cell(s), but the table has {width} column(s)",
            if filled > width { filled } else { record.len() },
        );
        let cells = readers.iter_mut().zip(record.cells());
        values.extend(cells.map(|(reader, text)| reader.read(text, lines.len())));
        lines.push(line);
    }
    if width == 1 {
        gaps.check_single_column()?;
    }
    // Unless every column lacks values in other rows too, such a row may be just a gap in a sheet.
    if let Some(line) =
        kept.first().filter(|_| readers.iter().any(|reader| reader.blanks == kept.len()))
    {
        bail!(
            "line {line}: every value is missing; write NA in it if it is a row, or else remove it"
        );
    }
    notes.extend(skipped_at_end(empty_rows.len()));

    let shown = readers.iter().map(Reader::decimals);
    let decimals = shown.fold(Decimals::default(), |a, b| Decimals {
        points: a.points || b.points,
        commas: a.commas || b.commas,
    });
    let columns = readers.into_iter().zip(Column::each_of(Sample::from_vec(values, width)?));
    // Semicolons are the delimiter where commas mark decimals and points may mark thousands.
    let fields = columns.map(|(reader, cells)| reader.finish(cells, decimals, delimiter == b';'));
    let table = Table {
        rows: lines.len(),
        names,
        notes,
        fields: fields.collect(),
        lines,
        ..Table::default()
    };
    check_totals(&table)?;
    Ok(table)
}

/// The note on so many empty rows below the table, if there are any.
pub fn skipped_at_end(rows: usize) -> Option<String> {
    (rows > 0).then(|| format!("{rows} row(s) with nothing in any cell, at the end, were skipped."))
}

/// Refuses a last row whose first word is one such as "Total", which no other row has.
fn check_totals(Table { fields, lines, .. }: &Table) -> Result<()> {
    let ends_in_word = |words: &&Words| words.codes.len() == lines.len();
    if let Some(words) = fields.iter().filter_map(|field| field.words.as_deref()).find(ends_in_word)
    {
        let (last, code) =
            (&words.levels[words.levels.len() - 1], Some(words.levels.len() as u32 - 1));
        if TOTALS.contains(&&*last.to_lowercase())
            && words.codes.iter().position(|&other| other == code) == Some(lines.len() - 1)
        {
            bail!(
                "line {}: {last:?} looks like a row of totals, and not an observation; remove it",
                lines[lines.len() - 1]
            );
        }
    }
    Ok(())
}

/// Empty lines between rows, which may be rows whose values are missing.
#[derive(Default)]
struct Gaps {
    last_row: Option<u64>,
    /// The first blank line between two rows.
    blank: Option<u64>,
    /// Whether some row directly follows another, so that the file is not just double-spaced.
    adjacent: bool,
}

impl Gaps {
    fn row_at(&mut self, line: u64) {
        match self.last_row.replace(line) {
            Some(last) if last + 1 == line => self.adjacent = true,
            Some(last) => self.blank = self.blank.or(Some(last + 1)),
            None => {}
        }
    }

    fn check_single_column(&self) -> Result<()> {
        match self.blank.filter(|_| self.adjacent) {
            None => Ok(()),
            Some(line) => bail!(
                "line {line} is blank, which in a file of one column may be a missing value; fill it in or remove it"
            ),
        }
    }
}
