//! What the explanation says of drift whose kind is known.

use mmd_drift::prelude::*;
use mmd_drift::{Distribution, View};
use mmd_testkit::{Law, Problem};

type Change = fn(&mut [f64]);

/// 600 standard normal rows a side. `both` shapes all rows, and `drift` then the current ones.
fn explain(columns: usize, both: Change, drift: Change) -> (Explanation, Comparison<'static>) {
    let (mut x, mut y) = Problem::new(Law::Gaussian, 600, 600, columns).draw(0);
    x.values.chunks_mut(columns).chain(y.values.chunks_mut(columns)).for_each(both);
    y.values.chunks_mut(columns).for_each(drift);
    let [x, y] =
        [x, y].map(|rows| Table::from_sample(Sample::from_vec(rows.values, columns).unwrap()));
    of_tables(&x, &y)
}

fn of_tables(x: &Table<'static>, y: &Table<'static>) -> (Explanation, Comparison<'static>) {
    let comparison = Comparison::new(x, y, &Selection::default()).unwrap();
    let outcome = Auto::default().compare(&comparison).unwrap();
    (Explanation::new(&comparison, &outcome, 0.01).unwrap(), comparison)
}

#[test]
fn each_kind_of_change_is_put_in_its_own_words() {
    let cases: [(Change, Change, &str); 7] = [
        (|_| {}, |row| row[0] += 1.0, "median "),
        (|_| {}, |row| row[0] *= 2.0, "std. dev. "),
        (|_| {}, |row| row[0] = if row[1] > 0.25 { f64::NAN } else { row[0] }, "missing 0% → "),
        (|_| {}, |row| row[0] *= f64::from(row[1] < 0.5), "share of 0: 0% → "),
        (
            |row| row[0] = f64::from(row[0] > 1.0),
            |row| row[0] = f64::from(row[1] > 0.0),
            "share of 1: ",
        ),
        (|row| row[0] = 2011.0, |row| row[0] = 2012.0, "always 2011 → always 2012"),
        (|row| row[0] = (row[0] * 0.6).round(), |row| row[0] += f64::from(row[1] > 0.7), "mean "),
    ];
    for (both, drift, expected) in cases {
        let (explanation, comparison) = explain(3, both, drift);
        let [first, second, _] = &explanation.features[..] else { panic!() };
        assert!(first.column == 0 && first.drifted && !second.drifted, "{first:?}");
        assert!(first.effect.starts_with(expected), "{}", first.effect);

        let Distribution { bins, edges, bars, .. } = Distribution::new(&comparison, 0);
        assert!(bins.is_empty() || edges.len() == bins.len() + 1);
        for side in [0, 1] {
            let total: f64 = bins
                .iter()
                .chain(bars.iter().map(|(_, shares)| shares))
                .map(|shares| shares[side])
                .sum();
            assert!((total - 1.0).abs() < 1e-9);
        }
    }
}

#[test]
fn figures_are_those_of_the_cells() {
    let table = |values: &[f64], levels: &str| {
        let levels = Column::categories(levels.split(' ').cycle().take(200).map(Some));
        Table::new([("value", Column::numbers(values.repeat(50))), ("level", levels)]).unwrap()
    };
    let found = of_tables(
        &table(&[1.0, 2.0, 4.0, 5.0], "a b a b"),
        &table(&[4.0, 5.0, 7.0, 8.0], "a b c a"),
    )
    .0;
    let told =
        Vec::from_iter(found.features.iter().map(|feature| (&*feature.effect, feature.distance)));
    // The gap of ½ at one of five cuts loses what chance adds to its square: a multiple of its variance, ¼/200.
    let multiple = std::f64::consts::PI.powi(2) / 3.0 * (1.0 - 0.2_f64.sqrt()) + 0.2_f64.sqrt();
    assert!((told[0].1 - (0.25 - multiple / 800.0).sqrt()).abs() < 1e-12);
    assert_eq!(
        told,
        [("median 3 → 6", told[0].1), ("new level: c (25% of rows); b 50% → 25%", 0.25)]
    );
    assert_eq!(found.features[1].new_levels, ["c"]);

    let found = of_tables(&table(&[1.0; 4], "low high"), &table(&[1.0; 4], "Low. high")).0;
    assert_eq!(found.features[0].effect, "new level: Low. (50% of rows, perhaps low respelt)");
}

#[test]
fn drift_in_no_single_column_names_its_view() {
    let flipped = explain(5, |row| row[3] = 0.6 * row[1] + 0.8 * row[3], |row| row[3] = -row[3]).0;
    assert!(flipped.features.iter().all(|feature| !feature.drifted));
    assert_eq!(flipped.view, Some(View::Correlations));
    assert!(
        flipped.correlation.as_ref().unwrap().starts_with("correlation of 2 and 4 went 0."),
        "{flipped:?}"
    );
    assert_eq!(flipped.typical.unwrap().columns, [1, 3]);

    let wider = explain(200, |_| {}, |row| row.iter_mut().for_each(|value| *value *= 1.015)).0;
    assert!(matches!(wider.view, Some(View::Spread | View::Extremes)), "{:?}", wider.view);
}

#[test]
fn typical_rows_lie_where_the_change_is() {
    let (explanation, comparison) = explain(4, |_| {}, |row| row[2] += 2.0);
    let typical = explanation.typical.unwrap();
    let values = |side: usize| {
        Vec::from_iter(
            typical.rows[side].iter().map(|&row| comparison.columns()[2][side].number(row)),
        )
    };
    assert!(values(0).len() == 5 && values(0).iter().all(|&value| value < 0.3), "{:?}", values(0));
    assert!(values(1).len() == 5 && values(1).iter().all(|&value| value > 1.7), "{:?}", values(1));
    // The best possible is Φ(√2) = 0.92.
    assert!((0.85..0.94).contains(&typical.auc), "{}", typical.auc);
    // From 50% ones to 100%, half of the pairs are told apart and the others tie.
    let flags = explain(2, |row| row[0] = f64::from(row[0] > 0.0), |row| row[0] = 1.0).0;
    assert!((flags.typical.unwrap().auc - 0.75).abs() < 0.03);
    assert!(explain(4, |_| {}, |_| {}).0.typical.is_none());
}
