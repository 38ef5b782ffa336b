//! Splits text into records, each with the number of its line.

use std::borrow::Cow;

use anyhow::{Result, ensure};
use csv_core::ReadRecordResult;

use crate::cells::{Cell, Missing};

/// The cells of one row.
#[derive(Clone, Default)]
pub struct Record {
    pub line: u64,
    pub starts_with_quote: bool,
    /// The cells without their quotes, with one byte between each and the next.
    text: String,
    /// Where each cell ends.
    ends: Vec<usize>,
}

/// A cell without its padding. The CSV reader does not see a quote after ", " as one.
#[inline]
fn clean(field: &str) -> &str {
    let is_plain = |byte: &u8| (b'#'..=b'~').contains(byte);
    if field.as_bytes().first().is_some_and(is_plain)
        && field.as_bytes().last().is_some_and(is_plain)
    {
        return field;
    }
    let field = field.trim();
    field.strip_circumfix('"', '"').map_or(field, str::trim)
}

/// A bit for each of up to 64 bytes, which is set if the byte is the `delimiter`. Eight are compared at once.
#[inline]
fn places(block: &[u8], delimiter: u8) -> u64 {
    const LOW: u64 = u64::from_ne_bytes([0x7f; 8]);
    /// Multiplying by this gathers the top bit of each byte in the top byte.
    const GATHER: u64 = 0x0002_0408_1020_4081;
    let (words, rest) = block.as_chunks::<8>();
    let last = rest.iter().rfold(0, |found, &byte| found << 1 | u64::from(byte == delimiter));
    words.iter().rfold(last, |found, &word| {
        let differs = u64::from_le_bytes(word) ^ u64::from_ne_bytes([delimiter; 8]);
        let is_zero = !(((differs & LOW) + LOW) | differs | LOW);
        found << 8 | is_zero.wrapping_mul(GATHER) >> 56
    })
}

impl Record {
    /// A record on this `line` in which every cell is empty.
    pub fn blank(line: u64) -> Self {
        Self { line, ..Self::default() }
    }

    #[inline]
    fn place(&self, k: usize) -> std::ops::Range<usize> {
        self.ends.get(k).map_or(0..0, |&end| if k == 0 { 0 } else { self.ends[k - 1] + 1 }..end)
    }

    #[inline]
    fn raw_cell(&self, k: usize) -> &str {
        &self.text[self.place(k)]
    }

    /// A cell with its padding.
    #[inline]
    pub fn bytes(&self, k: usize) -> &[u8] {
        &self.text.as_bytes()[self.place(k)]
    }

    /// A cell past the last is empty.
    #[inline]
    pub fn cell(&self, k: usize) -> &str {
        clean(self.raw_cell(k))
    }

    pub fn cells(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.raw_cells().map(clean)
    }

    /// The cells with their padding.
    pub fn raw_cells(&self) -> impl DoubleEndedIterator<Item = &str> {
        (0..self.len()).map(|k| self.raw_cell(k))
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// The number of cells up to the last that is not empty.
    #[inline]
    pub fn filled(&self) -> usize {
        self.len() - self.cells().rev().take_while(|cell| cell.is_empty()).count()
    }

    /// Takes a line without quotes.
    #[inline]
    fn split(&mut self, line: &str, delimiter: u8) {
        self.text.push_str(line);
        for (start, block) in (0..).step_by(64).zip(line.as_bytes().chunks(64)) {
            let mut found = places(block, delimiter);
            while found != 0 {
                self.ends.push(start + found.trailing_zeros() as usize);
                found &= found - 1;
            }
        }
        self.ends.push(line.len());
    }

    fn push(&mut self, cell: &str) {
        self.text.push_str(cell);
        self.ends.push(self.text.len());
        self.text.push(',');
    }
}

pub struct Records<'t> {
    text: Cow<'t, str>,
    /// Where the next record starts, and its line.
    start: usize,
    line: u64,
    delimiter: u8,
    /// These cells are read as NA.
    missing: &'t Missing<'t>,
    /// Reads the records that have quotes, into these buffers.
    quoted: csv_core::Reader,
    buffers: (Vec<u8>, Vec<usize>),
}

impl<'t> Records<'t> {
    /// Lines must end in `\n` or `\r\n`. If the delimiter is a space, any run of blanks counts as one.
    pub fn new(text: &'t str, delimiter: u8, missing: &'t Missing<'t>) -> Self {
        let squeeze =
            |line: &str| line.split_ascii_whitespace().collect::<Vec<_>>().join(" ") + "\n";
        let text =
            if delimiter == b' ' { text.lines().map(squeeze).collect() } else { text.into() };
        let mut builder = csv_core::ReaderBuilder::new();
        let quoted =
            builder.delimiter(delimiter).terminator(csv_core::Terminator::Any(b'\n')).build();
        Self {
            text,
            start: 0,
            line: 1,
            delimiter,
            missing,
            quoted,
            buffers: (vec![0; 256], vec![0; 16]),
        }
    }

    /// The share of the text that has been read.
    pub fn progress(&self) -> f64 {
        self.start as f64 / self.text.len() as f64
    }

    /// Reads the next record that is not a blank line, and tells whether there was one.
    pub fn read(&mut self, record: &mut Record) -> Result<bool> {
        while self.start < self.text.len() {
            let rest = &self.text[self.start..];
            record.text.clear();
            record.ends.clear();
            (record.line, record.starts_with_quote) = (self.line, false);
            match memchr::memchr2(b'\n', b'"', rest.as_bytes()) {
                Some(at) if rest.as_bytes()[at] == b'"' => self.read_quoted(record)?,
                end => {
                    let line = &rest[..end.unwrap_or(rest.len())];
                    record.split(line.strip_suffix('\r').unwrap_or(line), self.delimiter);
                    (self.start, self.line) = (self.start + line.len() + 1, self.line + 1);
                    if record.len() == 1 && line.trim_ascii().is_empty() {
                        continue;
                    }
                }
            }
            if !self.missing.is_empty() && record.cells().any(|cell| self.missing.has_text(cell)) {
                let old = std::mem::replace(
                    record,
                    Record { text: String::new(), ends: Vec::new(), ..*record },
                );
                for cell in old.raw_cells() {
                    record.push(if self.missing.has_text(clean(cell)) { "NA" } else { cell });
                }
            }
            return Ok(true);
        }
        Ok(false)
    }

    fn read_quoted(&mut self, record: &mut Record) -> Result<()> {
        let (rest, (bytes, ends)) = (&self.text.as_bytes()[self.start..], &mut self.buffers);
        let (mut read, mut written, mut cells) = (0, 0, 0);
        loop {
            let (result, more, out, ended) =
                self.quoted.read_record(&rest[read..], &mut bytes[written..], &mut ends[cells..]);
            (read, written, cells) = (read + more, written + out, cells + ended);
            match result {
                ReadRecordResult::InputEmpty => {}
                ReadRecordResult::OutputFull => bytes.resize(2 * bytes.len(), 0),
                ReadRecordResult::OutputEndsFull => ends.resize(2 * ends.len(), 0),
                ReadRecordResult::Record | ReadRecordResult::End => break,
            }
        }
        let (raw, text) = (&self.text[self.start..][..read], str::from_utf8(&bytes[..written])?);
        let has_lines = text.contains('\n');
        for (start, &end) in std::iter::once(0).chain(ends.iter().copied()).zip(&ends[..cells]) {
            let cell = &text[start..end];
            if has_lines { record.push(&cell.replace("\r\n", "\n")) } else { record.push(cell) }
        }
        record.starts_with_quote = raw.trim_ascii_start().starts_with('"');
        self.start += read;
        self.line += if has_lines { raw.matches('\n').count() as u64 } else { 1 };
        if has_lines { check_quotes(raw, self.delimiter, record) } else { Ok(()) }
    }
}

/// Refuses a record of several lines in which a stray quote may have swallowed rows.
fn check_quotes(raw: &str, delimiter: u8, record: &Record) -> Result<()> {
    let line = record.line;
    ensure!(
        raw.matches('"').count().is_multiple_of(2),
        "line {line}: a quotation mark is never closed"
    );
    let is_row = |line: &&str| {
        let mut cells = line.split(char::from(delimiter));
        cells.clone().count() >= record.len()
            && cells.any(|cell| Cell::parse(cell.trim()).is_number())
    };
    ensure!(
        2 * raw.lines().filter(is_row).count() <= raw.trim().lines().count(),
        "line {line}: a quotation mark joins several lines that each look like a row; remove it, \
         or save the file with every text cell quoted and no line breaks in cells"
    );
    Ok(())
}
