//! Runs the `mmd` binary on files with given contents.

#![allow(dead_code, reason = "each test file uses its own part")]

use std::process::{Command, Output};

use serde_json::Value;

/// The files are called `a` and `b`.
pub fn mmd(reference: impl AsRef<[u8]>, current: impl AsRef<[u8]>, options: &[&str]) -> Output {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a"), reference).unwrap();
    std::fs::write(folder.path().join("b"), current).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_mmd"));
    command.current_dir(&folder).args(["test", "a", "b"]).args(options).output().unwrap()
}

/// What `--json` prints.
pub fn json(reference: impl AsRef<[u8]>, current: impl AsRef<[u8]>, options: &[&str]) -> Value {
    let output = mmd(reference, current, &[options, &["--json"]].concat());
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

/// What `--json` prints, less what differs between two ways to save the same data.
pub fn result(reference: impl AsRef<[u8]>, current: impl AsRef<[u8]>, options: &[&str]) -> Value {
    let mut json = json(reference, current, options);
    json.as_object_mut()
        .unwrap()
        .retain(|field, _| !["seconds", "notes", "typical"].contains(&&**field));
    // Without a header, the columns have other names.
    let features = json.get_mut("features").and_then(Value::as_array_mut);
    features.into_iter().flatten().for_each(|feature| feature["name"] = Value::Null);
    json
}

/// Asserts that the run fails with status 2, prints no result, and says all of `expected`.
#[track_caller]
pub fn assert_error(output: Output, expected: &[&str]) {
    let message = String::from_utf8_lossy(&output.stderr);
    assert_eq!((output.status.code(), output.stdout.len()), (Some(2), 0), "{message}");
    assert!(expected.iter().all(|part| message.contains(part)), "{message}");
}
