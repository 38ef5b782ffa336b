//! `mmd monitor`: folders, streams, and a state that outlives any run.

mod common;

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Output, Stdio};
use std::time::Duration;

use common::assert_error;
use mmd_testkit::streams::{Memory, Stream};
use serde_json::Value;
use tempfile::TempDir;

const HEADER: &str = "height,price,country\n";

/// A folder with `reference.csv`, and 12 days of 60 rows in `days`. In days 7 to 9, prices are in cents.
struct Folder(TempDir);

fn lines(stream: &mut Stream, rows: usize, factor: f64) -> String {
    let line = |row: &[f64]| format!("{:.1},{:.2},\"land, {}\"\n", row[0], factor * row[1], row[5]);
    stream.draw(rows).rows().map(line).collect()
}

fn day(number: usize) -> String {
    format!("days/date=2026-01-{number:02}")
}

impl Folder {
    fn new() -> Self {
        let (folder, mut stream) =
            (Self(tempfile::tempdir().unwrap()), Stream::new(Memory::None, 0));
        folder.write("reference.csv", &(HEADER.to_owned() + &lines(&mut stream, 500, 1.0)));
        let mut all = HEADER.to_owned();
        for number in 1..=12 {
            for piece in 0..2 {
                let rows =
                    lines(&mut stream, 30, if (7..=9).contains(&number) { 100.0 } else { 1.0 });
                folder.write(
                    &format!("{}/part-{piece}.csv", day(number)),
                    &(HEADER.to_owned() + &rows),
                );
                all += &rows;
            }
        }
        folder.write("all.csv", &all);
        folder
    }

    fn write(&self, name: &str, text: &str) {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_mmd"));
        command.current_dir(&self.0).arg("monitor").args(arguments.split(' '));
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    fn run(&self, arguments: &str) -> Output {
        self.command(arguments).output().unwrap()
    }

    fn json(&self, arguments: &str) -> Value {
        parsed(&self.run(&format!("{arguments} --json")))
    }

    fn piped(&self, arguments: &str, input: &[u8]) -> Output {
        let mut child = self.command(arguments).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input).unwrap();
        child.wait_with_output().unwrap()
    }
}

fn parsed(output: &Output) -> Value {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

#[test]
fn a_folder_of_partitions_tells_when_what_and_since_when() {
    let folder = Folder::new();
    let json = folder.json("reference.csv days --report page.html");
    let alarms = json["alarms"].as_array().unwrap().iter();
    let alarms = Vec::from_iter(alarms.map(|one| {
        serde_json::json!([one["check"], one["rows"], one["label"], one["features"][0]["name"]])
    }));
    assert_eq!(
        alarms,
        Vec::from_iter((7..=9).map(|k| serde_json::json!([k, 60 * k, day(k), "price"])))
    );
    assert_eq!(
        (&json["checks"], &json["episodes"][0]["since"]["check"], &json["episodes"][0]["ended"]),
        (&12.into(), &7.into(), &true.into())
    );
    assert!(String::from_utf8(folder.read("page.html")).unwrap().contains("ended with days"));
}

#[test]
fn a_nightly_job_passes_one_batch_and_is_judged_on_it() {
    let folder = Folder::new();
    assert_eq!(folder.json("reference.csv --state state")["checks"], 0);
    for number in 1..=12 {
        // A job that is run again counts nothing twice, and ends as it did.
        for reference in
            ["", "reference.csv "].into_iter().take(if number % 4 == 0 { 2 } else { 1 })
        {
            let status = folder
                .run(&format!("{reference}{} --state state --fail-on-drift", day(number)))
                .status;
            assert_eq!(status.code(), Some((7..=9).contains(&number).into()), "{number}");
        }
    }
    let [nightly, whole] =
        ["days --state state", "reference.csv days"].map(|arguments| folder.json(arguments));
    assert_eq!((&nightly["checks"], &nightly["alarms"]), (&whole["checks"], &whole["alarms"]));
    assert_error(
        folder.run("all.csv days --state state"),
        &["not the reference", "name reference.csv before them"],
    );
    assert_error(folder.run("days --state state --every 5"), &["--every is not what the state"]);
    assert_error(folder.run("days --state all.csv"), &["all.csv is not the state"]);
    assert_error(
        folder.run("reference.csv days --method fuse"),
        &["--method is for a single test"],
    );
}

#[test]
fn a_finding_fails_the_gate_and_stops_nothing() {
    let folder = Folder::new();
    let wider = String::from_utf8(folder.read(&format!("{}/part-0.csv", day(1))))
        .unwrap()
        .replace('\n', ",<i>\n");
    for (name, text, kind) in [
        ("wider.csv", &*wider, "new column"),
        ("nothing.csv", "", "empty"),
        ("header.csv", HEADER, "empty"),
    ] {
        folder.write(name, text);
        let output = folder.run(&format!(
            "reference.csv {name} {} --json --fail-on-drift --report page.html",
            day(2)
        ));
        let json: Value = serde_json::from_slice(&output.stdout).unwrap();
        assert_eq!(
            (output.status.code(), &json["checks"], &json["findings"][0]["kind"]),
            (Some(1), &2.into(), &kind.into())
        );
        assert!(!String::from_utf8(folder.read("page.html")).unwrap().contains("<i>"));
    }
}

#[test]
fn files_a_long_table_and_a_stream_give_the_same_checks() {
    let folder = Folder::new();
    let streamed =
        parsed(&folder.piped("reference.csv - --every 7 --json", &folder.read("all.csv")));
    for batches in ["days", "all.csv"] {
        assert_eq!(folder.json(&format!("reference.csv {batches} --every 7")), streamed);
    }
    assert_eq!((&streamed["checks"], &streamed["waiting_rows"]), (&102.into(), &6.into()));
}

#[test]
fn a_live_stream_is_told_of_at_once_and_can_be_replayed_after_a_kill() {
    let (folder, arguments) = (Folder::new(), "reference.csv - --every 1 --run-length 100000");
    let (all, with_state) = (folder.read("all.csv"), format!("{arguments} --state state"));
    let mut child = folder.command(&with_state).spawn().unwrap();
    // The bytes end within a line, some rows into the change.
    all[..all.len() * 11 / 20]
        .chunks(999)
        .for_each(|piece| child.stdin.as_ref().unwrap().write_all(piece).unwrap());
    let line = BufReader::new(child.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
    assert!(line.starts_with("Alarm in row 36") && line.contains("price"), "{line}");
    while !folder.0.path().join("state").exists() {
        std::thread::sleep(Duration::from_millis(20));
    }
    child.kill().unwrap();
    child.wait().unwrap();
    let [again, unbroken] = [&with_state, arguments]
        .map(|arguments| parsed(&folder.piped(&format!("{arguments} --json"), &all)));
    assert_eq!((&again["checks"], &again["alarms"]), (&unbroken["checks"], &unbroken["alarms"]));

    let broken = [&all[..], b"1,2\n"].concat();
    let message = folder.piped(&format!("{arguments} --json"), &broken);
    assert_error(message, &["standard input: line 722 has 2 cell(s)"]);
}

#[test]
fn killed_at_any_moment_and_run_again_it_gives_the_same_alarms() {
    let (folder, arguments) = (Folder::new(), "reference.csv days --state state");
    let unbroken = folder.json("reference.csv days");
    for milliseconds in (0..8).map(|k| 5 << k) {
        let mut child = folder.command(arguments).spawn().unwrap();
        std::thread::sleep(Duration::from_millis(milliseconds));
        child.kill().unwrap();
        child.wait().unwrap();
        assert_eq!(folder.json(arguments)["alarms"], unbroken["alarms"]);
        fs::remove_file(folder.0.path().join("state")).unwrap();
    }
}

#[test]
fn two_runs_at_once_both_count() {
    let folder = Folder::new();
    let runs = [1, 2, 3].map(|number| {
        folder.command(&format!("reference.csv {} --state state", day(number))).spawn().unwrap()
    });
    assert!(runs.map(|run| run.wait_with_output().unwrap().status.success()) == [true; 3]);
    assert_eq!(folder.json("--state state")["checks"], 3);
}

#[cfg(unix)]
#[test]
fn a_full_disk_leaves_the_old_state_whole() {
    let folder = Folder::new();
    folder.json("reference.csv --state state");
    let (before, script) = (
        folder.read("state"),
        r#"trap '' XFSZ; ulimit -f 4; exec "$0" monitor days --state state"#,
    );
    let output = Command::new("sh")
        .current_dir(&folder.0)
        .args(["-c", script, env!("CARGO_BIN_EXE_mmd")])
        .output();
    assert_error(output.unwrap(), &["cannot write state"]);
    assert!(folder.read("state") == before && !folder.0.path().join("state.new").exists());
}

#[test]
fn a_partition_that_gains_a_file_adds_its_rows_alone() {
    let folder = Folder::new();
    folder.json(&format!("reference.csv {} --state state", day(1)));
    let late = HEADER.to_owned() + &lines(&mut Stream::new(Memory::None, 1), 25, 1.0);
    folder.write(&format!("{}/part-0-a.csv", day(1)), &late);
    assert_eq!(folder.json(&format!("{} --state state", day(1)))["rows"], 85);
}

#[test]
fn a_gate_with_nothing_to_check_does_not_pass() {
    let folder = Folder::new();
    assert_error(folder.run("all.csv --state lost --fail-on-drift"), &["there is no state lost"]);
    let rows = lines(&mut Stream::new(Memory::None, 1), 50, 1.0);
    folder.write("elsewhere.csv", &(HEADER.to_owned() + &rows.replace("land", "sea")));
    folder.write("stale.csv", &String::from_utf8(folder.read("all.csv")).unwrap());
    folder.write("shifted.csv", &format!("{HEADER}170,someone@example.com,x\n{rows}"));
    for (arguments, kind) in [
        ("elsewhere.csv --given country", "unmatched"),
        ("all.csv stale.csv", "repeated"),
        ("shifted.csv --every 100", "type"),
    ] {
        let json = folder.json(&format!("reference.csv {arguments}"));
        assert_eq!((&json["failed"], &json["findings"][0]["kind"]), (&true.into(), &kind.into()));
        assert!(!json.to_string().contains('@'));
    }
}
