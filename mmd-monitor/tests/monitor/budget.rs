//! False alarms keep to the budget.

use mmd_monitor::{Monitor, Settings};
use mmd_table::Column;
use mmd_testkit::streams::{Memory, Stream};

use crate::{Rows, changed, columns, settings, source, typed};

/// The alarms over those that the budget allows, averaged over so many `references` of m rows with so many `checks` each.
fn ratio(
    references: u64,
    checks: usize,
    settings: &Settings,
    both: impl Fn(u64) -> [mmd_table::Source<'static>; 2],
) -> f64 {
    let alarms = |seed: u64| {
        let [reference, stream] = both(seed);
        let mut monitor = Monitor::new(reference, settings.clone()).unwrap();
        assert_eq!(monitor.update(stream).unwrap().len(), checks);
        monitor.history().alarm_count as f64
    };
    (0..references).map(alarms).sum::<f64>() * settings.chosen_run_length()
        / (references as f64 * checks as f64)
}

fn unchanged(
    memory: Memory,
    (m, n): (usize, usize),
    run_length: f64,
    references: u64,
    checks: usize,
) -> f64 {
    ratio(references, checks, &settings(Some(n as u64), run_length), |seed| {
        let mut stream = Stream::new(memory, seed);
        [m, n * checks].map(|rows| typed(&stream.draw(rows)))
    })
}

#[test]
fn independent_rows_use_most_of_the_budget_and_no_more() {
    for (sizes, run_length, references, checks) in
        [((200, 1), 20.0, 4, 1500), ((1000, 1), 200.0, 6, 6000), ((2000, 40), 20.0, 12, 300)]
    {
        let ratio = unchanged(Memory::None, sizes, run_length, references, checks);
        assert!((0.5..=1.15).contains(&ratio), "{sizes:?}: {ratio}");
    }
}

#[test]
fn the_error_of_a_small_reference_is_no_drift() {
    // Taken for the truth, such a reference would raise an alarm in every check.
    assert!(unchanged(Memory::None, (200, 3000), 1000.0, 8, 3) == 0.0);
}

#[test]
fn dependent_rows_keep_the_budget() {
    for (memory, sizes, checks) in [
        (Memory::Autoregression(0.9), (1000, 1), 4000),
        (Memory::Runs(10, 0.5), (1000, 50), 200),
        (Memory::Runs(500, 0.02), (8000, 500), 50),
    ] {
        let ratio = unchanged(memory, sizes, 50.0, 6, checks);
        assert!(ratio <= 1.5, "{memory:?}: {ratio}");
    }
}

#[test]
fn a_sorted_reference_is_independent() {
    let rows = Stream::new(Memory::None, 0).draw(1000).sorted();
    assert!(!crate::monitor(&rows, None, 100.0).is_dependent());
}

#[test]
fn another_mix_of_a_given_column_is_no_drift() {
    let mut settings = settings(Some(100), 20.0);
    for given in ["country", "height"] {
        settings.reading.given = vec![given.into()];
        let ratio = ratio(6, 60, &settings, |seed| {
            let mut stream = Stream::new(Memory::None, seed);
            let (reference, all) = (stream.draw(2000), stream.draw(20_000));
            let is_kept = |row: usize| {
                row.is_multiple_of(4)
                    || [all.values[8 * row] > 175.0, all.values[8 * row + 5] > 2.0]
                        [usize::from(given == "country")]
            };
            [typed(&reference), typed(&crate::part(&all.select(is_kept), 0..6000))]
        });
        assert!(ratio <= 1.15, "{given}: {ratio}");
    }
}

#[test]
fn weights_that_undo_a_biased_draw_are_no_drift() {
    let mut settings = settings(Some(100), 20.0);
    settings.reading.sample_weight = Some("weight".into());
    let weighted = |rows: Rows, bias: f64| {
        let rows =
            rows.select(|row| bias == 1.0 || rows.values[8 * row] > 170.0 || row.is_multiple_of(3));
        let weights =
            Vec::from_iter(rows.rows().map(|row| if row[0] > 170.0 { 1.0 } else { bias }));
        source([columns(&rows), vec![("weight", Column::numbers(weights))]].concat())
    };
    let ratio = ratio(6, 60, &settings, |seed| {
        let mut stream = Stream::new(Memory::None, seed);
        [weighted(stream.draw(3000), 3.0), weighted(stream.draw(6000), 1.0)]
    });
    assert!(ratio <= 1.15, "{ratio}");
}

#[test]
fn a_change_within_the_tolerance_is_no_drift_and_one_beyond_it_is() {
    let mut settings = settings(Some(2000), 100.0);
    settings.tolerance = Some(0.1);
    // Shifts of 0.2 and 0.6 standard deviations are distances of 0.08 and 0.24.
    let [within, beyond] = [2.0, 6.0].map(|shift| {
        ratio(2, 10, &settings, |seed| {
            let mut stream = Stream::new(Memory::None, seed);
            [
                typed(&stream.draw(10_000)),
                typed(&changed(stream.draw(20_000), "height", |height| height + shift)),
            ]
        })
    });
    assert_eq!([within, beyond], [0.0, 100.0]);
}
