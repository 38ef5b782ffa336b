//! Reads a batch to fit a schema. What does not fit is told, and stops nothing.

use foldhash::HashMap;
use mmd_core::kernels::Side;

use super::learning::image_cells;
use super::{Rows, Schema, Type, Use};
use crate::aspects::of_images;
use crate::column::Column;
use crate::error::{Error, Result, require};
use crate::lists;
use crate::makeup::Content;
use crate::names::{key, stem};
use crate::origin::Origin;
use crate::part::Part;
use crate::reading::{Hints, Reading};
use crate::roles::RowLabel;
use crate::samples::notes_on;
use crate::source::Source;

/// Rows that were read to fit a [`Schema`].
#[derive(Debug)]
#[non_exhaustive]
pub struct Batch {
    /// The cells. Those that do not fit are missing.
    pub rows: Rows,
    /// What does not fit.
    pub misfits: Vec<Misfit>,
    /// The name of each of its files, with that file's rows.
    pub files: Vec<(String, std::ops::Range<usize>)>,
    /// What was skipped or assumed, as sentences.
    pub notes: Vec<String>,
}

/// A way in which a batch does not fit the reference.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Misfit {
    /// `new column`, `lost column` or `type`.
    pub kind: &'static str,
    /// The column's name.
    pub column: String,
    /// What is wrong, as a sentence.
    pub message: String,
    /// The rows that it is about, in order.
    pub rows: Vec<u32>,
}

/// What matching a batch's columns needs.
#[derive(Debug)]
pub(super) struct Lookup {
    /// The position in the header of each name's key.
    places: HashMap<String, usize>,
    /// The key of each column of lists, with the names of its places if it is a vector.
    lists: HashMap<String, Vec<String>>,
}

impl Batch {
    /// `rows` count from the row `first`.
    fn tell(
        &mut self,
        kind: &'static str,
        column: &str,
        message: String,
        first: usize,
        rows: impl IntoIterator<Item = u32>,
    ) {
        let rows = rows.into_iter().map(|row| first as u32 + row);
        match self.misfits.iter_mut().find(|known| known.kind == kind && known.column == column) {
            Some(known) if known.rows.last() < Some(&(first as u32)) => known.rows.extend(rows),
            Some(_) => {}
            None => self.misfits.push(Misfit {
                kind,
                column: column.into(),
                message,
                rows: rows.collect(),
            }),
        }
    }

    /// Adds the rows of a batch that follows it.
    pub fn append(&mut self, more: Self) {
        for Misfit { kind, column, message, rows } in more.misfits {
            self.tell(kind, &column, message, self.rows.count(), rows);
        }
        self.rows.extend(&more.rows, 0..more.rows.count());
        self.notes.extend(more.notes);
    }
}

/// A file with nothing in it has no parts.
pub(super) fn load<'a>(source: Source<'a>, hints: &Hints) -> Result<Vec<Part<'a>>> {
    match source.load(hints) {
        #[cfg(feature = "files")]
        Err(Error::File { message, .. }) if message == crate::files::NO_DATA => Ok(Vec::new()),
        loaded => loaded,
    }
}

impl Schema {
    fn lookup(&self) -> &Lookup {
        self.lookup.get_or_init(|| {
            let lists = self
                .variables
                .iter()
                .filter(|one| matches!(one.content, Some(Content::List | Content::Vector)));
            Lookup {
                places: self.header.iter().map(|name| key(name)).zip(0..).collect(),
                lists: lists
                    .map(|one| {
                        (
                            key(&one.name),
                            one.sources.iter().map(|&k| self.header[k].clone()).collect(),
                        )
                    })
                    .collect(),
            }
        })
    }

    /// Reads a batch. Columns are matched by name, or by position if either sample has no names.
    pub fn read(&self, source: Source, reading: &Reading) -> Result<Batch> {
        let name = source.name();
        self.fit(load(source, &reading.hints(1))?, name, reading)
    }

    /// As [`read`](Self::read), with the options that are meant for the reference's file.
    pub fn read_as_reference(&self, source: Source, reading: &Reading) -> Result<Batch> {
        let name = source.name();
        self.fit(load(source, &reading.hints(0))?, name, reading)
    }

    pub(super) fn fit(
        &self,
        mut parts: Vec<Part>,
        name: Option<String>,
        reading: &Reading,
    ) -> Result<Batch> {
        parts.retain(|part| part.rows > 0);
        let origin = Origin::new(
            name.or_else(|| Some("the batch".into())),
            Side::Y,
            &mut parts,
            reading.interface,
        );
        let (rows, notes) = (Rows::blank(origin.rows(), self.widths()), notes_on(&mut parts));
        let (mut batch, mut first) =
            (Batch { rows, misfits: Vec::new(), files: Vec::new(), notes }, 0);
        if self.images.is_some() && !parts.is_empty() {
            self.add_images(parts, origin, reading, &mut batch)?;
            return Ok(batch);
        }
        for part in parts {
            let count = part.rows;
            batch.files.extend(part.file.clone().map(|file| (file, first..first + count)));
            self.add(part, first, &origin, reading, &mut batch);
            first += count;
        }
        self.check_weights(&batch.rows, &origin, reading)?;
        Ok(batch)
    }

    fn add_images(
        &self,
        parts: Vec<Part>,
        origin: Origin,
        reading: &Reading,
        batch: &mut Batch,
    ) -> Result<()> {
        let (count, none) =
            (origin.rows() as u32, Origin::new(None, Side::Y, &mut [], reading.interface));
        let found =
            of_images(&[parts, Vec::new()], &[origin, none], reading, &mut self.images.clone())?;
        match found.map(image_cells).filter(|cells| cells.len() == self.widths()[0]) {
            Some(cells) => cells
                .iter()
                .enumerate()
                .for_each(|(slot, cells)| batch.rows.set_numbers(slot, 0, cells)),
            None => batch.tell(
                "type",
                "image",
                "The batch does not hold images of the reference's kind.".into(),
                0,
                0..count,
            ),
        }
        Ok(())
    }

    /// For each column of the header, the position of its field in a `part`. Also tells the columns that are new.
    fn places(
        &self,
        part: &mut Part,
        first: usize,
        reading: &Reading,
        batch: &mut Batch,
    ) -> Vec<Option<usize>> {
        let (width, all) = (part.fields.len(), 0..part.rows as u32);
        let by_position = part.names.is_none() || !self.is_named;
        if by_position && part.keys.is_empty() && width == self.header.len() {
            return (0..width).map(Some).collect();
        }
        if by_position {
            let name = |k: usize| {
                self.header
                    .get(k)
                    .cloned()
                    .unwrap_or_else(|| (k + reading.interface.first_column()).to_string())
            };
            part.names = Some((0..width).map(name).collect());
        }
        let (hints, Lookup { places, lists }) = (reading.hints(1), self.lookup());
        part.add_keys(&hints.missing);
        for (name, rows) in
            (!lists.is_empty()).then(|| lists::conform(part, lists)).into_iter().flatten()
        {
            let message =
                format!("Column {name:?} has cells that are no vectors of the reference's length.");
            (!rows.is_empty()).then(|| batch.tell("type", &name, message, first, rows));
        }
        let mut found = vec![None; self.header.len()];
        for (k, (name, field)) in part.names.iter().flatten().zip(&part.fields).enumerate() {
            let same = (self.header.get(k) == Some(name)).then_some(k);
            let is_unwanted = || {
                let is_ignored =
                    reading.ignore.iter().any(|ignored| key(ignored) == key(stem(name)));
                is_ignored
                    || !reading.columns.is_empty()
                    || name.is_empty()
                    || matches!(field.label, Some(RowLabel::Index | RowLabel::Partition))
            };
            match same.or_else(|| places.get(&key(name)).copied()) {
                Some(place) if found[place].is_none() => found[place] = Some(k),
                _ if is_unwanted() => {}
                known => {
                    let (name, what) = (
                        stem(name),
                        if known.is_some() { "is there twice" } else { "is not in the reference" },
                    );
                    batch.tell(
                        "new column",
                        name,
                        format!("Column {name:?} {what}."),
                        first,
                        all.clone(),
                    );
                }
            }
        }
        found
    }

    fn add(
        &self,
        mut part: Part,
        first: usize,
        origin: &Origin,
        reading: &Reading,
        batch: &mut Batch,
    ) {
        let places = self.places(&mut part, first, reading, batch);
        let (mut fields, all) =
            (Vec::from_iter(part.fields.into_iter().map(Some)), 0..part.rows as u32);
        for variable in &self.variables {
            let name = &variable.name;
            for (slot, &source) in variable.slots.clone().zip(&variable.sources) {
                let Some(field) = places[source].and_then(|k| fields[k].take()) else {
                    batch.tell(
                        "lost column",
                        name,
                        format!("Column {name:?} is gone."),
                        first,
                        all.clone(),
                    );
                    continue;
                };
                let is_spelt = !field.is_typed || field.has_values();
                let (cells, fault) = variable.conform(field);
                // A word among the numbers of an identifier is no fault.
                let is_label =
                    matches!(variable.used, Use::Label(label) if label != RowLabel::Timestamp);
                if let Some((rows, problem)) =
                    fault.filter(|(rows, _)| !is_label || rows.len() == all.len())
                {
                    let place = origin.locate(first + rows.first().map_or(0, |&row| row as usize));
                    batch.tell(
                        "type",
                        name,
                        format!("Column {name:?} does not fit the reference: {problem} ({place})."),
                        first,
                        rows,
                    );
                }
                store(&mut batch.rows, (slot, first), &cells, variable.holds, |level| {
                    if is_spelt { variable.spelling(level).into() } else { level.into() }
                });
            }
        }
    }

    /// Without its weight, nothing could be made of a row.
    fn check_weights(&self, rows: &Rows, origin: &Origin, reading: &Reading) -> Result<()> {
        let Some(column) = self.weights.map(|k| &self.variables[k].name) else { return Ok(()) };
        let are_counts = reading.counts.is_some();
        let unsound = (0..rows.count())
            .find(|&row| !crate::weights::is_sound(self.weight(rows, row), are_counts));
        require!(
            unsound.is_none(),
            "{}, column {column:?}: {}",
            origin.locate(unsound.unwrap_or(0)),
            crate::weights::demand(&reading.interface.option(reading.weighing().0), are_counts)
        );
        Ok(())
    }
}

fn store(
    rows: &mut Rows,
    (slot, first): (usize, usize),
    cells: &Column,
    holds: Type,
    spell: impl Fn(&str) -> std::sync::Arc<str>,
) {
    match holds {
        Type::Words => rows.set_words(slot, first, cells, spell),
        _ => rows.set_numbers(slot, first, cells),
    }
}
