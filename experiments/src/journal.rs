//! The verdicts so far, kept on disk so that a run can be interrupted and resumed.

use std::collections::HashMap;
use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;

use anyhow::{Context, Result};

use crate::methods::Verdict;

/// A setting's label and a method's name.
pub type Cell = (String, String);

/// A file that only grows. Each line holds a verdict, or else the word that discards a cell's earlier ones.
pub struct Journal {
    file: File,
    cells: HashMap<Cell, HashMap<usize, Verdict>>,
}

impl Journal {
    pub fn open(path: &Path) -> Result<Self> {
        let mut file = File::options().read(true).append(true).create(true).open(path)?;
        file.try_lock().context("another run is using it")?;
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        // An interruption may have cut the last line short.
        bytes.truncate(bytes.iter().rposition(|&byte| byte == b'\n').map_or(0, |end| end + 1));
        file.set_len(bytes.len() as u64)?;
        let mut journal = Self { file, cells: HashMap::new() };
        for line in String::from_utf8_lossy(&bytes).lines() {
            journal.replay(line);
        }
        Ok(journal)
    }

    /// A line that cannot be read is passed over, and its work is done again.
    fn replay(&mut self, line: &str) -> Option<()> {
        let fields: Vec<&str> = line.split('\t').collect();
        let cell = self.cells.entry((fields[0].into(), (*fields.get(1)?).into())).or_default();
        match fields[2..] {
            ["discard"] => cell.clear(),
            [repetition, statistic, reject, fingerprint] => {
                let verdict = Verdict {
                    statistic: statistic.parse().ok()?,
                    reject: reject.parse().ok()?,
                    fingerprint: fingerprint.parse().ok()?,
                };
                cell.insert(repetition.parse().ok()?, verdict);
            }
            _ => {}
        }
        Some(())
    }

    pub fn get(&self, cell: &Cell, repetition: usize) -> Option<Verdict> {
        self.cells.get(cell)?.get(&repetition).copied()
    }

    pub fn record(
        &mut self,
        cell: &Cell,
        repetition: usize,
        Verdict { statistic, reject, fingerprint }: Verdict,
    ) -> Result<()> {
        self.append(cell, &format!("{repetition}\t{statistic:e}\t{reject}\t{fingerprint}"))
    }

    pub fn discard(&mut self, cell: &Cell) -> Result<()> {
        self.append(cell, "discard")
    }

    fn append(&mut self, (setting, method): &Cell, rest: &str) -> Result<()> {
        let line = format!("{setting}\t{method}\t{rest}");
        self.file
            .write_all(format!("{line}\n").as_bytes())
            .context("cannot record the progress")?;
        self.replay(&line);
        Ok(())
    }
}
