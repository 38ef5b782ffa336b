//! Values computed in double precision by the authors' program (github.com/antoninschrab/mmdfuse).

use mmd_fuse::prelude::*;
use mmd_fuse::{FuseDetails, Outcome};
use serde::Deserialize;

#[derive(Deserialize)]
struct Case {
    x: Vec<Vec<f64>>,
    y: Vec<Vec<f64>>,
    /// One letter per pooled row. The first is the observed labeling.
    labelings: Vec<String>,
    l1_grid: Vec<f64>,
    l2_grid: Vec<f64>,
    eta: f64,
    normalised_mmd2: Vec<f64>,
    fused: Vec<f64>,
    p_value: f64,
}

impl Case {
    fn all() -> Vec<Self> {
        let cases: Vec<Self> = serde_json::from_str(include_str!("data/golden.json")).unwrap();
        assert_eq!(cases.len(), 2);
        cases
    }

    fn run(&self, engine: Engine) -> Outcome<FuseDetails> {
        // The authors' Laplace kernel is exp(−√2·r/h).
        let laplace = self.l1_grid.iter().map(|h| Kernel::laplace(h / 2_f64.sqrt()));
        let kernels: Kernels =
            laplace.chain(self.l2_grid.iter().map(|&h| Kernel::gaussian(h))).collect();
        let labelings =
            self.labelings[1..].iter().map(|text| text.chars().map(|c| c == 'x').collect());
        let test = Fuse::default().kernels(kernels).temperature(self.eta).engine(engine);
        let (x, y) = (Sample::from_rows(&self.x).unwrap(), Sample::from_rows(&self.y).unwrap());
        test.labelings(Labelings::Given(labelings.collect())).test(x, y).unwrap()
    }
}

fn errors(outcome: &Outcome<FuseDetails>, case: &Case) -> Vec<f64> {
    let found = [&[outcome.statistic][..], &outcome.null_values].concat();
    assert_eq!(found.len(), case.fused.len());
    found.iter().zip(&case.fused).map(|(found, expected)| (found - expected).abs()).collect()
}

#[test]
fn the_exact_engine_matches_to_nine_places() {
    for case in Case::all() {
        let outcome = case.run(Engine::Exact);
        assert_eq!(outcome.details.kernels.len(), case.normalised_mmd2.len());
        for (score, expected) in outcome.details.kernels.iter().zip(&case.normalised_mmd2) {
            assert!((score.normalised - expected).abs() < 1e-9);
        }
        assert!(errors(&outcome, &case).iter().all(|&error| error < 1e-9));
        assert_eq!(outcome.p_value, case.p_value);
    }
}

#[test]
fn the_counting_engine_matches_within_its_stated_error() {
    let norm = |values: &[f64]| values.iter().map(|value| value * value).sum::<f64>().sqrt();
    for case in Case::all() {
        let outcome = case.run(Engine::Counting);
        assert!(norm(&errors(&outcome, &case)) < 0.01 * norm(&case.fused));
        assert_eq!(outcome.p_value, case.p_value);
    }
}
