//! The built-in responses.

use field_inference::{Blurred, Interpolation, Response, adjoint_error};
use gp_posterior::{Field, FieldAxis};
use kernels::Points;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

proptest! {
    #![proptest_config(ProptestConfig { cases: 60, rng_seed: RngSeed::Fixed(3), ..ProptestConfig::default() })]

    #[test]
    fn each_has_its_adjoint_and_the_blur_is_a_weighted_mean(shape in prop::collection::vec(2usize..9, 1..4), width in 0.01..0.5f64) {
        let field = Field(shape.iter().map(|&points| FieldAxis { from: 0.0, to: 1.0, points }).collect());
        let (nodes, widths) = (field.nodes(), [width, 0.5 * width, 2.0 * width]);
        let scattered = Points::from_fn(11, shape.len(), |k, input| (0.618 * (3 * k + input) as f64).fract());
        for points in [&nodes, &scattered] {
            let plain = Interpolation::new(&field, points, false);
            prop_assert!(adjoint_error(&plain, field.count()) < 1e-14);
            prop_assert!(adjoint_error(&Blurred::new(&field, &widths[..shape.len()], plain), field.count()) < 1e-14);
        }
        let values: Vec<f64> = (0..field.count()).map(|node| (node as f64).sin()).collect();
        let blurred = Blurred::new(&field, &widths[..shape.len()], Interpolation::new(&field, &nodes, false)).apply(&values);
        for (node, found) in blurred.iter().enumerate() {
            let square = |other: usize, input: usize| ((nodes.along(input)[node] - nodes.along(input)[other]) / widths[input]).powi(2);
            let weight = |other: usize| (-0.5 * (0..shape.len()).map(|input| square(other, input)).sum::<f64>()).exp();
            let sum: f64 = values.iter().enumerate().map(|(other, value)| weight(other) * value).sum();
            prop_assert!((found - sum / (0..values.len()).map(weight).sum::<f64>()).abs() < 1e-3);
        }
    }
}
