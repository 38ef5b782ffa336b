//! Takes structs and lists apart, down to arrays of single values.

use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use arrow_schema::DataType;

use super::values::Values;
use crate::field::{Cause, Field, Flaw};

const UNEVEN: &str = "lists can be tested only if they hold numbers and all have one length";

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
    let uneven = |row| whole(Field::flawed(rows, Flaw::new(row, Cause::Type, UNEVEN)));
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
        let (per_row, mut next, mut seen) = (shape.iter().product::<usize>(), None, 0);
        for runs in &mut all {
            let mut starts = Vec::from_iter(runs.elements(length));
            runs.array = match *step {
                Some(field) => runs.array.as_struct().column(field).clone(),
                None => {
                    let (items, ranges) = lists(&runs.array);
                    for (k, start) in starts.iter_mut().enumerate() {
                        let list =
                            start.map(|place| &ranges[place]).filter(|list| !list.is_empty());
                        if list.is_some_and(|list| *next.get_or_insert(list.len()) != list.len()) {
                            return uneven((seen + k) / per_row);
                        }
                        *start = list.map(|list| list.start);
                    }
                    items
                }
            };
            (seen, runs.starts) = (seen + starts.len(), starts);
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
            None => uneven(0),
        },
    }
}
