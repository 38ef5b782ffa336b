//! What an alarm says: since when, in which columns, and how they changed.

use mmd_drift::{Fault, Feature};
use mmd_table::Format;

use crate::history::{Alarm, Changed};
use crate::model::{Model, Shape};
use crate::monitor::Monitor;
use crate::scan::Span;
use crate::witness::Witness;

/// The most columns that an alarm names, and those that it gives if it can name none for certain.
const NAMED: usize = 50;
const CLOSEST: usize = 3;

/// A test's explanation needs so many rows. Within an episode it is repeated only for this share of the reference's, since
/// it takes time in proportion to those.
const EXPLAINED: (usize, f64) = (30, 0.02);

/// The clearest sign of a change in one column.
#[derive(Clone, Copy)]
struct Sign {
    column: usize,
    witness: Witness,
    evidence: f64,

    /// The share of the witness's set in the reference and in its window, and that window's rows.
    shares: [f64; 2],
    rows: f64,
}

impl Sign {
    fn new(model: &Model, column: usize, witness: Witness, span: &Span, tolerance: f64) -> Self {
        let rows = span.window.rows;
        let (weight, shares) = match witness {
            Witness::Cloud(_) => {
                (-((model.recipe.columns() * model.clouds.len()) as f64).ln(), [0.0; 2])
            }
            Witness::Set { lane, .. } => {
                let before =
                    model.set(lane).map_or(0.0, |set| model.share(lane, set, &span.window));
                (0.0, [before, span.count(lane) / rows])
            }
        };
        Self {
            column,
            witness,
            evidence: span.evidence(model, witness, tolerance) + weight,
            shares,
            rows,
        }
    }

    /// What it says of its column, if it was found in one of so many `windows`.
    fn changed(&self, model: &Model, names: &[&str], windows: usize, drifted: bool) -> Changed {
        let Self { column, witness, evidence, shares: [before, after], rows } = *self;
        let now = match rows < EXPLAINED.0 as f64 {
            true => format!("{:.0} of {rows:.0} row(s)", after * rows),
            false => Format::Share.write(after),
        };
        let effect = match (model.words(witness, names), model.owner(witness)) {
            (Some(words), _) => format!("{words} {} → {now}", Format::Share.write(before)),
            (None, Some(_)) => "its contents have moved".into(),
            (None, None) => model.subject(witness).0.finding().into(),
        };
        let fault = match witness {
            Witness::Set { lane, is_upper: true } => {
                model.set(lane).and_then(|set| set.shape.fault())
            }
            _ => None,
        };
        Changed {
            name: names[column].into(),
            p_value: (windows as f64 * (-evidence).exp()).min(1.0),
            drifted,
            distance: (after - before).abs(),
            fault: fault.map(|fault| Fault::name(fault).into()),
            effect,
            new_levels: Vec::new(),
        }
    }
}

/// The clearest sign of each column alone in any of these `spans`, the clearest first.
fn signs(model: &Model, spans: &[Span], tolerance: f64) -> Vec<Sign> {
    let mut signs: Vec<Option<Sign>> = vec![None; model.recipe.columns()];
    let sets = model
        .sets()
        .flat_map(|(lane, _)| [false, true].map(|is_upper| Witness::Set { lane, is_upper }));
    for witness in sets.chain((0..model.clouds.len()).map(Witness::Cloud)) {
        let Some(column) = model.owner(witness) else { continue };
        for sign in spans.iter().map(|span| Sign::new(model, column, witness, span, tolerance)) {
            signs[column] =
                signs[column].filter(|known| known.evidence >= sign.evidence).or(Some(sign));
        }
    }
    let mut signs = Vec::from_iter(signs.into_iter().flatten());
    signs.sort_by(|a, b| b.evidence.total_cmp(&a.evidence));
    signs
}

impl Monitor {
    /// The alarm of the check with this `number`. The `clearest` witness raised it, and it has looked at the windows of these `lengths`.
    pub(crate) fn alarm(&self, number: u64, clearest: Witness, lengths: &[u64]) -> Alarm {
        let (model, state, tolerance) = (&self.model, &self.state, self.tolerance());
        let span = |start| Span::new(model, &self.windows.sums, start);
        let starts = self
            .windows
            .since(self.earliest())
            .filter_map(|(check, start)| Some((check, span(start)?)));
        let (_, before, whole) = starts
            .map(|(check, span)| (span.evidence(model, clearest, tolerance), check, span))
            .max_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)))
            .expect("some window raised the alarm");
        let others = lengths
            .iter()
            .filter(|&&length| number - length != before)
            .filter_map(|&length| span(self.windows.start(number, length)?));
        let (spans, windows) =
            (Vec::from_iter(std::iter::once(whole).chain(others)), lengths.len() + 1);

        let (all, clear) = (
            signs(model, &spans, tolerance),
            (windows as f64 / state.settings.chosen_alpha()).ln(),
        );
        let is_clear =
            |sign: &&Sign| sign.evidence >= clear || model.owner(clearest) == Some(sign.column);
        let mut named = Vec::from_iter(all.iter().filter(is_clear).take(NAMED).copied());
        let (has_own, (view, columns)) = (!named.is_empty(), model.subject(clearest));
        // A view of several columns would also name those that only stand beside a changed one, so it comes second.
        if !has_own {
            let tested =
                columns.iter().filter(|&&column| !model.recipe.ingredients()[column].is_given);
            named.extend(
                tested.map(|&column| Sign::new(model, column, clearest, &spans[0], tolerance)),
            );
        }
        let (names, drifted) = (Vec::from_iter(state.schema.names()), !named.is_empty());
        named.extend(all.iter().take(if drifted { 0 } else { CLOSEST }));
        let mut features =
            Vec::from_iter(named.iter().map(|sign| sign.changed(model, &names, windows, drifted)));

        let rows = state.progress.places(before + 1..=number).len();
        let is_worth_it = rows as f64 >= EXPLAINED.1 * model.rows[0]
            || !state.history.continues(number, before + 1);
        if has_own && rows >= EXPLAINED.0 && is_worth_it {
            crate::in_a_pool(|| self.explain(before + 1..=number, &named, &mut features));
        }
        let [at, since] = [number, before + 1].map(|check| state.progress.moment(check));
        Alarm { at, since, features, view: (!has_own).then(|| view.finding().into()) }
    }

    /// Gives the `features` what a test would say of their columns in these `checks`, where it has something to say.
    fn explain(
        &self,
        checks: std::ops::RangeInclusive<u64>,
        signs: &[Sign],
        features: &mut [Changed],
    ) {
        let (state, reading) = (&self.state, &self.state.settings.reading);
        let current = state.progress.recent.take(state.progress.places(checks));
        let spelt = |rows: &mmd_table::Rows| {
            rows.take(state.schema.spelt_out(rows, reading.counts.is_some()))
        };
        let both = [spelt(&state.reference), spelt(&current)];
        let is_wanted = |name: &str| features.iter().any(|feature| feature.name == name);
        let Some(Ok(comparison)) = (both[1].count() > 1)
            .then(|| state.schema.compare(both.each_ref(), is_wanted, reading))
        else {
            return;
        };
        for (sign, feature) in signs.iter().zip(features) {
            let Some(column) = comparison.names().iter().position(|name| *name == feature.name)
            else {
                continue;
            };
            let (inflation, is_stuck) = match sign.witness {
                Witness::Set { lane, .. } => (
                    self.model.inflations(lane, sign.rows).0[0],
                    self.model.set(lane).is_some_and(|set| matches!(set.shape, Shape::Repeats(_))),
                ),
                Witness::Cloud(_) => (1.0, false),
            };
            let found = Feature::of_changed(
                &comparison,
                column,
                feature.p_value,
                state.settings.chosen_alpha(),
                inflation,
            );
            // A test does not look at the order of the rows, nor at the caller's embedding here.
            if !is_stuck && (found.distance > 0.0 || found.fault.is_some()) {
                (feature.distance, feature.effect, feature.new_levels) =
                    (found.distance, found.effect, found.new_levels);
                feature.fault = found.fault.map(|fault| fault.name().into());
            }
        }
    }
}
