//! The map from an integrator's coordinates to a solver's settings, with the prior.

use std::sync::Arc;

use grid_inference::FixedGrid;
use ndarray::{Array1, Array2, ArrayView1, ArrayView2};
use priors::Prior;
use series::suggestion;

use crate::candidates::{Candidate, Hyperparameter};
use crate::model::{Axis, Choice};
use crate::{Error, Method, Result};

/// A linear axis may start at zero, where the density over the log is only a limit. This share of it stands for zero.
const NEARLY_ZERO: f64 = 1e-12;
/// The least distance of a starting point from the tie of two ordered coordinates, which lies at infinity.
const LEAST_APART: f64 = 0.1;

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
    /// The log density over the working values: the logs of those that are positive.
    pub log_prior: f64,
    /// What to add for the density over the coordinates.
    pub log_jacobian: f64,
}

fn softplus(x: f64) -> f64 {
    x.max(0.0) + (-x.abs()).exp().ln_1p()
}

impl Coordinates {
    pub fn new(candidate: Arc<Candidate>, method: &Method) -> Result<Self> {
        let mut free: Vec<usize> = candidate.free().collect();
        let parameters = &candidate.parameters;
        let maps: Vec<Map> = if let Some(axes) = method.grid() {
            let place = |&k: &usize| axes.iter().position(|(name, _)| *name == parameters[k].name());
            if let Some(&k) = free.iter().find(|k| place(k).is_none()) {
                let problem = format!("it needs an axis for `{}`, which is not fixed", parameters[k].name());
                return Err(Error::at("inference.grid", problem));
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

    /// The hyperparameter along an axis.
    pub fn parameter(&self, axis: usize) -> &Hyperparameter {
        &self.candidate.parameters[self.axes[axis].parameter]
    }

    /// The axis of a free hyperparameter.
    pub fn axis(&self, name: &str) -> Option<usize> {
        let parameter = self.candidate.position(name)?;
        self.axes.iter().position(|axis| axis.parameter == parameter)
    }

    /// Its axes of the user's grid. It has none under any other method.
    pub fn fixed_grid(&self) -> FixedGrid {
        let steps = |axis: &Coordinate| if let Map::Grid(grid) = axis.map { Some(grid.steps) } else { None };
        FixedGrid(self.axes.iter().filter_map(steps).collect())
    }

    /// The setting at one point.
    pub fn setting(&self, point: ArrayView1<f64>) -> Array1<f64> {
        self.settings(point.insert_axis(ndarray::Axis(0))).remove_axis(ndarray::Axis(0))
    }

    /// The settings at these rows of `points`.
    pub fn settings_at(&self, points: &Array2<f64>, rows: &[usize]) -> Array2<f64> {
        self.settings(
            Array2::from_shape_fn((rows.len(), points.ncols()), |(i, j)| points[(rows[i], j)]).view(),
        )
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
            Map::Grid(grid) if !grid.is_log && point[axis] == 0.0 && !self.axes[axis].prior.is_signed() => {
                NEARLY_ZERO * grid.steps.to
            }
            Map::Grid(grid) => grid.value(point[axis]),
            _ => self.axes[axis].prior.value(self.unbent(point, axis)),
        }
    }

    /// The point of a setting that lies inside the priors, in the right order.
    pub fn point(&self, setting: ArrayView1<f64>) -> Array1<f64> {
        let unbent = |axis: &Coordinate| axis.prior.coordinate(setting[axis.parameter]);
        let place = |axis: &Coordinate| match axis.map {
            Map::Free => unbent(axis),
            Map::Below(above) => (unbent(&self.axes[above]) - unbent(axis)).max(LEAST_APART).exp_m1().ln(),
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
        let at = self.prior(point, self.setting(point).view());
        at.log_prior + at.log_jacobian
    }

    /// The log posterior and its gradient, from a log likelihood and its slopes by a setting's entries: by the log
    /// of each, unless it is signed.
    pub fn with_prior(
        &self,
        point: ArrayView1<f64>,
        log_likelihood: f64,
        slopes: ArrayView1<f64>,
    ) -> Array1<f64> {
        /// About the cube root of rounding, where a central difference errs least.
        const STEP: f64 = 1e-5;
        // The likelihood is replaced by its tangent in the logs, so these differences cost no factorisation.
        let tangent = |axis: usize, step: f64| {
            let mut moved = point.to_owned();
            moved[axis] += step;
            let change = |(k, own): (usize, &Coordinate)| {
                let before = self.value(point, k);
                let after = self.value(moved.view(), k);
                slopes[own.parameter]
                    * if own.prior.is_signed() { after - before } else { (after / before).ln() }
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
        let mut at = PriorAt { log_prior: self.log_orderings, log_jacobian: 0.0 };
        for (k, Coordinate { parameter, prior, map }) in self.axes.iter().enumerate() {
            at.log_prior += prior.log_density(setting[*parameter]);
            at.log_jacobian += match map {
                Map::Free => prior.log_jacobian(point[k]),
                Map::Below(_) => prior.log_jacobian(self.unbent(point, k)) - softplus(-point[k]),
                Map::Grid(grid) => {
                    let value = setting[*parameter];
                    (if grid.is_log { value } else { 1.0 } / prior.jacobian(value)).ln()
                }
            };
        }
        // Only a fixed grid can step out of order. A tie lies on the edge, and counts half.
        for pair in self.candidate.ordered.iter().flat_map(|run| run.windows(2)) {
            let longer = setting[pair[0]];
            let shorter = setting[pair[1]];
            let is_tie = longer == shorter && matches!(self.axes[0].map, Map::Grid(_));
            at.log_prior +=
                if longer < shorter { f64::NEG_INFINITY } else { f64::from(is_tie) * 0.5f64.ln() };
        }
        at
    }
}

/// Every axis of a fixed grid must belong to a free hyperparameter, and hold values that it can take.
pub(crate) fn check_grid(method: &Method, candidates: &[Candidate]) -> Result<()> {
    let Some(axes) = method.grid() else { return Ok(()) };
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
            return Err(Error::at(&key, problem));
        }
        let mut parameters =
            candidates.iter().filter_map(|candidate| Some(&candidate.parameters[candidate.position(name)?]));
        let is_signed = parameters.any(|parameter| parameter.choice.prior().is_some_and(Prior::is_signed));
        if !axis.is_log && axis.steps.from < 0.0 && !is_signed {
            return Err(Error::at(&key, "the value cannot be negative. For its log, use `log_range`"));
        }
    }
    Ok(())
}
