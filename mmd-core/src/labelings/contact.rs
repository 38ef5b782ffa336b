//! What is left of a series' dependence between neighbouring blocks.
//!
//! The observed labeling keeps nearly every block beside its neighbour, and a random one does not. If
//! neighbours are alike, the observed statistic is therefore too large. For a kernel on many columns that
//! bias can be several standard deviations, even with long blocks.

use super::bits::LabelingBits;
use super::units::Units;

/// For each labeling, the correlation between the labels of neighbouring blocks, from −1 to 1.
pub(crate) struct Contact(pub Vec<f64>);

impl Contact {
    /// `labels` has a row for each of the `units`.
    pub fn new(units: &Units, labels: &LabelingBits) -> Option<Self> {
        if units.neighbours.is_empty() {
            return None;
        }
        let mut sums = [(); 3].map(|()| vec![0.0; labels.count.next_multiple_of(64)]);
        let mut add = |sum: usize, bits: &dyn Fn(usize) -> u64| {
            for (first, sums) in (0..).step_by(64).zip(sums[sum].chunks_mut(64)) {
                let mut bits = bits(first);
                while bits != 0 {
                    sums[bits.trailing_zeros() as usize] += 1.0;
                    bits &= bits - 1;
                }
            }
        };
        let word = |unit: usize, first: usize| labels.words(unit, first)[0];
        (0..units.len()).for_each(|unit| add(0, &|first| word(unit, first)));
        for &[a, b] in &units.neighbours {
            add(1, &|first| word(a, first) & word(b, first));
            add(2, &|first| word(a, first) ^ word(b, first));
        }
        let (count, pairs) = (units.len() as f64, units.neighbours.len() as f64);
        let correlation = |labeling: usize| {
            let [marked, both, one] = sums.each_ref().map(|sums| sums[labeling]);
            let share = marked / count;
            (both - share * (2.0 * both + one) + share * share * pairs)
                / (marked * (1.0 - share)).max(1e-9)
        };
        Some(Self((0..labels.count).map(correlation).collect()))
    }

    /// Takes from a statistic that is quadratic in the labels its regression on the contact. That is
    /// nearly the same as leaving out the pairs of rows from neighbouring blocks.
    pub fn remove_from(&self, values: &mut [f64]) {
        // The observed labeling is left out of the fit, since its value may be drift.
        let (others, count) =
            (self.0[1..].iter().zip(&values[1..]), (values.len() - 1).max(1) as f64);
        let (contact, value) =
            others.clone().fold((0.0, 0.0), |(c, v), (a, b)| (c + a / count, v + b / count));
        let (products, squares) = others.fold((0.0, 0.0), |(products, squares), (a, b)| {
            (products + (a - contact) * (b - value), squares + (a - contact) * (a - contact))
        });
        // With few labelings the slope is noisy. This ridge holds what that adds to the observed value's
        // variance to a sixteenth.
        let ridge = 4.0 * (self.0[0] - contact).powi(2) + 1e-9;
        let slope = products / (squares + ridge);
        values.iter_mut().zip(&self.0).for_each(|(value, a)| *value -= slope * (a - contact));
    }
}
