use std::collections::HashMap;

use fearless_simd::dispatch;
use mmd_kernels::engine::{Draw, Instructions};
use rand_xoshiro::Xoshiro128PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

use super::bits::LabelingBits;
use super::block::WORDS;
use super::sampler;
use crate::settings::{Labelings, Settings};

fn draw(
    sizes: (usize, usize),
    labelings: Labelings,
    permutations: usize,
    seed: u64,
) -> Vec<Vec<bool>> {
    let settings = Settings { labelings, permutations, seed, ..Settings::default() };
    unpack(&LabelingBits::new(sizes, &settings).unwrap())
}

fn unpack(labels: &LabelingBits) -> Vec<Vec<bool>> {
    let x = u64::from(labels.sizes.0 <= labels.sizes.1);
    let bit = |i, b: usize| labels.words(i, b / 64 * 64)[0] >> (b % 64) & 1 == x;
    (0..labels.count).map(|b| (0..labels.rows()).map(|i| bit(i, b)).collect()).collect()
}

fn in_x(labeling: &[bool]) -> usize {
    labeling.iter().filter(|&&in_x| in_x).count()
}

/// Asserts that `kinds` outcomes are equally likely: χ² is within 5 standard deviations of its mean.
fn assert_uniform<T: std::hash::Hash + Eq>(outcomes: impl Iterator<Item = T>, kinds: usize) {
    let mut counts = HashMap::new();
    outcomes.for_each(|outcome| *counts.entry(outcome).or_insert(0.0) += 1.0);
    assert_eq!(counts.len(), kinds);
    let expected = counts.values().sum::<f64>() / kinds as f64;
    let chi_square: f64 = counts.values().map(|count| (count - expected).powi(2) / expected).sum();
    let freedom = (kinds - 1) as f64;
    assert!((chi_square - freedom).abs() < 5.0 * (2.0 * freedom).sqrt(), "χ² = {chi_square}");
}

#[test]
fn every_subset_is_equally_likely() {
    for (m, n, subsets) in [(4, 6, 210), (5, 5, 252), (19, 2, 210)] {
        let draws = (0..1000)
            .flat_map(|seed| draw((m, n), Labelings::Permutations, 200, seed).split_off(1));
        assert_uniform(draws, subsets);
    }
}

#[test]
fn labelings_are_independent_within_and_across_vectors() {
    let runs = (0..20_000).map(|seed| {
        let mut rows = [[0; WORDS]; 6];
        sampler::select(Instructions::default(), &mut Draw::new(seed, 0), 3, &mut rows, 128);
        rows
    });
    let runs: Vec<_> = runs.collect();
    for other in [2, 17, 65] {
        let subset =
            |rows: &[[u64; WORDS]; 6], b: usize| rows.map(|row| row[b / 64] >> (b % 64) & 1);
        assert_uniform(runs.iter().map(|rows| (subset(rows, 1), subset(rows, other))), 400);
    }
}

#[test]
fn each_row_of_a_large_sample_is_equally_likely() {
    let labelings = draw((30, 2970), Labelings::Permutations, 5000, 0).split_off(1);
    assert!(labelings.iter().all(|labeling| in_x(labeling) == 30));
    assert_uniform(labelings.iter().flat_map(|labeling| (0..3000).filter(|&i| labeling[i])), 3000);
    let distinct: std::collections::HashSet<_> = labelings.iter().collect();
    assert_eq!(distinct.len(), 5000);
}

#[test]
fn sign_flips_swap_random_pairs_fairly() {
    let draws =
        (0..2000).flat_map(|seed| draw((5, 5), Labelings::SignFlips, 30, seed).split_off(1));
    assert_uniform(
        draws.inspect(|labeling| assert_eq!(in_x(labeling), 5)).map(|l| l[..5].to_vec()),
        32,
    );
    let pairing = |seed| LabelingBits::sign_flips(5, 2, seed).partners;
    assert_uniform((0..10_000).map(pairing), 120);
}

#[test]
fn enumeration_lists_each_labeling_once_with_the_observed_one_first() {
    for (sizes, labelings, count) in [
        ((3, 4), Labelings::Permutations, 35),
        ((7, 5), Labelings::Permutations, 792),
        ((6, 6), Labelings::SignFlips, 64),
    ] {
        let mut all = draw(sizes, labelings.clone(), count - 1, 0);
        assert_eq!(in_x(&all[0][..sizes.0]), sizes.0);
        assert!(all.iter().all(|labeling| in_x(labeling) == sizes.0));
        all.sort();
        all.dedup();
        assert_eq!(all.len(), count);
        assert_eq!(draw(sizes, labelings, 5000, 0).len(), count);
    }
}

#[test]
fn the_stream_is_the_same_on_every_path_and_in_every_release() {
    for instructions in Instructions::available() {
        let mut settings = Settings { permutations: 600, seed: 7, ..Settings::default() };
        settings.tuning.instructions = instructions;
        let labelings = unpack(&LabelingBits::new((8, 12), &settings).unwrap());
        let text =
            |b: usize| labelings[b].iter().map(|&x| if x { 'x' } else { 'y' }).collect::<String>();
        assert_eq!(
            [text(0), text(1), text(600)],
            ["xxxxxxxxyyyyyyyyyyyy", "xxxyyyyxyxxyyyyyxyyx", "yxyxyyxyyyxyyyxxyxxy"]
        );
    }
}

#[test]
fn the_lanes_are_xoshiro128_plus_plus() {
    let seeds =
        [1, 2, 3, 4].map(|word| std::array::from_fn(|lane| 0x9e37 * word * (lane as u32 + 5)));
    let seed = seeds.map(|words: [u32; 16]| words[11].to_le_bytes());
    let mut reference = Xoshiro128PlusPlus::from_seed(seed.as_flattened().try_into().unwrap());
    dispatch!(Instructions::default().level(), simd => {
        let mut lanes = sampler::Xoshiro::new(simd, seeds);
        (0..100).for_each(|_| assert_eq!(lanes.next()[11], reference.next_u32()));
    });
}
