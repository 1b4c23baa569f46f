//! An ensemble as plain values, so that it answers elsewhere with no new inference.

use std::cell::OnceCell;
use std::sync::Arc;

use gp_posterior::{Bump, Conditioning, Geometry, Level, NoiseProfile, Plan, Season, Slope};
use ndarray::{Array2, s};
use serde::{Deserialize, Serialize};

use super::Ensemble;
use crate::candidates::{Candidate, Variant, Variants, candidates};
use crate::conditioned::{self, Conditioned, Place, SampledFunction, State, Thinned};
use crate::problem::Problem;
use crate::strategy::solver_of_variants;
use crate::{Data, Error, Inference, MAX_NEIGHBOURS, Model, Result};

/// A kernel with more weight than this always has settings to draw from.
const DRAWN_SHARE: f64 = 0.01;
/// Smooth averages take about this many draws of a sampler, in place of its thousands.
const ROUGH_DRAWS: usize = 64;
/// No fit gives a season or a peak nearly so many, so more mark a damaged file.
const MOST_TERMS: usize = 200;

/// All of an [`Ensemble`] but its model, its data and its large arrays.
#[derive(Deserialize, Serialize)]
pub struct Saved {
    kernels: Vec<Kernel>,
    /// The index of its kernel, and its setting.
    joint_map: Option<(usize, Vec<f64>)>,
}

/// The mean's priors are stored, so that a later release's defaults cannot change a prediction.
#[derive(Deserialize, Serialize)]
struct Kernel {
    name: String,
    #[serde(default, skip_serializing_if = "Variant::is_plain")]
    variant: Variant,
    hyperparameters: Vec<String>,
    /// Its mu and sigma.
    level: (f64, f64),
    /// The input, pivot and sigma of each.
    slopes: Vec<(usize, f64, f64)>,
    weights: Vec<f64>,
    /// Settings one after another.
    settings: Vec<f64>,
    pool: Vec<f64>,
    /// The Vecchia solver's lengths and conditioning.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    plan: Option<(Vec<f64>, Conditioning)>,
    /// How many values of the function follow each setting.
    #[serde(default)]
    function: usize,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    state: Option<State>,
}

impl Saved {
    /// How many bytes its large arrays take.
    pub fn array_bytes(&self) -> usize {
        self.kernels.iter().map(Kernel::array_bytes).fold(0, usize::saturating_add)
    }
}

fn names(candidate: &Candidate) -> Vec<String> {
    candidate.parameters.iter().map(|parameter| parameter.name()).collect()
}

fn mismatch(what: impl std::fmt::Display) -> Error {
    Error::Input(what.to_string())
}

impl Ensemble {
    /// Its plain form. Its large arrays are appended to `arrays`.
    pub fn save(&self, arrays: &mut Vec<u8>) -> Saved {
        let kernel = |Thinned { candidate, conditioned, settings, weights, pool }: &Thinned| Kernel {
            name: candidate.name.clone(),
            variant: candidate.variant.clone(),
            hyperparameters: names(candidate),
            level: (candidate.model.level.mu, candidate.model.level.sigma),
            slopes: candidate
                .model
                .slopes
                .iter()
                .map(|slope| (slope.input, slope.pivot, slope.sigma))
                .collect(),
            weights: weights.clone(),
            settings: settings.iter().copied().collect(),
            pool: pool.iter().copied().collect(),
            function: settings.ncols() - candidate.parameters.len(),
            state: conditioned.save(arrays),
            plan: conditioned.plan().map(|plan| (plan.geometry().lengths().to_vec(), plan.conditioning())),
        };
        Saved {
            kernels: self.parts.iter().map(kernel).collect(),
            joint_map: self
                .joint_map
                .as_ref()
                .and_then(|place| Some((place.among(&self.parts)?, place.setting.to_vec()))),
        }
    }

    /// The ensemble that was saved from a fit of this model to these data.
    pub fn restore(
        saved: Saved,
        mut arrays: &[u8],
        model: impl Into<Arc<Model>>,
        inference: Inference,
        data: Data,
    ) -> Result<Self> {
        let problem = Problem { model: model.into(), inference, data: Arc::new(data) };
        let candidates = if problem.data.dataset.spread > 0.0 { candidates(&problem)? } else { Vec::new() };
        let variants = OnceCell::new();
        let mut parts = Vec::new();
        let mut rough = Vec::new();
        let mut joint_map = None;
        for (index, kernel) in saved.kernels.iter().enumerate() {
            let bytes = arrays.split_off(..kernel.array_bytes()).unwrap_or_default();
            let varied = (!kernel.variant.is_plain())
                .then(|| kernel.varied(&candidates, variants.get_or_init(|| Variants::new(&problem))))
                .transpose()?;
            let (candidate, columns) =
                kernel.candidate(varied.as_deref().unwrap_or(&candidates), &problem.data)?;
            let (part, few) = kernel.restore(&problem, candidate, &columns, bytes)?;
            let own = saved
                .joint_map
                .as_ref()
                .filter(|(own, setting)| *own == index && setting.len() == kernel.hyperparameters.len());
            if let Some((_, setting)) = own {
                joint_map = Some(Place {
                    candidate: part.candidate.clone(),
                    setting: columns.iter().map(|&k| setting[k]).collect(),
                });
            }
            parts.push(part);
            rough.extend(Some(few).filter(|few| !few.weights.is_empty()));
        }
        if rough.is_empty() != candidates.is_empty() || joint_map.is_some() != saved.joint_map.is_some() {
            return Err(mismatch("its kernels do not match its config"));
        }
        Ok(Self {
            modes: heaviest(&rough).into_iter().collect(),
            problem,
            parts,
            rough,
            joint_map,
            whole_fit: None,
        })
    }
}

/// The heaviest setting of the likeliest kernel, which shows how fine the curve is as well as a mode does.
fn heaviest(parts: &[Thinned]) -> Option<(Place, f64)> {
    let weight = |part: &Thinned| part.weights.iter().sum::<f64>();
    let part = parts.iter().max_by(|a, b| weight(a).total_cmp(&weight(b)))?;
    let row = (0..part.weights.len()).max_by(|&a, &b| part.weights[a].total_cmp(&part.weights[b]))?;
    Some((
        Place { candidate: part.candidate.clone(), setting: part.settings.row(row).to_owned() },
        weight(part),
    ))
}

fn restore_plan(lengths: &[f64], conditioning: Conditioning, data: &Data) -> Result<Arc<Plan>> {
    let Conditioning { neighbours, group, knots } = conditioning;
    let is_sound = lengths.len() == data.inputs.len()
        && [neighbours, group].iter().all(|count| (1..=MAX_NEIGHBOURS).contains(count))
        && knots <= data.dataset.count();
    let plan = || Arc::new(Plan::new(Arc::new(Geometry::new(&data.dataset.x, lengths)), conditioning));
    is_sound.then(plan).ok_or_else(|| mismatch("its neighbours do not match its data"))
}

impl Kernel {
    fn array_bytes(&self) -> usize {
        self.state.map_or(0, State::length)
    }

    /// Those of the plain models that have its kernel, with its departures.
    fn varied(&self, plain: &[Candidate], variants: &Variants) -> Result<Vec<Candidate>> {
        let is_sound = |profile: &NoiseProfile| {
            profile.input < variants.texture.distinct.len()
                && profile.places.len() > 1
                && profile.steps <= self.hyperparameters.len()
        };
        if !self.variant.departures.profile.as_ref().is_none_or(is_sound) {
            return Err(mismatch("its noise has no profile"));
        }
        let is_season = |season: &Season| season.period > 0.0 && (1..=MOST_TERMS).contains(&season.harmonics);
        if !self.variant.departures.seasons.iter().all(is_season) {
            return Err(mismatch("a season has no shape"));
        }
        let is_peak = |bump: &Bump| bump.width > 0.0 && (1..=MOST_TERMS).contains(&bump.terms);
        if !self.variant.departures.bumps.iter().all(is_peak) {
            return Err(mismatch("a peak has no shape"));
        }
        let own = plain.iter().filter(|candidate| self.variant.is_straight || candidate.name == self.name);
        own.map(|candidate| variants.candidate(candidate, self.variant.clone())).collect()
    }

    /// Its model, and the stored column of each of that model's hyperparameters.
    ///
    /// Both are found by name: format 1 may list a sum's terms in another order, and has a noise of zero for counts.
    fn candidate(&self, candidates: &[Candidate], data: &Data) -> Result<(Arc<Candidate>, Vec<usize>)> {
        let terms = |name: &'_ str| {
            let mut terms: Vec<String> = name.split(" + ").map(String::from).collect();
            terms.sort_unstable();
            terms
        };
        let columns = |candidate: &Candidate| {
            let place = |name: String| self.hyperparameters.iter().position(|stored| *stored == name);
            names(candidate).into_iter().map(place).collect::<Option<Vec<usize>>>()
        };
        let (found, columns) = candidates
            .iter()
            .filter(|candidate| terms(&candidate.name) == terms(&self.name))
            .filter_map(|candidate| Some((candidate, columns(candidate)?)))
            .min_by_key(|(candidate, _)| candidate.name != self.name)
            .filter(|_| self.slopes.iter().all(|slope| slope.0 < data.dataset.spans.len()))
            .ok_or_else(|| mismatch(format!("{} does not match its config", self.name)))?;
        let mut candidate = found.clone();
        candidate.model.level = Level { mu: self.level.0, sigma: self.level.1 };
        candidate.model.slopes =
            self.slopes.iter().map(|&(input, pivot, sigma)| Slope { input, pivot, sigma }).collect();
        Ok((Arc::new(candidate), columns))
    }

    /// Its part of the ensemble, in full and for smooth averages.
    fn restore(
        &self,
        problem: &Problem,
        candidate: Arc<Candidate>,
        columns: &[usize],
        bytes: &[u8],
    ) -> Result<(Thinned, Thinned)> {
        let wrong_length = || mismatch("its arrays have the wrong length");
        let plan = self
            .plan
            .as_ref()
            .map(|(lengths, conditioning)| restore_plan(lengths, *conditioning, &problem.data));
        let solver = if self.variant.is_plain() {
            problem.inference.solver.clone()
        } else {
            solver_of_variants(&candidate)
        };
        let marginal =
            conditioned::restore(problem, &candidate, &solver, plan.transpose()?, self.state, bytes)?
                .ok_or_else(wrong_length)?;
        let conditioned: Arc<dyn Conditioned> = match self.function {
            0 => marginal.clone(),
            rows if rows == problem.data.dataset.count() => {
                Arc::new(SampledFunction::new(marginal.clone()).ok_or_else(wrong_length)?)
            }
            _ => return Err(wrong_length()),
        };
        let weight: f64 = self.weights.iter().sum();
        if self.pool.is_empty() && weight > DRAWN_SHARE {
            return Err(mismatch(format!("{} has no settings to draw from", self.name)));
        }
        let width = self.hyperparameters.len() + self.function;
        let taken: Vec<usize> = columns.iter().copied().chain(self.hyperparameters.len()..width).collect();
        let settings = |rows: usize, values: &[f64]| {
            let taken =
                || Array2::from_shape_fn((rows, taken.len()), |(row, k)| values[row * width + taken[k]]);
            (values.len() == rows * width).then(taken).ok_or_else(wrong_length)
        };
        let part = Thinned {
            conditioned,
            candidate,
            settings: settings(self.weights.len(), &self.settings)?,
            pool: settings(self.pool.len() / width, &self.pool)?,
            weights: self.weights.clone(),
        };
        if self.function == 0 {
            return Ok((part.clone(), part));
        }
        let stride = self.weights.len().div_ceil(ROUGH_DRAWS).max(1);
        let few = part.settings.slice(s![..;stride, ..columns.len()]).as_standard_layout().into_owned();
        let rough = Thinned {
            candidate: part.candidate.clone(),
            conditioned: marginal,
            weights: vec![weight / few.nrows() as f64; few.nrows()],
            settings: few,
            pool: part.pool.slice(s![.., ..columns.len()]).as_standard_layout().into_owned(),
        };
        Ok((part, rough))
    }
}
