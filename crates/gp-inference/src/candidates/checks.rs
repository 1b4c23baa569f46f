//! Ways in which a model and its data can contradict each other.

use kernels::Points;
use series::figures;

use crate::model::{Choice, Role};
use crate::quantile::median;
use crate::{Data, Error, Model, Result};

/// Faults that would only show as a failure after long work. A stored fit is past them.
pub(crate) fn check_before_fitting(model: &Model, data: &Data) -> Result<()> {
    check_level(model, data).and_then(|()| check_ties(model, data))
}

/// The kernel has to bridge the distance from the level to the data, and its variance then drowns their scatter.
fn check_level(model: &Model, data: &Data) -> Result<()> {
    /// Squared, this ratio leaves four of a float's sixteen digits.
    const FARTHEST: f64 = 1e6;
    let set = &data.dataset;
    match model
        .mean
        .level
        .filter(|level| (level.mu - set.mean).abs() > FARTHEST * set.spread.max(level.sigma))
    {
        None => Ok(()),
        Some(level) => {
            let [mean, spread] = [set.mean, set.spread].map(|value| figures::rounded(value, 3));
            let problem = format!(
                "the level {} is too far from the data, which lie about {mean} with a spread of only {spread}. \
                 Leave the key out to infer the level",
                level.mu
            );
            Err(Error::at("mean.level", problem))
        }
    }
}

/// Heavy tails let the curve pass exactly through tied values and call the rest outliers, so the noise collapses.
fn check_ties(model: &Model, data: &Data) -> Result<()> {
    /// At two thirds the likelihood has no maximum for a nu of 2, and it is nearly flat a little below.
    const MOST_TIED: f64 = 0.6;
    let set = &data.dataset;
    let family = data.family.name();
    let has_errors = set.err.as_ref().is_some_and(|err| err.iter().all(|&err| err > 0.0));
    let has_noise = match &model.likelihood.noise {
        Some(Choice::Fixed(_)) => true,
        Some(Choice::Free(prior)) => prior.support().0 > set.noise_floor(),
        None => false,
    };
    if !data.family.has_heavy_tails() || has_errors {
        return Ok(());
    } else if model.likelihood.is_noiseless() {
        let problem =
            format!("{family} needs scatter to have tails, so give error bars or leave the key out");
        return Err(Error::at("likelihood.noise", problem));
    } else if has_noise {
        return Ok(());
    }
    let y: Vec<f64> = set.order.iter().map(|&row| data.given.y.values[row as usize]).collect();
    let middle = median(&mut y.clone());
    let at_middle = y.iter().filter(|&&value| value == middle).count();
    let repeats = y.array_windows().filter(|[a, b]| a == b).count();
    let ties = match [at_middle, repeats].map(|count| count as f64 > MOST_TIED * y.len() as f64) {
        [true, _] => format!("{at_middle} of the {} values are tied at {middle}", y.len()),
        [_, true] => format!("{repeats} of the {} values are tied with their neighbour", y.len()),
        _ => return Ok(()),
    };
    let problem = format!(
        "{ties}, so {family} would take the noise for zero and the other rows for outliers. \
         Use the gaussian likelihood, or set `likelihood.noise` to the precision of the readings"
    );
    Err(Error::at("likelihood.type", problem))
}

/// With no noise, two different values at one point have no probability.
pub(super) fn check_repeats(model: &Model, data: &Data) -> Result<()> {
    if !model.likelihood.is_noiseless() {
        return Ok(());
    }
    let set = &data.dataset;
    let inputs = 0..data.inputs.len();
    let columns = set.spans.len() - data.having(Role::NoiseGroup).count();
    let mut exact =
        (0..set.count()).filter(|&row| set.err.as_ref().is_none_or(|err| err[row] == 0.0)).peekable();
    while let (Some(a), Some(&b)) = (exact.next(), exact.peek()) {
        let is_repeat = (0..columns).all(|k| set.x.along(k)[a] == set.x.along(k)[b]);
        if is_repeat && (set.y[a] - set.y[b]).abs() > set.noise_floor() {
            let at = inputs.map(|k| {
                format!(
                    "{} = {}",
                    data.inputs[k],
                    data.position_text(k, data.given.x[k].values[set.order[a] as usize])
                )
            });
            let problem = format!(
                "with zero noise, the repeated point {} cannot be both {} and {}. \
                 Leave the key out to infer the noise",
                at.collect::<Vec<_>>().join(", "),
                data.given.y.values[set.order[a] as usize],
                data.given.y.values[set.order[b] as usize]
            );
            return Err(Error::at("likelihood.noise", problem));
        }
    }
    Ok(())
}

/// A field has no value beyond its nodes.
pub(crate) fn check_inside_field(model: &Model, data: &Data, points: &Points, what: &str) -> Result<()> {
    /// A point on an edge may round to this share of the field outside it.
    const ROUNDING: f64 = 1e-9;
    for (input, axis) in model.field.iter().flat_map(|field| &field.axes).enumerate() {
        let origin = data.dataset.origin[input];
        let from = axis.steps.from;
        let to = axis.steps.to;
        let slack = ROUNDING * (to - from);
        let is_outside = |x: &&f64| !(from - origin - slack..=to - origin + slack).contains(*x);
        if let Some(x) = points.along(input).iter().find(is_outside) {
            let name = &data.inputs[input];
            let [from, to, x] = [from, to, x + origin].map(|x| data.position_text(input, data.restored(x)));
            let problem = format!("the field covers {from} to {to}, and {what} include {name} = {x}");
            return Err(Error::at("field.grid", problem));
        }
    }
    Ok(())
}
