//! Random rows in two halves, so that what is learned on one can be measured on the other.

use std::collections::HashMap;

use mmd_core::kernels::engine::Draw;

use super::sampling::Sampling;

pub(super) struct Halves {
    /// The pooled rows that were chosen, in ascending order. The other fields follow it.
    pub rows: Vec<u32>,
    pub sampling: Sampling,
    /// Each one's half, 0 or 1.
    pub halves: Vec<u8>,
}

impl Halves {
    /// Up to `most` rows of each sample, from all that have any weight or from those `among` which to choose. There
    /// are none unless each sample has two.
    ///
    /// Rows of one group or block share a half, or a rule would know them again and the change would look too large.
    pub fn new(all: &Sampling, among: Option<&[u32]>, most: usize) -> Option<Self> {
        const LEFT_OUT: u8 = 2;
        let mut rows = among.map_or_else(|| Vec::from_iter(0..all.rows() as u32), <[_]>::to_vec);
        rows.retain(|&row| all.weight(row as usize) > 0.0);
        let m = rows.partition_point(|&row| all.side(row as usize) == 0);
        let mut draw = Draw::new(0, 0);
        let chosen = <[_; 2]>::from(rows.split_at_mut(m)).map(|rows| draw.choose(rows, most));
        chosen.iter().all(|rows| rows.len() >= 2).then_some(())?;

        let (mut marks, mut known) = (vec![LEFT_OUT; all.rows()], HashMap::new());
        let by_units = all.units.as_ref().is_some_and(|units| {
            chosen.iter().all(|rows| {
                let mut sizes = [0; 2];
                for &row in *rows {
                    let half =
                        *known.entry(units[row as usize]).or_insert(u8::from(sizes[1] < sizes[0]));
                    sizes[usize::from(half)] += 1;
                    marks[row as usize] = half;
                }
                !sizes.contains(&0)
            })
        });
        for rows in chosen.iter().filter(|_| !by_units) {
            rows.iter().enumerate().for_each(|(k, &row)| marks[row as usize] = (k % 2) as u8);
        }
        let (rows, halves): (Vec<_>, _) =
            (0..).zip(marks).filter(|&(_, mark)| mark != LEFT_OUT).unzip();
        Some(Self { sampling: all.among(&rows), rows, halves })
    }

    /// The half and the sample of the chosen row at this place.
    #[inline]
    pub fn quarter(&self, place: usize) -> [usize; 2] {
        [self.halves[place].into(), self.sampling.side(place)]
    }

    /// The places of the chosen rows that are in this half of this sample.
    pub fn places(&self, quarter: [usize; 2]) -> Vec<usize> {
        Vec::from_iter((0..self.rows.len()).filter(|&place| self.quarter(place) == quarter))
    }

    /// The chosen rows of each table, numbered within it. The reference has `m` rows.
    pub fn in_tables(&self, m: usize) -> [Vec<usize>; 2] {
        let (x, y) = self.rows.split_at(self.sampling.sizes[0]);
        [(x, 0), (y, m)].map(|(rows, first)| rows.iter().map(|&row| row as usize - first).collect())
    }

    /// For each half, each sample's weighted mean of these `values`.
    pub fn means(&self, values: impl Iterator<Item = f64>) -> [[f64; 2]; 2] {
        let mut sums = [[[0.0; 2]; 2]; 2];
        for (place, value) in values.enumerate().filter(|(_, value)| !value.is_nan()) {
            let ([half, side], weight) = (self.quarter(place), self.sampling.weight(place));
            sums[half][side][0] += weight * value;
            sums[half][side][1] += weight;
        }
        sums.map(|sums| sums.map(|[sum, weight]| sum / f64::max(weight, f64::MIN_POSITIVE)))
    }

    /// Puts the two halves' `values` on one scale: standard deviations within the samples, from the middle between
    /// their means. Returns the gap between those.
    pub fn standardise(&self, values: &mut [f64]) -> f64 {
        let centres = self.means(values.iter().copied());
        let square = |(place, value): (usize, &f64)| {
            let [half, side] = self.quarter(place);
            (value - centres[half][side]).powi(2)
        };
        let variances = self.means(values.iter().enumerate().map(square));
        let gaps = centres.map(|[before, after]| after - before);
        // Without any spread within the samples, the gap is called 1000.
        let deviations = [0, 1].map(|half| {
            let deviation = variances[half][0].midpoint(variances[half][1]).sqrt();
            deviation.max(1e-3 * gaps[half].abs()).max(f64::MIN_POSITIVE)
        });
        for (value, half) in
            values.iter_mut().zip(self.halves.iter().map(|&half| usize::from(half)))
        {
            *value = (*value - centres[half][0].midpoint(centres[half][1])) / deviations[half];
        }
        (gaps[0] / deviations[0]).midpoint(gaps[1] / deviations[1])
    }
}
