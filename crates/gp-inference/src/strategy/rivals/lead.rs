//! The best model so far, as proposals see it, and the quick trials by which they judge a variant of it.

use std::cell::{Cell, OnceCell};
use std::sync::Arc;

use gp_posterior::{Dataset, Evaluation, Process, Residuals};
use ndarray::{Array1, Array2, Axis};

use super::base::Base;
use super::features::Features;
use crate::Result;
use crate::candidates::{Candidate, Hyperparameter, Variant, Variants};
use crate::model::Choice;
use crate::problem::Problem;

/// What one more hyperparameter usually takes from the log evidence.
const OCCAM: f64 = 1.2;
/// A start lies this share of a value, or of a range, inside its prior's cuts.
const INSIDE: f64 = 0.05;
/// A departure may free the curve to be smoother. So the lead's scale is tried at these multiples.
const LONGER: [f64; 2] = [1.0, 2.5];
/// Or it may have spoilt the lead entirely. So these scales in spans and amplitudes in spreads are tried too.
const AFRESH: [(f64, f64); 6] = [(0.03, 1.0), (0.1, 1.0), (0.3, 1.0), (0.5, 0.15), (1.0, 1.0), (1.0, 4.0)];

/// A variant, where to start its climb, and the gain in log evidence over the lead that it promises.
#[derive(Clone)]
pub(super) struct Proposal {
    pub base: usize,
    pub candidate: Candidate,
    pub setting: Array1<f64>,
    pub promise: f64,
}

impl Proposal {
    /// Its setting with each value inside its prior.
    pub fn start(&self) -> Array1<f64> {
        let inside = |(value, choice): (&f64, &Choice)| match choice {
            Choice::Fixed(fixed) => *fixed,
            Choice::Free(prior) => {
                let (low, high) = prior.support();
                let margin =
                    |end: f64| if end.is_finite() { INSIDE * end.abs().min(high - low) } else { 0.0 };
                value.max(low + margin(low)).min(high - margin(high)).max(if prior.is_signed() {
                    low
                } else {
                    f64::MIN_POSITIVE
                })
            }
        };
        self.setting.iter().zip(self.candidate.parameters.iter().map(|own| &own.choice)).map(inside).collect()
    }

    /// The same with one entry changed.
    pub fn with(&self, entry: usize, value: f64) -> Array1<f64> {
        let mut setting = self.setting.clone();
        setting[entry] = value;
        setting
    }
}

/// What all leads share.
pub(super) struct Workshop<'a> {
    pub problem: &'a Problem,
    pub variants: Variants<'a>,
    pub bases: Vec<Base>,
    /// The base with the smoothest kernel that is quick.
    pub smoothest: usize,
    /// The rows that are searched on.
    pub data: Arc<Dataset>,
    /// Few enough of the rows to try many settings on.
    sample: Arc<Dataset>,
    features: OnceCell<Features>,
    evaluations: Cell<usize>,
}

impl<'a> Workshop<'a> {
    pub fn new(
        problem: &'a Problem,
        variants: Variants<'a>,
        bases: Vec<Base>,
        data: Arc<Dataset>,
        sample: Arc<Dataset>,
    ) -> Self {
        let states = |base: &usize| match &bases[*base].candidate.model.kernel {
            kernel if kernel.terms.len() == 1 => {
                kernels::StateSpace::of(kernel).map_or(0, |form| form.size())
            }
            _ => 0,
        };
        let merit = |base: &usize| (states(base), bases[*base].log_evidence);
        let smoothest = (0..bases.len())
            .max_by(|a, b| merit(a).partial_cmp(&merit(b)).expect("evidences are finite"))
            .unwrap_or(0);
        Self {
            problem,
            variants,
            bases,
            smoothest,
            data,
            sample,
            features: OnceCell::new(),
            evaluations: Cell::new(0),
        }
    }

    pub fn features(&self) -> &Features {
        self.features.get_or_init(|| Features::of(&self.data, self.variants.texture.resolution))
    }

    pub fn evaluations(&self) -> usize {
        self.evaluations.get()
    }

    /// `None` where rounding hides the residuals, so that the data count as exact.
    pub fn lead(&self, base: usize, candidate: Arc<Candidate>, setting: Array1<f64>) -> Option<Lead<'_>> {
        let data = &self.data;
        let process = self.bases[base].solve(&candidate, data).ok()?.process;
        let row = setting.view().insert_axis(Axis(0));
        let residuals = process.residuals(row).pop()?.ok()?;
        let height = |data| Some(self.best(base, &candidate, data, std::slice::from_ref(&setting))?.0);
        let on_sample = height(&self.sample)?;
        residuals.left_out.mean.iter().all(|error| error.is_finite()).then_some(())?;
        Some(Lead {
            workshop: self,
            base,
            candidate,
            setting,
            process,
            residuals,
            on_sample,
            on_all: Cell::new(None),
        })
    }

    /// The highest log likelihood among some settings and where it is, once all variances are scaled to suit.
    fn best(
        &self,
        base: usize,
        candidate: &Candidate,
        data: &Arc<Dataset>,
        settings: &[Array1<f64>],
    ) -> Option<(f64, Array1<f64>)> {
        let model = &candidate.model;
        let rows = Array2::from_shape_fn((settings.len(), model.layout.width()), |(row, k)| settings[row][k]);
        self.evaluations.set(self.evaluations.get() + settings.len());
        let mut spreads: Vec<usize> =
            model.kernel.amplitudes().into_iter().chain(model.layout.noise.clone()).collect();
        // The prior of a line's slope is too vague to matter.
        spreads.retain(|&k| !candidate.parameters[k].is_of_rival());
        spreads.extend(model.slots().seasons.step_by(2));
        let can_scale =
            data.err.is_none() && spreads.iter().all(|&k| candidate.parameters[k].choice.prior().is_some());
        let count = data.count() as f64;
        let scaled = |Evaluation { log_likelihood, misfit }| {
            let ratio = if can_scale && misfit > 0.0 { misfit / count } else { 1.0 };
            (log_likelihood + 0.5 * (misfit - misfit / ratio - count * ratio.ln()), ratio.sqrt())
        };
        let found = self.bases[base]
            .solve(candidate, data)
            .ok()?
            .process
            .likelihoods(rows.view())
            .into_iter()
            .zip(settings);
        let ((height, factor), setting) = found
            .filter_map(|(found, setting)| Some((scaled(found.ok()?), setting)))
            .max_by(|a, b| a.0.0.total_cmp(&b.0.0))?;
        let mut setting = setting.clone();
        spreads.iter().for_each(|&k| setting[k] *= factor);
        Some((height, setting))
    }
}

/// A model at its peak.
pub(super) struct Lead<'a> {
    pub workshop: &'a Workshop<'a>,
    pub base: usize,
    pub candidate: Arc<Candidate>,
    pub setting: Array1<f64>,
    pub process: Arc<Process>,
    pub residuals: Residuals,
    /// Its log likelihood on the workshop's sample, and on all rows once that is needed.
    on_sample: f64,
    on_all: Cell<Option<f64>>,
}

impl Lead<'_> {
    pub fn variant(&self) -> &Variant {
        &self.candidate.variant
    }

    pub fn data(&self) -> &Arc<Dataset> {
        self.process.dataset()
    }

    /// Each row's error over its standard deviation, when it is predicted from the others.
    pub fn scores(&self) -> impl Iterator<Item = f64> + Clone {
        let left_out = &self.residuals.left_out;
        left_out.mean.iter().zip(&left_out.variance).map(|(error, variance)| error / variance.sqrt())
    }

    /// How hard the rows from each one on pull the curve up and those before it down, in units of the ordinary noise. This is
    /// the likelihood's slope by the size of a step just before that row.
    pub fn pulls(&self) -> Vec<f64> {
        let left_out = &self.residuals.left_out;
        let mut pulls = vec![0.0; left_out.mean.len()];
        let odds = self.process.outlier_odds(&self.setting.to_vec(), &self.residuals);
        let ordinary = |row: usize| odds.as_ref().map_or(left_out.variance[row], |odds| odds[row].0);
        let mut sum = 0.0;
        for row in (1..pulls.len()).rev() {
            sum += left_out.mean[row] / left_out.variance[row];
            pulls[row] = sum * ordinary(row).min(ordinary(row - 1)).sqrt();
        }
        pulls
    }

    /// Its own base, and the smoothest that is quick, since a rough kernel may only be standing in for a departure.
    pub fn bases_to_try(&self) -> impl Iterator<Item = usize> + use<> {
        [self.base].into_iter().chain(Some(self.workshop.smoothest).filter(|&base| base != self.base))
    }

    /// Another variant, which starts from the lead's values where it shares them, and as yet promises nothing.
    pub fn vary(&self, base: usize, variant: Variant) -> Result<Proposal> {
        // A line is the same whatever kernel it replaces.
        let base = if variant.is_straight { self.workshop.smoothest } else { base };
        let candidate = self.workshop.variants.candidate(&self.workshop.bases[base].candidate, variant)?;
        let plain = &self.workshop.bases[base];
        let find = |owner: &Candidate, sought: &Hyperparameter| {
            owner.parameters.iter().position(|own| own.path == sought.path && own.group == sought.group)
        };
        let value = |own: &Hyperparameter| match own.choice {
            Choice::Fixed(value) => value,
            Choice::Free(_) => (find(&self.candidate, own).map(|from| self.setting[from]))
                .or_else(|| own.guess.filter(|_| own.is_of_rival()))
                .unwrap_or_else(|| find(&plain.candidate, own).map_or(1.0, |from| plain.top[from])),
        };
        let setting = candidate.parameters.iter().map(value).collect();
        Ok(Proposal { base, candidate, setting, promise: f64::NEG_INFINITY })
    }

    /// What a variant's prior odds and further hyperparameters take from its gain in likelihood.
    pub fn handicap(&self, candidate: &Candidate) -> f64 {
        let added = candidate.free().count() as f64 - self.candidate.free().count() as f64;
        self.candidate.log_odds - candidate.log_odds + OCCAM * added
    }

    /// Takes the best of these settings, as a sample of the rows judges them.
    pub fn try_settings(&self, proposal: Proposal, settings: &[Array1<f64>]) -> Proposal {
        self.judge(proposal, settings, &self.workshop.sample, self.on_sample)
    }

    /// Takes the best of some scales and amplitudes, as all rows judge them.
    pub fn retune(&self, proposal: Proposal) -> Proposal {
        let own = || {
            self.workshop.best(self.base, &self.candidate, self.data(), std::slice::from_ref(&self.setting))
        };
        let height = self.on_all.get().unwrap_or_else(|| own().map_or(f64::INFINITY, |(height, _)| height));
        self.on_all.set(Some(height));
        let settings = self.ladder(&proposal.candidate, &proposal.setting);
        self.judge(proposal, &settings, self.data(), height)
    }

    fn judge(
        &self,
        proposal: Proposal,
        settings: &[Array1<f64>],
        data: &Arc<Dataset>,
        to_beat: f64,
    ) -> Proposal {
        match self.workshop.best(proposal.base, &proposal.candidate, data, settings) {
            Some((height, setting)) => Proposal {
                promise: height - to_beat - self.handicap(&proposal.candidate),
                setting,
                ..proposal
            },
            None => proposal,
        }
    }

    /// A setting at several scales and amplitudes of the kernel's first term: as many as there are lanes.
    pub fn ladder(&self, candidate: &Candidate, setting: &Array1<f64>) -> Vec<Array1<f64>> {
        let model = &candidate.model;
        let texture = &self.workshop.variants.texture;
        let term = &model.kernel.terms[0];
        // A dense solver would take too long for so many.
        let Some(&scale) =
            term.factors[0].scales.first().filter(|_| self.workshop.bases[self.base].is_markov)
        else {
            return vec![setting.clone()];
        };
        let with = |values: &[(usize, f64)]| {
            let mut setting = setting.clone();
            for &(k, value) in
                values.iter().filter(|(k, _)| candidate.parameters[*k].choice.prior().is_some())
            {
                setting[k] = value;
            }
            setting
        };
        let longer = LONGER.map(|multiple| with(&[(scale, multiple * setting[scale])]));
        let afresh = AFRESH.map(|(length, height)| {
            with(&[
                (scale, length * model.kernel.spans[0]),
                (term.amplitude, height * texture.spread),
                (model.layout.noise.start, texture.noise),
            ])
        });
        longer.into_iter().chain(afresh).collect()
    }
}

/// So many values between two, evenly spaced in their log and short of both ends.
pub(super) fn log_spaced((low, high): (f64, f64), count: usize) -> impl Iterator<Item = f64> {
    (0..count).map(move |k| low * (high / low).powf((k as f64 + 0.5) / count as f64))
}
