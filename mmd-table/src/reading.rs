//! The options that say how two samples are read, and which of their columns are tested.

use foldhash::HashSet;

use crate::cells::{Decimal, Missing};
use crate::embedding::Embedder;
use crate::error::{Result, require};
use crate::names::{holders, key, stem, suggests_structure};

/// The columns to test, for [`Comparison::new`](crate::Comparison::new). By default, all but those that
/// only [label the rows](crate::RowLabel).
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// If there are any, only these.
    pub columns: Vec<String>,
    /// Never these.
    pub ignore: Vec<String>,
}

/// Where a test was called from, which decides how messages spell an option.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Interface {
    /// An option is spelt `.ignore("a")`.
    #[default]
    Rust,
    /// An option is spelt `--ignore "a"`.
    Command,
    /// An option is spelt `ignore="a"`, and the columns of an array are numbered from 0.
    Python,
}

impl Interface {
    /// The name of an option.
    pub fn option(self, name: &str) -> String {
        match self {
            Self::Rust => format!(".{name}()"),
            Self::Command => format!("--{}", name.replace('_', "-")),
            Self::Python => format!("{name}="),
        }
    }

    /// An option that is set to one of its own keywords.
    pub fn choice(self, name: &str, keyword: &str) -> String {
        match self {
            Self::Rust => format!("the {name} {keyword}"),
            Self::Command => format!("--{name} {keyword}"),
            Self::Python => format!("{name}={keyword:?}"),
        }
    }

    /// An option that is set to some text of the caller's.
    pub(crate) fn setting(self, name: &str, values: &[&str]) -> String {
        match (self, values) {
            (Self::Rust, _) => format!(".{name}({values:?})"),
            (Self::Command, _) => format!("--{name} {:?}", values.join(",")),
            (Self::Python, [value]) => format!("{name}={value:?}"),
            (Self::Python, _) => format!("{name}={values:?}"),
        }
    }

    /// The number of the first column, where columns have no names.
    pub fn first_column(self) -> usize {
        usize::from(self != Self::Python)
    }
}

/// How two samples are read, and which of their columns are tested.
///
/// `sheet`, `delimiter`, `decimal` and `header` each hold one value for both samples, or one for each.
/// Without any, the file decides.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
#[cfg_attr(feature = "schema", derive(serde::Serialize, serde::Deserialize), serde(default))]
pub struct Reading {
    /// If there are any, only these columns are tested.
    pub columns: Vec<String>,
    /// These columns are tested as well, even if they look like row labels.
    pub include: Vec<String>,
    /// These columns are never tested. They are read only if their names suggest an entity or a time.
    pub ignore: Vec<String>,
    /// These columns are categories, whatever they hold.
    pub categorical: Vec<String>,
    /// These columns are free text, whatever they hold.
    pub text: Vec<String>,
    /// A model that gives texts or images their vectors.
    #[cfg_attr(feature = "schema", serde(skip))]
    pub embedder: Option<Embedder>,
    /// If there are any, these columns are tested in the rows that have them, and the others are covariates.
    pub responses: Vec<String>,
    /// The column whose equal cells mark rows that belong together.
    pub group: Option<String>,
    /// The column that puts the rows in time order.
    pub time: Option<String>,
    /// The other columns are tested at equal values of these.
    pub given: Vec<String>,
    /// The column that says how many equal rows each stands for.
    pub counts: Option<String>,
    /// The column of sampling weights.
    pub sample_weight: Option<String>,
    /// These cells are missing, besides the usual ones.
    pub missing: Vec<String>,
    /// The sheet of a workbook.
    pub sheet: Vec<String>,
    /// The character between the cells of a text file.
    pub delimiter: Vec<char>,
    /// The mark before a fraction in a text file.
    pub decimal: Vec<Decimal>,
    /// Whether the first row of a text file or sheet names the columns.
    pub header: Vec<bool>,
    /// Whether every column is tested, even one that only labels the rows.
    pub keeps_labels: bool,
    /// Whether every tested cell must be a finite number.
    pub needs_numbers: bool,
    /// How messages spell these options.
    #[cfg_attr(feature = "schema", serde(skip))]
    pub interface: Interface,
}

impl From<&Selection> for Reading {
    fn from(Selection { columns, ignore }: &Selection) -> Self {
        Self { columns: columns.clone(), ignore: ignore.clone(), ..Self::default() }
    }
}

impl Reading {
    /// For each of these columns of a table, whether its cells are needed.
    pub fn wants(&self, names: &[String]) -> Vec<bool> {
        let wanted = Wanted::new(self);
        names.iter().map(|name| wanted.has(name)).collect()
    }

    /// Whether any option names a column or a cell.
    pub fn names_anything(&self) -> bool {
        let Self { columns, include, ignore, categorical, text, responses, given, missing, .. } =
            self;
        [columns, include, ignore, categorical, text, responses, given, missing]
            .iter()
            .any(|list| !list.is_empty())
            || self.group.is_some()
            || self.time.is_some()
            || self.weighing().1.is_some()
    }

    /// The option that says how much each row counts, and the column that it names.
    pub(crate) fn weighing(&self) -> (&'static str, &Option<String>) {
        if self.counts.is_some() {
            ("counts", &self.counts)
        } else {
            ("sample_weight", &self.sample_weight)
        }
    }

    pub(crate) fn check(&self) -> Result<()> {
        for (name, count) in [
            ("sheet", self.sheet.len()),
            ("delimiter", self.delimiter.len()),
            ("decimal", self.decimal.len()),
            ("header", self.header.len()),
        ] {
            let option = self.interface.option(name);
            require!(count <= 2, "{option} can be given once for both files, or once for each");
        }
        let [counts, weight, given, responses] = ["counts", "sample_weight", "given", "responses"]
            .map(|name| self.interface.option(name));
        require!(
            self.counts.is_none() || self.sample_weight.is_none(),
            "{counts} cannot go with {weight}"
        );
        require!(
            self.responses.is_empty() || self.weighing().1.is_none() && self.given.is_empty(),
            "{responses} cannot go with {counts}, {weight} or {given}"
        );
        for &mark in &self.delimiter {
            require!(
                mark == '\t' || mark == ' ' || mark.is_ascii_punctuation() && mark != '"',
                "{} is {mark:?}, but it must be a tab, a space or an ASCII punctuation mark other than a quote",
                self.interface.option("delimiter")
            );
        }
        Ok(())
    }

    pub(crate) fn hints(&self, side: usize) -> Hints<'_> {
        fn of<T>(values: &[T], side: usize) -> Option<&T> {
            values.get(side).or(values.first())
        }
        Hints {
            sheet: of(&self.sheet, side).map(String::as_str),
            delimiter: of(&self.delimiter, side).map(|&mark| mark as u8),
            decimal: of(&self.decimal, side).copied(),
            header: of(&self.header, side).copied(),
            missing: Missing::new(&self.missing),
            wanted: Wanted::new(self),
            interface: self.interface,
        }
    }
}

/// The options that bear on one sample.
#[derive(Clone)]
pub(crate) struct Hints<'r> {
    pub sheet: Option<&'r str>,
    pub delimiter: Option<u8>,
    pub decimal: Option<Decimal>,
    pub header: Option<bool>,
    pub missing: Missing<'r>,
    pub wanted: Wanted,
    pub interface: Interface,
}

/// Tells from its name alone whether a column may be needed. In doubt, it is.
#[derive(Clone, Default)]
pub(crate) struct Wanted {
    /// If only some columns are tested: their names, and those of the lists and structs that hold them.
    only: Option<HashSet<String>>,
    /// The columns with a role, and the lists and structs that hold a column which some option names.
    inner: HashSet<String>,
    ignored: HashSet<String>,
}

impl Wanted {
    fn new(reading: &Reading) -> Self {
        let holders = |name: &String| Vec::from_iter(holders(&key(name)).map(String::from));
        let tested = reading
            .columns
            .iter()
            .chain(&reading.include)
            .chain(&reading.responses)
            .chain(&reading.given);
        let named =
            tested.clone().chain(&reading.ignore).chain(&reading.categorical).chain(&reading.text);
        Self {
            only: (!reading.columns.is_empty()).then(|| tested.map(|name| key(name)).collect()),
            inner: named
                .flat_map(holders)
                .chain(
                    reading
                        .group
                        .iter()
                        .chain(&reading.time)
                        .chain(reading.weighing().1)
                        .map(|name| key(name)),
                )
                .collect(),
            ignored: reading.ignore.iter().map(|name| key(name)).collect(),
        }
    }

    pub fn has(&self, name: &str) -> bool {
        if self.only.is_none() && self.ignored.is_empty() {
            return true;
        }
        let key = key(name);
        let is_in = |names: &HashSet<String>| names.contains(&key) || names.contains(stem(&key));
        // A name with a comma in it may have been given in pieces.
        self.inner.contains(&key)
            || suggests_structure(name)
            || !is_in(&self.ignored)
                && (key.contains(',')
                    || self.only.as_ref().is_none_or(|only| {
                        is_in(only) || holders(&key).any(|name| only.contains(name))
                    }))
    }
}
