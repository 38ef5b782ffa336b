//! The report as one HTML page.

use std::io::Write;
use std::path::Path;

use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior, context};
use mmd_drift::{Format, Verdict};

use crate::charts::{Null, Shape, families};
use crate::sizes::Forest;
use crate::steering::in_page;
use crate::{Explained, Report};

/// The columns that are listed without having drifted.
const UNCHANGED: usize = 200;

/// The columns whose distances are drawn on one scale.
const MEASURED: usize = 12;

impl Explained {
    /// The distances of the whole and of the first columns.
    fn forest(&self, rejects: bool) -> Forest {
        let whole = ("all columns together", self.size, rejects, None);
        let columns = self
            .features
            .iter()
            .take(MEASURED)
            .map(|one| (&*one.name, one.size(), one.drifted, one.fault));
        Forest::new(
            &Vec::from_iter([whole].into_iter().filter(|_| self.features.len() > 1).chain(columns)),
            self.tolerance,
        )
    }
}

impl Report {
    /// One page with no script, and nothing to fetch. All text from the data is escaped.
    pub fn html(&self) -> String {
        let explained = self.explained.as_ref();
        let features = explained.map_or(&[][..], |explained| {
            &explained.features
                [..explained.features.len().min(explained.drifted().len() + UNCHANGED)]
        });
        let cards = explained.into_iter().flat_map(Explained::shown).filter_map(|feature| {
            Some((feature, feature.size().text(), Shape::new(feature.distribution.as_ref()?)))
        });
        let segment = explained.and_then(|explained| explained.segment.as_ref()).map(|segment| {
            let sizes = [segment.size, segment.elsewhere].map(|size| size.text());
            (segment, sizes, segment.distributions.each_ref().map(Shape::new))
        });
        let mix =
            explained.filter(|explained| !explained.explained_by.is_empty()).map(|explained| {
                let given = explained
                    .features
                    .iter()
                    .find(|feature| feature.name == explained.explained_by[0]);
                let picture =
                    given.and_then(|feature| feature.distribution.as_ref()).map(Shape::new);
                (&explained.explained_by[0], picture, Shape::of_gaps(&explained.at_equal_mix))
            });
        let mood = match (self.reject, self.verdict()) {
            (true, _) => "drift",
            (_, Some(Verdict::Undecided)) => "unsure",
            _ if self.inconclusive => "unsure",
            _ => "calm",
        };
        let typical = explained.and_then(|explained| explained.typical.as_ref());
        let views = self.views.iter().map(|view| (view, view.finding));
        let context = context! {
            verdict => Serde(self.headline()),
            mood => mood,
            is_alike => !self.has_changed() && self.verdict().is_none(),
            is_bootstrap => self.is_bootstrap,
            is_inconclusive => self.inconclusive,
            scheme => self.resampling.scheme,
            about_rows => Serde(&self.findings),
            statistic => self.statistic,
            permutations => self.permutations,
            facts => Serde(self.facts()),
            sources => Serde(&self.run.sources),
            answers => self.answers(),
            size => explained.filter(|_| self.has_changed()).map(Explained::size_clause),
            forest => Serde(explained.map(|explained| explained.forest(self.reject))),
            alpha => self.run.alpha,
            segment => Serde(segment),
            mix => Serde(mix),
            features => Serde(Vec::from_iter(features.iter().map(|feature| (feature, feature.size().text())))),
            unlisted => explained.map_or(0, |explained| explained.features.len() - features.len()),
            cards => Serde(Vec::from_iter(cards)),
            typical => Serde(typical),
            null => Serde(Null::new(self)),
            views => Serde(Vec::from_iter(views)),
            kernels => Serde(families(&self.kernels)),
            assistance => Serde(&self.assistance),
            notes => Serde(&self.notes),
            style => include_str!("page.css"),
        };
        render(include_str!("page.html"), context)
    }
}

/// Fills a page's `template`, in which all text is escaped.
pub(crate) fn render(template: &str, context: minijinja::Value) -> String {
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.add_filter("number", |value: f64| Format::Number.write(value));
    environment.add_filter("share", |value: f64| Format::Share.write(value));
    // The name's ending turns escaping on.
    let page = environment.render_named_str("page.html", template, context);
    in_page(&page.expect("the template fits the report"))
}

/// Writes a [page](Report::html) to a file, which appears whole or not at all.
pub fn save(page: &str, path: impl AsRef<Path>) -> std::io::Result<()> {
    let path = path.as_ref();
    // A device or a pipe must not be replaced.
    if path.metadata().is_ok_and(|found| !found.is_file()) {
        return std::fs::write(path, page);
    }
    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let folder = path.parent().unwrap_or(&path);
    let mut file =
        tempfile::Builder::new().make_in(folder, |path| std::fs::File::create_new(path))?;
    if let Ok(old) = path.metadata() {
        file.as_file().set_permissions(old.permissions())?;
    }
    file.write_all(page.as_bytes())?;
    file.persist(path).map(drop).map_err(|failure| failure.error)
}
