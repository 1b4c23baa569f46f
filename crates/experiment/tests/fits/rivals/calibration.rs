//! Simulation-based calibration of each rival: data are drawn from its prior, and the true function is ranked.

use linalg_core::lower_root;
use ndarray::{Array1, Array2};
use rayon::prelude::*;

use super::*;

const ROWS: usize = 40;
const MODEL: &str =
    "kernel = { type = 'matern32', amplitude = 1, scale = { prior = 'log-normal', mu = -1, sigma = 0.4 } }
    likelihood.noise = { prior = 'log-normal', mu = -1.6, sigma = 0.3 }";
const DRAWS: usize = 49;
/// The edges of the bins of a rank.
const EDGES: [f64; 7] = [0.0, 0.025, 0.16, 0.5, 0.84, 0.975, 1.0];
/// The 99.9% quantile of χ² with 5 degrees of freedom.
const LIMIT: f64 = 20.5;

/// The expected y at each of `x`, and an observation of it.
fn simulate(rival: &str, x: &[f64], rng: &mut Xoshiro256PlusPlus) -> (Array1<f64>, Array1<f64>) {
    let [centre, share, choice]: [f64; 3] = rng.random();
    let mut normal = || rng.sample::<f64, _>(StandardNormal);
    let scale = (-1.0 + 0.4 * normal()).exp();
    let noise = (-1.6 + 0.3 * normal()).exp();
    let centre = [0.0, 1.0, centre][(3.0 * choice) as usize];
    let warp = |x: f64| ((x - centre) / (0.3 / ROWS as f64).powf(share)).asinh();
    let image = |x: f64| if rival == "zoom" { warp(x) / (warp(1.0) - warp(0.0)) } else { x };
    let covariance = Array2::from_shape_fn((ROWS, ROWS), |(i, j)| {
        let u = 3f64.sqrt() * (image(x[i]) - image(x[j])).abs() / scale;
        (1.0 + u) * (-u).exp() + 1e-10 * f64::from(i == j)
    });
    let mut truth =
        lower_root(covariance.view()).unwrap().dot(&Array1::from_shape_simple_fn(ROWS, &mut normal));
    let mut errors = Array1::from_shape_simple_fn(ROWS, &mut normal) * noise;
    let x = ndarray::aview1(x);
    let size = normal();
    match rival {
        "noise" => errors *= &((&x - 0.5) * size).exp(),
        "jumps" => truth += &x.mapv(|x| size * f64::from(x > 0.12 + 0.76 * share)),
        "line" => truth = &x * size,
        "skew" => return ((&truth + 0.5 * noise * noise).exp(), (truth + errors).exp()),
        "outliers" => {
            let multiple = (6.0 * (1.2 * size).exp()).max(2.0);
            errors.iter_mut().filter(|_| rng.random_bool(0.05)).for_each(|error| *error *= multiple);
        }
        _ => {}
    }
    (truth.clone(), truth + errors)
}

/// `CALIBRATION_FITS` sets the number of data sets for a fuller study.
#[test]
fn every_rival_is_calibrated() {
    let count = std::env::var("CALIBRATION_FITS").map_or(100, |count| count.parse().unwrap());
    let x = even(ROWS);
    for rival in ["noise", "outliers", "skew", "zoom", "line", "jumps"] {
        let rank = |seed: u64| {
            let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
            let (truth, y) = simulate(rival, &x, &mut rng);
            let row = rng.random_range(0..ROWS);
            let model = if matches!(rival, "line" | "skew") { "" } else { MODEL };
            let config =
                format!("{model}\n{}predict = {{ at = [{}], draws = {DRAWS} }}", only(rival), x[row]);
            let draws = fit(&x, &y.to_vec(), &config).predicted.draws;
            (draws.iter().filter(|&&draw| draw < truth[row]).count() as f64 + rng.random::<f64>())
                / (DRAWS + 1) as f64
        };
        let ranks: Vec<f64> = (0..count).into_par_iter().map(rank).collect();
        let term = |bin: &[f64]| {
            let expected = (bin[1] - bin[0]) * count as f64;
            (ranks.iter().filter(|rank| (bin[0]..bin[1]).contains(rank)).count() as f64 - expected).powi(2)
                / expected
        };
        let misfit: f64 = EDGES.windows(2).map(term).sum();
        println!("{rival}: χ² from {count} fits is {misfit:.1}");
        assert!(misfit < LIMIT, "{rival}: {misfit}");
    }
}
