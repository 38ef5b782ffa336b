#![doc = include_str!("../README.md")]

mod algebra;
mod calibration;
mod covariates;
mod error;
mod outcome;
mod paper;
mod regressors;
mod robust;
mod salt;
mod settings;
mod split;
mod streams;
mod xmmd;
mod xssmmd;

pub use calibration::Calibration;
pub use covariates::Scaling;
pub use error::{Error, Result};
pub use mmd_core::{Outcome, kernels};
pub use outcome::{Assistance, FusedKernel, LeftOut, XMmdDetails, XssDetails};
#[cfg(feature = "forest")]
pub use regressors::Forest;
#[cfg(feature = "linfa")]
pub use regressors::Linfa;
pub use regressors::{KernelRegression, Knn, Predictions, Regressor, Ridge, Rows};
pub use settings::{CrossSettings, CrossTest};
pub use split::Split;
pub use xmmd::XMmd;
pub use xssmmd::XssMmd;

/// The tests, the traits that give them their methods, and the types that their settings take.
pub mod prelude {
    pub use mmd_core::TwoSampleTest;
    pub use mmd_core::kernels::{Family, Kernel, Sample};

    #[cfg(feature = "forest")]
    pub use crate::Forest;
    pub use crate::{
        Calibration, CrossTest, KernelRegression, Knn, Ridge, Scaling, Split, XMmd, XssMmd,
    };
}
