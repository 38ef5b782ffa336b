//! Makes a comparison of the columns that were chosen and checked.

use rayon::prelude::*;

use crate::aspects::Tested;
use crate::comparison::Comparison;
use crate::error::{Error, Result, require};
use crate::matching::Pair;
use crate::precision;
use crate::reading::Reading;
use crate::roles::RowLabel;

/// Both samples have each of the `tested` columns. The `labels` that were `left_out` follow them, as their forms.
pub(crate) fn compare<'a>(
    tested: Vec<Pair<'a>>,
    labels: &[Pair<'a>],
    left_out: Vec<(String, RowLabel)>,
    reading: &Reading,
) -> Result<Comparison<'a>> {
    let (mut columns, mut contents) = (Vec::new(), Vec::new());
    for Pair { name, sides, content, is_private, .. } in tested {
        let cells = sides.map(|side| side.expect("both samples have it").cells);
        if let [Some(first), Some(second)] = cells.each_ref().map(|cells| cells.holds())
            && first != second
        {
            return Err(Error::Kinds { name, kinds: [first, second] });
        }
        columns.push(Tested { is_private, ..Tested::plain(name, cells) });
        contents.push(content);
    }
    (!columns.is_empty()).ok_or(Error::NothingLeft)?;
    if reading.needs_numbers {
        return Ok(Comparison::of_columns(columns, left_out));
    }
    let roundings = precision::level_all(
        columns.par_iter_mut().map(|column| (&column.name, &mut column.cells)),
    );
    let derive =
        |(column, content): (Tested<'a>, _)| column.derive(content, reading.embedder.as_ref());
    let mut columns =
        Tested::join_vectors(columns.into_iter().zip(contents).map(derive).collect::<Result<_>>()?);
    columns.par_extend(labels.par_iter().filter_map(Tested::of_label));
    let mut comparison = Comparison::of_columns(check_embedded(columns, reading)?, left_out);
    comparison.roundings.extend(roundings);
    Ok(comparison)
}

/// A model that was given must have had something to embed.
pub(crate) fn check_embedded<'a>(
    columns: Vec<Tested<'a>>,
    reading: &Reading,
) -> Result<Vec<Tested<'a>>> {
    let mut derived = columns.iter().flat_map(|column| &column.derived);
    require!(
        reading.embedder.is_none() || derived.any(|derived| derived.is_embedded),
        "{} was given, but there are no images and no column of text; name one in {}",
        reading.interface.option("embed"),
        reading.interface.option("text")
    );
    Ok(columns)
}
