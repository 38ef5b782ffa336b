//! Identifiers, text, lists, vectors, wild values and precision, from raw cells and with default options.

use mmd_core::kernels::engine::Draw;
use mmd_testkit::{Law, level};
use mmdkit::{Options, Report, Sample, Source};

/// A cell of a row, from the row's number and a generator.
type Cell<'c> = &'c (dyn Fn(usize, &mut Draw) -> String + Sync);

/// The same, with the sample's number first.
type CellOfSample<'c> = &'c (dyn Fn(u64, usize, &mut Draw) -> String + Sync);

fn csv(rows: usize, columns: &[(&str, Cell)], draw: &mut Draw) -> Source<'static> {
    let mut text = Vec::from_iter(columns.iter().map(|(name, _)| *name)).join(",");
    for row in 0..rows {
        let cells = columns.iter().map(|(_, cell)| format!("\"{}\"", cell(row, draw)));
        text += &format!("\n{}", Vec::from_iter(cells).join(","));
    }
    Source::bytes("sample.csv", text)
}

/// Tests a column of `before` against one of `after`, each beside a number that does not change.
fn change(rows: usize, name: &str, before: Cell, after: Cell, seed: u64) -> Report {
    let draw = &mut Draw::new(seed, 0);
    let [x, y] = [before, after].map(|cell| csv(rows, &[("x", &number), (name, cell)], draw));
    mmdkit::test(x, y, &Options::default()).unwrap()
}

fn normal(draw: &mut Draw) -> f64 {
    (0..12).map(|_| draw.below(1 << 20) as f64 / f64::from(1 << 20)).sum::<f64>() - 6.0
}

fn number(_: usize, draw: &mut Draw) -> String {
    format!("{:.4}", normal(draw))
}

fn letters(count: usize, draw: &mut Draw) -> String {
    (0..count).map(|_| char::from(b'a' + draw.below(26) as u8)).collect()
}

fn phrase(words: &[&str], count: usize, between: &str, draw: &mut Draw) -> String {
    Vec::from_iter((0..count).map(|_| words[draw.below(words.len())])).join(between)
}

fn vector(width: usize, shift: f64, draw: &mut Draw) -> String {
    format!(
        "[{}]",
        Vec::from_iter((0..width).map(|_| format!("{:.3}", normal(draw) + shift))).join(", ")
    )
}

fn unless_blank(percent: usize, cell: String, draw: &mut Draw) -> String {
    if draw.below(100) < percent { String::new() } else { cell }
}

const WORDS: [&str; 9] = ["good", "fast", "price", "works", "box", "nice", "well", "fine", "size"];

/// The change in the column that drifted most, which must have this `name`.
#[track_caller]
fn effect(report: &Report, name: &str) -> String {
    let first = &report.explained.as_ref().unwrap().features[0];
    assert!(first.drifted && first.name == name, "{report}");
    first.effect.clone()
}

fn outputs(report: &Report) -> String {
    format!("{report}{}{}", report.json(), report.html())
}

fn quick(seed: u64) -> Options {
    Options::default().permutations(99).seed(seed).explain(false)
}

#[test]
fn the_level_holds_on_sparse_columns_whose_role_is_in_doubt() {
    let cell = |_, draw: &mut Draw| unless_blank(40, letters(8, draw), draw);
    let names = Vec::from_iter((0..20).map(|k| format!("note{k}")));
    let mut columns = Vec::from_iter(names.iter().map(|name| (&**name, &cell as Cell)));
    columns.push(("x", &number));
    let p_value = |seed| {
        let draw = &mut Draw::new(seed, 0);
        mmdkit::test(csv(60, &columns, draw), csv(60, &columns, draw), &quick(seed))
            .unwrap()
            .p_value
    };
    level::by_repetition(0.05, 600, 0, p_value).unwrap();
}

#[test]
fn the_level_holds_on_raw_cells_of_every_type() {
    let columns: [(&str, Cell); 12] = [
        ("x", &number),
        ("price", &|_, draw| format!("{:.*}", draw.below(3), 20.0 + normal(draw))),
        ("fee", &|_, draw| phrase(&["0", "5.6e-17", "1.5", "-999"], 1, "", draw)),
        ("user_id", &|_, draw| unless_blank(30, draw.below(400).to_string(), draw)),
        ("code", &|_, draw| {
            format!("{}{}", phrase(&["a", "A", "a-"], 1, "", draw), draw.below(600))
        }),
        ("email", &|_, draw| format!("{}@example.org", letters(2, draw))),
        ("shipped", &|_, draw| {
            unless_blank(50, format!("2026-03-{:02}", 1 + draw.below(28)), draw)
        }),
        ("review", &|_, draw| unless_blank(20, phrase(&WORDS, 1 + draw.below(9), " ", draw), draw)),
        ("title", &|_, draw| phrase(&WORDS, 1 + draw.below(2), " ", draw)),
        ("tags", &|_, draw| format!("[{}]", phrase(&WORDS, draw.below(4), ", ", draw))),
        ("emb", &|_, draw| unless_blank(10, vector(12, 0.0, draw), draw)),
        ("level", &|_, draw| format!("l{}", draw.below(90))),
    ];
    for (m, n) in [(12, 12), (60, 60), (25, 120)] {
        let p_value = |seed| {
            let draw = &mut Draw::new(seed, 0);
            // Each few columns get the whole test in turn, so that the others cannot hide a fault.
            let some = Vec::from_iter(
                columns.iter().copied().filter(|(name, _)| *name == "x" || draw.below(3) == 0),
            );
            mmdkit::test(csv(m, &some, draw), csv(n, &some, draw), &quick(seed)).unwrap().p_value
        };
        level::by_repetition(0.05, 1000, 1, p_value)
            .unwrap_or_else(|error| panic!("{m} + {n}: {error}"));
    }
}

#[test]
fn an_identifier_is_tested_by_its_form() {
    let id = |_, draw: &mut Draw| format!("m{}", letters(9, draw));
    let report = change(200, "merchant_id", &id, &|row, draw| id(row, draw).to_uppercase(), 0);
    assert_eq!(effect(&report, "merchant_id"), "form (capitals) 0% → 100%");
}

#[test]
fn a_placeholder_is_a_form_and_a_counter_that_grows_longer_is_none() {
    let id = |_, draw: &mut Draw| draw.below(1 << 30).to_string();
    let date = |_, draw: &mut Draw| format!("2026-03-{:02}", 1 + draw.below(28));
    for (name, cell, mark) in [
        ("order_id", &id as Cell, "unknown"),
        ("order_id", &id, "0"),
        ("shipped", &date, "1970-01-01"),
    ] {
        let marked =
            |row, draw: &mut Draw| if draw.below(3) == 0 { mark.into() } else { cell(row, draw) };
        assert!(
            effect(&change(200, name, cell, &marked, 0), name)
                .starts_with("form (a placeholder) 0% → 3")
        );
    }
    let invoice = |first: usize| move |row, _: &mut Draw| format!("2026A{}", first + row);
    assert_eq!(change(200, "invoice_id", &invoice(800), &invoice(1000), 0).run.dimensions, 1);
}

#[test]
fn a_counter_in_hexadecimal_keeps_its_form_until_its_case_changes() {
    let counter = |first: usize| move |row, _: &mut Draw| format!("{:x}", first + row);
    assert_eq!(change(200, "order_id", &counter(0xfe38), &counter(0xffa0), 0).run.dimensions, 1);
    let capitals = |row, draw: &mut Draw| counter(0xff00)(row, draw).to_uppercase();
    assert!(
        effect(&change(200, "order_id", &counter(0xfe38), &capitals, 0), "order_id")
            .contains("capitals")
    );
}

#[test]
fn numbers_that_recur_in_one_sample_only_are_a_finding() {
    let income =
        |sample| move |_, draw: &mut Draw| number(0, &mut Draw::new(sample, draw.below(40) as u64));
    let is_doubted = |report: Report| {
        report.findings.iter().any(|found| found.column.as_deref() == Some("income"))
    };
    assert!(is_doubted(change(600, "income", &income(1), &income(2), 0)));
    let whole = |by: f64| move |_, draw: &mut Draw| format!("{:.0}", 10.0 * normal(draw) + by);
    let shifted = change(600, "income", &whole(0.0), &whole(8.0), 0);
    assert!(shifted.reject && !is_doubted(shifted));
}

#[test]
fn one_damaged_cell_does_not_hide_a_vector() {
    // The first place rises and the second falls, which no length, mean or extreme of a list shows.
    let cell = |by: f64, draw: &mut Draw| {
        format!(
            "[{:.3}, {:.3}, {}",
            normal(draw) + by,
            normal(draw) - by,
            &vector(10, 0.0, draw)[1..]
        )
    };
    for damaged in ["[0.1, 0.2]", "error"] {
        let after = |row, draw: &mut Draw| if row == 7 { damaged.into() } else { cell(-1.0, draw) };
        assert!(
            effect(&change(100, "emb", &|_, draw| cell(1.0, draw), &after, 0), "emb")
                .starts_with("moved by")
        );
    }
}

#[test]
fn the_level_holds_on_repeated_texts_and_vectors_bursts_of_a_word_and_rounded_lists() {
    let p_value = |name: &str, cell: CellOfSample, seed: u64| {
        let draw = &mut Draw::new(seed, 0);
        let [x, y] = [2 * seed, 2 * seed + 1].map(|sample| {
            csv(200, &[("x", &number), (name, &|row, draw| cell(sample, row, draw))], draw)
        });
        mmdkit::test(x, y, &quick(seed)).unwrap().p_value
    };
    let one_of_80 = |sample: u64, draw: &mut Draw| Draw::new(sample, 1 + draw.below(80) as u64);
    let cases: [(&str, CellOfSample); 4] = [
        ("repeats", &|sample, _, draw| phrase(&WORDS, 8, " ", &mut one_of_80(sample, draw))),
        ("emb", &|sample, _, draw| vector(8, 0.0, &mut one_of_80(sample, draw))),
        ("bursts", &|sample, row, draw| {
            let topic = &mut Draw::new(sample, 1 + row as u64 / 12);
            let word = if topic.below(4) == 0 { letters(5, topic) } else { "plain".into() };
            format!("{} {word}", phrase(&WORDS, 12, " ", draw))
        }),
        ("sizes", &|sample, _, draw| {
            let items = (0..1 + draw.below(5))
                .map(|_| format!("{:.*}", 1 + sample as usize % 2 * 4, normal(draw)));
            format!("[{}]", Vec::from_iter(items).join(", "))
        }),
    ];
    for (name, cell) in cases {
        level::by_repetition(0.05, 150, 2, |seed| p_value(name, cell, seed))
            .unwrap_or_else(|error| panic!("{name}: {error}"));
    }
}

#[test]
fn lists_of_addresses_and_lines_in_brackets_show_no_cell() {
    let addresses = |most: usize| {
        move |_, draw: &mut Draw| {
            format!(
                "[{}]",
                Vec::from_iter(
                    (0..=draw.below(3)).map(|_| format!("secret{}@example.org", draw.below(most)))
                )
                .join(", ")
            )
        }
    };
    let report = change(300, "to", &addresses(20), &addresses(5), 0);
    assert!(effect(&report, "to") == "other items" && !outputs(&report).contains("secret"));
    let line = |word| {
        move |_, draw: &mut Draw| format!("[WARN] {} {word} [ok]", phrase(&WORDS, 5, " ", draw))
    };
    assert!(
        effect(&change(100, "log", &line("login"), &line("refund"), 0), "log")
            .contains("words that rose: refund")
    );
}

#[test]
fn words_are_named_in_a_script_without_spaces() {
    let text = |last: &'static str| {
        move |_, draw: &mut Draw| {
            phrase(&["质量", "物流", "价格", "包装", "服务", last], 6, "", draw)
        }
    };
    let told = effect(&change(300, "review", &text("满意"), &text("退货"), 0), "review");
    assert!(
        told.contains("words that rose: 退货") && told.contains("words that fell: 满意"),
        "{told}"
    );
}

#[test]
fn a_vector_neither_drowns_a_column_nor_is_drowned() {
    let names = Vec::from_iter((0..30).map(|k| format!("x{k}")));
    for (of_number, of_vector, name) in [(0.6, 0.0, "moved"), (0.0, 0.05, "emb")] {
        let draw = &mut Draw::new(0, 0);
        let [x, y] = [0.0, 1.0].map(|side| {
            let moved = |_, draw: &mut Draw| format!("{:.4}", normal(draw) + side * of_number);
            let emb = |_, draw: &mut Draw| vector(300, side * of_vector, draw);
            let others = names.iter().map(|name| (&**name, &number as Cell));
            csv(
                300,
                &Vec::from_iter(others.chain([("moved", &moved as Cell), ("emb", &emb)])),
                draw,
            )
        });
        let report = mmdkit::test(x, y, &Options::default()).unwrap();
        effect(&report, name);
        assert_eq!(report.run.dimensions, 32);
    }
}

#[test]
fn a_few_wild_values_are_found_and_named() {
    for (rows, count, wild, name) in [(2000, 20, -999.0, "-999"), (200_000, 15, 1e9, "1000000000")]
    {
        for step in [1, 97] {
            let is_named = |&seed: &u64| {
                let [x, mut y] = [0, 1].map(|side| {
                    Law::Gaussian.sample(rows, 3, 2 * seed + side).map(|v| 50.0 + 10.0 * v)
                });
                (0..count).for_each(|k| y.values[3 * k * step] = wild);
                let [x, y] = [x, y].map(|rows| Sample::from_vec(rows.values, 3).unwrap());
                let report = mmdkit::test(x, y, &Options::default()).unwrap();
                let explained = report.explained.unwrap();
                let (first, typical) = (
                    &explained.features[0],
                    explained.typical.iter().flat_map(|rows| &rows.current),
                );
                first.drifted
                    && first.effect.starts_with(&format!("share of {name}: 0% → "))
                    && typical.map(|found| found.row).eq((0..5).map(|k| 1 + k * step))
            };
            let found = (0..10).filter(is_named).count();
            assert!(found >= 9, "{found} of 10, with {count} of {rows} rows {step} apart");
        }
    }
}

#[test]
fn one_of_thousands_of_levels_is_seen_to_grow() {
    let level = |_, draw: &mut Draw| format!("p{}", draw.below(3000));
    let grown =
        |row, draw: &mut Draw| if draw.below(500) == 0 { "p7".into() } else { level(row, draw) };
    assert!(effect(&change(30_000, "product", &level, &grown, 0), "product").contains("p7 "));
}

#[test]
fn a_correlation_is_found_between_far_columns_in_any_order() {
    const WIDTH: usize = 260;
    let [mut x, y] = [0, 1].map(|seed| Law::Gaussian.sample(150, WIDTH, seed));
    for row in x.values.chunks_mut(WIDTH) {
        row[WIDTH - 1] = 0.99 * row[0] + 0.14 * row[WIDTH - 1];
    }
    let (mut order, mut p_values) = (Vec::from_iter(0..WIDTH), Vec::new());
    for seed in 0..4 {
        let [x, y] = [&x, &y].map(|table| {
            let values = table.rows().flat_map(|row| order.iter().map(|&k| row[k]));
            Sample::from_vec(Vec::from_iter(values), WIDTH).unwrap()
        });
        let report = mmdkit::test(x, y, &Options::default()).unwrap();
        let pair = Vec::from_iter((1..=WIDTH).filter(|k| order[k - 1] % (WIDTH - 1) == 0));
        let told = format!("correlation of {} and {} went 0.99", pair[0], pair[1]);
        assert!(report.reject && report.to_string().contains(&told), "{report}");
        p_values.push(Vec::from_iter(report.views.iter().map(|view| view.p_value)));
        Draw::new(seed, 0).shuffle(&mut order);
    }
    assert!(p_values.iter().all(|found| *found == p_values[0]), "{p_values:?}");
}

#[test]
fn no_cell_of_an_identifier_a_text_or_an_unchanged_column_is_shown() {
    for shift in [0.0, 3.0] {
        let draw = &mut Draw::new(0, 0);
        let [x, y] = [0.0, shift].map(|shift| {
            let columns: [(&str, Cell); 6] = [
                ("x", &|_, draw| format!("{:.3}", normal(draw) + shift)),
                ("email", &|_, draw| format!("secret{}@example.org", draw.below(20))),
                ("token", &|_, draw| format!("secret{}", letters(8, draw))),
                ("note", &|_, draw| {
                    format!("{} secret{}", phrase(&WORDS, 5, " ", draw), letters(5, draw))
                }),
                ("street", &|_, draw| {
                    if draw.below(4) == 0 {
                        format!("secret{}", letters(3, draw))
                    } else {
                        "main".into()
                    }
                }),
                ("balance", &|_, draw| format!("{}.7531", 1000 + draw.below(9000))),
            ];
            csv(400, &columns, draw)
        });
        let report = mmdkit::test(x, y, &Options::default().include(["email"])).unwrap();
        let all = outputs(&report);
        assert!(
            report.reject == (shift > 0.0) && !all.contains("secret") && !all.contains(".7531"),
            "{all}"
        );
    }
}

#[test]
fn a_drifted_text_shows_only_words_that_many_rows_share() {
    let note = |count| {
        move |_, draw: &mut Draw| {
            format!("{} secret{}", phrase(&WORDS, count, " ", draw), letters(2, draw))
        }
    };
    let report = change(300, "note", &note(3), &note(9), 0);
    assert!(effect(&report, "note").starts_with("longer") && !outputs(&report).contains("secret"));
}

#[test]
fn a_long_level_is_shortened_and_steering_characters_are_escaped() {
    let (name, long) = ("a\u{1b}[2J\u{9b}b\u{202e}c", "z".repeat(1 << 20));
    let level = |_, draw: &mut Draw| phrase(&["one", "two"], 1, "", draw);
    let report = change(
        30,
        name,
        &level,
        &|row, draw| if row % 2 == 0 { long.clone() } else { level(row, draw) },
        0,
    );
    let all = outputs(&report);
    assert!(effect(&report, name).contains("zzz…") && all.len() < 200_000);
    assert!(
        !all.contains(['\u{1b}', '\u{9b}', '\u{202e}'])
            && report.json().contains(r"\u009bb\u202ec")
    );
}
