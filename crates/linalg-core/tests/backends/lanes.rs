//! The vector functions against the standard library's.

use linalg_core::{LogProduct, Real, Vector, normal_cdf_and_density, with_lanes};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use statrs::distribution::{ContinuousCDF, Normal};

macro_rules! in_lanes {
    ($value:expr, |$x:ident| $body:expr) => {
        with_lanes!(zero => {
            let $x = zero + $value;
            $body.block().0[3]
        })
    };
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 2000, ..Default::default() })]

    #[test]
    fn exp_and_ln_match(value in -230.0..700.0f64, shrink in 0..20i32) {
        let value = value * 0.1f64.powi(shrink);
        let tolerance = 4e-16 * (2.0 + value.abs());
        prop_assert!((in_lanes!(value, |x| x.exp()) / value.exp() - 1.0).abs() < tolerance);
        prop_assert!((in_lanes!(value, |x| x.exp_m1()) / value.exp_m1() - 1.0).abs() < tolerance);
        prop_assert!((in_lanes!(value.exp(), |x| x.ln()) - value).abs() < tolerance);
    }

    #[test]
    fn sine_and_cosine_match(value in -1e3..1e3f64, shrink in 0..20i32) {
        let value = value * 0.1f64.powi(shrink);
        prop_assert!((in_lanes!(value, |x| x.sin_cos().0) - value.sin()).abs() <= 1e-15 * value.abs());
        prop_assert!((in_lanes!(value, |x| x.sin_cos().1) - value.cos()).abs() < 1e-15 * (1.0 + value.abs()));
    }

    #[test]
    fn normal_cdf_matches(value in -12.0..12.0f64) {
        let expected = Normal::standard().cdf(value);
        prop_assert!((in_lanes!(value, |x| normal_cdf_and_density(x).0) - expected).abs() < 1e-10);
    }
}

#[test]
fn exp_is_zero_rather_than_subnormal() {
    for value in [-240.0, -720.0, f64::NEG_INFINITY] {
        assert_eq!(in_lanes!(value, |x| x.exp()), 0.0);
    }
}

#[test]
fn log_product_does_not_overflow_and_notices_a_negative_factor() {
    let mut product = LogProduct::new(0.0);
    (0..1000).for_each(|_| product.include(1e200));
    assert!((product.ln() - 1000.0 * 1e200f64.ln()).abs() < 1e-8);
    product.include(-1.0);
    product.include(-1.0);
    assert!(product.ln().is_nan());
}
