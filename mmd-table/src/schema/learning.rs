//! Reads a reference, and fixes the types and roles of its columns by the rules of a test.

use foldhash::HashMap;
use mmd_core::kernels::Side;

use super::{Rows, Schema, Type, Use, Variable};
use crate::aspects::{Tested, of_images};
use crate::assembly::check_embedded;
use crate::column::Column;
use crate::error::{Error, Result, require};
use crate::field::Field;
use crate::makeup::Content;
use crate::matching::{Pair, name_columns};
use crate::names::{Owner, key, stem};
use crate::origin::{Origin, Settled};
use crate::part::Part;
use crate::reading::Reading;
use crate::roles::RowLabel;
use crate::samples::{note_on_labels, notes_on};
use crate::selection::{Selected, select};
use crate::source::Source;
use crate::structure::Structure;
use crate::weights;

/// So many of a column's cells show how later ones are to be read.
const WITNESSES: usize = 48;

/// A column such as `user_id` is the group if it has more values than this, even if both halves of the reference have
/// them all. Later batches will bring others.
const MANY_USERS: usize = 20;

/// A reference that has been read.
#[derive(Debug)]
#[non_exhaustive]
pub struct Reference {
    /// Its columns.
    pub schema: Schema,
    /// Its cells in the columns that are kept.
    pub rows: Rows,
    /// What was skipped or assumed, as sentences.
    pub notes: Vec<String>,
}

/// Some evenly spaced ones of so many places.
fn spaced(count: usize) -> impl Iterator<Item = usize> {
    (0..count).step_by(count.div_ceil(WITNESSES).max(1))
}

/// Makes the two halves of the reference's column the two samples, since some roles show only between samples.
fn halve(pair: &mut Pair) {
    let [Some(Settled { cells, flaw: None, remark }), None] = &pair.sides else { return };
    let (rows, remark) = (cells.rows() as u32, *remark);
    let half = |rows: std::ops::Range<u32>| {
        Some(Settled { cells: cells.take(&Vec::from_iter(rows)), flaw: None, remark })
    };
    pair.sides = [half(0..rows / 2), half(rows / 2..rows)];
}

/// The descriptors and the coordinates of one sample of images.
pub(super) fn image_cells<'a>(columns: Vec<Tested<'a>>) -> Vec<Column<'a>> {
    let derived = columns.into_iter().filter_map(|column| column.derived);
    let parts = derived.flat_map(|found| {
        found.aspects.into_iter().map(|(_, cells)| cells).chain(found.coordinates)
    });
    parts.map(|[cells, _]| cells).collect()
}

/// The variables so far, with the cells of each slot.
#[derive(Default)]
struct Draft<'a> {
    schema: Schema,
    cells: [Vec<Column<'a>>; 2],
    /// For the key of each name in the header, its position and its field in the first part that has words.
    found: HashMap<String, (usize, Field<'a>)>,
}

impl<'a> Draft<'a> {
    fn push(
        &mut self,
        name: &str,
        used: Use,
        content: Option<Content>,
        is_private: bool,
        cells: Vec<Column<'a>>,
    ) -> &mut Variable {
        let holds = if matches!(content, Some(Content::Text | Content::List)) {
            Type::Words
        } else {
            Type::of(&cells[0])
        };
        let all = &mut self.cells[usize::from(holds == Type::Words)];
        let (slots, name) = (all.len()..all.len() + cells.len(), name.into());
        all.extend(cells);
        let (sources, sample, spellings, aliases, is_typed) = Default::default();
        self.schema.variables.push_mut(Variable {
            name,
            sources,
            slots,
            holds,
            used,
            content,
            is_private,
            is_typed,
            sample,
            spellings,
            aliases,
        })
    }

    /// Adds a column, or the `places` of a vector, unless it is there already. Returns its position.
    fn add(
        &mut self,
        places: &[(&str, Column<'a>)],
        used: Use,
        content: Option<Content>,
        is_private: bool,
    ) -> usize {
        let (name, cells) = &places[0];
        let (name, content) =
            if places.len() > 1 { (stem(name), Some(Content::Vector)) } else { (*name, content) };
        if let Some(known) =
            self.schema.variables.iter().position(|one| used == Use::Aside && one.name == name)
        {
            return known;
        }
        let sources = places.iter().map(|(name, _)| self.found[&key(name)].0).collect();
        let field = self.found[&key(places[0].0)].1.clone();
        let variable = self.push(
            name,
            used,
            content,
            is_private,
            places.iter().map(|(_, cells)| cells.clone()).collect(),
        );
        (variable.sources, variable.is_typed) =
            (sources, field.is_typed && (variable.holds != Type::Words || !field.has_values()));
        if variable.holds != Type::Words && places.len() == 1 {
            let present = Vec::from_iter(cells.present());
            variable.sample = spaced(present.len()).map(|k| present[k]).collect();
            variable.spellings =
                spaced(field.levels().len()).map(|k| field.levels()[k].clone()).collect();
        } else if variable.is_typed && content.is_none() && matches!(used, Use::Tested | Use::Given)
        {
            let levels = cells.levels().unwrap_or_default();
            let mut spelt = Field::spelt(levels.iter().map(Some));
            spelt.make_words();
            let alias = |(k, level): (usize, &String)| {
                Some((spelt.text(k).filter(|text| text != level)?, level.clone()))
            };
            variable.aliases = levels.iter().enumerate().filter_map(alias).collect();
            variable.aliases.sort_unstable();
        }
        self.schema.variables.len() - 1
    }

    fn finish(self, count: usize, notes: Vec<String>) -> Reference {
        let (mut rows, [numbers, words]) = (Rows::blank(count, self.schema.widths()), &self.cells);
        numbers.iter().enumerate().for_each(|(slot, cells)| rows.set_numbers(slot, 0, cells));
        words
            .iter()
            .enumerate()
            .for_each(|(slot, cells)| rows.set_words(slot, 0, cells, |level| level.into()));
        Reference { schema: self.schema, rows, notes }
    }

    fn look_at(&mut self, parts: &[Part<'a>]) -> Result<()> {
        for part in parts {
            let mut own = foldhash::HashSet::default();
            for (name, field) in part.names.iter().flatten().zip(&part.fields) {
                require!(
                    own.insert(key(name)),
                    "the reference has two columns named {name:?}, so those of a batch could not be matched"
                );
                let header = &mut self.schema.header;
                let known = self.found.entry(key(name)).or_insert_with(|| {
                    (header.push(name.clone()), (header.len() - 1, field.clone())).1
                });
                if known.1.levels().is_empty() {
                    known.1 = field.clone();
                }
            }
        }
        Ok(())
    }
}

impl Schema {
    /// Reads a reference. Its columns get the types and roles that a test of its two halves would give them.
    pub fn learn(source: Source, reading: &Reading) -> Result<Reference> {
        reading.check()?;
        let path = source.name().or_else(|| Some("the reference".into()));
        let mut parts = [source.load(&reading.hints(0))?, Vec::new()];
        let origin = Origin::new(path, Side::X, &mut parts[0], reading.interface);
        let origins = [origin, Origin::new(None, Side::Y, &mut [], reading.interface)];
        let (count, mut notes, mut draft) =
            (origins[0].rows(), notes_on(&mut parts[0]), Draft::default());
        require!(count >= 2, "{} has {count} row(s) of data, which is too few", origins[0].name());
        if let Some(images) = of_images(&parts, &origins, reading, &mut draft.schema.images)? {
            let cells = image_cells(check_embedded(images, reading)?);
            draft.push("image", Use::Tested, Some(Content::Image), false, cells);
            return Ok(draft.finish(count, notes));
        }
        draft.schema.images = None;
        draft.schema.is_named = parts[0].iter().any(|part| part.names.is_some());
        notes.extend(name_columns(&mut parts, &origins, reading)?);
        draft.look_at(&parts[0])?;
        let Selected { mut all, given, weights, structures, .. } =
            select(parts, &origins, reading, halve)?;
        for Pair { name, sides, .. } in &all {
            let Some(column) = &sides[0] else { continue };
            origins[0].check_readable(&[(name, column)])?;
            notes.extend(
                column
                    .remark
                    .map(|remark| format!("{}: column {name:?} {remark}.", origins[0].name())),
            );
        }

        let (time, entities) = Structure::join(structures, Vec::new());
        let group = entities.into_iter().find(|found| {
            found.is_named
                || found.dealing().is_lopsided()
                || Owner::of(&found.name) == Some(Owner::Surely) && found.counts.len() > MANY_USERS
        });
        let is_asked = |name: &str| {
            reading
                .include
                .iter()
                .chain(&reading.columns)
                .chain(&given)
                .any(|own| key(own) == key(name))
        };
        for pair in all
            .iter_mut()
            .filter(|pair| group.as_ref().is_some_and(|group| group.name == pair.name))
        {
            (pair.label, pair.is_private) =
                (pair.label.or((!is_asked(&pair.name)).then_some(RowLabel::Group)), true);
        }
        // If there is nothing but row labels, they stay.
        if all.iter().all(|pair| pair.label.is_some() || given.contains(&pair.name)) {
            all.iter_mut().for_each(|pair| pair.label = None);
        }
        all.iter().any(|pair| !given.contains(&pair.name)).ok_or(Error::NothingLeft)?;
        notes.extend(note_on_labels(
            &Vec::from_iter(all.iter().filter_map(|pair| Some((pair.name.clone(), pair.label?)))),
            reading,
        ));

        let whole = |pair: &Pair<'_>| {
            let halves = Vec::from_iter(pair.sides.iter().flatten().map(|side| side.cells.clone()));
            let cells = Column::concat(&halves);
            cells.take(&Vec::from_iter(0..cells.rows() as u32))
        };
        let is_place = |pair: &Pair| {
            stem(&pair.name) != pair.name
                && pair.content.is_none()
                && pair.label.is_none()
                && !given.contains(&pair.name)
                && pair.sides.iter().flatten().all(|side| side.cells.levels().is_none())
        };
        for places in
            all.chunk_by(|a, b| is_place(a) && is_place(b) && stem(&a.name) == stem(&b.name))
        {
            let Pair { name, label, content, is_private, .. } = &places[0];
            let used = match label {
                _ if given.contains(name) => Use::Given,
                // The writer's own labels need not come with a batch.
                Some(label) if !label.has_a_form() || name.is_empty() => continue,
                Some(label) => Use::Label(*label),
                None => Use::Tested,
            };
            require!(
                used != Use::Given || content.is_none(),
                "{} names {name:?}, but it takes only plain numbers, times and categories",
                reading.interface.option("given")
            );
            draft.add(
                &Vec::from_iter(places.iter().map(|pair| (&*pair.name, whole(pair)))),
                used,
                *content,
                *is_private,
            );
        }
        draft.schema.time = time.map(|time| {
            draft.add(&[(&time.name, Column::concat(&time.cells))], Use::Aside, None, false)
        });
        draft.schema.group = group.map(|group| {
            let numbers = Column::integers(group.of_rows.iter().copied().map(Some));
            let known = draft.schema.variables.len();
            let place = draft.add(&[(&group.name, numbers)], Use::Aside, None, true);
            // Only the reference's groups are needed, so one that is not tested is never read again.
            draft.schema.variables[known..].iter_mut().for_each(|own| own.sources.clear());
            place
        });
        if let Some(pair) = &weights {
            let option = reading.interface.option(reading.weighing().0);
            let values = weights::of_side(pair, 0, &option, reading.counts.is_some(), &origins[0])?;
            draft.schema.weights =
                Some(draft.add(&[(&pair.name, Column::numbers(values))], Use::Aside, None, false));
        }
        Ok(draft.finish(count, notes))
    }

    /// The rows of a reference as a test takes them: each as often as it is counted, and none with a weight of 0.
    /// Counts of over two million in all give a random part of those rows.
    pub fn spelt_out(&self, rows: &Rows, are_counts: bool) -> Vec<usize> {
        let weights = Vec::from_iter((0..rows.count()).map(|row| self.weight(rows, row)));
        match are_counts {
            true => weights::chosen(&weights, 0).into_iter().map(|row| row as usize).collect(),
            false => (0..rows.count()).filter(|&row| weights[row] > 0.0).collect(),
        }
    }
}
