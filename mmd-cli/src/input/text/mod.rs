//! Delimited text, as spreadsheets, pandas, R and NumPy write it.

mod cell;
mod layout;
mod records;

use anyhow::{Result, bail, ensure};

use super::{Flaw, Flaws, Table, Values, check_width, out_of_range};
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
    let (mut values, mut lines, mut empty_rows) = (Vec::new(), Vec::new(), 0);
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
        let cells = columns.iter_mut().zip(record.cells());
        values.extend(cells.map(|(column, text)| column.read(text, lines.len())));
        lines.push(line);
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
    let flaws = columns
        .into_iter()
        .map(|column| column.flaws(points_may_group, commas_may_group))
        .collect();
    let notes = notes.into_iter().map(|note| format!("{file}: {note}")).collect();
    let (rows, values) = (values.len() / width, Values::F64(values));
    Ok(Table {
        file: file.into(),
        rows,
        names,
        row_shape: vec![width],
        notes,
        values,
        flaws,
        lines,
    })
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
            bail!("line {empty}: every value is missing; fill the row in or remove it");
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
    flaws: Flaws,
    /// For each [`Mark`], the row and text of the first number written with it.
    first: [Option<(usize, String)>; 5],
}

impl Column {
    fn read(&mut self, text: &str, row: usize) -> f64 {
        let (cell, flaw) = (Cell::parse(text), |problem| Flaw { row, problem });
        let Flaws { missing, other } = &mut self.flaws;
        match cell {
            _ if other.is_some() => {}
            Cell::Number(value, mark) => {
                self.first[mark as usize].get_or_insert_with(|| (row, text.into()));
                *other = out_of_range(value).map(flaw);
            }
            Cell::Missing if missing.is_none() => {
                *missing = Some(flaw(format!("the value is missing ({text:?})")));
            }
            Cell::Missing => {}
            Cell::Text => {
                let start: String = text.chars().take(60).collect();
                *other = Some(flaw(format!("{start:?} is not a number")));
            }
        }
        if let Cell::Number(value, _) = cell { value } else { f64::NAN }
    }

    /// If every cell is a number, the first whose meaning is in doubt is the flaw.
    fn flaws(self, points_may_group: bool, commas_may_group: bool) -> Flaws {
        let [_, point, point_or_group, comma, comma_or_group] = self.first;
        let grouped = |(row, text): (usize, String)| {
            let advice = "save the file with commas between cells, decimal points and no thousands separators";
            let problem =
                format!("the separator in {text:?} could mark decimals or thousands; {advice}");
            Flaw { row, problem }
        };
        let mixed = point.and(comma.or(comma_or_group.clone())).map(|(row, text)| {
            let problem = format!(
                "{text:?} has a comma, but other numbers in the column have a decimal point"
            );
            Flaw { row, problem }
        });
        let doubtful = point_or_group
            .filter(|_| points_may_group)
            .or(comma_or_group.filter(|_| commas_may_group));
        Flaws { other: self.flaws.other.or(mixed).or(doubtful.map(grouped)), ..self.flaws }
    }
}
