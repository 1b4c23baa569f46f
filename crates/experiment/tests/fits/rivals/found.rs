//! Each kind of trouble is found with no config, and every question is then answered.

use super::*;

const ROWS: usize = 240;
const QUESTIONS: &str = "predict = { grid = { range = [0.02, 0.98], points = 49 }, derivative = true, integral = [0.1, 0.9], \
    maximum = true, draws = 400 }";

struct Trouble {
    words: &'static str,
    truth: fn(f64) -> f64,
    /// From x, the truth there, and a standard normal number.
    observe: fn(f64, f64, f64) -> f64,
}

const TROUBLES: [Trouble; 7] = [
    Trouble { words: "The noise grows", truth: wave, observe: |x, f, z| f + 0.02 * (3.0 * x).exp() * z },
    Trouble {
        words: "are outliers",
        truth: wave,
        observe: |x, f, z| f + 0.1 * z + 4.0 * f64::from((x * 977.0).fract() < 0.03),
    },
    Trouble {
        words: "The scatter is",
        truth: |x| (2.0 * wave(x)).exp(),
        observe: |_, f, z| f * (0.4 * z - 0.08).exp(),
    },
    Trouble {
        words: "changes fastest near x = 0.6",
        truth: |x| (1.5 * ((x - 0.63) / 0.02).asinh()).sin() + x,
        observe: |_, f, z| f + 0.04 * z,
    },
    Trouble {
        words: "jumps up by 2",
        truth: |x| wave(x) + 2.1 * f64::from(x > 0.41),
        observe: |_, f, z| f + 0.1 * z,
    },
    Trouble {
        words: "proportional to the level",
        truth: |x| (5.0 * x).exp(),
        observe: |_, f, z| f * (0.2 * z - 0.02).exp(),
    },
    Trouble {
        words: "narrow peak near x = 0.63",
        truth: |x| (-((x - 0.635) / 0.02).powi(2)).exp() + x,
        observe: |_, f, z| f + 0.04 * z,
    },
];

impl Trouble {
    fn fit(&self, config: &str) -> Smoothing {
        let x = uniform(ROWS, 3);
        let normals = noisy(&x, |_| 0.0, 1.0, 3);
        let y: Vec<f64> =
            x.iter().zip(normals).map(|(&x, z)| (self.observe)(x, (self.truth)(x), z)).collect();
        fit(&x, &y, config)
    }
}

#[test]
fn each_is_named_and_the_band_holds_the_truth() {
    for trouble in &TROUBLES {
        let fitted = trouble.fit("");
        assert_says(&fitted, trouble.words);
        let at = even(200);
        let found = bands(&fitted, &at);
        let inside = coverage(&found, at.iter().map(|&x| (trouble.truth)(x)));
        assert!(inside > 0.85, "{}: {inside}", trouble.words);
        let score = |fitted: &Smoothing| fitted.summary.loo.unwrap().elpd;
        assert!(score(&fitted) > score(&trouble.fit("rivals = false")) + 10.0, "{}", trouble.words);
        assert_near(fitted.summary.models.iter().map(|model| model.probability).sum(), 1.0, 1e-9);
        assert_near(rms(fitted.residuals.loo_z.iter().map(|z| z.clamp(-3.0, 3.0))), 1.0, 0.2);
    }
}

#[test]
fn draws_derivatives_integrals_and_maxima_agree_with_the_band() {
    const STEP: f64 = 1e-4;
    for trouble in &TROUBLES {
        let fitted = trouble.fit(QUESTIONS);
        let curve = &fitted.predicted.curve;
        let at = curve.points.column(0).to_vec();
        let beside = |step: f64| bands(&fitted, &at.iter().map(|x| x + step).collect::<Vec<_>>());
        let slopes =
            beside(STEP).into_iter().zip(beside(-STEP)).map(|(a, b)| (a.mean - b.mean) / (2.0 * STEP));
        for (found, slope) in curve.derivative.as_ref().unwrap().iter().zip(slopes) {
            assert_near(found.mean, slope, 0.1 * found.sd);
        }
        for (draws, band) in fitted.predicted.draws.rows().into_iter().zip(&curve.function) {
            assert_near(draws.mean().unwrap(), band.mean, 0.25 * band.sd);
            assert_near(draws.std(1.0), band.sd, 0.25 * band.sd);
        }
        let cells: Vec<f64> = (0..4000).map(|k| 0.1 + 0.8 * (f64::from(k) + 0.5) / 4000.0).collect();
        let means: Vec<f64> = bands(&fitted, &cells).iter().map(|band| band.mean).collect();
        let integral = fitted.summary.integral.unwrap();
        assert_near(integral.mean, means.iter().sum::<f64>() * 0.8 / 4000.0, 0.2 * integral.sd);
        let highest = fitted.summary.maximum.unwrap().height;
        let (from, to) = fitted.fit.data().range();
        let truth = even(2000)
            .into_iter()
            .map(|share| (trouble.truth)(from + share * (to - from)))
            .fold(f64::MIN, f64::max);
        assert_near(highest.mean, truth, 4.0 * highest.sd);
    }
}

#[test]
fn each_is_stored_and_repeats_on_any_threads() {
    for trouble in &TROUBLES {
        let fitted = assert_same_on_any_threads(|| trouble.fit("predict.derivative = true"));
        let curve = fitted.predicted.curve.clone();
        let run = Run::of(fitted);
        assert_eq!(trouble.fit(&run.config).predicted.curve.function, curve.function);
        assert_survives_storage(trouble.fit(""));
    }
}

#[test]
fn the_band_of_new_data_follows_the_noise() {
    let fitted = TROUBLES[0].fit("predict.at = [0.1, 0.9]");
    let curve = &fitted.predicted.curve;
    for (k, x) in [0.1f64, 0.9].into_iter().enumerate() {
        let noise = 0.02 * (3.0 * x).exp();
        assert_near(curve.noise_sd[k], noise, 0.3 * noise);
        assert_near(curve.observation[k].q975 - curve.function[k].mean, 2.05 * noise, 0.6 * noise);
    }
}

#[test]
fn a_law_is_weighed_and_named() {
    let summary = TROUBLES[5].fit("").summary;
    // Beside four kernels, its prior share is a fortieth.
    assert!(summary.kernels["linear"] > 0.1, "{:?}", summary.models);
    assert_says(&TROUBLES[5].fit("rivals.line = true"), "an exponential");
}

#[test]
fn a_jump_has_its_place_and_size() {
    let [jump] = TROUBLES[4].fit("").summary.jumps[..] else { panic!("there is one jump") };
    assert!(jump.probability > 0.99);
    assert_near(jump.place.median, 0.41, 0.01);
    assert_near(jump.size.mean, 2.1, 3.0 * jump.size.sd);
}

#[test]
fn the_interval_of_a_faint_jump_holds_its_place() {
    let x = even(100);
    let holds = |&seed: &u64| {
        let place = 0.3 + 0.4 * uniform(1, seed)[0];
        let y = noisy(&x, |x| 2.0 * f64::from(x > place), 1.0, seed);
        let jumps = fit(&x, &y, &only("jumps")).summary.jumps;
        jumps.iter().any(|jump| (jump.place.q025..jump.place.q975).contains(&place))
    };
    assert!((0..40).filter(holds).count() >= 34);
}

#[test]
fn the_two_edges_of_a_short_dip_stay_apart() {
    let x = even(200);
    let y = noisy(&x, |x| wave(x) - f64::from((0.5..0.53).contains(&x)), 0.05, 1);
    let [down, up] = fit(&x, &y, "").summary.jumps[..] else { panic!("there are two jumps") };
    assert_near(down.size.mean, -1.0, 0.15);
    assert_near(up.size.mean, 1.0, 0.15);
}

#[test]
fn tidy_data_keep_their_band_and_announce_nothing() {
    let mut announced = 0;
    for seed in 0..30 {
        let x = uniform(80, seed);
        let y = noisy(&x, wave, 0.2, seed);
        let fitted = fit(&x, &y, "");
        announced += usize::from(
            ["jumps", "The noise grows", "The noise falls"]
                .iter()
                .any(|words| fitted.summary.finding.contains(words)),
        );
        let plain = fit(&x, &y, "rivals = false");
        assert_near(
            bands(&fitted, &[0.5])[0].mean,
            bands(&plain, &[0.5])[0].mean,
            0.5 * bands(&plain, &[0.5])[0].sd,
        );
    }
    assert!(announced <= 2, "{announced}");
}

#[test]
fn what_is_stated_is_kept() {
    let has = |trouble: usize, config: &str, words: &str| {
        TROUBLES[trouble].fit(config).summary.models[0].description.contains(words)
    };
    assert!(!has(0, "likelihood.type = 'gaussian'", "noise"));
    assert!(has(0, "likelihood.type = 'gaussian'\nrivals.noise = 'auto'", "noise"));
    assert!(has(0, "kernel.type = 'matern32'", "matern32 with changing noise"));
    assert!(!has(4, "kernel.type = 'matern32'", "jumps"));
    assert!(!has(4, "rivals.jumps = false", "jumps"));
    assert!(has(0, "rivals.jumps = true", "jumps"));
}

#[test]
fn a_rival_that_cannot_be_had_is_refused() {
    let x = even(20);
    let y: Vec<f64> = (0..20).map(|k| f64::from(k % 5)).collect();
    let refused = |config: &str, words: &str| assert_refused(try_fit(&[&x], &y, None, config), words);
    refused("rivals.skew = true\nlikelihood.type = 'poisson'", "it needs the gaussian likelihood");
    refused("rivals.rotation = true", "it takes two inputs");
    refused("rivals.jump = true", "Did you mean `jumps`");
    refused("rivals.noise = 'yes'", "true, false or \"auto\"");
    assert_refused(try_fit(&[&x[..8]], &y[..8], None, "rivals.noise = true"), "at least 12 rows");
}

#[test]
fn many_rows_are_searched_on_their_pilots() {
    let x = even(40_000);
    let normals = noisy(&x, |_| 0.0, 1.0, 1);
    let y: Vec<f64> = x
        .iter()
        .zip(normals)
        .map(|(&x, z)| wave(x) + f64::from(x > 0.7) + 0.1 * (1.0 + 2.0 * x) * z)
        .collect();
    let fitted = fit(&x, &y, "");
    assert_says(&fitted, "near x = 0.700");
    assert_says(&fitted, "The noise grows");
}
