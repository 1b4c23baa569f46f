//! Each hyperparameter's posterior and prior as curves to draw.

use super::marginals::Pooled;
use crate::Fit;
use crate::fit::coordinates::Map;
use crate::fit::fixed_grid;

const POINTS: usize = 150;

/// Densities over the log of a hyperparameter.
#[derive(Clone, Debug)]
pub struct Density {
    /// The hyperparameter's key.
    pub name: String,
    /// Ascending values of the hyperparameter.
    pub values: Vec<f64>,
    /// The posterior density at each.
    pub posterior: Vec<f64>,
    /// The prior density at each.
    pub prior: Vec<f64>,
}

impl Fit {
    /// Each free hyperparameter's posterior beside its prior.
    pub fn densities(&self) -> Vec<Density> {
        let density = |parameter: &Pooled| {
            let (values, posterior) = on_grid(parameter).unwrap_or_else(|| smoothed(parameter));
            let prior = values.iter().map(|&value| parameter.prior().log_density(value).exp()).collect();
            Density { name: parameter.name.clone(), values, posterior, prior }
        };
        self.pooled().iter().map(density).collect()
    }
}

/// The exact marginal at a fixed grid's values.
fn on_grid(parameter: &Pooled) -> Option<(Vec<f64>, Vec<f64>)> {
    let (member, _, axis) = parameter.main();
    let Map::Grid(grid) = member.model.coordinates.axes[axis].map else { return None };
    let mut density = vec![0.0; grid.steps.points];
    for (member, posterior, axis) in parameter.holders() {
        let marginal = fixed_grid(&member.model).marginal(posterior, axis);
        density.iter_mut().zip(marginal).for_each(|(sum, own)| *sum += member.probability * own);
    }
    let values = (0..density.len()).map(|k| grid.value(grid.steps.at(k)));
    let over_log = values
        .zip(density)
        .map(|(value, density)| (value, if grid.is_log { density } else { density * value }));
    Some(over_log.filter(|(value, _)| *value > 0.0).unzip())
}

/// Differences of the distribution function, over the prior too unless the posterior would be lost in it.
fn smoothed(parameter: &Pooled) -> (Vec<f64>, Vec<f64>) {
    let (marginal, prior) = (&parameter.marginal, parameter.prior());
    let (low, high) = (marginal.quantile(0.001), marginal.quantile(0.999));
    let own = (low - 0.15 * (high - low) - 1e-9, high + 0.15 * (high - low) + 1e-9);
    let wide = (own.0.min(prior.quantile(0.02).ln()), own.1.max(prior.quantile(0.98).ln()));
    let spaced = |(from, to): (f64, f64)| {
        (0..POINTS).map(move |k| from + (to - from) * k as f64 / (POINTS - 1) as f64)
    };
    let mut places: Vec<f64> = spaced(own).collect();
    if own.1 - own.0 > 0.08 * (wide.1 - wide.0) {
        places.extend(spaced(wide).filter(|place| !(own.0..=own.1).contains(place)));
        places.sort_by(f64::total_cmp);
    }
    let width =
        ((marginal.quantile(0.84) - marginal.quantile(0.16)) / 16.0).max((own.1 - own.0) / POINTS as f64);
    let (least, most) = prior.support();
    let density = |&place: &f64| {
        // Windows stop at the prior's cuts, beyond which there is no mass to average in.
        let window = |half: f64| {
            let (from, to) = ((place - half * width).max(least.ln()), (place + half * width).min(most.ln()));
            (marginal.cdf(to) - marginal.cdf(from), to - from)
        };
        let (mass, length) =
            [0.5, 1.0, 1.5, 2.0, 2.5, 3.0].map(window).iter().fold((0.0, 0.0), |a, b| (a.0 + b.0, a.1 + b.1));
        if (least..=most).contains(&place.exp()) { mass / length } else { 0.0 }
    };
    (places.iter().map(|place| place.exp()).collect(), places.iter().map(density).collect())
}
