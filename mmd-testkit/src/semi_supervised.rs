//! Seeded samples with responses for a few rows and covariates for many.

use crate::{Law, Table};

/// How a row's one response and its covariates arise.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Link {
    /// Ten normal covariates with this correlation. The response is the sum of the first and the
    /// last two, as in the first scenario of the xssMMD paper.
    Sum(f64),
    /// That response for a correlation of 0.95, with ten covariates of pure noise.
    Noise,
    /// The response follows the law. One covariate is the response plus normal noise of this size,
    /// and a second is an independent draw from the law.
    Noisy(Law, f64),
    /// The response follows the law, and the covariate equals it, except that in this share of the
    /// rows it is another draw.
    Mistaken(Law, f64),
}

/// How the chance of a label depends on the first covariate, in standard deviations z from its mean.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Labelling {
    /// It does not.
    Random,
    /// The log odds rise by this much for each standard deviation.
    Slope(f64),
    /// The log odds are this much higher where z is above 0.5.
    Step(f64),
    /// Only rows with a z above this are labelled.
    Above(f64),
}

/// One sample.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Population {
    /// How its rows arise.
    pub link: Link,
    /// The rows with a response.
    pub labelled: usize,
    /// The rows without.
    pub unlabelled: usize,
    /// Added to the first three normal covariates before they are summed, or else to the response.
    pub shift: f64,
    /// Which rows get a label. It leaves the law of the whole sample as it is.
    pub labelling: Labelling,
    /// Whether the labelled rows are sorted by response, and the others by their covariates.
    pub sorted: bool,
}

impl Population {
    /// Rows in random order, labelled at random.
    pub fn new(link: Link, labelled: usize, unlabelled: usize) -> Self {
        Self { link, labelled, unlabelled, shift: 0.0, labelling: Labelling::Random, sorted: false }
    }

    /// The responses, and the covariates with the labelled rows first.
    pub fn draw(&self, seed: u64) -> (Table, Table) {
        let (all, labelled) = (self.labelled_first(self.rows(seed), seed), self.labelled);
        let mut parts = [all.select(|i| i < labelled), all.select(|i| i >= labelled)];
        if self.sorted {
            parts[1].values.iter_mut().step_by(all.columns).for_each(|response| *response = 0.0);
            parts = parts.map(|part| part.sorted());
        }
        let [labelled, unlabelled] = parts;
        let all = labelled.stack(&unlabelled);
        let covariates = all.rows().flat_map(|row| &row[1..]).copied().collect();
        let responses = Table { values: labelled.rows().map(|row| row[0]).collect(), columns: 1 };
        (responses, Table { values: covariates, columns: all.columns - 1 })
    }

    /// Orders the rows by their log odds plus logistic noise, so that the first ones follow a logistic model.
    fn labelled_first(&self, all: Table, seed: u64) -> Table {
        if self.labelling == Labelling::Random {
            return all;
        }
        let (rows, first) = (Vec::from_iter(all.rows()), || all.rows().map(|row| row[1]));
        let centre = first().sum::<f64>() / rows.len() as f64;
        let variance =
            first().map(|value| (value - centre).powi(2)).sum::<f64>() / rows.len() as f64;
        let key = |(value, uniform): (f64, f64)| {
            let z = (value - centre) / variance.sqrt();
            let odds = match self.labelling {
                Labelling::Random => 0.0,
                Labelling::Slope(slope) => slope * z,
                Labelling::Step(height) => height * f64::from(z > 0.5),
                Labelling::Above(least) => 100.0 * f64::from(z > least),
            };
            odds + (uniform / (1.0 - uniform)).ln()
        };
        let noise = Law::Uniform.sample(rows.len(), 1, seed ^ 4 << 60).values;
        let mut keyed = Vec::from_iter(first().zip(noise).map(key).zip(rows));
        keyed.sort_by(|a, b| b.0.total_cmp(&a.0));
        Table {
            values: keyed.into_iter().flat_map(|(_, row)| row).copied().collect(),
            columns: all.columns,
        }
    }

    /// Each row is its response and then its covariates.
    fn rows(&self, seed: u64) -> Table {
        let rows = self.labelled + self.unlabelled;
        let draw = |law: Law, columns, part: u64| law.sample(rows, columns, seed ^ part << 60);
        let sums = |correlation: f64| -> Vec<Vec<f64>> {
            let row = |z: &[f64]| {
                let shift = |u: usize| if u < 3 { self.shift } else { 0.0 };
                let v =
                    |u| correlation.sqrt() * z[10] + (1.0 - correlation).sqrt() * z[u] + shift(u);
                [v(0) + v(8) + v(9)].into_iter().chain((0..10).map(v)).collect()
            };
            draw(Law::Gaussian, 11, 1).rows().map(row).collect()
        };
        let pairs = |law: Law, other: Law, row: &dyn Fn(f64, f64, f64) -> Vec<f64>| {
            let (first, second, third) = (draw(law, 1, 1), draw(law, 1, 2), draw(other, 1, 3));
            (0..rows)
                .map(|i| row(first.values[i] + self.shift, second.values[i], third.values[i]))
                .collect()
        };
        let rows: Vec<Vec<f64>> = match self.link {
            Link::Sum(correlation) => sums(correlation),
            Link::Noise => {
                let noise = draw(Law::Gaussian, 10, 2);
                sums(0.95)
                    .iter()
                    .zip(noise.rows())
                    .map(|(row, noise)| [&row[..1], noise].concat())
                    .collect()
            }
            Link::Noisy(law, size) => {
                pairs(law, Law::Gaussian, &|x, other, z| vec![x, x + size * z, other])
            }
            Link::Mistaken(law, share) => {
                pairs(law, Law::Uniform, &|x, other, u| vec![x, if u < share { other } else { x }])
            }
        };
        Table { columns: rows[0].len(), values: rows.concat() }
    }
}
