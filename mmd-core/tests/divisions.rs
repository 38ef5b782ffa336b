//! Counts, sums and spreads under shared labelings, against plain loops.

use mmd_core::prelude::*;
use mmd_core::{Divisions, Mmd, NullTable, Request, Settings};
use mmd_testkit::{Law, Problem};

fn settings(test: Mmd) -> Settings {
    test.permutations(700).settings_mut().clone()
}

/// For each row and labeling, 1 if the row is in the smaller sample.
fn members(divisions: &Divisions, rows: usize) -> Vec<Vec<f64>> {
    divisions.sums(&Vec::from_iter((0..rows * rows).map(|k| f64::from(k % (rows + 1) == 0))))
}

#[test]
fn counts_are_sums_of_memberships() {
    let settings = settings(Mmd::default());
    let divisions = Divisions::new((400, 250), &settings).unwrap();
    let members = members(&divisions, 650);
    assert!((0..650).all(|i| members[i][0] == f64::from(i >= 400)));
    for size in [0, 1, 2, 3, 4, 5, 8, 63, 64, 650] {
        let (rows, mut counts) = (Vec::from_iter((0..size).map(|k| k * 7 % 650)), vec![-1.0]);
        divisions.count(&rows, &mut counts);
        let expected =
            (0..701).map(|b| rows.iter().map(|&i| members[i as usize][b] as f32).sum::<f32>());
        assert_eq!(counts, Vec::from_iter([-1.0].into_iter().chain(expected)));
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
