//! The command line.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueHint};
use clap_complete::Shell;
use mmdkit::Options;

const EXAMPLES: &str = "\
Examples:
  mmd test last-month.csv this-week.parquet
  mmd test old.xlsx new.csv.gz --ignore label,notes --report drift.html
  mmd test train.npy live.npy --alpha 0.01 --json --fail-on-drift
  mmd test may.parquet june.parquet --tolerance 0.05 --given country
  mmd test events/2026-11 'events/2026-12/*.parquet'
  export-rows | mmd test reference.csv -
  mmd test may.csv june.csv --responses assay

Exit status: 0 after a test, 1 if --fail-on-drift or --fail-unless-within fails it, 2 for an error.";

const INSTALLING: &str = "\
Examples:
  mmd completions bash > ~/.local/share/bash-completion/completions/mmd
  mmd completions zsh > ~/.zfunc/_mmd
  mmd completions fish > ~/.config/fish/completions/mmd.fish";

/// Kernel two-sample tests: do two samples come from the same distribution?
#[derive(Parser)]
#[command(name = "mmd", version, after_help = EXAMPLES)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Test two tables for drift, and say where it is
    #[command(after_help = EXAMPLES)]
    Test(Box<TestArguments>),
    /// Print a script that lets a shell complete the options
    #[command(after_help = INSTALLING)]
    Completions {
        /// The shell
        shell: Shell,
    },
}

#[derive(Args)]
pub struct TestArguments {
    /// The first sample, with one observation a row: a CSV, TSV, Parquet, xlsx or NPY file, gzipped or
    /// not; a folder or a quoted glob of such files; or - for standard input
    #[arg(value_hint = ValueHint::AnyPath)]
    pub reference: PathBuf,

    /// The second sample, with the same columns
    #[arg(value_hint = ValueHint::AnyPath)]
    pub current: PathBuf,

    #[command(flatten)]
    pub options: Options,

    /// Print the result as one JSON object
    #[arg(long, help_heading = "Output")]
    pub json: bool,

    /// Also write the result, with charts, as one self-contained page
    #[arg(long, value_name = "FILE.html", value_hint = ValueHint::FilePath, help_heading = "Output")]
    pub report: Option<PathBuf>,

    /// Exit with status 1 if drift is found, which with a tolerance must be beyond it
    #[arg(long, help_heading = "Output")]
    pub fail_on_drift: bool,

    /// Exit with status 1 unless the samples are shown to be within the tolerance
    #[arg(long, requires = "tolerance", help_heading = "Output")]
    pub fail_unless_within: bool,
}
