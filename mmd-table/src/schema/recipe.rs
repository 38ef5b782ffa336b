//! Turns rows that fit a schema into the numbers that stand for them, each row by itself.

use std::ops::Range;
use std::sync::Arc;

use super::{Rows, Schema, Type, Use, Variable};
use crate::aspects::{Bags, Derived, Described, Fixed, Tested, hash, measure_vector};
use crate::column::Column;
use crate::comparison::Comparison;
use crate::embedding::Embedder;
use crate::error::Result;
use crate::format::Format;
use crate::levels::MISSING;
use crate::makeup::{Aspect, Content};

/// What one of a row's numbers is.
#[derive(Clone, Debug)]
pub enum Role {
    /// The cell itself, which is written in this format.
    Value(Format),
    /// The cell's position among these levels, which are the reference's in order. Any other level gets one of the
    /// [next few](Recipe::NEW_LEVELS) positions, by its hash.
    Level(Arc<Vec<String>>),
    /// It is 0 unless the cell is missing.
    Presence,
    /// Something that is measured on the cell.
    Aspect(Aspect),
    /// One of the numbers that place the cell in a space.
    Coordinate,
    /// It is 1 if the cell holds this word or item, and else 0.
    Item(String),
}

/// One of the numbers that stand for a row.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Ingredient {
    /// The position of its column among the schema's [names](Schema::names).
    pub column: usize,
    /// What it is.
    pub role: Role,
    /// Whether its column is a given one.
    pub is_given: bool,
    /// Whether its column holds identifiers, counters or times, of which it is the form.
    pub is_form: bool,
    /// Whether its values may tell whose a row is.
    pub is_private: bool,
}

/// How the numbers that stand for a row are made. They are the [parts](Comparison::parts) of a test, and then some items.
pub struct Recipe {
    /// For each column, how its further numbers are made, and where those and its items start.
    steps: Vec<(Fixed, [usize; 2])>,
    ingredients: Vec<Ingredient>,
}

impl Recipe {
    /// The positions that the levels share which the reference lacks.
    pub const NEW_LEVELS: usize = 256;

    /// The levels are those of the whole `reference`. Anything else is fitted to the `learning` rows.
    pub fn new(
        schema: &Schema,
        reference: &Rows,
        learning: &Rows,
        embedder: Option<&Embedder>,
    ) -> Result<Self> {
        let (mut steps, mut lists) = (Vec::new(), <[Vec<Ingredient>; 3]>::default());
        for (column, variable) in schema.watched().enumerate() {
            let Variable { name, slots, used, content, .. } = variable;
            let cells = |rows: &Rows| variable.cells(slots.start, rows, 0..rows.count());
            let fixed = match (*used, *content) {
                (Use::Label(label), _) => Fixed::of_label(label, &cells(reference)),
                (_, Some(Content::Vector)) => Fixed::Vector(slots.len()),
                (_, Some(Content::Image)) => Fixed::Image(slots.len() - Described::COUNT),
                (_, Some(content)) => {
                    Fixed::Bags(Bags::fit(name, content, &cells(learning), embedder)?)
                }
                (_, None) => Fixed::Plain,
            };
            let levels = |cells: Column| {
                let mut levels = cells.levels().unwrap_or_default().to_vec();
                levels.sort_unstable();
                Role::Level(levels.into())
            };
            let own = match (&fixed, variable.holds) {
                (Fixed::Label(forms), _) => levels(forms.apply(&cells(reference))),
                (Fixed::Plain, Type::Words) => levels(cells(reference)),
                (Fixed::Plain, Type::Times) => Role::Value(Format::Time),
                (Fixed::Plain, _) => Role::Value(Format::Number),
                _ => Role::Presence,
            };
            let (is_given, is_form) = (*used == Use::Given, matches!(used, Use::Label(_)));
            let ingredient = |role| Ingredient {
                column,
                role,
                is_given,
                is_form,
                is_private: variable.is_private && !is_form,
            };
            let starts = [lists[1].len(), lists[2].len()];
            lists[0].push(ingredient(own));
            if let Some((_, aspects, width)) = fixed.makeup() {
                lists[1].extend(
                    aspects
                        .into_iter()
                        .map(Role::Aspect)
                        .chain(vec![Role::Coordinate; width])
                        .map(ingredient),
                );
            }
            if let Fixed::Bags(bags) = &fixed {
                lists[2].extend(bags.items.iter().cloned().map(Role::Item).map(ingredient));
            }
            steps.push((fixed, starts));
        }
        for (_, [parts, items]) in &mut steps {
            (*parts, *items) = (lists[0].len() + *parts, lists[0].len() + lists[1].len() + *items);
        }
        Ok(Self { steps, ingredients: lists.concat() })
    }

    /// The numbers of one row.
    pub fn ingredients(&self) -> &[Ingredient] {
        &self.ingredients
    }

    /// The number of columns.
    pub fn columns(&self) -> usize {
        self.steps.len()
    }

    /// Whether the caller's model gives any text its coordinates.
    pub fn embeds(&self) -> bool {
        self.steps.iter().any(|(fixed, _)| matches!(fixed, Fixed::Bags(bags) if bags.is_embedded()))
    }

    /// The numbers of these `rows` of `all`, one row after another. NaN marks a missing one.
    pub fn apply(
        &self,
        schema: &Schema,
        all: &Rows,
        rows: Range<usize>,
        embedder: Option<&Embedder>,
    ) -> Result<Vec<f64>> {
        let width = self.ingredients.len();
        let mut values = vec![f64::NAN; rows.len() * width];
        for (own, (variable, (fixed, [parts, items]))) in
            schema.watched().zip(&self.steps).enumerate()
        {
            let (slots, each) =
                (variable.slots.clone(), values.chunks_exact_mut(width).zip(rows.clone()));
            let cells = || variable.cells(slots.start, all, rows.clone());
            match (fixed, &self.ingredients[own].role) {
                (_, Role::Level(known)) => {
                    let cells = if let Fixed::Label(forms) = fixed {
                        forms.apply(&cells())
                    } else {
                        cells()
                    };
                    let place = |level: &String| {
                        known.binary_search(level).unwrap_or_else(|_| {
                            known.len() + hash(level) as usize % Self::NEW_LEVELS
                        }) as f64
                    };
                    let places =
                        Vec::from_iter(cells.levels().unwrap_or_default().iter().map(place));
                    for ((out, _), &code) in each.zip(cells.codes().unwrap_or_default()) {
                        out[own] = places.get(code as usize).copied().unwrap_or(f64::NAN);
                    }
                }
                (Fixed::Bags(bags), _) => {
                    let (cells, count) = (cells(), bags.aspects().len() + bags.width);
                    let found = bags.apply(cells.levels().unwrap_or_default(), embedder)?;
                    let found = Vec::from_iter(found.chunks_exact(count + bags.items.len()));
                    for ((out, _), &code) in each.zip(cells.codes().unwrap_or_default()) {
                        let Some(numbers) = found.get(code as usize) else { continue };
                        let places = (*parts..parts + count).chain(*items..);
                        places
                            .zip(*numbers)
                            .for_each(|(place, &number)| out[place] = number.into());
                        out[own] = 0.0;
                    }
                }
                (Fixed::Vector(_) | Fixed::Image(_), _) => each.for_each(|(out, row)| {
                    let (numbers, mut first) = (&all.numbers(row)[slots.clone()], *parts);
                    if let Fixed::Vector(_) = fixed {
                        let aspects = measure_vector(numbers).map(f64::from);
                        out[first..][..aspects.len()].copy_from_slice(&aspects);
                        first += aspects.len();
                    }
                    out[first..][..numbers.len()].copy_from_slice(numbers);
                    out[own] = 0.0 * out[*parts];
                }),
                _ => each.for_each(|(out, row)| out[own] = all.numbers(row)[slots.start]),
            }
        }
        Ok(values)
    }

    /// The two halves of the rows that have these `values`, as the input of a test. Its parts are the first ingredients.
    pub fn comparison(&self, schema: &Schema, values: &[f64]) -> Comparison<'static> {
        let width = self.ingredients.len();
        let halves = <[_; 2]>::from(values.split_at(values.len() / width / 2 * width));
        let part = |k: usize| {
            halves.map(|half| {
                let cells = half.chunks_exact(width).map(|row| row[k]);
                let Role::Level(levels) = &self.ingredients[k].role else {
                    return Column::numbers(Vec::from_iter(cells));
                };
                let code =
                    |value: f64| if value < levels.len() as f64 { value as u32 } else { MISSING };
                Column::of_codes(Arc::clone(levels), cells.map(code).collect())
            })
        };
        let tested = |(own, (name, (fixed, [first, _]))): (usize, (&str, &(Fixed, [usize; 2])))| {
            let derive = |(content, aspects, width): (_, Vec<_>, usize)| {
                let parts = (*first..first + aspects.len() + width).map(part);
                Box::new(Derived::of_parts(content, aspects, parts))
            };
            Tested { derived: fixed.makeup().map(derive), ..Tested::plain(name.into(), part(own)) }
        };
        Comparison::of_columns(
            schema.names().zip(&self.steps).enumerate().map(tested).collect(),
            Vec::new(),
        )
    }
}
