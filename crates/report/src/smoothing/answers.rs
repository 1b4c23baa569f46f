//! The sections on what was asked of the curve, and on its residuals.

use std::io;

use experiment::figures::{interval, percent, rounded};
use experiment::{Band, Interval, Layout, Smoothing};
use series::Measure;

use super::curve::{MOST_DOTS, across};
use crate::page::{Section, Table};
use crate::plot::{BLUE, Figure, GREY, INK, Mark, Panel, RED, SKY, Scale, Shape, points};

fn band_panel(smoothing: &Smoothing, label: &str, bands: &[Band]) -> Panel {
    let x = smoothing.shown().curve.points.column(0).to_vec();
    let marks = vec![
        Mark::new(
            Shape::Band(x.iter().zip(bands).map(|(&x, band)| (x, band.q025, band.q975)).collect()),
            SKY,
            0.0,
        )
        .faded(0.45)
        .labelled("95% band"),
        Mark::new(Shape::Line(points(&x, bands.iter().map(|band| &band.mean))), BLUE, 1.5).labelled("mean"),
    ];
    let upward = Scale::linear(label, bands.iter().flat_map(|band| [band.q025, band.q975])).padded(0.04);
    Panel::new(across(smoothing.fit.data(), 0, x), upward, marks)
}

pub(super) fn sections(smoothing: &Smoothing) -> io::Result<Vec<Section>> {
    let data = smoothing.fit.data();
    let curve = &smoothing.shown().curve;
    let mut sections = Vec::new();
    let function = super::curve::function(data);
    if let Some(bands) = &curve.derivative {
        let unit = match data.given.x[0].measure {
            Measure::Date { .. } => "day".into(),
            Measure::Hours => "hour".into(),
            Measure::Seconds { .. } => "second".into(),
            Measure::Number => format!("unit of {}", data.inputs[0]),
        };
        let figure = Figure::single(band_panel(smoothing, &format!("{function} per {unit}"), bands), 240.0);
        sections.push(Section::new("The derivative", "").figure("derivative.svg", &figure)?);
    }
    if smoothing.layout == Layout::Line && !curve.terms.is_empty() {
        let panels =
            curve.terms.iter().map(|(name, bands)| band_panel(smoothing, &function, bands).titled(name));
        let text = "Each term on its own. A constant can move between the terms and the level, so a band may be much wider than the doubt about a term's shape.";
        sections.push(
            Section::new("Terms", text)
                .figure("terms.svg", &Figure { panels: panels.collect(), columns: 1, height: 130.0 })?,
        );
    }
    if let Some(parts) = curve.decomposition.as_ref().filter(|_| !smoothing.summary.seasons.is_empty()) {
        let panels = [("trend", &parts.trend), ("seasons", &parts.season)]
            .map(|(name, bands)| band_panel(smoothing, &function, bands).titled(name));
        let rows = smoothing
            .summary
            .seasons
            .iter()
            .map(|season| vec![rounded(season.period, 5), percent(season.probability)]);
        let period = if data.given.x[0].is_date() { "period in days" } else { "period" };
        let figure = Figure { panels: panels.into(), columns: 1, height: 150.0 };
        let section = Section::new("Trend and seasons", "The curve is the sum of these two parts.");
        sections
            .push(section.figure("seasons.svg", &figure)?.table(Table::new(&[period, "probability"], rows)));
    }
    let numbers = numbers(smoothing);
    sections.extend((!numbers.rows.is_empty()).then(|| Section::new("Answers", "").main_table(numbers)));
    if let Some(score) = smoothing.summary.loo {
        let text = format!(
            "How far each row lies from its prediction by all the others, in standard deviations. Under a right model these \
             scatter evenly, 95% of them within ±2. The leave-one-out score (elpd) is {:.1} ± {}.",
            score.elpd,
            rounded(score.se, 2)
        );
        let panels = (0..data.inputs.len()).map(|input| residual_panel(smoothing, input)).collect();
        sections.push(Section::new("Residuals", text).figure("residuals.svg", &Figure::grid(panels, 180.0))?);
    }
    Ok(sections)
}

fn numbers(smoothing: &Smoothing) -> Table {
    let summary = &smoothing.summary;
    let mut rows = Vec::new();
    let mut add =
        |name: &str, [low, middle, high]: [String; 3]| rows.push(vec![name.into(), middle, low, high]);
    let plain = |value: Interval| interval(value.q025, value.median, value.q975);
    summary.covariates.iter().for_each(|(name, band)| {
        add(&format!("coefficient of {name}"), interval(band.q025, band.mean, band.q975))
    });
    summary.integral.into_iter().for_each(|integral| add("integral", plain(integral)));
    for (name, top) in [
        ("maximum", summary.maximum),
        ("largest derivative", summary.derivative.as_ref().and_then(|d| d.maximum)),
    ] {
        let Some(top) = top else { continue };
        add(name, plain(top.height));
        add(&format!("place of the {name}"), places(smoothing, top.place));
    }
    Table::new(&["quantity", "estimate", "2.5%", "97.5%"], rows)
}

/// The lower end, the median and the upper end of a place along x, as dates if x has them.
pub(super) fn places(smoothing: &Smoothing, place: Interval) -> [String; 3] {
    let days = [place.q025, place.median, place.q975].map(|days| (days * 86_400.0).round() / 86_400.0);
    let dates =
        smoothing.fit.data().given.x[0].date_format(&days).map(|format| days.map(|day| format.text(day)));
    dates.unwrap_or_else(|| interval(place.q025, place.median, place.q975))
}

fn residual_panel(smoothing: &Smoothing, input: usize) -> Panel {
    let data = smoothing.fit.data();
    let residuals = &smoothing.residuals;
    let x = &data.given.x[input].values;
    let z = &residuals.loo_z;
    let dots = || x.iter().copied().zip(z.iter().copied());
    let outliers: Vec<_> = dots().filter(|(_, z)| z.abs() > residuals.threshold).collect();
    let outliers: Vec<_> =
        outliers.iter().copied().step_by(outliers.len().div_ceil(MOST_DOTS).max(1)).collect();
    let ends = [f64::min, f64::max].map(|end| x.iter().copied().fold(x[0], end));
    let mut marks: Vec<Mark> =
        [-2.0, 2.0].map(|level| Mark::new(Shape::Dashed(ends.map(|x| (x, level)).into()), GREY, 1.0)).into();
    marks.push(
        Mark::new(
            Shape::Dots(dots().step_by(x.len().div_ceil(MOST_DOTS)).collect()),
            INK,
            if x.len() > 400 { 1.25 } else { 2.0 },
        )
        .faded(0.6),
    );
    marks.extend(
        (!outliers.is_empty()).then(|| Mark::new(Shape::Dots(outliers), RED, 2.5).labelled("outlier")),
    );
    Panel::new(
        across(data, input, ends).padded(0.01),
        Scale::linear("z", z.iter().copied().chain([-3.0, 3.0])).padded(0.05),
        marks,
    )
}
