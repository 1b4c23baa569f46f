//! At one setting, a model with departures is a plain model of other data: with x and y transformed, wider error
//! bars, and a covariate for each jump. The dense solver on those is the reference.

use std::sync::Arc;

use gp_posterior::{
    Basis, Bump, Component, Conditioning, Dataset, Dense, Departures, Geometry, Jump, Layout, Level, Model,
    Noise, NoiseProfile, Outliers, Part, Plan, Prediction, Process, Skew, Slope, SolverFactory, StateSpace,
    Vecchia, mix,
};
use kernels::{Points, Zoom};
use ndarray::{Array2, aview1, aview2};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::common::{example, grouped, series, uneven};

const NOISE: f64 = 0.2;
const MULTIPLE: f64 = 7.0;
const JUMP_SIGMA: f64 = 1.5;

#[track_caller]
fn assert_same(
    found: &Process,
    setting: &[f64],
    targets: &Points,
    expected: &Process,
    theta: &[f64],
    images: &Points,
) {
    // Other settings beside it show that lanes do not mix.
    let settings = Array2::from_shape_fn((3, setting.len()), |(row, k)| setting[k] * [0.9, 1.0, 1.05][row]);
    let theta = aview1(theta).insert_axis(ndarray::Axis(0));
    let height = found.likelihoods(settings.view())[1].unwrap().log_likelihood;
    let wanted = expected.likelihoods(theta)[0].unwrap().log_likelihood;
    assert!((height - wanted).abs() < 2e-3, "{height} is not {wanted}");
    let found = found.predict(settings.view(), targets, Part::WHOLE).remove(1).unwrap();
    let wanted = expected.predict(theta, images, Part::WHOLE).remove(0).unwrap();
    for (k, variance) in wanted.variance.iter().enumerate() {
        assert!(
            (found.mean[k] - wanted.mean[k]).abs() < 2e-3 * variance.sqrt(),
            "{found:?} is not {wanted:?}"
        );
        assert!((found.variance[k] / variance - 1.0).abs() < 2e-3, "{found:?} is not {wanted:?}");
    }
}

/// The same rows with other inputs, values and error bars, under a model with no noise of its own.
fn plain(model: &Model, data: &Dataset, inputs: &[&[f64]], y: &[f64], err: &[f64], length: usize) -> Process {
    let x = Points::from_fn(y.len(), inputs.len(), |row, input| inputs[input][row]);
    let spans = data.spans.iter().copied().chain(std::iter::repeat(1.0)).take(inputs.len()).collect();
    let data = Dataset { x, spans, y: y.into(), err: Some(err.into()), ..data.clone() };
    let model = Model { noise: Noise::None, layout: Layout::new(length, 0, 0, 0), ..model.clone() };
    Process::new(&model, &Arc::new(data), &Dense).unwrap()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(11), cases: 200, failure_persistence: None, ..Default::default() })]

    #[test]
    fn every_combination_matches_the_transformed_data(
        way in 0..5usize, count in 12..60usize, seed: u64, [zoom, profile, outliers, skew, jump, down]: [bool; 6],
        centre in -0.5..4.5f64, width in 0.05..3.0f64, rise in -1.5..1.5f64, gap in 0.1..5.0f64,
    ) {
        let data = series(&uneven(count, 4.0, seed), 1.0, NOISE, false);
        let (name, solver): (_, &dyn SolverFactory) = [
            ("matern52", &StateSpace as &dyn SolverFactory),
            ("matern12+matern32*cosine", &StateSpace),
            ("matern32", &Dense),
            ("squared-exponential", &Basis),
            ("matern12", &StateSpace),
        ][way];
        let zoom = zoom && way != 3;
        let example = example(name, 0.6, &data);
        let x = data.x.along(0);
        let span = data.spans[0];
        let level = Level { mu: data.mean + 0.3, sigma: 2.0 };
        let mut kernel = example.kernel.clone();
        let mut setting = example.theta.clone();
        if zoom {
            kernel.zoom = Some(Zoom { centre: setting.len(), width: setting.len() + 1 });
            setting.extend([centre / span, width]);
        }
        let sign = if down { -1.0 } else { 1.0 };
        let edge = sign * data.y.iter().map(|y| sign * y).fold(f64::INFINITY, f64::min);
        let step = Jump { from: x[count / 2 - 1], to: x[count / 2], sigma: JUMP_SIGMA };
        let departures = Departures {
            profile: profile.then(|| NoiseProfile { input: 0, places: x.into(), steps: 1, rounding: 0.0 }),
            outliers: outliers.then(|| Outliers { rows: vec![2, 7], share: 0.05, error_bar: 0.0 }),
            skew: skew.then_some(Skew { edge, is_downward: down }),
            jumps: jump.then_some(step).into_iter().collect(),
            ..Departures::default()
        };
        setting.push(NOISE);
        setting.extend([(profile, rise), (outliers, MULTIPLE), (skew, gap), (jump, 0.5)].iter().filter(|own| own.0).map(|own| own.1));
        let found = Process::new(&Model::new(kernel, level).with_departures(departures), &data, solver).unwrap();

        let warp = |x: f64| ((x - centre) / width).asinh();
        let image = |x: f64| if zoom { span * (warp(x) - warp(0.0)) / (warp(span) - warp(0.0)) } else { x };
        let side = |x: f64| if x > 0.5 * (step.from + step.to) { 0.5 } else { -0.5 };
        let distances = aview1(&data.y).mapv(|y| sign * (y - edge) + gap);
        let unit = distances.ln().mean().unwrap().exp();
        let y = if skew { ((distances / unit).ln() * sign * unit + data.mean).to_vec() } else { data.y.clone() };
        let error = |row: usize| {
            let along = if profile { (rise * (row as f64 / (count - 1) as f64 - 0.5)).exp() } else { 1.0 };
            NOISE * along * if outliers && [2, 7].contains(&data.order[row]) { MULTIPLE } else { 1.0 }
        };
        let slopes = jump.then_some(Slope { input: 1, pivot: 0.0, sigma: JUMP_SIGMA }).into_iter().collect();
        let inputs: [Vec<f64>; 2] = [x.iter().map(|&x| image(x)).collect(), x.iter().map(|&x| side(x)).collect()];
        let errors: Vec<f64> = (0..count).map(error).collect();
        let model = Model { slopes, ..Model::new(example.kernel, level) };
        let expected = plain(&model, &data, &[&inputs[0], &inputs[1]], &y, &errors, example.theta.len());

        let at = [-0.4, x[1], 0.37 * span, step.to, span + 0.3];
        let images = Points::from_fn(at.len(), 2, |k, input| [image(at[k]), side(at[k])][input]);
        assert_same(&found, &setting, &Points::from_fn(at.len(), 1, |k, _| at[k]), &expected, &example.theta, &images);
    }

    #[test]
    fn a_bump_matches_its_hermite_covariates(count in 12..60usize, seed: u64, centre in 0.0..4.0f64, width in 0.1..1.0f64) {
        let data = series(&uneven(count, 4.0, seed), 1.0, NOISE, false);
        let example = example("matern32", 0.6, &data);
        let level = Level { mu: data.mean, sigma: 2.0 };
        let departures = Departures { bumps: vec![Bump { centre, width, height: -3.0, terms: 4 }], ..Departures::default() };
        let found = Process::new(&Model::new(example.kernel.clone(), level).with_departures(departures), &data, &StateSpace).unwrap();
        let inputs = |x: f64| {
            let u = (x - centre) / width;
            let [a, b, c, d] = [1.0, u, (u * u - 1.0) / 2f64.sqrt(), (u.powi(3) - 3.0 * u) / 6f64.sqrt()].map(|own| own * (-0.5 * u * u).exp());
            [x, a, b, c, d]
        };
        let slopes = [3.0, 0.6, 0.6, 0.3].into_iter().zip(1..).map(|(sigma, input)| Slope { input, pivot: 0.0, sigma }).collect();
        let columns: Vec<Vec<f64>> = (0..5).map(|input| data.x.along(0).iter().map(|&x| inputs(x)[input]).collect()).collect();
        let columns: Vec<&[f64]> = columns.iter().map(Vec::as_slice).collect();
        let model = Model { slopes, ..Model::new(example.kernel, level) };
        let expected = plain(&model, &data, &columns, &data.y, &vec![NOISE; count], example.theta.len());
        let at = [centre, centre + width, 4.3];
        let images = Points::from_fn(3, 5, |k, input| inputs(at[k])[input]);
        let setting = [&example.theta[..], &[NOISE]].concat();
        assert_same(&found, &setting, &Points::from_fn(3, 1, |k, _| at[k]), &expected, &example.theta, &images);
    }

    #[test]
    fn a_shear_matches_the_sheared_points(count in 10..50usize, shear in -2.0..2.0f64, is_dense: bool) {
        let data = grouped(count, 2, 1, false);
        let example = example("matern32", 0.8, &Dataset { spans: data.spans[..2].into(), ..(*data).clone() });
        let level = Level { mu: 5.0, sigma: 2.0 };
        let kernel = kernels::Kernel { shear: Some(example.theta.len()), ..example.kernel.clone() };
        let conditioning = Conditioning { neighbours: count, group: 5, knots: 0 };
        let vecchia = Vecchia(Arc::new(Plan::new(Arc::new(Geometry::new(&data.x, &[1.0, 1.0])), conditioning)));
        let solver: &dyn SolverFactory = if is_dense { &Dense } else { &vecchia };
        let found = Process::new(&Model::new(kernel, level), &data, solver).unwrap();
        let image = |a: f64, b: f64| a + shear * b * data.spans[0] / data.spans[1];
        let moved: Vec<f64> = data.x.along(0).iter().zip(data.x.along(1)).map(|(&a, &b)| image(a, b)).collect();
        let inputs = [&moved[..], data.x.along(1), data.x.along(2)];
        let expected = plain(&Model::new(example.kernel, level), &data, &inputs, &data.y, &vec![NOISE; count], example.theta.len());
        let targets = Points::from_fn(1, 3, |_, input| [1.0, 2.5, 0.0][input]);
        let images = Points::from_fn(1, 3, |_, input| [image(1.0, 2.5), 2.5, 0.0][input]);
        assert_same(&found, &[&example.theta[..], &[shear, NOISE]].concat(), &targets, &expected, &example.theta, &images);
    }

    /// The search for a quantile may step beyond the limit, where there is no density.
    #[test]
    fn a_skewed_band_is_that_of_a_log_normal(log_sd in 0.01..1.9f64, log_median in -3.0..3.0f64) {
        let data = series(&uneven(12, 4.0, 0), 1.0, NOISE, false);
        let example = example("matern12", 1.0, &data);
        let edge = data.y.iter().copied().fold(f64::INFINITY, f64::min);
        let departures = Departures { skew: Some(Skew { edge, is_downward: false }), ..Departures::default() };
        let model = Model::new(example.kernel, Level { mu: 0.0, sigma: 1.0 }).with_departures(departures);
        let scale = Process::new(&model, &data, &Dense).unwrap().log_scales(aview2(&[[1.0, 1.0, NOISE, edge]]))[0];
        let unit = aview1(&data.y).ln().mean().unwrap().exp();
        let prediction = Prediction { mean: vec![scale.normal(log_median.exp())], variance: vec![(unit * log_sd).powi(2)] };
        let band = mix(&[Component { weight: 1.0, prediction: &prediction, extra_variance: 0.0, log_scale: Some(scale) }])[0];
        for (found, log) in [(band.mean, 0.5 * log_sd * log_sd), (band.q025, -1.96 * log_sd), (band.q975, 1.96 * log_sd)] {
            prop_assert!((found.ln() - log_median - log).abs() < 1e-3, "{band:?}");
        }
    }
}
