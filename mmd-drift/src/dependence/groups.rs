//! Whether the rows of an entity belong together, by an analysis of variance of each probe.

use mmd_table::{Column, Entities};
use rayon::prelude::*;

use super::probes::{Probe, centre, threshold};

/// The chance that independent rows seem to belong together.
const CHANCE: f64 = 0.003;

/// Entities with about this many rows in all are looked at.
const LOOKED_AT: usize = 40_000;

/// Once rows are known to belong together, a probe with this z-score is taken to show it.
const SUSPECT: f64 = 2.0;

/// What the rows of one entity share.
pub struct Kinship {
    /// Whether rows of one entity and sample are clearly alike.
    pub is_clear: bool,
    /// Whether the typical entity that is in both samples has clearly changed between them.
    pub changes: bool,
    /// For each column, the correlation of two such rows.
    pub correlations: Vec<f64>,
}

/// The z-score of a ratio of mean squares with these degrees of freedom (Paulson, 1942).
fn z_of_ratio(ratio: f64, [above, below]: [f64; 2]) -> f64 {
    let ([a, b], root) =
        ([above, below].map(|degrees| 2.0 / (9.0 * degrees)), ratio.min(1e12).cbrt());
    ((1.0 - b) * root - (1.0 - a)) / (b * root * root + a).sqrt()
}

/// What one probe shows.
#[derive(Default)]
struct Analysis {
    correlation: f64,
    z: f64,
    z_of_change: f64,
}

/// `values` and `entities` have an entry for each row of each sample that is looked at.
fn analyse(values: [&[f32]; 2], entities: &[Vec<usize>; 2], counts: &[[f64; 2]]) -> Analysis {
    let (mut sums, mut total) = (vec![[0.0; 2]; counts.len()], 0.0);
    for side in 0..2 {
        for (&value, &entity) in values[side].iter().zip(&entities[side]) {
            sums[entity][side] += f64::from(value);
            total += f64::from(value * value);
        }
    }
    let parts =
        || sums.as_flattened().iter().zip(counts.as_flattened()).filter(|(_, size)| **size > 0.0);
    let (count, rows) = (parts().count() as f64, (values[0].len() + values[1].len()) as f64);
    let between: f64 = parts().map(|(sum, size)| sum * sum / size).sum();
    let degrees = [count - 2.0, rows - count];
    if total < 1e-6 || degrees[0] < 1.0 || degrees[1] < 1.0 {
        return Analysis::default();
    }
    let within = ((total - between) / degrees[1]).max(1e-6 * total / rows);
    let ratio = between / degrees[0] / within;
    let size = (rows - parts().map(|(_, size)| size * size).sum::<f64>() / rows) / (count - 1.0);

    // An entity's change counts for at most 4, which for a normal one has the mean 0.92 and the variance 1.23.
    let shared = sums.iter().zip(counts).filter(|(_, sizes)| !sizes.contains(&0.0));
    let shared = Vec::from_iter(shared.map(|([x, y], [a, b])| (x / a - y / b, a * b / (a + b))));
    // A change that all entities share is drift, or only the difference between the samples' centres.
    let common = shared.iter().map(|(change, weight)| change * weight).sum::<f64>()
        / shared.iter().map(|(_, weight)| weight).sum::<f64>();
    let own =
        |(change, weight): &(f64, f64)| ((change - common).powi(2) * weight / within).min(4.0);
    let (changes, pairs) = (shared.iter().map(own).sum::<f64>(), shared.len() as f64);
    let error = (1.23 / f64::max(pairs, 1.0) + 2.0 / degrees[1]).sqrt();
    Analysis {
        correlation: ((ratio - 1.0) / (ratio + size - 1.0)).clamp(0.0, 1.0),
        z: z_of_ratio(ratio, degrees),
        z_of_change: if changes > 1.3 * pairs { (changes / pairs - 0.92) / error } else { 0.0 },
    }
}

impl Kinship {
    /// `is_own` marks the column of the entities themselves, if it is tested.
    pub fn new(
        columns: &[&[Column; 2]],
        entities: &Entities,
        is_own: impl Fn(usize) -> bool + Sync,
    ) -> Self {
        let stride =
            entities.of_rows.len().div_ceil(LOOKED_AT).min(entities.counts.len().div_ceil(100));
        let of_sides = <[_; 2]>::from(entities.of_rows.split_at(columns[0][0].rows()));
        let rows = of_sides.map(|of_rows| {
            Vec::from_iter(
                (0..of_rows.len()).filter(|&row| (of_rows[row] as usize).is_multiple_of(stride)),
            )
        });
        let places = [0, 1].map(|side| {
            Vec::from_iter(rows[side].iter().map(|&row| of_sides[side][row] as usize / stride))
        });
        let counts = Vec::from_iter(
            entities.counts.iter().step_by(stride).map(|counts| counts.map(f64::from)),
        );
        let analyse = |(k, both): (usize, &&[Column; 2])| {
            let probe = Probe::new(&both[0]);
            let mut values = [0, 1].map(|side| probe.read(&both[side], rows[side].iter().copied()));
            values.iter_mut().flatten().for_each(|values| centre(values));
            let one =
                |which: usize| analyse([&values[0][which], &values[1][which]], &places, &counts);
            if is_own(k) { Default::default() } else { [one(0), one(1)] }
        };
        let found: Vec<[Analysis; 2]> = columns.par_iter().enumerate().map(analyse).collect();
        let clear = threshold(CHANCE, 2 * columns.len());
        let shown = |one: &Analysis| if one.z > SUSPECT { one.correlation } else { 0.0 };
        Self {
            is_clear: found.as_flattened().iter().any(|one| one.z > clear),
            changes: found.as_flattened().iter().any(|one| one.z_of_change > clear + 1.0),
            correlations: found.iter().map(|[a, b]| shown(a).max(shown(b))).collect(),
        }
    }
}

/// The effective number of rows in parts of these `counts` whose rows have this `correlation`: as they are, and
/// with the best weights.
pub fn effective_rows(counts: &[[u32; 2]], correlation: f64) -> [f64; 2] {
    let sizes =
        || counts.as_flattened().iter().map(|&size| f64::from(size)).filter(|&size| size > 0.0);
    let inflation = |size: f64| 1.0 + (size - 1.0) * correlation;
    let rows: f64 = sizes().sum();
    [
        rows * rows / sizes().map(|size| size * inflation(size)).sum::<f64>(),
        sizes().map(|size| size / inflation(size)).sum(),
    ]
}

/// Whether neighbours of different groups are alike, as when all users feel one day's weather. `rows` are
/// those of the reference in time order. If groups `differ`, each one's mean is taken out first.
pub fn share_their_time(columns: &[&Column], of_rows: &[u32], rows: &[u32], differ: bool) -> bool {
    let (rows, mut places) = (&rows[..rows.len().min(LOOKED_AT)], std::collections::HashMap::new());
    let groups = Vec::from_iter(rows.iter().map(|&row| {
        let next = places.len();
        *places.entry(of_rows[row as usize]).or_insert(next)
    }));
    let score = |mut values: Vec<f32>| {
        centre(&mut values);
        let mut sums = vec![[0.0; 2]; places.len()];
        for (&value, &group) in values.iter().zip(&groups).filter(|_| differ) {
            sums[group] = [sums[group][0] + value, sums[group][1] + 1.0];
        }
        values
            .iter_mut()
            .zip(&groups)
            .for_each(|(value, &group)| *value -= sums[group][0] / sums[group][1].max(1.0));
        // The products of one pair of groups may all be alike, so they are added up before they are squared.
        let mut pairs = Vec::from_iter(
            groups.array_windows().zip(values.array_windows()).filter(|([a, b], _)| a != b),
        );
        pairs.sort_by_key(|&(groups, _)| groups);
        let by_pair = pairs.chunk_by(|a, b| a.0 == b.0 && places.len() >= 30);
        let products =
            by_pair.map(|pairs| pairs.iter().map(|(_, [a, b])| f64::from(a * b)).sum::<f64>());
        let (sum, squares) = products.fold((0.0, 1e-6), |(sum, squares), product| {
            (sum + product, squares + product * product)
        });
        sum / f64::sqrt(squares)
    };
    let scores = |cells: &&Column| {
        Probe::new(cells).read(cells, rows.iter().map(|&row| row as usize)).map(score)
    };
    let clear = threshold(CHANCE, 2 * columns.len());
    columns.par_iter().flat_map_iter(scores).any(|z| z > clear)
}
