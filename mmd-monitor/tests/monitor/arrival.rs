//! How rows arrive, and how they are cut into checks.

use mmd_monitor::{Every, Monitor};
use mmd_table::Column;
use mmd_testkit::streams::{Memory, Stream};

use crate::{changed, columns, monitor, part, settings, source, typed};

#[test]
fn how_the_rows_arrive_makes_no_difference() {
    for memory in [Memory::None, Memory::Autoregression(0.6)] {
        let mut stream = Stream::new(memory, 0);
        let reference = stream.draw(600);
        let rows = stream.draw(700).stack(&changed(stream.draw(600), "score", |_| 0.5));
        let [whole, pieces, single] = [1300, 97, 1].map(|size| {
            let mut monitor = monitor(&reference, Some(7), 30.0);
            let update = |first| monitor.update(typed(&part(&rows, first..first + size))).unwrap();
            Vec::from_iter((0..1300).step_by(size).flat_map(update))
        });
        assert!(whole.len() == 1300 / 7 && whole.iter().any(|check| check.alarm.is_some()));
        assert!(whole == pieces && whole == single, "{memory:?}");
    }
}

#[test]
fn a_batch_that_was_seen_is_skipped_but_plain_rows_may_recur() {
    let mut stream = Stream::new(Memory::None, 0);
    let (mut monitor, batch) = (monitor(&stream.draw(200), None, 100.0), stream.draw(50));
    let counts =
        [50, 50, 1, 1].map(|rows| monitor.update(typed(&part(&batch, 0..rows))).unwrap().len());
    assert_eq!(counts, [1, 0, 1, 1]);
}

#[test]
fn time_is_cut_into_periods_and_a_gap_is_a_finding() {
    const DAY: f64 = 86_400.0;
    let mut stream = Stream::new(Memory::None, 0);
    // There are 50 rows a day, the latest first. The day 20,454 is the first of 2026.
    let mut days = |days: std::ops::Range<usize>| {
        let times = Vec::from_iter(
            (50 * days.start..50 * days.end).rev().map(|row| (20_454.0 + row as f64 / 50.0) * DAY),
        );
        source([columns(&stream.draw(times.len())), vec![("at", Column::times(times))]].concat())
    };
    for (every, labels) in [
        ("1d", &["2026-01-29", "2026-01-30", "2026-02-02"][..]),
        ("1mo", &["2026-01-01", "2026-02-01"]),
    ] {
        let mut settings = settings(None, 1000.0);
        settings.every = Some(every.parse().unwrap());
        let mut monitor = Monitor::new(days(0..20), settings).unwrap();
        let mut checks =
            [monitor.update(days(28..30)).unwrap(), monitor.update(days(32..33)).unwrap()].concat();
        checks.extend(monitor.flush());
        assert_eq!(Vec::from_iter(checks.iter().map(|check| &check.at.label)), labels);
        let kinds = Vec::from_iter(monitor.history().findings.iter().map(|finding| &*finding.kind));
        assert_eq!(
            (kinds, monitor.rows()),
            (if every == "1d" { vec!["empty"] } else { vec![] }, (150, 0))
        );
    }
}

#[test]
fn settings_that_cannot_work_are_refused() {
    assert_eq!(
        ["500", "15min", " 2 Weeks", "d"].map(|text| text.parse::<Every>().unwrap().to_string()),
        ["500", "15min", "2w", "1d"]
    );
    assert!(
        ["0", "", "-3", "1.5h", "1M", "3 parsecs"]
            .iter()
            .all(|text| text.parse::<Every>().is_err())
    );
    let (rows, mut by_time) = (Stream::new(Memory::None, 0).draw(100), settings(None, 100.0));
    by_time.every = Some(Every::Seconds(60));
    for (rows, settings, cause) in [
        (&rows, settings(None, f64::NAN), "run_length"),
        (&rows, settings(Some(0), 100.0), "above 0"),
        (&rows, by_time, "no column of times"),
        (&part(&rows, 0..19), settings(None, 100.0), "at least 20"),
    ] {
        let message = Monitor::new(typed(rows), settings).err().unwrap().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn neither_a_stray_time_nor_none_stops_the_checks() {
    let mut stream = Stream::new(Memory::None, 0);
    let mut on = |day: f64, rows: usize| {
        let times = Column::times(vec![(20_454.0 + day) * 86_400.0; rows]);
        source(
            [columns(&stream.draw(rows)), Vec::from_iter(day.is_finite().then_some(("at", times)))]
                .concat(),
        )
    };
    let mut settings = settings(None, 1000.0);
    settings.every = Some(Every::Seconds(86_400));
    let mut monitor = Monitor::new(on(0.0, 500), settings).unwrap();
    let days = [(1.0, 50), (13_000.0, 1), (2.0, 50), (3.0, 50), (4.0, 50)];
    let checks = days.map(|(day, rows)| monitor.update(on(day, rows)).unwrap()).concat();
    assert_eq!(
        Vec::from_iter(checks.iter().map(|check| &check.at.label)),
        ["2026-01-02", "2026-01-03", "2026-01-04"]
    );
    assert_eq!(checks[1].findings[0].kind, "time");

    monitor.end_run();
    assert!(monitor.update(on(f64::NAN, 50)).unwrap().is_empty() && monitor.history().has_failed);
    assert_eq!(monitor.waiting_findings()[0].kind, "lost column");
}
