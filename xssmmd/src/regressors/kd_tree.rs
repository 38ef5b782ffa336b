//! Nearest neighbours by linfa-nn's kd-tree, for many training rows of few columns.

use linfa_ndarray::{ArrayView2, aview1};
use linfa_nn::distance::{Distance, L2Dist};
use linfa_nn::{KdTreeIndex, NearestNeighbourIndex};
use rayon::prelude::*;

use super::knn::Targets;
use super::{Predictions, Rows};

const LEAF: usize = 16;

/// A search costs as much as about 4,000 distances in one dimension, and nearly doubles with each more.
pub(super) fn is_quicker(training: Rows, k: usize) -> bool {
    training.columns <= 8 && k < training.count() && training.count() >= 2000 << training.columns
}

/// Gives NaN where the last neighbour is nearly tied with the next, since the tree breaks
/// ties in its own way.
pub(super) fn predict(training: Rows, targets: &Targets, queries: Rows, k: usize) -> Predictions {
    let rows = ArrayView2::from_shape((training.count(), training.columns), training.values)?;
    let tree = KdTreeIndex::new(&rows, LEAF, L2Dist)?;
    let mut predictions = vec![f64::NAN; queries.count() * targets.columns];
    let predict = |(query, prediction): (&[f64], &mut [f64])| {
        let Ok(found) = tree.k_nearest(aview1(query), k + 1) else { return };
        let distance = |rank: usize| L2Dist.distance(found[rank].0, aview1(query));
        if distance(k) > distance(k - 1) * (1.0 + 1e-8) {
            targets.average(found[..k].iter().map(|&(_, row)| row), prediction);
        }
    };
    let each = queries.values.par_chunks(queries.columns);
    each.zip(predictions.par_chunks_mut(targets.columns)).for_each(predict);
    Ok(predictions)
}
