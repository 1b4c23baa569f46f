//! What a result must not depend on.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

const AT: [f64; 4] = [-0.125, 0.25, 0.625, 1.0];
const CONFIGS: [&str; 4] =
    ["", "kernel.type = 'spline'", "kernel.type = 'brownian'", "kernel.type = 'rational-quadratic'"];

/// Multiples of 1/256, which an offset of 1e13 leaves exact.
fn data(count: usize, seed: u64) -> (Vec<f64>, Vec<f64>) {
    let x: Vec<f64> = uniform(count, seed).iter().map(|x| (x * 256.0).round() / 256.0).collect();
    let y = noisy(&x, wave, 0.2, seed);
    (x, y)
}

fn assert_equivariant(
    config: &str,
    seed: u64,
    (x_offset, x_unit): (f64, f64),
    (y_offset, y_unit): (f64, f64),
) {
    let (x, y) = data(40, seed);
    let moved = |values: &[f64], offset: f64, unit: f64| {
        values.iter().map(|v| offset + unit * v).collect::<Vec<f64>>()
    };
    let (plain, changed) =
        (fit(&x, &y, config), fit(&moved(&x, x_offset, x_unit), &moved(&y, y_offset, y_unit), config));
    let back = |value: f64| (value - y_offset) / y_unit;
    let restore =
        |b: &Band| Band { mean: back(b.mean), sd: b.sd / y_unit, q025: back(b.q025), q975: back(b.q975) };
    let restored: Vec<Band> = bands(&changed, &moved(&AT, x_offset, x_unit)).iter().map(restore).collect();
    assert_same_bands(&restored, &bands(&plain, &AT), 1e-3);
    let evidence = changed.summary.log_evidence.unwrap() + 40.0 * y_unit.ln();
    assert_near(evidence, plain.summary.log_evidence.unwrap(), 1e-3);
}

#[test]
fn offsets_and_units() {
    let same = (0.0, 1.0);
    for config in CONFIGS {
        for (x, y) in [
            ((1e13, 1.0), same),
            (same, (1e9, 1.0)),
            ((0.0, 1e-9), same),
            (same, (0.0, 1e30)),
            (same, (0.0, 1e-30)),
        ] {
            assert_equivariant(config, 1, x, y);
        }
    }
}

#[test]
fn the_other_points_that_are_predicted() {
    let (x, y) = data(60, 2);
    for config in CONFIGS {
        let fitted = fit(&x, &y, config);
        let among = bands(&fitted, &[&AT[..], &even(300), &[1e6]].concat());
        let alone: Vec<Band> = AT.iter().flat_map(|&x| bands(&fitted, &[x])).collect();
        assert_same_bands(&alone, &among[..AT.len()], 1e-6);
    }
}

#[test]
fn the_number_of_threads() {
    let (x, y) = data(150, 3);
    for config in [
        "",
        "inference.method = 'importance'",
        "kernel.type = 'gibbs'",
        "kernel.type = 'matern12'\ninference.method = 'nuts'",
    ] {
        let [one, five] = [1, 5].map(|threads| {
            let fitted = rayon::ThreadPoolBuilder::new()
                .num_threads(threads)
                .build()
                .unwrap()
                .install(|| fit(&x, &y, config));
            (fitted.summary.hyperparameters, fitted.predicted.curve.function, fitted.predicted.draws)
        });
        assert!(one == five, "{config}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 24, failure_persistence: None, ..Default::default() })]

    #[test]
    fn row_order(seed: u64, order in Just((0..30).collect::<Vec<usize>>()).prop_shuffle()) {
        let (x, y) = data(30, seed);
        let shuffled = |values: &[f64]| order.iter().map(|&row| values[row]).collect::<Vec<f64>>();
        prop_assert_eq!(bands(&fit(&shuffled(&x), &shuffled(&y), ""), &AT), bands(&fit(&x, &y, ""), &AT));
    }

    #[test]
    fn any_units(seed: u64, x_power in -20.0..20.0f64, y_power in -40.0..40.0f64) {
        assert_equivariant("", seed, (0.0, 10f64.powf(x_power)), (0.0, 10f64.powf(y_power)));
    }
}
