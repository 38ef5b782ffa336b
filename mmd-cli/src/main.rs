//! The `mmd` command: files in, a verdict out. The statistics are in the library crates.

mod arguments;
mod columns;
#[cfg(test)]
mod fuzz;
mod input;
mod kinds;
mod labelled;
mod methods;
mod progress;

use std::io::Write;
use std::path::Path;
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use clap::{CommandFactory, Parser};
use mmd_report::{Report, Seconds};

use arguments::{Arguments, Command, Method, TestArguments};
use input::Table;

fn main() -> ExitCode {
    let found_drift = match Arguments::parse().command {
        Command::Test(arguments) => {
            test(&arguments).map(|report| report.reject && arguments.fail_on_drift)
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "mmd", &mut script);
            print(&script).map(|()| false)
        }
    };
    found_drift.map(|fails| ExitCode::from(u8::from(fails))).unwrap_or_else(|error| {
        // If standard error is closed too, the status still tells.
        let _ = writeln!(std::io::stderr(), "error: {error:#}");
        ExitCode::from(2)
    })
}

fn print(text: &[u8]) -> Result<()> {
    std::io::stdout().write_all(text).context("cannot write the result")
}

fn test(arguments: &TestArguments) -> Result<Report> {
    check(arguments)?;
    let threads = arguments.threads.map_or(0, usize::from);
    rayon::ThreadPoolBuilder::new().num_threads(threads).build_global()?;

    let start = Instant::now();
    let read = |side| input::read(arguments.files()[side], &arguments.reading(side));
    let (reference, current) = rayon::join(|| read(0), || read(1));
    let mut tables = [reference?, current?];
    let samples = columns::align(&mut tables, arguments)?;
    let read = start.elapsed().as_secs_f64();
    let mut report =
        methods::run(arguments, &samples, tables.each_ref().map(|table| table.file.clone()))?;
    report.seconds = Some(Seconds { read, test: start.elapsed().as_secs_f64() - read });
    report.notes.splice(..0, samples.notes.clone());
    add_lines(&mut report, &tables);

    if let Some(path) = &arguments.report {
        let page = methods::illustrated(report.clone(), arguments, &samples.comparison)?;
        mmd_report::save(&page.html(), path)
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    let text =
        if arguments.json { serde_json::to_string(&report)? + "\n" } else { report.to_string() };
    print(text.as_bytes())?;
    Ok(report)
}

/// Finds what is wrong with the options before any work is done.
fn check(arguments: &TestArguments) -> Result<()> {
    if arguments.method.always_permutes() {
        mmd_core::check_alpha(arguments.alpha, arguments.permutations)?;
    }
    ensure!(
        arguments.responses.is_empty() || arguments.method == Method::Xss,
        "--responses is for --method xss; other methods take --columns"
    );
    ensure!(
        arguments.files() != [Path::new(input::STANDARD_INPUT); 2],
        "only one of the two files can be standard input"
    );
    ensure!(
        arguments.sheet.len() <= 2,
        "--sheet can be given once for both files, or once for each"
    );
    let Some(path) = &arguments.report else { return Ok(()) };
    let (name, target) = (path.display(), path.canonicalize().ok());
    let is_input =
        arguments.files().iter().any(|file| target.is_some() && file.canonicalize().ok() == target);
    ensure!(!is_input, "--report {name} would overwrite a file that is being tested");
    let has_folder = std::path::absolute(path)?.parent().is_some_and(Path::is_dir);
    ensure!(
        has_folder && !path.is_dir(),
        "cannot write {name}: --report needs the name of a file in a folder that exists"
    );
    Ok(())
}

fn add_lines(report: &mut Report, tables: &[Table; 2]) {
    let Some(typical) = report.explained.as_mut().and_then(|found| found.typical.as_mut()) else {
        return;
    };
    for (rows, table) in [&mut typical.reference, &mut typical.current].into_iter().zip(tables) {
        rows.iter_mut().for_each(|row| row.line = table.lines.get(row.row - 1).copied());
    }
}
