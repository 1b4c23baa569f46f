//! Each family against statrs, and its quadratures against brute force.

use likelihoods::{Distribution, Family, Predictive, Size};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use statrs::distribution::{
    Binomial, Continuous, ContinuousCDF, Discrete, DiscreteCDF, NegativeBinomial, Normal, Poisson, StudentsT,
};

/// With a noise of 0.4, 3 degrees of freedom or a dispersion of 0.4.
fn distribution(family: Family) -> Distribution {
    let value = if family == Family::STUDENT_T { 3.0 } else { 0.4 };
    family.at(&[value][..family.parameters().len()], 0.4)
}

/// A value and a size that the family can produce, from two numbers between 0 and 1.
fn observation(family: Family, a: f64, b: f64) -> (f64, f64) {
    match family.size() {
        Size::ErrorBar => (20.0 * a - 10.0, b),
        Size::Trials => ((a * (2.0 + (30.0 * b * b).floor())).floor(), 1.0 + (30.0 * b * b).floor()),
        Size::Exposure => ((2000.0 * a.powi(8)).floor(), 0.2 + 3.0 * b),
    }
}

fn families() -> impl Strategy<Value = Family> {
    prop::sample::select(Family::BUILTIN.to_vec())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 400, rng_seed: RngSeed::Fixed(8), ..ProptestConfig::default() })]

    #[test]
    fn densities_and_distribution_functions_match_statrs(family in families(), a in 0.0..1.0, b in 0.0..1.0, f in -3.0..3.0f64) {
        let ((y, size), own) = (observation(family, a, b), distribution(family));
        let (rate, width, count) = (size * f.exp(), size.hypot(0.4), y as u64);
        let (density, cdf) = match family.name() {
            "gaussian" => Normal::new(f, width).map(|d| (d.ln_pdf(y), d.cdf(y))).unwrap(),
            "student-t" => StudentsT::new(f, width, 3.0).map(|d| (d.ln_pdf(y), d.cdf(y))).unwrap(),
            "poisson" => Poisson::new(rate).map(|d| (d.ln_pmf(count), d.cdf(count))).unwrap(),
            "negative-binomial" => NegativeBinomial::new(6.25, 6.25 / (6.25 + rate)).map(|d| (d.ln_pmf(count), d.cdf(count))).unwrap(),
            _ => Binomial::new(1.0 / (1.0 + (-f).exp()), size as u64).map(|d| (d.ln_pmf(count), d.cdf(count))).unwrap(),
        };
        prop_assert!((own.log_density(y, size, f) - density).abs() < 1e-8);
        prop_assert!((own.cdf(y, size, f) - cdf).abs() < 1e-8);
        let ([_, slope, bend], [below, above]) = (own.terms(y, size, f), [-1e-5, 1e-5].map(|step| own.terms(y, size, f + step)));
        prop_assert!(((above[0] - below[0]) / 2e-5 - slope).abs() < 1e-5 * (1.0 + slope.abs()));
        prop_assert!(((above[1] - below[1]) / 2e-5 - bend).abs() < 1e-5 * (1.0 + bend.abs()));
    }

    #[test]
    fn tilted_moments_match_a_fine_sum(family in families(), a in 0.0..1.0, b in 0.0..1.0, mean in -6.0..6.0f64, log_sd in -4.0..2.5f64) {
        let ((y, size), own, sd) = (observation(family, a, b), distribution(family), log_sd.exp());
        let reach = 12.0 * sd + 12.0;
        let nodes: Vec<f64> = (-40_000..=40_000).map(|k| mean + reach * f64::from(k) / 40_000.0).collect();
        let logs: Vec<f64> = nodes.iter().map(|f| own.terms(y, size, *f)[0] - 0.5 * ((f - mean) / sd).powi(2)).collect();
        let top = logs.iter().copied().fold(f64::MIN, f64::max);
        let sum = |value: &dyn Fn(f64) -> f64| nodes.iter().zip(&logs).map(|(f, log)| (log - top).exp() * value(*f)).sum::<f64>();
        let mass = sum(&|_| 1.0);
        let centre = sum(&|f| f) / mass;
        let variance = sum(&|f| (f - centre).powi(2)) / mass;
        let log_mass = top + (mass * reach / 40_000.0 / sd / std::f64::consts::TAU.sqrt()).ln() + own.constant(y, size);
        let found = own.tilted(&[y], &[size], &[mean], &[sd * sd])[0];
        prop_assert!((found.log_mass - log_mass).abs() < 1e-3, "{found:?} {log_mass}");
        prop_assert!((mean + found.slope * sd * sd - centre).abs() < 3e-3 * variance.sqrt(), "{found:?} {centre}");
        prop_assert!(((found.precision + sd.powi(-2)) * variance - 1.0).abs() < 1e-2, "{found:?} {variance}");
    }
}

#[test]
fn a_new_count_has_the_moments_and_quantiles_of_its_probabilities() {
    for (family, size) in
        [(Family::POISSON, 2.0), (Family::NEGATIVE_BINOMIAL, 2.0), (Family::BERNOULLI, 40.0)]
    {
        let distributions = [distribution(family)];
        let function = (1.0, 0.5);
        let predictive = Predictive { distributions: &distributions, size };
        let counts = if size > 2.0 { 41 } else { 400 };
        let y: Vec<f64> = (0..counts).map(|y| y as f64).collect();
        let masses: Vec<f64> = distributions[0]
            .tilted(&y, &vec![size; counts], &vec![1.0; counts], &vec![0.25; counts])
            .iter()
            .map(|t| t.log_mass.exp())
            .collect();
        let moment = |power: i32| masses.iter().zip(&y).map(|(mass, y)| mass * y.powi(power)).sum::<f64>();
        let (mean, sd) = predictive.moments(function);
        assert!(
            (mean - moment(1)).abs() < 0.01 && (sd - (moment(2) - mean * mean).sqrt()).abs() < 0.02,
            "{family:?}"
        );
        let expected = [0.025, 0.975]
            .map(|p| (0..counts).find(|&y| masses[..=y].iter().sum::<f64>() >= p).unwrap() as f64);
        assert_eq!(predictive.quantiles([0.025, 0.975], &[function]), [expected]);
        let shared = predictive.quantiles([0.025, 0.975], &vec![function; 3000])[0];
        assert!((0..2).all(|k| (shared[k] - expected[k]).abs() <= 1.0));
    }
}

#[test]
fn a_normal_draw_takes_one_standard_normal_from_the_stream() {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(3);
    let expected = 1.0 + 0.4 * rng.clone().sample::<f64, _>(rand_distr::StandardNormal);
    assert_eq!(distribution(Family::GAUSSIAN).draw(0.0, 1.0, &mut rng), expected);
}
