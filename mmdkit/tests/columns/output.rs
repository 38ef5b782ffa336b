//! Which cells may reach the summary, the JSON and the page.

use super::*;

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
