//! Which column of one table goes with which of the other, and which are tested.

use std::collections::{HashMap, HashSet};

use mmd_core::kernels::Side;
use rayon::prelude::*;

use crate::{Column, Error, Result, RowLabel, Table};

/// The columns to test. By default, all but those that only [label the rows](RowLabel).
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// If there are any, only these.
    pub columns: Vec<String>,
    /// Never these.
    pub ignore: Vec<String>,
}

/// A column, and its position in each table that has it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Match {
    /// As the first table that has it spells it.
    pub name: String,
    /// In the reference and in the current table.
    pub places: [Option<usize>; 2],
}

/// The columns of two tables, matched by name whatever their order, letter case or padding.
/// [`Comparison::new`](crate::Comparison::new) takes these steps for those who need no others.
#[derive(Clone, Debug)]
pub struct Matching {
    /// In the order of the reference.
    pub columns: Vec<Match>,
    /// What [`Matching::select`] took for row labels.
    pub left_out: Vec<(String, RowLabel)>,
}

/// What names are compared by.
fn key(name: &str) -> String {
    name.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase()
}

/// The name of the list that a column is one place of, or else its own.
fn stem(name: &str) -> &str {
    let parts = name.strip_suffix(']').and_then(|rest| rest.rsplit_once('['));
    parts
        .filter(|(_, place)| place.chars().all(|c| c.is_ascii_digit() || c == ','))
        .map_or(name, |(stem, _)| stem)
}

impl Match {
    /// Fails unless both tables have it.
    pub fn check(&self) -> Result<()> {
        match [Side::X, Side::Y].into_iter().zip(self.places).find(|(_, place)| place.is_none()) {
            Some((lacking, _)) => Err(Error::OneSided { name: self.name.clone(), lacking }),
            None => Ok(()),
        }
    }

    /// Its cells in each table that has it.
    pub fn cells<'t, 'a>(&self, tables: [&'t Table<'a>; 2]) -> [Option<&'t Column<'a>>; 2] {
        [0, 1].map(|side| self.places[side].map(|place| &tables[side].columns()[place]))
    }
}

impl Matching {
    /// Every column of either table. Names may repeat only if both tables have the same list.
    pub fn new(tables: [&Table; 2]) -> Result<Self> {
        let (mut columns, left_out) = (Vec::<Match>::new(), Vec::new());
        if tables[0].names() == tables[1].names() {
            let column = |(place, name): (usize, &String)| Match {
                name: name.clone(),
                places: [Some(place); 2],
            };
            return Ok(Self {
                columns: tables[0].names().iter().enumerate().map(column).collect(),
                left_out,
            });
        }
        let mut known = HashMap::new();
        for (k, side) in [Side::X, Side::Y].into_iter().enumerate() {
            for (place, name) in tables[k].names().iter().enumerate() {
                let index = *known.entry(key(name)).or_insert_with(|| {
                    columns.push(Match { name: name.clone(), places: [None; 2] });
                    columns.len() - 1
                });
                if columns[index].places[k].replace(place).is_some() {
                    return Err(Error::Duplicate { name: name.clone(), side });
                }
            }
        }
        Ok(Self { columns, left_out })
    }

    /// The columns with these `names`, each of which must be one. An error calls the list `option`.
    /// `a` also stands for `a[0]` and `a[1]`, and names that follow each other may be the pieces of one name with commas in it.
    pub fn find(&self, option: &'static str, names: &[String]) -> Result<Vec<Match>> {
        const LISTED: usize = 12;
        if names.is_empty() {
            return Ok(Vec::new());
        }
        let keys: Vec<String> = self.columns.iter().map(|column| key(&column.name)).collect();
        let (known, mut found) = (
            HashSet::<&str>::from_iter(keys.iter().flat_map(|key| [&**key, stem(key)])),
            HashSet::new(),
        );
        let mut rest = names;
        while let Some(name) = rest.first() {
            let mut joined =
                (1..=rest.len()).map(|pieces| (pieces, key(&rest[..pieces].join(","))));
            let Some((pieces, key)) = joined.find(|(_, key)| known.contains(&**key)) else {
                let listed =
                    self.columns.iter().take(LISTED).map(|column| format!("{:?}", column.name));
                let more = if self.columns.len() > LISTED { ", …" } else { "" };
                let known = Vec::from_iter(listed).join(", ") + more;
                return Err(Error::Unknown { option, name: name.clone(), known });
            };
            found.insert(key);
            rest = &rest[pieces..];
        }
        let chosen = self
            .columns
            .iter()
            .zip(&keys)
            .filter(|(_, key)| found.contains(*key) || found.contains(stem(key)));
        Ok(chosen.map(|(column, _)| column.clone()).collect())
    }

    /// A sentence on the row labels that were left out, if any were, and on the `option` that tests them.
    pub fn note(&self, option: &str) -> Option<String> {
        let listed =
            Vec::from_iter(self.left_out.iter().map(|(name, label)| format!("{name:?} ({label})")));
        let (was, it) = if listed.len() == 1 { ("was", "it") } else { ("were", "one") };
        (!listed.is_empty()).then(|| {
            format!("{} {was} left out. Name {it} in {option} to test it.", listed.join(", "))
        })
    }

    /// Keeps the columns asked for or else all but row labels, less those ignored. If there is nothing
    /// but row labels, they stay.
    pub fn select(&mut self, tables: [&Table; 2], selection: &Selection) -> Result<()> {
        let places =
            |columns: Vec<Match>| HashSet::<_>::from_iter(columns.iter().map(|c| c.places));
        let only = places(self.find("columns", &selection.columns)?);
        let ignored = places(self.find("ignore", &selection.ignore)?);
        self.columns.retain(|column| !ignored.contains(&column.places));
        if !only.is_empty() {
            self.columns.retain(|column| only.contains(&column.places));
            return Ok(());
        }
        let labels = self
            .columns
            .par_iter()
            .with_min_len(64)
            .map(|column| RowLabel::of(column, tables))
            .collect::<Vec<_>>();
        if labels.contains(&None) {
            for (column, label) in std::mem::take(&mut self.columns).into_iter().zip(labels) {
                match label {
                    Some(label) => self.left_out.push((column.name, label)),
                    None => self.columns.push(column),
                }
            }
        }
        Ok(())
    }
}
