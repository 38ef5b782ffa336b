//! Values computed in double precision by the authors' program (github.com/gyumin-lee68/ssk2st).

use serde::Deserialize;
use xssmmd::prelude::*;

#[derive(Deserialize)]
struct Case {
    x: Vec<Vec<f64>>,
    v: Vec<Vec<f64>>,
    y: Vec<Vec<f64>>,
    w: Vec<Vec<f64>>,
    bandwidth: f64,
    xmmd: f64,
    xssmmd_knn5: f64,
}

#[test]
fn the_papers_forms_match_to_nine_places() {
    let cases: Vec<Case> = serde_json::from_str(include_str!("data/golden.json")).unwrap();
    assert_eq!(cases.len(), 2);
    for case in cases {
        let [x, v, y, w] =
            [&case.x, &case.v, &case.y, &case.w].map(|rows| Sample::from_rows(rows).unwrap());
        let kernel = Kernel::gaussian(case.bandwidth);
        let plain =
            XMmd::paper().kernel(kernel.clone()).split(Split::InOrder).test(&x, &y).unwrap();
        assert!((plain.statistic - case.xmmd).abs() < 1e-9);
        let helped =
            XssMmd::paper().kernel(kernel).split(Split::InOrder).test(&x, &v, &y, &w).unwrap();
        assert!((helped.statistic - case.xssmmd_knn5).abs() < 1e-9);
    }
}
