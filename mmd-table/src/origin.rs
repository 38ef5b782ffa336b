//! Where the rows of a sample came from, and the errors that point to one of them.

use std::path::{Path, PathBuf};

use mmd_core::kernels::{LARGEST_VALUE, Side};

use crate::column::Column;
use crate::error::{Error, Result};
use crate::field::{Cause, Flaw};
use crate::part::Part;
use crate::reading::Interface;

/// Where the rows of a sample came from.
#[derive(Clone, Debug)]
pub struct Origin {
    path: Option<String>,
    side: Side,
    /// Each part's file, number of rows, and the line of each row if it has lines.
    parts: Vec<(Option<String>, usize, Vec<u64>)>,
    /// The file of each row, if they are images.
    files: Vec<PathBuf>,
    /// Where rows were counted or had no weight, the row of the table that each tested one stands for.
    pub(crate) kept: Vec<u32>,
    is_array: bool,
    interface: Interface,
}

/// A column of one sample, once its type is settled.
pub(crate) struct Settled<'a> {
    pub cells: Column<'a>,
    pub flaw: Option<Box<Flaw>>,
    /// What was assumed, as a predicate.
    pub remark: Option<&'static str>,
}

/// Some columns of one sample, each with its name.
pub(crate) type Named<'n, 'a> = [(&'n str, &'n Settled<'a>)];

impl Origin {
    /// Takes the lines out of the `parts`.
    pub(crate) fn new(
        path: Option<String>,
        side: Side,
        parts: &mut [Part],
        interface: Interface,
    ) -> Self {
        let is_array = parts.iter().all(|part| part.row_shape.is_some());
        let take =
            |part: &mut Part| (part.file.clone(), part.rows, std::mem::take(&mut part.lines));
        let files = parts
            .iter()
            .flat_map(|part| &part.images)
            .flat_map(|images| images.files.clone())
            .collect();
        Self {
            path,
            side,
            parts: parts.iter_mut().map(take).collect(),
            files,
            kept: Vec::new(),
            is_array,
            interface,
        }
    }

    /// The file, folder or glob, unless the sample was in memory.
    pub fn path(&self) -> Option<&str> {
        self.path.as_deref()
    }

    /// The row of the table that a tested row comes from. They differ only where rows were counted or had no
    /// weight.
    pub fn row(&self, tested: usize) -> usize {
        self.kept.get(tested).map_or(tested, |&row| row as usize)
    }

    /// The line on which a row starts, if the sample is one file of lines. Rows count from 0.
    pub fn line(&self, row: usize) -> Option<u64> {
        if let [(_, _, lines)] = &self.parts[..] { lines.get(row).copied() } else { None }
    }

    /// The file of a row, if the sample is a folder of images.
    pub fn file(&self, row: usize) -> Option<&Path> {
        self.files.get(row).map(PathBuf::as_path)
    }

    /// What messages call the sample.
    pub(crate) fn name(&self) -> String {
        self.path.clone().unwrap_or_else(|| self.side.to_string())
    }

    pub(crate) fn rows(&self) -> usize {
        self.parts.iter().map(|(_, rows, _)| rows).sum()
    }

    /// Where to find a row, such as "data.csv: line 7".
    pub(crate) fn locate(&self, mut row: usize) -> String {
        for (file, rows, lines) in &self.parts {
            match (file, lines.get(row)) {
                _ if row >= *rows => row -= rows,
                (Some(file), Some(line)) => return format!("{file}: line {line}"),
                (Some(file), None) => return format!("{file}: row {}", row + 1),
                (None, _) => break,
            }
        }
        format!("{}: row {row} (counting from 0)", self.name())
    }

    pub(crate) fn error(&self, name: &str, flaw: &Flaw, advice: &str) -> Error {
        let is_of_type = matches!(flaw.cause, Cause::Type | Cause::Word(_));
        let (place, message) = (self.locate(flaw.row), format!("{}{advice}", flaw.problem));
        Error::Cell { place, name: name.into(), message, is_of_type }
    }

    /// Checks that the default test can take each cell of these columns.
    pub(crate) fn check_readable(&self, columns: &Named) -> Result<()> {
        let setting = |option, value: &str| self.interface.setting(option, &[value]);
        for &(name, column) in columns {
            let Some(flaw) = column.flaw.as_deref() else { continue };
            let ignore = setting("ignore", name);
            let advice = match &flaw.cause {
                Cause::Word(word) => format!(
                    "\nCorrect the cell. Or, if it stands for a missing value, give {}; if the column holds \
                     categories, {}; and to leave it out, {ignore}",
                    setting("missing", word),
                    setting("categorical", name),
                ),
                Cause::DecimalMark => format!(
                    "\nGive the file's decimal mark with {}, or leave the column out with {ignore}",
                    self.interface.option("decimal")
                ),
                _ => format!("\nTo leave the column out, give {ignore}"),
            };
            return Err(self.error(name, flaw, &advice));
        }
        Ok(())
    }

    /// Checks that each cell of these responses is a finite number, or missing.
    pub(crate) fn check_responses(&self, columns: &Named) -> Result<()> {
        const ADVICE: &str = "\nTo mark a row as unlabelled, leave the cell blank or write NA.";
        for &(name, column) in columns {
            let flaw = column.flaw.as_deref().filter(|flaw| flaw.cause != Cause::Gap).cloned();
            if let Some(flaw) = flaw.or_else(|| first_gap(&column.cells, false)) {
                return Err(self.error(name, &flaw, ADVICE));
            }
        }
        Ok(())
    }

    /// Covariates may hold categories and missing cells, unless they are an array.
    pub(crate) fn check_covariates(&self, columns: &Named) -> Result<()> {
        if self.is_array { self.check_complete(columns) } else { self.check_readable(columns) }
    }

    /// Checks that each cell of these columns is a finite number.
    pub(crate) fn check_complete(&self, columns: &Named) -> Result<()> {
        let flawed = Vec::from_iter(columns.iter().filter_map(|&(name, column)| {
            let flaws =
                column.flaw.as_deref().cloned().into_iter().chain(first_gap(&column.cells, true));
            Some((name, flaws.min_by_key(|flaw| flaw.row)?))
        }));
        let Some((name, flaw)) = flawed.first() else { return Ok(()) };
        let listed = Vec::from_iter(flawed.iter().map(|&(name, _)| name).take(20));
        let ignore = self.interface.setting("ignore", &listed);
        let advice = match flawed.len() {
            count if count == columns.len() => String::new(),
            1 => format!("\nCorrect the cell, or leave the column out with {ignore}"),
            count => format!("\n{count} columns have such cells. Leave them out with {ignore}"),
        };
        let hint = match flaw.cause != Cause::Gap || self.is_array {
            true => String::new(),
            false => format!(
                "\nOnly {} takes categories, infinities and missing cells.",
                self.interface.choice("method", "auto")
            ),
        };
        Err(self.error(name, flaw, &(advice + &hint)))
    }
}

/// The first cell that is a category, is infinite or, if that `counts_missing`, is missing.
fn first_gap(cells: &Column, counts_missing: bool) -> Option<Flaw> {
    let start = if cells.levels().is_some() { 0 } else { cells.first_gap()? };
    (start..cells.rows()).find_map(|row| match cells.number(row) {
        value if value.is_nan() => {
            counts_missing.then(|| Flaw::new(row, Cause::Gap, "the value is missing"))
        }
        code if let Some(levels) = cells.levels() => {
            let start = String::from_iter(levels[code as usize].chars().take(60));
            let what = if start.parse::<f64>().is_ok() { "a category" } else { "not a number" };
            Some(Flaw::new(row, Cause::Gap, format!("{start:?} is {what}")))
        }
        value => (value.abs() > LARGEST_VALUE).then(|| Flaw::of_number(row, value, Cause::Gap)),
    })
}
