//! The total variation between two samples of levels: the largest gap between their shares of some set of levels.
//!
//! Counting it as it stands adds the noise of every level, which is 0.34 for 5,000 levels in 5,000 rows. So the
//! estimate and the lower end judge each unit by what the other units say of its level. The upper end rests on
//! squares, whose noise can be taken out.

use super::{Ruler, Size};
use crate::dependence::threshold;
use crate::explanation::sampling::Sampling;
use crate::explanation::tally::Tally;

/// The rows of one unit that have one level, and how many such cells there are.
struct Cell {
    level: usize,
    /// Its share of each sample.
    shares: [f64; 2],
    copies: f64,
}

/// Sums over the cells of one level. A *gap* is the current share less that of the reference, and a *mass* is the
/// share of the pooled rows.
#[derive(Clone, Copy, Default)]
struct Level {
    gap: f64,
    mass: f64,
    squared_gaps: f64,
    squared_masses: f64,
}

struct Levels {
    cells: Vec<Cell>,
    levels: Vec<Level>,
    rows: [f64; 2],
    ruler: Ruler,
}

/// The distance of any column, whose `tally` this is. `values` gives its pooled cells.
pub(in crate::explanation) fn by_levels(
    tally: &Tally,
    sampling: &Sampling,
    values: impl FnOnce() -> Vec<f64>,
    ruler: Ruler,
) -> Size {
    // Two levels and the missing cells make the same sets in any order.
    if tally.levels.is_none() || tally.entries.len() <= 2 {
        return ruler.ordered(tally);
    }
    let (count, rows) = (tally.entries.len() + 1, sampling.sizes.map(|rows| rows as f64));
    let mut cells = Vec::new();
    if sampling.is_plain() {
        for (level, counts) in
            tally.entries.iter().map(|entry| entry.1).chain([tally.missing]).enumerate()
        {
            let both = [([1.0 / rows[0], 0.0], counts[0]), ([0.0, 1.0 / rows[1]], counts[1])];
            cells.extend(
                both.into_iter().filter(|cell| cell.1 > 0.0).map(|(shares, copies)| Cell {
                    level,
                    shares,
                    copies,
                }),
            );
        }
    } else {
        let (values, mut places) = (values(), vec![usize::MAX; count]);
        sampling.for_each_unit(|own| {
            let first = cells.len();
            for row in own.iter().map(|&row| row as usize).filter(|&row| sampling.weight(row) > 0.0)
            {
                let (level, side) = (
                    if values[row].is_nan() { count - 1 } else { values[row] as usize },
                    sampling.side(row),
                );
                if !(first..cells.len()).contains(&places[level]) {
                    places[level] = cells.len();
                    cells.push(Cell { level, shares: [0.0; 2], copies: 1.0 });
                }
                cells[places[level]].shares[side] += sampling.weight(row) / rows[side];
            }
        });
    }
    let mut all = Levels { levels: vec![Level::default(); count], cells, rows, ruler };
    for cell in &all.cells {
        let ([gap, mass], level) = (gap_and_mass(cell, rows), &mut all.levels[cell.level]);
        level.gap += cell.copies * gap;
        level.mass += cell.copies * mass;
        level.squared_gaps += cell.copies * gap * gap;
        level.squared_masses += cell.copies * mass * mass;
    }
    // The sets that are tried are the levels that seem to have risen, those that clearly have, and all but those
    // that have clearly fallen.
    let clear = threshold(0.05, count);
    let [distance, low] = [0.0, clear, -clear]
        .into_iter()
        .map(|centre| all.held_out(centre))
        .fold([0.0_f64; 2], |best, (gap, error)| {
            [best[0].max(gap), best[1].max(gap - ruler.z(3) * error)]
        });
    Size::new(distance, low, all.upper_end(clear + 1.0))
}

fn gap_and_mass(Cell { shares, .. }: &Cell, rows: [f64; 2]) -> [f64; 2] {
    [shares[1] - shares[0], (shares[0] * rows[0] + shares[1] * rows[1]) / (rows[0] + rows[1])]
}

impl Levels {
    /// The variance of the gap of a level that has this `mass` and has not changed.
    fn variance(&self, mass: f64) -> f64 {
        mass * (1.0 / self.rows[0] + 1.0 / self.rows[1]) * self.ruler.inflation
    }

    /// The gap in the set of levels whose z-score is above this `centre`, and its standard error.
    ///
    /// A cell is in the set by the z-score of the level's other cells, so the gap's mean is at most the distance.
    /// It is in part if that is within 1 of the centre, since a sharp edge would add much noise.
    fn held_out(&self, centre: f64) -> (f64, f64) {
        let mut moments = [[0.0; 2]; 2];
        let mut turning = 0.0;
        for cell in &self.cells {
            let ([gap, mass], level) = (gap_and_mass(cell, self.rows), self.levels[cell.level]);
            let others = self.variance(level.mass - mass);
            let z = if level.mass > mass * (1.0 + 1e-9) {
                (level.gap - gap) / others.sqrt()
            } else {
                0.0
            };
            let membership = (0.5 + (z - centre) / 2.0).clamp(0.0, 1.0);
            for (moments, share) in moments.iter_mut().zip(cell.shares) {
                moments[0] += cell.copies * share * membership;
                moments[1] += cell.copies * share * membership * membership;
            }
            // Near the edge, a cell also turns the others of its level, which adds the square of the slope, ¼.
            if (z - centre).abs() < 1.5 && level.mass > mass * (1.0 + 1e-9) {
                turning += cell.copies * self.variance(mass) / 4.0;
            }
        }
        let spread = |([mean, square], rows): (&[f64; 2], f64)| {
            (square - mean * mean).max(0.0) / rows + 1.0 / (rows * rows)
        };
        let variance =
            self.ruler.inflation * moments.iter().zip(self.rows).map(spread).sum::<f64>();
        (moments[1][0] - moments[0][0], (variance + turning).sqrt())
    }

    /// With ρ a level's gap over its mass, the distance is the sum of mass × |ρ|/2, and |ρ| ≤ ρ²/2a + a/2 for any a.
    /// Pairs of cells estimate ρ² without bias. A level whose noise is below a, or whose z-score is beyond `clear`,
    /// is better served by its own |ρ|, which also errs upwards. The end is the least over several a.
    fn upper_end(&self, clear: f64) -> [f64; 2] {
        let with = |a: f64| {
            let (mut sum, mut variance, mut by_change, mut by_bound) = (0.0, 0.0, 0.0_f64, 0.0);
            for level in self.levels.iter().filter(|level| level.mass > 0.0) {
                let Level { gap, mass, squared_gaps, squared_masses } = *level;
                let (usual, pairs) = (self.variance(mass), mass * mass - squared_masses);
                let noise = usual / (mass * mass);
                if pairs <= 1e-9 * squared_masses
                    || noise <= a * a
                    || gap * gap > clear * clear * usual
                {
                    sum += gap.abs() / 2.0;
                    variance += usual.max(squared_gaps) / 4.0;
                    continue;
                }
                let (square, factor) = ((gap * gap - squared_gaps) / pairs, mass / (4.0 * a));
                sum += factor * (square + a * a);
                variance += factor * factor * 2.0 * noise * noise * mass * mass / pairs;
                by_change += factor * factor * 4.0 * noise * square;
                by_bound += factor * factor * 4.0 * noise * a * a;
            }
            (sum, (variance + by_change.max(by_bound)).sqrt())
        };
        let bounds = Vec::from_iter(
            (0..14).map(|step| with(if step == 0 { 1e9 } else { 2.0 * 0.6_f64.powi(step) })),
        );
        self.ruler.upper().map(|z| {
            // Levels that neither sample happens to show may hold a little more.
            let unseen = z * z * self.variance(0.5);
            bounds.iter().map(|(sum, error)| sum + z * error).fold(1.0, f64::min) + unseen
        })
    }
}
