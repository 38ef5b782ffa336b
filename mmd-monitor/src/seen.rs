//! Recognises rows that were passed before, so that a job which is run again counts nothing twice.

use std::collections::HashMap;

use mmd_table::Rows;
use serde::{Deserialize, Serialize};

/// A batch is known by its cells alone if chance would repeat them less often than e to the minus this. Its first so many rows tell.
const TELLING: f64 = 30.0;
const LOOKED_AT: usize = 256;

/// So many of a stream's first rows tell whether it may be an earlier one again.
const OPENING: usize = 64;

/// Every batch with a name is remembered. Of the others, and of the files within batches, this many are at least.
const REMEMBERED: usize = 10_000;

/// What some rows came as.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Batch,
    /// One of the files of a batch.
    Piece,
    Stream,
}

/// What is remembered of one batch.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Print {
    pub name: Option<String>,
    rows: u64,
    /// The hash of all rows in their order.
    hash: u64,
    is_telling: bool,
    #[serde(default)]
    is_piece: bool,
    /// For a stream, the hash after each of its first rows.
    opening: Vec<u64>,
}

fn chain(hash: u64, row: u64) -> u64 {
    (hash.rotate_left(23) ^ row).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

/// The hash of the first 0, 1, 2, … rows.
fn prefixes(rows: &Rows) -> Vec<u64> {
    let rest = (0..rows.count())
        .scan(0, |hash, row| Some((*hash = chain(*hash, rows.hash(row)), *hash).1));
    std::iter::once(0).chain(rest).collect()
}

fn is_telling(rows: &Rows) -> bool {
    let (mut counts, count) = (HashMap::<u64, f64>::new(), rows.count().min(LOOKED_AT) as f64);
    if count * count.ln() < TELLING {
        return false;
    }
    (0..count as usize).for_each(|row| *counts.entry(rows.hash(row)).or_default() += 1.0);
    counts.values().map(|own| own * (count / own).ln()).sum::<f64>() >= TELLING
}

impl Print {
    pub fn new(name: Option<String>, rows: &Rows, kind: Kind) -> Self {
        let mut print = Self {
            name,
            is_telling: is_telling(rows),
            is_piece: kind == Kind::Piece,
            ..Self::default()
        };
        print.extend(rows, kind == Kind::Stream);
        print
    }

    pub fn extend(&mut self, rows: &Rows, is_stream: bool) {
        for row in 0..rows.count() {
            self.hash = chain(self.hash, rows.hash(row));
            self.opening.extend((is_stream && self.opening.len() < OPENING).then_some(self.hash));
        }
        self.rows += rows.count() as u64;
    }
}

/// The batches so far.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Seen(Vec<Print>);

impl Seen {
    /// How many of these `rows` were passed before, and under which name. A file of the same `name` may have grown since.
    pub fn known(&self, name: Option<&str>, rows: &Rows) -> Option<(usize, Option<&str>)> {
        (name.is_some() || is_telling(rows)).then_some(())?;
        let (prefixes, is_named) =
            (prefixes(rows), |print: &Print| name.is_some() && print.name.as_deref() == name);
        let latest = self.0.iter().rposition(is_named);
        let matches = |&(k, print): &(usize, &Print)| {
            let is_whole = print.rows == rows.count() as u64;
            // A few plain rows may come again by chance, so they count only as the latest under their name.
            prefixes.get(print.rows as usize) == Some(&print.hash)
                && (print.is_telling && (is_whole || is_named(print))
                    || Some(k) == latest && (is_whole || print.rows > 0))
        };
        let longest = self
            .0
            .iter()
            .enumerate()
            .filter(matches)
            .max_by_key(|(_, print)| (print.rows, is_named(print)));
        longest.map(|(_, print)| (print.rows as usize, print.name.as_deref()))
    }

    /// Whether these first `rows` of a stream may be those of an earlier one that went on.
    pub fn may_go_on(&self, rows: &Rows) -> bool {
        let first = rows.count().min(OPENING);
        let hash = (0..first).fold(0, |hash, row| chain(hash, rows.hash(row)));
        self.0.iter().any(|print| {
            print.rows > rows.count() as u64
                && print.opening.get(first.wrapping_sub(1)) == Some(&hash)
        })
    }

    pub fn add(&mut self, print: Print) {
        if print.name.is_some() || print.is_telling {
            if self.0.len().is_multiple_of(REMEMBERED / 10) {
                let is_passing = |print: &Print| print.is_piece || print.name.is_none();
                let mut excess = self
                    .0
                    .iter()
                    .filter(|print| is_passing(print))
                    .count()
                    .saturating_sub(REMEMBERED);
                self.0.retain(|print| {
                    let is_dropped = excess > 0 && is_passing(print);
                    excess -= usize::from(is_dropped);
                    !is_dropped
                });
            }
            self.0.push(print);
        }
    }

    /// Adds more `rows` to the latest batch, which is a stream.
    pub fn extend(&mut self, rows: &Rows) {
        if let Some(print) = self.0.last_mut() {
            print.extend(rows, true);
            print.is_telling |= print.rows >= LOOKED_AT as u64 || is_telling(rows);
        }
    }
}
