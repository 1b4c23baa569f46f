//! A posterior that was saved answers as it did before.

use gpsmooth::ndarray::array;
use gpsmooth::{Axis, Family, Field, Method, NewPoints};

use super::*;

fn counts() -> Columns {
    let mut columns = noisy_wave(60, |_| 0.15);
    columns.y.values.iter_mut().for_each(|y| *y = (3.0 + *y).exp().round());
    Columns { others: vec![Series::new("dose", normals(60, 2))], ..columns }
}

#[test]
fn every_question_has_the_same_answer() {
    for family in [Family::GAUSSIAN, Family::POISSON] {
        let fitted = matern().likelihood(family).covariate("dose").fit(counts()).unwrap();
        let (_folder, opened) = reopened(&fitted);
        let points = NewPoints::from(array![[0.2], [0.7]]);
        let exact = |own: &Posterior| {
            let curve = own.predict_with_derivative(&points, &()).unwrap();
            (
                curve.columns(),
                own.draw(&points, 5, 1, &()).unwrap(),
                own.coefficients().unwrap(),
                own.findings().unwrap(),
            )
        };
        assert_eq!(exact(&opened), exact(&fitted));
        // These choose their own points and settings, which may differ.
        let sampled = |own: &Posterior| {
            let [top, steepest] =
                [own.maximum((0.0, 1.0), &()), own.steepest((0.5, 1.0), &())].map(Result::unwrap);
            [own.integral((0.1, 0.9), &()).unwrap(), top.place, top.height, steepest.height]
        };
        for (found, expected) in sampled(&opened).into_iter().zip(sampled(&fitted)) {
            assert_near(found.median, expected.median, 0.1 * (expected.q975 - expected.q025));
        }
        assert_near(opened.maximum((0.0, 1.0), &()).unwrap().place.median, std::f64::consts::PI / 12.0, 0.06);
        let elpd = |own: &Posterior| own.residuals(&()).unwrap().score.unwrap().elpd;
        assert_near(elpd(&opened), elpd(&fitted), 1.0);
    }
}

#[test]
fn a_restored_map_says_which_inputs_matter() {
    let mut columns = noisy_wave(50, |_| 0.05);
    columns.x.push(Series::new("idle", normals(50, 3)));
    let relevance = reopened(&matern().fit(columns).unwrap()).1.relevance().unwrap();
    assert!(relevance["x"] > 0.9 && relevance["idle"] < 0.1, "{relevance:?}");
}

#[test]
fn mgvi_averages_the_kernels_that_the_exact_solver_does() {
    let field = Field { axes: vec![Axis::linear(0.0, 1.0, 150)], blur: None };
    let mut columns = noisy_wave(150, |_| 0.2);
    columns.y.values.iter_mut().zip(even(150)).for_each(|(y, x)| *y += wave(8.0 * x) - wave(x));
    let exact = Smoother::new().field(field);
    let mut variational = exact.clone();
    variational.inference.method = Method::Mgvi;
    let [found, expected] = [variational, exact].map(|smoother| smoother.fit(columns.clone()).unwrap());
    let [own, wanted] = [&found, &expected].map(|posterior| posterior.findings().unwrap());
    assert_near(own.log_evidence.unwrap(), wanted.log_evidence.unwrap(), 1.5);
    for (kernel, probability) in wanted.kernels {
        assert_near(own.kernels[&kernel], probability, 0.15);
    }
    let (_folder, opened) = reopened(&found);
    for x in even(9) {
        let band = expected.at(x).unwrap();
        assert_near(found.at(x).unwrap().mean, band.mean, 0.3 * band.sd);
        assert_eq!(opened.at(x).unwrap(), found.at(x).unwrap());
    }
}
