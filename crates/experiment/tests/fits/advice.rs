//! Advice is right or absent.

use super::*;

fn warnings(x: &[f64], y: &[f64]) -> String {
    fit(x, y, "rivals = false").summary.warnings.join(" ")
}

#[test]
fn student_t_is_advised_for_outliers_and_for_nothing_else() {
    for seed in 0..5 {
        let x = uniform(200, seed);
        let noise = noisy(&x, |_| 0.0, 1.0, seed);
        let data = |value: &dyn Fn(f64, f64) -> f64| {
            x.iter().zip(&noise).map(|(&x, &noise)| value(x, noise)).collect::<Vec<f64>>()
        };
        let others = [
            ("a step", data(&|x, noise| f64::from(x > 0.4) + 0.03 * noise)),
            ("growing noise", data(&|x, noise| wave(x) + 0.02 * (4.0 * x).exp() * noise)),
            (
                "a loud stretch",
                data(&|x, noise| wave(x) + if (0.5..0.65).contains(&x) { 0.5 } else { 0.05 } * noise),
            ),
            ("rounding", data(&|x, noise| (3.0 * wave(x) + 0.1 * noise).round())),
            ("a narrow peak", data(&|x, noise| (-((x - 0.5) / 0.01).powi(2)).exp() + 0.03 * noise)),
        ];
        for (what, y) in others {
            assert!(!warnings(&x, &y).contains("student-t"), "{what}, seed {seed}");
        }
        let mut y = data(&|x, noise| wave(x) + 0.1 * noise);
        (y[3], y[50], y[120]) = (y[3] + 2.0, y[50] - 1.5, y[120] + 3.0);
        let said = warnings(&x, &y);
        assert!(
            said.contains("Add --likelihood student-t") && !said.contains("noise changes"),
            "seed {seed}: {said}"
        );
    }
}
