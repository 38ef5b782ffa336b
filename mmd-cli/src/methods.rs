//! Runs the chosen test with the command line's settings.

use mmd_agg::{Agg, Correction};
use mmd_core::prelude::*;
use mmd_core::{Mmd, Outcome, Result};
use mmd_fuse::Fuse;
use xssmmd::{Calibration, CrossTest, Forest, KernelRegression, Ridge, XMmd, XssMmd};

use crate::arguments::{Method, Regressor, TestArguments};
use crate::assistance::Assistance;
use crate::columns::Samples;
use crate::labelled::Covariates;
use crate::progress;
use crate::report::{Finding, KernelRow};

pub fn run(arguments: &TestArguments, samples: &Samples) -> Result<Finding> {
    match (arguments.method, &samples.covariates) {
        (_, Some(covariates)) => semi_supervised(arguments, samples, covariates),
        (Method::Fuse, _) => {
            let outcome = test(Fuse::default(), arguments, samples)?;
            let scores = outcome.details.kernels.iter();
            let rows = scores.map(|score| KernelRow::new(&score.kernel, score.mmd2, score.share));
            Finding::new(&outcome, arguments.alpha, rows.collect())
        }
        (Method::Agg, _) => {
            let outcome = test(Agg::default(), arguments, samples)?;
            let decision = outcome.details.decide(arguments.alpha, Correction::Pooled)?;
            let rows = decision.kernels.iter().map(KernelRow::from);
            Finding::new(&outcome, arguments.alpha, rows.collect())
        }
        (Method::Median, _) => {
            let outcome = test(Mmd::default(), arguments, samples)?;
            let row = KernelRow::new(&outcome.details.kernel, outcome.statistic, 1.0);
            Finding::new(&outcome, arguments.alpha, vec![row])
        }
        (Method::Xmmd | Method::Xss, _) => {
            let outcome =
                cross(XMmd::default(), arguments).test(&samples.reference, &samples.current)?;
            let row = KernelRow::new(&outcome.details.kernel, outcome.details.mmd2, 1.0);
            Finding::new(&outcome, arguments.alpha, vec![row])
        }
    }
}

fn semi_supervised(
    arguments: &TestArguments,
    samples: &Samples,
    covariates @ [v, w]: &[Covariates; 2],
) -> Result<Finding> {
    let test = cross(XssMmd::default(), arguments);
    let test = match arguments.regressor {
        Regressor::Knn => test,
        Regressor::Forest => test.regressor(Forest::default()),
        Regressor::Kernel => test.regressor(KernelRegression::default()),
        Regressor::Ridge => test.regressor(Ridge::default()),
    };
    let outcome = test.test(&samples.reference, &v.sample, &samples.current, &w.sample)?;
    let row = KernelRow::new(&outcome.details.kernel, outcome.details.mmd2, 1.0);
    let assistance = Some(Assistance::new(arguments.regressor, &outcome.details, covariates));
    Ok(Finding { assistance, ..Finding::new(&outcome, arguments.alpha, vec![row])? })
}

fn cross<T: CrossTest>(test: T, arguments: &TestArguments) -> T {
    let calibration = if arguments.exact { Calibration::Permutations } else { Calibration::Auto };
    test.permutations(arguments.permutations).seed(arguments.seed).calibration(calibration)
}

fn test<T: PermutationTest>(
    test: T,
    arguments: &TestArguments,
    samples: &Samples,
) -> Result<Outcome<T::Details>> {
    test.permutations(arguments.permutations)
        .seed(arguments.seed)
        .engine(if arguments.exact { Engine::Exact } else { Engine::Auto })
        .on_progress(progress::bar())
        .test(&samples.reference, &samples.current)
}
