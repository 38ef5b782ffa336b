//! What a monitor has found, as data. Its other modules make a summary and a page of that.

mod summary;
mod timeline;

use mmd_monitor::{Alarm, Changed, Every, Finding, Moment, Monitor, Slot};
use serde::Serialize;

use crate::steering::in_json;

/// An alarm. See [`mmd_monitor::Alarm`].
#[derive(Clone, Debug, Serialize)]
pub struct AlarmRow {
    #[serde(flatten)]
    pub at: Moment,
    pub features: Vec<Changed>,
    pub since: Moment,
    pub view: Option<String>,
}

impl From<&Alarm> for AlarmRow {
    fn from(alarm: &Alarm) -> Self {
        let Alarm { at, since, features, view, .. } = alarm.clone();
        Self { at, features, since, view }
    }
}

/// An episode. See [`mmd_monitor::Episode`].
#[derive(Clone, Debug, Serialize)]
pub struct EpisodeRow {
    /// From 1, among those that are kept.
    pub number: usize,
    pub since: Moment,
    pub first: Moment,
    pub last: Moment,
    pub alarms: u64,
    pub ended: bool,
    pub features: Vec<Changed>,
    pub view: Option<String>,
}

/// A finding. See [`mmd_monitor::Finding`].
#[derive(Clone, Debug, Serialize)]
pub struct MisfitRow {
    pub kind: String,
    pub column: Option<String>,
    pub message: String,
    #[serde(flatten)]
    pub first: Moment,
    pub last: Moment,
}

impl From<&Finding> for MisfitRow {
    fn from(finding: &Finding) -> Self {
        let Finding { kind, column, message, first, last, .. } = finding.clone();
        Self { kind, column, message, first, last }
    }
}

/// Everything that a monitor has found. It serialises as `mmd monitor --json` prints, and displays as a summary.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Monitored {
    pub checks: u64,
    /// The checks of the latest run that brought new rows.
    pub new_checks: u64,
    /// Whether that run had an alarm or a finding.
    pub failed: bool,
    pub alarm_count: u64,
    pub alarms: Vec<AlarmRow>,
    pub episodes: Vec<EpisodeRow>,
    pub findings: Vec<MisfitRow>,
    pub rows: u64,
    /// The rows that wait for the next check.
    pub waiting_rows: u64,
    /// The rows whose values in the given columns the reference lacks.
    pub unmatched_rows: u64,
    pub run_length: f64,
    pub every: Option<String>,
    pub tolerance: Option<f64>,
    pub given: Vec<String>,
    pub reference: Option<String>,
    pub reference_rows: usize,
    pub dependent: bool,
    pub columns: Vec<String>,
    pub notes: Vec<String>,
    #[serde(skip)]
    schedule: String,
    #[serde(skip)]
    latest: Moment,
    #[serde(skip)]
    timeline: Vec<Slot>,
    #[serde(skip)]
    checks_a_slot: u64,
}

/// A column is listed for an episode if this share of its alarms name it. Chance names each now and then.
const OFTEN: f64 = 0.15;

impl Monitored {
    pub fn new(monitor: &Monitor) -> Self {
        let (history, settings, (rows, waiting_rows)) =
            (monitor.history(), monitor.settings(), monitor.rows());
        let episode = |(number, episode): (usize, &mmd_monitor::Episode)| {
            let most = episode.features.first().map_or(0, |(_, count)| *count) as f64;
            let is_certain = episode.features.first().is_some_and(|(first, _)| first.drifted);
            let often = episode.features.iter().filter(|(one, count)| {
                one.drifted == is_certain && (*count as f64 >= OFTEN * most || one.fault.is_some())
            });
            EpisodeRow {
                number,
                since: episode.since.clone(),
                first: episode.first.clone(),
                last: episode.last.clone(),
                alarms: episode.alarms,
                ended: episode.has_ended(history.checks),
                features: often.map(|(one, _)| one.clone()).collect(),
                view: episode.view.clone().filter(|_| !is_certain),
            }
        };
        let waiting = |finding: &Finding| {
            let mut at = history.latest.clone();
            (at.check, at.rows, at.label) =
                (history.checks + 1, rows, "the rows that wait for a check".into());
            MisfitRow { first: at.clone(), last: at, ..finding.into() }
        };
        Self {
            checks: history.checks,
            new_checks: history.checks.saturating_sub(history.earlier_checks),
            failed: history.has_failed,
            alarm_count: history.alarm_count,
            alarms: history.alarms.iter().map(Into::into).collect(),
            episodes: (1..).zip(&history.episodes).map(episode).collect(),
            findings: history
                .findings
                .iter()
                .map(Into::into)
                .chain(monitor.waiting_findings().iter().map(waiting))
                .collect(),
            rows,
            waiting_rows,
            unmatched_rows: monitor.unmatched_rows(),
            run_length: settings.chosen_run_length(),
            every: settings.every.map(|every| every.to_string()),
            tolerance: settings.tolerance,
            given: settings.reading.given.clone(),
            reference: monitor.reference().0.map(Into::into),
            reference_rows: monitor.reference().1,
            dependent: monitor.is_dependent(),
            columns: monitor.schema().names().map(Into::into).collect(),
            notes: monitor.notes().into(),
            schedule: match settings.every {
                None => "one for each batch".into(),
                Some(Every::Rows(1)) => "one for each row".into(),
                Some(Every::Rows(rows)) => format!("one every {rows} rows"),
                Some(every) => format!(
                    "one every {every} of {:?}",
                    monitor.schema().time_name().unwrap_or_default()
                ),
            },
            latest: history.latest.clone(),
            timeline: history.timeline.clone(),
            checks_a_slot: history.checks_a_slot(),
        }
    }

    /// One JSON object, on one line.
    pub fn json(&self) -> String {
        json_of(self)
    }
}

/// An [`AlarmRow`], a [`MisfitRow`] or anything made of them, as JSON on one line.
pub fn json_of(value: &impl Serialize) -> String {
    in_json(&serde_json::to_string(value).expect("every key is a string"))
}
