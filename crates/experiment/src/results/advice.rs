//! What to beware of, in plain words.

use gp_inference::{Caution, Data, Differentiability, MarginalPosterior};
use series::figures;

use crate::{Family, Fit};

/// A loss beyond a grid's end is extrapolated, and above this share it is only known to be large.
const MUCH: f64 = 0.4;
/// A larger ratio of noises only says that one of them is about zero.
const LARGEST_RATIO: f64 = 1e3;
/// A derivative from less of the posterior than this is said to be so.
const NEARLY_ALL: f64 = 0.99;

/// Those of the data and the inference.
pub(super) fn of_fit(fit: &Fit, marginals: &[MarginalPosterior]) -> Vec<String> {
    let skipped = match fit.data().skipped {
        0 => None,
        1 => Some("1 row has a missing value and was skipped.".into()),
        rows => Some(format!("{rows} rows have a missing value and were skipped.")),
    };
    let of_inference = of_cautions(&fit.cautions(marginals), fit.data());
    fit.reading.warnings.iter().cloned().chain(skipped).chain(of_inference).collect()
}

pub(super) fn of_cautions(cautions: &[Caution], data: &Data) -> Vec<String> {
    cautions.iter().map(|caution| sentence(caution, data)).collect()
}

fn sentence(caution: &Caution, data: &Data) -> String {
    let better = |finding: &str, family: Family| format!("{finding} Add --likelihood {}.", family.name());
    match *caution {
        Caution::NoLikelihood { ref kernel, ref cause } => {
            format!("No likelihood could be computed for {kernel}, so it has no weight: {cause}.")
        }
        Caution::Method(ref words) => words.clone(),
        Caution::OutOfBudget => "The budget of work ran out, and this is the best answer so far. \
                                 `inference.budget = 10` allows ten times as much."
            .into(),
        Caution::GridCutsOff { ref name, end, is_upper, share } => {
            let amount =
                if share > MUCH { "much".into() } else { format!("about {}", figures::percent(share)) };
            let side = if is_upper { "above" } else { "below" };
            let end = figures::rounded(end, 3);
            format!("The grid cuts off {amount} of the posterior, at `{name}` {side} {end}. Widen it.")
        }
        Caution::GridTooCoarse { ref name } => {
            format!(
                "The grid is too coarse for `{name}`: one of its values holds most of the posterior. Add points."
            )
        }
        Caution::Unconstrained { ref name } => {
            format!("The data hardly constrain `{name}`: its posterior is much like its prior.")
        }
        Caution::SeveralPeaks { ref name, share } => format!(
            "`{name}` has several peaks. Its statistics describe the highest, which holds {}: see the modes.",
            figures::percent(share)
        ),
        Caution::NoiseFloor(floor) => format!(
            "The noise reached its floor of {}, a millionth of the data's spread, so those data count as exact.",
            figures::rounded(floor, 2)
        ),
        Caution::MissedPattern { input } => format!(
            "Neighbouring residuals along {} lean the same way, so the model misses some structure.",
            data.inputs[input]
        ),
        Caution::UnevenNoise { input, ratio, loud, quiet, range } => format!(
            "The noise changes along {}: it is about {} times larger near {} than near {}. \
             The band is too narrow at the first and too wide at the second.",
            data.inputs[input],
            figures::rounded(ratio.min(LARGEST_RATIO), 2),
            place(data, input, loud, range),
            place(data, input, quiet, range),
        ),
        Caution::Outliers { count, threshold } => {
            let rows = if count == 1 { "1 row lies".into() } else { format!("{count} rows lie") };
            format!(
                "{rows} more than {threshold:.1} standard deviations from what the others predict: see residuals.csv."
            )
        }
        Caution::Influential(count) => format!(
            "The fit leans so hard on {count} of its rows that their leave-one-out residuals, and the score, are too \
             kind. A larger `inference.budget` fits the model again without each."
        ),
        Caution::Overdispersed => better(
            "The counts scatter more than Poisson's, so the band is too narrow or the curve too rough.",
            Family::NEGATIVE_BINOMIAL,
        ),
        Caution::YesOrNo => {
            better("Every value is 0 or 1, which normal scatter does not describe.", Family::BERNOULLI)
        }
        Caution::Counts(family) => {
            let also = if family == Family::POISSON { "" } else { ", and more scattered than poisson ones" };
            better(&format!("The values look like counts{also}."), family)
        }
        Caution::LoneOutliers => {
            better("There are clear outliers, which pull the curve and widen its band.", Family::STUDENT_T)
        }
        Caution::LogScale { log_x, log_y, gain } => {
            let flags = [log_x.then_some("--log-x"), log_y.then_some("--log-y")];
            let flags = flags.into_iter().flatten().collect::<Vec<_>>().join(" ");
            format!(
                "A log scale suits these data clearly better, by {gain:.0} in log evidence on a trial fit. Add {flags}."
            )
        }
    }
}

/// A place along an input, with the digits that its range calls for.
pub(super) fn place(data: &Data, input: usize, x: f64, (from, to): (f64, f64)) -> String {
    /// The days, hours, minutes, seconds, milliseconds and microseconds in a day.
    const UNITS: [f64; 6] = [1.0, 24.0, 1440.0, 86_400.0, 8.64e7, 8.64e10];
    /// A date is given in the largest unit of which the range holds this many.
    const FEWEST_UNITS: f64 = 100.0;
    if data.given.x[input].is_date() {
        let unit = UNITS.into_iter().find(|unit| unit * (to - from) >= FEWEST_UNITS);
        data.position_text(input, unit.map_or(x, |unit| (x * unit).round() / unit))
    } else if x.fract() == 0.0 {
        data.position_text(input, x)
    } else {
        figures::rounded(x, figures::digits_for(from, x, to))
    }
}

pub(super) fn no_draws(points: usize, most: usize) -> String {
    format!("There are no draws: this solver makes them at up to {most} points, and {points} were asked for.")
}

pub(super) fn coarse_curve(points: usize) -> String {
    format!(
        "The curve has more detail than its {points} default points show. Set `predict.grid` to look closer."
    )
}

pub(super) fn partial_derivative(
    Differentiability { kernels, weight }: &Differentiability,
) -> Option<String> {
    let kernels = kernels.join(", ");
    let share = figures::percent(*weight);
    (*weight < NEARLY_ALL).then(|| {
        format!("The derivative comes from the kernels that have one ({kernels}), which hold {share} of the posterior.")
    })
}
