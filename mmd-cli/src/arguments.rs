//! The command line.

use std::path::{Path, PathBuf};

use clap::builder::ArgPredicate;
use clap::{Args, Parser, Subcommand, ValueEnum, ValueHint, value_parser};
use clap_complete::Shell;
use mmd_core::Settings;

use crate::input::{Missing, Reading};

const EXAMPLES: &str = "\
Examples:
  mmd test last-month.csv this-week.parquet
  mmd test old.xlsx new.csv.gz --ignore label,notes --report drift.html
  mmd test train.npy live.npy --alpha 0.01 --json --fail-on-drift
  export-rows | mmd test reference.csv -
  mmd test may.csv june.csv --responses assay

Exit status: 0 after a test, 1 for drift under --fail-on-drift, 2 for an error.";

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
    /// The first sample, with one observation a row: CSV, TSV, Parquet, xlsx or NPY, gzipped or not,
    /// or - for standard input
    #[arg(value_hint = ValueHint::FilePath)]
    pub reference: PathBuf,

    /// The second sample, with the same columns
    #[arg(value_hint = ValueHint::FilePath)]
    pub current: PathBuf,

    /// The test to run; xss if --responses is given
    #[arg(long, value_enum, default_value_t = Method::Auto)]
    #[arg(default_value_if("responses", ArgPredicate::IsPresent, "xss"))]
    pub method: Method,

    /// The level: the most that the chance of a false alarm may be
    #[arg(long, value_name = "A", default_value_t = 0.05, allow_negative_numbers = true)]
    pub alpha: f64,

    /// The number of random relabelings; the smallest p-value is 1/(B + 1)
    #[arg(long, value_name = "B", default_value_t = Settings::DEFAULT_PERMUTATIONS, allow_negative_numbers = true)]
    pub permutations: usize,

    /// The seed of the relabelings, and of any split of the rows
    #[arg(long, value_name = "S", default_value_t = 0, allow_negative_numbers = true)]
    pub seed: u64,

    /// The number of threads, which never changes the result [default: all cores]
    #[arg(long, value_name = "T", value_parser = value_parser!(u16).range(1..=1024))]
    pub threads: Option<u16>,

    /// Compute kernel values exactly instead of binning distances, which is much slower; with xmmd
    /// and xss, never use the normal approximation
    #[arg(long)]
    pub exact: bool,

    /// With auto, compare every pair of rows even above 20,000 rows, where it takes quadratic time
    #[arg(long)]
    pub complete: bool,

    /// Test only these columns, given by name or, without a header, by number from 1
    #[arg(long, value_name = "a,b", value_delimiter = ',')]
    pub columns: Vec<String>,

    /// Leave these columns out
    #[arg(long, value_name = "a,b", value_delimiter = ',')]
    pub ignore: Vec<String>,

    /// Test these columns as categories, although they hold numbers
    #[arg(long, value_name = "a,b", value_delimiter = ',')]
    pub categorical: Vec<String>,

    /// Cells that stand for a missing value, besides blank, NA, NaN, null and ?
    #[arg(long, value_name = "a,b", value_delimiter = ',', allow_hyphen_values = true)]
    pub missing: Vec<String>,

    /// The sheet to read from a workbook; give it twice for a different one in each file
    #[arg(long, value_name = "NAME")]
    pub sheet: Vec<String>,

    /// For xss, the columns to test. The others are covariates, and a row whose responses are all
    /// blank is unlabelled. The labelled rows must be a random subset
    #[arg(long, value_name = "a,b", value_delimiter = ',', required_if_eq("method", "xss"))]
    pub responses: Vec<String>,

    /// For xss, what learns from the covariates
    #[arg(long, value_enum, default_value_t = Regressor::Knn, requires = "responses")]
    pub regressor: Regressor,

    /// Print the result as one JSON object
    #[arg(long)]
    pub json: bool,

    /// Also write the result, with charts, as one self-contained page
    #[arg(long, value_name = "FILE.html", value_hint = ValueHint::FilePath)]
    pub report: Option<PathBuf>,

    /// Exit with status 1 if drift is found
    #[arg(long)]
    pub fail_on_drift: bool,
}

impl TestArguments {
    pub fn files(&self) -> [&Path; 2] {
        [&self.reference, &self.current]
    }

    pub fn reading(&self, side: usize) -> Reading<'_> {
        let sheet = self.sheet.get(side).or(self.sheet.first());
        Reading { sheet: sheet.map(String::as_str), missing: Missing::new(&self.missing) }
    }
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Method {
    /// For any table: numbers in any units, categories and missing cells. It names the drifted columns
    Auto,
    /// MMD-FUSE: 20 kernels at once, so that no bandwidth has to be chosen
    Fuse,
    /// MMDAgg: a test for each of 20 kernels, which shows the scales at which the samples differ
    Agg,
    /// The MMD permutation test, with a Gaussian kernel at the median distance
    #[value(alias = "mmd")]
    Median,
    /// xMMD: one half of the rows finds a difference, and the other half tests it
    Xmmd,
    /// xssMMD: xMMD on the --responses, with more power from rows that have only covariates
    #[value(alias = "xssmmd")]
    Xss,
}

impl Method {
    pub fn always_permutes(self) -> bool {
        !matches!(self, Self::Xmmd | Self::Xss)
    }
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Regressor {
    /// The 5 nearest neighbours
    Knn,
    /// A random forest, which finds the few covariates that matter among many
    Forest,
    /// Kernel regression
    Kernel,
    /// Ridge regression, for many covariates and few labelled rows
    Ridge,
}
