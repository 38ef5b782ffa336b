//! Excel workbooks. A sheet is read as the text that it would be saved as, so that titles, headers and
//! cells follow the same rules.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{Cursor, Read, copy, sink};

use anyhow::{Context, Result, bail, ensure};
use calamine::{DataRef, ExcelDateTime, Reader, SheetType, SheetVisible, Xlsx};

use super::limits::{MOST_UNPACKED, check_size, check_unpacked};
use super::text;
use crate::field::{Cause, Flaw};
use crate::part::Part;
use crate::reading::Hints;

type Workbook<'b> = Xlsx<Cursor<&'b [u8]>>;

/// A row and a column, from 0.
type Place = (u32, u32);

/// A sheet whose cells fill less than one in this many places of their rectangle is no table.
const SPARSEST: usize = 1000;

/// A column whose times all fall within so many days of Excel's day 0 holds durations, and not dates.
const LONGEST_DURATION: f64 = 366.0;

const NOT_A_WORKBOOK: &str = "line 1: this is a zip file, but not a whole xlsx workbook; unpack it, or save it as xlsx or CSV";

#[derive(Default)]
struct Sheet {
    /// The text of each cell that is not empty.
    cells: Vec<(Place, String)>,
    /// The last row that has any cell, even an empty one.
    last_row: u32,
    /// For each column that has one, the first row of a formula whose value was not saved.
    unsaved: BTreeMap<u32, u32>,
}

pub fn read(bytes: &[u8], hints: &Hints) -> Result<Part<'static>> {
    let is_uncalculated = check_archive(bytes)?;
    let mut workbook = Xlsx::new(Cursor::new(bytes)).context(NOT_A_WORKBOOK)?;
    let sheets =
        workbook.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
    let sheets = Vec::from_iter(
        sheets.map(|sheet| (sheet.name.clone(), sheet.visible == SheetVisible::Visible)),
    );
    let mut found = Vec::new();
    for (name, is_visible) in &sheets {
        if hints.sheet.map_or(*is_visible, |wanted| {
            wanted.trim().to_lowercase() == name.trim().to_lowercase()
        }) {
            let sheet = Sheet::read(&mut workbook, name, is_uncalculated);
            found.push((name, sheet.with_context(|| format!("sheet {name:?} is damaged"))?));
        }
    }
    let names = Vec::from_iter(sheets.iter().map(|(name, _)| format!("{name:?}"))).join(", ");
    let option = hints.interface.option("sheet");
    if let (Some(wanted), []) = (hints.sheet, &found[..]) {
        bail!("{option} names {wanted:?}, but the sheets are {names}");
    }
    found.retain(|(_, sheet)| !sheet.cells.is_empty());
    ensure!(found.len() <= 1, "several sheets hold data; choose among {names} with {option}");
    let (name, sheet) = found.pop().context("line 1: the sheet has no data")?;
    sheet.into_part(hints).with_context(|| format!("sheet {name:?}"))
}

/// Checks the size and checksum of every file in the archive, which the workbook's reader does not.
/// Returns whether the workbook asks for its formulas to be calculated when it is opened.
fn check_archive(bytes: &[u8]) -> Result<bool> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).context(NOT_A_WORKBOOK)?;
    let (mut size, mut workbook) = (0, Vec::new());
    for index in 0..archive.len() {
        let file = archive.by_index(index).context(NOT_A_WORKBOOK)?;
        check_unpacked(size + file.size().min(MOST_UNPACKED + 1))?;
        let is_workbook = file.name_raw() == b"xl/workbook.xml";
        let mut file = file.take(MOST_UNPACKED + 1 - size);
        let copied =
            if is_workbook { copy(&mut file, &mut workbook) } else { copy(&mut file, &mut sink()) };
        size += copied.ok().context("the workbook is damaged: a checksum is wrong")?;
        check_unpacked(size)?;
    }
    Ok(String::from_utf8_lossy(&workbook).contains("fullCalcOnLoad=\"1\""))
}

impl Sheet {
    /// A program that writes a workbook which `is_uncalculated` may save 0 for every formula.
    fn read(workbook: &mut Workbook, name: &str, is_uncalculated: bool) -> Result<Self> {
        let (mut sheet, mut times, mut zeros) = (Self::default(), Vec::new(), Vec::new());
        let (mut reader, mut are_all_zero) =
            (workbook.worksheet_cells_reader(name)?, is_uncalculated);
        while let Some(cell) = reader.next_cell_with_formula_metadata()? {
            let (place @ (row, column), is_formula) = (cell.pos, cell.formula.is_some());
            sheet.last_row = sheet.last_row.max(row);
            if is_formula && are_all_zero {
                let is_zero = |value: &DataRef| matches!(value, DataRef::DateTime(time) if time.as_f64() == 0.0);
                are_all_zero = cell.value == DataRef::Float(0.0) || is_zero(&cell.value);
                zeros.push(place);
            }
            let text = match cell.value {
                DataRef::Empty if is_formula => {
                    sheet.unsaved.entry(column).or_insert(row);
                    "NA".into()
                }
                DataRef::Empty => continue,
                DataRef::Int(value) => value.to_string(),
                // One more decimal keeps 1.234 from being taken for a thousand.
                DataRef::Float(value) if value.fract() != 0.0 => format!("{value}0"),
                // An exponent says that the last digits are not exact.
                DataRef::Float(value) if value.abs() >= 1e15 => format!("{value:e}"),
                DataRef::Float(value) => value.to_string(),
                DataRef::Bool(value) => value.to_string(),
                DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
                    text
                }
                DataRef::SharedString(text) => text.into(),
                DataRef::Error(error) => error.to_string(),
                DataRef::DateTime(time) => {
                    times.push((place, time));
                    continue;
                }
            };
            sheet.cells.extend((!text.trim().is_empty()).then_some((place, text)));
        }
        drop(reader);
        for (row, column) in zeros.into_iter().filter(|_| are_all_zero) {
            sheet.unsaved.entry(column).or_insert(row);
        }
        let dates = times
            .iter()
            .filter(|(_, time)| !time.is_duration() && time.as_f64() > LONGEST_DURATION);
        let dated = BTreeSet::from_iter(dates.map(|((_, column), _)| *column));
        sheet.cells.extend(
            times.iter().map(|(place, time)| (*place, spell(time, dated.contains(&place.1)))),
        );
        sheet.cells.sort_by_key(|&(place, _)| place);
        sheet.fill_merged(&workbook.merge_cells_by_sheet_name(name)?)?;
        Ok(sheet)
    }

    /// A cell that is merged with those below it is the value of each of their rows.
    fn fill_merged(&mut self, ranges: &[calamine::Dimensions]) -> Result<()> {
        let (stored, last) = (self.cells.len(), self.cells.last().map_or(0, |((row, _), _)| *row));
        for range in ranges {
            let find = |place: Place| {
                self.cells[..stored].binary_search_by_key(&place, |&(place, _)| place)
            };
            let Ok(first) = find(range.start) else { continue };
            let below = (range.start.0..range.end.0.min(last)).map(|row| (row + 1, range.start.1));
            ensure!(
                self.cells.len() + below.len() <= SPARSEST * stored,
                "its merged cells are far more than the others"
            );
            let filled = below
                .filter(|&place| find(place).is_err())
                .map(|place| (place, self.cells[first].1.clone()));
            let filled = Vec::from_iter(filled);
            self.cells.extend(filled);
        }
        self.cells.sort_by_key(|&(place, _)| place);
        self.cells.dedup_by_key(|(place, _)| *place);
        Ok(())
    }

    /// Line k of the text is row k of the sheet. Columns with nothing in them are left out.
    fn into_part(self, hints: &Hints) -> Result<Part<'static>> {
        let Self { cells, last_row, unsaved } = self;
        let columns =
            Vec::from_iter(BTreeSet::from_iter(cells.iter().map(|((_, column), _)| *column)));
        let (first, last) = (cells[0].0.0, cells[cells.len() - 1].0.0);
        check_size(last as usize + 1, columns.len())?;
        ensure!(
            (last - first) as usize * columns.len() <= SPARSEST * cells.len(),
            "line {}: this cell is far below the others; remove it",
            u64::from(last) + 1
        );
        let (mut text, mut cells) = ("\n".repeat(first as usize), cells.into_iter().peekable());
        for row in first..=last {
            for &column in &columns {
                if let Some((_, cell)) = cells.next_if(|(place, _)| *place == (row, column)) {
                    text.extend([
                        "\"",
                        &cell.replace(['\n', '\r'], " ").replace('"', "\"\""),
                        "\"",
                    ]);
                }
                text.push(if column == columns[columns.len() - 1] { '\n' } else { '\t' });
            }
        }
        let mut part =
            text::parse(&text, &Hints { delimiter: Some(b'\t'), decimal: None, ..hints.clone() })?;
        part.notes.extend(text::skipped_at_end((last_row - last) as usize));
        for (field, column) in part.fields.iter_mut().zip(&columns) {
            let Some(&line) = unsaved.get(column) else { continue };
            let row = part.lines.partition_point(|&other| other <= line.into());
            let problem = "the formula has no saved value; open the workbook in a spreadsheet program, and save it";
            field.flaw = Some(Flaw::new(row, Cause::Value, problem).into());
        }
        Ok(part)
    }
}

/// A time to the millisecond, as a date or else as a duration.
fn spell(time: &ExcelDateTime, is_date: bool) -> String {
    if is_date {
        let (year, month, day, hour, minute, second, milli) = time.to_ymd_hms_milli();
        return format!(
            "{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}.{milli:03}"
        );
    }
    let (sign, millis) =
        (if time.as_f64() < 0.0 { "-" } else { "" }, (864e5 * time.as_f64()).abs().round() as u64);
    let (hours, minutes, seconds) = (millis / 3_600_000, millis / 60_000 % 60, millis / 1000 % 60);
    format!("{sign}{hours:02}:{minutes:02}:{seconds:02}.{:03}", millis % 1000)
}
