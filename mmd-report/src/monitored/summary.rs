//! What a monitor has found, in words.

use std::fmt::{self, Display, Formatter};

use mmd_monitor::Moment;
use unicode_width::UnicodeWidthStr;

use super::{AlarmRow, EpisodeRow, MisfitRow, Monitored};
use crate::steering::printable;
use crate::summary::{NAME_WIDTH, fitted, wrapped};

/// The latest episodes and findings that a summary lists, and the columns of each episode.
const EPISODES: usize = 5;
const FINDINGS: usize = 10;
const COLUMNS: usize = 8;

fn counted(count: u64, what: &str) -> String {
    format!("{count} {what}{}", if count == 1 { "" } else { "s" })
}

fn named(moment: &Moment) -> String {
    format!("{} (check {})", moment.label, moment.check)
}

impl EpisodeRow {
    /// When it began and ended, as a sentence.
    pub(super) fn course(&self) -> String {
        let (since, alarms) = (named(&self.since), counted(self.alarms, "alarm"));
        let found = if self.first.check > self.since.check {
            format!(", was found at check {}", self.first.check)
        } else {
            String::new()
        };
        match self.ended {
            true if self.last.check == self.since.check => {
                format!("It was in {since} alone: {alarms}.")
            }
            true => format!(
                "It began about {since}{found}, and ended with {}: {alarms}.",
                named(&self.last)
            ),
            false => format!("It began about {since}{found}, and goes on: {alarms}."),
        }
    }

    /// What it says of the columns together, if it names none for certain.
    pub(super) fn caveat(&self) -> Option<String> {
        let closest =
            if self.features.iter().any(|one| !one.drifted) { " These come closest:" } else { "" };
        self.view.as_ref().map(|view| format!("No one column shows it, but {view}.{closest}"))
    }
}

impl MisfitRow {
    /// The checks that had it.
    pub(super) fn place(&self) -> String {
        match self.last.check - self.first.check.min(self.last.check) {
            0 => self.first.label.clone(),
            _ => format!("{} to {}", self.first.label, self.last.label),
        }
    }
}

impl Display for MisfitRow {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&printable(&format!("Finding in {}: {}", self.place(), self.message)))
    }
}

impl Display for AlarmRow {
    /// One line.
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let columns = self
            .features
            .iter()
            .filter(|one| one.drifted)
            .take(3)
            .map(|one| format!("{}: {}", one.name, one.effect));
        let what = Some(Vec::from_iter(columns).join(", "))
            .filter(|all| !all.is_empty())
            .or(self.view.clone());
        f.write_str(&printable(&format!(
            "Alarm in {}, since check {}. {}",
            named(&self.at),
            self.since.check,
            what.unwrap_or_default()
        )))
    }
}

impl Monitored {
    /// Whether the latest check is `drift`, `unsure` or `calm`, the state of things, and the counts.
    pub(super) fn headline(&self) -> [String; 3] {
        let is_new = |check: u64| check + self.new_checks > self.checks;
        let (mood, verdict) = match self.episodes.last() {
            Some(episode) if !episode.ended => {
                ("drift", format!("Drift since {}", episode.since.label))
            }
            Some(episode) if is_new(episode.last.check) => {
                ("unsure", "Drift that has ended".into())
            }
            _ if self.failed => ("unsure", "No drift, but findings".into()),
            _ if self.checks == 0 => ("unsure", "No checks yet".into()),
            Some(_) => ("calm", "No drift now".into()),
            None => ("calm", "No drift".into()),
        };
        let episodes = if self.alarm_count > 1 {
            format!(", in {}", counted(self.episodes.len() as u64, "episode"))
        } else {
            String::new()
        };
        [
            mood.into(),
            verdict,
            format!(
                "{} in {}{episodes}",
                counted(self.alarm_count, "alarm"),
                counted(self.checks, "check")
            ),
        ]
    }

    pub(super) fn facts(&self) -> Vec<(&'static str, String)> {
        let rows = counted(self.reference_rows as u64, "row");
        let latest = match self.new_checks {
            _ if self.checks == 0 => None,
            new if new == self.checks => Some(self.latest.label.clone()),
            new => Some(format!(
                "{}; the latest run made {}",
                self.latest.label,
                counted(new, "check")
            )),
        };
        let variation = match self.dependent {
            true => {
                "depend on each other, so the reference's variation from one period to the next counts as normal"
            }
            false => "are taken to be independent",
        };
        let expected = mmd_drift::Format::Number.write(self.checks as f64 / self.run_length);
        let facts = [
            (
                "reference",
                Some(
                    self.reference.as_ref().map_or(rows.clone(), |name| format!("{name} ({rows})")),
                ),
            ),
            (
                "checks",
                Some(format!(
                    "{}, on {} in all",
                    self.schedule,
                    counted(self.rows - self.waiting_rows, "row")
                )),
            ),
            ("latest", latest),
            (
                "budget",
                Some(format!(
                    "one false alarm in {} checks, or {expected} so far",
                    self.run_length
                )),
            ),
            ("tolerance", self.tolerance.map(|tolerance| tolerance.to_string())),
            ("given", (!self.given.is_empty()).then(|| self.given.join(", "))),
            ("rows", Some(variation.into())),
        ];
        facts.into_iter().filter_map(|(heading, fact)| Some((heading, fact?))).collect()
    }

    pub(super) fn all_notes(&self) -> Vec<String> {
        let waiting = (self.waiting_rows > 0).then(|| {
            format!("The last {} did not complete a check yet.", counted(self.waiting_rows, "row"))
        });
        let unmatched = (self.unmatched_rows > 0).then(|| {
            format!("{} could not be compared, since the reference has none with such values in the given columns.", counted(self.unmatched_rows, "row"))
        });
        waiting.into_iter().chain(unmatched).chain(self.notes.iter().cloned()).collect()
    }
}

fn episode(f: &mut Formatter<'_>, episode: &EpisodeRow) -> fmt::Result {
    writeln!(f, "Episode {}. {}", episode.number, printable(&episode.course()))?;
    episode.caveat().iter().try_for_each(|caveat| writeln!(f, "  {caveat}"))?;
    let listed = &episode.features[..episode.features.len().min(COLUMNS)];
    let width =
        listed.iter().map(|one| printable(&one.name).width()).max().unwrap_or(0).min(NAME_WIDTH);
    for feature in listed {
        writeln!(
            f,
            "  {}  {}",
            fitted(&printable(&feature.name), width),
            printable(&feature.effect)
        )?;
    }
    if episode.features.len() > COLUMNS {
        writeln!(f, "  … and {} more", episode.features.len() - COLUMNS)?;
    }
    writeln!(f)
}

impl Display for Monitored {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}\n", printable(&self.headline()[1..].join(": ")))?;
        let (earlier, episodes) =
            self.episodes.split_at(self.episodes.len().saturating_sub(EPISODES));
        if !earlier.is_empty() {
            writeln!(
                f,
                "The JSON and the page list {}.\n",
                counted(earlier.len() as u64, "earlier episode")
            )?;
        }
        episodes.iter().try_for_each(|one| episode(f, one))?;
        // A nightly job is told of its own findings alone.
        let findings = Vec::from_iter(
            self.findings
                .iter()
                .filter(|one| self.failed && one.last.check + self.new_checks > self.checks),
        );
        findings.iter().take(FINDINGS).try_for_each(|finding| writeln!(f, "{finding}"))?;
        if findings.len() > FINDINGS {
            writeln!(
                f,
                "… and {} more findings, which the JSON and the page list",
                findings.len() - FINDINGS
            )?;
        }
        findings.first().iter().try_for_each(|_| writeln!(f))?;
        for (heading, fact) in self.facts() {
            // A path must stay in one piece, so that it can be copied.
            writeln!(
                f,
                "  {heading:<10} {}",
                if heading == "rows" { wrapped(&fact) } else { printable(&fact) }
            )?;
        }
        let notes = self.all_notes();
        notes.first().iter().try_for_each(|_| writeln!(f))?;
        notes.iter().try_for_each(|note| writeln!(f, "Note: {}", printable(note)))
    }
}
