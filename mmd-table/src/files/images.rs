//! A folder of PNG, JPEG or WebP files, each of which is a row.

use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use image::{DynamicImage, GenericImageView, ImageFormat};
use mmd_core::kernels::Sample;
use rayon::prelude::*;

use super::failed;
use super::guard::without_panics;
use crate::aspects::{Described, Picture, THUMBNAIL};
use crate::column::Column;
use crate::error::{Error, Result};
use crate::part::{Images, Part};

const SHAPE: [usize; 3] = [THUMBNAIL, THUMBNAIL, 3];

/// Whether its name or else its first bytes are those of an image, in any format.
pub fn is_image(path: &Path) -> bool {
    let is_heif = path
        .extension()
        .is_some_and(|end| ["heic", "heif"].iter().any(|known| end.eq_ignore_ascii_case(known)));
    let starts_as_one = || {
        let mut start = Vec::new();
        let read = std::fs::File::open(path).and_then(|file| file.take(16).read_to_end(&mut start));
        // The marks of other formats are letters that a table may start with.
        read.is_ok()
            && matches!(
                image::guess_format(&start),
                Ok(ImageFormat::Png | ImageFormat::Jpeg | ImageFormat::WebP)
            )
    };
    is_heif || ImageFormat::from_path(path).is_ok() || starts_as_one()
}

/// The images among the `files` as one part, unless most of them are none. `name` is what notes call the sample.
pub fn read(name: &Path, files: &[PathBuf]) -> Result<Option<Part<'static>>> {
    let (images, others): (Vec<_>, Vec<_>) =
        files.par_iter().cloned().partition(|file| is_image(file));
    // Each image may have a file of notes beside it.
    if images.is_empty() || 3 * images.len() < files.len() {
        return Ok(None);
    }
    let one = |file: &PathBuf| {
        let bytes = std::fs::read(file).map_err(|error| failed(file.display(), &error))?;
        let message =
            |error| Error::File { file: file.display().to_string(), message: format!("{error:#}") };
        without_panics(|| decode(&bytes)).map_err(message)
    };
    let found =
        images.par_iter().map(one).collect::<Vec<_>>().into_iter().collect::<Result<Vec<_>>>()?;
    let (described, pixels): (Vec<_>, Vec<_>) = found.into_iter().unzip();
    let columns = Column::each_of(Sample::from_vec(pixels.concat(), SHAPE.iter().product())?);
    let skipped = others.first().map(|first| {
        format!(
            "{}: {} file(s) are no images and were skipped, such as {}.",
            name.display(),
            others.len(),
            first.display()
        )
    });
    Ok(Some(Part {
        file: Some(name.display().to_string()),
        rows: images.len(),
        fields: columns.into_iter().map(Into::into).collect(),
        row_shape: Some(SHAPE.into()),
        images: Some(Images { files: images, described }),
        notes: skipped.into_iter().collect(),
        ..Part::default()
    }))
}

fn decode(bytes: &[u8]) -> anyhow::Result<(Described, Vec<f32>)> {
    let format = image::guess_format(bytes).ok().filter(ImageFormat::reading_enabled);
    let format = format.context("this is no PNG, JPEG or WebP image, or its start is damaged")?;
    // The decoder would fill what is missing with grey.
    ensure!(format != ImageFormat::Jpeg || has_its_end(bytes), "the image is cut short");
    let image = image::load_from_memory_with_format(bytes, format)
        .context("the image cannot be decoded")?;
    let (width, height) = (image.width() as usize, image.height() as usize);
    ensure!(width * height > 0, "the image has no pixels");
    Ok(match &image {
        DynamicImage::ImageRgb8(image) => {
            let pixels = image.as_raw().as_chunks::<3>().0;
            measure(&Picture {
                width,
                height,
                pixel: |x: usize, y: usize| pixels[y * width + x].map(f32::from),
            })
        }
        _ => {
            // What is transparent is white, as on a page.
            let pixel = |x: usize, y: usize| {
                let [red, green, blue, alpha] =
                    image.get_pixel(x as u32, y as u32).0.map(f32::from);
                [red, green, blue].map(|value| value * alpha / 255.0 + (255.0 - alpha))
            };
            measure(&Picture { width, height, pixel })
        }
    })
}

fn measure(picture: &Picture<impl Fn(usize, usize) -> [f32; 3]>) -> (Described, Vec<f32>) {
    let mut pixels = Vec::new();
    picture.shrink(SHAPE, &mut pixels);
    (picture.describe(), pixels)
}

/// Whether a JPEG file has its end mark after its first scan. The segments before that may hold a whole preview.
fn has_its_end(bytes: &[u8]) -> bool {
    let mut rest = &bytes[2..];
    while let [0xff, 0xc0..=0xd9 | 0xdb..=0xfe, high, low, ..] = *rest {
        rest = rest.get(2 + usize::from(u16::from_be_bytes([high, low]))..).unwrap_or_default();
    }
    rest.array_windows().rev().any(|mark| *mark == [0xff, 0xd9])
}
