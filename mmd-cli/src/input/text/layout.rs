//! Finds, from a file's first lines, its delimiter, its header and where its data starts.

use std::collections::HashSet;

use anyhow::{Context, Result, ensure};

use super::records::{Record, Records};
use crate::input::Missing;
use crate::input::cell::{Cell, parse_time};

/// In order of preference. A comma comes late because it may be a decimal mark.
pub const DELIMITERS: [u8; 5] = [b'\t', b';', b'|', b',', b' '];

/// The layout is read from this many lines, or from the first few of them if they are very long.
const LINES: usize = 200;
const LONG_LINES: usize = 8;
const BYTES: usize = 1 << 16;

pub struct Layout {
    pub delimiter: u8,
    /// The number of columns.
    pub width: usize,
    pub names: Option<Vec<String>>,
    /// The line of the first row of data.
    pub first_line: u64,
    pub notes: Vec<String>,
}

/// The first records under one delimiter, without the empty ones.
struct Head {
    delimiter: u8,
    records: Vec<Record>,
}

fn is_comment(record: &Record) -> bool {
    let after_hash = record.cells().next().and_then(|cell| cell.strip_prefix('#'));
    after_hash.is_some_and(|rest| rest.parse::<u64>().is_err())
}

fn is_words(record: &Record) -> bool {
    !record.cells().any(|cell| Cell::parse(cell).is_number())
}

/// Whether it is 0, 1, 2, …, after any empty first cell.
fn counts_up(record: &Record) -> bool {
    let names = record.cells().skip(usize::from(record.cells().next() == Some("")));
    names.enumerate().all(|(k, name)| name == k.to_string())
}

impl Head {
    fn new(text: &str, delimiter: u8, missing: &Missing) -> Self {
        let mut reader = Records::new(text, delimiter, missing);
        let (mut records, mut record) = (Vec::new(), Record::default());
        // A fault is reported when the whole file is read.
        while reader.read(&mut record).unwrap_or(false) {
            records.extend((record.filled() > 0).then(|| record.clone()));
        }
        // `--missing 0` is not meant for pandas' header 0, 1, 2, ….
        let is_read =
            Records::new(text, delimiter, &Missing::default()).read(&mut record).unwrap_or(false);
        if let Some(first) =
            records.first_mut().filter(|_| is_read && record.filled() > 0 && counts_up(&record))
        {
            *first = record;
        }
        Self { delimiter, records }
    }

    /// The later records, which are past any title.
    fn body(&self) -> &[Record] {
        &self.records[self.records.len() / 2..]
    }

    fn usual(&self, measure: impl Fn(&Record) -> usize) -> usize {
        let mut values: Vec<usize> = self.body().iter().map(measure).collect();
        values.sort_unstable();
        values.get(values.len() / 2).copied().unwrap_or(0)
    }

    /// The share of cells that are numbers, or less than that if the delimiter divides nothing.
    fn score(&self) -> f64 {
        let cells = self.body().iter().flat_map(Record::cells).filter(|cell| !cell.is_empty());
        let numbers: Vec<bool> = cells.map(|cell| Cell::parse(cell).is_number()).collect();
        let share = numbers.iter().filter(|&&number| number).count() as f64 / numbers.len() as f64;
        match (self.usual(Record::len) > 1, self.delimiter) {
            // Words and dates have spaces too.
            (true, b' ') if (share > 0.0 || self.usual(Record::len) > 2) && self.is_regular() => {
                (share - 0.5).max(-0.0005)
            }
            (true, b' ') => share - 0.5,
            // A delimiter inside cells does not divide the header alike.
            (true, _) if self.records.iter().all(|r| r.len() == self.records[0].len()) => {
                share + 1.0
            }
            (true, _) => share,
            (false, b',') => -0.001,
            (false, _) => -1.0,
        }
    }

    /// Whether all records after the first have the same number of cells.
    fn is_regular(&self) -> bool {
        self.records[1..].windows(2).all(|pair| pair[0].len() == pair[1].len())
    }

    /// R's `write.table` gives each row a name, and the header no cell for it.
    fn has_row_names(&self) -> bool {
        let [header, rows @ ..] = &self.records[..] else { return false };
        let names: HashSet<_> = rows.iter().map(|row| row.cells().next()).collect();
        let is_named = |(number, row): (usize, &Record)| {
            row.len() == header.len() + 1
                && (row.starts_with_quote && header.starts_with_quote
                    || row.cells().next() == Some(&number.to_string()))
        };
        is_words(header)
            && !is_comment(header)
            && rows.len() > 1
            && names.len() == rows.len()
            && (1..).zip(rows).all(is_named)
            && (header.len() > 1 || header.starts_with_quote)
    }

    /// Whether a record of words is a row of categories. None of them may stand above numbers, and in most
    /// columns whose cells repeat, its word must come again.
    fn recurs(&self, record: &Record) -> bool {
        let below = self
            .records
            .iter()
            .filter(|other| other.line > record.line && !other.cells().eq(record.cells()));
        let mut columns = vec![Vec::new(); record.len()];
        below.for_each(|other| {
            columns.iter_mut().zip(other.cells()).for_each(|(column, cell)| column.push(cell))
        });
        let (mut repeating, mut again) = (0, 0);
        for (word, mut column) in
            record.cells().zip(columns).filter(|(cell, _)| Cell::parse(cell) == Cell::Text)
        {
            column.retain(|cell| Cell::parse(cell) != Cell::Missing);
            if 2 * column.iter().filter(|cell| Cell::parse(cell).is_number()).count() > column.len()
            {
                return false;
            }
            let comes_again = column.contains(&word);
            repeating += usize::from(
                comes_again || 2 * HashSet::<_>::from_iter(&column).len() <= column.len(),
            );
            again += usize::from(comes_again);
        }
        2 * again > repeating
    }

    /// The table starts at its first full record or, if lines of words follow that, at the last of
    /// them that could be a header.
    fn start(&self, filled: usize) -> usize {
        // A row of data may end in missing values.
        let is_whole_row = |record: &Record| {
            record.len() >= self.usual(Record::len)
                && (!is_words(record) || self.recurs(record))
                && !is_comment(record)
        };
        let is_full =
            |&k: &usize| self.records[k].filled() >= filled || is_whole_row(&self.records[k]);
        let first = (0..self.records.len()).find(is_full).unwrap_or(0);
        let is_text = |&k: &usize| is_words(&self.records[k]) || is_comment(&self.records[k]);
        let opening = (first..self.records.len() / 2).take_while(is_text);
        let lacks_values = |k: usize| {
            self.records[k]
                .cells()
                .any(|cell| !cell.is_empty() && Cell::parse(cell) == Cell::Missing)
        };
        let words = |k: usize| self.records[k].cells().filter(|cell| !cell.is_empty()).count();
        let follows = |k: usize| {
            !lacks_values(k) && (is_comment(&self.records[first]) || words(k) >= words(first))
        };
        let opening = opening.filter(|&k| k == first || follows(k));
        let headers = opening.filter(|k| is_full(k) && self.is_header(&self.records[*k]));
        let has_numbers =
            10 * self.body().iter().filter(|record| is_words(record)).count() <= self.body().len();
        headers.last().filter(|_| has_numbers).unwrap_or(first)
    }

    fn is_header(&self, record: &Record) -> bool {
        let cells: Vec<Cell> = record.cells().map(Cell::parse).collect();
        if !cells.iter().any(|cell| cell.is_number()) {
            let is_data = |cell: &str| parse_time(cell).is_some();
            return cells.contains(&Cell::Text)
                && !self.recurs(record)
                && !record.cells().all(is_data);
        }
        // Names may be whole numbers, such as years, but a fraction is data.
        let has_name = self.body().iter().any(|below| {
            let mut pairs = cells.iter().zip(below.cells());
            pairs.any(|(&cell, below)| cell == Cell::Text && Cell::parse(below).is_number())
        });
        cells.iter().all(|cell| cell.is_whole() || !cell.is_number())
            && (has_name || self.is_numbering(record) || self.names_fractions(record))
    }

    /// Distinct long numbers, such as years, above rows that hold nothing but fractions.
    fn names_fractions(&self, record: &Record) -> bool {
        let names: HashSet<&str> = record.cells().collect();
        let mut below =
            self.records.iter().filter(|r| r.line > record.line).flat_map(Record::cells);
        names.len() == record.len().max(2)
            && names.iter().all(|name| name.len() > 2)
            && below.all(|cell| !Cell::parse(cell).is_whole())
    }

    /// Refuses two columns of whole numbers that could as well be one column with decimal commas.
    fn check_split_numbers(&self, start: usize, has_header: bool) -> Result<()> {
        let rows = &self.records[start + usize::from(has_header)..];
        let digits =
            |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
        let fractions = rows.iter().map(|row| match *row.raw_cells().collect::<Vec<_>>() {
            [whole, fraction] if Cell::parse(whole).is_whole() && digits(fraction) => {
                Some(fraction)
            }
            _ => None,
        });
        let Some(fractions) = fractions.collect::<Option<Vec<_>>>() else { return Ok(()) };
        // Fractions are written to a fixed length, or without zeros at the end.
        let plausible = fractions.iter().all(|digits| digits.len() == fractions[0].len())
            || fractions.iter().all(|digits| *digits == "0" || !digits.ends_with('0'));
        // A name such as "weight, kg" is split too.
        let one_name =
            self.records[start].raw_cells().nth(1).is_some_and(|unit| unit.starts_with(' '))
                && fractions.iter().any(|digits| digits.len() > 1 && digits.starts_with('0'));
        ensure!(
            self.delimiter != b',' || rows.is_empty() || !plausible || (has_header && !one_name),
            "line {}: the comma could divide two columns or be part of one number; for two columns add a \
             header such as a,b, and for one save it with decimal points and no thousands separators",
            rows[0].line
        );
        Ok(())
    }

    /// pandas names columns 0, 1, 2, …. A short run of those is a header only where no row looks alike.
    fn is_numbering(&self, record: &Record) -> bool {
        let has_index = record.cells().next() == Some("");
        let all_whole = |other: &&Record| other.cells().all(|cell| Cell::parse(cell).is_whole());
        counts_up(record)
            && (has_index || record.len() > 4 || self.records.iter().filter(all_whole).count() == 1)
    }
}

impl Layout {
    pub fn detect(text: &str, delimiters: &[u8], missing: &Missing) -> Result<Self> {
        let mut end = 0;
        for (count, line) in text.split_inclusive('\n').take(LINES).enumerate() {
            if end < BYTES || count < LONG_LINES {
                end += line.len();
            }
        }
        let heads =
            delimiters.iter().rev().map(|&delimiter| Head::new(&text[..end], delimiter, missing));
        let heads = heads.filter(|head| !head.records.is_empty());
        let head = heads.max_by(|a, b| a.score().total_cmp(&b.score()));
        let head = head.context("line 1: the file has no data")?;
        let (fields, filled) = (head.usual(Record::len), head.usual(Record::filled));

        if head.has_row_names() {
            let names =
                std::iter::once("").chain(head.records[0].cells()).map(Into::into).collect();
            let (delimiter, first_line) = (head.delimiter, head.records[1].line);
            return Ok(Self {
                delimiter,
                width: fields,
                names: Some(names),
                first_line,
                notes: Vec::new(),
            });
        }
        let start = head.start(filled);
        let records = &head.records[..];
        let (titles, first) = (&records[..start], &records[start]);

        let names = head.is_header(first).then(|| {
            let mut names: Vec<String> =
                first.cells().take(first.filled()).map(Into::into).collect();
            // NumPy writes its header as a comment.
            if head.delimiter == b' ' && names[0] == "#" && names.len() > fields {
                names.remove(0);
            } else if let Some(name) = names[0].strip_prefix("# ") {
                names[0] = name.into();
            }
            names
        });
        titles.iter().try_for_each(|title| check_title(title, first, names.is_some(), filled))?;
        head.check_split_numbers(start, names.is_some())?;

        let mut notes = Vec::new();
        if !titles.is_empty() {
            notes.push(format!(
                "the {} line(s) of text above line {} were skipped.",
                titles.len(),
                first.line
            ));
        }
        if names.is_some() && !is_words(first) {
            notes.push(format!("line {} was read as the header.", first.line));
        }
        if names.is_none() {
            notes.push(format!("no header was found, so line {} was read as data.", first.line));
        }
        let widest = || widest(text, head.delimiter, first.line, fields);
        Ok(Self {
            delimiter: head.delimiter,
            width: names.as_ref().map_or_else(widest, Vec::len),
            first_line: first.line + u64::from(names.is_some()),
            names,
            notes,
        })
    }
}

/// The most cells, up to `fields`, that a row from `first_line` on fills. A delimiter may end every row.
fn widest(text: &str, delimiter: u8, first_line: u64, fields: usize) -> usize {
    let none = Missing::default();
    let (mut reader, mut record, mut widest) =
        (Records::new(text, delimiter, &none), Record::default(), 0);
    while widest < fields && reader.read(&mut record).unwrap_or(false) {
        if record.line >= first_line && record.filled() <= fields {
            widest = widest.max(record.filled());
        }
    }
    if widest == 0 { fields } else { widest }
}

/// Refuses to skip a line above the table that could be a header or a row of data.
fn check_title(title: &Record, first: &Record, has_header: bool, filled: usize) -> Result<()> {
    let (line, cells, next) = (title.line, title.filled(), first.line);
    if is_comment(title) {
        return Ok(());
    }
    ensure!(
        !has_header || cells != first.filled() || line + 1 < next,
        "lines {line} and {next} both hold words where numbers or one header are expected; \
         remove any row of units, and put a blank line below a title"
    );
    ensure!(
        has_header || (is_words(title) && cells + 1 < filled),
        "line {line} has {cells} cell(s), but line {next} has {filled}; if it is a header it must \
         name every column, and if commas are decimal marks the numbers need quotes"
    );
    Ok(())
}
