//! Takes structs and lists apart, down to arrays of single values.

use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use arrow_schema::DataType;

use super::values::Values;
use crate::cells::spell_list;
use crate::field::Field;

/// One end of a column's tree of structs and lists.
#[derive(Clone)]
pub struct Leaf {
    /// The column's name and that of each field on the way, such as `a.b`.
    pub name: String,
    /// Each step from the column down: the position of a struct's field, or `None` into a list.
    pub path: Vec<Option<usize>>,
    pub kind: DataType,
}

impl Leaf {
    /// The leaves of a column in the order in which Parquet stores them. A map is one leaf.
    pub fn all(name: &str, kind: &DataType) -> Vec<Self> {
        let below = |step: Option<usize>, name: &str, kind: &DataType| {
            let mut leaves = Self::all(name, kind);
            leaves.iter_mut().for_each(|leaf| leaf.path.insert(0, step));
            leaves
        };
        match kind {
            DataType::Struct(fields) => (0..fields.len())
                .flat_map(|k| {
                    below(Some(k), &format!("{name}.{}", fields[k].name()), fields[k].data_type())
                })
                .collect(),
            DataType::List(item)
            | DataType::LargeList(item)
            | DataType::ListView(item)
            | DataType::LargeListView(item)
            | DataType::FixedSizeList(item, _) => below(None, name, item.data_type()),
            _ => vec![Self { name: name.into(), path: Vec::new(), kind: kind.clone() }],
        }
    }
}

/// Where a chunk's rows are in an array further down: each has the same number of runs of one length.
struct Runs {
    array: ArrayRef,
    /// Where each run starts, or `None` if a struct or list above it is null.
    starts: Vec<Option<usize>>,
}

impl Runs {
    /// The place of each element, given the `length` of the runs, unless it is null.
    fn elements(&self, length: usize) -> impl Iterator<Item = Option<usize>> {
        let places =
            self.starts.iter().flat_map(move |&start| (0..length).map(move |k| Some(start? + k)));
        places.map(|place| place.filter(|&place| self.array.is_valid(place)))
    }
}

/// The items of all the lists in an array, and the places of each list's own.
fn lists(array: &dyn Array) -> (ArrayRef, Vec<Range<usize>>) {
    macro_rules! parts {
        ($lists:expr, |$these:ident, $k:ident| $start:expr, $length:expr) => {{
            let $these = $lists;
            let range = |$k: usize| $start as usize..$start as usize + $length as usize;
            ($these.values().clone(), (0..array.len()).map(range).collect())
        }};
    }
    match array.data_type() {
        DataType::List(_) => {
            parts!(array.as_list::<i32>(), |all, k| all.value_offsets()[k], all.value_length(k))
        }
        DataType::LargeList(_) => {
            parts!(array.as_list::<i64>(), |all, k| all.value_offsets()[k], all.value_length(k))
        }
        DataType::ListView(_) => {
            parts!(array.as_list_view::<i32>(), |all, k| all.value_offset(k), all.value_size(k))
        }
        DataType::LargeListView(_) => {
            parts!(array.as_list_view::<i64>(), |all, k| all.value_offset(k), all.value_size(k))
        }
        _ => parts!(
            array.as_fixed_size_list(),
            |all, k| k * all.value_length() as usize,
            all.value_length()
        ),
    }
}

/// The column that a leaf gives, or one for each place of its lists. A list that is null or empty is
/// missing in all of them.
pub fn fields(leaf: &Leaf, chunks: &[ArrayRef]) -> Vec<(String, Field<'static>)> {
    let rows = chunks.iter().map(|chunk| chunk.len()).sum();
    let whole = |field| vec![(leaf.name.clone(), field)];
    let mut values = Values::new(&leaf.kind, rows);
    if leaf.path.is_empty() {
        chunks.iter().for_each(|chunk| values.push(chunk));
        return whole(values.finish());
    }

    let start = |array: &ArrayRef| Runs {
        array: array.clone(),
        starts: (0..array.len()).map(Some).collect(),
    };
    let (mut all, mut length, mut shape) =
        (Vec::from_iter(chunks.iter().map(start)), 1, Vec::new());
    for step in &leaf.path {
        let mut next = None;
        for runs in &mut all {
            let mut starts = Vec::from_iter(runs.elements(length));
            runs.array = match *step {
                Some(field) => runs.array.as_struct().column(field).clone(),
                None => {
                    let (items, ranges) = lists(&runs.array);
                    for start in &mut starts {
                        let list =
                            start.map(|place| &ranges[place]).filter(|list| !list.is_empty());
                        if list.is_some_and(|list| *next.get_or_insert(list.len()) != list.len()) {
                            return whole(spelt(leaf, chunks));
                        }
                        *start = list.map(|list| list.start);
                    }
                    items
                }
            };
            runs.starts = starts;
        }
        length = next.unwrap_or(1);
        shape.extend(step.is_none().then_some(length));
    }

    // Runs that follow each other are taken together.
    for Runs { array, starts } in &all {
        for runs in starts.chunk_by(|a, b| a.map(|start| start + length) == *b) {
            match runs[0] {
                Some(start) => values.push(&array.slice(start, runs.len() * length)),
                None => values.push_missing(runs.len() * length),
            }
        }
    }
    match shape.iter().product() {
        1 => whole(values.finish()),
        width => match values.finish_as_rows(width) {
            Some(sample) => Field::lists(&leaf.name, &shape, sample),
            None => whole(spelt(leaf, chunks)),
        },
    }
}

/// A column with all of each row's items in one cell.
fn spelt(leaf: &Leaf, chunks: &[ArrayRef]) -> Field<'static> {
    let mut cells = Vec::new();
    for chunk in chunks {
        // Each element at this depth, with its row.
        let (mut array, mut elements) =
            (chunk.clone(), Vec::from_iter((0..chunk.len()).map(|row| (row, row))));
        for step in &leaf.path {
            elements.retain(|&(_, place)| array.is_valid(place));
            array = match *step {
                Some(field) => array.as_struct().column(field).clone(),
                None => {
                    let (items, ranges) = lists(&array);
                    let within = |&(row, place): &(usize, usize)| {
                        ranges[place].clone().map(move |item| (row, item))
                    };
                    elements = elements.iter().flat_map(within).collect();
                    items
                }
            };
        }
        let places = || elements.iter().map(|&(_, place)| place);
        let (first, end) = (places().min().unwrap_or(0), places().max().map_or(0, |last| last + 1));
        let mut values = Values::new(&leaf.kind, end - first);
        values.push(&array.slice(first, end - first));
        let (items, start) = (values.finish(), cells.len());
        if let Some(flaw) = items.flaw {
            return Field::unreadable(chunks.iter().map(|chunk| chunk.len()).sum(), flaw.problem);
        }
        cells.resize(start + chunk.len(), None);
        for list in elements.chunk_by(|a, b| a.0 == b.0) {
            cells[start + list[0].0] =
                spell_list(list.iter().map(|&(_, place)| items.text(place - first)));
        }
    }
    Field::strings(cells)
}
