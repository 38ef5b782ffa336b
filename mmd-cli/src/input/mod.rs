//! Reads a file into a table of numbers, remembering what was wrong with each column.
//!
//! A column that is not numeric is an error only if it is tested.

mod npy;
mod text;

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use mmd_core::kernels::{Element, Sample};

/// Far above any image or embedding, and low enough that the bookkeeping for each column stays small.
const MOST_COLUMNS: usize = 2_000_000;

/// Row-major values. A cell that is not a number holds NaN.
enum Values {
    F64(Vec<f64>),
    F32(Vec<f32>),
    U8(Vec<u8>),
}

/// A cell that cannot be tested.
#[derive(Clone)]
struct Flaw {
    row: usize,
    problem: String,
}

/// What is wrong with a column.
#[derive(Clone, Default)]
struct Flaws {
    /// The first missing value, which in a response marks an unlabelled row.
    missing: Option<Flaw>,
    other: Option<Flaw>,
}

pub struct Table {
    /// The file's name, for messages.
    pub file: String,
    pub rows: usize,
    /// The header, if there is one.
    pub names: Option<Vec<String>>,
    /// The number of columns or, for an array of images, the dimensions of one.
    pub row_shape: Vec<usize>,
    /// What was skipped or assumed.
    pub notes: Vec<String>,
    values: Values,
    /// One entry for each column.
    flaws: Vec<Flaws>,
    /// In a text file, the line on which each row starts.
    lines: Vec<u64>,
}

/// A column's position in a table, and what messages call it.
pub type Place<'a> = (usize, &'a str);

pub fn read(path: &Path) -> Result<Table> {
    let file = path.display().to_string();
    let bytes = std::fs::read(path).with_context(|| format!("cannot read {file}"))?;
    let is_npy = bytes.starts_with(npy::MAGIC);
    let table = if is_npy { npy::read(&file, &bytes) } else { text::read(&file, &bytes) };
    let table = table.with_context(|| file.clone())?;
    ensure!(table.rows >= 2, "{file} has {} row(s) of data, but at least 2 are needed", table.rows);
    Ok(table)
}

fn check_width(columns: usize) -> Result<()> {
    ensure!(columns > 0, "there are 0 columns, but at least 1 is needed");
    ensure!(
        columns <= MOST_COLUMNS,
        "there are {columns} columns, but the limit is {MOST_COLUMNS}"
    );
    Ok(())
}

/// Why a number cannot be tested, if it cannot.
fn out_of_range(value: f64) -> Option<String> {
    use mmd_core::kernels::LARGEST_VALUE;
    let problem = || {
        format!("{value:e} cannot be tested: values must be finite and within ±{LARGEST_VALUE:e}")
    };
    (value.is_nan() || value.abs() > LARGEST_VALUE).then(problem)
}

impl Table {
    pub fn width(&self) -> usize {
        self.flaws.len()
    }

    pub fn get(&self, row: usize, column: usize) -> f64 {
        let at = row * self.width() + column;
        match &self.values {
            Values::F64(values) => values[at],
            Values::F32(values) => values[at].into(),
            Values::U8(values) => values[at].into(),
        }
    }

    /// Where to find a row, such as "data.csv: line 7".
    pub fn locate(&self, row: usize) -> String {
        match self.lines.get(row) {
            Some(line) => format!("{}: line {line}", self.file),
            None => format!("{}: row {}", self.file, row + 1),
        }
    }

    /// Checks that each cell of these columns is a number or missing.
    pub fn check_numeric(&self, columns: &[Place]) -> Result<()> {
        let first =
            columns.iter().find_map(|&(at, name)| Some((self.flaws[at].other.as_ref()?, name)));
        first.map_or(Ok(()), |(flaw, name)| {
            bail!(
                "{}\nTo mark a row as unlabelled, leave the cell blank or write NA.",
                self.describe(flaw, name)
            )
        })
    }

    /// Checks that each cell of these columns is a number. `dispensable` says that all could be left out.
    pub fn check_complete(&self, columns: &[Place], dispensable: bool) -> Result<()> {
        let flawed = columns.iter().filter_map(|&(at, name)| {
            let Flaws { missing, other } = &self.flaws[at];
            Some((missing.iter().chain(other).min_by_key(|flaw| flaw.row)?, at, name))
        });
        let flawed: Vec<(&Flaw, usize, &str)> = flawed.collect();
        let Some(&(flaw, at, name)) = flawed.first() else { return Ok(()) };
        let listed: Vec<&str> = flawed.iter().map(|&(.., name)| name).take(20).collect();
        let advice = match flawed.len() {
            count if count == columns.len() && !dispensable => String::new(),
            1 => format!("\nCorrect the cell, or leave the column out with --ignore {name:?}"),
            count => format!(
                "\n{count} columns have such cells. Leave them out with --ignore {:?}",
                listed.join(",")
            ),
        };
        let hint = match self.flaws[at].other.is_none() {
            true => {
                "\nOnly responses may be missing. If this column is one, name it in --responses."
            }
            false => "",
        };
        bail!("{}{advice}{hint}", self.describe(flaw, name))
    }

    fn describe(&self, Flaw { row, problem }: &Flaw, name: &str) -> String {
        format!("{}, column {name:?}: {problem}", self.locate(*row))
    }

    /// These columns, each of which must be complete.
    pub fn into_sample(self, columns: &[Place]) -> Result<Sample<'static>> {
        self.check_complete(columns, false)?;
        let (width, places) = (self.width(), columns.iter().map(|&(at, _)| at).collect::<Vec<_>>());
        match self.values {
            Values::F64(values) => select(values, width, &places),
            Values::F32(values) => select(values, width, &places),
            Values::U8(values) => select(values, width, &places),
        }
    }
}

fn select<T: Element>(
    mut values: Vec<T>,
    width: usize,
    places: &[usize],
) -> Result<Sample<'static>> {
    if !places.iter().copied().eq(0..width) {
        values = values.chunks(width).flat_map(|row| places.iter().map(|&at| row[at])).collect();
    }
    Ok(Sample::from_vec(values, places.len())?)
}
