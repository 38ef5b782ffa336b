//! The `mmd` command: arguments in, text out. Everything else is in the crate `mmdkit`.

mod arguments;
mod progress;

use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::{CommandFactory, Parser};
use mmdkit::{Interface, Report, Source, Verdict};

use arguments::{Arguments, Command, TestArguments};

/// The system's allocator takes a page fault for every 4 kB of a table, which is much of the time to read one.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let fails = match Arguments::parse().command {
        Command::Test(arguments) => test(&arguments).map(|report| {
            arguments.fail_on_drift && report.reject
                || arguments.fail_unless_within && report.verdict() != Some(Verdict::Within)
        }),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "mmd", &mut script);
            print(&script).map(|()| false)
        }
    };
    fails.map(|fails| ExitCode::from(u8::from(fails))).unwrap_or_else(|error| {
        // If standard error is closed too, the status still tells.
        let lines = Vec::from_iter(format!("{error:#}").lines().map(mmdkit::printable));
        let _ = writeln!(std::io::stderr(), "error: {}", lines.join("\n"));
        ExitCode::from(2)
    })
}

fn print(text: &[u8]) -> Result<()> {
    std::io::stdout().write_all(text).context("cannot write the result")
}

fn test(arguments: &TestArguments) -> Result<Report> {
    let sources = [&arguments.reference, &arguments.current].map(Source::from);
    let mut options = arguments.options.clone().interface(Interface::Command);
    if let Some(path) = &arguments.report {
        check_page(path, &sources)?;
        options.explain.get_or_insert(true);
    }
    let [reference, current] = sources;
    let report = mmdkit::test(reference, current, &options.on_progress(progress::bar()))?;

    if let Some(path) = &arguments.report {
        mmdkit::save(&report.html(), path)
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    let text = if arguments.json { report.json() + "\n" } else { report.to_string() };
    print(text.as_bytes())?;
    Ok(report)
}

/// Finds out before any work is done whether the page could be written.
fn check_page(path: &Path, sources: &[Source; 2]) -> Result<()> {
    let name = path.display();
    let is_input = sources.iter().any(|source| source.includes(path));
    ensure!(!is_input, "--report {name} would overwrite a file that is being tested");
    let has_folder = std::path::absolute(path)?.parent().is_some_and(Path::is_dir);
    ensure!(
        has_folder && !path.is_dir(),
        "cannot write {name}: --report needs the name of a file in a folder that exists"
    );
    Ok(())
}
