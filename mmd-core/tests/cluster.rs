//! A cluster gives the bits of one machine.

use std::ops::ControlFlow;
use std::sync::{Arc, Mutex};

use mmd_core::cluster::{Cluster, Worker, add};
use mmd_core::extension::Tuning;
use mmd_core::kernels::engine::Instructions;
use mmd_core::prelude::*;
use mmd_core::{Error, Mmd, Resampling, Result};
use mmd_testkit::{Law, Problem};

/// Runs the tasks backwards, adds them in pairs, and loses the first if it is `forgetful`.
#[derive(Debug, Default)]
struct Local {
    forgetful: bool,
    tasks: Mutex<usize>,
}

impl Cluster for Local {
    fn cores(&self) -> usize {
        3
    }

    fn run(
        &self,
        data: &Arc<[u64]>,
        tasks: Vec<Vec<u64>>,
        done: &(dyn Fn() -> Result<()> + Sync),
    ) -> Result<Vec<u64>> {
        *self.tasks.lock().unwrap() += tasks.len();
        let kept = tasks[self.forgetful.into()..].iter().rev();
        let results: Vec<_> =
            kept.map(|task| done().and(Worker::new(data)?.run(task))).collect::<Result<_>>()?;
        add(&results.chunks(2).map(add).collect::<Result<Vec<_>>>()?)
    }
}

#[test]
fn every_kind_of_run_has_the_same_bits() {
    for (law, m, n, columns, permutations, labelings) in [
        (Law::Gaussian, 500, 500, 3, 1100, Labelings::Permutations),
        (Law::Cauchy, 731, 400, 1, 4500, Labelings::Permutations),
        (Law::Flags(0.3), 301, 500, 301, 99, Labelings::Permutations),
        (Law::Mixture(1e6), 450, 450, 2, 300, Labelings::SignFlips),
    ] {
        let (x, y) = Problem::new(law, m, n, columns).draw(0);
        for family in [Family::GAUSSIAN, Family::LAPLACE] {
            let (test, cluster) = (
                Mmd::default()
                    .kernel(family)
                    .permutations(permutations)
                    .labelings(labelings.clone())
                    // The default tile depends on the processor, and the number of tasks on the tile.
                    .tuning(Tuning { tile: 352, ..Tuning::default() }),
                Arc::new(Local::default()),
            );
            let (here, there) =
                (test.test(&x, &y).unwrap(), test.cluster(cluster.clone()).test(&x, &y).unwrap());
            assert!(
                (here.statistic, here.null_values) == (there.statistic, there.null_values),
                "{law:?}"
            );
            assert!(*cluster.tasks.lock().unwrap() >= 6);
        }
    }
}

#[test]
fn groups_blocks_and_strata_have_the_same_bits() {
    let (x, y) = Problem::new(Law::Gaussian, 520, 480, 3).draw(0);
    let uneven = Vec::from_iter((0..1000_u32).map(|row| (row * 3).isqrt()));
    let strata = Vec::from_iter((0..1000).map(|row| row % 3));
    for resampling in
        [Resampling::groups(uneven), Resampling::blocks(45), Resampling::rows().within(strata)]
    {
        let test = Mmd::default().permutations(300).resampling(resampling);
        let here = test.test(&x, &y).unwrap();
        let there = test.cluster(Arc::new(Local::default())).test(&x, &y).unwrap();
        assert_eq!((here.statistic, here.null_values), (there.statistic, there.null_values));
    }
}

#[test]
fn workers_may_have_vectors_of_another_width() {
    // Whole numbers have the same L1 distances on every path.
    let (x, y) = Problem::new(Law::Flags(0.5), 400, 400, 20).draw(0);
    for instructions in Instructions::available() {
        let test = Mmd::default()
            .kernel(Family::LAPLACE)
            .tuning(Tuning { instructions, ..Tuning::default() });
        assert_eq!(
            test.test(&x, &y).unwrap().null_values,
            test.cluster(Arc::new(Local::default())).test(&x, &y).unwrap().null_values
        );
    }
}

#[test]
fn lost_work_is_an_error_and_a_run_can_be_cancelled() {
    let (x, y) = Problem::new(Law::Gaussian, 500, 400, 2).draw(0);
    let forgetful = Mmd::default().cluster(Arc::new(Local { forgetful: true, ..Local::default() }));
    std::assert_matches!(forgetful.test(&x, &y), Err(Error::Cluster { .. }));
    let cancelled =
        Mmd::default().cluster(Arc::new(Local::default())).on_progress(|_| ControlFlow::Break(()));
    assert_eq!(cancelled.test(&x, &y).unwrap_err(), Error::Cancelled);
    assert!(Worker::new(&[1, 2, 3]).is_err() && add(&[[0]]).is_err());
}
