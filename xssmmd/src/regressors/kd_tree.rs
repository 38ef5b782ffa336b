//! Nearest neighbours by linfa-nn's kd-tree, for many training rows of few columns.

use std::error::Error;

use linfa_ndarray::{ArrayView2, aview1};
use linfa_nn::distance::{Distance, L2Dist};
use linfa_nn::{KdTreeIndex, NearestNeighbourIndex};
use rayon::prelude::*;

use super::Rows;
use super::knn::Targets;

const LEAF: usize = 16;

/// A search costs as much as about 4,000 distances in one dimension, and nearly doubles with each more.
pub(super) fn is_quicker(training: Rows, k: usize) -> bool {
    training.columns <= 8 && k < training.count() && training.count() >= 2000 << training.columns
}

/// Gives no prediction where the last neighbour is nearly tied with the next, since the tree breaks
/// ties in its own way.
pub(super) fn predict(
    training: Rows,
    targets: &Targets,
    queries: Rows,
    k: usize,
) -> Result<Vec<Option<f64>>, Box<dyn Error + Send + Sync>> {
    let rows = ArrayView2::from_shape((training.count(), training.columns), training.values)?;
    let tree = KdTreeIndex::new(&rows, LEAF, L2Dist)?;
    let predict = |query: &[f64]| {
        let found = tree.k_nearest(aview1(query), k + 1).ok()?;
        let distance = |rank: usize| L2Dist.distance(found[rank].0, aview1(query));
        let neighbours = found[..k].iter().map(|&(_, row)| row);
        (distance(k) > distance(k - 1) * (1.0 + 1e-8)).then(|| targets.mean(neighbours))
    };
    Ok(queries.values.par_chunks(queries.columns).map(predict).collect())
}
