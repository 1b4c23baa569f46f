//! A likelihood and a solver as another crate would write them.

use std::f64::consts::TAU;

use gpsmooth::gp_posterior::{Batch, Design, Failure, QuadraticForms, SolverError};
use gpsmooth::kernels::builtin::Matern12;
use gpsmooth::likelihoods::{Link, Parameter, Real};
use gpsmooth::{Family, Likelihood, Registry, Solver, SolverChoice, SolverFactory};
use statrs::distribution::{ContinuousCDF, Normal};

use super::*;

/// Normal scatter whose centre is off by a number of standard deviations.
struct Biased(f64);

impl Likelihood for Biased {
    const NAME: &'static str = "biased";
    const ABOUT: &'static str = "normal scatter off centre";
    const PARAMETERS: &'static [Parameter] = &[Parameter::signed("bias", "normal", &[0.0, 1.0])];
    const LINK: Link = Link::Identity;

    fn new(parameters: &[f64]) -> Self {
        Self(parameters[0])
    }

    #[inline(always)]
    fn terms<R: Real>(&self, y: R, size: R, f: R) -> [R; 3] {
        let z = (y - f) / size - self.0;
        [z * z * -0.5, z / size, y.constant(-1.0) / (size * size)]
    }

    fn constant(&self, _: f64, size: f64) -> f64 {
        -size.ln() - 0.5 * TAU.ln()
    }

    fn moments(&self, size: f64, f: f64) -> (f64, f64) {
        (f + self.0 * size, size * size)
    }

    fn cdf(&self, y: f64, size: f64, f: f64) -> f64 {
        Normal::standard().cdf((y - f) / size - self.0)
    }
}

#[test]
fn a_signed_parameter_has_its_conjugate_posterior() {
    const ROWS: usize = 15;
    let y: Vec<f64> = normals(ROWS, 4).iter().map(|normal| normal - 0.4).collect();
    let flat = Kernel::of::<Matern32>().with("scale", 1.0).with("amplitude", 1e-3);
    let smoother = Smoother::new().kernel(flat).level(0.0, 0.0).noise(1.0).likelihood(Family::of::<Biased>());
    let posterior = smoother.fit(Columns::xy(even(ROWS), &y[..])).unwrap();
    let findings = posterior.findings().unwrap();
    let precision = 1.0 + ROWS as f64;
    let mean = y.iter().sum::<f64>() / precision;
    let sd = precision.sqrt().recip();
    let found = findings.hyperparameters["likelihood.bias"];
    for (found, expected) in
        [(found.mean, mean), (found.sd, sd), (found.q025, mean - 1.96 * sd), (found.mode, mean)]
    {
        assert_near(found, expected, 0.05 * sd);
    }
    let squares = y.iter().map(|y| y * y).sum::<f64>() - precision * mean * mean;
    let log_evidence = -0.5 * (squares + precision.ln() + ROWS as f64 * TAU.ln());
    assert_near(findings.log_evidence.unwrap(), log_evidence, 0.02);

    let folder = tempfile::tempdir().unwrap();
    posterior.save(folder.path()).unwrap();
    assert!(Posterior::open(folder.path()).is_err_and(|error| error.to_string().contains("biased")));
    let opened =
        Posterior::open_with(folder.path(), &Registry::builtin().with_likelihood::<Biased>()).unwrap();
    let observation = opened.along(&[0.5]).unwrap().observation[0];
    assert_near(observation.mean, mean, 0.02);
    assert_near(observation.q975, mean + 1.96 * sd.hypot(1.0), 0.05);
}

/// Factorises the covariance of `matern12` one column at a time.
#[derive(Clone, Copy)]
struct Elimination {
    cost: f64,
}

impl SolverFactory for Elimination {
    fn name(&self) -> &'static str {
        "elimination"
    }

    fn about(&self) -> &'static str {
        "matern12 by Gaussian elimination"
    }

    fn build(&self, _: Design) -> Result<Box<dyn Solver>, SolverError> {
        Ok(Box::new(*self))
    }
}

impl Solver for Elimination {
    fn name(&self) -> &'static str {
        "elimination"
    }

    fn cost(&self) -> f64 {
        self.cost
    }

    fn evaluate(&self, batch: Batch) -> QuadraticForms {
        let x = batch.design.points.along(0);
        let term = &batch.design.kernel.terms[0];
        QuadraticForms::by_whitening(batch, |theta, noise, columns| {
            let scale = theta[term.factors[0].scales[0]];
            let mut factor: Vec<Vec<f64>> = Vec::new();
            for row in 0..x.len() {
                let mut own: Vec<f64> = Vec::new();
                let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
                let covariance =
                    |other: usize| term.variance(|k| theta[k]) * ((x[other] - x[row]) / scale).exp();
                for other in 0..row {
                    own.push((covariance(other) - dot(&own, &factor[other])) / factor[other][other]);
                }
                let pivot = covariance(row) + noise[row] - dot(&own, &own);
                if pivot <= 0.0 {
                    return Err(Failure::NotPositiveDefinite);
                }
                for column in columns.iter_mut() {
                    column[row] = (column[row] - dot(&own, column)) / pivot.sqrt();
                }
                own.push(pivot.sqrt());
                factor.push(own);
            }
            Ok(factor.iter().enumerate().map(|(row, own)| 2.0 * own[row].ln()).sum())
        })
    }
}

#[test]
fn a_solver_with_one_method_serves_every_likelihood() {
    let mut columns = noisy_wave(20, |_| 0.2);
    columns.y.values.iter_mut().for_each(|y| *y = (2.0 + *y).exp().round());
    for family in [Family::GAUSSIAN, Family::POISSON] {
        let usual = Smoother::new().kernel(Kernel::of::<Matern12>()).likelihood(family);
        let own = usual.clone().solver(Elimination { cost: 1e4 });
        let [found, expected] =
            [own, usual].map(|smoother| smoother.fit(columns.clone()).unwrap().at(0.3).unwrap());
        assert_near(found.mean, expected.mean, 0.02 * expected.sd);
        assert_near(found.sd, expected.sd, 0.02 * expected.sd);
    }
}

#[test]
fn auto_takes_a_registered_solver_where_it_is_cheapest() {
    for (cost, expected) in [(1.0, "elimination"), (1e12, "state-space")] {
        let mut smoother = Smoother::new().kernel(Kernel::of::<Matern12>());
        smoother.inference.solver =
            SolverChoice::among(Registry::builtin().with_solver(Elimination { cost }).solvers);
        let folder = tempfile::tempdir().unwrap();
        smoother.fit(noisy_wave(20, |_| 0.2)).unwrap().save(folder.path()).unwrap();
        let summary = std::fs::read_to_string(folder.path().join("summary.json")).unwrap();
        assert!(summary.contains(&format!("\"solver\": \"{expected}\"")), "{summary}");
    }
}
