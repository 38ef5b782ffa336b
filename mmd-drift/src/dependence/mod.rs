//! Finds how the rows of two samples depend on each other, and chooses the resampling that allows for it.
//!
//! Dependence is measured inside each sample, since in the pooled rows drift itself would look like it.

mod adjustment;
mod blocks;
mod copies;
mod found;
mod grouping;
mod groups;
mod outages;
mod probes;
mod serial;
mod series;
mod sorting;
mod timeline;

use std::cmp::Ordering;

use mmd_core::Resampling;
use mmd_table::{Column, Comparison, Entities, Weighing};
use rayon::prelude::*;

use copies::Copies;
pub(crate) use found::Likeness;
pub use found::{Dependence, Finding};
use grouping::Grouping;
use groups::{Kinship, effective_rows, share_their_time};
use outages::Outage;
pub(crate) use probes::{sum_of, threshold};
use serial::{SORTED, Search, Serial};

/// Rows are weighted if that adds this share to their effective number.
const WORTH_WEIGHTS: f64 = 0.1;

/// A column may have the shortest blocks if they are this many times its autocorrelation time.
const QUICK: f64 = 6.0;

/// An outage fills at least so many of those blocks, so that few labelings put them all in one sample.
const BLOCKS_AN_OUTAGE: f64 = 12.0;

struct Chooser<'c> {
    comparison: &'c Comparison<'c>,
    /// The [parts](Comparison::parts) that are looked at, and their positions.
    columns: Vec<&'c [Column<'c>; 2]>,
    places: Vec<usize>,
    sizes: (usize, usize),
}

impl Dependence {
    /// Chooses the resampling from the rows' order, times, entities and copies.
    pub fn of(comparison: &Comparison) -> Self {
        Chooser::new(comparison, usize::MAX).choose()
    }

    /// As [`of`](Self::of), from at most so many evenly spaced columns. That is enough for a test that
    /// only looks at all columns together.
    pub fn of_some(comparison: &Comparison, columns: usize) -> Self {
        Self { columns: Vec::new(), ..Chooser::new(comparison, columns).choose() }
    }

    /// Takes the rows for independent, and only reports copies.
    pub fn independent(comparison: &Comparison) -> Self {
        let chooser = Chooser::new(comparison, usize::MAX);
        let findings = chooser.findings(&chooser.copies());
        Self {
            is_exact: findings.is_empty(),
            findings,
            ..Self::given(Resampling::rows(), chooser.sizes)
        }
    }
}

impl<'c> Chooser<'c> {
    fn new(comparison: &'c Comparison<'c>, most: usize) -> Self {
        let all = comparison.parts();
        let places = Vec::from_iter((0..all.len()).step_by(all.len().div_ceil(most.max(1))));
        Self {
            comparison,
            columns: places.iter().map(|&k| &all[k]).collect(),
            places,
            sizes: comparison.sizes(),
        }
    }

    /// Whether the `k`th of the parts that are looked at is the column of this `name` itself, and not just its form.
    fn holds_values_of(&self, k: usize, name: &String) -> bool {
        self.comparison.names().get(self.places[k]) == Some(name)
            && self.comparison.makeup(self.places[k]).is_none()
    }

    /// Rows that agree in the columns that are looked at may differ in others, so all are compared. The copies that
    /// counts stand for are independent rows.
    fn copies(&self) -> Copies {
        match self.comparison.weighing() {
            Weighing::Counts => Copies::default(),
            _ => Copies::new(&Vec::from_iter(self.comparison.parts())),
        }
    }

    fn findings(&self, copies: &Copies) -> Vec<Finding> {
        let (m, n) = self.sizes;
        let found = [
            Finding::of_rows(
                "duplicates",
                copies.repeated[0],
                m,
                "of the reference are copies of others in it",
            ),
            Finding::of_rows(
                "duplicates",
                copies.repeated[1],
                n,
                "of the current sample are copies of others in it",
            ),
            Finding::of_rows(
                "overlap",
                copies.overlap,
                n,
                "of the current sample are also in the reference, which hides drift",
            ),
        ];
        found.into_iter().flatten().collect()
    }

    fn choose(&self) -> Dependence {
        let time = self.comparison.time();
        let search = Search { columns: &self.columns, time, sizes: self.sizes };
        let serial = || match self.comparison.weighing() {
            Weighing::Counts if time.is_none() => Err("counted rows are taken to be independent"),
            _ => search.serial(),
        };
        let (mut copies, serial) = rayon::join(|| self.copies(), serial);
        let mut findings = self.findings(&copies);
        let grouping = self.entities().or_else(|| {
            let ((of_rows, counts), correlations) =
                (copies.groups.take()?, vec![1.0; self.columns.len()]);
            let reason = "some rows are copies of each other".into();
            Some(Grouping {
                of_rows,
                counts,
                reason,
                correlations,
                name: None,
                is_named: false,
                is_lopsided: true,
            })
        });
        let is_sorted = matches!(serial, Err(SORTED));
        let is_time_named = time.is_some_and(|time| time.is_named);
        let outages: Vec<_> = match grouping.is_some() || serial.is_ok() {
            true => {
                self.places.par_iter().map(|&part| Outage::find(self.comparison, part)).collect()
            }
            false => Vec::new(),
        };
        let found = match (grouping, serial) {
            (None, Err(reason)) => {
                Dependence::because(Some(reason), Resampling::rows(), self.sizes)
            }
            (None, Ok(serial)) => self.by_blocks(serial, None, &outages),
            (Some(grouping), Ok(serial))
                if is_time_named || !grouping.is_named && self.are_crossed(&grouping, &serial) =>
            {
                let largest = |inflations: &[f64]| inflations.iter().copied().fold(1.0, f64::max);
                match grouping.is_lopsided
                    && largest(&grouping.inflations()) > largest(&serial.memory.times)
                {
                    true => self.by_groups(grouping, Some(&serial.memory.times)),
                    false => self.by_blocks(
                        serial,
                        grouping.is_lopsided.then(|| grouping.inflations()),
                        &outages,
                    ),
                }
            }
            (Some(grouping), Ok(serial))
                if grouping.is_named && self.are_crossed(&grouping, &serial) =>
            {
                let mut found = Dependence { is_exact: false, ..self.by_groups(grouping, None) };
                let message = "Rows of different groups are also alike when they are near in time. Unless the groups \
                               were dealt at random, that raises false alarms: name the time as well, or no group.";
                found.findings.push(Finding::new("dependence", message.into()));
                found
            }
            (Some(grouping), _) => self.by_groups(grouping, None),
        };
        for (outage, name) in
            outages.iter().zip(self.places.iter().map(|&part| self.comparison.names().get(part)))
        {
            findings.extend(
                outage.as_ref().zip(name).map(|(outage, name)| outage.finding(name, self.sizes.1)),
            );
        }
        Dependence { findings: [findings, found.findings].concat(), is_sorted, ..found }
    }

    fn are_crossed(&self, grouping: &Grouping, serial: &Serial) -> bool {
        let rows =
            serial.runs.iter().flatten().copied().filter(|&row| (row as usize) < self.sizes.0);
        share_their_time(
            &Vec::from_iter(self.columns.iter().map(|[x, _]| x)),
            &grouping.of_rows,
            &Vec::from_iter(rows),
            grouping.name.is_some(),
        )
    }

    /// The entity column whose rows belong together, or of several the one that matters most.
    fn entities(&self) -> Option<Grouping> {
        let grouping = |entities: &Entities| {
            let is_own = |k: usize| self.holds_values_of(k, &entities.name);
            let (kinship, dealing) =
                (Kinship::new(&self.columns, entities, is_own), entities.dealing());
            let is_lopsided = dealing.is_lopsided() || kinship.changes;
            let Entities { name, of_rows, counts, is_named, .. } = entities;
            (*is_named || kinship.is_clear && (is_lopsided || dealing.is_even())).then(|| {
                Grouping {
                    of_rows: of_rows.clone(),
                    counts: counts.clone(),
                    reason: format!("rows with the same {name:?} belong together"),
                    correlations: kinship.correlations,
                    name: Some(name.clone()),
                    is_named: *is_named,
                    is_lopsided: dealing.is_lopsided(),
                }
            })
        };
        let weight = |grouping: &Grouping| {
            (grouping.is_lopsided, grouping.inflations().into_iter().fold(1.0, f64::max))
        };
        self.comparison
            .entities()
            .iter()
            .filter_map(grouping)
            .max_by(|a, b| weight(a).partial_cmp(&weight(b)).unwrap_or(Ordering::Equal))
    }

    /// `others` are the columns' inflations by groups that the blocks do not keep together.
    fn by_blocks(
        &self,
        Serial { runs, in_turns, length, memory, reason }: Serial,
        others: Option<Vec<f64>>,
        outages: &[Option<Outage>],
    ) -> Dependence {
        // Short blocks serve the quick columns, if they are far shorter than the others. They serve an outage too.
        let usual = blocks::length(self.sizes, 1.0);
        let of_outages =
            outages.iter().flatten().map(|outage| outage.rows as f64 / BLOCKS_AN_OUTAGE);
        let short = match of_outages.reduce(f64::min) {
            _ if in_turns => 0.0,
            Some(needed) => needed.clamp(1.0, usual),
            None if 2.0 * usual <= length => usual,
            None => 0.0,
        };
        let longest = memory.times.iter().copied().fold(1.0, f64::max);
        let likeness = |(k, &time): (usize, &f64)| {
            if outages[k].is_some() && !in_turns {
                return Likeness { is_quick: true, memory: Some(1.0), ..Likeness::default() };
            }
            // Pieces that were dealt at random are exchangeable, unless one sample's memory has a say in the statistic.
            if in_turns && others.is_none() {
                return Likeness { inflation: longest, ..Likeness::default() };
            }
            let other = others.as_ref().map_or(0.0, |others| others[k] - 1.0);
            Likeness {
                inflation: time + other,
                memory: Some(time),
                excess: 1.0 + other / time,
                is_quick: other == 0.0 && QUICK * time <= short,
                ..Likeness::default()
            }
        };
        let columns = Vec::from_iter(memory.times.iter().enumerate().map(likeness));
        let excess = columns.iter().map(|column| column.excess).fold(1.0, f64::max);
        let resampling =
            Resampling::numbered_blocks(blocks::number(&runs, length, in_turns)).excess(excess);
        let mut found =
            Dependence { columns, ..Dependence::because(Some(&reason), resampling, self.sizes) };
        if found.columns.iter().any(|column| column.is_quick) {
            found.for_quick =
                Some(Resampling::numbered_blocks(blocks::number(&runs, short, false)));
        }
        if memory.reach > 2.0 * length && !in_turns {
            let message = "The samples are short for rows that stay alike so long. A slow swing may pass for drift, or hide it.";
            found.findings.push(Finding::new("dependence", message.into()));
        }
        found
    }

    /// `others` are the columns' inflations by a dependence in time that the groups share.
    fn by_groups(&self, grouping: Grouping, others: Option<&[f64]>) -> Dependence {
        let gains = |correlation: f64| {
            let [plain, weighted] = effective_rows(&grouping.counts, correlation);
            weighted > (1.0 + WORTH_WEIGHTS) * plain
        };
        let likeness = |(k, (&correlation, inflation)): (usize, (&f64, f64))| {
            let other = others.map_or(0.0, |others| others[k] - 1.0);
            let is_weighted = others.is_none() && gains(correlation);
            Likeness {
                inflation: inflation + other,
                memory: None,
                excess: (1.0 + other / inflation) * grouping.excess(correlation),
                is_weighted,
                is_quick: false,
                is_group: grouping.name.as_ref().is_some_and(|name| self.holds_values_of(k, name)),
            }
        };
        let columns = Vec::from_iter(
            grouping.correlations.iter().zip(grouping.inflations()).enumerate().map(likeness),
        );
        let weighted = Vec::from_iter(
            grouping.correlations.iter().zip(&columns).filter(|(_, column)| column.is_weighted),
        );
        let correlation = weighted.iter().map(|(correlation, _)| *correlation).sum::<f64>()
            / weighted.len().max(1) as f64;
        let excess = columns.iter().map(|column| column.excess).fold(1.0, f64::max);
        let mut sizes = grouping.counts.as_flattened().iter().filter(|&&size| size > 0);
        let first = sizes.next();
        let has_uneven_groups = sizes.any(|size| Some(size) != first);
        let resampling =
            Resampling::groups(grouping.of_rows).correlation(correlation).excess(excess);
        let found = Dependence::because(Some(&grouping.reason), resampling, self.sizes);
        Dependence {
            columns,
            has_uneven_groups,
            is_exact: found.is_exact && others.is_none(),
            ..found
        }
    }
}
