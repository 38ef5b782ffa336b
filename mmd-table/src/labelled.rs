//! Divides a table into responses and covariates, and its rows into labelled and unlabelled.

use mmd_core::kernels::Sample;

use crate::column::Column;
use crate::covariates::Covariates;
use crate::error::{Result, require};
use crate::origin::{Named, Origin};

fn gather(columns: &Named, rows: &[usize]) -> Result<Sample<'static>> {
    let mut cells = Vec::with_capacity(rows.len() * columns.len());
    rows.iter()
        .for_each(|&row| cells.extend(columns.iter().map(|(_, column)| column.cells.number(row))));
    Ok(Sample::from_vec(cells, columns.len())?)
}

/// The responses of the rows that have them, and the covariates of all.
pub(crate) fn divide(
    origin: &Origin,
    responses: &Named,
    covariates: &Named,
) -> Result<(Vec<Column<'static>>, Covariates)> {
    origin.check_responses(responses)?;
    let (mut labelled, mut unlabelled) = (Vec::new(), Vec::new());
    for row in 0..origin.rows() {
        let find =
            |is_blank| responses.iter().find(|(_, c)| c.cells.number(row).is_nan() == is_blank);
        let [filled, blank] = [false, true].map(|is_blank| find(is_blank).map(|(name, _)| name));
        require!(
            filled.is_none() || blank.is_none(),
            "{}: response {:?} is missing but {:?} is not; a row needs all of its responses, or none",
            origin.locate(row),
            blank.unwrap_or(&""),
            filled.unwrap_or(&""),
        );
        if filled.is_some() { &mut labelled } else { &mut unlabelled }.push(row);
    }
    let (name, count) = (origin.name(), labelled.len());
    let covariates =
        Covariates::of_rows(origin, covariates, &[&labelled[..], &unlabelled].concat(), count)?;
    require!(count >= 4, "{name} has {count} row(s) with responses, but at least 4 are needed");
    Ok((Column::each_of(gather(responses, &labelled)?), covariates))
}
