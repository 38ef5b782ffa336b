//! What the default test reports beside the common outcome.

use std::fmt;

use mmd_core::kernels::Kernel;

/// How much of the data each view compares. Either design uses every row, and has an exact level.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Design {
    /// Every pair of rows, in quadratic time.
    #[default]
    Complete,
    /// In linear time: each row against 64 landmark rows, under labelings that move
    /// [groups](mmd_core::Divisions::of_groups) of rows.
    Sketch,
}

/// A way of looking at the pooled rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum View {
    /// Each column alone: its location, scale, shape, levels and missing cells.
    Columns,
    /// MMD² with each column on its own scale, which adds up small changes in many.
    Joint,
    /// MMD² with the correlations removed, which sees moves across the grain of the data.
    Whitened,
    /// Whether one sample lies further from the bulk of the rows.
    Spread,
    /// The narrowest kernel, which sees changes within clusters.
    Local,
    /// The correlation of pairs of columns.
    Correlations,
    /// The mean of each row's normal scores, which sees all columns rise or fall together.
    RowMeans,
}

impl View {
    /// Its prior weight.
    pub(crate) fn weight(self) -> f64 {
        match self {
            Self::Joint => 1.5,
            Self::Columns | Self::Whitened | Self::Spread => 1.0,
            Self::Local | Self::Correlations => 0.5,
            Self::RowMeans => 0.25,
        }
    }

    /// What has changed if this view sees drift, as a clause.
    pub fn finding(self) -> &'static str {
        match self {
            Self::Columns => "single columns changed",
            Self::Joint => "several columns changed a little, or their combinations did",
            Self::Whitened => "the columns moved in a way that their correlations do not explain",
            Self::Spread => "the rows are more or less spread out, or some are outliers",
            Self::Local => "the rows cluster differently at a fine scale",
            Self::Correlations => "a correlation between columns changed",
            Self::RowMeans => "the columns rose or fell together",
        }
    }
}

impl fmt::Display for View {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Columns => "columns",
            Self::Joint => "joint",
            Self::Whitened => "whitened",
            Self::Spread => "spread",
            Self::Local => "local",
            Self::Correlations => "correlations",
            Self::RowMeans => "row means",
        })
    }
}

/// The evidence behind the default test's statistic. [`Explanation`](crate::Explanation) puts it in words.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct AutoDetails {
    /// The design that was used.
    pub design: Design,
    /// The views that apply to these columns, with the largest share first.
    pub views: Vec<ViewEvidence>,
    /// Each column's p-value, adjusted for the number of columns.
    pub column_p_values: Vec<f64>,
    /// The kernels of [`View::Joint`] and then those of [`View::Whitened`], each from the narrowest.
    pub kernels: Vec<KernelEvidence>,
    /// The pair of columns whose correlation has most clearly changed.
    pub correlation: Option<Correlation>,
}

/// One view's part in the observed statistic.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ViewEvidence {
    /// The view.
    pub view: View,
    /// Its p-value if it had been the only one.
    pub p_value: f64,
    /// Its term's share of the sum. The shares sum to 1.
    pub share: f64,
}

/// What one kernel saw.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct KernelEvidence {
    /// [`View::Joint`] or [`View::Whitened`].
    pub view: View,
    /// The kernel, whose bandwidth is in the units of that view.
    pub kernel: Kernel,
    /// Its unbiased MMD².
    pub mmd2: f64,
    /// That, in standard deviations over the labelings.
    pub z: f64,
}

/// The correlation of two columns' normal scores.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Correlation {
    /// Their positions among the columns tested.
    pub columns: [usize; 2],
    /// In the reference and in the current table.
    pub values: [f64; 2],
    /// Adjusted for the number of pairs tested.
    pub p_value: f64,
}
