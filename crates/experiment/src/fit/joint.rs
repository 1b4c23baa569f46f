//! NUTS over the hyperparameters and the function together, for a likelihood that is not Gaussian.

use gp_posterior::{Joint, Standardized};
use grid_inference::{Context, Guide, Integrator, LogDensity, Peak, Posterior, Score};
use linalg_core::Eigen;
use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, aview1, s};
use rayon::prelude::*;
use samplers::Nuts;

use super::density::Prepared;
use crate::Progress;
use crate::engine::Engine;

/// The hyperparameters' coordinates, then white noise.
struct JointDensity<'a> {
    model: &'a Prepared,
    standardized: Standardized<'a>,
    /// With no free hyperparameter, the first white coordinate is given a guide, since samplers need one.
    guides: Vec<Guide>,
    progress: &'a dyn Progress,
}

impl JointDensity<'_> {
    fn free(&self) -> usize {
        self.model.coordinates.axes.len()
    }

    fn at(&self, point: ArrayView1<f64>, wanted: Option<&[usize]>) -> Option<Joint> {
        let setting = self.model.coordinates.settings(point.insert_axis(Axis(0))).into_raw_vec_and_offset().0;
        self.model.count(1, &self.model.engine, self.progress);
        (!self.progress.is_cancelled())
            .then(|| self.standardized.at(&setting, &point.slice(s![self.free()..]).to_vec(), wanted))?
    }
}

impl LogDensity for JointDensity<'_> {
    fn guides(&self) -> &[Guide] {
        &self.guides
    }

    fn latent(&self) -> usize {
        self.free() + self.standardized.size() - self.guides.len()
    }

    fn budget(&self) -> usize {
        self.model.budget_left(&self.model.engine, self.progress)
    }

    /// The function at the data. The sampler has computed it at each of its draws, so it fails only once cancelled.
    fn monitored(&self, points: ArrayView2<f64>) -> Array2<f64> {
        let mut functions = Array2::zeros((points.nrows(), self.standardized.size() / 2));
        let found: Vec<_> =
            (0..points.nrows()).into_par_iter().map(|row| self.at(points.row(row), None)).collect();
        for (mut row, joint) in functions.rows_mut().into_iter().zip(found) {
            joint.inspect(|joint| row.assign(&aview1(&joint.function)));
        }
        functions
    }

    fn evaluate(&self, points: ArrayView2<f64>) -> Vec<Score> {
        let score = |row: usize| {
            let joint = self.at(points.row(row), None).map_or(f64::NAN, |joint| joint.log_density);
            Score::from(joint + self.model.coordinates.log_density(points.slice(s![row, ..self.free()])))
        };
        (0..points.nrows()).into_par_iter().map(score).collect()
    }

    fn gradients(&self, points: ArrayView2<f64>) -> Array2<f64> {
        let (coordinates, mut rows) = (
            &self.model.coordinates,
            Array2::from_elem((points.nrows(), 1 + points.ncols()), f64::NEG_INFINITY),
        );
        let wanted: Vec<usize> = coordinates.axes.iter().map(|axis| axis.parameter).collect();
        for (mut row, point) in rows.rows_mut().into_iter().zip(points.rows()) {
            let Some(joint) = self.at(point, Some(&wanted)) else { continue };
            let own = coordinates.with_prior(
                point.slice(s![..self.free()]),
                joint.log_density,
                aview1(&joint.slopes),
            );
            row.iter_mut().zip(own.into_iter().chain(joint.white_slopes)).for_each(|(to, from)| *to = from);
        }
        rows
    }
}

/// The posterior, and the function at the data for each of its nodes.
pub(super) fn sample(
    model: &Prepared,
    share: f64,
    seed: u64,
    progress: &dyn Progress,
) -> Option<(Posterior, Array2<f64>)> {
    let Engine::Latent(latent) = &model.engine else { return None };
    let free = model.coordinates.axes.len();
    let density = JointDensity {
        model,
        standardized: Standardized::new(latent),
        guides: vec![Guide::default(); free.max(1)],
        progress,
    };
    let standard = [Peak {
        at: Array1::zeros(1),
        score: 0.0.into(),
        curvature: Eigen::of(Array2::eye(1).view())?,
        last_step: Array1::zeros(1),
    }];
    let mut posterior = Nuts.integrate(
        &density,
        Context { peaks: if free > 0 { &model.peaks } else { &standard }, share, seed },
    )?;
    let points = &posterior.nodes.points;
    let functions = density.monitored(points.view());
    posterior.nodes.points = points.slice(s![.., ..free]).to_owned();
    posterior.samples = posterior.nodes.clone();
    // The function has not been integrated out, so these are no likelihoods.
    posterior.scores.fill(f64::NAN.into());
    Some((posterior, functions))
}
