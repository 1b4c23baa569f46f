//! Likelihoods that are not Gaussian: against quadrature, across solvers, and the joint density's gradient.

use std::sync::Arc;

use crate::common::{Decay, example, grouped, model, series, uneven};
use gp_posterior::{
    Basis, Conditioning, Dataset, Dense, ExpectationPropagation, Failure, Field, FieldAxis, Geometry,
    GivenFunction, Layout, Level, Model, Noise, Part, Plan, Process, SolverFactory, Standardized, StateSpace,
    Vecchia,
};
use kernels::Points;
use likelihoods::{Family, Likelihood, Link, Observed, Parameter, Real};
use ndarray::{Axis, aview1};

const FAMILIES: [Family; 4] =
    [Family::POISSON, Family::NEGATIVE_BINOMIAL, Family::BERNOULLI, Family::STUDENT_T];

/// Normal scatter about the function plus a signed bias.
struct Biased(f64);

impl Likelihood for Biased {
    const NAME: &'static str = "biased";
    const ABOUT: &'static str = "normal scatter with a bias";
    const PARAMETERS: &'static [Parameter] = &[Parameter::signed("bias", "normal", &[0.0, 1.0])];
    const LINK: Link = Link::Identity;

    fn new(parameters: &[f64]) -> Self {
        Self(parameters[0])
    }

    #[inline(always)]
    fn terms<R: Real>(&self, y: R, size: R, f: R) -> [R; 3] {
        let z = (y - f - self.0) / size;
        [z * z * -0.5, z / size, -(size * size).recip()]
    }

    fn constant(&self, _: f64, size: f64) -> f64 {
        -size.ln() - 0.5 * std::f64::consts::TAU.ln()
    }

    fn moments(&self, size: f64, f: f64) -> (f64, f64) {
        (f + self.0, size * size)
    }

    fn cdf(&self, y: f64, size: f64, f: f64) -> f64 {
        Family::GAUSSIAN.at(&[], 0.0).cdf(y, size, f + self.0)
    }
}

/// The process, its setting and its observations. `change` alters the model first.
fn latent(
    name: &str,
    family: Family,
    count: usize,
    solver: &dyn SolverFactory,
    change: impl Fn(&mut Model),
) -> (ExpectationPropagation, Vec<f64>, Arc<Observed>) {
    let data = series(&uneven(count, 4.0, 1), 1.0, 0.3, false);
    let example = example(name, 0.8, &data);
    let noises = usize::from(!family.is_discrete());
    let mut model = Model {
        level: Level { mu: 0.2, sigma: 0.5 },
        noise: [Noise::None, Noise::Even][noises],
        layout: Layout::new(example.theta.len(), 0, family.parameters().len(), noises),
        ..model(&example, &data)
    };
    change(&mut model);
    let y = (0..count).map(|k| (k * 7 % if family == Family::BERNOULLI { 2 } else { 4 }) as f64).collect();
    let observed = Arc::new(Observed { family, y, sizes: vec![1.0; count] });
    let mut setting =
        [&example.theta[..], if family == Family::STUDENT_T { &[4.0, 0.5] } else { &[0.5] }].concat();
    setting.truncate(model.layout.width());
    let like = Process::new(&model, &data, solver).unwrap();
    (ExpectationPropagation::new(&like, observed.clone(), &setting, None).unwrap(), setting, observed)
}

/// The log likelihood, and the mean and variance at a point.
fn answers(process: &ExpectationPropagation, setting: &[f64]) -> [f64; 3] {
    let setting = aview1(setting).insert_axis(Axis(0));
    let prediction = process.predict(setting, &Points::line(&[1.3]), Part::WHOLE).remove(0).unwrap();
    [process.likelihoods(setting)[0].unwrap().log_likelihood, prediction.mean[0], prediction.variance[0]]
}

#[test]
fn a_function_that_is_one_number_matches_quadrature() {
    for family in FAMILIES {
        let (process, mut setting, observed) = latent("matern32", family, 9, &Dense, |_| ());
        setting[0] = 1e6;
        let parameters = &setting[process.anchored().model().layout.likelihood.clone()];
        let distribution = family.at(parameters, 0.5);
        let variance = 0.25 + setting[1] * setting[1];
        let density = |f: f64| {
            let fit: f64 = observed.y.iter().map(|&y| distribution.log_density(y, 1.0, f)).sum();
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
            [("matern32", &StateSpace as &dyn SolverFactory), ("squared-exponential", &Basis)]
        {
            let [ours, dense] = [solver, &Dense].map(|solver| {
                let (process, setting, _) = latent(name, family, 60, solver, |_| ());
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
            latent("matern32+matern12", family, 8, &Dense, |model| model.field = field.clone());
        assert_has_gradient(&process, &setting, &[]);
    }
}

/// The `signed` entries' slopes are by their value.
fn assert_has_gradient(process: &ExpectationPropagation, setting: &[f64], signed: &[usize]) {
    let joint = Standardized::new(process);
    let white = uneven(joint.size(), 1.0, 5);
    let wanted: Vec<usize> = (0..setting.len()).collect();
    let found = joint.at(setting, &white, Some(&wanted)).unwrap();
    let slope = |k: usize| {
        let [up, down] = [1e-5, -1e-5].map(|step| {
            let mut setting = setting.to_vec();
            let mut white = white.clone();
            match k.checked_sub(setting.len()) {
                Some(k) => white[k] += step,
                None if signed.contains(&k) => setting[k] += step,
                None => setting[k] *= f64::exp(step),
            }
            joint.at(&setting, &white, None).unwrap().log_density
        });
        (up - down) / 2e-5
    };
    for (k, found) in found.slopes.iter().chain(&found.white_slopes).enumerate() {
        assert!((found - slope(k)).abs() < 1e-4, "{setting:?} {k}: {found}, {}", slope(k));
    }
}

/// A scale, an amplitude, the mean's two, a bias, and three noises.
const BIASED: [f64; 8] = [0.8, 1.0, -1.5, -0.4, -0.7, 0.1, 0.3, 0.6];

/// A Gaussian process with every block, and the biased likelihood on its data.
fn biased(count: usize) -> (Process, ExpectationPropagation) {
    let data = grouped(count, 1, 3, true);
    let example = example("matern32", 0.8, &series(data.x.along(0), 1.0, 0.1, false));
    let model = Model {
        mean_function: Some(Arc::new(Decay)),
        noise: Noise::ByGroup { input: 1 },
        layout: Layout::new(2, 2, 1, 3),
        ..model(&example, &data)
    };
    let y = data.y.iter().map(|y| y + BIASED[4]).collect();
    let observed = Observed { family: Family::of::<Biased>(), y, sizes: data.err.clone().unwrap() };
    let like = Process::new(&model, &data, &StateSpace).unwrap();
    let latent = ExpectationPropagation::new(&like, Arc::new(observed), &BIASED, None).unwrap();
    (like, latent)
}

#[test]
fn normal_scatter_by_group_around_a_mean_function_is_exact() {
    let (exact, latent) = biased(30);
    let setting = [1.0, 0.8, 0.5, -0.2, BIASED[4], 0.5, 0.2, 0.3];
    let row = aview1(&setting).insert_axis(Axis(0));
    let expected = exact.predict(row, &Points::line(&[1.3]), Part::WHOLE).remove(0).unwrap();
    let expected =
        [exact.likelihoods(row)[0].unwrap().log_likelihood, expected.mean[0], expected.variance[0]];
    let found = answers(&latent, &setting);
    assert!((0..3).all(|k| (found[k] - expected[k]).abs() < 1e-3), "{found:?} {expected:?}");
}

#[test]
fn signed_parameters_have_slopes_by_their_value() {
    assert_has_gradient(&biased(9).1, &BIASED, &[2, 3, 4]);
}

#[test]
fn the_anchored_process_keeps_its_sites_on_another_solver_and_ignores_the_noise() {
    let (latent, setting, observed) = latent("matern32", Family::STUDENT_T, 40, &StateSpace, |_| ());
    let row = aview1(&setting).insert_axis(Axis(0));
    let anchored = latent.anchored();
    let data = anchored.dataset();
    let err = Some(latent.anchor().variance.iter().map(|variance| variance.sqrt()).collect());
    let sites = Arc::new(Dataset { y: latent.anchor().mean.clone(), err, ..(**data).clone() });
    let quiet = ndarray::array![[setting[0], setting[1], setting[2], 0.0]];
    let expected =
        Process::new(anchored.model(), &sites, &Dense).unwrap().likelihoods(quiet.view())[0].unwrap();
    let conditioning = Conditioning { neighbours: 40, group: 8, knots: 0 };
    let vecchia = Vecchia(Arc::new(Plan::new(Arc::new(Geometry::new(&data.x, &[1.0])), conditioning)));
    for solver in [&Dense as &dyn SolverFactory, &StateSpace, &vecchia] {
        let moved = anchored.with_solver(solver).unwrap();
        assert_eq!(moved.solver(), solver.name());
        assert!((moved.likelihoods(row)[0].unwrap().log_likelihood - expected.log_likelihood).abs() < 1e-6);
        let again = ExpectationPropagation::new(&moved, observed.clone(), &setting, None).unwrap();
        assert!((answers(&again, &setting)[0] - answers(&latent, &setting)[0]).abs() < 1e-4);
    }
}

#[test]
fn frozen_and_restored_sites_give_the_same_answers_at_the_anchor() {
    let (latent, setting, observed) = latent("matern32", Family::POISSON, 40, &Dense, |_| ());
    let row = aview1(&setting).insert_axis(Axis(0));
    let expected = answers(&latent, &setting);
    let restore = |is_frozen| {
        ExpectationPropagation::restore(
            latent.anchored(),
            observed.clone(),
            latent.anchor().clone(),
            is_frozen,
        )
    };
    assert_eq!(answers(&restore(false), &setting), expected);
    assert_eq!(restore(true).likelihoods(row), [Err(Failure::Unsupported)]);
    assert_eq!(answers(&latent.with_frozen_sites(true), &setting)[..2], expected[..2]);
}

#[test]
fn a_given_function_is_followed_at_the_data() {
    let (like, _) = biased(12);
    let points = &like.dataset().x;
    let function: Vec<f64> = points.along(0).iter().map(|x| x.cos()).collect();
    let draw = [&BIASED[..], &function].concat();
    let found = GivenFunction::new(&like).predict(aview1(&draw).insert_axis(Axis(0)), points, Part::WHOLE);
    let found = found[0].as_ref().unwrap();
    assert!((0..12).all(|row| (found.mean[row] - function[row]).abs() < 1e-3 && found.variance[row] < 1e-6));
}
