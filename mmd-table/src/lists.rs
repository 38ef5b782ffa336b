//! Gives a column of lists one form in every file: a column for each place, or each list in one cell.

use foldhash::{HashMap, HashSet};
use mmd_core::kernels::Sample;
use rayon::prelude::*;

use crate::cells::{is_list, list_items, list_number, spell_list};
use crate::field::Field;
use crate::names::{key, stem};
use crate::part::Part;
use crate::reading::Reading;

type Named<'a> = Vec<(String, Field<'a>)>;

fn holds_lists(field: &Field) -> bool {
    let levels = field.levels();
    !levels.is_empty() && levels.iter().all(|level| is_list(level)) && !field.has_values()
}

fn is_empty(field: &Field) -> bool {
    field.flaw.is_none() && !field.has_values() && field.levels().iter().all(|level| level == "[]")
}

/// The `parts` have names. Lists of numbers that have one length throughout get a column for each place.
pub(crate) fn unify(parts: &mut [Vec<Part>; 2], reading: &Reading) {
    let is_place = |name: &String| stem(name) != name;
    let mut stems = HashSet::default();
    for part in parts.iter().flatten() {
        let columns = part.names.iter().flatten().zip(&part.fields);
        let lists = columns.filter(|(name, field)| is_place(name) || holds_lists(field));
        stems.extend(lists.map(|(name, _)| stem(name)));
    }
    let mut stems = HashSet::from_iter(stems.into_iter().map(key));
    stems.retain(|stem| {
        !reading.categorical.iter().chain(&reading.text).any(|name| key(name) == *stem)
    });
    if stems.is_empty() {
        return;
    }
    let mut tables = Vec::from_iter(parts.iter_mut().flatten().map(|part| gather(part, &stems)));
    let named = [&reading.columns, &reading.ignore, &reading.include].into_iter().flatten();
    let in_pieces =
        HashSet::from_iter(named.filter(|name| is_place(name)).map(|name| key(stem(name))));
    for stem in &stems {
        let forms = tables
            .iter_mut()
            .filter_map(|(columns, places)| Some(&mut columns[*places.get(stem)?]));
        align(forms.collect(), !reading.needs_numbers && !in_pieces.contains(stem));
    }
    for (part, (columns, _)) in parts.iter_mut().flatten().zip(tables) {
        let (names, fields) = columns.into_iter().flatten().unzip();
        (part.names, part.fields) = (Some(names), fields);
    }
}

/// Gives the lists of one `part` the forms that an earlier sample had. `forms` has the key of each, with the names of
/// its places if it is a vector. Returns each vector's name and the rows whose lists do not fit it.
#[cfg(feature = "schema")]
pub(crate) fn conform(
    part: &mut Part,
    forms: &HashMap<String, Vec<String>>,
) -> Vec<(String, Vec<u32>)> {
    let (mut columns, found) = gather(part, &forms.keys().cloned().collect());
    let (mut found, mut misfits) = (Vec::from_iter(found), Vec::new());
    found.sort_unstable_by_key(|(_, place)| *place);
    for (key, place) in found {
        let (form, places) = (&mut columns[place], &forms[&key]);
        if form.len() > 1 && form.len() != places.len() {
            join(vec![form], true);
        }
        let ([(name, field)], [_, _, ..]) = (&form[..], &places[..]) else { continue };
        let numbers = |level: &String| -> Option<Vec<f64>> {
            let items = is_list(level).then(|| list_items(level))?;
            [0, places.len()]
                .contains(&items.len())
                .then(|| items.iter().map(|item| list_number(item)).collect())?
        };
        let of_levels = Vec::from_iter(field.levels().iter().map(numbers));
        let (mut values, mut rows) = (Vec::new(), Vec::new());
        for row in 0..field.rows() {
            match field.codes().get(row).and_then(|&code| of_levels.get(code as usize)) {
                Some(Some(numbers)) => values.extend(numbers),
                None if field.values.number(row).is_nan() => {}
                _ => rows.push(row as u32),
            }
            values.resize((row + 1) * places.len(), f64::NAN);
        }
        misfits.push((name.clone(), rows));
        let cells = Sample::from_vec(values, places.len()).expect("the rows are whole");
        *form = places
            .iter()
            .cloned()
            .zip(crate::Column::each_of(cells).into_iter().map(Field::from))
            .collect();
    }
    let (names, fields) = columns.into_iter().flatten().unzip();
    (part.names, part.fields) = (Some(names), fields);
    misfits
}

/// Takes a part's columns, with the places of each of these lists together, and says where each list is.
fn gather<'a>(
    part: &mut Part<'a>,
    stems: &HashSet<String>,
) -> (Vec<Named<'a>>, HashMap<String, usize>) {
    let (mut columns, mut places) = (Vec::<Named>::new(), HashMap::default());
    for (name, field) in
        part.names.take().into_iter().flatten().zip(std::mem::take(&mut part.fields))
    {
        let (stem, next) = (key(stem(&name)), columns.len());
        let place = if stems.contains(&stem) { *places.entry(stem).or_insert(next) } else { next };
        columns.resize_with(columns.len().max(place + 1), Vec::new);
        columns[place].push((name, field));
    }
    (columns, places)
}

/// `forms` holds one list column as each part has it. If they differ and it `may_join`, each list becomes one cell.
fn align(mut forms: Vec<&mut Named>, may_join: bool) {
    if forms.iter().any(|form| form.iter().any(|(_, field)| field.flaw.is_some())) {
        return;
    }
    let names = |form: &Named| Vec::from_iter(form.iter().map(|(name, _)| name.clone()));
    let mut model = forms.iter().find(|form| form.len() > 1).map(|form| names(form));
    let split = Vec::from_iter(forms.iter().map(|form| match &form[..] {
        [(name, field)] if holds_lists(field) => {
            as_numbers(field).map(|rows| Field::lists(name, &[rows.columns()], rows))
        }
        _ => None,
    }));
    model = model.or_else(|| split.iter().flatten().next().map(names));
    let Some(model) = model else { return join(forms, may_join) };
    let is_blank = |form: &Named| matches!(&form[..], [(_, field)] if is_empty(field));
    let fits = |(form, split): (&&mut Named, &Option<Named>)| {
        is_blank(form) || split.as_ref().unwrap_or(form).len() == model.len()
    };
    if !forms.iter().zip(&split).all(fits) {
        return join(forms, may_join);
    }
    for (form, split) in forms.iter_mut().zip(split) {
        let fields = match split {
            Some(split) => Vec::from_iter(split.into_iter().map(|(_, field)| field)),
            // A file in which every list is null does not show their length.
            None if is_blank(form) => vec![form[0].1.values.clone().into(); model.len()],
            None => continue,
        };
        **form = model.iter().cloned().zip(fields).collect();
    }
}

fn join(forms: Vec<&mut Named>, may_join: bool) {
    let has_lists = forms.iter().any(|form| form.len() > 1 || holds_lists(&form[0].1));
    for form in forms.into_iter().filter(|form| may_join && has_lists && !holds_lists(&form[0].1)) {
        // Words beside lists that are not lists themselves are ordinary text.
        if matches!(&form[..], [(_, field)] if !field.is_typed && !field.levels().is_empty()) {
            continue;
        }
        let list = |row| {
            let items = Vec::from_iter(form.iter().map(|(_, field)| field.text(row)));
            items.iter().any(Option::is_some).then(|| spell_list(items.into_iter()))?
        };
        let lists = Field::strings((0..form[0].1.rows()).map(list));
        *form = vec![(stem(&form[0].0).into(), lists)];
    }
}

/// The rows of numbers in a column of lists, if they all have one length above 1. An empty list is missing.
fn as_numbers(field: &Field) -> Option<Sample<'static>> {
    let width =
        field.levels().iter().map(|level| list_items(level).len()).find(|&length| length > 0)?;
    let numbers = |level: &String| -> Option<Vec<f64>> {
        let items = list_items(level);
        (width > 1 && [0, width].contains(&items.len()))
            .then(|| items.iter().map(|item| list_number(item)).collect())?
    };
    let of_levels: Vec<_> = field.levels().par_iter().map(numbers).collect::<Option<_>>()?;
    let mut values = Vec::with_capacity(field.rows() * width);
    for (row, &code) in (1..).zip(field.codes()) {
        values.extend(of_levels.get(code as usize).into_iter().flatten());
        values.resize(row * width, f64::NAN);
    }
    Sample::from_vec(values, width).ok()
}
