//! Delimited text, as spreadsheets, pandas, R and NumPy write it.

mod head;
mod layout;
mod records;

use anyhow::{Result, bail, ensure};
use rayon::prelude::*;

use super::limits::check_size;
use crate::cells::{Cell, Decimals, Reader, is_date};
use crate::field::Field;
use crate::part::Part;
use crate::reading::{Hints, Wanted};
use layout::Layout;
use records::{Record, Records};

/// How a last row that adds up the others starts.
const TOTALS: [&str; 5] = ["total", "totals", "total:", "grand total", "sum"];

/// Rows are split until they have this many cells, which fit a processor's cache. Their columns are
/// then read in parallel, in tasks of at least the second number of cells.
const BATCH: usize = 1 << 14;
const TASK: usize = 1 << 11;

/// The number of rows in a file is estimated from the length of this many.
const FORESEEN_AFTER: usize = BATCH + 1;

pub fn read(bytes: &[u8], hints: &Hints) -> Result<Part<'static>> {
    let (mut text, ..) = encoding_rs::UTF_8.decode(bytes);
    if memchr::memchr_iter(b'\r', text.as_bytes())
        .any(|at| text.as_bytes().get(at + 1) != Some(&b'\n'))
    {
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
    parse(&text, hints)
}

/// Lines must end in `\n` or `\r\n`.
pub fn parse(text: &str, hints: &Hints) -> Result<Part<'static>> {
    let layout = Layout::detect(text, hints)?;
    check_size(0, layout.width)?;
    let Body { readers, lines, empty_at_end, .. } = Body::read(text, &layout, hints)?;

    // A column that is not wanted may be the one that shows the file's decimal mark.
    let needs_signs = hints.decimal.is_none() && readers.iter().flatten().any(Reader::needs_signs);
    if needs_signs && readers.iter().any(Option::is_none) {
        return parse(text, &Hints { wanted: Wanted::default(), ..hints.clone() });
    }
    // Semicolons are the delimiter where commas mark decimals and points may mark thousands.
    let points_may_group = layout.delimiter == b';';
    let mut decimals = Decimals { given: hints.decimal, points_may_group, ..Decimals::default() };
    readers.iter().flatten().for_each(|reader| reader.add_signs(&mut decimals));
    let (rows, Layout { names, mut notes, .. }) = (lines.len(), layout);
    let finish = |reader: Option<Reader>| match reader {
        Some(reader) => reader.finish(rows, decimals).into(),
        None => Field::unread(rows),
    };
    notes.extend(skipped_at_end(empty_at_end));
    let fields = readers.into_iter().map(finish).collect();
    Ok(Part { rows, names, notes, fields, lines, ..Part::default() })
}

/// The note on so many empty rows below the table, if there are any.
pub fn skipped_at_end(rows: usize) -> Option<String> {
    (rows > 0).then(|| format!("{rows} row(s) with nothing in any cell, at the end, were skipped."))
}

/// The rows below the header.
struct Body {
    /// One for each column that is wanted.
    readers: Vec<Option<Reader>>,
    lines: Vec<u64>,
    /// The number of rows at the end with delimiters and nothing else.
    empty_at_end: usize,
    /// The first `waiting` of these are split, and not yet read.
    batch: Vec<Record>,
    waiting: usize,
}

impl Body {
    fn read(text: &str, layout: &Layout, hints: &Hints) -> Result<Self> {
        let Layout { delimiter, width, first_line, .. } = *layout;
        let is_wanted =
            |k: usize| layout.names.as_ref().is_none_or(|names| hints.wanted.has(&names[k]));
        let mut body = Self {
            readers: (0..width).map(|k| is_wanted(k).then(Reader::default)).collect(),
            lines: Vec::new(),
            empty_at_end: 0,
            batch: Vec::new(),
            waiting: 0,
        };
        // The lines of rows with delimiters and nothing else: those since the last row, and those kept.
        let (mut empty_rows, mut kept, mut gaps) = (Vec::new(), Vec::new(), Gaps::default());
        let (mut records, mut record) =
            (Records::new(text, delimiter, &hints.missing), Record::default());
        while records.read(&mut record)? {
            let (line, filled) = (record.line, record.filled());
            if line < first_line {
                continue;
            } else if filled == 0 && width > 1 {
                empty_rows.extend((record.len() > 1).then_some(line));
                continue;
            }
            empty_rows.iter().for_each(|&line| body.push(&mut Record::blank(line)));
            kept.append(&mut empty_rows);
            gaps.row_at(line);
            ensure!(
                record.len() >= width && filled <= width,
                "line {line} has {} cell(s), but the table has {width} column(s)",
                if filled > width { filled } else { record.len() },
            );
            body.push(&mut record);
            if body.lines.len() == FORESEEN_AFTER {
                // A little more room than seems needed saves moving a whole column for its last rows.
                let rows = (1.05 * FORESEEN_AFTER as f64 / records.progress()) as usize;
                body.readers.iter_mut().flatten().for_each(|reader| reader.reserve(rows));
                body.lines.reserve(rows);
            }
        }
        if let Some(last) = body.batch[..body.waiting].last() {
            check_totals(last, Records::new(text, delimiter, &hints.missing), first_line)?;
        }
        body.flush();
        if width == 1 {
            gaps.check_single_column()?;
        }
        // Unless every column lacks values in other rows too, such a row may be just a gap in a sheet.
        let is_otherwise_full = |reader: &Reader| reader.blanks == kept.len();
        if let Some(line) =
            kept.first().filter(|_| body.readers.iter().flatten().any(is_otherwise_full))
        {
            bail!(
                "line {line}: every value is missing; write NA in it if it is a row, or else remove it"
            );
        }
        Ok(Self { empty_at_end: empty_rows.len(), ..body })
    }

    /// Takes the record, and leaves one whose memory can be used again.
    #[inline]
    fn push(&mut self, record: &mut Record) {
        // Each visit to a column should read several cells, however wide the table is.
        if self.waiting >= 16 && self.waiting * self.readers.len() >= BATCH {
            self.flush();
        }
        if self.waiting == self.batch.len() {
            self.batch.push(Record::default());
        }
        self.lines.push(record.line);
        std::mem::swap(record, &mut self.batch[self.waiting]);
        self.waiting += 1;
    }

    fn flush(&mut self) {
        let (batch, first) = (&self.batch[..self.waiting], self.lines.len() - self.waiting);
        let columns =
            self.readers.par_iter_mut().enumerate().with_min_len(TASK.div_ceil(batch.len().max(1)));
        columns.for_each(|(k, reader)| {
            let Some(reader) = reader else { return };
            reader.read_all(batch.iter().map(|record| record.bytes(k)), first, |row| {
                batch[row].cell(k)
            });
        });
        self.waiting = 0;
    }
}

/// Refuses a `last` row whose first word is one such as "Total", which no other row of the `records` has.
fn check_totals(last: &Record, mut records: Records, first_line: u64) -> Result<()> {
    let is_word = |cell: &str| Cell::parse(cell) == Cell::Text && !is_date(cell);
    let first_word = last.cells().enumerate().find(|(_, cell)| is_word(cell));
    let Some((k, word)) = first_word.filter(|(_, word)| TOTALS.contains(&&*word.to_lowercase()))
    else {
        return Ok(());
    };
    let mut record = Record::default();
    while records.read(&mut record)? && record.line < last.line {
        if record.line >= first_line && record.cell(k) == word {
            return Ok(());
        }
    }
    bail!(
        "line {}: {word:?} looks like a row of totals, and not an observation; remove it",
        last.line
    )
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
