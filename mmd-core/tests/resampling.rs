//! Labelings that move groups and blocks, within strata.

use std::assert_matches;

use mmd_core::{Divisions, Error, Mmd, NullTable, Settings, prelude::*};
use mmd_testkit::strategies::config;
use mmd_testkit::{Law, Table, level};
use proptest::collection::vec;
use proptest::prelude::*;

fn settings(test: &mut Mmd) -> Settings {
    test.settings_mut().clone()
}

/// For each labeling, whether each pooled row is in the sample that was the smaller.
fn marks(divisions: &Divisions) -> Vec<Vec<bool>> {
    let (m, n) = divisions.sizes();
    let mut counts = Vec::new();
    (0..(m + n) as u32).for_each(|row| divisions.count(&[&[row]], &mut counts));
    let labelings = divisions.labelings();
    (0..labelings)
        .map(|b| counts[b..].iter().step_by(labelings).map(|&count| count == 1.0).collect())
        .collect()
}

/// The unbiased MMD² by a double loop, times the product of the samples' sizes.
fn scaled_mmd2(rows: &Table, marks: &[bool]) -> f64 {
    let (mut sums, mut counts) = ([0.0; 3], [0.0; 3]);
    for (i, a) in rows.rows().enumerate() {
        for (j, b) in rows.rows().enumerate().take(i) {
            let kind = usize::from(marks[i]) + usize::from(marks[j]);
            sums[kind] += (-a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum::<f64>() / 2.0).exp();
            counts[kind] += 1.0;
        }
    }
    (sums[0] / counts[0] + sums[2] / counts[2] - 2.0 * sums[1] / counts[1]) * counts[1]
}

proptest! {
    #![proptest_config(config(30))]

    /// The first `shared` groups are in both samples, and the others in one.
    #[test]
    fn whole_groups_move_and_each_mmd2_is_that_of_a_double_loop(
        sizes in [vec(2..7_usize, 3..12), vec(2..7_usize, 3..12)],
        shared in 0..3_usize,
        seed: u64,
    ) {
        let number = |side: usize, k: usize| if k < shared { k as u32 } else { (100 * (side + 1) + k) as u32 };
        let of_side = |side: usize| Vec::from_iter(sizes[side].iter().enumerate().flat_map(|(k, &size)| vec![number(side, k); size]));
        let (groups, m) = ([of_side(0), of_side(1)].concat(), of_side(0).len());
        let rows = Law::Gaussian.sample(groups.len(), 2, seed);
        let (x, y) = (rows.select(|i| i < m), rows.select(|i| i >= m));
        let test = Mmd::default().permutations(300).seed(seed).resampling(Resampling::groups(groups.clone()));
        let marks = marks(&Divisions::new((m, groups.len() - m), &settings(&mut test.clone())).unwrap());
        for marks in &marks {
            for (i, j) in (0..groups.len()).flat_map(|i| (0..i).map(move |j| (i, j))).filter(|&(i, j)| groups[i] == groups[j]) {
                prop_assert_eq!(marks[i] == marks[j], (i < m) == (j < m));
            }
        }
        let naive = Vec::from_iter(marks.iter().map(|marks| scaled_mmd2(&rows, marks) / (m * (groups.len() - m)) as f64));
        let mean = naive.iter().sum::<f64>() / naive.len() as f64;
        let deviation = (naive.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / naive.len() as f64).sqrt();
        for (engine, tolerance) in [(Engine::Exact, 1e-9), (Engine::Counting, 0.1)] {
            let settings = settings(&mut test.clone().engine(engine));
            let table = NullTable::new(&Pooled::new(&x, &y).unwrap(), &[Kernel::gaussian(1.0)], &settings).unwrap();
            for (found, naive) in table.kernels[0].mmd2.iter().zip(&naive) {
                prop_assert!((found - (naive - mean)).abs() <= tolerance * deviation, "{found} against {}", naive - mean);
            }
        }
    }

    #[test]
    fn the_level_of_groups_is_exact(sizes in vec(2..5_usize, 7), shared in 0..3_usize, in_x in 2..4_usize, seed: u64) {
        let parts = Vec::from_iter((0..).zip(&sizes).map(|(k, &size)| Law::Gaussian.sample(size, 2, seed ^ k).map(|v| v + k as f64)));
        let (swapped, apart) = parts.split_at(2 * shared);
        let p_value = |x: &Table, y: &Table, groups: &[u32]| {
            let test = Mmd::default().kernel(Kernel::gaussian(2.0)).resampling(Resampling::groups(groups));
            test.test(x, y).unwrap().p_value
        };
        level::by_enumeration_of_groups(apart, in_x.min(apart.len() - 1), swapped.as_chunks().0, 0.1, p_value).unwrap();
    }
}

#[test]
fn plain_permutations_fail_the_same_check() {
    let parts = Vec::from_iter(
        (0..6).map(|k| Law::Gaussian.sample(3, 1, k).map(|value| value + 9.0 * k as f64)),
    );
    let p_value = |x: &Table, y: &Table, _: &[u32]| Mmd::default().test(x, y).unwrap().p_value;
    assert!(level::by_enumeration_of_groups(&parts, 3, &[], 0.05, p_value).is_err());
}

#[test]
fn strata_keep_their_counts_and_blocks_stay_whole() {
    for (rows, bundled) in [(12, false), (600, false), (600, true)] {
        let strata = Vec::from_iter((0..rows).map(|row| u32::from(row % 4 == 0 || row < rows / 6)));
        let settings =
            settings(&mut Mmd::default().resampling(Resampling::rows().within(strata.clone())));
        let draw = if bundled { Divisions::of_groups } else { Divisions::new };
        let marks = marks(&draw((rows / 2, rows / 2), &settings).unwrap());
        let count = |marks: &Vec<bool>| {
            [0, 1].map(|k| (0..rows).filter(|&row| marks[row] && strata[row] == k).count())
        };
        assert!(marks.iter().all(|other| count(other) == count(&marks[0])));
        // Of 12 rows, there are C(4, 3) × C(8, 3) labelings.
        assert_eq!(
            std::collections::HashSet::<_>::from_iter(&marks).len(),
            if rows == 12 { 224 } else { 2001 }
        );
    }
    let settings = settings(&mut Mmd::default().resampling(Resampling::blocks(10)));
    let marks = marks(&Divisions::new((30, 50), &settings).unwrap());
    assert!(
        marks.len() == 56
            && marks.iter().flat_map(|marks| marks.chunks(10)).all(|block| block == [block[0]; 10])
    );
}

#[test]
fn bundles_keep_their_groups_whole_and_their_partners_apart() {
    let groups = Vec::from_iter(
        (0..2400).map(|row: u32| if row % 1200 < 600 { row % 1200 / 2 } else { row / 2 }),
    );
    let settings =
        settings(&mut Mmd::default().permutations(40).resampling(Resampling::groups(groups)));
    let marks = marks(&Divisions::of_groups((1200, 1200), &settings).unwrap());
    assert!(marks.iter().flat_map(|marks| marks.chunks(2)).all(|group| group[0] == group[1]));
    assert!(marks.iter().all(|marks| (0..600).all(|row| marks[row] != marks[1200 + row])));
    assert!((0..2400).all(|row| marks.iter().any(|other| other[row] != marks[0][row])));
}

#[test]
fn a_resampling_that_does_not_fit_is_refused() {
    let rows = Law::Gaussian.sample(10, 1, 0);
    let run = |resampling, labelings| {
        Mmd::default().resampling(resampling).labelings(labelings).test(&rows, &rows)
    };
    for (resampling, cause) in [
        (Resampling::groups([0; 19]), "19"),
        (Resampling::rows().within([0; 21]), "21"),
        (Resampling::blocks(0), "the length of the blocks"),
        (Resampling::blocks(2).correlation(f64::NAN), "the correlation"),
        (Resampling::blocks(2).excess(0.5), "the excess"),
    ] {
        assert!(
            run(resampling, Labelings::Permutations).unwrap_err().to_string().contains(cause),
            "{cause}"
        );
    }
    assert_matches!(run(Resampling::blocks(2), Labelings::SignFlips), Err(Error::Resampling));
}
