//! Which column of each file goes with which of the others.

use foldhash::{HashMap, HashSet};
use mmd_core::kernels::LARGEST_VALUE;

use crate::both::Both;
use crate::cells::{Missing, is_list};
use crate::column::Column;
use crate::error::{Error, Result, SIDES, require};
use crate::field::{Cause, Field, Flaw};
use crate::lists;
use crate::makeup::Content;
use crate::names::{holders, key, names_period, stem};
use crate::origin::{Origin, Settled};
use crate::part::Part;
use crate::reading::Reading;
use crate::roles::{RowLabel, is_personal, is_text, lists_addresses};
use crate::settle::settle;

/// A column, in every part of both samples.
pub(crate) struct Match<'a> {
    /// Its name, as the first part that has it spells it.
    pub name: String,
    /// Its field in each part of each sample. A sample that lacks it has none.
    fields: [Vec<Field<'a>>; 2],
    /// Whether it is the first column wherever it is.
    is_first: bool,
}

/// A column whose type is settled, in each sample that has it.
pub(crate) struct Pair<'a> {
    pub name: String,
    pub sides: [Option<Settled<'a>>; 2],
    /// Why it only labels the rows, if it was looked at and does.
    pub label: Option<RowLabel>,
    /// Whether it holds text or lists.
    pub content: Option<Content>,
    /// Whether its values may tell whose a row is.
    pub is_private: bool,
}

/// What the options say of a column.
#[derive(Clone, Copy, Default)]
pub(crate) struct Declared {
    pub is_categorical: bool,
    pub is_text: bool,
    /// Whether its name and its cells should decide its role. Those of an array do not.
    pub has_a_role: bool,
    /// Whether it is tested by its values, whatever its role.
    pub is_tested: bool,
    /// Whether the test takes free text.
    pub takes_text: bool,
    /// Whether each row stands for a number of equal ones, so that distinct values are no sign of a label or of text.
    pub is_counted: bool,
}

impl<'a> Pair<'a> {
    /// Its cells in both samples, if they are sound.
    pub fn sound(&self) -> Option<[&Column<'a>; 2]> {
        let [Some(x), Some(y)] = &self.sides else { return None };
        (x.flaw.is_none() && y.flaw.is_none()).then_some([&x.cells, &y.cells])
    }
}

/// Gives names to the parts that have none: those of the first part that does, or else numbers.
/// Then adds a column for each key of a part's folders.
pub(crate) fn name_columns(
    parts: &mut [Vec<Part>; 2],
    origins: &[Origin; 2],
    reading: &Reading,
) -> Result<Option<String>> {
    let (first, missing) = (reading.interface.first_column(), Missing::new(&reading.missing));
    let all = || (0..2).flat_map(|side| parts[side].iter().map(move |part| (side, part)));
    let describe =
        |(side, part): (usize, &Part)| part.file.clone().unwrap_or_else(|| origins[side].name());
    let named = all().find(|(_, part)| part.names.is_some());
    let Some(model) = named.or_else(|| all().next()) else { return Ok(None) };
    let (width, mut note) = (model.1.fields.len(), None);
    for (side, part) in all().filter(|(_, part)| part.names.is_none()) {
        let mut both = [model, (side, part)];
        both.sort_by_key(|(side, _)| *side);
        let [(one, first), (other, second)] = both.map(|found| (describe(found), found.1));
        // Where columns are chosen, arrays of different widths still share the numbers of their first columns.
        require!(
            part.fields.len() == width
                || named.is_none() && part.file.is_none() && reading.names_anything(),
            "{one} has {} column(s) and {other} has {}, but without a header in each they need the same number",
            first.fields.len(),
            second.fields.len(),
        );
        // Channels first against channels last would pass for a table of the right width.
        if let (Some(a), Some(b)) = (&first.row_shape, &second.row_shape) {
            require!(
                a == b || a.len().min(b.len()) < 2,
                "each row has the shape {a:?} in {one} but {b:?} in {other}"
            );
        }
        note = named.filter(|_| part.file.is_some()).map(|named| {
            format!("Only {} has a header, so columns were matched by position.", describe(named))
        });
    }
    let given = model.1.names.clone();
    for part in parts.iter_mut().flatten() {
        let numbers = || (first..).take(part.fields.len()).map(|k| k.to_string()).collect();
        let names = part.names.take().or_else(|| given.clone()).unwrap_or_else(numbers);
        part.names = Some(names);
        part.add_keys(&missing);
    }
    lists::unify(parts, reading);
    Ok(note)
}

/// Every column of either sample, matched by name whatever its position, letter case or padding.
/// Names may repeat only if all parts have the same list.
pub(crate) fn match_columns<'a>(parts: [Vec<Part<'a>>; 2]) -> Result<Vec<Match<'a>>> {
    let mut headers = parts.iter().flatten().map(|part| &part.names);
    let are_alike = headers.next().is_none_or(|first| headers.all(|names| names == first));
    let (mut columns, mut known) = (Vec::<Match>::new(), HashMap::default());
    for (side, parts) in parts.into_iter().enumerate() {
        let rows = Vec::from_iter(parts.iter().map(|part| part.rows));
        let fill = |fields: &mut Vec<Field>, parts: usize| {
            let lacking = |&rows: &usize| {
                let problem = "this file lacks the column, which other parts of the sample have";
                Field::flawed(rows, Flaw::new(0, Cause::Value, problem))
            };
            fields.extend(rows[fields.len()..parts].iter().map(lacking));
        };
        for (k, part) in parts.into_iter().enumerate() {
            for (place, (name, field)) in
                part.names.into_iter().flatten().zip(part.fields).enumerate()
            {
                let index = if are_alike {
                    place
                } else {
                    *known.entry(key(&name)).or_insert(columns.len())
                };
                if index == columns.len() {
                    let fields = [(); 2].map(|()| Vec::with_capacity(1));
                    columns.push(Match { name, fields, is_first: true });
                } else if columns[index].fields[side].len() > k {
                    return Err(Error::Duplicate { name, side: SIDES[side] });
                }
                let column = &mut columns[index];
                fill(&mut column.fields[side], k);
                column.fields[side].push(field);
                column.is_first &= place == 0;
            }
        }
        let started = columns.iter_mut().map(|column| &mut column.fields[side]);
        started.filter(|fields| !fields.is_empty()).for_each(|fields| fill(fields, rows.len()));
    }
    Ok(columns)
}

/// For each of the `columns`, whether it is among the `names`, each of which must be a column. An error
/// calls the list `option`.
///
/// `a` also stands for `a[0]` and `a[1]` or, unless both samples have a column of that name, for `a.b` and `a.c`. Names that follow each other may be the pieces of one name
/// with commas in it.
pub(crate) fn find(columns: &[Match], option: &'static str, names: &[String]) -> Result<Vec<bool>> {
    const LISTED: usize = 12;
    if names.is_empty() {
        return Ok(vec![false; columns.len()]);
    }
    let keys = Vec::from_iter(columns.iter().map(|column| key(&column.name)));
    let known = HashSet::from_iter(keys.iter().flat_map(|key| [&**key, stem(key)]));
    // A frame may hold as one column of objects what the other sample holds as a struct.
    let is_shared = |column: &Match| !column.fields.iter().any(Vec::is_empty);
    let shared = HashSet::from_iter(
        keys.iter().zip(columns).filter(|(_, c)| is_shared(c)).map(|(key, _)| &**key),
    );
    let structs = HashSet::from_iter(
        keys.iter().flat_map(|key| holders(key)).filter(|name| !shared.contains(name)),
    );
    let (mut found, mut rest) = (HashSet::default(), names);
    while let Some(name) = rest.first() {
        let mut joined = (1..=rest.len()).map(|pieces| (pieces, key(&rest[..pieces].join(","))));
        let Some((pieces, key)) =
            joined.find(|(_, key)| known.contains(&**key) || structs.contains(&**key))
        else {
            let listed = columns.iter().take(LISTED).map(|column| format!("{:?}", column.name));
            let more = if columns.len() > LISTED { ", …" } else { "" };
            let known = Vec::from_iter(listed).join(", ") + more;
            return Err(Error::Unknown { option, name: name.clone(), known });
        };
        found.insert(key);
        rest = &rest[pieces..];
    }
    let is_held = |key| holders(key).any(|name| structs.contains(name) && found.contains(name));
    Ok(keys
        .iter()
        .map(|key| found.contains(key) || found.contains(stem(key)) || is_held(key))
        .collect())
}

impl<'a> Match<'a> {
    /// Settles the column's type and joins the parts of each sample. Then finds its role.
    pub fn into_pair(self, declared: Declared) -> Pair<'a> {
        // A key that is a period, or has no value in both samples, is how the samples were chosen.
        let keys =
            |side: usize| HashSet::from_iter(self.fields[side].iter().flat_map(Field::levels));
        let is_key = |field: &Field| field.label == Some(RowLabel::Partition);
        let chooses_samples = self.fields.iter().flatten().all(is_key)
            && keys(0).is_disjoint(&keys(1))
            || self.fields.iter().flatten().any(is_key) && names_period(&self.name);
        let fields = Vec::from_iter(self.fields.iter().flatten());
        let mut labels = fields.iter().filter_map(|field| field.label);
        let given = labels.find(|&label| label != RowLabel::Partition || chooses_samples);
        let are_mixed = fields.iter().any(|field| !field.levels().is_empty())
            && fields.iter().any(|field| field.has_values());
        let spare =
            (are_mixed && declared.has_a_role && !declared.is_tested).then(|| self.fields.clone());
        let (name, is_open) = (self.name, declared.has_a_role && !declared.is_categorical);
        let settled = |mut fields: [Vec<Field<'a>>; 2], as_words: bool| {
            settle(&name, &mut Vec::from_iter(fields.iter_mut().flatten()), as_words);
            fields.map(join)
        };
        let mut sides = settled(self.fields, declared.is_categorical || declared.is_text);
        let role = declared
            .has_a_role
            .then(|| {
                RowLabel::of(&name, Both::of(&sides), self.is_first, declared.is_counted).or(given)
            })
            .flatten();
        // A word among the numbers of an identifier is no error, but a form of its own.
        if let (Some(spare), Some(RowLabel::Identifier | RowLabel::Counter)) = (spare, role)
            && sides.iter().flatten().any(|side| side.flaw.is_some())
        {
            sides = settled(spare, true);
        }
        let cells = Both::of(&sides);
        let content = match role {
            _ if declared.is_text => Some(Content::Text),
            _ if is_open && cells.mostly(0.5, is_list) => Some(Content::List),
            None | Some(RowLabel::Identifier)
                if is_open && declared.takes_text && is_text(cells, declared.is_counted) =>
            {
                Some(Content::Text)
            }
            _ => None,
        };
        let label = role.filter(|_| content.is_none());
        let is_private = label == Some(RowLabel::Identifier)
            || content == Some(Content::List) && lists_addresses(cells)
            || declared.has_a_role && is_personal(&name, cells);
        // A remark says how cells were made levels, and these are none.
        sides
            .iter_mut()
            .flatten()
            .filter(|_| content.is_some())
            .for_each(|side| side.remark = None);
        Pair { label: label.filter(|_| !declared.is_tested), name, sides, content, is_private }
    }
}

/// One column from its field in each part, unless there are none.
fn join(fields: Vec<Field<'_>>) -> Option<Settled<'_>> {
    let (mut parts, mut flaw, mut remark) = (Vec::new(), None, None);
    let (mut start, mut holds) = (0, None);
    for field in fields {
        let rows = field.rows();
        let has_words = !field.levels().is_empty();
        let mut cells = field.words.filter(|_| has_words).unwrap_or(field.values);
        let mut own = field.flaw.or_else(|| too_large(&cells).map(Box::new));
        if let Some(found) = cells.holds()
            && *holds.get_or_insert(found) != found
        {
            let problem = format!("this file holds {found}, unlike earlier parts of the sample");
            own = own.or(Some(Flaw::new(0, Cause::Type, problem).into()));
            cells = Column::blank(rows);
        }
        flaw = flaw.or(own.map(|flaw| Flaw { row: start + flaw.row, ..*flaw }.into()));
        (remark, start) = (remark.or(field.remark), start + rows);
        parts.push(cells);
    }
    let cells = if parts.len() > 1 { Column::concat(&parts) } else { parts.pop()? };
    Some(Settled { cells, flaw, remark })
}

/// The first finite number whose square could overflow.
fn too_large(cells: &Column) -> Option<Flaw> {
    let start = cells.levels().is_none().then(|| cells.first_gap())??;
    let is_too_large = |value: f64| value.is_finite() && value.abs() > LARGEST_VALUE;
    let row = (start..cells.rows()).find(|&row| is_too_large(cells.number(row)))?;
    Some(Flaw::of_number(row, cells.number(row), Cause::Value))
}
