//! The library calls that are timed. A test goes through `mmdkit::test` unless it has settings that only its own crate takes.

use anyhow::Result;
use mmd_agg::Agg;
use mmd_core::kernels::{distance_matrix, gram_matrix};
use mmd_core::{Effect, Estimator, Settings, SpectralNull, mmd2, witness};
use mmd_fuse::prelude::*;
use mmdkit::{Column, Method, Options, Source, Table};
use serde::Deserialize;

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
    Xss { regressor: String, paper: bool },
    Cityblock,
    Gram,
    Estimate,
    Effect,
    Witness,
    Spectrum,
}

impl Job {
    pub fn run(&self, x: &Sample, y: &Sample) -> Result<f64> {
        let (kernel, pooled) =
            (Kernel::gaussian(self.bandwidth.unwrap_or(1.0)), || Pooled::new(x, y));
        Ok(match self.call {
            Call::Fuse { bandwidths: None, band: None } => self.p_value(Method::Fuse, x, y)?,
            Call::Fuse { bandwidths, band } => {
                let grid = Grid::Linear(bandwidths.unwrap_or(10));
                let test = Fuse::default()
                    .kernels(Kernels::grid([Family::LAPLACE, Family::GAUSSIAN], grid));
                self.permuting(test).pairs(band.map_or(Pairs::All, Pairs::Band)).test(x, y)?.p_value
            }
            Call::Auto => self.p_value(Method::Auto, x, y)?,
            // At this level it rejects, so that the typical rows are found too.
            Call::Explained => self.test(self.options().alpha(0.9999), x, y)?.p_value,
            Call::Report => self.test(self.options(), x, y)?.html().len() as f64,
            Call::Agg => self.p_value(Method::Agg, x, y)?,
            Call::AggInc => {
                let test =
                    Agg::default().kernels(Kernels::grid([Family::GAUSSIAN], Grid::Adaptive(10)));
                self.permuting(test)
                    .labelings(Labelings::SignFlips)
                    .pairs(Pairs::Band(200))
                    .test(x, y)?
                    .p_value
            }
            Call::Median => self.p_value(Method::Median, x, y)?,
            Call::Xmmd => self.p_value(Method::Xmmd, x, y)?,
            Call::Xss { ref regressor, paper } => semi_supervised(regressor, paper, x, y)?,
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

    fn options(&self) -> Options {
        Options::default().permutations(self.permutations.unwrap_or(Settings::DEFAULT_PERMUTATIONS))
    }

    fn source<'a>(&self, sample: &'a Sample) -> Result<Source<'a>> {
        if self.categories == 0 {
            return Ok(Sample::from(sample).into());
        }
        let mut columns = Column::each_of(sample);
        for column in &mut columns[..self.categories] {
            let codes = (0..column.rows()).map(|row| Some(column.number(row) as u32));
            *column = Column::coded(('a'..='h').map(String::from).collect(), codes)?;
        }
        Ok(Table::new((0..).map(|k| format!("c{k}")).zip(columns))?.into())
    }

    fn test(&self, options: Options, x: &Sample, y: &Sample) -> Result<mmdkit::Report> {
        Ok(mmdkit::test(self.source(x)?, self.source(y)?, &options)?)
    }

    fn p_value(&self, method: Method, x: &Sample, y: &Sample) -> Result<f64> {
        Ok(self.test(self.options().method(method).explain(false), x, y)?.p_value)
    }
}

fn semi_supervised(regressor: &str, paper: bool, v: &Sample, w: &Sample) -> Result<f64> {
    let responses = |sample: &Sample| -> Result<Source<'static>> {
        let sums = (0..LABELLED).map(|i| sample.row(i, &mut Vec::new()).iter().sum::<f64>());
        Ok(Sample::from_vec(sums.collect(), 1)?.into())
    };
    let (options, covariates) =
        (Options::default().regressor(regressor.parse()?).paper(paper), [v, w].map(Sample::from));
    Ok(mmdkit::test_partly_labelled(
        [responses(v)?, responses(w)?],
        covariates.map(Source::from),
        &options,
    )?
    .p_value)
}
