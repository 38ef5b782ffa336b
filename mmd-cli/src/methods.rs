//! Runs the chosen test with the command line's settings.

use mmd_agg::{Agg, Correction};
use mmd_core::prelude::*;
use mmd_core::{Mmd, Outcome, Result};
use mmd_fuse::Fuse;

use crate::arguments::{Method, TestArguments};
use crate::columns::Samples;
use crate::progress;
use crate::report::{Finding, KernelRow};

pub fn run(arguments: &TestArguments, samples: &Samples) -> Result<Finding> {
    match arguments.method {
        Method::Fuse => {
            let outcome = test(Fuse::default(), arguments, samples)?;
            let scores = outcome.details.kernels.iter();
            let rows = scores.map(|score| KernelRow::new(&score.kernel, score.mmd2, score.share));
            Finding::new(&outcome, arguments.alpha, rows.collect())
        }
        Method::Agg => {
            let outcome = test(Agg::default(), arguments, samples)?;
            let decision = outcome.details.decide(arguments.alpha, Correction::Pooled)?;
            let rows = decision.kernels.iter().map(KernelRow::from);
            Finding::new(&outcome, arguments.alpha, rows.collect())
        }
        Method::Median => {
            let outcome = test(Mmd::default(), arguments, samples)?;
            let row = KernelRow::new(&outcome.details.kernel, outcome.statistic, 1.0);
            Finding::new(&outcome, arguments.alpha, vec![row])
        }
    }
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
