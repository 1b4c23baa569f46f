//! One call that tests a kernel: [`check`].

use linalg_core::{Eigen, Matrix};
use ndarray::{Array2, ArrayView1, Axis, aview1};

use crate::{Entries, Formula, Kernel, KernelType, Pair, Points, StateSpace};

const COUNT: usize = 60;
/// How far two routes to a covariance may differ, as a share of the largest variance.
const TOLERANCE: f64 = 1e-9;

/// A formula at one setting on some points.
struct Case {
    kernel: Kernel,
    theta: Vec<f64>,
    points: Points,
    covariance: Array2<f64>,
}

type Outcome = Result<(), String>;

/// Tests a formula over its parameters' usual ranges, in up to eight of the inputs that it claims.
///
/// It must be finite, symmetric and positive definite. Its vector code must agree with plain floats, its gradient
/// with differences, and any state-space or Gaussian form with the formula. The error says what failed, and where.
pub fn check<F: Formula>() -> Outcome {
    for inputs in [1, 2, 3, 4, 8].into_iter().filter(|&inputs| inputs <= F::INPUTS) {
        for (first, rest) in [(0.5, 0.5), (0.0, 0.3), (1.0, 0.8), (0.3, 0.0), (0.7, 1.0)] {
            let values =
                F::PARAMETERS.iter().enumerate().map(|(k, p)| p.example(if k == 0 { first } else { rest }));
            let case = Case::new(KernelType::of::<F>(), values.chain([1.3]).collect(), inputs);
            let checks = [
                Case::is_covariance,
                Case::matches_floats::<F>,
                Case::gradients,
                Case::gaussian,
                Case::markov,
            ];
            checks.iter().try_for_each(|check| check(&case)).map_err(|problem| {
                format!(
                    "`{}` in {inputs} input(s), at {:?}: {problem}",
                    F::NAME,
                    &case.theta[..F::PARAMETERS.len()]
                )
            })?;
        }
    }
    Ok(())
}

/// Uneven points in the unit cube, ascending in the first input from 0, with one repeat.
pub(crate) fn example_points(count: usize, inputs: usize) -> Points {
    Points::from_fn(count, inputs, |i, input| {
        let i = i.min(count - 2) as f64;
        if input == 0 {
            (i / (count - 2) as f64).powf(1.3)
        } else {
            (i * (input as f64 + 1.7).sqrt()).fract()
        }
    })
}

fn covariance(kernel: &Kernel, theta: &[f64], points: &Points) -> Array2<f64> {
    let mut out = Matrix::default();
    kernel.covariance(theta, Entries::Between(points, points), &mut out, &mut Matrix::default());
    out.to_array()
}

impl Case {
    fn new(kind: KernelType, theta: Vec<f64>, inputs: usize) -> Self {
        let kernel = Kernel::single(kind, &vec![1.0; inputs]);
        let points = example_points(COUNT, inputs);
        Self { covariance: covariance(&kernel, &theta, &points), kernel, theta, points }
    }

    fn size(&self) -> f64 {
        self.covariance.diag().iter().copied().fold(0.0, f64::max)
    }

    fn agrees(&self, what: &str, other: impl Fn(usize, usize) -> f64) -> Outcome {
        let is_close = |((i, j), entry): &((usize, usize), &f64)| {
            (other(*i, *j) - *entry).abs() <= TOLERANCE * self.size()
        };
        match self.covariance.indexed_iter().find(|entry| !is_close(entry)) {
            Some(((i, j), entry)) => {
                Err(format!("{what}: {} against {entry} for points {i} and {j}", other(i, j)))
            }
            None => Ok(()),
        }
    }

    fn is_covariance(&self) -> Outcome {
        let eigen = Eigen::of(self.covariance.view())
            .filter(|_| self.covariance.iter().all(|entry| entry.is_finite()));
        let lowest = eigen.ok_or("it is not finite")?.values[0];
        self.agrees("it is not symmetric", |i, j| self.covariance[(j, i)])?;
        if lowest < -1e-12 * self.size() {
            return Err(format!("it is not positive definite: an eigenvalue is {lowest:e}"));
        }
        Ok(())
    }

    fn pair(&self, i: usize, j: usize) -> FloatPair<'_> {
        let scale = self.kernel.terms[0].factors[0].scales.first().map_or(1.0, |&scale| self.theta[scale]);
        FloatPair { points: &self.points, rows: (i, j), scale }
    }

    fn variance(&self) -> f64 {
        self.kernel.terms[0].variance(|index| self.theta[index])
    }

    fn matches_floats<F: Formula>(&self) -> Outcome {
        let parameters = &self.theta[..F::PARAMETERS.len()];
        self.agrees("floats and lanes differ", |i, j| {
            self.variance() * F::correlation(parameters, &self.pair(i, j))
        })
    }

    fn gradients(&self) -> Outcome {
        const STEP: f64 = 1e-6;
        let weights = Array2::from_shape_fn((COUNT, COUNT), |(i, j)| {
            f64::from(i >= j) * ((3 * i + 7 * j) as f64).sin()
        });
        let all: Vec<usize> = (0..self.theta.len()).collect();
        let slopes = self.kernel.weighted_slopes(
            &self.theta,
            &all,
            &self.points,
            &weights.view().into(),
            &mut Matrix::default(),
        );
        for (index, slope) in slopes.into_iter().enumerate() {
            let moved = |step: f64| {
                let mut theta = self.theta.clone();
                theta[index] *= step.exp();
                (covariance(&self.kernel, &theta, &self.points) * &weights).sum()
            };
            let difference = (moved(STEP) - moved(-STEP)) / (2.0 * STEP);
            let is_close = (slope - difference).abs() <= 1e-4 * (self.size() + difference.abs());
            if !is_close {
                return Err(format!(
                    "the gradient for parameter {index} is {slope}, and differences give {difference}"
                ));
            }
        }
        Ok(())
    }

    fn gaussian(&self) -> Outcome {
        if !self.kernel.terms[0].factors[0].kind.gaussian {
            return Ok(());
        }
        self.agrees("it claims to be Gaussian", |i, j| {
            self.variance() * (-0.5 * self.pair(i, j).squared_distance()).exp()
        })
    }

    /// The covariance of the state is carried from each point to the later ones.
    fn markov(&self) -> Outcome {
        let Ok(form) = StateSpace::of(&self.kernel) else { return Ok(()) };
        let size = form.size();
        let matrix = |blocks: &[linalg_core::Block], step: usize| {
            Array2::from_shape_fn((size, size), |(i, j)| blocks[(step * size + i) * size + j].0[0])
        };
        let mut transitions = form.transitions(aview1(&self.theta).insert_axis(Axis(0)), COUNT);
        let mut marginal = matrix(transitions.initial(0), 0);
        transitions.fill(0.0, self.points.along(0));
        let (steps, noises) = transitions.steps(0);
        let mut implied = Array2::zeros((COUNT, COUNT));
        for j in 0..COUNT {
            marginal = matrix(steps, j).dot(&marginal).dot(&matrix(steps, j).t()) + matrix(noises, j);
            let first: ArrayView1<f64> = marginal.column(0);
            (j..COUNT).fold(first.to_owned(), |shared, i| {
                let shared = if i > j { matrix(steps, i).dot(&shared) } else { shared };
                implied[(i, j)] = shared[0];
                shared
            });
        }
        self.agrees("its state-space form differs from its formula", |i, j| implied[(i.max(j), i.min(j))])
    }
}

struct FloatPair<'a> {
    points: &'a Points,
    rows: (usize, usize),
    scale: f64,
}

impl Pair<f64> for FloatPair<'_> {
    fn squared_distance(&self) -> f64 {
        (0..self.points.inputs())
            .map(|input| self.coordinates(input))
            .map(|(a, b)| ((a - b) / self.scale).powi(2))
            .sum()
    }

    fn distance(&self) -> f64 {
        self.squared_distance().sqrt()
    }

    fn coordinates(&self, input: usize) -> (f64, f64) {
        (self.points.along(input)[self.rows.0], self.points.along(input)[self.rows.1])
    }

    fn span(&self, _: usize) -> f64 {
        1.0
    }
}
