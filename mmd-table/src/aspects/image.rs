//! Two samples of images, from arrays or from folders, as one column.

use mmd_core::kernels::Sample;
use rayon::prelude::*;

use super::descriptors::{Described, GREY_THUMBNAIL, Picture, THUMBNAIL};
use super::{Derived, Tested, split};
use crate::column::Column;
use crate::embedding::{Embeddable, Embedder, Vectors};
use crate::error::{Error, Result, require};
use crate::makeup::Content;
use crate::names::key;
use crate::origin::Origin;
use crate::part::Part;
use crate::reading::Reading;

/// The names of the column of images, and of that of their subfolders.
const IMAGE: &str = "image";
const FOLDER: &str = "folder";

/// An array holds images only if each side has so many pixels, and neither is over 4 times the other.
const SMALLEST: usize = 8;

/// The images that a model gets at a time.
const BATCH: usize = 64;

/// Where an image's values are in its row of an array.
#[derive(Clone, Copy)]
struct Layout {
    height: usize,
    width: usize,
    colours: usize,
    /// The steps from one pixel, and from one colour, to the next.
    steps: [usize; 2],
}

impl Layout {
    fn of(shape: &[usize]) -> Option<Self> {
        let (height, width, channels, steps) = match *shape {
            [height, width] => (height, width, 1, [1, 0]),
            [height, width, channels @ (1 | 3 | 4)] => (height, width, channels, [channels, 1]),
            [channels @ (1 | 3 | 4), height, width] => {
                (height, width, channels, [1, height * width])
            }
            _ => return None,
        };
        let (colours, least) = (channels.min(3), height.min(width));
        (least >= SMALLEST && height.max(width) <= 4 * least).then_some(Self {
            height,
            width,
            colours,
            steps,
        })
    }
}

/// Whether rows of this shape may be images: height × width, with 1, 3 or 4 channels before or after, or none.
pub fn is_image_shape(shape: &[usize]) -> bool {
    Layout::of(shape).is_some()
}

/// The map from the arrays' values to 0 to 255, as an offset and a factor, unless they are no images.
fn scale(arrays: &[Sample], has_channels: bool) -> Option<[f64; 2]> {
    let rows = arrays
        .par_iter()
        .flat_map(|array| (0..array.rows()).into_par_iter().map(move |row| (array, row)));
    let wider = |[low, high]: [f64; 2], [least, most]: [f64; 2]| [low.min(least), high.max(most)];
    let range = |buffer: &mut Vec<f64>, (array, row): (&Sample, usize)| {
        array.row(row, buffer).iter().map(|&value| [value; 2]).fold([0.0; 2], wider)
    };
    match rows.map_init(Vec::new, range).reduce(|| [0.0; 2], wider) {
        [0.0, 0.0] | [0.0, 2.0..=255.0] => Some([0.0, 1.0]),
        [0.0, 0.0..=1.0] => Some([0.0, 255.0]),
        // Without channels, a table of signed numbers for each row is more likely a window of a time series.
        [low, high] => (low == 0.0 || has_channels).then(|| [low, 255.0 / (high - low)]),
    }
}

/// The columns of two samples of images, if that is what they are. Unless the `map` from their values to 0 to 255 is
/// given, it is set.
pub fn of_images(
    parts: &[Vec<Part>; 2],
    origins: &[Origin; 2],
    reading: &Reading,
    map: &mut Option<[f64; 2]>,
) -> Result<Option<Vec<Tested<'static>>>> {
    let all = Vec::from_iter(parts.iter().flatten());
    let layout = |part: &Part| Layout::of(part.row_shape.as_ref()?);
    let (folders, arrays): (Vec<&Part>, Vec<&Part>) =
        all.iter().partition(|part| part.images.is_some());
    if let Some(side) =
        parts.iter().position(|parts| parts.iter().any(|part| layout(part).is_none()))
    {
        require!(
            folders.is_empty(),
            "{} holds images, but {} does not",
            origins[1 - side].name(),
            origins[side].name()
        );
        return Ok(None);
    }
    let is_sound = |part: &&Part| part.fields.iter().all(|field| field.flaw.is_none());
    // Options that name the columns of an array mean its pixels.
    let Reading { columns: only, ignore, include, .. } = reading;
    let is_own = |name: &String| [IMAGE, FOLDER].contains(&&*key(name));
    let others =
        Reading { columns: Vec::new(), ignore: Vec::new(), include: Vec::new(), ..reading.clone() };
    let names_others =
        others.names_anything() || ![only, ignore, include].into_iter().flatten().all(is_own);
    require!(
        folders.is_empty() || !names_others,
        "a folder of images has only the columns {IMAGE:?} and {FOLDER:?}, which {} and {} can name",
        reading.interface.option("columns"),
        reading.interface.option("ignore")
    );
    if reading.needs_numbers || names_others || !arrays.iter().all(is_sound) {
        return Ok(None);
    }
    let columns = Vec::from_iter(
        all.iter().map(|part| Vec::from_iter(part.fields.iter().map(|field| &field.values))),
    );
    let samples = Vec::from_iter(columns.iter().map(|columns| Column::stack(columns)));
    let of_arrays = all
        .iter()
        .zip(&samples)
        .filter(|(part, _)| part.images.is_none())
        .map(|(_, rows)| rows.into());
    let has_channels =
        all.iter().any(|part| part.row_shape.as_ref().is_some_and(|shape| shape.len() == 3));
    *map = map.or_else(|| scale(&Vec::from_iter(of_arrays), has_channels));
    let Some([offset, factor]) = *map else { return Ok(None) };
    let layouts = || all.iter().filter_map(|part| layout(part));
    let colours = layouts().map(|one| one.colours).fold(1, usize::max);
    let side = if colours == 1 { GREY_THUMBNAIL } else { THUMBNAIL };
    let side = if folders.is_empty() {
        layouts().map(|one| one.height.min(one.width)).fold(side, usize::min)
    } else {
        side
    };
    let small = [side, side, colours];

    let (mut described, mut pixels) = (Vec::new(), Vec::new());
    for (part, rows) in all.iter().zip(&samples) {
        let Layout { height, width, colours, steps } = layout(part).expect("it was checked");
        let one = |buffer: &mut Vec<f64>, row: usize| {
            let values = rows.row(row, buffer);
            if let Some(images) = &part.images {
                return (
                    images.described[row].0,
                    values.iter().map(|&value| value as f32).collect(),
                );
            }
            let value = |place: usize| ((values[place] - offset) * factor) as f32;
            let pixel = |x, y| {
                [0, 1, 2].map(|k| value((y * width + x) * steps[0] + k % colours * steps[1]))
            };
            let (picture, mut pixels) = (Picture { width, height, pixel }, Vec::new());
            picture.shrink(small, &mut pixels);
            (picture.describe().0, pixels)
        };
        let found: Vec<_> = (0..part.rows).into_par_iter().map_init(Vec::new, one).collect();
        described.extend(found.iter().flat_map(|(described, _)| described));
        pixels.extend(found.iter().flat_map(|(_, pixels)| pixels));
    }
    let embedded = reading
        .embedder
        .as_ref()
        .map(|embedder| embed(&all, &samples, embedder))
        .transpose()?
        .flatten();
    let (is_embedded, m) = (embedded.is_some(), origins[0].rows());
    let Vectors { values, width } =
        embedded.unwrap_or(Vectors { values: pixels, width: small.iter().product() });
    let derived = Derived {
        aspects: Described::aspects().zip(split(described, Described::COUNT, m)).collect(),
        coordinates: split(values, width, m),
        is_embedded,
        ..Derived::new(Content::Image)
    };
    let cells = origins.each_ref().map(|origin| Column::numbers(vec![0.0; origin.rows()]));
    let has = |names: &[String], column: &Tested| names.iter().any(|name| key(name) == column.name);
    let tested =
        [Tested::plain(IMAGE.into(), cells).with(derived)].into_iter().chain(classes(parts));
    let kept = Vec::from_iter(
        tested.filter(|column| !has(ignore, column) && (only.is_empty() || has(only, column))),
    );
    if kept.is_empty() { Err(Error::NothingLeft) } else { Ok(Some(kept)) }
}

/// The folder of each image as a category, if most images are in folders that both samples have.
fn classes(parts: &[Vec<Part>; 2]) -> Option<Tested<'static>> {
    let folders = |parts: &Vec<Part>| {
        let files = &parts.first()?.images.as_ref()?.files;
        Some(Column::categories(
            files.iter().map(|file| Some(file.parent()?.file_name()?.to_string_lossy())),
        ))
    };
    let cells = [folders(&parts[0])?, folders(&parts[1])?];
    let [x, y] = cells
        .each_ref()
        .map(|cells| foldhash::HashSet::from_iter(cells.levels().unwrap_or_default()));
    let shared = x.intersection(&y).count();
    (shared > 1 && 2 * shared > x.len().min(y.len()))
        .then(|| Tested::plain(FOLDER.into(), cells.clone()))
}

fn embed(parts: &[&Part], samples: &[Sample], embedder: &Embedder) -> Result<Option<Vectors>> {
    let (mut vectors, mut buffer) = (Vectors::default(), Vec::new());
    for (part, rows) in parts.iter().zip(samples) {
        for first in (0..part.rows).step_by(BATCH) {
            let (batch, mut values) = (first..part.rows.min(first + BATCH), Vec::new());
            let input = match (&part.images, &part.row_shape) {
                (Some(images), _) => Embeddable::Files(&images.files[batch.clone()]),
                (None, shape) => {
                    batch.clone().for_each(|row| {
                        values.extend(rows.row(row, &mut buffer).iter().map(|&v| v as f32))
                    });
                    Embeddable::Pixels {
                        values: &values,
                        shape: shape.as_deref().unwrap_or_default(),
                    }
                }
            };
            if !embedder.add(input, batch.len(), &mut vectors)? {
                return Ok(None);
            }
        }
    }
    Ok(Some(vectors))
}
