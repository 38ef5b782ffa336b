//! Tells a file that is sorted by a tested column from a time series. Its neighbours are alike too, but
//! its rows are independent.

use std::collections::HashSet;

use mmd_table::Column;

/// A sort key with a new value this often leaves too few rows of one value to look for dependence in.
const SHORTEST_RUNS: usize = 4;

/// A column that takes at least so many even steps, in most of its rows, is a clock or a counter, which nobody measured.
const FEWEST_STEPS: usize = 8;

pub enum Sorting {
    /// No tested column is a sort key.
    None,
    /// For each place, whether a new value of the keys starts there.
    Runs(Vec<bool>),
    /// The keys settle the order of nearly all rows.
    Whole,
}

/// Finds a sort key, then any second key within its runs, and so on.
pub fn sorting(columns: &[&Column], order: Option<&[u32]>) -> Sorting {
    let rows = columns[0].rows();
    let mut restarts = Vec::from_iter((0..rows).map(|place| place == 0));
    let mut runs = 1;
    while let Some(finer) = columns.iter().find_map(|cells| refine(cells, order, &restarts)) {
        runs = finer.iter().filter(|&&starts| starts).count();
        restarts = finer;
        if SHORTEST_RUNS * runs > rows {
            return Sorting::Whole;
        }
    }
    if runs > 1 { Sorting::Runs(restarts) } else { Sorting::None }
}

/// The runs of this column within those so far, if it is sorted in each and divides some. Categories may come
/// in any order, as long as none comes back.
fn refine(cells: &Column, order: Option<&[u32]>, restarts: &[bool]) -> Option<Vec<bool>> {
    let value = |place: usize| cells.number(order.map_or(place, |order| order[place] as usize));
    let (mut rises, mut falls, mut returns) = (false, false, false);
    let (mut seen, mut changes, mut steps) = (HashSet::new(), Vec::new(), Vec::new());
    for (place, &starts) in restarts.iter().enumerate().skip(1) {
        let [before, now] = [value(place - 1), value(place)];
        if starts {
            seen.clear();
        } else if before.total_cmp(&now).is_ne() && before != now {
            (rises, falls) = (rises || now > before, falls || now < before);
            // Numbers in no order may be the codes of a few classes.
            if !returns && (seen.len() < FEWEST_STEPS * FEWEST_STEPS || cells.levels().is_some()) {
                seen.insert(before.to_bits());
                returns = seen.contains(&now.to_bits());
            } else {
                returns = true;
            }
            if rises && falls && returns {
                return None;
            }
            changes.push(place);
            steps.push(now - before);
        }
    }
    let is_short = SHORTEST_RUNS * changes.len() > restarts.len();
    let middle = steps.len() / 2;
    let usual = if steps.is_empty() {
        0.0
    } else {
        *steps.select_nth_unstable_by(middle, f64::total_cmp).1
    };
    let even = steps.iter().filter(|&&step| (step / usual - 1.0).abs() < 0.01).count();
    let is_clock = even >= FEWEST_STEPS && 5 * even > 4 * restarts.len();
    if changes.is_empty() || is_clock || rises && falls && is_short {
        return None;
    }
    let mut finer = restarts.to_vec();
    changes.into_iter().for_each(|place| finer[place] = true);
    Some(finer)
}
