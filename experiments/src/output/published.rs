//! The authors' numbers.

use anyhow::Result;
use serde::Deserialize;

#[derive(Deserialize)]
pub struct Published {
    pub experiment: String,
    pub setting: String,
    pub method: String,
    pub power: f64,
    /// It is blank where it is not known.
    pub repetitions: Option<usize>,
}

pub fn all() -> Result<Vec<Published>> {
    let mut reader = csv::Reader::from_reader(&include_bytes!("../../published.csv")[..]);
    Ok(reader.deserialize().collect::<Result<_, _>>()?)
}
