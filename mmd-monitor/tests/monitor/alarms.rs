//! What alarms, episodes and findings say.

use mmd_monitor::Monitor;
use mmd_table::Column;
use mmd_testkit::streams::{Memory, Stream};

use crate::{changed, columns, monitor, named, settings, source, typed};

#[test]
fn a_gross_change_is_one_episode_from_its_first_check_to_its_last() {
    let mut stream = Stream::new(Memory::None, 0);
    let mut monitor = monitor(&stream.draw(2000), None, 10_000.0);
    for day in 1..=12 {
        let factor = if (5..=8).contains(&day) { 100.0 } else { 1.0 };
        let checks = monitor
            .update(typed(&changed(stream.draw(100), "price", |price| price * factor)))
            .unwrap();
        assert_eq!(named(&checks[0]).first(), (factor > 1.0).then_some(&"price"), "{day}");
    }
    let [episode] = &Vec::from_iter(&monitor.history().episodes)[..] else {
        panic!("{:?}", monitor.history().episodes)
    };
    assert_eq!(
        (episode.since.check, episode.last.check, episode.alarms, episode.has_ended(12)),
        (5, 8, 4, true)
    );
    assert_eq!(episode.features[0].0.fault.as_deref(), Some("gross values"));
}

#[test]
fn a_slight_change_adds_up_and_is_dated() {
    let mut stream = Stream::new(Memory::None, 0);
    let mut monitor = monitor(&stream.draw(20_000), Some(20), 10_000.0);
    monitor.update(typed(&stream.draw(200 * 20))).unwrap();
    let checks = monitor
        .update(typed(&changed(stream.draw(400 * 20), "score", |score| score.powf(1.25))))
        .unwrap();
    let (first, history) =
        (checks.iter().find(|check| check.alarm.is_some()).unwrap(), monitor.history());
    assert_eq!(named(first)[0], "score");
    assert!(first.at.check > 210 && history.alarm_count > 3, "{first:?}");
    assert!(
        history.episodes.len() == 1 && history.episodes[0].since.check.abs_diff(201) < 40,
        "{:?}",
        history.episodes
    );
}

#[test]
fn a_broken_correlation_names_its_columns() {
    let mut stream = Stream::new(Memory::None, 0);
    let mut monitor = monitor(&stream.draw(4000), None, 1000.0);
    let mut heights = stream.draw(400).values.into_iter().step_by(8);
    let checks = monitor
        .update(typed(&changed(stream.draw(400), "height", |_| heights.next().unwrap())))
        .unwrap();
    let names = named(&checks[0]);
    assert!(
        !names.is_empty() && names.iter().all(|name| ["height", "price"].contains(name)),
        "{checks:?}"
    );
}

#[test]
fn faults_in_a_series_are_found_within_two_of_its_periods() {
    let mut count = 0;
    let faults: [&mut dyn FnMut(f64) -> f64; 3] =
        [&mut |_| 170.0, &mut |height| height / 100.0, &mut |height| {
            count += 1;
            if count % 10 < 3 { f64::NAN } else { height }
        }];
    for fault in faults {
        let mut stream = Stream::new(Memory::Runs(168, 0.7), 0);
        let mut monitor = monitor(&stream.draw(26 * 168), Some(168), 1000.0);
        let checks =
            monitor.update(typed(&changed(stream.draw(2 * 168), "height", fault))).unwrap();
        assert!(
            monitor.is_dependent() && checks.iter().any(|check| named(check).contains(&"height")),
            "{checks:?}"
        );
    }
}

#[test]
fn text_and_vectors_are_named() {
    let mut stream = Stream::new(Memory::None, 0);
    let mut table = |rows: usize, word: &str, shift: f64| {
        let (words, places) = (stream.draw(rows), stream.draw(12 * rows).values);
        let text = words.rows().enumerate().map(|(k, row)| {
            Some(format!(
                "we saw {} of item {} in shop {} {}",
                row[2],
                row[6],
                row[5],
                if k % 3 == 0 { word } else { "today" }
            ))
        });
        let place = |k: usize| {
            Vec::from_iter((0..rows).map(|row| places[8 * (12 * row + k)] + [shift, -shift][k % 2]))
        };
        let vector = (0..12).map(|k| (format!("vector[{k}]"), Column::numbers(place(k))));
        mmd_table::Table::new(vector.chain([("note".into(), Column::categories(text))]))
            .unwrap()
            .into()
    };
    let mut settings = settings(None, 1000.0);
    settings.independent = true;
    let mut monitor = Monitor::new(table(2000, "again", 0.0), settings).unwrap();
    for (word, shift, names) in
        [("again", 0.0, &[][..]), ("broken", 0.0, &["note"]), ("again", 2.5, &["vector"])]
    {
        assert_eq!(named(&monitor.update(table(300, word, shift)).unwrap()[0]), names);
    }
}

#[test]
fn a_batch_that_does_not_fit_is_a_finding_and_stops_nothing() {
    let mut stream = Stream::new(Memory::None, 0);
    let mut monitor = monitor(&stream.draw(1000), None, 1000.0);
    let words = Column::categories(vec![Some("dear"); 200]);
    for (rows, removed, added, expected) in [
        (200, "", None, None),
        (200, "", Some(("colour", words.clone())), Some(("new column", Some("colour")))),
        (200, "price", None, Some(("lost column", Some("price")))),
        (200, "price", Some(("price", words)), Some(("type", Some("price")))),
        (0, "", None, Some(("empty", None))),
        (12, "", None, Some(("short", None))),
        (120, "", None, None),
    ] {
        let mut columns = columns(&stream.draw(rows));
        columns.retain(|(name, _)| *name != removed);
        columns.extend(added);
        let checks = monitor.update(source(columns)).unwrap();
        let found = Vec::from_iter(
            checks[0].findings.iter().map(|one| (&*one.kind, one.column.as_deref())),
        );
        assert_eq!(
            (found, monitor.history().has_failed),
            (Vec::from_iter(expected), expected.is_some())
        );
        monitor.end_run();
    }
}

#[test]
fn no_alarm_shows_a_personal_value() {
    let table = |shift: usize| {
        let phones = (0..600).map(|row| {
            Some(format!("555-01{:02}", if shift > 0 && row % 2 == 0 { 77 } else { row * 7 % 40 }))
        });
        source(vec![("phone", Column::categories(phones))])
    };
    let mut settings = settings(Some(5), 100.0);
    settings.independent = true;
    let mut monitor = Monitor::new(table(0), settings).unwrap();
    monitor.update(table(1)).unwrap();
    assert!(
        monitor.history().alarm_count > 0 && !format!("{:?}", monitor.history()).contains("555-")
    );
}

#[test]
fn a_gross_fault_is_found_at_once_however_slow_the_series() {
    for factor in [100.0, f64::NAN] {
        let mut stream = Stream::new(Memory::Runs(1000, 0.8), 0);
        let mut monitor = monitor(&stream.draw(8000), Some(24), 1000.0);
        let checks = monitor
            .update(typed(&changed(stream.draw(48), "height", |height| height * factor)))
            .unwrap();
        assert!(checks.iter().any(|check| named(check).contains(&"height")), "{checks:?}");
    }
}

#[test]
fn the_map_marks_the_changed_column_and_not_those_that_it_divides() {
    let mut stream = Stream::new(Memory::None, 0);
    let mut monitor = monitor(&stream.draw(2000), None, 1000.0);
    monitor.update(typed(&changed(stream.draw(500), "paid", |_| 1.0))).unwrap();
    let marks = monitor.schema().names().zip(&monitor.history().timeline[0].columns);
    assert_eq!(
        Vec::from_iter(marks.filter(|(_, tenths)| **tenths >= 30).map(|(name, _)| name)),
        ["paid"]
    );
}
