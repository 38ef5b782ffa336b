//! What has evidence of drift, and what that says in words.

use mmd_drift::{View, Views};
use mmd_table::{Format, MANY_ROWS, Role};

use crate::model::{Model, Shape};

/// What has evidence.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Witness {
    /// The set in this lane has too many rows, or too few.
    Set { lane: usize, is_upper: bool },
    /// The mean of the cloud at this position has moved.
    Cloud(usize),
}

impl Model {
    /// The view that a witness belongs to, and the columns that it speaks of.
    pub(crate) fn subject(&self, witness: Witness) -> (View, &[usize]) {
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
    pub(crate) fn words(&self, witness: Witness, names: &[&str]) -> Option<String> {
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
