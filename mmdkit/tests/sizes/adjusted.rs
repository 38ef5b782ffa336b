//! Given columns, counts and sampling weights.

use mmd_testkit::level;
use mmdkit::{Method, Source};

use super::*;

fn text(csv: &str) -> Source<'static> {
    Source::bytes("sample.csv", csv.to_owned())
}

#[test]
fn a_change_of_mix_alone_raises_no_alarm_once_it_is_given_or_weighted_away() {
    let unweighted = || quick().ignore(["weight"]);
    for options in [unweighted().given(["country"]), quick().sample_weight("weight")] {
        let p_value = |seed: u64| {
            let sizes = [[120, 120], [300, 60]][seed as usize / 2 % 2];
            let both = tables(&ORDERS, sizes, seed, |side, draw| order(0.2 + 0.3 * side, draw));
            test(&both, &options.clone().permutations(99).seed(seed).explain(false)).p_value
        };
        level::by_repetition(0.05, 200, 0, p_value).unwrap();

        let doubled = tables(&ORDERS, [400; 2], 0, |side, draw| {
            let mut row = order(0.2 + 0.3 * side, draw);
            row[1] *= 1.0 + side;
            row
        });
        let report = test(&doubled, &options);
        let drifted = found(&report).features.iter().filter(|feature| feature.drifted);
        assert_eq!(Vec::from_iter(drifted.map(|feature| &feature.name)), ["amount"], "{report}");
        assert!(
            report.effective_rows.unwrap()[1] < 390.0 && report.to_string().contains(" effective)")
        );
    }
}

#[test]
fn a_given_number_is_matched_in_narrow_strata() {
    let p_value = |seed: u64| {
        let both = tables(&["age", "income"], [150; 2], seed, |side, draw| {
            let age = normal(draw) + side;
            vec![age, age + 0.3 * normal(draw)]
        });
        test(&both, &quick().permutations(99).seed(seed).explain(false).given(["age"])).p_value
    };
    level::by_repetition(0.05, 200, 0, p_value).unwrap();
}

#[test]
fn strata_that_one_sample_lacks_are_listed() {
    let both = tables(&["Country", "x"], [300; 2], 0, |side, draw| {
        vec![side + draw.below(3) as f64, normal(draw)]
    });
    let report = test(&both, &quick().given(["country"]).tolerance(0.3));
    assert_eq!(
        report.verdict(),
        Some(mmdkit::Verdict::Undecided),
        "a third of the rows was not compared"
    );
    let given = report.given.as_ref().unwrap();
    let mut unmatched =
        Vec::from_iter(given.unmatched.iter().map(|one| (&*one.description, one.sample)));
    unmatched.sort_unstable();
    assert_eq!(
        (given.strata, &unmatched[..]),
        (2, &[("country is L0", "reference"), ("country is L3", "current")][..])
    );
    assert!(
        report.run.dimensions == 1 && found(&report).features.len() == 1 && report.resampling.exact
    );
    assert!(
        report
            .to_string()
            .contains("current sample only, so their rows could not be compared: country is L3")
    );
}

#[test]
fn counts_give_the_result_of_the_rows_that_they_stand_for() {
    let report = case("row-counts", &quick().counts("count"));
    assert!(
        report.reject
            && first(&report).name == "v"
            && first(&report).effect.starts_with("median 7 → 2.5"),
        "{report}"
    );

    // Each table has one row for each of the numbers from 1 to 12, as a row counter would.
    let counts =
        |side: usize| (1..=12).map(move |value: usize| (value, 1 + (value * (side + 1)) % 7));
    let counted = |side| {
        text(
            &counts(side)
                .fold("v,n\n99,0".into(), |csv: String, (v, n)| csv + &format!("\n{v},{n}")),
        )
    };
    let spelt = |side| {
        text(
            &counts(side).fold("v".into(), |csv: String, (v, n)| csv + &format!("\n{v}").repeat(n)),
        )
    };
    for method in [Method::Auto, Method::Fuse] {
        let options = quick().method(method);
        let one = mmdkit::test(counted(0), counted(1), &options.clone().counts("n")).unwrap();
        let other = mmdkit::test(spelt(0), spelt(1), &options.independent(true)).unwrap();
        assert_eq!(
            (one.run.m, one.statistic, one.p_value),
            (other.run.m, other.statistic, other.p_value)
        );
    }
}

#[test]
fn rows_of_no_weight_take_no_part_and_a_changed_correlation_is_told() {
    let both = tables(&["x", "y", "w"], [300; 2], 0, |side, draw| {
        let (x, weight) = (normal(draw), draw.below(3) as f64);
        vec![
            if weight == 0.0 && side > 0.0 { f64::NAN } else { x },
            (1.0 - 2.0 * side) * x + normal(draw),
            weight,
        ]
    });
    let report = test(&both, &quick().sample_weight("w"));
    assert!(
        report.findings.is_empty() && report.notes[1].contains("weight of 0") && report.run.n < 250,
        "{report}"
    );
    assert!(found(&report).correlation.as_ref().unwrap().contains(" → -0."), "{report}");
}

#[test]
fn huge_counts_are_sampled_and_that_is_said() {
    let report = mmdkit::test(
        text("v,n\na,5000000000\nb,5000000000"),
        text("v,n\na,40\nb,360"),
        &quick().counts("n"),
    )
    .unwrap();
    assert!(
        (first(&report).distance - 0.4).abs() < 0.01
            && report.notes[0].contains("sum to 10000000000"),
        "{report}"
    );
}

#[test]
fn what_cannot_be_used_is_refused_by_its_cause() {
    let sound = "k,x,w\na,1.5,1\na,2.5,2\nb,3.5,1";
    for (csv, options, message) in [
        (
            "k,x,w\na,1,1\na,2,-1\nb,3,1",
            quick().sample_weight("w"),
            "line 3, column \"w\": the cell is -1",
        ),
        ("k,x,w\na,1,1\na,2,\nb,3,1", quick().sample_weight("w"), "the cell is missing"),
        ("k,x,w\na,1,0\na,2,0\nb,3,1", quick().sample_weight("w"), "fewer than 2 rows"),
        ("k,x,w\na,1,1\na,2,0.5\nb,3,1", quick().counts("w"), "needs a whole number"),
        (sound, quick().counts("k"), "the cell is a"),
        (sound, quick().counts("w").sample_weight("x"), "cannot go with"),
        ("k,x,w\nc,1,1\nc,2,1\nd,3,1", quick().given(["k"]), "share no values"),
        (sound, quick().given(["k", "x", "w"]), "none is left to test"),
        (sound, quick().given(["k"]).method(Method::Fuse), "for the default test"),
        (sound, quick().given(["k"]).complete(true), "cannot go with"),
        (sound, quick().tolerance(f64::NAN), "above 0 and below 1"),
        (sound, quick().tolerance(5.0), "above 0 and below 1"),
    ] {
        let error = mmdkit::test(text(sound), text(csv), &options).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}
