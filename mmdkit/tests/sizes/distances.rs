//! Distances, their intervals, faults and tolerances.

use mmd_testkit::level;
use mmdkit::Verdict;

use super::*;

#[test]
fn samples_that_share_no_level_are_very_far_apart() {
    let report = case("many-levels-size", &quick());
    assert!(
        first(&report).distance_low > 0.9 && found(&report).typical.as_ref().unwrap().auc > 0.95
    );
    assert!(report.to_string().contains("very large"), "{report}");
}

#[test]
fn many_levels_add_no_distance_and_hide_no_merchant() {
    let merchants = |moved: f64| {
        let row = |side: f64, draw: &mut Draw| {
            vec![if uniform(draw) < side * moved { 77.0 } else { draw.below(5000) as f64 }]
        };
        test(&tables(&["Merchant"], [5000; 2], 0, row), &quick().permutations(39))
    };
    let same = merchants(0.0);
    assert!(first(&same).distance_low == 0.0 && first(&same).distance < 0.05, "{:?}", first(&same));
    assert!(
        same.to_string().contains("rule out a distance above") && same.notes.is_empty(),
        "{same}"
    );

    let moved = merchants(0.03);
    let merchant = first(&moved);
    assert!(
        merchant.effect.starts_with("L77 ") && !merchant.effect.contains("new level"),
        "{moved}"
    );
    assert!(merchant.fault.is_none() && (merchant.distance - 0.03).abs() < 0.015, "{moved}");
}

#[test]
fn a_shift_in_very_many_numbers_is_told_by_their_true_medians() {
    let both =
        tables(&["x"], [500_000; 2], 0, |side, draw| vec![10.0 + normal(draw) + 0.02 * side]);
    let medians = both.each_ref().map(|table| {
        let mut values = Vec::new();
        table.columns()[0].copy_to(&mut values);
        values.sort_by(f64::total_cmp);
        values[249_999].midpoint(values[250_000])
    });
    assert_eq!(
        first(&test(&both, &quick())).effect,
        format!("median {}", mmd_drift::Format::Number.change(medians))
    );
}

#[test]
fn a_few_gross_values_go_before_many_tiny_shifts_and_through_any_tolerance() {
    let names = Vec::from_iter((0..16).map(|k| format!("c{k}")).chain(["price".into()]));
    let both =
        tables(&Vec::from_iter(names.iter().map(String::as_str)), [120_000; 2], 0, |side, draw| {
            let mut row = Vec::from_iter((0..16).map(|_| normal(draw) + 0.02 * side));
            row.push(normal(draw).exp() * if uniform(draw) < 0.005 * side { 100.0 } else { 1.0 });
            row
        });
    let report = test(&both, &quick().tolerance(0.1));
    let changed = found(&report).features.iter().filter(|feature| feature.changed).count();
    assert!(changed > 12 && report.reject && report.verdict() == Some(Verdict::Drift), "{report}");
    assert_eq!((&*first(&report).name, first(&report).fault), ("price", Some("gross values")));
    assert!(found(&report).features[1..].iter().all(|feature| !feature.drifted));
    let cells = &found(&report).typical.as_ref().unwrap().current[0].cells;
    assert!(cells[0].as_ref().unwrap().parse::<f64>().unwrap() > 20.0);

    let rest = test(&both, &quick().tolerance(0.1).ignore(["price"]));
    assert!(
        rest.p_value <= 0.05 && !rest.reject && rest.verdict() == Some(Verdict::Within),
        "{rest}"
    );
}

#[test]
fn new_missing_cells_and_levels_are_faults_and_the_edge_of_a_shift_is_none() {
    let both = tables(&["shifted", "gappy", "Kind"], [2000; 2], 0, |side, draw| {
        let gappy = if uniform(draw) < 0.02 * side { f64::NAN } else { normal(draw) };
        vec![
            uniform(draw) + 0.04 * side,
            gappy,
            if uniform(draw) < 0.02 * side { 9.0 } else { draw.below(3) as f64 },
        ]
    });
    let report = test(&both, &quick());
    let told = Vec::from_iter(
        found(&report).features.iter().map(|feature| (&*feature.name, feature.fault)),
    );
    assert_eq!(
        told,
        [("gappy", Some("missing cells")), ("kind", Some("new levels")), ("shifted", None)]
    );
}

#[test]
fn far_values_are_a_fault_however_many_they_are_and_whatever_the_spread() {
    for (share, spread) in [(0.25, 1.0), (0.05, 0.0)] {
        let both = tables(&["x"], [600; 2], 0, |side, draw| {
            vec![if uniform(draw) < share * side { -999.0 } else { 1.0 + spread * normal(draw) }]
        });
        let report = test(&both, &quick().tolerance(0.5));
        assert!(report.reject && first(&report).fault == Some("gross values"), "{report}");
    }
}

#[test]
fn a_tolerance_covers_changes_that_are_in_no_single_column() {
    let verdict = |rows: usize, correlation: f64| {
        let both = tables(&["a", "b", "c", "d"], [rows; 2], 0, |side, draw| {
            let mut row = Vec::from_iter((0..4).map(|_| normal(draw)));
            row[1] = side * correlation * row[0]
                + (1.0 - side * correlation * correlation).sqrt() * row[1];
            row
        });
        test(&both, &quick().tolerance(0.05)).verdict().unwrap()
    };
    assert_eq!(
        [verdict(15_000, 0.5), verdict(15_000, 0.0), verdict(200, 0.0)],
        [Verdict::Drift, Verdict::Within, Verdict::Undecided]
    );
}

#[test]
fn all_intervals_hold_together() {
    // A shift of 1 has the distance 2Φ(½) − 1, and the fourth column gives a tenth of its rows to one of 300 levels.
    let truths =
        [("shifted", 0.382_925), ("same", 0.0), ("flag", 0.1), ("kind", 0.1 * (1.0 - 1.0 / 300.0))];
    let all_hold = |seed: u64| {
        let sizes = [[40, 40], [150, 150], [400, 40]][seed as usize / 2 % 3];
        let both = tables(&["shifted", "same", "flag", "Kind"], sizes, seed, |side, draw| {
            let kind = if uniform(draw) < 0.1 * side { 0.0 } else { draw.below(300) as f64 };
            vec![
                normal(draw) + side,
                normal(draw),
                f64::from(uniform(draw) < 0.05 + 0.1 * side),
                kind,
            ]
        });
        let report = test(&both, &quick().permutations(39).include(["kind"]));
        let holds = |feature: &FeatureRow| {
            let truth = truths.iter().find(|(name, _)| *name == feature.name).unwrap().1;
            (feature.distance_low..=feature.distance_high).contains(&truth)
        };
        f64::from(found(&report).features.iter().all(holds))
    };
    level::by_repetition(0.05, 300, 0, all_hold).unwrap();
}

#[test]
fn no_chance_correlation_is_told_beside_a_shifted_column() {
    let names = Vec::from_iter((0..100).map(|k| format!("c{k}")));
    let names = Vec::from_iter(names.iter().map(String::as_str));
    let tells = |&seed: &u64| {
        let row = |side: f64, draw: &mut Draw| {
            (0..100).map(|k| normal(draw) + side * f64::from(k == 0)).collect()
        };
        let report = test(&tables(&names, [100; 2], seed, row), &quick().permutations(499));
        assert_eq!(first(&report).name, "c0");
        found(&report).correlation.is_some()
    };
    // At the 6% of runs that α alone would allow, there would be 6.
    assert!((0..100).filter(tells).count() <= 2);
}
