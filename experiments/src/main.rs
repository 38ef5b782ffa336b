//! The `experiments` command.

use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    match experiments::run(&experiments::Options::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::from(2)
        }
    }
}
