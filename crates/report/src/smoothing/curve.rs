//! The figure of the function: a curve, a map, or slices.

use std::ops::Range;

use experiment::{Band, Data, Drawn, Layout, Smoothing};
use ndarray::{Array2, s};

use crate::plot::{BLUE, Figure, GREY, INK, Mark, Panel, RED, Raster, SKY, Scale, Shape, WHITE, points};

/// More data than this are shown as a sample, in front of their whole range.
const MOST_DOTS: usize = 2500;
const MOST_ERROR_BARS: usize = 600;
const MOST_DRAWS: usize = 8;
/// Beyond this many points, draws would only thicken the curve.
const MOST_DRAWN_POINTS: usize = 3000;

pub(super) fn figure(smoothing: &Smoothing) -> Figure {
    let (data, shown) = (smoothing.fit.data(), smoothing.shown());
    match smoothing.layout {
        Layout::Line => Figure::single(line(data, shown), 380.0),
        Layout::Map(columns, rows) => map(data, shown, (columns, rows)),
        Layout::Slices(length) => {
            let y = Scale::linear(&data.output, edges(&shown.curve.function)).padded(0.04);
            let slice = |(input, name): (usize, &String)| {
                let (x, marks) = posterior(shown, input, input * length..(input + 1) * length, 0);
                Panel::new(Scale::linear(name, x), y.clone(), marks)
            };
            Figure::grid(data.inputs.iter().enumerate().map(slice).collect(), 180.0)
        }
    }
}

fn edges(bands: &[Band]) -> impl Iterator<Item = f64> {
    bands.iter().flat_map(|band| [band.q025, band.q975])
}

/// An input's values at the data, in the user's coordinates.
fn along(data: &Data, input: usize) -> impl Iterator<Item = f64> {
    data.dataset.x.along(input).iter().map(move |x| x + data.dataset.origin[input])
}

/// The x of some rows, and their band, draws and mean.
fn posterior(
    Drawn { curve, draws }: &Drawn,
    input: usize,
    rows: Range<usize>,
    most_draws: usize,
) -> (Vec<f64>, Vec<Mark>) {
    let (x, bands) = (curve.points.slice(s![rows.clone(), input]).to_vec(), &curve.function[rows.clone()]);
    let band = Shape::Band(x.iter().zip(bands).map(|(&x, band)| (x, band.q025, band.q975)).collect());
    let mut marks = vec![Mark::new(band, SKY, 0.0).faded(0.45).labelled("95% band")];
    for draw in draws.columns().into_iter().take(most_draws) {
        marks.push(
            Mark::new(Shape::Line(points(&x, draw.slice(s![rows.clone()]))), BLUE, 0.75)
                .faded(0.4)
                .labelled("draws"),
        );
    }
    let width = if x.len() > MOST_DRAWN_POINTS { 1.0 } else { 2.25 };
    marks.push(
        Mark::new(Shape::Line(points(&x, bands.iter().map(|band| &band.mean))), BLUE, width).labelled("mean"),
    );
    (x, marks)
}

fn line(data: &Data, shown: &Drawn) -> Panel {
    let (curve, set, count) = (&shown.curve, &data.dataset, shown.curve.function.len());
    let (x, mut fitted) =
        posterior(shown, 0, 0..count, if count > MOST_DRAWN_POINTS { 0 } else { MOST_DRAWS });
    let observed = x.iter().zip(&curve.observation).map(|(&x, band)| (x, band.q025, band.q975));
    let mut marks =
        vec![Mark::new(Shape::Band(observed.collect()), SKY, 0.0).faded(0.16).labelled("95% of new data")];
    let stride = set.count().div_ceil(MOST_DOTS);
    let sample: Vec<(f64, f64)> = along(data, 0).zip(set.y.iter().copied()).step_by(stride).collect();
    let mut extent: Vec<f64> = edges(&curve.observation).collect();
    if stride > 1 {
        let range = envelope(data);
        extent.extend(range.iter().flatten().map(|(_, y)| y));
        marks.insert(
            0,
            Mark::new(Shape::Segments(range), GREY, 1.0).faded(0.25).labelled("range of the data"),
        );
    } else if let Some(err) = set.err.as_ref().filter(|_| sample.len() <= MOST_ERROR_BARS) {
        let bars = sample.iter().zip(err).map(|(&(x, y), err)| [(x, y - err), (x, y + err)]);
        marks.push(Mark::new(Shape::Segments(bars.collect()), INK, 0.75).faded(0.4));
    }
    extent.extend(sample.iter().map(|(_, y)| y));
    let (radius, opacity) = if sample.len() > 400 { (1.25, 0.45) } else { (2.25, 0.8) };
    let label = if stride > 1 { format!("1 in {stride} of the data") } else { "data".into() };
    marks.push(fitted.remove(0));
    marks.push(Mark::new(Shape::Dots(sample), INK, radius).faded(opacity).labelled(&label));
    if let Some(map) = &curve.joint_map {
        extent.extend(map);
        marks.push(Mark::new(Shape::Line(points(&x, map)), RED, 1.25).labelled("joint MAP"));
    }
    marks.append(&mut fitted);
    marks.extend(
        curve
            .truth
            .iter()
            .map(|truth| Mark::new(Shape::Dashed(points(&x, truth)), INK, 1.5).labelled("truth")),
    );
    let ends = [set.origin[0], set.origin[0] + set.spans[0]];
    let across = Scale::linear(&data.inputs[0], x.into_iter().chain(ends)).padded(0.01);
    Panel::new(across, Scale::linear(&data.output, extent).padded(0.04), marks)
}

/// From the lowest to the highest datum in each column of pixels.
fn envelope(data: &Data) -> Vec<[(f64, f64); 2]> {
    const COLUMNS: f64 = 820.0;
    let (set, mut columns) = (&data.dataset, Vec::<[(f64, f64); 2]>::new());
    let mut end = f64::NEG_INFINITY;
    for (x, &y) in along(data, 0).zip(&set.y) {
        match columns.last_mut() {
            Some([low, high]) if x < end => (low.1, high.1) = (low.1.min(y), high.1.max(y)),
            _ => {
                columns.push([(x, y); 2]);
                end = x + set.spans[0] / COLUMNS;
            }
        }
    }
    columns
}

fn map(data: &Data, Drawn { curve, .. }: &Drawn, shape: (usize, usize)) -> Figure {
    let stride = data.dataset.count().div_ceil(MOST_DOTS);
    let panel = |title: &str, colours, value: fn(&Band) -> f64| {
        let values = Array2::from_shape_fn(shape, |(i, j)| value(&curve.function[i * shape.1 + j]));
        let raster =
            Raster { scale: Scale::linear("", values.iter().copied()), values, colours, has_key: true };
        // Each pixel of the image is centred on its point.
        let axis = |input: usize, count: usize| {
            Scale::linear(&data.inputs[input], curve.points.column(input).to_vec())
                .padded(0.5 / (count - 1) as f64)
        };
        let dots = |colour, radius| {
            Mark::new(
                Shape::Dots(along(data, 0).zip(along(data, 1)).step_by(stride).collect()),
                colour,
                radius,
            )
        };
        let marks = vec![dots(WHITE, 2.0), dots(INK, 1.25).labelled("data")];
        Panel { raster: Some(raster), ..Panel::new(axis(0, shape.0), axis(1, shape.1), marks).titled(title) }
    };
    let mean = panel(&format!("mean of {}", data.output), colorous::VIRIDIS, |band| band.mean);
    Figure::grid(vec![mean, panel("standard deviation", colorous::MAGMA, |band| band.sd)], 320.0)
}
