//! The level, on raw cells whose roles the test must decide.

use super::*;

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
