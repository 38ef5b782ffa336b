//! One sample's covariates, and the common scale that they are put on.

use mmd_core::kernels::Sample;
use mmd_core::kernels::engine::vectorised;

use crate::error::{Error, Result};

/// The rows that a column's centre and spread are read from.
const SURVEYED: usize = 128;

/// The distance between the 10% and 90% quantiles of a standard normal variable.
const NORMAL_SPAN: f64 = 2.563;

/// Scaled values are held within this, so that a regressor may square them in single precision.
const LARGEST: f64 = 1e15;

/// What is done to the covariates before a regressor sees them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Scaling {
    /// Each column is centred at its median, and divided by a standard deviation read from its 10% and
    /// 90% quantiles, so that neither units nor outliers choose the neighbours.
    #[default]
    Standard,
    /// Nothing. It suits columns that share a unit, such as pixels.
    None,
}

/// The covariates of the labelled rows, and then the unlabelled rows.
pub(crate) struct Covariates<'a> {
    sample: Sample<'a>,
    pub labelled: usize,
    centres: Vec<f64>,
    factors: Vec<f64>,
}

impl<'a> Covariates<'a> {
    /// Errors call the covariates `name`.
    pub fn new(sample: Sample<'a>, labelled: usize, name: &'static str) -> Result<Self> {
        if sample.rows() < labelled {
            return Err(Error::Covariates { name, covariates: sample.rows(), labelled });
        }
        sample.check_values(name)?;
        let (centres, factors) =
            (0..sample.columns()).map(|column| locate(&sample, column)).unzip();
        Ok(Self { sample, labelled, centres, factors })
    }

    pub fn columns(&self) -> usize {
        self.sample.columns()
    }

    /// The positions of the unlabelled rows.
    pub fn unlabelled(&self) -> std::ops::Range<usize> {
        self.labelled..self.sample.rows()
    }

    /// Whether there are any unlabelled rows, and any covariates.
    pub fn can_help(&self) -> bool {
        !self.unlabelled().is_empty() && self.columns() > 0
    }

    /// Up to `count` evenly spaced values of one column, on the standard scale.
    pub fn survey(&self, column: usize, count: usize) -> Vec<f64> {
        let scaled = |value: f64| {
            ((value - self.centres[column]) * self.factors[column]).clamp(-LARGEST, LARGEST)
        };
        spaced(&self.sample, column, count).map(scaled).collect()
    }

    /// Copies these rows, one after another.
    pub fn gather(&self, rows: &[usize], scaling: Scaling) -> Vec<f64> {
        let (mut values, mut buffer) =
            (Vec::with_capacity(rows.len() * self.columns()), Vec::new());
        vectorised(
            #[inline(always)]
            || {
                for &row in rows {
                    let row = self.sample.row(row, &mut buffer);
                    let scaled = row.iter().zip(&self.centres).zip(&self.factors);
                    let scaled = scaled.map(|((value, centre), factor)| {
                        ((value - centre) * factor).clamp(-LARGEST, LARGEST)
                    });
                    match scaling {
                        Scaling::Standard => values.extend(scaled),
                        Scaling::None => values.extend(row),
                    }
                }
            },
        );
        values
    }
}

fn spaced(sample: &Sample, column: usize, count: usize) -> impl Iterator<Item = f64> {
    let (rows, count) = (sample.rows(), sample.rows().min(count));
    (0..count).map(move |k| sample.get(k * rows / count, column))
}

/// A column's centre, and the reciprocal of its spread.
fn locate(sample: &Sample, column: usize) -> (f64, f64) {
    let (rows, count) = (sample.rows(), sample.rows().min(SURVEYED));
    let mut values = Vec::from_iter(spaced(sample, column, count));
    let [low, centre, high] = [count / 10, count / 2, count - 1 - count / 10]
        .map(|place| *values.select_nth_unstable_by(place, f64::total_cmp).1);
    if low < high {
        return (centre, NORMAL_SPAN / (high - low).max(1e-300));
    }
    // Where most values are equal, the usual other one gets a step of 2.563, as a common flag does.
    let steps = (0..rows).map(|row| (sample.get(row, column) - centre).abs());
    let mut steps = Vec::from_iter(steps.filter(|&step| step > 0.0).chain([0.0]));
    let middle = steps.len() / 2;
    (centre, NORMAL_SPAN / steps.select_nth_unstable_by(middle, f64::total_cmp).1.max(1e-300))
}
