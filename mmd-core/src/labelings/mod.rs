//! Ways to divide the pooled rows between X and Y, stored as one bit per row and labeling.

mod groups;
mod sampler;
mod tally;

use mmd_kernels::Pooled;
use mmd_kernels::engine::{Draw, positive, streams};
use rayon::prelude::*;

use crate::{Error, Result, Settings};
pub(crate) use groups::Groups;

/// The labelings that the observed one is compared with. The observed one is always counted too.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Labelings {
    /// Uniformly random divisions into m and n rows, or all of them if that is fewer.
    #[default]
    Permutations,
    /// The wild bootstrap, for m = n. Rows of X and Y are paired at random, each pair is swapped
    /// with probability ½, and MMD² is the [paired](crate::Estimator::Paired) estimate.
    /// All 2ⁿ patterns are used if that is fewer.
    SignFlips,
    /// The caller's, each with one entry per pooled row and `true` for the m rows in X.
    /// The level holds if they and the observed labeling are exchangeable.
    Given(Vec<Vec<bool>>),
}

/// The 64-bit words of a row that are stored together: one 512-bit vector.
const WORDS: usize = 8;

/// The labelings in those words.
pub(crate) const BLOCK: usize = 64 * WORDS;

/// The label bits of one run. Labeling 0 is the observed one.
///
/// A set bit marks a row of the smaller sample, or of X if m = n. Sums over the larger sample would
/// be nearly sums over everything, and lose the difference to rounding.
pub(crate) struct Labels {
    /// Block by block, then row by row. Bits beyond `count` are arbitrary.
    bits: Vec<[u64; WORDS]>,
    pub sizes: (usize, usize),
    /// The number of labelings, with the observed one.
    pub count: usize,
    /// Whether they are all that there are.
    pub exhaustive: bool,
    /// Whether those after the first are independent draws.
    pub random: bool,
    /// Under sign flips, each row of X and the row of Y that it is paired with.
    pub partners: Vec<(usize, usize)>,
}

impl Labels {
    pub fn new((m, n): (usize, usize), settings: &Settings) -> Result<Self> {
        positive("the number of permutations", settings.requested() as f64)?;
        let most = settings.requested() + 1;
        let mut labels = match &settings.labelings {
            Labelings::Permutations => match binomial_up_to(m + n, m.min(n), most) {
                Some(count) => Self::every_division((m, n), count),
                None => Self::drawn((m, n), most, settings.seed, |mut draw, rows, lanes| {
                    sampler::select(settings.tuning.instructions, &mut draw, m, rows, lanes);
                }),
            },
            Labelings::SignFlips if m == n => Self::sign_flips(n, most, settings.seed),
            Labelings::SignFlips => return Err(Error::Unpaired { m, n }),
            Labelings::Given(labelings) => Self::given((m, n), labelings)?,
        };
        for (i, words) in labels.bits[..m + n].iter_mut().enumerate() {
            words[0] = words[0] & !1 | u64::from(i < m);
        }
        if m > n {
            labels.bits.as_flattened_mut().iter_mut().for_each(|word| *word = !*word);
        }
        Ok(labels)
    }

    fn zeros(sizes: (usize, usize), count: usize) -> Self {
        let bits = vec![[0; WORDS]; count.div_ceil(BLOCK) * (sizes.0 + sizes.1)];
        Self { bits, sizes, count, exhaustive: false, random: false, partners: Vec::new() }
    }

    /// `fill` is given a block's generator, its rows, and the number of labelings wanted in it.
    fn drawn(
        sizes: (usize, usize),
        count: usize,
        seed: u64,
        fill: impl Fn(Draw, &mut [[u64; WORDS]], usize) + Sync,
    ) -> Self {
        let mut labels = Self { random: true, ..Self::zeros(sizes, count) };
        labels.bits.par_chunks_mut(sizes.0 + sizes.1).enumerate().for_each(|(block, rows)| {
            fill(Draw::new(seed, block as u64), rows, BLOCK.min(count - block * BLOCK));
        });
        labels
    }

    /// The subsets of m rows in lexicographic order, which starts with the observed one.
    fn every_division((m, n): (usize, usize), count: usize) -> Self {
        let mut labels = Self { exhaustive: true, ..Self::zeros((m, n), count) };
        let mut chosen: Vec<usize> = (0..m).collect();
        for labeling in 0..count {
            chosen.iter().for_each(|&i| labels.put_in_x(i, labeling));
            if let Some(movable) = (0..m).rfind(|&k| chosen[k] < n + k) {
                let next = chosen[movable] + 1..;
                chosen[movable..].iter_mut().zip(next).for_each(|(row, next)| *row = next);
            }
        }
        labels
    }

    fn sign_flips(n: usize, most: usize, seed: u64) -> Self {
        // Pairing by position would make the pairs of two sorted files alike, and break the level.
        let mut partners: Vec<usize> = (n..2 * n).collect();
        Draw::new(seed, streams::PAIRING).shuffle(&mut partners);
        let labels = if n <= most.ilog2() as usize {
            let mut labels = Self { exhaustive: true, ..Self::zeros((n, n), 1 << n) };
            for pattern in 0..1 << n {
                for (i, &partner) in partners.iter().enumerate() {
                    labels.put_in_x(if pattern >> i & 1 == 0 { i } else { partner }, pattern);
                }
            }
            labels
        } else {
            Self::drawn((n, n), most, seed, |mut draw, rows, _| {
                for (i, &partner) in partners.iter().enumerate() {
                    rows[i] = std::array::from_fn(|_| draw.bits());
                    rows[partner] = rows[i].map(|word| !word);
                }
            })
        };
        Self { partners: partners.into_iter().enumerate().collect(), ..labels }
    }

    fn given((m, n): (usize, usize), labelings: &[Vec<bool>]) -> Result<Self> {
        let mut labels = Self::zeros((m, n), labelings.len() + 1);
        for (index, labeling) in labelings.iter().enumerate() {
            let in_x = labeling.iter().filter(|&&in_x| in_x).count();
            if (in_x, labeling.len()) != (m, m + n) {
                return Err(Error::Labeling { index, in_x, rows: labeling.len(), m, n });
            }
            (0..m + n).filter(|&i| labeling[i]).for_each(|i| labels.put_in_x(i, index + 1));
        }
        Ok(labels)
    }

    /// Puts the rows in random order, with partners side by side, and returns the former place of each.
    pub fn shuffle_rows(&mut self, pooled: &Pooled, seed: u64) -> Vec<usize> {
        let mut order = pooled.random_order(&mut Draw::new(seed, streams::ORDER));
        if !self.partners.is_empty() {
            // A pair goes where the first of its rows is. Shuffling the pairs by position would,
            // under one seed, make the same ranks meet in all sorted files.
            let mut place = vec![0; order.len()];
            order.iter().enumerate().for_each(|(k, &i)| place[i] = k);
            self.partners.sort_unstable_by_key(|&(i, j)| place[i].min(place[j]));
            order = self.partners.iter().flat_map(|&(i, j)| [i, j]).collect();
        }
        self.partners = (0..self.partners.len()).map(|k| (2 * k, 2 * k + 1)).collect();
        self.bits.par_chunks_mut(order.len()).for_each(|rows| {
            let moved: Vec<_> = order.iter().map(|&i| rows[i]).collect();
            rows.copy_from_slice(&moved);
        });
        order
    }

    fn put_in_x(&mut self, i: usize, labeling: usize) {
        let at = labeling / BLOCK * self.rows() + i;
        self.bits[at][labeling % BLOCK / 64] |= 1 << (labeling % 64);
    }

    #[inline(always)]
    pub fn rows(&self) -> usize {
        self.sizes.0 + self.sizes.1
    }

    /// Row `i`'s bits from labeling `first`, a multiple of 64, to the end of its block.
    #[inline(always)]
    pub fn words(&self, i: usize, first: usize) -> &[u64] {
        &self.bits[first / BLOCK * self.rows() + i][first % BLOCK / 64..]
    }
}

/// The number of ways to choose `chosen` ≤ `total`/2 of `total`, if it is at most `most`.
fn binomial_up_to(total: usize, chosen: usize, most: usize) -> Option<usize> {
    (0..chosen).try_fold(1_usize, |ways, k| {
        Some(ways.checked_mul(total - k)? / (k + 1)).filter(|&ways| ways <= most)
    })
}

#[cfg(test)]
mod tests;
