//! Where the drift is concentrated, in words and pictures.

use mmd_table::{Comparison, Format};

use super::distribution::Distribution;
use super::effect::{self, LETTERS};
use super::frame::Frame;
use super::search::Candidate;
use super::size::{Size, by_levels};
use super::tally::{Tally, shortened};
use crate::segments::{Bins, Cells, Cut, Grid, each};

/// The search makes the change in the best segment look larger than it is, as if its interval were one of so many.
const SEARCHED: usize = 100;

/// Rows that meet one or two conditions, among which a column changed clearly more than elsewhere.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Segment {
    /// The conditions, such as "country is BR" or "device is phone and age above 61".
    pub description: String,
    /// The positions of the columns in them.
    pub columns: Vec<usize>,
    /// The share of each table's rows that meet them.
    pub shares: [f64; 2],
    /// The position of the column that changed there.
    pub changed: usize,
    /// How it changed there, such as "median 40 → 120".
    pub effect: String,
    /// Its distance there.
    pub size: Size,
    /// Its distance in the other rows.
    pub elsewhere: Size,
    /// Its pictures, there and in the other rows.
    pub distributions: [Distribution; 2],
    /// The pooled rows.
    pub(super) rows: Vec<u32>,
}

/// What a part is called, and how its values are written.
fn name_of(comparison: &Comparison, part: usize) -> (Option<&'static str>, Format) {
    let aspects =
        comparison.makeup(comparison.owner(part)).into_iter().flat_map(|makeup| &makeup.aspects);
    let plain =
        if comparison.parts()[part][0].holds_times() { Format::Time } else { Format::Number };
    let own = aspects.into_iter().find(|(own, _)| *own == part);
    own.map_or((None, plain), |(_, aspect)| (Some(aspect.name), aspect.format))
}

fn condition(comparison: &Comparison, cut: &Cut, cells: Cells) -> String {
    let (part, (aspect, format)) = (cut.binned.part, name_of(comparison, cut.binned.part));
    let column = &comparison.names()[comparison.owner(part)];
    let name = aspect.map_or_else(|| column.clone(), |aspect| format!("the {aspect} of {column}"));
    let bins = |cell: usize| {
        (0..cut.binned.count()).filter(move |&bin| usize::from(cut.cell_of[bin]) == cell)
    };
    let (first, last) = (cells.trailing_zeros() as usize, cells.ilog2() as usize);
    let tops = match &cut.binned.bins {
        Bins::Ranges(tops)
            if last < cut.plain()
                && last - first + 1 == cells.count_ones() as usize
                && (last > first || !cut.is_discrete()) =>
        {
            tops
        }
        _ => {
            // One row of each cell gives its level or value as the table writes it.
            let value = |cell: usize| {
                let (row, m) = (cut.rows(1 << cell)[0] as usize, comparison.sizes().0);
                let [reference, current] = &comparison.parts()[part];
                let text = if row < m { reference.text(row) } else { current.text(row - m) };
                text.map_or("missing".into(), |text| shortened(&text, LETTERS))
            };
            return format!("{name} is {}", Vec::from_iter(each(cells).map(value)).join(" or "));
        }
    };
    let top =
        |cell: usize| bins(cell).next_back().map(|bin| tops[bin]).filter(|top| top.is_finite());
    match (first.checked_sub(1).and_then(top), top(last)) {
        (Some(low), Some(high)) => format!(
            "{name} is above {} and up to {}",
            format.write_to(low, high - low),
            format.write_to(high, high - low)
        ),
        (Some(low), None) => format!("{name} is above {}", format.write(low)),
        (None, high) => format!("{name} is up to {}", format.write(high.unwrap_or(f64::INFINITY))),
    }
}

impl Segment {
    pub(super) fn new(
        frame: &Frame,
        grid: &Grid,
        Candidate { conditions, target, .. }: Candidate,
    ) -> Self {
        let (comparison, sampling) = (frame.comparison, &frame.sampling);
        let meets = |&row: &u32| {
            conditions
                .iter()
                .all(|&(cut, cells)| cells >> grid.cuts[cut].cell(row as usize) & 1 == 1)
        };
        let (rows, others): (Vec<_>, Vec<_>) = (0..sampling.rows() as u32).partition(meets);
        let part = grid.cuts[grid.targets[target].cut].binned.part;
        let (aspect, format) = name_of(comparison, part);
        let look_at = |rows: &[u32]| {
            let (own, values) = (sampling.among(rows), Tally::values(comparison, part, rows));
            let tally = Tally { format, ..Tally::among(comparison, part, &values, &own) };
            let inflation =
                super::frame::inflation(&own, &values, frame.dependence.of_column(part));
            let size = by_levels(&tally, &own, || values.clone(), frame.ruler(SEARCHED, inflation));
            let effect = effect::describe(&tally, inflation, None);
            (
                size,
                effect,
                Distribution { caption: aspect.map(Into::into), ..Distribution::of(tally) },
            )
        };
        let ((size, effect, inside), (elsewhere, _, outside)) =
            rayon::join(|| look_at(&rows), || look_at(&others));
        let mut shares = [0.0; 2];
        for row in rows.iter().map(|&row| row as usize) {
            shares[sampling.side(row)] +=
                sampling.weight(row) / sampling.sizes[sampling.side(row)] as f64;
        }
        let described =
            conditions.iter().map(|&(cut, cells)| condition(comparison, &grid.cuts[cut], cells));
        Self {
            description: Vec::from_iter(described).join(" and "),
            columns: conditions
                .iter()
                .map(|&(cut, _)| comparison.owner(grid.cuts[cut].binned.part))
                .collect(),
            shares,
            changed: comparison.owner(part),
            effect: aspect.map_or_else(|| effect.clone(), |aspect| format!("{aspect}: {effect}")),
            size,
            elsewhere,
            distributions: [inside, outside],
            rows,
        }
    }

    /// Whether the column's distance, too, is larger here. One of its levels may change most here while the column as a
    /// whole has changed as much everywhere.
    pub(super) fn stands_out(&self) -> bool {
        self.elsewhere.low == 0.0 || self.size.distance > 1.5 * self.elsewhere.distance
    }

    /// What the change here shows of the distance between the whole tables.
    pub(super) fn overall(&self) -> Size {
        let share = self.shares[0].min(self.shares[1]);
        Size::new(share * self.size.distance, share * self.size.low, [0.0; 2])
    }
}
