//! Times one library call for `harness.py`, which passes a request as JSON and reads the seconds.

mod job;

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result};
use mmd_core::kernels::Sample;
use mmd_core::kernels::engine::Instructions;
use serde::Deserialize;

use job::Job;

#[derive(Deserialize)]
struct Request {
    /// Files of row-major values.
    x: PathBuf,
    y: PathBuf,
    columns: usize,
    /// Whether they are bytes, and not little-endian doubles.
    bytes: bool,
    /// Calls are repeated until this many seconds have passed.
    seconds: f64,
    #[serde(flatten)]
    job: Job,
}

impl Request {
    fn read(&self, path: &Path) -> Result<Sample<'static>> {
        let bytes = std::fs::read(path)?;
        if self.bytes {
            return Ok(Sample::from_vec(bytes, self.columns)?);
        }
        let values = bytes.as_chunks().0.iter().map(|&bytes| f64::from_le_bytes(bytes));
        Ok(Sample::from_vec(values.collect(), self.columns)?)
    }
}

/// The most memory that this process has held, where the system tells.
fn peak_megabytes() -> Option<f64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let line = status.lines().find(|line| line.starts_with("VmHWM"))?;
    Some(line.split_whitespace().nth(1)?.parse::<f64>().ok()? * 1024.0 / 1e6)
}

fn main() -> Result<()> {
    let request = std::env::args().nth(1).context("run benchmarks/compare.py instead")?;
    let request: Request = serde_json::from_str(&request)?;
    let (x, y) = (request.read(&request.x)?, request.read(&request.y)?);
    let (mut times, first) = (Vec::new(), Instant::now());
    while times.is_empty() || first.elapsed().as_secs_f64() < request.seconds {
        let start = Instant::now();
        std::hint::black_box(request.job.run(&x, &y)?);
        times.push(start.elapsed().as_secs_f64());
    }
    times.sort_by(f64::total_cmp);
    let answer = serde_json::json!({
        "median": times[times.len() / 2],
        "instructions": Instructions::default().name(),
        "megabytes": peak_megabytes(),
    });
    println!("{answer}");
    Ok(())
}
