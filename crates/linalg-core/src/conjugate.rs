//! Conjugate gradients, for matrices that are only ever applied.

use ndarray::Array1;

/// The error is judged by the gain of this many steps together, since that of one is erratic.
const WINDOW: usize = 4;

/// Improves a `guess` at x in Ax = `force`, for a positive definite A and a `precondition` that approximates its inverse.
///
/// It stops once the error eᵀAe seems to be under `tolerance`, or `goes_on` refuses the number of steps so far.
pub fn conjugate_gradients(
    apply: impl Fn(&Array1<f64>) -> Array1<f64>,
    precondition: impl Fn(&Array1<f64>) -> Array1<f64>,
    force: Array1<f64>,
    mut guess: Array1<f64>,
    tolerance: f64,
    goes_on: impl Fn(usize) -> bool,
) -> Array1<f64> {
    let mut residual = if guess.iter().all(|&entry| entry == 0.0) { force } else { force - apply(&guess) };
    let mut direction = precondition(&residual);
    let mut square = direction.dot(&residual);
    let mut gains = Vec::new();
    while square > 1e-9 * tolerance && goes_on(gains.len()) {
        let image = apply(&direction);
        let length = square / direction.dot(&image);
        guess.scaled_add(length, &direction);
        residual.scaled_add(-length, &image);
        gains.push(length * square);
        if gains.len() >= WINDOW && gains.iter().rev().take(WINDOW).sum::<f64>() < tolerance {
            break;
        }
        let mut scaled = precondition(&residual);
        let next = scaled.dot(&residual);
        scaled.scaled_add(next / square, &direction);
        (direction, square) = (scaled, next);
    }
    guess
}
