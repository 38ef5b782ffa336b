//! Whether a change matters.

use mmd_core::Result;
use mmd_core::kernels::Error;

use super::Explanation;

/// A distance below which a change does not matter.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tolerance(f64);

impl Tolerance {
    /// The `distance` must be above 0 and below 1.
    pub fn new(distance: f64) -> Result<Self> {
        let range = "a distance above 0 and below 1";
        (distance > 0.0 && distance < 1.0).ok_or(Error::Setting {
            name: "tolerance",
            value: distance,
            range,
        })?;
        Ok(Self(distance))
    }

    /// The distance.
    pub fn distance(self) -> f64 {
        self.0
    }
}

/// How a change stands to a [`Tolerance`]. Each of the first two is wrong in at most about α of runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// The distance is above the tolerance, or a column has a [fault](crate::Fault).
    Drift,
    /// The distance is below the tolerance, and no column has a fault.
    Within,
    /// These rows cannot tell.
    Undecided,
}

impl Verdict {
    /// Its name in a report: `drift`, `within` or `undecided`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Drift => "drift",
            Self::Within => "within",
            Self::Undecided => "undecided",
        }
    }
}

impl Explanation {
    /// Gives the verdict. A column has then drifted only if it would give that verdict alone.
    pub(super) fn judge(&mut self, Tolerance(tolerance): Tolerance, rejects: bool) {
        for feature in &mut self.features {
            feature.drifted &= feature.fault.is_some() || feature.distance_low > tolerance;
        }
        self.features.sort_by_key(|feature| {
            (
                !feature.drifted,
                !feature.changed,
                feature.changed && feature.distance_high < tolerance,
            )
        });
        let has_drifted = self.features.first().is_some_and(|feature| feature.drifted);
        self.tolerance = Some(tolerance);
        self.verdict = Some(match self.size {
            size if has_drifted || rejects && size.low > tolerance => Verdict::Drift,
            size if size.high < tolerance => Verdict::Within,
            _ => Verdict::Undecided,
        });
    }
}
