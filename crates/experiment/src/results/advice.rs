//! What a fit found and what to beware of, in plain words.

use tables::Measure;

use super::marginals::Pooled;
use super::{Derivative, Summary};
use crate::config::Choice;
use crate::fit::coordinates::Map;
use crate::fit::fixed_grid;
use crate::fit::periodogram::shortest_scanned;
use crate::model::Kind;
use crate::{Fit, figures};

/// A grid that leaves out more of the posterior than this is reported.
const CUT_OFF: f64 = 0.005;
/// A posterior that holds less information than this, in nats, is hardly constrained. So much would narrow a
/// normal prior to 55% of its width.
const UNCONSTRAINED: f64 = 0.25;
const OUT_OF_BUDGET: &str = "The budget of work ran out, and this is the best answer so far. \
                             `inference.budget = 10` allows ten times as much.";

pub(super) fn finding(fit: &Fit, summary: &Summary, pooled: &[Pooled]) -> String {
    let Some((best, probability)) = summary.kernels.iter().max_by(|a, b| a.1.total_cmp(b.1)) else {
        return format!(
            "Every value of {} is {}, so the curve is that constant.",
            fit.data.given.y.name, fit.data.given.y.values[fit.data.dataset.order[0] as usize]
        );
    };
    let kernel = match (summary.kernels.len(), probability) {
        (1, _) => format!("The kernel is {best}."),
        (_, 0.9..) => {
            format!("The data clearly favour the {best} kernel ({}).", figures::percent(*probability))
        }
        _ => format!("The curve averages over kernels, led by {best} ({}).", figures::percent(*probability)),
    };
    let describe = |name: &str, words: &str| {
        let statistics = summary.hyperparameters.get(name)?;
        let [low, middle, high] = figures::interval(statistics.q025, statistics.median, statistics.q975);
        let unit = match name.starts_with("kernel") {
            true => length_unit(fit),
            false if fit.data.log_y => " in log y",
            false => "",
        };
        let share = pooled.iter().find(|own| own.name == name).and_then(|own| own.peak_share);
        let peak = share
            .map_or(String::new(), |share| format!(", on a peak that holds {}", figures::percent(share)));
        Some(format!("{words} {middle}{unit} (95% interval {low} to {high}{peak})"))
    };
    let noise = if fit.data.dataset.err.is_some() { "scatter beyond the error bars is" } else { "noise is" };
    let parts = [
        ("kernel.period", "period is"),
        ("kernel.scale", "scale is"),
        ("likelihood.noise", noise),
        ("likelihood.dispersion", "dispersion is"),
    ];
    let parts: Vec<String> = parts.iter().filter_map(|(name, words)| describe(name, words)).collect();
    let values = (!parts.is_empty()).then(|| format!("The {}.", parts.join(", and the ")));
    let ranges = pooled.iter().filter_map(|parameter| searched_periods(fit, parameter));
    [kernel].into_iter().chain(values).chain(ranges).collect::<Vec<_>>().join(" ")
}

/// What follows a length along the first input.
fn length_unit(fit: &Fit) -> &'static str {
    match fit.data.given.x[0].measure {
        _ if fit.data.log_x => " in log x",
        Measure::Date { .. } => " days",
        Measure::Hours => " hours",
        Measure::Seconds { .. } => " seconds",
        Measure::Number => "",
    }
}

/// A period outside a default range cannot be found, and nothing else would show that.
fn searched_periods(fit: &Fit, parameter: &Pooled) -> Option<String> {
    let Kind::Period(input) = parameter.kind() else { return None };
    let (member, _, axis) = parameter.main();
    let own = &member.model.candidate().parameters[member.model.coordinates.axes[axis].parameter];
    let (least, most) = parameter.prior().support();
    let reach = shortest_scanned(member.model.candidate(), &fit.data.dataset, input);
    let is_beyond_reach = member.model.candidate().repeats() && parameter.prior().cdf(reach) > CUT_OFF;
    let [shortest, longest] =
        [if is_beyond_reach { reach } else { least }, most].map(|end| figures::rounded(end, 3));
    let unit = if input == 0 { length_unit(fit) } else { "" };
    (own.is_default || is_beyond_reach)
        .then(|| format!("`{}` was searched from {shortest} to {longest}{unit}.", parameter.name))
}

pub(super) fn warnings(fit: &Fit, pooled: &[Pooled]) -> Vec<String> {
    let mut warnings = fit.data.reading.warnings.clone();
    match fit.data.skipped {
        0 => {}
        1 => warnings.push("1 row has a missing value and was skipped.".into()),
        rows => warnings.push(format!("{rows} rows have a missing value and were skipped.")),
    }
    for member in fit.members.iter().filter(|member| member.posterior.is_none()) {
        warnings.push(format!("No likelihood could be computed for {}, so it has no weight.", member.name()));
    }
    for (_, _, posterior) in fit.weighed().filter(|(_, member, _)| member.probability > 0.01) {
        let own = posterior
            .warnings
            .iter()
            .map(String::as_str)
            .chain(posterior.is_cut_short.then_some(OUT_OF_BUDGET));
        let new: Vec<String> = own.map(String::from).filter(|text| !warnings.contains(text)).collect();
        warnings.extend(new);
    }
    for parameter in pooled {
        warnings.extend(grid_faults(parameter));
        warnings.extend(unconstrained(parameter));
        warnings.extend(parameter.peak_share.map(|share| {
            let (name, share) = (&parameter.name, figures::percent(share));
            format!("`{name}` has several peaks. Its statistics describe the highest, which holds {share}: see the modes.")
        }));
    }
    warnings.extend(noise_floor(fit, pooled));
    warnings
}

fn unconstrained(parameter: &Pooled) -> Option<String> {
    const BINS: usize = 12;
    // Narrow peaks may be spread as evenly as the prior is.
    if parameter.peak_share.is_some() {
        return None;
    }
    let below = |edge: usize| match edge {
        0 | BINS => (edge / BINS) as f64,
        _ => parameter.prior().cdf(parameter.marginal.quantile(edge as f64 / BINS as f64).exp()),
    };
    let edges: Vec<f64> = (0..=BINS).map(below).collect();
    let information =
        edges.windows(2).map(|bin| -((bin[1] - bin[0]) * BINS as f64).ln()).sum::<f64>() / BINS as f64;
    (information < UNCONSTRAINED).then(|| {
        format!("The data hardly constrain `{}`: its posterior is much like its prior.", parameter.name)
    })
}

fn grid_faults(parameter: &Pooled) -> Vec<String> {
    let (member, _, axis) = parameter.main();
    let Map::Grid(grid) = member.model.coordinates.axes[axis].map else { return Vec::new() };
    let (mut losses, mut total, mut largest) = ([0.0; 2], 0.0, 0.0);
    for (member, posterior, axis) in parameter.holders() {
        let grid = fixed_grid(&member.model);
        let edges = grid.edge_losses(posterior, axis);
        losses = [0, 1].map(|end| losses[end] + member.probability * edges[end].fraction);
        largest += member.probability
            * grid.marginal(posterior, axis).into_iter().fold(0.0, f64::max)
            * grid.0[axis].step();
        total += member.probability;
    }
    let (name, (least, most)) = (&parameter.name, parameter.prior().support());
    let ends = [grid.value(grid.steps.from), grid.value(grid.steps.to)];
    let prior_goes_on = [ends[0] > least * (1.0 + 1e-6), ends[1] < most * (1.0 - 1e-6)];
    let cut = (0..2).filter(|&end| prior_goes_on[end] && losses[end] > CUT_OFF * total).map(|end| {
        let (side, share) = (["below", "above"][end], figures::percent(losses[end] / total));
        let amount = if losses[end] > 0.4 * total { "much".into() } else { format!("about {share}") };
        format!(
            "The grid cuts off {amount} of the posterior, at `{name}` {side} {}. Widen it.",
            figures::rounded(ends[end], 3)
        )
    });
    let coarse = format!(
        "The grid is too coarse for `{name}`: one of its values holds most of the posterior. Add points."
    );
    cut.chain((largest > 0.6 * total).then_some(coarse)).collect()
}

fn noise_floor(fit: &Fit, pooled: &[Pooled]) -> Option<String> {
    let dataset = &fit.data.dataset;
    let noise = match &fit.config.likelihood.noise {
        _ if fit.data.family.is_discrete() => return None,
        Some(Choice::Fixed(noise)) => *noise,
        _ => pooled.iter().find(|parameter| parameter.kind() == Kind::Noise)?.statistics.q025 / 2.0,
    };
    let err = dataset.err.as_ref().map_or(0.0, |err| err.iter().copied().fold(f64::INFINITY, f64::min));
    (noise.hypot(err) < dataset.noise_floor()).then(|| {
        let floor = figures::rounded(dataset.noise_floor(), 2);
        format!("The noise reached its floor of {floor}, a millionth of the data's spread, so those data count as exact.")
    })
}

pub(super) fn no_draws(points: usize, most: usize) -> String {
    format!("There are no draws: this solver makes them at up to {most} points, and {points} were asked for.")
}

pub(super) fn coarse_curve(points: usize) -> String {
    format!(
        "The curve has more detail than its {points} default points show. Set `predict.grid` to look closer."
    )
}

pub(super) fn partial_derivative(Derivative { kernels, weight, .. }: &Derivative) -> Option<String> {
    let (kernels, share) = (kernels.join(", "), figures::percent(*weight));
    (*weight < 0.99).then(|| format!("The derivative comes from the kernels that have one ({kernels}), which hold {share} of the posterior."))
}
