//! Each hyperparameter's posterior on its own, pooled over the kernels that have it.

use grid_inference::{Marginal, Posterior, Weighted};
use indexmap::IndexSet;
use priors::Prior;

use super::Statistics;
use crate::Fit;
use crate::fit::Member;
use crate::model::Kind;

/// A hyperparameter that only less likely kernels have says nothing about the data.
const RELEVANT: f64 = 1e-4;

pub(super) struct Pooled<'a> {
    pub name: String,
    /// The members that have it, each with its index and the axis.
    holders: Vec<(usize, &'a Member, &'a Posterior, usize)>,
    /// The whole posterior, over the log of the value.
    pub marginal: Marginal,
    pub statistics: Statistics,
    /// The probability of the peak that the statistics describe, where they leave other peaks out.
    pub peak_share: Option<f64>,
}

impl Pooled<'_> {
    /// The most probable member that has it, and the axis.
    pub fn main(&self) -> (&Member, &Posterior, usize) {
        let main = self.holders.iter().max_by(|a, b| a.1.probability.total_cmp(&b.1.probability));
        main.map(|&(_, member, posterior, axis)| (member, posterior, axis)).expect("it has a holder")
    }

    pub fn prior(&self) -> &Prior {
        let (member, _, axis) = self.main();
        &member.model.coordinates.axes[axis].prior
    }

    pub fn kind(&self) -> Kind {
        let (member, _, axis) = self.main();
        member.model.candidate().parameters[member.model.coordinates.axes[axis].parameter].kind
    }

    pub fn holders(&self) -> impl Iterator<Item = (&Member, &Posterior, usize)> {
        self.holders.iter().map(|&(_, member, posterior, axis)| (member, posterior, axis))
    }
}

fn weighted_values(member: &Member, set: &Weighted, axis: usize) -> impl Iterator<Item = (f64, f64)> {
    let rows = set.points.rows().into_iter().zip(&set.weights);
    rows.map(move |(point, weight)| {
        (member.model.coordinates.value(point, axis), weight * member.probability)
    })
}

impl Fit {
    pub(super) fn pooled(&self) -> Vec<Pooled<'_>> {
        let relevant = self.weighed().filter(|(_, member, _)| member.probability > RELEVANT);
        let mut names = IndexSet::new();
        for (_, member, _) in relevant.clone() {
            let candidate = member.model.candidate();
            names.extend(candidate.free().map(|k| candidate.parameters[k].name()));
        }
        names.sort_by_key(|name| name.starts_with("likelihood"));
        let pool = |name: String| {
            let holders = relevant.clone().filter_map(|(index, member, posterior)| {
                Some((index, member, posterior, member.axis(&name)?))
            });
            self.pool(holders.collect(), name.clone())
        };
        names.into_iter().filter_map(pool).collect()
    }

    fn pool<'a>(
        &self,
        holders: Vec<(usize, &'a Member, &'a Posterior, usize)>,
        name: String,
    ) -> Option<Pooled<'a>> {
        let samples = || {
            holders
                .iter()
                .flat_map(|&(_, member, posterior, axis)| weighted_values(member, &posterior.samples, axis))
        };
        let nodes = || {
            holders
                .iter()
                .flat_map(|&(_, member, posterior, axis)| weighted_values(member, &posterior.nodes, axis))
        };
        let over_log = |(value, weight): (f64, f64)| (value.ln(), weight);
        let marginal = Marginal::new(samples().map(over_log))?;
        let tops = self.modes.iter().filter_map(|(place, _)| {
            let (_, member, _, axis) = holders.iter().find(|holder| holder.0 == place.member)?;
            Some(place.setting[member.model.coordinates.axes[*axis].parameter])
        });
        let mode = tops.clone().next().or_else(|| Some(nodes().max_by(|a, b| a.1.total_cmp(&b.1))?.0))?;
        let (_, member, _, axis) = holders[0];
        let kind = member.model.candidate().parameters[member.model.coordinates.axes[axis].parameter].kind;
        // An average across a period's peaks would be a period that the data rule out.
        let window = if let Kind::Period(_) = kind { own_peak(&holders, mode) } else { 0.0..=f64::INFINITY };
        let inside = |(value, _): &(f64, f64)| window.contains(value);
        let total: f64 = nodes().filter(inside).map(|(_, weight)| weight).sum();
        let share = total / holders.iter().map(|holder| holder.1.probability).sum::<f64>();
        let peak =
            (share < 1.0 - 1e-9).then(|| Marginal::new(samples().filter(inside).map(over_log))).flatten();
        let mean = nodes().filter(inside).map(|(value, weight)| value * weight).sum::<f64>() / total;
        let variance =
            nodes().filter(inside).map(|(value, weight)| (value / mean - 1.0).powi(2) * weight).sum::<f64>()
                / total;
        let [q025, q16, median, q84, q975] = [0.025, 0.16, 0.5, 0.84, 0.975]
            .map(|probability| peak.as_ref().unwrap_or(&marginal).quantile(probability).exp());
        let statistics = Statistics { mean, sd: mean * variance.sqrt(), mode, q025, q16, median, q84, q975 };
        Some(Pooled { name, holders, marginal, statistics, peak_share: (share < 0.995).then_some(share) })
    }
}

/// The range of the modes whose values overlap the one around `top`.
fn own_peak(holders: &[(usize, &Member, &Posterior, usize)], top: f64) -> std::ops::RangeInclusive<f64> {
    /// How many standard deviations of the log a mode reaches.
    const REACH: f64 = 5.0;
    let mut hills: Vec<(f64, f64, f64)> = Vec::new();
    for &(_, member, posterior, axis) in holders {
        let mut sums = vec![[0.0; 3]; posterior.modes.len()];
        for ((value, weight), &mode) in
            weighted_values(member, &posterior.nodes, axis).zip(&posterior.mode_of)
        {
            let offset = (value / top).ln();
            sums[mode] = [0, 1, 2].map(|power| sums[mode][power] + weight * offset.powi(power as i32));
        }
        let hill = |[mass, first, second]: [f64; 3]| {
            (mass, first / mass, (second / mass - (first / mass).powi(2)).max(0.0).sqrt())
        };
        hills.extend(sums.into_iter().map(hill).filter(|hill| hill.0 > 0.0));
    }
    let own = hills
        .iter()
        .filter(|(_, centre, sd)| centre.abs() <= 3.0 * sd + 1e-12)
        .max_by(|a, b| a.0.total_cmp(&b.0));
    let Some(&(_, centre, sd)) = own.filter(|_| hills.len() > 1) else { return 0.0..=f64::INFINITY };
    top * (centre - REACH * sd - 1e-12).exp()..=top * (centre + REACH * sd + 1e-12).exp()
}
