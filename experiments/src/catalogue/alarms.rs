//! The level of every test as users get it, on awkward data.

use anyhow::Result;
use mmd_agg::Agg;
use mmd_core::Mmd;
use mmd_drift::prelude::{
    Auto, Column, Comparison, Design, Labelings, Pairs, PermutationTest, Sample, Selection,
};
use mmd_fuse::Fuse;
use mmd_testkit::{Law, Problem};
use rand::RngExt;

use super::xss_strained::null_setting;
use crate::methods::{Method, auto, default_xmmd, default_xss, defaults};
use crate::table::{Data, Setting, Table, Trial};

const REPETITIONS: usize = 10_000;

fn setting(name: &str, problem: Problem) -> Setting {
    let Problem { m, n, columns, .. } = problem;
    let setting = Setting::new(format!("{name};{m}+{n};d={columns}"), move |draws| {
        let (x, y) = problem.draw(draws.own().random());
        Data::new(x, y)
    });
    setting.null(true)
}

fn sketch() -> Method {
    Method::test("default sketch", |trial| Auto::default().design(Design::Sketch).seed(trial.seed))
}

/// The first column is rounded to categories, and values from 0.1 to 0.4 are missing in the others.
fn as_table(sample: &Sample) -> mmd_drift::Table<'static> {
    let column = |u: usize| {
        let values = (0..sample.rows()).map(move |i| sample.get(i, u));
        match u {
            0 => Column::categories(values.map(|value| Some(format!("level {value:.0}")))),
            _ => Column::numbers(Vec::from_iter(
                values.map(|v| if (0.1..0.4).contains(&v) { f64::NAN } else { v }),
            )),
        }
    };
    mmd_drift::Table::new((0..sample.columns()).map(|u| (format!("x{u}"), column(u))))
        .expect("they have one length")
}

fn on_tables(trial: &Trial) -> mmd_core::Result<crate::methods::Verdict> {
    let [x, y] = trial.data.pooled.samples("tables")?.map(as_table);
    let comparison =
        Comparison::new(&x, &y, &Selection::default()).expect("they have the same columns");
    Ok(Auto::default().seed(trial.seed).compare(&comparison)?.into())
}

pub fn tables() -> Result<Vec<Table>> {
    let sorted =
        || setting("sorted", Problem { sorted: true, ..Problem::new(Law::Gaussian, 40, 40, 1) });
    let two_samples = Table::new("alarms-two-samples", "Tests of two samples", REPETITIONS)
        .protocol(
            "Flags are 5% ones. The band has a width of 10. In tables, the first column is rounded to categories, and values \
             from 0.1 to 0.4 are missing in the others.",
        )
        .settings([
            setting("normal", Problem::new(Law::Gaussian, 12, 12, 10)),
            setting("Cauchy", Problem::new(Law::Cauchy, 15, 90, 3)),
            setting("flags", Problem::new(Law::Flags(0.05), 30, 120, 2)),
            sorted(),
        ])
        .methods([auto(), Method::new("default auto;tables", on_tables), sketch()])
        .methods(defaults())
        .methods([
            Method::test("default median", |trial| Mmd::default().seed(trial.seed)),
            Method::test("default FUSE;band", |trial| Fuse::default().pairs(Pairs::Band(10)).seed(trial.seed)),
            default_xmmd(),
        ]);
    let flipping = |trial: &Trial| Agg::default().labelings(Labelings::SignFlips).seed(trial.seed);
    let paired = Table::new("alarms-sign-flips", "The wild bootstrap", REPETITIONS)
        .protocol("MMDAgg with sign flips, on all pairs and on a band of 10.")
        .settings([sorted()])
        .methods([
            Method::test("default Agg;wild", flipping),
            Method::test("default AggInc", move |trial| flipping(trial).pairs(Pairs::Band(10))),
        ]);
    let large = Table::new("alarms-large", "Designs for large samples", REPETITIONS)
        .protocol(
            "At this size, the sketch permutes groups of rows, and xMMD may use the normal tail.",
        )
        .settings([setting("log-normal", Problem::new(Law::LogNormal, 800, 950, 2))])
        .methods([sketch(), default_xmmd()]);
    let assisted = Table::new("alarms-xss", "xssMMD", REPETITIONS)
        .protocol(
            "These are settings of the `xss` experiment, with 300 unlabelled rows in each sample.",
        )
        .settings([null_setting("informative", (20, 20)), null_setting("flags", (20, 100))])
        .methods([default_xss()]);
    Ok(vec![two_samples, paired, large, assisted])
}
