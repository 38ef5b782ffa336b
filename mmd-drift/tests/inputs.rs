//! Awkward arrays and tables.

mod common;

use common::{comparison, mixed};
use mmd_drift::prelude::*;
use mmd_drift::{Error, RowLabel};
use mmd_testkit::{Law, Problem};

mmd_testkit::awkward_inputs!(Auto::default());

fn table<const N: usize>(columns: [(&str, Column<'static>); N]) -> Table<'static> {
    Table::new(columns).unwrap()
}

fn numbers(rows: u32, value: impl Fn(f64) -> f64) -> Column<'static> {
    Column::numbers(Vec::from_iter((0..rows).map(|i| value(i.into()))))
}

fn words(rows: u32, word: impl Fn(u32) -> String) -> Column<'static> {
    Column::categories((0..rows).map(|i| Some(word(i))))
}

#[test]
fn constant_and_empty_columns_change_no_bit() {
    let (x, y) = Problem::new(Law::Gaussian, 50, 70, 6).draw(0);
    let run = |extend: bool| {
        let [x, y] = [&x, &y].map(|rows| {
            let (plain, rows) = (mixed(rows), rows.rows().len() as u32);
            let idle =
                [numbers(rows, |_| 7.0), numbers(rows, |_| f64::NAN), words(rows, |_| "a".into())];
            let columns =
                idle.into_iter().filter(|_| extend).chain(plain.columns().iter().cloned());
            Table::new((0..).map(|k| format!("c{k}")).zip(columns)).unwrap()
        });
        Auto::default().compare(&comparison(&x, &y)).unwrap()
    };
    let (plain, extended) = (run(false), run(true));
    assert_eq!((plain.statistic, &plain.null_values), (extended.statistic, &extended.null_values));
    assert_eq!(
        extended.details.column_p_values,
        [&[1.0; 3], &plain.details.column_p_values[..]].concat()
    );
}

#[test]
fn the_units_of_each_column_change_nothing() {
    let (x, y) = Problem::new(Law::Gaussian, 90, 60, 4).draw(0);
    let p_value = |units: [f64; 4]| {
        let [x, y] = [(&x, 0.0), (&y, 0.2)].map(|(rows, shift)| {
            Vec::from_iter(rows.rows().map(|row| [0, 1, 2, 3].map(|k| (row[k] + shift) * units[k])))
        });
        Auto::default().test(&x, &y).unwrap().p_value
    };
    assert!((p_value([1.0; 4]) - p_value([1e5, 1e-40, 3.0, 1e80])).abs() <= 0.002);
}

#[test]
fn a_value_saved_in_single_precision_or_with_fewer_digits_is_the_same_value() {
    let level = |i: f64| (i * i % 3.0 + 1.0) / 7.0;
    let x = table([("few", numbers(400, level)), ("one", numbers(400, |_| 0.7))]);
    for saved in [
        |value: f64| f64::from(value as f32),
        |value| (value as f32).to_string().parse().unwrap(),
        |value| format!("{value:.14e}").parse().unwrap(),
    ] {
        let y = table([
            ("few", numbers(400, |i| saved(level(i)))),
            ("one", numbers(400, |_| saved(0.7))),
        ]);
        assert!(Auto::default().compare(&comparison(&x, &y)).unwrap().p_value > 0.9);
    }
}

#[test]
fn more_columns_than_rows_are_served() {
    let (x, mut y) = Problem::new(Law::Gaussian, 30, 25, 2000).draw(0);
    y.values.chunks_mut(2000).for_each(|row| row[1234] += 3.0);
    let outcome = Auto::default().test(&x, &y).unwrap();
    let named = Vec::from_iter((0..2000).filter(|&k| outcome.details.column_p_values[k] <= 0.01));
    assert!(outcome.p_value <= 0.01 && named == [1234], "{named:?}");
}

#[test]
fn rare_flags_do_not_hide_a_shift_in_a_small_sample() {
    let found = |&seed: &u64| {
        let (mut x, mut y) = Problem::new(Law::Flags(0.002), 1000, 20, 101).draw(seed);
        let (a, b) = Problem::new(Law::Gaussian, 1000, 20, 1).draw(seed);
        x.values.chunks_mut(101).zip(a.values).for_each(|(row, value)| row[0] = value);
        y.values.chunks_mut(101).zip(b.values).for_each(|(row, value)| row[0] = value + 1.3);
        let comparison = comparison(
            &Table::from_sample(Sample::from_vec(x.values, 101).unwrap()),
            &Table::from_sample(Sample::from_vec(y.values, 101).unwrap()),
        );
        Auto::default().compare_columns(&comparison).unwrap()[0] <= 0.05
    };
    // With Bonferroni's correction, the t-test has a power of 0.99 here.
    assert!((0..50).filter(found).count() >= 45);
}

#[test]
fn row_labels_are_told_from_measurements() {
    use RowLabel::{Counter, Identifier, Timestamp};
    type Cells = fn(u32) -> Column<'static>;
    let cases: [(&str, Cells, _); 19] = [
        ("orderkey", |k| numbers(90, |i| (i / 3.0).floor() + f64::from(k)), Some(Identifier)),
        ("sales_to_date", |k| numbers(30, |i| 35e3 + i * i + f64::from(k)), None),
        ("response_time_ns", |k| numbers(30, |i| 1.3e9 + i * i + f64::from(k)), None),
        ("app_version", |k| words(30, |_| format!("1{}.12.10", k % 7)), None),
        (
            "email",
            |k| Column::categories((0..30).map(|i| (k == 0).then(|| format!("{i}@example.com")))),
            Some(Identifier),
        ),
        ("instant", |k| numbers(30, |i| i * 7.0 % 30.0 + f64::from(k)), Some(Counter)),
        ("customerId", |k| numbers(30, |i| 3.0 * i + f64::from(k)), Some(Identifier)),
        ("Sample Number", |k| numbers(30, |i| i % 12.0 + f64::from(k)), Some(Identifier)),
        ("ref", |k| words(30, |i| format!("T-{}", i + k)), Some(Identifier)),
        ("day", |k| words(30, |i| format!("{}/{}/2024", 1 + k % 7, 1 + i % 3)), Some(Timestamp)),
        ("seen", |k| Column::times([f64::from(k); 30]), Some(Timestamp)),
        ("time_ms", |k| numbers(30, |i| 1.7e12 + i * i + f64::from(k)), Some(Timestamp)),
        ("time", |k| numbers(30, |i| 0.1 * i + f64::from(k)), Some(Timestamp)),
        ("time", |_| words(30, |i| ["Lunch", "Dinner"][i as usize % 2].into()), None),
        ("time", |k| numbers(30, |i| i * i + f64::from(k)), None),
        ("store_id", |k| numbers(30, |i| i % 3.0 + f64::from(k)), None),
        ("weight", |k| numbers(30, |i| 3.0 * i + f64::from(k)), None),
        ("body mass index", |k| numbers(30, |i| 2.0 * i + f64::from(k)), None),
        ("version", |k| words(30, |i| format!("1.{}.10", k % 7 + i % 2)), None),
    ];
    for (name, cells, expected) in cases {
        let [x, y] = [0, 5000].map(|k| {
            table([("value", numbers(cells(k).rows() as u32, f64::sin)), (name, cells(k))])
        });
        let chosen = Comparison::new(&x, &y, &Selection::default()).unwrap();
        assert_eq!(chosen.left_out().first().map(|(_, label)| *label), expected, "{name}");
        let on_rows = Auto::default().resampling(mmd_core::Resampling::rows());
        let p_value = on_rows.compare_columns(&comparison(&x, &y)).unwrap()[1];
        assert!(p_value <= 0.01 || cells(0).text(0) == cells(5000).text(0), "{name}");
    }
}

#[test]
fn faults_name_their_column() {
    let (a, text) = (|| numbers(5, f64::sin), || words(5, |_| "x".into()));
    let x = table([("a", a()), ("b", a())]);
    for (y, expected) in [
        (table([("a", a())]), "column \"b\" is not in the second sample"),
        (table([("a", a()), ("b", a()), ("B ", a())]), "two columns named \"B \""),
        (
            table([("a", a()), ("b", text())]),
            "\"b\" holds numbers in the first sample (x) but categories",
        ),
        (
            table([("a", a()), ("b", numbers(5, |i| 1e200 * f64::from(i == 3.0)))]),
            "the second sample (y): row 3 (counting from 0), column \"b\": 1e200 cannot",
        ),
        (table([("a", numbers(1, f64::sin)), ("b", numbers(1, f64::sin))]), "has 1 row(s)"),
    ] {
        let message = Comparison::new(&x, &y, &Selection::default()).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
    let ignore = |names: &[&str]| {
        Comparison::new(
            &x,
            &x,
            &Selection {
                ignore: names.iter().map(|&name| name.into()).collect(),
                ..Selection::default()
            },
        )
    };
    assert_eq!(ignore(&["a", "B"]).unwrap_err(), Error::NothingLeft);
    assert!(matches!(ignore(&["c"]), Err(Error::Unknown { .. })));
    assert!(matches!(
        Table::new([("a", a()), ("b", numbers(4, f64::sin))]),
        Err(Error::Length { .. })
    ));
    assert!(matches!(Column::coded(vec!["a".into()], [Some(1)]), Err(Error::Code { .. })));
}
