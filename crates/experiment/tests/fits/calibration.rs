//! Simulation-based calibration: draw from the prior, fit, and rank the truth. Right posteriors give uniform ranks.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use experiment::Outcome;
use grid_inference::{Context, Cost, Guide, Integrator, LogDensity, Posterior, Profile, Score};
use rayon::prelude::*;

use super::*;

const SCALE: &str = "kernel.scale = { prior = 'log-normal', mu = -1.5, sigma = 0.6 }";
const MODEL: &str = "
    mean.level = { prior = 'normal', mu = 0, sigma = 1 }
    kernel.type = 'matern32'
    kernel.amplitude = { prior = 'gamma', shape = 6, rate = 6 }
    likelihood.noise = { prior = 'log-normal', mu = -1.5, sigma = 0.4 }
    predict = { at = [0.5], draws = 49 }";
const GRID: &str = "inference.grid = { 'kernel.scale' = { log_range = [-4, 1], points = 16 }, \
    'kernel.amplitude' = { log_range = [-2, 1.4], points = 16 }, 'likelihood.noise' = { log_range = [-3.2, 0.2], points = 20 } }";
/// The 99.9% quantile of χ² with 5 degrees of freedom.
const LIMIT: f64 = 20.5;
/// The probabilities between the quantiles of a summary.
const BINS: [f64; 6] = [0.025, 0.135, 0.34, 0.34, 0.135, 0.025];

/// `auto` on a density that claims to be too slow for anything but the surrogate.
struct Surrogate;

struct Slow<'a>(&'a dyn LogDensity);

impl LogDensity for Slow<'_> {
    fn guides(&self) -> &[Guide] {
        self.0.guides()
    }

    fn evaluate(&self, points: ndarray::ArrayView2<f64>) -> Vec<Score> {
        self.0.evaluate(points)
    }

    fn profile(&self) -> Profile {
        Profile { cost: Cost::Prohibitive, is_approximate: false }
    }
}

impl Integrator for Surrogate {
    fn name(&self) -> &'static str {
        "surrogate"
    }

    fn integrate(&self, density: &dyn LogDensity, context: Context) -> Option<Posterior> {
        samplers::Auto.integrate(&Slow(density), context)
    }
}

fn simulate(seed: usize, settings: &str) -> Box<Smoothing> {
    let config =
        format!("data.simulate = {{ function = 'prior', n = 15, seed = {seed} }}\n{MODEL}\n{settings}");
    match experiment::run(
        Source::parse("test", &config).unwrap(),
        &Registry::builtin().with_integrator(Surrogate),
        &(),
        &mut (),
    )
    .unwrap()
    .outcome
    {
        Outcome::Smoothing(smoothing) => smoothing,
        _ => unreachable!(),
    }
}

/// The largest χ² among the hyperparameters' ranks and the function's.
fn worst_misfit(
    count: usize,
    posterior: impl Fn(usize) -> (Box<Smoothing>, experiment::Truth) + Sync,
) -> f64 {
    let ranks = (0..count).into_par_iter().map(|seed| {
        let (fitted, truth) = posterior(seed);
        let rank = |(name, value): &(String, f64)| {
            let s = fitted.summary.hyperparameters[name];
            [s.q025, s.q16, s.median, s.q84, s.q975].iter().filter(|quantile| *quantile < value).count()
        };
        let below = fitted.predicted.draws.iter().filter(|draw| Some(**draw) < truth.at(0.5)).count();
        let share = (below as f64 + uniform(1, seed as u64)[0]) / 50.0;
        let function = [0.025, 0.16, 0.5, 0.84, 0.975].iter().filter(|&&edge| edge < share).count();
        truth.hyperparameters.iter().map(rank).chain([function]).collect()
    });
    let ranks: Vec<Vec<usize>> = ranks.collect();
    let misfit = |quantity: usize| {
        let found = |bin: usize| ranks.iter().filter(|ranks| ranks[quantity] == bin).count() as f64;
        BINS.iter()
            .enumerate()
            .map(|(bin, share)| (found(bin) - share * count as f64).powi(2) / (share * count as f64))
            .sum()
    };
    (0..4).map(misfit).fold(0.0, f64::max)
}

/// `CALIBRATION_FITS` sets the number of data sets for a fuller study.
#[test]
fn every_integrator_is_calibrated() {
    let asked = std::env::var("CALIBRATION_FITS").map(|count| count.parse().unwrap());
    for (method, count) in [
        ("auto", 200),
        ("surrogate", 200),
        ("grid", 200),
        ("adaptive-grid", 200),
        ("importance", 200),
        ("nuts", 60),
    ] {
        let count = asked.clone().unwrap_or(count);
        let emulated = AtomicUsize::new(0);
        let misfit = worst_misfit(count, |seed| {
            let fitted = simulate(seed, &format!("{SCALE}\n{GRID}\ninference.method = '{method}'"));
            emulated
                .fetch_add(usize::from(fitted.summary.diagnostics.contains_key("emulator_error")), Relaxed);
            let truth = fitted.fit.data().truth.clone().unwrap();
            (fitted, truth)
        });
        println!("{method}: the largest χ² from {count} fits is {misfit:.1}");
        assert!(misfit < LIMIT, "{method}: {misfit}");
        // Where the surrogate doubts itself, `auto` samples the density instead.
        assert_eq!(emulated.into_inner() > count * 8 / 10, method == "surrogate");
    }
}

#[test]
fn a_wrong_posterior_is_caught() {
    // Counting every observation twice makes the posterior too sure of itself.
    let misfit = worst_misfit(60, |seed| {
        let data = simulate(seed, SCALE).fit.data().clone();
        let x: Vec<f64> = data.dataset.x.along(0).iter().map(|x| x + data.dataset.origin[0]).collect();
        (
            Box::new(fit(&x.repeat(2), &data.dataset.y.repeat(2), &format!("{MODEL}\n{SCALE}"))),
            data.truth.unwrap(),
        )
    });
    assert!(misfit > LIMIT, "{misfit}");
}
