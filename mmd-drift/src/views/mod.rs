//! The views. Each gives every labeling a [score](crate::scores), which is large if it looks like drift.
//!
//! To add one, write a module with a [`Definition`], and name it in the list below.

mod columns;
mod correlations;
mod covariance;
mod definition;
mod extremes;
mod joint;
mod local;
mod residuals;
mod row_means;
mod segments;
mod spread;
mod whitened;

use std::fmt;

use definition::Definition;

/// Declares [`View`] from one list, so that no view can be left out of the test.
macro_rules! views {
    ($($(#[$doc:meta])* $view:ident => $definition:path,)*) => {
        /// A way of looking at the pooled rows.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum View {
            $($(#[$doc])* $view,)*
        }

        impl View {
            pub(crate) const ALL: &[Self] = &[$(Self::$view),*];

            pub(crate) fn definition(self) -> Definition {
                match self {
                    $(Self::$view => $definition,)*
                }
            }
        }
    };
}

// The views' terms are added in this order, so changing it changes the last bits of the statistic.
views! {
    /// The mean of each row's normal scores, which sees all columns rise or fall together.
    RowMeans => row_means::VIEW,
    /// The correlation of pairs of columns.
    Correlations => correlations::VIEW,
    /// Each column alone: its location, scale, shape, levels and missing cells.
    Columns => columns::VIEW,
    /// MMD² with each column on its own scale, which adds up small changes in many.
    Joint => joint::VIEW,
    /// MMD² with the correlations removed, which sees moves across the grain of the data.
    Whitened => whitened::VIEW,
    /// Whether one sample lies further from the bulk of the rows.
    Spread => spread::VIEW,
    /// The narrowest kernel, which sees changes within clumps of rows.
    Local => local::VIEW,
    /// Each row's distance from the centre, which sees outliers.
    Extremes => extremes::VIEW,
    /// Each row's fit to the pooled covariance, which adds up small changes in many correlations.
    Covariance => covariance::VIEW,
    /// What is left of a column when the others have predicted it.
    Residuals => residuals::VIEW,
    /// Each column among the rows that have one level of another, or lie in one range of it.
    Segments => segments::VIEW,
}

impl View {
    /// What has changed if this view sees drift, as a clause.
    pub fn finding(self) -> &'static str {
        self.definition().finding
    }
}

impl fmt::Display for View {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.definition().name)
    }
}
