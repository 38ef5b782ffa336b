//! Arrays and tables, borrowed from NumPy.

use mmd_core::kernels::Sample;
use mmd_drift::{Column, Table};
use numpy::{PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::raised;

/// Row-major.
#[derive(FromPyObject)]
pub enum Array<'py> {
    F64(PyReadonlyArray2<'py, f64>),
    F32(PyReadonlyArray2<'py, f32>),
    U8(PyReadonlyArray2<'py, u8>),
}

impl Array<'_> {
    pub fn sample(&self) -> PyResult<Sample<'_>> {
        let sample = match self {
            Self::F64(array) => Sample::new(array.as_slice()?, array.shape()[1]),
            Self::F32(array) => Sample::new(array.as_slice()?, array.shape()[1]),
            Self::U8(array) => Sample::new(array.as_slice()?, array.shape()[1]),
        };
        sample.map_err(raised)
    }
}

/// One or more columns of a table: the classes of `_columns.py`.
#[derive(FromPyObject)]
pub enum Block<'py> {
    Numbers {
        names: Vec<String>,
        numbers: Array<'py>,
    },
    Times {
        name: String,
        seconds: PyReadonlyArray1<'py, f64>,
    },
    /// A negative code is a missing cell.
    Categories {
        name: String,
        levels: Vec<String>,
        codes: PyReadonlyArray1<'py, i64>,
    },
    /// It is an error only if it is tested.
    Unreadable {
        name: String,
        rows: usize,
        problem: String,
    },
}

#[derive(FromPyObject)]
pub enum Data<'py> {
    Array(Array<'py>),
    Table(Vec<Block<'py>>),
}

/// What the threads get of [`Data`].
pub enum Input<'a> {
    Array(Sample<'a>),
    /// With the position and the problem of each column that could not be read.
    Table(Table<'a>, Vec<(usize, String)>),
}

impl Data<'_> {
    pub fn input(&self) -> PyResult<Input<'_>> {
        let blocks = match self {
            Self::Array(array) => return Ok(Input::Array(array.sample()?)),
            Self::Table(blocks) => blocks,
        };
        let (mut columns, mut problems) = (Vec::new(), Vec::new());
        for block in blocks {
            match block {
                Block::Numbers { names, numbers } => {
                    columns.extend(names.iter().zip(Column::each_of(numbers.sample()?)))
                }
                Block::Times { name, seconds } => {
                    columns.push((name, Column::times(seconds.as_slice()?)))
                }
                Block::Categories { name, levels, codes } => {
                    let codes = codes.as_slice()?.iter().map(|&code| u32::try_from(code).ok());
                    columns.push((name, Column::coded(levels.clone(), codes).map_err(raised)?));
                }
                Block::Unreadable { name, rows, problem } => {
                    problems.push((columns.len(), problem.clone()));
                    columns.push((name, Column::numbers(vec![f64::NAN; *rows])));
                }
            }
        }
        Ok(Input::Table(Table::new(columns).map_err(raised)?, problems))
    }
}
