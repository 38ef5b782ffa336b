//! The whole statistic against plain loops that follow the manual, and share no code with the product.

use std::f64::consts::{PI, SQRT_2};

use mmd_drift::kernels::engine::Draw;
use mmd_drift::prelude::*;
use mmd_testkit::Law;

/// So few that every value has its own bin.
const N: usize = 21;
const M: usize = 8;

type Values = Vec<f64>;
type Labeling = Vec<bool>;

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn each(count: usize, value: impl FnMut(usize) -> f64) -> Values {
    (0..count).map(value).collect()
}

fn centred(values: &[f64]) -> Values {
    each(values.len(), |i| values[i] - mean(values))
}

fn deviation(values: &[f64]) -> f64 {
    (dot(&centred(values), &centred(values)) / values.len() as f64).sqrt()
}

fn standardised(values: &[f64]) -> Values {
    centred(values).iter().map(|value| value / deviation(values)).collect()
}

fn sorted(values: &[f64]) -> Values {
    let mut values = values.to_vec();
    values.sort_by(f64::total_cmp);
    values
}

fn soft_maximum(scores: &[Values]) -> Values {
    each(scores[0].len(), |b| mean(&each(scores.len(), |k| scores[k][b].exp())).ln())
}

fn ranks(column: &[f64]) -> Values {
    each(N, |i| (column.iter().filter(|&&other| other < column[i]).count() as f64 + 0.5) / N as f64)
}

fn normal_scores(column: &[f64]) -> Values {
    ranks(column).iter().map(|u| 4.91 * (u.powf(0.14) - (1.0 - u).powf(0.14))).collect()
}

/// The squared z-score of the sum over X, with its long tail drawn in.
fn squared_z(values: &[f64], labelings: &[Labeling]) -> Values {
    let (values, p) = (centred(values), M as f64 / N as f64);
    let variance = p * (1.0 - p) * dot(&values, &values) * N as f64 / (N - 1) as f64;
    let skewness = p * (1.0 - p) * (1.0 - 2.0 * p) * values.iter().map(|v| v.powi(3)).sum::<f64>()
        / variance.powf(1.5);
    each(labelings.len(), |b| {
        let z =
            (0..N).filter(|&i| labelings[b][i]).map(|i| values[i]).sum::<f64>() / variance.sqrt();
        let stretch = if skewness.abs() < 0.02 { 0.0 } else { (2.0 / 3.0 * skewness * z).max(0.0) };
        (2.0 * z / (1.0 + (1.0 + stretch).sqrt())).powi(2)
    })
}

/// `column` holds values, or the numbers of levels.
fn column_score(column: &[f64], is_ordered: bool, labelings: &[Labeling]) -> Values {
    let count = labelings.len();
    let factor = |statistic: f64, degrees: usize| {
        let variance = (3.0 * (2.0 * degrees as f64).sqrt() + 4.0) / degrees as f64;
        (statistic * variance / (1.0 + variance) - degrees as f64 * (1.0 + variance).ln()) / 2.0
    };
    let mut levels = sorted(column);
    levels.dedup();
    let marks =
        Vec::from_iter(levels.iter().map(|&level| each(N, |i| f64::from(column[i] == level))));
    let squares = Vec::from_iter(marks.iter().map(|mark| squared_z(mark, labelings)));
    let (bins, weight) = (levels.len(), if is_ordered { 0.05 } else { 1.0 });
    let all = each(count, |b| (0..bins).map(|l| (1.0 - mean(&marks[l])) * squares[l][b]).sum());
    let shortfall = ((bins - 1) as f64 - mean(&all)).max(0.0);
    let mut offers = vec![
        (weight, each(count, |b| factor(all[b] + shortfall, bins - 1))),
        (
            weight,
            each(count, |b| {
                factor(squares.iter().map(|of| of[b]).fold(0.0, f64::max), 1) - (bins as f64).ln()
            }),
        ),
    ];
    if is_ordered {
        let (z, u) = (normal_scores(column), ranks(column));
        let waves = (1..=8).map(|j| each(N, |i| (f64::from(j) * PI * u[i]).cos()));
        let mut squares = Vec::new();
        for family in [vec![z.clone(), each(N, |i| z[i] * z[i])], waves.collect()] {
            let mut basis: Vec<Values> = Vec::new();
            for function in family {
                let less =
                    |f: Values, e: &Values| each(N, |i| f[i] - e[i] * dot(&f, e) / dot(e, e));
                basis.push(basis.iter().fold(centred(&function), less));
            }
            squares.extend(basis.iter().map(|function| squared_z(function, labelings)));
        }
        for (used, weight) in [(0..1, 0.35), (1..2, 0.2), (0..2, 0.1), (2..6, 0.15), (2..10, 0.15)]
        {
            offers.push((
                weight,
                each(count, |b| factor(used.clone().map(|k| squares[k][b]).sum(), used.len())),
            ));
        }
    }
    let total: f64 = offers.iter().map(|(weight, _)| weight).sum();
    each(count, |b| {
        offers
            .iter()
            .map(|(weight, scores)| (weight / total).ln() + scores[b])
            .fold(f64::MIN, f64::max)
    })
}

/// For each bandwidth, the standardised MMD² and spread.
fn kernel_statistics(
    distance: impl Fn(usize, usize) -> f64,
    labelings: &[Labeling],
) -> Vec<[Values; 2]> {
    let pairs =
        Vec::from_iter((0..N).flat_map(|i| (0..N).filter(move |&j| j != i).map(move |j| (i, j))));
    let all =
        sorted(&Vec::from_iter(pairs.iter().filter(|(i, j)| i < j).map(|&(i, j)| distance(i, j))));
    let quantile = |share: f64| {
        let place = share * (all.len() - 1) as f64;
        all[place as usize] + place.fract() * (all[place as usize + 1] - all[place as usize])
    };
    let (low, high) = (quantile(0.01) / 2.0, 2.0 * quantile(0.95));
    let statistics = |step: i32| {
        let bandwidth = low * (high / low).powf(f64::from(step) / 5.0);
        let gram = Vec::from_iter(
            pairs.iter().map(|&(i, j)| (-(distance(i, j) / bandwidth).powi(2) / 2.0).exp()),
        );
        let over = |b: usize, keep: &dyn Fn(bool, bool) -> bool| {
            let kept = pairs
                .iter()
                .zip(&gram)
                .filter(|((i, j), _)| keep(labelings[b][*i], labelings[b][*j]));
            mean(&Vec::from_iter(kept.map(|(_, value)| *value)))
        };
        let mmd2 = each(labelings.len(), |b| {
            over(b, &|i, j| i && j) + over(b, &|i, j| !i && !j) - 2.0 * over(b, &|i, j| i != j)
        });
        [standardised(&mmd2), standardised(&each(labelings.len(), |b| over(b, &|i, _| i)))]
    };
    (0..6).map(statistics).collect()
}

/// The ridge, and (C + ridge)⁻¹ by Gaussian elimination.
fn precision(columns: &[Values]) -> (f64, Vec<Values>) {
    let d = columns.len();
    let ridge = mean(&each(d, |a| dot(&columns[a], &columns[a]) / N as f64)) * d as f64 / N as f64;
    let entry = |a: usize, b: usize| match columns.get(b) {
        Some(other) => dot(&columns[a], other) / N as f64 + ridge * f64::from(a == b),
        None => f64::from(a + d == b),
    };
    let mut matrix = Vec::from_iter((0..d).map(|a| each(2 * d, |b| entry(a, b))));
    for pivot in 0..d {
        matrix[pivot] = each(2 * d, |b| matrix[pivot][b] / matrix[pivot][pivot]);
        for a in (0..d).filter(|&a| a != pivot) {
            matrix[a] = each(2 * d, |b| matrix[a][b] - matrix[a][pivot] * matrix[pivot][b]);
        }
    }
    (ridge, matrix.iter().map(|row| row[d..].into()).collect())
}

fn is_clumpy(distance: impl Fn(usize, usize) -> f64) -> bool {
    let squares = Vec::from_iter(
        (0..N).flat_map(|i| (0..i).map(move |j| (i, j))).map(|(i, j)| distance(i, j).powi(2)),
    );
    let skewness = mean(&Vec::from_iter(standardised(&squares).iter().map(|z| z.powi(3))));
    skewness < 0.7 && skewness < 2.0 * deviation(&squares) / mean(&squares) - 0.75
}

/// 1/p, with the exponential tail, for 200 labelings.
fn evidence(scores: &[f64]) -> Values {
    let descending = Vec::from_iter(sorted(scores).into_iter().rev());
    let inverse =
        |score: f64| 200.0 / scores.iter().filter(|&&other| other >= score - 1e-4).count() as f64;
    let (threshold, scale) =
        (descending[10], (mean(&descending[1..40]) - descending[40]).max(0.25));
    each(200, |b| match scores[b] > threshold + 1e-4 {
        true => inverse(threshold) * ((scores[b] - threshold) / scale).exp(),
        false => inverse(scores[b]),
    })
}

/// The statistic under each labeling, and each column's scores.
fn naive(numbers: &[Values], levels: &[f64], labelings: &[Labeling]) -> (Values, Vec<Values>) {
    let marks = (0..3)
        .map(|level| centred(&each(N, |i| SQRT_2 * f64::from(levels[i] == f64::from(level)))));
    let scale = |column: &Values| {
        let order = sorted(column);
        let unit = deviation(&each(N, |i| column[i].clamp(order[1], order[19])));
        each(N, |i| ((column[i] - order[10]) / unit).clamp(-10.0, 10.0))
    };
    let z = Vec::from_iter(numbers.iter().map(|column| standardised(&normal_scores(column))));
    let scaled = Vec::from_iter(numbers.iter().map(scale).chain(marks.clone()));
    let unwhitened = Vec::from_iter(z.iter().cloned().chain(marks));
    let apart =
        |i: usize, j: usize| scaled.iter().map(|c| (c[i] - c[j]).powi(2)).sum::<f64>().sqrt();
    let (ridge, inverse) = precision(&unwhitened);
    let (point, square) = (
        |i: usize| each(6, |a| unwhitened[a][i]),
        |v: &Values| dot(v, &each(6, |a| dot(&inverse[a], v))),
    );
    let joint = kernel_statistics(apart, labelings);
    let whitened =
        kernel_statistics(|i, j| square(&each(6, |a| point(i)[a] - point(j)[a])).sqrt(), labelings);

    let mut columns =
        Vec::from_iter(numbers.iter().map(|column| column_score(column, true, labelings)));
    columns.push(column_score(levels, false, labelings));
    let of_sum = |values: Values| {
        Vec::from_iter(squared_z(&values, labelings).iter().map(|square| 0.45 * square))
    };
    let pairs = [(0, 1), (0, 2), (1, 2)].map(|(a, b)| {
        let r = dot(&z[a], &z[b]) / N as f64;
        (
            r,
            each(N, |i| {
                r.signum()
                    * (z[a][i] * z[b][i] - r / (1.0 + r * r) * (z[a][i].powi(2) + z[b][i].powi(2)))
            }),
        )
    });
    // One of three independent pairs has a z-score beyond 2.17 in about one run of ten.
    let clear =
        Vec::from_iter(pairs.iter().filter(|(r, _)| r.abs().atanh() * (N as f64).sqrt() > 2.17));
    let mut covariance = vec![each(N, |i| square(&point(i)).ln_1p())];
    covariance.extend(
        (clear.len() > 1).then(|| each(N, |i| clear.iter().map(|(_, terms)| terms[i]).sum())),
    );
    let lengths = each(N, |i| scaled.iter().map(|c| c[i] * c[i]).sum());
    let beyond = each(N, |i| (lengths[i] - sorted(&lengths)[18]).max(0.0).sqrt());
    let residuals =
        (0..3).filter(|&a| inverse[a][a] * (1.0 + ridge * (1.0 - ridge)) > 1.3).map(|a| {
            let squares = each(N, |i| dot(&inverse[a], &point(i)).powi(2));
            each(N, |i| (squares[i] / mean(&squares)).min(9.0))
        });
    let any_of = |terms: Vec<Values>| match terms.len() {
        0 => Vec::new(),
        _ => soft_maximum(&Vec::from_iter(terms.into_iter().map(of_sum))),
    };
    let by_pairs = |with: f64, without: f64| if clear.is_empty() { without } else { with };
    let by_mmd = |kernels: &[[Values; 2]]| {
        soft_maximum(&Vec::from_iter(kernels.iter().map(|[mmd2, _]| mmd2.clone())))
    };
    let views = [
        (2.0, soft_maximum(&columns)),
        (0.35, by_mmd(&joint)),
        (by_pairs(2.5, 0.4), by_mmd(&whitened)),
        (
            0.5,
            soft_maximum(&Vec::from_iter(
                joint.iter().map(|[_, spread]| each(200, |b| 0.45 * spread[b].powi(2))),
            )),
        ),
        (
            if is_clumpy(apart) { 10.0 } else { 0.1 },
            each(200, |b| 0.45 * (joint[0][0][b].max(0.0).powi(2) + joint[0][1][b].powi(2))),
        ),
        (by_pairs(1.6, 0.1), any_of(pairs.iter().map(|(_, terms)| terms.clone()).collect())),
        (0.4, of_sum(each(N, |i| z[0][i] + z[1][i] + z[2][i]))),
        (0.7, any_of(vec![lengths, beyond])),
        (by_pairs(0.7, 0.3), any_of(covariance)),
        (2.2, any_of(residuals.collect())),
    ];
    let applying = views.iter().filter(|(_, scores)| !scores.is_empty());
    let views = Vec::from_iter(applying.map(|(weight, scores)| (*weight, evidence(scores))));
    let total: f64 = views.iter().map(|(weight, _)| weight).sum();
    let sum = |b: usize| {
        views.iter().map(|(weight, inverse)| weight / total * inverse[b].powf(0.7)).sum::<f64>()
    };
    (each(200, |b| sum(b).ln()), columns)
}

#[test]
fn the_statistic_and_the_adjusted_p_values_are_those_of_plain_loops() {
    for seed in 0..12 {
        let mut draw = Draw::new(seed, 0);
        let mut labelings = vec![Vec::from_iter((0..N).map(|i| i < M)); 200];
        labelings[1..].iter_mut().for_each(|labeling| draw.shuffle(labeling));
        let rows = Law::Gaussian.sample(N, 3, seed).values;
        let numbers = [0, 1, 2].map(|k| {
            each(N, |i| (rows[3 * i + k] + rows[3 * i] + f64::from(i < M && k == 1)).exp())
        });
        let mut levels = each(N, |i| (i * i % 11 % 3) as f64);
        draw.shuffle(&mut levels);
        let (statistics, columns) = naive(&numbers, &levels, &labelings);

        let [x, y] = [0..M, M..N].map(|rows| {
            let words = Column::categories(
                levels[rows.clone()].iter().map(|level| Some(level.to_string())),
            );
            let cells =
                numbers.iter().map(|column| Column::numbers(&column[rows.clone()])).chain([words]);
            Table::new(["a", "b", "c", "d"].into_iter().zip(cells)).unwrap()
        });
        let test = Auto::default().labelings(Labelings::Given(labelings[1..].into()));
        let outcome =
            test.compare(&Comparison::new(&x, &y, &Selection::default()).unwrap()).unwrap();
        for (found, expected) in
            [outcome.statistic].iter().chain(&outcome.null_values).zip(&statistics)
        {
            assert!((found - expected).abs() < 1e-3, "seed {seed}: {found}, {expected}");
        }

        let step = |k: usize| {
            let reaches = |b: usize| {
                columns
                    .iter()
                    .any(|other| other[0] <= columns[k][0] && other[b] >= columns[k][0] - 1e-4)
            };
            mean(&each(200, |b| reaches(b).into()))
        };
        let adjusted = each(4, |k| {
            (0..4).filter(|&j| columns[j][0] >= columns[k][0]).map(step).fold(0.0, f64::max)
        });
        assert_eq!(outcome.details.column_p_values, adjusted);
    }
}

#[test]
fn the_segments_view_is_that_of_plain_loops() {
    const ROWS: usize = 60;
    for seed in 0..6 {
        let mut draw = Draw::new(seed, 0);
        let mut labelings = vec![Vec::from_iter((0..ROWS).map(|i| i < ROWS / 2)); 200];
        labelings[1..].iter_mut().for_each(|labeling| draw.shuffle(labeling));
        // Only the three levels are small enough to be segments, since each value of the flag has 40% of the rows.
        let mut levels = each(ROWS, |i| (i % 3) as f64);
        let mut flags = each(ROWS, |i| f64::from(i < 24));
        [&mut levels, &mut flags].into_iter().for_each(|column| draw.shuffle(column));
        let of_level = |level: usize| {
            let rows = Vec::from_iter((0..ROWS).filter(|&i| levels[i] == level as f64));
            let values = centred(&each(rows.len(), |k| flags[rows[k]]));
            let variance = 0.25 * dot(&values, &values) * ROWS as f64 / (ROWS - 1) as f64;
            let sum = |b: usize| dot(&values, &each(rows.len(), |k| labelings[b][rows[k]].into()));
            each(200, |b| 0.45 * sum(b).powi(2) / variance)
        };
        let scores = soft_maximum(&[0, 1, 2].map(of_level));

        let [x, y] = [0..ROWS / 2, ROWS / 2..ROWS].map(|rows| {
            let words = Column::categories(
                levels[rows.clone()].iter().map(|level| Some(level.to_string())),
            );
            Table::new([("level", words), ("flag", Column::numbers(&flags[rows]))]).unwrap()
        });
        let test = Auto::default().labelings(Labelings::Given(labelings[1..].into()));
        let outcome =
            test.compare(&Comparison::new(&x, &y, &Selection::default()).unwrap()).unwrap();
        let found =
            outcome.details.views.iter().find(|found| found.view == mmd_drift::View::Segments);
        assert_eq!(
            found.unwrap().p_value,
            mean(&each(200, |b| (scores[b] >= scores[0] - 1e-4).into()))
        );
    }
}
