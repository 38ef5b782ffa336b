//! The `mmd` command: files in, a verdict out. The statistics are in the library crates.

mod arguments;
mod assistance;
mod columns;
mod input;
mod labelled;
mod methods;
mod progress;
mod report;
mod row_labels;
mod summary;

use std::io::Write;
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use clap::Parser;

use arguments::{Arguments, Command, Method, TestArguments};
use report::{Report, Seconds};

fn main() -> ExitCode {
    let Command::Test(arguments) = Arguments::parse().command;
    match test(&arguments) {
        Ok(report) => ExitCode::from(u8::from(report.finding.reject && arguments.fail_on_drift)),
        Err(error) => {
            // If standard error is closed too, the status still tells.
            let _ = writeln!(std::io::stderr(), "error: {error:#}");
            ExitCode::from(2)
        }
    }
}

fn test(arguments: &TestArguments) -> Result<Report> {
    if arguments.method.always_permutes() {
        mmd_core::check_alpha(arguments.alpha, arguments.permutations)?;
    }
    ensure!(
        arguments.responses.is_empty() || arguments.method == Method::Xss,
        "--responses is for --method xss; other methods take --columns"
    );
    let threads = arguments.threads.map_or(0, usize::from);
    rayon::ThreadPoolBuilder::new().num_threads(threads).build_global()?;

    let start = Instant::now();
    let (reference, current) =
        rayon::join(|| input::read(&arguments.reference), || input::read(&arguments.current));
    let samples = columns::align([reference?, current?], arguments)?;
    let read = start.elapsed().as_secs_f64();
    let finding = methods::run(arguments, &samples)?;
    let seconds = Seconds { read, test: start.elapsed().as_secs_f64() - read };

    let report = Report::new(arguments, samples, finding, seconds);
    let text = match arguments.json {
        true => serde_json::to_string(&report)? + "\n",
        false => summary::Summary { report: &report, arguments }.to_string(),
    };
    std::io::stdout().write_all(text.as_bytes()).context("cannot write the result")?;
    Ok(report)
}
