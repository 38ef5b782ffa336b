//! Segments, and changes of mix.

use mmd_testkit::level;

use super::*;

fn orders(rows: usize, seed: u64, shares: [f64; 2], change: impl Fn(&[f64]) -> f64) -> Report {
    let both = tables(&ORDERS[..3], [rows; 2], seed, |side, draw| {
        let mut row = order(shares[side as usize], draw);
        row[1] *= if side > 0.0 { change(&row) } else { 1.0 };
        row
    });
    test(&both, &quick())
}

#[test]
fn a_change_in_one_country_is_placed_there_with_its_rows() {
    let report = orders(2000, 0, [0.04; 2], |row| if row[0] == 0.0 { 3.0 } else { 1.0 });
    let (segment, typical) =
        (found(&report).segment.as_ref().unwrap(), found(&report).typical.as_ref().unwrap());
    assert_eq!(
        (&*segment.description, &segment.columns[..], &*segment.changed),
        ("country is L0", &["country".to_owned()][..], "amount")
    );
    assert!(segment.size.distance > 0.4 && segment.elsewhere.distance < 0.05, "{report}");
    assert!(
        typical.current.iter().all(|row| row.cells[0].as_deref() == Some("L0"))
            && typical.current.len() == 5
    );
    assert!(
        report.to_string().contains("large in that segment")
            && report.html().contains("Where country is L0")
    );
}

#[test]
fn a_segment_may_have_a_level_and_a_range() {
    let report =
        orders(12_000, 0, [0.2; 2], |row| if row[0] == 2.0 && row[2] > 50.0 { 3.0 } else { 1.0 });
    let description = &found(&report).segment.as_ref().unwrap().description;
    assert!(
        description.contains("country is L2") && description.contains("age is above "),
        "{report}"
    );
}

#[test]
fn no_segment_or_mix_is_named_when_all_rows_moved_alike() {
    let is_quiet = |seed: u64| {
        let report = orders(200, seed, [0.2; 2], |_| 1.6);
        f64::from(found(&report).segment.is_none() && found(&report).explained_by.is_empty())
    };
    level::by_repetition(0.05, 200, 0, is_quiet).unwrap();
}

#[test]
fn a_mix_accounts_for_the_rest_only_if_nothing_else_changed() {
    let report = orders(1500, 0, [0.2, 0.5], |_| 1.0);
    assert_eq!(
        (&found(&report).explained_by[..], &*first(&report).name),
        (&["country".to_owned()][..], "country")
    );
    assert!(
        found(&report).segment.is_none()
            && report.to_string().contains("The mix of country accounts for"),
        "{report}"
    );

    let changes: [fn(&[f64]) -> f64; 3] = [
        |_| 1.3,
        |row| if row[2].fract() < 0.02 { 100.0 } else { 1.0 },
        |row| if row[0] == 3.0 { 2.0 } else { 1.0 },
    ];
    for change in changes {
        assert_eq!(found(&orders(1500, 0, [0.2, 0.5], change)).explained_by, [""; 0]);
    }
}
