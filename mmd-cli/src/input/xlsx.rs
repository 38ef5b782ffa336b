//! Excel workbooks. A sheet is read as the text that it would be saved as, so that titles, headers and
//! cells follow the same rules.

use std::io::Cursor;

use anyhow::{Context, Result, bail, ensure};
use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx};

use super::{Reading, Table, check_size, text};

type Workbook<'b> = Xlsx<Cursor<&'b [u8]>>;

/// The row and column of each cell that is not empty, from 0, and its text.
type Cells = Vec<((u32, u32), String)>;

/// A sheet whose cells fill less than one in this many places of their rectangle is no table.
const SPARSEST: usize = 1000;

pub fn read(bytes: &[u8], reading: &Reading) -> Result<Table> {
    let mut workbook = Xlsx::new(Cursor::new(bytes)).context("line 1: this is a zip file, but not a whole xlsx workbook; unpack it, or save it as xlsx or CSV")?;
    let sheets =
        workbook.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
    let sheets = Vec::from_iter(
        sheets.map(|sheet| (sheet.name.clone(), sheet.visible == SheetVisible::Visible)),
    );
    let mut found = Vec::new();
    for (name, is_visible) in &sheets {
        if reading.sheet.map_or(*is_visible, |wanted| {
            wanted.trim().to_lowercase() == name.trim().to_lowercase()
        }) {
            found.push((
                name,
                cells(&mut workbook, name).with_context(|| format!("sheet {name:?} is damaged"))?,
            ));
        }
    }
    let names = Vec::from_iter(sheets.iter().map(|(name, _)| format!("{name:?}"))).join(", ");
    if let (Some(wanted), []) = (reading.sheet, &found[..]) {
        bail!("--sheet names {wanted:?}, but the sheets are {names}");
    }
    found.retain(|(_, (cells, _))| !cells.is_empty());
    ensure!(found.len() <= 1, "several sheets hold data; choose among {names} with --sheet");
    let (name, (cells, last_row)) = found.pop().context("line 1: the sheet has no data")?;
    let skipped = last_row - cells.iter().map(|((row, _), _)| *row).max().unwrap_or(last_row);
    let mut table =
        text::parse(&as_text(cells)?, b"\t", reading).with_context(|| format!("sheet {name:?}"))?;
    table.notes.extend(text::skipped_at_end(skipped as usize));
    Ok(table)
}

/// With the last row that has any cell, even an empty one.
fn cells(workbook: &mut Workbook, sheet: &str) -> Result<(Cells, u32)> {
    let (mut reader, mut cells, mut last_row) =
        (workbook.worksheet_cells_reader(sheet)?, Vec::new(), 0);
    while let Some(cell) = reader.next_cell()? {
        last_row = last_row.max(cell.get_position().0);
        let text = match cell.get_value() {
            DataRef::Empty => continue,
            DataRef::Int(value) => value.to_string(),
            // One more decimal keeps 1.234 from being taken for a thousand.
            DataRef::Float(value) if value.fract() != 0.0 => format!("{value}0"),
            DataRef::Float(value) => value.to_string(),
            DataRef::Bool(value) => value.to_string(),
            DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
                text.clone()
            }
            DataRef::SharedString(text) => (*text).into(),
            DataRef::Error(error) => error.to_string(),
            DataRef::DateTime(time) if time.is_duration() => {
                ((864e5 * time.as_f64()).round() / 1e3).to_string()
            }
            DataRef::DateTime(time) => {
                let (year, month, day, hour, minute, second, milli) = time.to_ymd_hms_milli();
                let clock = format!("{hour:02}:{minute:02}:{second:02}");
                if time.as_f64() < 1.0 {
                    clock
                } else {
                    format!("{year:04}-{month:02}-{day:02} {clock}.{milli:03}")
                }
            }
        };
        cells.extend((!text.trim().is_empty()).then(|| (cell.get_position(), text)));
    }
    Ok((cells, last_row))
}

/// Line k is row k of the sheet. Columns with nothing in them are left out.
fn as_text(mut cells: Cells) -> Result<String> {
    cells.sort_by_key(|&(place, _)| place);
    let mut columns = Vec::from_iter(cells.iter().map(|((_, column), _)| *column));
    columns.sort_unstable();
    columns.dedup();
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
                text.extend(["\"", &cell.replace(['\n', '\r'], " ").replace('"', "\"\""), "\""]);
            }
            text.push(if column == columns[columns.len() - 1] { '\n' } else { '\t' });
        }
    }
    Ok(text)
}
