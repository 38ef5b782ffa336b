//! Changes that must be found and told, and look-alikes that must not.

use super::*;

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
