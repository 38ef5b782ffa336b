//! What the first records of a file show under one delimiter: whether it fits, and which is the header.

use std::collections::HashSet;

use super::records::{Record, Records};
use crate::cells::{Cell, Missing, is_date};

/// The first records under one delimiter, without the empty ones.
pub struct Head {
    pub delimiter: u8,
    pub records: Vec<Record>,
}

pub fn is_comment(record: &Record) -> bool {
    let after_hash = record.cells().next().and_then(|cell| cell.strip_prefix('#'));
    after_hash.is_some_and(|rest| rest.parse::<u64>().is_err())
}

pub fn is_words(record: &Record) -> bool {
    !record.cells().any(|cell| Cell::parse(cell).is_number())
}

/// Whether it is 0, 1, 2, …, after any empty first cell.
fn counts_up(record: &Record) -> bool {
    let names = record.cells().skip(usize::from(record.cells().next() == Some("")));
    names.enumerate().all(|(k, name)| name == k.to_string())
}

impl Head {
    pub fn new(text: &str, delimiter: u8, missing: &Missing) -> Self {
        let mut reader = Records::new(text, delimiter, missing);
        let (mut records, mut record) = (Vec::new(), Record::default());
        // A fault is reported when the whole file is read.
        while reader.read(&mut record).unwrap_or(false) {
            records.extend((record.filled() > 0).then(|| record.clone()));
        }
        // The mark 0 for a missing cell is not meant for pandas' header 0, 1, 2, ….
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

    pub fn usual(&self, measure: impl Fn(&Record) -> usize) -> usize {
        let mut values: Vec<usize> = self.body().iter().map(measure).collect();
        values.sort_unstable();
        values.get(values.len() / 2).copied().unwrap_or(0)
    }

    /// The share of cells that are numbers, or less than that if the delimiter divides nothing.
    pub fn score(&self) -> f64 {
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
        self.records[1..].array_windows().all(|[one, next]| one.len() == next.len())
    }

    /// R's `write.table` gives each row a name, and the header no cell for it.
    pub fn has_row_names(&self) -> bool {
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
    /// them that could be a header. If the caller `is_told` whether there is one, it is the first.
    pub fn start(&self, filled: usize, is_told: bool) -> usize {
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
        headers.last().filter(|_| has_numbers && !is_told).unwrap_or(first)
    }

    pub fn is_header(&self, record: &Record) -> bool {
        let cells: Vec<Cell> = record.cells().map(Cell::parse).collect();
        if !cells.iter().any(|cell| cell.is_number()) {
            // A row of months, such as Jan-24, may name the columns below it.
            let is_data = |cell: &str| {
                cell.find('-') == Some(4) && cell.len() >= 10 && is_date(cell)
                    || is_date(cell) && self.body().iter().all(|below| below.cells().all(is_date))
            };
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

    /// pandas names columns 0, 1, 2, …. A short run of those is a header only where no row looks alike.
    fn is_numbering(&self, record: &Record) -> bool {
        let has_index = record.cells().next() == Some("");
        let all_whole = |other: &&Record| other.cells().all(|cell| Cell::parse(cell).is_whole());
        counts_up(record)
            && (has_index || record.len() > 4 || self.records.iter().filter(all_whole).count() == 1)
    }
}
