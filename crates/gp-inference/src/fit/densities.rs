//! Each hyperparameter's posterior and prior as curves to draw.

use super::marginals::MarginalPosterior;

/// The points of a curve, which look smooth in a small panel.
const POINTS: usize = 150;
/// The posterior is drawn but for this probability at either end.
const POSTERIOR_TAIL: f64 = 0.001;
/// And this share of that range beyond, so that it is seen to end.
const MARGIN: f64 = 0.15;
/// The width that a posterior of one node is given.
const LEAST_MARGIN: f64 = 1e-9;
/// The prior is drawn but for this probability at either end.
const PRIOR_TAIL: f64 = 0.02;
/// A posterior that covers less of that range than this would be lost in it.
const VISIBLE: f64 = 0.08;
/// The half-widths of the windows that are averaged, in sixteenths of the central 68%. Together they make a triangle.
const WINDOWS: [f64; 6] = [0.5, 1.0, 1.5, 2.0, 2.5, 3.0];

/// Densities over the log of a hyperparameter, or over a multiple of it if it is signed.
#[derive(Clone, Debug)]
pub struct Density {
    /// The hyperparameter's dotted name.
    pub name: String,
    /// Whether it may be negative.
    pub is_signed: bool,
    /// Ascending values of the hyperparameter.
    pub values: Vec<f64>,
    /// The posterior density at each.
    pub posterior: Vec<f64>,
    /// The prior density at each.
    pub prior: Vec<f64>,
}

impl MarginalPosterior<'_> {
    /// Its density beside its prior's.
    pub fn density(&self) -> Density {
        let (values, posterior) = self.on_grid().unwrap_or_else(|| self.smoothed());
        let prior = values.iter().map(|&value| self.prior().log_density(value).exp()).collect();
        Density { name: self.name.clone(), is_signed: self.prior().is_signed(), values, posterior, prior }
    }

    /// The exact marginal at a fixed grid's values.
    fn on_grid(&self) -> Option<(Vec<f64>, Vec<f64>)> {
        let grid = self.grid_axis()?;
        let mut density = vec![0.0; grid.steps.points];
        for holder in &self.holders {
            let marginal =
                holder.member.coordinates.fixed_grid().marginal(holder.estimate.integral()?.0, holder.axis);
            density.iter_mut().zip(marginal).for_each(|(sum, own)| *sum += holder.member.probability * own);
        }
        let prior = self.prior();
        let values = (0..density.len()).map(|k| grid.value(grid.steps.at(k)));
        let over_working = values.zip(density).map(|(value, density)| {
            (value, density * (prior.jacobian(value) / if grid.is_log { value } else { 1.0 }))
        });
        Some(over_working.filter(|(value, _)| *value > 0.0 || prior.is_signed()).unzip())
    }

    /// Differences of the distribution function, over the prior too unless the posterior would be lost in it.
    fn smoothed(&self) -> (Vec<f64>, Vec<f64>) {
        let marginal = &self.marginal;
        let prior = self.prior();
        let low = marginal.quantile(POSTERIOR_TAIL);
        let high = marginal.quantile(1.0 - POSTERIOR_TAIL);
        let margin = MARGIN * (high - low) + LEAST_MARGIN;
        let own = (low - margin, high + margin);
        let [first, last] =
            [PRIOR_TAIL, 1.0 - PRIOR_TAIL].map(|probability| prior.working(prior.quantile(probability)));
        let wide = (own.0.min(first), own.1.max(last));
        let spaced = |(from, to): (f64, f64)| {
            (0..POINTS).map(move |k| from + (to - from) * k as f64 / (POINTS - 1) as f64)
        };
        let mut places: Vec<f64> = spaced(own).collect();
        if own.1 - own.0 > VISIBLE * (wide.1 - wide.0) {
            places.extend(spaced(wide).filter(|place| !(own.0..=own.1).contains(place)));
            places.sort_by(f64::total_cmp);
        }
        let width =
            ((marginal.quantile(0.84) - marginal.quantile(0.16)) / 16.0).max((own.1 - own.0) / POINTS as f64);
        let (least, most) = prior.support();
        let density = |&place: &f64| {
            // Windows stop at the prior's cuts, beyond which there is no mass to average in.
            let window = |half: f64| {
                let from = (place - half * width).max(prior.working(least));
                let to = (place + half * width).min(prior.working(most));
                (marginal.cdf(to) - marginal.cdf(from), to - from)
            };
            let (mass, length) = WINDOWS.map(window).iter().fold((0.0, 0.0), |a, b| (a.0 + b.0, a.1 + b.1));
            if (least..=most).contains(&prior.restored(place)) { mass / length } else { 0.0 }
        };
        (places.iter().map(|&place| prior.restored(place)).collect(), places.iter().map(density).collect())
    }
}
