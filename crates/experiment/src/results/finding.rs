//! What a fit found, in a few sentences.

use gp_inference::{Data, Found, KernelShare, MarginalPosterior, SearchedPeriods};
use series::{Measure, figures};

/// A kernel with this much of the posterior is named as the data's choice.
const CLEAR_FAVOURITE: f64 = 0.9;

pub(super) fn sentences(
    data: &Data,
    kernels: &[KernelShare],
    marginals: &[MarginalPosterior],
    found: &Found,
) -> String {
    let Some(best) = kernels.iter().max_by(|a, b| a.probability.total_cmp(&b.probability)) else {
        let y = &data.given.y;
        let value = y.values[data.dataset.order[0] as usize];
        return format!("Every value of {} is {value}, so the curve is that constant.", y.name);
    };
    let name = best.name;
    let share = figures::percent(best.probability);
    let kernel = match (kernels.len(), best.probability) {
        (1, _) => format!("The kernel is {name}."),
        (_, CLEAR_FAVOURITE..) => format!("The data clearly favour the {name} kernel ({share})."),
        _ => format!("The curve averages over kernels, led by {name} ({share})."),
    };
    let periods = marginals.iter().filter_map(|marginal| {
        let SearchedPeriods { input, range: (shortest, longest) } = marginal.searched_periods(data)?;
        let [shortest, longest] = [shortest, longest].map(|end| figures::rounded(end, 3));
        let unit = if input == 0 { length_unit(data) } else { "" };
        Some(format!("`{}` was searched from {shortest} to {longest}{unit}.", marginal.name))
    });
    [kernel]
        .into_iter()
        .chain(main_values(data, marginals, found))
        .chain(periods)
        .collect::<Vec<_>>()
        .join(" ")
}

fn main_values(data: &Data, marginals: &[MarginalPosterior], found: &Found) -> Option<String> {
    let of_y = if data.log_y { " in log y" } else { "" };
    let noise = if data.given.err.is_some() {
        "scatter beyond the error bars"
    } else if data.dataset.err.is_some() {
        "noise beyond the rounding"
    } else {
        "noise"
    };
    let noise = &if found.noise.is_some() { format!("typical {noise}") } else { noise.into() }[..];
    let described = [
        ("kernel.period", "period", length_unit(data)),
        ("kernel.scale", "scale", length_unit(data)),
        ("likelihood.noise", noise, of_y),
        ("likelihood.noise.no_error_bar", "noise of rows without an error bar", of_y),
        ("likelihood.dispersion", "dispersion", of_y),
    ];
    let describe = |(name, words, unit): (&str, &str, &str)| {
        let MarginalPosterior { statistics, peak_share, .. } =
            marginals.iter().find(|own| own.name == name)?;
        let [low, middle, high] = figures::interval(statistics.q025, statistics.median, statistics.q975);
        let peak = peak_share
            .map_or(String::new(), |share| format!(", on a peak that holds {}", figures::percent(share)));
        Some(format!("{words} is {middle}{unit} (95% interval {low} to {high}{peak})"))
    };
    // A line has no scale, and a zoom has many.
    let has_scale = !found.is_straight && found.zoom.is_none();
    let parts: Vec<String> = described
        .into_iter()
        .filter(|(name, ..)| has_scale || *name != "kernel.scale")
        .filter_map(describe)
        .collect();
    match parts.split_last()? {
        (only, []) => Some(format!("The {only}.")),
        (last, others) => Some(format!("The {}, and the {last}.", others.join(", the "))),
    }
}

/// What follows a length along the first input.
fn length_unit(data: &Data) -> &'static str {
    match data.given.x[0].measure {
        _ if data.log_x => " in log x",
        Measure::Date { .. } => " days",
        Measure::Hours => " hours",
        Measure::Seconds { .. } => " seconds",
        Measure::Number => "",
    }
}
