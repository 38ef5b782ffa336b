//! Decides which columns are tested, and checks that they can be.

use anyhow::{Result, anyhow, ensure};
use mmd_core::kernels::Side;
use mmd_drift::{Comparison, Error, Match, Matching, Selection};

use crate::arguments::{Method, TestArguments};
use crate::input::{Place, Table};
use crate::kinds;
use crate::labelled::{self, Covariates};

pub struct Samples {
    /// The columns that are tested. If responses were named, the labelled rows of those.
    pub comparison: Comparison<'static>,
    /// Those of each file, if responses were named.
    pub covariates: Option<[Covariates; 2]>,
    /// What was skipped or assumed on the way.
    pub notes: Vec<String>,
}

pub fn align(tables: &mut [Table; 2], arguments: &TestArguments) -> Result<Samples> {
    let aligned = choose(tables, arguments);
    aligned
        .map_err(|error| error.downcast().map_or_else(|other| other, |error| reword(error, tables)))
}

/// Keeps the responses, and the columns asked for or else all but row labels, less those ignored.
fn choose(tables: &mut [Table; 2], arguments: &TestArguments) -> Result<Samples> {
    let mut notes: Vec<String> =
        tables.iter_mut().flat_map(|table| table.notes.drain(..)).collect();
    let names = names(tables, &mut notes)?;
    let cells = |tables: &[Table; 2]| -> Result<[mmd_drift::Table<'static>; 2]> {
        let one = |side: usize| {
            mmd_drift::Table::new(
                names[side].iter().zip(tables[side].fields.iter().map(|field| field.cells.clone())),
            )
        };
        Ok([one(0)?, one(1)?])
    };
    let mut matching = Matching::new(cells(tables)?.each_ref())?;
    let categorical = matching.find("categorical", &arguments.categorical)?;
    matching
        .columns
        .iter()
        .for_each(|column| kinds::settle(column, tables, categorical.contains(column)));
    let cells = cells(tables)?;

    let responses = matching.find("responses", &arguments.responses)?;
    let ignored = matching.find("ignore", &arguments.ignore)?;
    ensure!(
        !responses.iter().any(|column| ignored.contains(column)),
        "a column is named in both --responses and --ignore"
    );
    matching.select(
        cells.each_ref(),
        &Selection { columns: arguments.columns.clone(), ignore: arguments.ignore.clone() },
    )?;
    matching.columns.retain(|column| !responses.contains(column));
    matching.left_out.retain(|(name, _)| responses.iter().all(|column| column.name != *name));
    notes.extend(matching.note("--columns"));
    if !responses.is_empty() {
        return partly_labelled(tables, &responses, &matching.columns, notes);
    }

    // A list that could not be read is one empty column, which has no partner for that reason alone.
    for (side, table) in tables.iter().enumerate() {
        let mut unread = places(&matching.columns, side);
        unread.retain(|&(at, _)| {
            table.fields[at].fault.is_some() && table.fields[at].numbers().next().is_none()
        });
        table.check_readable(&unread)?;
    }
    // A column that one file lacks is told before any fault in a cell.
    matching.columns.iter().try_for_each(Match::check)?;
    for (side, table) in tables.iter().enumerate() {
        let places = places(&matching.columns, side);
        match arguments.method {
            Method::Auto => table.check_readable(&places)?,
            _ => table.check_complete(&places, false)?,
        }
        notes.extend(table.remarks(&places));
    }
    Ok(Samples {
        comparison: Comparison::of_matching(matching, cells.each_ref())?,
        covariates: None,
        notes,
    })
}

fn partly_labelled(
    tables: &[Table; 2],
    responses: &[Match],
    covariates: &[Match],
    mut notes: Vec<String>,
) -> Result<Samples> {
    if let Err(Error::OneSided { name, lacking }) = responses.iter().try_for_each(Match::check) {
        return Err(anyhow!(
            "{}; both files need every response",
            one_sided(&name, lacking, tables)
        ));
    }
    for Match { name, places } in covariates {
        if let Some(lacking) = places.iter().position(Option::is_none) {
            notes.push(format!("Covariate {name:?} is in {} only.", tables[1 - lacking].file));
        }
    }
    let divide =
        |side| labelled::divide(&tables[side], &places(responses, side), &places(covariates, side));
    let ((x, v), (y, w)) = (divide(0)?, divide(1)?);
    let matching = Matching::new([&x, &y])?;
    Ok(Samples {
        comparison: Comparison::of_matching(matching, [&x, &y])?,
        covariates: Some([v, w]),
        notes,
    })
}

/// Where one file has these columns, if it does.
fn places(columns: &[Match], side: usize) -> Vec<Place<'_>> {
    columns.iter().filter_map(|column| Some((column.places[side]?, &*column.name))).collect()
}

/// The names that each file's columns are matched by. Unless both have a header, they go by position.
fn names(tables: &[Table; 2], notes: &mut Vec<String>) -> Result<[Vec<String>; 2]> {
    let [first, second] = tables;
    let (first_file, second_file) = (&first.file, &second.file);
    let names = match (&first.names, &second.names) {
        (Some(one), Some(other)) => return Ok([one.clone(), other.clone()]),
        (Some(names), None) | (None, Some(names)) => {
            let named = if first.names.is_some() { first_file } else { second_file };
            notes.push(format!("Only {named} has a header, so columns were matched by position."));
            names.clone()
        }
        (None, None) => (1..=first.fields.len()).map(|number| number.to_string()).collect(),
    };
    ensure!(
        first.fields.len() == second.fields.len(),
        "{first_file} has {} column(s) and {second_file} has {}, but without a header in each they need the same number",
        first.fields.len(),
        second.fields.len(),
    );
    // Channels first against channels last would pass for a table of the right width.
    if let (Some(one), Some(other)) = (&first.row_shape, &second.row_shape) {
        ensure!(
            one == other || one.len().min(other.len()) < 2,
            "each row has the shape {one:?} in {first_file} but {other:?} in {second_file}"
        );
    }
    Ok([names.clone(), names])
}

fn one_sided(name: &str, lacking: Side, tables: &[Table; 2]) -> String {
    let lacking = usize::from(lacking == Side::Y);
    format!(
        "column {name:?} is in {} but not in {}",
        tables[1 - lacking].file,
        tables[lacking].file
    )
}

/// In terms of files and options.
fn reword(error: Error, tables: &[Table; 2]) -> anyhow::Error {
    let [first, second] = tables.each_ref().map(|table| &table.file);
    match error {
        Error::OneSided { name, lacking } => {
            let mut names = tables.iter().flat_map(|table| table.names.iter().flatten());
            match names.any(|name| name.contains(char::REPLACEMENT_CHARACTER)) {
                true => anyhow!(
                    "{}; one header is not UTF-8, so save both files as UTF-8",
                    one_sided(&name, lacking, tables)
                ),
                false => anyhow!(
                    "{}; leave it out with --ignore {name:?}",
                    one_sided(&name, lacking, tables)
                ),
            }
        }
        Error::Duplicate { name, side } => anyhow!(
            "{} has two columns named {name:?}, so they cannot be matched with the other file's",
            if side == Side::X { first } else { second }
        ),
        Error::Kinds { name, kinds: [one, other] } => {
            anyhow!(
                "column {name:?} holds {one} in {first} but {other} in {second}; leave it out with --ignore {name:?}"
            )
        }
        Error::Unknown { .. } => anyhow!("--{error}"),
        error => error.into(),
    }
}
