//! What the default test reports beside the common outcome.

use mmd_core::kernels::Kernel;

use crate::dependence::Dependence;
use crate::views::View;

/// How much of the data each view compares. Either design uses every row, and has an exact level.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Design {
    /// Every pair of rows is compared, in quadratic time.
    #[default]
    Complete,
    /// Each row is compared with 64 landmark rows, in linear time, under labelings that move
    /// [groups](mmd_core::Divisions::of_groups) of rows.
    Sketch,
}

/// The evidence behind the default test's statistic. [`Explanation`](crate::Explanation) puts it in words.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct AutoDetails {
    /// The design that was used.
    pub design: Design,
    /// How the rows were resampled, and why.
    pub dependence: Dependence,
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
    /// The p-value that the view would have had alone.
    pub p_value: f64,
    /// The view's share of the sum. The shares sum to 1.
    pub share: f64,
}

/// What one kernel saw.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct KernelEvidence {
    /// The view that the kernel belongs to: [`View::Joint`] or [`View::Whitened`].
    pub view: View,
    /// The kernel, whose bandwidth is in the units of that view.
    pub kernel: Kernel,
    /// The kernel's unbiased MMD².
    pub mmd2: f64,
    /// That MMD² in standard deviations over the labelings.
    pub z: f64,
}

/// The correlation of two columns' normal scores.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Correlation {
    /// The two columns' positions among the columns tested.
    pub columns: [usize; 2],
    /// The correlation in the reference and in the current table.
    pub values: [f64; 2],
    /// The p-value of the change, adjusted for the number of pairs tested.
    pub p_value: f64,
}
