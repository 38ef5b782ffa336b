//! A few values that lie far from all others, such as −999 for "unknown" or a price in the wrong unit.

/// Wild values fill at least so many rows, and at most this share. More would show in the column's ordinary bins.
const FEWEST_ROWS: f64 = 5.0;
const LARGEST_SHARE: f64 = 0.05;

/// A gap is wide if it is this many times the distance of its inner end from the median. Five rows lie beyond
/// such a gap in under 1% of columns with the tails of Cauchy's law.
const WIDE: f64 = 2.0;

/// The last value is a heap if it has this many times the mean rows of its [`NEIGHBOURS`].
const HEAP: f64 = 5.0;
const NEIGHBOURS: usize = 10;

/// How many of a column's distinct values are wild, at its low and at its high end.
///
/// `entry` gives each of `count` values in ascending order, with its number of rows out of `rows`.
pub(crate) fn wild_ends(
    count: usize,
    rows: f64,
    median: f64,
    entry: impl Fn(usize) -> (f64, f64),
) -> [usize; 2] {
    [false, true].map(|is_high| {
        let from_end = |k: usize| entry(if is_high { count - 1 - k } else { k });
        let (mut beyond, mut widest) = (0.0, (WIDE, 0));
        for k in 1..count {
            let ((outer, own), (inner, _)) = (from_end(k - 1), from_end(k));
            beyond += own;
            if beyond > LARGEST_SHARE * rows || inner == median {
                break;
            }
            let width = ((outer - inner) / (inner - median)).abs();
            if beyond >= FEWEST_ROWS && width > widest.0 {
                widest = (width, k);
            }
        }
        let is_heap = || {
            let usual = (1..=NEIGHBOURS).map(|k| from_end(k).1).sum::<f64>() / NEIGHBOURS as f64;
            (HEAP * usual..=LARGEST_SHARE * rows).contains(&from_end(0).1)
        };
        widest.1.max(usize::from(count > 2 * NEIGHBOURS && is_heap()))
    })
}

#[test]
fn gaps_and_heaps_are_wild_and_a_long_tail_is_not() {
    let ends = |entries: &[(f64, f64)]| {
        let rows = entries.iter().map(|entry| entry.1).sum();
        wild_ends(entries.len(), rows, entries[entries.len() / 2].0, |k| entries[k])
    };
    let mut entries = Vec::from_iter((1..=1000).rev().map(|rank| (1000.0 / f64::from(rank), 1.0)));
    assert_eq!(ends(&entries), [0, 0]);
    entries.insert(0, (0.99, 8.0));
    entries.extend([(1e6, 3.0), (2e6, 3.0)]);
    assert_eq!(ends(&entries), [1, 2]);
}
