//! Tables as they come: mixed types, missing cells, odd units and row labels.

mod common;

use common::{assert_error, json, mmd, result};
use mmd_testkit::Law;
use serde_json::Value;

/// Each line is made from its number and four standard normals.
fn file(header: &str, seed: u64, line: impl Fn(usize, &[f64]) -> String) -> String {
    let rows = Law::Gaussian.sample(150, 4, seed);
    let lines = rows.rows().enumerate().map(|(k, row)| line(k, row) + "\n");
    format!("{header}\n{}", String::from_iter(lines))
}

fn level(value: f64) -> &'static str {
    if value < -0.5 {
        "low"
    } else if value < 0.5 {
        "mid"
    } else {
        "high"
    }
}

fn drifted(found: &Value) -> Vec<&str> {
    let features =
        found["features"].as_array().unwrap().iter().filter(|feature| feature["drifted"] == true);
    let mut names = Vec::from_iter(features.map(|feature| feature["name"].as_str().unwrap()));
    names.sort_unstable();
    names
}

fn summary(reference: &str, current: &str) -> String {
    String::from_utf8(mmd(reference, current, &[]).stdout).unwrap()
}

#[test]
fn a_huge_column_hides_none_of_three_that_shift() {
    let [a, b] = [0, 1].map(|seed| {
        let shift = 2.0 * seed as f64;
        file("big,x,y,z", seed, |_, r| {
            format!("{},{},{},{}", 1e5 * r[0], r[1] + shift, r[2] + shift, r[3] + shift)
        })
    });
    let found = json(a, b, &[]);
    assert_eq!((&found["method"], drifted(&found)), (&"auto".into(), vec!["x", "y", "z"]));
    assert_eq!(found["features"][3]["name"], "big");
}

#[test]
fn a_new_level_is_named_if_it_is_common_and_counted_if_it_is_rare() {
    let a = file("x,site", 0, |_, r| format!("{},{}", r[0], level(r[1])));
    let with = |count| {
        file("x,site", 0, |k, r| {
            format!("{},{}", r[0], if k < count { "extreme" } else { level(r[1]) })
        })
    };
    let text = summary(&a, &with(30));
    assert!(
        text.starts_with("Drift detected") && text.contains("new level: extreme (20% of rows)"),
        "{text}"
    );
    let text = summary(&a, &with(1));
    assert!(
        text.starts_with("No drift") && text.contains("1 in \"site\"") && !text.contains("extreme"),
        "{text}"
    );
}

#[test]
fn missing_cells_are_kept_however_they_are_written() {
    let a = file("x,y,site", 0, |_, r| format!("{},{},{}", r[0], r[1], level(r[2])));
    let with = |mark: &str| {
        file("x,y,site", 1, |k, r| {
            if k % 5 < 2 {
                format!("{},{mark},{mark}", r[0])
            } else {
                format!("{},{},{}", r[0], r[1], level(r[2]))
            }
        })
    };
    let found = json(&a, with(""), &[]);
    assert_eq!((&found["n"], drifted(&found)), (&150.into(), vec!["site", "y"]));
    assert!(
        [0, 1].iter().all(|&k| found["features"][k]["effect"] == "missing 0% → 40%"),
        "{found}"
    );
    let expected = result(&a, with(""), &[]);
    for mark in ["NA", "NaN", "null", "?", " ", "N/A", "\\N"] {
        assert_eq!(result(&a, with(mark), &[]), expected, "{mark}");
    }
    for mark in ["-", "-999"] {
        assert_eq!(result(&a, with(mark), &["--missing", mark]), expected, "{mark}");
    }
    assert_eq!(result(&a, with("-999.0"), &["--missing=-999"]), expected);
    assert_error(
        mmd(&a, with(""), &["--method", "fuse", "--ignore", "site"]),
        &["b: line 2, column \"y\": the value is missing"],
    );
}

#[test]
fn constant_and_empty_columns_have_no_effect() {
    let run = |header: &str, more: &str| {
        let [a, b] =
            [0, 1].map(|seed| file(header, seed, |_, r| format!("{},{}{more}", r[0], level(r[1]))));
        let found = json(a, b, &[]);
        [&found["statistic"], &found["p_value"], &found["features"][0]].map(Value::clone)
    };
    assert_eq!(run("x,site,one,word,none", ",7,same,"), run("x,site", ""));
}

#[test]
fn text_identifiers_and_timestamps_are_left_out_until_asked_for() {
    type Cell = fn(u64, usize) -> String;
    let cases: [(&str, Cell); 4] = [
        ("ticket", |batch, k| format!("T{batch}-{k:04}")),
        ("when", |batch, k| format!("2024-0{}-11T{:02}:30:00Z", batch + 1, k % 24)),
        ("day", |batch, k| format!("{}/{}/2024", batch + 1, 1 + k % 28)),
        ("row", |batch, k| (150 * batch as usize + k * 7 % 150).to_string()),
    ];
    for (name, cell) in cases {
        let [a, b] = [0, 1].map(|batch| {
            file(&format!("{name},x"), 0, |k, r| format!("{},{}", cell(batch, k), r[0]))
        });
        let text = summary(&a, &b);
        assert!(
            text.starts_with("No drift")
                && text.contains(&format!("\"{name}\" ("))
                && text.contains("left out"),
            "{text}"
        );
        assert_eq!(drifted(&json(&a, &b, &["--columns", &format!("x,{name}")])), [name]);
    }
}

#[test]
fn words_among_numbers_are_an_error_unless_they_are_plainly_levels() {
    let with = |cell: &dyn Fn(usize, f64) -> String| {
        file("x,y", 0, |k, r| format!("{},{}", r[0], cell(k, r[1])))
    };
    let (fractions, codes) = (with(&|_, v| v.to_string()), with(&|k, _| (k % 4).to_string()));
    for (reference, current, place) in [
        (
            &fractions,
            with(&|k, v| if k == 70 { "oops".into() } else { v.to_string() }),
            "b: line 72",
        ),
        (
            &fractions,
            with(&|k, v| if k > 20 { "oops".into() } else { v.to_string() }),
            "b: line 23",
        ),
        (&fractions, with(&|_, _| "oops".into()), "b: line 2"),
        (
            &codes,
            with(&|k, _| if k == 70 { "oops".into() } else { (k % 4).to_string() }),
            "b: line 72",
        ),
    ] {
        assert_error(
            mmd(reference, &current, &[]),
            &[place, "column \"y\": \"oops\" is not a number", "--categorical"],
        );
        assert_eq!(
            json(reference, &current, &["--categorical", "y", "--columns", "y"])["dimensions"],
            1
        );
    }
    for levels in
        [["0", "1", "2", "3+"], ["S", "M", "L", "32"], ["true", "false", "unsure", "true"]]
    {
        let file = with(&|k, _| levels[k % 4].into());
        assert_eq!(json(&file, &file, &[])["dimensions"], 2, "{levels:?}");
    }
}

#[test]
fn numbers_as_spreadsheets_show_them_are_numbers() {
    let plain =
        file("x,price,rate", 0, |k, r| format!("{},{},0.{:02}", r[0], 37 * (k * k % 91), k % 50));
    let thousands = |value: usize, mark: &str| {
        if value < 1000 {
            value.to_string()
        } else {
            format!("{}{mark}{:03}", value / 1000, value % 1000)
        }
    };
    let american = file("x,price,rate", 0, |k, r| {
        format!("{},\"${}\",{}%", r[0], thousands(37 * (k * k % 91), ","), k % 50)
    });
    let german = file("x;price;rate", 0, |k, r| {
        format!(
            "{};{} €;{} %",
            r[0].to_string().replace('.', ","),
            thousands(37 * (k * k % 91), "."),
            k % 50
        )
    });
    for shown in [american, german] {
        assert_eq!(result(&plain, shown, &[]), result(&plain, &plain, &[]));
    }
}

#[test]
fn tables_of_words_alone_lose_no_row_with_or_without_a_header() {
    for delimiter in [",", ";", "\t", " "] {
        let [a, b] = [0, 1].map(|seed| {
            file(&["p", "q", "r"].join(delimiter), seed, |_, r| {
                [0, 1, 2].map(|k| level(r[k])).join(delimiter)
            })
        });
        let found = result(&a, &b, &[]);
        assert_eq!([&found["m"], &found["dimensions"]], [150, 3]);
        assert_eq!(result(&a[6..], &b[6..], &[]), found);
    }
}

#[test]
fn levels_in_two_encodings_are_no_drift() {
    let text = file("x,city", 0, |k, r| format!("{},{}", r[0], ["Zürich", "Bern"][k % 2]));
    let latin = Vec::from_iter(text.chars().map(|letter| letter as u8));
    assert_error(mmd(&text, &latin, &[]), &["b: line 2, column \"city\"", "UTF-8"]);
    assert_eq!(json(&latin, &latin, &[])["reject"], false);
}

#[test]
fn the_summary_fits_a_screen() {
    let [a, b] = [0, 1].map(|seed| {
        let names = Vec::from_iter((0..300).map(|k| format!("{}{k}", "a long name ".repeat(9))));
        file(&names.join(","), seed, |_, r| vec![(r[0] + seed as f64).to_string(); 300].join(","))
    });
    let text = summary(&a, &b);
    assert!(
        text.lines().count() <= 24 && text.lines().all(|line| line.chars().count() <= 100),
        "{text}"
    );
    assert!(text.contains("300 of 300 columns drifted") && text.contains("290 more"));
}

#[test]
fn clocks_units_and_other_truths_are_numbers() {
    type Cell = fn(usize) -> String;
    let cases: [(Cell, Cell); 4] = [
        (
            |k| (61 * k).to_string(),
            |k| format!("0 days {:02}:{:02}:{:02}", 61 * k / 3600, 61 * k / 60 % 60, k % 60),
        ),
        (|k| format!("{k}.5"), |k| format!("{k}.5 kg")),
        (|k| format!("{k}.25"), |k| format!("R$ {k},25")),
        (|k| (k % 3 == 0).to_string(), |k| ["t", "f", "f"][k % 3].into()),
    ];
    for (plain, other) in cases {
        let [plain, other] =
            [plain, other].map(|cell| file("x;y", 0, |k, r| format!("{};{}", r[0], cell(k))));
        assert_eq!(result(&plain, &other, &[]), result(&plain, &plain, &[]), "{other}");
    }
}

#[test]
fn no_row_is_lost_to_blanks_or_taken_for_a_header() {
    let blank = |value: f64, text: String| if value > 0.5 { String::new() } else { text };
    let gappy = file("x,y", 0, |k, r| {
        format!(
            "{},{}",
            blank(r[2] * f64::from(k < 149), r[0].to_string()),
            blank(r[3], r[1].to_string())
        )
    });
    let arms =
        file("score,treatment", 0, |k, r| format!("{},{}", r[0], ["treatment", "control"][k % 2]));
    let sites = file("site,treatment", 0, |k, r| {
        format!("{},{}", level(r[0]), ["treatment", "control"][k % 2])
    });
    let dashes = file("", 0, |k, r| {
        format!("{},{}", level(r[0]), if k < 2 { "-".into() } else { r[1].to_string() })
    });
    for text in
        [&gappy, &arms, &sites, &dashes, &dashes.replace(",-\n", ",\n"), &format!("site,x{dashes}")]
    {
        assert_eq!(json(text, text, &["--missing", "-"])["m"], 150, "{text}");
    }
}
