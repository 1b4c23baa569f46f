//! The map from an integrator's coordinates to a solver's settings, with the prior.

use std::sync::Arc;

use ndarray::{Array1, Array2, ArrayView1, ArrayView2};
use priors::Prior;

use crate::config::{Axis, Choice, Method, suggestion};
use crate::model::Candidate;
use crate::{Config, Result};

/// How one coordinate gives its hyperparameter's value.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Map {
    /// Through its prior's coordinate.
    Free,
    /// As a distance below the prior's coordinate of this earlier axis.
    Below(usize),
    /// As the user's grid states it.
    Grid(Axis),
}

#[derive(Clone)]
pub(crate) struct Coordinate {
    /// Its place in a setting.
    pub parameter: usize,
    pub prior: Prior,
    pub map: Map,
}

#[derive(Clone)]
pub(crate) struct Coordinates {
    pub candidate: Arc<Candidate>,
    pub axes: Vec<Coordinate>,
    /// A setting with the fixed values in place.
    fixed: Array1<f64>,
    /// Ordering k alike terms leaves 1/k! of their prior.
    log_orderings: f64,
}

/// The prior at a point.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PriorAt {
    /// The log density over the logs of the values.
    pub log_prior: f64,
    /// What to add for the density over the coordinates.
    pub log_stretch: f64,
}

fn softplus(x: f64) -> f64 {
    x.max(0.0) + (-x.abs()).exp().ln_1p()
}

impl Coordinates {
    pub fn new(candidate: Arc<Candidate>, config: &Config) -> Result<Self> {
        let mut free: Vec<usize> = candidate.free().collect();
        let parameters = &candidate.parameters;
        let maps: Vec<Map> = if let Method::Grid(axes) = &config.inference.method {
            let place = |&k: &usize| axes.iter().position(|(name, _)| *name == parameters[k].name());
            if let Some(&k) = free.iter().find(|k| place(k).is_none()) {
                let problem = format!("it needs an axis for `{}`, which is not fixed", parameters[k].name());
                return Err(config.source.fault("inference.grid", problem));
            }
            free.sort_by_key(place);
            free.iter().filter_map(place).map(|place| Map::Grid(axes[place].1)).collect()
        } else {
            free.sort_by(|&a, &b| {
                parameters[a].kind.partial_cmp(&parameters[b].kind).expect("kinds are ordered")
            });
            let above =
                |k: usize| candidate.ordered.iter().flat_map(|run| run.windows(2)).find(|pair| pair[1] == k);
            let place = |pair: &[usize]| free.iter().position(|&other| other == pair[0]);
            free.iter().map(|&k| above(k).and_then(place).map_or(Map::Free, Map::Below)).collect()
        };
        let axis = |(parameter, map): (usize, Map)| {
            Some(Coordinate { parameter, prior: parameters[parameter].choice.prior()?.clone(), map })
        };
        let fixed =
            parameters.iter().map(|p| if let Choice::Fixed(value) = p.choice { value } else { f64::NAN });
        Ok(Self {
            axes: free.into_iter().zip(maps).filter_map(axis).collect(),
            fixed: fixed.collect(),
            log_orderings: candidate
                .ordered
                .iter()
                .flat_map(|run| 1..=run.len())
                .map(|k| (k as f64).ln())
                .sum(),
            candidate,
        })
    }

    /// An axis's place on its prior's own coordinate.
    fn unbent(&self, point: ArrayView1<f64>, axis: usize) -> f64 {
        match self.axes[axis].map {
            Map::Below(above) => self.unbent(point, above) - softplus(point[axis]),
            _ => point[axis],
        }
    }

    /// The value of an axis's hyperparameter.
    pub fn value(&self, point: ArrayView1<f64>, axis: usize) -> f64 {
        match self.axes[axis].map {
            // A linear axis may start at zero, where the density over the log is only a limit.
            Map::Grid(grid) if !grid.is_log && point[axis] == 0.0 => 1e-12 * grid.steps.to,
            Map::Grid(grid) => grid.value(point[axis]),
            _ => self.axes[axis].prior.value(self.unbent(point, axis)),
        }
    }

    /// The point of a setting that lies inside the priors, in the right order.
    pub fn point(&self, setting: ArrayView1<f64>) -> Array1<f64> {
        let unbent = |axis: &Coordinate| axis.prior.coordinate(setting[axis.parameter]);
        let place = |axis: &Coordinate| match axis.map {
            Map::Free => unbent(axis),
            Map::Below(above) => (unbent(&self.axes[above]) - unbent(axis)).max(0.1).exp_m1().ln(),
            Map::Grid(grid) if grid.is_log => setting[axis.parameter].ln(),
            Map::Grid(_) => setting[axis.parameter],
        };
        self.axes.iter().map(place).collect()
    }

    /// A setting for each point.
    pub fn settings(&self, points: ArrayView2<f64>) -> Array2<f64> {
        let mut settings = Array2::from_shape_fn((points.nrows(), self.fixed.len()), |(_, k)| self.fixed[k]);
        for (mut setting, point) in settings.rows_mut().into_iter().zip(points.rows()) {
            (0..self.axes.len())
                .for_each(|axis| setting[self.axes[axis].parameter] = self.value(point, axis));
        }
        settings
    }

    /// The log of the prior's density over the coordinates.
    pub fn log_density(&self, point: ArrayView1<f64>) -> f64 {
        let at = self.prior(point, self.settings(point.insert_axis(ndarray::Axis(0))).row(0));
        at.log_prior + at.log_stretch
    }

    /// The log posterior and its gradient, from a log likelihood and its slopes by the logs of a setting's entries.
    pub fn with_prior(
        &self,
        point: ArrayView1<f64>,
        log_likelihood: f64,
        slopes: ArrayView1<f64>,
    ) -> Array1<f64> {
        const STEP: f64 = 1e-5;
        // The likelihood is replaced by its tangent in the logs, so these differences cost no factorisation.
        let tangent = |axis: usize, step: f64| {
            let mut moved = point.to_owned();
            moved[axis] += step;
            let change = |(k, own): (usize, &Coordinate)| {
                slopes[own.parameter] * (self.value(moved.view(), k) / self.value(point, k)).ln()
            };
            self.log_density(moved.view()) + self.axes.iter().enumerate().map(change).sum::<f64>()
        };
        let height = grid_inference::Score::from(log_likelihood + self.log_density(point)).log_density;
        [height]
            .into_iter()
            .chain((0..point.len()).map(|axis| (tangent(axis, STEP) - tangent(axis, -STEP)) / (2.0 * STEP)))
            .collect()
    }

    pub fn prior(&self, point: ArrayView1<f64>, setting: ArrayView1<f64>) -> PriorAt {
        let mut at = PriorAt { log_prior: self.log_orderings, log_stretch: 0.0 };
        for (k, Coordinate { parameter, prior, map }) in self.axes.iter().enumerate() {
            at.log_prior += prior.log_density(setting[*parameter]);
            at.log_stretch += match map {
                Map::Free => prior.log_stretch(point[k]),
                Map::Below(_) => prior.log_stretch(self.unbent(point, k)) - softplus(-point[k]),
                Map::Grid(grid) if grid.is_log => 0.0,
                Map::Grid(_) => -setting[*parameter].ln(),
            };
        }
        // Only a fixed grid can step out of order. A tie lies on the edge, and counts half.
        for pair in self.candidate.ordered.iter().flat_map(|run| run.windows(2)) {
            let (longer, shorter) = (setting[pair[0]], setting[pair[1]]);
            let is_tie = longer == shorter && matches!(self.axes[0].map, Map::Grid(_));
            at.log_prior +=
                if longer < shorter { f64::NEG_INFINITY } else { f64::from(is_tie) * 0.5f64.ln() };
        }
        at
    }
}

/// Every axis of a fixed grid must belong to a free hyperparameter, and hold positive values.
pub(crate) fn check_grid(config: &Config, candidates: &[Candidate]) -> Result<()> {
    let Method::Grid(axes) = &config.inference.method else { return Ok(()) };
    let free =
        candidates.iter().flat_map(|candidate| candidate.free().map(|k| candidate.parameters[k].name()));
    let free: indexmap::IndexSet<String> = free.collect();
    for (name, axis) in axes {
        let key = format!("inference.grid.{name}");
        if !free.contains(name) {
            let problem = if candidates.iter().any(|candidate| candidate.position(name).is_some()) {
                "this hyperparameter is fixed. Give it a prior, or remove the axis".into()
            } else {
                let known: Vec<&str> = free.iter().map(String::as_str).collect();
                format!("there is no such free hyperparameter. {}", suggestion(name, &known))
            };
            return Err(config.source.fault(&key, problem));
        }
        if !axis.is_log && axis.steps.from < 0.0 {
            return Err(config
                .source
                .fault(&key, "the value cannot be negative. For its log, use `log_range`"));
        }
    }
    Ok(())
}
