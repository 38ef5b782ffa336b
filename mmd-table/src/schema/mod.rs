//! Types and roles that one sample fixes for any number of later ones.

mod batch;
mod conform;
mod learning;
mod pairing;
mod recipe;
mod rows;
mod stream;

use std::ops::Range;
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use crate::column::{Column, Kind};
use crate::makeup::Content;
use crate::reading::Reading;
use crate::roles::RowLabel;
pub use batch::{Batch, Misfit};
pub use learning::Reference;
pub use recipe::{Ingredient, Recipe, Role};
pub use rows::Rows;
pub use stream::Stream;

/// The columns of a reference, with the type and the role of each. Later batches are read to fit it.
///
/// ```
/// use mmd_table::{Column, Reading, Schema, Table};
///
/// let reference = Table::new([("weight", Column::numbers([61.5, 70.0, 58.2, 81.9]))])?;
/// let schema = Schema::learn(reference.into(), &Reading::default())?.schema;
/// let later = Table::new([("Weight", Column::categories([Some("64.5"), Some("heavy")]))])?;
/// let batch = schema.read(later.into(), &Reading::default())?;
/// assert_eq!((batch.rows.count(), batch.misfits[0].kind), (2, "type"));
/// # Ok::<(), mmd_table::Error>(())
/// ```
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Schema {
    /// The name of each column in the source, or its number, whether it is kept or not.
    header: Vec<String>,
    is_named: bool,
    variables: Vec<Variable>,
    /// If the rows are images, the map from their values to 0 to 255.
    images: Option<[f64; 2]>,
    /// The position among the variables of the time, of the group, and of the counts or weights.
    time: Option<usize>,
    group: Option<usize>,
    weights: Option<usize>,
    #[serde(skip)]
    lookup: OnceLock<batch::Lookup>,
}

/// What the cells of a variable are.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum Type {
    Numbers,
    Truths,
    Times,
    Durations,
    Words,
}

/// What a variable is used for.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum Use {
    Tested,
    Given,
    /// Only its form is tested.
    Label(RowLabel),
    /// It only gives the time, the group or the weight.
    Aside,
}

/// A column that is kept. A vector is one.
#[derive(Debug, Serialize, Deserialize)]
struct Variable {
    name: String,
    /// The position in the header of the column, or of each of its places.
    sources: Vec<usize>,
    /// Its place among a row's words or numbers.
    slots: Range<usize>,
    holds: Type,
    used: Use,
    content: Option<Content>,
    is_private: bool,
    /// Whether the reference's source had types. Categories count only if their type was text.
    is_typed: bool,
    /// If its cells are numbers, a few of them. If they were read from words, such as "12 kg", a few of those too.
    sample: Vec<f64>,
    spellings: Vec<String>,
    /// Each level that a file of text would spell in another way, such as "007", after that spelling.
    aliases: Vec<(String, String)>,
}

impl Type {
    fn of(cells: &Column) -> Self {
        match cells.kind {
            Kind::Numbers | Kind::Integers(_) => Self::Numbers,
            Kind::Truths => Self::Truths,
            Kind::Times => Self::Times,
            Kind::Durations => Self::Durations,
            Kind::Categories(_) => Self::Words,
        }
    }

    fn column(self, values: Vec<f64>) -> Column<'static> {
        Column::numbers(values).of_kind(match self {
            Self::Truths => Kind::Truths,
            Self::Times => Kind::Times,
            Self::Durations => Kind::Durations,
            Self::Numbers | Self::Words => Kind::Numbers,
        })
    }
}

impl Variable {
    /// Its cells in one `slot` of some rows.
    fn cells(&self, slot: usize, all: &Rows, rows: Range<usize>) -> Column<'static> {
        match self.holds {
            Type::Words => Column::categories(rows.map(|row| all.word(row, slot))),
            holds => holds.column(rows.map(|row| all.numbers(row)[slot]).collect()),
        }
    }

    fn is_watched(&self) -> bool {
        self.used != Use::Aside
    }
}

impl Schema {
    /// The numbers and the words in one row.
    fn widths(&self) -> [usize; 2] {
        [false, true].map(|are_words| {
            let own =
                self.variables.iter().rev().find(|one| (one.holds == Type::Words) == are_words);
            own.map_or(0, |last| last.slots.end)
        })
    }

    fn watched(&self) -> impl Iterator<Item = &Variable> + Clone {
        self.variables.iter().filter(|one| one.is_watched())
    }

    /// The names of the columns that are tested or given, and of the labels whose form is tested.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.watched().map(|one| &*one.name)
    }

    /// Whether the reference has a column of this name, be it tested or not.
    pub fn has(&self, name: &str) -> bool {
        let wanted = crate::names::key(name);
        self.header
            .iter()
            .flat_map(|own| [own, crate::names::stem(own)])
            .any(|own| crate::names::key(own) == wanted)
    }

    /// Whether the rows are images.
    pub fn holds_images(&self) -> bool {
        self.images.is_some()
    }

    /// A hash of these `rows` in the columns that are [named](Self::names), whatever their order.
    pub fn print(&self, rows: &Rows) -> u64 {
        let mut rows = rows.clone();
        for aside in self.variables.iter().filter(|one| !one.is_watched()) {
            rows.set_numbers(aside.slots.start, 0, &Column::blank(rows.count()));
        }
        (0..rows.count()).map(|row| rows.hash(row)).fold(0, u64::wrapping_add)
    }

    /// The number of the reference's columns, whether they are tested or not.
    pub fn width(&self) -> usize {
        self.header.len()
    }

    /// The name of the column that says when each row came about, if there is one.
    pub fn time_name(&self) -> Option<&str> {
        Some(&self.variables[self.time?].name)
    }

    /// The name of the column that says whose each row is, if there is one.
    pub fn group_name(&self) -> Option<&str> {
        Some(&self.variables[self.group?].name)
    }

    /// A row's time, or NaN. A date is in seconds since 1970.
    pub fn time(&self, rows: &Rows, row: usize) -> f64 {
        self.time.map_or(f64::NAN, |k| rows.numbers(row)[self.variables[k].slots.start])
    }

    /// A row's count or sampling weight, which is 1 if there are none.
    pub fn weight(&self, rows: &Rows, row: usize) -> f64 {
        self.weights.map_or(1.0, |k| rows.numbers(row)[self.variables[k].slots.start])
    }

    /// A number for each row's group, or NaN. It is empty if there are no groups.
    pub fn groups(&self, rows: &Rows) -> Vec<f64> {
        let Some(group) = self.group.map(|k| &self.variables[k]) else { return Vec::new() };
        group.cells(group.slots.start, rows, 0..rows.count()).values().collect()
    }

    /// Whether it is consistent in itself and with these `rows`. One that was read from a file may not be.
    pub fn fits(&self, rows: &Rows, reading: &Reading) -> bool {
        let mut ends = [0; 2];
        let is_sound = |one: &Variable| {
            let (end, is_words) =
                (&mut ends[usize::from(one.holds == Type::Words)], one.holds == Type::Words);
            let is_shaped = match one.content {
                Some(Content::Vector) => !is_words && one.sources.len() == one.slots.len(),
                Some(Content::Image) => {
                    !is_words && one.slots.len() > crate::aspects::Described::COUNT
                }
                Some(_) => is_words && one.slots.len() == 1,
                None => one.slots.len() == 1,
            };
            let follows =
                std::mem::replace(end, one.slots.end) == one.slots.start && !one.slots.is_empty();
            follows
                && is_shaped
                && one.sources.len() <= one.slots.len()
                && one.sources.iter().all(|&k| k < self.header.len())
        };
        let holds_numbers =
            |k: usize| self.variables.get(k).is_some_and(|one| one.holds != Type::Words);
        self.variables.iter().all(is_sound)
            && self.watched().next().is_some()
            && self.time.into_iter().chain(self.weights).all(holds_numbers)
            && self.group.is_none_or(|k| k < self.variables.len())
            && rows.are_whole(self.widths())
            && self.holds_images() == (self.variables[0].content == Some(Content::Image))
            && (0..rows.count()).all(|row| {
                crate::weights::is_sound(self.weight(rows, row), reading.counts.is_some())
            })
    }
}
