//! The files and the pages of the two lessons.

use std::io;
use std::path::Path;

use experiment::{MeanVariance, PriorDraws};
use ndarray::Array2;
use serde_json::{Value, json};

use crate::page::{Page, Section, Table};
use crate::plot::{BLUE, Figure, GREY, Mark, Panel, RED, Raster, SKY, Scale, Shape, WHITE, contour, points};
use crate::sheet::Sheet;

/// The share of the posterior inside the contour.
const ENCLOSED: f64 = 0.9;

pub(crate) fn mean_variance(lesson: &MeanVariance, folder: &Path) -> io::Result<(Page, Value)> {
    let mut sheet = Sheet::create(&folder.join("marginal.csv"), &["log_v", "prior", "posterior"])?;
    for (k, &log_v) in lesson.axes[1].iter().enumerate() {
        sheet.row([log_v, lesson.marginal_prior[k], lesson.marginal[k]])?;
    }
    sheet.finish()?;
    let mut sheet = Sheet::create(&folder.join("draws.csv"), &["mu", "log_v"])?;
    lesson.draws.iter().try_for_each(|draw| sheet.row(*draw))?;
    sheet.finish()?;
    let [mu, log_v] = lesson.joint_map;
    let peak = lesson.marginal_peak;
    let joint = format!(
        "One value, {}, comes from a normal distribution of unknown mean mu and variance v. The density is highest in \
         the narrow neck, where mu matches the datum and v is small. Few draws land there, because the neck has little area.",
        lesson.datum
    );
    let marginal = "Adding up over mu counts every mean that a variance allows. Large variances allow many, so the peak moves up.";
    let rows = [("joint MAP", format!("{mu:.4}"), log_v), ("marginal peak", String::new(), peak)];
    let table = Table::new(
        &["", "mu", "log v"],
        rows.map(|(name, mu, log_v)| vec![name.into(), mu, format!("{log_v:.4}")]),
    );
    let sections = vec![
        Section::new("The joint posterior", joint).figure("joint.svg", &surfaces(lesson))?,
        Section::new("The marginal of log v", marginal)
            .figure("marginal.svg", &marginal_figure(lesson))?
            .main_table(table),
    ];
    let lead =
        format!("The joint MAP has log v = {log_v:.2}, and the marginal posterior peaks at {peak:.2}.");
    let summary = json!({
        "task": "mean-variance",
        "log_evidence": lesson.log_evidence,
        "joint_map": { "mu": mu, "log_v": log_v },
        "marginal_peak": { "log_v": peak },
    });
    Ok((Page { lead, sections, ..Page::default() }, summary))
}

fn enclosing_level(density: &Array2<f64>) -> f64 {
    let mut sorted: Vec<f64> = density.iter().copied().collect();
    sorted.sort_unstable_by(|a, b| b.total_cmp(a));
    let mut remaining = ENCLOSED * density.sum();
    let mut is_reached = |value: &f64| {
        remaining -= value;
        remaining <= 0.0
    };
    sorted.into_iter().find(|value| is_reached(value)).unwrap_or(0.0)
}

fn surfaces(lesson: &MeanVariance) -> Figure {
    let [mu, log_v] = &lesson.axes;
    let panel = |title: &str, values: &Array2<f64>, marks| {
        let scale = Scale::linear("", values.iter().copied());
        let raster = Raster { values: values.clone(), colours: colorous::INFERNO, scale, has_key: false };
        let axes = (Scale::linear("mu", mu.iter().copied()), Scale::linear("log v", log_v.iter().copied()));
        Panel { raster: Some(raster), ..Panel::new(axes.0, axes.1, marks).titled(title) }
    };
    let line = contour(mu, log_v, &lesson.posterior, enclosing_level(&lesson.posterior));
    let map = lesson.joint_map.into();
    let marks = vec![
        Mark::new(Shape::Segments(line), WHITE, 1.0).labelled("90% of the posterior"),
        Mark::new(Shape::Dots(lesson.draws.iter().map(|&draw| draw.into()).collect()), SKY, 2.5)
            .labelled("draws"),
        Mark::new(Shape::Cross(map), RED, 5.0).labelled("joint MAP"),
    ];
    let panels = [
        ("Prior", &lesson.prior, Vec::new()),
        ("Likelihood", &lesson.likelihood, Vec::new()),
        ("Posterior", &lesson.posterior, marks),
    ];
    Figure::grid(panels.map(|(title, values, marks)| panel(title, values, marks)).into(), 235.0)
}

fn marginal_figure(lesson: &MeanVariance) -> Figure {
    let log_v = &lesson.axes[1];
    let marks = vec![
        Mark::new(Shape::Upright(lesson.joint_map[1]), RED, 1.75).labelled("joint MAP"),
        Mark::new(Shape::Upright(lesson.marginal_peak), BLUE, 1.25).labelled("marginal peak"),
        Mark::new(Shape::Dashed(points(log_v, &lesson.marginal_prior)), GREY, 1.5).labelled("prior"),
        Mark::new(Shape::Line(points(log_v, &lesson.marginal)), BLUE, 2.25).labelled("posterior"),
    ];
    let heights = Scale::heights("density", lesson.marginal.iter().chain(&lesson.marginal_prior).copied());
    Figure::single(Panel::new(Scale::linear("log v", log_v.iter().copied()), heights, marks), 260.0)
}

pub(crate) fn prior_draws(lesson: &PriorDraws, folder: &Path) -> io::Result<(Page, Value)> {
    let names: Vec<&str> = lesson.fields.iter().map(|field| &*field.name).collect();
    let mut sheet = Sheet::create(&folder.join("draws.csv"), &[&["x", "white_noise"], &names[..]].concat())?;
    for (k, &x) in lesson.x.iter().enumerate() {
        sheet
            .row([x, lesson.noise[k]].into_iter().chain(lesson.fields.iter().map(|field| field.values[k])))?;
    }
    sheet.finish()?;
    let up = Scale::linear("f(x)", lesson.fields.iter().flat_map(|field| field.values.iter().copied()))
        .padded(0.05);
    let panels = lesson.fields.iter().map(|field| {
        let line = Mark::new(Shape::Line(points(&lesson.x, &field.values)), BLUE, 1.5);
        Panel::new(Scale::linear("x", lesson.x.iter().copied()), up.clone(), vec![line]).titled(&field.name)
    });
    let text = "Each field is the square root of its covariance times the same white noise. Only the kernel differs.";
    let section = Section::new("Fields from the prior", text)
        .figure("fields.svg", &Figure::grid(panels.collect(), 220.0))?;
    let lead = format!("One vector of white noise on {} points gives: {}.", lesson.x.len(), names.join(", "));
    let summary = json!({ "task": "prior-draws", "points": lesson.x.len(), "fields": names });
    Ok((Page { lead, sections: vec![section], ..Page::default() }, summary))
}
