//! What an engine passes over: one number for each pair, and kernels as curves of that number.

use mmd_kernels::engine::{Distances, Form, Gram, Pilot, Tile};
use mmd_kernels::{Kernel, Pooled, Profile};

use super::row_sums::RowSums;
use super::run::Run;
use crate::arithmetic::row_effects;
use crate::error::{Result, finite};

/// Kernels that share a pass: radial ones on the same distances, or any other kernel alone.
pub(super) struct Group<'p> {
    distances: Option<Distances<'p>>,
    /// Positions in the list of kernels.
    pub members: Vec<usize>,
}

pub(super) fn group<'p>(pooled: &'p Pooled<'p>, kernels: &[Kernel]) -> Result<Vec<Group<'p>>> {
    let mut groups: Vec<Group> = Vec::new();
    for (index, kernel) in kernels.iter().enumerate() {
        kernel.check()?;
        let distances = match kernel {
            Kernel::Radial { family, .. } => Some(Distances::new(pooled, family)?),
            _ => None,
        };
        match groups.iter_mut().find(|group| distances.is_some() && group.distances == distances) {
            Some(group) => group.members.push(index),
            None => groups.push(Group { distances, members: vec![index] }),
        }
    }
    Ok(groups)
}

impl<'p> Group<'p> {
    /// The progress that [`Group::open`] makes.
    pub fn extra_work(&self, run: &Run) -> u64 {
        if self.distances.is_some() { 0 } else { run.design.count }
    }

    /// Packs the rows. Two metrics that started together would each do so.
    pub fn prepare(&self, run: &Run, counts: bool) {
        match &self.distances {
            Some(distances) if counts => _ = distances.narrow(run.instructions),
            Some(distances) => _ = distances.wide(run.instructions),
            None => {}
        }
    }

    pub fn open(
        &self,
        kernels: &'p [Kernel],
        run: &Run<'p>,
    ) -> Result<(Source<'p>, Vec<Curve<'p>>)> {
        let Some(distances) = &self.distances else {
            let gram = CentredGram::new(&kernels[self.members[0]], run)?;
            return Ok((Source::Gram(gram), vec![Curve::Identity]));
        };
        let median = distances.pilot().quantile(0.5);
        let curve = |&index: &usize| match &kernels[index] {
            Kernel::Radial { family, bandwidth } => Curve::Radial {
                profile: &family.profile,
                bandwidth: *bandwidth,
                form: family.profile.best_form(median / bandwidth),
            },
            _ => unreachable!("only radial kernels are grouped by their distances"),
        };
        Ok((Source::Distances(distances.clone()), self.members.iter().map(curve).collect()))
    }
}

/// A kernel as a function of its source's number, up to a constant.
#[derive(Clone, Copy)]
pub(super) enum Curve<'p> {
    Radial {
        profile: &'p Profile,
        bandwidth: f64,
        form: Form,
    },
    Identity,
    /// The constant 1, whose sums count pairs.
    One,
}

impl Curve<'_> {
    /// Replaces each number by the curve's value there.
    pub fn apply(&self, numbers: &mut [f64]) {
        match self {
            Self::Radial { profile, bandwidth, form } => profile.apply(numbers, *bandwidth, *form),
            Self::Identity => {}
            Self::One => numbers.fill(1.0),
        }
    }

    pub fn on(&self, numbers: &[f64]) -> Vec<f64> {
        let mut values = numbers.to_vec();
        self.apply(&mut values);
        values
    }

    /// The kernel less the curve.
    pub fn constant(&self) -> f64 {
        match self {
            Self::Radial { profile, form: Form::Lowered, .. } => profile.at(0.0),
            _ => 0.0,
        }
    }
}

/// One number for each pair of pooled rows.
pub(super) enum Source<'p> {
    Distances(Distances<'p>),
    Gram(CentredGram<'p>),
}

/// Fills the rectangle that a tile is placed on.
pub(super) type Filler<'s, T> = Box<dyn Fn(&mut Tile<T>) + Sync + 's>;

impl Source<'_> {
    pub fn between(&self, i: usize, j: usize) -> f64 {
        match self {
            Self::Distances(distances) => distances.between(i, j),
            Self::Gram(centred) => centred.gram.between(i, j) - centred.shift(i, j),
        }
    }

    pub fn pilot(&self) -> &Pilot {
        match self {
            Self::Distances(distances) => distances.pilot(),
            Self::Gram(centred) => &centred.pilot,
        }
    }

    /// If all rows but at most one are identical, the distance to that one, or else 0.
    pub fn only_distance(&self) -> Option<f64> {
        let Self::Distances(distances) = self else { return None };
        distances.is_trivial().then(|| distances.pilot().positive().first().map_or(0.0, |&r| r))
    }

    /// The kernel's mean square, if centring has made the numbers unable to give it.
    pub fn mean_square(&self) -> Option<f64> {
        match self {
            Self::Distances(_) => None,
            Self::Gram(centred) => Some(centred.mean_square),
        }
    }

    /// The numbers in double precision.
    pub fn wide(&self, run: &Run) -> Filler<'_, f64> {
        match self {
            Self::Distances(distances) => {
                let wide = distances.wide(run.instructions);
                Box::new(move |tile| wide.fill(tile))
            }
            Self::Gram(centred) => Box::new(|tile| centred.fill(tile)),
        }
    }

    /// The numbers in single precision, and the unit that they are multiples of.
    pub fn narrow(&self, run: &Run) -> (Filler<'_, f32>, f64) {
        match self {
            Self::Distances(distances) => {
                let narrow = distances.narrow(run.instructions);
                (Box::new(move |tile| narrow.fill(tile)), narrow.unit())
            }
            Self::Gram(centred) => {
                let unit = centred.mean_square.sqrt().max(f64::MIN_POSITIVE);
                (Box::new(move |tile| centred.fill_narrow(tile, unit)), unit)
            }
        }
    }
}

/// A Gram matrix less its row and column effects (U-centred). MMD² ignores those effects, and what
/// is left is spread widely enough to be binned by value. On an incomplete design only a constant
/// cancels, so only the mean is taken off.
pub(super) struct CentredGram<'p> {
    gram: Gram<'p>,
    effects: Vec<f64>,
    mean_square: f64,
    pilot: Pilot,
}

impl<'p> CentredGram<'p> {
    fn new(kernel: &'p Kernel, run: &Run<'p>) -> Result<Self> {
        let gram = Gram::for_mmd(run.pooled, kernel, run.instructions)?;
        let sums = RowSums::of_gram(&gram, run.design, run.labels.sizes.0, run.tracker)?;
        let pairs = run.design.count as f64;
        let mean_square = finite(sums.total_squares() / pairs, kernel)?;
        let effects = match run.design.is_complete() {
            true => row_effects(&sums.totals().collect::<Vec<_>>()),
            false => vec![sums.total() / pairs / 2.0; run.design.rows],
        };
        let pilot = gram.pilot(|i, j, value| value - (effects[i] + effects[j]));
        Ok(Self { gram, effects, mean_square, pilot })
    }

    fn shift(&self, i: usize, j: usize) -> f64 {
        self.effects[i] + self.effects[j]
    }

    fn fill(&self, tile: &mut Tile<f64>) {
        self.gram.fill(tile);
        for i in tile.rows() {
            let others = &self.effects[tile.columns()];
            for (value, other) in tile.row_mut(i).iter_mut().zip(others) {
                *value -= self.effects[i] + other;
            }
        }
    }

    fn fill_narrow(&self, tile: &mut Tile<f32>, unit: f64) {
        let mut wide = Tile::default();
        wide.place(tile.rows(), tile.columns());
        self.fill(&mut wide);
        for i in tile.rows() {
            for (narrow, value) in tile.row_mut(i).iter_mut().zip(wide.row(i)) {
                *narrow = (value / unit) as f32;
            }
        }
    }
}
