//! A solver as another crate would write it.

use gp_posterior::{Batch, Design, Failure, QuadraticForms, Solver, SolverError, SolverFactory};

/// A Kalman filter for `matern12`, whose one state is the function itself.
pub struct Exponential;

impl SolverFactory for Exponential {
    fn name(&self) -> &'static str {
        "exponential"
    }

    fn about(&self) -> &'static str {
        "matern12 in one input, in linear time"
    }

    fn build(&self, design: Design) -> Result<Box<dyn Solver>, SolverError> {
        let names: Vec<&str> = design.kernel.factors().map(|factor| factor.kind.name).collect();
        if names != ["matern12"] || design.kernel.spans.len() > 1 {
            return Err(self.unsuited("it takes only matern12, in one input"));
        }
        Ok(Box::new(Filter { rows: design.points.count() }))
    }
}

struct Filter {
    rows: usize,
}

impl Solver for Filter {
    fn name(&self) -> &'static str {
        "exponential"
    }

    fn cost(&self) -> f64 {
        30.0 * self.rows as f64
    }

    fn evaluate(&self, batch: Batch) -> QuadraticForms {
        let x = batch.design.points.along(0);
        let term = &batch.design.kernel.terms[0];
        QuadraticForms::by_whitening(batch, |theta, noise, columns| {
            let scale = theta[term.factors[0].scales[0]];
            let prior = term.variance(|index| theta[index]);
            let mut means = vec![0.0; columns.len()];
            let mut variance = prior;
            let mut log_determinant = 0.0;
            for row in 0..x.len() {
                let decay = ((x[row.saturating_sub(1)] - x[row]) / scale).exp();
                variance = prior + decay * decay * (variance - prior);
                let total = variance + noise[row];
                if total <= 0.0 {
                    return Err(Failure::NotPositiveDefinite);
                }
                for (mean, column) in means.iter_mut().zip(columns.iter_mut()) {
                    let innovation = column[row] - decay * *mean;
                    *mean = decay * *mean + innovation * variance / total;
                    column[row] = innovation / total.sqrt();
                }
                variance *= noise[row] / total;
                log_determinant += total.ln();
            }
            Ok(log_determinant)
        })
    }
}
