//! `--method xmmd`, and `--method xss` on files with blank responses.

mod common;

use common::{assert_error, json, mmd, result};
use mmd_testkit::Table;
use mmd_testkit::semi_supervised::{Link, Population};
use xssmmd::prelude::*;

fn population() -> Population {
    Population::new(Link::Noisy(mmd_testkit::Law::Gaussian, 0.3), 60, 240)
}

/// Every fifth row is labelled. `line` is given its response, or `None`, and its covariates.
fn csv(
    header: &str,
    (x, v): &(Table, Table),
    line: impl Fn(Option<f64>, &[f64]) -> String,
) -> String {
    let rows: Vec<&[f64]> = v.rows().collect();
    let row = |k: usize| match k % 5 {
        0 => line(Some(x.values[k / 5]), rows[k / 5]),
        _ => line(None, rows[60 + k - k / 5 - 1]),
    };
    [header.into()].into_iter().chain((0..300).map(row)).map(|line| line + "\n").collect()
}

fn cell(response: Option<f64>, blank: &str) -> String {
    response.map_or(blank.into(), |value| value.to_string())
}

fn plain(data: &(Table, Table)) -> String {
    csv("a,b,y", data, |y, v| format!("{},{},{}", v[0], v[1], cell(y, "")))
}

fn files() -> [String; 2] {
    [0, 1].map(|seed| plain(&population().draw(seed)))
}

#[test]
fn json_holds_the_bits_of_the_library() {
    let ([a, b], (x, v), (y, w)) = (files(), population().draw(0), population().draw(1));
    let test = || XssMmd::default().seed(3);
    for (name, test) in [
        ("knn", test()),
        ("forest", test().regressor(Forest::default())),
        ("kernel", test().regressor(KernelRegression::default())),
        ("ridge", test().regressor(Ridge::default())),
    ] {
        let expected = test.test(&x, &v, &y, &w).unwrap();
        let found = json(
            &a,
            &b,
            &["--method", "xss", "--responses", "y", "--regressor", name, "--seed", "3"],
        );
        assert_eq!(
            [&found["statistic"], &found["p_value"]],
            [expected.statistic, expected.p_value].each_ref()
        );
        assert_eq!(found["variance_ratio"], expected.details.variance_ratio);
        assert_eq!(
            found["unlabelled"][1]["r_squared"],
            expected.details.samples[1].r_squared.unwrap()
        );
        assert_eq!(
            [&found["m"], &found["dimensions"], &found["unlabelled"][0]["rows"]],
            [&60, &1, &240]
        );
    }
}

#[test]
fn xmmd_is_normal_on_large_samples_unless_exact() {
    let [x, y] = [0, 1].map(|seed| mmd_testkit::Law::Uniform.sample(500, 1, seed));
    let [a, b] =
        [&x, &y].map(|t| t.values.iter().map(|value| format!("{value}\n")).collect::<String>());
    let normal = json(&a, &b, &["--method", "xmmd"]);
    assert_eq!(normal["p_value"], XMmd::default().test(&x, &y).unwrap().p_value);
    assert_eq!(normal["permutations"], 0);
    assert_eq!(json(&a, &b, &["--method", "xmmd", "--exact"])["permutations"], 2000);
}

#[test]
fn any_way_to_write_blanks_and_order_columns_gives_one_result() {
    let ([a, b], second) = (files(), population().draw(1));
    let expected = result(&a, &b, &["--responses", "y"]);
    assert_eq!(expected["method"], "xss");
    for blank in ["", " ", "NA", "nan", "\"\""] {
        let b = csv("Y,b,a", &second, |y, v| format!("{},{},{}", cell(y, blank), v[1], v[0]));
        assert_eq!(result(&a, b, &["--responses", "y"]), expected, "{blank:?}");
    }
}

#[test]
fn each_file_has_its_own_covariates() {
    let ([a, _], second) = (files(), population().draw(1));
    let b = csv("timestamp,c,y", &second, |y, v| format!("noon,{},{}", v[0], cell(y, "")));
    let found = json(&a, &b, &["--responses", "y"]);
    let covariates = |side: usize| found["unlabelled"][side]["covariates"].to_string();
    assert_eq!([covariates(0), covariates(1)], [r#"["a","b"]"#, r#"["c"]"#]);

    let found = json(&a, &b, &["--responses", "y", "--columns", "a"]);
    assert_eq!(found["unlabelled"][1]["left_out"], "there are no covariates");
    assert_eq!(found["unlabelled"][1]["rows"], 240);
}

#[test]
fn a_selective_labelling_is_weighted_or_refused_by_name() {
    let ([a, _], second) = (files(), population().draw(1));
    let shifted = |by: f64| {
        csv("a,b,y", &second, |y, v| {
            format!("{},{},{}", v[0], v[1] + by * f64::from(y.is_some()), cell(y, ""))
        })
    };
    let text = String::from_utf8(mmd(&a, shifted(0.8), &["--responses", "y"]).stdout).unwrap();
    assert!(text.contains("The labelled rows of b differ from its others in \"b\""), "{text}");
    assert!(text.contains("(60 labelled rows)") && text.contains("2000 bootstrap draws"), "{text}");
    assert_error(mmd(&a, shifted(5.0), &["--responses", "y"]), &["rows of b have values of \"b\""]);
    let sites = csv("a,site,y", &second, |y, v| {
        format!(
            "{},{},{}",
            v[0],
            if y.is_none() && v[1] > 0.0 { "north" } else { "south" },
            cell(y, "")
        )
    });
    assert_error(mmd(&a, sites, &["--responses", "y"]), &["\"site\" ("]);
}

#[test]
fn a_labelling_that_follows_many_levels_is_allowed_for() {
    // The odd sites have a response that is larger by 2. `every` says how many of their rows, and of the others', share a label.
    let file = |sites: usize, every: [usize; 2], seed| {
        let noise = mmd_testkit::Law::Gaussian.sample(4000, 1, seed).values;
        let row = |k: usize| {
            let (site, place) = (k % sites, k / sites + 1);
            let response =
                (place % every[site % 2] == 0).then(|| 2.0 * (site % 2) as f64 + noise[k]);
            format!("s{site},{}\n", cell(response, ""))
        };
        String::from("site,y\n") + &String::from_iter((0..4000).map(row))
    };
    let options = ["--responses", "y", "--explain"];
    let alarms = (0..10).filter(|&seed| {
        let found = json(file(50, [10, 10], 2 * seed), file(50, [4, 25], 2 * seed + 1), &options);
        assert!(found["unlabelled"][1]["selected_on"][0] == "site" && found["features"].is_null());
        found["reject"] == true
    });
    assert!(alarms.count() <= 2);
    let unseen = mmd(file(50, [10, 10], 0), file(50, [10, 999], 1), &options);
    assert_error(unseen, &["2000 rows of b", "\"site\" (its levels without a label)"]);
}

#[test]
fn covariates_may_be_categories_and_have_missing_cells() {
    let [a, b] = [0, 1].map(|seed| {
        csv("grade,score,y", &population().draw(seed), |y, v| {
            let grade =
                ["low", "middle", "high"][usize::from(v[0] > -0.5) + usize::from(v[0] > 0.5)];
            format!("{grade},{},{}", cell((v[0] < 1.0).then_some(v[1]), "NA"), cell(y, ""))
        })
    });
    let found = json(&a, &b, &["--responses", "y"]);
    assert_eq!(found["unlabelled"][0]["covariates"].to_string(), r#"["grade","score"]"#);
    assert!(found["unlabelled"][0]["r_squared"].as_f64().unwrap() > 0.5, "{found}");
}

#[test]
fn the_published_forms_have_the_bits_of_the_library() {
    let ([a, b], (x, v), (y, w)) = (files(), population().draw(0), population().draw(1));
    let expected = XssMmd::paper().test(&x, &v, &y, &w).unwrap().p_value;
    assert_eq!(json(&a, &b, &["--responses", "y", "--paper"])["p_value"], expected);
    let [a, b] =
        [&x, &y].map(|t| t.values.iter().map(|value| format!("{value}\n")).collect::<String>());
    let expected = XMmd::paper().test(&x, &y).unwrap().p_value;
    assert_eq!(json(&a, &b, &["--method", "xmmd", "--paper"])["p_value"], expected);
    assert_error(mmd(&a, &b, &["--paper"]), &["--paper is for"]);
}

#[test]
fn a_blank_last_column_misleads_no_guess_about_the_layout() {
    for (header, is_labelled) in
        [("", (|k| k >= 250) as fn(usize) -> bool), ("", |k| k > 0), ("day,a,y\n", |k| k % 5 == 4)]
    {
        let row = |k: usize| {
            let day = if header.is_empty() { (k * k % 7).to_string() } else { "Monday".into() };
            let a = if header.is_empty() { format!("{}.5", k * k % 11) } else { "low".into() };
            format!("{day},{a},{}\n", cell(is_labelled(k).then_some((k % 13) as f64), ""))
        };
        let file = header.to_string() + &(0..300).map(row).collect::<String>();
        let options = if header.is_empty() {
            ["--responses=3", "--seed=0"]
        } else {
            ["--responses=y", "--ignore=day,a"]
        };
        assert_eq!(json(&file, &file, &options)["m"], (0..300).filter(|&k| is_labelled(k)).count());
    }
    let [a, b] = files();
    for (units, cause) in [("mV,degC,", "line 2"), ("mV,degC,mg", "row of units")] {
        assert_error(
            mmd(&a, b.replacen('\n', &format!("\n{units}\n"), 1), &["--responses", "y"]),
            &[cause],
        );
    }
}

#[test]
fn errors_name_their_cause() {
    let [a, b] = files();
    let with = |line: &str, options: &[&str]| mmd(&a, format!("{b}{line}\n"), options);
    let y = ["--responses", "y"];
    assert_error(with("1,2,high", &y), &["b: line 302", "\"high\" is not a number"]);
    assert_error(with("1,oops,3", &y), &["b: line 302", "column \"b\"", "--ignore"]);
    assert_error(
        with("", &["--responses", "y,a"]),
        &["a: line 3", "\"y\" is missing but \"a\" is not"],
    );
    assert_error(with("", &["--responses", "z"]), &["--responses names \"z\""]);
    assert_error(with("", &["--responses", "y", "--ignore", "Y"]), &["both"]);
    assert_error(with("", &["--method", "fuse"]), &["a: line 3", "Only --method auto"]);
    assert_error(with("", &["--method", "xss"]), &["--responses"]);
    assert_error(with("", &["--regressor", "forest"]), &["--responses"]);
    assert_error(with("", &["--method", "fuse", "--responses", "y"]), &["--method xss"]);
    assert_error(mmd(&a, "a,y\n1.5,\n2.5,3\n", &y), &["b has 1 row(s) with responses"]);
    assert_error(mmd(&a, "a,b\n1.5,1\n2.5,3\n", &y), &["\"y\" is in a but not in b"]);
}
