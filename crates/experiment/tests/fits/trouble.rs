//! Awkward data that must still give the right answer.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn error(fitted: &Smoothing, offset: f64, function: fn(f64) -> f64) -> f64 {
    let at: Vec<f64> = even(50).iter().map(|x| x + offset).collect();
    rms(bands(fitted, &at).iter().zip(even(50)).map(|(band, x)| band.mean - function(x)))
}

fn assert_sound(fitted: &Smoothing) {
    let curve = &fitted.predicted.curve;
    for band in curve.function.iter().chain(&curve.observation) {
        assert!(
            band.sd >= 0.0
                && band.q025 <= band.q975
                && (band.mean + band.sd + band.q025 + band.q975).is_finite()
        );
    }
    assert!(fitted.predicted.draws.iter().all(|value| value.is_finite()));
    assert!(
        fitted
            .summary
            .hyperparameters
            .values()
            .all(|s| s.q025 <= s.q975 && (s.mean + s.sd + s.mode).is_finite())
    );
}

#[test]
fn nearly_repeated_x_fit_as_repeated_x_do() {
    let x = [even(25), even(25)].concat();
    let y = noisy(&x, wave, 0.1, 1);
    let repeated = error(&fit(&x, &y, ""), 0.0, wave);
    assert!(repeated < 0.06);
    for gap in [1e-14, 1e-9, 1e-5] {
        let near: Vec<f64> = x.iter().enumerate().map(|(k, x)| x + gap * (k / 25) as f64).collect();
        assert_near(error(&fit(&near, &y, ""), 0.0, wave), repeated, 0.1 * repeated);
    }
}

#[test]
fn two_rows_give_a_wide_band() {
    let fitted = fit(&[0.0, 1.0], &[1.0, 3.0], "");
    assert_sound(&fitted);
    let middle = bands(&fitted, &[0.5])[0];
    assert!((middle.mean - 2.0).abs() < 0.05 && middle.q025 < 1.3 && middle.q975 > 2.7, "{middle:?}");
}

#[test]
fn a_missing_value_is_skipped_and_counted() {
    let (mut x, mut y) = (even(20), noisy(&even(20), wave, 0.1, 2));
    let whole = fit(&x, &y, "");
    x.extend([0.5, f64::NAN]);
    y.extend([f64::NAN, 1.0]);
    let gapped = fit(&x, &y, "");
    assert_eq!((gapped.summary.n, gapped.summary.rows_skipped), (20, 2));
    assert_eq!(gapped.predicted.curve.function, whole.predicted.curve.function);
}

#[test]
fn distant_clusters_are_each_fitted_as_well_as_alone() {
    let (near, offset) = (even(60), 1e7 / 59.0);
    let far: Vec<f64> = near.iter().map(|x| x + offset).collect();
    let values = [3, 4].map(|seed| noisy(&near, wave, 0.1, seed));
    let both = fit(&[&near[..], &far[..]].concat(), &values.concat(), "");
    for (y, offset) in values.iter().zip([0.0, offset]) {
        assert!(error(&both, offset, wave) < 1.1 * error(&fit(&near, y, ""), 0.0, wave));
        let shown = both.predicted.curve.points.iter().filter(|x| (offset..offset + 1.0).contains(*x));
        assert!(shown.count() > 20, "the default points must show each cluster");
    }
}

#[test]
fn more_replicates_improve_the_curve() {
    let errors = [1, 8, 64, 512].map(|replicates| {
        let x = even(9).repeat(replicates);
        rms((0..6u32).map(|seed| error(&fit(&x, &noisy(&x, wave, 0.3, seed.into()), ""), 0.0, wave)))
    });
    assert!(errors.is_sorted_by(|a, b| a > b) && errors[3] < 0.04, "{errors:?}");
}

#[test]
fn on_pure_noise_the_band_narrows() {
    let widths = [20, 200, 2000, 20_000].map(|count| {
        let x = uniform(count, 5);
        let width = |seed: u32| {
            rms(bands(&fit(&x, &noisy(&x, |_| 0.0, 1.0, seed.into()), ""), &even(30))
                .iter()
                .map(|band| band.q975 - band.q025))
        };
        rms((0..3).map(width))
    });
    assert!(widths.is_sorted_by(|a, b| *a > 1.5 * b), "{widths:?}");
}

#[test]
fn exact_values_are_interpolated() {
    for function in [|x| 2.0 * x + 1.0, f64::exp] {
        for config in ["", "likelihood.noise = 0", "inference.solver = 'dense'"] {
            let fitted = fit(&even(12), &noisy(&even(12), function, 0.0, 0), config);
            assert_sound(&fitted);
            assert!(error(&fitted, 0.0, function) < 1e-4, "{config}");
            assert!(fitted.summary.warnings.iter().any(|warning| warning.contains("floor")), "{config}");
        }
    }
}

#[test]
fn a_constant_is_returned() {
    let fitted = fit(&even(7), &[0.1; 7], "");
    assert_eq!(fitted.summary.log_evidence, None);
    assert_eq!(bands(&fitted, &[9.0]), [Band { mean: 0.1, sd: 0.0, q025: 0.1, q975: 0.1 }]);
    let with_errors = bands(&try_fit(&[&even(7)], &[0.1; 7], Some(&[1.0; 7]), "").unwrap(), &[0.5])[0];
    assert!((with_errors.mean - 0.1).abs() < 1e-9 && with_errors.sd > 0.3);
}

#[test]
fn settings_that_fail_to_factorise_get_no_weight() {
    let config = "kernel = { type = 'squared-exponential', scale = 0.3 }\nlikelihood.noise = 0\ninference.solver = 'dense'\n\
                  inference.grid.'kernel.amplitude' = { log_range = [-2, 20], points = 45 }";
    let fitted = fit(&even(40), &noisy(&even(40), wave, 0.0, 0), config);
    let failed: Vec<f64> =
        fitted.fit.settings().rows.filter(|row| row.log_likelihood.is_nan()).map(|row| row.weight).collect();
    assert!(!failed.is_empty() && failed.iter().all(|&weight| weight == 0.0));
    assert!(error(&fitted, 0.0, wave) < 1e-4);
}

#[test]
fn a_grid_that_cuts_off_mass_and_a_loose_hyperparameter_are_reported() {
    let (x, y) = (even(40), noisy(&even(40), wave, 0.1, 6));
    let warnings = |config: &str| fit(&x, &y, config).summary.warnings.join(" ");
    let grid = |range: &str| {
        let fixed = "kernel = { type = 'matern52', amplitude = 1 }\nlikelihood.noise = 0.1";
        warnings(&format!("{fixed}\ninference.grid.'kernel.scale' = {{ range = {range}, points = 80 }}"))
    };
    assert!(grid("[0.03, 0.25]").contains("`kernel.scale` above 0.250"));
    assert_eq!(grid("[0.03, 1]"), "");
    assert!(grid("[0.03, 90]").contains("too coarse"));
    let drowned = "kernel = { type = 'matern32', amplitude = 1e-4 }";
    assert!(
        warnings(drowned).contains("hardly constrain `kernel.scale`") && !warnings(drowned).contains("noise")
    );
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(2), cases: 100, failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_small_table_gives_finite_numbers(
        rows in prop::collection::vec((0..12i32, -3..4i32, 0..3i32), 2..14),
        x_power in 1..9i32, with_errors: bool,
    ) {
        let column = |value: &dyn Fn(&(i32, i32, i32)) -> f64| rows.iter().map(value).collect::<Vec<f64>>();
        let (x, y, err) = (column(&|row| f64::from(row.0).powi(x_power)), column(&|row| row.1.into()), column(&|row| row.2.into()));
        match try_fit(&[&x], &y, with_errors.then_some(&err), "") {
            Ok(fitted) => assert_sound(&fitted),
            Err(error) => prop_assert!(error.to_string().contains("every row has the same `x`"), "{error}"),
        }
    }
}
