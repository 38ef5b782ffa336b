//! The windows that a check looks back over, in memory that grows with the logarithm of the longest.
//!
//! They are 1, 2, 4, … checks long. One of over 8 checks is looked at only 8 times as it passes, so all of them together
//! take as long as 5 would.

/// The times that a long window is looked at as it passes.
const LOOKS: u64 = 8;

/// A window is at most this many times as long as the reference, unless it is of one or two checks. The reference's own error
/// would be most of what a longer one sees.
pub(crate) const REACH: f64 = 2.0;

/// The checks from one look at a window of this `length` to the next.
pub(crate) fn stride(length: u64) -> u64 {
    (length / LOOKS).max(1)
}

/// The lengths of the windows that are looked at in a check with this `number`, from the shortest.
pub(crate) fn due(number: u64) -> impl Iterator<Item = u64> {
    (0..u64::BITS)
        .map(|power| 1 << power)
        .take_while(move |&length| length <= number && number.is_multiple_of(stride(length)))
}

/// The lengths of all windows, for checks of so many `rows` against a `reference` of so many.
pub(crate) fn lengths(rows: f64, reference: f64) -> Vec<u64> {
    (0..u64::BITS)
        .map(|power| 1 << power)
        .take_while(|&length| length <= 2 || length as f64 * rows <= REACH * reference)
        .collect()
}

/// The sums over all rows so far, and as they were at the start of each window.
pub(crate) struct Windows {
    pub sums: Vec<f64>,
    /// For each stride, the last few checks that are multiples of it, with the sums after each.
    rings: Vec<[(u64, Vec<f64>); LOOKS as usize]>,
}

impl Windows {
    /// For so many sums and a `reference` of so many rows, after the check with this `number`.
    pub fn new(width: usize, reference: f64, number: u64) -> Self {
        let longest = lengths(1.0, reference).last().copied().unwrap_or(1);
        let rings = vec![
            std::array::from_fn(|_| (u64::MAX, Vec::new()));
            stride(longest).ilog2() as usize + 1
        ];
        let mut windows = Self { sums: vec![0.0; width], rings };
        windows.remember(number);
        windows
    }

    /// Keeps the sums as they are after the check with this `number`.
    pub fn remember(&mut self, number: u64) {
        for (power, ring) in
            self.rings.iter_mut().enumerate().take(number.trailing_zeros() as usize + 1)
        {
            let (check, sums) = &mut ring[((number >> power) % LOOKS) as usize];
            *check = number;
            sums.clone_from(&self.sums);
        }
    }

    /// The sums at the start of the window of this `length` that ends with the check of this `number`.
    pub fn start(&self, number: u64, length: u64) -> Option<&[f64]> {
        let (power, start) = (stride(length).ilog2(), number - length);
        let (check, sums) = &self.rings.get(power as usize)?[((start >> power) % LOOKS) as usize];
        (*check == start).then_some(sums)
    }

    /// Each check from the `earliest` on whose sums are kept, with them. Some come twice.
    pub fn since(&self, earliest: u64) -> impl Iterator<Item = (u64, &[f64])> {
        let kept = self
            .rings
            .iter()
            .flatten()
            .filter(move |(check, _)| (earliest..u64::MAX).contains(check));
        kept.map(|(check, sums)| (*check, &sums[..]))
    }
}
