//! The library calls that are timed.

use anyhow::Result;
use mmd_agg::{Agg, Correction};
use mmd_core::kernels::{distance_matrix, gram_matrix};
use mmd_core::{Effect, Estimator, Mmd, Settings, SpectralNull, mmd2, witness};
use mmd_drift::{Auto, Column, Comparison, Explanation, Selection, Table};
use mmd_fuse::prelude::*;
use mmd_report::{Report, Run};
use serde::Deserialize;
use xssmmd::{Forest, KernelRegression, Ridge, XMmd, XssMmd};

/// In xssMMD, so many rows of each sample have a response, which is the sum of their covariates.
const LABELLED: usize = 300;

#[derive(Deserialize)]
pub struct Job {
    #[serde(flatten)]
    call: Call,
    permutations: Option<usize>,
    /// Of the Gaussian kernel, where one is given.
    bandwidth: Option<f64>,
    /// So many of the first columns hold the codes of 8 levels.
    categories: usize,
}

#[derive(Deserialize)]
#[serde(tag = "job", rename_all = "lowercase")]
enum Call {
    Fuse { bandwidths: Option<usize>, band: Option<usize> },
    Auto,
    Explained,
    Report,
    Agg,
    AggInc,
    Median,
    Xmmd,
    Xss { regressor: Regressor },
    Cityblock,
    Gram,
    Estimate,
    Effect,
    Witness,
    Spectrum,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Regressor {
    Knn,
    Forest,
    Kernel,
    Ridge,
}

impl Job {
    pub fn run(&self, x: &Sample, y: &Sample) -> Result<f64> {
        let (kernel, pooled) =
            (Kernel::gaussian(self.bandwidth.unwrap_or(1.0)), || Pooled::new(x, y));
        Ok(match self.call {
            Call::Fuse { bandwidths, band } => {
                let grid = Grid::Linear(bandwidths.unwrap_or(10));
                let test = Fuse::default()
                    .kernels(Kernels::grid([Family::LAPLACE, Family::GAUSSIAN], grid));
                self.permuting(test).pairs(band.map_or(Pairs::All, Pairs::Band)).test(x, y)?.p_value
            }
            Call::Auto if self.categories == 0 => {
                self.permuting(Auto::default()).test(x, y)?.p_value
            }
            Call::Auto | Call::Explained | Call::Report => self.on_tables(x, y)?,
            Call::Agg => {
                self.permuting(Agg::default())
                    .test(x, y)?
                    .details
                    .decide(0.05, Correction::Pooled)?
                    .u
            }
            Call::AggInc => {
                let test =
                    Agg::default().kernels(Kernels::grid([Family::GAUSSIAN], Grid::Adaptive(10)));
                self.permuting(test)
                    .labelings(Labelings::SignFlips)
                    .pairs(Pairs::Band(200))
                    .test(x, y)?
                    .p_value
            }
            Call::Median => self.permuting(Mmd::default()).test(x, y)?.p_value,
            Call::Xmmd => XMmd::default().test(x, y)?.p_value,
            Call::Xss { regressor } => semi_supervised(regressor, x, y)?,
            Call::Cityblock => distance_matrix(Metric::L1, x, y)?[(0, 0)],
            Call::Gram => gram_matrix(&kernel, x, y)?[(0, 0)],
            Call::Estimate => mmd2(&pooled()?, &kernel, Estimator::Unbiased)?,
            Call::Effect => *Effect::new(&pooled()?, &kernel)?.interval(0.95)?.end(),
            Call::Witness => witness(&kernel, x, y, x)?[0],
            Call::Spectrum => SpectralNull::new(&pooled()?, &kernel)?.quantile(0.95)?,
        })
    }

    fn permuting<T: PermutationTest>(&self, test: T) -> T {
        test.permutations(self.permutations.unwrap_or(Settings::DEFAULT_PERMUTATIONS))
    }

    fn table<'a>(&self, sample: &'a Sample) -> Result<Table<'a>> {
        let mut columns = Column::each_of(sample);
        for column in &mut columns[..self.categories] {
            let codes = (0..column.rows()).map(|row| Some(column.number(row) as u32));
            *column = Column::coded(('a'..='h').map(String::from).collect(), codes)?;
        }
        Ok(Table::new((0..).map(|k| format!("c{k}")).zip(columns))?)
    }

    fn on_tables(&self, x: &Sample, y: &Sample) -> Result<f64> {
        let comparison = Comparison::new(&self.table(x)?, &self.table(y)?, &Selection::default())?;
        let outcome = self.permuting(Auto::default()).compare(&comparison)?;
        Ok(match self.call {
            // At this level it rejects, so that the typical rows are found too.
            Call::Explained => Explanation::new(&comparison, &outcome, 0.9999)?.features[0].p_value,
            Call::Report => {
                let mut report = Report::new(&outcome, Run::on(&comparison, 0.05, 0))?;
                report.explain(&comparison, &Explanation::new(&comparison, &outcome, 0.05)?);
                report.add_distributions(&comparison);
                report.html().len() as f64
            }
            _ => outcome.p_value,
        })
    }
}

fn semi_supervised(regressor: Regressor, v: &Sample, w: &Sample) -> Result<f64> {
    let responses = |sample: &Sample| -> Vec<f64> {
        (0..LABELLED).map(|i| sample.row(i, &mut Vec::new()).iter().sum()).collect()
    };
    let test = XssMmd::default();
    let test = match regressor {
        Regressor::Knn => test,
        Regressor::Forest => test.regressor(Forest::default()),
        Regressor::Kernel => test.regressor(KernelRegression::default()),
        Regressor::Ridge => test.regressor(Ridge::default()),
    };
    Ok(test.test(&responses(v), v, &responses(w), w)?.p_value)
}
