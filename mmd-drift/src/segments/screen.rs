//! Chooses the segments and targets that the test sums under every labeling, since all would be too many.
//!
//! A change within a segment also makes the pooled rows there stand out, so those are kept whose pooled mean does.
//! That choice does not look at the labels. All bounds here hold the view's time to a part of the test's.

use mmd_table::{Comparison, MANY_ROWS};
use rayon::prelude::*;

use super::{Cells, Cut, Grid, Moments, each, some_rows};

/// The most rows that choose among the candidates.
const SCREENED: usize = 30_000;

/// A change in a larger share of the rows shows well enough in the whole column.
pub(crate) const LARGEST_SHARE: f64 = 0.35;

/// The ranges of a column of numbers, by the share of its cells that lies below each end.
const RANGES: [[f64; 2]; 7] =
    [[0.0, 0.04], [0.96, 1.0], [0.0, 0.2], [0.8, 1.0], [0.2, 0.4], [0.4, 0.6], [0.6, 0.8]];

/// A given column also has these, since a change that depends on it is what its caller most likely looks for.
const WIDE: [[f64; 2]; 2] = [[0.0, 0.36], [0.64, 1.0]];

/// A pooled mean that stands out further than this is more likely the columns' usual dependence than a change.
const CLEAR: f64 = 3.0;

/// Two conditions are sought among so many columns and targets, from so many first conditions. Each of the two must
/// hold this share of the rows, since a smaller one would show the change well enough alone.
const PAIRED: (usize, usize, usize) = (12, 11, 24);
const PARENT_SHARE: f64 = 0.08;

/// A target in the rows that meet a condition, and any second one.
pub(crate) struct Candidate {
    pub first: (usize, Cells),
    pub second: Option<(usize, Cells)>,
    pub target: usize,
    pub is_level: bool,
    rows: usize,
    priority: f64,
}

/// The segments of one column, each with whether it is a level.
fn segments(cut: &Cut, is_given: bool) -> Vec<(Cells, bool)> {
    let mut found = Vec::from_iter(cut.singles().map(|cells| (cells, true)));
    for [low, high] in RANGES
        .into_iter()
        .chain(WIDE.into_iter().filter(|_| is_given))
        .filter(|_| !cut.is_discrete())
    {
        let (mut cells, mut below) = (0, 0);
        for (cell, &size) in cut.sizes[..cut.plain()].iter().enumerate() {
            let middle = (below as f64 + size as f64 / 2.0) / cut.binned.present() as f64;
            cells |= Cells::from((low..high).contains(&middle)) << cell;
            below += size;
        }
        found.extend(Some((cells, false)).filter(|new| !found.contains(new)));
    }
    let most =
        (if is_given { 0.5 } else { LARGEST_SHARE } * cut.binned.codes.len() as f64) as usize;
    found.retain(|&(cells, _)| (MANY_ROWS..=most).contains(&cut.size(cells)));
    found
}

/// The number of rows in some `cells`, and their mean of a target.
fn mean(moments: &Moments, (cut, cells): (usize, Cells), target: usize) -> (f64, f64) {
    let sums = each(cells).map(|cell| moments.get(cut, cell, target)[0]);
    let (rows, sum) =
        sums.fold((0.0, 0.0), |(rows, sum), own| (rows + own.weights[0], sum + own.scores[0]));
    (rows, sum / f64::max(rows, 1.0))
}

struct Screen<'s> {
    comparison: &'s Comparison<'s>,
    grid: &'s Grid,
    segments: Vec<Vec<(Cells, bool)>>,
    rows: Vec<u32>,
    moments: Moments,
    /// The number of pooled rows.
    all: usize,
}

impl Screen<'_> {
    fn singles(&self) -> Vec<Candidate> {
        let mut found = Vec::new();
        for (cut, segments) in self.segments.iter().enumerate() {
            for target in (0..self.grid.targets.len())
                .filter(|&target| self.grid.may_pair(self.comparison, cut, target))
            {
                for &(cells, is_level) in segments {
                    let ((count, mean), rows) = (
                        mean(&self.moments, (cut, cells), target),
                        self.grid.cuts[cut].size(cells),
                    );
                    // Given columns go first, levels before ranges, numbers before marks, and small segments, which are cheap, before large.
                    let is_given = self.comparison.is_given(self.grid.cuts[cut].binned.part);
                    let kind = 2.0 * CLEAR * f64::from(is_given) + 1.5 * f64::from(is_level)
                        - 0.5 * f64::from(self.grid.targets[target].is_mark);
                    let z = mean.abs() * count.sqrt();
                    let priority = z.min(CLEAR) + 1e-3 * z.ln_1p() + kind
                        - 2.0 * rows as f64 / self.all as f64;
                    found.push(Candidate {
                        first: (cut, cells),
                        second: None,
                        target,
                        is_level,
                        rows,
                        priority,
                    });
                }
            }
        }
        found
    }

    /// Pairs of conditions under which a number's pooled mean is not the sum of what each gives alone.
    fn pairs(&self) -> Vec<Candidate> {
        let (grid, least) = (self.grid, (PARENT_SHARE * self.all as f64) as usize);
        let cuts = Vec::from_iter(0..grid.cuts.len().min(PAIRED.0));
        let targets = Vec::from_iter(
            (0..grid.targets.len()).filter(|&k| !grid.targets[k].is_mark).take(PAIRED.1),
        );
        let of_cut = |&cut: &usize| {
            self.segments[cut].iter().map(move |&(cells, is_level)| ((cut, cells), is_level))
        };
        let mut large = Vec::from_iter(
            cuts.iter()
                .flat_map(of_cut)
                .filter(|&((cut, cells), _)| grid.cuts[cut].size(cells) >= least),
        );
        large.sort_by_key(|&(_, is_level)| !is_level);
        let parents = large.iter().take(PAIRED.2).take_while(|(_, is_level)| *is_level).count();
        let of_parent = |(k, &(first, _)): (usize, &((usize, Cells), bool))| {
            let rows = self
                .rows
                .iter()
                .copied()
                .filter(|&row| first.1 >> grid.cuts[first.0].cell(row as usize) & 1 == 1);
            let within =
                Moments::new(grid, (&cuts, &targets), &Vec::from_iter(rows), self.all, None);
            let mut found = Vec::new();
            for &(second, is_level) in large[k + 1..].iter().filter(|((cut, _), _)| *cut != first.0)
            {
                let may_pair = |&(_, &target): &(usize, &usize)| {
                    [first.0, second.0]
                        .iter()
                        .all(|&cut| grid.may_pair(self.comparison, cut, target))
                };
                for (place, &target) in targets.iter().enumerate().filter(may_pair) {
                    let (count, own) = mean(&within, second, place);
                    let z = (own
                        - mean(&self.moments, first, target).1
                        - mean(&self.moments, second, target).1)
                        .abs()
                        * count.sqrt();
                    let rows = (count * self.all as f64 / self.rows.len() as f64) as usize;
                    if z > 1.0 && rows >= MANY_ROWS {
                        let priority =
                            z.min(CLEAR) + 1e-3 * z.ln_1p() + 1.0 + 0.5 * f64::from(is_level);
                        found.push(Candidate {
                            first,
                            second: Some(second),
                            target,
                            is_level: true,
                            rows,
                            priority,
                        });
                    }
                }
            }
            found
        };
        large[..parents].par_iter().enumerate().flat_map_iter(of_parent).collect()
    }
}

/// The candidates to sum, with those of one segment together. Their rows add up to at most so much `work`.
pub(crate) fn choose(
    comparison: &Comparison,
    grid: &Grid,
    mut work: usize,
    seed: u64,
) -> Vec<Candidate> {
    let (m, n) = comparison.sizes();
    let [cuts, targets] =
        [grid.cuts.len(), grid.targets.len()].map(|count| Vec::from_iter(0..count));
    let rows = some_rows(m + n, SCREENED, seed);
    let moments = Moments::new(grid, (&cuts, &targets), &rows, m + n, None);
    let screen = Screen {
        comparison,
        grid,
        segments: grid
            .cuts
            .iter()
            .map(|cut| segments(cut, comparison.is_given(cut.binned.part)))
            .collect(),
        rows,
        moments,
        all: m + n,
    };
    let (mut chosen, pairs) = rayon::join(|| screen.singles(), || screen.pairs());
    chosen.extend(pairs);
    chosen.sort_by(|a, b| b.priority.total_cmp(&a.priority));

    // The most sums for one range, for one level, and for two conditions.
    let ranges = if comparison.strata().is_some() { 64 } else { 16 };
    let mut room = [
        ((m + n) / 50).clamp(ranges, 128),
        ((m + n) / 4).clamp(64, 320),
        ((m + n) / 50).clamp(16, 64),
    ];
    chosen.retain(|one| {
        let room = &mut room[usize::from(one.is_level) + usize::from(one.second.is_some())];
        let fits = *room > 0 && one.rows <= work;
        if fits {
            (*room, work) = (*room - 1, work - one.rows);
        }
        fits
    });
    chosen.sort_by_key(|one| (one.first, one.second, one.target));
    chosen
}
