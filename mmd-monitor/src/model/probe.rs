//! Sets of rows, such as those with a price above 12.5. A probe tells which of up to 16 sets a row is in.

use mmd_drift::Fault;

/// The sets of one probe, which are the bits of its mask.
pub(crate) const LANES: usize = 16;

/// The most bounds that a number is compared with.
pub(crate) const BOUNDS: usize = 16;

/// Which rows a set holds, by the number that it looks at.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Shape {
    Below(f64),
    Above(f64),
    Between(f64, f64),
    Outside(f64, f64),
    /// Those outside this range, or between 0 and this small number.
    Gross([f64; 2], f64),
    Missing,
    /// Those with this level, item or code.
    Level(usize),
    /// Those with a level that the reference lacks.
    NewLevels,
    /// Those with any of many levels.
    SomeLevels,
    /// Those whose cell is the same as in so many rows before.
    Repeats(u32),
    /// Those above or below the median that have a level of the input at this position.
    Within {
        input: usize,
        level: usize,
        is_above: bool,
    },
}

impl Shape {
    /// Whether it is a kind of cell that no tolerance covers, if it becomes far more common.
    pub fn is_fault(self) -> bool {
        self.fault().is_some()
    }

    pub fn fault(self) -> Option<Fault> {
        match self {
            Self::Gross(..) => Some(Fault::GrossValues),
            Self::Missing => Some(Fault::MissingCells),
            Self::NewLevels => Some(Fault::NewLevels),
            _ => None,
        }
    }

    /// Whether too few rows in it are a change too.
    pub fn has_two_sides(self) -> bool {
        !matches!(self, Self::Gross(..) | Self::NewLevels | Self::Repeats(_))
    }
}

/// A set of rows, with what the reference says of it.
#[derive(Clone, Debug)]
pub(crate) struct Set {
    /// The position of the number that it looks at.
    pub input: usize,
    pub shape: Shape,
    /// What is added to the reference's rows inside and outside it: nothing if it ends at an order statistic, and else
    /// the ½ of Jeffreys' prior.
    pub prior: f64,
    /// Its share of the reference.
    pub share: f64,
    /// The variance of its count on independent rows, as a multiple of the binomial one.
    pub excess: f64,
    /// Its share of the budget, and later the logarithm of that.
    pub weight: f64,
}

impl Set {
    pub fn new(input: usize, shape: Shape) -> Self {
        Self { input, shape, prior: 0.5, share: 0.0, excess: 1.0, weight: 0.0 }
    }
}

pub(crate) enum Rule {
    /// The mask of a number is at the count of bounds below it. A missing one has the last.
    Cuts { input: usize, bounds: [f64; BOUNDS], masks: [u16; BOUNDS + 2] },
    /// Each level has a mask, and so has a missing cell.
    Levels { input: usize, masks: Vec<u16>, missing: u16 },
    /// A row is in each set whose input is 1.
    Items,
    /// The mask depends on the rows before, and is [filled in](super::repeats) later. Such probes come last.
    Repeats,
    /// The rows with one of the first 8 levels that are `ranked`, on either side of a number's median.
    Within { levels: usize, ranked: Vec<u8>, number: usize, median: f64 },
}

pub(crate) struct Probe {
    pub rule: Rule,
    pub sets: Vec<Set>,
    /// Whether its sets were chosen with the learning rows in sight, so that only the others may be counted.
    pub is_learned: bool,
}

impl Probe {
    /// The sets that a row with these `inputs` is in.
    #[inline(always)]
    pub fn mask(&self, inputs: &[f64]) -> u16 {
        let input = |k: usize| inputs[k];
        match &self.rule {
            Rule::Cuts { input: k, bounds, masks } => {
                let value = input(*k);
                let below = bounds.iter().map(|&bound| usize::from(bound < value)).sum();
                masks[if value.is_nan() { BOUNDS + 1 } else { below }]
            }
            Rule::Levels { input: k, masks, missing } => {
                let value = input(*k);
                if value.is_nan() { *missing } else { masks[value as usize] }
            }
            Rule::Items => self
                .sets
                .iter()
                .rev()
                .fold(0, |mask, set| mask << 1 | u16::from(input(set.input) == 1.0)),
            Rule::Repeats => 0,
            Rule::Within { levels, ranked, number, median } => {
                match [input(*levels), input(*number)] {
                    [level, value] if level.is_nan() || value.is_nan() => 0,
                    [level, value] => {
                        let lane =
                            2 * u32::from(ranked[level as usize]) + u32::from(value > *median);
                        1_u16.checked_shl(lane).unwrap_or(0)
                    }
                }
            }
        }
    }
}

/// Adds a row's `weight` to the count of each set in its `mask`.
#[inline(always)]
pub(crate) fn count(counts: &mut [f64; LANES], mask: u16, weight: f64) {
    for (lane, count) in counts.iter_mut().enumerate() {
        *count += if u64::from(mask) & 1 << lane != 0 { weight } else { 0.0 };
    }
}
