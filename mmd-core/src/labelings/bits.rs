//! The labelings of one run, stored as one bit for each row and labeling.

use mmd_kernels::Pooled;
use mmd_kernels::engine::{Draw, positive};
use rayon::prelude::*;

use super::block::{BLOCK, WORDS};
use super::sampler;
use super::units::Units;
use crate::error::{Error, Result};
use crate::settings::{Labelings, Settings};
use crate::streams;

/// The labelings of one run. Labeling 0 is the observed one.
///
/// A set bit marks a row of the smaller sample, or of X if m = n. Sums over the larger sample would
/// be nearly sums over everything, and lose the difference to rounding.
pub(crate) struct LabelingBits {
    /// The bits are stored block by block, then row by row. Bits beyond `count` are arbitrary.
    pub(super) bits: Vec<[u64; WORDS]>,
    pub sizes: (usize, usize),
    /// The number of labelings, with the observed one.
    pub count: usize,
    /// True if no other labeling exists.
    pub exhaustive: bool,
    /// True if the labelings after the first are independent draws.
    pub random: bool,
    /// Under sign flips, each row of X and the row of Y that it is paired with.
    pub partners: Vec<(usize, usize)>,
    /// If the rows move in units, the number of set bits in each labeling. Otherwise it never varies.
    pub marked: Option<Vec<f64>>,
}

impl LabelingBits {
    pub fn new((m, n): (usize, usize), settings: &Settings) -> Result<Self> {
        positive("the number of permutations", settings.requested() as f64)?;
        if let Some(resampling) = settings.restriction() {
            resampling.weights.is_none().ok_or(Error::Weights)?;
            let units = Units::new(resampling, (m, n))?;
            return Ok(Self::of_units(&units, (m, n), settings)?.for_rows(&units, (m, n)));
        }
        let most = settings.requested() + 1;
        let mut labels = match &settings.labelings {
            Labelings::Permutations => match binomial_up_to(m + n, m.min(n), most) {
                Some(count) => Self::every_subset(&[[m, n]], count),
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
        Self {
            bits,
            sizes,
            count,
            exhaustive: false,
            random: false,
            partners: Vec::new(),
            marked: None,
        }
    }

    /// Labelings with one row of bits for each unit, in place of each pooled row.
    pub fn of_units(units: &Units, (m, n): (usize, usize), settings: &Settings) -> Result<Self> {
        (settings.labelings == Labelings::Permutations).ok_or(Error::Resampling)?;
        let (most, marked) = (settings.requested() + 1, usize::from(m > n));
        let multiply = |ways: usize, &[x, y]: &[usize; 2]| {
            Some(ways * binomial_up_to(x + y, x.min(y), most)?).filter(|&ways| ways <= most)
        };
        let are_signs =
            settings.restriction().is_some_and(|resampling| resampling.weights.is_some());
        if let Some(count) = units.strata.iter().try_fold(1, multiply).filter(|_| !are_signs) {
            let mut labels = Self::every_subset(&units.strata, count);
            labels
                .bits
                .as_flattened_mut()
                .iter_mut()
                .for_each(|word| *word ^= 0_u64.wrapping_sub(marked as u64));
            return Ok(labels);
        }
        let mut labels =
            Self::drawn((units.len(), 0), most, settings.seed, |mut draw, mut rest, lanes| {
                for counts in &units.strata {
                    match rest.split_off_mut(..counts[0] + counts[1]).unwrap_or_default() {
                        [one, other] if *counts == [1, 1] && settings.restriction().is_some() => {
                            *one = std::array::from_fn(|_| draw.bits());
                            *other = one.map(|word| !word);
                        }
                        stratum if are_signs => {
                            stratum.fill_with(|| std::array::from_fn(|_| draw.bits()))
                        }
                        stratum => sampler::select(
                            settings.tuning.instructions,
                            &mut draw,
                            counts[marked],
                            stratum,
                            lanes,
                        ),
                    }
                }
            });
        for (words, side) in labels.bits.iter_mut().zip(units.sides()) {
            words[0] = words[0] & !1 | u64::from(side == marked);
        }
        Ok(labels)
    }

    /// Gives each pooled row the bits of its unit.
    pub fn for_rows(&self, units: &Units, sizes: (usize, usize)) -> Self {
        let blocks = self.bits.chunks(units.len());
        let bits =
            blocks.flat_map(|bits| units.of_row.iter().map(|&unit| bits[unit as usize])).collect();
        let mut labels = Self { bits, sizes, partners: Vec::new(), marked: None, ..*self };
        let mut marked = Vec::new();
        labels.tally(&Vec::from_iter(0..labels.rows() as u32), &mut marked);
        labels.marked = Some(marked.into_iter().map(f64::from).collect());
        labels
    }

    /// The bits of these rows alone.
    pub fn of_rows(&self, rows: &[u32]) -> Self {
        let blocks = self.bits.chunks(self.rows());
        let bits = blocks.flat_map(|bits| rows.iter().map(|&row| bits[row as usize])).collect();
        Self { bits, sizes: (rows.len(), 0), partners: Vec::new(), marked: None, ..*self }
    }

    /// The number of set bits in a labeling, and the number of others.
    pub fn sizes_in(&self, labeling: usize) -> (f64, f64) {
        let smaller = self.sizes.0.min(self.sizes.1) as f64;
        let marked = self.marked.as_ref().map_or(smaller, |marked| marked[labeling]);
        (marked, self.rows() as f64 - marked)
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

    /// Every way to choose the rows of X within `strata` that have so many rows in each sample. They are in
    /// lexicographic order, which starts with the observed one.
    fn every_subset(strata: &[[usize; 2]], count: usize) -> Self {
        let [m, n] = [0, 1].map(|side| strata.iter().map(|counts| counts[side]).sum());
        let mut labels = Self { exhaustive: true, ..Self::zeros((m, n), count) };
        let mut chosen = Vec::from_iter(strata.iter().map(|&[m, _]| Vec::from_iter(0..m)));
        for labeling in 0..count {
            let (mut first, mut carries) = (0, true);
            for (chosen, &[m, n]) in chosen.iter_mut().zip(strata) {
                chosen.iter().for_each(|&i| labels.put_in_x(first + i, labeling));
                first += m + n;
                // A stratum that has run through its subsets starts again, and the next takes a step.
                if carries {
                    let movable = (0..m).rfind(|&k| chosen[k] < n + k);
                    let (start, next) = movable.map_or((0, 0), |k| (k, chosen[k] + 1));
                    chosen[start..].iter_mut().zip(next..).for_each(|(row, next)| *row = next);
                    carries = movable.is_none();
                }
            }
        }
        labels
    }

    pub(super) fn sign_flips(n: usize, most: usize, seed: u64) -> Self {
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
