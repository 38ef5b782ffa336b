//! A rectangle of pairs with one number each.

use std::ops::Range;

/// The routines that fill tiles work on whole blocks of this many rows and columns.
pub(crate) const BLOCK: usize = 16;

/// One number for each pair (i, j) in a rectangle of pooled rows. Reuse one to save allocations.
#[derive(Clone, Debug, Default)]
pub struct Tile<T> {
    /// Row-major values of the rectangle widened to whole blocks.
    values: Vec<T>,
    /// The values before the first, which put it at the start of a cache line.
    padding: usize,
    rows: Range<usize>,
    columns: Range<usize>,
}

/// The smallest range of whole blocks that holds `range`.
fn widened(range: &Range<usize>) -> Range<usize> {
    range.start / BLOCK * BLOCK..range.end.next_multiple_of(BLOCK)
}

impl<T: Copy + Default> Tile<T> {
    /// Moves the tile to another rectangle. Its values are arbitrary until they are filled.
    pub fn place(&mut self, rows: Range<usize>, columns: Range<usize>) {
        let size = widened(&rows).len() * widened(&columns).len();
        if self.values.len() < size + BLOCK {
            self.values.resize(size + BLOCK, T::default());
        }
        self.padding = self.values.as_ptr().align_offset(64).min(BLOCK);
        (self.rows, self.columns) = (rows, columns);
    }

    /// The pooled rows i.
    pub fn rows(&self) -> Range<usize> {
        self.rows.clone()
    }

    /// The pooled rows j.
    pub fn columns(&self) -> Range<usize> {
        self.columns.clone()
    }

    /// The values for pooled row `i`, one for each of [`Tile::columns`].
    #[inline]
    pub fn row(&self, i: usize) -> &[T] {
        &self.values[self.span(i)]
    }

    /// As [`Tile::row`], to write to.
    #[inline]
    pub fn row_mut(&mut self, i: usize) -> &mut [T] {
        let span = self.span(i);
        &mut self.values[span]
    }

    #[inline]
    fn span(&self, i: usize) -> Range<usize> {
        let stride = widened(&self.columns).len();
        let start =
            self.padding + (i - widened(&self.rows).start) * stride + self.columns.start % BLOCK;
        start..start + self.columns.len()
    }

    /// The rows, columns and row-major values of the rectangle widened to whole blocks.
    pub(crate) fn blocks(&mut self) -> (Range<usize>, Range<usize>, &mut [T]) {
        (widened(&self.rows), widened(&self.columns), &mut self.values[self.padding..])
    }
}
