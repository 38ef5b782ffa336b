//! Reads two samples, decides which columns are tested, and checks that they can be.

use mmd_core::kernels::{self, Side};

use crate::aspects::{Tested, of_images};
use crate::assembly::{check_embedded, compare};
use crate::comparison::{Comparison, Weighing};
use crate::covariates::Covariates;
use crate::error::{Error, Result, SIDES, require};
use crate::labelled::divide;
use crate::matching::{Declared, Pair, match_columns, name_columns};
use crate::names::stem;
use crate::origin::{Origin, Settled};
use crate::part::Part;
use crate::reading::{Interface, Reading, Selection};
use crate::roles::RowLabel;
use crate::selection::{Selected, select};
use crate::source::Source;
use crate::structure::Structure;
use crate::table::Table;
use crate::weights;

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
        let mut origins = [0, 1].map(|side| {
            Origin::new(paths[side].clone(), SIDES[side], &mut parts[side], reading.interface)
        });
        let mut names = parts.iter().flatten().flat_map(|part| part.names.iter().flatten());
        let is_garbled = names.any(|name| name.contains(char::REPLACEMENT_CHARACTER));
        match choose(parts, &mut origins, reading) {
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
    origins: &mut [Origin; 2],
    reading: &Reading,
) -> Result<Chosen<'a>> {
    for (origin, side) in origins.iter().zip(SIDES) {
        let (rows, name) = (origin.rows(), origin.name());
        if rows == 1 && reading.counts.is_some() {
            continue;
        }
        require!(
            rows >= 2 || origin.path().is_none(),
            "{name} has {rows} row(s) of data, but at least 2 are needed"
        );
        if rows < 2 {
            return Err(kernels::Error::TooFewRows { side, rows, needed: 2 }.into());
        }
    }
    let mut notes = Vec::from_iter(parts.iter_mut().flat_map(|parts| notes_on(parts)));
    if let Some(images) = of_images(&parts, origins, reading, &mut None)? {
        let [given, weighing] =
            ["given", reading.weighing().0].map(|name| reading.interface.option(name));
        require!(
            reading.given.is_empty() && reading.weighing().1.is_none(),
            "images have no columns for {given} or {weighing} to name"
        );
        return Ok((
            Comparison::of_columns(check_embedded(images, reading)?, Vec::new()),
            None,
            notes,
        ));
    }
    notes.extend(name_columns(&mut parts, origins, reading)?);
    let Selected { responses, all, given, weights, mut structures } =
        select(parts, origins, reading, |_| {})?;

    // If there is nothing but row labels, they stay.
    let has_others = !responses.is_empty()
        || all.iter().any(|pair| pair.label.is_none() && !given.contains(&pair.name));
    let (mut labels, mut tested): (Vec<_>, Vec<_>) =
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
    let (option, are_counts) =
        (reading.interface.option(reading.weighing().0), reading.counts.is_some());
    let mut weights =
        weights.map(|pair| weights::read(&pair, &option, are_counts, origins)).transpose()?;
    let kept = match weights.take_if(|_| are_counts) {
        Some(counts) => Some(
            [0, 1]
                .map(|side| weights::spell_out(&counts[side], (&origins[side], side), &mut notes)),
        ),
        None => weights
            .as_mut()
            .and_then(|weights| weights::without_zeros(weights, origins, &mut notes)),
    };
    if let Some(rows) = kept {
        for pair in tested.iter_mut().chain(&mut labels) {
            for (column, rows) in pair.sides.iter_mut().zip(&rows) {
                column.iter_mut().for_each(|column| column.cells = column.cells.take(rows));
            }
        }
        structures.iter_mut().for_each(|structure| structure.take(&rows, origins[0].rows()));
        origins.iter_mut().zip(rows).for_each(|(origin, rows)| origin.kept = rows);
    }
    let mut comparison = compare(tested, &labels, left_out, reading)?;
    let repeats = std::mem::take(&mut comparison.entities).into_iter().filter(|_| !are_counts);
    (comparison.time, comparison.entities) = Structure::join(structures, repeats.collect());
    if let Some(mut weights) = weights {
        weights.iter_mut().for_each(|weights| weights::normalise(weights));
        (comparison.weights, comparison.weighing) =
            (Some(weights.concat().into()), Weighing::Sampling);
    } else if are_counts {
        comparison.weighing = Weighing::Counts;
    }
    if !given.is_empty() {
        let option = reading.interface.option("given");
        let columns = positions(&comparison, &given, &option)?;
        comparison.stratify(columns, &option)?;
    }
    Ok((comparison, None, notes))
}

/// The positions of the `given` columns, which must be plain, and must leave one to test.
pub(crate) fn positions(
    comparison: &Comparison,
    given: &[String],
    option: &str,
) -> Result<Vec<usize>> {
    let position = |name: &String| {
        let place = comparison.names().iter().position(|other| other == name);
        let message = format!(
            "{option} names {:?}, but it takes only plain numbers, times and categories",
            stem(name)
        );
        place.filter(|&k| comparison.makeup(k).is_none()).ok_or(Error::Mismatch { message })
    };
    let columns = given.iter().map(position).collect::<Result<Vec<_>>>()?;
    require!(
        columns.len() < comparison.names().len(),
        "{option} names every column, so none is left to test"
    );
    Ok(columns)
}

/// The notes on the parts of one sample. Those of a folder are much alike, so only a few are kept.
pub(crate) fn notes_on(parts: &mut [Part]) -> Vec<String> {
    const KEPT: usize = 4;
    let mut notes = Vec::from_iter(parts.iter_mut().flat_map(|part| part.notes.drain(..)));
    if parts.len() > 1 && notes.len() > KEPT + 1 {
        let more = notes.len() - KEPT;
        notes.splice(KEPT.., [format!("Other parts of that sample have {more} more such notes.")]);
    }
    notes
}

pub(crate) fn note_on_labels(left_out: &[(String, RowLabel)], reading: &Reading) -> Option<String> {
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
        Error::Unknown { option, .. } if interface == Interface::Command => {
            error.to_string().replacen(option, &interface.option(option), 1)
        }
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
