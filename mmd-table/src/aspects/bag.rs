//! The words or items that each row holds.

use foldhash::HashMap;
use rayon::prelude::*;

use super::{by_level, split};
use crate::column::Column;
use crate::levels::MISSING;
use crate::makeup::Item;

/// The commonest so many items are each counted. A change in rarer ones still moves the coordinates.
const COUNTED: usize = 1000;

/// An item in fewer rows could show nothing.
const FEWEST_ROWS: usize = 3;

/// Each item adds ±1 to each of so many coordinates, by the bits of its hash. Rows that share items are then
/// near each other, which lets the joint views and the search for dependence see them.
pub const COORDINATES: usize = 12;

/// FNV-1a, and then SplitMix64's last step so that every bit depends on every byte. It is written out because
/// results depend on it, and a library's hash may change between releases.
pub fn hash(item: &str) -> u64 {
    let step = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    let mut bits = item.bytes().fold(0xcbf2_9ce4_8422_2325, step);
    for (shift, multiplier) in [(30, 0xbf58_476d_1ce4_e5b9), (27, 0x94d0_49bb_1331_11eb)] {
        bits = (bits ^ bits >> shift).wrapping_mul(multiplier);
    }
    bits ^ bits >> 31
}

/// Gives its second argument each item of the cell that is its first.
pub trait Divide: Fn(&str, &mut dyn FnMut(&str)) + Sync {}
impl<F: Fn(&str, &mut dyn FnMut(&str)) + Sync> Divide for F {}

/// The distinct hashes of a cell's items, in order.
pub fn hashes(cell: &str, divide: &impl Divide) -> Vec<u64> {
    let mut hashes = Vec::new();
    divide(cell, &mut |item| hashes.push(hash(item)));
    hashes.sort_unstable();
    hashes.dedup();
    hashes
}

/// The coordinates of a cell with these [`hashes`].
pub fn point(bag: &[u64]) -> [f32; COORDINATES] {
    let ones = |bit: usize| bag.iter().filter(|&&item| item >> bit & 1 == 1).count() as f32;
    std::array::from_fn(|bit| {
        (2.0 * ones(bit) - bag.len() as f32) / (bag.len().max(1) as f32).sqrt()
    })
}

/// The commonest items of a column. `codes` gives each row's position among the `levels`, which have these `bags`.
pub fn commonest(
    levels: &[String],
    bags: &[Vec<u64>],
    codes: &[u32],
    divide: &impl Divide,
) -> Vec<Item> {
    let rows =
        || (0_u32..).zip(codes).filter_map(|(row, &code)| Some((row, bags.get(code as usize)?)));
    let mut counts = HashMap::<u64, usize>::default();
    rows().flat_map(|(_, bag)| bag).for_each(|&item| *counts.entry(item).or_default() += 1);
    let mut common = Vec::from_iter(counts.into_iter().filter(|&(_, count)| count >= FEWEST_ROWS));
    common.sort_unstable_by_key(|&(item, count)| (std::cmp::Reverse(count), item));
    common.truncate(COUNTED);
    let places =
        HashMap::from_iter(common.iter().zip(0..).map(|(&(item, _), place)| (item, place)));
    let mut lists = Vec::from_iter(common.iter().map(|&(_, count)| Vec::with_capacity(count)));
    for (row, bag) in rows() {
        bag.iter()
            .filter_map(|item| places.get(item))
            .for_each(|&place: &usize| lists[place].push(row));
    }
    let named = |(&(wanted, _), rows): (&(u64, usize), Vec<u32>)| {
        let mut name = String::new();
        let shortest = rows
            .iter()
            .map(|&row| &levels[codes[row as usize] as usize])
            .take(FEWEST_ROWS)
            .min_by_key(|cell| cell.len());
        divide(shortest.expect("it has rows"), &mut |item| {
            if hash(item) == wanted {
                name = item.into()
            }
        });
        Item { name, rows }
    };
    common.iter().zip(lists).map(named).collect()
}

/// The commonest items of a column, and its coordinates. `codes` gives each pooled row's position among the `levels`.
pub fn gather(
    levels: &[String],
    codes: &[u32],
    m: usize,
    divide: impl Divide,
) -> (Vec<Item>, Vec<[Column<'static>; 2]>) {
    let bags: Vec<Vec<u64>> = levels.par_iter().map(|level| hashes(level, &divide)).collect();
    let coordinates = || {
        let points: Vec<_> = bags.par_iter().map(|bag| point(bag)).collect();
        by_level(points.as_flattened(), COORDINATES, codes, m)
    };
    let (items, mut coordinates) =
        rayon::join(|| commonest(levels, &bags, codes, &divide), coordinates);
    if let Some(Item { rows, .. }) = in_bursts(&items, m) {
        let mut marks =
            Vec::from_iter(codes.iter().map(|&code| if code == MISSING { f32::NAN } else { 0.0 }));
        rows.iter().for_each(|&row| marks[row as usize] = 1.0);
        coordinates.extend(split(marks, 1, m));
    }
    (items, coordinates)
}

/// The item that most clearly comes in runs of neighbouring rows among the `m` of the reference, if one does. It gets
/// a coordinate of its own, since the search for dependence would not see it in the others.
fn in_bursts(items: &[Item], m: usize) -> Option<&Item> {
    /// The chance that independent rows have such an item.
    const BY_CHANCE: f64 = 1e-4;
    let surprise = |item: &Item| {
        let rows = &item.rows[..item.rows.partition_point(|&row| (row as usize) < m)];
        let found = rows.array_windows().filter(|&&[row, next]| row + 1 == next).count() as f64;
        let expected = (rows.len() as f64).powi(2) / m as f64;
        // This is Chernoff's bound on the tail of a Poisson count.
        if found > expected { found * (found / expected).ln() - found + expected } else { 0.0 }
    };
    let (surprise, item) =
        items.iter().map(|item| (surprise(item), item)).max_by(|a, b| a.0.total_cmp(&b.0))?;
    (surprise > (items.len() as f64 / BY_CHANCE).ln()).then_some(item)
}
