//! Divides a table into responses and covariates, and its rows into labelled and unlabelled.

use anyhow::{Result, bail, ensure};
use mmd_core::kernels::Sample;
use mmd_drift::Column;

use crate::input::{Place, Table};

/// The covariates of one file, with the labelled rows first.
pub struct Covariates {
    pub names: Vec<String>,
    /// If there are no names, one column of zeros for the labelled rows.
    pub sample: Sample<'static>,
    pub unlabelled: usize,
}

/// The responses of the rows that have them, and the covariates of all.
pub fn divide(
    table: &Table,
    responses: &[Place],
    covariates: &[Place],
) -> Result<(mmd_drift::Table<'static>, Covariates)> {
    table.check_numeric(responses)?;
    table.check_complete(covariates, true)?;
    let (mut labelled, mut unlabelled) = (Vec::new(), Vec::new());
    for row in 0..table.rows {
        let find = |blank| responses.iter().find(|(at, _)| table.get(row, *at).is_nan() == blank);
        match (find(false), find(true)) {
            (Some((_, filled)), Some((_, blank))) => bail!(
                "{}: response {blank:?} is missing but {filled:?} is not; a row needs all of its responses, or none",
                table.locate(row)
            ),
            (Some(_), None) => labelled.push(row),
            (None, _) => unlabelled.push(row),
        }
    }
    let (file, count) = (&table.file, labelled.len());
    ensure!(count >= 4, "{file} has {count} row(s) with responses, but at least 4 are needed");

    let gather = |rows: &[usize], columns: &[Place]| {
        let cells =
            rows.iter().flat_map(|&row| columns.iter().map(move |&(at, _)| table.get(row, at)));
        Sample::from_vec(cells.collect(), columns.len())
    };
    let sample = match covariates.is_empty() {
        true => Sample::from_vec(vec![0_u8; count], 1)?,
        false => gather(&[&labelled[..], &unlabelled].concat(), covariates)?,
    };
    let names = covariates.iter().map(|&(_, name)| name.into()).collect();
    let cells = Column::each_of(gather(&labelled, responses)?);
    let responses = mmd_drift::Table::new(responses.iter().map(|&(_, name)| name).zip(cells))?;
    Ok((responses, Covariates { names, sample, unlabelled: unlabelled.len() }))
}
