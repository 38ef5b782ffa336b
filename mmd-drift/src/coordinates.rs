//! The coordinates of the pooled rows, stored so that a sketch of millions of rows fits in memory.
//!
//! The complete design keeps every coordinate of every row. A sketch keeps a 2-byte code for each cell,
//! and 4 bytes more for a number, and looks the coordinates up when a batch of rows is asked for.

use std::ops::Range;
use std::sync::Arc;

use mmd_table::Comparison;
use rayon::prelude::*;

use crate::layout::Layout;

/// Scaled values are held to this many typical deviations, so that no row outweighs the others.
/// The value is a choice, far beyond the range of a normal sample.
const FARTHEST: f64 = 10.0;

/// The rows that are worked on together, few enough to stay in cache.
pub(crate) const BAND: usize = 128;

pub(crate) fn listed(rows: Range<usize>) -> Vec<u32> {
    rows.map(|row| row as u32).collect()
}

/// The map from a column's numbers to its scaled coordinate.
#[derive(Clone, Copy)]
pub(crate) struct Scale {
    pub median: f64,
    /// The column's typical deviation, which is positive.
    pub unit: f64,
}

impl Scale {
    /// A missing cell goes to 0, and an infinite one to ±[`FARTHEST`].
    #[inline]
    pub fn apply(self, value: f64) -> f32 {
        let scaled = ((value - self.median) / self.unit).clamp(-FARTHEST, FARTHEST) as f32;
        if value.is_nan() { 0.0 } else { scaled }
    }
}

/// Where a coordinate's value for a row comes from.
#[derive(Clone)]
pub(crate) enum Values {
    /// The list has an entry for each row.
    Rows(Vec<f32>),
    /// The list has an entry for each code of the coordinate's column.
    Codes(Vec<f32>),
    /// The value is the column's own number, scaled.
    Numbers(Scale),
}

/// One coordinate of the pooled rows, in both its forms.
#[derive(Clone)]
pub(crate) struct Coordinate {
    /// The values in units of the column's typical deviation.
    pub scaled: Values,
    /// An ordered column's normal scores, with variance 1. A coordinate without them marks a level, or
    /// the missing cells.
    pub scores: Option<Values>,
}

/// Which form of a [`Coordinate`] is read.
#[derive(Clone, Copy)]
pub(crate) enum Form {
    Scaled,
    /// The normal scores, or the scaled values of a coordinate that has none.
    Scores,
}

/// A row-major table. A sketch visits the rows in random order, so each row's entries are kept together.
struct Packed<T> {
    entries: Vec<T>,
    width: usize,
}

impl<T: Copy + Default + Send> Packed<T> {
    fn zeros(rows: usize, width: usize) -> Self {
        Self { entries: vec![T::default(); rows * width], width }
    }

    fn new(rows: usize, width: usize, entry: impl Fn(usize, usize) -> T + Sync) -> Self {
        let mut entries = Self::zeros(rows, width).entries;
        entries.par_chunks_mut(BAND * width.max(1)).enumerate().for_each(|(band, entries)| {
            for k in 0..width {
                for (row, entries) in (band * BAND..).zip(entries.chunks_exact_mut(width)) {
                    entries[k] = entry(row, k);
                }
            }
        });
        Self { entries, width }
    }

    #[inline(always)]
    fn get(&self, row: u32, k: usize) -> T {
        self.entries[row as usize * self.width + k]
    }
}

/// A coordinate, with its position among the [parts](Comparison::parts) and in each [`Packed`] table.
#[derive(Clone)]
struct Entry {
    coordinate: Coordinate,
    part: usize,
    in_codes: usize,
    in_numbers: usize,
}

/// The coordinates of all columns that are not constant.
pub(crate) struct Coordinates {
    rows: usize,
    entries: Arc<Vec<Entry>>,
    codes: Packed<u16>,
    numbers: Packed<f32>,
    /// The factor on each coordinate in the statistics of all columns. It is empty if every one is 1.
    pub damping: Vec<f32>,
    /// Each column that has a block of coordinates, and their place. They follow all the single ones.
    blocks: Vec<(usize, Range<usize>)>,
}

impl Coordinates {
    /// Gathers the coordinates of `parts`, each of which comes with its position in `comparison`.
    ///
    /// `codes` is empty unless this is a sketch. It then holds every row's code in the first part of
    /// `comparison`, then in the second, and so on.
    pub fn new(
        comparison: &Comparison,
        parts: Vec<(usize, Vec<Coordinate>)>,
        codes: Vec<u16>,
        rows: usize,
    ) -> Self {
        let (mut entries, mut coded, mut scales) = (Vec::new(), Vec::new(), Vec::new());
        for (part, list) in parts {
            // A column's own part shows where it is missing, which its other parts would only repeat.
            let is_new = |coordinate: &Coordinate| {
                coordinate.scores.is_some() || part < comparison.names().len()
            };
            for coordinate in list.into_iter().filter(is_new) {
                let (in_codes, in_numbers) = (coded.len(), scales.len());
                if let Values::Numbers(scale) = coordinate.scaled {
                    scales.push((&comparison.parts()[part], scale));
                }
                entries.push(Entry { coordinate, part, in_codes, in_numbers });
            }
            coded.extend(codes.get(part * rows..(part + 1) * rows));
        }
        let packed = Packed::new(rows, coded.len(), |row, k| coded[k][row]);
        drop(codes);
        let m = comparison.sizes().0;
        let numbers = Packed::new(rows, scales.len(), |row, k| {
            let ([reference, current], scale) = scales[k];
            scale.apply(if row < m { reference.number(row) } else { current.number(row - m) })
        });
        let entries = entries.into();
        Self { damping: Vec::new(), blocks: Vec::new(), rows, entries, codes: packed, numbers }
    }

    /// The same coordinates of so many other `rows`. These must be a sketch's. `cell` gives the value of a part in a
    /// row, and `code` the code of that value.
    pub fn of_other_rows(
        &self,
        rows: usize,
        cell: impl Fn(usize, usize) -> f64,
        code: impl Fn(usize, f64) -> u16,
    ) -> Self {
        let mut codes = Packed::zeros(rows, self.codes.width);
        let mut numbers = Packed::zeros(rows, self.numbers.width);
        for Entry { coordinate, part, in_codes, in_numbers } in &*self.entries {
            for row in 0..rows {
                let value = cell(*part, row);
                codes.entries[row * codes.width + in_codes] = code(*part, value);
                if let Values::Numbers(scale) = coordinate.scaled {
                    numbers.entries[row * numbers.width + in_numbers] = scale.apply(value);
                }
            }
        }
        let (damping, blocks) = (self.damping.clone(), self.blocks.clone());
        Self { rows, entries: Arc::clone(&self.entries), codes, numbers, damping, blocks }
    }

    /// The number of pooled rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// Orders and weighs the coordinates by their [`Layout`].
    pub fn arrange(
        &mut self,
        comparison: &Comparison,
        rows: &[u32],
        inflation: impl Fn(usize) -> f64,
    ) {
        let Layout { order, blocks, damping } = Layout::new(self, comparison, rows, inflation);
        let mut entries = Vec::from_iter(
            Arc::unwrap_or_clone(std::mem::take(&mut self.entries)).into_iter().map(Some),
        );
        self.entries = Arc::new(order.into_iter().filter_map(|k| entries[k].take()).collect());
        (self.blocks, self.damping) = (blocks, damping);
    }

    /// The number of coordinates.
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// The position of the part that coordinate `k` comes from.
    pub fn part(&self, k: usize) -> usize {
        self.entries[k].part
    }

    /// The number of coordinates that are in no block.
    pub fn singles(&self) -> usize {
        self.blocks.first().map_or(self.len(), |(_, block)| block.start)
    }

    /// The single coordinates, and then each block.
    pub fn groups(&self) -> impl Iterator<Item = Range<usize>> {
        std::iter::once(0..self.singles()).chain(self.blocks.iter().map(|(_, block)| block.clone()))
    }

    /// The block of the column at this position, if it has one.
    pub fn block_of(&self, column: usize) -> Option<Range<usize>> {
        self.blocks.iter().find(|(owner, _)| *owner == column).map(|(_, block)| block.clone())
    }

    /// True if coordinate `k` has normal scores.
    pub fn is_ordered(&self, k: usize) -> bool {
        self.entries[k].coordinate.scores.is_some()
    }

    /// Writes these `coordinates` of `rows` to `out`, one row after another.
    pub fn read_points(
        &self,
        coordinates: Range<usize>,
        form: Form,
        rows: &[u32],
        out: &mut [f32],
    ) {
        let width = coordinates.len();
        for (place, k) in coordinates.enumerate() {
            self.read(k, form, rows, out.chunks_exact_mut(width).map(|row| &mut row[place]));
        }
    }

    /// Writes coordinate `k` of each of `rows` to the next place of `out`.
    #[inline(always)]
    pub fn read<'o, T: From<f32> + 'o>(
        &self,
        k: usize,
        form: Form,
        rows: &[u32],
        out: impl Iterator<Item = &'o mut T>,
    ) {
        let Entry { coordinate, in_codes, in_numbers, .. } = &self.entries[k];
        let values = match (form, &coordinate.scores) {
            (Form::Scores, Some(scores)) => scores,
            _ => &coordinate.scaled,
        };
        let each = rows.iter().zip(out);
        match values {
            Values::Rows(list) => each.for_each(|(&row, out)| *out = list[row as usize].into()),
            Values::Codes(list) => each.for_each(|(&row, out)| {
                *out = list[usize::from(self.codes.get(row, *in_codes))].into();
            }),
            Values::Numbers(_) => {
                each.for_each(|(&row, out)| *out = self.numbers.get(row, *in_numbers).into());
            }
        }
    }
}
