//! What the checks have found, in memory that stops growing.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

/// The most alarms, episodes and findings that are kept. The oldest go first.
const KEPT: usize = 10_000;

/// The most slots of the timeline. Neighbours are then merged.
const SLOTS: usize = 400;

/// An episode goes on through a gap of this many times the checks that its alarms take to add up.
const PATIENCE: u64 = 2;

/// One check in the stream.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Moment {
    /// Its number, from 1.
    pub check: u64,
    /// All rows seen up to its end.
    pub rows: u64,
    /// The name of its batch, the start of its period, or else its rows.
    pub label: String,
}

/// What one check found.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Check {
    /// Which check it is.
    pub at: Moment,
    /// The logarithm to the base 10 of about how many checks it would take chance to give this evidence. It reaches that of
    /// the run length at an alarm.
    pub evidence: f64,
    /// The alarm, if it raised one.
    pub alarm: Option<Box<Alarm>>,
    /// What is wrong with its rows, and needs no test.
    pub findings: Vec<Finding>,
}

/// A column that an alarm names.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Changed {
    /// Its name.
    pub name: String,
    /// Adjusted for the number of columns and windows, but not for that of checks.
    pub p_value: f64,
    /// False if no column can be named for certain, and this one only comes closest.
    pub drifted: bool,
    /// From 0 to 1, the gap between the shares of some set of rows, since the change began.
    pub distance: f64,
    /// `gross values`, `missing cells` or `new levels`, if it has such a fault.
    pub fault: Option<String>,
    /// The clearest changes, in words.
    pub effect: String,
    /// Any levels that the reference lacks and many rows have.
    pub new_levels: Vec<String>,
}

/// A check whose evidence reached the threshold.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Alarm {
    /// The check.
    pub at: Moment,
    /// The first check that is estimated to have had the change, since any earlier alarm.
    pub since: Moment,
    /// The columns, the clearest first.
    pub features: Vec<Changed>,
    /// If no single column shows the change, what has changed, as a clause.
    pub view: Option<String>,
}

/// Alarms that follow each other as closely as their evidence can add up.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Episode {
    /// The check at which the change is estimated to have begun.
    pub since: Moment,
    /// Its first alarm.
    pub first: Moment,
    /// Its last alarm so far.
    pub last: Moment,
    /// The number of its alarms.
    pub alarms: u64,
    /// Each column that they name, as the latest says, with the number that name it. The commonest come first.
    pub features: Vec<(Changed, u64)>,
    /// What its first alarm says of the columns together.
    pub view: Option<String>,
    /// The most checks that one of its alarms took to add up.
    delay: u64,
}

impl Episode {
    /// Whether it is over, after so many `checks` in all.
    pub fn has_ended(&self, checks: u64) -> bool {
        checks.saturating_sub(self.last.check)
            >= self.delay.saturating_mul(PATIENCE).saturating_sub(1).max(1)
    }
}

/// Something that is wrong with a batch, and needs no test.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Finding {
    /// `new column`, `lost column`, `type`, `empty`, `short`, `repeated`, `time` or `unmatched`.
    pub kind: String,
    /// The column that it is about, if it is about one.
    pub column: Option<String>,
    /// The fact, as a sentence.
    pub message: String,
    /// The first check that had it.
    pub first: Moment,
    /// The last of the checks in a row that had it.
    pub last: Moment,
}

impl Finding {
    pub(crate) fn new(kind: &str, column: Option<&str>, message: String) -> Self {
        let (kind, column) = (kind.into(), column.map(Into::into));
        Self { kind, column, message, first: Moment::default(), last: Moment::default() }
    }

    pub(crate) fn is_like(&self, other: &Self) -> bool {
        (&self.kind, &self.column) == (&other.kind, &other.column)
    }
}

/// Some checks in a row, as the timeline shows them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Slot {
    /// The first of them.
    pub first: Moment,
    /// Their highest [evidence](Check::evidence).
    pub evidence: f64,
    /// The number of their alarms.
    pub alarms: u64,
    /// Whether any has a finding.
    pub has_findings: bool,
    /// Each column's highest evidence in tenths, rounded down, and then that of the columns together.
    pub columns: Vec<u8>,
}

/// Everything that a monitor has found.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct History {
    /// The number of checks made.
    pub checks: u64,
    /// The number of alarms raised.
    pub alarm_count: u64,
    /// The last 10,000 alarms.
    pub alarms: VecDeque<Alarm>,
    /// The last 10,000 episodes.
    pub episodes: VecDeque<Episode>,
    /// The last 10,000 findings.
    pub findings: VecDeque<Finding>,
    /// All checks, in at most 400 slots.
    pub timeline: Vec<Slot>,
    /// The latest check.
    pub latest: Moment,
    /// The checks that were made before the latest run that brought new rows.
    pub earlier_checks: u64,
    /// Whether that run had an alarm or a finding.
    pub has_failed: bool,
    /// Whether it has yet to end. The next run then continues it.
    is_running: bool,
}

fn keep<T>(list: &mut VecDeque<T>, item: T) {
    if list.len() == KEPT {
        list.pop_front();
    }
    list.push_back(item);
}

impl History {
    /// The number of checks in each slot of the timeline.
    pub fn checks_a_slot(&self) -> u64 {
        self.checks.div_ceil(SLOTS as u64).next_power_of_two()
    }

    pub(crate) fn begin_run(&mut self) {
        if !self.is_running {
            (self.is_running, self.has_failed, self.earlier_checks) = (true, false, self.checks);
        }
    }

    pub(crate) fn end_run(&mut self) {
        self.is_running = false;
    }

    pub(crate) fn add_finding(&mut self, finding: &Finding) {
        self.has_failed = true;
        let mut latest = self.findings.iter_mut().rev().take(SLOTS);
        match latest.find(|known| {
            known.is_like(finding)
                && known.column.is_some()
                && known.last.check + 1 >= finding.first.check
        }) {
            Some(known) => known.last.clone_from(&finding.last),
            None => keep(&mut self.findings, finding.clone()),
        }
    }

    /// Whether an alarm in a check that has this `number` and points to the one `since` would continue the last episode.
    pub(crate) fn continues(&self, number: u64, since: u64) -> bool {
        let delay = |last: &Episode| last.delay.max(number + 1 - since);
        self.episodes.back().is_some_and(|last| number - last.last.check < PATIENCE * delay(last))
    }

    fn add_alarm(&mut self, alarm: &Alarm) {
        let Alarm { at, since, features, view } = alarm;
        if !self.continues(at.check, since.check) {
            let (since, first, last, view) = (since.clone(), at.clone(), at.clone(), view.clone());
            keep(
                &mut self.episodes,
                Episode { since, first, last, alarms: 0, features: Vec::new(), view, delay: 0 },
            );
        }
        let episode = self.episodes.back_mut().expect("one was just added");
        (episode.alarms, episode.delay) =
            (episode.alarms + 1, episode.delay.max(at.check + 1 - since.check));
        episode.last.clone_from(at);
        for feature in features {
            match episode.features.iter_mut().find(|(known, _)| known.name == feature.name) {
                Some((known, _)) if known.drifted && !feature.drifted => {}
                Some(known) => *known = (feature.clone(), known.1 + 1),
                None => episode.features.push((feature.clone(), 1)),
            }
        }
        episode
            .features
            .sort_by_key(|(feature, count)| (!feature.drifted, std::cmp::Reverse(*count)));
        (self.alarm_count, self.has_failed) = (self.alarm_count + 1, true);
        keep(&mut self.alarms, alarm.clone());
    }

    /// Adds the next `check`. `columns` has the evidence of some of so many.
    pub(crate) fn add(&mut self, check: &Check, columns: &[(usize, f64)], count: usize) {
        let before = self.checks_a_slot();
        self.checks += 1;
        self.latest.clone_from(&check.at);
        check.alarm.iter().for_each(|alarm| self.add_alarm(alarm));
        check.findings.iter().for_each(|finding| self.add_finding(finding));
        if self.checks_a_slot() > before {
            let merge = |[first, second]: &[Slot; 2]| Slot {
                first: first.first.clone(),
                evidence: first.evidence.max(second.evidence),
                alarms: first.alarms + second.alarms,
                has_findings: first.has_findings || second.has_findings,
                columns: first
                    .columns
                    .iter()
                    .zip(&second.columns)
                    .map(|(a, b)| *a.max(b))
                    .collect(),
            };
            self.timeline = self.timeline.as_chunks().0.iter().map(merge).collect();
        }
        if (self.checks - 1).is_multiple_of(self.checks_a_slot()) || self.timeline.is_empty() {
            self.timeline.push(Slot {
                first: check.at.clone(),
                evidence: 0.0,
                alarms: 0,
                has_findings: false,
                columns: vec![0; count],
            });
        }
        let slot = self.timeline.last_mut().expect("one was just added");
        slot.evidence = slot.evidence.max(check.evidence);
        slot.alarms += u64::from(check.alarm.is_some());
        slot.has_findings |= !check.findings.is_empty();
        for &(column, evidence) in columns {
            slot.columns
                .get_mut(column)
                .into_iter()
                .for_each(|own| *own = (*own).max((10.0 * evidence) as u8));
        }
    }
}
