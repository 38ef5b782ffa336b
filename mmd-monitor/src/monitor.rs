//! The monitor: adds rows to its windows, and makes a check.

use std::collections::HashMap;
use std::f64::consts::LN_10;
use std::ops::Range;

use mmd_core::kernels::engine::vectorised;
use mmd_table::{MANY_ROWS, Reference, Schema, Source};

use crate::error::{Result, require};
use crate::history::{Check, Finding, History};
use crate::model::{Marked, Model, Runs};
use crate::periods::{Sizes, in_seconds};
use crate::progress::Progress;
use crate::scan::{Scanner, Span};
use crate::settings::{Every, Settings};
use crate::state::{Origin, State};
use crate::threshold::Thresholds;
use crate::windows::{Windows, due};
use crate::witness::Witness;

/// Checks whose sizes are within a factor of 2 to this power share a threshold, from the second number of rows on.
const SIZES: (f64, f64) = (0.5, 4.0);

/// Checks a stream of rows against a reference. The crate's first example shows its use.
///
/// A check counts the rows of the last 1, 2, 4, … checks in some hundreds of sets, such as those with a price above the
/// reference's 94% quantile, and compares each count with the reference's. After an alarm, the windows start afresh.
pub struct Monitor {
    pub(crate) state: State,
    pub(crate) model: Model,
    pub(crate) windows: Windows,
    pub(crate) runs: Runs,
    scanner: Scanner,
    /// For each size of check.
    thresholds: HashMap<u64, Thresholds>,
    /// What was skipped or assumed since it was set up or opened.
    pub(crate) notes: Vec<String>,
    /// The state that it was opened from, or last saved to.
    pub(crate) origin: Option<Origin>,
    /// The evidence of some columns in the latest check.
    columns: Vec<(usize, f64)>,
}

impl Monitor {
    /// Reads a `reference` of at least 20 rows, which fixes the columns' types and roles.
    pub fn new(reference: Source, settings: Settings) -> Result<Self> {
        settings.check()?;
        let name = reference.name();
        let Reference { schema, rows, notes, .. } = Schema::learn(reference, &settings.reading)?;
        let sizes = match settings.every {
            Some(every @ (Every::Seconds(_) | Every::Months(_))) => {
                require!(
                    schema.time_name().is_some(),
                    "{} is a length of time, but the reference has no column of times; name one in {}",
                    settings.option("every"),
                    settings.option("time")
                );
                Sizes::of_reference(
                    every,
                    (0..rows.count()).map(|row| in_seconds(schema.time(&rows, row))).collect(),
                )
            }
            _ => Sizes::default(),
        };
        let progress = Progress::new(rows.take([]), sizes);
        let (is_embedded, (seen, history, left_out)) =
            (settings.reading.embedder.is_some(), Default::default());
        let mut monitor = Self::of_state(State {
            settings,
            is_embedded,
            schema,
            reference: rows,
            name,
            progress,
            seen,
            history,
            left_out,
        })?;
        require!(
            !is_embedded || monitor.model.recipe.embeds() || monitor.state.schema.holds_images(),
            "{} was given, but there are no images and no column of text; name one in {}",
            monitor.state.settings.option("embed"),
            monitor.state.settings.option("text")
        );
        monitor.notes = notes;
        Ok(monitor)
    }

    /// Learns the model again, and passes the recent rows through the windows. A state then depends on no detail of either.
    pub(crate) fn of_state(state: State) -> Result<Self> {
        let State { settings, schema, progress, history, .. } = &state;
        let model = Model::new(schema, &state.reference, settings)?;
        let mut runs = Runs::default();
        let marked = model.mark(
            schema,
            &progress.recent,
            0..progress.recent.count(),
            settings.reading.embedder.as_ref(),
            &mut runs,
        )?;
        let (windows, kept) = (
            Windows::new(model.width(), model.rows[0], progress.forgotten),
            progress.forgotten + 1..=history.checks,
        );
        let waiting = progress.places(kept.clone()).end..progress.recent.count();
        let (scanner, thresholds, notes, columns) = Default::default();
        let mut monitor =
            Self { state, model, windows, runs, scanner, thresholds, notes, origin: None, columns };
        for number in kept {
            monitor.add(&marked, 0, monitor.state.progress.places(number..=number));
            monitor.windows.remember(number);
        }
        monitor.add(&marked, 0, waiting);
        Ok(monitor)
    }

    /// Everything that it has found.
    pub fn history(&self) -> &History {
        &self.state.history
    }

    /// Its settings.
    pub fn settings(&self) -> &Settings {
        &self.state.settings
    }

    /// The reference's columns.
    pub fn schema(&self) -> &Schema {
        &self.state.schema
    }

    /// The name of the reference's file, if it has one, and the number of its rows.
    pub fn reference(&self) -> (Option<&str>, usize) {
        (self.state.name.as_deref(), self.state.reference.count())
    }

    /// Whether the reference's rows depend on each other, so that its variation from one period to the next counts as normal.
    pub fn is_dependent(&self) -> bool {
        self.model.is_dependent()
    }

    /// The number of all rows seen, and of those among them that wait for the next check.
    pub fn rows(&self) -> (u64, u64) {
        (self.state.progress.rows(), self.state.progress.rows() - self.state.progress.checked())
    }

    /// The number of rows that could not be compared, since the reference has none with their values in the given columns.
    pub fn unmatched_rows(&self) -> u64 {
        self.state.left_out.saturating_add(self.state.progress.unmatched)
    }

    /// The findings on the rows that wait for the next check.
    pub fn waiting_findings(&self) -> &[Finding] {
        &self.state.progress.findings
    }

    /// What was skipped or assumed since it was set up or opened, as sentences.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    pub(crate) fn tolerance(&self) -> f64 {
        self.state.settings.tolerance.unwrap_or(0.0)
    }

    /// The last check before the longest window.
    pub(crate) fn earliest(&self) -> u64 {
        let last_alarm = self.state.history.alarms.back().map_or(0, |alarm| alarm.at.check);
        last_alarm.max(self.state.progress.forgotten)
    }

    /// Adds the recent rows at these `places` to the sums. They were `marked` from the place `first` on. Returns the number that
    /// had no stratum.
    pub(crate) fn add(&mut self, marked: &Marked, first: usize, places: Range<usize>) -> u64 {
        let (State { schema, progress, .. }, model, sums) =
            (&self.state, &self.model, &mut self.windows.sums);
        vectorised(
            #[inline(always)]
            || {
                let mut left_out = 0;
                for place in places {
                    left_out += u64::from(!model.add(
                        marked,
                        place - first,
                        schema.weight(&progress.recent, place),
                        sums,
                    ));
                }
                left_out
            },
        )
    }

    fn thresholds(&mut self, rows: f64) -> Thresholds {
        let Settings { every, seed, .. } = self.state.settings;
        let is_exact = rows <= SIZES.1 || every == Some(Every::Rows(rows as u64));
        let rows = if is_exact { rows } else { ((rows.log2() / SIZES.0).round() * SIZES.0).exp2() }
            .round()
            .max(1.0);
        let (model, run_length) = (&self.model, self.state.settings.chosen_run_length());
        *self
            .thresholds
            .entry(rows as u64)
            .or_insert_with(|| crate::in_a_pool(|| Thresholds::new(model, rows, run_length, seed)))
    }

    /// Makes a check of the rows up to this `end`, all of which have been added.
    pub(crate) fn check(&mut self, end: u64, name: Option<String>) -> Check {
        let (number, tolerance) = (self.state.history.checks + 1, self.tolerance());
        let own = self
            .windows
            .start(number, 1)
            .and_then(|start| self.model.window(&self.windows.sums, start));
        let rows = own.map_or(0.0, |window| window.rows);
        let (unmatched, all) = (
            std::mem::take(&mut self.state.progress.unmatched),
            end - self.state.progress.checked(),
        );
        self.state.left_out = self.state.left_out.saturating_add(unmatched);
        if unmatched >= MANY_ROWS as u64 && unmatched > all / 2 {
            let message = format!(
                "{unmatched} of {all} rows could not be compared, since the reference has none with such values in the given columns."
            );
            self.state.progress.findings.push(Finding::new("unmatched", None, message));
        }
        self.state.progress.add(end, rows as u64, name, self.model.rows[0]);
        let thresholds = (rows > 0.0).then(|| self.thresholds(rows));

        let (earliest, usual) = (self.earliest(), self.state.settings.chosen_run_length().log10());
        let lengths = || due(number).take_while(move |length| number - length >= earliest);
        let (mut clearest, count) = (None, self.model.recipe.columns());
        self.columns.clear();
        for (length, thresholds) in lengths().zip(thresholds.into_iter().cycle()) {
            let start = self.windows.start(number, length);
            let Some(span) =
                start.and_then(|start| Span::new(&self.model, &self.windows.sums, start))
            else {
                continue;
            };
            self.scanner.scan(&self.model, &span, tolerance, |witness, evidence| {
                let excess = evidence
                    - if let Witness::Cloud(_) = witness {
                        thresholds.clouds
                    } else {
                        thresholds.sets
                    };
                clearest =
                    clearest.filter(|&(known, _)| known >= excess).or(Some((excess, witness)));
                let column = self.model.owner(witness).unwrap_or(count);
                self.columns.push((column, usual + excess / LN_10));
            });
        }
        let alarm = clearest
            .filter(|(excess, _)| *excess >= 0.0)
            .map(|(_, witness)| self.alarm(number, witness, &Vec::from_iter(lengths())));
        let evidence = clearest.map_or(0.0, |(excess, _)| (usual + excess / LN_10).max(0.0));
        let (at, mut findings) =
            (self.state.progress.moment(number), std::mem::take(&mut self.state.progress.findings));
        findings
            .iter_mut()
            .for_each(|finding| (finding.first, finding.last) = (at.clone(), at.clone()));
        let check = Check {
            at,
            evidence: (100.0 * evidence).round() / 100.0,
            alarm: alarm.map(Box::new),
            findings,
        };
        self.state.history.add(&check, &self.columns, count + 1);
        self.windows.remember(number);
        check
    }
}
