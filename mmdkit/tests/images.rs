//! Images, as arrays and as folders of files.
#![cfg(feature = "image")]

use std::path::Path;

use image::{Rgb, RgbImage, imageops};
use mmd_core::kernels::engine::Draw;
use mmd_testkit::level;
use mmdkit::{Embeddable, Options, Report, Sample, Source};

type Change = fn(RgbImage, &mut Draw) -> RgbImage;

/// A few rectangles on a plain ground.
fn picture(width: u32, height: u32, draw: &mut Draw) -> RgbImage {
    let colour = |draw: &mut Draw| Rgb([(); 3].map(|()| 40 + draw.below(180) as u8));
    let mut image = RgbImage::from_pixel(width, height, colour(draw));
    for _ in 0..6 {
        let [x, y, wide, tall] =
            [width, height, width / 2, height / 2].map(|most| draw.below(most as usize) as u32);
        imageops::replace(
            &mut image,
            &RgbImage::from_pixel(wide + 1, tall + 1, colour(draw)),
            x.into(),
            y.into(),
        );
    }
    image
}

fn each_value(mut image: RgbImage, mut change: impl FnMut(u8) -> u8) -> RgbImage {
    image.iter_mut().for_each(|value| *value = change(*value));
    image
}

const UNCHANGED: Change = |image, _| image;
const CHANGES: [(&str, Change); 3] = [
    ("darker", |image, _| each_value(image, |value| value - 35)),
    ("blurrier", |image, _| imageops::blur(&image, 1.2)),
    ("noisier", |image, draw| each_value(image, |value| value - 6 + draw.below(13) as u8)),
];

fn array(count: usize, change: Change, draw: &mut Draw) -> Source<'static> {
    let values = (0..count).flat_map(|_| change(picture(12, 10, draw), draw).into_raw());
    Source::shaped(Sample::from_vec(Vec::from_iter(values), 360).unwrap(), &[10, 12, 3])
}

/// Files of several sizes and formats.
fn fill(folder: &Path, change: Change, draw: &mut Draw) {
    std::fs::create_dir(folder).unwrap();
    for k in 0..40 {
        let (width, height, ending) = (
            24 + draw.below(16) as u32,
            24 + draw.below(16) as u32,
            ["png", "webp", "png", "jpg"][draw.below(4)],
        );
        change(picture(width, height, draw), draw)
            .save(folder.join(format!("{k}.{ending}")))
            .unwrap();
    }
}

fn effect(report: &Report) -> &str {
    let first = &report.explained.as_ref().unwrap().features[0];
    assert!(first.drifted && first.name == "image" && report.run.dimensions == 1, "{report}");
    &first.effect
}

#[test]
fn the_level_holds() {
    let p_value = |seed| {
        let (draw, options) = (
            &mut Draw::new(seed, 0),
            Options::default().permutations(99).seed(seed).explain(false),
        );
        mmdkit::test(array(15, UNCHANGED, draw), array(25, UNCHANGED, draw), &options)
            .unwrap()
            .p_value
    };
    level::by_repetition(0.05, 300, 0, p_value).unwrap();
}

#[test]
fn a_change_is_told_in_plain_words_with_its_typical_files() {
    let (root, draw) = (tempfile::tempdir().unwrap(), &mut Draw::new(0, 0));
    let reference = root.path().join("reference");
    fill(&reference, UNCHANGED, draw);
    for (word, change) in CHANGES {
        let report =
            mmdkit::test(array(80, UNCHANGED, draw), array(80, change, draw), &Options::default())
                .unwrap();
        assert!(effect(&report).contains(word), "{report}");

        let current = root.path().join(word);
        fill(&current, change, draw);
        let report = mmdkit::test(&reference, &current, &Options::default()).unwrap();
        assert!(effect(&report).contains(word), "{report}");
        let file = report.explained.as_ref().unwrap().typical.as_ref().unwrap().current[0]
            .file
            .as_ref()
            .unwrap();
        assert!(
            Path::new(file).is_file()
                && Path::new(file).starts_with(&current)
                && report.to_string().contains(file)
        );
    }
}

#[test]
fn shared_subfolders_are_a_column_that_can_be_left_out() {
    let (root, draw) = (tempfile::tempdir().unwrap(), &mut Draw::new(0, 0));
    let [x, y] = ["reference", "current"].map(|name| root.path().join(name));
    for sample in [&x, &y] {
        std::fs::create_dir(sample).unwrap();
        ["cats", "dogs"].into_iter().for_each(|class| fill(&sample.join(class), UNCHANGED, draw));
    }
    let columns =
        |options: Options| mmdkit::test(&x, &y, &options).map(|report| report.run.dimensions);
    assert_eq!(
        [Options::default(), Options::default().ignore(["folder"])]
            .map(|options| columns(options).unwrap()),
        [2, 1]
    );
    assert!(
        columns(Options::default().ignore(["7"]))
            .unwrap_err()
            .to_string()
            .contains("only the columns")
    );
}

#[test]
fn a_damaged_file_is_an_error_that_names_it() {
    let (root, draw) = (tempfile::tempdir().unwrap(), &mut Draw::new(0, 0));
    let [reference, current] = ["reference", "current"].map(|name| root.path().join(name));
    [&reference, &current].into_iter().for_each(|folder| fill(folder, UNCHANGED, draw));
    for name in ["bad.png", "bad.jpg", "bad.webp"] {
        let path = current.join(name);
        CHANGES[2].1(picture(40, 40, draw), draw).save(&path).unwrap();
        let bytes = std::fs::read(&path).unwrap();
        for kept in [0, 5, bytes.len() * 3 / 4] {
            std::fs::write(&path, &bytes[..kept]).unwrap();
            let message =
                mmdkit::test(&reference, &current, &Options::default()).unwrap_err().to_string();
            assert!(message.contains(name), "{message}");
        }
        std::fs::remove_file(path).unwrap();
    }
}

#[test]
fn a_model_sees_what_the_descriptors_do_not() {
    // Whether two pixels have the same parity is in no one value.
    let marked: Change = |mut image, _| {
        (*image)[1] = (*image)[1] & !1 | (*image)[0] & 1;
        image
    };
    let model = |input: Embeddable| {
        let Embeddable::Pixels { values, .. } = input else { return Ok(None) };
        Ok(Some(Sample::from_vec(
            Vec::from_iter(values.chunks(360).map(|image| (image[0] + image[1]) % 2.0)),
            1,
        )?))
    };
    let rejects = |options: Options| {
        let draw = &mut Draw::new(0, 0);
        mmdkit::test(array(100, UNCHANGED, draw), array(100, marked, draw), &options.alpha(0.001))
            .unwrap()
            .reject
    };
    assert!(rejects(Options::default().embed(model)) && !rejects(Options::default()));
}
