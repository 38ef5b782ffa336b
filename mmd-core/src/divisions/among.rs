//! Sums over some of the pooled rows, in a time that does not grow with the others.

use faer::Mat;

use super::Divisions;
use crate::engine::project_rows;

impl Divisions<'_> {
    /// As [`centred_sums`](Self::centred_sums), for values that only these `rows` have. Each is centred on its mean
    /// among them, so that a sum does not follow the number of those rows in a sample.
    ///
    /// `fill` is given a number below `width`, and writes that value for each of the rows.
    ///
    /// # Panics
    /// If a row is out of range.
    pub fn centred_sums_among(
        &self,
        rows: &[u32],
        width: usize,
        mut fill: impl FnMut(usize, &mut [f32]),
    ) -> Vec<Vec<f64>> {
        let resampled = self.resampled.as_ref();
        let weighted = resampled.and_then(|resampled| resampled.weighted.as_ref());
        let weights = Vec::from_iter(
            rows.iter().map(|&row| weighted.map_or(1.0, |(weights, _)| weights[row as usize])),
        );

        let own = self.units.is_none().then(|| self.labels.of_rows(rows));
        let (labels, places) = match &self.units {
            Some(units) => {
                (&self.labels, rows.iter().map(|&row| units.of_row[row as usize]).collect())
            }
            None => (own.as_ref().unwrap_or(&self.labels), Vec::from_iter(0..rows.len() as u32)),
        };
        let (mut terms, mut values) = (Mat::zeros(labels.rows(), width), vec![0.0; rows.len()]);
        let mut masses = vec![0.0; labels.rows()];
        for (&place, &weight) in places.iter().zip(&weights) {
            masses[place as usize] += f64::from(weight);
        }
        let lean = weighted.map_or(0.0, |(_, balance)| balance.lean);
        let tilts =
            Vec::from_iter((0..labels.rows()).map(|place| {
                if labels.words(place, 0)[0] & 1 == 1 { 1.0 + lean } else { 1.0 - lean }
            }));
        let tilted =
            |terms: &[f64]| terms.iter().zip(&tilts).map(|(term, tilt)| term * tilt).sum::<f64>();
        let total = tilted(&masses).max(f64::MIN_POSITIVE);
        for k in 0..width {
            fill(k, &mut values);
            let terms = terms.col_as_slice_mut(k);
            for ((&place, value), weight) in places.iter().zip(&values).zip(&weights) {
                terms[place as usize] += f64::from(value * weight);
            }
            let mean = tilted(terms) / total;
            terms.iter_mut().zip(&masses).for_each(|(term, mass)| *term -= mean * mass);
        }
        let instructions = self.settings.tuning.instructions;
        let mut sums = project_rows(instructions, labels, 0, terms.as_ref(), self.is_sparse());
        for (k, sums) in sums.iter_mut().enumerate() {
            match resampled {
                Some(resampled) if resampled.is_bootstrap => {
                    let half = terms.col_as_slice(k).iter().sum::<f64>() / 2.0;
                    sums.iter_mut().for_each(|sum| *sum -= half);
                }
                Some(resampled) => resampled.centre_sums(sums, 0.0),
                None => {}
            }
        }
        sums
    }
}
