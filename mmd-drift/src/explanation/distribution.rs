//! A column in both tables, as bars to draw.

use mmd_table::{Comparison, Content};

use super::counting::Entry;
use super::frame::Frame;
use super::portrait::{Portrait, Subject, of_aspect};
use super::tally::Tally;
use crate::dependence::Dependence;

/// The most levels or distinct values that get a bar each.
const BARS: usize = 12;

/// The fewest and the most bins of a histogram.
const BINS: (f64, f64) = (8.0, 30.0);

/// The share of each table's rows in each bin or level of one column.
///
/// ```
/// use mmd_drift::{Distribution, prelude::*};
///
/// let (x, y) = (Table::from_sample(&[0.0, 1.0]), Table::from_sample(&[1.0, f64::NAN]));
/// let bars = Distribution::new(&Comparison::new(&x, &y, &Selection::default())?, 0).bars;
/// assert_eq!(bars, [("0".into(), [0.5, 0.0]), ("1".into(), [0.5, 0.5]), ("missing".into(), [0.0, 0.5])]);
/// # Ok::<(), mmd_drift::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Distribution {
    /// For a column of many values, bins of equal width.
    pub bins: Vec<[f64; 2]>,
    /// Their edges, as text: one more than there are bins, or none.
    pub edges: Vec<String>,
    /// What is in no bin, by name: levels, a few distinct values, far tails, infinities and missing cells.
    pub bars: Vec<(String, [f64; 2])>,
    /// What is shown of a column that holds no plain numbers or levels, such as "brightness".
    pub caption: Option<String>,
}

fn total<'e>(entries: impl IntoIterator<Item = &'e Entry>) -> [f64; 2] {
    entries
        .into_iter()
        .fold([0.0; 2], |sums, (_, counts)| [sums[0] + counts[0], sums[1] + counts[1]])
}

impl Distribution {
    /// Of the column at this position among those tested.
    ///
    /// # Panics
    /// If there is none.
    pub fn new(comparison: &Comparison, column: usize) -> Self {
        Self::of_column(comparison, column, true)
    }

    /// As [`new`](Self::new), but it names no word of a text and no item of a list.
    pub fn summary(comparison: &Comparison, column: usize) -> Self {
        Self::of_column(comparison, column, false)
    }

    fn of_column(comparison: &Comparison, column: usize, names_items: bool) -> Self {
        let Some(makeup) = comparison.makeup(column) else {
            return Self::of(Tally::new(comparison, column));
        };
        // The picture does not depend on the level.
        let dependence = Dependence::default();
        let frame = Frame::new(comparison, &dependence, 0.05);
        Self::of_portrait(comparison, column, Portrait::new(&frame, column, makeup, names_items))
    }

    pub(super) fn of_portrait(comparison: &Comparison, column: usize, portrait: Portrait) -> Self {
        let clearest = portrait.traits.into_iter().next();
        let (caption, found) = match clearest.map_or(Subject::Own, |found| found.subject) {
            Subject::Aspect(part, aspect) => {
                (aspect.name, Self::of(of_aspect(comparison, part, aspect)))
            }
            Subject::Items(bars) => ("rows that hold each", Self { bars, ..Self::default() }),
            Subject::Projection(tally) => {
                ("place along that direction, in std. dev.", Self::of(*tally))
            }
            Subject::Own => {
                let own = Tally::new(comparison, column);
                let content = comparison.makeup(column).map(|makeup| makeup.content);
                let has_forms = content == Some(Content::Label) && own.levels.is_some();
                (
                    if has_forms { "form" } else { "presence" },
                    Self::of(Tally { is_private: !has_forms, ..own }),
                )
            }
        };
        Self { caption: Some(caption.into()), ..found }
    }

    pub(super) fn of(mut tally: Tally) -> Self {
        let (mut found, mut others) = (Self::default(), Vec::new());
        if tally.is_private {
            found.add(&tally, "present".into(), tally.present);
            tally.entries.clear();
        } else if tally.levels.is_some() {
            tally.entries.retain(|entry| entry.1 != [0.0; 2]);
            let mut entries;
            (entries, others) = std::mem::take(&mut tally.entries)
                .into_iter()
                .partition(|entry| tally.may_name(entry));
            let larger = |entry: &Entry| tally.shares(entry.1).into_iter().fold(0.0, f64::max);
            entries.sort_by(|a, b| larger(b).total_cmp(&larger(a)));
            // The level that changed most has a bar, however rare it is.
            let gap =
                |k: &usize| (tally.shares(entries[*k].1)[1] - tally.shares(entries[*k].1)[0]).abs();
            if let Some(widest) = (0..entries.len())
                .max_by(|a, b| gap(a).total_cmp(&gap(b)))
                .filter(|&k| k >= BARS - 1)
            {
                entries.swap(widest, BARS - 2);
            }
            others.extend(
                entries.drain(if entries.len() > BARS { BARS - 1 } else { entries.len() }..),
            );
            tally.entries = entries;
        }
        match tally.entries.len() > BARS {
            true => found.fill_bins(&tally),
            false => tally
                .entries
                .iter()
                .for_each(|entry| found.add(&tally, tally.name(entry.0), entry.1)),
        }
        found.add(
            &tally,
            format!("{} other{}", others.len(), if others.len() > 1 { "s" } else { "" }),
            total(&others),
        );
        tally
            .infinite
            .iter()
            .for_each(|&(value, counts)| found.add(&tally, value.to_string(), counts));
        found.add(&tally, "missing".into(), tally.missing);
        found
    }

    fn add(&mut self, tally: &Tally, name: String, counts: [f64; 2]) {
        self.bars.extend((counts != [0.0; 2]).then(|| (name, tally.shares(counts))));
    }

    /// The bins reach as far as the values do, unless that would squeeze the middle 98% of each table.
    fn fill_bins(&mut self, tally: &Tally) {
        let (entries, sides) =
            (&tally.entries, [0, 1].into_iter().filter(|&side| tally.present[side] > 0.0));
        let (first, last) = (entries[0].0, entries[entries.len() - 1].0);
        let low = sides.clone().map(|side| tally.quantile(side, 0.01)).fold(last, f64::min);
        let high = sides.clone().map(|side| tally.quantile(side, 0.99)).fold(first, f64::max);
        let margin = if high > low { (high - low) / 4.0 } else { f64::INFINITY };
        let (low, high) = (first.max(low - margin), last.min(high + margin));

        // A round width keeps rounded values from falling unevenly into the bins.
        let fewest_cells = sides.map(|side| tally.present[side]).fold(f64::INFINITY, f64::min);
        let finest =
            entries.array_windows().map(|[low, high]| high.0 - low.0).fold(f64::INFINITY, f64::min);
        let wanted = ((high - low) / (1.5 * fewest_cells.sqrt()).clamp(BINS.0, BINS.1))
            .max(0.999 * finest)
            .max(1e-300);
        let power = 10_f64.powf(wanted.log10().floor());
        let width =
            [1.0, 2.0, 5.0].into_iter().find(|factor| factor * power >= wanted).unwrap_or(10.0)
                * power;
        let bin = |value: f64| (value / width + 1e-9).floor();
        let (start, count) =
            (bin(low), (bin(high) - bin(low)).clamp(0.0, 2.0 * BINS.1) as usize + 1);

        let within = |bins: std::ops::Range<f64>| {
            let [from, to] = [bins.start, bins.end]
                .map(|edge| entries.partition_point(|entry| bin(entry.0) - start < edge));
            total(&entries[from..to])
        };
        self.bins = (0..count).map(|k| tally.shares(within(k as f64..k as f64 + 1.0))).collect();
        self.edges =
            (0..=count).map(|k| tally.format.write_to((start + k as f64) * width, width)).collect();
        self.add(tally, format!("below {}", self.edges[0]), within(f64::NEG_INFINITY..0.0));
        self.add(
            tally,
            format!("{} and up", self.edges[count]),
            within(count as f64..f64::INFINITY),
        );
    }
}
