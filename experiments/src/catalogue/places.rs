//! Changes within a segment, changes of mix, given columns and sampling weights, on a table of orders.

use anyhow::Result;
use mmd_core::kernels::Sample;
use mmd_drift::Explanation;
use mmd_table::{Column, Reading, Source};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

use crate::methods::{FEW_PERMUTATIONS, auto_with, explained};
use crate::table::{Data, Setting, Table, Trial};

const NAMES: [&str; 9] =
    ["country", "device", "age", "amount", "items", "a", "b", "user", "weight"];
const COUNTRY: usize = 0;
const DEVICE: usize = 1;
const AGE: usize = 2;
const AMOUNT: usize = 3;
const USER: usize = 7;
const WEIGHT: usize = 8;

const COUNTRIES: [f64; 7] = [0.04, 0.2, 0.3, 0.16, 0.12, 0.1, 0.08];
const OTHER_MIX: [f64; 7] = [0.2, 0.1, 0.15, 0.1, 0.1, 0.15, 0.2];

const ORDERS: &str = "Each order has a country of seven, a device of five, an age, a log-normal amount that rises with \
    the age and differs by country, a count of items that rises with the amount, and two more normal columns. The test has 499 permutations.";

type OfRow = fn(&[f64]) -> f64;

/// How one sample is drawn.
#[derive(Clone, Copy)]
struct Law {
    countries: [f64; 7],
    /// The mean age, in standard deviations.
    age: f64,
    /// What is added to the logarithm of a row's amount, whose standard deviation is about 0.8.
    change: OfRow,
    /// A row's weight.
    weight: OfRow,
    /// The rows of one user, who keeps an age and some of the amount.
    repeats: usize,
}

const USUAL: Law =
    Law { countries: COUNTRIES, age: 0.0, change: |_| 0.0, weight: |_| 1.0, repeats: 1 };

impl Law {
    fn draw(self, rows: usize, first: usize, rng: &mut ChaCha8Rng) -> mmd_testkit::Table {
        let (mut values, mut own) = (Vec::new(), [0.0; 2]);
        for row in 0..rows {
            let [age, spending, noise, items, a, b] =
                [(); 6].map(|()| rng.sample::<f64, _>(StandardNormal));
            own = if row % self.repeats == 0 { [age + self.age, spending] } else { own };
            let place: f64 = rng.random();
            let country =
                (1..7).filter(|&k| self.countries[..k].iter().sum::<f64>() <= place).count() as f64;
            let (device, user) =
                (f64::from(rng.random_range(0..5)), (first + row / self.repeats) as f64);
            let mut cells = [country, device, own[0], 0.0, 0.0, a, b, user, 1.0];
            let amount = 0.3 * own[0] + 0.15 * ((country + 3.0) % 7.0) + 0.45 * (own[1] + noise);
            cells[AMOUNT] = (amount + (self.change)(&cells)).exp();
            cells[4] = (2.0 + amount + items).max(0.0).floor();
            cells[WEIGHT] = (self.weight)(&cells);
            values.extend(cells);
        }
        mmd_testkit::Table { values, columns: NAMES.len() }
    }
}

fn spell<'s>(rows: &'s Sample<'static>, unused: [usize; 2]) -> Source<'s> {
    let column = |(k, cells): (usize, Column<'s>)| {
        (NAMES[k], if k <= DEVICE { cells.to_categories() } else { cells })
    };
    let columns =
        Column::each_of(rows).into_iter().enumerate().filter(|(k, _)| !unused.contains(k));
    mmd_table::Table::new(columns.map(column)).expect("the columns have one length").into()
}

/// The samples have these `laws` and `sizes`. The columns that are `named` are given, or the weight.
fn setting(label: &str, laws: [Law; 2], sizes: [usize; 2], named: &'static [usize]) -> Setting {
    let label = if sizes[0] == sizes[1] {
        format!("{label};n={}", sizes[0])
    } else {
        format!("{label};m={};n={}", sizes[0], sizes[1])
    };
    Setting::new(label, move |draws| {
        let (rng, mut reading) = (&mut draws.own(), Reading::default());
        reading.given = named.iter().filter(|&&k| k != WEIGHT).map(|&k| NAMES[k].into()).collect();
        reading.sample_weight = named.contains(&WEIGHT).then(|| NAMES[WEIGHT].into());
        reading.group = (laws[0].repeats > 1).then(|| NAMES[USER].into());
        let unused = [(USER, &reading.group), (WEIGHT, &reading.sample_weight)]
            .map(|(k, name)| if name.is_some() { usize::MAX } else { k });
        let data =
            Data::new(laws[0].draw(sizes[0], 0, rng), laws[1].draw(sizes[1], sizes[0], rng))?;
        Ok(data.with_form(move |rows| spell(rows, unused)).with_reading(reading))
    })
}

fn segments() -> Table {
    let changes: [(&str, OfRow, &[usize]); 3] = [
        ("one country", |row| 1.1 * f64::from(row[COUNTRY] == 0.0), &[COUNTRY]),
        ("oldest 4%", |row| 1.1 * f64::from(row[AGE] > 1.75), &[AGE]),
        (
            "one country and device",
            |row| 1.1 * f64::from(row[COUNTRY] == 1.0 && row[DEVICE] == 2.0),
            &[COUNTRY, DEVICE],
        ),
    ];
    let settings = changes.into_iter().flat_map(|(label, change, columns)| {
        let marks = columns.iter().map(|&k| f64::from(1 << k)).sum();
        [500, 1000, 1500]
            .map(|rows| setting(label, [USUAL, Law { change, ..USUAL }], [rows; 2], &[]).at(marks))
    });
    let is_named = |found: &Explanation, trial: &Trial| {
        let marks = found
            .segment
            .as_ref()
            .map(|segment| segment.columns.iter().map(|&k| f64::from(1 << k)).sum::<f64>());
        marks == Some(trial.parameter)
    };
    Table::new("segments", "Amounts triple in a segment with 4% of the rows", 100)
        .protocol(format!(
            "{ORDERS} A segment counts as named if it has exactly the right columns."
        ))
        .settings(settings)
        .methods([auto_with(FEW_PERMUTATIONS), explained("found and named", None, is_named)])
}

fn alike() -> Table {
    let changes = [
        ("amounts rise by 15%", Law { change: |_| 0.14, ..USUAL }),
        ("amounts double", Law { change: |_| 0.7, ..USUAL }),
        ("ages rise", Law { age: 0.3, ..USUAL }),
        ("the mix of countries changes", Law { countries: OTHER_MIX, ..USUAL }),
    ];
    let sizes = [[1000, 1000], [3000, 300], [12_000, 12_000]];
    Table::new("segments-alike", "Segments and mixes that are named when all rows moved alike", 100)
        .protocol(format!("{ORDERS} No segment should be named. A mix accounts for the rest in the last two changes, and only there, but it is named only if a second column is found to have changed."))
        .settings(changes.into_iter().flat_map(|(label, law)| sizes.map(|sizes| setting(label, [USUAL, law], sizes, &[]))))
        .methods([
            explained("a segment is named", None, |found, _| found.segment.is_some()),
            explained("a mix is named", None, |found, _| found.mix.is_some()),
        ])
}

fn adjusted() -> Table {
    let (mixed, older) = (Law { countries: OTHER_MIX, ..USUAL }, Law { age: 0.7, ..USUAL });
    let by_country: OfRow =
        |row| COUNTRIES[row[COUNTRY] as usize] / OTHER_MIX[row[COUNTRY] as usize];
    let by_age: OfRow = |row| (-0.7 * row[AGE]).exp();
    let unrelated: OfRow = |row| (row[AMOUNT].to_bits() % 1000 + 20).pow(3) as f64;
    let users = Law { repeats: 5, ..USUAL };
    let cases: [(&str, [Law; 2], &[usize]); 10] = [
        ("given country", [USUAL, mixed], &[COUNTRY]),
        ("given country and device", [USUAL, mixed], &[COUNTRY, DEVICE]),
        ("given age", [USUAL, older], &[AGE]),
        ("given age and amount", [USUAL, older], &[AGE, AMOUNT]),
        ("given age, with users", [users, Law { age: 0.7, ..users }], &[AGE]),
        ("given country, with users", [users, Law { countries: OTHER_MIX, ..users }], &[COUNTRY]),
        ("weights by country", [USUAL, Law { weight: by_country, ..mixed }], &[WEIGHT]),
        ("weights by age", [USUAL, Law { weight: by_age, ..older }], &[WEIGHT]),
        (
            "weights by age, with users",
            [users, Law { weight: by_age, age: 0.7, ..users }],
            &[WEIGHT],
        ),
        ("unrelated weights", [Law { weight: unrelated, ..USUAL }; 2], &[WEIGHT]),
    ];
    let sizes = [[200, 200], [1000, 1000], [3000, 200]];
    let settings = cases.into_iter().flat_map(|(label, laws, named)| {
        sizes.map(|sizes| setting(label, laws, sizes, named).null(true))
    });
    Table::new("adjusted", "False alarms with given columns, and with sampling weights", 400)
        .protocol(format!("{ORDERS} The current sample has another mix of countries, or is 0.7 standard deviations older, and nothing else has changed. Users have five orders each."))
        .settings(settings)
        .methods([auto_with(FEW_PERMUTATIONS)])
}

pub fn tables() -> Result<Vec<Table>> {
    Ok(vec![segments(), alike(), adjusted()])
}
