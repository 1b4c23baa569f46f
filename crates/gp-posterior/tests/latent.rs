//! Likelihoods that are not Gaussian: against quadrature, across solvers, and the joint density's gradient.

#[allow(dead_code)]
mod common;

use std::sync::Arc;

use common::{example, model, series, uneven};
use gp_posterior::{
    Field, FieldAxis, LatentProcess, Level, Model, Part, Process, SolverChoice, Standardized,
};
use kernels::Points;
use likelihoods::{Family, Observed, Scatter};
use ndarray::{Axis, aview1};

const FAMILIES: [Family; 4] =
    [Family::Poisson, Family::NegativeBinomial, Family::Bernoulli, Family::StudentT];

/// The process, its setting and its observations. `change` alters the model first.
fn latent(
    name: &str,
    family: Family,
    count: usize,
    change: impl Fn(&mut Model),
) -> (LatentProcess, Vec<f64>, Arc<Observed>) {
    let data = series(&uneven(count, 4.0, 1), 1.0, 0.3, false);
    let example = example(name, 0.8, &data);
    let mut model =
        Model { level: Level { mu: 0.2, sigma: 0.5 }, ..model(&example, &data, SolverChoice::Dense) };
    change(&mut model);
    let y = (0..count).map(|k| (k * 7 % if family == Family::Bernoulli { 2 } else { 4 }) as f64).collect();
    let (observed, setting) = (
        Arc::new(Observed { family, y, sizes: vec![1.0; count] }),
        [&example.theta[..], &[4.0, 0.5]].concat(),
    );
    let like = Process::new(&model, &data).unwrap();
    (LatentProcess::new(&model, &like, observed.clone(), &setting, None).unwrap(), setting, observed)
}

/// The log likelihood, and the mean and variance at a point.
fn answers(process: &LatentProcess, setting: &[f64]) -> [f64; 3] {
    let setting = aview1(setting).insert_axis(Axis(0));
    let prediction = process.predict(setting, &Points::line(&[1.3]), Part::WHOLE).remove(0).unwrap();
    [process.likelihoods(setting)[0].log_likelihood, prediction.mean[0], prediction.variance[0]]
}

#[test]
fn a_function_that_is_one_number_matches_quadrature() {
    for family in FAMILIES {
        let (process, mut setting, observed) = latent("matern32", family, 9, |_| ());
        setting[0] = 1e6;
        let (scatter, variance) = (Scatter::of(family, &setting, 0.0), 0.25 + setting[1] * setting[1]);
        let density = |f: f64| {
            let fit: f64 = observed.y.iter().map(|&y| scatter.log_density(y, 1.0, f)).sum();
            (fit - 0.5 * (f - 0.2).powi(2) / variance).exp() / (std::f64::consts::TAU * variance).sqrt()
        };
        let moment = |power: i32| {
            (-4000..4000)
                .map(|k| f64::from(k) / 500.0)
                .map(|f| density(f) * f.powi(power) / 500.0)
                .sum::<f64>()
        };
        let (mean, [log_likelihood, found, spread]) = (moment(1) / moment(0), answers(&process, &setting));
        assert!((log_likelihood - moment(0).ln()).abs() < 0.02, "{family:?}");
        assert!((found - mean).abs() < 0.03 * spread.sqrt(), "{family:?}");
        assert!((spread / (moment(2) / moment(0) - mean * mean) - 1.0).abs() < 0.1, "{family:?}");
    }
}

#[test]
fn the_fast_solvers_give_what_the_dense_one_does() {
    for family in FAMILIES {
        for (name, solver) in
            [("matern32", SolverChoice::StateSpace), ("squared-exponential", SolverChoice::Basis)]
        {
            let [ours, dense] = [solver, SolverChoice::Dense].map(|solver| {
                let (process, setting, _) = latent(name, family, 60, |model| model.solver = solver);
                answers(&process, &setting)
            });
            assert!(
                (0..3).all(|k| (ours[k] - dense[k]).abs() < 2e-3),
                "{family:?} {name}: {ours:?} {dense:?}"
            );
        }
    }
}

#[test]
fn the_joint_density_has_its_gradient() {
    for (family, on_field) in FAMILIES.into_iter().zip([false, true, false, true]) {
        let field = on_field.then(|| Field(vec![FieldAxis { from: 0.0, to: 4.0, points: 20 }]));
        let (process, setting, _) =
            latent("matern32+matern12", family, 8, |model| model.field = field.clone());
        let (joint, white) = (Standardized::new(&process), uneven(16, 1.0, 5));
        let found = joint.at(&setting, &white, Some(&[0, 1, 2, 3])).unwrap();
        let slope = |k: usize| {
            let [up, down] = [1e-5, -1e-5].map(|step| {
                let (mut setting, mut white) = (setting.clone(), white.clone());
                match k.checked_sub(setting.len()) {
                    Some(k) => white[k] += step,
                    None => setting[k] *= f64::exp(step),
                }
                joint.at(&setting, &white, None).unwrap().log_density
            });
            (up - down) / 2e-5
        };
        for (k, found) in found.slopes.iter().chain(&found.white_slopes).enumerate() {
            assert!((found - slope(k)).abs() < 1e-4, "{family:?} {k}");
        }
    }
}
