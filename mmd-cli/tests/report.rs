//! The HTML page.

mod common;

use common::{assert_error, json, mmd};
use mmd_testkit::Law;

const HOSTILE: [&str; 3] = ["<script>alert(1)</script>", "=1+1", "\u{1b}[2J' onload='x"];

/// The first three columns move by `shift`.
fn file(seed: u64, shift: f64) -> String {
    let rows = Law::Gaussian.sample(80, 4, seed);
    let line = |r: &[f64]| format!("{},{},{},{}\n", r[0] + shift, r[1] + shift, r[2] + shift, r[3]);
    format!("{},calm\n{}", HOSTILE.join(","), String::from_iter(rows.rows().map(line)))
}

/// The page and the summary.
fn page(reference: &str, current: &str, options: &[&str]) -> (String, String) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("page.html");
    let output =
        mmd(reference, current, &[options, &["--report", path.to_str().unwrap()]].concat());
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    (std::fs::read_to_string(path).unwrap(), String::from_utf8(output.stdout).unwrap())
}

#[test]
fn every_method_gets_a_whole_page_in_which_names_stay_text() {
    let responses = HOSTILE.join(",");
    let methods = ["auto", "fuse", "agg", "median", "xmmd"].map(|method| ["--method", method]);
    for options in methods.into_iter().chain([["--responses", &responses]]) {
        let (html, summary) = page(&file(0, 0.0), &file(1, 2.0), &options);
        for part in
            ["<h1>Drift detected", "observed: ", "bandwidth", "<h3>&lt;script&gt;", "<h3>=1+1</h3>"]
        {
            assert!(html.contains(part), "{options:?} lacks {part}");
        }
        assert_eq!(html.matches("Histogram of both samples").count(), 3);
        for part in ["<script", "' onload", "http:", "https:", "src=", "NaN", "inf%"] {
            assert!(!html.contains(part), "{options:?} has {part}");
        }
        assert!(!summary.contains('\u{1b}'));
    }
    let features = json(file(0, 0.0), file(1, 2.0), &[])["features"].clone();
    assert!(HOSTILE.iter().all(|name| (0..3).any(|k| features[k]["name"] == *name)));
}

#[test]
fn levels_stay_text() {
    let [a, b] = ["a", "\"<img \"\"x\"\">\u{1b}\""]
        .map(|level| format!("site\n{}", format!("{level}\nb\n").repeat(30)));
    let (html, summary) = page(&a, &b, &[]);
    assert!(
        html.contains("&lt;img &quot;x&quot;&gt;")
            && !html.contains("<img")
            && !summary.contains('\u{1b}')
    );
}

#[test]
fn degenerate_samples_get_a_page() {
    for (a, b, heading) in [
        ("x\n1\n1\n", "x\n1\n1\n", "<h1>Too few rows"),
        ("x,y\n1,\n2,\n", "x,y\n1e100,\n-1e100,\n", "<h1>Too few rows"),
        (&file(0, 0.0), &file(0, 0.0), "<h1>No drift detected"),
    ] {
        let (html, _) = page(a, b, &[]);
        assert!(html.contains(heading) && !html.contains("NaN"));
    }
}

#[test]
fn no_input_is_overwritten() {
    assert_error(mmd(file(0, 0.0), file(1, 0.0), &["--report", "./b"]), &["would overwrite"]);
    assert_error(
        mmd(file(0, 0.0), file(1, 0.0), &["--report", "no/page.html"]),
        &["cannot write no/page.html"],
    );
}
