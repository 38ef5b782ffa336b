//! What an explanation comes to, as sentences for the summary and the page.

use mmd_drift::{Format, Verdict};

use crate::{Explained, FeatureRow, Report};

/// A column has moved only slightly if its distance is surely below this.
const SLIGHT: f64 = 0.05;

/// The most columns that a sentence names.
const NAMED: usize = 5;

/// As in "a, b and c".
pub(crate) fn listed<'n>(names: impl IntoIterator<Item = &'n String>) -> String {
    let mut names = Vec::from_iter(names.into_iter().cloned());
    if names.len() > NAMED {
        names.splice(NAMED - 1.., [format!("{} more", names.len() + 1 - NAMED)]);
    }
    match names.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => names.concat(),
    }
}

impl Explained {
    fn first_fault(&self) -> Option<(&FeatureRow, &'static str)> {
        self.drifted().iter().find_map(|feature| Some((feature, feature.fault?)))
    }

    /// The verdict against any tolerance, and the comparison that gives it.
    pub(crate) fn judgement(&self) -> Option<[String; 2]> {
        let (tolerance, [_, low, high]) = (self.tolerance?, self.size.texts());
        let (verdict, reason) = match (self.judged?, self.first_fault()) {
            (Verdict::Drift, Some((feature, fault))) if self.size.distance_low <= tolerance => (
                "Drift detected",
                format!("{} has {fault}, which no tolerance covers", feature.name),
            ),
            (Verdict::Drift, _) => (
                "Drift detected",
                format!("the distance is at least {low}, beyond the tolerance of {tolerance}"),
            ),
            (Verdict::Within, _) => (
                "Within the tolerance",
                format!("the distance is at most {high}, and the tolerance is {tolerance}"),
            ),
            (Verdict::Undecided, _) => (
                "Undecided",
                format!("the distance is from {low} to {high}, and the tolerance is {tolerance}"),
            ),
        };
        Some([verdict.into(), reason])
    }

    /// How many columns drifted, or what saw the drift if none did.
    fn tally(&self, has_changed: bool) -> Option<String> {
        let (drifted, all) = (self.drifted().len(), self.features.len());
        let changed = self.features.iter().filter(|feature| feature.changed).count();
        let of_all =
            |count: usize| format!("{count} of {all} column{}", if all == 1 { "" } else { "s" });
        let is_slight =
            |feature: &&FeatureRow| feature.fault.is_none() && feature.distance_high < SLIGHT;
        let slight = self.drifted().iter().filter(is_slight).count();
        Some(match (drifted, changed - drifted, self.view.as_ref().zip(self.finding)) {
            _ if !has_changed => return None,
            (0, 0, _) if self.segment.is_some() => "No column drifted as a whole.".into(),
            (0, 0, Some((view, finding))) => {
                format!("No single column drifted, but {finding} (the {view} view).")
            }
            (0, 0, None) => "No single column drifted.".into(),
            (0, _, _) if self.judged == Some(Verdict::Drift) => {
                format!(
                    "{} changed. None is clearly beyond the tolerance alone, but together they are.",
                    of_all(changed)
                )
            }
            (0, _, _) if self.judged == Some(Verdict::Within) => {
                format!("{} changed, by less than the tolerance.", of_all(changed))
            }
            (0, _, _) => {
                format!("{} changed, none of them clearly beyond the tolerance.", of_all(changed))
            }
            (_, 0, _) if slight > 0 && self.tolerance.is_none() => {
                let which =
                    if slight == drifted { String::new() } else { format!(" {slight} of them") };
                format!(
                    "{} drifted,{which} only slightly: by a distance below {SLIGHT}.",
                    of_all(drifted)
                )
            }
            (_, 0, _) => format!("{} drifted.", of_all(drifted)),
            (_, more, _) => format!(
                "{} drifted. {more} more changed, but not clearly beyond the tolerance.",
                of_all(drifted)
            ),
        })
    }

    /// Names the column whose interval reaches far beyond all others', as that of very many levels does.
    fn widest(&self) -> Option<String> {
        let widest =
            self.features.iter().max_by(|a, b| a.distance_high.total_cmp(&b.distance_high))?;
        let mut others = self.features.iter().filter(|one| one.name != widest.name).peekable();
        let is_alone = others.peek().is_some()
            && others.all(|one| 2.0 * one.distance_high < widest.distance_high);
        (is_alone && widest.distance_high >= self.size.distance_high)
            .then(|| format!("That upper end comes from {}, and those of the other columns are below half of it.", widest.name))
    }

    fn mix_sentence(&self) -> Option<String> {
        let (by, others) = (
            self.explained_by.join(" or "),
            listed(self.at_equal_mix.iter().map(|(name, _)| name)),
        );
        (!by.is_empty()).then(|| format!("The mix of {by} accounts for the change in {others}."))
    }

    fn segment_sentence(&self) -> Option<String> {
        let segment = self.segment.as_ref()?;
        let (share, place) = (Format::Share.write(segment.shares[1]), &segment.description);
        Some(format!(
            "{} changed most where {place} ({share} of rows). There: {}.",
            segment.changed, segment.effect
        ))
    }

    /// The overall size, with what that hides.
    pub(crate) fn size_clause(&self) -> String {
        let size = format!("{} as a whole: distance {}", self.size.word(), self.size.text());
        match (&self.segment, self.first_fault()) {
            (Some(segment), _)
                if segment.size.word() != self.size.word() && segment.size.word() != "unclear" =>
            {
                format!(
                    "{} in that segment: distance {}; {size}",
                    segment.size.word(),
                    segment.size.text()
                )
            }
            (_, Some((feature, fault))) if self.size.word() == "small" => {
                format!("{fault} in {}, although {size}", feature.name)
            }
            _ => size,
        }
    }
}

impl Report {
    /// Whether the samples differ at all, whatever any tolerance says.
    pub(crate) fn has_changed(&self) -> bool {
        self.reject
            || self.explained.as_ref().is_some_and(|found| found.tolerance.is_some())
                && self.p_value <= self.run.alpha
    }

    /// The sentences that follow the verdict.
    pub(crate) fn answers(&self) -> Vec<String> {
        let Some(explained) = &self.explained else { return Vec::new() };
        let lead = if explained.drifted().is_empty() { "The" } else { "Also, the" };
        let has_bound = !self.has_changed() && !self.inconclusive && explained.tolerance.is_none();
        let all = [
            explained.tally(self.has_changed()),
            explained.mix_sentence(),
            explained.segment_sentence(),
            explained.correlation.as_ref().map(|change| format!("{lead} {change}.")),
            has_bound.then(|| explained.size.ruled_out()),
            explained
                .widest()
                .filter(|_| has_bound || explained.judged == Some(Verdict::Undecided)),
            (explained.judged == Some(Verdict::Undecided)).then(|| {
                match explained.size.is_vague() {
 _ if self.given.iter().flat_map(|given| &given.unmatched).any(|one| one.sample == "current") => "The interval allows for any change in the rows whose stratum the reference lacks.".into(),
 true => format!(
                        "There are far too few {} to tell.",
                        if self.effective_rows.is_some() {
                            "effective rows"
                        } else {
                            self.resampling.scheme
                        }
                    ),
                    false => "More rows would narrow the interval.".into(),
                }
            }),
        ];
        all.into_iter().flatten().collect()
    }
}
