//! Finds the columns that the options name, and settles the type and the role of each that is needed.

use rayon::prelude::*;

use crate::error::{Result, require};
use crate::matching::{Declared, Match, Pair, find, match_columns};
use crate::names::suggests_structure;
use crate::origin::Origin;
use crate::part::Part;
use crate::reading::Reading;
use crate::structure::{Asked, Structure};

/// Narrow tables take too little time on a column to share a few among threads.
const CELLS_A_TASK: usize = 20_000;

/// What a column is used for.
#[derive(Clone, Copy)]
enum Use {
    Response,
    Tested,
    Given,
    Weight,
}

#[derive(Default)]
pub(crate) struct Selected<'a> {
    pub responses: Vec<Pair<'a>>,
    /// The columns asked for or else all, less those ignored. The given ones are among them.
    pub all: Vec<Pair<'a>>,
    /// The names of the given columns.
    pub given: Vec<String>,
    /// The column of counts or of sampling weights.
    pub weights: Option<Pair<'a>>,
    /// What these columns and any others say of the rows' times and entities.
    pub structures: Vec<Structure<'a>>,
}

/// `prepare` is given each column once its type is settled.
pub(crate) fn select<'a>(
    parts: [Vec<Part<'a>>; 2],
    origins: &[Origin; 2],
    reading: &Reading,
    prepare: impl Fn(&mut Pair<'a>) + Sync,
) -> Result<Selected<'a>> {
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
    let given = find(&columns, "given", &reading.given)?;
    let group = find(&columns, "group", reading.group.as_slice())?;
    let time = find(&columns, "time", reading.time.as_slice())?;
    let (weighing, weight) = reading.weighing();
    let weight = find(&columns, weighing, weight.as_slice())?;
    for (option, named) in [("group", &group), ("time", &time), (weighing, &weight)] {
        let option = reading.interface.option(option);
        require!(
            named.iter().filter(|&&is_named| is_named).count() <= 1,
            "{option} must name one column"
        );
    }
    for [(one, first), (other, second)] in [
        [("responses", &responses), ("ignore", &ignored)],
        [("include", &included), ("ignore", &ignored)],
        [("given", &given), ("ignore", &ignored)],
        [("given", &given), (weighing, &weight)],
        [("include", &included), (weighing, &weight)],
        [("group", &group), (weighing, &weight)],
        [("time", &time), (weighing, &weight)],
    ] {
        let [one, other] = [one, other].map(|name| reading.interface.option(name));
        require!(
            !first.iter().zip(second).any(|(&first, &second)| first && second),
            "a column is named in both {one} and {other}"
        );
    }
    let settle = |(k, column): (usize, Match<'a>)| {
        if weight[k] {
            return Some(Ok((Some((Use::Weight, column.into_pair(Declared::default()))), None)));
        }
        let asked = Asked {
            is_group: group[k],
            is_time: time[k],
            is_tested: responses[k] || only[k] || included[k] || given[k],
        };
        let is_kept = !ignored[k] && (asked.is_tested || reading.columns.is_empty());
        let (is_structure, may_be_label) =
            (asked.is_group || asked.is_time, !are_arrays && !reading.keeps_labels);
        (is_kept || is_structure || suggests_structure(&column.name)).then(|| {
            let is_counted = reading.counts.is_some();
            let mut pair = column.into_pair(Declared {
                is_categorical: categorical[k],
                is_text: text[k],
                has_a_role: may_be_label,
                is_tested: asked.is_tested,
                takes_text: !reading.needs_numbers && !given[k],
                is_counted,
            });
            prepare(&mut pair);
            // Counted rows are sums over users and times, whose order and repeats say nothing of the single ones.
            let structure = (is_structure || may_be_label && !is_counted)
                .then(|| Structure::of(&mut pair, asked, origins, reading.interface));
            let structure = structure
                .transpose()?
                .filter(|found| found.time.is_some() || found.entities.is_some());
            let used = match (responses[k], given[k]) {
                (true, _) => Use::Response,
                (_, true) => Use::Given,
                _ => Use::Tested,
            };
            Ok((is_kept.then_some((used, pair)), structure.map(Box::new)))
        })
    };
    let together = CELLS_A_TASK.div_ceil(origins[0].rows() + origins[1].rows());
    let found = columns.into_par_iter().enumerate().with_min_len(together).filter_map(settle);
    let mut selected = Selected::default();
    for found in found.collect::<Vec<Result<_>>>() {
        let (kept, structure) = found?;
        match kept {
            Some((Use::Response, pair)) => selected.responses.push(pair),
            Some((Use::Weight, pair)) => selected.weights = Some(pair),
            Some((Use::Tested, pair)) => selected.all.push(pair),
            Some((Use::Given, pair)) => {
                selected.given.push(pair.name.clone());
                selected.all.push(pair);
            }
            None => {}
        }
        selected.structures.extend(structure.map(|structure| *structure));
    }
    Ok(selected)
}
