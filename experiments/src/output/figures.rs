//! SVG figures.

use anyhow::Result;
use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::histograms::Bin;
use super::rates::Rate;
use super::rows_saved::{POWER, Scenario};
use super::spaced;
use crate::methods::ALPHA;
use crate::table::{Table, View};

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;

const WIDTH: u32 = 960;
const FONT: (&str, u32) = ("sans-serif", 16);
const GRID: RGBColor = RGBColor(232, 232, 232);
const BAR: RGBColor = RGBColor(86, 180, 233);
const GREY: RGBColor = RGBColor(110, 110, 110);

/// The papers' forms take colours in one order and the defaults in another, so that each keeps its own.
fn colour(method: usize, table: &Table) -> RGBColor {
    const PAPER: &[u32] = &[
        0x0072b2, 0xd55e00, 0x009e73, 0xe69f00, 0x56b4e9, 0xcc79a7, 0x8c564b, 0x8f8f8f, 0x332288,
        0x66a61e, 0xb8860b, 0x006060, 0xff7f7f, 0x882255,
    ];
    const DEFAULT: &[u32] =
        &[0x000000, 0x7b2fbe, 0xe0004d, 0x9aa000, 0x00c8c8, 0xff8c00, 0x1e64ff, 0x00a040];
    let is_default = table.methods[method].is_default();
    let rank =
        table.methods[..method].iter().filter(|other| other.is_default() == is_default).count();
    let colours = if is_default { DEFAULT } else { PAPER };
    let [_, red, green, blue] = colours[rank % colours.len()].to_be_bytes();
    RGBColor(red, green, blue)
}

fn figure(title: &str, height: u32, draw: impl FnOnce(Area) -> Result<()>) -> Result<String> {
    let mut svg = String::new();
    let root = SVGBackend::with_string(&mut svg, (WIDTH, height)).into_drawing_area();
    root.fill(&WHITE)?;
    draw(root.margin(10, 5, 10, 10).titled(title, (FONT.0, 22))?)?;
    root.present()?;
    drop(root);
    Ok(svg)
}

fn text(side: HPos) -> TextStyle<'static> {
    TextStyle::from(FONT.into_font()).pos(Pos::new(side, VPos::Center))
}

/// Without the zeros that a fixed precision would add.
fn number(value: &f64) -> String {
    ((value * 1e4).round() / 1e4 + 0.0).to_string()
}

/// `rates` go setting by setting.
pub fn rates(table: &Table, rates: &[Rate]) -> Result<String> {
    let highest = rates
        .iter()
        .map(|rate| rate.high.max(rate.published.unwrap_or(0.0)))
        .fold(2.0 * ALPHA, f64::max)
        * 1.03;
    let lines = (table.settings.len() * (5 * table.methods.len() + 14)) as u32;
    let height = if let View::Dots = table.view { (lines + 110).max(380) } else { 480 };
    let height = height.max(22 * table.methods.len() as u32 + 90);
    figure(&table.title, height, |area| {
        let longest =
            table.methods.iter().map(|method| spaced(&method.name).len()).max().unwrap_or(0);
        let (plot, key) = area.split_horizontally(WIDTH - 60 - 7 * longest.clamp(10, 60) as u32);
        legend(&key, table, rates.iter().any(|rate| rate.published.is_some()))?;
        match table.view {
            View::Curves(parameter) => curves(&plot, table, rates, parameter, highest),
            _ => dots(&plot, table, rates, highest),
        }
    })
}

fn legend(area: &Area, table: &Table, has_published: bool) -> Result<()> {
    let methods = table
        .methods
        .iter()
        .enumerate()
        .map(|(k, method)| (spaced(&method.name), 4, colour(k, table).filled()));
    let published = has_published.then(|| ("published".into(), 5, GREY.stroke_width(1)));
    for (line, (name, radius, style)) in (1..).zip(methods.chain(published)) {
        area.draw(&Circle::new((14, 22 * line), radius, style))?;
        area.draw(&Text::new(name, (26, 22 * line), text(HPos::Left)))?;
    }
    Ok(())
}

/// Draws a rate and its interval, and any published value as a ring, where `place` puts them.
fn mark(
    plot: &DrawingArea<SVGBackend, Cartesian2d<Axis, Axis>>,
    rate: &Rate,
    colour: RGBColor,
    place: impl Fn(f64) -> (f64, f64),
) -> Result<()> {
    plot.draw(&PathElement::new([place(rate.low), place(rate.high)], colour.mix(0.6)))?;
    plot.draw(&Circle::new(place(rate.power), 3, colour.filled()))?;
    Ok(rate.published.map_or(Ok(()), |value| plot.draw(&Circle::new(place(value), 5, colour)))?)
}

type Axis = plotters::coord::types::RangedCoordf64;

/// From −½ to ½, so that methods do not hide each other.
fn dodge(method: usize, table: &Table) -> f64 {
    (method as f64 + 0.5) / table.methods.len() as f64 - 0.5
}

fn curves(area: &Area, table: &Table, rates: &[Rate], parameter: &str, highest: f64) -> Result<()> {
    let places: Vec<f64> = table.settings.iter().map(|setting| setting.parameter).collect();
    let (first, last) = (places[0], places[places.len() - 1]);
    let gap = (last - first).max(1e-9) * 0.03;
    let mut chart = ChartBuilder::on(area);
    let chart = chart.margin(10).x_label_area_size(45).y_label_area_size(60);
    let mut chart = chart.build_cartesian_2d(first - gap..last + gap, 0.0..highest)?;
    let mut mesh = chart.configure_mesh();
    mesh.max_light_lines(0)
        .bold_line_style(GRID)
        .label_style(FONT)
        .x_labels(places.len().max(6) + 2);
    mesh.x_label_formatter(&number)
        .y_label_formatter(&number)
        .x_desc(parameter)
        .y_desc("share that reject")
        .draw()?;
    let plot = chart.plotting_area();
    plot.draw(&PathElement::new([(first - gap, ALPHA), (last + gap, ALPHA)], GREY))?;
    for method in 0..table.methods.len() {
        let own = rates[method..].iter().step_by(table.methods.len());
        let points = places.iter().map(|place| place + gap * dodge(method, table)).zip(own);
        plot.draw(&PathElement::new(
            Vec::from_iter(points.clone().map(|(x, rate)| (x, rate.power))),
            colour(method, table),
        ))?;
        points.into_iter().try_for_each(|(x, rate)| {
            mark(plot, rate, colour(method, table), |value| (x, value))
        })?;
    }
    Ok(())
}

fn dots(area: &Area, table: &Table, rates: &[Rate], highest: f64) -> Result<()> {
    let bottom = -(table.settings.len() as f64);
    let mut chart = ChartBuilder::on(area);
    let mut chart = chart
        .margin(10)
        .margin_left(340)
        .x_label_area_size(45)
        .build_cartesian_2d(0.0..highest, bottom..0.0)?;
    let mut mesh = chart.configure_mesh();
    mesh.max_light_lines(0).bold_line_style(GRID).label_style(FONT).disable_y_mesh().x_labels(8);
    mesh.x_label_formatter(&number).x_desc("share of repetitions").draw()?;
    let plot = chart.plotting_area();
    plot.draw(&PathElement::new([(ALPHA, bottom), (ALPHA, 0.0)], GREY))?;
    for ((row, setting), rates) in (0..).zip(&table.settings).zip(rates.chunks(table.methods.len()))
    {
        let top = -f64::from(row);
        plot.draw(&PathElement::new([(0.0, top), (highest, top)], GRID))?;
        plot.draw(
            &(EmptyElement::at((0.0, top - 0.5))
                + Text::new(spaced(&setting.label), (-8, 0), text(HPos::Right))),
        )?;
        for (method, rate) in rates.iter().enumerate() {
            mark(plot, rate, colour(method, table), |value| {
                (value, top - 0.5 - 0.8 * dodge(method, table))
            })?;
        }
    }
    Ok(())
}

/// A panel for each scenario, with its sizes on a logarithmic axis.
pub fn power_curves(table: &Table, scenarios: &[Scenario]) -> Result<String> {
    let (lines, methods) = (scenarios.len().div_ceil(3), table.methods.len());
    figure(&format!("{}: power by rows a side", table.title), 60 + 190 * lines as u32, |area| {
        let (panels, key) = area.split_horizontally(WIDTH - 150);
        legend(&key, table, false)?;
        for (area, (name, sizes, rates)) in panels.split_evenly((lines, 3)).iter().zip(scenarios) {
            let (first, last) = (sizes[0].ln() - 0.1, sizes[sizes.len() - 1].ln() + 0.1);
            let mut chart = ChartBuilder::on(area);
            let chart =
                chart.caption(name, FONT).margin(8).x_label_area_size(22).y_label_area_size(36);
            let mut chart = chart.build_cartesian_2d(first..last, 0.0..1.02)?;
            let mut mesh = chart.configure_mesh();
            mesh.disable_mesh()
                .label_style(FONT)
                .x_labels(0)
                .y_labels(3)
                .y_label_formatter(&number)
                .draw()?;
            let plot = chart.plotting_area();
            plot.draw(&PathElement::new([(first, POWER), (last, POWER)], GREY))?;
            for size in sizes.iter().step_by(sizes.len().div_ceil(5)) {
                plot.draw(
                    &(EmptyElement::at((size.ln(), 0.0))
                        + Text::new(size.to_string(), (0, 13), text(HPos::Center))),
                )?;
            }
            for method in 0..methods {
                let points =
                    sizes.iter().map(|size| size.ln()).zip(rates[method..].iter().step_by(methods));
                plot.draw(&PathElement::new(
                    Vec::from_iter(points.clone().map(|(x, rate)| (x, rate.power))),
                    colour(method, table),
                ))?;
                points.into_iter().try_for_each(|(x, rate)| {
                    mark(plot, rate, colour(method, table), |value| (x, value))
                })?;
            }
        }
        Ok(())
    })
}

/// Each panel has a name, bars for the statistics, and a line for their limit.
pub fn histograms(title: &str, panels: &[(&String, &[Bin])]) -> Result<String> {
    figure(title, 400, |area| {
        for (area, (name, bins)) in area.split_evenly((1, panels.len())).iter().zip(panels) {
            let highest =
                bins.iter().map(|bin| bin.density.max(bin.limit)).fold(0.0, f64::max) * 1.05;
            let mut chart = ChartBuilder::on(area);
            let chart =
                chart.caption(name, FONT).margin(10).x_label_area_size(45).y_label_area_size(55);
            let mut chart =
                chart.build_cartesian_2d(bins[0].from..bins[bins.len() - 1].to, 0.0..highest)?;
            let mut mesh = chart.configure_mesh();
            mesh.disable_mesh()
                .label_style(FONT)
                .x_labels(8)
                .y_labels(6)
                .x_label_formatter(&number)
                .y_label_formatter(&number);
            mesh.x_desc("statistic (line: its limit)").y_desc("density").draw()?;
            let bar =
                |bin: &Bin| Rectangle::new([(bin.from, 0.0), (bin.to, bin.density)], BAR.filled());
            chart.draw_series(bins.iter().map(bar))?;
            let line = bins.iter().map(|bin| (bin.from.midpoint(bin.to), bin.limit));
            chart
                .plotting_area()
                .draw(&PathElement::new(Vec::from_iter(line), BLACK.stroke_width(2)))?;
        }
        Ok(())
    })
}
