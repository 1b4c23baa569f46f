//! The samples of a field that MGVI leaves. They cover the hyperparameters too, so every setting gives the same.

use std::sync::Arc;

use field_inference::FieldPosterior;
use gp_posterior::{Cavities, Failure, Part, Plan, Prediction, Process, Sample, Slope};
use kernels::Points;
use ndarray::ArrayView2;

use super::propagated::left_out;
use super::traits::{Conditioned, LeftOut, Outcome, State};
use crate::Data;
use crate::candidates::Candidate;

pub(crate) struct SampledField {
    pub posterior: FieldPosterior,
    pub joint_map: Option<FieldPosterior>,
    /// The function at the data's rows. A run of format 1 lacks it.
    pub rows: Option<Cavities>,
    pub candidate: Arc<Candidate>,
    pub data: Arc<Data>,
}

impl SampledField {
    /// The term of each slope at some points, for a coefficient of one standard deviation.
    pub fn terms(slopes: &[Slope], points: &Points) -> Vec<Vec<f64>> {
        let term = |slope: &Slope| {
            points.along(slope.input).iter().map(|x| slope.sigma * (x - slope.pivot)).collect()
        };
        slopes.iter().map(term).collect()
    }

    fn covariates(&self, targets: &Points, part: Part) -> Vec<Vec<f64>> {
        let slopes = if part.has_slopes { &self.candidate.model.slopes[..] } else { &[] };
        let derivative = |slope: &Slope| vec![f64::from(slope.input == 0) * slope.sigma; targets.count()];
        if part.steps.is_some() {
            slopes.iter().map(derivative).collect()
        } else {
            Self::terms(slopes, targets)
        }
    }
}

impl Conditioned for SampledField {
    fn predict(&self, settings: ArrayView2<f64>, targets: &Points, part: Part) -> Vec<Outcome<Prediction>> {
        let prediction =
            self.posterior.predict(targets, part.steps.is_some(), &self.covariates(targets, part));
        vec![Ok(prediction); settings.nrows()]
    }

    fn sample(
        &self,
        _: ArrayView2<f64>,
        targets: &Points,
        part: Part,
        seeds: &[u64],
        each: usize,
    ) -> Vec<Outcome<Sample>> {
        let covariates = self.covariates(targets, part);
        let sample =
            |&seed: &u64| Ok(self.posterior.sample(targets, part.steps.is_some(), &covariates, seed, each));
        seeds.iter().map(sample).collect()
    }

    fn slopes(&self, settings: ArrayView2<f64>) -> Vec<Outcome<Prediction>> {
        let mut found = self.posterior.coefficients();
        for (k, slope) in self.candidate.model.slopes.iter().enumerate() {
            found.mean[k] *= slope.sigma;
            found.variance[k] *= slope.sigma.powi(2);
        }
        vec![Ok(found); settings.nrows()]
    }

    fn leave_one_out(&self, settings: ArrayView2<f64>) -> Vec<Outcome<LeftOut>> {
        let observed = self.data.observed();
        let of_setting = |setting: ndarray::ArrayView1<f64>| {
            let cavities = self.rows.clone().ok_or(Failure::Unsupported)?;
            Ok(left_out(&self.candidate, &self.data, &observed, &setting.to_vec(), cavities))
        };
        settings.rows().into_iter().map(of_setting).collect()
    }

    /// Each call works through every sample of the field, so none shares a run with another.
    fn cost(&self) -> f64 {
        f64::INFINITY
    }

    fn process(&self) -> Option<&Arc<Process>> {
        None
    }

    fn plan(&self) -> Option<&Arc<Plan>> {
        None
    }

    fn save(&self, out: &mut Vec<u8>) -> Option<State> {
        let mut append = |write: &dyn Fn(&mut Vec<u8>)| {
            let start = out.len();
            write(out);
            out.len() - start
        };
        let values = self
            .rows
            .iter()
            .flat_map(|rows| [&rows.fitted, &rows.left_out.mean, &rows.left_out.variance])
            .flatten();
        Some(State::Field {
            posterior: append(&|out| self.posterior.write(out)),
            joint_map: append(&|out| self.joint_map.iter().for_each(|map| map.write(out))),
            rows: append(&|out| out.extend(values.clone().flat_map(|value| value.to_le_bytes()))),
        })
    }

    fn is_variational(&self) -> bool {
        true
    }

    fn joint_map(&self, _: ArrayView2<f64>, targets: &Points, _: Part) -> Option<Vec<f64>> {
        Some(self.joint_map.as_ref()?.predict(targets, false, &[]).mean)
    }
}
