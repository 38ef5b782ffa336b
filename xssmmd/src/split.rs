//! The two halves of the labelled rows: one gives the witness, and the other evaluates it.

use mmd_core::extension::Tracker;
use mmd_core::kernels::engine::Draw;
use mmd_core::kernels::{Kernel, Pooled};
use mmd_core::{Error, Result, witness};

use crate::algebra::{bounds, mean, scatter};
use crate::settings::Form;
use crate::streams;
use crate::{CrossSettings, salt};

/// The pairs × columns between two reports of progress.
const TERMS: usize = 1 << 32;

/// How rows are divided into halves and folds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Split {
    /// The halves are drawn at random, so that the order of the rows does not matter.
    #[default]
    Shuffled,
    /// The first ⌊n/2⌋ rows evaluate, and the rest give the witness; folds are first and second halves.
    /// The level then holds only if the rows are in random order.
    InOrder,
}

/// One sample's labelled rows.
pub(crate) struct Halves {
    pub witness_rows: Vec<usize>,
    pub evaluation_rows: Vec<usize>,
    /// The witness at each evaluation row, in a unit that both samples share.
    pub values: Vec<f64>,
}

/// One sample's estimate of the mean of the witness.
#[derive(Clone, Copy)]
pub(crate) struct Mean {
    pub estimate: f64,
    pub variance: f64,
}

/// The witness of one half, at the rows of the other.
pub(crate) struct Witness {
    pub kernel: Kernel,
    /// The halves of X and of Y.
    pub halves: [Halves; 2],
    /// What a difference of 1 in the values stands for.
    unit: f64,
}

impl Witness {
    /// `salt` joins the seed of the split.
    pub fn new(pooled: &Pooled, settings: &CrossSettings, salt: u64) -> Result<Self> {
        let (samples, (m, n)) = (pooled.samples("a split of the rows")?, pooled.sizes());
        settings.check(pooled)?;

        let mut draw = Draw::new(settings.seed ^ salt ^ salt::of_responses(pooled), streams::SPLIT);
        let mut halves = [m, n].map(|rows| {
            let mut evaluation_rows: Vec<usize> = (0..rows).collect();
            if settings.split == Split::Shuffled {
                draw.shuffle(&mut evaluation_rows);
            }
            let witness_rows = evaluation_rows.split_off(rows / 2);
            Halves { witness_rows, evaluation_rows, values: Vec::new() }
        });

        let [x, y] = [0, 1].map(|side| samples[side].select(&halves[side].witness_rows));
        let mut resolved = settings.kernel.resolve(&Pooled::new(&x, &y)?)?;
        if resolved.len() != 1 {
            return Err(Error::OneKernel { kernels: resolved.len() });
        }
        let (tracker, anchors) = (Tracker::new(settings.on_progress.clone()), x.rows() + y.rows());
        tracker.plan((m + n - anchors) as u64 * anchors as u64);
        let together = (TERMS / anchors / x.columns().max(16)).max(1024);
        for (half, sample) in halves.iter_mut().zip(samples) {
            for rows in half.evaluation_rows.chunks(together) {
                half.values.extend(witness(&resolved[0], &x, &y, sample.select(rows))?);
                tracker.advance(rows.len() as u64 * anchors as u64)?;
            }
        }
        let unit = standardise(&mut halves);
        Ok(Self { kernel: resolved.remove(0), halves, unit })
    }

    /// The values of X and then of Y.
    pub fn pooled_values(&self) -> Vec<f64> {
        [&self.halves[0].values[..], &self.halves[1].values].concat()
    }

    /// The variance of the witness over both evaluation halves. Under the null hypothesis the samples
    /// share it, and pooling guards against one that happens to lack a rare value.
    pub fn spread(&self) -> f64 {
        let pooled = self.pooled_values();
        scatter(&pooled) / (pooled.len() - 1) as f64
    }

    /// xMMD's estimates.
    pub fn plain_means(&self, form: Form) -> [Mean; 2] {
        self.halves.each_ref().map(|Halves { values, .. }| {
            let rows = values.len() as f64;
            let spread = if form == Form::Paper { scatter(values) / rows } else { self.spread() };
            Mean { estimate: mean(values), variance: spread / rows }
        })
    }

    /// μ_X − μ_Y in the kernel's own units.
    pub fn mmd2(&self, [x, y]: &[Mean; 2]) -> f64 {
        (x.estimate - y.estimate) * self.unit
    }
}

/// Maps the values into −1 to 1, or to 0 if they are all equal, and returns the unit.
/// No statistic changes, and regressors see targets of an ordinary size.
fn standardise(halves: &mut [Halves; 2]) -> f64 {
    let (low, high) = bounds(halves.iter().flat_map(|half| &half.values));
    let centre = low.midpoint(high);
    let all = halves.iter_mut().flat_map(|half| half.values.iter_mut());
    let all: Vec<&mut f64> = all.collect();
    let radius = all.iter().map(|value| (**value - centre).abs()).fold(f64::MIN_POSITIVE, f64::max);
    all.into_iter().for_each(|value| *value = (*value - centre) / radius);
    radius
}
