//! Reads two samples, decides which columns are tested, and checks that they can be.

use mmd_core::kernels::{self, Side};
use rayon::prelude::*;

use crate::aspects::{Tested, of_images};
use crate::assembly::{check_embedded, compare};
use crate::comparison::Comparison;
use crate::covariates::Covariates;
use crate::error::{Error, Result, SIDES, require};
use crate::labelled::divide;
use crate::matching::{Declared, Match, Pair, find, match_columns, name_columns};
use crate::names::suggests_structure;
use crate::origin::{Origin, Settled};
use crate::part::Part;
use crate::reading::{Interface, Reading, Selection};
use crate::roles::RowLabel;
use crate::source::Source;
use crate::structure::{Asked, Structure};
use crate::table::Table;

/// Narrow tables take too little time on a column to share a few among threads.
const CELLS_A_TASK: usize = 20_000;

/// Two samples, read and ready for a test.
#[derive(Debug)]
#[non_exhaustive]
pub struct Samples<'a> {
    /// The columns that are tested. If responses were named, these are their labelled rows.
    pub comparison: Comparison<'a>,
    /// The covariates of each sample, if responses were named.
    pub covariates: Option<[Covariates; 2]>,
    /// Where each sample's rows came from.
    pub origins: [Origin; 2],
    /// What was skipped or assumed on the way, as sentences.
    pub notes: Vec<String>,
}

impl<'a> Comparison<'a> {
    /// Matches columns by name, and keeps those of the `selection`. Each must be in both tables, and hold
    /// cells that can be compared. Each table needs at least 2 rows. [`Samples::read`] has more options.
    pub fn new(reference: &Table<'a>, current: &Table<'a>, selection: &Selection) -> Result<Self> {
        Ok(Samples::read([reference.into(), current.into()], &selection.into())?.comparison)
    }
}

impl<'a> Samples<'a> {
    /// Reads the reference and the current sample. Only the columns that may be tested are decoded.
    pub fn read(sources: [Source<'a>; 2], reading: &Reading) -> Result<Self> {
        reading.check()?;
        require!(
            !sources.iter().all(Source::is_piped),
            "only one of the two files can be standard input"
        );
        let (paths, [reference, current]) = (sources.each_ref().map(Source::name), sources);
        let (reference, current) =
            rayon::join(|| reference.load(&reading.hints(0)), || current.load(&reading.hints(1)));
        let mut parts = [reference?, current?];
        let origins = [0, 1].map(|side| {
            Origin::new(paths[side].clone(), SIDES[side], &mut parts[side], reading.interface)
        });
        let mut names = parts.iter().flatten().flat_map(|part| part.names.iter().flatten());
        let is_garbled = names.any(|name| name.contains(char::REPLACEMENT_CHARACTER));
        match choose(parts, &origins, reading) {
            Ok((comparison, covariates, notes)) => {
                Ok(Self { comparison, covariates, origins, notes })
            }
            Err(error) => Err(reword(error, &origins, reading.interface, is_garbled)),
        }
    }
}

type Chosen<'a> = (Comparison<'a>, Option<[Covariates; 2]>, Vec<String>);

fn choose<'a>(
    mut parts: [Vec<Part<'a>>; 2],
    origins: &[Origin; 2],
    reading: &Reading,
) -> Result<Chosen<'a>> {
    for (origin, side) in origins.iter().zip(SIDES) {
        let (rows, name) = (origin.rows(), origin.name());
        require!(
            rows >= 2 || origin.path().is_none(),
            "{name} has {rows} row(s) of data, but at least 2 are needed"
        );
        if rows < 2 {
            return Err(kernels::Error::TooFewRows { side, rows, needed: 2 }.into());
        }
    }
    let mut notes = Vec::from_iter(parts.iter_mut().flat_map(|parts| notes_on(parts)));
    if let Some(images) = of_images(&parts, origins, reading)? {
        return Ok((
            Comparison::of_columns(check_embedded(images, reading)?, Vec::new()),
            None,
            notes,
        ));
    }
    notes.extend(name_columns(&mut parts, origins, reading)?);
    let ([responses, all], structures) = select(parts, origins, reading)?;

    // If there is nothing but row labels, they stay.
    let has_others = !responses.is_empty() || all.iter().any(|pair| pair.label.is_none());
    let (labels, tested): (Vec<_>, Vec<_>) =
        all.into_iter().partition(|pair| has_others && pair.label.is_some());
    let left_out =
        Vec::from_iter(labels.iter().filter_map(|pair| Some((pair.name.clone(), pair.label?))));
    notes.extend(note_on_labels(&left_out, reading));
    if !responses.is_empty() {
        let (comparison, covariates) = partly_labelled(&responses, &tested, origins, &mut notes)?;
        return Ok((comparison, Some(covariates), notes));
    }

    // A list that could not be read is one empty column, which has no partner for that reason alone.
    for (side, origin) in origins.iter().enumerate() {
        let mut unread = in_sample(&tested, side);
        unread.retain(|(_, column)| column.flaw.is_some() && column.cells.holds().is_none());
        origin.check_readable(&unread)?;
    }
    // A column that one sample lacks is told before any fault in a cell.
    tested.iter().try_for_each(check_in_both)?;
    for (side, origin) in origins.iter().enumerate() {
        let columns = in_sample(&tested, side);
        if reading.needs_numbers {
            origin.check_complete(&columns)?;
        }
        origin.check_readable(&columns)?;
        notes.extend(columns.iter().filter_map(|(name, column)| {
            Some(format!(
                "{}: column {name:?} {}.",
                origin.path().unwrap_or(["x", "y"][side]),
                column.remark?
            ))
        }));
    }
    let mut comparison = compare(tested, &labels, left_out, reading)?;
    let repeats = std::mem::take(&mut comparison.entities);
    (comparison.time, comparison.entities) = Structure::join(structures, repeats);
    Ok((comparison, None, notes))
}

/// The notes on the parts of one sample. Those of a folder are much alike, so only a few are kept.
fn notes_on(parts: &mut [Part]) -> Vec<String> {
    const KEPT: usize = 4;
    let mut notes = Vec::from_iter(parts.iter_mut().flat_map(|part| part.notes.drain(..)));
    if parts.len() > 1 && notes.len() > KEPT + 1 {
        let more = notes.len() - KEPT;
        notes.splice(KEPT.., [format!("Other parts of that sample have {more} more such notes.")]);
    }
    notes
}

/// The responses, and the columns asked for or else all, less those ignored. Their types are settled.
/// With them comes what these and any others say of the rows' times and entities.
fn select<'a>(
    parts: [Vec<Part<'a>>; 2],
    origins: &[Origin; 2],
    reading: &Reading,
) -> Result<([Vec<Pair<'a>>; 2], Vec<Structure<'a>>)> {
    // The columns of an array in memory are coordinates, whatever they look like.
    let are_arrays =
        parts.iter().flatten().all(|part| part.row_shape.is_some() && part.file.is_none());
    let columns = match_columns(parts)?;
    let categorical = find(&columns, "categorical", &reading.categorical)?;
    let text = find(&columns, "text", &reading.text)?;
    let responses = find(&columns, "responses", &reading.responses)?;
    let only = find(&columns, "columns", &reading.columns)?;
    let included = find(&columns, "include", &reading.include)?;
    let ignored = find(&columns, "ignore", &reading.ignore)?;
    let group = find(&columns, "group", reading.group.as_slice())?;
    let time = find(&columns, "time", reading.time.as_slice())?;
    for (option, named) in [("group", &group), ("time", &time)] {
        let option = reading.interface.option(option);
        require!(
            named.iter().filter(|&&is_named| is_named).count() <= 1,
            "{option} must name one column"
        );
    }
    for (option, named) in [("responses", &responses), ("include", &included)] {
        let [option, ignore] = [option, "ignore"].map(|name| reading.interface.option(name));
        require!(
            !named.iter().zip(&ignored).any(|(&named, &ignored)| named && ignored),
            "a column is named in both {option} and {ignore}"
        );
    }
    let settle = |(k, column): (usize, Match<'a>)| {
        let asked = Asked {
            is_group: group[k],
            is_time: time[k],
            is_tested: responses[k] || only[k] || included[k],
        };
        let is_kept = !ignored[k] && (asked.is_tested || reading.columns.is_empty());
        let (is_structure, may_be_label) =
            (asked.is_group || asked.is_time, !are_arrays && !reading.keeps_labels);
        (is_kept || is_structure || suggests_structure(&column.name)).then(|| {
            let mut pair = column.into_pair(Declared {
                is_categorical: categorical[k],
                is_text: text[k],
                has_a_role: may_be_label,
                is_tested: asked.is_tested,
                takes_text: !reading.needs_numbers,
            });
            let structure = (is_structure || may_be_label)
                .then(|| Structure::of(&mut pair, asked, origins, reading.interface));
            let structure = structure
                .transpose()?
                .filter(|found| found.time.is_some() || found.entities.is_some());
            Ok((is_kept.then_some((responses[k], pair)), structure.map(Box::new)))
        })
    };
    let together = CELLS_A_TASK.div_ceil(origins[0].rows() + origins[1].rows());
    let found = columns.into_par_iter().enumerate().with_min_len(together).filter_map(settle);
    let (mut sorted, mut structures) = ([Vec::new(), Vec::new()], Vec::new());
    for found in found.collect::<Vec<Result<_>>>() {
        let (kept, structure) = found?;
        kept.into_iter()
            .for_each(|(is_response, pair)| sorted[usize::from(!is_response)].push(pair));
        structures.extend(structure.map(|structure| *structure));
    }
    Ok((sorted, structures))
}

fn note_on_labels(left_out: &[(String, RowLabel)], reading: &Reading) -> Option<String> {
    let listed = Vec::from_iter(left_out.iter().map(|(name, label)| format!("{name:?} ({label})")));
    let (was, it) = if listed.len() == 1 { ("was", "it") } else { ("were", "one") };
    let option = reading.interface.option("include");
    let (but, what) =
        match reading.needs_numbers || !left_out.iter().any(|(_, label)| label.has_a_form()) {
            true => ("", "it"),
            false => (", except as to form and missing cells", "its values"),
        };
    (!listed.is_empty()).then(|| {
        format!("{} {was} left out{but}. Name {it} in {option} to test {what}.", listed.join(", "))
    })
}

/// Those of the columns that one sample has.
fn in_sample<'p, 'a>(pairs: &'p [Pair<'a>], side: usize) -> Vec<(&'p str, &'p Settled<'a>)> {
    pairs.iter().filter_map(|pair| Some((&*pair.name, pair.sides[side].as_ref()?))).collect()
}

fn check_in_both(pair: &Pair) -> Result<()> {
    match pair.sides.iter().position(Option::is_none) {
        Some(side) => Err(Error::OneSided { name: pair.name.clone(), lacking: SIDES[side] }),
        None => Ok(()),
    }
}

fn partly_labelled(
    responses: &[Pair],
    covariates: &[Pair],
    origins: &[Origin; 2],
    notes: &mut Vec<String>,
) -> Result<(Comparison<'static>, [Covariates; 2])> {
    if let Err(Error::OneSided { name, lacking }) = responses.iter().try_for_each(check_in_both) {
        let message =
            format!("{}; both samples need every response", one_sided(&name, lacking, origins));
        return Err(Error::Mismatch { message });
    }
    for Pair { name, sides, .. } in covariates {
        if let Some(lacking) = sides.iter().position(Option::is_none) {
            notes.push(format!("Covariate {name:?} is in {} only.", origins[1 - lacking].name()));
        }
    }
    let divide =
        |side| divide(&origins[side], &in_sample(responses, side), &in_sample(covariates, side));
    let ((x, v), (y, w)) = (divide(0)?, divide(1)?);
    let names = responses.iter().map(|pair| pair.name.clone());
    let columns = names
        .zip(x.into_iter().zip(y))
        .map(|(name, both)| Tested::plain(name, both.into()))
        .collect();
    Ok((Comparison::of_columns(columns, Vec::new()), [v, w]))
}

fn one_sided(name: &str, lacking: Side, origins: &[Origin; 2]) -> String {
    let lacking = usize::from(lacking == Side::Y);
    let [has, lacks] = [1 - lacking, lacking].map(|side| origins[side].name());
    format!("column {name:?} is in {has} but not in {lacks}")
}

/// Where a sample is a file, names it and the option that helps. A header `is_garbled` if it is not UTF-8.
fn reword(error: Error, origins: &[Origin; 2], interface: Interface, is_garbled: bool) -> Error {
    let [first, second] = origins.each_ref().map(Origin::name);
    let ignore = |name: &str| format!("leave it out with {}", interface.setting("ignore", &[name]));
    let message = match &error {
        Error::Unknown { .. } if interface == Interface::Command => format!("--{error}"),
        _ if origins.iter().all(|origin| origin.path().is_none()) => return error,
        Error::OneSided { name, lacking } if is_garbled => {
            let advice = "one header is not UTF-8, so save both files as UTF-8";
            format!("{}; {advice}", one_sided(name, *lacking, origins))
        }
        Error::OneSided { name, lacking } => {
            format!("{}; {}", one_sided(name, *lacking, origins), ignore(name))
        }
        Error::Duplicate { name, side } => format!(
            "{} has two columns named {name:?}, so they cannot be matched with the other file's",
            if *side == Side::X { first } else { second }
        ),
        Error::Kinds { name, kinds: [one, other] } => {
            format!(
                "column {name:?} holds {one} in {first} but {other} in {second}; {}",
                ignore(name)
            )
        }
        _ => return error,
    };
    Error::Mismatch { message }
}

impl Covariates {
    /// All columns of one sample, whose first `labelled` rows are those that have responses.
    pub fn read(source: Source, labelled: usize, side: Side, interface: Interface) -> Result<Self> {
        let (reading, path) = (Reading { interface, ..Reading::default() }, source.name());
        let mut parts = [source.load(&reading.hints(0))?, Vec::new()];
        let origin = Origin::new(path, side, &mut parts[0], interface);
        name_columns(&mut parts, &[origin.clone(), origin.clone()], &reading)?;
        let columns =
            match_columns(parts)?.into_iter().map(|column| column.into_pair(Declared::default()));
        let columns = Vec::from_iter(columns);
        (!columns.is_empty()).ok_or(Error::NothingLeft)?;
        Self::of_rows(&origin, &in_sample(&columns, 0), &Vec::from_iter(0..origin.rows()), labelled)
    }
}
