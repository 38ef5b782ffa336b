//! What a monitor has found, as one page. Places and lengths are percentages of a chart's width or height.

use minijinja::context;
use minijinja::value::Serde;
use mmd_drift::Format;

use super::Monitored;
use crate::page::render;

/// The columns on the map, and the latest episodes and findings that are listed.
const MAPPED: usize = 40;
const LISTED: usize = 200;

/// The chart reaches up to this many times the threshold, on its scale of powers of ten.
const HEADROOM: f64 = 1.7;

/// A column is marked on the map from this share of the threshold on.
const FAINT: f64 = 0.5;

/// The letters of labels that fit below a chart.
const LETTERS: usize = 100;

fn percent(share: f64) -> f64 {
    (10_000.0 * share).round() / 100.0
}

impl Monitored {
    /// The place at which the slot of the check with this `number` starts.
    fn place(&self, number: u64) -> f64 {
        (number.saturating_sub(1) / self.checks_a_slot) as f64 / self.timeline.len().max(1) as f64
    }

    /// Labels for some of the slots, without the folders and the ending that all share.
    fn ticks(&self) -> Vec<(f64, String)> {
        let short = |label: &str| {
            let name = label
                .rsplit('/')
                .next()
                .filter(|_| !label.contains('=') || label.matches('=').count() == 1)
                .unwrap_or(label);
            let name = name
                .strip_prefix("rows ")
                .map_or(name, |rows| rows.split('–').next().unwrap_or(rows));
            let name = name
                .split_once('.')
                .filter(|(_, ending)| ending.starts_with(char::is_alphabetic))
                .map_or(name, |(stem, _)| stem);
            String::from_iter(name.chars().skip(name.chars().count().saturating_sub(30)))
        };
        let labels = Vec::from_iter(self.timeline.iter().map(|slot| short(&slot.first.label)));
        let longest = labels.iter().map(|label| label.chars().count()).max().unwrap_or(0);
        let (count, step) =
            (labels.len() as f64, (labels.len() * (longest + 5)).div_ceil(LETTERS).max(1));
        labels
            .into_iter()
            .enumerate()
            .skip(step / 2)
            .step_by(step)
            .map(|(k, label)| (percent((k as f64 + 0.5) / count), label))
            .collect()
    }

    /// For the columns with the most evidence: the name, and the place and the strength of each mark. A strength of 1 is an alarm's.
    fn map(&self, threshold: f64) -> Vec<(&str, Vec<(f64, f64)>)> {
        let marks = |column: usize| {
            let strength = |tenths: u8| ((f64::from(tenths) + 1.0) / 10.0 / threshold).min(1.0);
            let all = self.timeline.iter().map(|slot| {
                let own = strength(slot.columns.get(column).copied().unwrap_or(0));
                (
                    percent(self.place(slot.first.check)),
                    if slot.alarms > 0 { own } else { own.min(0.99) },
                )
            });
            Vec::from_iter(all.filter(|(_, strength)| *strength > FAINT))
        };
        let mut rows =
            Vec::from_iter(self.columns.iter().enumerate().map(|(k, name)| (&**name, marks(k))));
        rows.sort_by_key(|(_, marks)| {
            std::cmp::Reverse(marks.iter().filter(|(_, strength)| *strength == 1.0).count())
        });
        rows.truncate(MAPPED);
        rows.extend(
            (self.columns.len() > 1).then(|| ("columns together", marks(self.columns.len()))),
        );
        rows
    }

    /// One page with no script, and nothing to fetch. All text from the data is escaped.
    pub fn html(&self) -> String {
        let (threshold, width) = (self.run_length.log10(), 1.0 / self.timeline.len().max(1) as f64);
        let bars = self.timeline.iter().map(|slot| {
            let rarity = if slot.evidence > 9.0 {
                "over 10⁹".into()
            } else {
                Format::Number.write(10_f64.powf(slot.evidence).round())
            };
            let title = format!(
                "{} (check {}): about once in {rarity} checks",
                slot.first.label, slot.first.check
            );
            (
                percent((slot.evidence / (HEADROOM * threshold)).clamp(0.01, 1.0)),
                slot.alarms > 0,
                title,
            )
        });
        let span = |first: u64, last: u64| {
            [percent(self.place(first)), percent(self.place(last) - self.place(first) + width)]
        };
        let episodes = self.episodes.iter().rev().take(LISTED).map(|one| {
            (
                one,
                span(one.since.check, if one.ended { one.last.check } else { self.checks }),
                one.course(),
                one.caveat(),
            )
        });
        let findings = self.findings.iter().rev().take(LISTED).map(|one| {
            (
                one,
                span(one.first.check.min(self.checks), one.last.check.min(self.checks)),
                one.place(),
            )
        });
        let context = context! {
            headline => Serde(self.headline()),
            bars => Serde(Vec::from_iter(bars)),
            threshold => percent(1.0 / HEADROOM),
            run_length => Format::Number.write(self.run_length),
            checks_a_slot => self.checks_a_slot,
            width => percent(width),
            ticks => Serde(self.ticks()),
            episodes => Serde(Vec::from_iter(episodes)),
            findings => Serde(Vec::from_iter(findings)),
            unlisted => [self.episodes.len(), self.findings.len()].iter().map(|count| count.saturating_sub(LISTED)).sum::<usize>(),
            map => Serde(self.map(threshold)),
            unmapped => self.columns.len().saturating_sub(MAPPED),
            facts => Serde(self.facts()),
            notes => Serde(self.all_notes()),
            style => concat!(include_str!("../page.css"), include_str!("timeline.css")),
        };
        render(include_str!("timeline.html"), context)
    }
}
