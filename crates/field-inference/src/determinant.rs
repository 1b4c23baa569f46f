//! The log determinant of the metric 1 + GᵀG, where G takes white modes to rows that are weighted by their information.
//!
//! It is that of 1 + GGᵀ over the rows. Few rows are factorised. For many, the information is turned up by a factor t
//! from 0 to 1. The slope by ln t is the trace of 1 − (1 + t·GGᵀ)⁻¹, the degrees of freedom, which probes estimate
//! with the same preconditioned solves as the samples use.

use gp_posterior::Failure;
use linalg_core::{Eigen, Matrix, backends};
use ndarray::{Array1, Array2, aview1};
use rayon::prelude::*;

use crate::metric::Metric;
use crate::objective::along;
use crate::probes::Probes;
use crate::problem::Model;
use crate::torus::Modes;

/// There are as many probes as keep their nodes in all under this, since a large field has few samples too.
const PROBED_NODES: usize = 1 << 18;
/// The fewest probes that give a standard error.
const FEWEST_PROBES: usize = 4;
/// With these, the error of a difference is a quarter of its chance scatter between data sets, or less.
const MOST_PROBES: usize = 16;
/// A probe takes about this many products with the metric, and a factorisation takes one for each row.
const PRODUCTS_PER_PROBE: usize = 64;
/// The range of ln t for each Gauss-Legendre node. A mode's share rises over about four.
const NODE_SPACING: f64 = 2.5;
/// The error that all solves together may leave in the log determinant.
const SOLVE_ERROR: f64 = 0.2;
/// What they may add to that for each root of the degrees of freedom. The probes' error grows likewise.
const RELATIVE_SOLVE_ERROR: f64 = 0.02;

/// A number with its Monte Carlo error.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    /// The number.
    pub value: f64,
    /// Its standard error. It is zero if nothing random went into it.
    pub standard_error: f64,
}

/// The map G.
pub(crate) struct Whitened<'a> {
    model: &'a Model<'a>,
    amplitudes: &'a Modes,
    /// The root of each row's information.
    weights: Array1<f64>,
}

impl<'a> Whitened<'a> {
    pub fn new(model: &'a Model<'a>, amplitudes: &'a Modes, information: &[f64]) -> Self {
        Self { model, amplitudes, weights: aview1(information).mapv(f64::sqrt) }
    }

    fn apply(&self, white: &Modes) -> Array1<f64> {
        Array1::from(self.model.observe(self.amplitudes, white)) * &self.weights
    }

    fn adjoint(&self, rows: &[f64]) -> Modes {
        self.model.trace_back(self.amplitudes, &(&self.weights * &aview1(rows)).to_vec())
    }

    fn probe_count(&self) -> usize {
        (PROBED_NODES / self.model.problem.field.count()).clamp(FEWEST_PROBES, MOST_PROBES)
    }

    /// The log determinant's derivative by each coordinate, given those of the log amplitudes and of the rows' log
    /// standard deviations.
    pub fn slopes(
        &self,
        metric: &Metric,
        growth: &[Option<Modes>],
        noise_growth: &[Option<Array1<f64>>],
    ) -> Array1<f64> {
        let count = self.probe_count();
        let probes = Probes::new(&self.model.problem, count);
        let share = |probe: usize| {
            let signs = probes.get(probe);
            let force = self.adjoint(&signs);
            let solution = metric.solve(force.clone(), Modes::zeros(force.len()), SOLVE_ERROR / count as f64);
            let leverages = self.apply(&solution) * aview1(&signs);
            (along(growth, &(force * solution)) - along(noise_growth, &leverages)) * 2.0
        };
        let shares: Vec<Array1<f64>> = (0..count).into_par_iter().map(share).collect();
        shares.iter().fold(Array1::zeros(growth.len()), |sum, own| sum + own)
    }

    pub fn log_determinant(&self) -> Result<Estimate, Failure> {
        let probes = self.probe_count();
        let exact = (self.weights.len() <= probes * PRODUCTS_PER_PROBE).then(|| self.factorised()).flatten();
        exact.map_or_else(|| self.probed(probes), |value| Ok(Estimate { value, standard_error: 0.0 }))
    }

    /// `None` if rounding defeats the factorisation, or the run was stopped.
    fn factorised(&self) -> Option<f64> {
        let count = self.weights.len();
        let column = |row: usize| {
            let mut unit = vec![0.0; count];
            unit[row] = 1.0;
            (self.model.problem.goes_on)().then(|| self.apply(&self.adjoint(&unit)) + aview1(&unit))
        };
        let columns: Vec<Array1<f64>> = (0..count).into_par_iter().map(column).collect::<Option<_>>()?;
        let mut matrix = Matrix::zeros(count, count);
        for (row, column) in columns.iter().enumerate() {
            matrix.column_mut(row).copy_from_slice(column.as_slice()?);
        }
        backends()[0].cholesky(&mut matrix)?;
        Some((0..count).map(|row| 2.0 * matrix.column(row)[row].ln()).sum())
    }

    fn probed(&self, count: usize) -> Result<Estimate, Failure> {
        let probes = Probes::new(&self.model.problem, count);
        let forces: Vec<Modes> =
            (0..count).into_par_iter().map(|probe| self.adjoint(&probes.get(probe))).collect();
        // The trace bounds the eigenvalues, so the integrand is smooth in ln(1 + t·trace) down to t = 0.
        let trace = forces.iter().map(|force| force.dot(force)).sum::<f64>().max(f64::EPSILON);
        if !trace.is_finite() {
            return Err(Failure::Overflow);
        }
        let range = trace.ln_1p();
        let mut shares = Array1::<f64>::zeros(count);
        // Each probe's (1/t + GᵀG)⁻¹Gᵀz, which changes little from one t to the next.
        let mut solutions = vec![Modes::zeros(self.amplitudes.len()); count];
        for (node, weight) in gauss_legendre(2 + (range / NODE_SPACING) as usize)? {
            self.model.problem.check_goes_on()?;
            let factor = (node * range).exp_m1() / trace;
            let root = factor.sqrt();
            let information = self.weights.iter().map(|weight| factor * weight * weight).collect();
            let metric = Metric::new(self.model, self.amplitudes, information);
            let log_step = weight * range * (1.0 + (factor * trace).recip());
            let error = SOLVE_ERROR + RELATIVE_SOLVE_ERROR * metric.freedom().sqrt();
            let freedom = |(force, solution): (&Modes, &mut Modes)| {
                *solution =
                    metric.solve(force * root, &*solution / root, error / (range * count as f64)) * root;
                let seen = self.apply(solution);
                // In this form the solve's error is of second order.
                2.0 * force.dot(solution) - seen.dot(&seen) - solution.dot(solution) / factor
            };
            let freedoms: Vec<f64> = forces.par_iter().zip(&mut solutions).map(freedom).collect();
            shares.scaled_add(log_step, &aview1(&freedoms));
        }
        // Each probe has a like share of every region, so their scatter is mostly their error.
        Ok(Estimate { value: shares.sum(), standard_error: shares.std(1.0) * (count as f64).sqrt() })
    }
}

/// Ascending nodes between 0 and 1 with their weights, by the method of Golub and Welsch.
fn gauss_legendre(count: usize) -> Result<Vec<(f64, f64)>, Failure> {
    let jacobi = Array2::from_shape_fn((count, count), |(i, j)| {
        let degree = i.max(j) as f64;
        if i.abs_diff(j) == 1 { degree / (4.0 * degree * degree - 1.0).sqrt() } else { 0.0 }
    });
    let Eigen { values, vectors } = Eigen::of(jacobi.view()).ok_or(Failure::Overflow)?;
    Ok(values.iter().zip(vectors.row(0)).map(|(value, first)| (0.5 * (1.0 + value), first * first)).collect())
}
