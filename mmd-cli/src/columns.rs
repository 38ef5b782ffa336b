//! Decides which columns are tested, and which column of one file goes with which of the other.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, bail, ensure};
use mmd_core::kernels::Sample;

use crate::arguments::TestArguments;
use crate::input::{Place, Table};
use crate::labelled::{self, Covariates};
use crate::row_labels::labels_rows;

/// Two samples with the same columns.
pub struct Samples {
    pub reference: Sample<'static>,
    pub current: Sample<'static>,
    /// Those of each file, if responses were named.
    pub covariates: Option<[Covariates; 2]>,
    /// What was skipped or assumed on the way.
    pub notes: Vec<String>,
}

/// A column, and its position in each file that has it.
struct Column {
    name: String,
    places: [Option<usize>; 2],
}

/// What names are compared by.
fn key(name: &str) -> String {
    name.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase()
}

/// Keeps the responses, and the columns asked for or else all but row labels, less those ignored.
pub fn align(mut tables: [Table; 2], arguments: &TestArguments) -> Result<Samples> {
    let mut notes: Vec<String> =
        tables.iter_mut().flat_map(|table| table.notes.drain(..)).collect();
    let mut columns = pair(&tables, &mut notes)?;
    let only = requested("--columns", &arguments.columns, &columns)?;
    let ignored = requested("--ignore", &arguments.ignore, &columns)?;
    let responses = requested("--responses", &arguments.responses, &columns)?;
    ensure!(responses.is_disjoint(&ignored), "a column is named in both --responses and --ignore");
    let responses: Vec<Column> =
        columns.extract_if(.., |column| responses.contains(&key(&column.name))).collect();
    columns.retain(|column| !ignored.contains(&key(&column.name)));
    let is_label = |column: &Column| labels_rows(&column.name, column.places, &tables);
    if !only.is_empty() {
        columns.retain(|column| only.contains(&key(&column.name)));
    } else if !(responses.is_empty() && columns.iter().all(is_label)) {
        for Column { name, .. } in columns.extract_if(.., |column| is_label(column)) {
            notes.push(format!(
                "Column {name:?} was left out, since it numbers or dates the rows. Name it in --columns to use it."
            ));
        }
    }

    let tested = if responses.is_empty() { &columns } else { &responses };
    ensure!(!tested.is_empty(), "no column is left to test");
    let garbled = columns
        .iter()
        .chain(&responses)
        .any(|column| column.name.contains(char::REPLACEMENT_CHARACTER));
    for Column { name, places } in tested {
        let Some(side) = places.iter().position(Option::is_none) else { continue };
        let advice = match (garbled, responses.is_empty()) {
            (true, _) => "one header is not UTF-8, so save both files as UTF-8".into(),
            (false, true) => format!("leave it out with --ignore {name:?}"),
            (false, false) => "both files need every response".into(),
        };
        bail!(
            "column {name:?} is in {} but not in {}; {advice}",
            tables[1 - side].file,
            tables[side].file
        );
    }

    let [first, second] = tables;
    if responses.is_empty() {
        let reference = first.into_sample(&places(&columns, 0))?;
        let current = second.into_sample(&places(&columns, 1))?;
        return Ok(Samples { reference, current, covariates: None, notes });
    }
    for Column { name, places } in &columns {
        if let Some(lacking) = places.iter().position(Option::is_none) {
            notes.push(format!(
                "Covariate {name:?} is in {} only.",
                [&second, &first][lacking].file
            ));
        }
    }
    let divide =
        |table, side| labelled::divide(table, &places(&responses, side), &places(&columns, side));
    let ((reference, v), (current, w)) = (divide(&first, 0)?, divide(&second, 1)?);
    Ok(Samples { reference, current, covariates: Some([v, w]), notes })
}

/// Where one file has these columns, if it does.
fn places(columns: &[Column], side: usize) -> Vec<Place<'_>> {
    columns.iter().filter_map(|column| Some((column.places[side]?, &*column.name))).collect()
}

/// All columns, in the order of the reference: matched by name if both files have names, else by position.
fn pair(tables: &[Table; 2], notes: &mut Vec<String>) -> Result<Vec<Column>> {
    let [first, second] = tables;
    let (first_file, second_file) = (&first.file, &second.file);
    let names = match (&first.names, &second.names) {
        (Some(one), Some(other)) if one != other => return by_name(tables),
        (Some(names), Some(_)) => names.clone(),
        (Some(names), None) | (None, Some(names)) => {
            let named = if first.names.is_some() { first_file } else { second_file };
            notes.push(format!("Only {named} has a header, so columns were matched by position."));
            names.clone()
        }
        (None, None) => (1..=first.width()).map(|number| number.to_string()).collect(),
    };
    ensure!(
        first.width() == second.width(),
        "{first_file} has {} column(s) and {second_file} has {}, but without a header in each they need the same number",
        first.width(),
        second.width(),
    );
    // Channels first against channels last would pass for a table of the right width.
    ensure!(
        first.row_shape == second.row_shape
            || first.row_shape.len().min(second.row_shape.len()) < 2,
        "each row has the shape {:?} in {first_file} but {:?} in {second_file}",
        first.row_shape,
        second.row_shape,
    );
    let column = |(place, name)| Column { name, places: [Some(place); 2] };
    Ok(names.into_iter().enumerate().map(column).collect())
}

fn by_name(tables: &[Table; 2]) -> Result<Vec<Column>> {
    let mut columns: Vec<Column> = Vec::new();
    let mut known = HashMap::new();
    for (side, table) in tables.iter().enumerate() {
        for (place, name) in table.names.iter().flatten().enumerate() {
            let index = *known.entry(key(name)).or_insert_with(|| {
                columns.push(Column { name: name.clone(), places: [None; 2] });
                columns.len() - 1
            });
            ensure!(
                columns[index].places[side].replace(place).is_none(),
                "{} has two columns named {name:?}, so they cannot be matched with the other file's",
                table.file
            );
        }
    }
    Ok(columns)
}

/// The keys of the names given to an option, each of which must be a column's.
fn requested(option: &str, names: &[String], columns: &[Column]) -> Result<HashSet<String>> {
    const LISTED: usize = 12;
    let known: HashSet<String> = columns.iter().map(|column| key(&column.name)).collect();
    let mut keys = HashSet::new();
    let mut rest = names;
    while let Some(name) = rest.first() {
        // A name with commas in it arrives in pieces.
        let joined = (1..=rest.len()).map(|pieces| (pieces, key(&rest[..pieces].join(","))));
        let Some((pieces, found)) = joined.into_iter().find(|(_, key)| known.contains(key)) else {
            let listed: Vec<_> =
                columns.iter().take(LISTED).map(|c| format!("{:?}", c.name)).collect();
            let more = if columns.len() > LISTED { ", …" } else { "" };
            bail!("{option} names {name:?}, but the columns are {}{more}", listed.join(", "));
        };
        keys.insert(found);
        rest = &rest[pieces..];
    }
    Ok(keys)
}
