//! A file's columns, and the errors that say where one cannot be tested.

use anyhow::{Result, bail};

use super::{Field, Flaw};

#[derive(Default)]
pub struct Table {
    /// The file's name, for messages.
    pub file: String,
    pub rows: usize,
    /// The header, if there is one.
    pub names: Option<Vec<String>>,
    /// For an array, the dimensions of one row.
    pub row_shape: Option<Vec<usize>>,
    /// What was skipped or assumed.
    pub notes: Vec<String>,
    pub fields: Vec<Field>,
    /// In text or a sheet, the line on which each row starts.
    pub lines: Vec<u64>,
}

/// A column's position in a table, and what messages call it.
pub type Place<'a> = (usize, &'a str);

impl Table {
    pub fn get(&self, row: usize, column: usize) -> f64 {
        self.fields[column].cells.number(row)
    }

    /// Where to find a row, such as "data.csv: line 7".
    pub fn locate(&self, row: usize) -> String {
        match self.lines.get(row) {
            Some(line) => format!("{}: line {line}", self.file),
            None => format!("{}: row {}", self.file, row + 1),
        }
    }

    fn describe(&self, Flaw { row, problem }: &Flaw, name: &str) -> String {
        format!("{}, column {name:?}: {problem}", self.locate(*row))
    }

    /// What was assumed about these columns.
    pub fn remarks(&self, columns: &[Place]) -> impl Iterator<Item = String> {
        let remark = |&(at, name): &Place| {
            Some(format!("{}: column {name:?} {}.", self.file, self.fields[at].remark?))
        };
        columns.iter().filter_map(remark)
    }

    /// Checks that each of these columns holds one kind of cell, which may be missing.
    pub fn check_readable(&self, columns: &[Place]) -> Result<()> {
        for &(at, name) in columns {
            let field = &self.fields[at];
            if let Some(words) = &field.words {
                bail!(
                    "{}\nCorrect the cell. Or, if it stands for a missing value, give --missing {:?}; if the column holds \
                     categories, --categorical {name:?}; and to leave it out, --ignore {name:?}",
                    self.describe(&field.word.clone().unwrap_or_default(), name),
                    words.levels[0].chars().take(60).collect::<String>(),
                );
            }
            // NaN in an array is the mark of a failed computation.
            if let Some(fault) =
                field.fault.as_ref().or(field.missing.as_ref().filter(|_| self.row_shape.is_some()))
            {
                bail!(
                    "{}\nTo leave the column out, give --ignore {name:?}",
                    self.describe(fault, name)
                );
            }
        }
        Ok(())
    }

    /// Checks that each cell of these columns is a number or missing.
    pub fn check_numeric(&self, columns: &[Place]) -> Result<()> {
        let first =
            columns.iter().find_map(|&(at, name)| Some((self.fields[at].not_a_number()?, name)));
        first.map_or(Ok(()), |(flaw, name)| {
            bail!(
                "{}\nTo mark a row as unlabelled, leave the cell blank or write NA.",
                self.describe(flaw, name)
            )
        })
    }

    /// Checks that each cell of these columns is a number. `are_covariates` says that all could be left out.
    pub fn check_complete(&self, columns: &[Place], are_covariates: bool) -> Result<()> {
        let flawed = columns.iter().filter_map(|&(at, name)| {
            let field = &self.fields[at];
            Some((
                field.missing.iter().chain(field.not_a_number()).min_by_key(|flaw| flaw.row)?,
                at,
                name,
            ))
        });
        let flawed: Vec<(&Flaw, usize, &str)> = flawed.collect();
        let Some(&(flaw, at, name)) = flawed.first() else { return Ok(()) };
        let listed: Vec<&str> = flawed.iter().map(|&(.., name)| name).take(20).collect();
        let advice = match flawed.len() {
            count if count == columns.len() && !are_covariates => String::new(),
            1 => format!("\nCorrect the cell, or leave the column out with --ignore {name:?}"),
            count => format!(
                "\n{count} columns have such cells. Leave them out with --ignore {:?}",
                listed.join(",")
            ),
        };
        let field = &self.fields[at];
        let hint = match (
            field.fault.is_some() || field.words.is_some() || self.row_shape.is_some(),
            are_covariates,
        ) {
            (false, false) => "\nOnly --method auto takes categories and missing cells.",
            (false, true) if field.word.is_none() => {
                "\nOnly responses may be missing. If this column is one, name it in --responses."
            }
            _ => "",
        };
        bail!("{}{advice}{hint}", self.describe(flaw, name))
    }
}
