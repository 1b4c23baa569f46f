//! How the rows see a field.

use field_inference::{Blurred, Interpolation, Response};
use gp_posterior::Field;

use crate::problem::Problem;
use crate::{Error, Result};

/// A larger difference between a map and its stated transpose is no rounding.
const ADJOINT_ERROR: f64 = 1e-6;

/// The caller's own response, or else interpolation behind any blur.
pub(super) fn response<'a>(
    problem: &'a Problem,
    field: &Field,
    given: Option<&'a dyn Response>,
) -> Result<Box<dyn Response + 'a>> {
    let dataset = &problem.data.dataset;
    let rows = problem.data.given.y.values.len();
    let interpolation = || Interpolation::new(field, &dataset.x, false);
    Ok(match (given, problem.model.field.as_ref().and_then(|field| field.blur.as_ref())) {
        (Some(_), Some(_)) => return Err(Error::at("field.blur", "put the blur in your own response")),
        (Some(given), None) => Box::new(Reordered {
            response: checked(given, field.count(), rows)?,
            order: &dataset.order,
            rows,
        }),
        (None, Some(blur)) => Box::new(Blurred::new(field, blur, interpolation())),
        (None, None) => Box::new(interpolation()),
    })
}

/// A caller's response, whose rows are in their own order, as one whose rows are in the dataset's.
struct Reordered<'a> {
    response: &'a dyn Response,
    order: &'a [u32],
    rows: usize,
}

impl Response for Reordered<'_> {
    fn apply(&self, nodes: &[f64]) -> Vec<f64> {
        let values = self.response.apply(nodes);
        self.order.iter().map(|&row| values[row as usize]).collect()
    }

    fn adjoint(&self, values: &[f64]) -> Vec<f64> {
        let mut own = vec![0.0; self.rows];
        self.order.iter().zip(values).for_each(|(&row, value)| own[row as usize] = *value);
        self.response.adjoint(&own)
    }

    fn gain(&self, frequencies: &[f64]) -> f64 {
        self.response.gain(frequencies)
    }
}

fn checked(response: &dyn Response, nodes: usize, rows: usize) -> Result<&dyn Response> {
    let count = response.apply(&vec![0.0; nodes]).len();
    if count != rows {
        return Err(Error::Input(format!(
            "the response gives {count} values, and the data have {rows} complete rows"
        )));
    }
    match field_inference::adjoint_error(response, nodes) {
        ..ADJOINT_ERROR => Ok(response),
        error => Err(Error::Input(format!(
            "the response's `adjoint` is not the transpose of its `apply`: they differ by {error:.1e}"
        ))),
    }
}
