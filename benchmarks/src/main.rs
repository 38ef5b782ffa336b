//! Times one library call for `compare.py`, which passes a request as JSON and reads the seconds.

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result};
use mmd_agg::{Agg, Correction};
use mmd_core::kernels::engine::Instructions;
use mmd_core::kernels::{distance_matrix, gram_matrix};
use mmd_core::{Estimator, Mmd, SpectralNull, mmd2, witness};
use mmd_drift::{Auto, Comparison, Explanation, Selection, Table};
use mmd_fuse::prelude::*;
use serde::Deserialize;
use xssmmd::{Forest, XssMmd};

#[derive(Deserialize)]
struct Request {
    /// Files of row-major little-endian doubles.
    x: PathBuf,
    y: PathBuf,
    columns: usize,
    /// Calls are repeated until this many seconds have passed.
    seconds: f64,
    #[serde(flatten)]
    job: Job,
}

#[derive(Deserialize)]
#[serde(tag = "job", rename_all = "lowercase")]
enum Job {
    Fuse {
        bandwidths: usize,
        band: Option<usize>,
    },
    Auto {
        explained: bool,
    },
    Agg {
        permutations: usize,
    },
    AggInc {
        width: usize,
    },
    Median {
        permutations: usize,
    },
    /// The first rows are labelled, and their response is the sum of their covariates.
    Xss {
        labelled: usize,
        forest: bool,
    },
    Cityblock,
    Gram {
        bandwidth: f64,
    },
    Estimate {
        bandwidth: f64,
    },
    Witness {
        bandwidth: f64,
    },
    Spectrum {
        bandwidth: f64,
    },
}

impl Job {
    fn run(&self, x: &Sample, y: &Sample) -> Result<f64> {
        Ok(match *self {
            Self::Fuse { bandwidths, band } => {
                let kernels =
                    Kernels::grid([Family::LAPLACE, Family::GAUSSIAN], Grid::Linear(bandwidths));
                Fuse::default()
                    .kernels(kernels)
                    .pairs(band.map_or(Pairs::All, Pairs::Band))
                    .test(x, y)?
                    .p_value
            }
            Self::Auto { explained: false } => Auto::default().test(x, y)?.p_value,
            Self::Auto { explained: true } => {
                let tables = [x, y].map(Table::from_sample);
                let comparison = Comparison::new(&tables[0], &tables[1], &Selection::default())?;
                let outcome = Auto::default().compare(&comparison)?;
                // At this level it rejects, so that the typical rows are found too.
                Explanation::new(&comparison, &outcome, 0.9999)?.features[0].p_value
            }
            Self::Agg { permutations } => {
                let outcome = Agg::default().permutations(permutations).test(x, y)?;
                outcome.details.decide(0.05, Correction::Pooled)?.u
            }
            Self::AggInc { width } => {
                let test =
                    Agg::default().kernels(Kernels::grid([Family::GAUSSIAN], Grid::Adaptive(10)));
                let test = test.labelings(Labelings::SignFlips).pairs(Pairs::Band(width));
                test.permutations(1000).test(x, y)?.p_value
            }
            Self::Witness { bandwidth } => witness(&Kernel::gaussian(bandwidth), x, y, x)?[0],
            Self::Spectrum { bandwidth } => {
                SpectralNull::new(&Pooled::new(x, y)?, &Kernel::gaussian(bandwidth))?
                    .quantile(0.95)?
            }
            Self::Median { permutations } => {
                Mmd::default().permutations(permutations).test(x, y)?.p_value
            }
            Self::Xss { labelled, forest } => {
                let responses = |sample: &Sample| -> Vec<f64> {
                    (0..labelled).map(|i| sample.row(i, &mut Vec::new()).iter().sum()).collect()
                };
                let test = XssMmd::default();
                let test = if forest { test.regressor(Forest::default()) } else { test };
                test.test(&responses(x), x, &responses(y), y)?.p_value
            }
            Self::Cityblock => distance_matrix(Metric::L1, x, y)?[(0, 0)],
            Self::Gram { bandwidth } => gram_matrix(&Kernel::gaussian(bandwidth), x, y)?[(0, 0)],
            Self::Estimate { bandwidth } => {
                mmd2(&Pooled::new(x, y)?, &Kernel::gaussian(bandwidth), Estimator::Unbiased)?
            }
        })
    }
}

fn read(path: &Path, columns: usize) -> Result<Sample<'static>> {
    let bytes = std::fs::read(path)?;
    let values = bytes.as_chunks().0.iter().map(|&bytes| f64::from_le_bytes(bytes));
    Ok(Sample::from_vec(values.collect(), columns)?)
}

/// The most memory that this process has held, where the system tells.
fn peak_megabytes() -> Option<f64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let line = status.lines().find(|line| line.starts_with("VmHWM"))?;
    Some(line.split_whitespace().nth(1)?.parse::<f64>().ok()? * 1024.0 / 1e6)
}

fn main() -> Result<()> {
    let request = std::env::args().nth(1).context("run benchmarks/compare.py instead")?;
    let Request { x, y, columns, seconds, job } = serde_json::from_str(&request)?;
    let (x, y) = (read(&x, columns)?, read(&y, columns)?);
    let mut times = Vec::new();
    while times.iter().sum::<f64>() < seconds {
        let start = Instant::now();
        std::hint::black_box(job.run(&x, &y)?);
        times.push(start.elapsed().as_secs_f64());
    }
    let instructions = Instructions::default().name();
    println!(
        "{}",
        serde_json::json!({ "times": times, "instructions": instructions, "megabytes": peak_megabytes() })
    );
    Ok(())
}
