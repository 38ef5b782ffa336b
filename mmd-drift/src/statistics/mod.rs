//! The statistics that the views are scored from, under every labeling. Several views share each pass.

pub(crate) mod columns;
pub(crate) mod composite;
mod items;
pub(crate) mod kernels;
pub(crate) mod segments;
pub(crate) mod sketch;
pub(crate) mod standardiser;
pub(crate) mod sums;
pub(crate) mod terms;

/// What the passes over the rows found. Each list of numbers has one for each labeling, the observed first.
pub(crate) struct Statistics {
    /// The soft maximum of the [columns' scores](columns::scores), unless every column is constant.
    /// It is taken early, because those scores are most of the memory of a wide table.
    pub columns: Option<Vec<f64>>,
    /// Whether some columns were scored on shorter blocks than the other statistics.
    pub has_short_blocks: bool,
    /// Whether the labelings move groups or blocks.
    pub is_resampled: bool,
    /// The scores of the sums over rows.
    pub sums: sums::Scores,
    /// What was seen within segments, unless there are none.
    pub segments: Option<segments::Found>,
    /// The number of pairs of columns that are clearly correlated in the pooled rows.
    pub clear_pairs: usize,
    /// The kernels on the scaled points.
    pub scaled: kernels::Seen,
    /// The kernels on the whitened points.
    pub whitened: kernels::Seen,
}
