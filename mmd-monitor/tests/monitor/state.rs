//! The stored state.

use std::fs;
use std::path::Path;

use mmd_monitor::{Monitor, Settings, StateFile};
use mmd_testkit::streams::{Memory, Stream};
use proptest::prelude::*;

use crate::{changed, monitor, named, part, typed};

/// It has 60 rows as its reference, and then 130 in checks of 20. The third had prices in another unit, and the fourth a new column.
const VERSION_1: &str = "tests/fixtures/version-1.state";

/// The bytes before the body, of which the last 4 are its checksum.
const HEAD: usize = 20;

fn save(monitor: &mut Monitor, path: &Path) -> mmd_monitor::Result<()> {
    monitor.save(&StateFile::lock(path, || ())?)
}

fn load(path: impl AsRef<Path>) -> mmd_monitor::Result<Monitor> {
    Monitor::load(path, &Settings::default())
}

#[test]
fn a_monitor_that_is_saved_and_opened_goes_on_as_an_unbroken_one() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("state");
    for memory in [Memory::None, Memory::Autoregression(0.6)] {
        let mut stream = Stream::new(memory, 1);
        let reference = stream.draw(200);
        let rows =
            stream.draw(1000).stack(&changed(stream.draw(400), "score", |score| score.max(0.4)));
        let [mut unbroken, mut broken] = [(); 2].map(|()| monitor(&reference, Some(3), 300.0));
        let (expected, mut checks) = (unbroken.update(typed(&rows)).unwrap(), Vec::new());
        for [first, last] in [0, 7, 500, 950, 1012, 1400].array_windows() {
            checks.extend(broken.update(typed(&part(&rows, *first..*last))).unwrap());
            save(&mut broken, &path).unwrap();
            broken = load(&path).unwrap();
        }
        assert!(
            checks == expected
                && broken.history() == unbroken.history()
                && unbroken.history().alarm_count > 0
        );
    }
}

#[test]
fn the_state_stops_growing() {
    let (folder, mut stream) = (tempfile::tempdir().unwrap(), Stream::new(Memory::None, 0));
    let (path, mut monitor) =
        (folder.path().join("state"), monitor(&stream.draw(200), Some(1), 1e6));
    let [early, late] = [3200, 48_000].map(|rows| {
        monitor.update(typed(&stream.draw(rows))).unwrap();
        save(&mut monitor, &path).unwrap();
        fs::metadata(&path).unwrap().len()
    });
    assert!(late < early * 11 / 10, "{early} and then {late}");
}

#[test]
fn the_state_of_version_1_opens_whole() {
    let mut monitor = load(VERSION_1).unwrap();
    let history = monitor.history();
    assert_eq!(
        (history.checks, monitor.rows(), monitor.reference().1, monitor.settings().run_length),
        (6, (130, 10), 60, Some(500.0))
    );
    assert_eq!(
        Vec::from_iter(
            history.alarms.iter().map(|alarm| (alarm.at.check, &*alarm.features[0].name))
        ),
        [(3, "price")]
    );
    assert_eq!(
        (history.episodes.len(), history.timeline.len(), &*history.findings[0].kind),
        (1, 6, "new column")
    );

    // Its first batch is known, and its waiting rows go into the next check.
    let mut stream = Stream::new(Memory::None, 0);
    let [_, first] = [60, 40].map(|rows| stream.draw(rows));
    assert!(monitor.update(typed(&first)).unwrap().is_empty());
    let checks = monitor.update(typed(&changed(stream.draw(10), "score", |_| f64::NAN))).unwrap();
    assert_eq!((checks[0].at.rows, named(&checks[0])), (140, vec!["score"]));
}

#[test]
fn a_file_that_is_no_sound_state_is_refused_and_kept() {
    let (folder, sound) = (tempfile::tempdir().unwrap(), fs::read(VERSION_1).unwrap());
    let (path, mut monitor) = (folder.path().join("state"), load(VERSION_1).unwrap());
    let altered = |place: usize| {
        Vec::from_iter(
            sound.iter().enumerate().map(|(k, byte)| byte ^ if k == place { 2 } else { 0 }),
        )
    };
    for (bytes, cause) in [
        (Vec::new(), "is damaged"),
        (sound[..sound.len() - 1].into(), "is damaged"),
        (altered(sound.len() / 2), "is damaged"),
        (altered(12), "version 3, from a later release"),
        (b"price\n1\n".into(), "is not the state"),
    ] {
        fs::write(&path, bytes).unwrap();
        let message = load(&path).err().unwrap().to_string();
        assert!(message.contains(cause), "{message}");
    }
    assert!(save(&mut monitor, &path).is_err() && fs::read(&path).unwrap() == b"price\n1\n");
}

#[test]
fn no_run_overwrites_what_another_has_saved() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("state");
    fs::write(&path, fs::read(VERSION_1).unwrap()).unwrap();
    let [mut first, mut second] = [(); 2].map(|()| load(&path).unwrap());
    first.update(typed(&Stream::new(Memory::None, 5).draw(3))).unwrap();
    save(&mut first, &path).unwrap();
    assert!(save(&mut second, &path).unwrap_err().to_string().contains("by another run"));
}

#[test]
fn other_settings_are_refused() {
    let message = Monitor::load(VERSION_1, &crate::settings(None, 20.0)).err().unwrap().to_string();
    assert!(message.contains("run_length"), "{message}");
    assert!(Monitor::load(VERSION_1, &crate::settings(Some(20), 500.0)).is_ok());
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, failure_persistence: None, rng_seed: proptest::test_runner::RngSeed::Fixed(0), ..ProptestConfig::default() })]

    #[test]
    fn no_body_with_a_right_checksum_causes_a_panic(place in 0.0..1.0, byte in 0_u8..) {
        let (folder, mut bytes) = (tempfile::tempdir().unwrap(), fs::read(VERSION_1).unwrap());
        let place = HEAD + (place * (bytes.len() - HEAD) as f64) as usize;
        bytes[place] = byte;
        let sum = crc32fast::hash(&bytes[HEAD..]);
        bytes[HEAD - 4..HEAD].copy_from_slice(&sum.to_le_bytes());
        fs::write(folder.path().join("state"), bytes).unwrap();
        if let Ok(mut monitor) = load(folder.path().join("state")) {
            drop(monitor.update(typed(&Stream::new(Memory::None, 9).draw(9))));
        }
    }
}
