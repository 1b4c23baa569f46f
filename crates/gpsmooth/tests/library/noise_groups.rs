//! A noise for each group of rows.

use gpsmooth::kernels::builtin::SquaredExponential;
use gpsmooth::ndarray::array;
use gpsmooth::{Family, NewPoints, SolverChoice, gp_posterior};

use super::*;

const NOISES: [f64; 2] = [0.05, 0.5];
const LABS: [&str; 2] = ["quiet", "loud"];

/// A third of the rows are loud.
fn two_labs(count: usize) -> Columns {
    let lab = |row: usize| usize::from(row.is_multiple_of(3));
    Columns {
        others: vec![labelled("lab", &LABS, (0..count).map(lab))],
        ..noisy_wave(count, |row| NOISES[lab(row)])
    }
}

#[test]
fn each_noise_is_recovered() {
    // Only with light tails is the scale of a Student-t the standard deviation of normal data.
    for smoother in [matern(), matern().likelihood(Family::STUDENT_T).likelihood_parameter("nu", 50.0)] {
        let family = smoother.model.likelihood.family;
        let findings = smoother.noise_by("lab").fit(two_labs(150)).unwrap().findings().unwrap();
        for (lab, noise) in LABS.into_iter().zip(NOISES) {
            let found = findings.hyperparameters[&format!("likelihood.noise.{lab}")];
            assert!(
                (found.median - noise).abs() < 3.0 * found.sd && found.sd < 0.15 * noise,
                "{family:?} {found:?}"
            );
        }
    }
}

#[test]
fn every_solver_agrees_with_dense() {
    let mut on_a_map = two_labs(120);
    on_a_map.x.push(Series::new("z", normals(120, 5)));
    let mut vecchia = Smoother::new().kernel(Kernel::of::<Matern32>().isotropic());
    vecchia.inference.solver = SolverChoice::Vecchia;
    vecchia.inference.neighbours = Some(120);
    let cases = [
        (matern().solver(gp_posterior::StateSpace), two_labs(120)),
        (
            Smoother::new().kernel(Kernel::of::<SquaredExponential>()).solver(gp_posterior::Basis),
            two_labs(120),
        ),
        (vecchia, on_a_map),
    ];
    for (fast, columns) in cases {
        let mut dense = fast.clone().solver(gp_posterior::Dense);
        dense.inference.neighbours = None;
        let point = gpsmooth::ndarray::Array2::from_elem((1, columns.x.len()), 0.4);
        let [found, expected] = [fast, dense].map(|smoother| {
            let posterior = smoother.noise_by("lab").fit(columns.clone()).unwrap();
            (
                posterior.findings().unwrap().log_evidence.unwrap(),
                posterior.predict(point.view()).unwrap().function[0],
            )
        });
        assert_near(found.0, expected.0, 0.1);
        assert_near(found.1.mean, expected.1.mean, 0.05 * expected.1.sd);
        assert_near(found.1.sd, expected.1.sd, 0.05 * expected.1.sd);
    }
}

#[test]
fn a_new_observation_has_its_groups_noise_or_else_a_mixture() {
    let posterior = matern().noise_by("lab").fit(two_labs(600)).unwrap();
    for posterior in [&reopened(&posterior).1, &posterior] {
        let others = vec![labelled("lab", &["loud", "quiet", "new"], 0..3)];
        let points = NewPoints { x: array![[0.5], [0.5], [0.5]], others };
        let sds: Vec<f64> =
            posterior.predict_at(&points, &()).unwrap().observation.iter().map(|band| band.sd).collect();
        let mixed = ((2.0 * NOISES[0].powi(2) + NOISES[1].powi(2)) / 3.0).sqrt();
        for (found, expected) in sds.into_iter().zip([NOISES[1], NOISES[0], mixed]) {
            assert_near(found, expected, 0.15 * expected);
        }
        assert_near(posterior.along(&[0.5]).unwrap().observation[0].sd, mixed, 0.15 * mixed);
    }
}

#[test]
fn residuals_are_judged_by_their_own_noise() {
    let z = matern().noise_by("lab").fit(two_labs(600)).unwrap().residuals(&()).unwrap().loo_z;
    for first in [0, 1] {
        let variance = z[first..].iter().step_by(3).map(|z| z * z).sum::<f64>() / 200.0;
        assert_near(variance, 1.0, 0.25);
    }
}
