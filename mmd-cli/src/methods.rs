//! Runs the chosen test with the command line's settings.

use anyhow::Result;
use clap::ValueEnum;
use mmd_agg::Agg;
use mmd_core::Mmd;
use mmd_drift::prelude::*;
use mmd_fuse::Fuse;
use mmd_report::{Report, Run};
use xssmmd::{Calibration, CrossTest, Forest, KernelRegression, Ridge, XMmd, XssMmd};

use crate::arguments::{Method, Regressor, TestArguments};
use crate::columns::Samples;
use crate::labelled::Covariates;
use crate::progress;

pub fn run(arguments: &TestArguments, samples: &Samples, sources: [String; 2]) -> Result<Report> {
    let comparison = &samples.comparison;
    let responses = samples.covariates.iter().flat_map(|_| comparison.names()).cloned().collect();
    let run = Run { sources, responses, ..Run::on(comparison, arguments.alpha, arguments.seed) };
    if arguments.method == Method::Auto {
        let test = if arguments.complete {
            Auto::default().design(Design::Complete)
        } else {
            Auto::default()
        };
        let outcome = permuting(test, arguments).compare(comparison)?;
        let mut report = Report::new(&outcome, run)?;
        report.explain(comparison, &Explanation::new(comparison, &outcome, arguments.alpha)?);
        return Ok(report);
    }
    let [x, y] = comparison.samples()?;
    Ok(match (arguments.method, &samples.covariates) {
        (_, Some(covariates)) => return semi_supervised(arguments, [x, y], covariates, run),
        (Method::Fuse, _) => Report::new(&permuting(Fuse::default(), arguments).test(x, y)?, run),
        (Method::Agg, _) => Report::new(&permuting(Agg::default(), arguments).test(x, y)?, run),
        (Method::Median, _) => Report::new(&permuting(Mmd::default(), arguments).test(x, y)?, run),
        _ => Report::new(&cross(XMmd::default(), arguments).test(x, y)?, run),
    }?)
}

/// With all that the page shows. For a test that names no columns, the column view does.
pub fn illustrated(
    mut report: Report,
    arguments: &TestArguments,
    comparison: &Comparison,
) -> Result<Report> {
    if report.explained.is_none() {
        report.explain_by_columns(comparison, &permuting(Auto::default(), arguments))?;
    }
    report.add_distributions(comparison);
    Ok(report)
}

fn semi_supervised(
    arguments: &TestArguments,
    [x, y]: [Sample; 2],
    covariates @ [v, w]: &[Covariates; 2],
    run: Run,
) -> Result<Report> {
    let test = cross(XssMmd::default(), arguments);
    let test = match arguments.regressor {
        Regressor::Knn => test,
        Regressor::Forest => test.regressor(Forest::default()),
        Regressor::Kernel => test.regressor(KernelRegression::default()),
        Regressor::Ridge => test.regressor(Ridge::default()),
    };
    let outcome = test.test(&x, &v.sample, &y, &w.sample)?;
    let (mut report, regressor) =
        (Report::new(&outcome, run)?, arguments.regressor.to_possible_value());
    let covariates = covariates.each_ref().map(|found| (&found.names[..], found.unlabelled));
    report.assist(
        regressor.as_ref().map_or("", |value| value.get_name()),
        &outcome.details,
        covariates,
    );
    Ok(report)
}

fn cross<T: CrossTest>(test: T, arguments: &TestArguments) -> T {
    let calibration = if arguments.exact { Calibration::Permutations } else { Calibration::Auto };
    test.permutations(arguments.permutations)
        .seed(arguments.seed)
        .calibration(calibration)
        .on_progress(progress::bar())
}

fn permuting<T: PermutationTest>(test: T, arguments: &TestArguments) -> T {
    test.permutations(arguments.permutations)
        .seed(arguments.seed)
        .engine(if arguments.exact { Engine::Exact } else { Engine::Auto })
        .on_progress(progress::bar())
}
