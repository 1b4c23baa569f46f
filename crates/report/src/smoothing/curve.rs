//! The figure of the function along one input, or along each in turn.

use std::ops::Range;

use experiment::{Band, Drawn, Link, Smoothing};
use gp_inference::Data;
use ndarray::s;

use crate::plot::{BLUE, Figure, GREY, INK, Mark, Panel, Point, RED, SKY, Scale, Shape};

/// More data than this are shown as a sample, in front of their whole range.
pub(super) const MOST_DOTS: usize = 2500;
const MOST_ERROR_BARS: usize = 600;
const MOST_DRAWS: usize = 8;
/// Beyond this many points, draws would only thicken the curve.
const MOST_DRAWN_POINTS: usize = 3000;

pub(super) fn figure(smoothing: &Smoothing) -> Figure {
    Figure::single(line(smoothing, smoothing.shown(), MOST_DOTS), 380.0)
}

/// A panel for each input, with `length` points along it.
pub(super) fn slices(smoothing: &Smoothing, length: usize) -> Figure {
    let data = smoothing.fit.data();
    let shown = smoothing.shown();
    let y = upward(data, edges(data, &shown.curve.function));
    let slice = |input: usize| {
        let (x, marks) = posterior(data, shown, input, input * length..(input + 1) * length, 0);
        Panel::new(across(data, input, x), y.clone(), marks)
    };
    Figure::grid((0..data.inputs.len()).map(slice).collect(), 180.0)
}

/// The axis of an input.
pub(super) fn across(data: &Data, input: usize, values: impl IntoIterator<Item = f64>) -> Scale {
    let name = &data.given.x[input].title();
    match data.given.x[input].is_date() {
        true => Scale::dates(name, values),
        false if data.log_x => Scale::log(name, values),
        false => Scale::linear(name, values),
    }
}

/// What the response is called.
pub(super) fn quantity(data: &Data) -> String {
    match data.family.link() {
        Link::Identity => data.given.y.name.clone(),
        Link::Log => format!("rate of {}", data.given.y.name),
        Link::Logit => format!("probability of {}", data.given.y.name),
    }
}

/// What the response at the function's mean is called.
pub(super) fn middle(data: &Data) -> &'static str {
    match data.link() {
        Link::Identity => "mean",
        Link::Log => "geometric mean",
        Link::Logit => "median",
    }
}

/// What the function is called.
pub(super) fn function(data: &Data) -> String {
    match data.link() {
        Link::Identity => quantity(data),
        Link::Log => format!("log {}", quantity(data)),
        Link::Logit => format!("log odds of {}", data.given.y.name),
    }
}

fn upward(data: &Data, values: impl IntoIterator<Item = f64>) -> Scale {
    if data.log_y { Scale::log(&quantity(data), values) } else { Scale::linear(&quantity(data), values) }
        .padded(0.04)
}

/// The band of a new observation, in the units of the response.
fn new_data(data: &Data, x: &[f64], bands: &[Band]) -> Vec<(f64, f64, f64)> {
    let shown =
        |edge: f64| if data.family.is_discrete() { edge / data.usual_size } else { data.response(edge) };
    x.iter().zip(bands).map(|(&x, band)| (x, shown(band.q025), shown(band.q975))).collect()
}

fn edges(data: &Data, bands: &[Band]) -> impl Iterator<Item = f64> {
    bands.iter().flat_map(|band| [band.q025, band.q975]).map(|edge| data.response(edge))
}

/// The fitted rows, ascending in the first input.
pub(super) fn fitted(data: &Data) -> impl Iterator<Item = usize> + Clone {
    data.dataset.order.iter().map(|&row| row as usize)
}

fn band(data: &Data, x: &[f64], bands: &[Band]) -> Shape {
    Shape::Band(
        x.iter()
            .zip(bands)
            .map(|(&x, band)| (x, data.response(band.q025), data.response(band.q975)))
            .collect(),
    )
}

fn trace<'a>(data: &Data, x: &[f64], function: impl IntoIterator<Item = &'a f64>) -> Vec<Point> {
    x.iter().zip(function).map(|(&x, &value)| (x, data.response(value))).collect()
}

/// The x of some rows, and their band, draws and mean.
fn posterior(
    data: &Data,
    Drawn { curve, draws }: &Drawn,
    input: usize,
    rows: Range<usize>,
    most_draws: usize,
) -> (Vec<f64>, Vec<Mark>) {
    let x = curve.points.slice(s![rows.clone(), input]).to_vec();
    let bands = &curve.function[rows.clone()];
    let mut marks = vec![Mark::new(band(data, &x, bands), SKY, 0.0).faded(0.45).labelled("95% band")];
    for draw in draws.columns().into_iter().take(most_draws) {
        marks.push(
            Mark::new(Shape::Line(trace(data, &x, draw.slice(s![rows.clone()]))), BLUE, 0.75)
                .faded(0.4)
                .labelled("draws"),
        );
    }
    let width = if x.len() > MOST_DRAWN_POINTS { 1.0 } else { 2.0 };
    let label = middle(data);
    marks.push(
        Mark::new(Shape::Line(trace(data, &x, bands.iter().map(|band| &band.mean))), BLUE, width)
            .labelled(label),
    );
    (x, marks)
}

pub(crate) fn line(smoothing: &Smoothing, shown: &Drawn, most_dots: usize) -> Panel {
    let data = smoothing.fit.data();
    let curve = &shown.curve;
    let given = &data.given;
    let count = shown.curve.function.len();
    let (x, mut posterior) =
        posterior(data, shown, 0, 0..count, if count > MOST_DRAWN_POINTS { 0 } else { MOST_DRAWS });
    let new = new_data(data, &x, &curve.observation);
    let mut extent: Vec<f64> =
        new.iter().flat_map(|&(_, low, high)| [low, high]).chain(edges(data, &curve.function)).collect();
    // A single yes or no can nearly always be either.
    let is_telling = data.link() != Link::Logit || data.usual_size > 1.0;
    let new =
        is_telling.then(|| Mark::new(Shape::Band(new), SKY, 0.0).faded(0.16).labelled("95% of new data"));
    let mut marks: Vec<Mark> = new.into_iter().chain([posterior.remove(0)]).collect();
    let stride = given.y.values.len().div_ceil(most_dots);
    let datum = |row: usize| (given.x[0].values[row], smoothing.datum(row));
    let sample: Vec<Point> = fitted(data).step_by(stride).map(datum).collect();
    let excluded: Vec<Point> = data.excluded.iter().step_by(stride).map(|&row| datum(row as usize)).collect();
    extent.extend(sample.iter().chain(&excluded).map(|(_, y)| *y));
    let horizontal = across(data, 0, x.iter().chain(&given.x[0].values).copied()).padded(0.01);
    if stride > 1 && most_dots == MOST_DOTS {
        let range = envelope(fitted(data).map(datum), &horizontal);
        extent.extend(range.iter().flatten().map(|(_, y)| y));
        marks.insert(
            0,
            Mark::new(Shape::Segments(range), GREY, 1.0).faded(0.25).labelled("range of the data"),
        );
    } else if let Some(err) =
        given.err.as_ref().filter(|_| given.y.values.len() <= MOST_ERROR_BARS.min(most_dots))
    {
        let bars = fitted(data).filter(|&row| !err.values[row].is_nan()).map(|row| {
            let (x, y) = datum(row);
            let bar = err.values[row] * if data.log_y { y / data.shown(row) } else { 1.0 };
            [(x, y - bar), (x, y + bar)]
        });
        marks.push(Mark::new(Shape::Segments(bars.collect()), INK, 0.75).faded(0.4));
    }
    let (radius, opacity) =
        if sample.len() > 400 || most_dots < MOST_DOTS { (1.25, 0.55) } else { (2.25, 0.8) };
    let label = if stride > 1 && most_dots == MOST_DOTS {
        format!("1 in {stride} of the data")
    } else {
        "data".into()
    };
    marks.push(Mark::new(Shape::Dots(sample), INK, radius).faded(opacity).labelled(&label));
    marks.extend(
        (!excluded.is_empty())
            .then(|| Mark::new(Shape::Dots(excluded), RED, radius).faded(opacity).labelled("excluded")),
    );
    if let Some(map) = &curve.joint_map {
        extent.extend(map.iter().map(|&value| data.response(value)));
        marks.push(Mark::new(Shape::Line(trace(data, &x, map)), RED, 1.25).labelled("joint MAP"));
    }
    marks.append(&mut posterior);
    marks.extend(
        curve
            .truth
            .iter()
            .map(|truth| Mark::new(Shape::Dashed(trace(data, &x, truth)), INK, 1.5).labelled("truth")),
    );
    Panel::new(horizontal, upward(data, extent), marks)
}

/// From the lowest to the highest of ascending points in each column of pixels.
fn envelope(points: impl Iterator<Item = Point>, axis: &Scale) -> Vec<[Point; 2]> {
    const COLUMNS: f64 = 820.0;
    let mut columns = Vec::<[Point; 2]>::new();
    let mut end = f64::NEG_INFINITY;
    for (x, y) in points {
        match columns.last_mut() {
            Some([low, high]) if axis.fraction(x) < end => (low.1, high.1) = (low.1.min(y), high.1.max(y)),
            _ => {
                columns.push([(x, y); 2]);
                end = axis.fraction(x) + COLUMNS.recip();
            }
        }
    }
    columns
}
