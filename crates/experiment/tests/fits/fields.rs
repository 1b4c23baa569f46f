//! MGVI against the exact solution of the same field.

use experiment::{Fit, Response};

use super::*;

fn grid(points: &[usize]) -> String {
    let axes: Vec<String> =
        points.iter().map(|count| format!("{{ range = [0, 1], points = {count} }}")).collect();
    format!("field.grid = [{}]\n", axes.join(", "))
}

/// The root mean square differences of the means and of the spreads, in standard deviations.
fn distances(found: &Smoothing, exact: &Smoothing) -> [f64; 2] {
    let pairs = || found.predicted.curve.function.iter().zip(&exact.predicted.curve.function);
    [rms(pairs().map(|(a, b)| (a.mean - b.mean) / b.sd)), rms(pairs().map(|(a, b)| a.sd / b.sd - 1.0))]
}

#[test]
fn at_fixed_hyperparameters_it_is_exact_in_one_to_three_inputs() {
    for points in [&[60][..], &[13, 10], &[6, 5, 7]] {
        // The data lie near one edge, so any tie to the opposite one would show.
        let inputs: Vec<Vec<f64>> = (0..points.len() as u64)
            .map(|seed| uniform(50, seed).iter().map(|x| 0.6 * x).collect())
            .collect();
        let (inputs, y): (Vec<&[f64]>, _) =
            (inputs.iter().map(Vec::as_slice).collect(), noisy(&inputs[0], wave, 0.2, 9));
        let model = grid(points)
            + "kernel = { type = 'matern32', scale = 0.2, amplitude = 1, isotropic = true }\nlikelihood.noise = 0.2\n";
        let [ours, exact] = ["mgvi", "auto"].map(|method| {
            try_fit(&inputs, &y, None, &format!("{model}inference.method = '{method}'")).unwrap()
        });
        let [mean, spread] = distances(&ours, &exact);
        assert!(mean < 0.04 && spread < 0.08, "{points:?}: {mean} {spread}");
    }
}

#[test]
fn it_infers_the_hyperparameters_with_the_field() {
    let x = uniform(1500, 1);
    let y = noisy(&x, |x| wave(9.0 * x) + (37.0 * x).cos(), 0.3, 2);
    let config =
        |method: &str| grid(&[150]) + &format!("kernel.type = 'matern32'\ninference.method = '{method}'");
    let (ours, exact) =
        (assert_same_on_any_threads(|| fit(&x, &y, &config("mgvi"))), fit(&x, &y, &config("auto")));
    assert_eq!((&*ours.summary.method, ours.summary.log_evidence), ("mgvi", None));
    assert_same_medians(&ours, &exact, 0.7);
    let [mean, spread] = distances(&ours, &exact);
    assert!(mean < 0.1 && spread < 0.08, "{mean} {spread}");
    assert_survives_storage(ours);
}

#[test]
fn counts_agree_with_nested_laplace() {
    let x = even(200);
    let y = super::likelihoods::counts(&x, |x| 1.5 + wave(4.0 * x), 1e-3);
    let model = grid(&[200]) + "kernel.type = 'matern32'\nlikelihood.type = 'poisson'\n";
    let [ours, exact] =
        ["mgvi", "auto"].map(|method| fit(&x, &y, &format!("{model}inference.method = '{method}'")));
    let [mean, spread] = distances(&ours, &exact);
    assert!(mean < 0.15 && spread < 0.12, "{mean} {spread}");
}

#[test]
fn a_blur_is_undone() {
    // A blur of this width leaves 61% of the wave.
    let x = even(200);
    let y = noisy(&x, |x| 0.6065 * wave(5.0 * x), 0.02, 1);
    let sharp = fit(&x, &y, &(grid(&[200]) + &format!("field.blur = {}", 1.0 / 45.0)));
    assert!(
        rms(bands(&sharp, &x[30..170]).iter().zip(&x[30..]).map(|(band, x)| band.mean - wave(5.0 * x)))
            < 0.06
    );
}

/// Each row sees the sum of the nodes up to its own, times a factor in the adjoint.
struct RunningSum(f64);

impl Response for RunningSum {
    fn apply(&self, nodes: &[f64]) -> Vec<f64> {
        (1..=nodes.len()).map(|end| nodes[..end].iter().sum()).collect()
    }

    fn adjoint(&self, values: &[f64]) -> Vec<f64> {
        (0..values.len()).map(|start| self.0 * values[start..].iter().sum::<f64>()).collect()
    }
}

#[test]
fn a_response_of_ones_own_is_used_and_tested() {
    let x = even(64);
    let sums = RunningSum(1.0).apply(&x.iter().map(|&x| wave(x)).collect::<Vec<_>>());
    let y: Vec<f64> = sums.iter().zip(noisy(&x, |_| 0.0, 0.1, 3)).map(|(sum, noise)| sum + noise).collect();
    let text =
        grid(&[64]) + "kernel = { type = 'matern52', amplitude = 1 }\nlikelihood.noise = 0.1\nmean.level = 0";
    let config = Config::new(Source::parse("test.toml", &text).unwrap(), &Registry::builtin()).unwrap();
    let attempt = |factor| {
        Fit::with_response(
            config.clone(),
            Data::new(Columns::xy(&x[..], &y[..]), &config)?,
            &RunningSum(factor),
            &(),
        )
        .and_then(|fit| Smoothing::of(fit.into(), &()))
    };
    assert!(
        rms(bands(&attempt(1.0).unwrap(), &x).iter().zip(&x).map(|(band, &x)| band.mean - wave(x))) < 0.05
    );
    assert_refused(attempt(1.01), "is not the transpose");
}

#[test]
fn what_it_cannot_serve_is_refused() {
    let attempt = |config: String| {
        try_fit(&[&even(9)], &uniform(9, 0), None, &(config + "\ninference.method = 'mgvi'"))
    };
    assert_refused(attempt(String::new()), "it needs a `[field]`");

    for kernel in ["brownian", "gibbs"] {
        assert_refused(
            attempt(
                grid(&[9])
                    + &format!(
                        "kernel = {{ type = '{kernel}'{} }}",
                        if kernel == "gibbs" { ", stretch = 3" } else { "" }
                    ),
            ),
            "has no spectrum",
        );
    }
    assert_refused(attempt(grid(&[3000, 3000])), "the limit");
}
