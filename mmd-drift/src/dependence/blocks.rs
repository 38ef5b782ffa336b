//! Cuts a series into blocks.

/// A block should be this many times as long as the rows stay alike. On autoregressions, 1.2 and 3
/// both held the level, and 3 cost up to 7 points of power. Real series remember more than they show.
const SPAN: f64 = 2.0;

/// The smaller sample is cut into at most this many blocks. More would add little power, and long blocks
/// also serve a memory that was too weak to measure.
const MOST_BLOCKS: usize = 40;

/// Blocks are shortened until they can be dealt in this many ways, so that a p-value can fall well below 0.05.
const FEWEST_WAYS: f64 = 100.0;

/// The length of the blocks for samples of m and n rows that stay alike over `reach` rows.
pub fn length((m, n): (usize, usize), reach: f64) -> f64 {
    let (fewer, more) = (m.min(n) as f64, m.max(n) as f64);
    let ways = |count: usize| {
        let others = (count as f64 * more / fewer).round();
        (1..=count).map(|k| (others + k as f64) / k as f64).product::<f64>()
    };
    let wanted = ((fewer / (SPAN * reach)).round() as usize).clamp(1, MOST_BLOCKS);
    let count =
        (wanted..=MOST_BLOCKS).find(|&count| ways(count) >= FEWEST_WAYS).unwrap_or(MOST_BLOCKS);
    (fewer / count as f64).max(1.0)
}

/// Cuts each of the `runs` of pooled rows into equal blocks of about this `length`, and numbers them in order.
/// Unless the runs `are_neighbours`, a number is skipped between them.
pub fn number(runs: &[Vec<u32>], length: f64, are_neighbours: bool) -> Vec<u32> {
    let (mut of_rows, mut first) = (vec![0; runs.iter().map(Vec::len).sum()], 0);
    for run in runs {
        let count = ((run.len() as f64 / length).round() as usize).max(1);
        for (place, &row) in run.iter().enumerate() {
            of_rows[row as usize] = (first + place * count / run.len()) as u32;
        }
        first += count + usize::from(!are_neighbours);
    }
    of_rows
}
