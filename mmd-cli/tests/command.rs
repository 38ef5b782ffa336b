//! Options, output and exit statuses.

mod common;

use common::{assert_error, json, mmd, result};
use mmd_agg::{Agg, Correction};
use mmd_core::Mmd;
use mmd_drift::Auto;
use mmd_fuse::prelude::*;
use mmd_testkit::{Law, Problem, Table};

fn csv(table: &Table) -> String {
    let line = |row: &[f64]| row.iter().map(f64::to_string).collect::<Vec<_>>().join(",") + "\n";
    table.rows().map(line).collect()
}

fn samples(shift: f64) -> (Table, Table) {
    let (x, y) = Problem::new(Law::Gaussian, 60, 45, 3).draw(0);
    (x, y.map(|value| value + shift))
}

fn summary(reference: &str, current: &str) -> String {
    String::from_utf8(mmd(reference, current, &[]).stdout).unwrap()
}

#[test]
fn json_holds_the_bits_of_the_library() {
    let (x, y) = samples(0.2);
    for (engine, exact) in [(Engine::Auto, &[][..]), (Engine::Exact, &["--exact"])] {
        let fuse = Fuse::default().permutations(500).seed(3).engine(engine).test(&x, &y).unwrap();
        let median = Mmd::default().permutations(500).seed(3).engine(engine).test(&x, &y).unwrap();
        let auto = Auto::default().permutations(500).seed(3).engine(engine).test(&x, &y).unwrap();
        for (method, statistic, p_value) in [
            ("auto", auto.statistic, auto.p_value),
            ("fuse", fuse.statistic, fuse.p_value),
            ("median", median.statistic, median.p_value),
        ] {
            let options =
                ["--method", method, "--permutations", "500", "--seed", "3", "--alpha", "0.1"];
            let found = json(csv(&x), csv(&y), &[&options, exact].concat());
            let expected = serde_json::json!({
                "method": method, "statistic": statistic, "p_value": p_value, "reject": p_value <= 0.1,
                "alpha": 0.1, "m": 60, "n": 45, "dimensions": 3, "seed": 3, "permutations": 500,
            });
            for (field, expected) in expected.as_object().unwrap() {
                assert_eq!(&found[field], expected, "{field}");
            }
            assert!(found["seconds"]["read"].is_f64() && found["seconds"]["test"].is_f64());
        }
    }
}

#[test]
fn threads_do_not_change_the_result() {
    let (x, y) = samples(0.2);
    assert_eq!(
        result(csv(&x), csv(&y), &["--threads", "1"]),
        result(csv(&x), csv(&y), &["--threads", "5"])
    );
}

#[test]
fn the_status_is_one_only_for_drift_on_request() {
    let (x, y) = samples(2.0);
    let status = |y: &Table, options| mmd(csv(&x), csv(y), options).status.code();
    assert_eq!(status(&y, &[]), Some(0));
    assert_eq!(status(&y, &["--fail-on-drift"]), Some(1));
    assert_eq!(status(&x, &["--fail-on-drift"]), Some(0));
    assert_eq!(status(&y, &["--tolerance", "0.999", "--fail-on-drift"]), Some(0));
    assert_eq!(status(&x, &["--tolerance", "0.01", "--fail-on-drift"]), Some(0));
    assert_eq!(status(&x, &["--tolerance", "0.01", "--fail-unless-within"]), Some(1));
    assert_eq!(status(&x, &["--tolerance", "0.9", "--fail-unless-within"]), Some(0));
    assert_eq!(status(&x, &["--fail-unless-within"]), Some(2));
}

#[test]
fn the_readme_examples_give_their_verdicts() {
    let example = |name| std::fs::read_to_string(format!("../examples/{name}.csv")).unwrap();
    let readme = std::fs::read_to_string("../README.md").unwrap();
    let orders = summary(&example("orders-march"), &example("orders-april"));
    let named = orders
        .replace(" of b", " of examples/orders-april.csv")
        .replace(" a (", " examples/orders-march.csv (");
    assert!(readme.contains(&named.replace(" b (", " examples/orders-april.csv (")), "{orders}");
    assert!(
        summary(&example("reference"), &example("current"))
            .contains("correlation of load and latency")
    );
    assert!(summary(&example("reference"), &example("holdout")).starts_with("No drift detected"));
}

#[test]
fn the_summary_explains_negative_mmd2_and_hopeless_sizes() {
    let x = csv(&samples(0.0).0);
    assert!(summary(&x, &x).contains("MMD² is negative because"));
    let tiny = summary("0.5\n1.5\n", "50\n52\n");
    assert!(tiny.contains("all 6 labelings") && tiny.starts_with("Too few rows to tell"), "{tiny}");
}

#[test]
fn bad_settings_are_errors_that_name_them() {
    let (x, y) = samples(0.0);
    let run = |options: &[&str]| mmd(csv(&x), csv(&y), options);
    for alpha in ["nan", "0", "-0.1", "5"] {
        assert_error(run(&["--alpha", alpha]), &["alpha is", "greater than 0 and less than 1"]);
    }
    assert_error(run(&["--alpha", "0.0001"]), &["at least 1/2001", "9999 or more"]);
    assert_error(run(&["--permutations", "1000000000"]), &["the limit is 10000000"]);
    assert_error(run(&["--alpha", "1e-300"]), &["alpha is 1e-300", "at least 1e-7"]);
    assert_error(run(&["--permutations", "0"]), &["permutations is 0"]);
    assert_error(run(&["--threads", "0"]), &["--threads"]);
    assert_error(run(&["--method", "best"]), &["auto, fuse, agg, median"]);
}

#[test]
fn agg_gives_the_table_of_the_library() {
    let (x, y) = samples(0.6);
    let outcome = Agg::default().test(&x, &y).unwrap();
    let decision = outcome.details.decide(0.01, Correction::Pooled).unwrap();
    let options = ["--method", "agg", "--alpha", "0.01"];
    let found = json(csv(&x), csv(&y), &options);
    assert_eq!(found["p_value"], outcome.p_value);
    for (k, row) in decision.kernels.iter().enumerate() {
        let expected = serde_json::json!({
            "kernel": row.kernel.to_string(), "bandwidth": row.kernel.bandwidth(), "mmd2": row.mmd2,
            "weight": 0.05, "quantile": row.quantile, "p_value": row.p_value,
            "threshold": row.threshold, "reject": row.rejects,
        });
        assert_eq!(found["kernels"][k], expected);
    }
    let text = String::from_utf8(mmd(csv(&x), csv(&y), &options).stdout).unwrap();
    let marked = text.lines().filter(|line| line.ends_with("  drift")).count();
    assert!(marked > 0 && marked == decision.kernels.iter().filter(|row| row.rejects).count());
}

#[test]
fn help_has_examples_and_shells_get_completions() {
    let output = |arguments: &[&str]| {
        let output = std::process::Command::new(env!("CARGO_BIN_EXE_mmd")).args(arguments).output();
        String::from_utf8(output.unwrap().stdout).unwrap()
    };
    assert!(output(&["test", "--help"]).contains("Examples:\n  mmd test "));
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert!(output(&["completions", shell]).contains("fail-on-drift"), "{shell}");
    }
}
