//! The learned tests, on the mixtures and perturbed densities of the MMD-FUSE paper.

use anyhow::Result;

use crate::data::Store;
use crate::table::{Table, Training};

/// Each is the table of that name without the prefix, with other columns and its own draws.
pub const TABLES: &[&str] = &[
    "learned-mixture-sigma",
    "learned-mixture-n",
    "learned-perturbed-amplitude-d1",
    "learned-perturbed-n-d1",
    "learned-perturbed-amplitude-d2",
    "learned-perturbed-n-d2",
];

#[cfg(feature = "learned")]
pub fn tables(_: &Store, training: Training) -> Result<Vec<Table>> {
    let epochs = training.epochs;
    let with_learners = |table: Table| Table {
        name: format!("learned-{}", table.name),
        protocol: format!(
            "{} Each test trains on half of the rows, MMD-D for {epochs} epochs.",
            table.protocol
        ),
        methods: crate::methods::learned::on_rows(training).into(),
        ..table
    };
    let all = super::gaussian::tables()?.into_iter().chain(super::perturbed::tables()?);
    Ok(all.map(with_learners).filter(|table| TABLES.contains(&&*table.name)).collect())
}

#[cfg(not(feature = "learned"))]
pub fn tables(_: &Store, _: Training) -> Result<Vec<Table>> {
    anyhow::bail!("it needs a build with `--features learned`")
}
