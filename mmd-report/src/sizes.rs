//! Distances and their intervals, in words and as marks on a scale.

use mmd_core::extension::normal_quantile;
use mmd_drift::{Format, Size};
use serde::Serialize;

/// See [`mmd_drift::Size`].
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Distance {
    pub distance: f64,
    pub distance_low: f64,
    pub distance_high: f64,
}

impl From<Size> for Distance {
    fn from(size: Size) -> Self {
        Self { distance: size.distance, distance_low: size.low, distance_high: size.high }
    }
}

/// The decimals that show two digits of this `value`, from two to four.
fn decimals(value: f64) -> usize {
    2 + usize::from(value < 0.095) + usize::from(value < 0.0095)
}

impl Distance {
    /// The estimate and the ends, with the same decimals. The ends are rounded outwards.
    pub(crate) fn texts(self) -> [String; 3] {
        let decimals = decimals(self.distance_high);
        let scale = 10_f64.powi(decimals as i32);
        let ends = [(self.distance_low * scale).floor(), (self.distance_high * scale).ceil()];
        [self.distance, ends[0] / scale, ends[1] / scale].map(|value| format!("{value:.decimals$}"))
    }

    /// As in "0.33 (0.25–0.41)".
    pub(crate) fn text(self) -> String {
        let [distance, low, high] = self.texts();
        format!("{distance} ({low}–{high})")
    }

    /// Whether the interval spans half of all distances.
    pub(crate) fn is_vague(self) -> bool {
        self.distance_high - self.distance_low > 0.5
    }

    /// The bounds are the distances of shifts by 0.5, 1 and 2 standard deviations.
    pub(crate) fn word(self) -> &'static str {
        match self.distance {
            _ if self.is_vague() && self.distance_low < 0.2 => "unclear",
            ..0.2 => "small",
            ..0.38 => "moderate",
            ..0.68 => "large",
            _ => "very large",
        }
    }

    /// What the upper end excludes, as a sentence.
    pub(crate) fn ruled_out(self) -> String {
        if self.distance_high > 0.95 {
            return "These rows are too few to rule out a change of any size.".into();
        }
        let shift = 2.0 * normal_quantile((1.0 - self.distance_high) / 2.0);
        let ([.., high], decimals) =
            (self.texts(), decimals(shift) - 1 + usize::from(shift < 0.95));
        format!(
            "These rows rule out a distance above {high}, which a shift of {shift:.decimals$} standard deviations would have."
        )
    }
}

/// Intervals on one scale. Places are percentages of its width.
#[derive(Serialize)]
pub(crate) struct Forest {
    rows: Vec<Tree>,
    tolerance: Option<f64>,
    ticks: Vec<(f64, String)>,
}

#[derive(Serialize)]
struct Tree {
    name: String,
    /// The places of the estimate and of the two ends.
    places: [f64; 3],
    text: String,
    is_marked: bool,
    remark: Option<&'static str>,
}

impl Forest {
    /// Each row has a name, a distance, whether it has drifted, and any remark.
    pub fn new(
        rows: &[(&str, Distance, bool, Option<&'static str>)],
        tolerance: Option<f64>,
    ) -> Self {
        let ends = rows
            .iter()
            .map(|row| row.1.distance_high)
            .chain(tolerance.map(|tolerance| 1.2 * tolerance));
        let reach = ends.fold(1e-3, f64::max).min(1.0);
        let power = 10_f64.powf((reach / 5.0).log10().floor());
        let step = [1.0, 2.0, 5.0]
            .into_iter()
            .map(|factor| factor * power)
            .find(|step| 5.0 * step >= reach)
            .unwrap_or(10.0 * power);
        let steps = (reach / step).ceil();
        let place = |value: f64| (1000.0 * value / (steps * step)).round() / 10.0;
        let tree = |&(name, size, is_marked, remark): &(&str, Distance, _, _)| Tree {
            name: name.into(),
            places: [size.distance, size.distance_low, size.distance_high].map(place),
            text: size.text(),
            is_marked,
            remark,
        };
        let ticks = (0..=steps as u32)
            .map(|k| f64::from(k) * step)
            .map(|value| (place(value), Format::Number.write(value)));
        Self {
            rows: rows.iter().map(tree).collect(),
            tolerance: tolerance.map(place),
            ticks: ticks.collect(),
        }
    }
}
