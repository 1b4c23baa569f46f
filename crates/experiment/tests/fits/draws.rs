//! Draws from different fits are independent.

use super::*;

#[test]
fn the_difference_of_two_fits_has_both_variances() {
    let x = even(30);
    let [a, b] = [1, 2].map(|seed| fit(&x, &noisy(&x, wave, 0.3, seed), "kernel.type = 'matern52'"));
    let draw = |fitted: &Smoothing| {
        fitted.fit.ensemble().draw(&ndarray::array![[0.4]].into(), 2000, 0, &()).unwrap()
    };
    let expected = bands(&a, &[0.4])[0].sd.hypot(bands(&b, &[0.4])[0].sd);
    assert_near((draw(&a) - draw(&b)).std(1.0), expected, 0.06 * expected);
    assert_eq!(draw(&a), draw(&a));
}

#[test]
fn so_has_that_of_two_models_of_the_same_data() {
    let (x, y) = (even(30), noisy(&even(30), wave, 0.3, 1));
    let model = |rest: &str| {
        fit(&x, &y, &format!("kernel.type = 'matern52'\npredict = {{ at = [0.4], draws = 2000 }}\n{rest}"))
            .predicted
    };
    let plain = model("");
    for other in ["likelihood.noise = 0.3", "mean.level = 0"].map(model) {
        let expected = plain.curve.function[0].sd.hypot(other.curve.function[0].sd);
        assert_near((&plain.draws - other.draws).std(1.0), expected, 0.06 * expected);
    }
}
