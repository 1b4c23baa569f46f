//! A fit by MGVI.

use std::sync::Arc;

use field_inference::{Blurred, Hyperparameters, Inferred, Interpolation, Problem, Response};
use gp_posterior::{Cavities, Prediction, SolverChoice};
use grid_inference::{Posterior, Weighted};
use likelihoods::{Observed, Scatter};
use ndarray::{Array1, Array2, Axis, aview1};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

use super::approximate::Tuner;
use super::coordinates::Coordinates;
use super::{Member, Place};
use crate::engine::{Engine, Sampled};
use crate::model::Candidate;
use crate::{Config, Error, Fit, Progress, Result};

/// The mirrored pairs of hyperparameters that stand for their posterior: as nodes, and for quantiles.
const DRAWS: (usize, usize) = (200, 10_000);

struct Priors<'a> {
    coordinates: &'a Coordinates,
    /// Whether the density is over the logs of the values, as a mode's is.
    is_over_logs: bool,
}

impl Hyperparameters for Priors<'_> {
    fn setting(&self, point: &[f64]) -> Vec<f64> {
        self.coordinates.settings(aview1(point).insert_axis(Axis(0))).into_raw_vec_and_offset().0
    }

    fn log_prior(&self, point: &[f64]) -> f64 {
        let at = self.coordinates.prior(aview1(point), aview1(&self.setting(point)));
        at.log_prior + if self.is_over_logs { 0.0 } else { at.log_stretch }
    }
}

/// Why MGVI cannot serve these models, with the key at fault.
fn obstacle(config: &Config, candidates: &[Candidate]) -> Option<(&'static str, String)> {
    let ([candidate], Some(field)) = (candidates, &config.field) else {
        return Some(match config.field {
            Some(_) => ("kernel.type", "it has no evidence to weigh kernels by, so give one type".into()),
            None => ("inference.method", "it needs a `[field]`".into()),
        });
    };
    let setting = candidate.draw_setting(|| 0.5);
    if field.axes.len() > field_inference::MAX_INPUTS {
        Some(("field.grid", format!("it takes up to {} inputs", field_inference::MAX_INPUTS)))
    } else if !field_inference::is_stationary(&candidate.model.kernel, &setting) {
        Some(("kernel.type", format!("{} is not the same everywhere, so it has no spectrum", candidate.name)))
    } else if !matches!(config.inference.solver, SolverChoice::Auto) {
        Some(("inference.solver", "it has its own solver".into()))
    } else {
        None
    }
}

/// Whether these models take MGVI. `has_response` says that the caller supplied one.
pub(super) fn applies(config: &Config, candidates: &[Candidate], has_response: bool) -> Result<bool> {
    let need = config.field.as_ref().and_then(|field| field.needs_mgvi());
    let need = need.or_else(|| {
        has_response.then(|| ("inference.method", "a response of your own is not solved exactly".into()))
    });
    match (config.inference.method.name(), need, obstacle(config, candidates)) {
        ("mgvi", _, Some((key, why))) => {
            Err(config.source.fault(key, format!("`mgvi` cannot serve this model: {why}")))
        }
        ("auto", Some((_, need)), Some((key, why))) => {
            Err(config.source.fault(key, format!("{need}, and `mgvi` cannot serve this model: {why}")))
        }
        ("mgvi", ..) | ("auto", Some(_), None) => Ok(true),
        ("auto", None, None) => Ok(config.prefers_mgvi() && candidates[0].model.kernel.terms.len() == 1),
        (_, Some((key, need)), _) => {
            Err(config.source.fault(key, format!("{need}. Set `inference.method` to `mgvi`")))
        }
        _ => Ok(false),
    }
}

/// A caller's response, whose rows are in their own order, as one whose rows are in the dataset's.
struct Reordered<'a>(&'a dyn Response, &'a [u32], usize);

impl Response for Reordered<'_> {
    fn apply(&self, nodes: &[f64]) -> Vec<f64> {
        let values = self.0.apply(nodes);
        self.1.iter().map(|&row| values[row as usize]).collect()
    }

    fn adjoint(&self, values: &[f64]) -> Vec<f64> {
        let mut own = vec![0.0; self.2];
        self.1.iter().zip(values).for_each(|(&row, value)| own[row as usize] = *value);
        self.0.adjoint(&own)
    }

    fn gain(&self, frequencies: &[f64]) -> f64 {
        self.0.gain(frequencies)
    }
}

impl Fit {
    pub(super) fn infer_field(
        &mut self,
        candidate: Candidate,
        given: Option<&dyn Response>,
        progress: &dyn Progress,
    ) -> Result<()> {
        let (config, data) = (self.config.for_search(), &self.data);
        let mut model = Tuner::new(&config, data, progress).survey(candidate)?;
        let (own, dataset, observed) = (&model.candidate().model, &data.dataset, data.observed());
        let field = own.field.as_ref().ok_or_else(|| config.source.fault("field", "it is missing"))?;
        let response: Box<dyn Response> =
            match (given, config.field.as_ref().and_then(|field| field.blur.as_ref())) {
                (Some(_), Some(_)) => {
                    return Err(config.source.fault("field.blur", "put the blur in your own response"));
                }
                (Some(given), None) => Box::new(Reordered(
                    checked(given, field.count(), data.given.y.values.len())?,
                    &dataset.order,
                    data.given.y.values.len(),
                )),
                (None, Some(blur)) => {
                    Box::new(Blurred::new(field, blur, Interpolation::new(field, &dataset.x, false)))
                }
                (None, None) => Box::new(Interpolation::new(field, &dataset.x, false)),
            };
        let [priors, over_logs] =
            [false, true].map(|is_over_logs| Priors { coordinates: &model.coordinates, is_over_logs });
        // The survey took each row for the field at its own place, which another response's need not be.
        let start = if given.is_some() { model.first_guess() } else { model.top() }.to_vec();
        let problem = Problem {
            field,
            kernel: &own.kernel,
            level: own.level,
            covariates: &Sampled::terms(&own.slopes, &dataset.x),
            response: &*response,
            observed: &observed,
            noise_floor: dataset.noise_floor(),
            hyperparameters: &priors,
            start: &start,
            seed: config.inference.seed,
            goes_on: &|| {
                model.count(1, &model.engine, progress);
                !progress.is_cancelled()
            },
        };
        let failed =
            || Error::Failed("MGVI met numbers that overflow. Try narrower priors, or more noise".into());
        let found = field_inference::infer(problem).ok_or_else(failed)?;
        let (point, place) = (found.point.to_vec(), |point: &[f64]| Place {
            member: 0,
            setting: priors.setting(point).into(),
        });
        let search = || {
            field_inference::joint_map(Problem { hyperparameters: &over_logs, start: &point, ..problem })
                .ok_or_else(failed)
        };
        let (top, joint_map) = config.inference.joint_map.then(search).transpose()?.unzip();
        (self.modes, self.joint_map) = (vec![(place(&point), 1.0)], top.map(|top| place(&top)));
        let rows = Some(cavities(
            &Scatter::of(observed.family, &priors.setting(&point), dataset.noise_floor()),
            &observed,
            &found.rows,
        ));
        let (posterior, slopes) = (posterior(&found, config.inference.seed), own.slopes.clone());
        model.engine = Engine::Field(Arc::new(Sampled { posterior: found.field, joint_map, slopes, rows }));
        self.members = vec![Member { model, posterior, probability: 1.0, functions: None }];
        Ok(())
    }
}

fn checked(response: &dyn Response, nodes: usize, rows: usize) -> Result<&dyn Response> {
    let count = response.apply(&vec![0.0; nodes]).len();
    if count != rows {
        return Err(Error::Input(format!(
            "the response gives {count} values, and the data have {rows} complete rows"
        )));
    }
    match field_inference::adjoint_error(response, nodes) {
        ..1e-6 => Ok(response),
        error => Err(Error::Input(format!(
            "the response's `adjoint` is not the transpose of its `apply`: they differ by {error:.1e}"
        ))),
    }
}

/// Takes each row's own information back out. The samples are too few for that where one row fixes its own value.
fn cavities(scatter: &Scatter, observed: &Observed, rows: &Prediction) -> Cavities {
    let share = |row: usize| rows.variance[row] * scatter.information(observed.sizes[row], rows.mean[row]);
    let is_known = (0..rows.mean.len()).map(share).sum::<f64>() < 0.4 * rows.mean.len() as f64;
    let left_out = |row: usize| {
        let variance = if is_known { rows.variance[row] / (1.0 - share(row)).max(0.2) } else { f64::NAN };
        (
            rows.mean[row]
                - variance * scatter.terms(observed.y[row], observed.sizes[row], rows.mean[row])[1],
            variance,
        )
    };
    let (mean, variance) = (0..rows.mean.len()).map(left_out).unzip();
    Cavities { fitted: rows.mean.clone(), left_out: Prediction { mean, variance } }
}

fn posterior(found: &Inferred, seed: u64) -> Option<Posterior> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    let mut draw = |pairs: usize| {
        let normals = Array2::from_shape_simple_fn((pairs, found.root.ncols()), || {
            rng.sample::<f64, _>(StandardNormal)
        });
        let offsets = normals.dot(&found.root.t());
        // The mean comes first, as the top of the mode.
        let signs =
            Array1::from_shape_fn(1 + 2 * pairs, |row| if row == 0 { 0.0 } else { [1.0, -1.0][row % 2] });
        Array2::from_shape_fn((signs.len(), found.point.len()), |(row, axis)| {
            found.point[axis] + signs[row] * offsets[(row.saturating_sub(1) / 2, axis)]
        })
    };
    let (nodes, samples) = (draw(if found.point.is_empty() { 0 } else { DRAWS.0 }), draw(DRAWS.1));
    let count = nodes.nrows();
    let mut posterior =
        Posterior::new("mgvi", nodes, vec![f64::NAN.into(); count], &vec![0.0; count], &vec![0; count])?;
    posterior.samples = Weighted::new(samples, vec![1.0; 1 + 2 * DRAWS.1]);
    posterior.diagnostics = vec![
        ("iterations", found.iterations as f64),
        ("last_step", found.last_step),
        ("sample_pairs", found.field.pairs() as f64),
    ];
    posterior.warnings.extend((!found.has_converged()).then(|| {
        format!("MGVI did not settle: its last step was {:.2} standard deviations long. Narrower priors or a fixed noise help.", found.last_step)
    }));
    let tied = "A scale is too long for MGVI's padding to keep opposite edges apart, so the scales and the amplitude may be \
                far off. So smooth a function is better fitted without a `[field]`.";
    posterior.warnings.extend(found.ties_edges.then(|| tied.into()));
    Some(posterior)
}
