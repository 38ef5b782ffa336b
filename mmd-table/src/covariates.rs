//! Turns a sample's covariates into the complete numbers that a regressor needs.

use mmd_core::kernels::Sample;

use crate::column::Column;
use crate::entities::Dealing;
use crate::error::Result;
use crate::origin::{Named, Origin};

/// The commonest so many levels of a category each get a coordinate, and the rest share one.
const MOST_LEVELS: usize = 32;

/// The z-score by which the levels' shares of labelled rows must vary beyond chance to be a covariate themselves.
const CLEAR: f64 = 3.3;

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
    /// The number that each level's code is given.
    Levels(Vec<f64>),
}

impl Reader {
    fn read(&self, value: f64) -> f64 {
        match self {
            Self::Value { median, .. } if value.is_nan() => *median,
            Self::Value { ends: [low, high], .. } => value.clamp(*low, *high),
            Self::Missing => value.is_nan().into(),
            Self::Levels(_) if value.is_nan() => 0.0,
            Self::Levels(numbers) => numbers[value as usize],
        }
    }

    /// The coordinates of a column, each with what its label adds to the name.
    fn all(cells: &Column, labelled: &[usize]) -> Vec<(Self, String)> {
        let mut found = Vec::new();
        if let Some(levels) = cells.levels() {
            let mut counts = vec![0_u32; levels.len()];
            cells.present().for_each(|code| counts[code as usize] += 1);
            let mut order = Vec::from_iter((0..levels.len()).filter(|&code| counts[code] > 0));
            order.sort_unstable_by_key(|&code| (std::cmp::Reverse(counts[code]), &levels[code]));
            let marking = |codes: &[usize]| {
                let mut marks = vec![0.0; levels.len()];
                codes.iter().for_each(|&code| marks[code] = 1.0);
                Self::Levels(marks)
            };
            let (common, rare) = order.split_at(order.len().min(MOST_LEVELS));
            let one = |&code: &usize| (marking(&[code]), format!(" (level {:?})", levels[code]));
            found.extend(common.iter().map(one));
            found.extend((!rare.is_empty()).then(|| (marking(rare), " (its rarer levels)".into())));
            found.extend(Self::of_labelling(cells, &counts, labelled));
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

    /// The labelling may depend on a category although no single level shows it. Each level then gets the log of
    /// the rows that a labelled one of its own stands for, and those without any get one flag together.
    fn of_labelling(cells: &Column, rows: &[u32], labelled: &[usize]) -> Vec<(Self, String)> {
        let mut counts = Vec::from_iter(rows.iter().map(|&rows| [0, rows]));
        for code in labelled.iter().map(|&row| cells.number(row)).filter(|code| !code.is_nan()) {
            let [with, without] = &mut counts[code as usize];
            (*with, *without) = (*with + 1, *without - 1);
        }
        let [with, without] =
            [0, 1].map(|k| counts.iter().map(|both| f64::from(both[k])).sum::<f64>());
        if with.min(without) == 0.0
            || Dealing::new(&counts, with / (with + without)).dispersion.z() < CLEAR
        {
            return Vec::new();
        }
        let each = |of: fn(f64, f64) -> f64| {
            Self::Levels(counts.iter().map(|&[a, b]| of(a.into(), b.into())).collect())
        };
        vec![
            (each(|with, without| ((without + 0.5) / with.max(1.0)).ln()), String::new()),
            (each(|with, _| (with == 0.0).into()), " (its levels without a label)".into()),
        ]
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
            for (reader, detail) in Reader::all(&settled.cells, &rows[..labelled.min(rows.len())]) {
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
