//! Checks over time, with the options of a test.

mod job;

use std::path::Path;

use mmd_monitor::{Check, Settings, StateFile};
use mmd_report::Monitored;
use mmd_table::Source;

use crate::choices::Method;
use crate::error::{Error, Result};
use crate::options::Options;
use crate::run::in_pool;
pub use job::{Event, Job};

/// An array with up to so many cells is quicker without other threads.
const FEW_CELLS: usize = 8192;

/// The options that only a [`Monitor`] has. Each field is set by the method of its name.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "clap", derive(clap::Args), command(about = None, long_about = None))]
#[non_exhaustive]
pub struct Schedule {
    /// Make a check after so many rows, or after a length of time such as 15min, 6h, 1d, 2w or 1mo. By default there is one
    /// for each batch
    #[cfg_attr(
        feature = "clap",
        arg(long, value_name = "ROWS|DURATION", allow_negative_numbers = true)
    )]
    pub every: Option<String>,

    /// The mean number of checks between false alarms. By default it is 1000
    #[cfg_attr(feature = "clap", arg(long, value_name = "N", allow_negative_numbers = true))]
    pub run_length: Option<f64>,
}

impl Schedule {
    /// Sets [the field](#structfield.every) of this name.
    pub fn every(self, every: impl ToString) -> Self {
        Self { every: Some(every.to_string()), ..self }
    }

    /// Sets [the field](#structfield.run_length) of this name.
    pub fn run_length(self, run_length: f64) -> Self {
        Self { run_length: Some(run_length), ..self }
    }

    /// The [`Options`] that a monitor does not take, since it has no other method and draws no permutations.
    pub const TESTS_ALONE: [&str; 10] = [
        "method",
        "permutations",
        "exact",
        "complete",
        "paper",
        "explain",
        "kernel",
        "bandwidth",
        "responses",
        "regressor",
    ];

    fn settings(&self, options: &Options) -> Result<Settings> {
        let (usual, interface) = (Options::default(), options.caller.interface);
        let are_set = [
            options.method.is_some_and(|method| method != Method::Auto),
            options.permutations != usual.permutations,
            options.exact,
            options.complete,
            options.paper,
            options.explain == Some(false),
            options.kernel.is_some(),
            options.bandwidth.is_some(),
            !options.responses.is_empty(),
            options.regressor.is_some(),
        ];
        if let Some((name, _)) =
            Self::TESTS_ALONE.into_iter().zip(are_set).find(|(_, is_set)| *is_set)
        {
            return Err(Error::Options(format!(
                "{} is for a single test, and not for a monitor",
                interface.option(name)
            )));
        }
        // The level of a test needs enough permutations, and that of naming a column does not.
        options.clone().alpha(usual.alpha).check(false)?;
        let every = self.every.as_deref().map(str::parse).transpose();
        let mut settings = Settings::default();
        settings.every = every
            .map_err(|error| Error::Options(format!("{}: {error}", interface.option("every"))))?;
        (settings.run_length, settings.tolerance) = (self.run_length, options.tolerance);
        (settings.seed, settings.independent) = (options.seed, options.independent);
        (settings.alpha, settings.reading) =
            (Some(options.alpha).filter(|&alpha| alpha != usual.alpha), options.reading()?);
        Ok(settings)
    }
}

/// Checks rows against a reference as they come, within a budget of false alarms.
///
/// ```no_run
/// use mmdkit::{Monitor, Options, Schedule};
///
/// let mut monitor = Monitor::new("reference.parquet", &Options::default(), &Schedule::default().run_length(365.0))?;
/// for check in monitor.update("days/")? {
///     println!("{}: {}", check.at.label, if check.alarm.is_some() { "drift" } else { "none" });
/// }
/// monitor.save("drift.state")?;
/// println!("{}", monitor.report());
/// # Ok::<(), mmdkit::Error>(())
/// ```
pub struct Monitor {
    inner: mmd_monitor::Monitor,
    threads: Option<usize>,
}

impl Monitor {
    /// Reads the `reference`, which fixes the columns' types and roles.
    pub fn new<'a>(
        reference: impl Into<Source<'a>>,
        options: &Options,
        schedule: &Schedule,
    ) -> Result<Self> {
        let (reference, settings) = (reference.into(), schedule.settings(options)?);
        let inner =
            in_pool(options.threads, || Ok(mmd_monitor::Monitor::new(reference, settings)?))?;
        Ok(Self { inner, threads: options.threads })
    }

    /// Opens a state that was [saved](Self::save). It holds the options, so any that are given here must agree with it.
    pub fn load(path: impl AsRef<Path>, options: &Options, schedule: &Schedule) -> Result<Self> {
        let (path, settings) = (path.as_ref(), schedule.settings(options)?);
        let inner = in_pool(options.threads, || Ok(mmd_monitor::Monitor::load(path, &settings)?))?;
        Ok(Self { inner, threads: options.threads })
    }

    /// Whether these `rows` are checked on the calling thread alone.
    pub fn are_few(&self, rows: &Source) -> bool {
        let reading = &self.inner.settings().reading;
        let is_plain = reading.missing.is_empty()
            && reading.embedder.is_none()
            && !self.inner.schema().holds_images();
        is_plain
            && rows.as_array().is_some_and(|(rows, _)| {
                rows.rows() <= 256 && rows.rows() * rows.columns() <= FEW_CELLS
            })
    }

    /// Takes more rows, and returns the checks that they complete. A folder or a glob is a batch for each of its partitions or
    /// files. Rows that were passed before are skipped.
    pub fn update<'a>(&mut self, rows: impl Into<Source<'a>>) -> Result<Vec<Check>> {
        let rows = rows.into();
        match self.are_few(&rows) {
            true => Ok(self.inner.update(rows)?),
            false => in_pool(self.threads, || Ok(self.inner.update(rows)?)),
        }
    }

    /// With checks by time, checks the period that is open, although more of its rows might come.
    pub fn flush(&mut self) -> Option<Check> {
        self.inner.flush()
    }

    /// Writes the reference and the history to one file, whole or not at all.
    pub fn save(&mut self, path: impl AsRef<Path>) -> Result<()> {
        self.inner.end_run();
        Ok(self.inner.save(&StateFile::lock(path, || ())?)?)
    }

    /// Everything that it has found, as data, a summary or a page.
    pub fn report(&self) -> Monitored {
        Monitored::new(&self.inner)
    }

    /// The monitor of the crate `mmd-monitor` that does the work.
    pub fn inner(&self) -> &mmd_monitor::Monitor {
        &self.inner
    }
}
