//! The options that take one of a few names.

use std::str::FromStr;

use crate::error::{Error, Result};

/// Defines the enum of an option, whose names are the same in every interface.
macro_rules! choice {
    ($(#[$about:meta])* $type:ident for $option:literal {
        $($(#[$doc:meta])* $variant:ident = $name:literal $(or $alias:literal)?,)+
    }) => {
        $(#[$about])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
        #[non_exhaustive]
        pub enum $type {
            $($(#[$doc])* #[cfg_attr(feature = "clap", value(name = $name $(, alias = $alias)?))] $variant,)+
        }

        impl $type {
            /// Its name on the command line and in Python.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)+
                }
            }
        }

        impl FromStr for $type {
            type Err = Error;

            fn from_str(name: &str) -> Result<Self> {
                match name {
                    $($name $(| $alias)? => Ok(Self::$variant),)+
                    _ => Err(Error::Options(format!("{} is {name:?}, but the names are {}", $option, [$($name),+].join(", ")))),
                }
            }
        }
    };
}

choice! {
    /// A two-sample test.
    Method for "method" {
        /// For any table: numbers in any units, categories and missing cells. It names the drifted columns
        Auto = "auto",
        /// MMD-FUSE: 20 kernels at once, so that no bandwidth has to be chosen
        Fuse = "fuse",
        /// MMDAgg: a test for each of 20 kernels, which shows the scales at which the samples differ
        Agg = "agg",
        /// The MMD permutation test with one kernel, by default a Gaussian at the median distance
        Median = "median" or "mmd",
        /// xMMD: one half of the rows finds a difference, and the other half tests it
        Xmmd = "xmmd",
        /// xssMMD: a test of the responses, which also learns from rows that have only covariates
        Xss = "xss" or "xssmmd",
    }
}

choice! {
    /// The kernel of a test that has one, with r the distance and h the bandwidth.
    Kernel for "kernel" {
        /// exp(−r²/(2h²)), on the L2 distance
        Gaussian = "gaussian",
        /// exp(−r/h), on the L1 distance
        Laplace = "laplace",
    }
}

choice! {
    /// What learns from the covariates in xssMMD.
    Regressor for "regressor" {
        /// The 5 nearest neighbours
        Knn = "knn",
        /// A random forest, which finds the few covariates that matter among many
        Forest = "forest",
        /// Kernel regression
        Kernel = "kernel",
        /// Ridge regression, for many covariates and few labelled rows
        Ridge = "ridge",
    }
}
