//! The change in a column of labels, text, lists, vectors or images, in a few words and one picture.

use mmd_table::{Aspect, Comparison, Content, Format, Item, MANY_ROWS, Makeup};

use super::counting::Entry;
use super::effect::{CLEAR, COMPARABLE, LETTERS, by_value, share, shift, z_of_shares};
use super::frame::Frame;
use super::projection::project;
use super::size::{Size, of_rule};
use super::tally::{Tally, shortened};
use crate::dependence::threshold;

/// The most changes that are told, and the most words that are named as having risen or fallen.
const TOLD: usize = 3;
const NAMED: usize = 5;

/// A change that is more telling goes before a clearer one, if it has this share of that one's z-score.
const NEARLY: f64 = 0.6;

/// If no change has this z-score, the clearest is as likely to be chance as to be what the test saw.
const FAINT: f64 = 2.3;

/// What the search for the best value or cut adds to a z-score by chance.
const SEARCHED: f64 = 1.0;

/// What a picture of a change shows.
pub(super) enum Subject {
    /// The column's own part.
    Own,
    Aspect(usize, Aspect),
    /// Words or items, with the share of each table's rows that hold them.
    Items(Vec<(String, [f64; 2])>),
    Projection(Box<Tally<'static>>),
}

pub(super) struct Trait {
    z: f64,
    words: String,
    distance: f64,
    pub subject: Subject,
}

pub(super) struct Portrait {
    /// The column's changes, the clearest first.
    pub traits: Vec<Trait>,
    /// The largest distance in all that is measured of it.
    size: Size,
}

pub(super) fn of_aspect<'c>(comparison: &'c Comparison, part: usize, aspect: Aspect) -> Tally<'c> {
    Tally { format: aspect.format, ..Tally::new(comparison, part) }
}

impl Portrait {
    /// Words and items are named only if the column `has_drifted`.
    pub fn new(frame: &Frame, column: usize, makeup: &Makeup, has_drifted: bool) -> Self {
        let (comparison, count) = (frame.comparison, makeup.aspects.len() + 2);
        let own = Tally::new(comparison, column);
        let mut sizes = vec![frame.size(column, &own, count)];
        let mut traits = of_own_part(&own, makeup.content, sizes[0].distance);
        let mut families: Vec<Vec<Trait>> = Vec::new();
        let mut names = Vec::new();
        for &(part, aspect) in &makeup.aspects {
            let family =
                names.iter().position(|&name| name == aspect.family).unwrap_or_else(|| {
                    names.push(aspect.family);
                    families.push(Vec::new());
                    names.len() - 1
                });
            let tally = of_aspect(comparison, part, aspect);
            let size = frame.size(part, &tally, count);
            families[family].extend(measured(&tally, part, aspect, size.distance));
            sizes.push(size);
        }
        traits.extend(families.into_iter().filter_map(|family| {
            // The clearest of many is clear by chance.
            let by_chance = (family.len() as f64).ln() / CLEAR;
            let z = family.iter().map(|found| found.z).reduce(f64::max)?;
            let first = family.into_iter().find(|found| found.z >= NEARLY * z)?;
            Some(Trait { z: z - by_chance, ..first })
        }));
        let counts = Vec::from_iter(makeup.items.iter().map(|item| holders(frame, item)));
        if !counts.is_empty() {
            // A word may belong to a few users or days more than any of the aspects does.
            let of_parts =
                [column].into_iter().chain(makeup.parts()).map(|part| frame.inflation(part));
            let shares = Vec::from_iter(counts.iter().map(|&counts| own.shares(counts)));
            sizes.push(frame.ruler(count, of_parts.fold(1.0, f64::max)).widest(
                &shares,
                own.rows,
                shares.len(),
                false,
            ));
        }
        if has_drifted {
            let (distance, inflation) =
                (sizes[sizes.len() - 1].distance, frame.usual_inflation(column));
            let kind = if makeup.content == Content::Text { "words" } else { "items" };
            traits.extend(of_items(makeup.items.iter().zip(counts), kind, &own, inflation).map(
                |found| {
                    let found = Trait { distance, ..found };
                    match comparison.is_private(column) {
                        true => {
                            Trait { words: format!("other {kind}"), subject: Subject::Own, ..found }
                        }
                        false => found,
                    }
                },
            ));
        }
        if let Some(halves) = frame.halves().filter(|_| makeup.is_dense) {
            let parts = Vec::from_iter(makeup.coordinates.clone());
            let (places, gap) = project(comparison, halves, &parts, Some(column));
            let tally = Tally::of_values(&places, &halves.sampling);
            let size = of_rule(
                frame,
                halves,
                &places,
                frame.dependence.of_parts(makeup.parts()),
                parts.len(),
            );
            sizes.push(size);
            if gap > 0.0 && !tally.present.contains(&0.0) {
                // It says less than an aspect does.
                let z =
                    shift(&tally).0 * if makeup.content == Content::Vector { 1.0 } else { NEARLY };
                let words = match gap {
                    ..1.0 => format!("moved by {gap:.2} std. dev. along one direction"),
                    ..100.0 => format!("moved by {gap:.1} std. dev. along one direction"),
                    _ => "moved far along one direction".into(),
                };
                let distance = size.distance;
                traits.push(Trait {
                    z,
                    words,
                    distance,
                    subject: Subject::Projection(tally.into()),
                });
            }
        }
        traits.sort_by(|a, b| b.z.total_cmp(&a.z));
        Self { traits, size: Size::largest(sizes) }
    }

    /// The changes in words, and the column's size, whose estimate is at least theirs. Where rows depend on each other, the variance of
    /// the column's sums is `inflation` times as large.
    pub fn describe(&self, inflation: f64, has_drifted: bool) -> (String, Size) {
        let Some(first) = self.traits.first() else { return ("no change".into(), self.size) };
        if has_drifted && first.z < FAINT {
            return (
                "changed as a whole, in no one respect".into(),
                self.size.at_least(first.distance),
            );
        }
        let least = (CLEAR * inflation.sqrt()).max(COMPARABLE * first.z).min(first.z);
        let told = Vec::from_iter(self.traits.iter().take(TOLD).filter(|found| found.z >= least));
        let words = Vec::from_iter(told.iter().map(|found| &*found.words)).join("; ");
        (words, self.size.at_least(told.iter().map(|found| found.distance).fold(0.0, f64::max)))
    }
}

/// Its missing cells, and a label's clearest form or the share of texts that recur.
fn of_own_part(own: &Tally, content: Content, distance: f64) -> Vec<Trait> {
    let blank = if content == Content::List { "missing or empty" } else { "missing" };
    let mut changes = Vec::from_iter(share(own, blank, own.missing));
    // Missing cells push every level's share down, which is no news.
    let z = |entry: &Entry| z_of_shares(entry.1, own.present);
    let risen = own
        .entries
        .iter()
        .filter(|(_, [before, after])| after * own.present[0] > before * own.present[1]);
    if let (Some(levels), Some(entry)) = (own.levels, risen.max_by(|a, b| z(a).total_cmp(&z(b)))) {
        let what = match (content, &*levels[entry.0 as usize]) {
            (Content::Label, form) => format!("form ({form})"),
            (_, "") => "texts that few rows share".into(),
            _ => "one repeated text".into(),
        };
        changes.extend(share(own, &what, entry.1).map(|(_, words)| (z(entry), words)));
    }
    Vec::from_iter(changes.into_iter().map(|(z, words)| Trait {
        z,
        words,
        distance,
        subject: Subject::Own,
    }))
}

fn measured(tally: &Tally, part: usize, aspect: Aspect, distance: f64) -> Option<Trait> {
    let mut changes = by_value(tally);
    changes
        .iter_mut()
        .filter(|(_, words)| tally.entries.len() > 2 && words.starts_with("share"))
        .for_each(|(z, _)| *z -= SEARCHED);
    let z = changes.iter().map(|(z, _)| *z).reduce(f64::max)?;
    let (_, change) = changes.iter().find(|(own, _)| *own >= z.min(NEARLY * z))?;
    let (moved, has_risen) = shift(tally);
    let words = match aspect.directions[usize::from(has_risen)] {
        _ if moved < COMPARABLE * z => format!("{}: {change}", aspect.name),
        "" => return None,
        direction => format!("{direction} ({}: {change})", aspect.name),
    };
    Some(Trait { z, words, distance, subject: Subject::Aspect(part, aspect) })
}

/// The weight of each table's rows that hold an item.
fn holders(frame: &Frame, item: &Item) -> [f64; 2] {
    let sampling = &frame.sampling;
    let sides =
        item.rows.split_at(item.rows.partition_point(|&row| sampling.side(row as usize) == 0));
    <[_; 2]>::from(sides).map(|rows| match &sampling.weights {
        Some(weights) => rows.iter().map(|&row| weights[row as usize]).sum(),
        None => rows.len() as f64,
    })
}

/// The words or items that clearly rose and fell, or else the one that changed most. Each comes with its [`holders`].
fn of_items<'i>(
    items: impl Iterator<Item = (&'i Item, [f64; 2])>,
    kind: &str,
    own: &Tally,
    inflation: f64,
) -> Option<Trait> {
    (!own.present.contains(&0.0)).then_some(())?;
    let counted = items.filter(|(item, _)| item.rows.len() >= MANY_ROWS).map(|(item, counts)| {
        (
            z_of_shares(counts, own.present),
            &item.name,
            [0, 1].map(|side| counts[side] / own.present[side]),
        )
    });
    let mut all = Vec::from_iter(counted);
    all.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(b.1)));
    let (z, clear) = (
        all.first().filter(|first| first.0 > 0.0)?.0,
        threshold(0.025, all.len()) * inflation.sqrt(),
    );
    let [rose, fell] = [true, false].map(|has_risen| {
        let own = all.iter().filter(|(own, _, [before, after])| {
            *own >= clear.min(z) && (after > before) == has_risen
        });
        Vec::from_iter(own.take(NAMED).map(|&(_, name, shares)| (shortened(name, LETTERS), shares)))
    });
    let list = |(verb, items): (&str, &Vec<(String, [f64; 2])>)| {
        let ((first, shares), rest) = items.split_first()?;
        let rest = String::from_iter(rest.iter().map(|(name, _)| format!(", {name}")));
        Some(format!("{kind} that {verb}: {first} ({}){rest}", Format::Share.change(*shares)))
    };
    let words =
        Vec::from_iter([("rose", &rose), ("fell", &fell)].into_iter().filter_map(list)).join("; ");
    let shown = [rose, fell].concat();
    // The clearest of many is clear by chance.
    Some(Trait {
        z: z - (clear - CLEAR * inflation.sqrt()).max(0.0),
        words,
        distance: 0.0,
        subject: Subject::Items(shown),
    })
}
