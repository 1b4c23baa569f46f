//! The figure of a function of two inputs: the data, the mean, the uncertainty and a draw.

use colorous::{Gradient, MAGMA, VIRIDIS};
use experiment::{Drawn, Link, Smoothing};
use ndarray::Array2;

use super::curve::{across, fitted, middle, quantity};
use crate::plot::{Figure, INK, Mark, Panel, Raster, Scale, Shape, WHITE};

/// More places than this would hide a map, so only the data's own panel shows them.
const MOST_PLACES: usize = 600;
/// The most pixels along a side.
const MOST_PIXELS: usize = 512;
/// Inputs whose ranges differ by more than this factor are taken to have different units.
const MOST_ELONGATED: f64 = 8.0;

pub(super) fn figure(smoothing: &Smoothing, shape: (usize, usize)) -> Figure {
    let data = smoothing.fit.data();
    let Drawn { curve, draws } = smoothing.shown();
    let x = &data.given.x;
    let counts = [shape.0, shape.1];
    // Each pixel of an image is centred on its point.
    let axes = [0, 1].map(|input| {
        across(data, input, curve.points.column(input).to_vec()).padded(0.5 / (counts[input] - 1) as f64)
    });
    let side = |input: usize| {
        let points = curve.points.column(input);
        (points[points.len() - 1] - points[0]).abs() * counts[input] as f64 / (counts[input] - 1) as f64
    };
    let has_one_unit = |aspect: &f64| {
        aspect.max(aspect.recip()) <= MOST_ELONGATED && !data.log_x && x.iter().all(|input| !input.is_date())
    };
    let aspect = Some(side(0) / side(1)).filter(has_one_unit);
    let pixels = counts.map(|count| count.min(MOST_PIXELS));
    let image = |value: &dyn Fn(usize) -> f64| {
        let point = |input: usize, pixel: usize| (2 * pixel + 1) * counts[input] / (2 * pixels[input]);
        Array2::from_shape_fn(pixels, |(i, j)| value(point(0, i) * shape.1 + point(1, j)))
    };
    let mean = image(&|k| data.response(curve.function[k].mean));
    let draw = (draws.ncols() > 0).then(|| image(&|k| data.response(draws[(k, 0)])));
    let shown = || mean.iter().chain(draw.iter().flatten()).copied();
    let values = if data.log_y { Scale::log("", shown()) } else { Scale::linear("", shown()) };
    let places: Vec<_> =
        fitted(data).map(|row| (x[0].values[row], x[1].values[row])).take(MOST_PLACES + 1).collect();
    let panel = |title: &str, values: Array2<f64>, colours: Gradient, scale: Scale| {
        let dots = [(WHITE, 1.75), (INK, 1.0)]
            .map(|(colour, radius)| Mark::new(Shape::Dots(places.clone()), colour, radius));
        let marks = if places.len() > MOST_PLACES { Vec::new() } else { dots.into() };
        let raster = Some(Raster { values, colours, scale, has_key: true });
        Panel { raster, aspect, ..Panel::new(axes[0].clone(), axes[1].clone(), marks).titled(title) }
    };
    let spread = match data.link() {
        Link::Identity => "standard deviation",
        Link::Log => "standard deviation of the log",
        Link::Logit => "standard deviation of the log odds",
    };
    let sd = image(&|k| curve.function[k].sd);
    let of_sd = Scale::linear("", sd.iter().copied());
    let observed = Panel {
        marks: Vec::new(),
        ..panel(
            &format!("the data: {}", data.given.y.name),
            binned(smoothing, &axes, pixels),
            VIRIDIS,
            values.clone(),
        )
    };
    let mut panels = vec![
        observed,
        panel(&format!("{}: {}", middle(data), quantity(data)), mean, VIRIDIS, values.clone()),
        panel(spread, sd, MAGMA, of_sd),
    ];
    panels.extend(draw.map(|draw| panel("one draw", draw, VIRIDIS, values.clone())));
    for (title, function) in [("joint MAP", &curve.joint_map), ("truth", &curve.truth)] {
        panels.extend(
            function.iter().map(|function| {
                panel(title, image(&|k| data.response(function[k])), VIRIDIS, values.clone())
            }),
        );
    }
    Figure { columns: if aspect.is_some_and(|aspect| aspect > 2.5) { 1 } else { 2 }, panels, height: 340.0 }
}

/// The mean of the data in each pixel, or NaN where there are none.
fn binned(smoothing: &Smoothing, axes: &[Scale; 2], pixels: [usize; 2]) -> Array2<f64> {
    let data = smoothing.fit.data();
    let mut sums = Array2::from_elem(pixels, (0.0, 0.0));
    for row in fitted(data) {
        let pixel = |input: usize| {
            (axes[input].fraction(data.given.x[input].values[row]) * pixels[input] as f64).floor() as isize
                as usize
        };
        if let Some((sum, count)) = sums.get_mut([pixel(0), pixel(1)]) {
            (*sum, *count) = (*sum + smoothing.datum(row), *count + 1.0);
        }
    }
    sums.mapv(|(sum, count)| sum / count)
}
