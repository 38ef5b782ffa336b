//! What an alarm says: since when, in which columns, and how they changed.

use mmd_drift::{Fault, Feature, View, Views};
use mmd_table::{Format, MANY_ROWS, Role};

use crate::history::{Alarm, Changed};
use crate::model::{Model, Shape};
use crate::monitor::Monitor;
use crate::scan::{Span, Witness};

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
    /// Whether it is of this column alone, and not of a view of several.
    is_own: bool,
    /// The share of the witness's set in the reference and in its window, and that window's rows.
    shares: [f64; 2],
    rows: f64,
}

impl Model {
    /// The view that a witness belongs to, and the columns that it speaks of.
    fn subject(&self, witness: Witness) -> (View, &[usize]) {
        let ingredients = self.recipe.ingredients();
        let measure = match witness {
            Witness::Cloud(k) => &self.clouds[k].measure,
            Witness::Set { lane, .. } => {
                let set = self.set(lane).expect("only a set has evidence");
                let view = if matches!(set.shape, Shape::Within { .. }) {
                    View::Segments
                } else {
                    View::Columns
                };
                match set.input.checked_sub(ingredients.len()) {
                    None => return (view, std::slice::from_ref(&ingredients[set.input].column)),
                    Some(k) => &self.views.as_ref().map_or(&[][..], Views::measures)[k],
                }
            }
        };
        (measure.view, &measure.columns)
    }

    /// The column that a witness is of alone. The views of a text, a vector or an image are, and those of several columns are not.
    pub(crate) fn owner(&self, witness: Witness) -> Option<usize> {
        let (view, &[column]) = self.subject(witness) else { return None };
        let has_parts = matches!(self.recipe.ingredients()[column].role, Role::Presence);
        (view == View::Columns || has_parts).then_some(column)
    }

    /// The rows of a witness's set in words, unless those would say nothing or too much.
    fn words(&self, witness: Witness, names: &[&str]) -> Option<String> {
        let Witness::Set { lane, .. } = witness else { return None };
        let (set, ingredients) = (self.set(lane)?, self.recipe.ingredients());
        let ingredient = ingredients.get(set.input)?;
        let level = |input: usize, level: usize, share: f64| match &ingredients[input].role {
            _ if ingredients[input].is_private || share * self.rows[1] < MANY_ROWS as f64 => {
                "one level".into()
            }
            Role::Level(levels) => format!("{:.30}", levels[level]),
            Role::Item(item) => format!("with {item:.30}"),
            _ => String::new(),
        };
        let (what, format) = match &ingredient.role {
            Role::Aspect(aspect) => (format!("with {} ", aspect.name), aspect.format),
            Role::Value(format) => (String::new(), *format),
            _ => (String::new(), Format::Number),
        };
        let write = |value: f64| format.write(value);
        Some(match set.shape {
            Shape::Missing => "missing".into(),
            Shape::Gross(..) => "gross values".into(),
            Shape::NewLevels => {
                if ingredient.is_form { "another form" } else { "new levels" }.into()
            }
            Shape::SomeLevels => "some of the levels".into(),
            Shape::Repeats(_) => "stuck:".into(),
            Shape::Level(own) => level(set.input, own, set.share),
            Shape::Within { input, level: own, is_above } => {
                let side = if is_above { "high" } else { "low" };
                format!(
                    "{side} where {} is {}:",
                    names[ingredients[input].column],
                    level(input, own, set.share)
                )
            }
            _ if ingredient.is_private => "some of the values".into(),
            Shape::Above(f64::NEG_INFINITY) => "not missing".into(),
            Shape::Below(bound) => format!("share {what}below {}:", write(bound)),
            Shape::Above(bound) => format!("share {what}above {}:", write(bound)),
            Shape::Between(low, high) => {
                format!("share {what}from {} to {}:", write(low), write(high))
            }
            Shape::Outside(low, high) if write(low) == write(high) => {
                format!("share {what}other than {}:", write(low))
            }
            Shape::Outside(low, high) => {
                format!("share {what}outside {} to {}:", write(low), write(high))
            }
        })
    }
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

        let names = Vec::from_iter(state.schema.names());
        let mut signs: Vec<Option<Sign>> = vec![None; names.len()];
        let others = lengths
            .iter()
            .filter(|&&length| number - length != before)
            .filter_map(|&length| span(self.windows.start(number, length)?));
        for span in std::iter::once(whole).chain(others) {
            let sets = model.sets().flat_map(|(lane, _)| {
                [false, true].map(|is_upper| Witness::Set { lane, is_upper })
            });
            for witness in sets.chain((0..model.clouds.len()).map(Witness::Cloud)) {
                let (columns, is_own) = (model.subject(witness).1, model.owner(witness).is_some());
                if !is_own && witness != clearest {
                    continue;
                }
                let (weight, shares) = match witness {
                    Witness::Cloud(_) => {
                        (-((names.len() * model.clouds.len()) as f64).ln(), [0.0; 2])
                    }
                    Witness::Set { lane, .. } => {
                        let before =
                            model.set(lane).map_or(0.0, |set| model.share(lane, set, &span.window));
                        (0.0, [before, span.count(lane) / span.window.rows])
                    }
                };
                let evidence = span.evidence(model, witness, tolerance) + weight;
                for &column in
                    columns.iter().filter(|&&column| !model.recipe.ingredients()[column].is_given)
                {
                    let sign =
                        Sign { column, witness, evidence, is_own, shares, rows: span.window.rows };
                    signs[column] = signs[column]
                        .filter(|known| {
                            known.evidence >= evidence && known.is_own >= is_own
                                || known.is_own && !is_own && known.evidence >= self.clear(lengths)
                        })
                        .or(Some(sign));
                }
            }
        }
        let mut signs = Vec::from_iter(signs.into_iter().flatten());
        let is_clear = |sign: &Sign| {
            sign.is_own && (sign.evidence >= self.clear(lengths) || sign.witness == clearest)
        };
        let has_own = signs.iter().any(is_clear);
        // A view of several columns would also name those that only stand beside a changed one.
        let is_named =
            |sign: &Sign| if has_own { is_clear(sign) } else { sign.witness == clearest };
        signs.sort_by(|a, b| is_named(b).cmp(&is_named(a)).then(b.evidence.total_cmp(&a.evidence)));
        let count = signs.iter().filter(|sign| is_named(sign)).count();
        signs.truncate(if count > 0 { count.min(NAMED) } else { CLOSEST });

        let changed = |sign: &Sign| {
            let effect = model.words(sign.witness, &names).map(|words| {
                let after = match sign.rows < EXPLAINED.0 as f64 {
                    true => format!("{:.0} of {:.0} row(s)", sign.shares[1] * sign.rows, sign.rows),
                    false => Format::Share.write(sign.shares[1]),
                };
                format!("{words} {} → {after}", Format::Share.write(sign.shares[0]))
            });
            let fault = match sign.witness {
                Witness::Set { lane, is_upper: true } => {
                    model.set(lane).and_then(|set| set.shape.fault())
                }
                _ => None,
            };
            Changed {
                name: names[sign.column].into(),
                p_value: ((lengths.len() + 1) as f64 * (-sign.evidence).exp()).min(1.0),
                drifted: count > 0,
                distance: (sign.shares[1] - sign.shares[0]).abs(),
                fault: fault.map(|fault| Fault::name(fault).into()),
                effect: effect.unwrap_or_else(|| {
                    if sign.is_own {
                        "its contents have moved"
                    } else {
                        model.subject(sign.witness).0.finding()
                    }
                    .into()
                }),
                new_levels: Vec::new(),
            }
        };
        let mut features = Vec::from_iter(signs.iter().map(changed));
        let rows = state.progress.places(before + 1..=number).len();
        if has_own
            && rows >= EXPLAINED.0
            && (rows as f64 >= EXPLAINED.1 * model.rows[0]
                || !state.history.continues(number, before + 1))
        {
            crate::in_a_pool(|| self.explain(before + 1..=number, &signs, &mut features));
        }
        let view = (!has_own).then(|| model.subject(clearest).0.finding().into());
        Alarm {
            at: state.progress.moment(number),
            since: state.progress.moment(before + 1),
            features,
            view,
        }
    }

    /// The evidence from which a column is named beside the clearest, when windows of these `lengths` were looked at.
    fn clear(&self, lengths: &[u64]) -> f64 {
        ((lengths.len() + 1) as f64 / self.state.settings.chosen_alpha()).ln()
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
