//! A random forest, on smartcore.

use mmd_core::kernels::Error;
use mmd_core::kernels::engine::{Draw, positive};
use rayon::prelude::*;
use smartcore::ensemble::random_forest_regressor::{
    RandomForestRegressor, RandomForestRegressorParameters,
};
use smartcore::error::Failed;
use smartcore::linalg::basic::matrix::DenseMatrix;

use super::{Predictions, Regressor, Rows, interleave};

/// The values in a batch of queries, few enough to stay in cache while every tree reads them.
const BATCH: usize = 8192;

/// The mean of fully grown regression trees, each on a bootstrap resample, with every covariate
/// tried at each split. It finds the few covariates that matter among many.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Forest {
    trees: usize,
}

impl Forest {
    /// A forest of 1 to 100,000 trees. The default is 100. Several targets share them out.
    pub fn new(trees: usize) -> Self {
        Self { trees }
    }
}

impl Default for Forest {
    fn default() -> Self {
        Self::new(100)
    }
}

impl Regressor for Forest {
    fn fit_predict(
        &self,
        training: Rows,
        targets: &[f64],
        queries: Rows,
        seed: u64,
    ) -> Predictions {
        positive("the number of trees", self.trees as f64)?;
        Error::check_limit("trees", self.trees as u128, 100_000)?;
        let columns = training.columns;
        let matrix = |values: &[f64]| {
            DenseMatrix::new(values.len() / columns, columns, values.to_vec(), false)
        };
        let (training, targets) = (matrix(training.values)?, targets.to_vec());

        // Forests of one tree can be grown in parallel, and predict far faster than one large forest.
        let grow = |tree: usize| {
            let parameters =
                RandomForestRegressorParameters::default().with_n_trees(1).with_m(columns);
            RandomForestRegressor::fit(
                &training,
                &targets,
                parameters.with_seed(Draw::new(seed, tree as u64).bits()),
            )
        };
        let trees = (0..self.trees).into_par_iter().map(grow).collect::<Result<Vec<_>, _>>()?;

        let (mut predictions, rows) = (vec![0.0; queries.count()], BATCH.div_ceil(columns));
        let batches =
            predictions.par_chunks_mut(rows).zip(queries.values.par_chunks(rows * columns));
        batches.try_for_each(|(means, values)| {
            let batch = matrix(values)?;
            for tree in &trees {
                let leaves = tree.predict(&batch)?;
                means
                    .iter_mut()
                    .zip(leaves)
                    .for_each(|(mean, leaf)| *mean += leaf / self.trees as f64);
            }
            Ok::<(), Failed>(())
        })?;
        Ok(predictions)
    }

    fn fit_predict_each(
        &self,
        training: Rows,
        targets: Rows,
        queries: Rows,
        seed: u64,
    ) -> Predictions {
        let own = Self::new(self.trees.div_ceil(targets.columns));
        let one = |k: usize| own.fit_predict(training, &targets.column(k), queries, seed);
        interleave(&(0..targets.columns).map(one).collect::<Result<Vec<_>, _>>()?, queries.count())
    }
}
