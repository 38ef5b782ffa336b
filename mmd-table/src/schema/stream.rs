//! Reads a table of text that arrives in pieces, each as soon as its lines are whole.

use super::batch::load;
use super::{Batch, Schema};
use crate::error::{Error, Result};
use crate::reading::Reading;
use crate::source::Source;

/// How the formats start that can only be read whole: gzip, Parquet, NPY, xlsx and UTF-16.
const WHOLE: [&[u8]; 6] =
    [b"\x1f\x8b", b"PAR1", b"\x93NUM", b"PK\x03\x04", b"\xff\xfe", b"\xfe\xff"];

/// A file that arrives in pieces.
#[derive(Debug, Default)]
pub struct Stream {
    name: String,
    /// The lines before the first row and whether they name the columns, once that row has come.
    head: Option<(Vec<u8>, bool)>,
    waiting: Vec<u8>,
    /// The bytes of those that were looked at, and the end of the last whole row among them.
    seen: usize,
    whole: usize,
    place: Place,
    /// The lines after the head that were read.
    lines: u64,
}

/// Where in a row a byte is.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Place {
    #[default]
    BeforeCell,
    InCell,
    InQuotes,
}

fn count_lines(bytes: &[u8]) -> u64 {
    bytes.iter().filter(|&&byte| byte == b'\n').count() as u64
}

impl Stream {
    /// Messages call it `name`.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// Takes more bytes, or none at the end. Returns any rows that they complete.
    pub fn read(
        &mut self,
        bytes: &[u8],
        schema: &Schema,
        reading: &Reading,
    ) -> Result<Option<Batch>> {
        self.waiting.extend(bytes);
        let is_text =
            self.head.is_some() || !WHOLE.iter().any(|start| self.waiting.starts_with(start));
        let before = self.whole;
        for (end, &byte) in (1..).zip(&self.waiting).skip(self.seen).take_while(|_| is_text) {
            self.place = match (self.place, byte) {
                // A second quote opens the cell again.
                (Place::InQuotes, b'"') => Place::BeforeCell,
                (Place::InQuotes, _) | (Place::BeforeCell, b'"') => Place::InQuotes,
                (_, b',' | b';' | b'\t' | b'|' | b'\n') => Place::BeforeCell,
                (place, b' ') => place,
                _ => Place::InCell,
            };
            self.whole =
                if byte == b'\n' && self.place != Place::InQuotes { end } else { self.whole };
        }
        self.seen = self.waiting.len();
        let end = if bytes.is_empty() { self.seen } else { self.whole };
        if end == 0 || end == before && !bytes.is_empty() {
            return Ok(None);
        }

        let (mut hints, head) =
            (reading.hints(1), self.head.as_ref().map_or(&[][..], |(head, _)| head));
        hints.header = hints.header.or(self.head.as_ref().map(|(_, is_named)| *is_named));
        let text = [head, &self.waiting[..end]].concat();
        let mut parts =
            load(Source::bytes(&self.name, text), &hints).map_err(|error| self.relocate(error))?;
        let Some(part) = parts.first_mut().filter(|part| part.rows > 0) else { return Ok(None) };
        let mut start = 0;
        if self.head.is_none() {
            let lines = self.waiting.split_inclusive(|&byte| byte == b'\n');
            start = lines
                .take(part.lines.first().map_or(0, |line| *line as usize - 1))
                .map(<[_]>::len)
                .sum();
            self.head = Some((self.waiting[..start].into(), part.names.is_some()));
        }
        part.lines.iter_mut().for_each(|line| *line += self.lines);
        self.lines += count_lines(&self.waiting[start.min(end)..end]);
        self.waiting.drain(..end);
        (self.seen, self.whole) = (self.waiting.len(), 0);
        schema.fit(parts, Some(self.name.clone()), reading).map(Some)
    }

    /// Makes the line that an error names a line of the whole stream.
    fn relocate(&self, error: Error) -> Error {
        let Error::File { file, message } = &error else { return error };
        let Some(rest) = message.strip_prefix("line ") else { return error };
        let (digits, rest) =
            rest.split_at(rest.find(|c: char| !c.is_ascii_digit()).unwrap_or(rest.len()));
        let Ok(line) = digits.parse::<u64>() else { return error };
        Error::File { file: file.clone(), message: format!("line {}{rest}", line + self.lines) }
    }
}
