//! A regressor of one's own: `cargo run -p xssmmd --example own_regressor`.

use xssmmd::prelude::*;
use xssmmd::{Predictions, Regressor, Rows};

/// The mean target among the training rows whose first covariate is within `reach`.
struct Window {
    reach: f64,
}

impl Regressor for Window {
    fn fit_predict(
        &self,
        training: Rows,
        targets: &[f64],
        queries: Rows,
        _seed: u64,
    ) -> Predictions {
        let predict = |query: &[f64]| {
            let near = training
                .iter()
                .zip(targets)
                .filter(|(row, _)| (row[0] - query[0]).abs() < self.reach);
            let (sum, count) =
                near.fold((0.0, 0.0), |(sum, count), (_, target)| (sum + target, count + 1.0));
            if count > 0.0 { sum / count } else { 0.0 }
        };
        Ok(queries.iter().map(predict).collect())
    }
}

fn main() -> xssmmd::Result<()> {
    // A cheap score for 5,000 items a side, and a costly measurement for the first 120 of them.
    let score = |i: u32, shift: f64| f64::from(i).sin() + shift;
    let [v, w] = [0.0, 0.2].map(|shift| (0..5000).map(|i| score(i, shift)).collect::<Vec<_>>());
    let [x, y] =
        [&v, &w].map(|scores| scores[..120].iter().map(|score| score.exp()).collect::<Vec<_>>());

    let alone = XMmd::default().test(&x, &y)?;
    let helped = XssMmd::default().regressor(Window { reach: 0.5 }).test(&x, &v, &y, &w)?;
    println!("labelled rows alone: p = {:.4}", alone.p_value);
    println!("with the scores:     p = {:.4}", helped.p_value);
    println!("{:#?}", helped.details);
    Ok(())
}
