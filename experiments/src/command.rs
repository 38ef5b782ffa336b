//! The command line, and the order of its work.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use clap::{Parser, value_parser};

use crate::catalogue::{EXPERIMENTS, Experiment, Part};
use crate::data::{Missing, Store};
use crate::journal::Journal;
use crate::table::{Effort, Table, Training};
use crate::{output, runner};

const QUICK_SETTINGS: usize = 2;
const QUICK_REPETITIONS: u32 = 10;
/// In the tables with learned tests, the repetitions, the epochs and the steps.
const QUICK_TRAINED: u32 = 2;

/// Reruns the tables of the MMD-FUSE, MMDAgg and xssMMD papers. Run it again to resume.
#[derive(Parser)]
#[command(name = "experiments", version)]
pub struct Options {
    /// An experiment, `all`, or `list` to see their names
    name: String,

    /// Repetitions of each setting [default: as published, or our own choice]
    #[arg(long, value_name = "R", value_parser = value_parser!(u32).range(1..=1_000_000))]
    reps: Option<u32>,

    /// The seed of all data and tests
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,

    /// A trial run: 10 repetitions of 2 settings a table, and hardly any training. It downloads nothing, and skips what would need to
    #[arg(long)]
    quick: bool,

    /// Where data sets are kept [default: mmdkit in the user's cache folder]
    #[arg(long, value_name = "FOLDER", env = "MMD_DATA_DIR")]
    data_dir: Option<PathBuf>,

    /// Download from this address, followed by the official file name
    #[arg(long, value_name = "URL")]
    mirror: Option<String>,

    /// Where tables, figures and progress are written [default: results, or results/quick]
    #[arg(long, value_name = "FOLDER")]
    out: Option<PathBuf>,

    /// Run only these tables of the experiment
    #[arg(long, value_name = "a,b", value_delimiter = ',')]
    tables: Vec<String>,

    /// Run only these columns of each table
    #[arg(long, value_name = "a,b", value_delimiter = ',')]
    methods: Vec<String>,

    /// Run only these rows of each table, such as 'n=500;sigma=2'
    #[arg(long, value_name = "a,b", value_delimiter = ',')]
    settings: Vec<String>,

    /// The epochs of MMD-D and the classifier tests [default: 1000, as published]
    #[arg(long, value_name = "E", value_parser = value_parser!(u32).range(0..=1_000_000))]
    epochs: Option<u32>,

    /// On CIFAR, draw new training rows and train again after this many repetitions [default: 100, as published]
    #[arg(long, value_name = "R", value_parser = value_parser!(u32).range(1..=1_000_000))]
    retrain_every: Option<u32>,

    /// The number of threads, which never changes a result [default: all cores]
    #[arg(long, value_name = "T", value_parser = value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

/// Does what the command line asks. An experiment that fails does not stop the others.
pub fn run(options: &Options) -> Result<()> {
    let chosen = |experiment: &&Experiment| {
        (options.name == "all" && experiment.is_built()) || options.name == experiment.name
    };
    let experiments: Vec<&Experiment> = EXPERIMENTS.iter().filter(chosen).collect();
    if options.name == "list" {
        for experiment @ Experiment { name, title, .. } in &EXPERIMENTS {
            output::print(&format!(
                "{name}: {title}\n    {}\n",
                experiment.table_names()?.join(" ")
            ));
        }
        return Ok(());
    } else if experiments.is_empty() {
        let names: Vec<&str> = EXPERIMENTS.iter().map(|experiment| experiment.name).collect();
        bail!("no experiment is called {:?}; there are {}", options.name, names.join(", "));
    }
    let is_narrowed = [&options.tables, &options.methods, &options.settings]
        .iter()
        .any(|names| !names.is_empty());
    ensure!(
        !is_narrowed || options.name != "all",
        "--tables, --methods and --settings need the name of one experiment"
    );
    rayon::ThreadPoolBuilder::new()
        .num_threads(options.threads.map_or(0, usize::from))
        .build_global()?;
    let folder = options.data_dir.clone().or_else(|| Some(dirs::cache_dir()?.join("mmdkit")));
    let folder = folder.context("there is no cache folder; name one with --data-dir")?;
    let store = Store { folder, mirror: options.mirror.clone(), downloads: !options.quick };

    let mut failures = Vec::new();
    for experiment in experiments {
        if let Err(error) = options.run_one(experiment, &store) {
            failures.push(format!("{}: {error:#}", experiment.name));
        }
    }
    ensure!(failures.is_empty(), "{}", failures.join("\nerror: "));
    Ok(())
}

impl Options {
    fn run_one(&self, experiment: &Experiment, store: &Store) -> Result<()> {
        let names = experiment.table_names()?;
        check("--tables", &self.tables, &names)?;
        let out =
            self.out.clone().unwrap_or(if self.quick { "results/quick" } else { "results" }.into());
        self.fill_grids(experiment, store, &out)?;
        let progress = out.join("progress");
        for table in self.narrow(experiment, self.declare(experiment, store)?)? {
            std::fs::create_dir_all(&progress)
                .with_context(|| format!("cannot create {}", progress.display()))?;
            // The repetitions that are checked on resuming do not show how training rows are shared.
            let every = self.retrain_every.filter(|_| experiment.trains(&table.name));
            let every = every.map_or(String::new(), |count| format!("-every-{count}"));
            let (start, path) =
                (Instant::now(), progress.join(format!("{}-{}{every}.tsv", table.name, self.seed)));
            let journal =
                Journal::open(&path).with_context(|| format!("cannot open {}", path.display()))?;
            let verdicts =
                runner::run(&table, self.seed, journal).with_context(|| table.name.clone())?;
            output::write_table(&table, &verdicts, &self.command(experiment, &table), &out)?;
            output::write_page(experiment, &names, &out)?;
            eprintln!(
                "{} took {:.1} s; see {}.md\n",
                table.name,
                start.elapsed().as_secs_f64(),
                out.join(experiment.name).display()
            );
        }
        Ok(())
    }

    fn fill_grids(&self, experiment: &Experiment, store: &Store, out: &Path) -> Result<()> {
        let effort = Effort {
            seed: self.seed,
            repetitions: self.reps.map(|count| count as usize),
            is_quick: self.quick,
        };
        for part in experiment.parts {
            let Part::Grids(names, fill) = part else { continue };
            ensure!(
                self.methods.is_empty() && self.settings.is_empty(),
                "its tables are run whole, without --methods or --settings"
            );
            for name in names.iter().filter(|name| is_wanted(&self.tables, name)) {
                let start = Instant::now();
                match fill(name, store, effort) {
                    Err(error) if error.is::<Missing>() => {
                        eprintln!("{name} skipped, since {error}")
                    }
                    grid => {
                        output::write_grid(
                            name,
                            &grid?,
                            &self.command(experiment, &Table::new(*name, "", 0)),
                            out,
                        )?;
                        output::write_page(experiment, &experiment.table_names()?, out)?;
                        eprintln!(
                            "{name} took {:.1} s; see {}.md\n",
                            start.elapsed().as_secs_f64(),
                            out.join(experiment.name).display()
                        );
                    }
                }
            }
        }
        Ok(())
    }

    fn declare(&self, experiment: &Experiment, store: &Store) -> Result<Vec<Table>> {
        let mut tables = Vec::new();
        for part in experiment.parts {
            let is_any_wanted =
                |names: &[&str]| names.iter().any(|name| is_wanted(&self.tables, name));
            let declared = match part {
                Part::Synthetic(declare) => declare(),
                Part::OnData(names, declare) if is_any_wanted(names) => declare(store),
                Part::Trained(names, declare) if is_any_wanted(names) => {
                    declare(store, self.training())
                }
                Part::OnData(..) | Part::Trained(..) | Part::Grids(..) => continue,
            };
            match declared {
                Err(error) if error.is::<Missing>() => {
                    eprintln!("{}: tables skipped, since {error}", experiment.name)
                }
                declared => tables.extend(declared?),
            }
        }
        Ok(tables)
    }

    fn training(&self) -> Training {
        let Training { epochs, most_steps, every } = Training::PUBLISHED;
        Training {
            most_steps: if self.quick { QUICK_TRAINED as usize } else { most_steps },
            epochs: self
                .epochs
                .or(self.quick.then_some(QUICK_TRAINED))
                .map_or(epochs, |count| count as usize),
            every: self.retrain_every.map_or(every, |count| count as usize),
        }
    }

    /// Keeps what was asked for.
    fn narrow(&self, experiment: &Experiment, mut tables: Vec<Table>) -> Result<Vec<Table>> {
        tables.retain(|table| is_wanted(&self.tables, &table.name));
        let methods =
            tables.iter().flat_map(|table| &table.methods).map(|method| method.name.clone());
        let settings =
            tables.iter().flat_map(|table| &table.settings).map(|setting| setting.label.clone());
        if !tables.is_empty() {
            check("--methods", &self.methods, &Vec::from_iter(BTreeSet::from_iter(methods)))?;
            check("--settings", &self.settings, &Vec::from_iter(BTreeSet::from_iter(settings)))?;
        }
        for table in &mut tables {
            table.methods.retain(|method| is_wanted(&self.methods, &method.name));
            table.settings.retain(|setting| is_wanted(&self.settings, &setting.label));
            let few =
                if experiment.trains(&table.name) { QUICK_TRAINED } else { QUICK_REPETITIONS };
            let repetitions = self.reps.or(self.quick.then_some(few));
            table.repetitions = repetitions.map_or(table.repetitions, |count| count as usize);
            table.settings.truncate(if self.quick { QUICK_SETTINGS } else { usize::MAX });
        }
        tables.retain(|table| !table.methods.is_empty() && !table.settings.is_empty());
        Ok(tables)
    }

    /// The command that gives this table's numbers.
    fn command(&self, experiment: &Experiment, table: &Table) -> String {
        let trains = experiment.trains(&table.name);
        let only = |option: &str, wanted: &[String], kept: Vec<&str>| {
            (!wanted.is_empty()).then(|| format!(" --{option} '{}'", kept.join(",")))
        };
        let options = [
            self.quick.then(|| " --quick".into()),
            self.reps.map(|count| format!(" --reps {count}")),
            self.epochs.filter(|_| trains).map(|count| format!(" --epochs {count}")),
            self.retrain_every.filter(|_| trains).map(|count| format!(" --retrain-every {count}")),
            (self.seed != 0).then(|| format!(" --seed {}", self.seed)),
            only(
                "methods",
                &self.methods,
                table.methods.iter().map(|method| &*method.name).collect(),
            ),
            only(
                "settings",
                &self.settings,
                table.settings.iter().map(|setting| &*setting.label).collect(),
            ),
        ];
        format!(
            "cargo run --release -p experiments{} -- {} --tables {}{}",
            if trains && cfg!(feature = "learned") { " --features learned" } else { "" },
            experiment.name,
            table.name,
            String::from_iter(options.into_iter().flatten())
        )
    }
}

fn is_same(one: &str, other: &str) -> bool {
    one.replace(' ', "").eq_ignore_ascii_case(&other.replace(' ', ""))
}

fn is_wanted(wanted: &[String], name: &str) -> bool {
    wanted.is_empty() || wanted.iter().any(|one| is_same(one, name))
}

fn check(option: &str, wanted: &[String], names: &[String]) -> Result<()> {
    match wanted.iter().find(|one| !names.iter().any(|name| is_same(one, name))) {
        Some(unknown) => bail!("{option} names {unknown:?}, but there are {}", names.join(", ")),
        None => Ok(()),
    }
}
