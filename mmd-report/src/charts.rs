//! The geometry of the page's charts. Lengths are percentages of a chart's width or height.

use mmd_core::extension::normal_tail;
use mmd_drift::{Distribution, Format};
use serde::Serialize;

use crate::{KernelRow, Report, Role};

const NULL_BINS: usize = 40;

/// The observed statistic is drawn to scale up to this many times the null values' range beyond them.
const REACH: f64 = 1.5;

fn percent(share: f64) -> f64 {
    if share.is_finite() { (1000.0 * share).round() / 10.0 } else { 0.0 }
}

/// Upright bars above an axis.
#[derive(Serialize)]
pub struct Histogram {
    /// For each bin, its height in each series and what it holds.
    bins: Vec<(Vec<f64>, String)>,
    /// Places along the axis, with their labels.
    ticks: Vec<(f64, String)>,
}

/// The null values, and where the observed statistic falls.
#[derive(Serialize)]
pub struct Null {
    histogram: Histogram,
    place: f64,
    is_beyond: bool,
}

impl Null {
    /// Without null values, it shows the standard normal distribution.
    pub fn new(Report { null_values, statistic, .. }: &Report) -> Self {
        let bounds = null_values
            .iter()
            .map(|&value| (value, value))
            .reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        let (low, high) = bounds.unwrap_or((-3.5, 3.5));
        let range =
            if high > low { high - low } else { (statistic - low).abs().max(low.abs()).max(1e-3) };
        let is_beyond = !(low - REACH * range..=high + REACH * range).contains(statistic);
        let shown = if is_beyond {
            statistic.clamp(low - range / 2.0, high + range / 2.0)
        } else {
            *statistic
        };
        let (start, end) = (low.min(shown) - range / 20.0, high.max(shown) + range / 20.0);
        let edge = |k: usize| start + (end - start) * k as f64 / NULL_BINS as f64;

        let mut shares = [0.0; NULL_BINS];
        for value in null_values {
            shares[(((value - start) / (end - start) * NULL_BINS as f64) as usize)
                .min(NULL_BINS - 1)] += 1.0 / null_values.len() as f64;
        }
        if null_values.is_empty() {
            shares = std::array::from_fn(|k| normal_tail(edge(k)) - normal_tail(edge(k + 1)));
        }
        let highest = shares.into_iter().fold(0.0, f64::max);
        let bins =
            shares.map(|share| (vec![percent(share / highest)], Format::Share.write(share))).into();

        let power = 10_f64.powf((end - start).log10().floor());
        let step = [0.2, 0.5, 1.0]
            .map(|factor| factor * power)
            .into_iter()
            .find(|step| (end - start) / step < 7.5)
            .unwrap_or(2.0 * power);
        let values = (0..8).map(|k| ((start / step).ceil() + f64::from(k)) * step);
        let to_scale =
            if is_beyond { low - range / 20.0..=high + range / 20.0 } else { start..=end };
        let place = |value: f64| percent((value - start) / (end - start));
        let ticks = values
            .filter(|value| to_scale.contains(value))
            .map(|value| (place(value), Format::Number.write_to(value, step)));
        Self {
            histogram: Histogram { bins, ticks: ticks.collect() },
            place: place(shown),
            is_beyond,
        }
    }
}

/// One column in both samples.
#[derive(Serialize)]
pub struct Shape {
    caption: Option<String>,
    histogram: Option<Histogram>,
    /// Level bars: a name, and for each sample a length and its label.
    bars: Vec<(String, [(f64, String); 2])>,
}

impl Shape {
    /// For each of some columns, two gaps between shares of rows.
    pub fn of_gaps(gaps: &[(String, [f64; 2])]) -> Self {
        let mut distribution = Distribution::default();
        distribution.bars = gaps.iter().take(12).cloned().collect();
        Self::new(&distribution)
    }

    pub fn new(Distribution { bins, edges, bars, caption, .. }: &Distribution) -> Self {
        let highest = bins.iter().flatten().copied().fold(0.0, f64::max);
        let bin = |(k, shares): (usize, &[f64; 2])| {
            let [reference, current] = shares.map(|share| Format::Share.write(share));
            let heights = shares.iter().map(|share| percent(share / highest)).collect();
            (heights, format!("{} to {}: {reference} → {current}", edges[k], edges[k + 1]))
        };
        // A card has room for about 40 letters of labels.
        let longest = edges.iter().map(|edge| edge.chars().count()).max().unwrap_or(0);
        let every = (edges.len() * (longest + 4)).div_ceil(44).max(1);
        let ticks = edges
            .iter()
            .enumerate()
            .skip(every / 2)
            .step_by(every)
            .map(|(k, edge)| (percent(k as f64 / bins.len() as f64), edge.clone()));
        let histogram =
            Histogram { bins: bins.iter().enumerate().map(bin).collect(), ticks: ticks.collect() };

        let longest = bars
            .iter()
            .flat_map(|(_, shares)| *shares)
            .fold(if bins.is_empty() { 0.0 } else { 0.5 }, f64::max);
        let bar = |share: f64| (percent(share / longest), Format::Share.write(share));
        let bars = bars.iter().map(|(name, shares)| (name.clone(), shares.map(bar))).collect();
        Self { caption: caption.clone(), histogram: (!bins.is_empty()).then_some(histogram), bars }
    }
}

/// The kernels of one family or view, from the narrowest.
#[derive(Serialize)]
pub struct Family {
    name: String,
    /// The bandwidth, MMD², the measure of evidence, and its length.
    rows: Vec<(String, String, String, f64)>,
}

/// The name of the measure of evidence, and the families.
pub fn families(kernels: &[KernelRow]) -> (&'static str, Vec<Family>) {
    let name = |row: &KernelRow| match &row.role {
        Role::InView { view, .. } => format!("{}, {view} view", row.kernel),
        _ => row.kernel.clone(),
    };
    // Each measure has a length that is full only for strong evidence.
    let measure = |row: &KernelRow| match row.role {
        Role::Term { share } => ("share", Format::Share.write(share), share, 0.0),
        Role::Test { p_value, .. } => ("p", Format::Number.write(p_value), -p_value.log10(), 3.0),
        Role::InView { z, .. } => ("z", format!("{z:.1}"), z.max(0.0), 5.0),
    };
    let full = kernels
        .iter()
        .map(measure)
        .fold(0.0, |full: f64, (_, _, length, least)| full.max(length).max(least));
    let row = |row: &KernelRow| {
        let (_, text, length, _) = measure(row);
        let bandwidth = row.bandwidth.map(|bandwidth| Format::Number.write(bandwidth));
        (
            bandwidth.unwrap_or_default(),
            Format::Number.write(row.mmd2),
            text,
            percent(length / full),
        )
    };
    let family =
        |rows: &[KernelRow]| Family { name: name(&rows[0]), rows: rows.iter().map(row).collect() };
    (
        kernels.first().map_or("", |row| measure(row).0),
        kernels.chunk_by(|a, b| name(a) == name(b)).map(family).collect(),
    )
}
