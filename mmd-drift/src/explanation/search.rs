//! Searches for the segment in which another column changed most, and keeps it only if that is clearly more than
//! elsewhere.
//!
//! A change is measured within each cell of a condition, in standard deviations there. So when all rows move alike,
//! it is about the same in every cell, however the columns depend on each other.

use rayon::prelude::*;

use super::change::Change;
use super::feature::Feature;
use super::frame::Frame;
use crate::dependence::threshold;
use crate::segments::{COLUMNS, Cells, Cut, Grid, Moments, TARGETS, Target, each, some_rows};

/// The shares of α for one level, for a range at one end of a column, for any other range, and for two conditions.
const SHARES: [f64; 4] = [0.45, 0.25, 0.05, 0.25];

/// The ranges of one column reach as far as about so many independent segments, and those at its ends as so many.
const RANGES: usize = 60;
const ENDS: usize = 10;

/// As a target, the mark of a level has this multiple of a number's α, and a column that changed as a whole has this.
/// Whether it did is nearly independent of how evenly.
const MARK: f64 = 0.25;
const CHANGED: f64 = 8.0;

/// A segment holds at most this share of the rows, and tells at least as much as this many rows against very many.
const LARGEST_SHARE: f64 = 0.6;
const FEWEST_ROWS: f64 = 2.5;

/// The change must also be twice that elsewhere, by this many standard errors less than the search asks for.
const LEEWAY: f64 = 1.5;

/// A column needs more cells than this for a steady change to be told from a step.
const STEPS: usize = 4;

/// So many of the best single conditions get a second one.
const PARENTS: usize = 16;

/// The most that rows × columns × targets may be, unless the rows are fewer than the second number.
const WORK: (usize, usize) = (400_000_000, 100_000);

/// A target in the rows that meet one condition or two, each of which is some cells of a cut.
#[derive(Clone)]
pub(super) struct Candidate {
    pub conditions: Vec<(usize, Cells)>,
    pub target: usize,
    inside: Change,
    outside: Change,
    /// The standard errors by which the change inside is above that outside.
    z: f64,
    /// The same against the other rows that meet any first condition.
    gain: f64,
    /// Whether that is beyond what the search would find by chance.
    is_clear: bool,
    is_level: bool,
}

pub(super) struct Search<'s> {
    frame: &'s Frame<'s>,
    grid: &'s Grid,
    /// The cuts that may be conditions, each with the distance by which it has moved, if it is of numbers.
    cuts: Vec<(usize, f64)>,
    targets: Vec<usize>,
    /// For each target of the grid, the z-score that it needs for each of the [`SHARES`].
    thresholds: Vec<[f64; 4]>,
    /// The number of all single conditions.
    count: usize,
}

impl<'s> Search<'s> {
    /// No change is sought in the columns that are `settled`.
    pub fn new(frame: &'s Frame, grid: &'s Grid, features: &[Feature], settled: &[usize]) -> Self {
        let comparison = frame.comparison;
        let owner = |cut: usize| comparison.owner(grid.cuts[cut].binned.part);
        let is_sought = |&target: &usize| {
            let cut = grid.targets[target].cut;
            cut < COLUMNS && !settled.contains(&owner(cut)) && !comparison.is_given(owner(cut))
        };
        let targets = Vec::from_iter((0..grid.targets.len()).filter(is_sought).take(TARGETS));
        let changed = |cut: usize| {
            let mut all = features.iter().take_while(|feature| feature.changed);
            all.find(|feature| feature.column == owner(cut))
        };
        let moved = |cut: usize| {
            changed(cut)
                .filter(|_| !grid.cuts[cut].is_discrete())
                .map_or(0.0, |feature| feature.distance)
        };
        let may_show = |&cut: &usize| {
            let part = grid.cuts[cut].binned.part;
            !comparison.is_private(owner(cut)) && comparison.makeup(part).is_none()
        };
        let cuts = Vec::from_iter(
            (0..grid.cuts.len().min(COLUMNS)).filter(may_show).map(|cut| (cut, moved(cut))),
        );
        let levels: usize = cuts.iter().map(|&(cut, _)| grid.cuts[cut].singles().count()).sum();
        let ordered = cuts.iter().filter(|&&(cut, _)| has_ranges(&grid.cuts[cut])).count();
        let count = levels + ENDS * ordered;
        let weight = |target: &Target| {
            let has_changed = changed(target.cut).is_some();
            (if target.is_mark { MARK } else { 1.0 }) * if has_changed { CHANGED } else { 1.0 }
        };
        let total: f64 = targets.iter().map(|&target| weight(&grid.targets[target])).sum();
        // What a kind of segment cannot use goes to the others.
        let counts = [levels, ENDS * ordered, RANGES * ordered, count * count];
        let used: f64 =
            SHARES.iter().zip(counts).map(|(share, count)| share * f64::from(count > 0)).sum();
        let of_target = |target: &Target| {
            let chance = frame.alpha / 2.0 * (weight(target) / total).min(1.0);
            std::array::from_fn(|kind| {
                threshold(chance * (SHARES[kind] / used).min(1.0), counts[kind].max(2))
            })
        };
        let thresholds = grid.targets.iter().map(of_target).collect();
        Self { frame, grid, cuts, targets, thresholds, count }
    }

    /// The segment to name, if there is one.
    pub fn run(&self) -> Option<Candidate> {
        let most = (WORK.0 / (self.cuts.len() * self.targets.len()).max(1)).max(WORK.1);
        let rows = some_rows(self.frame.sampling.rows(), most, 0);
        let mut singles = self.within(None, &self.targets, &rows);
        // The same change shows with the two columns' parts swapped. A level reads better as the condition.
        let appeal = |one: &Candidate| {
            one.z
                * if one.is_level { 1.0 } else { 0.85 }
                * if self.grid.targets[one.target].is_mark { 0.8 } else { 1.0 }
        };
        singles.sort_by(|a, b| appeal(b).total_cmp(&appeal(a)));
        let single = singles.iter().find(|one| one.is_clear);

        // Each of two conditions must earn its place, the second against its own search.
        let best_within = |parent: &Candidate, needed: f64| {
            let (cut, cells) = parent.conditions[0];
            let own = Vec::from_iter(
                rows.iter()
                    .copied()
                    .filter(|&row| cells >> self.grid.cuts[cut].cell(row as usize) & 1 == 1),
            );
            self.within(Some(parent), &[parent.target], &own)
                .into_iter()
                .filter(|one| one.gain >= needed)
                .max_by(|a, b| a.z.total_cmp(&b.z))
        };
        let pairs: Vec<_> = singles
            .par_iter()
            .take(PARENTS)
            .filter(|one| one.z > 1.5)
            .filter_map(|parent| best_within(parent, threshold(self.frame.alpha / 2.0, self.count)))
            .collect();
        let pair =
            pairs.into_iter().max_by(|a, b| appeal(a).total_cmp(&appeal(b))).and_then(|pair| {
                // The first condition was chosen while most of its rows had not changed, so it is chosen again.
                let conditions = vec![pair.conditions[1]];
                let parent = Candidate {
                    conditions,
                    inside: Change::default(),
                    outside: pair.inside + pair.outside,
                    ..pair.clone()
                };
                best_within(&parent, threshold(self.frame.alpha / 2.0, RANGES))
            });
        let first = single.map_or(0.0, |one| one.z);
        pair.filter(|pair| pair.is_clear && pair.z > first).or_else(|| single.cloned())
    }

    /// The best segment of each cut for each of the `targets`, among the `rows` of any `parent`.
    fn within(
        &self,
        parent: Option<&Candidate>,
        targets: &[usize],
        rows: &[u32],
    ) -> Vec<Candidate> {
        let (grid, sampling) = (self.grid, &self.frame.sampling);
        let cuts = Vec::from_iter(self.cuts.iter().map(|&(cut, _)| cut));
        let moments = Moments::new(
            grid,
            (&cuts, targets),
            rows,
            sampling.sizes[0],
            sampling.weights.as_deref(),
        );
        let of_cut = |(k, &cut): (usize, &usize)| {
            let is_new = parent.is_none_or(|parent| parent.conditions[0].0 != cut);
            let may_pair = |&(_, &target): &(usize, &usize)| {
                is_new && grid.may_pair(self.frame.comparison, cut, target)
            };
            Vec::from_iter(targets.iter().enumerate().filter(may_pair).flat_map(
                |(place, &target)| {
                    let cells = Vec::from_iter(
                        (0..grid.cuts[cut].sizes.len())
                            .map(|cell| Change::of_cell(moments.get(k, cell, place))),
                    );
                    self.best_of_cut(parent, (cut, target), &cells)
                },
            ))
        };
        cuts.par_iter().enumerate().flat_map_iter(of_cut).collect()
    }

    /// The best level and the best range of a cut, from the `changes` in its cells. Other levels that are clear
    /// too, in the same direction, join the best.
    fn best_of_cut(
        &self,
        parent: Option<&Candidate>,
        (cut, target): (usize, usize),
        changes: &[Change],
    ) -> Vec<Candidate> {
        let (own, all) = (&self.grid.cuts[cut], changes.iter().copied().sum::<Change>());
        let whole = parent.map_or(all, |parent| parent.inside + parent.outside);
        let judge = |cells: Cells, is_level: bool| {
            let inside: Change = each(cells).map(|cell| changes[cell]).sum();
            let conditions = parent
                .map(|parent| parent.conditions[0])
                .into_iter()
                .chain([(cut, cells)])
                .collect();
            let is_level = is_level && parent.is_none_or(|parent| parent.is_level);
            self.judged(
                Candidate {
                    conditions,
                    target,
                    inside,
                    outside: whole - inside,
                    z: 0.0,
                    gain: 0.0,
                    is_clear: false,
                    is_level,
                },
                all - inside,
            )
        };
        // The search itself goes by a quicker measure: how far the cells stand out from the change in all.
        let effect = whole.effect();
        let excesses = Vec::from_iter(changes.iter().map(|one| Change {
            score: one.score - effect * (one.variance * one.rows).sqrt(),
            ..*one
        }));
        let stands_out = |one: Change| {
            let is_sound = one.rows >= FEWEST_ROWS
                && one.rows <= LARGEST_SHARE * whole.rows
                && one.variance > 1e-9;
            if is_sound {
                one.score * one.score / (one.variance * (whole.rows - one.rows))
            } else {
                0.0
            }
        };
        let measure = |cells: &Cells| stands_out(excesses[cells.trailing_zeros() as usize]);
        let level = own
            .singles()
            .max_by(|a, b| measure(a).total_cmp(&measure(b)))
            .and_then(|cells| judge(cells, true));
        let level = level.map(|best| {
            let is_alike = |&cells: &Cells| {
                judge(cells, true).is_some_and(|one| {
                    one.is_clear && one.inside.effect() / best.inside.effect() > 0.5
                })
            };
            let cells = own
                .singles()
                .filter(|_| best.is_clear)
                .filter(is_alike)
                .fold(0, |all, cells| all | cells);
            judge(cells, true)
                .filter(|all| all.is_clear && all.z > best.z && cells.count_ones() <= 3)
                .unwrap_or(best)
        });
        let (mut best, count) = ((0.0, 0), if has_ranges(own) { own.plain() } else { 0 });
        for first in 0..count {
            let mut sum = Change::default();
            for (last, &excess) in excesses.iter().enumerate().take(count).skip(first) {
                sum = sum + excess;
                if sum.rows > LARGEST_SHARE * whole.rows {
                    break;
                }
                if stands_out(sum) > best.0 {
                    best = (stands_out(sum), (2 << last) - (1 << first));
                }
            }
        }
        // A change that grows steadily along the column is a change of correlation, and has no segment.
        let middle =
            (0..count).map(|k| k as f64 * changes[k].rows).sum::<f64>() / all.rows.max(1e-9);
        let slope = |(k, one): (usize, &Change)| {
            let place = k as f64 - middle;
            Change { score: one.score * place, variance: one.variance * place * place, rows: 0.0 }
        };
        let trend: Change = excesses.iter().enumerate().take(count).map(slope).sum();
        let is_steady = count > STEPS && trend.score.powi(2) > best.0 * whole.rows * trend.variance;
        level.into_iter().chain(judge(best.1, false).filter(|_| !is_steady)).collect()
    }

    /// Gives a candidate its z-scores, unless it is too small or too large to be a segment. `rest` is the change in
    /// the other rows that meet any first condition.
    fn judged(&self, one: Candidate, rest: Change) -> Option<Candidate> {
        let (Candidate { inside, outside, .. }, target) = (&one, &self.grid.targets[one.target]);
        let has_room = inside.rows >= FEWEST_ROWS
            && inside.rows <= LARGEST_SHARE * (inside.rows + outside.rows);
        // Rows that have crossed the ends of a range make it another set of rows in each sample.
        let moved = |&(cut, _): &(usize, Cells)| {
            self.cuts.iter().find(|own| own.0 == cut).map_or(0.0, |own| own.1)
        };
        let [m, n] = self.frame.sampling.sizes.map(|rows| rows as f64);
        let [effect, other, beside] = [*inside, *outside, rest].map(|change| {
            unbounded(change.effect() * inside.effect().signum(), m * n / (m + n).powi(2))
        });
        (has_room
            && effect > 0.0
            && one.conditions.iter().all(|condition| moved(condition) < 0.1 * effect))
        .then_some(())?;

        let inflation = (self.frame.inflation(self.grid.cuts[target.cut].binned.part)
            / self.frame.weighting)
            .max(1.0);
        let error = (inflation / inside.rows + inflation / outside.rows).sqrt();
        // A change the other way counts too, as far as it is beyond its own noise.
        let other = other.max(-other - (inflation / outside.rows).sqrt());
        // The long tail of a rare value in the smaller sample is drawn in, as it is in the test.
        let skew = (m - n).abs() / (m + n) * target.skewness / inside.variance.sqrt();
        let drawn_in = |z: f64| 2.0 * z / (1.0 + (1.0 + 2.0 / 3.0 * skew * z.max(0.0)).sqrt());
        let [z, twice] = [1.0, 2.0].map(|times| drawn_in((effect - times * other) / error));
        let (cut, cells) = one.conditions[0];
        let kind = match one.is_level {
            _ if one.conditions.len() > 1 => 3,
            true => 0,
            false
                if cells & 1 == 1 || cells.ilog2() as usize + 1 == self.grid.cuts[cut].plain() =>
            {
                1
            }
            false => 2,
        };
        let needed = self.thresholds[one.target][kind];
        let gain = drawn_in(
            (effect - beside) / (inflation / inside.rows + inflation / rest.rows.max(1e-9)).sqrt(),
        );
        Some(Candidate { z, gain, is_clear: z >= needed && twice >= needed - LEEWAY, ..one })
    }
}

/// An effect in standard deviations of the pooled rows cannot pass 1/√`balance`, since the change itself widens
/// those, so its tail is lighter than a normal one. This is the root of the likelihood ratio, with a margin.
fn unbounded(effect: f64, balance: f64) -> f64 {
    const MARGIN: f64 = 0.85;
    let share = (MARGIN * balance * effect * effect).clamp(1e-12, 0.95);
    effect * (-(-share).ln_1p() / share).sqrt()
}

fn has_ranges(cut: &Cut) -> bool {
    !cut.binned.has_levels() && cut.plain() > 2
}
