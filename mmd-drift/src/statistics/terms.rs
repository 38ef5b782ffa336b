//! The numbers that are computed for each row from the pooled rows alone, and then [summed](super::sums).

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatRef, Par};
use mmd_core::kernels::engine::vectorised;

use crate::coordinates::Form;
use crate::correlated::{Correlated, Pair};
use crate::covariance::Covariance;
use crate::dependence::sum_of;
use crate::spaces::Space;

/// The most residuals that are tested, a choice that bounds the time.
const RESIDUALS: usize = 16;

/// A squared residual is held to this many times its mean, so that no row outweighs the others.
const LARGEST_SQUARE: f32 = 9.0;

/// A row is far out if it is further than this share of the rows.
const BULK: f64 = 0.9;

/// One value of type `T` for each kind of term.
#[derive(Clone, Copy, Default)]
pub(crate) struct Kinds<T> {
    /// For each tested pair, a number that rises with its correlation.
    pub pairs: T,
    /// The sum of the row's normal scores.
    pub row_means: T,
    /// The row's squared distance from the centre, and the root of what that has beyond the bulk.
    pub extremes: T,
    /// The logarithm of its whitened length, and the sum of the terms of all clear pairs.
    pub covariance: T,
    /// For each coordinate that the others predict, the square of what they leave.
    pub residuals: T,
}

/// The scaled and the whitened space.
pub(crate) type Spaces<'s> = [&'s Space<'s>; 2];

/// What is learned of the terms. They can then be computed for any rows.
pub(crate) struct Terms {
    pub correlated: Correlated,
    ordered: Vec<usize>,
    /// The coordinates that have a residual.
    pub predicted: Vec<usize>,
    /// The map from a whitened point to its residuals, which have a mean square of 1.
    residuals: Mat<f32>,
    /// The squared distance of the bulk's edge.
    edge: f32,
    /// How many terms there are of each kind.
    pub counts: Kinds<usize>,
}

fn squared_lengths(points: &[f32], width: usize) -> impl Iterator<Item = f32> {
    points.chunks_exact(width).map(|point| sum_of(point, |value| value * value))
}

/// A column for each residual, and a row for each of the whitened `points`.
fn residuals_of(map: &Mat<f32>, points: &[f32]) -> Mat<f32> {
    let points = MatRef::from_row_major_slice(points, points.len() / map.ncols(), map.ncols());
    let mut residuals = Mat::zeros(points.nrows(), map.nrows());
    matmul(&mut residuals, Accum::Replace, points, map.transpose(), 1.0, Par::Seq);
    residuals
}

impl Terms {
    /// Scales are learned from these `rows`. If groups `are_uneven`, the terms of the whitened space are left out,
    /// since a large group draws the covariance towards its own rows.
    pub fn new(
        spaces: Spaces,
        (covariances, correlated): (&[Covariance], Correlated),
        rows: &[u32],
        are_uneven: bool,
    ) -> Self {
        let coordinates = spaces[0].coordinates;
        let ordered = Vec::from_iter((0..coordinates.len()).filter(|&k| coordinates.is_ordered(k)));
        let (predicted, mut residuals) =
            spaces[1].residuals(covariances, if are_uneven { 0 } else { RESIDUALS });
        if residuals.nrows() > 0 {
            let found = residuals_of(&residuals, &spaces[1].gather(rows));
            for (mut map, found) in residuals.row_iter_mut().zip(found.col_iter()) {
                map *= faer::Scale((rows.len() as f32 / (found.squared_norm_l2() + 1e-6)).sqrt());
            }
        }
        let mut lengths =
            Vec::from_iter(squared_lengths(&spaces[0].gather(rows), spaces[0].width()));
        let edge = *lengths
            .select_nth_unstable_by((BULK * (rows.len() - 1) as f64) as usize, f32::total_cmp)
            .1;
        let are_several = usize::from(ordered.len() > 1);
        let counts = Kinds {
            pairs: correlated.tested.len(),
            row_means: are_several,
            extremes: 2 * are_several,
            covariance: if are_uneven {
                0
            } else {
                are_several + usize::from(correlated.clear.len() > 1)
            },
            residuals: residuals.nrows(),
        };
        Self { correlated, ordered, predicted, residuals, edge, counts }
    }

    pub fn width(&self) -> usize {
        let Kinds { pairs, row_means, extremes, covariance, residuals } = self.counts;
        pairs + row_means + extremes + covariance + residuals
    }

    /// Writes the first term of all these `rows`, then the second, and so on, in the order of the [`Kinds`].
    pub fn fill(&self, spaces: Spaces, rows: &[u32], values: &mut [f64]) {
        let (coordinates, count, width) = (spaces[0].coordinates, rows.len(), spaces[0].width());
        let mut gathered = vec![0.0_f32; self.ordered.len() * count];
        for (&k, scores) in self.ordered.iter().zip(gathered.chunks_mut(count)) {
            coordinates.read(k, Form::Scores, rows, scores.iter_mut());
        }
        let [scaled, whitened] = spaces.map(|space| space.gather(rows));
        let residuals = residuals_of(&self.residuals, &whitened);
        values.fill(0.0);
        let mut terms = values.chunks_mut(count);
        let mut next = || terms.next().expect("there is room for each term");
        vectorised(
            #[inline(always)]
            || {
                for pair in &self.correlated.tested {
                    self.add_pair(pair, &gathered, next());
                }
                if self.counts.row_means > 0 {
                    let totals = next();
                    for (scores, &k) in gathered.chunks(count).zip(&self.ordered) {
                        let factor = coordinates.damping.get(k).copied().unwrap_or(1.0);
                        totals
                            .iter_mut()
                            .zip(scores)
                            .for_each(|(total, score)| *total += f64::from(factor * score));
                    }
                    for ((whole, beyond), length) in
                        next().iter_mut().zip(next()).zip(squared_lengths(&scaled, width))
                    {
                        (*whole, *beyond) =
                            (length.into(), (length - self.edge).max(0.0).sqrt().into());
                    }
                }
                if self.counts.covariance > 0 {
                    // The 1 keeps a row at the centre from outweighing the others.
                    next()
                        .iter_mut()
                        .zip(squared_lengths(&whitened, width))
                        .for_each(|(out, length)| *out = (1.0 + length).ln().into());
                }
                if self.counts.covariance > 1 {
                    let totals = next();
                    for pair in &self.correlated.clear {
                        self.add_pair(pair, &gathered, totals);
                    }
                }
                for k in 0..residuals.ncols() {
                    for (out, residual) in next().iter_mut().zip(residuals.col_as_slice(k)) {
                        *out = (residual * residual).min(LARGEST_SQUARE).into();
                    }
                }
            },
        );
    }

    /// Adds the derivative of a bivariate normal's log density by the size of its correlation, up to constants.
    #[inline(always)]
    fn add_pair(
        &self,
        Pair { coordinates, correlation }: &Pair,
        gathered: &[f32],
        totals: &mut [f64],
    ) {
        let [a, b] = coordinates
            .map(|k| &gathered[self.ordered.partition_point(|&other| other < k) * totals.len()..]);
        let (sign, weight) =
            (correlation.signum(), correlation.abs() / (1.0 + correlation * correlation));
        for ((total, &a), &b) in totals.iter_mut().zip(a).zip(b) {
            let (a, b) = (f64::from(a), f64::from(b));
            *total += sign * a * b - weight * (a * a + b * b);
        }
    }
}
