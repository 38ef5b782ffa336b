//! Gives the cells of a batch the type that their column has in the reference.

use super::{Type, Variable};
use crate::column::Column;
use crate::field::{Cause, Field};
use crate::settle::settle;

/// The rows of a column that do not fit, and what is wrong with the first, as a clause.
pub(super) type Fault = (Vec<u32>, String);

fn rows_where(count: usize, rule: impl Fn(usize) -> bool) -> Vec<u32> {
    (0..count).filter(|&row| rule(row)).map(|row| row as u32).collect()
}

impl Variable {
    fn one_cell(&self) -> &'static str {
        match self.holds {
            Type::Numbers => "a number",
            Type::Truths => "true or false",
            Type::Times => "a time, or could have its day or its month first",
            Type::Durations => "a length of time",
            Type::Words => "text",
        }
    }

    /// A field's cells in this type. Those that cannot have it become missing.
    pub(super) fn conform<'a>(&self, mut field: Field<'a>) -> (Column<'a>, Option<Fault>) {
        let count = field.rows();
        let flaw = field
            .flaw
            .take()
            .filter(|flaw| self.holds != Type::Words || flaw.cause != Cause::DecimalMark);
        let flaw = flaw.map(|flaw| match flaw.cause {
            Cause::Type => (rows_where(count, |_| true), flaw.problem),
            Cause::Gap => {
                (rows_where(count, |row| !field.values.number(row).is_finite()), flaw.problem)
            }
            _ => (vec![flaw.row as u32], flaw.problem),
        });
        let (cells, fault) =
            if self.holds == Type::Words { self.words(field) } else { self.numbers(field) };
        (cells, flaw.or(fault))
    }

    fn words<'a>(&self, mut field: Field<'a>) -> (Column<'a>, Option<Fault>) {
        let is_other = field.is_typed
            && self.is_typed
            && !field.is_categorical
            && field.has_values()
            && self.content.is_none();
        let fault = is_other.then(|| {
            (
                rows_where(field.rows(), |_| true),
                "it holds numbers, where the reference holds text".into(),
            )
        });
        // A file of text cannot tell "1.10" from 1.1, so the other must not.
        if !self.is_typed && self.content.is_none() {
            field.interpret();
        }
        field.make_words();
        (field.words.unwrap_or(field.values), fault)
    }

    /// The reference's spelling of a level of a batch that had no types.
    pub(super) fn spelling<'s>(&'s self, level: &'s str) -> &'s str {
        self.aliases
            .binary_search_by(|(spelt, _)| (**spelt).cmp(level))
            .map_or(level, |k| &self.aliases[k].1)
    }

    fn numbers<'a>(&self, mut field: Field<'a>) -> (Column<'a>, Option<Fault>) {
        let fits = |field: &Field| {
            field.values.holds_times() == (self.holds == Type::Times) || !field.has_values()
        };
        if field.levels().is_empty() && fits(&field) {
            return (field.values, None);
        }
        let was_text = field.is_typed
            && self.is_typed
            && self.holds == Type::Numbers
            && self.spellings.is_empty()
            && !field.levels().is_empty();
        field.interpret();
        field.is_categorical = false;
        // The rules of a test decide, with a few cells of the reference as the other sample.
        let read = |mut field: Field<'a>| {
            let mut witness = match &self.spellings[..] {
                [] => Field { is_typed: false, ..self.holds.column(self.sample.clone()).into() },
                words => Field::spelt(words.iter().map(Some)),
            };
            settle(&self.name, &mut [&mut witness, &mut field], false);
            (field.flaw.is_none() && field.levels().is_empty() && fits(&field))
                .then_some(field.values)
        };
        let count = field.rows();
        if let Some(cells) = read(field.clone()) {
            let problem = "it holds text, where the reference holds numbers";
            return (cells, was_text.then(|| (rows_where(count, |_| true), problem.into())));
        }
        // Where the reference has words too, one bad word must not spoil the others.
        let alone = |level: &String| {
            (!self.spellings.is_empty()).then(|| read(Field::spelt([Some(level)])))?
        };
        let of_levels = Vec::from_iter(
            field.levels().iter().map(|level| alone(level).map_or(f64::NAN, |cell| cell.number(0))),
        );
        let are_sound = fits(&field);
        let values = Vec::from_iter((0..count).map(|row| {
            match field.codes().get(row).and_then(|&code| of_levels.get(code as usize)) {
                Some(&value) => value,
                None if are_sound => field.values.number(row),
                None => f64::NAN,
            }
        }));
        let is_filled = |row| {
            !field.values.number(row).is_nan()
                || field.words.as_ref().is_some_and(|words| !words.number(row).is_nan())
        };
        let rows = rows_where(count, |row| values[row].is_nan() && is_filled(row));
        // The cell is not quoted, since a finding is kept and passed on, and the cell may be from any other column.
        let problem = match self.sample.is_empty() {
            true => "it holds text, where the reference has no values".into(),
            false => format!("a cell is not {}", self.one_cell()),
        };
        (self.holds.column(values), (!rows.is_empty()).then_some((rows, problem)))
    }
}
