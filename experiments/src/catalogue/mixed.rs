//! Drift in text, vectors, lists and many levels, which played no part in the choice of the default test's weights.

use anyhow::Result;
use mmd_core::kernels::Sample;
use mmd_table::{Column, Source};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use super::drift::{by, dressed, shaped, table};
use crate::methods::{auto, defaults};
use crate::table::{Setting, Table};

/// Every row starts with so many plain numbers. What the rest stand for depends on the scenario.
const NUMBERS: usize = 4;

#[derive(Clone, Copy)]
enum Rest {
    Vector,
    /// The marks of a category's levels.
    Level,
    /// The counts of each word or tag.
    Text,
    Tags,
}

fn word(k: usize) -> String {
    String::from_iter([k / 36, k / 6 % 6, k % 6].map(|k| {
        ["ba", "de", "ki", "lo", "mu", "na", "po", "ri", "su", "ta", "ve", "wo", "xi", "zu"][k]
    }))
}

impl Rest {
    /// The table that the numbers stand for.
    fn spell<'s>(self, rows: &'s Sample<'static>) -> Source<'s> {
        let name =
            |k: usize| if k < NUMBERS { format!("x{k}") } else { format!("v[{}]", k - NUMBERS) };
        let mut columns = Vec::from_iter((0..).map(name).zip(Column::each_of(rows)));
        let cell = |row: usize| {
            let each = (NUMBERS..rows.columns())
                .flat_map(|k| std::iter::repeat_n(k - NUMBERS, rows.get(row, k) as usize));
            let words = Vec::from_iter(each.map(word));
            Some(if matches!(self, Self::Tags) {
                format!("[{}]", words.join(","))
            } else {
                words.join(" ")
            })
        };
        if !matches!(self, Self::Vector) {
            columns.splice(
                NUMBERS..,
                [("rest".into(), Column::categories((0..rows.rows()).map(cell)))],
            );
        }
        mmd_table::Table::new(columns).expect("the columns have one length").into()
    }
}

/// Replaces the rest of a row by the counts of so many `draws`, in which place k has a chance in proportion to `weight(k)`.
fn count(row: &mut [f64], draws: usize, weight: impl Fn(usize) -> f64, rng: &mut ChaCha8Rng) {
    let (rest, mut total) = (&mut row[NUMBERS..], 0.0);
    let ends = Vec::from_iter((0..rest.len()).map(|k| {
        total += weight(k);
        total
    }));
    rest.fill(0.0);
    for _ in 0..draws {
        let drawn = rng.random_range(0.0..total);
        rest[ends.partition_point(|&end| end <= drawn)] += 1.0;
    }
}

fn zipf(k: usize) -> f64 {
    1.0 / (k + 1) as f64
}

fn scenarios() -> [Vec<Setting>; 10] {
    let scenario = |name,
                    sizes,
                    (rest, width): (Rest, usize),
                    shape: fn(&mut [f64], bool, &mut ChaCha8Rng)| {
        dressed(name, sizes, shaped(NUMBERS + width, shape), move |data| {
            data.with_form(move |rows| rest.spell(rows))
        })
    };
    [
        scenario("words", (35, 560), (Rest::Text, 200), |row, y, rng| {
            count(
                row,
                rng.random_range(8..17),
                |k| zipf(k) * (1.0 + by(2.0, y && [20, 30, 40].contains(&k))),
                rng,
            );
        }),
        scenario("length", (35, 560), (Rest::Text, 200), |row, y, rng| {
            count(row, rng.random_range(8..17) + usize::from(y), zipf, rng)
        }),
        scenario("topic", (35, 560), (Rest::Text, 200), |row, y, rng| {
            let offset = if rng.random_bool(by(0.1, y)) { 100 } else { 0 };
            count(row, rng.random_range(8..17), |k| zipf((k + offset) % 200), rng);
        }),
        scenario("tags", (70, 800), (Rest::Tags, 30), |row, y, rng| {
            count(row, rng.random_range(0..5), |k| 1.0 + by(2.0, y && k == 0), rng)
        }),
        scenario("vector_mean", (35, 560), (Rest::Vector, 64), |row, y, _| {
            row[NUMBERS..][..8].iter_mut().for_each(|v| *v += by(0.2, y))
        }),
        scenario("vector_shape", (35, 800), (Rest::Vector, 64), |row, y, _| {
            row[NUMBERS..]
                .iter_mut()
                .zip([0.15, -0.15].into_iter().cycle())
                .for_each(|(v, change)| *v *= 1.0 + by(change, y));
        }),
        scenario("beside_vector", (70, 800), (Rest::Vector, 256), |row, y, _| row[0] += by(0.4, y)),
        scenario("one_level", (70, 800), (Rest::Level, 300), |row, y, rng| {
            count(row, 1, |k| 1.0 + by(20.0, y && k == 0), rng)
        }),
        scenario("flatter_levels", (70, 800), (Rest::Level, 200), |row, y, rng| {
            count(row, 1, |k| zipf(k).powf(1.0 - by(0.3, y)), rng)
        }),
        scenario("within_levels", (70, 800), (Rest::Level, 4), |row, y, rng| {
            count(row, 1, |_| 1.0, rng);
            row[0] += by(0.7, y) * (row[NUMBERS] - row[NUMBERS + 1]);
        }),
    ]
}

pub fn tables() -> Result<Vec<Table>> {
    let protocol = "Nothing was tuned on these. Each table has four standard normal columns and one more. `auto` gets that \
one as text, a list, a vector or a category. FUSE and Agg get its numbers, the counts of its words, or a mark for each level. \
A text has 8 to 16 of 200 words, with chances by Zipf's law. In Y:

| Scenario | Drift |
|---|---|
| words | Three words of middling rank are 3 times as likely |
| length | Each text has one more word |
| topic | 10% of the texts rank the words differently |
| tags | Lists of 0 to 4 of 30 tags; one tag is 3 times as likely |
| vector_mean | A vector of 64; eight of its means + 0.2 |
| vector_shape | A vector of 64; half of it × 1.15, and half × 0.85 |
| beside_vector | A vector of 256 stays as it is; one other column + 0.4 |
| one_level | 300 equally likely levels; one is 21 times as likely |
| flatter_levels | 200 levels by Zipf's law; its exponent is 0.7, not 1 |
| within_levels | 4 levels; a number + 0.7 in one and − 0.7 in another |";
    let table = table("drift-unseen", "Scenarios that it was not tuned on", protocol, scenarios());
    Ok(vec![Table { repetitions: 200, ..table.methods(defaults()).methods([auto()]) }])
}
