//! Runs the chosen test with the caller's options.

use std::sync::Arc;

use mmd_agg::Agg;
use mmd_core::Mmd;
use mmd_drift::prelude::*;
use mmd_fuse::Fuse;
use mmd_report::{Report, Run};
use mmd_table::Covariates;
use xssmmd::{
    Calibration, CrossTest, Forest, KernelRegression, Predictions, Ridge, Rows, XMmd, XssMmd,
};

use crate::choices::{Kernel, Method, Regressor};
use crate::error::Result;
use crate::options::Options;

/// Any method, on matched tables.
pub fn on_tables(
    comparison: &Comparison,
    covariates: Option<&[Covariates; 2]>,
    run: Run,
    options: &Options,
) -> Result<Report> {
    let is_auto = options.chosen_method() == Method::Auto;
    let explains = options.explain.unwrap_or(is_auto);
    let mut report = if is_auto {
        let test = if options.complete {
            Auto::default().design(Design::Complete)
        } else {
            Auto::default()
        };
        let outcome = permuting(test, options).compare(comparison)?;
        let mut report = Report::new(&outcome, run)?;
        if explains {
            report.explain(comparison, &Explanation::new(comparison, &outcome, options.alpha)?);
        }
        report
    } else {
        let [x, y] = comparison.samples()?;
        let mut report = match covariates {
            Some(covariates) => semi_supervised([x, y], covariates, run, options)?,
            None => on_numbers(&Pooled::new(x, y)?, run, options)?,
        };
        if explains {
            report.explain_by_columns(comparison, &permuting(Auto::default(), options))?;
        }
        report
    };
    report.add_distributions(comparison);
    Ok(report)
}

/// A method that takes two arrays, without its explanation.
pub fn on_numbers(pooled: &Pooled, run: Run, options: &Options) -> Result<Report> {
    Ok(match options.chosen_method() {
        Method::Fuse => Report::new(&permuting(Fuse::default(), options).test_pooled(pooled)?, run),
        Method::Agg => Report::new(&permuting(Agg::default(), options).test_pooled(pooled)?, run),
        Method::Median => {
            let test = permuting(Mmd::default().kernel(kernel(options)), options);
            Report::new(&test.test_pooled(pooled)?, run)
        }
        _ => Report::new(&cross(XMmd::default(), options).test_pooled(pooled)?, run),
    }?)
}

/// The caller's own regressor, which the options and the test share.
struct Shared(Arc<dyn xssmmd::Regressor>);

impl xssmmd::Regressor for Shared {
    fn fit_predict(
        &self,
        training: Rows,
        targets: &[f64],
        queries: Rows,
        seed: u64,
    ) -> Predictions {
        self.0.fit_predict(training, targets, queries, seed)
    }
}

fn semi_supervised(
    [x, y]: [Sample; 2],
    covariates @ [v, w]: &[Covariates; 2],
    run: Run,
    options: &Options,
) -> Result<Report> {
    let (test, named) =
        (cross(XssMmd::default(), options), options.regressor.unwrap_or(Regressor::Knn));
    let own = options.caller.regressor.as_ref();
    let test = match named {
        _ if let Some((_, regressor)) = own => test.regressor(Shared(Arc::clone(regressor))),
        Regressor::Knn => test,
        Regressor::Forest => test.regressor(Forest::default()),
        Regressor::Kernel => test.regressor(KernelRegression::default()),
        Regressor::Ridge => test.regressor(Ridge::default()),
    };
    let outcome = test.test(&x, &v.sample, &y, &w.sample)?;
    let mut report = Report::new(&outcome, run)?;
    let covariates = covariates.each_ref().map(|found| (&found.names[..], found.unlabelled));
    report.assist(own.map_or(named.name(), |(name, _)| name), &outcome.details, covariates);
    Ok(report)
}

fn kernel(options: &Options) -> Kernels {
    let family = match options.kernel.unwrap_or(Kernel::Gaussian) {
        Kernel::Gaussian => Family::GAUSSIAN,
        Kernel::Laplace => Family::LAPLACE,
    };
    options
        .bandwidth
        .map_or(family.clone().into(), |bandwidth| family.with_bandwidth(bandwidth).into())
}

fn cross<T: CrossTest>(test: T, options: &Options) -> T {
    let calibration = if options.exact { Calibration::Permutations } else { Calibration::Auto };
    let test = test
        .kernel(kernel(options))
        .permutations(options.permutations)
        .seed(options.seed)
        .calibration(calibration);
    match options.caller.progress.clone() {
        Some(receive) => test.on_progress(move |progress| receive(progress)),
        None => test,
    }
}

fn permuting<T: PermutationTest>(test: T, options: &Options) -> T {
    let engine = if options.exact { Engine::Exact } else { Engine::Auto };
    let mut test = test.permutations(options.permutations).seed(options.seed).engine(engine);
    if let Some(receive) = options.caller.progress.clone() {
        test = test.on_progress(move |progress| receive(progress));
    }
    options.caller.cluster.clone().into_iter().fold(test, T::cluster)
}
