//! Whether the distances' intervals cover the truth, and whether a tolerance's verdicts are right.

use anyhow::Result;
use mmd_core::extension::normal_quantile;
use mmd_core::kernels::Sample;
use mmd_drift::{Explanation, Verdict};
use mmd_table::{Column, Reading, Source};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

use crate::methods::explained;
use crate::table::{Data, Setting, Table, Trial};

const LEVELS: usize = 5000;
const DIMENSIONS: usize = 32;
const ROWS_A_USER: usize = 10;
const TOLERANCE: f64 = 0.05;

/// What the column `x` holds, or how the rows came about.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Numbers,
    Ties,
    /// Ten of the levels gain.
    Levels,
    /// Half of the levels gain, and the others lose.
    ThinLevels,
    Vectors,
    Groups,
    Blocks,
    Weights,
}

const KINDS: [(Kind, &str); 8] = [
    (Kind::Numbers, "numbers"),
    (Kind::Ties, "ties"),
    (Kind::Levels, "levels, ten gain"),
    (Kind::ThinLevels, "levels, all change"),
    (Kind::Vectors, "vectors"),
    (Kind::Groups, "groups"),
    (Kind::Blocks, "blocks"),
    (Kind::Weights, "weights"),
];

const PROTOCOL: &str = "A column x has moved by the true distance, beside three normal columns that have not. It holds \
    normal numbers; those rounded down to whole ones; 5,000 levels; or a normal vector of 32 places, which moves along \
    its diagonal. With groups, each user has 10 rows whose correlation is 0.5. With blocks, every column is an \
    autoregression with a coefficient of 0.5. With weights, the reference is drawn half a standard deviation too low \
    in x, and weighted back. The test has 499 permutations.";

impl Kind {
    /// Each row has three plain numbers, its user, its weight, and then `x`, which has moved by this `distance`.
    fn draw(
        self,
        rows: usize,
        side: usize,
        distance: f64,
        rng: &mut ChaCha8Rng,
    ) -> mmd_testkit::Table {
        let columns = 5 + if self == Self::Vectors { DIMENSIONS } else { 1 };
        let (moved, shift) =
            (distance * side as f64, 2.0 * normal_quantile((1.0 - distance) / 2.0));
        let (mut values, mut shared) = (Vec::with_capacity(rows * columns), vec![0.0; columns]);
        for row in 0..rows {
            let mut cells =
                Vec::from_iter((0..columns).map(|_| rng.sample::<f64, _>(StandardNormal)));
            for (cell, shared) in cells.iter_mut().zip(&mut shared) {
                if self == Self::Groups {
                    *shared =
                        if row % ROWS_A_USER == 0 { rng.sample(StandardNormal) } else { *shared };
                    *cell = (*cell + *shared) / std::f64::consts::SQRT_2;
                } else if self == Self::Blocks {
                    *cell = if row == 0 { *cell } else { 0.5 * *shared + 0.75_f64.sqrt() * *cell };
                    *shared = *cell;
                }
            }
            (cells[3], cells[4]) = (((side * rows + row) / ROWS_A_USER) as f64, 1.0);
            let step = side as f64 * shift / ((columns - 5) as f64).sqrt();
            cells[5..].iter_mut().for_each(|cell| *cell += step);
            match self {
                Self::Ties => cells[5] = (cells[5] - shift / 2.0).floor(),
                Self::Levels => {
                    let gains = rng.random_bool(moved / (1.0 - 10.0 / LEVELS as f64));
                    cells[5] = rng.random_range(0..if gains { 10 } else { LEVELS }) as f64;
                }
                Self::ThinLevels => {
                    cells[5] = (2 * rng.random_range(0..LEVELS / 2)
                        + usize::from(rng.random_bool(0.5 + moved)))
                        as f64;
                }
                Self::Weights if side == 0 => {
                    (cells[4], cells[5]) = ((0.5 * cells[5]).exp(), cells[5] - 0.5)
                }
                _ => {}
            }
            values.extend(cells);
        }
        mmd_testkit::Table { values, columns }
    }

    fn spell<'s>(self, rows: &'s Sample<'static>) -> Source<'s> {
        let name = |k: usize| match k {
            ..5 => ["a", "b", "c", "user", "weight"][k].into(),
            _ if self == Self::Vectors => format!("x[{}]", k - 5),
            _ => "x".into(),
        };
        let mut columns = Vec::from_iter((0..).map(name).zip(Column::each_of(rows)));
        if matches!(self, Self::Levels | Self::ThinLevels) {
            columns[5].1 = columns[5].1.to_categories();
        }
        columns.retain(|(name, _)| {
            (name != "user" || self == Self::Groups) && (name != "weight" || self == Self::Weights)
        });
        mmd_table::Table::new(columns).expect("the columns have one length").into()
    }

    fn reading(self) -> Reading {
        let mut reading = Reading::default();
        reading.include = vec!["x".into()];
        reading.group = (self == Self::Groups).then(|| "user".into());
        reading.sample_weight = (self == Self::Weights).then(|| "weight".into());
        reading
    }
}

/// A setting for each kind at each of these numbers of rows and true distances, which is its parameter.
fn settings(cases: &[(usize, f64)]) -> Vec<Setting> {
    let setting = |(kind, name): (Kind, &str), (rows, distance): (usize, f64)| {
        let setting = Setting::new(format!("{name};n={rows};distance={distance}"), move |draws| {
            let rng = &mut draws.own();
            let data =
                Data::new(kind.draw(rows, 0, distance, rng), kind.draw(rows, 1, distance, rng))?;
            Ok(data.with_form(move |rows| kind.spell(rows)).with_reading(kind.reading()))
        });
        setting.at(distance)
    };
    KINDS.into_iter().flat_map(|kind| cases.iter().map(move |&case| setting(kind, case))).collect()
}

/// Whether the interval of every column, and that of the whole, holds its true distance.
fn covers(explanation: &Explanation, distance: f64) -> bool {
    let columns = explanation
        .features
        .iter()
        .map(|one| (one.size(), if one.name == "x" { distance } else { 0.0 }));
    columns
        .chain([(explanation.size, distance)])
        .all(|(size, truth)| (size.low..=size.high).contains(&truth))
}

pub fn tables() -> Result<Vec<Table>> {
    let coverage = |name: &str, title: &str, repetitions: usize, cases: &[(usize, f64)]| {
        Table::new(name, title, repetitions)
            .protocol(format!("{PROTOCOL} A run counts if all its intervals hold."))
            .settings(settings(cases))
            .methods([explained("covered", None, |found, trial| covers(found, trial.parameter))])
    };
    let is_right = |found: &Explanation, trial: &Trial| {
        found.verdict
            == Some(if trial.parameter < TOLERANCE { Verdict::Within } else { Verdict::Drift })
    };
    let is_decided = |found: &Explanation, _: &Trial| found.verdict != Some(Verdict::Undecided);
    Ok(vec![
        coverage(
            "sizes-small",
            "Coverage on small samples",
            200,
            &[(50, 0.0), (50, 0.4), (500, 0.0), (500, 0.2)],
        ),
        coverage("sizes-large", "Coverage on large samples", 100, &[(15_000, 0.0), (15_000, 0.1)]),
        coverage("sizes-largest", "Coverage on 500,000 rows a side", 10, &[(500_000, 0.02)]),
        Table::new(
            "tolerance-edge",
            "Verdicts other than undecided, at a true distance equal to the tolerance of 0.05",
            150,
        )
        .protocol(PROTOCOL)
        .settings(settings(&[(15_000, TOLERANCE)]))
        .methods([explained("drift or within", Some(TOLERANCE), is_decided)]),
        Table::new(
            "tolerance-power",
            "Right verdicts, at half and at twice a tolerance of 0.05",
            50,
        )
        .protocol(PROTOCOL)
        .settings(settings(&[(50_000, TOLERANCE / 2.0), (50_000, 2.0 * TOLERANCE)]))
        .methods([explained("right verdict", Some(TOLERANCE), is_right)]),
    ])
}
