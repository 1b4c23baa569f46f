//! One call that tests a likelihood: [`check`].

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;

use crate::quadrature::whole_line;
use crate::{Distribution, Domain, Family, Likelihood, Size};

/// How far a closed form may be from a difference, a sum or a quadrature, relative to its scale.
const TOLERANCE: f64 = 1e-4;
/// How far two routes through the same formula may differ.
const ROUNDING: f64 = 1e-9;
/// Fisher's information only weights the rows, so it may be off by this share.
const INFORMATION_TOLERANCE: f64 = 0.1;
/// How far the tilted log mass, mean and variance may be off. Expectation propagation itself is no closer.
const TILTED_TOLERANCE: f64 = 0.02;
/// The step of differences, as a share of the likelihood's width.
const DIFFERENCE: f64 = 1e-5;
/// The step in asinh(y), fine enough to accumulate a distribution function.
const VALUE_STEP: f64 = 0.004;
/// The reach in asinh(y), enough for the variance of a tail like y⁻⁴.
const VALUE_REACH: f64 = 20.0;
/// Counts are summed up to this, thousands of times the means that are tested.
const MOST_COUNT: f64 = 20_000.0;
/// The tests use the observations at these probabilities.
const PROBABILITIES: [f64; 5] = [0.002, 0.2, 0.55, 0.9, 0.998];
/// The standard deviations of the function that are tilted, in the likelihood's widths.
const TILTED_SPREADS: [f64; 3] = [0.1, 0.7, 4.0];
/// The number of draws, and how far a share of them may be off: five standard errors.
const DRAWS: usize = 1000;
const DRAWS_TOLERANCE: f64 = 0.08;

type Outcome = Result<(), String>;

/// Tests a likelihood at low, central and high values of its parameters, and at several sizes and functions.
///
/// Its derivatives must match differences, and its density must add up to 1. Its moments, distribution function,
/// information and draws must match sums over that density, its vector code plain floats, and its tilted moments
/// brute force. The error says what failed, and where.
pub fn check<L: Likelihood>() -> Outcome {
    let family = Family::of::<L>();
    declarations(family).map_err(|problem| format!("`{}`: {problem}", L::NAME))?;
    let sizes = if family.size() == Size::Trials { [1.0, 6.0, 30.0] } else { [1.0, 0.3, 2.5] };
    for (first, rest) in [(0.0, 0.0), (-1.0, 0.5), (1.0, -0.5)] {
        let examples = L::PARAMETERS.iter().enumerate();
        let values: Vec<f64> =
            examples.map(|(k, own)| own.example(if k == 0 { first } else { rest })).collect();
        for (size, f) in sizes.into_iter().zip([0.4, -1.5, 2.0]) {
            let case = Case::new(family.at(&values, 0.0), size, f);
            let checks = [
                Case::is_normalised,
                Case::derivatives,
                Case::moments,
                Case::follows_link,
                Case::cdf,
                Case::tails,
                Case::information,
                Case::lanes,
                Case::tilted,
                Case::draws,
            ];
            checks.iter().try_for_each(|check| check(&case)).map_err(|problem| {
                format!("`{}` at {values:?}, with size {size} and function {f}: {problem}", L::NAME)
            })?;
        }
    }
    Ok(())
}

fn declarations(family: Family) -> Outcome {
    for (k, parameter) in family.parameters().iter().enumerate() {
        let name = parameter.name;
        if ["type", "noise"].contains(&name)
            || family.parameters()[..k].iter().any(|other| other.name == name)
        {
            return Err(format!("the name `{name}` is taken"));
        }
        if parameter.domain != Domain::Signed && parameter.low < 0.0 {
            return Err(format!("`{name}` is not signed, but is cut below zero"));
        }
        if parameter.start.is_some_and(|start| start <= parameter.low) {
            return Err(format!("`{name}` does not start above its cut"));
        }
    }
    if family.is_gaussian() && (family.is_discrete() || !family.parameters().is_empty()) {
        return Err("it claims to be GAUSSIAN, which has an identity link and no parameters".into());
    }
    Ok(())
}

fn compare(what: &str, found: f64, expected: f64, tolerance: f64) -> Outcome {
    if (found - expected).abs() <= tolerance {
        Ok(())
    } else {
        Err(format!("{what} is {found}, but should be {expected}"))
    }
}

/// A distribution at one size and function.
struct Case {
    distribution: Distribution,
    size: f64,
    f: f64,
    /// Each count or quadrature node that has any probability, with that probability.
    masses: Vec<(f64, f64)>,
    /// A few observations from tail to tail, each with the summed probability up to it.
    examples: Vec<(f64, f64)>,
}

impl Case {
    fn new(distribution: Distribution, size: f64, f: f64) -> Self {
        let family = distribution.family();
        let counts = |most: f64| (0..=most as usize).map(|count| (count as f64, 1.0)).collect();
        let nodes: Vec<(f64, f64)> = match family.size() {
            Size::ErrorBar => {
                whole_line(VALUE_STEP, VALUE_REACH).map(|(z, weight)| (f + size * z, size * weight)).collect()
            }
            Size::Exposure => counts(MOST_COUNT),
            Size::Trials => counts(size),
        };
        let masses: Vec<(f64, f64)> = nodes
            .into_iter()
            .filter(|&(y, _)| family.check_value(y, size).is_none())
            .map(|(y, weight)| (y, weight * distribution.log_density(y, size, f).exp()))
            .filter(|&(_, mass)| mass != 0.0)
            .collect();
        // Half of a quadrature node's mass lies above it.
        let above = if family.is_discrete() { 0.0 } else { 0.5 };
        let example = |probability: f64| {
            let mut sum = 0.0;
            masses.iter().find_map(|&(y, mass)| {
                sum += mass;
                (sum >= probability).then_some((y, sum - above * mass))
            })
        };
        let examples = PROBABILITIES.into_iter().filter_map(example).collect();
        Self { distribution, size, f, masses, examples }
    }

    fn expectation(&self, value: impl Fn(f64) -> f64) -> f64 {
        self.masses.iter().map(|&(y, mass)| mass * value(y)).sum()
    }

    /// The distance in the function over which the likelihood changes.
    fn width(&self) -> f64 {
        if self.distribution.family().is_discrete() { 1.0 } else { self.size }
    }

    fn is_normalised(&self) -> Outcome {
        let what = if self.distribution.family().is_discrete() {
            "a log or logit link is for whole numbers only, and the sum of their probabilities"
        } else {
            "the integral of the density"
        };
        compare(what, self.expectation(|_| 1.0), 1.0, TOLERANCE)
    }

    fn derivatives(&self) -> Outcome {
        let step = DIFFERENCE * self.width();
        // Off the function itself, where a density may have a joint.
        let f = self.f + 0.01 * self.width();
        for &(y, _) in &self.examples {
            let [below, at, above] =
                [-step, 0.0, step].map(|step| self.distribution.terms(y, self.size, f + step));
            for (order, name) in [(1, "first"), (2, "second")] {
                let difference = (above[order - 1] - below[order - 1]) / (2.0 * step);
                let tolerance = TOLERANCE * (difference.abs() + self.width().powi(-(order as i32)));
                compare(&format!("the {name} derivative at y = {y}"), at[order], difference, tolerance)?;
            }
        }
        Ok(())
    }

    fn moments(&self) -> Outcome {
        let (mean, variance) = self.distribution.moments(self.size, self.f);
        if variance == f64::INFINITY && self.distribution.family().has_heavy_tails() {
            return Ok(());
        }
        let centre = self.expectation(|y| y);
        let square = self.expectation(|y| (y - centre).powi(2));
        compare("the mean", mean, centre, TOLERANCE * square.sqrt())?;
        compare("the variance", variance, square, TOLERANCE * square)?;
        self.distribution.overdispersion().map_or(Ok(()), |excess| {
            compare("the overdispersion", excess, (square - centre) / (centre * centre), TOLERANCE)
        })
    }

    fn follows_link(&self) -> Outcome {
        let family = self.distribution.family();
        if family.is_discrete() {
            let expected = self.size * family.link().response(self.f);
            let mean = self.expectation(|y| y);
            return compare("the mean, which the link sets,", mean, expected, TOLERANCE * expected);
        }
        self.examples.iter().try_for_each(|&(y, _)| {
            let z = (y - self.f) / self.size;
            let standard =
                if family.is_gaussian() { Family::GAUSSIAN.at(&[], 0.0) } else { self.distribution.clone() };
            compare(
                "the log density, whose shape may depend only on (y − f) / size and is normal if GAUSSIAN,",
                self.distribution.log_density(y, self.size, self.f),
                standard.log_density(z, 1.0, 0.0) - self.size.ln(),
                TOLERANCE,
            )
        })
    }

    fn cdf(&self) -> Outcome {
        self.examples.iter().try_for_each(|&(y, sum)| {
            compare(
                &format!("the cdf at y = {y}"),
                self.distribution.cdf(y, self.size, self.f),
                sum,
                TOLERANCE,
            )
        })
    }

    fn tails(&self) -> Outcome {
        let curves_upward =
            |&&(y, _): &&(f64, f64)| self.distribution.terms(y, self.size, self.f)[2] > ROUNDING;
        match self.masses.iter().find(curves_upward) {
            Some((y, _)) if !self.distribution.family().has_heavy_tails() => {
                Err(format!("the log density curves upward at y = {y}, so set HEAVY_TAILS"))
            }
            _ => Ok(()),
        }
    }

    fn information(&self) -> Outcome {
        let expected = self.expectation(|y| self.distribution.terms(y, self.size, self.f)[1].powi(2));
        let found = self.distribution.information(self.size, self.f);
        compare("Fisher's `information`", found, expected, INFORMATION_TOLERANCE * expected)
    }

    fn lanes(&self) -> Outcome {
        let information = self.distribution.information(self.size, self.f);
        for &(y, _) in &self.examples {
            let [value, slope, _] = self.distribution.terms(y, self.size, self.f);
            let lanes = self.distribution.mirrored(&[y], &[self.size], &[self.f], &[0.0]);
            let pairs = [
                (lanes.log_likelihood, value),
                (lanes.slopes[0], slope),
                (lanes.information[0], information),
            ];
            for (found, expected) in pairs {
                compare("a result in lanes", found, expected, ROUNDING * (1.0 + expected.abs()))?;
            }
        }
        Ok(())
    }

    fn tilted(&self) -> Outcome {
        /// The brute-force sum has this many nodes on each side, over twelve standard deviations.
        const NODES: i32 = 1200;
        const STEP: f64 = 12.0 / NODES as f64;
        for &(y, _) in &self.examples {
            for sd in TILTED_SPREADS.map(|spread| spread * self.width()) {
                let weighted = |z: f64| {
                    let log_height =
                        self.distribution.log_density(y, self.size, self.f + sd * z) - 0.5 * z * z;
                    (z, log_height.exp() * STEP / std::f64::consts::TAU.sqrt())
                };
                let nodes: Vec<(f64, f64)> =
                    (-NODES..=NODES).map(|k| weighted(f64::from(k) * STEP)).collect();
                let [mass, first, second] = [0, 1, 2]
                    .map(|power| nodes.iter().map(|(z, weight)| weight * z.powi(power)).sum::<f64>());
                let mean = first / mass;
                let variance = second / mass - mean * mean;
                let found = self.distribution.tilted(&[y], &[self.size], &[self.f], &[sd * sd])[0];
                compare("log mass", found.log_mass, mass.ln(), TILTED_TOLERANCE)
                    .and(compare("mean", found.slope * sd, mean, TILTED_TOLERANCE * variance.sqrt()))
                    .and(compare("precision", found.precision * sd * sd + 1.0, variance.recip(), TILTED_TOLERANCE / variance))
                    .map_err(|problem| {
                        format!("at y = {y} and a spread of {sd}, the tilted {problem}. Is `bend` right, and the density smooth?")
                    })?;
            }
        }
        Ok(())
    }

    fn draws(&self) -> Outcome {
        let rng = &mut Xoshiro256PlusPlus::seed_from_u64(1);
        let draws: Vec<f64> = (0..DRAWS).map(|_| self.distribution.draw(self.size, self.f, rng)).collect();
        self.examples.iter().try_for_each(|&(y, sum)| {
            let share = draws.iter().filter(|&&draw| draw <= y).count() as f64 / DRAWS as f64;
            compare(&format!("the share of draws up to {y}"), share, sum, DRAWS_TOLERANCE)
        })
    }
}
