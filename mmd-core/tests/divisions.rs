//! Counts, sums and spreads under shared labelings, against plain loops.

use mmd_core::extension::Request;
use mmd_core::prelude::*;
use mmd_core::{Divisions, Mmd, NullTable, Settings};
use mmd_testkit::{Law, Problem};

fn settings(test: Mmd) -> Settings {
    test.permutations(700).settings_mut().clone()
}

/// For each row and labeling, 1 if the row is in the smaller sample.
fn members(divisions: &Divisions, rows: usize) -> Vec<Vec<f64>> {
    let one = |row: u32| {
        let mut counts = Vec::new();
        divisions.count(&[&[row]], &mut counts);
        counts.into_iter().map(f64::from).collect()
    };
    (0..rows as u32).map(one).collect()
}

#[test]
fn counts_and_sums_follow_the_members_and_every_row_moves() {
    let settings = settings(Mmd::default());
    for (m, n) in [(400, 250), (1607, 1600), (900, 901), (30, 700), (15_000, 800)] {
        let (divisions, rows) = (Divisions::of_groups((m, n), &settings).unwrap(), m + n);
        let members = members(&divisions, rows);
        assert!((0..rows).all(|i| members[i][0] == f64::from((i < m) == (m <= n))));
        assert!(members.iter().all(|labels| labels.contains(&0.0) && labels.contains(&1.0)));
        assert!(
            (0..701)
                .all(|b| members.iter().map(|labels| labels[b]).sum::<f64>() == m.min(n) as f64)
        );
        for size in [0, 1, 3, 4, 5, 8, 63, 64, 650] {
            let (set, mut counts) = (Vec::from_iter((0..size).map(|k| k * 7 % 650)), vec![-1.0]);
            divisions.count(&[&set], &mut counts);
            let expected =
                (0..701).map(|b| set.iter().map(|&i| members[i as usize][b] as f32).sum::<f32>());
            assert_eq!(counts, Vec::from_iter([-1.0].into_iter().chain(expected)));
        }

        // So many values that single rows take several waves.
        let (width, value) = (if rows < 800 { 7000 } else { 3 }, |row: usize, k: usize| {
            ((row * (k + 1)) as f64).sin()
        });
        let fill = |rows: &[u32], out: &mut [f64]| {
            out.iter_mut()
                .enumerate()
                .for_each(|(at, out)| *out = value(rows[at % rows.len()] as usize, at / rows.len()))
        };
        let sums = divisions.centred_sums(width, fill).unwrap();
        for (k, b) in [(0, 0), (2, 1), (width - 1, 700)] {
            let expected: f64 = (0..rows)
                .map(|i| (members[i][b] - m.min(n) as f64 / rows as f64) * value(i, k))
                .sum();
            assert!((sums[k][b] - expected).abs() < 1e-9, "{m} + {n}");
        }
    }
}

#[test]
fn the_spread_is_the_sum_of_centred_row_sums_and_requests_change_no_mmd2() {
    for (engine, tolerance) in [(Engine::Exact, 1e-9), (Engine::Counting, 0.05)] {
        let (x, y) = Problem::new(Law::Gaussian, 40, 40, 3).draw(0);
        let (rows, pooled, kernels) =
            (x.stack(&y), Pooled::new(&x, &y).unwrap(), [Kernel::gaussian(1.0)]);
        let kernel = |a: &[f64], b: &[f64]| {
            (-a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum::<f64>() / 2.0).exp()
        };
        let sums =
            Vec::from_iter(rows.rows().map(|a| rows.rows().map(|b| kernel(a, b)).sum::<f64>()));
        let mean = sums.iter().sum::<f64>() / 80.0;

        let settings = settings(Mmd::default().engine(engine));
        let divisions = Divisions::new((40, 40), &settings).unwrap();
        let members = members(&divisions, 80);
        let requests =
            [true, false].map(|spread| Request { pooled: &pooled, kernels: &kernels, spread });
        let tables = divisions.into_null_tables(&requests).unwrap();
        let expected = Vec::from_iter(
            (0..701).map(|b| (0..80).map(|i| members[i][b] * (sums[i] - mean)).sum::<f64>()),
        );
        let deviation = (expected.iter().map(|value| value * value).sum::<f64>() / 701.0).sqrt();
        let found = tables[0].kernels[0].spread.as_ref().unwrap();
        assert!(found.iter().zip(&expected).all(|(a, b)| (a - b).abs() < tolerance * deviation));
        assert_eq!(
            tables[1].kernels,
            NullTable::new(&pooled, &kernels, &settings).unwrap().kernels
        );
    }
}

#[test]
fn sums_among_some_rows_are_those_of_their_centred_values() {
    let (settings, rows) = (Settings::default(), Vec::from_iter((0..1900).step_by(7)));
    let value = |row: u32| (row % 13) as f32;
    let mean = rows.iter().map(|&row| f64::from(value(row))).sum::<f64>() / rows.len() as f64;
    for divisions in
        [Divisions::new((1000, 900), &settings), Divisions::of_groups((1000, 900), &settings)]
    {
        let divisions = divisions.unwrap();
        let found = divisions.centred_sums_among(&rows, 1, |_, out| {
            out.iter_mut().zip(&rows).for_each(|(out, &row)| *out = value(row));
        });
        let (mut expected, mut marks) = (vec![0.0; divisions.labelings()], Vec::new());
        for &row in &rows {
            marks.clear();
            divisions.count(&[&[row]], &mut marks);
            expected
                .iter_mut()
                .zip(&marks)
                .for_each(|(sum, &mark)| *sum += f64::from(mark) * (f64::from(value(row)) - mean));
        }
        assert!(
            found[0].iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 1e-6)
        );
    }
}

#[test]
fn a_bootstrap_of_weighted_rows_has_their_difference_in_means_and_its_variance() {
    let (m, n) = (300, 200);
    let weights = Vec::from_iter((0..m + n).map(|row| 1.0 + (row % 5) as f64));
    let value = |row: usize| ((row * row) % 11 + row % 5) as f64;
    let mut test = mmd_core::Mmd::default()
        .permutations(20_000)
        .resampling(Resampling::rows().weights(weights.clone()));
    let divisions = Divisions::of_groups((m, n), test.settings_mut()).unwrap();
    let sums = divisions.centred_sums(1, |rows, out: &mut [f64]| {
        out.iter_mut().zip(rows).for_each(|(out, &row)| *out = value(row as usize));
    });
    let found =
        Vec::from_iter(sums.unwrap()[0].iter().map(|sum| sum * divisions.mean_difference()));

    let share = |row: usize| {
        weights[row] / weights[if row < m { 0..m } else { m..m + n }].iter().sum::<f64>()
    };
    let [x, y] = [0..m, m..m + n].map(|rows| rows.map(|row| share(row) * value(row)).sum::<f64>());
    let variance: f64 =
        (0..m + n).map(|row| (share(row) * (value(row) - x.midpoint(y))).powi(2)).sum();
    let drawn = found[1..].iter().map(|value| value * value).sum::<f64>() / 20_000.0;
    assert!((found[0] - (y - x)).abs() < 1e-5);
    // Bundles of two rows add the noise of their products, which is about 9% here.
    assert!((drawn / variance - 1.0).abs() < 0.3, "{drawn}, {variance}");
    assert!(test.test(&[0.0; 300], &[1.0; 200]).is_err());
}
