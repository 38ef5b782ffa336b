//! The default test on rows that depend on each other, beside plain permutations, thinning and the wild bootstrap.

use std::collections::HashSet;
use std::sync::Arc;

use anyhow::Result;
use mmd_core::Resampling;
use mmd_drift::prelude::{
    Auto, Column, Comparison, PermutationTest, Sample, Selection, TwoSampleTest,
};
use mmd_testkit::dependent::Series::{self, *};
use mmd_testkit::dependent::{Entities, Sizes, resampled};
use mmd_testkit::{Law, Table as Rows};
use rand::RngExt;
use rand::seq::index::sample;

use crate::baselines::DependentWild;
use crate::data::{Store, series};
use crate::methods::{Method, auto};
use crate::table::{Data, Setting, Table, Trial};

const REPETITIONS: usize = 2000;

/// The tables that compare methods need fewer, since their gaps are wide.
const COMPARISONS: usize = 400;

const COLUMNS: usize = 3;

/// The default test on tables whose last column has this `name`, which tells what it is.
fn with_column(method: &str, name: &'static str, test: fn(&Trial) -> Auto) -> Method {
    Method::new(method, move |trial| {
        let table = |sample: &Sample<'static>| {
            let names = (1..sample.columns()).map(|k| format!("x{k}")).chain([name.into()]);
            mmd_drift::Table::new(names.zip(Column::each_of(sample.clone())))
                .expect("they have one length")
        };
        let [x, y] = trial.data.pooled.samples("tables")?.map(table);
        let comparison =
            Comparison::new(&x, &y, &Selection::default()).expect("they have the same columns");
        Ok(test(trial).compare(&comparison)?.into())
    })
}

fn default(trial: &Trial) -> Auto {
    Auto::default().seed(trial.seed)
}

fn on_rows(trial: &Trial) -> Auto {
    default(trial).resampling(Resampling::rows())
}

/// Plain permutations of the rows that `keep` picks from a sample, in the first columns.
fn thinned(keep: fn(&Trial, &Sample) -> Vec<usize>) -> Method {
    Method::new("thinning", move |trial| {
        let [x, y] = trial.data.pooled.samples("thinning")?.map(|sample| {
            Vec::from_iter(
                keep(trial, sample)
                    .into_iter()
                    .map(|i| std::array::from_fn::<_, COLUMNS, _>(|k| sample.get(i, k))),
            )
        });
        Ok(on_rows(trial).test(&x, &y)?.into())
    })
}

/// Adds `shift` to the second column of the rows from this `share` of them on.
fn shifted(mut rows: Rows, shift: f64, share: f64) -> Rows {
    let first = (share * rows.rows().len() as f64) as usize;
    rows.values.chunks_mut(rows.columns).skip(first).for_each(|row| row[1] += shift);
    rows
}

fn of_series(series: Series, sizes @ (m, n): (usize, usize), shift: f64) -> Setting {
    let name = match series {
        Autoregressive(0.0) => "independent".into(),
        Autoregressive(multiple) => format!("AR {multiple}"),
        MovingAverage(length) => format!("moving average of {length}"),
        Volatile => "volatility clusters".into(),
        DailyCycle => "daily cycle".into(),
        Sticky(_) => "sticky levels".into(),
        OneSlow(_) => "one slow column".into(),
    };
    let change = if shift == 0.0 { String::new() } else { format!(";shift {shift}") };
    let setting = Setting::new(format!("{name};{m}+{n}{change}"), move |draws| {
        let (x, y) = series.draw(sizes, COLUMNS, draws.own().random());
        Data::new(x, shifted(y, shift, 0.0))
    });
    setting.null(shift == 0.0)
}

fn of_entities(shift: f64) -> impl Iterator<Item = Setting> {
    let shares = [("disjoint", 0.0), ("half shared", 0.5), ("all shared", 1.0)];
    let sizes = [("5 rows each", Sizes::Equal(5)), ("heavy-tailed", Sizes::HeavyTailed)];
    let pairs = shares.into_iter().flat_map(move |share| sizes.map(|sizes| (share, sizes)));
    pairs.map(move |((first, shared), (second, sizes))| {
        let entities = Entities { count: 60, shared, sizes, correlation: 0.6 };
        let setting = Setting::new(format!("{first};{second}"), move |draws| {
            let (x, y) = entities.draw(COLUMNS, draws.own().random());
            Data::new(x, shifted(y, shift, 0.0))
        });
        setting.null(shift == 0.0)
    })
}

fn copies() -> Setting {
    let setting = Setting::new("copies;250+250", |draws| {
        let mut rng = draws.own();
        let [x, y] = [(); 2]
            .map(|()| resampled(&Law::Gaussian.sample(250, COLUMNS, rng.random()), rng.random()));
        Data::new(x, y)
    });
    setting.null(true)
}

pub fn tables() -> Result<Vec<Table>> {
    let null = |series, rows| of_series(series, (rows, rows), 0.0);
    let others = [MovingAverage(10), Volatile, DailyCycle, Sticky(0.9), OneSlow(0.95)];
    let level = Table::new("dependence-level", "False alarms on series and copies", REPETITIONS)
        .protocol(
            "The samples are consecutive parts of one series of 3 columns. Sticky levels stay with probability 0.9, and the \
             slow column is AR 0.95. For copies, each sample is drawn with replacement from its own rows.",
        )
        .settings([100, 500].into_iter().flat_map(|rows| [0.2, 0.5, 0.7, 0.9].map(|k| null(Autoregressive(k), rows))))
        .settings(others.map(|series| null(series, 500)))
        .settings([copies()])
        .methods([auto()]);
    let long = Table::new("dependence-long", "False alarms on long series", REPETITIONS)
        .protocol("168 rows against 4,380 are a week of hours against half a year. At 50,000 rows a side, the sketch runs.")
        .settings([0.2, 0.9].map(|multiple| null(Autoregressive(multiple), 50_000)))
        .settings([null(Autoregressive(0.98), 2000), of_series(Autoregressive(0.9), (4380, 168), 0.0)])
        .methods([auto()]);
    let entities = Table::new("dependence-entities", "False alarms with repeated users", REPETITIONS)
        .protocol(
            "Each sample has 60 users, whose rows have a correlation of 0.6 and come in random order. A shared user keeps half of \
             that between the samples. Heavy-tailed sizes are Pareto with the index 1.2, from 2 to 500.",
        )
        .settings(of_entities(0.0))
        .methods([with_column("default auto", "user_id", default)]);

    let wild =
        || Method::test("dependent wild bootstrap", |trial| DependentWild { seed: trial.seed });
    let every_kth =
        || thinned(|trial, sample| (0..sample.rows()).step_by(trial.parameter as usize).collect());
    // Each step is the least at which the correlation that is left is under 0.07.
    let steps = [(0.2, 2.0, 0.25), (0.5, 4.0, 0.35), (0.9, 26.0, 0.9)];
    let both = |(multiple, step, shift)| {
        [0.0, shift].map(|shift| of_series(Autoregressive(multiple), (500, 500), shift).at(step))
    };
    let power = Table::new("dependence-series", "Other ways to test a series", COMPARISONS)
        .protocol(
            "A shift is in one column. Thinning runs plain permutations on every 2nd, 4th or 26th row, the least step that \
             leaves a correlation under 0.07. The wild bootstrap has one Gaussian kernel, and multipliers with a memory of 20 rows.",
        )
        .settings(steps.into_iter().flat_map(both))
        .methods([auto(), Method::test("plain permutations", on_rows), every_kth(), wild()]);
    let late = Setting::new("independent;500+500;shift 0.45 from the middle", |draws| {
        let (x, y) = Autoregressive(0.0).draw((500, 500), COLUMNS, draws.own().random());
        Data::new(x, shifted(y, 0.45, 0.5))
    });
    let sorted = Setting::new("sorted;500+500;shift 0.22", |draws| {
        let (x, y) = Autoregressive(0.0).draw((500, 500), COLUMNS, draws.own().random());
        Data::new(x.sorted(), shifted(y, 0.22, 0.0).sorted())
    });
    let kept = Table::new("dependence-kept", "Power that should be kept", COMPARISONS)
        .protocol("The shift is in a column of independent rows. Beside a slow column, plain permutations do not hold the level.")
        .settings([Autoregressive(0.0), OneSlow(0.95)].map(|series| of_series(series, (500, 500), 0.22)))
        .settings([sorted, late])
        .methods([auto(), Method::test("plain permutations", on_rows)]);
    let one_each = thinned(|_, sample| {
        let mut seen = HashSet::new();
        (0..sample.rows()).filter(|&i| seen.insert(sample.get(i, COLUMNS) as u64)).collect()
    });
    let users = Table::new("dependence-users", "Power with repeated users", COMPARISONS)
        .protocol(
            "One column is shifted by 0.5. Thinning keeps one row of each user in each sample.",
        )
        .settings(of_entities(0.5))
        .methods([with_column("default auto", "user_id", default), one_each]);
    Ok(vec![level, long, entities, power, kept, users])
}

/// Deals `count` of `span` consecutive pieces to the current sample, and the others to the reference.
fn dealt(unit: &str, pieces: &Arc<Vec<Rows>>, span: usize, count: usize) -> Setting {
    let pieces = Arc::clone(pieces);
    let setting = Setting::new(format!("{count} of {span} {unit}"), move |draws| {
        let mut rng = draws.own();
        let (pieces, chosen) = (
            &pieces[rng.random_range(0..=pieces.len() - span)..],
            sample(&mut rng, span, count).into_vec(),
        );
        let [x, y] = [false, true].map(|is_current| {
            let own = (0..span).filter(|k| chosen.contains(k) == is_current);
            Rows {
                values: own.flat_map(|k| &pieces[k].values).copied().collect(),
                columns: pieces[0].columns,
            }
        });
        Data::new(x, y)
    });
    setting.null(true)
}

pub fn real(store: &Store) -> Result<Vec<Table>> {
    let (days, weeks) = (Arc::new(series::days(store)?), Arc::new(series::weeks(store)?));
    let days = Table::new("dependence-days", "Days of bike rentals, dealt at random", REPETITIONS)
        .protocol("Consecutive days of `hour.csv` are dealt to the two samples, which keep their order and their dates.")
        .settings([dealt("days", &days, 40, 20), dealt("days", &days, 182, 7)])
        .methods([with_column("default auto", "timestamp", default)]);
    let weeks = Table::new("dependence-weeks", "Weeks of an electricity market, dealt at random", REPETITIONS)
        .protocol("Consecutive weeks of `elec.csv` are dealt to the two samples, which keep their order. There is no column of times.")
        .settings([dealt("weeks", &weeks, 8, 4)])
        .methods([auto()]);
    Ok(vec![days, weeks])
}
