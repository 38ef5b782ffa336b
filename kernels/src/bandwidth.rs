//! Bandwidths learned from the pooled rows, and collections of kernels that use them.

use std::ops::RangeInclusive;

use crate::distances::Distances;
use crate::error::positive;
use crate::pilot::Pilot;
use crate::pooled::Content;
use crate::{Error, Family, Kernel, Metric, Pooled, Result};

/// The most kernels that one test may use.
const MOST_KERNELS: u128 = 10_000;

/// The median of the positive distances between the pooled rows, or 1 if all rows are identical.
///
/// Up to 100 pooled rows it is exact. Above that it comes from 4,096 pairs, which puts it between
/// the 48% and 52% quantiles. The pairs depend neither on the order of the rows nor on their labels.
///
/// ```
/// use mmd_kernels::{Metric, Pooled, median_heuristic};
///
/// let pooled = Pooled::new(&[0.0, 1.0], &[3.0, 7.0])?;
/// assert_eq!(median_heuristic(&pooled, Metric::L2)?, 3.5);
/// # Ok::<(), mmd_kernels::Error>(())
/// ```
pub fn median_heuristic(pooled: &Pooled, metric: Metric) -> Result<f64> {
    Ok(Distances::of_metric(pooled, metric)?.pilot().quantile(0.5))
}

/// The [`median_heuristic`] of each column alone, to pass to [`Family::per_coordinate`].
pub fn coordinate_medians(pooled: &Pooled) -> Result<Vec<f64>> {
    let rows = pooled.coordinates("per-coordinate medians")?;
    let median = |column| {
        let gap = |(): &mut (), i, j| (rows.get(i, column) - rows.get(j, column)).abs();
        Pilot::new(pooled.design(), gap).quantile(0.5)
    };
    Ok((0..rows.columns()).map(median).collect())
}

/// A rule for bandwidths. Quantiles are those of the positive pooled distances, found as in
/// [`median_heuristic`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Grid {
    /// The median.
    Median,
    /// These multiples of the median.
    MedianMultiples(Vec<f64>),
    /// This many, evenly spaced from half the 5% quantile to twice the 95% quantile, as in MMD-FUSE.
    Linear(usize),
    /// This many, in geometric progression between the same ends as [`Grid::Linear`].
    Geometric(usize),
    /// As [`Grid::Geometric`], but its low end falls as the rows grow, since more rows can show finer
    /// differences. It is the default of MMDAgg.
    ///
    /// With q the quantiles and p = min(0.05, 50/N), the low end is q(4p)/5, held between 0.45·q(p) and
    /// q(p). The narrowest kernel then has a few dozen rows in reach, in one dimension as in many.
    Adaptive(usize),
    /// 2⁻ˡ for ℓ = 1 to ⌈(2/d)·log₂(N / ln ln N)⌉, the grid on which MMDAgg is minimax optimal.
    /// It is in the units of the data, and suits data in the unit cube.
    Minimax,
    /// These, in the units of the data.
    Given(Vec<f64>),
}

impl Grid {
    /// 2ˡ times the median, for each ℓ of `exponents`.
    ///
    /// ```
    /// use mmd_kernels::Grid;
    ///
    /// assert_eq!(Grid::doublings(-1..=1), Grid::MedianMultiples(vec![0.5, 1.0, 2.0]));
    /// ```
    pub fn doublings(exponents: RangeInclusive<i16>) -> Self {
        Self::MedianMultiples(exponents.map(|exponent| 2_f64.powi(exponent.into())).collect())
    }

    fn len(&self, pooled: &Pooled) -> Result<usize> {
        Ok(match self {
            Self::Median => 1,
            Self::Linear(count) | Self::Geometric(count) | Self::Adaptive(count) => *count,
            Self::MedianMultiples(values) | Self::Given(values) => values.len(),
            Self::Minimax => {
                let columns = pooled.coordinates("the minimax grid")?.columns() as f64;
                let rows = pooled.rows() as f64;
                (2.0 / columns * (rows / rows.ln().ln()).log2()).ceil() as usize
            }
        })
    }

    fn bandwidths(&self, pooled: &Pooled, family: &Family) -> Result<Vec<f64>> {
        let (count, distances) = (self.len(pooled)?, Distances::new(pooled, family)?);
        let quantile = |probability| distances.pilot().quantile(probability);
        let shares =
            (0..count).map(|k| if count == 1 { 0.5 } else { k as f64 / (count - 1) as f64 });
        let (low, high) = (quantile(0.05) / 2.0, quantile(0.95) * 2.0);
        let geometric = |low: f64| shares.clone().map(|t| low * (high / low).powf(t)).collect();
        Ok(match self {
            Self::Median => vec![quantile(0.5)],
            Self::MedianMultiples(factors) => {
                factors.iter().try_for_each(|&factor| positive("a bandwidth multiple", factor))?;
                factors.iter().map(|factor| factor * quantile(0.5)).collect()
            }
            Self::Linear(_) => shares.map(|t| low + t * (high - low)).collect(),
            Self::Geometric(_) => geometric(low),
            Self::Adaptive(_) => {
                let near = (50.0 / pooled.rows() as f64).min(0.05);
                geometric((quantile(4.0 * near) / 5.0).clamp(0.45 * quantile(near), quantile(near)))
            }
            Self::Minimax => (1..=count as i32).map(|exponent| 0.5_f64.powi(exponent)).collect(),
            Self::Given(bandwidths) => bandwidths.clone(),
        })
    }
}

#[derive(Clone, Debug)]
enum Entry {
    Fixed(Kernel),
    Learned(Family, Grid),
}

/// The kernels of a test, whose bandwidths may still have to be learned from the data.
///
/// ```
/// use mmd_kernels::{Family, Grid, Kernel, Kernels, Pooled};
///
/// let kernels = Kernels::grid([Family::LAPLACE, Family::GAUSSIAN], Grid::Linear(5))
///     .and(Kernel::energy());
/// let pooled = Pooled::new(&[0.0, 1.0], &[3.0, 7.0])?;
/// assert_eq!(kernels.resolve(&pooled)?.len(), 11);
/// # Ok::<(), mmd_kernels::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Kernels(Vec<Entry>);

impl Kernels {
    /// Each family in turn with each bandwidth of the grid, learned on that family's own metric.
    pub fn grid(families: impl IntoIterator<Item = Family>, grid: Grid) -> Self {
        Self(families.into_iter().map(|family| Entry::Learned(family, grid.clone())).collect())
    }

    /// The Gram matrices that `pooled` was made from, if it was.
    pub fn precomputed(pooled: &Pooled) -> Option<Self> {
        let Content::Grams(grams) = &pooled.content else { return None };
        Some((0..grams.len()).map(Kernel::Precomputed).collect())
    }

    /// These kernels followed by `more`.
    pub fn and(mut self, more: impl Into<Self>) -> Self {
        self.0.extend(more.into().0);
        self
    }

    /// Learns the bandwidths, without looking at the labels. There must be from 1 to 10,000 kernels.
    pub fn resolve(&self, pooled: &Pooled) -> Result<Vec<Kernel>> {
        let size = |entry: &Entry| match entry {
            Entry::Fixed(_) => Ok(1),
            Entry::Learned(_, grid) => grid.len(pooled).map(|count| count as u128),
        };
        let count = self.0.iter().map(size).sum::<Result<_>>()?;
        Error::check_limit("kernels", count, MOST_KERNELS)?;
        positive("the number of kernels", count as f64)?;

        let of_entry = |entry: &Entry| match entry {
            Entry::Fixed(kernel) => Ok(vec![kernel.clone()]),
            Entry::Learned(family, grid) => Ok(grid
                .bandwidths(pooled, family)?
                .iter()
                .map(|&h| family.clone().with_bandwidth(h))
                .collect()),
        };
        // With short rows, a metric's pilot is mostly a sort, which takes one thread.
        let are_short = pooled.coordinates("").is_ok_and(|rows| rows.columns() < 64);
        let each: Vec<Result<Vec<Kernel>>> = match &self.0[..] {
            [first @ Entry::Learned(..), second] if are_short => {
                pooled.design();
                <[_; 2]>::from(rayon::join(|| of_entry(first), || of_entry(second))).into()
            }
            entries => entries.iter().map(of_entry).collect(),
        };
        let kernels = each.into_iter().collect::<Result<Vec<_>>>()?.concat();
        kernels.iter().try_for_each(Kernel::check)?;
        Ok(kernels)
    }
}

/// Checks that there is one positive weight for each of `kernels`, and scales them to sum to 1.
pub fn proportions(weights: &[f64], kernels: usize) -> Result<Vec<f64>> {
    if weights.len() != kernels {
        let (name, found) = ("weights", weights.len());
        return Err(Error::Count { name, found, expected: kernels, of: "kernels" });
    }
    weights.iter().try_for_each(|&weight| positive("a weight", weight))?;
    // Dividing by the largest first keeps the sum finite.
    let largest = weights.iter().copied().fold(0.0, f64::max);
    let relative = weights.iter().map(|weight| (weight / largest).max(1e-100));
    let total: f64 = relative.clone().sum();
    Ok(relative.map(|weight| weight / total).collect())
}

impl From<Kernel> for Kernels {
    fn from(kernel: Kernel) -> Self {
        Self(vec![Entry::Fixed(kernel)])
    }
}

/// The family with the median heuristic's bandwidth.
impl From<Family> for Kernels {
    fn from(family: Family) -> Self {
        Self::grid([family], Grid::Median)
    }
}

impl From<Vec<Kernel>> for Kernels {
    fn from(kernels: Vec<Kernel>) -> Self {
        kernels.into_iter().collect()
    }
}

impl FromIterator<Kernel> for Kernels {
    fn from_iter<I: IntoIterator<Item = Kernel>>(kernels: I) -> Self {
        Self(kernels.into_iter().map(Entry::Fixed).collect())
    }
}
