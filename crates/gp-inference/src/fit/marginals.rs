//! Each hyperparameter's posterior on its own, pooled over the kernels that have it.

use std::ops::RangeInclusive;

use grid_inference::{Marginal, Weighted};
use indexmap::IndexSet;
use priors::Prior;
use serde::{Deserialize, Serialize};

use super::Fit;
use crate::Data;
use crate::candidates::{Hyperparameter, Kind};
use crate::search::{Map, shortest_scanned};
use crate::strategy::{Estimate, Member};

/// A hyperparameter that only less likely kernels have says nothing about the data.
const RELEVANT: f64 = 1e-4;
/// A share of a posterior or a prior that is too small to mention.
pub(crate) const NEGLIGIBLE: f64 = 0.005;
/// A share that is only rounding.
const ROUNDING: f64 = 1e-9;
const EVERYWHERE: RangeInclusive<f64> = f64::NEG_INFINITY..=f64::INFINITY;

/// One hyperparameter's posterior.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[allow(missing_docs)]
pub struct Statistics {
    pub mean: f64,
    pub sd: f64,
    /// The value at the peak of the most probable mode.
    pub mode: f64,
    pub q025: f64,
    pub q16: f64,
    pub median: f64,
    pub q84: f64,
    pub q975: f64,
}

/// The periods that a search covered, where the user did not choose them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SearchedPeriods {
    /// The input that they lie along.
    pub input: usize,
    /// The shortest and the longest.
    pub range: (f64, f64),
}

/// A model that has a hyperparameter, with its axis there.
#[derive(Clone, Copy)]
pub(crate) struct Holder<'a> {
    pub member: &'a Member,
    pub estimate: &'a dyn Estimate,
    pub axis: usize,
}

impl<'a> Holder<'a> {
    fn prior(self) -> &'a Prior {
        &self.member.coordinates.axes[self.axis].prior
    }

    /// The hyperparameter's value at each point of a set, with its share of the whole posterior.
    fn values(self, set: &'a Weighted) -> impl Iterator<Item = (f64, f64)> {
        let Self { member, axis, .. } = self;
        let rows = set.points.rows().into_iter().zip(&set.weights);
        rows.map(move |(point, weight)| (member.coordinates.value(point, axis), weight * member.probability))
    }
}

/// The posterior of one free hyperparameter.
pub struct MarginalPosterior<'a> {
    /// Its dotted name.
    pub name: String,
    /// Its moments and quantiles. A period's describe its highest peak.
    pub statistics: Statistics,
    /// The probability of the peak that the statistics describe, where they leave other peaks out.
    pub peak_share: Option<f64>,
    pub(crate) holders: Vec<Holder<'a>>,
    /// The most probable of those.
    main: Holder<'a>,
    /// The whole posterior, over the prior's working value.
    pub(crate) marginal: Marginal,
}

impl MarginalPosterior<'_> {
    pub(crate) fn prior(&self) -> &Prior {
        self.main.prior()
    }

    pub(crate) fn parameter(&self) -> &Hyperparameter {
        self.main.member.coordinates.parameter(self.main.axis)
    }

    /// Its axis of a fixed grid.
    pub(crate) fn grid_axis(&self) -> Option<crate::model::Axis> {
        if let Map::Grid(axis) = self.main.member.coordinates.axes[self.main.axis].map {
            Some(axis)
        } else {
            None
        }
    }

    /// A period outside a default range cannot be found, and nothing else would show that.
    pub fn searched_periods(&self, data: &Data) -> Option<SearchedPeriods> {
        let Kind::Period(input) = self.parameter().kind else { return None };
        let candidate = self.main.member.candidate();
        let (least, most) = self.prior().support();
        let reach = shortest_scanned(candidate, &data.dataset, input);
        let is_beyond_reach = candidate.repeats() && self.prior().cdf(reach) > NEGLIGIBLE;
        let range = (if is_beyond_reach { reach } else { least }, most);
        (self.parameter().is_default || is_beyond_reach).then_some(SearchedPeriods { input, range })
    }
}

impl Fit {
    /// Each free hyperparameter's posterior: the kernel's, and then the likelihood's.
    pub fn marginals(&self) -> Vec<MarginalPosterior<'_>> {
        let relevant = self.estimated().filter(|(member, _)| member.probability > RELEVANT);
        let mut names = IndexSet::new();
        for (member, _) in relevant.clone() {
            let candidate = member.candidate();
            let is_of_kernel = |k: &usize| candidate.model.layout.kernel.contains(k);
            names.extend(
                candidate
                    .free()
                    .filter(|&k| !candidate.parameters[k].is_of_rival())
                    .map(|k| (!is_of_kernel(&k), candidate.parameters[k].name())),
            );
        }
        names.sort_by_key(|(is_later, _)| *is_later);
        let pool = |(_, name): (bool, String)| {
            let holders = relevant.clone().filter_map(|(member, estimate)| {
                Some(Holder { member, estimate, axis: member.coordinates.axis(&name)? })
            });
            self.pool(holders.collect(), name.clone())
        };
        names.into_iter().filter_map(pool).collect()
    }

    fn pool<'a>(&self, holders: Vec<Holder<'a>>, name: String) -> Option<MarginalPosterior<'a>> {
        let main = *holders.iter().max_by(|a, b| a.member.probability.total_cmp(&b.member.probability))?;
        let prior = main.prior();
        let samples = || holders.iter().flat_map(|holder| holder.values(holder.estimate.samples()));
        let nodes = || holders.iter().flat_map(|holder| holder.values(holder.estimate.nodes()));
        let working = |(value, weight): (f64, f64)| (prior.working(value), weight);
        let marginal = Marginal::new(samples().map(working))?;
        let top = self.inferred.modes.iter().find_map(|(place, _)| {
            let holder = holders.iter().find(|holder| place.belongs_to(holder.member.candidate()))?;
            Some(place.setting[holder.member.coordinates.axes[holder.axis].parameter])
        });
        let mode = top.or_else(|| Some(nodes().max_by(|a, b| a.1.total_cmp(&b.1))?.0))?;
        // An average across a period's peaks would be a period that the data rule out.
        let is_period = matches!(main.member.coordinates.parameter(main.axis).kind, Kind::Period(_));
        let window = if is_period { own_peak(&holders, mode) } else { EVERYWHERE };
        let inside = |(value, _): &(f64, f64)| window.contains(value);
        let total: f64 = nodes().filter(inside).map(|(_, weight)| weight).sum();
        let share = total / holders.iter().map(|holder| holder.member.probability).sum::<f64>();
        let peak =
            (share < 1.0 - ROUNDING).then(|| Marginal::new(samples().filter(inside).map(working))).flatten();
        let average = |of: &dyn Fn(f64) -> f64| {
            nodes().filter(inside).map(|(value, weight)| of(value) * weight).sum::<f64>() / total
        };
        let mean = average(&|value| value);
        // Squares in the value's own unit could overflow.
        let unit = prior.jacobian(mean);
        let sd = unit * average(&|value| ((value - mean) / unit).powi(2)).sqrt();
        let [q025, q16, median, q84, q975] = [0.025, 0.16, 0.5, 0.84, 0.975]
            .map(|probability| prior.restored(peak.as_ref().unwrap_or(&marginal).quantile(probability)));
        Some(MarginalPosterior {
            name,
            statistics: Statistics { mean, sd, mode, q025, q16, median, q84, q975 },
            peak_share: (share < 1.0 - NEGLIGIBLE).then_some(share),
            holders,
            main,
            marginal,
        })
    }
}

/// The range of the modes whose values overlap the one around `top`.
fn own_peak(holders: &[Holder], top: f64) -> RangeInclusive<f64> {
    /// A mode holds `top` if that lies within this many standard deviations of the log.
    const HOLDS: f64 = 3.0;
    /// How many it reaches.
    const REACH: f64 = 5.0;
    /// The width that rounding gives a mode of one node.
    const SLACK: f64 = 1e-12;
    let mut modes: Vec<(f64, f64, f64)> = Vec::new();
    for holder in holders {
        let mode_of = holder.estimate.mode_of();
        let mut sums = vec![[0.0; 3]; mode_of.iter().max().map_or(0, |last| last + 1)];
        for ((value, weight), &mode) in holder.values(holder.estimate.nodes()).zip(mode_of) {
            let offset = (value / top).ln();
            sums[mode] = [0, 1, 2].map(|power| sums[mode][power] + weight * offset.powi(power as i32));
        }
        let moments = |[mass, first, second]: [f64; 3]| {
            (mass, first / mass, (second / mass - (first / mass).powi(2)).max(0.0).sqrt())
        };
        modes.extend(sums.into_iter().map(moments).filter(|mode| mode.0 > 0.0));
    }
    let own = modes
        .iter()
        .filter(|(_, centre, sd)| centre.abs() <= HOLDS * sd + SLACK)
        .max_by(|a, b| a.0.total_cmp(&b.0));
    let Some(&(_, centre, sd)) = own.filter(|_| modes.len() > 1) else { return EVERYWHERE };
    top * (centre - REACH * sd - SLACK).exp()..=top * (centre + REACH * sd + SLACK).exp()
}
