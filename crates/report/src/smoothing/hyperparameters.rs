//! Figures of the hyperparameters.

use experiment::{Density, SettingRow, Smoothing, Summary};

use crate::plot::{BLUE, Figure, GREEN, GREY, INK, Mark, Panel, RED, SKY, Scale, Shape, points};

fn joint_map(summary: &Summary, name: &str) -> Option<f64> {
    summary.joint_map.as_ref()?.get(name).copied()
}

fn joint_map_mark(value: f64) -> Mark {
    Mark::new(Shape::Upright(value), RED, 1.75).labelled("joint MAP")
}

pub(super) fn densities(densities: &[Density], summary: &Summary) -> Figure {
    let panel = |Density { name, is_signed, values, posterior, prior }: &Density| {
        let area = values.iter().zip(posterior).map(|(&value, &density)| (value, 0.0, density));
        let mut marks = vec![
            Mark::new(Shape::Band(area.collect()), SKY, 0.0).faded(0.45),
            Mark::new(Shape::Dashed(points(values, prior)), GREY, 1.5).labelled("prior"),
            Mark::new(Shape::Line(points(values, posterior)), BLUE, 2.0).labelled("posterior"),
        ];
        marks.extend(joint_map(summary, name).map(joint_map_mark));
        let shown = values.iter().copied().chain(joint_map(summary, name));
        let across = if *is_signed { Scale::linear(name, shown) } else { Scale::log(name, shown) };
        Panel::new(across, Scale::heights("density", posterior.iter().chain(prior).copied()), marks)
    };
    Figure::grid(densities.iter().map(panel).collect(), if densities.len() == 1 { 220.0 } else { 150.0 })
}

/// The terms of the log likelihood along the only axis of a fixed grid.
pub(super) fn fit_and_volume(smoothing: &Smoothing) -> Option<Figure> {
    let summary = &smoothing.summary;
    let (name, statistics) = summary.hyperparameters.first()?;
    if summary.method != "grid" || summary.hyperparameters.len() > 1 || summary.kernels.len() > 1 {
        return None;
    }
    let rows: Vec<SettingRow> =
        smoothing.fit.settings().rows.filter(|row| row.log_likelihood.is_finite()).collect();
    let values: Vec<f64> = rows.iter().map(|row| row.values[0]).collect();
    let series = |term: fn(&SettingRow) -> f64| rows.iter().map(term).collect::<Vec<f64>>();
    let highest = |terms: &[f64]| terms.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let below_top = |terms: Vec<f64>| {
        let top = highest(&terms);
        terms.into_iter().map(|term| term - top).collect::<Vec<f64>>()
    };
    let line = |terms: &[f64], colour, label| {
        Mark::new(Shape::Line(points(&values, terms)), colour, 2.0).labelled(label)
    };
    let fit = series(|row| row.log_fit);
    let volume = series(|row| row.log_volume);
    let joint = below_top(series(|row| row.log_fit + row.log_prior));
    let marginal = below_top(series(|row| row.log_likelihood + row.log_prior));
    // The fit falls without limit, so the volume's range sets what is shown.
    let lowest = volume.iter().copied().fold(0.0, f64::min).min(highest(&fit) - 10.0);
    let depth = (highest(&volume) - lowest).clamp(10.0, 60.0);
    let peaks = || {
        let mode = Mark::new(Shape::Upright(statistics.mode), BLUE, 1.25).labelled("posterior mode");
        [mode].into_iter().chain(joint_map(summary, name).map(joint_map_mark))
    };
    let shown = values.iter().copied();
    let across = if values.iter().all(|&value| value > 0.0) {
        Scale::log(name, shown)
    } else {
        Scale::linear(name, shown)
    };
    let terms = peaks().chain([line(&volume, GREEN, "volume"), line(&fit, INK, "fit")]);
    let sums =
        peaks().chain([line(&joint, RED, "fit + prior"), line(&marginal, BLUE, "fit + prior + volume")]);
    let panels = vec![
        Panel::new(
            across.clone(),
            Scale::linear("log likelihood", [lowest, highest(&fit), highest(&volume)]).padded(0.05),
            terms.collect(),
        )
        .titled("The two terms pull in opposite directions"),
        Panel::new(
            across,
            Scale::linear("log density, below its peak", [-depth, 0.04 * depth]),
            sums.collect(),
        )
        .titled("Leaving the volume out moves the peak"),
    ];
    Some(Figure::grid(panels, 260.0))
}
