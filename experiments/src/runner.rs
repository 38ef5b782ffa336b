//! Runs a table's repetitions in parallel, skipping those that the journal holds.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressStyle};

use crate::journal::{Cell, Journal};
use crate::methods::{Method, Verdict};
use crate::table::{Setting, Table};

/// These repetitions are always run. If one differs from its record, the code or the data has changed.
const CHECKED: usize = 2;

/// For each setting and method, the verdict of each repetition.
pub type Verdicts = Vec<Vec<Vec<Verdict>>>;

fn cell(setting: &Setting, method: &Method) -> Cell {
    (setting.label.clone(), method.name.clone())
}

pub fn run(table: &Table, seed: u64, journal: Journal) -> Result<Verdicts> {
    let (journal, settings) = (Mutex::new(journal), table.settings.len());
    let journal = || journal.lock().expect("a worker has panicked");
    let style = ProgressStyle::with_template("{msg} {wide_bar} {pos}/{len} {eta}")?;
    let bar = ProgressBar::new((settings * table.repetitions) as u64).with_style(style);
    bar.set_message(table.name.clone());

    // Settings take turns, so that the estimate of the time left is steady.
    let repeat = |job: usize| -> Result<()> {
        let (setting, repetition) = (&table.settings[job % settings], job / settings);
        let recorded = |method: &Method| journal().get(&cell(setting, method), repetition);
        let is_due = |method: &&Method| repetition < CHECKED || recorded(method).is_none();
        let mut due: Vec<&Method> = table.methods.iter().filter(is_due).collect();
        // Two workers then train different models, where one would wait for the other's.
        if repetition % 2 == 1 {
            due.reverse();
        }
        bar.inc(1);
        if due.is_empty() {
            bar.reset_eta();
            return Ok(());
        }
        let trial =
            table.trial(setting, seed, repetition).with_context(|| setting.label.clone())?;
        for method in due {
            let verdict = (method.run)(&trial)
                .with_context(|| format!("{} at {}", method.name, setting.label))?;
            let cell = cell(setting, method);
            match recorded(method) {
                Some(old) if old == verdict => continue,
                Some(_) => journal().discard(&cell)?,
                None => {}
            }
            journal().record(&cell, repetition, verdict)?;
        }
        Ok(())
    };
    // A discard takes earlier repetitions with it, so the checks may have to run again.
    let checked = settings * CHECKED.min(table.repetitions);
    let is_whole = |setting| {
        let holds = |method| {
            (0..checked / settings).all(|r| journal().get(&cell(setting, method), r).is_some())
        };
        table.methods.iter().all(holds)
    };
    in_parallel(0..checked, &repeat)?;
    if !table.settings.iter().all(is_whole) {
        in_parallel(0..checked, &repeat)?;
    }
    in_parallel(checked..settings * table.repetitions, &repeat)?;
    bar.finish_and_clear();

    let journal = journal();
    let verdicts =
        |cell: Cell| (0..table.repetitions).map(|r| journal.get(&cell, r)).collect::<Option<_>>();
    let row =
        |setting| table.methods.iter().map(|method| verdicts(cell(setting, method))).collect();
    table
        .settings
        .iter()
        .map(row)
        .collect::<Option<_>>()
        .context("a method does not repeat its results")
}

/// Each worker has a pool of one thread. In a shared pool, a test that waits would start another
/// repetition, and memory would grow with each.
fn in_parallel(
    jobs: std::ops::Range<usize>,
    work: &(impl Fn(usize) -> Result<()> + Sync),
) -> Result<()> {
    let next = AtomicUsize::new(jobs.start);
    let worker = |_: rayon::BroadcastContext| {
        let taken = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        let mut taken = taken.take_while(|&job| job < jobs.end);
        let result = rayon::ThreadPoolBuilder::new()
            .num_threads(1)
            .build()?
            .install(|| taken.try_for_each(work));
        result.inspect_err(|_| next.store(jobs.end, Ordering::Relaxed))
    };
    rayon::broadcast(worker).into_iter().collect()
}
