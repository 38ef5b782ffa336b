//! From two samples and the options to a report.

use std::time::Instant;

use mmd_core::kernels::{Pooled, Side};
use mmd_report::{Report, Run, Seconds};
use mmd_table::{Comparison, Covariates, Interface, Reading, Samples, Source, is_image_shape};

use crate::choices::Method;
use crate::error::{Error, Result};
use crate::methods;
use crate::options::Options;

/// Tests whether two samples come from the same distribution, and says where they differ.
///
/// Each sample is anything that converts into a [`Source`]: the path of a file, folder or glob, a
/// [`Table`](crate::Table), a [`Sample`](crate::Sample) or an Arrow `RecordBatch`.
pub fn test<'a>(
    reference: impl Into<Source<'a>>,
    current: impl Into<Source<'a>>,
    options: &Options,
) -> Result<Report> {
    let sources = [reference.into(), current.into()];
    options.check(false)?;
    let reading = options.reading()?;
    let are_plain = |shape: &[usize]| {
        !reading.names_anything()
            && reading.embedder.is_none()
            && (reading.needs_numbers || !is_image_shape(shape))
    };
    in_pool(options.threads, || match sources.each_ref().map(Source::as_array) {
        [Some((x, one)), Some((y, other))] if one == other && are_plain(one) => {
            on_arrays(&Pooled::new(x, y)?, x.columns(), options)
        }
        _ => on_sources(sources, None, &reading, options),
    })
}

/// Runs xssMMD on samples whose `responses` are held apart from their `covariates`.
///
/// The covariates of each sample are those of its responses' rows, in the same order, and then those of
/// its unlabelled rows. Where one table holds both, use [`test()`] with [`Options::responses`].
pub fn test_partly_labelled(
    responses: [Source; 2],
    covariates: [Source; 2],
    options: &Options,
) -> Result<Report> {
    let options = &options.clone().method(Method::Xss);
    options.check(true)?;
    let mut reading = options.reading()?;
    reading.responses.clear();
    reading.keeps_labels = true;
    in_pool(options.threads, || on_sources(responses, Some(covariates), &reading, options))
}

/// Runs all the work in one pool, which is quicker than waking one for each parallel step.
pub(crate) fn in_pool<T: Send>(
    threads: Option<usize>,
    work: impl FnOnce() -> Result<T> + Send,
) -> Result<T> {
    match threads.filter(|&count| {
        rayon::current_thread_index().is_none() || count != rayon::current_num_threads()
    }) {
        None => rayon::scope(|_| work()),
        Some(count) => {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(count).build();
            pool.map_err(|error| Error::Options(format!("cannot start {count} threads: {error}")))?
                .install(work)
        }
    }
}

fn new_run(sizes: (usize, usize), columns: usize, options: &Options) -> Run {
    let run = Run::new(sizes, columns, options.alpha, options.seed);
    match options.caller.interface {
        Interface::Python => Run { sources: ["x", "y"].map(Into::into), ..run },
        _ => run,
    }
}

/// Two arrays need no matching, which on wide ones would take much of the time.
fn on_arrays(pooled: &Pooled, columns: usize, options: &Options) -> Result<Report> {
    let mut comparison = Comparison::of_pooled(pooled, options.caller.interface.first_column())?;
    if options.chosen_method() == Method::Auto {
        comparison = comparison.at_one_precision();
    }
    methods::run(
        &comparison,
        Some(pooled),
        None,
        new_run(pooled.sizes(), columns, options),
        options,
    )
}

fn on_sources(
    sources: [Source; 2],
    apart: Option<[Source; 2]>,
    reading: &Reading,
    options: &Options,
) -> Result<Report> {
    let start = Instant::now();
    let Samples { comparison, mut covariates, origins, notes, .. } =
        Samples::read(sources, reading)?;
    let mut run = new_run(comparison.sizes(), comparison.names().len(), options);
    if covariates.is_some() {
        run.responses = comparison.names().into();
    }
    if let Some([v, w]) = apart {
        let read =
            |source, labelled, side| Covariates::read(source, labelled, side, reading.interface);
        covariates = Some([read(v, run.m, Side::X)?, read(w, run.n, Side::Y)?]);
    }
    for (name, origin) in run.sources.iter_mut().zip(&origins) {
        origin.path().into_iter().for_each(|path| *name = path.into());
    }
    let read = start.elapsed().as_secs_f64();

    let mut report = methods::run(&comparison, None, covariates.as_ref(), run, options)?;
    report.notes.splice(..0, notes);
    if let Some(typical) = report.explained.as_mut().and_then(|found| found.typical.as_mut()) {
        for (rows, origin) in
            [&mut typical.reference, &mut typical.current].into_iter().zip(&origins)
        {
            rows.dedup_by_key(|row| origin.row(row.row - 1));
            for row in rows {
                row.row = origin.row(row.row - 1) + 1;
                row.line = origin.line(row.row - 1);
                row.file = origin.file(row.row - 1).map(|file| file.display().to_string());
            }
        }
    }
    report.seconds = Some(Seconds { read, test: start.elapsed().as_secs_f64() - read });
    Ok(report)
}
