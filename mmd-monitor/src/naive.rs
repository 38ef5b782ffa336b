//! The evidence of each check, worked out again from the rows themselves: no masks, no running sums, no limits, and each tail
//! summed term by term.

use mmd_core::extension::normal_quantile;
use mmd_table::{Column, Table};
use mmd_testkit::streams::{Memory, Stream};

use crate::model::Shape;
use crate::threshold::Thresholds;
use crate::{Every, Monitor, Settings};

fn holds(shape: Shape, value: f64) -> bool {
    match shape {
        Shape::Below(bound) => value <= bound,
        Shape::Above(bound) => value > bound,
        Shape::Between(low, high) => low < value && value <= high,
        Shape::Outside(low, high) => value <= low || high < value,
        Shape::Gross([low, high], small) => {
            value <= low || high < value || 0.0 < value && value <= small
        }
        _ => value.is_nan(),
    }
}

/// The mid-p-value of at least this `count` in so many `rows`, under the beta-binomial law with these masses.
fn mid_p(count: usize, rows: usize, [a, b]: [f64; 2]) -> f64 {
    let rising =
        |start: f64, terms: usize| (0..terms).map(|k| (start + k as f64).ln()).sum::<f64>();
    let ways = |x: usize| rising(1.0, rows) - rising(1.0, x) - rising(1.0, rows - x);
    let chance =
        |x: usize| (ways(x) + rising(a, x) + rising(b, rows - x) - rising(a + b, rows)).exp();
    (count..=rows).map(chance).sum::<f64>() - chance(count) / 2.0
}

#[test]
fn the_evidence_is_that_of_counting_each_window_afresh() {
    const REFERENCE: usize = 100;
    const EVERY: usize = 3;
    let mut prices = Vec::from_iter(
        Stream::new(Memory::None, 1).draw(REFERENCE + 240 * EVERY).rows().map(|row| row[1]),
    );
    prices[400..600].iter_mut().for_each(|price| *price *= 2.0);
    prices[700..].iter_mut().step_by(5).for_each(|price| *price = f64::NAN);
    let (reference, stream) = prices.split_at(REFERENCE);
    let table = |values: &[f64]| Table::new([("price", Column::numbers(values))]).unwrap().into();
    let settings = Settings {
        every: Some(Every::Rows(EVERY as u64)),
        run_length: Some(100.0),
        ..Settings::default()
    };
    let mut monitor = Monitor::new(table(reference), settings).unwrap();
    let threshold = Thresholds::new(&monitor.model, EVERY as f64, 100.0, 0).sets;

    let (mut last_alarm, mut compared) = (0, 0);
    for (number, check) in (1_usize..).zip(monitor.update(table(stream)).unwrap()) {
        let lengths = (0..8).map(|power| 1_usize << power).filter(|length| {
            length + last_alarm <= number
                && length * EVERY <= 2 * REFERENCE
                && number % (length / 8).max(1) == 0
        });
        let (mut evidence, mut p_value) = (f64::MIN, 1.0);
        for (window, (_, set)) in lengths.flat_map(|length| {
            monitor
                .model
                .sets()
                .map(move |set| (&stream[(number - length) * EVERY..number * EVERY], set))
        }) {
            let count =
                |values: &[f64]| values.iter().filter(|&&value| holds(set.shape, value)).count();
            let [a, b] = [count(reference), REFERENCE - count(reference)]
                .map(|rows| rows as f64 + set.prior);
            let (found, rows) = (count(window), window.len());
            let lower =
                if set.shape.has_two_sides() { mid_p(rows - found, rows, [b, a]) } else { 1.0 };
            let own = mid_p(found, rows, [a, b]).min(lower);
            if set.weight - own.ln() > evidence {
                (evidence, p_value) = (set.weight - own.ln(), own);
            }
        }
        let expected = 2.0 + (evidence - threshold) / std::f64::consts::LN_10;
        // At z deviations, the monitor's tails are up to about 1/z² too large. It also rounds to two decimals.
        if evidence > 1.0 {
            let error = (1.0 + normal_quantile(p_value).powi(-2)).log10();
            assert!(
                (-error - 0.01..0.01).contains(&(check.evidence - expected)),
                "check {number}: {} for {expected}",
                check.evidence
            );
            compared += 1;
        }
        last_alarm = if check.alarm.is_some() { number } else { last_alarm };
    }
    assert!(compared > 50 && monitor.history().alarm_count > 5, "{compared}");
}
