//! Noise by group and mean functions, on every solver.
//!
//! At one setting, either is a plain model of other data: with wider error bars, or with the mean taken from y. The
//! dense solver on those is the reference, and the conformance kit compares it with the textbook directly.

use std::sync::Arc;

use gp_posterior::{
    Basis, Conditioning, Dataset, Dense, Failure, Field, FieldAxis, Geometry, Layout, MeanFunction, Model,
    Noise, Part, Plan, Process, SolverError, SolverFactory, StateSpace, Vecchia,
};
use kernels::Points;
use ndarray::{Array2, ArrayView1, Axis, array};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::common::{Decay, example, grouped, model, uneven};

/// A model of grouped data, with the kernel's hyperparameters.
fn by_group(name: &str, length: f64, data: &Dataset, groups: usize, has_mean: bool) -> (Model, Vec<f64>) {
    let inputs = data.spans.len() - 1;
    let example = example(name, length, &Dataset { spans: data.spans[..inputs].to_vec(), ..data.clone() });
    let model = Model {
        mean_function: has_mean.then(|| Arc::new(Decay) as _),
        noise: Noise::ByGroup { input: inputs },
        layout: Layout::new(example.theta.len(), 2 * usize::from(has_mean), 1, groups),
        ..model(&example, data)
    };
    (model, example.theta)
}

/// The plain model that says the same at this setting.
fn plain(model: &Model, data: &Dataset, setting: ArrayView1<f64>) -> Process {
    let setting = setting.to_vec();
    let groups = data.x.along(data.spans.len() - 1);
    let error = |row: usize| {
        setting[model.layout.noise.start + groups[row] as usize]
            .hypot(data.err.as_ref().map_or(0.0, |err| err[row]))
    };
    let y = data.y.iter().zip(mean_function(model, &setting, &data.x)).map(|(y, mean)| y - mean).collect();
    let data = Dataset { y, err: Some((0..data.count()).map(error).collect()), ..data.clone() };
    let layout = Layout::new(model.layout.kernel.len(), 0, 0, 0);
    let model = Model { mean_function: None, noise: Noise::None, layout, ..model.clone() };
    Process::new(&model, &Arc::new(data), &Dense).unwrap()
}

fn mean_function(model: &Model, setting: &[f64], points: &Points) -> Vec<f64> {
    match model.mean_function {
        Some(_) => Decay.values(&setting[model.layout.mean.clone()], points),
        None => vec![0.0; points.count()],
    }
}

fn vecchia(data: &Dataset, knots: usize) -> Vecchia {
    let conditioning = Conditioning { neighbours: data.count(), group: 5, knots };
    Vecchia(Arc::new(Plan::new(Arc::new(Geometry::new(&data.x, &[1.0, 1.0])), conditioning)))
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(5), cases: 120, failure_persistence: None, ..Default::default() })]

    #[test]
    fn every_solver_matches_the_plain_model(
        way in 0..7usize, count in 5..70usize, groups in 1..5usize, seed: u64, errors: bool, has_mean: bool,
        log_length in -4.0..1.0f64,
    ) {
        let inputs = if way < 5 { 1 } else { 2 };
        let data = grouped(count, inputs, groups, errors);
        let (name, solver): (_, Box<dyn SolverFactory>) = match way {
            0 | 1 => ("rational-quadratic", Box::new(Dense)),
            2 => ("matern32", Box::new(StateSpace)),
            3 => ("spline+matern12*cosine", Box::new(StateSpace)),
            4 => ("squared-exponential", Box::new(Basis)),
            _ => ("matern32", Box::new(vecchia(&data, (way - 5) * count / 3))),
        };
        let (mut model, theta) = by_group(name, log_length.exp(), &data, groups, has_mean);
        model.field = (way == 1).then(|| Field(vec![FieldAxis { from: -1.0, to: 5.0, points: 15 }]));
        let layout = model.layout.clone();
        let random = uneven(10 * layout.width(), 1.0, seed);
        let settings = Array2::from_shape_fn((10, layout.width()), |(row, k)| match theta.get(k) {
            Some(value) => value * (1.0 + 0.1 * (row / 4) as f64),
            None if layout.mean.contains(&k) => 0.3 - 2.0 * random[row % 3 * layout.width() + k],
            None if layout.noise.contains(&k) => 0.03 + random[row * layout.width() + k],
            None => f64::NAN,
        });
        let process = Process::new(&model, &data, &*solver).unwrap();
        let targets = Points::from_fn(4, inputs, |k, input| 1.4 * ((k + input) % 4) as f64 - 0.2);
        let seeds: Vec<u64> = (0..10).collect();
        let likelihoods = process.likelihoods(settings.view());
        let fits = process.log_perfect_fits(settings.view());
        let predictions = process.predict(settings.view(), &targets, Part::WHOLE);
        let samples = process.sample(settings.view(), &targets, Part::WHOLE, &seeds, 400);
        let residuals = process.residuals(settings.view());
        let near = |a: f64, b: f64| (a - b).abs() < 2e-4 * (1.0 + b.abs());
        for (row, setting) in settings.rows().into_iter().enumerate() {
            let plain = plain(&model, &data, setting);
            let alone = setting.insert_axis(Axis(0));
            prop_assert!(near(likelihoods[row].unwrap().log_likelihood, plain.likelihoods(alone)[0].unwrap().log_likelihood));
            prop_assert!(near(fits[row], plain.log_perfect_fits(alone)[0]));
            let expected = plain.predict(alone, &targets, Part::WHOLE).remove(0).unwrap();
            let found = predictions[row].as_ref().unwrap();
            let sample = samples[row].as_ref().unwrap();
            for (k, mean) in mean_function(&model, &setting.to_vec(), &targets).into_iter().enumerate() {
                prop_assert!(near(found.mean[k], expected.mean[k] + mean) && near(sample.mean[k], found.mean[k]));
                prop_assert!(near(found.variance[k], expected.variance[k]));
                prop_assert!((sample.deviations.column(k).std(0.0) / expected.variance[k].sqrt() - 1.0).abs() < 0.2);
            }
            let expected = plain.residuals(alone).remove(0).unwrap();
            let found = residuals[row].as_ref().unwrap();
            for k in 0..count {
                prop_assert!(near(found.fitted[k], expected.fitted[k]));
                prop_assert!(near(found.left_out.mean[k], expected.left_out.mean[k]));
                prop_assert!(near(found.left_out.variance[k], expected.left_out.variance[k]));
            }
        }
    }
}

#[test]
fn the_mean_function_belongs_to_the_level_and_has_a_derivative() {
    let data = grouped(40, 1, 1, false);
    let (model, _) = by_group("matern52", 0.6, &data, 1, true);
    let process = Process::new(&model, &data, &Dense).unwrap();
    let settings = array![[0.6, 1.0, -2.0, -0.5, 0.0, 0.2], [0.6, 1.0, 1.0, -1.0, 0.0, 0.2]];
    let predict =
        |at: &[f64], part| process.predict(settings.view(), &Points::line(at), part).remove(1).unwrap().mean;
    let sides = predict(&[0.999, 1.001], Part::WHOLE);
    let slope = predict(&[1.0], Part { steps: Some(&[1.0, 1e-4]), ..Part::WHOLE })[0];
    assert!((slope - (sides[1] - sides[0]) / 0.002).abs() < 1e-4);
    let rest = predict(&[1.0], Part { has_level: false, ..Part::WHOLE })[0];
    let level = predict(&[1.0], Part { terms: Some(&[false]), ..Part::WHOLE })[0];
    assert!((rest + level - predict(&[1.0], Part::WHOLE)[0]).abs() < 1e-9);
    assert!(process.gradients(settings.view(), &[0]).is_none());
}

#[test]
fn a_mean_function_that_overflows_fails_alone() {
    let data = grouped(20, 1, 1, false);
    let process = Process::new(&by_group("matern32", 0.6, &data, 1, true).0, &data, &StateSpace).unwrap();
    let found =
        process.likelihoods(array![[0.6, 1.0, 1.0, 1e4, 0.0, 0.2], [0.6, 1.0, 1.0, -1.0, 0.0, 0.2]].view());
    assert!(found[0] == Err(Failure::Overflow) && found[1].is_ok());
}

#[test]
fn a_model_that_does_not_fit_its_data_is_refused() {
    let data = grouped(20, 1, 3, false);
    let (model, _) = by_group("matern32", 0.6, &data, 3, false);
    for model in [
        Model { layout: Layout::new(2, 0, 0, 2), ..model.clone() },
        Model { layout: Layout::new(1, 0, 0, 3), ..model.clone() },
        Model { noise: Noise::ByGroup { input: 0 }, ..model.clone() },
        Model { noise: Noise::ByGroup { input: 2 }, ..model.clone() },
        Model { noise: Noise::Even, ..model },
    ] {
        assert!(matches!(Process::new(&model, &data, &Dense), Err(SolverError::Malformed(_))));
    }
}
