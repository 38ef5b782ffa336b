//! The statistics that the views are scored from, under every labeling. Several views share each pass.

pub(crate) mod columns;
pub(crate) mod kernels;
pub(crate) mod sketch;
mod standardiser;
pub(crate) mod sums;

/// What the passes over the rows found. Each list of numbers has one for each labeling, the observed first.
pub(crate) struct Statistics {
    /// The soft maximum of the [columns' scores](columns::scores), unless every column is constant.
    /// It is taken early, because those scores are most of the memory of a wide table.
    pub columns: Option<Vec<f64>>,
    /// Whether some columns were scored on shorter blocks than the other statistics.
    pub has_short_blocks: bool,
    /// The scores of the sums over rows, if at least two columns are ordered.
    pub sums: Option<sums::Scores>,
    /// The kernels on the scaled points, from the narrowest.
    pub scaled: Vec<kernels::Standard>,
    /// The kernels on the whitened points, from the narrowest.
    pub whitened: Vec<kernels::Standard>,
}
