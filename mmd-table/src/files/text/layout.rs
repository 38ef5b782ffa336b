//! Finds, from a file's first lines, its delimiter, its header and where its data starts.

use anyhow::{Context, Result, ensure};

use super::head::{Head, is_comment, is_words};
use super::records::{Record, Records};
use crate::cells::{Cell, Decimal, Missing};
use crate::files::limits::NO_DATA;
use crate::reading::Hints;

/// These are in order of preference. A comma comes late because it may be a decimal mark.
const DELIMITERS: [u8; 5] = *b"\t;|, ";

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

/// The first records under the delimiter that the caller or the file names, or else under the one that
/// fits best. Also tells whether it was named.
fn best_head(text: &str, hints: &Hints) -> Result<(Head, bool)> {
    let mut end = 0;
    for (count, line) in text.split_inclusive('\n').take(LINES).enumerate() {
        if end < BYTES || count < LONG_LINES {
            end += line.len();
        }
    }
    // Excel takes its delimiter from a first line such as "sep=;".
    let first = text.lines().next().unwrap_or_default();
    let declared = match first.strip_circumfix('"', '"').unwrap_or(first).strip_prefix("sep=") {
        Some(mark) if mark.len() == 1 => Some(mark.as_bytes()[0]),
        _ => None,
    };
    let named = hints.delimiter.or(declared);
    // Commas can both divide cells and mark decimals only where numbers have quotes.
    let is_possible = |&mark: &u8| {
        mark != b',' || hints.decimal != Some(Decimal::Comma) || text[..end].contains('"')
    };
    let marks = named.map_or_else(
        || DELIMITERS.into_iter().rev().filter(is_possible).collect(),
        |mark| vec![mark],
    );
    let heads = marks.into_iter().map(|mark| {
        let mut head = Head::new(&text[..end], mark, &hints.missing);
        head.records.retain(|record| declared.is_none() || record.line > 1);
        head
    });
    let heads = heads.filter(|head| !head.records.is_empty()).map(|head| (head.score(), head));
    let (_, head) = heads.max_by(|a, b| a.0.total_cmp(&b.0)).context(NO_DATA)?;
    Ok((head, named.is_some()))
}

impl Layout {
    pub fn detect(text: &str, hints: &Hints) -> Result<Self> {
        let (head, is_named) = best_head(text, hints)?;
        let (delimiter, records) = (head.delimiter, &head.records[..]);
        let (fields, filled) = (head.usual(Record::len), head.usual(Record::filled));
        if hints.header != Some(false) && head.has_row_names() {
            let names =
                Some(std::iter::once("").chain(records[0].cells()).map(Into::into).collect());
            return Ok(Self {
                delimiter,
                width: fields,
                names,
                first_line: records[1].line,
                notes: Vec::new(),
            });
        }
        let start = head.start(filled, hints.header.is_some());
        let (titles, first) = (&records[..start], &records[start]);

        let names = hints.header.unwrap_or_else(|| head.is_header(first)).then(|| {
            let mut names: Vec<String> =
                first.cells().take(first.filled()).map(Into::into).collect();
            // NumPy writes its header as a comment.
            if delimiter == b' ' && names[0] == "#" && names.len() > fields {
                names.remove(0);
            } else if let Some(name) = names[0].strip_prefix("# ") {
                names[0] = name.into();
            }
            names
        });
        titles
            .iter()
            .try_for_each(|title| check_title(title, first, names.is_some(), filled, hints))?;
        if delimiter == b',' && !is_named && hints.decimal.is_none() {
            check_split_numbers(&records[start..], names.is_some(), hints)?;
        }

        let (mut notes, line) = (Vec::new(), first.line);
        if !titles.is_empty() {
            notes.push(format!(
                "the {} line(s) of text above line {line} were skipped.",
                titles.len()
            ));
        }
        match hints.header {
            None if names.is_none() => {
                notes.push(format!("no header was found, so line {line} was read as data."))
            }
            None if !is_words(first) => notes.push(format!("line {line} was read as the header.")),
            _ => {}
        }
        // A mark that the caller gave wrongly would make each line one cell.
        if let Some([name]) =
            names.as_deref().filter(|_| hints.delimiter.is_some() || hints.decimal.is_some())
            && name
                .bytes()
                .any(|byte| byte != b' ' && DELIMITERS.contains(&byte) && byte != delimiter)
        {
            let is_divided =
                |row: &Record| Cell::parse(row.cell(0)) == Cell::Text && !row.starts_with_quote;
            let rows = &records[start + 1..];
            ensure!(
                first.starts_with_quote || rows.is_empty() || !rows.iter().all(is_divided),
                "line {line}: {name:?} would be one column; check {}",
                hints.interface.option(if hints.delimiter.is_some() {
                    "delimiter"
                } else {
                    "decimal"
                })
            );
            notes.push(format!("{name:?} was read as one column."));
        }
        let width = names.as_ref().map_or_else(|| widest(text, delimiter, line, fields), Vec::len);
        Ok(Self { delimiter, width, first_line: line + u64::from(names.is_some()), names, notes })
    }
}

/// Refuses two columns of whole numbers that could as well be one column with decimal commas.
fn check_split_numbers(records: &[Record], has_header: bool, hints: &Hints) -> Result<()> {
    let rows = &records[usize::from(has_header)..];
    let digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let fractions = rows.iter().map(|row| match *row.raw_cells().collect::<Vec<_>>() {
        [whole, fraction] if Cell::parse(whole).is_whole() && digits(fraction) => Some(fraction),
        _ => None,
    });
    let Some(fractions) = fractions.collect::<Option<Vec<_>>>() else { return Ok(()) };
    // Fractions are written to a fixed length, or without zeros at the end.
    let plausible = fractions.iter().all(|digits| digits.len() == fractions[0].len())
        || fractions.iter().all(|digits| *digits == "0" || !digits.ends_with('0'));
    // A name such as "weight, kg" is split too.
    let one_name = records[0].raw_cells().nth(1).is_some_and(|unit| unit.starts_with(' '))
        && fractions.iter().any(|digits| digits.len() > 1 && digits.starts_with('0'));
    let [two, one] = ["delimiter", "decimal"].map(|option| hints.interface.choice(option, ","));
    ensure!(
        rows.is_empty() || !plausible || (has_header && !one_name),
        "line {}: the comma could divide two columns or be part of one number; for two columns give {two} \
         and for one {one}",
        rows[0].line
    );
    Ok(())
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
fn check_title(
    title: &Record,
    first: &Record,
    has_header: bool,
    filled: usize,
    hints: &Hints,
) -> Result<()> {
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
         name every column, and if commas are decimal marks, give {}",
        hints.interface.choice("decimal", ",")
    );
    Ok(())
}
