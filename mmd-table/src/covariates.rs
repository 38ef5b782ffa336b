//! Turns a sample's covariates into the complete numbers that a regressor needs.

use mmd_core::kernels::Sample;

use crate::column::Column;
use crate::error::Result;
use crate::origin::{Named, Origin};

/// The commonest so many levels of a category each get a coordinate, and the rest share one.
const MOST_LEVELS: usize = 32;

/// The covariates of one sample, with the labelled rows first.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Covariates {
    /// Their names.
    pub names: Vec<String>,
    /// Their coordinates. A number is one, with its median where it is missing. Each level of a category, and
    /// being missing, is one that holds 0 or 1. If there are no names, this is one column of zeros for the
    /// labelled rows.
    pub sample: Sample<'static>,
    /// What each coordinate stands for.
    pub coordinates: Vec<Coordinate>,
    /// The number of rows without responses.
    pub unlabelled: usize,
}

/// What one coordinate of the [`Covariates`] stands for.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Coordinate {
    /// The position of its covariate among the names.
    pub column: usize,
    /// How a message calls it, such as `"site" (level "north")`.
    pub label: String,
}

/// What a coordinate holds for a cell's number.
enum Reader {
    /// The number, held within `ends` if it is infinite.
    Value {
        median: f64,
        ends: [f64; 2],
    },
    Missing,
    /// Whether the level with this code is marked.
    Levels(Vec<bool>),
}

impl Reader {
    fn read(&self, value: f64) -> f64 {
        match self {
            Self::Value { median, .. } if value.is_nan() => *median,
            Self::Value { ends: [low, high], .. } => value.clamp(*low, *high),
            Self::Missing => value.is_nan().into(),
            Self::Levels(marks) => (!value.is_nan() && marks[value as usize]).into(),
        }
    }

    /// The coordinates of a column, each with what its label adds to the name.
    fn all(cells: &Column) -> Vec<(Self, String)> {
        let mut found = Vec::new();
        if let Some(levels) = cells.levels() {
            let mut counts = vec![0_usize; levels.len()];
            cells.present().for_each(|code| counts[code as usize] += 1);
            let mut order = Vec::from_iter((0..levels.len()).filter(|&code| counts[code] > 0));
            order.sort_unstable_by_key(|&code| (std::cmp::Reverse(counts[code]), &levels[code]));
            let marking = |codes: &[usize]| {
                let mut marks = vec![false; levels.len()];
                codes.iter().for_each(|&code| marks[code] = true);
                Self::Levels(marks)
            };
            let (common, rare) = order.split_at(order.len().min(MOST_LEVELS));
            let one = |&code: &usize| (marking(&[code]), format!(" (level {:?})", levels[code]));
            found.extend(common.iter().map(one));
            found.extend((!rare.is_empty()).then(|| (marking(rare), " (its rarer levels)".into())));
        } else if cells.first_gap().is_none() {
            found.push((Self::Value { median: 0.0, ends: [f64::MIN, f64::MAX] }, String::new()));
        } else {
            let mut finite = Vec::from_iter(cells.present().filter(|value| value.is_finite()));
            finite.sort_unstable_by(f64::total_cmp);
            let at = |place: usize| finite.get(place).copied().unwrap_or(0.0);
            let (median, ends) =
                (at(finite.len() / 2), [at(0), at(finite.len().saturating_sub(1))]);
            found.push((Self::Value { median, ends }, String::new()));
        }
        if cells.values().any(f64::is_nan) {
            found.push((Self::Missing, " (where it is missing)".into()));
        }
        found
    }
}

impl Covariates {
    /// Takes these `rows` of the `columns`, of which the first `labelled` have responses.
    pub(crate) fn of_rows(
        origin: &Origin,
        columns: &Named,
        rows: &[usize],
        labelled: usize,
    ) -> Result<Self> {
        origin.check_covariates(columns)?;
        let (mut readers, mut coordinates) = (Vec::new(), Vec::new());
        for (column, (name, settled)) in columns.iter().enumerate() {
            for (reader, detail) in Reader::all(&settled.cells) {
                readers.push((&settled.cells, reader));
                coordinates.push(Coordinate { column, label: format!("{name:?}{detail}") });
            }
        }
        let mut values = Vec::with_capacity(rows.len() * readers.len());
        for &row in rows {
            values.extend(readers.iter().map(|(cells, reader)| reader.read(cells.number(row))));
        }
        let sample = match readers.is_empty() {
            true => Sample::from_vec(vec![0_u8; labelled], 1)?,
            false => Sample::from_vec(values, readers.len())?,
        };
        let names = columns.iter().map(|&(name, _)| name.into()).collect();
        Ok(Self { names, sample, coordinates, unlabelled: rows.len().saturating_sub(labelled) })
    }
}
