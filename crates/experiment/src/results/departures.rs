//! How the data depart from the plain model, in the user's terms.

use gp_inference::model::{Allowance, Model, Rival};
use gp_inference::{Data, Found, FoundJump, FoundSeason, Lopsided, Magnified, ModelShare, NoiseChange};
use series::figures;

use super::advice::place;

/// A smaller ratio of noises or of scales changes a band too little to mention.
const NOTABLE_RATIO: f64 = 1.3;
/// A jump with less probability than this is given with it.
const CERTAIN: f64 = 0.95;
/// More places are too many to read in a sentence.
const MOST_PLACES: usize = 10;

/// A model in a few words.
pub(super) fn description(ModelShare { kernel, rivals, .. }: &ModelShare) -> String {
    let words = |rival: &Rival| match rival {
        Rival::Noise => Some("changing noise"),
        Rival::Outliers => Some("outliers"),
        Rival::Skew => Some("skewed scatter"),
        Rival::Zoom => Some("a changing scale"),
        Rival::Trend => Some("a trend"),
        Rival::Seasons => Some("seasons"),
        Rival::Jumps => Some("jumps"),
        Rival::Peaks => Some("narrow peaks"),
        Rival::Rotation => Some("rotated axes"),
        Rival::TwoScales => Some("two scales"),
        // A line is named as the kernel, and the rest are the same in every model.
        Rival::Line | Rival::Repeats | Rival::Rounding | Rival::MissingErrors => None,
    };
    match &rivals.iter().filter_map(words).collect::<Vec<_>>()[..] {
        [] => kernel.to_string(),
        [only] => format!("{kernel} with {only}"),
        [others @ .., last] => format!("{kernel} with {} and {last}", others.join(", ")),
    }
}

/// A sentence for each departure that is likely.
pub(super) fn sentences(found: &Found, data: &Data) -> Vec<String> {
    let jumps = found.jumps.iter().filter(|own| own.probability > Found::LIKELY).map(|own| jump(own, data));
    let noise = found.noise.filter(|change| change.ratio > NOTABLE_RATIO).map(|own| noise(own, data));
    let skew = found.skew.map(|skew| {
        match skew {
            Lopsided::Proportional => "The scatter is proportional to the level.",
            Lopsided::Upward => "The scatter is skewed, with its long tail above.",
            Lopsided::Downward => "The scatter is skewed, with its long tail below.",
        }
        .into()
    });
    let outliers = counted(
        found.outliers.unwrap_or(0),
        "is an outlier, and hardly pulls the curve: see residuals.csv",
        "are outliers, and hardly pull the curve: see residuals.csv",
    );
    let copies = counted(
        data.copies.len(),
        "is an exact copy of another, and is not counted again",
        "are exact copies of others, and are not counted again",
    );
    let missing = counted(
        data.missing_errors,
        "has no error bar, and gets a noise of its own",
        "have no error bar, and get a noise of their own",
    );
    let staircase = data.rounding.filter(|rounding| rounding.is_staircase).map(|rounding| {
        format!(
            "The readings are rounded to steps of {}, which the curve passes through.",
            figures::rounded(rounding.step, 2)
        )
    });
    let ridges = found.ridges.map(|angle| {
        format!(
            "The map changes least along ridges at {angle:.0}° from {} toward {}.",
            data.inputs[0], data.inputs[1]
        )
    });
    let two_scales =
        found.has_two_scales.then(|| "The function is the sum of a fast part and a slow one.".into());
    seasons(found, data)
        .into_iter()
        .chain(jumps)
        .chain([false, true].into_iter().filter_map(|is_dip| peaks(found, data, is_dip)))
        .chain(
            [shape(found, data), ridges, two_scales, noise, skew, outliers, staircase, copies, missing]
                .into_iter()
                .flatten(),
        )
        .collect()
}

/// Says which rivals are no discovery.
pub(super) fn required(model: &Model) -> Option<String> {
    let required = Rival::ALL.into_iter().filter(|&rival| model.allowance(rival) == Allowance::Always);
    let keys: Vec<String> = required
        .map(|rival| match rival {
            Rival::Seasons if !model.mean.periods.is_empty() => "`mean.periods`".into(),
            rival => format!("`rivals.{}`", rival.name()),
        })
        .collect();
    (!keys.is_empty()).then(|| format!("The model takes {} as given.", keys.join(" and ")))
}

fn seasons(found: &Found, data: &Data) -> Option<String> {
    let every = |season: &FoundSeason| match (data.given.x[0].is_date(), season.period) {
        (true, 1.0) => "day".into(),
        (true, 7.0) => "week".into(),
        (true, 365.25) => "year".into(),
        (true, days) => format!("{} days", figures::rounded(days, 4)),
        (false, period) => format!("{} in {}", figures::rounded(period, 4), data.inputs[0]),
    };
    let periods: Vec<String> =
        found.seasons.iter().filter(|own| own.probability > Found::LIKELY).map(every).collect();
    (!periods.is_empty())
        .then(|| format!("A pattern repeats every {}.", periods.join(", and another every ")))
}

fn peaks(found: &Found, data: &Data, is_dip: bool) -> Option<String> {
    let own = found.peaks.iter().filter(|peak| peak.is_dip == is_dip);
    let places: Vec<String> = own.map(|peak| place(data, 0, peak.place, data.range())).collect();
    let kind = if is_dip { "dip" } else { "peak" };
    let x = &data.inputs[0];
    match &places[..] {
        [] => None,
        [only] => Some(format!("There is a narrow {kind} near {x} = {only}.")),
        [first, .., last] if places.len() > MOST_PLACES => {
            Some(format!("There are {} narrow {kind}s, from {x} = {first} to {last}.", places.len()))
        }
        [others @ .., last] => {
            Some(format!("There are narrow {kind}s near {x} = {} and {last}.", others.join(", ")))
        }
    }
}

fn counted(rows: usize, one: &str, several: &str) -> Option<String> {
    match rows {
        0 => None,
        1 => Some(format!("1 row {one}.")),
        _ => Some(format!("{rows} rows {several}.")),
    }
}

fn jump(FoundJump { probability, place: at, size }: &FoundJump, data: &Data) -> String {
    let doubt = if *probability < CERTAIN {
        format!(" ({} likely)", figures::percent(*probability))
    } else {
        String::new()
    };
    let way = if size.mean > 0.0 { "up" } else { "down" };
    let size = figures::rounded(size.mean.abs(), 2);
    let of_y = if data.log_y { " in log y" } else { "" };
    format!(
        "The curve jumps {way} by {size}{of_y} near {} = {}{doubt}.",
        data.inputs[0],
        place(data, 0, at.median, data.range())
    )
}

fn noise(NoiseChange { input, range, quiet, loud, ratio }: NoiseChange, data: &Data) -> String {
    let (verb, ends) = if quiet < loud { ("grows", [quiet, loud]) } else { ("falls", [loud, quiet]) };
    let [from, to] = ends.map(|x| place(data, input, x, range));
    format!(
        "The noise {verb} {}-fold from {} = {from} to {to}.",
        figures::rounded(ratio, 2),
        data.inputs[input]
    )
}

/// A law that the curve follows, or else how its scale changes.
fn shape(found: &Found, data: &Data) -> Option<String> {
    let x = &data.inputs[0];
    // Whether x is a log, if it is that or else linear.
    let log_x = found.zoom.map_or(Some(data.log_x), |zoom| zoom.is_log.then_some(true));
    // A skew on top of a stated log is no law that has a name.
    let log_y = (!data.log_y || found.skew.is_none()).then_some(data.log_y || found.skew.is_some());
    let offset =
        if found.skew.is_some_and(|skew| skew != Lopsided::Proportional) { " plus a constant" } else { "" };
    let law = log_x.zip(log_y).filter(|_| found.is_straight).map(|logs| match logs {
        (false, false) => "a straight line".into(),
        (false, true) => "an exponential".into(),
        (true, false) => format!("straight in the log of {x}"),
        (true, true) => "a power law".into(),
    });
    let apart = if found
        .jumps
        .iter()
        .map(|jump| jump.probability)
        .chain(found.seasons.iter().map(|season| season.probability))
        .any(|own| own > Found::LIKELY)
        || !found.peaks.is_empty()
    {
        "Apart from that it"
    } else {
        "The curve"
    };
    match (law, found.zoom.filter(|zoom| zoom.ratio > NOTABLE_RATIO)) {
        (Some::<String>(law), _) => Some(format!("{apart} is probably {law}{offset}.")),
        (None, Some(Magnified { is_log: true, .. })) => {
            Some(format!("The curve is smooth in the log of {x}."))
        }
        (None, Some(Magnified { centre, ratio, .. })) => Some(format!(
            "The curve changes fastest near {x} = {}, where its scale is {} times shorter than far from there.",
            place(data, 0, centre, data.range()),
            figures::rounded(ratio, 2)
        )),
        (None, None) => None,
    }
}
