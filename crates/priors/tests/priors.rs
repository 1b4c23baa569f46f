//! Every family against numerical integration and known values.

use priors::{Prior, PriorError, Registry, Spec};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn spec(name: &str, values: &[f64]) -> Spec {
    Spec::new(Registry::builtin().get(name).unwrap(), values)
}

/// Each family with a median worked out by hand or from tables.
const MEDIANS: [(&str, &[f64], f64); 9] = [
    ("log-normal", &[1.0, 0.7], std::f64::consts::E),
    ("log-uniform", &[0.1, 40.0], 2.0),
    ("uniform", &[-1.0, 5.0], 2.5),
    ("normal", &[3.0, 0.5], 3.0),
    ("half-normal", &[2.0], 1.348_980),
    ("half-student-t", &[3.0, 2.0], 1.529_785),
    ("exponential", &[0.5], 1.386_294),
    ("gamma", &[2.0, 1.0], 1.678_347),
    ("inverse-gamma", &[2.0, 3.0], 1.787_473),
];

#[test]
fn medians_match_known_values() {
    assert_eq!(MEDIANS.len(), Registry::builtin().all().len());
    for (name, values, median) in MEDIANS {
        let prior = Prior::new(spec(name, values)).unwrap();
        assert!((prior.quantile(0.5) - median).abs() < 1e-5, "{name}");
        let on_square = Prior::new(Spec { power: 2.0, ..spec(name, values) }).unwrap();
        assert!((on_square.quantile(0.5) - median.sqrt()).abs() < 1e-5, "{name}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(2), cases: 100, ..Default::default() })]

    #[test]
    fn density_in_the_coordinate_integrates_to_the_quantiles(
        family in 0..9usize, low in prop::option::of(0.2..1.5f64), high in prop::option::of(2.0..4.0f64),
        power in 1..3u8, probability in 0.01..0.99f64,
    ) {
        let base = spec(MEDIANS[family].0, MEDIANS[family].1);
        let (low, high) = (low.unwrap_or(base.low), high.unwrap_or(base.high));
        let prior = Prior::new(Spec { low, high, power: power.into(), ..base }).unwrap();
        let end = prior.quantile_coordinate(probability);
        let density = |z: f64| (prior.log_density(prior.value(z)) + prior.log_jacobian(z)).exp();
        let integral: f64 = (0..15_000).map(|k| density(end - (k as f64 + 0.5) * 0.002) * 0.002).sum();
        prop_assert!((integral - probability).abs() < 1e-4, "{integral}");
        prop_assert!((prior.coordinate(prior.value(end)) - end).abs() < 1e-9);
    }
}

#[test]
fn a_cut_far_in_the_tail_keeps_its_shape() {
    let prior = Prior::new(Spec { low: 100.0, ..spec("exponential", &[1.0]) }).unwrap();
    assert!((prior.quantile(0.5) - 100.0 - 2f64.ln()).abs() < 1e-9);
}

#[test]
fn impossible_priors_name_the_cause() {
    let error = |spec| Prior::new(spec).unwrap_err();
    assert_eq!(error(spec("log-normal", &[0.0, -1.0])), PriorError::NotPositive("sigma"));
    assert_eq!(error(spec("log-uniform", &[0.0, 1.0])), PriorError::NotPositive("low"));
    assert_eq!(error(spec("uniform", &[2.0, 1.0])), PriorError::EmptyRange(2.0, 1.0));
    assert_eq!(error(spec("normal", &[-100.0, 1.0])), PriorError::NoMass);
    assert_eq!(error(spec("log-normal", &[1000.0, 1.0])), PriorError::NoMass);
}
