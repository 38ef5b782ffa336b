//! The views in two steps: fitted to some rows, and then applied to any others.

use mmd_core::Result;
use mmd_core::kernels::engine::{Draw, vectorised};
use mmd_table::Comparison;
use rayon::prelude::*;

use crate::coordinates::{Coordinates, listed};
use crate::correlated::Correlated;
use crate::covariance::Covariance;
use crate::dependence::sum_of;
use crate::encoding::{MISSING_CODE, NormalScores, Sketch, encode};
use crate::sorted::between;
use crate::spaces::{Space, Whitenings};
use crate::statistics::sketch::{LANDMARKS, Landmarks};
use crate::statistics::terms::{Kinds, Terms};
use crate::streams;
use crate::survey::{LEARNING, Survey};
use crate::views::View;

/// The fewest and the most pairs whose correlation is followed. Between them, the clear ones are.
const PAIRS: [usize; 2] = [3, 12];

/// What one of a view's numbers or points is about.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Measure {
    /// The view that it belongs to.
    pub view: View,
    /// The positions of the columns that it speaks of. There are none if it speaks of all.
    pub columns: Vec<usize>,
    /// If its values are codes and not amounts, their number.
    pub codes: Option<usize>,
}

/// What the views make of [`Views::BAND`] rows.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Viewed {
    /// The first of the [measures](Views::measures) in every row, then the second, and so on.
    pub measures: Vec<f64>,
    /// The [points](Views::clouds) of the first row one after another, then those of the second, and so on.
    pub points: Vec<f32>,
    features: Vec<f32>,
}

/// Gives a value of one part the code that a sketch would give it.
enum Coder {
    /// A code for each level.
    Levels(Vec<u16>),
    /// The ascending bounds between the codes that follow [`MISSING_CODE`].
    Ranks(Vec<f64>),
}

impl Coder {
    /// From the `codes` that some `values` have.
    fn new(values: &[f64], codes: &[u16], levels: Option<usize>) -> Self {
        let mut seen =
            Vec::from_iter(values.iter().zip(codes).filter(|(value, _)| !value.is_nan()));
        if let Some(levels) = levels {
            let mut of_levels = vec![0; levels];
            seen.into_iter().for_each(|(&level, &code)| of_levels[level as usize] = code);
            return Self::Levels(of_levels);
        }
        seen.sort_unstable_by(|a, b| a.0.total_cmp(b.0));
        let steps = seen.array_windows().filter(|[low, high]| low.1 != high.1);
        Self::Ranks(steps.map(|[low, high]| between(*low.0, *high.0)).collect())
    }

    #[inline]
    fn code(&self, value: f64) -> u16 {
        match self {
            _ if value.is_nan() => MISSING_CODE as u16,
            Self::Levels(codes) => codes.get(value as usize).copied().unwrap_or(0),
            Self::Ranks(bounds) => {
                (MISSING_CODE + 1 + bounds.partition_point(|&bound| bound <= value)) as u16
            }
        }
    }
}

/// The default test's views of whole rows, fitted to some rows so that they can be applied to others.
///
/// Each row gets some numbers and some points that depend on it alone. A change in the distribution of a number, or in the
/// mean of a point, is what that view would see in a test.
///
/// ```
/// use mmd_drift::{Comparison, Selection, Table, View, Viewed, Views};
///
/// let rows = Vec::from_iter((0..200).map(f64::from).map(|i| [i.sin(), i.sin() + 0.1 * (i * i).cos()]));
/// let [x, y] = [&rows[..100], &rows[100..]].map(Table::from_sample);
/// let views = Views::fit(&Comparison::new(&x, &y, &Selection::default())?, 0)?;
/// let residual = views.measures().iter().position(|one| one.view == View::Residuals).unwrap();
///
/// // The first row keeps to the pattern, and the others break it.
/// let mut viewed = Viewed::default();
/// views.apply(|part, row| if row > 0 && part == 1 { -0.5 } else { 0.5 }, &mut viewed);
/// assert!(matches!(viewed.measures[residual * Views::BAND..], [usual, odd, ..] if usual < 1.0 && odd > 5.0));
/// # Ok::<(), mmd_drift::Error>(())
/// ```
pub struct Views {
    coders: Vec<Coder>,
    coordinates: Coordinates,
    whitenings: Option<Whitenings>,
    terms: Terms,
    landmarks: Landmarks,
    measures: Vec<Measure>,
    clouds: Vec<(Measure, usize)>,
}

impl Views {
    /// The views are applied to so many rows at a time. A row's numbers then have the same bits whatever its neighbours.
    pub const BAND: usize = 16;

    /// The local view tells which of so many landmark rows is the nearest.
    const CELLS: usize = 16;

    /// Learns from the pooled rows of a `comparison`, of which a few thousand are enough.
    pub fn fit(comparison: &Comparison, seed: u64) -> Result<Self> {
        let rows = comparison.sizes().0 + comparison.sizes().1;
        let (survey, normal) = (Survey::new(rows, seed, true), NormalScores::new(LEARNING));
        let mut codes = vec![0; comparison.parts().len() * rows];
        let one = |(part, codes): (usize, &mut [u16])| {
            let cells = comparison.cells(part, None);
            let sketch = Sketch { draw: Draw::new(seed, streams::KNOTS), codes };
            let found = encode(cells.clone(), &normal, Some(sketch)).map(|found| (part, found.1));
            (Coder::new(&cells.values, codes, cells.levels.map(<[_]>::len)), found)
        };
        let (coders, found): (Vec<_>, Vec<_>) =
            codes.par_chunks_mut(rows).enumerate().map(one).unzip();
        let mut coordinates =
            Coordinates::new(comparison, found.into_iter().flatten().collect(), codes, rows);
        coordinates.arrange(comparison, &survey.few, |_| 1.0);

        let covariances = Covariance::of_blocks(&coordinates);
        let mut correlated = Correlated::new(&coordinates, &covariances, &survey.few);
        correlated.tested.truncate(correlated.clear.len().clamp(PAIRS[0], PAIRS[1]));
        let (scaled, whitened) =
            (Space::scaled(&coordinates), Space::whitened(&coordinates, &covariances));
        let terms =
            Terms::new([&scaled, &whitened], (&covariances, correlated), &survey.few, false);
        let landmarks = Landmarks::new(&scaled, &survey.random)?;

        let of = |view, own: &[usize]| {
            let mut columns =
                Vec::from_iter(own.iter().map(|&k| comparison.owner(coordinates.part(k))));
            columns.dedup();
            Measure { view, columns, codes: None }
        };
        let Kinds { row_means, extremes, covariance, .. } = terms.counts;
        let pairs =
            terms.correlated.tested.iter().map(|pair| of(View::Correlations, &pair.coordinates));
        let of_all = [
            (View::RowMeans, row_means),
            (View::Extremes, extremes),
            (View::Covariance, covariance),
        ];
        let blocks = || coordinates.groups().skip(1);
        let measures = pairs
            .chain(of_all.into_iter().flat_map(|(view, count)| vec![of(view, &[]); count]))
            .chain(terms.predicted.iter().map(|&k| of(View::Residuals, &[k])))
            .chain(blocks().map(|block| of(View::Covariance, &[block.start])))
            .chain([
                of(View::Spread, &[]),
                Measure { codes: Some(Self::CELLS), ..of(View::Local, &[]) },
            ])
            .collect();
        let clouds = [View::Joint, View::Whitened].into_iter().flat_map(|view| {
            let singles = (of(view, &[]), coordinates.singles());
            std::iter::once(singles)
                .chain(blocks().map(move |block| (of(view, &[block.start]), block.len())))
        });
        let clouds = clouds.filter(|(_, width)| *width > 0).collect();
        let whitenings = whitened.whitenings;
        Ok(Self { coders, coordinates, whitenings, terms, landmarks, measures, clouds })
    }

    /// What each of a row's numbers is about.
    pub fn measures(&self) -> &[Measure] {
        &self.measures
    }

    /// What each of a row's points is about, and the number of its coordinates.
    pub fn clouds(&self) -> &[(Measure, usize)] {
        &self.clouds
    }

    /// Views [`BAND`](Self::BAND) rows. `cell` gives the value of a [part](Comparison::parts) in a row, which for a level
    /// is its position among the fitted ones, or any beyond those.
    pub fn apply(&self, cell: impl Fn(usize, usize) -> f64, viewed: &mut Viewed) {
        const BAND: usize = Views::BAND;
        let Viewed { measures, points, features } = viewed;
        let coordinates =
            self.coordinates.of_other_rows(BAND, cell, |part, value| self.coders[part].code(value));
        let spaces = [None, self.whitenings.clone()]
            .map(|whitenings| Space::of_few(&coordinates, whitenings));
        measures.resize(self.measures.len() * BAND, 0.0);
        let (terms, rest) = measures.split_at_mut(self.terms.width() * BAND);
        self.terms.fill(spaces.each_ref(), &listed(0..BAND), terms);

        let width = spaces[0].width();
        let [scaled, whitened] = spaces.map(|space| space.into_points().values);
        features.resize(self.landmarks.features() * BAND, 0.0);
        self.landmarks.fill(&scaled, features);
        let [lengths @ .., spread, nearest] = rest.as_chunks_mut::<BAND>().0 else { return };
        for (lengths, block) in lengths.iter_mut().zip(coordinates.groups().skip(1)) {
            for (length, point) in lengths.iter_mut().zip(whitened.chunks(width)) {
                *length = sum_of(&point[block.clone()], |value| value * value).into();
            }
        }
        // These are the values of the second narrowest kernel, and of the widest.
        let of_landmarks = features.as_chunks::<BAND>().0;
        let (narrow, wide) = (
            &of_landmarks[LANDMARKS..2 * LANDMARKS],
            &of_landmarks[3 * LANDMARKS..][..Self::CELLS],
        );
        vectorised(
            #[inline(always)]
            || {
                let sums = narrow
                    .iter()
                    .fold([0.0; BAND], |sums, more| std::array::from_fn(|k| sums[k] + more[k]));
                let (mut best, mut place) = ([0.0_f32; BAND], [0.0_f32; BAND]);
                for (landmark, values) in wide.iter().enumerate() {
                    place = std::array::from_fn(|k| {
                        if values[k] > best[k] { landmark as f32 } else { place[k] }
                    });
                    best =
                        std::array::from_fn(
                            |k| if values[k] > best[k] { values[k] } else { best[k] },
                        );
                }
                (*spread, *nearest) = (sums.map(f64::from), place.map(f64::from));
            },
        );
        points.clear();
        for (scaled, whitened) in scaled.chunks(width).zip(whitened.chunks(width)) {
            points.extend(&scaled[..coordinates.len()]);
            points.extend(&whitened[..coordinates.len()]);
        }
    }
}
