//! The coordinates of the pooled rows, stored so that a sketch of millions of rows fits in memory.
//!
//! The complete design keeps every coordinate of every row. A sketch keeps a 2-byte code for each cell,
//! and 4 bytes more for a number, and looks the coordinates up when a batch of rows is asked for.

use rayon::prelude::*;

use mmd_table::Comparison;

/// Scaled values are held to this many typical deviations, so that no row outweighs the others.
/// The value is a choice, far beyond the range of a normal sample.
const FARTHEST: f64 = 10.0;

/// The rows that are packed together, few enough to stay in cache.
const BAND: usize = 128;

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
pub(crate) enum Values {
    /// The list has an entry for each row.
    Rows(Vec<f32>),
    /// The list has an entry for each code of the coordinate's column.
    Codes(Vec<f32>),
    /// The value is the column's own number, scaled.
    Numbers(Scale),
}

/// One coordinate of the pooled rows, in both its forms.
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
    fn new(rows: usize, width: usize, entry: impl Fn(usize, usize) -> T + Sync) -> Self {
        let mut entries = vec![T::default(); rows * width];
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

/// A coordinate, with its column's position among those tested and in each [`Packed`] table.
struct Entry {
    coordinate: Coordinate,
    column: usize,
    in_codes: usize,
    in_numbers: usize,
}

/// The coordinates of all columns that are not constant.
pub(crate) struct Coordinates {
    rows: usize,
    entries: Vec<Entry>,
    codes: Packed<u16>,
    numbers: Packed<f32>,
    /// The factor on each coordinate in the statistics of all columns. It is empty if every one is 1.
    pub damping: Vec<f32>,
}

impl Coordinates {
    /// Gathers the coordinates of `columns`, each of which comes with its position in `comparison`.
    ///
    /// `codes` is empty unless this is a sketch. It then holds every row's code in the first column of
    /// `comparison`, then in the second, and so on.
    pub fn new(
        comparison: &Comparison,
        columns: Vec<(usize, Vec<Coordinate>)>,
        codes: Vec<u16>,
        rows: usize,
    ) -> Self {
        let (mut entries, mut coded, mut scales) = (Vec::new(), Vec::new(), Vec::new());
        for (column, list) in columns {
            for coordinate in list {
                let (in_codes, in_numbers) = (coded.len(), scales.len());
                if let Values::Numbers(scale) = coordinate.scaled {
                    scales.push((&comparison.columns()[column], scale));
                }
                entries.push(Entry { coordinate, column, in_codes, in_numbers });
            }
            coded.extend(codes.get(column * rows..(column + 1) * rows));
        }
        let packed = Packed::new(rows, coded.len(), |row, k| coded[k][row]);
        drop(codes);
        let m = comparison.sizes().0;
        let numbers = Packed::new(rows, scales.len(), |row, k| {
            let ([reference, current], scale) = scales[k];
            scale.apply(if row < m { reference.number(row) } else { current.number(row - m) })
        });
        Self { damping: Vec::new(), rows, entries, codes: packed, numbers }
    }

    /// The number of pooled rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// Shrinks the columns whose sums vary most through dependence, or their noise would drown the others.
    /// `inflation` gives that variance for a column, as a multiple of what it is on independent rows.
    pub fn damp(&mut self, inflation: impl Fn(usize) -> f64) {
        /// Inflations are measured roughly, so those within this factor of the least count as equal to it.
        const ALIKE: f64 = 3.0;
        let inflations = Vec::from_iter(self.entries.iter().map(|entry| inflation(entry.column)));
        let least = inflations.iter().copied().fold(f64::INFINITY, f64::min);
        let factor = |&inflation: &f64| {
            if inflation > ALIKE * least { (least / inflation).sqrt() as f32 } else { 1.0 }
        };
        if inflations.iter().any(|inflation| factor(inflation) < 1.0) {
            self.damping = inflations.iter().map(factor).collect();
        }
    }

    /// The number of coordinates.
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// The position of the column that coordinate `k` comes from.
    pub fn column(&self, k: usize) -> usize {
        self.entries[k].column
    }

    /// True if coordinate `k` has normal scores.
    pub fn is_ordered(&self, k: usize) -> bool {
        self.entries[k].coordinate.scores.is_some()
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
