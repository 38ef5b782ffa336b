//! Tiles of distances against plain loops, on every SIMD path.

use mmd_kernels::engine::{Distances, Instructions, Tile};
use mmd_kernels::{Family, Metric, Pooled, Profile};
use mmd_testkit::{Law, Problem, Table, naive, strategies};
use proptest::prelude::*;

/// Checks a rectangle that starts and ends within blocks, after multiplying the values by `factor`.
fn check(x: &Table, y: &Table, factor: f64, narrow_error: f64) {
    let rows = x.stack(y);
    let rows: Vec<&[f64]> = rows.rows().collect();
    let (x, y) = (x.map(|value| value * factor), y.map(|value| value * factor));
    let pooled = Pooled::new(&x, &y).unwrap();
    let (down, across) = (1..rows.len(), rows.len() / 3..rows.len() - 1);
    let (mut wide, mut narrow, mut whole) = (Tile::default(), Tile::default(), Tile::default());
    for metric in [Metric::L1, Metric::L2] {
        let distances = Distances::new(&pooled, &Family::new(Profile::Laplace, metric)).unwrap();
        for instructions in Instructions::available() {
            wide.place(down.clone(), across.clone());
            distances.wide(instructions).fill(&mut wide);
            let single = distances.narrow(instructions);
            narrow.place(down.clone(), across.clone());
            single.fill(&mut narrow);
            whole.place(0..rows.len(), 0..rows.len());
            single.fill(&mut whole);
            for i in down.clone() {
                for (k, j) in across.clone().enumerate() {
                    let expected = naive::distance(metric, rows[i], rows[j]) * factor;
                    let within = |found: f64, error: f64| {
                        let path = instructions.name();
                        assert!(
                            (found - expected).abs() <= error * expected,
                            "{path}: {found} for {expected}"
                        );
                    };
                    within(distances.between(i, j), 1e-13);
                    within(wide.row(i)[k], 1e-13);
                    within(f64::from(narrow.row(i)[k]) * single.unit(), narrow_error);
                    assert_eq!(narrow.row(i)[k], whole.row(j)[i]);
                }
            }
        }
    }
}

proptest! {
    #![proptest_config(strategies::config(200))]

    #[test]
    fn any_data_at_any_magnitude(
        problem in strategies::problem(2..=40),
        columns in prop_oneof![1..20_usize, 120..140_usize],
        octaves in -700..200,
        seed: u64,
    ) {
        let (x, y) = Problem { columns, ..problem }.draw(seed);
        check(&x, &y, 2_f64.powi(octaves), 1e-4);
    }
}

#[test]
fn long_rows_are_accurate_to_single_precision() {
    let (x, y) = Problem::new(Law::Gaussian, 9, 10, 12_288).draw(0);
    check(&x.map(|value| value + 1e9), &y.map(|value| value + 1e9), 1.0, 1e-6);
}

#[test]
fn images_are_accurate_to_single_precision() {
    for columns in [256, 785, 12_288] {
        let (x, y) = Problem::new(Law::Uniform, 11, 10, columns).draw(0);
        let (x, mut y) =
            (x.map(|value| (value * 256.0).floor()), y.map(|value| (value * 256.0).floor()));
        check(&x, &y, 1.0, 2e-7);
        // One value that is not a byte must not be rounded to one.
        y.values[..columns].copy_from_slice(&x.values[columns..2 * columns]);
        y.values[7] += 0.25;
        check(&x, &y, 1.0, 1e-6);
    }
}

#[test]
fn the_longest_images_do_not_overflow() {
    let plain = |value| Table { values: vec![value; 2 * 65_536], columns: 65_536 };
    check(&plain(0.0), &plain(255.0), 1.0, 2e-7);
}

#[test]
fn a_huge_row_or_constant_column_spares_the_rest() {
    let (mut x, mut y) = Problem::new(Law::Gaussian, 20, 20, 3).draw(0);
    x.values.iter_mut().chain(&mut y.values).step_by(3).for_each(|value| *value = 1e100);
    x.values[4] = 1e38;
    check(&x, &y, 1.0, 1e-4);
}
