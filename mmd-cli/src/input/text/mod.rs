//! Delimited text, as spreadsheets, pandas, R and NumPy write it.

mod cell;
mod layout;
mod records;

use anyhow::{Result, bail, ensure};

use super::{Flaw, Table, Values, check_width, out_of_range};
use cell::{Cell, Mark};
use layout::Layout;
use records::{Record, Records};

pub fn read(file: &str, bytes: &[u8]) -> Result<Table> {
    let (mut text, ..) = encoding_rs::UTF_8.decode(bytes);
    if text.contains('\r') {
        text = text.replace("\r\n", "\n").replace('\r', "\n").into();
    }
    if let Some(at) = text.find('\0') {
        bail!(
            "line {}: this is not CSV text or an NPY array (unpack a compressed file, and save a spreadsheet as UTF-8 CSV)",
            text[..at].matches('\n').count() + 1
        );
    }
    let Layout { delimiter, width, names, first_line, mut notes } = Layout::detect(&text)?;
    check_width(width)?;

    let mut columns = vec![Column::default(); width];
    let (mut values, mut empty_rows) = (Vec::new(), 0);
    let (mut records, mut record) = (Records::new(&text, delimiter), Record::default());
    let mut gaps = Gaps::default();
    while records.read(&mut record)? {
        let (line, filled) = (record.line, record.filled());
        if line < first_line {
            continue;
        } else if filled == 0 && width > 1 {
            if record.len() > 1 {
                empty_rows += 1;
                gaps.empty_row.get_or_insert(line);
            }
            continue;
        }
        gaps.row_at(line)?;
        ensure!(
            record.len() >= width && filled <= width,
            "line {line} has {} cell(s), but the table has {width} column(s)",
            if filled > width { filled } else { record.len() },
        );
        values.extend(
            columns.iter_mut().zip(record.cells()).map(|(column, text)| column.read(text, line)),
        );
    }
    if width == 1 {
        gaps.check_single_column()?;
    }
    if empty_rows > 0 {
        notes.push(format!(
            "{empty_rows} row(s) with nothing in any cell, at the end, were skipped."
        ));
    }

    let uses = |mark: Mark| columns.iter().any(|column| column.first[mark as usize].is_some());
    // Semicolons are the delimiter where commas mark decimals and points may mark thousands.
    let points_may_group = uses(Mark::Comma) || (delimiter == b';' && !uses(Mark::Point));
    let commas_may_group = !uses(Mark::Comma);
    let flaws =
        columns.into_iter().map(|column| column.flaw(points_may_group, commas_may_group)).collect();
    let notes = notes.into_iter().map(|note| format!("{file}: {note}")).collect();
    let (rows, values) = (values.len() / width, Values::F64(values));
    Ok(Table { file: file.into(), rows, names, row_shape: vec![width], notes, values, flaws })
}

/// Empty lines between rows, which may be rows whose values are missing.
#[derive(Default)]
struct Gaps {
    last_row: Option<u64>,
    /// The first row with delimiters and nothing else.
    empty_row: Option<u64>,
    /// The first blank line between two rows.
    blank: Option<u64>,
    /// Whether some row directly follows another, so that the file is not just double-spaced.
    adjacent: bool,
}

impl Gaps {
    fn row_at(&mut self, line: u64) -> Result<()> {
        if let Some(empty) = self.empty_row {
            bail!(
                "line {empty}: every value is missing, but this test needs a number in every cell"
            );
        }
        match self.last_row.replace(line) {
            Some(last) if last + 1 == line => self.adjacent = true,
            Some(last) => self.blank = self.blank.or(Some(last + 1)),
            None => {}
        }
        Ok(())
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

/// What has been seen in a column.
#[derive(Clone, Default)]
struct Column {
    flaw: Option<Flaw>,
    /// For each [`Mark`], the line and text of the first number written with it.
    first: [Option<(u64, String)>; 5],
}

fn flaw(line: u64, problem: String) -> Flaw {
    Flaw { place: format!("line {line}"), problem }
}

impl Column {
    fn read(&mut self, text: &str, line: u64) -> f64 {
        let cell = Cell::parse(text);
        if self.flaw.is_none() {
            let problem = match cell {
                Cell::Number(value, mark) => {
                    self.first[mark as usize].get_or_insert_with(|| (line, text.into()));
                    out_of_range(value)
                }
                Cell::Missing => Some(format!(
                    "the value is missing ({text:?}), but this test needs a number in every cell"
                )),
                Cell::Text => {
                    Some(format!("{:?} is not a number", text.chars().take(60).collect::<String>()))
                }
            };
            self.flaw = problem.map(|problem| flaw(line, problem));
        }
        if let Cell::Number(value, _) = cell { value } else { f64::NAN }
    }

    /// The first cell that is not a number or, failing that, the first whose meaning is in doubt.
    fn flaw(self, points_may_group: bool, commas_may_group: bool) -> Option<Flaw> {
        let [_, point, point_or_group, comma, comma_or_group] = self.first;
        let grouped = |(line, text): (u64, String)| {
            let advice = "save the file without thousands separators and with decimal points";
            flaw(
                line,
                format!("the separator in {text:?} could mark decimals or thousands; {advice}"),
            )
        };
        let mixed = point.and(comma.or(comma_or_group.clone())).map(|(line, text)| {
            flaw(
                line,
                format!(
                    "{text:?} has a comma, but other numbers in the column have a decimal point"
                ),
            )
        });
        let doubtful = point_or_group
            .filter(|_| points_may_group)
            .or(comma_or_group.filter(|_| commas_may_group));
        self.flaw.or(mixed).or(doubtful.map(grouped))
    }
}
