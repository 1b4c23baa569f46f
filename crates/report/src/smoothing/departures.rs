//! The sections on how the data depart from one smooth curve with even noise, and on the models that were weighed.

use std::io;

use experiment::figures::{interval, percent};
use experiment::{FoundJump, Layout, Smoothing, Summary};

use super::answers::places;
use super::curve::across;
use crate::page::{Section, Table};
use crate::plot::{BLUE, Figure, Mark, Panel, Scale, Shape, points};

/// A noise that changes by a smaller ratio would be drawn as a flat line.
const VISIBLE_RATIO: f64 = 1.2;
/// A model with less probability is not listed.
const FAINT: f64 = 0.005;

pub(super) fn jumps(smoothing: &Smoothing) -> Option<Section> {
    let row = |FoundJump { probability, place, size }: &FoundJump| {
        let [from, at, to] = places(smoothing, *place);
        let [least, size, most] = interval(size.q025, size.mean, size.q975);
        vec![at, format!("{from} to {to}"), size, format!("{least} to {most}"), percent(*probability)]
    };
    let header = ["jump at", "95% within", "size", "95% within", "probability"];
    let table = Table::new(&header, smoothing.summary.jumps.iter().map(row));
    let text = "Steps that the curve may have. Each place and size is given that there is a step.";
    (!table.rows.is_empty()).then(|| Section::new("Jumps", text).main_table(table))
}

/// The noise along x, if it changes.
pub(super) fn noise(smoothing: &Smoothing) -> io::Result<Option<Section>> {
    let data = smoothing.fit.data();
    let curve = &smoothing.shown().curve;
    let [least, most] = [f64::min, f64::max].map(|end| curve.noise_sd.iter().copied().fold(f64::NAN, end));
    if smoothing.layout != Layout::Line || !data.family.is_gaussian() || most <= VISIBLE_RATIO * least {
        return Ok(None);
    }
    let x = curve.points.column(0).to_vec();
    let label = format!("noise in {}", super::curve::function(data));
    let line = Mark::new(Shape::Line(points(&x, &curve.noise_sd)), BLUE, 2.0);
    let upward = Scale::linear(&label, [0.0, 1.05 * most]);
    let figure = Figure::single(Panel::new(across(data, 0, x).padded(0.01), upward, vec![line]), 160.0);
    let text = "The standard deviation of a new observation about the curve, unless it is an outlier.";
    Section::new("The noise", text).figure("noise.svg", &figure).map(Some)
}

pub(super) fn models(summary: &Summary) -> Option<Section> {
    let listed = summary.models.iter().filter(|model| model.probability > FAINT);
    let rows = listed.map(|model| vec![model.description.clone(), percent(model.probability)]);
    let text = "The curve averages over these models, each weighted by its evidence and its prior odds.";
    (summary.models.len() > 1)
        .then(|| Section::new("Models", text).table(Table::new(&["model", "probability"], rows)))
}
