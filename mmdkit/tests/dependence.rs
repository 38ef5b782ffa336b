//! Time series, repeated users and copies, with default options.

use mmd_testkit::dependent::Series::{self, *};
use mmd_testkit::dependent::{Entities, Sizes, resampled};
use mmd_testkit::{Law, Problem, Table as Rows, level};
use mmdkit::{Column, Method, Options, Report, Table};

/// The last columns have these `names`.
fn table(rows: &Rows, names: &[&str]) -> Table<'static> {
    let all = (names.len()..rows.columns)
        .map(|k| format!("x{k}"))
        .chain(names.iter().map(|&name| name.into()));
    let column = |k: usize| Column::numbers(Vec::from_iter(rows.rows().map(|row| row[k])));
    Table::new(all.zip((0..rows.columns).map(column))).unwrap()
}

fn run((x, y): &(Rows, Rows), names: &[&str], options: &Options) -> Report {
    mmdkit::test(table(x, names), table(y, names), options).unwrap()
}

fn quick(method: Method, seed: u64) -> Options {
    Options::default().method(method).permutations(199).seed(seed).explain(false)
}

/// Adds a last column.
fn with(rows: &Rows, cell: impl Fn(usize) -> f64) -> Rows {
    let values = rows.rows().enumerate().flat_map(|(k, row)| [row, &[cell(k)]].concat()).collect();
    Rows { values, columns: rows.columns + 1 }
}

fn users(shared: f64, sizes: Sizes) -> Entities {
    Entities { count: 30, shared, sizes, correlation: 0.6 }
}

const METHODS: [Method; 4] = [Method::Auto, Method::Fuse, Method::Agg, Method::Median];

#[test]
fn the_level_holds_on_series() {
    let all: [Series; 6] = [
        Autoregressive(0.5),
        Autoregressive(0.9),
        MovingAverage(5),
        Volatile,
        DailyCycle,
        Sticky(0.8),
    ];
    for (series, method) in all
        .map(|series| (series, Method::Auto))
        .into_iter()
        .chain(METHODS.map(|method| (all[0], method)))
    {
        // A cluster of volatility lasts dozens of rows, and a sample must hold several.
        let sizes = if series == Volatile { (400, 300) } else { (150, 120) };
        let p_value = |seed| run(&series.draw(sizes, 3, seed), &[], &quick(method, seed)).p_value;
        level::by_repetition(0.05, 200, 1, p_value)
            .unwrap_or_else(|error| panic!("{series:?}, {method:?}: {error}"));
    }
    let p_value = |seed| {
        run(&all[0].draw((150, 120), 3, seed), &[], &quick(Method::Auto, seed).independent(true))
            .p_value
    };
    assert!(level::by_repetition(0.05, 200, 1, p_value).is_err());
}

#[test]
fn the_level_holds_on_users_and_on_copies() {
    for (k, method) in METHODS.into_iter().enumerate() {
        let entities = users([0.0, 0.5, 1.0][k % 3], [Sizes::HeavyTailed, Sizes::Equal(4)][k % 2]);
        let p_value =
            |seed| run(&entities.draw(3, seed), &["user_id"], &quick(method, seed)).p_value;
        level::by_repetition(0.05, 200, 2, p_value)
            .unwrap_or_else(|error| panic!("{method:?}: {error}"));
    }
    let copied = |seed: u64| resampled(&Law::Gaussian.sample(120, 3, seed), seed);
    level::by_repetition(0.05, 200, 3, |seed| {
        run(&(copied(seed), copied(seed + 1)), &[], &quick(Method::Auto, seed)).p_value
    })
    .unwrap();
}

#[test]
fn the_default_test_is_exact_on_groups() {
    let parts = Vec::from_iter(
        (0..8).map(|k| Law::Gaussian.sample(2 + k % 3, 2, k as u64).map(|value| value + k as f64)),
    );
    let p_value = |x: &Rows, y: &Rows, groups: &[u32]| {
        let m = x.rows().len();
        let both = (with(x, |k| groups[k].into()), with(y, |k| groups[m + k].into()));
        run(&both, &["g"], &Options::default().group("g")).p_value
    };
    level::by_enumeration_of_groups(&parts[2..], 3, parts[..2].as_chunks().0, 0.1, p_value)
        .unwrap();
}

#[test]
fn independent_rows_are_moved_singly_however_they_are_sorted() {
    for (law, sorted) in [
        (Law::Gaussian, false),
        (Law::Cauchy, true),
        (Law::Mixture(3.0), true),
        (Law::Ties(3), true),
    ] {
        let problem = Problem { sorted, ..Problem::new(law, 60, 50, 3) };
        let scheme =
            |seed| run(&problem.draw(seed), &[], &quick(Method::Median, 0)).resampling.scheme;
        // At the promised 1%, more than 12 of 300 would occur less than once in 10,000 runs.
        assert!((0..300).filter(|&seed| scheme(seed) != "rows").count() <= 12, "{law:?}");
    }
}

#[test]
fn drift_is_still_found() {
    let moved = |rows: &Rows, from: usize, shift: f64| {
        let cells = rows.values.iter().enumerate();
        let values = cells.map(|(k, value)| {
            value + if k % rows.columns == 1 && k / rows.columns >= from { shift } else { 0.0 }
        });
        Rows { values: values.collect(), ..*rows }
    };
    for (series, rows, from, shift) in [
        (Autoregressive(0.5), 400, 0, 1.0),
        (Autoregressive(0.5), 15_000, 0, 0.2),
        (OneSlow(0.95), 400, 0, 0.6),
        (Autoregressive(0.0), 400, 200, 5.0),
    ] {
        let (x, y) = series.draw((rows, rows), 3, 0);
        let found = run(&(x, moved(&y, from, shift)), &[], &Options::default());
        assert!(
            found.reject && found.explained.as_ref().unwrap().features[0].name == "x1",
            "{found}"
        );
    }
    let (x, y) = users(0.5, Sizes::HeavyTailed).draw(3, 0);
    assert!(run(&(x, moved(&y, 0, 1.5)), &["user_id"], &Options::default()).reject);
}

#[test]
fn a_time_column_puts_a_shuffled_file_in_order() {
    let (x, y) = Autoregressive(0.8).draw((300, 300), 2, 0);
    let both = (with(&x, |k| k as f64), with(&y, |k| 300.0 + k as f64));
    let shuffle = |rows: &Rows| Rows {
        values: (0..300).flat_map(|k| &rows.values[k * 127 % 300 * 3..][..3]).copied().collect(),
        ..*rows
    };
    let shuffled = (shuffle(&both.0), shuffle(&both.1));
    let expected = run(&both, &["timestamp"], &Options::default());
    assert!(
        expected
            .resampling
            .description
            .contains("in the order of \"timestamp\", so blocks of about"),
        "{expected}"
    );
    for (name, options) in
        [("timestamp", Options::default()), ("step", Options::default().time("step"))]
    {
        let found = run(&shuffled, &[name], &options);
        assert_eq!(
            (found.resampling.scheme, found.resampling.exact, found.run.dimensions),
            ("blocks", false, 2)
        );
    }
}

#[test]
fn rows_or_days_that_were_dealt_at_random_are_moved_as_they_were_dealt() {
    let (series, coins) =
        (Autoregressive(0.9).sample(960, 2, 0), Law::Flags(0.5).sample(960, 1, 0).values);
    for (length, scheme) in [(1, "rows"), (24, "blocks")] {
        let dated = with(&series, |k| (k / length) as f64);
        let [x, y] = [0.0, 1.0].map(|side| dated.select(|k| coins[k / length] == side));
        let found = run(&(x, y), &["timestamp"], &Options::default()).resampling;
        assert_eq!((found.scheme, found.units[0] + found.units[1]), (scheme, 960 / length));
    }
}

#[test]
fn an_entity_is_a_group_if_it_comes_and_goes_and_a_category_if_chance_deals_it() {
    let both = users(0.5, Sizes::Equal(5)).draw(2, 0);
    for (name, options) in [
        ("user_id", Options::default()),
        ("user_id", Options::default().ignore(["user_id"])),
        ("user_id", Options::default().columns(["x1", "x2"])),
        ("who", Options::default().group("who")),
    ] {
        let found = run(&both, &[name], &options);
        let resampling = &found.resampling;
        assert_eq!(
            (resampling.scheme, resampling.units, resampling.exact, found.run.dimensions),
            ("groups", [30; 2], true, 2)
        );
        assert!(
            resampling.description.ends_with("30 and 30 groups, of which 15 are in both samples"),
            "{found}"
        );
    }
    let (all, coins) =
        (users(0.0, Sizes::Equal(20)).draw(2, 0).0, Law::Flags(0.5).sample(600, 1, 1).values);
    let found = run(
        &[0.0, 1.0].map(|side| all.select(|k| coins[k] == side)).into(),
        &["merchant_id"],
        &Options::default(),
    );
    assert_eq!((found.resampling.scheme, found.run.dimensions), ("rows", 3));
}

#[test]
fn users_who_feel_the_same_days_raise_no_more_alarms() {
    for are_new in [false, true] {
        let p_value = |seed: u64| {
            let (days, people) = (
                Autoregressive(0.5).sample(120, 1, seed).values,
                Law::Gaussian.sample(24, 1, seed + 1).values,
            );
            let noise = Law::Gaussian.sample(1440, 1, !seed).values;
            let [x, y] = [0, 1].map(|side| {
                let row = |k: usize| {
                    let (day, user) =
                        (60 * side + k % 60, k / 60 + 12 * side * usize::from(are_new));
                    [days[day] + people[user] + noise[720 * side + k], day as f64, user as f64]
                };
                Rows { values: (0..720).flat_map(row).collect(), columns: 3 }
            });
            run(&(x, y), &["timestamp", "user_id"], &quick(Method::Auto, seed)).p_value
        };
        level::by_repetition(0.05, 200, 4, p_value).unwrap();
    }
}

#[test]
fn an_outage_in_the_current_sample_is_drift_and_no_dependence() {
    let found = (0..40).filter(|&seed| {
        let (x, mut y) = Autoregressive(0.0).draw((300, 300), 3, seed);
        let first = 3 * 7 * seed as usize;
        y.values[first..first + 60].iter_mut().for_each(|value| *value += 4.0);
        run(&(x, y), &[], &quick(Method::Auto, seed)).reject
    });
    assert!(found.count() >= 35);
}

#[test]
fn an_outage_in_a_series_is_drift_in_its_own_column() {
    let names = ["a", "b", "c"];
    for (seed, cell, rows) in [(0, f64::NAN, 200..400), (1, -999.0, 540..600), (2, -7.0, 0..40)] {
        let (x, mut y) = Autoregressive(0.9).draw((600, 600), 3, seed);
        rows.for_each(|row| y.values[3 * row + 1] = cell);
        let found = run(&(x, y), &names, &Options::default());
        let drifted =
            found.explained.iter().flat_map(|own| &own.features).filter(|own| own.drifted);
        assert_eq!(Vec::from_iter(drifted.map(|own| &own.name)), ["b"], "{cell}");
        assert_eq!(found.findings[0].column.as_deref(), Some("b"));
    }
}

#[test]
fn the_level_holds_where_one_sample_has_the_larger_groups() {
    let repeated = |rows: &Rows, times: usize| Rows {
        values: rows.rows().flat_map(|row| row.repeat(times)).collect(),
        columns: rows.columns,
    };
    for (distinct, times) in [(150, 2), (25, 5)] {
        let p_value = |seed| {
            let (x, y) = Problem::new(Law::Gaussian, 150, distinct, 3).draw(seed);
            run(&(x, repeated(&y, times)), &[], &quick(Method::Auto, seed)).p_value
        };
        level::by_repetition(0.05, 200, 5, p_value).unwrap();
    }
    // The same 50 users fill both samples. Each has one country, and a level that stays or is drawn anew.
    for stays in [true, false] {
        let p_value = |seed: u64| {
            let people = Law::Gaussian.sample(100, 1, seed).values;
            let [x, y] = [(0, 400), (1, 200)].map(|(side, rows)| {
                let (users, noise) = (
                    Law::Uniform.sample(rows, 1, seed + 1 + side).values,
                    Law::Gaussian.sample(rows, 1, !seed - side).values,
                );
                let row = |(user, noise): (f64, f64)| {
                    let user = (50.0 * user) as usize;
                    [
                        people[user + if stays { 0 } else { 50 * side as usize }] + noise,
                        (user % 3) as f64,
                        user as f64,
                    ]
                };
                Rows { values: users.into_iter().zip(noise).flat_map(row).collect(), columns: 3 }
            });
            run(&(x, y), &["user_id"], &quick(Method::Auto, seed)).p_value
        };
        level::by_repetition(0.05, 200, 6, p_value).unwrap();
    }
}

#[test]
fn copies_and_shared_rows_are_findings_and_a_heap_is_drift() {
    let (x, y) = Problem::new(Law::Gaussian, 200, 200, 3).draw(0);
    let kinds = |found: &Report| Vec::from_iter(found.findings.iter().map(|finding| finding.kind));
    let copied = run(&(resampled(&x, 1), resampled(&y, 2)), &[], &Options::default());
    assert_eq!((kinds(&copied), copied.resampling.scheme), (vec!["duplicates"; 2], "groups"));

    let shared = run(
        &(x.clone(), y.select(|k| k < 100).stack(&x.select(|k| k < 100))),
        &[],
        &Options::default(),
    );
    assert_eq!(kinds(&shared), ["overlap"]);
    let sentence = "100 rows (50%) of the current sample are also in the reference";
    assert!(shared.to_string().contains(sentence) && shared.html().contains(sentence), "{shared}");

    let values = y
        .rows()
        .enumerate()
        .flat_map(|(k, row)| if k * k % 7 < 2 { &[0.0; 3] } else { row })
        .copied()
        .collect();
    assert!(run(&(x, Rows { values, columns: 3 }), &[], &Options::default()).reject);
    assert!(
        run(&Problem::new(Law::Ties(6), 300, 300, 2).draw(0), &[], &Options::default())
            .findings
            .is_empty()
    );
}

#[test]
fn too_few_units_are_told_in_the_first_line() {
    let few = Entities { count: 3, ..users(0.0, Sizes::Equal(50)) }.draw(2, 0);
    let found = run(&few, &["patient_id"], &Options::default());
    assert!(
        found
            .to_string()
            .starts_with("Too few groups to tell: with 3 and 3, p cannot be below 0.1"),
        "{found}"
    );
    let cut = run(&Problem::new(Law::Gaussian, 300, 3, 2).draw(0), &[], &Options::default());
    assert!(
        cut.to_string().starts_with("Too few rows to tell")
            && cut.html().contains("<h1>Too few rows"),
        "{cut}"
    );
}

#[test]
fn a_test_that_needs_independent_rows_says_so() {
    let both = Autoregressive(0.8).draw((200, 200), 2, 0);
    assert_eq!(
        run(&both, &[], &Options::default().method(Method::Xmmd)).findings[0].kind,
        "dependence"
    );
    for options in [
        Options::default().method(Method::Xmmd).time("x0"),
        Options::default().group("x0").independent(true),
    ] {
        assert!(matches!(
            mmdkit::test(table(&both.0, &[]), table(&both.1, &[]), &options),
            Err(mmdkit::Error::Options(_))
        ));
    }
}
