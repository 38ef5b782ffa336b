//! Where to put the bins: as few as give every curve the accuracy that it needs.
//!
//! A segment that holds a share p of the pairs, over which a curve moves by Δ, adds p·Δ²/(12c²) to the
//! curve's squared error when it is cut into c bins. For a given number of bins the sum is least when
//! c is proportional to the cube root of p·Δ² (Panter and Dite, 1951).

use mmd_kernels::engine::Pilot;

use super::bins::{
    Bins, FINITE, NEGATIVE, Occupied, SEGMENTS, SEGMENTS_PER_OCTAVE, STEPS_PER_SEGMENT, number_at,
    segment_of, step_of,
};
use crate::arithmetic::standard_deviation;
use crate::engine::source::Curve;

/// The error aimed at. It leaves room for the pilot to be wrong.
const TARGET: f64 = 0.007;

/// Fewer bins than this would save too little time to be worth the risk of a second pass.
const FEWEST_BINS: f64 = 256.0;

/// How far beyond the pilot's smallest and largest numbers pairs are expected.
const OCTAVES_BELOW: usize = 8;
const OCTAVES_ABOVE: usize = 4;

/// The least share of a bin for a segment that may hold pairs, so that a later attempt knows where they are.
const LEAST_SHARE: f64 = 0.125;

/// The segments that are expected to hold pairs, ascending, each with its share of them.
pub(super) struct Masses(Vec<(usize, f64)>);

impl Masses {
    /// Zero has its own bin, and needs no share.
    fn from_dense(masses: Vec<f64>) -> Self {
        let expected = |&(segment, mass): &(usize, f64)| {
            mass > 0.0 && segment > 0 && segment % NEGATIVE < FINITE
        };
        Self(masses.into_iter().enumerate().filter(expected).collect())
    }

    /// The pilot's numbers, and thin tails around those of each sign.
    fn from_pilot(pilot: &Pilot, unit: f64) -> Self {
        let segment = |number: f64| segment_of(step_of((number / unit) as f32));
        let numbers = pilot.cycles().as_flattened();
        let one = 1.0 / numbers.len() as f64;
        let mut masses = vec![0.0; SEGMENTS];
        numbers.iter().for_each(|&number| masses[segment(number)] += one);
        // The list of positive numbers knows of rare ones that the cycles missed.
        for &number in pilot.positive() {
            masses[segment(number)] += one / pilot.positive().len() as f64;
        }
        for masses in masses.chunks_mut(NEGATIVE) {
            let Some(low) = (1..NEGATIVE).find(|&segment| masses[segment] > 0.0) else { continue };
            let high = masses.iter().rposition(|&mass| mass > 0.0).unwrap_or(low);
            // An empty stretch between two pilot pairs is as likely to hold a pair as their places.
            for gap in masses[low..high].chunk_by_mut(|a, b| *a == 0.0 && *b == 0.0) {
                let length = gap.len() as f64;
                gap.iter_mut().for_each(|mass| *mass = mass.max(one / length));
            }
            // So is each tail, which halves with each octave below and four times as fast above.
            let octave = SEGMENTS_PER_OCTAVE as f64;
            let (below, rest) = masses.split_at_mut(low);
            let below = below.iter_mut().rev().take(OCTAVES_BELOW * SEGMENTS_PER_OCTAVE);
            let above = rest[high - low..].iter_mut().take(OCTAVES_ABOVE * SEGMENTS_PER_OCTAVE);
            add_tail(below, one, (-1.0 / octave).exp2());
            add_tail(above, 2.0 * one, (-4.0 / octave).exp2());
        }
        Self::from_dense(masses)
    }

    /// What a pass found, with each bin's pairs spread evenly over its steps.
    pub fn observed(occupied: &[Occupied]) -> Self {
        let pairs: u64 = occupied.iter().map(|bin| bin.pairs).sum();
        let mut masses = vec![0.0; SEGMENTS];
        for Occupied { steps, pairs: own, .. } in occupied {
            let density = *own as f64 / pairs as f64 / steps.len() as f64;
            let (low, high) = (segment_of(steps.start), segment_of(steps.end - 1));
            for (segment, mass) in (low..).zip(&mut masses[low..=high]) {
                let first = segment as u32 * STEPS_PER_SEGMENT;
                let overlap = steps.end.min(first + STEPS_PER_SEGMENT) - steps.start.max(first);
                *mass += density * f64::from(overlap);
            }
        }
        Self::from_dense(masses)
    }
}

/// Spreads `total` over the segments in geometric progression.
fn add_tail<'m>(masses: impl Iterator<Item = &'m mut f64>, total: f64, ratio: f64) {
    masses.fold(total * (1.0 - ratio), |added, mass| {
        *mass += added;
        added * ratio
    });
}

/// What the pilot suggests of where the pairs lie and of each curve's scale.
pub(super) fn guess(pilot: &Pilot, curves: &[Curve], unit: f64) -> (Masses, Vec<f64>) {
    // The alternating sum around a cycle has four times the U-centred matrix's mean square.
    let scale = |curve: &Curve| {
        let values = curve.on(pilot.cycles().as_flattened());
        let sums = values.as_chunks().0.iter().map(|[ab, bc, cd, da]| ab - bc + cd - da);
        let scale = (sums.map(|sum| sum * sum).sum::<f64>() / values.len() as f64).sqrt();
        // With rare values every sum may be 0, although the matrix is not.
        scale.max(0.03 * standard_deviation(&values))
    };
    (Masses::from_pilot(pilot, unit), curves.iter().map(scale).collect())
}

/// Returns at most `most` bins, and whether they can be expected to suffice for any of the curves.
pub(super) fn bins(
    Masses(masses): &Masses,
    curves: &[Curve],
    scales: &[f64],
    unit: f64,
    most: usize,
) -> (Bins, bool) {
    let number = |segment: usize| unit * number_at(segment as f64 * f64::from(STEPS_PER_SEGMENT));
    let ends: Vec<f64> = masses.iter().flat_map(|&(s, _)| [number(s), number(s + 1)]).collect();

    // What each segment would add to a curve's squared error, over the target's, if it were one bin.
    let costs = |(curve, scale): (&Curve, &f64)| -> Vec<f64> {
        let values = curve.on(&ends);
        let moves = values.as_chunks().0.iter().map(|[low, high]| (high - low) / (scale * TARGET));
        moves.zip(masses).map(|(change, (_, mass))| mass * change * change / 12.0).collect()
    };
    let mut costs: Vec<Vec<f64>> = curves.iter().zip(scales).map(costs).collect();
    costs.retain(|costs| costs.iter().all(|cost| cost.is_finite()));
    let mut shares = allocate(&costs, masses.len());
    if shares.iter().sum::<f64>() > most as f64 {
        let alone = |costs: &Vec<f64>| costs.iter().map(|cost| cost.cbrt()).sum::<f64>().powf(1.5);
        costs.retain(|costs| alone(costs) <= most as f64);
        shares = allocate(&costs, masses.len());
    }

    let wanted = shares.iter().sum::<f64>().max(1.0);
    let mut stretch = wanted.clamp(FEWEST_BINS, most as f64) / wanted;
    loop {
        let least = LEAST_SHARE * stretch.min(1.0);
        let share = |(&(segment, _), share): (_, &f64)| (segment, least.max(share * stretch));
        if let Some(bins) = Bins::new(masses.iter().zip(&shares).map(share), most) {
            return (bins, !costs.is_empty());
        }
        stretch *= 0.9;
    }
}

/// Shares that follow the neediest curve in each segment, and bring the worst curve to the target.
fn allocate(costs: &[Vec<f64>], segments: usize) -> Vec<f64> {
    let neediest = |segment| costs.iter().map(|costs| costs[segment]).fold(0.0, f64::max);
    let shape = (0..segments).map(|segment| f64::cbrt(neediest(segment)).max(1e-100));
    let shape: Vec<f64> = shape.collect();
    let squared_error = |costs: &Vec<f64>| -> f64 {
        costs.iter().zip(&shape).map(|(cost, share)| cost / (share * share)).sum()
    };
    let stretch = costs.iter().map(squared_error).fold(0.0, f64::max).sqrt();
    shape.into_iter().map(|share| share * stretch).collect()
}
