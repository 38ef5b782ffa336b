//! Makes a comparison of two sets of rows that fit one schema.

use super::{Rows, Schema, Use, Variable};
use crate::Column;
use crate::aspects::{Derived, Described, Tested};
use crate::assembly::compare;
use crate::comparison::{Comparison, Time, Weighing};
use crate::entities::Entities;
use crate::error::Result;
use crate::makeup::Content;
use crate::matching::Pair;
use crate::origin::Settled;
use crate::reading::Reading;
use crate::samples::positions;
use crate::weights::normalise;

fn cells(variable: &Variable, slot: usize, both: [&Rows; 2]) -> [Column<'static>; 2] {
    both.map(|rows| variable.cells(slot, rows, 0..rows.count()))
}

impl Schema {
    /// The input of a test on the columns whose names are `wanted`, and on any given ones. It may leave out a label whose
    /// form never changes. Counts must have been [spelt out](Self::spelt_out).
    pub fn compare(
        &self,
        both: [&Rows; 2],
        wanted: impl Fn(&str) -> bool,
        reading: &Reading,
    ) -> Result<Comparison<'static>> {
        if self.images.is_some() {
            let image = &self.variables[0];
            let parts = image.slots.clone().map(|slot| cells(image, slot, both));
            let derived = Derived::of_parts(Content::Image, Described::aspects().collect(), parts);
            let own = both.map(|rows| Column::numbers(vec![0.0; rows.count()]));
            return Ok(Comparison::of_columns(
                vec![Tested::plain(image.name.clone(), own).with(derived)],
                Vec::new(),
            ));
        }
        let (mut tested, mut labels) = (Vec::new(), Vec::new());
        for variable in self.watched().filter(|one| one.used == Use::Given || wanted(&one.name)) {
            let label = if let Use::Label(label) = variable.used { Some(label) } else { None };
            let pair = |(slot, &source): (usize, &usize)| Pair {
                name: self.header[source].clone(),
                sides: cells(variable, slot, both)
                    .map(|cells| Some(Settled { cells, flaw: None, remark: None })),
                label,
                content: variable.content,
                is_private: variable.is_private,
            };
            if label.is_some() { &mut labels } else { &mut tested }
                .extend(variable.slots.clone().zip(&variable.sources).map(pair));
        }
        let mut comparison = match tested.is_empty() {
            true => {
                let forms = Vec::from_iter(labels.iter().filter_map(Tested::of_label));
                (!forms.is_empty()).ok_or(crate::Error::NothingLeft)?;
                Comparison::of_columns(forms, Vec::new())
            }
            false => compare(
                tested,
                &labels,
                Vec::new(),
                &Reading { embedder: None, ..reading.clone() },
            )?,
        };
        let of = |k: usize| {
            (
                self.variables[k].name.clone(),
                cells(&self.variables[k], self.variables[k].slots.start, both),
            )
        };
        comparison.time = self.time.map(of).map(|(name, cells)| Time {
            name,
            cells,
            is_named: reading.time.is_some(),
        });
        let groups = self
            .group
            .map(of)
            .and_then(|(name, [x, y])| Entities::new(&name, [&x, &y], reading.group.is_some()));
        comparison.entities.splice(..0, groups);
        if reading.counts.is_some() {
            (comparison.weighing, comparison.entities) = (Weighing::Counts, Vec::new());
        } else if let Some((_, weights)) = self.weights.map(of) {
            let mut weights = weights.map(|cells| Vec::from_iter(cells.values()));
            weights.iter_mut().for_each(|weights| normalise(weights));
            (comparison.weights, comparison.weighing) =
                (Some(weights.concat().into()), Weighing::Sampling);
        }
        let given = Vec::from_iter(
            self.watched().filter(|one| one.used == Use::Given).map(|one| one.name.clone()),
        );
        if !reading.given.is_empty() {
            let option = reading.interface.option("given");
            comparison.stratify(positions(&comparison, &given, &option)?, &option)?;
        }
        Ok(comparison)
    }
}
