//! How the rows were resampled, and the facts about them that need no test.

use mmd_drift::Dependence;
use serde::Serialize;

/// How the rows were resampled. See [`mmd_drift::Dependence`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Resampled {
    /// `rows`, `groups` or `blocks`.
    pub scheme: &'static str,
    /// Their number in the reference and in the current sample.
    pub units: [usize; 2],
    /// Whether the level is exact, and not approximate.
    pub exact: bool,
    pub description: String,
}

/// See [`mmd_drift::Finding`].
#[derive(Clone, Debug, Serialize)]
pub struct FindingRow {
    pub kind: &'static str,
    pub column: Option<String>,
    pub message: String,
}

impl Resampled {
    /// For a test that takes its rows to be independent.
    pub(crate) fn rows(units: [usize; 2], exact: bool) -> Self {
        Self {
            scheme: "rows",
            units,
            exact,
            description: "rows were taken to be independent".into(),
        }
    }

    /// What was done, and what that means for the level.
    pub(crate) fn sentence(&self) -> String {
        format!(
            "{}; the level is {}",
            self.description,
            if self.exact { "exact" } else { "approximate" }
        )
    }
}

impl From<&Dependence> for Resampled {
    fn from(dependence: &Dependence) -> Self {
        let Dependence { resampling, units, is_exact, description, .. } = dependence;
        Self {
            scheme: resampling.scheme().name(),
            units: *units,
            exact: *is_exact,
            description: description.clone(),
        }
    }
}

impl From<&mmd_drift::Finding> for FindingRow {
    fn from(finding: &mmd_drift::Finding) -> Self {
        Self {
            kind: finding.kind,
            column: finding.column.clone(),
            message: finding.message.clone(),
        }
    }
}
